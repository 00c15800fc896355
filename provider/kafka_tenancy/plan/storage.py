"""How much disk and tiered storage a tenant's topics take if it writes at its reserved rate all the time.

A topic takes rate x retention x replicas: 3 MB/s, kept for an hour on three replicas, is 32.4 GB. One that sets no
retention, or is only compacted, counts for 7 days. `retention.bytes` caps each partition, and is taken in full if the
topic is kept forever or no rate is reserved for it. With no replication factor in the catalog there are 3 replicas, or
one on each broker if there are fewer.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from kafka_tenancy.model.names import overlap
from kafka_tenancy.model.setting_conflicts import TIERED
from kafka_tenancy.model.topics import Topic
from kafka_tenancy.plan.desired import Plan, TenantPlan, once_per_plan
from kafka_tenancy.plan.tenant_clients import TenantClient

DEFAULT_RETENTION_SECONDS = 7 * 86_400
FOREVER_SECONDS = 365 * 86_400
"""What a topic that never deletes is counted for."""


class Footprint(NamedTuple):
    """The bytes of disk that a tenant may fill, and whether some of its topics have no bound."""

    size: int
    """Bytes, of all replicas."""
    unbounded: bool


TopicsByTenant = Mapping[str, Mapping[str, Topic]]


def _among(plan: Plan, patterns: Set[str], topics: Mapping[str, Topic], by_tenant: TopicsByTenant) -> set[str]:
    """The topics that these names and patterns reach. One that may be created stands under its own pattern."""
    found = {name for name in patterns if name in topics and not name.endswith("*")}
    for pattern in patterns - found:
        if owner := plan.directory.owner_of(pattern):
            found.update(name for name in by_tenant.get(owner.name, ()) if overlap(pattern, name))
    return found


def _may_write(plan: Plan, client: TenantClient) -> Iterator[str]:
    """Once a grant has ended, its grantee's rate no longer fills the owner's topic."""
    for topic in client.topics("write"):
        owner = plan.directory.owner_of(topic) or client.tenant
        if owner is client.tenant or plan.authorizer.deciding(client.principal, "write", "topic", topic):
            yield topic


def _written(plan: Plan, tenant: TenantPlan, topics: Mapping[str, Topic], by_tenant: TopicsByTenant) -> dict[str, int]:
    """The partitions of each topic that it writes. With no writer among its clients, those are its own."""
    written = {topic for client in tenant.clients for topic in _may_write(plan, client)}
    own = map(tenant.file.topic_name, tenant.file.topics)
    names = sorted(_among(plan, written, topics, by_tenant) if written else own)
    return {name: topics[name].partitions for name in names}


def _by_name(by_tenant: TopicsByTenant) -> dict[str, Topic]:
    return {name: topic for own in by_tenant.values() for name, topic in own.items()}


def _rates(plan: Plan, by_tenant: TopicsByTenant) -> dict[str, float]:
    """A tenant's rate is taken to spread evenly over the partitions that it writes."""
    topics = _by_name(by_tenant)
    rates: dict[str, float] = defaultdict(float)
    for tenant in plan.tenants.values():
        written = _written(plan, tenant, topics, by_tenant)
        partitions = sum(written.values())
        for name, count in written.items():
            rates[name] += tenant.tenant.produce * count / partitions
    return rates


@once_per_plan
def topic_rates(plan: Plan) -> dict[str, float]:
    return _rates(plan, counted_topics(plan))


def topics_used(plan: Plan) -> dict[str, dict[str, dict[str, int]]]:
    """By tenant and direction, the partitions of each topic that it writes or reads."""
    by_tenant, used = counted_topics(plan), {}
    topics = _by_name(by_tenant)
    for name, tenant in plan.tenants.items():
        read = {topic for client in tenant.clients for topic in client.topics("read") + client.topics("mirror")}
        used[name] = {
            "produce": _written(plan, tenant, topics, by_tenant),
            "consume": {each: topics[each].partitions for each in _among(plan, read, topics, by_tenant)},
        }
    return used


def _is_on(topic: Topic, key: str) -> bool:
    return topic.config.get(key, "").lower() == "true"


def _retention(topic: Topic, key: str, is_local: bool) -> int | None:
    """With tiered storage, the local setting is the one that fills the brokers' disks."""
    local = topic.whole_number(f"local.{key}") if is_local and _is_on(topic, TIERED) else None
    return topic.whole_number(key) if local in (None, -2) else local


def footprint(topic: Topic, rate: float, replicas: int, is_local: bool = True) -> Footprint:
    # Retention means nothing to a topic that is only compacted. Its size depends on its keys.
    deletes = "delete" in topic.config.get("cleanup.policy", "delete").lower()
    keys = ("retention.ms", "retention.bytes")
    milliseconds, cap = (_retention(topic, key, is_local) if deletes else None for key in keys)
    forever = milliseconds is not None and milliseconds < 0
    seconds = DEFAULT_RETENTION_SECONDS if milliseconds is None else FOREVER_SECONDS if forever else milliseconds / 1000
    if cap is None or cap < 0:
        return Footprint(round(rate * seconds) * replicas, forever)
    full = cap * topic.partitions
    return Footprint((min(full, round(rate * seconds)) if rate and not forever else full) * replicas, False)


def tiered_size(topic: Topic, rate: float) -> int:
    """Tiered storage has one copy of the whole retention: a segment is copied when it closes, not when it leaves."""
    is_copied = _is_on(topic, TIERED) and not _is_on(topic, "remote.log.copy.disable")
    return footprint(topic, rate, 1, is_local=False).size if is_copied else 0


def counted_topics(plan: Plan) -> TopicsByTenant:
    return {name: tenant.counted_topics for name, tenant in plan.tenants.items()}


def _footprints(plan: Plan, by_tenant: TopicsByTenant, rates: Mapping[str, float]) -> dict[str, Footprint]:
    topics, default = _by_name(by_tenant), plan.environment.replicas
    return {name: footprint(topic, rates[name], topic.replication_factor or default) for name, topic in topics.items()}


@once_per_plan
def footprints(plan: Plan) -> dict[str, Footprint]:
    """The disk that each topic may fill, by its name."""
    return _footprints(plan, counted_topics(plan), topic_rates(plan))


def storage_by_tenant(plan: Plan, topics: TopicsByTenant | None = None) -> Counter[str]:
    """A topic counts against its owner, whoever writes it. `topics` takes the place of those in the files."""
    found = _footprints(plan, topics, _rates(plan, topics)) if topics else footprints(plan)
    return Counter(
        {name: sum(found[each].size for each in own) for name, own in (topics or counted_topics(plan)).items()}
    )


@once_per_plan
def tiered_by_tenant(plan: Plan) -> dict[str, int]:
    """The bytes in tiered storage, for each tenant that has a tiered topic."""
    rates = topic_rates(plan)
    return {
        name: sum(tiered_size(topic, rates[each]) for each, topic in own.items())
        for name, own in counted_topics(plan).items()
        if any(_is_on(topic, TIERED) for topic in own.values())
    }
