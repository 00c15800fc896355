"""What a catalog must satisfy before anything is written."""

from collections.abc import Iterable
from dataclasses import dataclass

from kafka_tenancy.catalog.loader import Catalog
from kafka_tenancy.model.findings import CatalogError, Finding
from kafka_tenancy.plan.desired import Plan, once_per_plan
from kafka_tenancy.plan.rules import (
    bindings,
    buckets,
    budgets,
    connectors,
    groups,
    identities,
    logins,
    msk,
    names,
    no_effect,
    overbooking,
    rates,
    references,
    secrets,
    services,
    tools,
    topics,
    values,
    waivers,
)
from kafka_tenancy.plan.rules.waivers import WAIVABLE, Waiver, waived_among, waivers_of

_MODULES = (
    *(values, logins, msk, identities, names, tools, references, bindings, groups, connectors, secrets),
    *(buckets, budgets, overbooking, rates, topics, no_effect, services, waivers),
)

ASK_LEDGER = {"other-repo", "outside-namespace"}
"""These warnings make a deployment read the ledger and judge again, so their waivers wait until then."""


@dataclass(frozen=True)
class CheckResult:
    """The findings of all rules, and apart from them the warnings that were waived."""

    findings: list[Finding]
    waived: dict[Finding, Waiver]


@once_per_plan
def judge(plan: Plan) -> CheckResult:
    """Runs every rule on one environment. The findings of files that could not be read are included."""
    found = {*plan.catalog.findings, *(each for module in _MODULES for rule in module.RULES for each in rule(plan))}
    will_ask_ledger = plan.context.connection and plan.context.ledger is None
    waivable = WAIVABLE - ASK_LEDGER if will_ask_ledger else WAIVABLE
    waived = waived_among(found, plan, waivable)
    return CheckResult(sorted(found - waived.keys()), waived)


def judge_catalog(catalog: Catalog, environments: Iterable[str]) -> CheckResult:
    """Runs every rule on several environments, and finds the waivers that none of them needs."""
    plans = [Plan(catalog, catalog.environment(name)) for name in environments]
    verdicts = [judge(plan) for plan in plans]
    findings = {*catalog.findings, *(finding for verdict in verdicts for finding in verdict.findings)}
    used = {waiver._replace(is_shared=False) for verdict in verdicts for waiver in verdict.waived.values()}
    # A waiver may be there for an environment that was left out, or for a file that could not be read.
    saw_all = len(plans) == len(catalog.environments)
    findings.update(
        waivers.unused(waiver)
        for plan in plans
        for waiver in waivers_of(plan)
        if waiver.rule in WAIVABLE
        and waiver._replace(is_shared=False) not in used
        and (saw_all or not waiver.is_shared)
        and not catalog.findings
    )
    return CheckResult(sorted(findings), {each: why for verdict in verdicts for each, why in verdict.waived.items()})


def findings_of(plan: Plan) -> list[Finding]:
    """All errors, and the warnings that are not waived."""
    return judge(plan).findings


def enforce(plan: Plan) -> list[Finding]:
    """Raise CatalogError if there is any error. Return the warnings that are not waived."""
    findings = findings_of(plan)
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise CatalogError(errors)
    return findings
