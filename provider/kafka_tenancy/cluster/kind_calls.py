"""The Admin calls that read, write and remove each kind of object."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster import acls, configs, group_settings, msk_checks, quotas, topics, users
from kafka_tenancy.cluster.connection.freshness import read_back
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.kinds.acl import acl_key, bindings_in
from kafka_tenancy.kinds.credential import credential_key
from kafka_tenancy.kinds.quota import limits_by_entity, quota_key
from kafka_tenancy.model.objects import (
    Kind,
    ObjectState,
    ObjectStates,
    name_of,
    names_of_kind,
    object_key,
    of_kind,
    split_pair,
    values_by_resource,
)
from kafka_tenancy.model.quantities import format_number
from kafka_tenancy.model.topics import Topic


class KindCalls(NamedTuple):
    """One kind's calls. Each has `listing` or `lookup`, except topics and their settings, which `Snapshot` reads."""

    write: Callable[[Session, ObjectStates], None]
    """Gets a whole batch, with objects of other kinds. A credential's value is its password here."""
    remove: Callable[[Session, ObjectStates], None]
    listing: Callable[[Session], ObjectStates] | None = None
    """Reads all objects of the kind, whoever made them."""
    lookup: Callable[[Session, ObjectStates], ObjectStates] | None = None
    """Reads those of the given objects that exist."""
    refusals: Callable[[Session, ObjectStates, ObjectStates], Iterable[Refusal]] | None = None
    """Gets the held and the wanted objects if they differ, and says what the brokers would refuse. It only reads."""


def _list_quotas(session: Session) -> ObjectStates:
    return {
        quota_key(entity, key): ObjectState(value=format_number(value))
        for entity, limits in quotas.read(session).items()
        for key, value in limits.items()
    }


def _remove_quotas(session: Session, states: ObjectStates) -> None:
    quotas.remove(session, {entity: list(limits) for entity, limits in limits_by_entity(states).items()})


def _list_broker_limits(session: Session) -> ObjectStates:
    settings = configs.read(session, configs.ALL_BROKERS, {"": None})[""]
    return {object_key(Kind.BROKER_LIMIT, key): ObjectState(value=value or "") for key, value in settings.items()}


def _write_broker_limits(session: Session, states: ObjectStates) -> None:
    limits = {name_of(item): state.value for item, state in of_kind(states, Kind.BROKER_LIMIT).items()}
    configs.change(session, configs.ALL_BROKERS, {"": limits})


def _remove_broker_limits(session: Session, states: ObjectStates) -> None:
    configs.change(session, configs.ALL_BROKERS, {"": dict.fromkeys(map(name_of, states))})


def _write_topics(session: Session, states: ObjectStates) -> None:
    """Create topics, or grow those that exist, with their settings. Replication factors are the Reassigner's."""
    wanted = {name_of(item): state for item, state in of_kind(states, Kind.TOPIC).items()}
    live, settings = topics.describe(session, wanted), values_by_resource(states, Kind.SETTING)
    new = {
        name: Topic(partitions=state.partitions, replication_factor=state.replication_factor, config=settings[name])
        for name, state in wanted.items()
        if name not in live
    }
    created = topics.create(session, new)
    topics.grow(session, {name: wanted[name].partitions for name in live if len(live[name]) < wanted[name].partitions})
    configs.change(session, configs.TOPIC, {name: settings[name] for name in wanted if name not in created})
    # A service may put its own values in place of those that a topic is created with.
    read_back(lambda: configs.change(session, configs.TOPIC, {name: settings[name] for name in created}))


def _write_settings(session: Session, states: ObjectStates) -> None:
    """A setting whose topic is in the batch is written with that topic, and not here."""
    settings, written = values_by_resource(states, Kind.SETTING), set(names_of_kind(states, Kind.TOPIC))
    configs.change(session, configs.TOPIC, {name: values for name, values in settings.items() if name not in written})


def _remove_settings(session: Session, states: ObjectStates) -> None:
    settings = values_by_resource(states, Kind.SETTING)
    existing = topics.describe(session, settings)
    configs.change(session, configs.TOPIC, {name: dict.fromkeys(settings[name]) for name in existing})


def _write_credentials(session: Session, states: ObjectStates) -> None:
    users.write(session, {split_pair(item): state.value for item, state in of_kind(states, Kind.CREDENTIAL).items()})


CALLS: dict[Kind, KindCalls] = {
    Kind.QUOTA: KindCalls(
        write=lambda session, states: quotas.write(session, limits_by_entity(states)),
        remove=_remove_quotas,
        listing=_list_quotas,
    ),
    Kind.BROKER_LIMIT: KindCalls(write=_write_broker_limits, remove=_remove_broker_limits, listing=_list_broker_limits),
    Kind.TOPIC: KindCalls(
        write=_write_topics, remove=lambda session, states: topics.delete(session, names_of_kind(states, Kind.TOPIC))
    ),
    Kind.SETTING: KindCalls(write=_write_settings, remove=_remove_settings),
    Kind.GROUP_SETTING: KindCalls(
        write=group_settings.write,
        remove=group_settings.remove,
        lookup=group_settings.look_up,
        refusals=group_settings.refusals,
    ),
    Kind.ACL: KindCalls(
        write=lambda session, states: acls.write(session, bindings_in(states)),
        remove=lambda session, states: acls.remove(session, bindings_in(states)),
        listing=lambda session: dict.fromkeys(map(acl_key, acls.read(session)), ObjectState()),
        refusals=msk_checks.binding_refusals,
    ),
    Kind.CREDENTIAL: KindCalls(
        write=_write_credentials,
        remove=lambda session, states: users.remove(session, list(map(split_pair, states))),
        listing=lambda session: {credential_key(*each): ObjectState() for each in users.read(session)},
        refusals=msk_checks.login_refusals,
    ),
}
"""Removals go from the last kind to the first, so that access goes before the limits on it."""
