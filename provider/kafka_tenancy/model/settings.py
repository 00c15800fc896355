"""The topic settings of Apache Kafka 3.6 to 4.4, and the values that each takes."""

import re
import string
from collections.abc import Callable
from difflib import get_close_matches
from typing import Final, NamedTuple

from kafka_tenancy.model.principals import LONGEST_STRING
from kafka_tenancy.model.quantities import MAX_LONG
from kafka_tenancy.model.releases import Release

DEFAULT_MAX_MESSAGE_BYTES: Final = 1_048_588
VENDORS: Final = ("confluent.", "redpanda.")
UNLISTED: Final = "internal.segment.bytes"
"""Brokers take this setting, but do not list it among a topic's."""

INT_MAX = 2**31 - 1
_LEAST_SEGMENT, _LEAST_SEGMENT_SINCE = 2**20, Release(4, 1)


class Setting(NamedTuple):
    """The values that a setting takes, and the releases that have it."""

    takes: Callable[[str], object]
    description: str
    since: Release = Release(0, 0)
    removed: Release | None = None

    def is_in(self, release: Release) -> bool:
        return self.since <= release and not (self.removed and self.removed <= release)


def matching(pattern: str, description: str) -> Setting:
    return Setting(re.compile(pattern, re.ASCII).fullmatch, description)


def one_of(*words: str) -> Setting:
    return matching("|".join(words), f"one of {', '.join(words)}")


def whole_number(value: str) -> int | None:
    return int(value) if re.fullmatch(r"\s*[+-]?[0-9]{1,40}\s*", value, re.ASCII) else None


def in_range(least: int, most: int = MAX_LONG, besides: int | None = None) -> Setting:
    def takes(value: str) -> bool:
        return (number := whole_number(value)) is not None and (least <= number <= most or number == besides)

    bounds = f"from {least} to {most}" + (f", or {besides}" if besides else "")
    return Setting(takes, f"a whole number in plain digits, with no unit, {bounds}")


def _is_ratio(value: str) -> bool:
    return bool(re.fullmatch(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?", value)) and float(value) <= 1


def added_in(major: int, minor: int, settings: dict[str, Setting]) -> dict[str, Setting]:
    return {key: setting._replace(since=Release(major, minor)) for key, setting in settings.items()}


BOOLEAN = matching("(?i)true|false", "true or false")
_REPLICAS = matching(r"\*|([0-9]+:[0-9]+)?(\s*,\s*([0-9]+:[0-9]+)?)*", "*, or pairs of partition:broker like 0:1,1:2")
_FORMAT = matching(
    r"(0\.(8\.[0-2]|9\.0|10\.[0-2]|11\.0)|1\.[01]|2\.[0-8]|3\.[0-9])(\.[0-9]+)?"
    r"|(0\.10\.2|1\.[01]|2\.[56]|3\.[12489])-IV0|(0\.10\.0|2\.[02348]|3\.0)-IV[01]"
    r"|(0\.10\.1|0\.11\.0|2\.[17]|3\.[56])-IV[0-2]|3\.3-IV[0-3]|3\.7-IV[0-4]",
    "a version of Kafka before 4.0, like 2.8 or 3.0-IV1",
)
_REMOVED_IN_4 = {
    "message.downconversion.enable": BOOLEAN,
    "message.format.version": _FORMAT,
    "message.timestamp.difference.max.ms": in_range(0),
}

TOPIC_SETTINGS: Final[dict[str, Setting]] = {
    "cleanup.policy": matching(r"((compact|delete)(\s*,\s*(compact|delete))*)?", "compact, delete or both"),
    "compression.type": one_of("producer", "uncompressed", "gzip", "lz4", "snappy", "zstd"),
    "delete.retention.ms": in_range(0),
    "file.delete.delay.ms": in_range(0),
    "flush.messages": in_range(1),
    "flush.ms": in_range(0),
    "follower.replication.throttled.replicas": _REPLICAS,
    "index.interval.bytes": in_range(0, INT_MAX),
    "leader.replication.throttled.replicas": _REPLICAS,
    "max.compaction.lag.ms": in_range(1),
    "max.message.bytes": in_range(0, INT_MAX),
    "message.timestamp.type": one_of("CreateTime", "LogAppendTime"),
    "min.cleanable.dirty.ratio": Setting(_is_ratio, "a number from 0 to 1"),
    "min.compaction.lag.ms": in_range(0),
    "min.insync.replicas": in_range(1, INT_MAX),
    "preallocate": BOOLEAN,
    "retention.bytes": in_range(-MAX_LONG - 1),
    "retention.ms": in_range(-1),
    "segment.bytes": in_range(14, INT_MAX),
    "segment.index.bytes": in_range(4, INT_MAX),
    "segment.jitter.ms": in_range(0),
    "segment.ms": in_range(1),
    "unclean.leader.election.enable": BOOLEAN,
    **{key: setting._replace(removed=Release(4, 0)) for key, setting in _REMOVED_IN_4.items()},
    "local.retention.bytes": in_range(-2),
    "local.retention.ms": in_range(-2),
    "remote.storage.enable": BOOLEAN,
    **added_in(3, 6, {"message.timestamp.after.max.ms": in_range(0), "message.timestamp.before.max.ms": in_range(0)}),
    **added_in(3, 8, {"compression.gzip.level": in_range(1, 9, besides=-1), "compression.lz4.level": in_range(1, 17)}),
    **added_in(3, 8, {"compression.zstd.level": in_range(-131_072, 22)}),
    **added_in(3, 9, {"remote.log.copy.disable": BOOLEAN, "remote.log.delete.on.disable": BOOLEAN}),
    **added_in(4, 1, {UNLISTED: in_range(-INT_MAX - 1, INT_MAX)}),
    **added_in(4, 4, {"remote.copy.lag.bytes": in_range(-1), "remote.copy.lag.ms": in_range(-1)}),
    **added_in(4, 4, {"errors.deadletterqueue.group.enable": BOOLEAN}),
    **added_in(4, 4, {"max.decompressed.message.bytes": in_range(1, INT_MAX - 8)}),
}

_BROKER_NAMES = {"message.max.bytes": "max.message.bytes", "retention": "retention.ms"}


def meant_setting(key: str) -> str | None:
    """The setting that an unknown key is a slip for, if any."""
    plain = re.sub("[_ -]", ".", key.lower())
    if plain.startswith(VENDORS):
        return None
    plain = plain.removeprefix("log.")
    return _BROKER_NAMES.get(plain) or next(iter(get_close_matches(plain, TOPIC_SETTINGS, 1, cutoff=0.8)), None)


def check_setting_key(key: str) -> None:
    """Raise ValueError for a misspelt key. Any other unknown one may be a vendor's."""
    if key not in TOPIC_SETTINGS and (meant := meant_setting(key[:100])):
        raise ValueError(f"'{key:.100}' is no topic setting. Did you mean '{meant}'?")


def check_setting_value(key: str, value: str) -> None:
    """Raise ValueError for a value that no release takes."""
    if len(value.encode(errors="replace")) > LONGEST_STRING or "\0" in value:
        raise ValueError(f"{key} cannot take a NUL, or more than {LONGEST_STRING:,} bytes. Shorten it")
    if (setting := TOPIC_SETTINGS.get(key)) and not setting.takes(value.strip(string.whitespace)):
        raise ValueError(f"{key} cannot take {value[:80]!r}. Give it {setting.description}")


def depends_on_release(key: str, value: str) -> bool:
    """Whether an upgrade of the brokers may make them refuse a setting that they once took."""
    return key in _REMOVED_IN_4 or (key == "segment.bytes" and (whole_number(value) or 0) < _LEAST_SEGMENT)


def release_problem(key: str, value: str, release: Release) -> str | None:
    """Why this release refuses a value that another takes. `value` has passed `check_setting_value`."""
    if key == "segment.bytes" and release >= _LEAST_SEGMENT_SINCE and depends_on_release(key, value):
        return f"Kafka {release} takes no segment.bytes under {_LEAST_SEGMENT}. Raise it to that"
    if key == "message.format.version" and tuple(map(int, re.findall("[0-9]+", value)[:2])) > release:
        return f"Kafka {release} does not know message.format.version {value}. Remove it: it has been ignored since 3.0"
    return None
