"""The members of groups, with their client ids."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaError
from kafka.protocol.admin import DescribeGroupsRequest, ListGroupsRequest
from kafka.protocol.consumer.metadata import ConsumerProtocolAssignment

from kafka_tenancy.cluster.connection.wire import REQUEST_SECONDS
from kafka_tenancy.cluster.failures import Call, TransientError, failure, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.cluster.share_groups import ShareGroupDescribeRequest, StreamsGroupDescribeRequest
from kafka_tenancy.model.survey import SINK_GROUP_PREFIX, GroupMember

Groups = dict[str, list[GroupMember] | None]

_LIST = Call("list groups", "DESCRIBE on the cluster")
_DESCRIBE = Call("describe a group", "DESCRIBE on it")
MOVING = (KafkaError.NOT_COORDINATOR, KafkaError.COORDINATOR_LOAD_IN_PROGRESS, KafkaError.COORDINATOR_NOT_AVAILABLE)
_DENIED = (KafkaError.GROUP_AUTHORIZATION_FAILED, KafkaError.TOPIC_AUTHORIZATION_FAILED)


def _classic_members(group: Any) -> Iterator[GroupMember]:
    for member in group.members:
        assignment = member.member_assignment if group.protocol_type == "consumer" else None
        assigned: list[Any] = []
        # Brokers pass on whatever bytes a group's leader sends, and one odd client must not stop a whole run.
        with suppress(ValueError, struct.error):
            assigned = ConsumerProtocolAssignment.decode(assignment).assigned_partitions if assignment else []
        yield GroupMember(member.client_id, member.client_host.lstrip("/"), frozenset(each.topic for each in assigned))


def _share_members(group: Any) -> Iterator[GroupMember]:
    for member in group.members:
        topics = frozenset(each.topic_name for each in member.assignment.topics)
        yield GroupMember(member.client_id, member.client_host.lstrip("/"), topics)


def _streams_members(group: Any) -> Iterator[GroupMember]:
    sources = {
        each.subtopology_id: each.source_topics for each in (group.topology and group.topology.subtopologies) or ()
    }
    for member in group.members:
        topics = (topic for task in member.assignment.active_tasks for topic in sources.get(task.subtopology_id, ()))
        yield GroupMember(member.client_id, member.client_host.lstrip("/"), frozenset(topics))


def _described(answers: list[Any], members_of: Callable[[Any], Iterator[GroupMember]]) -> Groups:
    groups: Groups = {}
    for group in answers:
        if group.error_code in MOVING:
            raise TransientError(f"The group {group.group_id} is moving to another broker. Run again.")
        if group.error_code == KafkaError.GROUP_ID_NOT_FOUND:
            # It was deleted since it was listed.
            continue
        if group.error_code not in (0, *_DENIED):
            raise failure(_DESCRIBE, group.error_code, None, group.group_id)
        groups[group.group_id] = None if group.error_code else list(members_of(group))
    return groups


def _classic(session: Session, broker: int, names: list[str]) -> Groups:
    request = DescribeGroupsRequest(groups=names, include_authorized_operations=False, max_version=5)
    return _described(session.wire.send(_DESCRIBE, request, broker).groups, _classic_members) if names else {}


def _share(session: Session, broker: int, names: list[str]) -> Groups:
    request = ShareGroupDescribeRequest(group_ids=names, include_authorized_operations=False)
    return _described(session.wire.send(_DESCRIBE, request, broker).groups, _share_members) if names else {}


def _streams(session: Session, broker: int, names: list[str]) -> Groups:
    request = StreamsGroupDescribeRequest(group_ids=names, include_authorized_operations=False)
    return _described(session.wire.send(_DESCRIBE, request, broker).groups, _streams_members) if names else {}


def _new_protocol(session: Session, names: list[str]) -> Groups:
    """kafka-python cannot describe these. librdkafka asks for each by itself, so it gets no others."""
    futures = session.admin.describe_consumer_groups(names, request_timeout=REQUEST_SECONDS) if names else {}
    described = {
        name: [
            GroupMember(
                member.client_id,
                member.host.lstrip("/"),
                frozenset(each.topic for each in member.assignment.topic_partitions),
            )
            for member in group.members
        ]
        for name, group in session.results(_DESCRIBE, futures, *_DENIED).items()
    }
    return {name: described.get(name) for name in names}


def coordinated_by(session: Session, broker: int) -> list[Any]:
    return list(session.wire.send(_LIST, ListGroupsRequest(), broker).groups)


def type_of(listed: Any) -> str:
    return str(listed.group_type or "classic").lower()


def describe(session: Session, broker: int, listed: list[Any]) -> Groups:
    """The members of groups that this broker has listed. None for one that the login may not describe."""
    classic, new, share, streams = (
        sorted(group.group_id for group in listed if type_of(group) == kind)
        for kind in ("classic", "consumer", "share", "streams")
    )
    described = _classic(session, broker, classic) | _new_protocol(session, new)
    return described | _share(session, broker, share) | _streams(session, broker, streams)


@retry_transient
def members(session: Session, broker: int, is_watched: Callable[[str], bool]) -> Groups:
    """The members of Connect's groups and of the watched ones, as far as this broker coordinates them."""
    listed = [
        group
        for group in coordinated_by(session, broker)
        if group.group_state != "Empty"
        and (
            group.protocol_type == "connect"
            or group.group_id.startswith(SINK_GROUP_PREFIX)
            or is_watched(group.group_id)
        )
    ]
    # Streams groups are left out: their applications' quotas go by user, so any client id will do.
    return describe(session, broker, [group for group in listed if type_of(group) != "streams"])
