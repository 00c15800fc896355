"""A real Connect worker, started from the generated file, with a sink and a source at full speed."""

import re
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

import pytest

from kafka_tenancy.clients.connect_api import ConnectRefusedError
from kafka_tenancy.sandbox.groups import await_client_ids
from support.connectors import TenantWorker
from support.offsets import record_counter, settled_rate
from support.records import write_records

QUOTA = 1_500_000
LINE = b"x" * 19_999 + b"\n"
LINES = 40 * QUOTA // len(LINE)
CATALOG = {
    "environments/dev.yaml": {
        "cluster": {"brokers": 1},
        "identity": "client-id",
        "slow_lane": {"produce": "500 kB/s", "consume": "500 kB/s"},
    },
    "tenants/team-a.yaml": {
        "cost_center": "COSTCENTER-1",
        "quota": {"produce": QUOTA, "consume": QUOTA},
        # The sandbox would otherwise trim the backlog.
        "topics": {"backlog": {"config": {"retention.bytes": -1}}, "imported": {}},
        "connect": {
            "warehouse": {"sinks": {"archive": {"topics": ["backlog"]}}, "sources": {"feed": {"topics": ["imported"]}}}
        },
    },
}
AS_TEXT = dict.fromkeys(("key.converter", "value.converter"), "org.apache.kafka.connect.storage.StringConverter")
SINK = {"connector.class": "FileStreamSink", **AS_TEXT}
SOURCE = {"connector.class": "FileStreamSource", "batch.size": "10", **AS_TEXT}
QUOTA_LOGGER = "org.apache.kafka.server.quota.ClientQuotaManager"


@pytest.fixture(scope="module")
def worker(shared_kafka, new_project):
    kafka = shared_kafka.wiped()
    project = new_project(kafka).with_catalog(CATALOG)
    project.up()
    worker = TenantWorker(kafka, project, "team-a/warehouse", project.outputs()["connect"]["team-a/warehouse"])
    yield worker
    worker.process.server.stop(kill=True)


@pytest.fixture(scope="module")
def at_full_speed(shared_kafka, worker, tmp_path_factory):
    """The bytes per second of each connector, and what the broker logged about its quotas meanwhile."""
    feed, archive = (tmp_path_factory.mktemp("files") / name for name in ("feed", "archive"))
    feed.write_bytes(LINE * LINES)
    archive.touch()
    write_records(shared_kafka, {"team-a.backlog": [LINE.rstrip()] * LINES})
    imported = record_counter(shared_kafka, "team-a.imported")
    log = shared_kafka.folder.log("broker-1")
    start = log.stat().st_size
    shared_kafka.admin.set_log_level(QUOTA_LOGGER, "DEBUG")
    try:
        with ThreadPoolExecutor() as pool:
            source = pool.submit(settled_rate, lambda: imported() * len(LINE))
            sink = pool.submit(settled_rate, lambda: archive.stat().st_size)
            worker.run({"feed": SOURCE | {"file": str(feed)}, "archive": SINK | {"file": str(archive)}})
    finally:
        shared_kafka.admin.set_log_level(QUOTA_LOGGER, None)
    # The log may have rolled over.
    logged = log.read_bytes()[start if log.stat().st_size > start else 0 :].decode()
    return {"source": source.result(), "sink": sink.result(), "log": logged}


@pytest.mark.parametrize("connector", ["source", "sink"])
def test_task_settles_at_the_cost_centers_quota(at_full_speed, connector):
    assert at_full_speed[connector] == pytest.approx(QUOTA, rel=0.2)


def test_broker_throttles_the_tasks_under_the_cost_centers_id_and_no_other_client(at_full_speed):
    buckets = set(re.findall(r"Quota violated for sensor \((.*?)\)", at_full_speed["log"]))
    assert buckets == {"Produce-:COSTCENTER-1", "Fetch-:COSTCENTER-1"}


@pytest.mark.usefixtures("at_full_speed")
def test_broker_lists_the_sink_task_under_the_cost_centers_id(shared_kafka):
    assert await_client_ids(shared_kafka.client_settings(), "connect-team-a.warehouse.archive") == ["COSTCENTER-1"]


@pytest.mark.usefixtures("at_full_speed")
def test_sink_task_has_the_rack_of_where_it_runs(worker):
    assert "client.rack = zone-a" in worker.process.log.read_text()


@pytest.mark.usefixtures("at_full_speed")
def test_worker_was_denied_nothing(worker):
    assert worker.complaints() == []


@pytest.mark.parametrize(
    ("connector", "kind", "key"),
    [
        ("archive", SINK, "consumer.override.client.id"),
        # Only with a dead-letter queue has a sink an admin client.
        ("archive", SINK | {"errors.deadletterqueue.topic.name": "team-a.imported"}, "admin.override.client.id"),
        ("feed", SOURCE, "producer.override.client.id"),
    ],
)
def test_connector_that_overrides_the_id_is_rejected(worker, connector, kind, key):
    config = worker.config(connector, kind | {key: "COSTCENTER-2"})

    with pytest.raises(ConnectRefusedError, match=r"'None' policy does not allow 'client\.id'") as refused:
        worker.api.put(config["name"], config)

    assert refused.value.status == HTTPStatus.BAD_REQUEST
    assert not any(key in running for running in worker.api.connectors().values())
