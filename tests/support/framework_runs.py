"""Runs the Java programs of tests/support/java/frameworks, each of which copies one topic to another."""

import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from kafka_tenancy.sandbox import Sandbox, tools
from kafka_tenancy.sandbox.jvm import java_command
from support.java import JAVA_SOURCES

SOURCES = JAVA_SOURCES / "frameworks"
PARTITIONS = 3
PATIENCE_SECONDS = 120
# The method of docs/sandbox.md.
SKIPPED_MS, MEASURED_MS = 10_000, 11_000
_OPENED = ("java.lang", "java.util", "java.nio", "sun.nio.ch")
_OPTIONS = ("-Xmx1g", *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED))


@dataclass(frozen=True)
class Run:
    process: subprocess.Popen
    folder: Path

    @property
    def log(self) -> str:
        return "".join(file.read_text(errors="replace") for file in sorted(self.folder.glob("*.log*")))


class Program:
    def __init__(self, name: str, jars: Path, folder: Path) -> None:
        self._name, self._jars, self._folder = name, jars, folder
        options = ("-proc:none", "-cp", jars / "*", "-sourcepath", SOURCES, "-d", folder / "classes")
        subprocess.run([tools.java_home() / "bin/javac", *options, SOURCES / f"{name}.java"], check=True)

    @contextmanager
    def running(self, *arguments: str | Path, env: dict[str, str] | None = None) -> Iterator[Run]:
        folder = self._folder / f"run-{time.monotonic_ns()}"
        folder.mkdir()
        classes = f"{self._jars / '*'}{os.pathsep}{self._folder / 'classes'}"
        options = (*_OPTIONS, f"-Djava.io.tmpdir={folder}", "-cp", classes)
        command = java_command(self._jars, folder / "java.log", *options, self._name, *arguments)
        variables = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"} | (env or {})
        with (
            (folder / "output.log").open("w") as output,
            subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output) as process,
        ):
            try:
                yield Run(process, folder)
            finally:
                # Spring then leaves its groups, where a later test's drift would find it.
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(20)
                process.kill()


def _super_user(kafka: Sandbox) -> dict:
    return {**kafka.client_settings(), "client.id": "kafka-tenancy", "log_level": 0}


def feed(kafka: Sandbox, topic: str, values: list[bytes]) -> None:
    """In turn to each partition, and one record a batch, so that a fetch can be small."""
    producer = Producer(_super_user(kafka) | {"batch.num.messages": 1})
    producer.list_topics(timeout=30)
    for index, value in enumerate(values):
        producer.produce(topic, value, partition=index % PARTITIONS)
    assert producer.flush(60) == 0


def arrivals(kafka: Sandbox, run: Run, topic: str, isolation: str = "read_committed") -> Iterator[tuple[int, bytes]]:
    """Each record's time and value, from the first on. It fails if the program ends, or they stop coming."""
    settings = {"group.id": "reader", "enable.auto.commit": False, "isolation.level": isolation}
    with closing(Consumer(_super_user(kafka) | settings)) as consumer:
        partitions = range(kafka.admin.topics()[topic].partitions)
        consumer.assign([TopicPartition(topic, index, OFFSET_BEGINNING) for index in partitions])
        last = time.monotonic()
        while run.process.poll() is None and time.monotonic() < last + PATIENCE_SECONDS:
            if (message := consumer.poll(0.2)) is not None and not message.error():
                last = time.monotonic()
                yield message.timestamp()[1], message.value()
    raise AssertionError(f"No more comes to {topic}. Denied: {denials(kafka)[-5:]}\n{run.log[-6000:]}")


def values_until(kafka: Sandbox, run: Run, topic: str, wanted: list[bytes]) -> list[bytes]:
    """The committed values, sorted, once these are among them."""
    found = []
    for _, value in arrivals(kafka, run, topic):
        found.append(value)
        if set(wanted) <= set(found):
            break
    return sorted(found)


def copying_rate(kafka: Sandbox, run: Run, source: str, target: str, quota: int) -> float:
    """Bytes a second, by the broker's clock, with more to copy than the quota allows in that time."""
    bulk = b"x" * 20_000
    feed(kafka, source, [bulk] * (50 * quota // len(bulk)))
    times, first = [], None
    for at, value in arrivals(kafka, run, target, "read_uncommitted"):
        if value == bulk:
            times.append(at)
            first = min(at, first or at)
            # A second more, for the records of the other partitions.
            if at > first + SKIPPED_MS + MEASURED_MS + 1000:
                break
    print("Records in each second:", sorted(Counter((at - first) // 1000 for at in times).items()))
    return sum(0 <= at - first - SKIPPED_MS < MEASURED_MS for at in times) * len(bulk) / (MEASURED_MS / 1000)


def denials(kafka: Sandbox, since: str = "") -> list[tuple[str, ...]]:
    """The principal, the operation and the resource of each denial in the authorizer's log."""
    log = kafka.folder.log("broker-1")
    text = "".join(file.read_text(errors="replace") for file in log.parent.glob(f"{log.name}*"))
    line = r"^\[(.+?)\] INFO Principal = (\S+) is Denied operation = (\w+) .* on resource = (\S+)"
    return [tuple(denial) for at, *denial in re.findall(line, text, re.MULTILINE) if at >= since]
