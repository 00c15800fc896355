"""The other claims on a cluster, and how each is related to the one that is being judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kafka_tenancy.claims.ownership import Owners, declared_by
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.objects import IDENTITY, Kind, ObjectKey, ObjectState, of_kind


@dataclass(frozen=True)
class Neighbours:
    request: ClaimRequest
    records: Sequence[Record]
    former_keys: frozenset[str] = frozenset()
    """The claim's own keys from before a `pulumi stack rename` or a new owner id."""

    @property
    def is_alone(self) -> bool:
        """Whether the request is a resource's that is used alone. Its author speaks for all tenants of the project."""
        return bool(self.request.claimant.resource) and IDENTITY not in self.request.wanted

    @cached_property
    def _stack_names(self) -> set[tuple[str, str]]:
        """The stack's other claims keep its former name until each has run."""
        former = (record.claimant for record in self.records if record.claimant.key in self.former_keys)
        return {(claimant.owner, claimant.stack) for claimant in (self.request.claimant, *former)}

    def is_same_stack(self, record: Record) -> bool:
        return (record.claimant.owner, record.claimant.stack) in self._stack_names

    def is_same_project(self, record: Record) -> bool:
        ours, theirs = self.request.claimant, record.claimant
        return (theirs.owner, theirs.project) == (ours.owner, ours.project)

    def is_sibling(self, record: Record) -> bool:
        """Whether that claim is of the same project and environment, as `prod.payments` is beside `prod`."""
        return self.is_same_project(record) and record.claimant.environment == self.request.claimant.environment

    def reads_same_files(self, record: Record) -> bool:
        return self.is_same_stack(record) or self.is_sibling(record)

    def passes_on(self, record: Record, theirs: ObjectState, ours: ObjectState) -> bool:
        """Whether an object may move from that claim to ours while that claim still holds it."""
        return self.is_same_stack(record) or (self.is_sibling(record) and theirs.tenant == ours.tenant)

    def held(self, *kinds: Kind) -> Iterator[tuple[Record, ObjectKey, ObjectState]]:
        for record in self.records:
            for item, state in of_kind(record.held | record.proposed, *kinds).items():
                yield record, item, state

    @cached_property
    def owners(self) -> Owners:
        """The names that the other claims hold or have proposed."""
        return Owners(
            owner for record in self.records for owner in declared_by((record.held | record.proposed).items(), record)
        )


def holder_text(record: Record, tenant: str) -> str:
    unnamed = "no tenant" if record.claimant.resource else "cluster-wide limits"
    return f"{record.claimant}, " + (f"tenant {tenant}" if tenant else unnamed)
