"""Proposes a lower spread for tenants that were throttled below their reservation, as far as one broker has room.

The target of five minutes a week is that of Confluent's Kora. Short room goes by `priority`, and then to those who need
least. An application that sets its own spread has that one lowered.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec

from kafka_tenancy.costs.other_repos import quotas_of_other_repos
from kafka_tenancy.costs.tuning.sharing import WEIGHTS
from kafka_tenancy.costs.usage import BYTE_METERS, Usage
from kafka_tenancy.model.quotas import CLIENT_KEYS, UNLIMITED
from kafka_tenancy.plan.capacity import use_of_one_broker
from kafka_tenancy.plan.desired import Plan, TenantPlan
from kafka_tenancy.plan.quotas import QuotaShare, spread_of
from kafka_tenancy.plan.tenant_clients import TenantClient

TOLERATED_SHARE = 5 / (7 * 24 * 60)
"""Five minutes a week, which is the target of Confluent's Kora for throttling below a reservation."""


class SpreadProposal(msgspec.Struct, frozen=True, kw_only=True):
    tenant: str
    path: tuple[str, ...]
    """The key in the tenant's file: its own `spread`, or that of a client which sets one."""
    file: str
    current: int
    proposed: int
    wanted: int
    reason: str
    limited_by: str | None = None


class SpreadBound(NamedTuple):
    least: int
    reason: str


SpreadBounds = Mapping[tuple[str, tuple[str, ...]], SpreadBound]


def _path(tenant: TenantPlan, client: TenantClient | None) -> tuple[str, ...]:
    if not (client and client.entry.spread):
        return ("spread",)
    section = "applications" if tenant.file.applications.get(client.name) is client.entry else "connect"
    return section, client.name, "spread"


def _wanted(plan: Plan, usage: Usage, tenant: TenantPlan) -> Iterator[SpreadProposal]:
    found: dict[tuple[str, ...], SpreadProposal] = {}
    for meter in BYTE_METERS:
        rates = usage.tenants[tenant.file.name].of(meter)
        if not (rates and rates.skew and (wanted := rates.skew.safe_spread)):
            continue
        if (throttled := rates.skew.below_seconds / usage.measured_seconds) <= TOLERATED_SHARE:
            continue
        # One that mostly asks for more than it reserved needs a higher quota. A lower spread would give it that unpaid.
        if rates.skew.above_seconds > rates.skew.below_seconds:
            continue
        for share in (each for each in tenant.shares if each.key == CLIENT_KEYS[meter]):
            path, current = _path(tenant, share.client), spread_of(tenant.file, plan.environment, share.client)
            if wanted < (found[path].wanted if path in found else current):
                found[path] = SpreadProposal(
                    tenant=tenant.file.name,
                    path=path,
                    file=tenant.file.document.file,
                    current=current,
                    proposed=current,
                    wanted=wanted,
                    reason=f"throttled below its {meter} reservation {throttled:.2%} of the time, "
                    f"with a skew of {rates.skew.ratio:.1f}",
                )
    yield from found.values()


def _in_other_repos(plan: Plan, key: str) -> float:
    """What other repos' tenants may take on one broker."""
    limits = (float(state.value) for (_, each), state in quotas_of_other_repos(plan).items() if each == key)
    return sum(limit for limit in limits if limit < UNLIMITED[key])


class _Room:
    """What is left of one broker's capacity, in each direction that has one."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        waived = "broker-capacity" in plan.environment.waive
        self._left = {
            CLIENT_KEYS[use.dimension]: use.limit - use.used - _in_other_repos(plan, CLIENT_KEYS[use.dimension])
            for use in use_of_one_broker(plan)
            if use.limit is not None and not waived
        }

    def _shares(self, proposal: SpreadProposal) -> list[QuotaShare]:
        tenant = self._plan.tenants[proposal.tenant]
        return [each for each in tenant.shares if _path(tenant, each.client) == proposal.path]

    def _extra(self, proposal: SpreadProposal, spread: int) -> dict[str, float]:
        shares, growth = self._shares(proposal), proposal.current / spread - 1
        return {key: growth * float(sum(each.amount for each in shares if each.key == key)) for key in self._left}

    def cost(self, proposal: SpreadProposal) -> float:
        return sum(self._extra(proposal, proposal.wanted).values())

    def take(self, proposal: SpreadProposal, spread: int) -> bool:
        extra = self._extra(proposal, spread)
        if any(amount and round(amount - self._left[key], 6) > 0 for key, amount in extra.items()):
            return False
        self._left = {key: left - extra[key] for key, left in self._left.items()}
        return True


def propose_spreads(plan: Plan, usage: Usage, bounds: SpreadBounds, held_by: str | None) -> list[SpreadProposal]:
    """`held_by` is the reason why no limit may rise at all, or None."""
    room = _Room(plan)
    tenants = (tenant for name, tenant in plan.tenants.items() if name not in usage.overridden)
    asked = [each for tenant in tenants for each in _wanted(plan, usage, tenant)]
    # Within a priority the smallest go first, which mends the most tenants.
    asked.sort(key=lambda each: (-WEIGHTS[plan.tenants[each.tenant].file.priority], room.cost(each), each.tenant))
    proposals, short = [], []
    for each in asked:
        bound = SpreadBound(each.current, held_by) if held_by else bounds.get((each.tenant, each.path))
        least = bound.least if bound else each.wanted
        if room.take(each, least):
            proposals.append(msgspec.structs.replace(each, proposed=least, limited_by=bound.reason if bound else None))
        else:
            short.append((each, least))
    for each, least in short:
        spread = next(spread for spread in range(least, each.current + 1) if room.take(each, spread))
        proposals.append(msgspec.structs.replace(each, proposed=spread, limited_by="the capacity of one broker"))
    return sorted(proposals, key=lambda each: (each.tenant, each.path))
