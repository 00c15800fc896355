"""`kafka-tenancy stacks`: an environment's stacks, in the order in which to apply them."""

import json
import sys
from pathlib import Path

from kafka_tenancy.cli.options import Directory, EnvironmentName, ReportFormat
from kafka_tenancy.errors import UsageError
from kafka_tenancy.model.phrases import visible
from kafka_tenancy.pipeline.pending import pending_updates


def stacks(
    *,
    env: EnvironmentName,
    changed: bool = False,
    options: bool = False,
    cache: Path | None = None,
    directory: Directory = Path(),
    format: ReportFormat = "text",
) -> None:
    """List an environment's Pulumi stacks, in the order in which to apply them. Fails if a tenant has none.

    Parameters
    ----------
    changed
        Only those that `pulumi up --refresh` would change, or of which that cannot be told. Says why on stderr, or
        in JSON under `reasons`.
    options
        With --changed, follow each name with the options of the smallest `pulumi up` that makes all of its changes:
        targets for up to 50 changed resources, none, or --refresh if the cluster is not as it was last applied.
    cache
        With --changed, a file to keep between runs. It saves reading a state that was found unchanged before. It
        holds only digests, and can be deleted. A stack with its login or seed in Pulumi's settings is never cached.
    """
    if cache and not changed:
        raise UsageError("--cache is for --changed. Add that, or leave it out.")
    if options and not changed:
        raise UsageError("--options is for --changed. Add that, or leave it out.")
    updates = pending_updates(directory, env, cache, options).updates if changed else {}
    # Not at the top, so that Pulumi is at work while the catalog's code loads.
    from kafka_tenancy.project.stacks import stacks_of

    names = list(updates) if changed else stacks_of(directory, env)
    if format == "json":
        told: dict[str, object] = {"stacks": names}
        if changed:
            told["reasons"] = {name: update.reason for name, update in updates.items()}
        if options:
            told["options"] = {name: update.options for name, update in updates.items()}
        print(json.dumps(told, indent=2))
        return
    for name, update in updates.items():
        print(visible(f"{name}: {update.reason}"), file=sys.stderr)
    for name in names:
        print(name, *(updates[name].options if options else ()))
