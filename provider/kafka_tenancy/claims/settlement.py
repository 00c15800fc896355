"""Decides what becomes of each object that a claim no longer wants: it is passed on, retained or removed."""

import datetime
from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from kafka_tenancy.claims.records import capacity_history, notes_of, without_notes_of
from kafka_tenancy.claims.reservations import reservation_history
from kafka_tenancy.kinds import ON_CLUSTER, PER_ENVIRONMENT, definition_of
from kafka_tenancy.kinds.setting import topic_of
from kafka_tenancy.model.claims import Record, Retained
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, kind_of, object_key, of_kind, split_pair


@dataclass(frozen=True)
class Settlement:
    """Sorts what a record is `leaving` by what the other claims want. It removes nothing itself."""

    record: Record
    others: Sequence[Record]
    waiting: Set[str] = frozenset()
    """Tenants whose new objects are not on the cluster, so that their old ones stay for now."""

    @cached_property
    def _wanted_by_anyone(self) -> set[ObjectKey]:
        found = set(self.record.wanted)
        for other in self.others:
            wanted, is_sibling = other.wanted, other.claimant.is_sibling(self.record.claimant)
            found |= wanted.keys() - (() if is_sibling else of_kind(wanted, *PER_ENVIRONMENT))
        return found

    @cached_property
    def _given_up(self) -> ObjectStates:
        """What is on its way to another stack stays until it has arrived."""
        record = self.record
        if not record.leaving:
            return {}
        moving = {name for name in record.elsewhere if object_key(Kind.TENANT, name) not in self._wanted_by_anyone}
        leaving = sorted(record.leaving - (record.awaited - self._wanted_by_anyone))
        kept = moving | self.waiting
        return {item: record.held[item] for item in leaving if record.held[item].tenant not in kept}

    @cached_property
    def unwanted_connectors(self) -> ObjectStates:
        """What to take off the workers."""
        record = self.record
        return {
            item: state
            for item, state in of_kind(self._given_up, Kind.CONNECTOR).items()
            if not (item in record.undeployed or item in self._wanted_by_anyone or state.tenant in record.let_go)
        }

    @cached_property
    def due(self) -> ObjectStates:
        """All that leaves the claim. A connector waits for its worker, while that and the claim are still wanted."""
        waiting = {
            item
            for item in self.unwanted_connectors
            if object_key(Kind.GROUP, split_pair(item)[0]) in self._wanted_by_anyone and self.record.wanted
        }
        return {item: state for item, state in self._given_up.items() if item not in waiting}

    def _deletable_for_others(self, topic: ObjectKey) -> set[bool]:
        return {other.held[topic].deletable for other in self.others if topic in other.held}

    def _may_delete(self, topic: ObjectKey) -> bool:
        """After a split, two stacks hold a topic, and the other one may know better."""
        is_kept = False in self._deletable_for_others(topic) or notes_of(self.others, topic) - self.record.overruled
        return self.record.held[topic].deletable and not is_kept

    @cached_property
    def unwanted(self) -> ObjectStates:
        """What is due, and passes to no other claim."""
        return {item: state for item, state in self.due.items() if item not in self._wanted_by_anyone}

    @cached_property
    def removals(self) -> ObjectStates:
        """What to take off the cluster."""
        return {
            item: state
            for item, state in of_kind(self.unwanted, *ON_CLUSTER).items()
            if state.tenant not in self.record.let_go
            and (kind_of(item) != Kind.TOPIC or self._may_delete(item))
            # A retained topic keeps its settings: without its retention or compaction it could lose data.
            and (kind_of(item) != Kind.SETTING or topic_of(item) in self._wanted_by_anyone)
        }

    def _stays(self, item: ObjectKey, topic_names: Set[str]) -> bool:
        if True in self._deletable_for_others(item):
            # The note is what stops that stack from deleting the topic.
            return item not in self.removals
        if item in self._wanted_by_anyone or topic_of(item) in self._wanted_by_anyone:
            return False
        return definition_of(item).is_retained(item, topic_names)

    def settled(self, topic_names: Set[str], now: datetime.datetime) -> Record:
        """The record once the removals are done. `topic_names` are those that exist then."""
        record = self.record
        left: dict[str, ObjectStates] = defaultdict(dict)
        kept = {item: state for item, state in of_kind(self.due, Kind.TOPIC).items() if not state.deletable}
        for item, state in (self.unwanted | kept).items():
            if item not in self.removals:
                left[state.tenant][item] = state
        retained = record.retained + [
            Retained(since=now, cost_center=self._cost_center(tenant), things=things) for tenant, things in left.items()
        ]
        retained = without_notes_of(
            retained, {item for entry in retained for item in entry.things if not self._stays(item, topic_names)}
        )
        held = {item: state for item, state in record.held.items() if item not in self.due}
        known = held.keys() | {item for entry in retained for item in entry.things}
        return replace(
            record,
            held=held,
            leaving=record.leaving.difference(self.due),
            unconfirmed=frozenset(item for item in record.unconfirmed if held[item].tenant in self.waiting),
            settled=True,
            removing=False,
            awaited=record.awaited.difference(self.due),
            undeployed=record.undeployed.difference(self.due),
            origins={item: origin for item, origin in record.origins.items() if item in known},
            retained=retained,
            history=reservation_history(record, held, now),
            capacity_history=capacity_history(record, held, now),
        )

    def _cost_center(self, tenant: str) -> str | None:
        state = self.record.held.get(object_key(Kind.TENANT, tenant))
        return state.reservation.cost_center if state and state.reservation else None
