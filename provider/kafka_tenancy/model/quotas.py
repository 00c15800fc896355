"""Quota entities, their keys, and the order in which Kafka looks for a client's quota."""

import enum
import math
from collections.abc import Mapping
from typing import Final, Literal, NamedTuple, Self

from kafka_tenancy.model.hosts import check_quota_ip
from kafka_tenancy.model.key_encoding import join_words, split_words
from kafka_tenancy.model.principals import check_name, check_user, has_pattern
from kafka_tenancy.model.quantities import format_number, format_rate

PRODUCE: Final = "producer_byte_rate"
CONSUME: Final = "consumer_byte_rate"
REQUEST: Final = "request_percentage"
MUTATION: Final = "controller_mutation_rate"
CONNECTION: Final = "connection_creation_rate"

CLIENT_KEYS: Final = {
    "produce": PRODUCE,
    "consume": CONSUME,
    "request_percentage": REQUEST,
    "controller_mutation_rate": MUTATION,
}
"""Kafka's key for each of ours."""

UNLIMITED: Final = {PRODUCE: 10**12, CONSUME: 10**12, REQUEST: 10**6, MUTATION: 10**6}
"""Kafka cannot say "no limit" on an entity. These values are too high to bind."""

WINDOW_SECONDS: Final = 10
"""The least time that brokers average a rate over, by default."""

ANY_OTHER: Final = "\0"
"""Stands for a user or a client id that no quota names."""


class Default(enum.Enum):
    """Kafka's default entity, which is not the name `<default>`."""

    DEFAULT = "default"


DEFAULT: Final = Default.DEFAULT
EntityName = str | Default | None
Identity = Literal["client-id", "user-and-client-id", "user"]
"""What a tenant's quota is put on."""
Priority = Literal["high", "normal", "low"]
Limits = dict[str, float]

_WORDS = {key: word for word, key in CLIENT_KEYS.items()}
_MOST_WHOLE = {PRODUCE: 2**63 - 1, CONSUME: 2**63 - 1, CONNECTION: 2**31 - 1}
_TYPES = ("user", "client-id", "ip")
_LEVELS = {
    (str, str): 1,
    (str, Default): 2,
    (str, type(None)): 3,
    (Default, str): 4,
    (Default, Default): 5,
    (Default, type(None)): 6,
    (type(None), str): 7,
    (type(None), Default): 8,
}


class Entity(NamedTuple):
    """A quota entity: a user, a client id, both, or an IP address. A part that is None is left out."""

    user: EntityName = None
    client_id: EntityName = None
    ip: EntityName = None

    @classmethod
    def from_parts(cls, parts: Mapping[str, str | None]) -> Self:
        """From Kafka's entity types and names, in which None is the default."""
        return cls(*((parts[kind] or DEFAULT) if kind in parts else None for kind in _TYPES))

    @property
    def parts(self) -> dict[str, str | None]:
        return {
            kind: None if name is DEFAULT else name for kind, name in zip(_TYPES, self, strict=True) if name is not None
        }

    @classmethod
    def parse(cls, text: str) -> Self:
        words = iter(split_words(text))
        return cls.from_parts(
            {word.removeprefix("default-"): None if word.startswith("default-") else next(words) for word in words}
        )

    def __str__(self) -> str:
        return " ".join(
            f"default-{kind}" if name is None else join_words(kind, name) for kind, name in self.parts.items()
        )

    @property
    def level(self) -> int | None:
        """From 1, which wins over all, to 8. An IP has no level."""
        return _LEVELS.get((type(self.user), type(self.client_id)))

    @property
    def is_default(self) -> bool:
        """Whether it catches clients that nobody named."""
        return not any(isinstance(name, str) for name in self)


def candidates(user: str, client_id: str) -> list[Entity]:
    """The entities that can limit a client, in the order that Kafka tries them."""
    # An empty client id matches no client-id entity, not even the default.
    client_ids: list[EntityName] = [client_id, DEFAULT] if client_id else []
    users: list[EntityName] = [user, DEFAULT]
    with_user = [Entity(name, client) for name in users for client in [*client_ids, None]]
    return with_user + [Entity(None, client) for client in client_ids]


def matches(quotas: Mapping[Entity, Mapping[str, float]], user: str, client_id: str, key: str) -> list[Entity]:
    """The entities that have this key for a client. The first wins, and hides the others."""
    return [entity for entity in candidates(user, client_id) if key in quotas.get(entity, ())]


def check_quota(entity: Entity, limits: Mapping[str, float]) -> None:
    """Raise ValueError for what Kafka would refuse, or accept and never apply."""
    if not entity.parts or "" in entity:
        raise ValueError("a quota needs a user, a client id or an ip, and no name may be empty")
    if entity.ip is not None and entity.level is not None:
        raise ValueError("an ip cannot be combined with a user or a client id. Make two quotas")
    if isinstance(entity.ip, str):
        check_quota_ip(entity.ip)
    if any(isinstance(name, str) and (has_pattern(name) or name == "<default>") for name in entity):
        raise ValueError(
            f"Kafka matches '{entity}' letter for letter, so it is no pattern and no default. "
            "Name one client, or use the default entity"
        )
    if isinstance(entity.user, str):
        if entity.user.lower().startswith("user:"):
            raise ValueError(f"a quota names a user without 'User:', unlike an ACL. Write {entity.user[5:]}")
        check_user(entity.user)
    if isinstance(entity.client_id, str):
        check_name(entity.client_id, "client id")
    _check_limits(entity, limits)


def _check_limits(entity: Entity, limits: Mapping[str, float]) -> None:
    if not limits:
        raise ValueError(f"'{entity}' has no limit. Give it one, or leave it out")
    for key, value in limits.items():
        if (key == CONNECTION) != (entity.ip is not None):
            raise ValueError(f"'{entity}' cannot have {key}: an ip has a connection rate, and nothing else has")
        if not (math.isfinite(value) and value > 0):
            raise ValueError(f"{key} of '{entity}' is {value}. Kafka takes only numbers above 0")
        if key in _MOST_WHOLE and (value > _MOST_WHOLE[key] or value != int(value)):
            raise ValueError(f"{key} of '{entity}' is {value}. Kafka takes a whole number up to {_MOST_WHOLE[key]:,}")


def broker_limit_key(listener: str | None = None) -> str:
    """The broker setting that limits new connections, on one listener or on all."""
    scope = f"listener.name.{listener.lower()}." if listener else ""
    return f"{scope}max.connection.creation.rate"


def key_word(key: str) -> str:
    """A quota key as the catalog spells it."""
    return _WORDS.get(key, key)


def limit_text(key: str, value: float | None) -> str:
    if value is None or value >= UNLIMITED.get(key, float("inf")):
        return "no limit"
    return format_rate(value) if key in (PRODUCE, CONSUME) else format_number(value)
