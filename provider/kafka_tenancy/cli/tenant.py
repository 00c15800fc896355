"""`kafka-tenancy tenant`: add a tenant, or show one fully resolved."""

import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from kafka_tenancy.catalog.layout import name_problem
from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.drafts import Assignments, report_remaining, write_files
from kafka_tenancy.cli.options import Directory, EnvironmentName
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.explain.resolved import resolved_tenant
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.scaffold import drafts
from kafka_tenancy.text.documents import yaml_text

app = App(name="tenant")


@app.command
def add(
    name: str,
    /,
    *,
    cost_center: str,
    unit: str | None = None,
    owner: str | None = None,
    template: str | None = None,
    assignments: Assignments = [],  # noqa: B006
    directory: Directory = Path(),
) -> None:
    """Write a new tenant's file. No file is ever overwritten.

    Nothing is written if it would break its schema or a guardrail. It then prints what `check` still finds.

    Parameters
    ----------
    name
        The tenant's name.
    cost_center
        Who pays.
    unit
        Its business unit, whose template it gets.
    owner
        Whom to ask about it.
    template
        For a tenant whose unit has none.
    """
    if problem := name_problem(name):
        raise UsageError(problem)
    catalog = load_catalog(directory, tenants_required=False)
    if name in catalog.tenant_documents or name in catalog.unreadable:
        raise TenancyError(f"There is a tenant '{name}' already. Choose another name.")
    units = [path.name for path in directory.glob("tenants/*") if path.is_dir()]
    if unit is not None and unit not in units:
        raise TenancyError(f"There is no tenants/{unit}/. {nearest(unit, units)} `unit add` makes a new unit.")
    file = f"tenants/{unit}/{name}.yaml" if unit else f"tenants/{name}.yaml"
    parameters = drafts.parameters_of(assignments)
    data = {"cost_center": cost_center, "owner": owner, "template": template, "parameters": parameters}
    files = {file: drafts.file_text(directory, file, "tenant", data)}
    catalog = drafts.checked_draft(directory, files)
    if name in catalog.unreadable:
        raise CatalogError(catalog.findings)
    write_files(directory, files)
    report_remaining(catalog)


@app.command
def show(
    name: str,
    /,
    *,
    env: EnvironmentName,
    directory: Directory = Path(),
    format: Annotated[Literal["yaml", "json"], Parameter(help="How to print it.")] = "yaml",
) -> None:
    """Print a tenant with its template, overrides and defaults applied, and the Kafka objects that follow.

    Parameters
    ----------
    name
        The tenant's name.
    """
    catalog = load_catalog(directory)
    plan = Plan(catalog, catalog.environment(env))
    if name in catalog.unreadable:
        raise CatalogError(catalog.findings)
    if name not in catalog.tenant_documents:
        raise TenancyError(f"There is no tenant '{name}'. {nearest(name, catalog.tenant_documents)}")
    if name not in plan.directory.tenants:
        raise TenancyError(f"{name} is not enabled in {env}. Choose another --env.")
    resolved = resolved_tenant(plan, name)
    print(json.dumps(resolved, indent=2) if format == "json" else yaml_text(resolved).rstrip())
    # Another file's error, such as that of a grantee, may have changed what was printed.
    if catalog.findings:
        raise CatalogError(catalog.findings)
