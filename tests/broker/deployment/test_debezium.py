"""Real Debezium on a real PostgreSQL, and a sink in another tenant, both deployed by `pulumi up`.

Each has its own worker. A new table becomes a topic under `creates`, the sink reads it through a grant, and `drift`
stays clean. The slow lane is 100 kB/s, far below both rates.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from support.connectors import TenantWorker, await_states, changed_stacks, drift_findings
from support.debezium import plugin_path, postgresql
from support.fronts import Front
from support.offsets import record_counter, settled_rate
from support.records import read_records
from support.waiting import eventually

pytestmark = pytest.mark.long

PASSWORD = "s3cret-of-the-database"
PRODUCE, CONSUME, SLOW_LANE = 1_500_000, 750_000, 100_000
ROW = 20_000
ROWS = 50 * PRODUCE // ROW
TOPIC = "shop.pg.public.orders"
AS_TEXT = dict.fromkeys(("key.converter", "value.converter"), "org.apache.kafka.connect.storage.StringConverter")


def catalog(shop_url, hr_url, port, archive):
    debezium = {
        "creates": ["pg.*"],
        "class": "io.debezium.connector.postgresql.PostgresConnector",
        "config": {
            "topic.prefix": "shop.pg",
            "plugin.name": "pgoutput",
            "database.hostname": "127.0.0.1",
            "database.port": port,
            "database.dbname": "postgres",
            "database.user": "postgres",
            "database.password": "${env:TENANCY_DB_PASSWORD}",
            # The sandbox would otherwise trim the backlog.
            "topic.creation.default.retention.bytes": -1,
        },
    }
    sink = {"topics": ["shop.pg.*"], "class": "FileStreamSink", "config": {"file": str(archive), **AS_TEXT}}
    return {
        "environments/dev.yaml": {
            "cluster": {"brokers": 1},
            "identity": "client-id",
            "slow_lane": {"produce": SLOW_LANE, "consume": SLOW_LANE},
            "connect_urls": {shop_url: "shop", hr_url: "hr"},
        },
        "tenants/shop.yaml": {
            "cost_center": "CC-1",
            "quota": {"produce": PRODUCE, "consume": 3 * CONSUME},
            "grants": [{"topics": "pg.*", "readers": ["hr/etl"]}],
            "connect": {"cdc": {"url": shop_url, "sources": {"pg": debezium}}},
        },
        "tenants/hr.yaml": {
            "cost_center": "CC-2",
            "quota": {"produce": PRODUCE // 3, "consume": CONSUME},
            "connect": {"etl": {"url": hr_url, "sinks": {"archive": sink}}},
        },
    }


@pytest.fixture(scope="module")
def world(shared_kafka, new_project, tmp_path_factory):
    kafka, archive = shared_kafka.wiped(), tmp_path_factory.mktemp("files") / "archive"
    archive.touch()
    with postgresql(PASSWORD) as database, Front() as shop, Front() as hr:
        project = new_project(kafka).with_catalog(catalog(shop.url, hr.url, database.port, archive))
        project.up()
        outputs, plugins = project.outputs()["connect"], f"plugin.path={plugin_path()}\n"
        source = TenantWorker(kafka, project, "shop/cdc", outputs["shop/cdc"], plugins, TENANCY_DB_PASSWORD=PASSWORD)
        # A sink looks for new topics under its prefix only every five minutes otherwise.
        sink = TenantWorker(kafka, project, "hr/etl", outputs["hr/etl"], "consumer.metadata.max.age.ms=1000\n")
        try:
            shop.open(source.process.url)
            hr.open(sink.process.url)
            project.up()
            await_states(source.process.url, {"shop.cdc.pg": "RUNNING"})
            await_states(sink.process.url, {"hr.etl.archive": "RUNNING"})
            eventually(lambda: database.sql("select active from pg_replication_slots"), lambda text: text == "t\n")
            assert TOPIC not in kafka.admin.topics()

            database.sql("create table orders (id int primary key, body text)")
            database.sql(f"insert into orders select n, repeat('x', {ROW}) from generate_series(1, {ROWS}) n")
            eventually(kafka.admin.topics, lambda topics: TOPIC in topics, seconds=60)
            written = record_counter(kafka, TOPIC)
            with ThreadPoolExecutor() as pool:
                rates = {
                    "source": pool.submit(settled_rate, lambda: written() * ROW),
                    "sink": pool.submit(settled_rate, lambda: archive.stat().st_size),
                }
            yield SimpleNamespace(kafka=kafka, project=project, archive=archive, rates=rates, workers=(source, sink))
        finally:
            for worker in (source, sink):
                worker.process.server.stop(kill=True)


def test_a_new_table_reaches_the_other_tenants_sink(world):
    with world.archive.open() as lines:
        change = json.loads(lines.readline())
    assert (change["source"]["table"], change["after"]) == ("orders", {"id": 1, "body": "x" * ROW})


@pytest.mark.parametrize(("connector", "quota"), [("source", PRODUCE), ("sink", CONSUME)])
def test_each_runs_at_its_own_cost_centers_rate(world, connector, quota):
    rate = world.rates[connector].result()
    print(f"{connector}: {rate:.0f} B/s of {quota}")
    assert rate == pytest.approx(quota, rel=0.2)


def test_nothing_was_denied(world):
    denials = [line for worker in world.workers for line in worker.complaints() if "authorization" in line.lower()]
    assert denials == []


def test_drift_stays_clean_and_no_stack_changes(world):
    assert (drift_findings(world.project), changed_stacks(world.project)) == ([], {})


def test_the_password_is_in_neither_the_state_nor_the_ledger(world):
    state = world.project.pulumi("stack", "export", "--show-secrets").stdout
    ledger = b"".join(read_records(world.kafka, ["_kafka_tenancy"])["_kafka_tenancy"]).decode()
    assert "shop.cdc.pg" in ledger
    assert PASSWORD not in state + ledger


def test_the_preview_has_debezium_try_the_database(world):
    world.project.edit("tenants/shop.yaml", "database.dbname: postgres", "database.dbname: nowhere")
    try:
        result = world.project.cli("preview", "--stateless", "--stack", "dev", "--format", "json", fails=True)
    finally:
        world.project.edit("tenants/shop.yaml", "database.dbname: nowhere", "database.dbname: postgres")
    [error] = result.json()["previews"][0]["errors"]
    assert 'database "nowhere" does not exist' in error
