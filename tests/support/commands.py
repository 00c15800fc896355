"""Applies a project's catalog and runs commands on it in this process, where Pulumi would add only time."""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock

from msgspec.structs import replace

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.main import main
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.model.claims import Claimant, ClaimRequest
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.project.owner import project_owner
from support.deployers import apply
from support.project import Project, Result


def catalog_run(project: Project) -> tuple[Deployment, ClaimRequest]:
    connection = Connection().overridden(project.environment)
    catalog, scope = load_catalog(project.folder), Scope.of_stack(project.stack)
    plan = Plan(catalog, catalog.environment(scope.environment), PlanContext(connection, connection.user))
    claimant = Claimant(owner=project_owner(project.folder), project=project.folder.name, stack=project.stack)
    return Deployment(connection, print), StackPlan(plan, scope).request(claimant, ["enforce-slow-lane"])


def apply_catalog(project: Project, preview: bool = False) -> None:
    """The steps of `pulumi up` on the project's stack. Its preview refuses a tenant that would get stuck."""
    deployment, request = catalog_run(project)
    with deployment.session:
        if preview:
            deployment.review(replace(request, is_preview=True))
        apply(deployment, request)


def run_command(project: Project, *arguments: str, env: dict[str, str] | None = None) -> Result:
    """`kafka-tenancy` with the project's variables and folder."""
    stdout, stderr = io.StringIO(), io.StringIO()
    variables = project.environment | (env or {})
    with mock.patch.dict(os.environ, variables, clear=True), redirect_stdout(stdout), redirect_stderr(stderr):
        status = main([*arguments, "-C", str(project.folder)])
    return Result(status, stdout.getvalue(), stderr.getvalue())


def drift(project: Project, **options) -> tuple[int, list[dict]]:
    """The exit status and the findings."""
    result = run_command(project, "drift", "--env", project.stack, "--format", "json", **options)
    assert result.stdout, result.stderr
    return result.status, json.loads(result.stdout)["findings"]
