"""Warnings of `check` and findings of `drift` that a file accepts, each with its reason.

`check` reports a waiver of its rules that no environment needs, and `drift` one of its own that no other environment
shares. `unused-waiver` cannot itself be waived.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules.index import DRIFT_RULES, SEVERITIES

WAIVABLE = {name for name, severity in SEVERITIES.items() if severity == "warning"} - {"unused-waiver"}


class Waiver(NamedTuple):
    place: Place
    rule: str
    reason: str
    is_shared: bool
    """Whether other environments have it too."""
    subject: str = ""
    """If set, only findings that name this are accepted."""

    def accepts(self, finding: Finding) -> bool:
        whole_word = rf"(?<![^\s'`(]){re.escape(self.subject)}[.,:)]*(?![^\s'`])"
        return not self.subject or bool(re.search(whole_word, finding.message))


def waivers_of(plan: Plan) -> Iterator[Waiver]:
    files: list[Environment | TenantFile] = [plan.environment, *plan.directory.tenants.values()]
    for file in files:
        for key, reason in file.waive.items():
            is_own = ("environments", plan.environment.name, "waive", key) in file.document.lines
            rule, _, subject = key.partition(" ")
            place = file.place("waive", key)
            is_shared = not is_own if isinstance(file, TenantFile) else place.file != file.document.file
            yield Waiver(place, rule, reason, is_shared, subject.strip())


def waived_among(findings: Iterable[Finding], plan: Plan, rules: Collection[str]) -> dict[Finding, Waiver]:
    """The findings of these rules that their own files accept."""
    # An environment and those that it extends count as one file.
    as_one = {each.file: plan.environment.document.file for each in plan.environment.document.lineage}
    offered = defaultdict(list)
    for waiver in waivers_of(plan):
        if waiver.rule in rules:
            offered[as_one.get(waiver.place.file, waiver.place.file), waiver.rule].append(waiver)
    return {
        finding: waiver
        for finding in findings
        for waiver in offered.get((as_one.get(finding.file, finding.file), finding.rule), ())
        if waiver.accepts(finding)
    }


def refused(plan: Plan) -> Iterator[Finding]:
    for place, rule, reason, *_ in waivers_of(plan):
        if rule in SEVERITIES and rule not in WAIVABLE:
            yield Finding.error(place, "waiver", f"'{rule}' cannot be waived. Mend what it finds, and remove this.")
        elif rule not in (known := WAIVABLE | DRIFT_RULES):
            yield Finding.error(place, "waiver", f"no warning is named '{rule}'. {nearest(rule, known)}")
        elif reason.strip().lower() in ("", "true", "false", "yes", "no"):
            message = f"'{reason}' is no reason. Say why '{rule}' is acceptable here, or remove this."
            yield Finding.error(place, "waiver", message)


def unused(waiver: Waiver) -> Finding:
    about = f" about {waiver.subject}" if waiver.subject else ""
    message = f"'{waiver.rule}' finds nothing{about} in this file. Remove the waiver."
    return Finding.warning(waiver.place, "unused-waiver", message)


RULES = (refused,)
