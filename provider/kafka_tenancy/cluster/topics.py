"""Topics and their partitions on the cluster."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from confluent_kafka import KafkaError
from confluent_kafka.admin import NewPartitions, NewTopic  # type: ignore[attr-defined]
from kafka.protocol.admin import DescribeLogDirsRequest

from kafka_tenancy.cluster.connection.wire import REQUEST_SECONDS
from kafka_tenancy.cluster.failures import Call, TransientError, batches, failure, raise_any, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.topics import Topic

TIMEOUTS = {"request_timeout": REQUEST_SECONDS + 5, "operation_timeout": REQUEST_SECONDS}
_RECORDS_A_REQUEST = 2000
_LOOK_UP = Call("look up a topic", "DESCRIBE on it")


class LivePartition(NamedTuple):
    leader: int | None
    replicas: list[int]


Layout = list[LivePartition]
"""A topic's partitions, in order."""


class Leadership(NamedTuple):
    """A partition's leader, its leader epoch, and its number of replicas."""

    broker: int
    epoch: int
    """A request that carries it is refused by a broker that only believes that it still leads."""
    replicas: int


@retry_transient
def names(session: Session) -> set[str]:
    """The topics that the deployer may describe. Kafka leaves out the rest without a word."""
    return {topic.name for topic in session.metadata(Call("list topics", "DESCRIBE on topics"), None).topics}


@retry_transient
def _partitions(session: Session, topics: Collection[str]) -> dict[str, list[Any]]:
    answers = session.metadata(_LOOK_UP, set(topics)).topics if topics else ()
    found = [topic for topic in answers if topic.error_code != KafkaError.UNKNOWN_TOPIC_OR_PART]
    raise_any([failure(_LOOK_UP, topic.error_code, None, topic.name) for topic in found if topic.error_code])
    return {topic.name: sorted(topic.partitions, key=lambda each: each.partition_index) for topic in found}


def describe(session: Session, topics: Collection[str]) -> dict[str, Layout]:
    """The given topics that exist. Asking by name is the only way to tell denied from absent."""
    return {
        name: [
            LivePartition(each.leader_id if each.leader_id >= 0 else None, list(each.replica_nodes))
            for each in partitions
        ]
        for name, partitions in _partitions(session, topics).items()
    }


@retry_transient
def leadership(session: Session, topic: str) -> Leadership | None:
    """Who leads the topic's first partition at this moment. None if the topic does not exist."""
    session.reads.expect_changes()
    if not (partitions := _partitions(session, [topic]).get(topic)):
        return None
    if (first := partitions[0]).leader_id < 0:
        raise failure(_LOOK_UP, KafkaError.LEADER_NOT_AVAILABLE, None, topic)
    return Leadership(first.leader_id, first.leader_epoch, len(first.replica_nodes))


@retry_transient
def _create(session: Session, topics: Mapping[str, Topic]) -> set[str]:
    requests = [
        NewTopic(name, topic.partitions, topic.replication_factor or -1, config=dict(topic.config))
        for name, topic in topics.items()
    ]
    futures = session.admin.create_topics(requests, **TIMEOUTS)
    created = set(session.results(Call("create a topic", "CREATE on it"), futures, KafkaError.TOPIC_ALREADY_EXISTS))
    # With ZooKeeper, a deleted topic keeps its name until each of its replicas is gone.
    if session.wire.on_zookeeper and (taken := topics.keys() - created):
        for name in sorted(taken - describe(session, taken).keys()):
            raise TransientError(
                f"Could not create the topic {name}: an earlier one of that name is still being deleted, which "
                "takes every broker that has a replica of it. Start those that are down, then run again."
            )
    return created


def create(session: Session, topics: Mapping[str, Topic]) -> set[str]:
    """Returns those that it created. One that exists already is left as it is."""

    def records(name: str) -> int:
        return 1 + topics[name].partitions + len(topics[name].config)

    created: set[str] = set()
    for batch in batches(topics, session.wire.batch_size(_RECORDS_A_REQUEST), records):
        created |= _create(session, {name: topics[name] for name in batch})
    if topics:
        session.reads.await_visible(lambda: topics.keys() - describe(session, topics).keys())
    return created


def _too_small(session: Session, counts: Mapping[str, int]) -> list[str]:
    live = describe(session, counts)
    return [name for name, count in counts.items() if len(live.get(name, ())) < count]


@retry_transient
def _grow(session: Session, counts: Mapping[str, int]) -> None:
    futures = session.admin.create_partitions([NewPartitions(*pair) for pair in counts.items()], **TIMEOUTS)
    # Asking for the count that a topic has already is an error, as happens after a lost response.
    session.results(Call("add partitions", "ALTER on that topic"), futures, KafkaError.INVALID_PARTITIONS)


def grow(session: Session, counts: Mapping[str, int]) -> None:
    for batch in batches(counts, session.wire.batch_size(_RECORDS_A_REQUEST), counts.__getitem__):
        _grow(session, {name: counts[name] for name in batch})
    if counts:
        session.reads.await_visible(lambda: _too_small(session, counts))


@retry_transient
def _delete(session: Session, topics: list[str]) -> None:
    futures = session.admin.delete_topics(topics, **TIMEOUTS)
    session.results(Call("delete a topic", "DELETE on it"), futures, KafkaError.UNKNOWN_TOPIC_OR_PART)


def delete(session: Session, topics: Collection[str]) -> None:
    for batch in batches(topics, session.wire.batch_size(500)):
        _delete(session, batch)
    if topics:
        session.reads.await_visible(lambda: describe(session, topics))


@retry_transient
def _sizes_on(session: Session, broker: int, layouts: Mapping[str, Layout]) -> Counter[str]:
    request = DescribeLogDirsRequest(topics=[(name, list(range(len(layout)))) for name, layout in layouts.items()])
    sizes: Counter[str] = Counter()
    for disk in session.wire.send(Call("read the sizes of topics", "DESCRIBE on the cluster"), request, broker).results:
        for topic in disk.topics:
            sizes[topic.name] += sum(partition.partition_size for partition in topic.partitions)
    return sizes


def sizes(session: Session, topics: Collection[str]) -> dict[str, int]:
    """The bytes of each topic that exists, over all replicas on the brokers that are up."""
    layouts = describe(session, topics)
    by_broker = [_sizes_on(session, broker, layouts) for broker in (session.racks() if layouts else ())]
    return {name: sum(each[name] for each in by_broker) for name in layouts}
