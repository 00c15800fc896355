"""`kafka-tenancy up`: apply the stacks of an environment that need it."""

import re
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kafka_tenancy.cli.options import Directory, EnvironmentName
from kafka_tenancy.errors import UsageError
from kafka_tenancy.model.phrases import visible
from kafka_tenancy.pipeline.pending import pending_updates

# What to apply is decided without these, so with one the run would do less, or something else, and still pass.
# Pulumi takes a bare word for a template to deploy.
_CHOOSES = re.compile(r"--(target|exclude|replace|stack|cwd|config|client|refresh)|(?!--\w)")


def up(
    *pulumi_options: str,
    env: EnvironmentName,
    yes: Annotated[bool, Parameter(negative="")] = False,
    cache: Path | None = None,
    directory: Directory = Path(),
) -> None:
    """Run the smallest `pulumi up` on each stack that `stacks --changed` lists. Exits 1 at the end if any failed.

    Parameters
    ----------
    pulumi_options
        After `--`, more options for `pulumi up`, each written like --policy-pack=policies. None may choose the stack,
        its settings, its resources or whether to refresh.
    yes
        Required, since nothing is previewed or asked.
    cache
        A file to keep between runs, as with `stacks`.
    """
    if refused := next(filter(_CHOOSES.match, pulumi_options), None):
        raise UsageError(
            f"{visible(refused)} cannot be passed on. Write Pulumi's options like --name=value. To choose the stack, "
            "its settings, its resources or whether to refresh, run `pulumi up` itself."
        )
    if not yes:
        raise UsageError(f"This applies without asking. See `kafka-tenancy preview --env {env}`, then add --yes.")
    catalog, updates = pending_updates(directory.absolute(), env, cache, with_options=True)
    for name, update in updates.items():
        print(visible(f"{name}: {update.reason}"), file=sys.stderr)
    if not updates:
        print(f"Nothing to apply in {env}.", file=sys.stderr)
        return
    # A merge that changes nothing does not wait for gRPC to load.
    from kafka_tenancy.pipeline.applying import apply_stacks

    apply_stacks(directory, catalog, updates, pulumi_options)
