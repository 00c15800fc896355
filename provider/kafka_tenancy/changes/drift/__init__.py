"""How a live cluster differs from a plan, and what else on it affects a tenant.

The survey lists each kind once, and asks for topics' and groups' settings 250 at a time. The comparison is linear in
the number of objects, and passes over the kinds that a later version wrote to the ledger.
"""

from dataclasses import replace

from kafka_tenancy.changes.drift import (
    access,
    brokers,
    client_ids,
    connect_client_ids,
    connectors,
    declared,
    limits,
    msk,
    namespaces,
    services,
)
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.changes.drift.overrides import overrides
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.plan.rules import CheckResult
from kafka_tenancy.plan.rules.index import DRIFT_RULES
from kafka_tenancy.plan.rules.waivers import unused, waived_among, waivers_of

_MODULES = (declared, access, limits, namespaces, connect_client_ids, connectors, client_ids, brokers, services, msk)


def drift_of(context: DriftContext) -> list[Finding]:
    """All findings, waived or not."""
    lifted = replace(context, survey=context.plan.context.overrides.lifted_survey(context.survey))
    found = {finding for module in _MODULES for rule in module.RULES for finding in rule(lifted)}
    return sorted(found.union(overrides(context)))


def judge_drift(context: DriftContext) -> CheckResult:
    plan, found = context.plan, drift_of(context)
    waived = waived_among(found, plan, DRIFT_RULES)
    # One that other environments have too may be there for their clusters.
    is_only_one = len(plan.catalog.environments) == 1
    offered = {each for each in waivers_of(plan) if each.rule in DRIFT_RULES and (is_only_one or not each.is_shared)}
    return CheckResult(sorted({*found, *map(unused, offered - set(waived.values()))} - waived.keys()), waived)
