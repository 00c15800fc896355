"""Reads the message that StandardAuthorizer and AclAuthorizer log for each check.

Neither escapes anything, and a client chooses its group and transactional id. So a message counts as evidence only if
it can be read in one way. For any other, we note which uses it may stand for.
"""

import re
from itertools import islice
from typing import NamedTuple

from kafka_tenancy.model.activity import ANY

START = "Principal = "
END = " with resourceRefCount = "

# StandardAuthorizer has `operation = DESCRIBE_CONFIGS`, and AclAuthorizer has `Operation = DescribeConfigs`.
_MIDDLE = re.compile(
    r" is (Allowed|Denied) [Oo]peration = (\w{1,40}) from host = (\S{1,100})"
    r" on resource = (\w{1,40}):(?:LITERAL|UNKNOWN):"
)
_TAIL = re.compile(rf" for request = \w{{1,80}}{END}(\d+)")
_RESOURCE = re.compile(r" on resource = (\w{1,40}):LITERAL:")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MAX_READINGS = 8


class LoggedCheck(NamedTuple):
    principal: str
    operation: str
    resource: str
    name: str
    host: str
    allowed: bool


class Doubt(NamedTuple):
    """An allowed check that a message may stand for, on a name that starts with `prefix`."""

    principal: str = ANY
    operation: str = ANY
    resource: str = ANY
    prefix: str = ""


def _word(text: str) -> str:
    return _WORD_START.sub("_", text).lower()


def read_check(message: str) -> LoggedCheck | None:
    """`message` is what follows START. None if it is damaged, or can be read in several ways."""
    middle = _MIDDLE.search(message)
    tail = _TAIL.search(message, middle.end()) if middle else None
    if not (middle and tail) or _TAIL.search(message, tail.end()) or _MIDDLE.search(message, middle.end()):
        return None
    principal, name = message[: middle.start()], message[middle.end() : tail.start()]
    # The first is a line that was cut short, with the next one after it. The others are names in another encoding.
    if START in principal or "\ufffd" in principal or "\ufffd" in name:
        return None
    result, operation, host, resource = middle.groups()
    return LoggedCheck(principal, _word(operation), _word(resource), name, host, result == "Allowed")


def is_probe(check: LoggedCheck, message: str) -> bool:
    """To learn whether a producer may write any topic at all, the broker asks about a made-up one."""
    return check.name in ("hardcode", "NONE") and f"{END}0" in message


def _name_start(text: str) -> str:
    """The part that is surely the name's own, where a line may have been cut anywhere or joined to another."""
    if tail := _TAIL.search(text):
        return text[: tail.start()].partition("\ufffd")[0] if START not in text[: tail.start()] else ""
    return "" if START in text else re.split("[ \r\n\ufffd]", text, maxsplit=1)[0]


def _principal(text: str) -> str:
    return ANY if START in text or "\ufffd" in text else text


def doubts_about(message: str) -> list[Doubt]:
    """What a message that is no evidence may stand for. `message` is what follows START."""
    middles = list(islice(_MIDDLE.finditer(message), _MAX_READINGS + 1))
    if len(middles) > _MAX_READINGS:
        return [Doubt()]
    first, doubts = message.partition(START)[0], []
    if not _MIDDLE.search(first) and " is Denied " not in first:
        principal, is_allowed, _ = first.partition(" is Allowed ")
        doubts.append(Doubt(_principal(principal)) if is_allowed else Doubt())
    return doubts + [
        Doubt(_principal(message[: x.start()]), _word(x[2]), _word(x[4]), _name_start(message[x.end() :]))
        for x in middles
        if x[1] == "Allowed"
    ]


def doubts_about_end(text: str) -> list[Doubt]:
    """What the end of a message may stand for, when its start is lost."""
    if " is Denied " in text or "based on rule DefaultDeny" in text:
        return []
    found = _RESOURCE.search(text)
    return [Doubt(ANY, ANY, _word(found[1]), _name_start(text[found.end() :])) if found else Doubt()]


def is_open(message: str) -> bool:
    """Whether the message ends inside a name that may have line breaks, so that the next lines may be the name's."""
    middle = _MIDDLE.search(message)
    return bool(middle and middle[4] not in ("Topic", "Cluster") and END not in message)
