"""Tenants and business units that exceed their budgets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

import msgspec

from kafka_tenancy.catalog.shared import BudgetEntry
from kafka_tenancy.model.dimensions import format_amount
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.plan.capacity import largest
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.storage import TopicsByTenant, counted_topics, storage_by_tenant

_REMEDIES = {
    "topics": "use fewer",
    "partitions": "use fewer",
    "produce": "lower the quota",
    "consume": "lower the quota",
    "storage": "keep records for less long",
    "applications": "use fewer",
}


def amounts(plan: Plan, topics: TopicsByTenant | None = None) -> dict[str, dict[str, int]]:
    """By tenant, then by a budget's key."""
    storage, topics = storage_by_tenant(plan, topics), topics or counted_topics(plan)
    return {
        name: {
            "topics": len(topics[name]),
            "partitions": sum(topic.partitions for topic in topics[name].values()),
            "produce": tenant.tenant.produce,
            "consume": tenant.tenant.consume,
            "storage": storage[name],
            "applications": len(tenant.clients),
        }
        for name, tenant in plan.tenants.items()
    }


def _overruns(budget: BudgetEntry, used: Mapping[str, int], environment: str) -> Iterator[tuple[str, str]]:
    for key, limit in msgspec.structs.asdict(budget).items():
        if limit is not None and used[key] > limit:
            amount, excess, allowed = (format_amount(key, each) for each in (used[key], used[key] - limit, limit))
            what = {"produce": "to produce", "consume": "to consume", "storage": "of storage"}.get(key, key)
            problem = f"{amount} {what} in {environment}, which is {excess} above the budget of {allowed}"
            yield key, f"{problem}. Raise the budget, or {_REMEDIES[key]}."


def budgets(plan: Plan, topics: TopicsByTenant | None = None, skipped: Collection[str] = ()) -> Iterator[Finding]:
    """`topics` takes the place of those in the files. `skipped` are keys of the tenants' own budgets."""
    environment = plan.environment
    units: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for name, used in amounts(plan, topics).items():
        file = plan.tenants[name].file
        for key, problem in _overruns(file.budget, used, environment.name):
            if key not in skipped:
                yield Finding.error(file.place("budget", key), "budget", f"{name} has {problem}")
        for key, amount in used.items():
            units[file.unit or ""][key][name] = amount
    for name, unit in environment.units.items():
        totals = {key: units[name][key].total() for key in _REMEDIES}
        for key, problem in _overruns(unit.budget, totals, environment.name):
            message = f"the tenants of {name} have {problem} {largest(key, units[name][key])}"
            yield Finding.error(environment.place("units", name, "budget", key), "unit-budget", message)


def units(plan: Plan) -> Iterator[Finding]:
    known = plan.catalog.units
    for name in () if plan.catalog.unreadable else plan.environment.units.keys() - known:
        message = f"there is no tenant in tenants/{name}/, so this holds for nobody. {nearest(name, known)}"
        yield Finding.warning(plan.environment.place("units", name), "unknown-unit", message)


RULES = (budgets, units)
