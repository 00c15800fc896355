"""A fresh broker that counts its clients' requests and connections."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil

from kafka_tenancy.cluster import survey, topics
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.model.topics import LEDGER_TOPIC
from kafka_tenancy.sandbox import Sandbox
from kafka_tenancy.sandbox.ports import LOOPBACK, free_ports
from kafka_tenancy.sandbox.prometheus import exporter_jar

# To a broker's selector, a client's request is a response that it received.
_EXPORTER_RULES = {
    "includeObjectNames": ["kafka.server:type=socket-server-metrics,listener=CLIENT,*"],
    "rules": [
        {
            "pattern": r"networkProcessor=(\d+)><>(response|connection-creation)-total",
            "name": "clients_$2",
            "labels": {"thread": "$1"},
        }
    ],
}
_IDLE_PERCENT = 15


@dataclass(frozen=True)
class Broker:
    sandbox: Sandbox
    exporter_port: int

    @property
    def port(self) -> int:
        return self.sandbox.state.ports[1]["CLIENT"]

    def session(self) -> Session:
        return Session(Connection().overridden(self.sandbox.environment()))

    def counts(self) -> tuple[int, int]:
        """The requests and the connections of clients so far, by the broker's own meters."""
        with build_opener(ProxyHandler({})).open(f"http://{LOOPBACK}:{self.exporter_port}/metrics") as answer:
            text = answer.read().decode()

        def total(name: str) -> int:
            return round(sum(map(float, re.findall(rf"^clients_{name}\S+ (\S+)$", text, re.MULTILINE))))

        return total("response"), total("connection_creation")

    def wait_until_idle(self) -> None:
        """A broker opens new partitions' logs after it has answered, which would slow the next step."""
        process = psutil.Process(self.sandbox.state.brokers[1].pid)
        for _ in range(600):
            if process.cpu_percent(interval=0.5) < _IDLE_PERCENT:
                return
        raise TimeoutError("The broker is still busy after five minutes.")

    def contents(self) -> Survey:
        """All but the ledger, and the broker's own settings, which hold its ports."""
        self.wait_until_idle()
        with self.session() as session:
            return replace(survey.read_objects(session, topics.names(session) - {LEDGER_TOPIC}), brokers={})


@contextmanager
def fresh_broker(folder: Path) -> Iterator[Broker]:
    """Leaves its data in `folder`. Some file systems are slow to create files just after many were deleted."""
    folder.mkdir(parents=True)
    rules, port = folder / "exporter.yaml", next(free_ports())
    rules.write_text(json.dumps(_EXPORTER_RULES))
    options = ["-Xmx2g", f"-javaagent:{exporter_jar()}={LOOPBACK}:{port}:{rules}"]
    # The sandbox's frequent snapshots would be noise at this size.
    with Sandbox(
        folder / "kafka", java_options=options, properties={"metadata.log.max.snapshot.interval.ms": None}
    ) as sandbox:
        yield Broker(sandbox, port)
        sandbox.stop_broker(1, kill=True)
        sandbox.folder.data.rename(folder / "data")
