"""The options and the steps that `chargeback` and `report` share."""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from kafka_tenancy.catalog.loader import Catalog
from kafka_tenancy.cli.live import connected, open_session, warn_of_shared_address
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.costs.bills import Bill, read_bills
from kafka_tenancy.costs.bills.amounts import DecimalMark
from kafka_tenancy.costs.bills.dates import DateOrder
from kafka_tenancy.costs.bills.files import bill_text
from kafka_tenancy.costs.bills.options import Reading
from kafka_tenancy.costs.chargeback import Measure
from kafka_tenancy.costs.chargeback.metering import elapsed
from kafka_tenancy.costs.chargeback.policy import PLATFORM, PRICED, WEIGHTED, Bearer, Policy, Storage
from kafka_tenancy.costs.chargeback.sources import Reservations
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.metrics.prometheus import address_of
from kafka_tenancy.costs.periods import BillingPeriod
from kafka_tenancy.costs.usage import Usage
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.model.objects import Kind, names_of_kind
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.plan.desired import Plan

_BILL_HELP = "A CSV of environment,period,amount,currency, or a FOCUS export. Repeat it for more."

Bills = Annotated[list[Path], Parameter(name="--bill", negative="", consume_multiple=True, help=_BILL_HELP)]
Environments = Annotated[list[str] | None, Parameter(negative="", help="An environment; repeat it. All unless set.")]
Live = Annotated[bool, Parameter(negative="", help="Read dated reservations, of every repo, from the clusters.")]
ForeignQuotas = Annotated[
    Literal["charge", "ignore"], Parameter(help="With --live: what to do with quotas that no stack manages.")
]


def _pairs(option: str, texts: Iterable[str] | None, example: str) -> list[tuple[str, str]]:
    pairs = []
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not (name.strip() and equals):
            raise UsageError(f"{option} cannot be '{text}'. Write it like {example}.")
        pairs.append((name.strip(), value.strip()))
    return pairs


def _number(option: str, text: str) -> Fraction:
    if not re.fullmatch(r"\d{1,9}(\.\d{1,9})?%?", text):
        raise UsageError(f"{option} cannot take '{text}'. Give a number that is not negative, like 30 or 0.5.")
    return Fraction(text.removesuffix("%"))


def _by_dimension(option: str, text: str | None, allowed: Collection[str], example: str) -> dict[str, Fraction]:
    numbers, verb = {}, "weigh" if option == "--weights" else "price"
    for name, value in _pairs(option, None if text is None else text.split(","), example):
        if name not in allowed:
            raise UsageError(f"{option} cannot {verb} '{name}'. {nearest(name, allowed)}")
        if name in numbers:
            raise UsageError(f"{option} names {name} twice. Name it once.")
        if verb == "price" and value.endswith("%"):
            raise UsageError(f"{option} cannot take '{value}'. Give a part of the bill with --weights.")
        numbers[name] = _number(option, value)
    return numbers


@Parameter(name="*", group="Reading a bill", negative="")
@dataclass(frozen=True, kw_only=True)
class BillOptions:
    where: list[str] | None = None
    """Keep only the rows with COLUMN=VALUE or tag:KEY=VALUE. Repeats of one column mean any, and of several all."""
    env_column: str | None = None
    """The column, or tag:KEY, that names a row's environment."""
    env_alias: list[str] | None = None
    """The bill's word or resource name for an environment, as in production=prod. Repeat it."""
    default_env: str | None = None
    """The environment of the rows that name none."""
    amount_column: str | None = None
    """The column to charge, such as EffectiveCost, which amortizes prepayments."""
    date_order: DateOrder | None = None
    """For dates such as 01/11/2026."""
    decimal_mark: DecimalMark | None = None
    """For amounts such as 1.234."""

    def read(self, files: list[Path], catalog: Catalog, only: list[str] | None) -> Bill:
        if not catalog.environments:
            raise CatalogError(catalog.findings)
        if len({file.resolve() for file in files}) < len(files):
            raise UsageError("--bill names one file twice, which would charge it twice. Name it once.")
        for option, column in (("--amount-column", self.amount_column), ("--env-column", self.env_column)):
            if column == "":
                raise UsageError(f"{option} is empty. Name a column, or leave the option out.")
        aliases = dict(_pairs("--env-alias", self.env_alias, "production=prod"))
        for name in filter(None, [*catalog.environments, *(only or ()), *aliases.values(), self.default_env]):
            offline_plan(catalog, name)
        where = defaultdict(list)
        for column, value in _pairs("--where", self.where, "ServiceName=Kafka or tag:system=kafka"):
            where[column].append(value)
        reading = Reading(
            environments=list(catalog.environments),
            only=list(dict.fromkeys(only or ())),
            default_environment=self.default_env,
            aliases=aliases,
            environment_column=self.env_column,
            amount_column=self.amount_column,
            where=where,
            date_order=self.date_order,
            decimal_mark=self.decimal_mark,
        )
        return read_bills(((str(file), bill_text(file)) for file in files), reading)


@Parameter(name="*", group="Splitting a bill")
@dataclass(frozen=True, kw_only=True)
class SplitOptions:
    basis: Literal["reserved", "measured", "blend"] = "reserved"
    """Reserved rates, use as Prometheus measured it, or some of each."""
    measured_percent: str | None = None
    """With --basis blend: how much of the bill is split by measured use."""
    weights: str | None = None
    """Each one's part of the bill, as in produce=50,consume=30,storage=20. Also tiered and partitions.
    tiered=0 leaves tiered bytes out of storage."""
    prices: str | None = None
    """For a month of a GiB or a partition replica, as in storage=0.10,tiered=0.02,partitions=0.5. Charged first,
    in the bill's currency. A dimension has a weight or a price, not both."""
    storage: Storage = "reserved"
    """What topics may fill, or with --live what they hold on disk, retained ones too, and those that
    applications made under a tenant's prefix."""
    idle: Bearer = "spread"
    """Who pays for capacity that nobody reserved or used. A dimension with a price has no idle part. If no tenant
    reserved anything, the platform pays."""
    slow_lane: Bearer = "spread"
    """Who pays for measured use of the slow lane. It needs Prometheus."""
    platform_cost_center: str = PLATFORM
    """What to call the platform where it pays."""

    @property
    def policy(self) -> Policy:
        if (self.basis == "blend") != (self.measured_percent is not None):
            raise UsageError("A blend takes both options, as in --basis blend --measured-percent 30.")
        written = str(100 * (self.basis == "measured")) if self.measured_percent is None else self.measured_percent
        percent = _number("--measured-percent", written)
        if percent > 100:
            raise UsageError(f"--measured-percent cannot be {self.measured_percent}. Give from 0 to 100.")
        weights = _by_dimension("--weights", self.weights, WEIGHTED, "produce=50,consume=30,storage=20")
        prices = _by_dimension("--prices", self.prices, PRICED, "storage=0.10,tiered=0.02")
        if weights and not any(weights.values()):
            raise UsageError("--weights are all 0. Give at least one more than that.")
        if both := sorted(weights.keys() & prices.keys()):
            raise UsageError(f"{both[0]} has a weight and a price, which would charge it twice. Keep one.")
        policy = Policy(
            measured=percent / 100,
            weights=weights,
            prices=prices,
            storage=self.storage,
            idle=self.idle,
            slow_lane=self.slow_lane,
            platform_cost_center=self.platform_cost_center or PLATFORM,
        )
        if self.storage == "disk" and "storage" not in policy.dimensions:
            raise UsageError("--storage disk changes nothing while storage is free. Give it --weights or --prices.")
        return policy


def _topic_sizes(directory: Path, plan: Plan) -> dict[str, int]:
    from kafka_tenancy.cluster import survey, topics

    with open_session(directory, plan.environment) as session:
        if not survey.shows_sizes(session):
            raise TenancyError(f"{plan.environment.name} does not show the sizes of topics. Leave out --storage disk.")
        # A listing leaves out what the login may not see. Asked for by name, such a topic is an error and not free.
        known = (
            each for record in plan.context.ledger or () for each in (record.held, *(x.things for x in record.retained))
        )
        return topics.sizes(session, topics.names(session).union(*(names_of_kind(each, Kind.TOPIC) for each in known)))


def reservations_of(
    directory: Path, catalog: Catalog, names: Iterable[str], live: bool, foreign: str
) -> dict[str, Reservations]:
    plans = {name: offline_plan(catalog, name) for name in names}
    if not live:
        return {name: Reservations(plan) for name, plan in plans.items()}
    # A Kafka client takes a while to load.
    from kafka_tenancy.cluster import quotas

    warn_of_shared_address(plans)
    found = {}
    for name, plan in plans.items():
        with connected(directory, plan) as (session, with_ledger):
            sizes = partial(_topic_sizes, directory, with_ledger)
            found[name] = Reservations(with_ledger, quotas.read(session), foreign == "charge", sizes)
    return found


def measuring(policy: Policy, url: str | None) -> Measure:
    def measure(plan: Plan, period: BillingPeriod) -> Usage | None:
        is_wanted = policy.needs_use or address_of(plan.environment, url)
        past = elapsed(period, datetime.datetime.now(datetime.UTC))
        return measure_usage(plan, past, url) if past and is_wanted else None

    return measure


def located(files: list[Path], directory: Path) -> list[Path]:
    """A bill that is not in the working folder may be in the catalog's, as with git's -C."""
    return [directory / file if not file.exists() and (directory / file).exists() else file for file in files]
