"""What share of a tenant's traffic crosses a zone. Leaders and replicas are spread evenly over the zones."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from kafka_tenancy.plan.desired import Plan, TenantPlan
from kafka_tenancy.plan.tenant_clients import TenantClient, TopicReference

Obstacle = Literal["consumer-protocol", "streams", "mirrors"]
"""Why a consumer's partitions are not assigned by rack."""


class TrafficShare(NamedTuple):
    """A part of a tenant's traffic in one direction."""

    share: float
    replicas: int
    client_zones: int
    obstacle: Obstacle | None = None


def to_leader(zones: int) -> float:
    return (zones - 1) / zones


def copies_elsewhere(replicas: int, zones: int) -> int:
    """Kafka deals replicas out to the racks in turn, starting with the leader's."""
    return replicas - math.ceil(replicas / zones)


def without_replica(replicas: int, zones: int, client_zones: int = 1) -> float:
    """The share of partitions that have no replica in any of so many zones."""
    covered = min(replicas, zones)
    return math.comb(zones - client_zones, covered) / math.comb(zones, covered)


def flows(
    plan: Plan, tenant: TenantPlan | None, direction: Literal["produce", "consume"], zones: Sequence[str]
) -> list[TrafficShare]:
    """A tenant's traffic, split between its clients by `weight` and between a client's topics by partitions."""
    tenant_clients = [
        tenant_client
        for tenant_client in (tenant.clients if tenant else ())
        if (tenant_client.produces if direction == "produce" else tenant_client.consumes)
    ]
    if not tenant_clients:
        names = list(map(tenant.file.topic_name, tenant.file.topics)) if tenant else []
        obstacle = _obstacle(plan, None, None)
        return [
            TrafficShare(share, replicas, len(zones), obstacle) for share, replicas in _by_topic(plan, names or [None])
        ]
    total = sum(tenant_client.entry.weight for tenant_client in tenant_clients)
    return [
        flow._replace(share=flow.share * tenant_client.entry.weight / total)
        for tenant_client in tenant_clients
        for flow in _client_flows(plan, tenant_client, direction == "produce", zones)
    ]


def _client_flows(
    plan: Plan, tenant_client: TenantClient, writing: bool, zones: Sequence[str]
) -> Iterator[TrafficShare]:
    uses: Sequence[TopicReference | None] = [
        use._replace(topic=topic)
        for use in tenant_client.uses
        if (use.access == "write") == writing
        for topic in plan.topics_under([use.topic])
    ] or [None]
    client_zones = len(set(tenant_client.entry.zones).intersection(zones)) or len(zones)
    for use, (share, replicas) in zip(uses, _by_topic(plan, [use and use.topic for use in uses]), strict=True):
        yield TrafficShare(share, replicas, client_zones, _obstacle(plan, tenant_client, use))


def _by_topic(plan: Plan, names: Sequence[str | None]) -> list[tuple[float, int]]:
    """Each topic's share and replicas. One that the catalog lacks has one partition and the usual replicas."""
    topics = [plan.topics.get(name or "") for name in names]
    partitions = [topic.partitions if topic else 1 for topic in topics]
    total = sum(partitions)
    return [
        (count / total, (topic.replication_factor if topic else None) or plan.environment.replicas)
        for topic, count in zip(topics, partitions, strict=True)
    ]


def _obstacle(plan: Plan, tenant_client: TenantClient | None, use: TopicReference | None) -> Obstacle | None:
    if use and use.access == "mirror":
        return "mirrors"
    if tenant_client and tenant_client.is_streams:
        return "streams"
    return "consumer-protocol" if plan.environment.network.group_protocol == "consumer" else None
