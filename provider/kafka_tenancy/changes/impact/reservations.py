"""How an apply changes tenants' reserved rates, the capacity in use, and each cost center's share."""

from collections import Counter

import msgspec

from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.model.dimensions import DIMENSIONS, RATES, amounts
from kafka_tenancy.model.objects import Kind, ObjectStates, Reservation, capacity_policy, of_kind


class RateChange(msgspec.Struct, frozen=True):
    """A tenant's reserved rate before and after, in bytes a second over the whole cluster. None for no reservation."""

    tenant: str
    direction: str
    before: int | None
    after: int | None


class CapacityUse(msgspec.Struct, frozen=True):
    """How much of one capacity limit all stacks on the cluster use, before and after."""

    dimension: str
    before: float
    after: float
    limit_before: float | None
    limit_after: float | None


class CostCenterShare(msgspec.Struct, frozen=True):
    """A cost center's part of all reserved rates, from 0 to 1."""

    cost_center: str
    before: float
    after: float


def reservations(states: ObjectStates) -> dict[str, Reservation]:
    tenants = of_kind(states, Kind.TENANT).values()
    return {state.tenant: state.reservation for state in tenants if state.reservation}


def rate_changes(projected: ProjectedState) -> list[RateChange]:
    sides = [reservations(side) for side in projected.accounts]
    changes = (
        RateChange(tenant, direction, *(getattr(side.get(tenant), direction, None) or None for side in sides))
        for tenant in sorted(sides[0] | sides[1])
        for direction in RATES
    )
    return [change for change in changes if change.before != change.after]


def capacity_use(projected: ProjectedState) -> list[CapacityUse]:
    uses = []
    for dimension in DIMENSIONS:
        before, after = (sum(amounts(side, dimension).values()) for side in projected.accounts)
        stated = projected.request.capacity.get(dimension)
        limits = (side.get(capacity_policy(dimension)) for side in projected.accounts)
        uses.append(CapacityUse(dimension, before, after, *(float(each.value) if each else stated for each in limits)))
    return uses


def _shares(states: ObjectStates) -> dict[str, float]:
    reserved: Counter[str] = Counter()
    for reservation in reservations(states).values():
        reserved[reservation.cost_center] += reservation.produce + reservation.consume
    total = reserved.total()
    return {cost_center: rate / total for cost_center, rate in reserved.items() if rate}


def share_changes(projected: ProjectedState) -> list[CostCenterShare]:
    """The cost centers whose share changes, the largest move first."""
    before, after = map(_shares, projected.accounts)
    shares = (CostCenterShare(name, before.get(name, 0), after.get(name, 0)) for name in sorted(before | after))
    return sorted(
        (each for each in shares if each.before != each.after), key=lambda each: -abs(each.after - each.before)
    )
