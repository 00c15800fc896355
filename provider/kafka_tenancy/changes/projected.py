"""The whole cluster before and after a stack's next `pulumi up`."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from kafka_tenancy.changes.comparison import Comparison
from kafka_tenancy.claims import records
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.kinds import ON_CLUSTER, PER_ENVIRONMENT
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.dimensions import use_key
from kafka_tenancy.model.objects import (
    Kind,
    ObjectKey,
    ObjectState,
    ObjectStates,
    kind_of,
    object_key,
    of_kind,
    split_pair,
)


@dataclass(frozen=True)
class ProjectedState:
    """Works out the objects after an apply from a request, the ledger and the live objects. It writes nothing."""

    record: Record
    """This stack's claim, as it was before."""
    request: ClaimRequest
    others: Sequence[Record]
    live: ObjectStates
    """Our topics and their settings, and all ACLs, quotas, limits and credentials, whoever made them."""

    @cached_property
    def _known(self) -> ObjectStates:
        theirs = {item: state for record in self.others for item, state in self._apart(record)}
        return theirs | self.record.held

    def _apart(self, record: Record) -> Iterator[tuple[ObjectKey, ObjectState]]:
        """Another environment of the project has tenants of the same names, which count by themselves."""
        ours, theirs = self.request.claimant, record.claimant
        is_namesake = theirs.owner == ours.owner and theirs.environment != ours.environment
        for item, state in record.wanted.items():
            if is_namesake and kind_of(item) in PER_ENVIRONMENT:
                name = f"{state.tenant} ({theirs.environment})"
                item = object_key(Kind.TENANT, name) if state.reservation else use_key(name, split_pair(item)[1])
                state = replace(state, tenant=name)
            yield item, state

    @cached_property
    def _settlement(self) -> Settlement:
        now = datetime.datetime.now(datetime.UTC)
        return Settlement(records.committed(self.record, self.request, "", {}, now), self.others)

    @cached_property
    def comparison(self) -> Comparison:
        # A retained topic that comes back is known only from its old entry.
        returning = records.returning(self.record, self.request)
        held = {item: state for item, state in returning.items() if item not in self.request.wanted} | self._known
        return Comparison(self.request.wanted, held, self.live)

    @cached_property
    def before(self) -> ObjectStates:
        read = of_kind(self._settlement.record.held, *ON_CLUSTER)
        return {item: state for item, state in self._known.items() if item not in read} | self.comparison.current

    @cached_property
    def after(self) -> ObjectStates:
        settlement = self._settlement
        names = settlement.unwanted.keys() - of_kind(settlement.unwanted, *ON_CLUSTER).keys()
        gone = names | settlement.removals.keys()
        after = {item: state for item, state in self.before.items() if item not in gone} | self.request.wanted
        for item, wanted in of_kind(self.request.wanted, Kind.TOPIC).items():
            if not wanted.replication_factor and item in self.before:
                after[item] = replace(wanted, replication_factor=self.before[item].replication_factor)
        return after

    @cached_property
    def accounts(self) -> tuple[ObjectStates, ObjectStates]:
        """Before and after: the tenants, their use of capacity and the policies, which are few of all objects."""
        before, after = (of_kind(side, Kind.TENANT, Kind.USE, Kind.POLICY) for side in (self.before, self.after))
        return before, after

    @cached_property
    def changed(self) -> list[ObjectKey]:
        """The objects that change, in order. Passing from one tenant to another is no change on the cluster."""

        def terms(state: ObjectState | None) -> ObjectState | None:
            return state and replace(state, tenant="")

        sides = ((item, self.before.get(item), self.after.get(item)) for item in self._settlement.record.held)
        return sorted(item for item, before, after in sides if before != after and terms(before) != terms(after))

    @cached_property
    def retained(self) -> ObjectStates:
        """The topics that leave the stack and stay on the cluster."""
        leaving = of_kind(self._settlement.unwanted, Kind.TOPIC)
        return {item: state for item, state in leaving.items() if item in self.after}

    def tenant_of(self, item: ObjectKey) -> str:
        return (self.after.get(item) or self.before[item]).tenant

    def is_repair(self, item: ObjectKey) -> bool:
        """Whether the catalog has not changed here, and the cluster has."""
        return self.record.settled and item in self.record.held and self.comparison.is_applied(item)
