"""Waivers for the warnings that the cluster itself earns, which no file could mend without changing it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules.waivers import Waiver

_QUOTAS = "Its quotas were so on the cluster when it was imported"
_QUOTE_THEIR_SUBJECT = (
    *("unknown-setting", "no-effect", "empty-prefix", "outside-namespace", "unbounded-storage", "connect-topics"),
)
REASONS = {
    "no-group": "It had no ACL on any group when it was imported",
    "empty-prefix": "An ACL named this prefix when it was imported, and no topic was declared under it",
    "outside-namespace": "Only ACLs named this topic when it was imported, or it is some tool's own",
    "connect-topics": "An ACL on this prefix covered the workers' topics when it was imported",
    "denied": "The cluster had both the grant and the denial when it was imported",
    "unknown-principal": "An ACL named this principal when it was imported",
    "similar-prefix": "The topics had these names when they were imported",
    "repeated-prefix": "An ACL named this prefix when it was imported",
    "no-spare-replica": "The topics had these replicas and settings when they were imported",
    **dict.fromkeys(
        ("unknown-setting", "no-effect", "unbounded-storage"), "The topics had these settings when they were imported"
    ),
    **dict.fromkeys(("overridden-quota", "consumer-stall", "too-few-partitions", "tiny-rate"), _QUOTAS),
    "unlimited-rate": "It had no such quota when it was imported",
    "undeclared-topic": "It was there at the import, and is left to the application or tool that makes it",
    "foreign-acl": "It was there at the import, and no file can state it",
    "undeclared-setting": "It had a setting at the import that no file can state",
    **dict.fromkeys(("connect-client-id", "client-id"), "Its clients ran with other client ids when it was imported"),
}
"""The reason that a waiver gives, by rule of `check` or of `drift`. Any other finding is reported and not waived."""


def quoted_binding(finding: Finding) -> str:
    """The binding with which the message of a `foreign-acl` starts."""
    return re.split("' (?:reaches into|takes access|gives) ", finding.message)[0][1:]


def _subjects(finding: Finding, tenant: str) -> Iterator[str]:
    """What a finding may be about, so that its waiver hides no later one."""
    words = finding.message.replace(",", " ").split()
    if finding.rule in ("undeclared-topic", "undeclared-setting"):
        yield words[1]
    elif finding.rule == "foreign-acl":
        yield quoted_binding(finding)
    elif finding.rule in _QUOTE_THEIR_SUBJECT:
        yield from finding.message.split("'")[1:2]
    else:
        yield from (word for word in words if word.startswith(f"{tenant}/"))


def _accepts(subject: str, finding: Finding) -> bool:
    return subject in finding.message and Waiver(Place(""), finding.rule, "", False, subject).accepts(finding)


def _waive(findings: list[Finding], tenant: str) -> dict[str, str]:
    offered: dict[str, set[str]] = defaultdict(set)
    for finding in findings:
        offered[finding.rule].add(next((x for x in _subjects(finding, tenant) if _accepts(x, finding)), ""))
    # Of several that accept a finding, only the last counts as used. One for a whole rule needs no others.
    used = {
        (each.rule, "" if "" in offered[each.rule] else max(x for x in offered[each.rule] if _accepts(x, each)))
        for each in findings
    }
    return {f"{rule} {subject}".strip(): REASONS[rule] for rule, subject in sorted(used)}


def waivers_for(findings: Iterable[Finding], plan: Plan, tenants: Iterable[str]) -> dict[str, dict[str, str]]:
    """The `waive` key of each of these tenants, and under "" that of the environment."""
    documents = {name: plan.directory.tenants[name].document for name in tenants} | {"": plan.environment.document}
    owners = {document.file: name for name, document in documents.items()}
    by_file: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.rule in REASONS and finding.file in owners:
            by_file[owners[finding.file]].append(finding)
    return {name: _waive(found, name) for name, found in by_file.items()}
