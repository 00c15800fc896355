"""`kafka-tenancy drift` against changes made by hand on a real cluster."""

from contextlib import ExitStack

import pytest
from confluent_kafka import Consumer

from kafka_tenancy.clients.connect_api import ConnectClient
from support.commands import apply_catalog, drift, run_command
from support.deployers import scram_login, to_apply, to_preview
from support.journal import Journal
from support.lossy import WRITES, LossyProxy
from support.shared_kafka import Kafka
from support.values import DEFAULT, Acl, entity
from support.waiting import eventually
from support.workers import worker_file

ONE_TENANT = {"environments/dev.yaml": {"cluster": {"brokers": 1}}, "tenants/shop.yaml": {"cost_center": "CC-1"}}
# How often a client connects and refreshes its metadata depends on timing.
CONNECTING = (3, 17, 18, 36, 60)


def errors(findings):
    return sorted((each["rule"], each["file"], each["message"]) for each in findings if each["severity"] == "error")


def assert_errors(findings, *expected):
    """Each is a rule, a file's stem and a part of the message."""
    found = errors(findings)
    for rule, stem, text in expected:
        assert any(each[0] == rule and f"/{stem}." in each[1] and text in each[2] for each in found), (text, found)
    assert len(found) == len(expected), found


def test_changes_by_hand_are_found_without_state_and_refresh_repairs_them(kafka, new_project):
    project, admin = new_project(kafka).with_catalog(), kafka.admin
    project.up()
    no_pulumi = {"PULUMI_BACKEND_URL": None, "PULUMI_CONFIG_PASSPHRASE": None, "KAFKA_TENANCY_PASSWORD_SEED": None}
    assert project.cli("drift", "--env", "dev", env=no_pulumi).stdout == "No findings.\n"

    admin.delete_topics("team-b.scores")
    admin.set_topic_config("team-a.orders", {"retention.ms": "1000"})
    admin.delete_acls(Acl("User:team-c.tracker", "WRITE", "TOPIC", "team-c.clicks"))
    admin.delete_users("team-c.dashboards")
    admin.set_quota(entity(client_id="COSTCENTER-1"), producer_byte_rate=99)
    admin.set_quota(entity(client_id=DEFAULT), consumer_byte_rate=None)
    result = project.cli("drift", "--env", "dev", "--format", "json", env=no_pulumi, fails=True)
    assert result.status == 3
    assert_errors(
        result.json()["findings"],
        ("missing", "team-b", "topic team-b.scores"),
        ("changed", "team-a", "retention.ms is 1000 on the cluster, and 604800000 here"),
        ("missing", "team-c", "allow User:team-c.tracker write topic team-c.clicks"),
        ("missing", "team-c", "credential team-c.dashboards"),
        ("changed", "team-a", "producer_byte_rate is 99"),
        ("missing", "dev", "default-client-id consumer_byte_rate"),
    )

    project.up("--refresh")
    assert drift(project) == (0, [])


def test_a_reader_finds_what_pulumi_cannot_see_and_writes_nothing(kafka, new_project):
    project, admin = new_project(kafka).with_catalog(), kafka.admin
    apply_catalog(project)
    reader = scram_login(kafka, "reader", to_preview("User:reader"))
    admin.create_acls(*to_apply("User:deployer"))
    admin.create_topic("legacy.orders")
    admin.create_acls(Acl("User:legacy", "READ", "TOPIC", "legacy.", "PREFIXED"))
    admin.set_quota(entity(user="legacy"), producer_byte_rate=5000)
    assert drift(project, env=reader)[0] == 0

    admin.create_acls(Acl("User:legacy", "READ", "TOPIC", "team-a", "PREFIXED"))
    admin.set_quota(entity(user="team-b.scoring"), producer_byte_rate=10**9)
    admin.create_topic("team-a.scratch", partitions=90)
    admin.set_topic_config("team-a.customers", {"retention.bytes": "1"})
    project.edit("environments/dev.yaml", "brokers: 1", "brokers: 2")
    journal = Journal(kafka)
    status, findings = drift(project, env=reader)
    assert status == 3
    assert_errors(
        [each for each in findings if each["rule"] != "changed"],
        ("foreign-acl", "team-a", "'allow User:legacy read topic prefixed team-a' reaches into"),
        ("foreign-quota", "team-b", "outranks client-id COSTCENTER-2"),
        ("undeclared-topic", "team-a", "team-a has 6 of 20 topics and 104 of 100 partitions"),
        ("over-budget", "team-a", "104 partitions"),
        ("undeclared-setting", "team-a", "retention.bytes=1"),
        ("broker-count", "dev", "1 broker is up"),
    )
    assert journal.take() == {}

    admin.delete_acls(*(each for each in to_preview("User:reader") if each.name == "*"))
    hidden = run_command(project, "drift", "--env", "dev", env=reader)
    assert (hidden.status, hidden.stdout) == (1, "")
    assert "permission denied" in hidden.stderr


def test_sink_groups_are_judged_by_their_members_client_ids(kafka, new_project):
    project = new_project(kafka).with_catalog()
    apply_catalog(project)
    members = [
        ("connect-team-a.warehouse.orders-archive", "COSTCENTER-1", "classic"),
        ("connect-team-a.warehouse.other", "COSTCENTER-2", "classic"),
        ("connect-rogue", "connector-consumer-rogue-0", "classic" if kafka.kafka_version < "4" else "consumer"),
    ]
    with ExitStack() as stack:
        for group, client_id, protocol in members:
            settings = {"group.id": group, "client.id": client_id, "group.protocol": protocol}
            consumer = stack.enter_context(Consumer(kafka.client_settings() | settings))
            consumer.subscribe(["team-a.orders"])
            eventually(lambda consumer=consumer: consumer.poll(0.1) or consumer.assignment())
        assert_errors(
            drift(project)[1],
            ("connect-client-id", "team-a", "warehouse.other' run with client id 'COSTCENTER-2' from 127.0.0.1"),
            ("connect-client-id", "team-a", "tasks of 'rogue' read topics of team-a"),
        )
        status, findings = drift(project, env=scram_login(kafka, "reader", to_preview("User:reader")))
        assert status == 0
        assert [each["message"] for each in findings if each["rule"] == "unchecked" and "connect-rogue" in str(each)]


@pytest.mark.long
def test_a_real_worker_with_hand_written_settings_is_found(kafka, new_project, tmp_path):
    project = new_project(kafka).with_catalog()
    apply_catalog(project)
    file = worker_file(tmp_path, kafka.bootstrap_servers)
    text = file.read_text().replace("group.id=workers", "group.id=team-a.warehouse")
    login = text[text.index("security.protocol") :].replace("sasl.", "consumer.sasl.")
    file.write_text(f"{text}\nconsumer.{login}")
    with kafka.start_connect(file, {"WORKER_PASSWORD": kafka.state.admin_password}) as worker:
        name = "team-a.warehouse.orders-archive"
        sink = {"connector.class": "FileStreamSink", "topics": "team-a.orders", "file": str(tmp_path / "out")}
        ConnectClient(worker.url).put(name, {"name": name, **sink})
        assert_errors(
            eventually(lambda: drift(project)[1], lambda findings: len(findings) > 1, seconds=60),
            ("connect-client-id", "team-a", "workers of team-a/warehouse run with client id 'connect-"),
            ("connect-client-id", "team-a", f"'connector-consumer-{name}-0'"),
        )


def requests_of_drift(kafka, project):
    with LossyProxy(kafka, lambda _: False) as proxy:
        _, findings = drift(project, env={"KAFKA_TENANCY_BOOTSTRAP_SERVERS": proxy.bootstrap_servers})
    assert proxy.requests.keys().isdisjoint(WRITES)
    assert sum(proxy.requests[key] for key in CONNECTING) < 40
    return findings, {key: count for key, count in proxy.requests.items() if key not in CONNECTING}


def add_tenants(project, numbers):
    for number in numbers:
        tenant = {"cost_center": f"CC-{number}", "quota": {"produce": 10**6}, "topics": {"events": {"retention": "1d"}}}
        project.write(f"tenants/t{number}.yaml", tenant | {"applications": {"app": {"consumes": ["events"]}}})
    apply_catalog(project)


def test_more_tenants_take_no_more_requests(kafka, new_project):
    project = new_project(kafka).with_catalog(ONE_TENANT)
    add_tenants(project, range(2, 4))
    few = requests_of_drift(kafka, project)
    add_tenants(project, range(4, 54))
    assert requests_of_drift(kafka, project) == few
    assert few[0] == []


@pytest.mark.long
def test_one_intruder_is_found_among_50_000_foreign_acls(new_project, tmp_path):
    with Kafka(tmp_path) as kafka:
        project = new_project(kafka).with_catalog(ONE_TENANT)
        add_tenants(project, range(2, 202))
        _, before = requests_of_drift(kafka, project)
        foreign = (Acl(f"User:u{n}", "READ", "TOPIC", f"old{n}.", "PREFIXED") for n in range(50_000))
        kafka.admin.create_acls(*foreign, Acl("User:u7", "WRITE", "TOPIC", "t77.events"))
        findings, after = requests_of_drift(kafka, project)
    assert_errors(findings, ("foreign-acl", "t77", "User:u7 write"))
    assert after == before


@pytest.mark.long
def test_a_cluster_without_an_authorizer(new_project, tmp_path):
    with Kafka(tmp_path, properties={"authorizer.class.name": None}) as kafka:
        project = new_project(kafka).with_catalog(ONE_TENANT)
        assert_errors(drift(project)[1], ("authorizer", "dev", "no authorizer on broker 1"))
        project.edit("environments/dev.yaml", "brokers: 1", "brokers: 1\n  authorizer: false")
        assert drift(project) == (0, [])


@pytest.mark.parametrize("value", ["true", pytest.param("false", marks=pytest.mark.long)])
def test_allow_everyone_is_told_by_its_effect(new_project, tmp_path, value):
    with Kafka(tmp_path, properties={"allow.everyone.if.no.acl.found": value}) as kafka:
        project = new_project(kafka).with_catalog(ONE_TENANT)
        found = ("allow-everyone", "dev", "is set on broker 1")
        assert_errors(drift(project)[1], found)
        reader = scram_login(kafka, "reader", to_preview("User:reader"))
        assert_errors(drift(project, env=reader)[1], *[found] * (value == "true"))
