"""Runs the Pulumi CLI on a project."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.gc_tuning import go_collects_rarely
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.project.files import ProjectFiles


class StackSummary(msgspec.Struct, frozen=True, rename="camel"):
    """One row of `pulumi stack ls`."""

    name: str
    last_update: str | None = None
    resource_count: int = 0
    update_in_progress: bool = False


class PulumiError(TenancyError):
    """The CLI ran and failed."""


def stack_outputs(folder: Path, stack: str, required: bool = True) -> dict[str, Any]:
    """The outputs of the last `pulumi up`, with their secrets in the clear."""
    outputs: dict[str, Any] = _json_from(folder, "stack", "output", "--show-secrets", stack=stack)
    if required and not outputs:
        raise TenancyError(f"Nothing is deployed in stack '{stack}' yet. Run `pulumi up --stack {stack}`.")
    return outputs


def list_stacks(folder: Path) -> list[StackSummary]:
    """Pulumi Cloud lists those of every organization of the token, unless the project names one."""
    organization = ProjectFiles(folder).organization
    only = [f"--organization={organization}"] if organization else []
    return msgspec.convert(_json_from(folder, "stack", "ls", *only), list[StackSummary])


def stack_names(folder: Path) -> list[str]:
    return [stack.name for stack in list_stacks(folder)]


def stack_settings(folder: Path, stack: str) -> dict[str, str | None]:
    """By full key, with their secrets in the clear."""
    settings = _json_from(folder, "config", "--show-secrets", stack=stack)
    return {key: setting.get("value") for key, setting in settings.items()}


def export_state(folder: Path, stack: str) -> dict[str, Any]:
    """The stack's deployment, with its secrets in the clear."""
    result = _run(folder, ["stack", "export", "--show-secrets", f"--stack={stack}"], go_collects_rarely())
    return json.loads(_output_of(result, "stack export"))["deployment"] or {}


def create_stack(folder: Path, name: str, options: list[str]) -> None:
    result = _run(folder, ["stack", "init", "--no-select", *options, f"--stack={name}"], None)
    _output_of(result, f"stack init {name}")


def run_pulumi(
    folder: Path, *arguments: str, stack: str | None = None, variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a command that prints JSON. It may fail, but not for want of the project, the CLI or the stack."""
    selection = [f"--stack={stack}"] if stack else []
    result = _run(folder, [*arguments, *selection, "--json"], variables)
    if stack and result.returncode and "no stack named" in result.stderr:
        names = stack_names(folder)
        hint = nearest(stack, names) if names else f"Run `pulumi stack init {stack}`, then `pulumi up`."
        raise TenancyError(f"This project has no stack '{stack}'. {hint}")
    return result


def start_aloud(
    folder: Path, arguments: list[str], variables: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Start a command with its output on ours."""
    command, environment = _command(folder, arguments), {**os.environ, **(variables or {})}
    return subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL)


def _command(folder: Path, arguments: list[str]) -> list[str]:
    # Pulumi would look in the parent folders too, and might find another project there.
    ProjectFiles(folder).required_file()
    if not (executable := shutil.which("pulumi")):
        raise TenancyError(
            'The Pulumi CLI is not on PATH. Install it, or use the sandbox\'s: eval "$(kafka-tenancy sandbox env)".'
        )
    return [executable, *arguments, "--non-interactive"]


def _run(folder: Path, arguments: list[str], variables: Mapping[str, str] | None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*_command(folder, arguments), "--color=never"],
        cwd=folder,
        env={**os.environ, **(variables or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )


def _json_from(folder: Path, *arguments: str, stack: str | None = None) -> Any:
    return json.loads(_output_of(run_pulumi(folder, *arguments, stack=stack), " ".join(arguments[:2])))


def _output_of(result: subprocess.CompletedProcess[str], command: str) -> str:
    if result.returncode:
        raise PulumiError(f"`pulumi {command}` failed: {result.stderr.strip().removeprefix('error: ')}")
    return result.stdout
