"""The rates at which tenants' traffic is priced: those reserved, or those measured."""

from typing import NamedTuple

from kafka_tenancy.costs.other_repos import recorded_amounts
from kafka_tenancy.costs.usage import Traffic, Usage
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.plan.desired import Plan

SLOW_LANE, PLATFORM = "(slow lane)", "(platform)"


class ByteRates(NamedTuple):
    """Bytes a second, over the whole cluster. None is unknown, which is not zero."""

    produce: float | None
    consume: float | None


def reserved_rates(plan: Plan) -> dict[str, ByteRates]:
    """Each tenant's reserved rates, other repos' too if the plan has a ledger. A rate with no quota is unknown."""
    written, read = recorded_amounts(plan, "produce"), recorded_amounts(plan, "consume")
    reserved = {name: (rate, read[name]) for name, rate in written.items()}
    reserved |= {name: (each.tenant.produce, each.tenant.consume) for name, each in plan.tenants.items()}
    return {name: ByteRates(produce or None, consume or None) for name, (produce, consume) in reserved.items()}


def _means(traffic: Traffic) -> ByteRates:
    return ByteRates(*(rates.mean if rates else None for rates in (traffic.produce, traffic.consume)))


def measured_rates(plan: Plan, usage: Usage) -> dict[str, ByteRates]:
    """Each tenant's mean rates, since a bill counts every byte. A tenant with no quota is part of the slow lane."""
    slow = {name for name, tenant in plan.tenants.items() if not tenant.file.quota.by_key}
    rates = {name: _means(traffic) for name, traffic in usage.tenants.items() if name not in slow}
    others = {SLOW_LANE: usage.slow_lane, PLATFORM: usage.platform}
    rates |= {name: _means(traffic) for name, traffic in others.items() if traffic.produce or traffic.consume}
    if set(rates.values()) <= {ByteRates(None, None)}:
        raise TenancyError(" ".join(["No traffic was measured, so none can be priced.", *usage.gaps]))
    return rates
