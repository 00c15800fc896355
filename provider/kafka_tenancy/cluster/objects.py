"""Reads, writes and removes objects of any kind, by the calls in `kind_calls.CALLS`."""

import threading
from collections.abc import Mapping
from typing import Any

from kafka.protocol import admin

from kafka_tenancy.cluster import configs, reassignments, topics
from kafka_tenancy.cluster.kind_calls import CALLS
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.kinds.setting import setting_key
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.objects import (
    Kind,
    ObjectKey,
    ObjectState,
    ObjectStates,
    name_of,
    names_of_kind,
    of_kind,
    split_pair,
    values_by_resource,
)

_LISTINGS = {kind: calls.listing for kind, calls in CALLS.items() if calls.listing}
LISTED_BY: dict[Kind, tuple[str, Any]] = {
    Kind.ACL: ("ACLs", admin.DescribeAclsRequest),
    Kind.QUOTA: ("Quotas", admin.DescribeClientQuotasRequest),
    Kind.CREDENTIAL: ("SCRAM users", admin.DescribeUserScramCredentialsRequest),
}
"""The kinds whose listing a cluster may not offer, each with its name and its request."""


def look_up(session: Session, states: ObjectStates) -> ObjectStates:
    """The given objects that exist, among the kinds that are read by key."""
    return {
        item: state
        for kind, calls in CALLS.items()
        if calls.lookup and (own := of_kind(states, kind))
        for item, state in calls.lookup(session, own).items()
    }


def _by_topic(states: ObjectStates) -> dict[str, ObjectStates]:
    """Each topic with its settings. A setting whose topic is not given is left out."""
    groups = {name_of(item): {item: state} for item, state in of_kind(states, Kind.TOPIC).items()}
    for item, state in of_kind(states, Kind.SETTING).items():
        if group := groups.get(split_pair(item)[0]):
            group[item] = state
    return groups


class Snapshot:
    """A cache of live objects: one listing of each kind for all resources. Topics are read afresh unless prefetched."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._listings: dict[Kind, ObjectStates] = {}
        self._asked: ObjectStates = {}
        self._prefetched: ObjectStates = {}

    def prefetch(self, states: ObjectStates) -> None:
        """Read these topics and their settings together, and answer from that until `forget`."""
        with self._lock:
            _, unread = self._from_prefetched(states)
            found = self._read_topics(unread)
            self._prefetched = {item: state for item, state in self._prefetched.items() if item not in unread} | found
            self._asked |= unread

    def forget(self) -> None:
        """Drop all that was read, as a write outdates it."""
        with self._lock:
            self._listings, self._asked, self._prefetched = {}, {}, {}
            self._session.reads.expect_changes()

    def listing(self, kind: Kind) -> ObjectStates:
        with self._lock:
            if kind not in self._listings:
                self._listings[kind] = _LISTINGS[kind](self._session)
            return self._listings[kind]

    def live(self, states: ObjectStates) -> ObjectStates:
        """The given objects that exist, as they are. A setting is looked for only if its topic is given."""
        live = self._topics(states) | look_up(self._session, states)
        for kind in _LISTINGS:
            if wanted := of_kind(states, kind):
                listing = self.listing(kind)
                live |= {item: listing[item] for item in wanted if item in listing}
        return live

    def surroundings(self, states: ObjectStates) -> ObjectStates:
        """The given objects that exist, and every other object of their kinds, where those are listed whole."""
        listings = [self.listing(kind) for kind in _LISTINGS if of_kind(states, kind)]
        listed = {item: state for listing in listings for item, state in listing.items()}
        return self._topics(states) | look_up(self._session, states) | listed

    def _from_prefetched(self, states: ObjectStates) -> tuple[ObjectStates, ObjectStates]:
        """What `prefetch` found of these topics and settings, and those that it did not ask about."""
        found: ObjectStates = {}
        unread: ObjectStates = {}
        for group in _by_topic(states).values():
            # The replication factor that is read depends on the wanted one, if a topic's partitions differ.
            if all(
                item in self._asked and self._asked[item].replication_factor == state.replication_factor
                for item, state in group.items()
            ):
                found |= {item: self._prefetched[item] for item in group if item in self._prefetched}
            else:
                unread |= group
        return found, unread

    def _topics(self, states: ObjectStates) -> ObjectStates:
        with self._lock:
            found, unread = self._from_prefetched(states)
        return found | self._read_topics(unread)

    def _read_topics(self, states: ObjectStates) -> ObjectStates:
        layouts = topics.describe(self._session, names_of_kind(states, Kind.TOPIC))
        wanted = {name: states[topic_key(name)].replication_factor for name in layouts}
        factors = self._replication_factors(layouts, wanted)
        keys: dict[str, list[str] | None] = {
            name: list(settings)
            for name, settings in values_by_resource(states, Kind.SETTING).items()
            if name in layouts
        }
        return {
            topic_key(name): ObjectState(partitions=len(layout), replication_factor=factors[name])
            for name, layout in layouts.items()
        } | {
            setting_key(name, key): ObjectState(value=value)
            for name, settings in configs.read(self._session, configs.TOPIC, keys).items()
            for key, value in settings.items()
        }

    def _replication_factors(self, layouts: dict[str, topics.Layout], wanted: dict[str, int | None]) -> dict[str, int]:
        """Each topic's replication factor. If partitions disagree, one that is not as wanted counts."""

        def factors(moving: dict[tuple[str, int], list[int]]) -> dict[str, int]:
            return {
                name: min(
                    (len(moving.get((name, index), partition.replicas)) for index, partition in enumerate(layout)),
                    key=lambda count: count == wanted[name],
                )
                for name, layout in layouts.items()
            }

        listed = factors({})
        # A partition that is being moved lists its old and its new replicas together.
        may_be_moving = any(wanted[name] not in (None, factor) for name, factor in listed.items())
        return factors(reassignments.running(self._session)) if may_be_moving else listed


def missing(session: Session, states: ObjectStates, unread: Snapshot | None = None) -> list[ObjectKey]:
    """The given objects that do not exist, by a broker that has caught up with every write until now."""
    session.reads.expect_changes()
    return sorted(states.keys() - (unread or Snapshot(session)).live(states).keys())


def write(session: Session, states: ObjectStates, passwords: Mapping[ObjectKey, str]) -> None:
    """A credential is written only if `passwords` has it."""
    credentials = of_kind(states, Kind.CREDENTIAL)
    states = {item: state for item, state in states.items() if item not in credentials}
    states |= {item: ObjectState(value=password) for item, password in passwords.items()}
    for kind, calls in CALLS.items():
        if of_kind(states, kind):
            calls.write(session, states)


def remove(session: Session, states: ObjectStates) -> None:
    for kind, calls in reversed(CALLS.items()):
        if own := of_kind(states, kind):
            calls.remove(session, own)
