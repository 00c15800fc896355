"""Topics, their names and their settings."""

import contextlib
import math
import re
from collections.abc import Mapping

import msgspec

from kafka_tenancy.model.settings import whole_number

TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
LEDGER_TOPIC = "_kafka_tenancy"
DEFAULT_REASSIGNMENT_RATE = 50_000_000
RESERVED_TOPICS = (
    LEDGER_TOPIC,
    "__consumer_offsets",
    "__transaction_state",
    "__share_group_state",
    "__cluster_metadata",
)


class Topic(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    partitions: int
    replication_factor: int | None = None
    """None leaves it to the broker."""
    config: dict[str, str] = {}
    deletable: bool = False
    labels: dict[str, str] = {}

    def whole_number(self, key: str) -> int | None:
        """A setting, if it is set and is one."""
        return whole_number(self.config.get(key, ""))


CONNECT_TOPIC_PARTITIONS = {"config": 1, "offset": 3, "status": 1}
"""Connect's own defaults, 25 and 5, suit one cluster for a whole company. Ours are many and small."""


class Budget(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The most topics and partitions that a tenant may have."""

    topics: int | None = None
    partitions: int | None = None

    def overruns(self, topics: dict[str, Topic]) -> dict[str, str]:
        """What is wrong, by the key that is exceeded."""
        used = {"topics": len(topics), "partitions": sum(topic.partitions for topic in topics.values())}
        return {
            key: f"{count} {key} exceed the budget of {limit}. Raise the budget, or use fewer"
            for key, count in used.items()
            if (limit := getattr(self, key)) is not None and count > limit
        }


def check_topic_name(name: str) -> None:
    """Raise ValueError for a name that Kafka refuses or keeps for itself."""
    if not TOPIC_NAME.fullmatch(name) or name in (".", ".."):
        raise ValueError(f"'{name}' is no topic name. Use 1 to 249 ASCII letters, digits, '.', '_' and '-'")
    if name in RESERVED_TOPICS:
        raise ValueError(f"'{name}' belongs to Kafka or to the ledger. Choose another name")


def check_label(key: str, value: str) -> None:
    """Raise ValueError for a label that could not be told from another when it is printed as `key=value`."""
    if not (TOPIC_NAME.fullmatch(key) and value and value.isprintable()):
        raise ValueError(
            f"'{key}' is no label. Give it a key of letters, digits, '.', '_' and '-', and one line of text"
        )


def label_texts(labels: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"{key}={value}" for key, value in sorted(labels.items()))


def check_prefix(prefix: str) -> None:
    """Raise ValueError for a prefix that no tenant may have."""
    if not TOPIC_NAME.fullmatch(prefix):
        raise ValueError(f"'{prefix}' is no topic prefix. Use ASCII letters, digits, '.', '_' and '-'")
    if covered := [name for name in RESERVED_TOPICS if name.startswith(prefix)]:
        raise ValueError(f"the prefix '{prefix}' covers {covered[0]}. Choose another")


def collision_form(name: str) -> str:
    """Kafka refuses a topic whose name equals another's in this form."""
    return name.replace(".", "_")


def same_setting(declared: str, reported: str) -> bool:
    """A broker prints a value in its own way: `1` as `1.0`, `TRUE` as `true`, a list without spaces."""
    return _meaning(declared) == _meaning(reported)


def _meaning(value: str) -> float | set[str]:
    if (number := whole_number(value)) is not None:
        return number
    # A broker keeps a fraction as a double, and so prints fewer digits than it may have been given.
    with contextlib.suppress(ValueError):
        if math.isfinite(fraction := float(value)):
            return fraction
    return {item.strip().lower() for item in value.split(",")}
