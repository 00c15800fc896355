"""One environment as the report shows it. A part that cannot be known says why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kafka_tenancy.costs.chargeback.history import Payer
from kafka_tenancy.costs.chargeback.sources import Reservations
from kafka_tenancy.costs.network.pricing import ZoneCosts, zone_costs
from kafka_tenancy.costs.network.rates import ByteRates, measured_rates, reserved_rates
from kafka_tenancy.costs.other_repos import recorded_amounts
from kafka_tenancy.costs.tuning.demand import COVERAGE_TO_LOWER, Demand, demands
from kafka_tenancy.costs.usage import BYTE_METERS, Usage
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.explain.limits import LimitRow, rows_of
from kafka_tenancy.model.overrides import Override
from kafka_tenancy.model.quotas import Entity, Limits
from kafka_tenancy.model.slow_lane import slow_lane
from kafka_tenancy.plan import capacity
from kafka_tenancy.plan.desired import Plan


@dataclass(frozen=True, kw_only=True)
class Overview:
    name: str
    reserved: Mapping[str, ByteRates]
    usage: Usage | None
    why_no_usage: str
    capacity: list[capacity.CapacityDemand]
    zones: ZoneCosts | None
    why_no_zones: str
    lane_limits: Limits
    states_zone_price: bool
    payers: list[Payer]
    """Each tenant, with today's cost center and unit."""
    demands: Mapping[tuple[str, str], Demand]
    """The quota that its use calls for, by tenant and rate, where enough was measured to tell."""
    lane_tenants: list[str]
    """The tenants that have no quota."""
    quotas: list[LimitRow]
    overrides: Sequence[Override] = ()


def _with_other_repos(plan: Plan, use: capacity.CapacityDemand) -> capacity.CapacityDemand:
    return capacity.CapacityDemand(
        use.dimension, recorded_amounts(plan, use.dimension) | dict(use.by_tenant), use.limit
    )


def _demands(plan: Plan, usage: Usage) -> dict[tuple[str, str], Demand]:
    return {
        (demand.name, meter): demand
        for meter in BYTE_METERS
        for demand in demands(plan, usage, meter)
        if usage.tenants[demand.name].of(meter)
        and (usage.coverage >= COVERAGE_TO_LOWER or demand.wanted > demand.current)
    }


def overview_of(plan: Plan, quotas: Mapping[Entity, Limits], measured: Usage | str) -> Overview:
    """Gathers one environment's figures. `measured` is its use, or the reason why that is unknown."""
    if isinstance(measured, Usage) and not measured.measured_seconds:
        measured = " ".join(measured.gaps)
    usage, why_no_usage = (None, measured) if isinstance(measured, str) else (measured, "")
    zones, why_no_zones = None, ""
    try:
        zones = zone_costs(plan, measured_rates(plan, usage) if usage else None)
    except TenancyError as error:
        why_no_zones = str(error)
    return Overview(
        name=plan.environment.name,
        reserved=reserved_rates(plan),
        usage=usage,
        why_no_usage=why_no_usage,
        capacity=[_with_other_repos(plan, use) for use in capacity.usage(plan)],
        zones=zones,
        why_no_zones=why_no_zones,
        states_zone_price=plan.environment.network.price_per_gib is not None,
        payers=[each.value.payer for each in Reservations(plan).today.reservations],
        demands=_demands(plan, usage) if usage else {},
        lane_limits=slow_lane(dict(quotas)),
        lane_tenants=[name for name, tenant in plan.tenants.items() if not tenant.file.quota.by_key],
        quotas=rows_of(plan, quotas),
        overrides=plan.context.overrides.in_force,
    )
