"""Writes a claim's new, changed or drifted objects, with the passwords that this run knows."""

from collections.abc import Mapping
from dataclasses import dataclass

from kafka_tenancy.claims.batches import Batches
from kafka_tenancy.claims.interfaces import ClusterView
from kafka_tenancy.claims.passwords import SUPPLIED, is_derived
from kafka_tenancy.claims.progress import Progress
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds import ON_CLUSTER, SHARED, unit_of
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, of_kind, split_pair
from kafka_tenancy.model.passwords import NO_SEED, derive_password, seed_mark


def known_passwords(
    cluster: ClusterView, record: Record, states: ObjectStates, supplied: Mapping[str, str]
) -> dict[ObjectKey, str]:
    """The passwords of these credentials that are supplied, or that this stack's seed made."""
    found = {}
    for item, state in of_kind(states, Kind.CREDENTIAL).items():
        user, origin = split_pair(item)[0], record.origins.get(item)
        if state.source == "supplied" and origin == SUPPLIED and user in supplied:
            found[item] = supplied[user]
        elif is_derived(origin):
            seed, salt = cluster.password_seed, cluster.password_salt
            if not seed:
                raise TenancyError(NO_SEED)
            if origin == seed_mark(seed, salt):
                found[item] = derive_password(seed, salt, user, int(state.value))
    return found


@dataclass(frozen=True)
class Writer:
    """Chooses the objects to write and hands them to `Batches`. Each method returns the writes that were rejected."""

    cluster: ClusterView
    progress: Progress
    record: Record

    def write_all(self, with_drift: bool) -> list[Refusal]:
        """Write what is new or changed for all of the claim's resources, and with `with_drift` what has drifted."""
        progress, frozen = self.progress, self.progress.unapplied(self.record.held)
        states = {item: state for item, state in of_kind(self.record.wanted, *ON_CLUSTER).items() if item not in frozen}
        due = set(progress.unwritten)
        if with_drift:
            # Another stack may have removed a shared object since it was listed, while the ledger lacked this claim.
            due.update(self.cluster.drifted(states), self.cluster.missing(of_kind(states, *SHARED)))
        return self.write(states, due - progress.written, {})

    def write(self, states: ObjectStates, due: set[ObjectKey], supplied: Mapping[str, str]) -> list[Refusal]:
        due = due & states.keys()
        passwords = known_passwords(self.cluster, self.record, {item: states[item] for item in due}, supplied)
        # A topic is written with all of its settings, in case it has to be created.
        topics = {unit_of(item) for item in due} & of_kind(states, Kind.TOPIC).keys()
        unknown = of_kind(states, Kind.CREDENTIAL).keys() - passwords.keys()
        states = {
            item: state
            for item, state in states.items()
            if item not in unknown and (item in due or (topics and unit_of(item) in topics))
        }
        batches = Batches(self.cluster, passwords, self.progress.holds_back)
        batches.write(states)
        self.progress.written |= batches.written
        return batches.rejected
