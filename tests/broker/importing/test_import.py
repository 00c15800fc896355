"""`kafka-tenancy import` on a cluster that was built by hand, and adopting what it writes."""

import re
import subprocess

import pytest
import yaml

from kafka_tenancy.cli.main import main
from kafka_tenancy.sandbox.jvm import java_command
from support.commands import apply_catalog, drift, run_command
from support.connectors import TenantWorker
from support.deployers import scram_login, to_preview
from support.imports import raw_bindings
from support.java import JAVA_SOURCES
from support.journal import Journal
from support.records import can_log_in, read_records, write_records
from support.values import DEFAULT, Acl, entity
from support.waiting import eventually

LEDGER = "_kafka_tenancy"
SUBJECT = "User:CN=audit,OU=Data Team,O=Acme"
LOGINS = [
    ("shop-web", "old one", "SCRAM-SHA-512"),
    ("shop-web", "older one", "SCRAM-SHA-256"),
    ("invoicer", "old two", "SCRAM-SHA-256"),
    ("forgotten", "old three", "SCRAM-SHA-512"),
]


def allow(principal, operations, resource, name, *rest, **more):
    return [Acl(principal, operation, resource, name, *rest, **more) for operation in operations.split()]


def build_by_hand(admin):
    admin.create_topic("shop.orders", 3, config={"retention.ms": "604800000", "min.cleanable.dirty.ratio": "1"})
    admin.create_topic("shop.carts", config={"cleanup.policy": "compact,delete", "min.insync.replicas": "2"})
    admin.create_topic("billing_invoices", 2, config={"retention.ms": "-1"})
    for name in ("billing", "team-a.events", "team-lunch", "007", "_schemas"):
        admin.create_topic(name)
    admin.create_acls(
        *allow("User:shop-web", "WRITE DESCRIBE CREATE", "TOPIC", "shop.orders"),
        *allow("User:shop-web", "WRITE", "TRANSACTIONAL_ID", "web.", "PREFIXED"),
        *allow("User:shop-web", "IDEMPOTENT_WRITE", "CLUSTER", "kafka-cluster"),
        *allow("User:invoicer", "WRITE", "TOPIC", "billing_invoices"),
        *allow("User:invoicer", "READ DESCRIBE", "TOPIC", "shop.orders"),
        *allow("User:invoicer", "READ", "GROUP", "invoicing"),
        *allow(SUBJECT, "READ", "TOPIC", "team-a.", "PREFIXED"),
        *allow(SUBJECT, "READ", "GROUP", "*"),
        *allow("User:*", "READ", "TOPIC", "007"),
        *allow("User:*", "ALL", "TOPIC", "shop.", "PREFIXED", "DENY", host="127.0.0.9"),
        *allow("User:ops", "ALTER", "CLUSTER", "kafka-cluster"),
        *allow("User:ops", "READ", "TOPIC", "team", "PREFIXED"),
        *allow("User:ops", "READ", "TOPIC", "logs-*"),
        *allow("User:ops", "CREATE_TOKENS", "USER", "User:invoicer"),
    )
    admin.set_quotas(
        {
            entity(client_id="shop"): {"producer_byte_rate": 1_048_576, "request_percentage": 12.5},
            entity(user="invoicer"): {"consumer_byte_rate": 1_234_567},
            entity(client_id=DEFAULT): {"producer_byte_rate": 5_000_000},
            entity(client_id="batch-*"): {"producer_byte_rate": 1000},
            entity(ip="127.0.0.9"): {"connection_creation_rate": 10},
        }
    )
    admin.set_broker_config({"max.connection.creation.rate": "500"})
    for login in LOGINS:
        admin.set_password(*login)


def read(project, path):
    return yaml.safe_load((project.folder / path).read_text())


def test_adopting_and_letting_go_change_nothing(kafka, new_project):
    build_by_hand(kafka.admin)
    before, journal = kafka.admin.snapshot(), Journal(kafka)
    project = new_project(kafka).with_catalog({"environments/dev.yaml": "cluster: {brokers: 1}\n"})
    report = project.cli("import", "--env", "dev", "--format", "json").json()

    assert report["written"] == [f"tenants/{name}.yaml" for name in ("billing", "shop", "team-a", "unsorted")]
    assert report["changes"] == []
    assert [each["object"] for each in report["left_out"]] == [
        "acl allow User:ops create_tokens user User:invoicer",
        "acl allow User:ops read topic logs-*",
        *("credential admin SCRAM-SHA-256", "credential admin SCRAM-SHA-512"),
        *("credential forgotten SCRAM-SHA-512", "credential shop-web SCRAM-SHA-256"),
        "quota client-id batch-* producer_byte_rate",
        "setting shop.carts min.insync.replicas",
        "topic _schemas",
    ]
    shop, invoicer = (
        read(project, "tenants/shop.yaml"),
        read(project, "tenants/billing.yaml")["applications"]["invoicer"],
    )
    assert "undeclared-setting shop.carts" in shop["waive"]
    assert shop["quota"] == {"produce": "1 MiB/s", "request_percentage": 12.5}
    assert (shop["topics"]["orders"]["retention"], shop["topics"]["orders"]["readers"]) == ("7d", ["billing/invoicer"])
    assert (invoicer["produces"], invoicer["consumes"], invoicer["group"]) == (
        ["invoices"],
        ["shop.orders"],
        "invoicing",
    )
    assert (project.folder / "environments/dev.yaml").read_text() == "cluster: {brokers: 1}\n"

    project.write("environments/dev.yaml", read(project, "environments/dev.yaml") | report["environment"])
    project.cli("check", "--strict")
    assert "None of them will change" in project.preview().output
    project.up()
    ledger = kafka.admin.topics()[LEDGER]
    assert journal.take() == {"topic created": 1, "setting changed": len(ledger.config)}
    assert all(can_log_in(kafka, *login) for login in LOGINS)
    assert drift(project) == (0, [])

    again = run_command(project, "import", "--env", "dev", "--format", "json").json()
    assert (again["written"], again["environment"], again["left_out"]) == ([], {}, report["left_out"])

    for file in report["written"]:
        project.edit(file, "adopt: true", "release: true")
    project.edit("environments/dev.yaml", "platform: adopt", "platform: release")
    project.up()
    project.destroy()
    assert journal.take() == {}
    after = kafka.admin.snapshot()
    del after.topics[LEDGER]
    assert after == before


def test_a_reader_imports_into_a_new_environment_beside_another_repo(kafka, new_project):
    files = {"environments/dev.yaml": "cluster: {brokers: 1}", "tenants/shop.yaml": "{cost_center: C, topics: {a: {}}}"}
    apply_catalog(new_project(kafka, "other").with_catalog(files))
    for name in ("shop.by-hand", "com.acme.pay.in", "com.acme.hr.people"):
        kafka.admin.create_topic(name)
    kafka.admin.set_quota(entity(user="batch"), producer_byte_rate=1_000_000)
    reader = scram_login(kafka, "reader", to_preview("User:reader"))
    project = new_project(kafka).with_catalog({})
    arguments = ("import", "--env", "dev", "--prefix", "com.acme.pay.")

    obstacle = project.folder / "tenants/com-acme-pay.yaml"
    obstacle.mkdir(parents=True)
    refused = run_command(project, *arguments, env=reader)
    assert (refused.status, "Nothing was written" in refused.stderr) == (1, True)
    assert [path for path in project.folder.glob("*/*") if path != obstacle] == []
    obstacle.rmdir()

    result = run_command(project, *arguments, env=reader)
    assert result.status == 0, result.output
    assert "topic shop.by-hand: it lies in the namespace of shop" in result.stdout
    assert {path.stem for path in project.folder.glob("tenants/*")} == {"com-acme-pay", "com-acme-hr"}
    assert read(project, "environments/dev.yaml")["quotas"] == [{"user": "batch", "produce": "1 MB/s"}]
    assert "first" not in (project.folder / "environments/dev.yaml").read_text()
    assert drift(project, env=reader)[0] == 0


def test_what_kafka_acls_and_streams_have_made_imports_as_roles(kafka, new_project, tmp_path):
    for name in ("com.acme.shop.words", "com.acme.bi.counts"):
        kafka.admin.create_topic(name)
    for user, arguments in {
        "web": "--producer --idempotent --topic com.acme.shop.words --transactional-id web-1",
        "counter": "--consumer --topic com.acme.shop.words --group counter",
    }.items():
        kafka.run_tool("AclCommand", "--add", "--allow-principal", f"User:{user}", *arguments.split())
    kafka.admin.create_acls(
        *allow("User:counter", "WRITE DESCRIBE CREATE", "TOPIC", "com.acme.bi.counts"),
        *allow("User:counter", "ALL", "TOPIC", "counter", "PREFIXED"),
    )
    kafka.admin.set_password("counter", "old", "SCRAM-SHA-512")
    (settings := tmp_path / "client.properties").write_text(
        f"bootstrap.servers={kafka.client_settings()['bootstrap.servers']}\napplication.id=counter\n"
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config="
        'org.apache.kafka.common.security.scram.ScramLoginModule required username="counter" password="old";\n'
    )
    write_records(kafka, {"com.acme.shop.words": [b"red"]})
    program = (JAVA_SOURCES / "CountByValue.java", settings, tmp_path, "com.acme.shop.words")
    jars = kafka.state.distribution.jars("streams")
    with subprocess.Popen(java_command(jars, tmp_path / "log", *program, "com.acme.bi.counts"), stdin=subprocess.PIPE):
        eventually(lambda: read_records(kafka, ["com.acme.bi.counts"])["com.acme.bi.counts"], seconds=90)
    before, project = kafka.admin.acls(), new_project(kafka).with_catalog({})
    (teams := tmp_path / "teams.yaml").write_text("shop: {cost_center: CC-1}")

    report = run_command(project, "import", "--env", "dev", "--teams", str(teams), "--format", "json").json()
    assert report["written"] == ["environments/dev.yaml", "tenants/bi.yaml", "tenants/shop.yaml"]
    shop, bi = (read(project, f"tenants/{name}.yaml") for name in ("shop", "bi"))
    assert (shop["cost_center"], shop["applications"]["web"]["produces"]) == ("CC-1", ["words"])
    assert (bi["applications"]["counter"]["streams"], list(bi["topics"])) == (True, ["counts"])
    assert (raw_bindings(project.folder), "waive" in shop | bi) == (0, False)
    assert run_command(project, "check", "--strict").status == 0

    [changelog] = (name for name in kafka.admin.topics() if name.endswith("-changelog"))
    apply_catalog(project, preview=True)
    kafka.admin.delete_topics(changelog)
    kafka.admin.create_topic(changelog, 4)
    apply_catalog(project, preview=True)
    assert (kafka.admin.acls(), drift(project)) == (before, (0, []))


@pytest.mark.long
def test_an_imported_connect_cluster_starts_on_its_own_topics(kafka, new_project):
    internal = {"config": "etl-cfg.configs", "offset": "etl-cfg.offsets", "status": "etl-cfg.status"}
    for name in internal.values():
        kafka.admin.create_topic(name, config={"cleanup.policy": "compact"})
        kafka.admin.create_acls(*allow("User:workers", "READ WRITE", "TOPIC", name))
    kafka.admin.create_acls(*allow("User:workers", "READ", "GROUP", "connect-cluster"))
    before, project = kafka.admin.acls(), new_project(kafka).with_catalog({})
    project.cli("import", "--env", "dev")
    project.edit("tenants/etl-cfg.yaml", "managed: false", "managed: true")
    project.up()
    assert (kafka.admin.acls(), set(kafka.admin.topics())) == (before, {LEDGER, *internal.values()})
    assert project.preview().changes == []

    worker = TenantWorker(kafka, project, "etl-cfg/workers", project.outputs()["connect"]["etl-cfg/workers"])
    try:
        eventually(lambda: read_records(kafka, [internal["config"]])[internal["config"]], seconds=90)
        assert drift(project) == (0, [])
    finally:
        worker.process.server.stop(kill=True)


@pytest.mark.long
def test_the_documented_way_in_from_init_to_an_enforced_slow_lane(kafka, new_project):
    kafka.admin.create_topic("shop.orders")
    kafka.admin.set_quota(entity(client_id="shop"), producer_byte_rate=8_000_000)
    project = new_project(kafka)
    project.remove("Pulumi.yaml")
    assert main(["init", str(project.folder)]) == 0
    for sample in [*project.folder.glob("tenants/*"), *project.folder.glob("environments/*")]:
        sample.unlink()
    project.cli("import", "--env", "dev")
    unasked = {"KAFKA_TENANCY_CONSENT": None}
    project.up(env=unasked)

    exception = {"client_id": "export", "consume": "40 MB/s", "until": "2999-01-01"}
    lane = {"produce": "1 MB/s", "consume": "1 MB/s", "exceptions": [exception]}
    environment = read(project, "environments/dev.yaml")
    project.write("environments/dev.yaml", environment | {"slow_lane": lane | {"mode": "observe"}})
    project.up(env=unasked)
    quotas = kafka.admin.quotas()
    assert quotas[entity(client_id="shop")] == {"producer_byte_rate": 8_000_000}
    assert quotas[entity(client_id=DEFAULT)]["producer_byte_rate"] == 1e12

    project.write("environments/dev.yaml", environment | {"slow_lane": lane})
    token = re.search(r"enforce-slow-lane-\w+", project.preview(env=unasked, fails=True).output)[0]
    project.up(env={"KAFKA_TENANCY_CONSENT": token})
    quotas = kafka.admin.quotas()
    assert quotas[entity(client_id=DEFAULT)] == {"producer_byte_rate": 1e6, "consumer_byte_rate": 1e6}
    assert quotas[entity(client_id="export")] == {"producer_byte_rate": 1e12, "consumer_byte_rate": 40e6}
    assert drift(project) == (0, [])

    project.edit("environments/dev.yaml", "2999", "2001")
    assert {each["rule"] for each in drift(project)[1]} == {"leftover"}
