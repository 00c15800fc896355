"""Compares the secrets that a claim wants with the ledger's notes of those that it has written. It needs no store."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kafka_tenancy.changes.impact.objects import Change
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.objects import Kind, ObjectKey, object_key
from kafka_tenancy.model.secrets import Delivered, Secret, Store


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def notes_to_come(request: ClaimRequest) -> dict[str, Delivered]:
    """Stand-ins for the notes of an apply, as large and as hard to compress, to tell whether the ledger has room."""
    mark = _digest(request.claimant.key)
    return {address: each.note(f"{mark}/{each.tenant}", _digest(address)) for address, each in request.secrets.items()}


@dataclass(frozen=True)
class SecretChanges:
    """The secrets that an apply writes, deletes and passes on, each by its address."""

    record: Record
    """This stack's claim, with the request committed."""
    others: Sequence[Record]
    request: ClaimRequest
    cluster_id: str
    values: Callable[[Secret, str | None], dict[str, str]]
    """A secret's content, with a password or without."""
    unapplied: Collection[ObjectKey] = ()
    stuck: Collection[str] = ()

    def mark(self, tenant: str) -> str:
        """The tag that marks a secret as ours. A project's stacks on one cluster share it, so a tenant can move."""
        claimant = self.record.claimant
        return f"{_digest(claimant.owner, claimant.environment, self.cluster_id)}/{tenant}"

    def _is_in_force(self, address: str, secret: Secret) -> bool:
        """Whether the cluster has the login that the secret tells of."""
        if not (item := secret.credential):
            return object_key(Kind.TENANT, secret.tenant) not in self.unapplied
        if not (held := self.record.held.get(item)) or held.tenant != secret.tenant:
            return False
        if item not in self.unapplied:
            return True
        # A tenant that is stuck still gets the password that an earlier run failed to deliver.
        note = self.record.secrets.get(address)
        is_owed = note and not note.digest and item not in self.record.unconfirmed
        return bool(is_owed and held.source == "generated" and held == self.request.wanted.get(item))

    @cached_property
    def wanted(self) -> dict[str, Delivered]:
        """The note of each secret that can be written now, as it will be afterwards."""
        notes = {}
        for address, secret in sorted(self.request.secrets.items()):
            if self._is_in_force(address, secret):
                login = self.request.wanted.get(secret.credential) if secret.credential else None
                digest = _digest(self.values(secret, None), secret.kms_key, login and (login.source, login.value))
                notes[address] = secret.note(self.mark(secret.tenant), digest)
        return notes

    @cached_property
    def outdated(self) -> set[str]:
        return {address for address, note in self.wanted.items() if self.record.secrets.get(address) != note}

    @cached_property
    def existing(self) -> set[str]:
        """The secrets that some client may be reading already."""
        return {
            address for each in (self.record, *self.others) for address, note in each.secrets.items() if note.digest
        }

    @cached_property
    def _unwanted(self) -> dict[str, Delivered]:
        return {address: note for address, note in self.record.secrets.items() if address not in self.request.secrets}

    @cached_property
    def passed_on(self) -> set[str]:
        """The secrets that stay in the store and leave this claim: another stack has them, or their tenant is released.

        So does one that may be wanted under another address, as when a file names the region that was the default.
        """
        stores: dict[tuple[str, str], set[Store]] = defaultdict(set)
        for secret in self.request.secrets.values():
            stores[secret.path, self.mark(secret.tenant)].add(secret.store)
        for note in (note for each in self.others if each.held for note in each.secrets.values()):
            stores[note.path, note.mark].add(note.store)
        return {
            address
            for address, note in self._unwanted.items()
            if note.tenant in self.record.let_go or any(map(note.store.may_be, stores[note.path, note.mark]))
        }

    def _is_still_used(self, note: Delivered) -> bool:
        record = self.record
        if note.tenant in record.elsewhere:
            has_arrived = any(object_key(Kind.TENANT, note.tenant) in each.held for each in self.others)
            return not has_arrived or note.credential in record.awaited
        return note.tenant in self.stuck and (not note.credential or note.credential in record.wanted)

    @cached_property
    def deletions(self) -> dict[str, Delivered]:
        return {
            address: note
            for address, note in sorted(self._unwanted.items())
            if address not in self.passed_on and not self._is_still_used(note)
        }

    @property
    def reason(self) -> str | None:
        """Why the stack needs an apply."""
        due = sorted({*self.outdated, *self.deletions, *self.passed_on})
        return f"the secret {due[0]} is not as declared" if due else None

    def changes(self) -> Iterator[Change]:
        for address in self.outdated:
            effect = "Updated in the secret store" if address in self.existing else "Written to the secret store"
            yield Change(self.wanted[address].tenant, f"secret {address}", effect)
        for address, note in self.deletions.items():
            yield Change(note.tenant, f"secret {address}", "Deleted from the secret store", destructive=True)
