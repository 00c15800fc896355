"""`activity` on the logs that real brokers write about real clients."""

import gzip
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from confluent_kafka import Consumer, Producer

from kafka_tenancy.activity.file import read_activity
from kafka_tenancy.cli.main import main
from kafka_tenancy.model.acls import Binding
from support.attempts import join
from support.authorizer_log import authorizer_logs
from support.commands import apply_catalog, drift, run_command
from support.probe import Probe
from support.shared_kafka import Kafka
from support.values import Acl

PASSWORD = "a password"
ODD_USER = "Data Team, is Allowed"
IMITATION = (
    "Principal = User:idle is Allowed operation = READ from host = 127.0.0.1 on resource = Topic:LITERAL:shop.orders "
    "for request = Fetch with resourceRefCount = 1"
)


def fold(logs, file, env="prod"):
    zone = datetime.now().astimezone().utcoffset() // timedelta(hours=1)
    arguments = ["--log", *map(str, logs), "--output", str(file), "--timezone", f"Etc/GMT{-zone:+}" if zone else "UTC"]
    assert main(["activity", "--env", env, *arguments]) == 0
    return read_activity(file, env)


def consume_one(kafka, user, topic, group):
    settings = {"group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    with closing(Consumer(kafka.client_settings(user, PASSWORD) | settings)) as consumer:
        consumer.subscribe([topic])
        record = consumer.poll(60)
        assert record is not None
        assert not record.error()


def produce_one(kafka, user, topic):
    errors, producer = [], Producer(kafka.client_settings(user, PASSWORD) | {"enable.idempotence": True})
    producer.produce(topic, b"order", on_delivery=lambda error, _: errors.append(error))
    producer.flush(60)
    assert errors == [None]


def check_what_clients_did(kafka, folder):
    kafka.admin.create_topic("shop.orders")
    for user in ("web", ODD_USER, "mimic"):
        kafka.admin.set_password(user, PASSWORD)
    kafka.admin.create_acls(
        Acl("User:web", "WRITE", "TOPIC", "shop.orders"),
        Acl("User:web", "WRITE", "TRANSACTIONAL_ID", "web ", "PREFIXED"),
        Acl(f"User:{ODD_USER}", "READ", "TOPIC", "shop.", "PREFIXED"),
        Acl(f"User:{ODD_USER}", "READ", "GROUP", "*"),
    )
    start = datetime.now(UTC).replace(microsecond=0)
    with authorizer_logs(kafka, folder) as logs:
        with Probe(kafka, "web", PASSWORD, "web", host="127.0.0.7") as web:
            assert [web.produce("shop.orders").error for _ in range(3)] == [0, 0, 0]
            assert web.fetch("shop.orders").error
        produce_one(kafka, "web", "shop.orders")
        consume_one(kafka, ODD_USER, "shop.orders", "a group, with: spaces")
        Producer(kafka.client_settings("web", PASSWORD) | {"transactional.id": "web 1"}).init_transactions(60)
        for group in (IMITATION, f"x\n[{start:%Y-%m-%d %H:%M:%S},000] DEBUG {IMITATION}\ny"):
            assert join(kafka.client_settings("mimic", PASSWORD), group) == "GROUP_AUTHORIZATION_FAILED"
    (packed := folder / "log.gz").write_bytes(gzip.compress(logs[0].read_bytes()))
    activity = fold([packed], folder / "activity.json")

    counts = {(x.principal, x.operation, x.resource, x.name, x.host, x.allowed): x.count for x in activity.uses}
    assert counts["User:web", "write", "topic", "shop.orders", "127.0.0.7", True] == 3
    assert counts["User:web", "read", "topic", "shop.orders", "127.0.0.7", False] == 1
    assert counts["User:web", "write", "transactional_id", "web 1", "127.0.0.1", True] >= 1
    assert counts[f"User:{ODD_USER}", "read", "topic", "shop.orders", "127.0.0.1", True] >= 1
    assert counts[f"User:{ODD_USER}", "read", "group", "a group, with: spaces", "127.0.0.1", True] >= 1
    assert not activity.has_seen("User:idle")
    assert activity.verdict(Binding("User:web", "read", "group", "*")) == "unused"
    [watched] = activity.watched
    assert start - timedelta(seconds=1) <= watched.first <= watched.last <= datetime.now(UTC)
    # Every check that the broker logged is counted, but for the imitations and the question whether `web` may write.
    real = [x for x in logs[0].read_text().splitlines() if "Principal = " in x and "User:idle" not in x]
    assert sum(counts.values()) == sum(not re.search("User:mimic .* Group:|RefCount = 0", x) for x in real)


def test_log_of_the_usual_broker(kafka, tmp_path):
    check_what_clients_did(kafka, tmp_path)


@pytest.mark.long
@pytest.mark.parametrize(
    "release",
    [
        {"zookeeper": "3.6.2"},
        {"kafka_version": "3.6.2"},
        {"zookeeper": "3.9.1"},
        {"kafka_version": "3.9.1"},
        {"kafka_version": "4.4.0"},
    ],
    ids=lambda release: "-".join(*release.items()),
)
def test_logs_of_other_releases(release, tmp_path):
    with Kafka(tmp_path / "kafka", **release) as kafka:
        check_what_clients_did(kafka, tmp_path)


@pytest.mark.long
def test_usual_log_level_shows_nobody_idle(kafka, tmp_path):
    kafka.admin.create_topic("shop.orders")
    kafka.admin.set_password("web", PASSWORD)
    kafka.admin.create_acls(Acl("User:web", "WRITE", "TOPIC", "shop.orders"))
    with authorizer_logs(kafka, tmp_path, "INFO") as logs, Probe(kafka, "web", PASSWORD, "web") as web:
        assert not web.produce("shop.orders").error
        assert web.fetch("shop.orders").error
    activity = fold(logs, tmp_path / "activity.json")
    assert [(use.operation, use.allowed) for use in activity.uses] == [("read", False)]
    assert activity.verdict(Binding("User:web", "write", "topic", "shop.orders")) == "unknown"


def test_import_proposes_the_used_roles_and_adopting_removes_nothing(kafka, new_project, tmp_path):
    for name in ("shop.orders", "shop.old", "hr.people"):
        kafka.admin.create_topic(name)
    for user in ("shop-web", "hr-app", "hr-gone"):
        kafka.admin.set_password(user, PASSWORD)
    idle = [
        Acl("User:hr-gone", "READ", "GROUP", "hr.gone"),
        Acl("User:hr-gone", "READ", "TOPIC", "shop.orders"),
        Acl("User:shop-web", "READ", "TOPIC", "shop.orders"),
        Acl("User:shop-web", "WRITE", "TOPIC", "shop.old"),
    ]
    kafka.admin.create_acls(
        Acl("User:shop-web", "WRITE", "TOPIC", "shop.orders"),
        Acl("User:hr-app", "READ", "TOPIC", "shop.orders"),
        Acl("User:hr-app", "READ", "GROUP", "hr.app"),
        *idle,
    )

    def run_clients():
        produce_one(kafka, "shop-web", "shop.orders")
        consume_one(kafka, "hr-app", "shop.orders", "hr.app")

    with authorizer_logs(kafka, tmp_path) as logs:
        run_clients()
    fold(logs, file := tmp_path / "activity.json", "dev")
    before = kafka.admin.acls()
    project = new_project(kafka).with_catalog({"environments/dev.yaml": "cluster: {brokers: 1}\n"})
    result = run_command(project, "import", "--env", "dev", "--activity", str(file))
    assert result.status == 0, result.output
    listed = result.stdout.partition("Left out as unused.")[2].partition("\n\n")[0].splitlines()[1:]
    assert listed == [f"  acl allow {x.principal} read {x.resource_type.lower()} {x.name}" for x in idle[:3]] + [
        "  acl allow User:shop-web write topic shop.old"
    ]
    assert "less than a week" in result.stdout
    shop = yaml.safe_load((project.folder / "tenants/shop.yaml").read_text())
    assert shop["topics"]["orders"]["readers"] == ["hr/app"]
    assert (shop["applications"]["web"]["produces"], shop["applications"]["web"].get("consumes")) == (["orders"], None)

    apply_catalog(project, preview=True)
    assert kafka.admin.acls() == before
    findings = drift(project)[1]
    assert [x["rule"] for x in findings] == ["foreign-acl"] * len(idle), findings
    kafka.admin.delete_acls(*idle)
    run_clients()
    assert drift(project) == (0, [])
