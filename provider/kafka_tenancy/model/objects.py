"""Each object as a key and a state, so that the catalog, the ledger and the cluster can be compared as maps."""

import enum
import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NewType

import msgspec

from kafka_tenancy.model.key_encoding import join_words, split_words


class Kind(enum.StrEnum):
    """The kinds of object. Each value is the first word of a key, and is stored."""

    # Objects on the cluster.
    TOPIC = "topic"
    SETTING = "setting"
    ACL = "acl"
    QUOTA = "quota"
    BROKER_LIMIT = "broker-limit"
    CREDENTIAL = "credential"
    GROUP_SETTING = "group-setting"
    # Names and facts that only the ledger knows.
    TENANT = "tenant"
    PREFIX = "prefix"
    PRINCIPAL = "principal"
    GROUP = "group"
    GROUP_PREFIX = "group-prefix"
    TRANSACTIONAL_PREFIX = "transactional-prefix"
    POLICY = "policy"
    USE = "use"
    # On a Connect worker, where `deployment/connectors.py` puts it.
    CONNECTOR = "connector"
    # Whatever a later version has put in its record.
    UNKNOWN = "unknown"


_KINDS = {kind.value: kind for kind in Kind}

ObjectKey = NewType("ObjectKey", str)
"""A kind and a name, such as `topic team-a.orders` or `quota client-id CC-1 producer_byte_rate`."""

PasswordSource = Literal["generated", "supplied", "previous"]
ADOPTED = "adopted"


class Reservation(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A tenant's cost center and unit, and the cluster-wide bytes a second that it reserves."""

    cost_center: str
    unit: str | None = None
    produce: int = 0
    consume: int = 0


class ObjectState(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An object's tenant and values. Each kind uses a few of the fields."""

    tenant: str = ""
    """Empty for the platform's share."""
    value: str = ""
    """Of a setting, a quota, a limit, a policy or a use; a credential's rotation; a principal's applications; a
    connector's address and the digest of its config."""
    partitions: int = 0
    replication_factor: int | None = None
    deletable: bool = False
    source: PasswordSource | None = None
    reservation: Reservation | None = None
    labels: tuple[str, ...] = ()
    """A topic's, each as `key=value`."""


ObjectStates = dict[ObjectKey, ObjectState]


def object_key(kind: Kind, name: str) -> ObjectKey:
    return ObjectKey(f"{kind} {name}")


@functools.lru_cache(maxsize=2**16)
def kind_of(item: ObjectKey) -> Kind:
    return _KINDS.get(item.partition(" ")[0], Kind.UNKNOWN)


def name_of(item: ObjectKey) -> str:
    return item.partition(" ")[2]


def of_kind(states: Mapping[ObjectKey, ObjectState], *kinds: Kind) -> ObjectStates:
    starts = tuple(f"{kind} " for kind in kinds)
    return {item: state for item, state in states.items() if item.startswith(starts)}


def names_of_kind(things: Iterable[ObjectKey], kind: Kind) -> list[str]:
    start = f"{kind} "
    return [item.removeprefix(start) for item in things if item.startswith(start)]


def pair(kind: Kind, first: str, second: str) -> ObjectKey:
    """The key of an object that two words name."""
    return object_key(kind, join_words(first, second))


@functools.lru_cache(maxsize=2**16)
def split_pair(item: ObjectKey) -> tuple[str, str]:
    first, second = split_words(name_of(item))
    return first, second


def values_by_resource(states: ObjectStates, kind: Kind) -> defaultdict[str, dict[str, str]]:
    """The values of a kind whose keys name a resource and a setting, as topic settings do."""
    values: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for item, state in of_kind(states, kind).items():
        resource, key = split_pair(item)
        values[resource][key] = state.value
    return values


IDENTITY = object_key(Kind.POLICY, "identity")
DEPLOYER = object_key(Kind.POLICY, "deployer")


def capacity_policy(direction: str) -> ObjectKey:
    return object_key(Kind.POLICY, f"capacity {direction}")
