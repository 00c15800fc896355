"""Runs `pulumi up` on the stacks that need it, one after another."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from subprocess import Popen

from kafka_tenancy.catalog.loader import Catalog
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.gc_tuning import go_collects_rarely
from kafka_tenancy.pipeline.state import Update
from kafka_tenancy.project.files import ProjectFiles
from kafka_tenancy.project.pulumi_cli import start_aloud
from kafka_tenancy.resources import engine
from kafka_tenancy.resources.inline import Program, run_inline


def apply_stacks(folder: Path, catalog: Catalog, updates: Mapping[str, Update], options: Sequence[str]) -> None:
    """A stack that fails holds up no other, since one of those may revoke something. `options` are Pulumi's."""
    os.environ[engine.COMPLETE_TARGETS] = "true"
    # Pulumi gets a terminal's interrupt too, and needs its program until it has saved the state.
    interrupted = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    failures = []
    # Paths in the environment's file are from the project's folder, where Pulumi starts a program.
    with chdir(folder):
        for stack, update in updates.items():
            command = ["up", f"--stack={stack}", "--skip-preview", "--yes", *update.options, *options]
            if interrupted.is_set():
                failures.append(f"{stack} was not started, because of the interrupt.")
            elif _run(stack, command, catalog):
                failures.append(f"{stack} failed, as Pulumi says above.")
    if failures:
        raise TenancyError(f"{' '.join(failures)} The next run takes up what is left.")


def _run(stack: str, command: list[str], catalog: Catalog) -> int:
    project = ProjectFiles(Path())
    if not (program := project.program) or project.has_own_runtime(stack):
        return start_aloud(project.folder, command).wait()

    def start(options: list[str]) -> Popen[bytes]:
        # The provider must be the same installation as the program.
        variables = {"PULUMI_PYTHON_CMD": sys.executable} | go_collects_rarely()
        return start_aloud(project.folder, [*command, *options], variables)

    def load() -> Program:
        # What was read to find the updates, and for the stack before, would add to this program's memory.
        gc.collect()
        from kafka_tenancy.resources.planning import plan_ahead
        from kafka_tenancy.resources.stack import deploy

        plan_ahead(catalog, stack)
        return lambda: deploy(project.folder, program.protect, catalog)

    engine.started_with(command)
    return run_inline(start, load)
