"""Finds the owner of each name from the ledger and the live cluster, reading only the listings that it needs."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from kafka_tenancy.claims.history import is_page
from kafka_tenancy.claims.interfaces import ClusterView
from kafka_tenancy.claims.ownership import Owner, Owners, Tenure, declared_by, namespaces
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.claims import Record, Retained
from kafka_tenancy.model.names import CLIENT_ID, Name
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, kind_of, name_of, names_of_kind, of_kind


class LastHolder(NamedTuple):
    """The record that holds or has retained an object, with the object's state there."""

    record: Record
    state: ObjectState
    retained: Retained | None = None


@dataclass(frozen=True)
class LiveOwners:
    record: Record
    """Our own, as it was before."""
    others: Sequence[Record]
    arriving: Sequence[str]
    """Our tenants that the record does not have yet."""
    cluster: ClusterView
    _by_space: dict[str, Owners] = field(default_factory=dict, init=False)

    @cached_property
    def topic_names(self) -> Set[str]:
        return self.cluster.topic_names()

    @cached_property
    def sources(self) -> dict[ObjectKey, LastHolder]:
        """Who had each object last: ourselves, else another holder, else whoever retained it most recently."""
        records = [*self.others, self.record]
        left = sorted(((entry, record) for record in records for entry in record.retained), key=lambda x: x[0].since)
        sources = {
            item: LastHolder(record, state, entry) for entry, record in left for item, state in entry.things.items()
        }
        return sources | {item: LastHolder(record, state) for record in records for item, state in record.held.items()}

    def owners(self, space: str) -> Owners:
        if space not in self._by_space:
            found = self._of_topics() if space == "topic" else self._of_listings(space)
            self._by_space[space] = Owners(owner for owner in (*self._in_ledger, *found) if owner.name.space == space)
        return self._by_space[space]

    @cached_property
    def _in_ledger(self) -> list[Owner]:
        found = [
            Owner(name, Tenure.NAMESPACE, tenant, record=self.record)
            for tenant in self.arriving
            for name in namespaces(tenant)
        ]
        for record in filterfalse(is_page, (self.record, *self.others)):
            found += declared_by(record.held.items(), record)
            present = of_kind(record.held, Kind.TENANT)
            for item, state in present.items():
                found += (Owner(name, Tenure.NAMESPACE, state.tenant, "", record) for name in namespaces(state.tenant))
                if state.reservation:
                    client_id = Name(CLIENT_ID, state.reservation.cost_center)
                    found.append(Owner(client_id, Tenure.USED, state.tenant, item, record))
            # The offsets of a tenant's groups, and grants to its logins, outlast it.
            departed = {change.tenant for change in record.history}.difference(names_of_kind(present, Kind.TENANT))
            found += (
                Owner(name, Tenure.LEFT, each, "", record) for each in sorted(departed) for name in namespaces(each)
            )
        return found

    def _owner(self, name: Name, item: ObjectKey) -> Owner:
        if not (source := self.sources.get(item)):
            return Owner(name, Tenure.USED, "", item)
        return Owner(name, Tenure.LEFT if source.retained else Tenure.USED, source.state.tenant, item, source.record)

    def _of_topics(self) -> Iterator[Owner]:
        for name in self.topic_names:
            yield self._owner(Name("topic", name), topic_key(name))
        for item, source in self.sources.items():
            is_left = source.retained and kind_of(item) is Kind.PREFIX
            if is_left and any(name.startswith(name_of(item)) for name in self.topic_names):
                yield self._owner(Name("topic", name_of(item), True), item)

    def _of_listings(self, space: str) -> Iterator[Owner]:
        for kind, definition in ON_CLUSTER.items():
            for item in sorted(self.cluster.listing(kind)) if space in definition.spaces else ():
                yield from (self._owner(name, item) for name in definition.used_names(item) if name.space == space)
