"""The sandbox's Python API, and the fixtures built on it."""

import psutil
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.sandbox import Sandbox
from kafka_tenancy.sandbox.brokers import know_each_other
from support import java_tools
from support.deployers import connection_to
from support.project import Step, kill_tree
from support.shared_kafka import Kafka
from support.values import DEFAULT, Acl, Snapshot, Topic, entity
from support.waiting import eventually
from support.workers import worker_file

QUOTAS = {
    entity(client_id="cc-1"): {"producer_byte_rate": 10_000_000, "request_percentage": 12.5},
    entity(client_id=DEFAULT): {"consumer_byte_rate": 1_000_000},
    entity(user="alice"): {"controller_mutation_rate": 5},
    entity(user=DEFAULT, client_id="cc-1"): {"producer_byte_rate": 2},
    entity(user="CN=app, O=Acme", client_id=DEFAULT): {"producer_byte_rate": 3},
    entity(ip="127.0.0.2"): {"connection_creation_rate": 7},
}
ACLS = {
    Acl("User:alice", "READ", "TOPIC", "orders.", "PREFIXED"),
    Acl("User:CN=app, O=Acme", "ALTER_CONFIGS", "CLUSTER", "kafka-cluster", "LITERAL", "DENY", "127.0.0.2"),
}


def fill(kafka: Kafka) -> Snapshot:
    kafka.admin.create_topic("orders.new", 2, 1, {"cleanup.policy": "compact,delete"})
    kafka.admin.create_acls(*ACLS)
    kafka.admin.set_quotas(QUOTAS)
    kafka.admin.set_password("alice", "one")
    kafka.admin.set_password("alice", "two", "SCRAM-SHA-256")
    kafka.admin.set_broker_config({"max.connection.creation.rate": "500"})
    kafka.admin.set_broker_config({"max.connections": "900"}, broker=1)
    return Snapshot(
        {"orders.new": Topic(2, 1, {"cleanup.policy": "compact,delete"})},
        ACLS,
        QUOTAS,
        {"alice": {"SCRAM-SHA-256", "SCRAM-SHA-512"}},
        {"": {"max.connection.creation.rate": "500"}, "1": {"max.connections": "900"}},
    )


def listening_hosts(sandbox: Sandbox) -> set[str]:
    servers = [*sandbox.state.brokers.values(), *(worker.server for worker in sandbox.workers)]
    sockets = [socket for server in servers for socket in server.process.net_connections()]
    return {socket.laddr.ip for socket in sockets if socket.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)}


@pytest.mark.long
def test_java_tools_see_what_was_written(kafka):
    written = fill(kafka)

    assert java_tools.quotas(kafka) == written.quotas
    assert java_tools.acls(kafka) == written.acls
    assert java_tools.users(kafka) == written.users
    topic = java_tools.topics(kafka)["orders.new"]
    assert (topic.partitions, topic.replication_factor) == (2, 1)
    assert topic.config["cleanup.policy"] == "compact,delete"


@pytest.mark.parametrize("size", ["kafka", "kafka3"])
def test_wiping_leaves_nothing(size, request):
    kafka = request.getfixturevalue(size)
    written = fill(kafka)
    assert kafka.admin.snapshot() == written

    assert kafka.wiped().admin.snapshot() == Snapshot()


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_only_the_super_user_sees_topics_without_an_acl(kafka, mechanism):
    kafka.admin.create_topic("orders")
    kafka.admin.set_password("alice", "secret", mechanism)

    def visible(settings):
        return AdminClient({**settings, "sasl.mechanism": mechanism}).list_topics(timeout=30).topics

    assert "orders" in visible(kafka.client_settings())
    assert not visible(kafka.client_settings("alice", "secret"))


def test_three_brokers_are_in_three_racks_on_loopback(kafka3):
    assert kafka3.admin.racks() == {1: "zone-a", 2: "zone-b", 3: "zone-c"}
    assert listening_hosts(kafka3) == {"127.0.0.1"}


def test_once_up_each_broker_knows_the_others(kafka3):
    kafka3.stop_broker(2)
    assert not know_each_other(connection_to(kafka3), [1, 2, 3])

    kafka3.start_stopped_brokers()

    assert know_each_other(connection_to(kafka3), [1, 2, 3])


def test_records_outlive_the_active_controller(kafka3):
    kafka3.admin.create_topic("orders")
    producer = Producer(kafka3.client_settings())
    producer.produce("orders", b"kept")
    assert producer.flush(30) == 0
    stopped = kafka3.admin.active_controller()

    kafka3.stop_broker(stopped)
    assert stopped not in kafka3.running_brokers
    eventually(kafka3.admin.active_controller, lambda controller: controller in kafka3.running_brokers)
    kafka3.admin.create_topic("meanwhile", replication_factor=2)
    kafka3.start_stopped_brokers()

    assert kafka3.admin.topics().keys() == {"orders", "meanwhile"}
    with Consumer({**kafka3.client_settings(), "group.id": "reader", "enable.auto.commit": False}) as consumer:
        consumer.assign([TopicPartition("orders", 0, 0)])
        assert consumer.poll(30).value() == b"kept"


def test_connect_worker_runs_on_loopback_whatever_its_file_says(kafka, tmp_path):
    password = {"WORKER_PASSWORD": kafka.state.admin_password}
    with kafka.start_connect(worker_file(tmp_path, kafka.bootstrap_servers), password) as worker:
        assert kafka.workers == [worker]
        assert listening_hosts(kafka) == {"127.0.0.1"}
        assert "workers.configs" in kafka.admin.topics()
    assert not kafka.workers


def test_connect_worker_that_cannot_log_in_says_so(kafka, tmp_path):
    with pytest.raises(TenancyError, match=r"(?s)Authentication failed.*Its log is .*connect-\d+\.log"):
        kafka.start_connect(worker_file(tmp_path, kafka.bootstrap_servers), {"WORKER_PASSWORD": "wrong"})
    assert not kafka.workers


def test_connect_worker_of_another_cluster_is_refused(kafka, tmp_path):
    with pytest.raises(TenancyError, match="not this sandbox"):
        kafka.start_connect(worker_file(tmp_path, kafka.bootstrap_servers + "0"))


def test_extra_listener_and_no_authorizer(tmp_path):
    with Kafka(tmp_path, listeners={"OPEN": "PLAINTEXT"}, properties={"authorizer.class.name": None}) as kafka:
        kafka.admin.create_topic("orders")
        anonymous = AdminClient({"bootstrap.servers": kafka.address("OPEN")})
        assert "orders" in anonymous.list_topics(timeout=30).topics
        broker = kafka.state.brokers[1].process
    assert not broker.is_running()
    assert not kafka.folder.data.exists()


@pytest.mark.parametrize(
    ("setting", "value"), [("num.io.threads", "several"), ("metric.reporters", "no.such.Reporter")]
)
def test_failed_start_gives_the_cause_and_the_log(tmp_path, setting, value):
    sandbox = Sandbox(tmp_path, properties={setting: value})
    with pytest.raises(TenancyError, match=rf"(?s){value}.*Its log is .*broker-1\.log"):
        sandbox.start()
    assert not sandbox.running_brokers
    assert value in sandbox.folder.log("broker-1").read_text()


@pytest.mark.long
def test_project_reports_steps_outputs_and_failures(kafka, new_project):
    project = new_project(kafka).with_program(
        """
        import pulumi

        pulumi.ComponentResource("test:index:Thing", "one")
        pulumi.export("password", pulumi.Output.secret("hunter2"))
        """
    )
    assert Step("create", "Thing", "one") in project.preview().changes
    assert project.up().changes == [Step("create", "Stack", "infra-dev"), Step("create", "Thing", "one")]
    assert project.preview("--refresh").changes == []
    assert project.outputs() == {"password": "hunter2"}
    assert "hunter2" not in str(project.state())

    project.edit("__main__.py", "pulumi.export", "pulumi.misspelt")
    assert "misspelt" in project.up(fails=True).output
    assert Step("delete", "Thing", "one") in project.destroy().changes


@pytest.mark.long
def test_killed_up_leaves_no_process(kafka, new_project):
    project = new_project(kafka).with_program(
        """
        import pathlib, threading

        pathlib.Path("started").touch()
        threading.Event().wait()
        """
    )
    with project.start_up() as up:
        try:
            eventually((project.folder / "started").exists, seconds=120)
            children = psutil.Process(up.pid).children(recursive=True)
        finally:
            kill_tree(up)

    assert len(children) >= 2
    assert psutil.wait_procs(children, timeout=30)[1] == []
    assert "locked" in project.up(fails=True).output
