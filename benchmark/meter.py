"""Runs commands, and measures their process trees. Needs Linux."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmark.broker import Broker


class FailedError(Exception):
    """A command exited with an error."""


@dataclass
class Measurement:
    seconds: float = 0
    memory: dict[str, int] = field(default_factory=dict)
    """By the program's name: the peak resident bytes of its largest process."""
    requests: int = 0
    connections: int = 0
    most_open: int = 0
    """Connections to the broker that one process held at once."""

    @property
    def python_memory(self) -> int:
        """Pulumi's engine and its language host are not ours."""
        return max(size for name, size in self.memory.items() if not name.startswith("pulumi"))

    def sample(self, root: psutil.Process, port: int) -> None:
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error, OSError):
                if peak := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                    name = process.name()
                    self.memory[name] = max(self.memory.get(name, 0), int(peak[1]) * 1024)
                to_broker = [each for each in process.net_connections("tcp4") if each.raddr and each.raddr.port == port]
                self.most_open = max(self.most_open, len(to_broker))


Results = dict[tuple[str, str], Measurement]
"""By contender and step."""


@dataclass(frozen=True)
class Shell:
    broker: Broker
    folder: Path
    variables: Mapping[str, str]

    def run(self, *commands: Sequence[str], variables: Mapping[str, str] | None = None) -> Measurement:
        """One after the other, on an idle broker. Raises if any fails."""
        self.broker.wait_until_idle()
        result, before = Measurement(), self.broker.counts()
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("PULUMI_", "TF_"))}
        for command in commands:
            self._run(command, {**inherited, **self.variables, **(variables or {})}, result)
        result.requests, result.connections = (now - was for now, was in zip(self.broker.counts(), before, strict=True))
        print(f"{result.seconds:7.1f} s  {self.folder.name}: {' '.join(commands[0]).strip()[-80:]!r}", file=sys.stderr)
        return result

    def _run(self, command: Sequence[str], variables: Mapping[str, str], result: Measurement) -> None:
        with tempfile.TemporaryFile("w+") as log:
            started = time.perf_counter()
            with psutil.Popen(
                command, cwd=self.folder, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            ) as process:
                while process.poll() is None:
                    result.sample(process, self.broker.port)
                    with suppress(subprocess.TimeoutExpired):
                        # Ever less often, since sampling takes a share of the cores that are being timed.
                        process.communicate(timeout=min(1, 0.1 + (time.perf_counter() - started) / 20))
            result.seconds += time.perf_counter() - started
            if process.returncode:
                log.seek(0)
                raise FailedError(f"`{' '.join(command)}` exited with {process.returncode}:\n{log.read()[-4000:]}")


def median_of(step: Callable[[], Measurement]) -> Measurement:
    """Of three runs. One is enough of a step that takes more than 20 s."""
    first = step()
    return first if first.seconds > 20 else _median([first, step(), step()])


def medians(rounds: Sequence[Results]) -> Results:
    """Each step's, over the rounds that have it. The first has them all."""
    return {key: _median([each[key] for each in rounds if key in each]) for key in rounds[0]}


def _median(measurements: list[Measurement]) -> Measurement:
    return sorted(measurements, key=lambda each: each.seconds)[len(measurements) // 2]
