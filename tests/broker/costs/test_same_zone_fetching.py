"""Three brokers in three racks, and two tenants that differ only in whether their clients know their rack."""

import os
from contextlib import ExitStack, closing

import pytest
from confluent_kafka import Consumer, Producer

from support.connectors import TenantWorker
from support.fetches import bytes_served, requests_logged
from support.offsets import record_counter
from support.waiting import eventually

pytestmark = pytest.mark.long

PARTITIONS, RECORDS_A_WAVE, RECORD_BYTES = 6, 600, 5000
RACK = "zone-b"
RACK_BY_TENANT = {"with": RACK, "without": ""}
KINDS = ("application", "sink", "mirror")
TOPICS = [f"{tenant}.{kind}" for tenant in RACK_BY_TENANT for kind in KINDS]
TENANT = {
    "quota": {"produce": "30 MB/s", "consume": "30 MB/s"},
    "topics": {kind: {"partitions": PARTITIONS} for kind in KINDS},
    "applications": {"reader": {"consumes": ["application"]}},
    "connect": {"hub": {"sinks": {"archive": {"topics": ["sink"]}}, "mirrors": {"copy": {"topics": ["mirror"]}}}},
}
CATALOG = {
    "environments/dev.yaml": {
        "cluster": {"brokers": 3, "replication_factor": 3, "zones": ["zone-a", "zone-b", "zone-c"]},
        "identity": "user-and-client-id",
    },
    **{f"tenants/{name}.yaml": TENANT | {"cost_center": f"CC-{name}"} for name in RACK_BY_TENANT},
}
AS_TEXT = dict.fromkeys(("key.converter", "value.converter"), "org.apache.kafka.connect.storage.StringConverter")


def write_wave(kafka):
    """The same number of bytes to each partition."""
    errors = []
    with closing(Producer(kafka.client_settings() | {"linger.ms": 200})) as producer:
        for topic in TOPICS:
            for index in range(RECORDS_A_WAVE):
                value = os.urandom(RECORD_BYTES // 2).hex()
                producer.produce(topic, value, partition=index % PARTITIONS, on_delivery=lambda e, _: errors.append(e))
        assert producer.flush(60) == 0
    assert not any(errors)


class Clients:
    """A tenant's application, sink and mirror, each with what `kafka-tenancy config` gives it."""

    def __init__(self, kafka, project, outputs, tenant, cleanup):
        self._kafka, self._tenant, rack = kafka, tenant, RACK_BY_TENANT[tenant]
        self._archive = project.write(f"{tenant}.archive", "")
        worker = TenantWorker(kafka, project, f"{tenant}/hub", outputs["connect"][f"{tenant}/hub"], TENANCY_RACK=rack)
        cleanup.callback(worker.process.server.stop, kill=True)
        worker.run(
            {"archive": {"connector.class": "FileStreamSink", "file": str(self._archive), **AS_TEXT}, "copy": {}}
        )

        options = ("--stack", "dev", "--client", "librdkafka", "--format", "json")
        settings = project.cli("config", f"{tenant}/reader", *options, env={"TENANCY_RACK": rack}).json()
        self._consumer = cleanup.enter_context(closing(Consumer(settings | {"auto.offset.reset": "earliest"})))
        self._consumer.subscribe([f"{tenant}.application"])

    def receive_wave(self, number):
        messages = self._consumer.consume(RECORDS_A_WAVE, timeout=60)
        assert [message.error() for message in messages] == [None] * RECORDS_A_WAVE
        records, copies = number * RECORDS_A_WAVE, f"{self._tenant}.copy.{self._tenant}.mirror"
        # The sink flushes its file only now and then, so the last record may be missing from it.
        eventually(lambda: self._archive.stat().st_size, lambda size: size >= (records - 1) * RECORD_BYTES, seconds=60)
        eventually(self._kafka.admin.topics, lambda topics: copies in topics, seconds=60)
        eventually(record_counter(self._kafka, copies), lambda count: count >= records, seconds=60)


@pytest.fixture(scope="module")
def served(shared_kafka3, new_project):
    """The clients read a backlog, and then records that are written while they run."""
    kafka = shared_kafka3.wiped()
    project = new_project(kafka).with_catalog(CATALOG)
    project.up()
    outputs = project.outputs()
    write_wave(kafka)
    with requests_logged(kafka), ExitStack() as cleanup:
        tenants = [Clients(kafka, project, outputs, tenant, cleanup) for tenant in RACK_BY_TENANT]
        for clients in tenants:
            clients.receive_wave(1)
        write_wave(kafka)
        for clients in tenants:
            clients.receive_wave(2)
    return bytes_served(kafka, TOPICS)


def own_share(served, topic):
    by_rack = served[topic]
    print(f"{topic}: {by_rack[RACK] / by_rack.total():.1%} from {RACK}, of {dict(by_rack)}")
    # All that was written must be in the logs, or a share of them would prove nothing.
    assert by_rack.total() == pytest.approx(2 * RECORDS_A_WAVE * RECORD_BYTES, rel=0.02)
    return by_rack[RACK] / by_rack.total()


@pytest.mark.parametrize("kind", KINDS)
def test_client_with_its_rack_fetches_from_that_rack(served, kind):
    assert own_share(served, f"with.{kind}") >= 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_client_without_fetches_a_third_from_there(served, kind):
    assert own_share(served, f"without.{kind}") == pytest.approx(1 / 3, abs=0.05)
