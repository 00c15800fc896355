"""How much of a cluster its tenants take, and how many brokers they need."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.model.dimensions import Dimension, format_amount, label_of
from kafka_tenancy.model.quotas import CLIENT_KEYS, CONSUME, PRODUCE, REQUEST, Entity
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.quotas import reserved_by
from kafka_tenancy.plan.storage import storage_by_tenant

MOST_BROKERS = 100_000


def largest(dimension: str, by_tenant: Mapping[str, float]) -> str:
    """A sentence that names the tenants who take most."""
    names = sorted((name for name in by_tenant if by_tenant[name]), key=lambda name: (-by_tenant[name], name))
    return f"Largest: {', '.join(f'{name} ({format_amount(dimension, by_tenant[name])})' for name in names[:3])}."


@dataclass(frozen=True)
class CapacityDemand:
    """The tenants' use of one capacity limit. Request time is for each broker, and the others are cluster-wide."""

    dimension: Dimension
    by_tenant: Mapping[str, float]
    limit: int | None

    @property
    def used(self) -> float:
        return round(sum(self.by_tenant.values()), 6)

    @property
    def label(self) -> str:
        return label_of(self.dimension)

    def format(self, amount: float) -> str:
        """Any amount of this dimension, in human units."""
        return format_amount(self.dimension, amount)

    def __str__(self) -> str:
        """For example `45 MB/s of 60 MB/s`."""
        return self.format(self.used) + ("" if self.limit is None else f" of {self.format(self.limit)}")


def _request_time(plan: Plan) -> dict[str, float]:
    """Each bucket has the whole percentage. One that tenants pool counts once."""
    buckets: dict[Entity, tuple[Fraction, str]] = {}
    for name, tenant in plan.tenants.items():
        for share in tenant.shares:
            if share.key == REQUEST:
                claim = (share.amount, name)
                buckets[share.entity] = max(buckets.get(share.entity, claim), claim)
    totals = dict.fromkeys(plan.tenants, 0.0)
    for amount, name in buckets.values():
        totals[name] += float(amount)
    return totals


def usage(plan: Plan) -> list[CapacityDemand]:
    """Produce, consume, request time, partition replicas and storage, with the limit after oversubscription."""
    tenants, replicas = plan.tenants.items(), plan.environment.replicas
    amounts: dict[Dimension, Mapping[str, float]] = {
        "produce": {name: tenant.tenant.produce for name, tenant in tenants},
        "consume": {name: tenant.tenant.consume for name, tenant in tenants},
        "request_percentage": _request_time(plan),
        "partitions": {
            name: sum(each.partitions * (each.replication_factor or replicas) for each in t.counted_topics.values())
            for name, t in tenants
        },
        "storage": storage_by_tenant(plan),
    }
    limits = plan.environment.admissible()
    return [CapacityDemand(dimension, by_tenant, limits.get(dimension)) for dimension, by_tenant in amounts.items()]


def use_of_one_broker(plan: Plan) -> Iterator[CapacityDemand]:
    """The bytes that tenants may produce and consume on any one broker, against its part of the capacity."""
    environment, limits = plan.environment, plan.environment.admissible()
    serving = environment.hardware.serving(environment.cluster.brokers, len(set(environment.cluster.zones)))
    directions: tuple[Dimension, ...] = ("produce", "consume")
    for dimension in directions:
        by_tenant = {
            name: float(sum(share.amount for share in tenant.shares if share.key == CLIENT_KEYS[dimension]))
            for name, tenant in plan.tenants.items()
        }
        yield CapacityDemand(dimension, by_tenant, -(-limits[dimension] // serving) if dimension in limits else None)


def reservations(plan: Plan) -> dict[tuple[Entity, str], float]:
    """The cluster-wide byte rate that each bucket stands for, by its entity and Kafka's key."""
    found: dict[tuple[Entity, str], float] = defaultdict(float)
    for tenant in plan.tenants.values():
        for share in tenant.shares:
            if share.key in (PRODUCE, CONSUME):
                found[share.entity, share.key] += float(reserved_by(share, tenant.file, plan.environment))
    return dict(found)


def brokers_needed(environment: Environment, use: CapacityDemand) -> int | None:
    """The fewest brokers like the present ones that would admit this use. None if no number would."""
    brokers = environment.cluster.brokers
    if getattr(environment.capacity, use.dimension) or use.dimension == "request_percentage":
        return math.ceil(brokers * Fraction(use.used) / use.limit) if use.limit else None
    counts = range(brokers, MOST_BROKERS)
    index = bisect.bisect_left(counts, use.used, key=lambda count: environment.admissible(count)[use.dimension])
    return counts[index] if index < len(counts) else None
