"""Follows a tenant's charge down to topics. The ledger dates tenants and not topics, so these are today's."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

from kafka_tenancy.costs.chargeback.allocation import PARTS, Cents, Itemised
from kafka_tenancy.costs.money import apportion
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.dimensions import RATES
from kafka_tenancy.model.objects import Kind, ObjectStates, name_of, of_kind, values_by_resource
from kafka_tenancy.model.topics import Topic
from kafka_tenancy.plan.desired import Plan, once_per_plan
from kafka_tenancy.plan.storage import counted_topics, footprint, tiered_size, topic_rates, topics_used

NO_TOPIC = "(no topic)"
Weights = Mapping[str, Mapping[str, int]]
"""By dimension, how a tenant's amount of it divides among topics."""


def _of_owner(topics: Mapping[str, Topic], rates: Mapping[str, float], replicas: int) -> dict[str, dict[str, int]]:
    copies = {name: topic.replication_factor or replicas for name, topic in topics.items()}
    return {
        "storage": {name: footprint(topic, rates[name], copies[name]).size for name, topic in topics.items()},
        "tiered": {name: tiered_size(topic, rates[name]) for name, topic in topics.items()},
        "partitions": {name: topic.partitions * copies[name] for name, topic in topics.items()},
    }


def topics_in(states: ObjectStates) -> defaultdict[str, dict[str, Topic]]:
    """The topics among these objects, by tenant and name."""
    settings = values_by_resource(states, Kind.SETTING)
    owned: defaultdict[str, dict[str, Topic]] = defaultdict(dict)
    for item, state in of_kind(states, Kind.TOPIC).items():
        owned[state.tenant][name_of(item)] = Topic(
            partitions=state.partitions, replication_factor=state.replication_factor, config=settings[name_of(item)]
        )
    return owned


def _of_another_repo(record: Record, replicas: int) -> dict[str, Weights]:
    """The ledger does not say who uses a topic, so a tenant is taken to use all of its own."""
    owned = topics_in(record.held)
    found: dict[str, Weights] = {}
    for state in of_kind(record.held, Kind.TENANT).values():
        topics, produce = owned[state.tenant], state.reservation.produce if state.reservation else 0
        partitions = {name: topic.partitions for name, topic in topics.items()}
        whole = sum(partitions.values()) or 1
        rates = {name: produce * count / whole for name, count in partitions.items()}
        found[state.tenant] = _of_owner(topics, rates, replicas) | dict.fromkeys(RATES, partitions)
    return found


@once_per_plan
def topic_weights(plan: Plan) -> dict[str, Weights]:
    """Each tenant's weights. Rates go to the topics that it writes and reads, and the rest to those that it owns."""
    replicas, rates, used = plan.environment.replicas, topic_rates(plan), topics_used(plan)
    found: dict[str, Weights] = {}
    for record in plan.context.ledger or ():
        found |= _of_another_repo(record, replicas)
    return found | {name: _of_owner(own, rates, replicas) | used[name] for name, own in counted_topics(plan).items()}


def by_topic(cents: Cents, shares: Itemised, weights: Weights) -> dict[str, Cents]:
    """One payer's charge, divided among topics. Each of its parts is rounded by itself, so that each adds up."""
    columns: list[dict[str, int]] = []
    for part, total in zip(PARTS, cents, strict=True):
        exact: dict[str, Fraction] = defaultdict(Fraction)
        for dimension, share in shares.get(part, {}).items():
            topics = {name: each for name, each in weights.get(dimension, {}).items() if each} or {NO_TOPIC: 1}
            price = share / sum(topics.values())
            for name, weight in topics.items() if share else ():
                exact[name] += price * weight
        whole = sum(exact.values())
        columns.append(apportion(total, {name: exact[name] * total / whole for name in sorted(exact)}))
    names = sorted({name for column in columns for name in column}) or [NO_TOPIC]
    return {name: Cents(*(column.get(name, 0) for column in columns)) for name in names}
