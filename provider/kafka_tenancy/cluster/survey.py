"""Reads a whole cluster with one listing for each kind of object. It writes nothing."""

import uuid
from collections.abc import Callable, Collection
from dataclasses import replace

from confluent_kafka import KafkaError
from kafka.protocol.admin import DescribeGroupsRequest, DescribeLogDirsRequest, DescribeTransactionsRequest

from kafka_tenancy.claims.unsupported import lacks
from kafka_tenancy.cluster import acls, configs, groups, objects, quotas, reassignments, topics, users
from kafka_tenancy.cluster.failures import Call, NoAuthorizerError, retry_transient
from kafka_tenancy.cluster.objects import LISTED_BY
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.objects import Kind, ObjectStates
from kafka_tenancy.model.services import Service, service_of
from kafka_tenancy.model.survey import ALLOW_EVERYONE, AUTHORIZER, LiveTopic, Survey


def _topics(session: Session, names: Collection[str], service: Service) -> dict[str, LiveTopic]:
    layouts = topics.describe(session, names)
    moving = reassignments.running(session)
    settings = configs.read(session, configs.TOPIC, dict.fromkeys(layouts))
    return {
        name: LiveTopic(
            len(layout),
            frozenset(len(moving.get((name, index), each.replicas)) for index, each in enumerate(layout)),
            # A key that no topic may set is the service's own, as AutoMQ's min.insync.replicas is.
            {key: value for key, value in settings[name].items() if value is not None and service.takes_setting(key)},
        )
        for name, layout in layouts.items()
    }


def _acls(session: Session, has_authorizer: bool) -> frozenset[Binding] | None:
    # Asked in any case, since a managed service may keep its authorizer out of the settings.
    try:
        return frozenset(acls.read(session))
    except NoAuthorizerError:
        if has_authorizer:
            raise
        return None


def shows_sizes(session: Session) -> bool:
    return session.wire.offers(DescribeLogDirsRequest)


def _unseen(session: Session, service: Service) -> dict[Kind, str]:
    unseen = {}
    for kind, (things, request) in LISTED_BY.items():
        if lacks(service, kind):
            unseen[kind] = (
                f"{things} were not read, since {service.title} manages them outside Kafka's protocol, if at all."
            )
        elif not session.wire.offers(request) and not (kind is Kind.CREDENTIAL and service.logins == "secrets-manager"):
            call = request.__name__.removesuffix("Request")
            unseen[kind] = f"{things} were not read, since this cluster does not offer {call}."
    return unseen


def read_objects(session: Session, topic_names: Collection[str], service: Service | None = None) -> Survey:
    """Everything that a catalog can hold, but of the topics only these. `service` is the connection's unless given."""
    service = service or service_of(session.connection)
    brokers = {broker: configs.configured_on(session, broker) for broker in sorted(session.racks())}
    unseen, has_authorizer = _unseen(session, service), any(each.get(AUTHORIZER) for each in brokers.values())
    return Survey(
        brokers=brokers,
        topics=_topics(session, topic_names, service),
        acls=None if Kind.ACL in unseen else _acls(session, has_authorizer),
        quotas={} if Kind.QUOTA in unseen else quotas.read(session),
        credentials=frozenset(() if Kind.CREDENTIAL in unseen else users.read(session)),
        broker_defaults=configs.read(session, configs.ALL_BROKERS, {"": None})[""] if service.broker_limits else {},
        unseen=unseen,
    )


@retry_transient
def _denies_by_default(session: Session, broker: int, bindings: Collection[Binding]) -> bool:
    """A broker withholds the setting's value. Asked about a name that has no ACL, it shows the effect."""
    name = uuid.uuid4().hex
    if not session.wire.offers(DescribeTransactionsRequest):
        # It came with Kafka 3.0. A group serves as well, but more clusters have an ACL on every group.
        if any(binding.covers("group", name) for binding in bindings):
            return False
        asked = DescribeGroupsRequest(groups=[name], include_authorized_operations=False, max_version=5)
        [group] = session.wire.send(Call("describe a group", "a login"), asked, broker).groups
        return bool(group.error_code == KafkaError.GROUP_AUTHORIZATION_FAILED)
    if any(binding.covers("transactional_id", name) for binding in bindings):
        return False
    request = DescribeTransactionsRequest(transactional_ids=[name])
    [answer] = session.wire.send(Call("describe a transaction", "a login"), request, broker).transaction_states
    return bool(answer.error_code == KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED)


def open_brokers(session: Session, survey: Survey) -> frozenset[int]:
    """The brokers that let everyone use a resource that has no ACL."""
    return frozenset(
        broker
        for broker, settings in survey.brokers.items()
        if ALLOW_EVERYONE in settings and not _denies_by_default(session, broker, survey.acls or ())
    )


def read_with_behaviour(
    session: Session, topic_names: Collection[str], by_key: ObjectStates, is_watched: Callable[[str], bool]
) -> Survey:
    """The listed objects, those of `by_key` that exist, what the brokers allow by default, and groups' members."""
    survey = read_objects(session, topic_names)
    running = {
        name: each for broker in survey.brokers for name, each in groups.members(session, broker, is_watched).items()
    }
    return replace(
        survey, by_key=objects.look_up(session, by_key), open_brokers=open_brokers(session, survey), groups=running
    )
