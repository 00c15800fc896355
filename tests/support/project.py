"""A Pulumi project in a temporary folder, driven through the real CLI."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import psutil
import yaml

EXAMPLE = Path(__file__).parents[1] / "examples/three-teams"
CATALOG_PROGRAM = "import kafka_tenancy\n\nkafka_tenancy.deploy_catalog()\n"
NO_CHECKPOINTS = {"PULUMI_SKIP_CHECKPOINTS": "true", "PULUMI_EXPERIMENTAL": "true"}
TIMEOUT_SECONDS = 300

Variables = Mapping[str, str | None]
"""Environment variables. None unsets one."""


class Step(NamedTuple):
    op: str
    """Pulumi's word: same, create, update, delete, create-replacement, replace, delete-replaced, refresh."""
    type: str
    """The last part of the type token, as `Quota` or `Stack`."""
    name: str


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str
    events: list[dict] = field(default_factory=list, repr=False)

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @property
    def steps(self) -> list[Step]:
        """Those planned by a preview, or begun by any other run, in order."""
        begun = [event["resourcePreEvent"]["metadata"] for event in self.events if "resourcePreEvent" in event]
        return [Step(step["op"], step["type"].split(":")[-1], step["urn"].split("::", 3)[3]) for step in begun]

    @property
    def changes(self) -> list[Step]:
        return [step for step in self.steps if step.op not in ("same", "refresh", "read")]

    def json(self):
        return json.loads(self.stdout)


class Project:
    """Commands assert their exit status: 0, or any other with `fails=True`, or none with `fails=None`.

    They also take `env`, and those on a stack take `stack`, which is created on first use.
    """

    def __init__(self, root: Path, environment: Mapping[str, str], name: str = "infra") -> None:
        self.folder = root / name
        self.stack = "dev"
        self._root = root
        self._stacks: set[str] = set()
        self.folder.mkdir(parents=True)
        (root / "backend").mkdir()
        inherited = {
            key: value for key, value in os.environ.items() if not key.startswith(("PULUMI_", "KAFKA_TENANCY_"))
        }
        self.environment = {
            **inherited,
            **environment,
            "PULUMI_BACKEND_URL": f"file://{root / 'backend'}",
            "PULUMI_HOME": str(root / "home"),
            "PULUMI_DEBUG_COMMANDS": "true",  # For --event-log.
            "NO_COLOR": "1",
            # The tests of consent itself unset this.
            "KAFKA_TENANCY_CONSENT": "enforce-slow-lane,remove-slow-lane",
        }
        owner = {"kafka-tenancy:owner": f"test-{secrets.token_hex(8)}"}
        self.write("Pulumi.yaml", {"name": name, "runtime": "python", "config": owner})

    def with_catalog(self, files: Mapping[str, str | dict] | None = None) -> Self:
        """Deploy these files, by path, or else the three-teams example."""
        if files is None:
            shutil.copytree(EXAMPLE, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for path, content in (files or {}).items():
            self.write(path, content)
        return self.with_program(CATALOG_PROGRAM)

    def with_program(self, text: str) -> Self:
        self.write("__main__.py", text)
        return self

    def write(self, path: str, content: str | dict) -> Path:
        """Text is dedented, and a dict is written as YAML."""
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        text = textwrap.dedent(content) if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)
        file.write_text(text)
        return file

    def edit(self, path: str, old: str, new: str) -> None:
        """Replace the first occurrence, which must exist."""
        text = (self.folder / path).read_text()
        assert old in text, f"{path} has no {old!r}:\n{text}"
        (self.folder / path).write_text(text.replace(old, new, 1))

    def remove(self, path: str) -> None:
        (self.folder / path).unlink()

    def preview(self, *arguments: str, **options) -> Result:
        return self._operation("preview", *arguments, **options)

    def up(self, *arguments: str, **options) -> Result:
        return self._operation("up", "--yes", "--skip-preview", *arguments, **options)

    def refresh(self, *arguments: str, **options) -> Result:
        return self._operation("refresh", "--yes", "--skip-preview", *arguments, **options)

    def destroy(self, *arguments: str, **options) -> Result:
        return self._operation("destroy", "--yes", "--skip-preview", *arguments, **options)

    def outputs(self, **options) -> dict:
        """With secrets shown."""
        return self.pulumi("stack", "output", "--json", "--show-secrets", **options).json()

    def state(self, **options) -> dict:
        """As it is stored, with secrets encrypted."""
        return self.pulumi("stack", "export", **options).json()

    def pulumi(self, *arguments: str, stack: str | None = None, **options) -> Result:
        """Any Pulumi command that takes `--stack`."""
        return self.run(*self._pulumi_command(arguments, stack), **options)

    def delete_empty_attributes(self) -> bool:
        """The remedy of docs/operations.md. Returns whether it was needed."""
        empty = [file for file in (self._root / "backend").rglob("*.attrs") if not file.stat().st_size]
        for file in empty:
            file.unlink()
        return bool(empty)

    def cli(self, *arguments: str, **options) -> Result:
        """Run `kafka-tenancy`."""
        return self.run(str(Path(sys.executable).with_name("kafka-tenancy")), *arguments, **options)

    def start_up(
        self, *arguments: str, stack: str | None = None, env: Variables | None = None, verb: str = "up"
    ) -> subprocess.Popen:
        """Start `pulumi up`, with its output piped. `kill_tree` ends it with all of its children."""
        command = self._pulumi_command((verb, "--yes", "--skip-preview", *arguments), stack)
        return self._start(command, env, stderr=subprocess.STDOUT)

    def run(self, *command: str, env: Variables | None = None, fails: bool | None = False) -> Result:
        with self._start(command, env, stderr=subprocess.PIPE) as process:
            try:
                stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
            except BaseException:
                kill_tree(process)
                raise
        result = Result(process.returncode, stdout, stderr)
        if fails is not None and fails != bool(result.status):
            raise AssertionError(f"`{' '.join(command)}` exited with {result.status}:\n{result.output}")
        return result

    def _start(self, command, env: Variables | None, stderr: int) -> subprocess.Popen:
        variables = {key: value for key, value in {**self.environment, **(env or {})}.items() if value is not None}
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )

    def _pulumi_command(self, arguments, stack: str | None) -> list[str]:
        stack = stack or self.stack
        if stack not in self._stacks:
            self.run("pulumi", "stack", "select", "--create", stack, "--non-interactive")
            self._stacks.add(stack)
        return ["pulumi", *arguments, "--stack", stack, "--non-interactive"]

    def _operation(self, *arguments: str, **options) -> Result:
        log = self._root / f"events-{secrets.token_hex(4)}.json"
        result = self.pulumi(*arguments, "--event-log", str(log), **options)
        if log.exists():
            result.events.extend(json.loads(line) for line in log.read_text().splitlines())
        return result


def kill_tree(process: subprocess.Popen) -> None:
    """`kill -9` a process and its descendants. Pulumi gives each plugin a process group of its own."""
    if process.poll() is not None:
        return
    tree = [psutil.Process(process.pid)]
    # Each is frozen before its children are listed, so that none is born unseen.
    for member in tree:
        with suppress(psutil.NoSuchProcess):
            member.suspend()
            tree.extend(member.children())
    for member in tree:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()
