"""A sandbox's Prometheus, and the JMX exporter in each of its brokers."""

import json
import shutil
from collections.abc import Iterable, Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Self
from urllib.request import ProxyHandler, build_opener

import msgspec

from kafka_tenancy.costs.monitoring import FILES, monitoring_file
from kafka_tenancy.sandbox import maven, tools
from kafka_tenancy.sandbox.cache import cached
from kafka_tenancy.sandbox.ports import LOOPBACK
from kafka_tenancy.sandbox.processes import Server, wait_until

EXPORTER = ("io.prometheus.jmx", "jmx_prometheus_javaagent", "1.0.1")
# Often, so that half a minute of traffic is enough to measure.
SCRAPE_INTERVAL = "1s"


def program() -> Path:
    if found := shutil.which("prometheus"):
        return Path(found)
    return tools.from_conda_forge("Prometheus", ["prometheus"], dependencies=False) / "bin/prometheus"


def exporter_jar() -> Path:
    _, name, version = EXPORTER
    folder = cached(
        f"jmx-exporter-{version}",
        "Downloading the JMX exporter with Maven",
        lambda into: maven.download([EXPORTER], into),
    )
    return folder / "libs" / f"{name}-{version}.jar"


def download_monitoring() -> None:
    program()
    exporter_jar()


def launch(folder: Path, port: int, log: Path, *options: str, detached: bool = False) -> Server:
    """Run Prometheus on the folder's prometheus.yaml and tsdb/."""
    command = [
        str(program()),
        f"--config.file={folder / 'prometheus.yaml'}",
        f"--storage.tsdb.path={folder / 'tsdb'}",
        f"--web.listen-address={LOOPBACK}:{port}",
        *options,
    ]
    return Server.launch("Prometheus", command, log, detached=detached, mark_option="--web.page-title=sandbox-")


def is_ready(port: int) -> bool:
    try:
        with build_opener(ProxyHandler({})).open(f"http://{LOOPBACK}:{port}/-/ready", timeout=2):
            return True
    except (OSError, HTTPException):
        return False


class Monitoring(msgspec.Struct, kw_only=True):
    folder: str
    port: int
    exporter_ports: dict[int, int]
    """The port of each broker's JMX exporter, by broker id."""
    server: Server | None = None

    @classmethod
    def on_ports(cls, folder: Path, brokers: Iterable[int], free: Iterator[int]) -> Self:
        return cls(folder=str(folder), port=next(free), exporter_ports={broker: next(free) for broker in brokers})

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def configure(self) -> None:
        folder = Path(self.folder)
        folder.mkdir()
        for part in ("exporter", "alerts"):
            (folder / FILES[part]).write_text(monitoring_file(part), encoding="utf-8")
        brokers = [{"targets": [f"{LOOPBACK}:{port}"]} for port in self.exporter_ports.values()]
        settings = {
            "global": {"scrape_interval": SCRAPE_INTERVAL, "evaluation_interval": "5s"},
            "rule_files": [FILES["alerts"]],
            "scrape_configs": [
                {"job_name": "kafka", "static_configs": brokers},
                {"job_name": "others", "file_sd_configs": [{"files": ["*.targets.json"]}]},
            ],
        }
        (folder / "prometheus.yaml").write_text(json.dumps(settings, indent=2))

    def also_scrape(self, port: int) -> None:
        """Scrape another exporter on loopback, such as one that serves `chargeback`'s metrics."""
        Path(self.folder, f"{port}.targets.json").write_text(json.dumps([{"targets": [f"{LOOPBACK}:{port}"]}]))

    def java_option(self, broker: int) -> str:
        rules = Path(self.folder, FILES["exporter"])
        return f"-javaagent:{exporter_jar()}={LOOPBACK}:{self.exporter_ports[broker]}:{rules}"

    def start(self, log: Path, *, detached: bool) -> None:
        if not (self.server and self.server.process):
            self.server = launch(Path(self.folder), self.port, log, detached=detached)

    def wait(self) -> None:
        if self.server:
            wait_until(lambda: is_ready(self.port), [self.server])

    def stop(self) -> None:
        if self.server:
            self.server.stop(kill=True)
