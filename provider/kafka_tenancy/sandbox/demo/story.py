"""The demo's steps. Each client has only the settings that `pulumi up` gave it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.clients.connect_api import ConnectClient, ConnectRefusedError
from kafka_tenancy.clients.references import PASSWORD, RACK
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import DEPLOYER_CLIENT_ID
from kafka_tenancy.model.quotas import CONSUME, PRODUCE
from kafka_tenancy.sandbox import Sandbox, groups, tools
from kafka_tenancy.sandbox.brokers import RACKS
from kafka_tenancy.sandbox.demo import project
from kafka_tenancy.sandbox.demo.outcome import ClientRate, ConnectTask, DemoOutcome, ReadAttempt
from kafka_tenancy.sandbox.jars import Distribution
from kafka_tenancy.sandbox.jvm import write_properties
from kafka_tenancy.sandbox.processes import terminable
from kafka_tenancy.sandbox.progress import working
from kafka_tenancy.sandbox.traffic import Direction, TrafficClient, fill, measure, refusal

ORDERS = "team-a.orders"
UNLABELLED = "unlabelled"
LIBRDKAFKA_CLIENT_ID = "rdkafka"
# By row of the table: the application whose login it has, and the topic of each direction.
CLIENTS: dict[str, tuple[str, dict[Direction, str]]] = {
    "team-a": ("team-a/checkout", {"produce": ORDERS, "consume": ORDERS}),
    "team-b": ("team-b/scoring", {"produce": "team-b.scores", "consume": ORDERS}),
    "team-c": ("team-c/tracker", {"produce": "team-c.clicks", "consume": "team-c.clicks"}),
    UNLABELLED: ("team-a/checkout", {"produce": ORDERS, "consume": ORDERS}),
}
QUOTA_KEYS = {"produce": PRODUCE, "consume": CONSUME}
WORKER, SINK = "team-a/warehouse", "team-a.warehouse.archive"

Settings = dict[str, str]


def run_demo() -> DemoOutcome:
    """Measure each team and an unlabelled client, try a shared topic, and have a sink try to override its client id."""
    # A download that fails should do so before the wait for a cluster.
    tools.pulumi()
    Distribution.choose().jars("connect")
    with terminable(), _scratch_folder() as folder, Sandbox(folder / "cluster") as sandbox:
        outputs = project.deploy(folder / "infra", sandbox.environment())
        applications = {name: both["librdkafka"] for name, both in outputs["applications"].items()}
        rates = _measure_rates(sandbox, applications)
        reads = [
            ReadAttempt(name, ORDERS, refusal(TrafficClient("consume", ORDERS, applications[name])))
            for name in ("team-b/scoring", "team-c/tracker")
        ]
        return DemoOutcome(sandbox.kafka_version, rates, reads, _run_sink(sandbox, outputs["connect"][WORKER], folder))


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="kafka-tenancy-demo-"))
    # After an error it stays, since the message names a log in it.
    try:
        yield folder
    except KeyboardInterrupt:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder)


def _measure_rates(sandbox: Sandbox, applications: dict[str, Settings]) -> list[ClientRate]:
    catalog = load_catalog(project.CATALOG)
    limits = {name: tenant.quota.by_key for name, tenant in catalog.tenants(project.STACK).items()}
    limits[UNLABELLED] = catalog.environment(project.STACK).slow_lane.enforced
    for topic in {topics["consume"] for _, topics in CLIENTS.values()}:
        fill(topic, {**sandbox.client_settings(), "client.id": DEPLOYER_CLIENT_ID})
    rows = []
    for name, (application, topics) in CLIENTS.items():
        settings = applications[application] | ({"client.id": LIBRDKAFKA_CLIENT_ID} if name == UNLABELLED else {})
        for direction, topic in topics.items():
            rows.append((name, TrafficClient(direction, topic, settings, limits[name][QUOTA_KEYS[direction]])))
    achieved = measure([client for _, client in rows])
    return [
        ClientRate(name, client.settings["client.id"], client.direction, client.quota, round(rate))
        for (name, client), rate in zip(rows, achieved, strict=True)
    ]


def _run_sink(sandbox: Sandbox, output: dict[str, Any], folder: Path) -> ConnectTask:
    write_properties(file := folder / "worker.properties", output["settings"])
    worker = ConnectClient(sandbox.start_connect(file, {PASSWORD: output["password"], RACK: RACKS[1]}).url)
    config = output["connectors"][SINK] | {"connector.class": "FileStreamSink", "file": str(folder / "archive.txt")}
    with working("Running a sink connector"):
        worker.put(SINK, config)
        client_ids = groups.await_client_ids(sandbox.client_settings(), f"connect-{SINK}")
        if not client_ids:
            raise TenancyError(f"The task of {SINK} did not start. The worker's log is in {sandbox.folder.logs}")
        return ConnectTask(
            SINK, client_ids[0], _is_rejected(worker, config | {"consumer.override.client.id": "COSTCENTER-2"})
        )


def _is_rejected(worker: ConnectClient, config: Settings) -> bool:
    try:
        worker.put(config["name"], config)
    except ConnectRefusedError as error:
        if error.status != HTTPStatus.BAD_REQUEST:
            raise
        return True
    return False
