"""Reservations that exceed the cluster's capacity, and unlimited rates or storage that cannot be counted."""

from collections.abc import Iterator

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.quotas import CLIENT_KEYS
from kafka_tenancy.plan.capacity import MOST_BROKERS, CapacityDemand, brokers_needed, largest, usage, use_of_one_broker
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.quotas import tenant_quota
from kafka_tenancy.plan.storage import footprints

_ASKED = {
    "produce": ("reserve {} to produce", "lower a quota"),
    "consume": ("reserve {} to consume", "lower a quota"),
    "request_percentage": ("reserve {} of request time on each broker", "lower a request_percentage"),
    "partitions": ("have {} partition replicas", "use fewer"),
    "storage": ("need {} of storage", "keep records for less long"),
}


def _way_out(environment: Environment, use: CapacityDemand, remedy: str) -> str:
    if (brokers := brokers_needed(environment, use)) is None:
        return f"No number of such brokers up to {MOST_BROKERS:,} would fit it. See that the slow lane leaves room."
    if use.dimension == "request_percentage":
        remedy = f"with each request_percentage lowered in proportion, or {remedy}"
    elif getattr(environment.capacity, use.dimension):
        remedy = f"with `capacity` raised in proportion, or {remedy}"
    else:
        remedy = f"or {remedy}"
    return f"{brokers} brokers would fit it. Add {brokers - environment.cluster.brokers}, {remedy}."


def _place(environment: Environment, use: CapacityDemand) -> Place:
    is_stated = getattr(environment.capacity, use.dimension)
    return environment.place("capacity", use.dimension) if is_stated else environment.place("hardware")


def capacity(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    for use in usage(plan):
        if use.limit is not None and use.used > use.limit:
            asked, remedy = _ASKED[use.dimension]
            message = (
                f"tenants {asked.format(use.format(use.used))}, which is {use.format(use.used - use.limit)} "
                f"more than the {use.format(use.limit)} there is. {_way_out(environment, use, remedy)} "
                f"{largest(use.dimension, use.by_tenant)}"
            )
            yield Finding.error(_place(environment, use), "capacity", message)


def broker_capacity(plan: Plan) -> Iterator[Finding]:
    """Only a warning: it takes hot partitions of many tenants on the same broker, at the same time."""
    for use in use_of_one_broker(plan):
        if use.limit is None or use.used <= use.limit:
            continue
        reserved = sum(getattr(tenant.tenant, use.dimension) for tenant in plan.tenants.values())
        # Otherwise `capacity` says so, and no spread is to blame.
        if reserved <= plan.environment.admissible()[use.dimension]:
            message = (
                f"their `spread` lets tenants {use.dimension} {use.format(use.used)} on one broker, which is "
                f"{use.format(use.used - use.limit)} more than the {use.format(use.limit)} it has. Add capacity, "
                f"or even out a tenant's partitions and raise its `spread`. {largest(use.dimension, use.by_tenant)}"
            )
            yield Finding.warning(_place(plan.environment, use), "broker-capacity", message)


def zones(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    known = environment.cluster.zones
    if environment.hardware.survive_zone_loss and len(set(known)) < 2:
        message = "a cluster needs two zones to survive the loss of one. List them in cluster.zones."
        yield Finding.error(environment.place("hardware", "survive_zone_loss"), "zone", message)
    for client in plan.directory.all_clients if known else ():
        for index, zone in enumerate(client.entry.zones):
            if zone not in known:
                message = f"{environment.name} has no zone '{zone}'. Use one of: {', '.join(known)}."
                yield Finding.error(client.place("zones", index), "zone", message)


def unlimited_rates(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    limits, lane = environment.admissible(), environment.slow_lane.enforced
    for name, tenant in plan.tenants.items():
        quota = tenant_quota(tenant.file, environment)
        # With no application, its client id is all that there is to go by.
        unnamed = bool(quota) and not tenant.clients and environment.identity == "client-id"
        does = {
            "produce": unnamed or any(client.produces for client in tenant.clients),
            "consume": unnamed or any(client.consumes for client in tenant.clients),
            "request_percentage": True,
        }
        for direction, is_used in does.items():
            key = CLIENT_KEYS[direction]
            is_limited = key in quota if quota else key in lane or environment.slow_lane.mode == "observe"
            if is_used and direction in limits and not is_limited:
                elsewhere = "tenant_defaults" if quota else "slow_lane"
                message = (
                    f"{name} has no limit for {direction} in {environment.name}, so it can take what others "
                    f"reserved. Set quota.{direction}, or {elsewhere}.{direction} in the environment."
                )
                yield Finding.warning(tenant.file.place("quota"), "unlimited-rate", message)


def unbounded_storage(plan: Plan) -> Iterator[Finding]:
    found = footprints(plan)
    everyone = "storage" in plan.environment.admissible()
    units = {name for name, unit in plan.environment.units.items() if unit.budget.storage}
    for file in (tenant.file for tenant in plan.tenants.values()):
        for name in file.topics if everyone or file.budget.storage or file.unit in units else ():
            if found[file.topic_name(name)].unbounded:
                message = f"'{name}' grows without end, and only a year of it is counted. Give it retention.bytes."
                yield Finding.warning(file.place("topics", name, "retention"), "unbounded-storage", message)


RULES = (capacity, broker_capacity, zones, unlimited_rates, unbounded_storage)
