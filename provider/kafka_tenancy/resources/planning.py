"""From a catalog folder and a stack's settings to a plan that has passed the rules."""

import os
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import pulumi

from kafka_tenancy.background import in_background
from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.layout import PLATFORM
from kafka_tenancy.catalog.loader import Catalog, load_catalog
from kafka_tenancy.changes.preview import Outline, WorkerOutline
from kafka_tenancy.clients.workers import worker_settings
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.objects import DEPLOYER
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.flaws import warnings_and_flaws
from kafka_tenancy.plan.iam import iam_clients
from kafka_tenancy.plan.platform import needs_deployer
from kafka_tenancy.plan.rules import ASK_LEDGER, judge
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.project import preview_channel
from kafka_tenancy.project.connection import with_stack_settings
from kafka_tenancy.resources.cluster import current_claimant
from kafka_tenancy.resources.connected import CONFIG_NAMESPACE

_ahead: list[Future[Plan]] = []
"""The plan that `plan_ahead` has begun. It serves all stacks of the environment."""


def stack_connection(environment: Environment) -> Connection:
    """The file's, with the stack's secrets. Variables are left out, so that they never reach the state."""
    return with_stack_settings(environment.cluster.connection, pulumi.Config(CONFIG_NAMESPACE).get)


def _read_ledger(connection: Connection) -> list[Record]:
    # Most runs need no Kafka client in the program, and it takes a while to load.
    from kafka_tenancy.cluster.ledger import Ledger
    from kafka_tenancy.cluster.session import Session

    with Session(connection) as session:
        return list(Ledger(session).records().values())


def _last_deployer(ledger: list[Record]) -> str | None:
    claimant = current_claimant()
    held = next((record.wanted for record in ledger if record.claimant == claimant), {})
    return held[DEPLOYER].value if DEPLOYER in held else None


def read_catalog(folder: Path, loaded: Catalog | None) -> tuple[Catalog, Environment]:
    """The catalog and the stack's environment. `loaded` saves reading the folder."""
    scope = Scope.of_stack(pulumi.get_stack())
    # Whether a catalog may have no tenants depends on the stack.
    catalog = loaded if loaded and loaded.tenant_documents else load_catalog(folder, scope.part != PLATFORM)
    return catalog, catalog.environment(scope.environment)


def _plan_without_ledger(catalog: Catalog, environment: Environment, connection: Connection) -> Plan:
    return Plan(catalog, environment, PlanContext(connection, connection.user))


def plan_ahead(catalog: Catalog, stack: str) -> None:
    """Start on an inline program's plan before its engine calls, and so before the stack's settings are known."""

    def judged() -> Plan:
        environment = catalog.environment(Scope.of_stack(stack).environment)
        plan = _plan_without_ledger(catalog, environment, environment.cluster.connection.overridden(os.environ))
        judge(plan)
        return plan

    if not _ahead:
        _ahead.append(in_background(judged))


def _or_made_ahead(plan: Plan) -> Plan:
    """One that was made ahead serves only if it has the same inputs. Any failure of it will come up again."""
    made = _ahead[0] if _ahead else None
    return made.result() if made and not made.exception() and made.result() == plan else plan


def plan_stack(catalog: Catalog, environment: Environment) -> StackPlan:
    scope = Scope.of_stack(pulumi.get_stack())
    connection = stack_connection(environment).overridden(os.environ)
    plan = _or_made_ahead(_plan_without_ledger(catalog, environment, connection))
    warnings, flaws = warnings_and_flaws(plan)
    # A preview may log in as a reader, which must not look like a change of deployer.
    asks_deployer = pulumi.runtime.is_dry_run() and scope.has_platform and needs_deployer(environment)
    if asks_deployer or flaws or any(finding.rule in ASK_LEDGER for finding in warnings):
        ledger = _read_ledger(connection)
        deployer = (asks_deployer and _last_deployer(ledger)) or connection.user
        plan = Plan(catalog, environment, replace(plan.context, ledger=ledger, deployer=deployer))
        warnings, flaws = warnings_and_flaws(plan)
    for finding in warnings:
        pulumi.log.warn(f"{finding.file}:{finding.line}: {finding.rule}: {finding.message}")
    stack = StackPlan(plan, scope, tuple(flaws))
    if preview_channel.is_awaited():
        preview_channel.leave(Outline(findings=warnings, workers=_worker_outlines(stack), iam=iam_clients(plan)))
    return stack


def _worker_outlines(stack: StackPlan) -> dict[str, WorkerOutline]:
    return {
        f"{name}/{cluster}": WorkerOutline(spec.worker.user, worker_settings(spec.worker, stack.plan.client_endpoint))
        for name, tenant in stack.tenants.items()
        for cluster, spec in tenant.workers.items()
    }


def stack_secret(key: str) -> str | None:
    """A Pulumi setting, by the key that a catalog gives. One without a namespace is the project's."""
    namespace, _, name = key.rpartition(":")
    return pulumi.Config(namespace or None).get(name)
