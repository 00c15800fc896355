"""Writes and deletes secrets in their stores, and keeps the ledger's notes of them."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from msgspec.structs import replace

from kafka_tenancy.changes.secrets import SecretChanges
from kafka_tenancy.claims.consent import VARIABLE, consent_of_this_run
from kafka_tenancy.claims.interfaces import ClusterView
from kafka_tenancy.claims.writing import known_passwords
from kafka_tenancy.clients.secret_values import secret_values
from kafka_tenancy.clients.stores.interface import SecretError, SecretStore, StoreError
from kafka_tenancy.clients.stores.owned import OwnedSecrets, delete_ours, write_ours
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.objects import ObjectKey, ObjectStates
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.secrets import Delivered

FORGET = "forget-secrets"
"""The consent to leave secrets in a store that will never answer again."""
_SHOWN = 20


class Delivery:
    """No method raises for a store. What failed waits in `failure`, so that the run can do all else first."""

    def __init__(
        self,
        cluster: ClusterView,
        put: Callable[[Record], Record],
        warn: Callable[[str], None],
        retired: Callable[[ObjectStates], Collection[ObjectKey]],
    ) -> None:
        self._cluster, self._put, self._warn, self._retired = cluster, put, warn, retired
        self._stores = OwnedSecrets()
        self._tried: set[str] = set()
        self._failed: dict[str, dict[str, str]] = {}
        """By claim and address: the cause."""
        self.supplied: dict[str, str] = {}
        """The supplied passwords, by user."""

    def _values(self, changes: SecretChanges, addresses: Collection[str]) -> dict[str, dict[str, str]]:
        secrets, record = {address: changes.request.secrets[address] for address in addresses}, changes.record
        logins = {item: record.held[item] for each in secrets.values() if (item := each.credential)}
        for item in self._retired(logins) if logins else ():
            del logins[item]
        passwords = known_passwords(self._cluster, record, logins, self.supplied)
        return {
            address: secret_values(each, passwords.get(each.credential) if each.credential else None)
            for address, each in secrets.items()
        }

    def survey(self, changes: SecretChanges) -> tuple[list[str], str | None]:
        """Reads the store. Returns the secrets that differ there, and why it could not be read."""
        values = self._values(changes, changes.wanted)

        def compare(address: str, store: SecretStore) -> None:
            found = store.read(changes.wanted[address].path)
            if not found or (found.mark, found.values) != (changes.wanted[address].mark, values[address]):
                raise SecretError(address)

        errors = self._stores.each(changes.wanted, compare)
        problem = next((str(each) for each in errors.values() if not isinstance(each, SecretError)), None)
        return [address for address, each in errors.items() if isinstance(each, SecretError)], problem

    def prepare(self, notes: Collection[Delivered]) -> None:
        """Load a store's library ahead of a rotation, so that the secret follows the password sooner."""
        for store in {note.store for note in notes}:
            with suppress(StoreError):
                self._stores.opened(store)

    def write(self, changes: SecretChanges, addresses: Collection[str], rewritten: Collection[ObjectKey]) -> Record:
        """Bring these secrets up to date, each once in a run. `rewritten` has the logins that this run has set."""
        record = changes.record
        notes = {address: changes.wanted[address] for address in addresses if address not in self._tried}
        self._tried.update(notes)
        if new := {
            address: replace(note, digest="") for address, note in notes.items() if address not in record.secrets
        }:
            # Said first, so that a run that is killed leaves no secret which the next cannot find.
            record = self._put(replace(record, secrets=record.secrets | new))
        values = self._values(changes, notes)

        def write(address: str, store: SecretStore) -> None:
            earlier, kms_key = [record.secrets[address].mark], changes.request.secrets[address].kms_key
            write_ours(store, notes[address], values[address], kms_key, earlier, address in changes.outdated)

        after = record.secrets | notes
        for address, error in self._stores.each(notes, write).items():
            login = notes[address].credential
            is_new_password = login and login in rewritten and record.held[login].source == "supplied"
            if address in changes.outdated or is_new_password or isinstance(error, SecretError):
                after[address] = replace(record.secrets[address], digest="")
                self._fail(record, address, f"Not written: {{}}. {error}")
            else:
                self.warn_unchecked(str(error))
        return self._noting(record, after)

    def delete(self, changes: SecretChanges) -> Record:
        record = changes.record
        # A secret that moves stays at its old path until it is at the new one.
        waiting = {
            secret.client
            for address, secret in changes.request.secrets.items()
            if not (address in record.secrets and record.secrets[address].digest)
        }
        notes = {address: note for address, note in changes.deletions.items() if note.client not in waiting}

        def delete(address: str, store: SecretStore) -> None:
            delete_ours(store, notes[address], [notes[address].mark, changes.mark(notes[address].tenant)])

        errors = self._stores.each(notes, delete)
        if errors and FORGET in consent_of_this_run():
            self._warn(f"Not deleted, and no longer tracked: {some(sorted(errors))}.")
            errors = {}
        for address, error in errors.items():
            self._fail(record, address, f"Not deleted: {{}}. {error} To leave it there, set {VARIABLE}={FORGET}.")
        gone = changes.passed_on | (notes.keys() - errors.keys())
        return self._noting(record, {address: note for address, note in record.secrets.items() if address not in gone})

    def warn_unchecked(self, problem: str) -> None:
        self._warn(f"{problem} No secret was due, and those in the store were not checked.")

    def _noting(self, record: Record, notes: Mapping[str, Delivered]) -> Record:
        return record if notes == record.secrets else self._put(replace(record, secrets=dict(notes)))

    def _fail(self, record: Record, address: str, cause: str) -> None:
        self._failed.setdefault(record.claimant.key, {})[address] = cause

    def failure(self, key: str) -> str | None:
        """The message with which the run fails at its end."""
        by_cause: dict[str, list[str]] = {}
        for address, cause in sorted(self._failed.get(key, {}).items()):
            by_cause.setdefault(cause, []).append(address)
        lines = [cause.replace("{}", some(addresses), 1) for cause, addresses in by_cause.items()][:_SHOWN]
        opening = "The secret store is behind. That held up no change on the cluster. Mend this, then run again:"
        return "\n".join([opening, *lines]) if lines else None
