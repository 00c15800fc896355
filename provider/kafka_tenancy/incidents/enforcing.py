"""Brings the brokers to what the ledger's overrides say. Every command ends here, and so completes a killed one."""

import time
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from kafka_tenancy.claims import fence
from kafka_tenancy.claims.overrides import Overrides
from kafka_tenancy.clients.stores.interface import SecretStore
from kafka_tenancy.clients.stores.owned import OwnedSecrets, delete_ours
from kafka_tenancy.cluster import objects, overrides
from kafka_tenancy.cluster.failures import ClusterError
from kafka_tenancy.cluster.ledger import CLAIM, DEFERRED, OVERRIDE, RETIRED, Ledger
from kafka_tenancy.cluster.objects import Snapshot
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.model.claims import FORMAT, Record
from kafka_tenancy.model.objects import Kind, ObjectKey, kind_of, of_kind
from kafka_tenancy.model.overrides import Deferred, Override, RetiredPassword
from kafka_tenancy.model.quotas import WINDOW_SECONDS

DRAIN_SECONDS = WINDOW_SECONDS + 2
"""After this long, a bucket has forgotten what went through it."""


class Enforcer:
    """The ledger is written before the brokers. Each step is safe to repeat."""

    def __init__(self, session: Session, tell: Callable[[str], None]) -> None:
        self._session, self._tell = session, tell
        self.ledger = Ledger(session)

    def put(self, override: Override) -> None:
        self.ledger.append(OVERRIDE + override.key, override)

    def start(self, override: Override, claimed: set[ObjectKey]) -> None:
        """`claimed` has the objects that it displaces, and that were a stack's and live when it was drafted."""
        self._forget_deferred()
        self.put(override)
        try:
            # A merge that has removed one since then saw no override, and so left no note.
            for item in sorted(claimed - self._listing(set(map(kind_of, claimed))).keys()):
                self.ledger.append(DEFERRED + item, Deferred(format=FORMAT, value=None))
            self.enforce()
        except ClusterError as error:
            raise TenancyError(
                f"{error}\nThe override is in the ledger. The next command completes it, and `resume` ends it."
            ) from None

    def end(self, ended: Iterable[Override]) -> None:
        for override in ended:
            self.put(replace(override, ending=True))
        self.enforce()

    def enforce(self) -> None:
        current = self.ledger.overrides()
        for user, entry in (each for override in current.entries.values() for each in override.retires.items()):
            if user not in current.retired or current.retired[user].since < entry.since:
                self.ledger.append(RETIRED + user, entry)
        current = self._apply()
        for user, entry in current.retired.items():
            if not entry.is_done:
                self._retire(user, entry)
        for key, override in current.entries.items():
            if override.ending and self._is_unchanged(override):
                self.ledger.append(OVERRIDE + key, None)
        self._forget_deferred()
        self._fence(self.ledger.overrides())

    def finish_bridges(self) -> None:
        """Kafka pauses a client until its bucket's last seconds fit a new limit, which could take an hour.

        So a steep limit starts on fresh buckets, one for each client id, and moves once the old one has drained.
        """
        if not (bridged := [each for each in self.ledger.overrides().in_force if each.bridged]):
            return
        self._tell(f"The limit is in force. Waiting {DRAIN_SECONDS} s, so that earlier traffic causes no long pause.")
        time.sleep(DRAIN_SECONDS)
        for override in bridged:
            if self._is_unchanged(override):
                self.put(replace(override, bridged=frozenset()))
        self.enforce()

    def _is_unchanged(self, override: Override) -> bool:
        return self.ledger.entries(OVERRIDE, Override).get(override.key) == override

    def _listing(self, kinds: Iterable[Kind]) -> dict[ObjectKey, str]:
        self._session.reads.expect_changes()
        return {item: state.value for kind in kinds for item, state in Snapshot(self._session).listing(kind).items()}

    def _apply(self) -> Overrides:
        """Write what is due, and again if a merge or another command has changed that meanwhile."""
        current, items = self.ledger.overrides(), set[ObjectKey]()
        while current.entries:
            self._fence(current)
            live = self._listing({kind_of(item) for item in current.displaced()})
            if by_hand := current.displaced(live) - current.displaced():
                for item in sorted(by_hand):
                    self.ledger.append(DEFERRED + item, Deferred(format=FORMAT, value=live[item]))
                current = self.ledger.overrides()
            due = current.due(items := current.displaced())
            overrides.put_values(self._session, {item: due[item] for item in items if live.get(item) != due[item]})
            seen, current = current, self.ledger.overrides()
            # Another command has ended these, perhaps just before our write.
            gone = items - current.displaced()
            overrides.put_values(self._session, {item: seen.beneath(item) for item in gone})
            if seen.entries == current.entries and current.due(current.displaced()) == due:
                break
        return current

    def _forget_deferred(self) -> None:
        keys, current = self.ledger.entries(DEFERRED, Deferred), self.ledger.overrides()
        for key in keys:
            if not current.displaces(ObjectKey(key)):
                self.ledger.append(DEFERRED + key, None)

    def _fence(self, current: Overrides) -> None:
        """The fence's own record is there for as long as any mark."""
        stored = self.ledger.entries(CLAIM, Record)
        early = fence.first_release(stored)
        held = (of_kind(each.held, Kind.QUOTA) for each in early.values() if current.entries)
        items = {item for states in held for item in states if current.displaces(item)}
        if items and stored.get(fence.FENCE.key) != fence.fence(items):
            self.ledger.put(fence.FENCE.key, fence.fence(items))
        for key, record in early.items() if items or fence.FENCE.key in stored else ():
            if (marked := fence.marked(record, items)) == record:
                continue
            if record.proposed or not record.settled:
                self._tell(f"warning: {record.claimant} is in mid-run on the first release, and may undo an override.")
            if self.ledger.entries(CLAIM, Record).get(key) == record:
                self.ledger.put(key, marked)
        if not items and fence.FENCE.key in stored:
            self.ledger.append(CLAIM + fence.FENCE.key, None)

    def _renewed(self, user: str, entry: RetiredPassword) -> set[ObjectKey]:
        """The user's credentials that a merge has given a new password since."""
        return {
            item
            for record in self.ledger.records().values()
            for item, state in of_kind(record.wanted, Kind.CREDENTIAL).items()
            if split_credential(item).user == user and int(state.value) >= entry.below
            if item not in record.unconfirmed
        }

    def _retire(self, user: str, entry: RetiredPassword) -> None:
        live = {item for item in self._listing([Kind.CREDENTIAL]) if split_credential(item).user == user}
        renewed = self._renewed(user, entry)
        objects.write(self._session, {}, overrides.scrambled(live - renewed))
        if (live - renewed) & self._renewed(user, entry):
            self._tell(f"warning: A merge has just set a new password for {user}. Raise its `rotation` once more.")
        notes = {
            address: note
            for record in self.ledger.records().values()
            for address, note in record.secrets.items()
            if note.credential and note.credential not in renewed and split_credential(note.credential).user == user
        }

        def delete(address: str, store: SecretStore) -> None:
            delete_ours(store, notes[address], [notes[address].mark])

        for address, error in OwnedSecrets().each(notes, delete).items():
            self._tell(f"warning: {address} keeps the dead password until the next merge. {error}")
        self.ledger.append(RETIRED + user, replace(entry, is_done=True))
