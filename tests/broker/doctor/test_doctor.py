"""`doctor` on a healthy cluster, and on clusters that are broken in each way that it looks for."""

import json
import shlex
import socket
import subprocess
import time

import msgspec
import pytest
from confluent_kafka import Producer
from kafka.protocol.admin import DescribeQuorumRequest

from kafka_tenancy.cli.main import main
from kafka_tenancy.cluster import msk_secrets
from kafka_tenancy.costs.network.racks import SELECTOR
from kafka_tenancy.sandbox.jars import Distribution
from kafka_tenancy.sandbox.tools import java_home
from support.commands import apply_catalog, run_command
from support.deployers import LEDGER, scram_login, to_apply, to_preview
from support.doctor import doctor, files
from support.fronts import Front
from support.gateway import ALTER_QUOTAS, ALTER_REASSIGNMENTS, Gateway
from support.identities import Authority, TokenServer
from support.java import JAVA_SOURCES
from support.listeners import PRINCIPALS, ManyListeners
from support.msk import CLUSTER, running_msk
from support.secret_stores import closed_address, running_moto, running_vault
from support.shared_kafka import Kafka
from support.values import Acl, Snapshot
from support.waiting import eventually

SERVERS = "KAFKA_TENANCY_BOOTSTRAP_SERVERS"
PREVIEW, APPLY = "preview-permissions", "apply-permissions"
ZONES = ["zone-a", "zone-b", "zone-c"]
GROUPS = {"applications": {"app": {"consumes": ["orders"], "group_config": {"consumer.session.timeout.ms": 50000}}}}
UNUSED = {"tls", "msk-secrets", "connect-workers", "secret-store", "prometheus"}
long = pytest.mark.long


@pytest.fixture
def project(kafka, new_project):
    return new_project(kafka).with_catalog(files())


def address(server):
    return f"127.0.0.1:{server.getsockname()[1]}"


def test_a_healthy_sandbox_passes_and_a_reader_is_told_what_an_apply_lacks(kafka, new_project):
    project = new_project(kafka).with_catalog()

    healthy = doctor(project, "--strict")

    assert (healthy.status, healthy.findings, healthy.skipped) == (0, [], UNUSED)
    assert healthy.detail("version") == f"Kafka {kafka.kafka_version.rpartition('.')[0]}"
    assert healthy.detail("ledger").startswith("absent")
    assert kafka.admin.snapshot() == Snapshot()

    reader = scram_login(kafka, "reader", to_preview("User:reader"))
    result = run_command(project, "doctor", "--env", "dev", env=reader)

    assert result.status == 0
    assert "can preview and cannot apply, since User:reader lacks ALTER, ALTER_CONFIGS on the cluster;" in result.stdout
    assert "--allow-principal User:reader --operation=Create --operation=Write --topic=_kafka_tenancy" in result.stdout
    assert result.stdout.endswith("\n1 warning.\n")


@long
def test_its_commands_give_a_login_with_nothing_all_that_an_apply_needs(kafka, new_project):
    project = new_project(kafka).with_catalog(files(GROUPS))
    login = scram_login(kafka, "o'ps", set())

    report = doctor(project, env=login)

    assert (report.status, report.faults) == (1, {PREVIEW: "error", APPLY: "warning"})
    assert {"ledger", "follower-fetching", "authorizer"} <= report.skipped
    for command in report.steps[PREVIEW]["commands"] + report.steps[APPLY]["commands"]:
        kafka.run_tool("AclCommand", *shlex.split(command)[5:])
    eventually(lambda: doctor(project, env=login).findings, lambda findings: not findings)
    project.environment |= login
    apply_catalog(project, preview=True)
    assert doctor(project, "--strict").detail("ledger") == "1 of 1 replica in sync, 1 claim"


@long
def test_it_names_exactly_the_one_permission_that_is_missing(kafka, new_project):
    project = new_project(kafka).with_catalog(files(GROUPS))
    grants = to_apply("User:ci") | {Acl("User:ci", "ALTER_CONFIGS", "GROUP", "*")}
    login = scram_login(kafka, "ci", grants)
    assert doctor(project, "--strict", env=login).status == 0
    cases = [
        (Acl("User:ci", "DELETE", "TOPIC", "*"), APPLY, "lacks DELETE on topic shop.*. "),
        (Acl("User:ci", "WRITE", "TOPIC", LEDGER), APPLY, f"lacks WRITE on topic {LEDGER}. "),
        (Acl("User:ci", "READ", "TOPIC", LEDGER), PREVIEW, f"lacks READ on topic {LEDGER}. "),
        # With this go DESCRIBE and the broker's list, but ALTER_CONFIGS is still found.
        (Acl("User:ci", "ALTER", "CLUSTER", "kafka-cluster"), APPLY, "lacks ALTER on the cluster. "),
        (Acl("User:ci", "ALTER_CONFIGS", "GROUP", "*"), APPLY, "lacks ALTER_CONFIGS on group shop.app. "),
    ]
    for acl, step, text in cases:
        kafka.admin.delete_acls(acl)
        assert text in doctor(project, env=login).says(step)
        kafka.admin.create_acls(acl)

    kafka.admin.create_acls(Acl("User:*", "ALTER", "TOPIC", "shop.orders", permission="DENY"))
    denied = doctor(project, "--strict", env=login)
    assert (denied.status, denied.faults) == (1, {APPLY: "warning"})
    assert "First remove `deny User:* alter topic shop.orders`" in denied.says(APPLY)


@long
def test_calls_that_are_not_offered_and_a_service_that_it_is_not(kafka, project):
    with Gateway(kafka, hides=[ALTER_QUOTAS, ALTER_REASSIGNMENTS]) as gateway:
        report = doctor(project, env=gateway.variables)
    assert report.faults == {"calls": "error"}
    assert "does not offer AlterClientQuotas, which quota " in report.says("calls")
    assert "cannot change a replication factor" in report.says("calls")

    for service, text in [("redpanda", "its cluster id"), ("warpstream", "it offers "), ("automq", "elasticstream")]:
        project.with_catalog(files(cluster={"service": service}))
        assert text in doctor(project).says("service")


@long
def test_an_advertised_address_and_a_bootstrap_address_that_are_down(kafka, project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with Gateway(kafka, advertises=closed.getsockname()[1]) as gateway:
            report = doctor(project, env=gateway.variables)
        assert report.faults == {"advertised": "error"}
        assert f"Broker 1 cannot be used at the address that it advertises, {address(closed)}" in report.says(
            "advertised"
        )
        assert report.steps["login"]["status"] == report.steps["pulumi"]["status"] == "ok"

        report = doctor(project, env={SERVERS: f"{address(closed)},{kafka.bootstrap_servers}"})
        assert (report.status, report.faults, report.skipped) == (0, {"tcp": "warning"}, UNUSED)


def write_to_ledger(sandbox, key, value):
    producer = Producer(sandbox.client_settings() | {"log_level": 0})
    producer.produce(LEDGER, value, key)
    assert producer.flush(30) == 0


@long
def test_a_ledger_that_is_not_compacted_damaged_or_newer(kafka, project):
    kafka.admin.create_topic(LEDGER)
    write_to_ledger(kafka, "claim/other/prod", b"{")

    report = doctor(project)

    assert (report.status, report.faults) == (1, {"ledger": "error"})
    assert "is not compacted" in report.says("ledger")
    assert "claim/other/prod is damaged" in report.says("ledger")

    kafka.admin.set_topic_config(LEDGER, {"cleanup.policy": "compact"})
    write_to_ledger(kafka, "claim/other/prod", json.dumps({"format": 99}))
    [finding] = doctor(project).findings
    assert "has format 99" in finding["message"]


@long
def test_a_worker_that_is_down(kafka, project):
    with Front() as front:
        tenant = {"connect": {"etl": {"url": front.url}}}
        project.with_catalog(files(tenant, connect_urls={front.url: "shop"}))
        report = doctor(project)
    assert (report.status, report.faults) == (0, {"connect-workers": "warning"})
    assert [finding["file"] for finding in report.findings] == ["tenants/shop.yaml"]


@long
def test_three_brokers_against_their_zones_their_count_and_the_ledgers_replicas(kafka3, new_project):
    project = new_project(kafka3).with_catalog(files(cluster={"brokers": 3, "zones": ZONES}))
    assert doctor(project, "--strict").status == 0

    kafka3.admin.create_topic(LEDGER, 1, 1, {"cleanup.policy": "compact"})
    project.with_catalog(files(cluster={"brokers": 2, "zones": ["eu-1", "eu-2"]}))
    report = doctor(project)
    assert report.faults == {"broker-count": "error", "racks": "warning", "ledger": "warning"}
    assert "Write `zones: [zone-a, zone-b, zone-c]`" in report.says("racks")
    assert "has only 1 replica" in report.says("ledger")

    kafka3.admin.delete_topics(LEDGER)
    kafka3.admin.create_topic(LEDGER, 1, 3, {"cleanup.policy": "compact", "min.insync.replicas": "3"})
    project.with_catalog(files(cluster={"brokers": 3, "zones": ZONES}))
    kafka3.stop_broker(3)
    report = eventually(lambda: doctor(project), lambda report: "advertised" not in report.faults)
    assert report.faults == {"tcp": "warning", "broker-count": "error", "ledger": "error"}
    assert "2 of 3 replicas in sync, too few to take a write. Start broker 3" in report.says("ledger")


def log_end(sandbox):
    request = DescribeQuorumRequest(topics=[("__cluster_metadata", [(0,)])])
    return sandbox.admin.send(request).topics[0].partitions[0].high_watermark


@long
def test_it_adds_nothing_to_the_metadata_log_of_an_open_cluster_without_racks(tmp_path, new_project):
    properties = {
        # An idle controller would write a record every half second.
        "metadata.max.idle.interval.ms": "0",
        "allow.everyone.if.no.acl.found": "true",
        "broker.rack": None,
        SELECTOR: None,
    }
    with Kafka(tmp_path, properties=properties) as sandbox:
        project = new_project(sandbox).with_catalog(files(GROUPS, cluster={"zones": ZONES[:2]}))
        # Each of these may create or alter what it may not describe, and so is asked with the validate-only calls.
        hidden = [("TOPIC", "shop.orders"), ("TOPIC", LEDGER), ("CLUSTER", "kafka-cluster")]
        blind = scram_login(
            sandbox, "blind", {Acl("User:blind", "DESCRIBE", *each, permission="DENY") for each in hidden}
        )
        sandbox.admin.create_acls(*(Acl("User:blind", "ALL", *each) for each in hidden))
        stranger = scram_login(sandbox, "stranger", set())
        before = log_end(sandbox)

        admin, as_blind, as_stranger = (doctor(project, env=login) for login in ({}, blind, stranger))

        assert log_end(sandbox) == before
        sandbox.admin.create_topic("written")
        assert log_end(sandbox) > before
    assert admin.faults == {"authorizer": "error", "racks": "warning", "follower-fetching": "warning"}
    assert "allow.everyone.if.no.acl.found is set on broker 1" in admin.says("authorizer")
    assert "CREATE" not in as_blind.says(APPLY)
    assert "CREATE on topic shop.orders" in as_stranger.says(APPLY)
    assert "prefixed" not in str(as_stranger.steps), "that would close the tenant's other topics"


@long
def test_a_cluster_without_an_authorizer_whose_policy_forbids_the_ledger(tmp_path, new_project):
    jars, source = Distribution.choose(None).jars("broker") / "*", JAVA_SOURCES / "TopicRules.java"
    subprocess.run([java_home() / "bin/javac", "-proc:none", "-cp", jars, "-d", tmp_path, source], check=True)
    (rules := tmp_path / "rules").write_text("name=[a-z].*")
    properties = {"authorizer.class.name": None, "create.topic.policy.class.name": "TopicRules"}
    options = ["-cp", f"{jars}:{tmp_path}", f"-Dtopic.rules={rules}"]
    with Kafka(tmp_path / "kafka", properties=properties, java_options=options) as sandbox:
        project = new_project(sandbox).with_catalog(files())
        report = doctor(project)
        assert report.faults == {"authorizer": "error", "ledger": "error"}
        assert "The rule on name forbids '_kafka_tenancy'" in report.says("ledger")
        assert "Set authorizer.class.name=org.apache.kafka.metadata." in report.says("authorizer")

        rules.write_text("")
        project.with_catalog(files(cluster={"authorizer": False}))
        assert doctor(project, "--strict").status == 0


@long
def test_each_login_passes_and_each_wrong_one_fails_at_its_own_step(tmp_path, new_project):
    authority, stranger = Authority(tmp_path / "acme"), Authority(tmp_path / "stranger")
    with TokenServer(authority) as tokens, ManyListeners(tmp_path, authority, tokens) as broker:
        project = new_project(broker).with_catalog(files({"applications": {}}))
        project.environment = {key: value for key, value in project.environment.items() if "_TENANCY_" not in key}
        broker.admin.create_acls(*(acl for principal in set(PRINCIPALS.values()) for acl in to_apply(principal)))

        def report(login, **changes):
            fields = msgspec.to_builtins(broker.connection(login, **changes))
            started = time.monotonic()
            found = doctor(project, env={f"KAFKA_TENANCY_{key.upper()}": value for key, value in fields.items()})
            assert time.monotonic() - started < 15
            assert "wrong-secret" not in str(found)
            return found

        assert {login: report(login).findings for login in PRINCIPALS} == {login: [] for login in PRINCIPALS}
        by_name = broker.address("TLS").replace("127.0.0.1", "localhost")
        cases = [
            (report("tls", ssl_ca_file=stranger.file), "tls", "is not trusted. Set ssl_ca_file"),
            (report("tls", bootstrap_servers=by_name), "tls", "Hostname mismatch"),
            (report("tls", bootstrap_servers=broker.address("OPEN")), "tls", "security_protocol to PLAINTEXT"),
            (report("tls", bootstrap_servers=broker.address("MUTUAL")), "login", "wants a client certificate"),
            (report("plaintext", bootstrap_servers=broker.address("TLS")), "login", "security_protocol to SSL"),
            (report("plaintext", bootstrap_servers=broker.bootstrap_servers), "login", "to SASL_PLAINTEXT"),
            (report("plain", bootstrap_servers=broker.address("TLS")), "login", "takes no SASL login"),
            (report("scram-512", sasl_password="wrong-secret"), "login", "refused the SCRAM-SHA-512 login"),
            (report("oauth", oauth_scope="other"), "login", "refused the token"),
            (report("oauth", sasl_password="wrong-secret"), "settings", "gave no token"),
        ]
    assert [(each.findings, text) for each, step, text in cases if text not in each.says(step)] == []
    assert [each.faults for each, _, _ in cases] == [{step: "error"} for _, step, _ in cases]
    assert cases[-1][0].steps["tls"]["status"] == "ok", "a missing token does not hide the steps below it"


@long
def test_a_prometheus_that_scrapes_this_cluster_or_another(tmp_path, new_project):
    with Kafka(tmp_path, prometheus=True) as sandbox:
        project = new_project(sandbox).with_catalog(files())
        report = eventually(lambda: doctor(project), lambda report: not report.findings)
        assert report.detail("prometheus") == f"{sandbox.prometheus_url}, with 1 broker"

        project.with_catalog(files(prometheus={"labels": {"job": "another"}}))
        report = doctor(project)
    assert (report.status, report.faults) == (0, {"prometheus": "warning"})
    assert 'brokerstate{job="another"} for 0 brokers' in report.says("prometheus")


@long
def test_a_vault_whose_token_may_write_or_may_not(kafka, project, tmp_path):
    project.with_catalog(files(secrets={"store": "vault"}))
    reader = scram_login(kafka, "reader", to_preview("User:reader"))
    with running_vault(tmp_path) as vault:
        reads = vault.wiped().login('path "secret/*" { capabilities = ["read"] }')
        good, bad, previewing = (doctor(project, env=each) for each in (vault.admin, reads, reads | reader))
        assert vault.paths() == set()
    assert (good.faults, good.steps["secret-store"]["status"]) == ({}, "ok")
    assert bad.faults == {"secret-store": "error"}
    assert "lacks create, update on secret/data/kafka/dev/shop/app" in bad.says("secret-store")
    assert (previewing.status, previewing.faults) == (0, {APPLY: "warning", "secret-store": "warning"})


@long
def test_a_secrets_manager_that_takes_the_login_denies_it_or_is_down(kafka, project):
    project.with_catalog(files(secrets={"store": "aws"}))

    with running_moto() as moto, closed_address() as closed:
        policies = [
            run_command(project, "config", *name, "--env", "dev", "--format", "secrets-policy").stdout
            for name in ([], ["shop"])
        ]
        deployer, tenant = map(moto.wiped().login, policies)
        stranger = moto.login(policies[0].replace("/dev/", "/prod/"))
        logins = deployer, tenant, stranger, deployer | {"AWS_ENDPOINT_URL": closed}
        good, reading, denied, down = (doctor(project, env=each) for each in logins)
        assert moto.paths() == set()
    assert (good.faults, reading.faults) == ({}, {})
    assert "Only a write shows if they may write" in reading.detail("secret-store")
    assert denied.faults == down.faults == {"secret-store": "error"}
    assert "denies DescribeSecret" in denied.says("secret-store")
    assert "Could not reach AWS Secrets Manager" in down.says("secret-store")


@long
@pytest.mark.parametrize("version", ["3.9.1", "2.8.2"])
def test_three_brokers_on_zookeeper(tmp_path, new_project, version):
    with Kafka(tmp_path, brokers=3, zookeeper=version) as sandbox:
        project = new_project(sandbox).with_catalog(files(cluster={"brokers": 3, "zones": ZONES}))
        creator = scram_login(sandbox, "creator", {Acl("User:creator", "CREATE", "TOPIC", "shop.orders")})
        before = sandbox.admin.snapshot()
        healthy, lacking = doctor(project), doctor(project, env=creator)
        assert sandbox.admin.snapshot() == before
    assert (healthy.findings, healthy.skipped) == ([], UNUSED)
    assert "ZooKeeper" in healthy.detail("version")
    assert lacking.faults == {PREVIEW: "error", APPLY: "warning"}
    assert "ALTER, ALTER_CONFIGS, CREATE, DELETE on topic shop.scratch" in lacking.says(APPLY)
    assert "ALTER, ALTER_CONFIGS on topic shop.orders" in lacking.says(APPLY)


@long
def test_a_new_repo_passes_on_the_sandbox_before_and_after_its_first_apply(kafka, new_project):
    project = new_project(kafka)
    project.remove("Pulumi.yaml")
    assert main(["init", str(project.folder)]) == 0
    assert doctor(project).findings == []
    apply_catalog(project)
    assert doctor(project).findings == []


@long
def test_an_imitated_msk_with_its_secrets_and_its_open_default(kafka, project):
    with running_moto() as moto, running_msk(moto) as msk:
        msk.wiped().add_by_hand("AmazonMSK_old", "old", "password")
        project.with_catalog(files(cluster=CLUSTER, clients={"sasl_mechanism": "SCRAM-SHA-512"}))
        reader = scram_login(kafka, "reader", to_preview("User:reader"))
        reports = []
        for login in (msk.deployer, msk.reader | reader, msk.login(["kms:DescribeKey"]) | reader):
            msk_secrets._opened.cache_clear()
            reports.append(doctor(project, env=login))
        msk.kms.disable_key(KeyId=msk.key)
        msk_secrets._opened.cache_clear()
        assert "has KeyState Disabled" in doctor(project, env=msk.deployer).says("msk-secrets")
    unable_to_tell, good, denied = reports
    assert "the cluster's MSK configuration" in unable_to_tell.says("authorizer")
    assert good.faults == {APPLY: "warning"}
    assert good.detail("msk-secrets").startswith("1 of 1,000 logins")
    assert "ListScramSecrets" in denied.says("msk-secrets")
