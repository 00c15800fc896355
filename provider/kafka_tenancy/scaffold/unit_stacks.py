"""Creates the stacks of a new business unit."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from kafka_tenancy.catalog.layout import PLATFORM
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.project.files import ProjectFiles
from kafka_tenancy.project.pulumi_cli import create_stack


def _like(folder: Path, sibling: str) -> list[str]:
    """Options for the same secrets as `sibling` has. With another password seed, tenants could not move over."""
    provider = ProjectFiles(folder).secrets_provider(sibling)
    return [f"--copy-config-from={sibling}", *([f"--secrets-provider={provider}"] if provider else [])]


def create_unit_stacks(folder: Path, unit: str, environments: Iterable[str], existing: list[str]) -> Iterator[str]:
    """Create the unit's missing stacks. Yields lines that say what was done, and what the user has left to do."""
    scopes = {Scope.of_stack(name): name for name in existing}
    for environment in environments:
        stack = f"{environment}.{unit}"
        if Scope(environment, unit) in scopes:
            continue
        siblings = sorted(
            (scope for scope in scopes if scope.environment == environment), key=lambda s: not s.has_platform
        )
        if siblings:
            sibling = scopes[siblings[0]]
            create_stack(folder, sibling.removesuffix(sibling.rpartition("/")[2]) + stack, _like(folder, sibling))
            yield f"Created stack {stack}, with the settings of {sibling}"
        else:
            create_stack(folder, stack, [])
            yield f"Created stack {stack}"
        # Pulumi Cloud makes no file for a stack without settings, and a stateless preview knows a new stack by it.
        project = ProjectFiles(folder)
        if stack not in project.stack_files:
            project.stack_file(stack).write_text("{}\n")
        if Scope(environment) in scopes:
            yield f"  Stack {environment} deploys this unit too, until {environment}.{PLATFORM} takes its place."
        elif Scope(environment, PLATFORM) not in scopes:
            yield f"  For the cluster-wide limits, run: pulumi stack init {environment}.{PLATFORM}"
