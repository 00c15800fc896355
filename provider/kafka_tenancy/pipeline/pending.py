"""The updates that an environment's stacks need, found with the Pulumi CLI at work from the start."""

from pathlib import Path
from typing import TYPE_CHECKING

from kafka_tenancy.pipeline.pulumi_reads import PulumiReads
from kafka_tenancy.pipeline.state_cache import read_cache, write_cache

if TYPE_CHECKING:
    from kafka_tenancy.pipeline.changed_stacks import Pending


def pending_updates(folder: Path, environment: str, cache: Path | None, with_options: bool) -> "Pending":
    verified = read_cache(cache) if cache else {}
    pulumi = PulumiReads(folder, environment, with_options)
    # Not at the top, so that Pulumi works while the catalog's code loads.
    from kafka_tenancy.pipeline.changed_stacks import changed_stacks

    pending = changed_stacks(pulumi, environment, verified, with_options)
    if cache:
        write_cache(cache, verified)
    return pending
