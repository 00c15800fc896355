"""The calls of the Pulumi CLI that `stacks --changed` nearly always needs, started before anything else loads."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kafka_tenancy.project.files import ProjectFiles
from kafka_tenancy.project.pulumi_cli import export_state, list_stacks

_PULUMI_AT_ONCE = 4


class PulumiReads:
    """Starts the calls on threads as soon as it is made. Use `pool` in a `with`."""

    def __init__(self, folder: Path, environment: str, with_options: bool) -> None:
        self.project, self.pool = ProjectFiles(folder), ThreadPoolExecutor(_PULUMI_AT_ONCE)
        # Nearly every merge changes a stack that has the whole environment, so its state is read beside the catalog.
        is_whole = with_options and environment in self.project.stack_files
        self._exports = {environment: self.pool.submit(export_state, folder, environment)} if is_whole else {}
        self.stacks = self.pool.submit(list_stacks, folder)

    def state(self, stack: str) -> dict[str, Any]:
        started = self._exports.get(stack)
        return started.result() if started else export_state(self.project.folder, stack)
