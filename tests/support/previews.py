"""Previews a project's catalog in this process, with the login that may only read."""

from typing import NamedTuple

from msgspec.structs import replace

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.claims.refusals import Refusal, RefusedError
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.model.claims import Claimant
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.findings import CatalogError, Finding
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.rules import enforce
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.project.owner import project_owner
from support.deployers import scram_login, to_preview


class Outcome(NamedTuple):
    errors: list[Finding]
    """Those of `check`, after which the cluster is not asked."""
    refusals: list[Refusal]
    notes: list[str]


def read_only_login(kafka) -> dict[str, str]:
    return scram_login(kafka, "reviewer", to_preview("User:reviewer"))


def preview_catalog(project, login: dict[str, str]) -> Outcome:
    deployer, notes = Connection().overridden(project.environment), []
    catalog, scope = load_catalog(project.folder), Scope.of_stack(project.stack)
    try:
        enforce(plan := Plan(catalog, catalog.environment(scope.environment), PlanContext(deployer, deployer.user)))
    except CatalogError as error:
        return Outcome(error.findings, [], [])
    claimant = Claimant(owner=project_owner(project.folder), project=project.folder.name, stack=project.stack)
    deployment = Deployment(deployer.overridden(login), notes.append)
    with deployment.session:
        try:
            deployment.review(replace(StackPlan(plan, scope).request(claimant, ["enforce-slow-lane"]), is_preview=True))
        except RefusedError as error:
            return Outcome([], list(error.refusals), notes)
    return Outcome([], [], notes)
