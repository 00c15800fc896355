"""Finds the time and the level that a log's layout, or a shipper, puts around a message."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from kafka_tenancy.activity.checks import START

_TIME = re.compile(r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)(?:[.,]\d+)?(?: ?(Z\b|UTC|GMT(?![+-])|[+-]\d\d(?::?\d\d)?\b))?")
_LEVEL = re.compile(r"\b(TRACE|DEBUG|INFO|WARN|ERROR)\b")
_MESSAGE_KEYS = ("message", "log", "msg", "MESSAGE", "textPayload")
_TIME_KEYS = ("@timestamp", "timestamp", "time", "timeMillis")
_EARLIEST = datetime(2015, 1, 1, tzinfo=UTC).timestamp()
_PREFIX = 1000
"""How much of what precedes a message is searched."""


class Unwrapped(NamedTuple):
    text: str
    prefix: str
    """The record's own time and level, as a plain layout would write them."""


def _json_time(record: dict[str, Any]) -> str:
    instant = record.get("instant")
    value = instant.get("epochSecond") if isinstance(instant, dict) else None
    value = value or next((record[key] for key in _TIME_KEYS if key in record), "")
    if isinstance(value, int | float) and 0 < value < 1e13:
        return datetime.fromtimestamp(value / 1000 if value > 1e10 else value, UTC).isoformat()
    return value if isinstance(value, str) else ""


def unwrap(line: str) -> Unwrapped | None:
    """The message in a line of JSON, as Log4j's JSON layouts, Docker and most shippers write it."""
    try:
        record = msgspec.json.decode(line[line.find("{") :], type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None
    for key in _MESSAGE_KEYS:
        if isinstance(text := record.get(key), str):
            level = record.get("level") or record.get("log.level")
            own = f"{_json_time(record)} {level.upper() if isinstance(level, str) else ''} "
            inner = unwrap(text) if text.startswith('{"') and START in text else None
            return Unwrapped(inner.text, own + inner.prefix) if inner else Unwrapped(text, own)
    return None


class Clock:
    """Reads the times in a log. `zone` is the time zone of those that name none."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._latest = zone, (datetime.now(UTC) + timedelta(days=1)).timestamp()
        self._seconds = lru_cache(maxsize=1024)(self._parse)

    def _parse(self, text: str, offset: str) -> int | None:
        try:
            time = datetime.fromisoformat(text + ("Z" if offset in ("UTC", "GMT") else offset))
            seconds = (time if offset else time.replace(tzinfo=self._zone)).timestamp()
        except (ValueError, OverflowError):
            return None
        return int(seconds) if _EARLIEST <= seconds <= self._latest else None

    def time_in(self, prefix: str) -> int | None:
        """The last time before the message, which is the broker's: a shipper puts its own in front."""
        found = _TIME.findall(prefix[-_PREFIX:])
        return self._seconds(*found[-1]) if found else None


def level_in(prefix: str) -> str | None:
    found: list[str] = _LEVEL.findall(prefix[-_PREFIX:])
    return found[-1] if found else None
