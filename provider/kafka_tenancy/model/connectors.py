"""Connectors as a catalog declares them, and as a worker has them."""

import hashlib
from typing import NamedTuple

import msgspec

from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, pair, split_pair

CLASS = "connector.class"


class Connector(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One declared connector. It is never stored: the ledger and Pulumi's state get only its `state`."""

    tenant: str
    config: dict[str, str]
    url: str = ""
    """Of its workers. Empty if its tenant deploys it by hand."""
    paused: bool = False
    place: Place | None = None

    @property
    def state(self) -> ObjectState:
        digest = hashlib.sha256(msgspec.json.encode((self.config, self.paused), order="deterministic")).hexdigest()
        return ObjectState(tenant=self.tenant, value=f"{self.url} {digest[:16]}")


def connector_key(group: str, name: str) -> ObjectKey:
    """By the workers' group, since a Connect cluster keeps its connectors when its address changes."""
    return pair(Kind.CONNECTOR, group, name)


def connector_name(item: ObjectKey) -> str:
    return split_pair(item)[1]


def url_of(state: ObjectState) -> str:
    return state.value.partition(" ")[0]


def location(item: ObjectKey, state: ObjectState) -> tuple[str, str]:
    """Two keys with one location are the same connector, as when the workers get another group id."""
    return url_of(state), connector_name(item)


class LiveConnector(NamedTuple):
    """A connector on a worker. Someone may have put a secret into its config, so that is never printed as it is."""

    config: dict[str, str]
    state: str = ""
    """RUNNING, PAUSED, STOPPED, FAILED and so on. Empty until it has started."""
    failures: tuple[str, ...] = ()
    """Each part that has failed, with the class of its exception."""

    def changed_keys(self, wanted: Connector) -> list[str]:
        return sorted(key for key in self.config | wanted.config if self.config.get(key) != wanted.config.get(key))

    def has_other_state(self, wanted: Connector) -> bool:
        """One that has failed or is starting does not show whether it is paused."""
        return self.state in ("STOPPED", "RUNNING" if wanted.paused else "PAUSED")


class WorkerView(NamedTuple):
    """What one address answered."""

    connectors: dict[str, LiveConnector]
    problem: str = ""
    """Why its connectors are not known."""
    is_lasting: bool = False
    """Whether waiting will not mend the problem, as with a wrong login."""


class Validation(NamedTuple):
    """A worker's opinion of a config."""

    errors: tuple[str, ...] = ()
    secret_keys: frozenset[str] = frozenset()
