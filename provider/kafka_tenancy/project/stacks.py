"""Lists an environment's stacks, in the order in which to apply them."""

from collections.abc import Mapping
from pathlib import Path

from kafka_tenancy.catalog.layout import PLATFORM
from kafka_tenancy.catalog.loader import Catalog, load_catalog
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.project.files import ORGANIZATION
from kafka_tenancy.project.pulumi_cli import list_stacks


def stacks_of(folder: Path, environment: str) -> list[str]:
    """The environment's stacks that Pulumi's backend has, in order."""
    catalog = load_catalog(folder)
    catalog.environment(environment)
    return in_order(catalog, environment, {stack.name: bool(stack.resource_count) for stack in list_stacks(folder)})


def in_order(catalog: Catalog, environment: str, is_deployed: Mapping[str, bool]) -> list[str]:
    """The units first, so that a slow lane never comes before the quotas that keep tenants out of it.

    `is_deployed` has all of the project's stacks, by name.
    """
    scopes = {name: scope for name in is_deployed if (scope := Scope.of_stack(name)).environment == environment}
    if not scopes:
        raise TenancyError(f"No stack deploys environment {environment}. {_to_create(environment)}")
    if len({name.rpartition("/")[0] for name in scopes}) > 1:
        raise TenancyError(
            f"Environment {environment} has stacks in more than one organization: {', '.join(sorted(scopes))}. "
            f"Name this project's with `{ORGANIZATION}` under `config` in Pulumi.yaml."
        )
    for unit in [None, *sorted(catalog.units)]:
        is_missing = not any(scope.has_unit(unit) for scope in scopes.values())
        if is_missing and (not unit or any(tenant.unit == unit for tenant in catalog.tenants(environment).values())):
            part = f"tenants/{unit}/" if unit else "the cluster-wide limits"
            stack = f"{environment}.{unit or PLATFORM}"
            raise TenancyError(f"No stack deploys {part} in {environment}. {_to_create(stack)}")
    # A new unit has stacks before it has tenants. One that was emptied stays listed, and so is refused aloud.
    parts = {None, PLATFORM, *catalog.units}
    listed = (name for name, scope in scopes.items() if scope.part in parts or is_deployed[name])
    return sorted(listed, key=lambda name: (scopes[name].has_platform, name))


def _to_create(stack: str) -> str:
    return f"Run `pulumi stack init {stack}`, and commit Pulumi.{stack}.yaml. If it makes none, add an empty one."
