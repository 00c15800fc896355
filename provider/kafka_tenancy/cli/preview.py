"""`kafka-tenancy preview`: what an apply would change, in the tenants' terms."""

from pathlib import Path
from typing import Literal

import msgspec
from rich.console import Console

from kafka_tenancy.activity.file import read_activity
from kafka_tenancy.changes.approvals.decision import approvers_here
from kafka_tenancy.changes.preview import Preview
from kafka_tenancy.changes.preview_text import preview_comment, preview_screen
from kafka_tenancy.changes.pulumi_preview import preview_environment, preview_stack
from kafka_tenancy.changes.rehearsal.sources import rehearsed
from kafka_tenancy.changes.saved_previews import load_previews, previews_json, save_previews
from kafka_tenancy.cli.options import ActivityFile, Directory, EnvironmentName, StackName
from kafka_tenancy.cli.screen import show
from kafka_tenancy.costs.forecast import forecast_for
from kafka_tenancy.errors import UsageError
from kafka_tenancy.plan.scope import Scope


def preview(
    *,
    stack: StackName | None = None,
    env: EnvironmentName | None = None,
    stateless: bool = False,
    directory: Directory = Path(),
    format: Literal["text", "markdown", "json"] = "text",
    save: Path | None = None,
    saved: Path | None = None,
    activity: ActivityFile = None,
    base: str | None = None,
) -> int:
    """Run `pulumi preview --refresh`, and tell it by tenant. Exits 1 if `pulumi up` would refuse.

    Capacity is that of all stacks in the ledger, other repos' included. A cost center's share is of the reserved
    produce and consume rates together. Each of `stuck` has `is_new`, and each of `changes` has `destructive`. Markdown
    stays within 65,536 characters and cuts a value at 500. Text and JSON leave out nothing. The approvers are for this
    environment, while the approval job covers all.

    Parameters
    ----------
    stateless
        Read only the files, the ledger and the cluster. Needs no Pulumi CLI, state, passphrase or seed.
    format
        markdown fits one comment on a GitHub pull request, and says how many rows it left out. json has `previews`,
        one for each stack, with a `status` (refused, needs-consent, changes or no-changes), `errors`, `stuck`,
        `in_use`, `use_unknown`, `changes`, `consents`, `access`, `slow_lane`, `rates`, `capacity`, `shares`,
        `restarts`, `findings`, `notes`, `other_steps`, `pulumi`, `unseen` and `approvers`. A loss has `principal`,
        `tenant` and `loses`, with `source` and `evidence`, or `reason`. An approver has `role`, `tenant`, `reviewers`
        and `reasons`.
    save
        Also write the result to this .json file.
    saved
        Run nothing, and tell the results that were saved in this folder, as one.
    base
        The git branch that this change would be merged into, for who must approve. The default branch unless set.
        With none, the platform is named.
    """
    if sum(map(bool, (stack, env, saved))) != 1:
        raise UsageError("Give one of --stack, --env (for all of its stacks) and --saved.")
    if saved and (stateless or activity):
        raise UsageError(f"--saved runs nothing. Leave out {'--stateless' if stateless else '--activity'}.")
    if saved:
        previews = load_previews(saved)
    else:
        environment = Scope.of_stack(stack).environment if stack else str(env)
        logged = read_activity(activity, environment) if activity else None
        approvers = approvers_here(directory, base, environment)
        forecast = forecast_for(directory, environment)
        previews = [rehearsed(each, forecast, logged) for each in _run(directory, stack, environment, stateless)]
        previews = [msgspec.structs.replace(each, approvers=approvers) for each in previews]
    if format == "json":
        print(previews_json(previews))
    elif format == "markdown":
        print(preview_comment(previews), end="")
    else:
        show(preview_screen(previews))
    if save:
        save_previews(save, previews)
    return int(not saved and any(each.status in ("refused", "needs-consent") for each in previews))


def _run(folder: Path, stack: str | None, environment: str, stateless: bool) -> list[Preview]:
    if stateless:
        # Only this way needs a Kafka client in this process, which takes a while to load.
        from kafka_tenancy.pipeline import stateless_preview as way

        return [way.preview_stack(folder, stack)] if stack else way.preview_environment(folder, environment)
    with Console(stderr=True).status("Running Pulumi's preview"):
        return [preview_stack(folder, stack)] if stack else preview_environment(folder, environment)
