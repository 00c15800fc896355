"""What the claim protocol needs of a ledger and of a cluster. `cluster/` has both for Kafka."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates


class Ledger(Protocol):
    """The store of claim records that all stacks on a cluster share."""

    def records(self) -> dict[str, Record]:
        """The latest record of each claim, by its key. It includes every write that has been acknowledged."""

    def ends_in_late_write(self, key: str) -> bool:
        """Whether the last read passed over the key's last value, which compaction would keep in its place."""

    def put(self, key: str, record: Record) -> None:
        """A write that raises may still land, and at any later time."""


class ClusterView(Protocol):
    """One run's view of a cluster. Reads may come from a broker that lags."""

    password_salt: str
    """The cluster's id, or the one that it had before it was rebuilt."""
    user: str | None
    """The deployer's name, where its login says so."""
    password_seed: str | None

    def topic_names(self) -> set[str]: ...

    def existing_topics(self, names: Collection[str]) -> set[str]:
        """The given topics that exist. Raises for a topic that the login may not see."""

    def listing(self, kind: Kind) -> ObjectStates:
        """All ACLs, quotas, credentials or broker limits, whoever made them."""

    def live(self, states: ObjectStates) -> ObjectStates:
        """The given objects that exist, as they are."""

    def drifted(self, states: ObjectStates) -> list[ObjectKey]:
        """The given objects that do not exist, or have other values."""

    def missing(self, states: ObjectStates) -> list[ObjectKey]:
        """The given objects that do not exist, read afresh."""

    def refusals(self, claim: str, held: ObjectStates, wanted: ObjectStates, live: ObjectStates) -> list[Refusal]:
        """What the brokers would refuse or ignore. `live` has the wanted topics that exist."""

    def warnings(
        self, held: ObjectStates, wanted: ObjectStates, live: ObjectStates, added: Collection[Binding]
    ) -> list[str]:
        """What the brokers' own settings may make of a change. `added` are the bindings that the cluster lacks."""

    def write(self, states: ObjectStates, passwords: Mapping[ObjectKey, str]) -> str | None:
        """Returns the reason if the brokers reject any of it, and raises if they do not answer."""

    def deferred_checks(self) -> AbstractContextManager[list[Callable[[], None]]]:
        """Within this, `write` does not wait until the brokers show a change. The calls in the list do."""

    def remove(self, states: ObjectStates) -> None: ...
