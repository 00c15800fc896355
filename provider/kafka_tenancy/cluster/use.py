"""Reads who uses groups and topics, with DESCRIBE alone. What cannot be read is told, and never raised."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import tenacity
from confluent_kafka import KafkaError
from kafka.protocol.consumer.group import OffsetFetchRequest
from kafka.protocol.consumer.offsets import ListOffsetsRequest

from kafka_tenancy.cluster import groups, inspection
from kafka_tenancy.cluster.acls import OPERATION_CODES
from kafka_tenancy.cluster.failures import DENIED, Call, ClusterError, DeniedError, TransientError, batches, failure
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.cluster.share_groups import DescribeShareGroupOffsetsRequest
from kafka_tenancy.model.use import GroupsUse, GroupUse, TopicsUse, TopicUse

_COMMITTED = Call("read a group's offsets", "DESCRIBE on it")
_OFFSETS = Call("read a topic's offsets", "DESCRIBE on it")
_LATEST, _EARLIEST, _MAX_TIMESTAMP = -1, -2, -3
_A_REQUEST = 500
_EPOCH = datetime.fromtimestamp(0, UTC)

_Committed = dict[str, dict[int, int]]

# A preview goes on without this evidence, so it does not wait long for a broker.
_retry_briefly = tenacity.retry(
    retry=tenacity.retry_if_exception_type(TransientError),
    wait=tenacity.wait_fixed(0.3),
    stop=tenacity.stop_after_delay(3),
    reraise=True,
)


def _clause(error: ClusterError) -> str:
    cause = str(error).partition(". ")[0]
    return cause[0].lower() + cause[1:]


def _committed(name: str, code: int, offsets: Iterator[tuple[str, int, int]]) -> _Committed | None:
    """None if it is denied."""
    if code in DENIED:
        return None
    if code in groups.MOVING:
        raise TransientError(f"The group {name} is moving to another broker. Run again.")
    if code not in (0, KafkaError.GROUP_ID_NOT_FOUND):
        raise failure(_COMMITTED, code, None, name)
    found: _Committed = {}
    for topic, partition, offset in offsets:
        if offset >= 0:
            found.setdefault(topic, {})[partition] = offset
    return found


def _of_consumers(name: str, answer: Any) -> _Committed | None:
    offsets = ((t.name, p.partition_index, p.committed_offset) for t in answer.topics for p in t.partitions)
    return _committed(name, answer.error_code, offsets)


def _consumer_offsets(session: Session, broker: int, names: list[str]) -> dict[str, _Committed | None]:
    found: dict[str, _Committed | None] = {}
    if names and session.wire.highest_version(OffsetFetchRequest) < 8:
        # Before Kafka 3.0, a request has one group.
        for name in names:
            found[name] = None
            with suppress(DeniedError):
                request = OffsetFetchRequest(group_id=name, topics=None, min_version=2, max_version=7)
                found[name] = _of_consumers(name, session.wire.send(_COMMITTED, request, broker))
        return found
    for batch in batches(names, _A_REQUEST):
        asked = [OffsetFetchRequest.OffsetFetchRequestGroup(group_id=name, topics=None) for name in batch]
        answer = session.wire.send(_COMMITTED, OffsetFetchRequest(groups=asked, min_version=8, max_version=8), broker)
        found |= {each.group_id: _of_consumers(each.group_id, each) for each in answer.groups}
    return found


def _share_offsets(session: Session, broker: int, names: list[str]) -> dict[str, _Committed | None]:
    if not (names and session.wire.offers(DescribeShareGroupOffsetsRequest)):
        return {}
    request = DescribeShareGroupOffsetsRequest(groups=[(name, None) for name in names])
    return {
        each.group_id: _committed(
            each.group_id,
            each.error_code,
            ((t.topic_name, p.partition_index, p.start_offset) for t in each.topics for p in t.partitions),
        )
        for each in session.wire.send(_COMMITTED, request, broker).groups
    }


@_retry_briefly
def _groups_on(session: Session, broker: int, is_watched: Callable[[str], bool]) -> dict[str, GroupUse | None]:
    listed = [each for each in groups.coordinated_by(session, broker) if is_watched(each.group_id)]
    members = groups.describe(session, broker, [each for each in listed if each.group_state != "Empty"])
    shared = {each.group_id for each in listed if groups.type_of(each) == "share"}
    offsets = _consumer_offsets(session, broker, [each.group_id for each in listed if each.group_id not in shared])
    offsets |= _share_offsets(session, broker, sorted(shared))
    found: dict[str, GroupUse | None] = {}
    for name in sorted(members | offsets):
        running, committed = members.get(name, []), offsets.get(name, {})
        if running is None or committed is None:
            found[name] = None
        elif running or committed:
            found[name] = GroupUse(running, committed)
    return found


def of_groups(session: Session, is_watched: Callable[[str], bool] = lambda _: True) -> GroupsUse:
    """The members and committed offsets of classic, consumer, streams and share groups."""
    found: dict[str, GroupUse | None] = {}
    gap = None
    for broker in sorted(session.racks()):
        try:
            found |= _groups_on(session, broker, is_watched)
            allowed = inspection.metadata(session.wire, broker, with_operations=True).authorized_operations
            if OPERATION_CODES["describe"] not in (allowed or ()):
                gap = "the listing may hide groups, since this login was not shown to have DESCRIBE on the cluster"
        except ClusterError as error:
            gap = _clause(error)
    denied = sorted(name for name, use in found.items() if use is None)
    return GroupsUse({name: use for name, use in sorted(found.items()) if use}, denied, gap)


def _listed(session: Session, broker: int, led: dict[str, list[int]], at: int) -> Iterator[tuple[str, Any]]:
    topic = ListOffsetsRequest.ListOffsetsTopic
    asked = [
        topic(name=name, partitions=[topic.ListOffsetsPartition(partition_index=i, timestamp=at) for i in indexes])
        for name, indexes in led.items()
    ]
    request = ListOffsetsRequest(replica_id=-1, isolation_level=0, topics=asked, max_version=7)
    for answer in session.wire.send(_OFFSETS, request, broker).topics:
        yield from ((answer.name, each) for each in answer.partitions)


def _time(milliseconds: int) -> datetime | None:
    # A producer may send any number, such as nanoseconds.
    with suppress(OverflowError):
        return _EPOCH + timedelta(milliseconds=milliseconds) if milliseconds >= 0 else None
    return None


def _leaders(session: Session, names: list[str]) -> tuple[dict[int, dict[str, list[int]]], dict[str, ClusterError]]:
    """The partitions that each broker leads, and the topics that cannot be asked about."""
    failed: dict[str, ClusterError] = {}
    led: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for topic in session.metadata(_OFFSETS, names).topics:
        if topic.error_code not in (0, KafkaError.UNKNOWN_TOPIC_OR_PART):
            failed[topic.name] = failure(_OFFSETS, topic.error_code, None, topic.name)
        for each in topic.partitions:
            if each.leader_id < 0:
                failed[topic.name] = failure(_OFFSETS, KafkaError.LEADER_NOT_AVAILABLE, None, topic.name)
            else:
                led[each.leader_id][topic.name].append(each.partition_index)
    return led, failed


def _topics_once(session: Session, names: list[str]) -> tuple[dict[str, TopicUse], dict[str, ClusterError]]:
    led, failed = _leaders(session, names)
    values: dict[str, dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for broker, partitions in led.items():
        try:
            has_newest = session.wire.highest_version(ListOffsetsRequest) >= 7
            for at in (_EARLIEST, _LATEST, *[_MAX_TIMESTAMP] * has_newest):
                for name, each in _listed(session, broker, partitions, at):
                    if each.error_code and at != _MAX_TIMESTAMP:
                        failed[name] = failure(_OFFSETS, each.error_code, None, name)
                    values[name][at][each.partition_index] = each.timestamp if at == _MAX_TIMESTAMP else each.offset
        except ClusterError as error:
            failed |= dict.fromkeys(partitions, error)
    found = {}
    for name in values.keys() - failed.keys():
        starts, ends = ([offset for _, offset in sorted(values[name][at].items())] for at in (_EARLIEST, _LATEST))
        found[name] = TopicUse(starts, ends, _time(max(values[name][_MAX_TIMESTAMP].values(), default=-1)))
    return found, failed


def of_topics(session: Session, names: Collection[str]) -> TopicsUse:
    """Each topic's first and last offsets and its newest timestamp."""
    found: dict[str, TopicUse] = {}
    unread: dict[str, str] = {}

    @_retry_briefly
    def read(asked: list[str]) -> None:
        answered, failed = _topics_once(session, [name for name in asked if name not in found])
        found.update(answered)
        unread.update({name: _clause(error) for name, error in failed.items()})
        if passing := [error for error in failed.values() if isinstance(error, TransientError)]:
            raise passing[0]

    for batch in batches(sorted(names), _A_REQUEST):
        try:
            read(batch)
        except ClusterError as error:
            unread |= {name: _clause(error) for name in batch if name not in unread}
    return TopicsUse(dict(sorted(found.items())), {name: why for name, why in unread.items() if name not in found})
