"""Runs `pulumi preview --refresh`, and gathers what it means for the tenants."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from kafka_tenancy.changes.impact import Impact
from kafka_tenancy.changes.preview import (
    Outline,
    Preview,
    PulumiStep,
    newly_stuck,
    refused,
    restarts,
    status_of,
    unexplained,
    with_iam_apart,
)
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.project import preview_channel
from kafka_tenancy.project.pulumi_cli import run_pulumi, stack_outputs
from kafka_tenancy.project.stacks import stacks_of

_NO_NEWS = ("same", "refresh", "read", "create-replacement", "delete-replaced")
_EXIT_STATUS = "an unhandled error occurred: program exited with non-zero exit code"
_WRAPPING = re.compile(r"^(error: |Preview failed: |preview failed$|Exception calling application: |[\w.]+Error: )+")


def _step(step: dict[str, Any]) -> PulumiStep | None:
    _, _, types, name = step["urn"].split("::", 3)
    kind = types.rpartition("$")[2]
    inputs = (step.get("newState") or step.get("oldState") or {}).get("inputs", {})
    if step["op"] in _NO_NEWS or kind.endswith("kafka:Claim") or kind.startswith("pulumi:"):
        return None
    # The claim of a resource that is used alone has a third part.
    in_catalog = str(inputs.get("__claim", "")).count("/") == 1
    return PulumiStep(
        step["op"], kind.rpartition("dynamic/")[2], name, inputs.get("tenant", "") if in_catalog else None
    )


def _errors(digest: dict[str, Any]) -> list[str]:
    messages = (each["message"] for each in digest.get("diagnostics", ()) if each.get("severity") == "error")
    lines = (_WRAPPING.sub("", line.strip()) for message in messages for line in message.splitlines())
    errors = list(dict.fromkeys(filter(None, lines)))
    return [line for line in errors if not line.startswith(_EXIT_STATUS)] or errors


def preview_stack(folder: Path, stack: str) -> Preview:
    with tempfile.TemporaryDirectory() as box:
        result = run_pulumi(folder, "preview", "--refresh", stack=stack, variables={preview_channel.VARIABLE: box})
        outline, impact = preview_channel.collect(Path(box), Outline), preview_channel.collect(Path(box), Impact)
    digest = json.loads(result.stdout or "{}")
    errors = (_errors(digest) or [result.stderr.strip().removeprefix("error: ")]) if result.returncode else []
    if not (errors or impact.capacity):
        raise TenancyError(f"Stack '{stack}' does not call kafka_tenancy.deploy_catalog(). Use `pulumi preview`.")
    steps = [step for each in digest.get("steps", ()) if (step := _step(each))]
    counts = {} if errors else digest.get("changeSummary", {})
    is_deployed = any(each.get("oldState") for each in digest.get("steps", ()))
    running = stack_outputs(folder, stack, required=False).get("connect", {}) if outline.workers and is_deployed else {}
    preview = Preview(
        **msgspec.structs.asdict(impact),
        stack=stack,
        status=status_of(errors, bool(counts.keys() - {"same"}), impact),
        errors=[*newly_stuck(impact), *errors],
        findings=outline.findings,
        restarts=[] if errors else restarts(running, outline, impact),
        other_steps=[] if errors else unexplained(steps, impact),
        pulumi=counts,
    )
    return with_iam_apart(preview, outline.iam)


def preview_environment(folder: Path, environment: str) -> list[Preview]:
    """One preview for each stack. A failure is a result too, so that a pull request's comment tells it."""
    try:
        return [preview_stack(folder, stack) for stack in stacks_of(folder, environment)]
    except TenancyError as error:
        return [refused(environment, error)]
