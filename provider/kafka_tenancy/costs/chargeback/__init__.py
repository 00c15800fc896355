"""Chargeback: each bill joined with the reservations and the use of its environment and period."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from kafka_tenancy.costs.bills import Bill, BillLine
from kafka_tenancy.costs.chargeback.allocation import Cents, Quantities, allocate, itemised, priced
from kafka_tenancy.costs.chargeback.disk import ByteDays, with_storage
from kafka_tenancy.costs.chargeback.history import Amounts, Payer
from kafka_tenancy.costs.chargeback.metering import Metered, metered
from kafka_tenancy.costs.chargeback.notes import policy_notes, undated_notes
from kafka_tenancy.costs.chargeback.policy import PLATFORM, PRICED, Policy
from kafka_tenancy.costs.chargeback.sources import Origin, Reservations, Window
from kafka_tenancy.costs.chargeback.topics import by_topic, topic_weights
from kafka_tenancy.costs.money import Currency
from kafka_tenancy.costs.periods import BillingPeriod
from kafka_tenancy.costs.usage import FULL_COVERAGE, Usage
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.phrases import some
from kafka_tenancy.plan.desired import Plan

Level = Literal["topic", "tenant", "cost-center", "unit"]
Measure = Callable[[Plan, BillingPeriod], Usage | None]
"""Measures an environment's use in a period. It returns None if there is nothing to measure."""


@dataclass(frozen=True)
class Split:
    """One environment's bill for one period, split among its payers."""

    line: BillLine
    charges: Mapping[Payer, Cents]
    days: Mapping[Payer, int]
    origin: Origin
    knows_idle: bool
    knows_slow_lane: bool
    notes: list[str]
    quantities: Quantities
    counted_days: int
    """The days that `quantities` cover: the bill's, less those before the ledger's first."""
    plan: Plan = field(compare=False, repr=False)
    on_disk: ByteDays | None = None
    """None unless storage is taken from the disks."""

    @property
    def cents(self) -> Cents:
        return Cents().plus(*self.charges.values())


class Charge(NamedTuple):
    split: Split
    payer: Payer
    """The payer, with the fields that the level of the roll-up does not have left empty."""
    cents: Cents
    topic: str = ""

    @property
    def share(self) -> float | None:
        return abs(self.cents.total / self.split.line.cents) if self.split.line.cents else None


def _topic_charges(split: Split, policy: Policy) -> Iterator[Charge]:
    shares, weights = itemised(split.line.cents, split.quantities, policy), topic_weights(split.plan)
    for payer in sorted(split.charges):
        own = dict(weights.get(payer.tenant, {}))
        if split.on_disk is not None:
            own["storage"] = split.on_disk.local.get(payer, {})
            reserved = {name: size * split.days.get(payer, 0) for name, size in own.get("tiered", {}).items()}
            own["tiered"] = {**reserved, **split.on_disk.retained_tiered.get(payer, {})}
        for topic, cents in by_topic(split.charges[payer], shares[payer], own).items():
            yield Charge(split, payer, cents, topic)


def _at(level: Level, payer: Payer) -> Payer:
    if level == "unit":
        return Payer("", PLATFORM if payer.tenant == PLATFORM else payer.unit, "")
    return Payer(payer.cost_center, "", "") if level == "cost-center" else payer


@dataclass(frozen=True)
class Statement:
    """The result of a chargeback: every bill, split by one policy."""

    currency: Currency
    policy: Policy
    splits: list[Split]
    bill_notes: list[str]

    @property
    def total(self) -> int:
        return sum(split.line.cents for split in self.splits)

    def charges(self, level: Level) -> Iterator[Charge]:
        for split in self.splits:
            if level == "topic":
                yield from _topic_charges(split, self.policy)
                continue
            sums: dict[Payer, Cents] = defaultdict(Cents)
            for payer, cents in split.charges.items():
                sums[_at(level, payer)] = sums[_at(level, payer)].plus(cents)
            yield from (Charge(split, payer, sums[payer]) for payer in sorted(sums))

    def totals(self, level: Level) -> dict[Payer, Cents]:
        """Each payer's charges over all environments and periods, the largest first."""
        sums: dict[Payer, Cents] = defaultdict(Cents)
        for charge in self.charges(level):
            sums[charge.payer] = sums[charge.payer].plus(charge.cents)
        return dict(sorted(sums.items(), key=lambda each: (-each[1].total, each[0])))

    @property
    def notes(self) -> list[str]:
        """All notes, without repeats. A note that applies to only some bills starts with their names."""
        about: dict[str, list[str]] = defaultdict(list)
        for split in self.splits:
            for note in split.notes:
                about[note].append(f"{split.line.environment} {split.line.period}")
        return self.bill_notes + [
            note[0].upper() + note[1:] if len(bills) == len(self.splits) else f"{some(bills)}: {note}"
            for note, bills in about.items()
        ]


def _use(
    line: BillLine, plan: Plan, window: Window, policy: Policy, measure: Measure
) -> tuple[Metered | None, list[str]]:
    """The measured use, and notes. Failing to measure is an error only if the policy needs the measurement."""
    try:
        usage = measure(plan, window.period)
    except TenancyError as error:
        if policy.needs_use:
            raise
        return None, [f"slow-lane use was not measured. {error}"]
    if usage and usage.measured_seconds:
        use = metered(window, usage)
        rates = "its mean rates" if policy.measured else "the slow lane's mean rates in it"
        partly = f"only {usage.coverage_text(1)} of the time was measured, and {rates} stand for the rest."
        notes = [partly] * (usage.coverage < FULL_COVERAGE) + (use.notes if policy.measured else [])
        return use, notes + [f"a gap in the metrics: {gap}" for gap in usage.gaps if policy.needs_use]
    if policy.measured:
        why = " ".join(usage.gaps) if usage else "It has not begun."
        raise TenancyError(
            f"Nothing was measured for {line.environment} in {line.period}. {why} Split that bill by --basis reserved."
        )
    return None, ["slow-lane use was not measured, so it has no cost of its own."]


def _prices(line: BillLine, currency: Currency, window: Window, policy: Policy) -> dict[str, Fraction]:
    """Each price in cents for one unit and day. The days that the ledger has stand for the whole bill's."""
    months_a_day = line.period.in_months / window.period.days if policy.prices else 0
    return {name: each * 10**currency.decimals * months_a_day / PRICED[name] for name, each in policy.prices.items()}


def _split(line: BillLine, currency: Currency, reservations: Reservations, policy: Policy, measure: Measure) -> Split:
    plan, window = reservations.plan, reservations.window(line.period)
    timeline, period = window.timeline, window.period
    use, notes = _use(line, plan, window, policy, measure)
    reserved: Mapping[Payer, Amounts] = timeline.reserved(period)
    measured, lane = (use.tenants, use.slow_lane) if use else ({}, {})
    on_disk = reservations.disk.byte_days(timeline, period) if policy.storage == "disk" else None
    if on_disk is not None:
        reserved, measured = with_storage(reserved, on_disk), with_storage(measured, on_disk) if use else {}
        notes += reservations.disk.notes
    prices = _prices(line, currency, window, policy)
    quantities = Quantities(reserved, timeline.capacity(period), measured, lane, prices)
    if (cost := sum(priced(quantities, policy).values())) > abs(line.cents):
        notes.append(f"the prices come to {currency.format(round(cost))}, and are scaled down to fit the bill.")
    charges = allocate(line.cents, quantities, policy)
    has_capacity = any(name in quantities.capacity for pool in policy.pools for name in pool.dimensions)
    return Split(
        line=line,
        charges=charges,
        days=timeline.days(period),
        origin=window.origin,
        knows_idle=has_capacity or any(cents.idle for cents in charges.values()),
        knows_slow_lane=use is not None,
        notes=[*window.notes, *notes, *undated_notes(window, policy), *policy_notes(plan, quantities, policy)],
        quantities=quantities,
        counted_days=period.days,
        plan=plan,
        on_disk=on_disk,
    )


def statement_of(bill: Bill, reservations: Mapping[str, Reservations], policy: Policy, measure: Measure) -> Statement:
    """Splits each line of a bill. `reservations` must have each of the bill's environments."""
    splits = [_split(line, bill.currency, reservations[line.environment], policy, measure) for line in bill.lines]
    return Statement(bill.currency, policy, splits, bill.notes)
