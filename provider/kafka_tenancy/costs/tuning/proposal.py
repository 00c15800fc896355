"""Proposes quotas by fitting the tenants' demands into their budgets and the cluster's capacity."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import msgspec

from kafka_tenancy.costs.other_repos import recorded_amounts
from kafka_tenancy.costs.tuning.demand import COVERAGE_TO_LOWER, Demand, demands, rounded
from kafka_tenancy.costs.tuning.sharing import WEIGHTS, Ask, fair_shares
from kafka_tenancy.costs.tuning.spreads import SpreadProposal
from kafka_tenancy.costs.usage import METERS, Meter, Usage
from kafka_tenancy.plan import capacity
from kafka_tenancy.plan.desired import Plan

SMALLEST_CHANGE = 0.05
"""The smallest relative change that is worth a review, or a cut in another tenant's quota."""


class QuotaProposal(msgspec.Struct, frozen=True, kw_only=True):
    tenant: str
    key: Meter
    file: str
    current: float
    proposed: float
    wanted: float
    reason: str
    limited_by: str | None = None
    """Why the tenant does not get the quota that its use calls for."""


class Shortage(msgspec.Struct, frozen=True, kw_only=True):
    key: Meter
    demand: float
    capacity: float
    brokers_to_add: int | None
    """How many more brokers would meet the demand. None if no number of such brokers would."""


class Tuning(msgspec.Struct, frozen=True, kw_only=True):
    proposals: list[QuotaProposal]
    shortages: list[Shortage]
    saturated: bool | None
    """Whether the busiest broker is above `hardware.utilization`. None if the load was not measured."""
    brokers_to_add: int
    notes: list[str]
    spreads: list[SpreadProposal] = []

    @property
    def changes(self) -> list[QuotaProposal]:
        return [each for each in self.proposals if each.proposed != each.current]

    @property
    def spread_changes(self) -> list[SpreadProposal]:
        return [each for each in self.spreads if each.proposed != each.current]


class Bound(NamedTuple):
    """How far from the current quota a proposal may go, either way."""

    distance: float
    reason: str


Bounds = Mapping[tuple[str, Meter], Bound]


class _Division:
    """Divides one meter's capacity among the tenants."""

    def __init__(self, plan: Plan, use: capacity.CapacityDemand, found: list[Demand]) -> None:
        self._plan, self._use = plan, use
        self.demands = {each.name: each for each in found}
        self.asks = {each.name: Ask(each.least, each.wanted, WEIGHTS[each.tenant.file.priority]) for each in found}
        self.limited_by: dict[str, str] = {}
        self._cut_by: dict[str, str] = {}
        # Each of a tenant's buckets has the whole request percentage.
        self._sizes = {each.name: use.by_tenant[each.name] / each.current for each in found}
        recorded = recorded_amounts(plan, use.dimension)
        self._elsewhere = {name: amount for name, amount in recorded.items() if name not in plan.tenants}

    def confine(self, name: str, least: float, most: float, reason: str) -> None:
        ask = self.asks[name]
        self.asks[name] = Ask(min(most, max(least, ask.least)), min(most, max(least, ask.most)), ask.weight)
        if self.asks[name].most != ask.most:
            self.limited_by[name] = reason

    def _fit(self, asks: Mapping[str, Ask], room: float, reason: str) -> dict[str, Ask]:
        sizes = {name: size for name in asks if (size := self._sizes[name])}
        if round(sum(asks[name].most * size for name, size in sizes.items()), 6) <= room:
            return {}
        sized = {
            name: Ask(asks[name].least * size, asks[name].most * size, asks[name].weight)
            for name, size in sizes.items()
        }
        fitted = {}
        for name, share in fair_shares(sized, room).items():
            if share < sized[name].most:
                most = rounded(share / sizes[name], self.demands[name].meter, math.floor)
                fitted[name] = asks[name]._replace(most=max(asks[name].least, most))
                self._cut_by[name] = reason
        return fitted

    def _within_units(self) -> dict[str, Ask]:
        asks = dict(self.asks)
        self._cut_by.clear()
        for unit, entry in self._plan.environment.units.items():
            if budget := getattr(entry.budget, self._use.dimension, None):
                own = {name: ask for name, ask in asks.items() if self.demands[name].tenant.file.unit == unit}
                asks |= self._fit(own, budget, f"its fair share of the budget of {unit}")
        return asks

    def shortage(self, meter: Meter) -> Shortage | None:
        wanted = {name: ask.most * self._sizes[name] for name, ask in self._within_units().items()}
        use = replace(self._use, by_tenant=wanted | self._elsewhere)
        if use.limit is None or use.used <= use.limit:
            return None
        needed = capacity.brokers_needed(self._plan.environment, use)
        more = None if needed is None else needed - self._plan.environment.cluster.brokers
        return Shortage(key=meter, demand=use.used, capacity=use.limit, brokers_to_add=more)

    def proposals(self) -> Iterator[QuotaProposal]:
        while True:
            asks = self._within_units()
            if self._use.limit is not None:
                asks |= self._fit(
                    asks, self._use.limit - sum(self._elsewhere.values()), "its fair share of the capacity"
                )
            slight = [
                name for name, each in self.demands.items() if 1 < asks[name].most / each.current < 1 + SMALLEST_CHANGE
            ]
            if not slight:
                break
            for name in slight:
                self.confine(
                    name, 0, self.demands[name].current, self._cut_by.get(name) or self.limited_by.get(name, "")
                )
        for name, each in self.demands.items():
            if not each.current == each.wanted == asks[name].most:
                yield QuotaProposal(
                    tenant=name,
                    key=each.meter,
                    file=each.tenant.file.document.file,
                    current=each.current,
                    proposed=asks[name].most,
                    wanted=each.wanted,
                    reason=each.reason,
                    limited_by=self._cut_by.get(name) or self.limited_by.get(name),
                )


def _notes(plan: Plan, usage: Usage, saturated: bool | None) -> Iterator[str]:
    if saturated:
        yield (
            f"The busiest broker is {usage.load.highest:.0%} busy, and `hardware.utilization` is "
            f"{plan.environment.hardware.utilization:.0%}. Nothing is raised, since that would only slow other tenants."
        )
    elif saturated is None:
        yield "Nothing is raised, since the brokers may be saturated: their load was not measured."
    if usage.coverage < COVERAGE_TO_LOWER:
        yield f"No quota is lowered for want of use, since only {usage.coverage_text()} of the period was measured."
    if not {"produce", "consume"} <= plan.environment.admissible().keys():
        yield f"{plan.environment.name} lacks a `capacity` or `hardware` for its rates, so only budgets bound a raise."


def why_no_raise(saturated: bool | None) -> str | None:
    return {True: "saturated brokers", None: "unknown load", False: None}[saturated]


def propose(plan: Plan, usage: Usage, bounds: Bounds | None = None) -> Tuning:
    environment, load = plan.environment, usage.load.highest
    saturated = None if load is None else load > environment.hardware.utilization
    uses = {use.dimension: use for use in capacity.usage(plan)}
    proposals: list[QuotaProposal] = []
    shortages: list[Shortage] = []
    for meter in METERS:
        division = _Division(plan, uses[meter], list(demands(plan, usage, meter)))
        for name, each in division.demands.items():
            division.confine(name, 0, getattr(each.tenant.file.budget, meter, None) or math.inf, "its budget")
        shortages += filter(None, [division.shortage(meter)])
        for name, each in division.demands.items():
            if reason := why_no_raise(saturated):
                division.confine(name, 0, each.current, reason)
            if bound := (bounds or {}).get((name, meter)):
                least = min(each.current, rounded(max(0, each.current - bound.distance), meter, math.ceil))
                most = max(each.current, rounded(each.current + bound.distance, meter, math.floor))
                division.confine(name, least, most, bound.reason)
        proposals += division.proposals()
    brokers = environment.cluster.brokers
    for_load = math.ceil(brokers * (load or 0) / environment.hardware.utilization) - brokers
    return Tuning(
        proposals=sorted(proposals, key=lambda each: each.tenant),
        shortages=shortages,
        saturated=saturated,
        brokers_to_add=max(0, for_load, *(each.brokers_to_add or 0 for each in shortages)),
        notes=list(_notes(plan, usage, saturated)),
    )
