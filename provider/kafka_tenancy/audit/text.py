"""An audit as lines of text, which can be searched at any size, or as one table for a spreadsheet."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from kafka_tenancy.audit.access import AccessRow, EndedGrant
from kafka_tenancy.audit.report import Audit
from kafka_tenancy.audit.sources import BindingOrigin
from kafka_tenancy.audit.unused import UnusedGrant, UnusedLogin, UnusedTopic
from kafka_tenancy.model.acls import EVERYONE
from kafka_tenancy.model.phrases import counted, some, visible
from kafka_tenancy.model.sizes import format_size
from kafka_tenancy.text.spreadsheet import as_csv

_COLUMNS = (
    *("record", "resource", "name", "pattern", "owner", "cost_center", "labels", "principal", "applications", "host"),
    *("via", "operations", "acl", "origin", "role", "place", "repo", "by", "reason", "until", "ended", "on_cluster"),
    *("still_granted", "verdict", "why", "empty", "written", "read", "bytes", "used_at", "steps"),
)
_STILL = {True: "Its ACL is still on the cluster", False: "Its ACL is gone", None: "The next apply removes its ACL"}


def _subject(row: AccessRow | UnusedGrant | EndedGrant) -> str:
    return f"{row.resource} {row.name}{'*' * (row.pattern == 'prefixed')}"


def _who(row: AccessRow | UnusedGrant | UnusedLogin) -> str:
    known = ", ".join(row.applications) or "everyone" * (row.principal == EVERYONE)
    return row.principal + f" ({known})" * bool(known)


def _facts(*facts: str | None) -> str:
    return f" ({', '.join(filter(None, facts))})" * any(facts)


def _sources(sources: list[BindingOrigin], start: str) -> Iterator[str]:
    for source in dict.fromkeys(sources):
        yield f"{start}{source}" + f" [{source.acl}]" * bool(source.acl)


def _access(rows: list[AccessRow]) -> Iterator[str]:
    for subject, grouped in itertools.groupby(rows, _subject):
        own = list(grouped)
        yield subject + _facts(own[0].owner, own[0].cost_center, *own[0].labels)
        for row in own:
            how = f" from {row.host}" * (row.host != "*") + " by IAM" * (row.via == "iam")
            yield f"  {_who(row)}{how}: {', '.join(row.operations) or 'nothing'}"
            yield from _sources(row.grants, "    ")
            yield from _sources(row.denials, "    denied: ")


def _ended(ended: EndedGrant) -> str:
    fate = "Another grant gives the same" if ended.still_granted else _STILL[ended.on_cluster]
    return f"{ended.principal} on {_subject(ended)}: {str(ended.grant).rstrip('.')}. {fate}."


def _topic(topic: UnusedTopic) -> Iterator[str]:
    size = "size unknown" if topic.bytes is None else format_size(topic.bytes)
    facts = _facts(topic.owner, topic.cost_center, size, topic.place or topic.repo)
    yield f"topic {topic.name}{facts}: {topic.verdict}. {topic.why}."
    if topic.retire:
        yield f"  Steps: {topic.retire}." + f" Used or granted at {', '.join(topic.used_at)}." * bool(topic.used_at)


def _unused(audit: Audit) -> Iterator[str]:
    yield from (line for each in audit.topics if each.verdict != "unknown" for line in _topic(each))
    for grant in (each for each in audit.grants if each.verdict == "unused"):
        yield f"grant to {_who(grant)} on {_subject(grant)}: {grant.why}."
        yield from _sources(grant.grants, "  ")
    for login in (each for each in audit.logins if each.verdict == "unused"):
        yield f"login {_who(login)}{_facts(login.cost_center, login.place or login.repo)}: {login.why}."


def _unknown(audit: Audit) -> Iterator[str]:
    if topics := [each.name for each in audit.topics if each.verdict == "unknown"]:
        yield f"{counted(len(topics), 'topic')}, whose writes or readers no source shows: {some(topics)}."
    kinds: dict[str, list[UnusedGrant] | list[UnusedLogin]] = {"grant": audit.grants, "login": audit.logins}
    for noun, found in kinds.items():
        for why, count in Counter(each.why for each in found if each.verdict == "unknown").items():
            yield f"{counted(count, noun)}: {why}."


def _steps(audit: Audit) -> Iterator[str]:
    for key, steps in audit.steps.items():
        yield f"{key}:"
        yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))


def audit_text(audit: Audit) -> str:
    sections = {
        "Access": list(_access(audit.access)) or ["None is shown."],
        "Grants that have ended": list(map(_ended, audit.ended)),
        f"Empty, or not used for {audit.idle}": list(_unused(audit)),
        "Use unknown (--format csv lists each)": list(_unknown(audit)),
        "Steps to retire": list(_steps(audit)),
        "Notes": audit.notes,
    }
    labels = f", topics with {' and '.join(audit.labels)}" * bool(audit.labels)
    lines = [f"Audit of {audit.environment}{labels}, from the {'cluster' if audit.live else 'catalog'} on {audit.at}."]
    for title, body in sections.items():
        lines += ["", f"{title}:", *(f"  {line}" for line in body)] * bool(body)
    return "\n".join(map(visible, lines))


def _records(audit: Audit) -> Iterator[dict[str, Any]]:
    """The CSV's records. Each grant or denial has its own, so that a filter on any column works."""
    fields = msgspec.structs.asdict

    def steps(key: str | None) -> str:
        return " ".join(f"{number}. {step}" for number, step in enumerate(audit.steps.get(key or "", ()), 1))

    for row in audit.access:
        yield from ({"record": "access"} | fields(row) | fields(each) for each in (*row.grants, *row.denials))
    yield from ({"record": "ended"} | fields(each) | fields(each.grant) for each in audit.ended)
    for topic in audit.topics:
        yield {"record": "topic", "resource": "topic", "steps": steps(topic.retire)} | fields(topic)
    for grant in audit.grants:
        common = {"record": "grant", "steps": steps("grant" * (grant.verdict == "unused"))} | fields(grant)
        yield from (common | fields(each) for each in grant.grants)
    for login in audit.logins:
        yield {"record": "login", "steps": steps("login" * (login.verdict == "unused"))} | fields(login)
    yield from ({"record": "note", "why": note} for note in audit.notes)


def audit_csv(audit: Audit) -> str:
    rows = (map(record.get, _COLUMNS) for record in _records(audit))
    return as_csv(_COLUMNS, ([list(cell) if isinstance(cell, tuple) else cell for cell in row] for row in rows))
