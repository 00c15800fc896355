"""Finds a request's own record in the ledger, and restores it from Pulumi's state if it is lost or behind."""

import uuid
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from kafka_tenancy.claims.neighbours import Neighbours
from kafka_tenancy.model.claims import FORMAT, RELEASED, ClaimRequest, PriorClaim, Record
from kafka_tenancy.model.connectors import location
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, object_key, of_kind

_LINEAGE = 8
"""The ids of one Pulumi state's claims share this many characters, which tells it from any other state."""


def next_id(prior: PriorClaim | None) -> str:
    fresh = uuid.uuid4().hex
    return prior.id[:_LINEAGE] + fresh[_LINEAGE:] if prior else fresh


def is_same_lineage(record: Record, prior: PriorClaim) -> bool:
    return record.id[:_LINEAGE] == prior.id[:_LINEAGE]


def former_records(record: Record, ledger: Mapping[str, Record]) -> list[Record]:
    """The records under the claim's former keys that are still open, unless another state has them now."""
    found = (ledger[key] for key in sorted(record.former_keys & ledger.keys()))
    return [each for each in found if each.held and each.id[:_LINEAGE] == record.id[:_LINEAGE]]


def is_behind(record: Record, prior: PriorClaim) -> bool:
    """Whether the record was lost, released, or restored from before the state was written."""
    return record.id in ("", RELEASED) or (record.id != prior.id and record.revision < prior.revision)


def restored(record: Record, prior: PriorClaim, wanted: ObjectStates, doubted: Set[str] = frozenset()) -> Record:
    """The record with all that the state has. Neither is sure to be the latest word on a topic, so none is deleted."""
    vouched = {item: state for item, state in prior.request.wanted.items() if state.tenant not in doubted}
    held = {
        item: state if item in wanted or not state.deletable else replace(state, deletable=False)
        for item, state in (record.held | vouched).items()
    }
    leaving = frozenset(held.keys() - vouched.keys()) if vouched else record.leaving
    return replace(record, held=held, leaving=leaving, origins=record.origins | prior.origins)


@dataclass(frozen=True)
class Standing:
    """All that a request is judged against: its own record, the other claims' records and Pulumi's state."""

    request: ClaimRequest
    prior: PriorClaim | None
    ledger: Mapping[str, Record]
    reads_state: bool = True
    """False in a preview without Pulumi, which takes it that the state agrees with the ledger."""
    doubted: frozenset[str] = frozenset()
    """Tenants for which the state cannot vouch, since another claim has their names now."""

    @cached_property
    def stored(self) -> Record:
        claimant = self.request.claimant
        return self.ledger.get(claimant.key) or Record(format=FORMAT, claimant=claimant)

    @cached_property
    def others(self) -> list[Record]:
        return [record for key, record in self.ledger.items() if key != self.request.claimant.key]

    @cached_property
    def former_keys(self) -> frozenset[str]:
        """The keys that this claim had before its owner id or its stack's name changed, until they are closed."""
        if not self.prior:
            return frozenset()
        last = self.prior.request.claimant.key
        ours = (each for each in (self.stored, self.ledger.get(last)) if each and is_same_lineage(each, self.prior))
        earlier = {former.claimant.key for each in ours for former in former_records(each, self.ledger)}
        return frozenset({last, *earlier} - {self.request.claimant.key})

    def neighbours(self, request: ClaimRequest) -> Neighbours:
        return Neighbours(request, self.others, self.former_keys)

    @cached_property
    def record(self) -> Record:
        """Our own, as the request is judged against it."""
        record, prior = self.stored, self.prior
        if prior and self._needs_vouching(prior):
            record = restored(record, prior, self.request.wanted, self.doubted)
        if inherited := {item: state for item, state in self._left_behind.items() if item not in record.held}:
            record = replace(record, held=record.held | inherited, leaving=record.leaving | inherited.keys())
        return record

    def _needs_vouching(self, prior: PriorClaim) -> bool:
        if prior.request.claimant.key == self.request.claimant.key:
            return is_behind(self.stored, prior)
        former = self.ledger.get(prior.request.claimant.key)
        return not self.stored.id and (not former or is_behind(former, prior))

    @cached_property
    def _left_behind(self) -> ObjectStates:
        """What a tenant dropped on its way here. Its old stack has run already, so this one removes that."""
        wanted = self.request.wanted
        # The old stack may take a topic for deletable that this one has retained since.
        retained = {item for entry in self.stored.retained for item in entry.things}
        return {
            item: replace(state, deletable=False) if item in retained else state
            for other in self.others
            if other.leaving and other.claimant.is_sibling(self.request.claimant)
            for item in other.leaving
            if (state := other.held[item]).tenant in other.elsewhere
            and object_key(Kind.TENANT, state.tenant) in wanted
            and item not in wanted
        }

    @cached_property
    def _connectors(self) -> ObjectStates:
        return of_kind(self.record.held, Kind.CONNECTOR) | of_kind(self.request.wanted, Kind.CONNECTOR)

    @property
    def has_connectors(self) -> bool:
        return bool(self._connectors)

    @cached_property
    def undeployed(self) -> frozenset[ObjectKey]:
        """The held and wanted connectors that no stack of this project and environment has put on a worker."""
        if not self._connectors:
            return frozenset()
        local = [self.stored, *filter(self.neighbours(self.request).reads_same_files, self.others)]
        held = [(each, item, state) for each in local for item, state in of_kind(each.held, Kind.CONNECTOR).items()]
        deployed = [(item, state) for each, item, state in held if item not in each.undeployed]
        # For those that the ledger has lost, Pulumi's state vouches.
        restored = self.record.held.keys() - {item for _, item, _ in held}
        keys, locations = restored | {item for item, _ in deployed}, {location(*each) for each in deployed}
        return frozenset(
            item
            for item, state in self._connectors.items()
            if item not in keys and location(item, state) not in locations
        )

    @cached_property
    def unknown_to_state(self) -> ObjectStates:
        """What another Pulumi state has put under our key: that of a copied repo, or our own before it was lost."""
        if not self.reads_state or (self.prior and is_same_lineage(self.stored, self.prior)):
            return {}
        known = self.prior.request.wanted if self.prior else {}
        return {item: state for item, state in self.stored.held.items() if item not in known}
