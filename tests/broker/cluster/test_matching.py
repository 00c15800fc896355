"""Names as a real authorizer and a real SCRAM login match them, and what only the cluster can refuse."""

import json
import subprocess

import pytest
from confluent_kafka.admin import AdminClient, ConfigResource

from kafka_tenancy.claims.specs import AclSpec, NamespaceSpec
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.model.hosts import normal_host
from kafka_tenancy.model.releases import Release
from kafka_tenancy.model.settings import TOPIC_SETTINGS, UNLISTED
from kafka_tenancy.model.subjects import normal_subject
from kafka_tenancy.model.topics import Topic
from kafka_tenancy.sandbox.jars import Distribution
from kafka_tenancy.sandbox.tools import java_home
from support.claim_requests import claim_request
from support.commands import apply_catalog, run_command
from support.deployers import apply, connection_to
from support.java import JAVA_SOURCES
from support.previews import preview_catalog, read_only_login
from support.probe import Probe
from support.records import can_log_in
from support.shared_kafka import Kafka
from support.values import Acl
from support.waiting import eventually

DENIED = 29
READ = {"principal": "User:ann", "operations": ["read"], "resource": "topic", "name": "shop.orders"}
TWO_PHASE = READ | {"operations": ["two_phase_commit"], "resource": "transactional_id", "name": "shop.tx"}


def shop(project, **keys):
    tenant = {"cost_center": "CC-1", "topics": {"orders": {}}} | keys
    return project.with_catalog({"environments/dev.yaml": {"cluster": {"brokers": 1}}, "tenants/shop.yaml": tenant})


def may_read(kafka, host):
    with Probe(kafka, "ann", "secret", "probe", host) as probe:
        return probe.fetch("shop.orders").error != DENIED


def as_json(project, *arguments):
    return json.loads(run_command(project, *arguments, "--env", "dev", "--format", "json").stdout)


def explained(project, *options):
    answer = as_json(project, "explain", "--topic", "shop.orders", "--user", "ann", *options)
    return {row["host"]: "read" in row["operations"] for row in answer["access"]}, "\n".join(answer["notes"])


def refusals(kafka, project):
    outcome = preview_catalog(project, read_only_login(kafka))
    assert outcome.errors == []
    return {(refusal.tenant, refusal.item): refusal.message for refusal in outcome.refusals}


def test_subjects_and_addresses_are_spelt_as_java_prints_them():
    subjects = [
        *("CN=app, OU=Data Team,  O=Acme", "cn=App;s=Ontario;dc=example;uid=7", 'CN=a,O="Acme, Inc."', "CN=a=b#c"),
        *("CN=zo\\C3\\AB,O=zoë", "EMAILADDRESS=a@b.c, CN=*.b.c", "2.5.4.3=app,2.5.4.5=#130141", "CN=\\ a  b\\ ,L=x/y"),
    ]
    hosts = ["2001:db8::7", "2001:DB8:0:0:1::0A", "::1", "::ffff:10.0.0.7", "::ffff:a00:7", "::10.0.0.7", "[fd00::]"]
    lines = [*(f"subject {each}" for each in subjects), *(f"address {each}" for each in hosts)]
    command = [java_home() / "bin/java", JAVA_SOURCES / "PrintNames.java"]
    printed = subprocess.run(command, input="\n".join(lines), capture_output=True, encoding="utf-8", check=True).stdout
    assert printed.splitlines() == [*map(normal_subject, subjects), *map(normal_host, hosts)]


def test_a_binding_that_never_matched_is_replaced_by_one_that_does(kafka, new_project):
    project = shop(
        new_project(kafka),
        acls=[READ, READ | {"principal": "user:ann", "permission": "deny", "host": "::ffff:127.0.0.2"}, TWO_PHASE],
    )
    owner = project.folder.joinpath("Pulumi.yaml").read_text().split()[-1]
    project.edit("Pulumi.yaml", owner, "infra-id")
    as_stored = ["allow User:ann read topic shop.orders", "deny user:ann read topic shop.orders from ::ffff:127.0.0.2"]
    spec = AclSpec(tenant="shop", bindings=dict.fromkeys(as_stored, True))
    names = NamespaceSpec(tenant="shop", prefix="shop.", topics={"shop.orders": Topic(partitions=1)})
    earlier = Deployment(connection_to(kafka), print)
    with earlier.session, pytest.MonkeyPatch.context() as patch:
        # The release that wrote it had no such check.
        patch.setattr("kafka_tenancy.model.brokers.BrokerTraits.never_matches", lambda *_: None)
        apply(earlier, claim_request("infra", names, spec, stack="dev"))
    kafka.admin.set_password("ann", "secret")
    access, notes = explained(project, "--live")
    assert access == {"*": True}
    assert "from ::ffff:127.0.0.2` has no effect" in notes
    assert may_read(kafka, "127.0.0.2")

    apply_catalog(project)
    assert {(acl.principal, acl.operation, acl.host) for acl in kafka.admin.acls()} == {
        ("User:ann", "READ", "*"),
        ("User:ann", "READ", "127.0.0.2"),
        ("User:ann", "TWO_PHASE_COMMIT", "*"),
    }
    assert (may_read(kafka, "127.0.0.1"), may_read(kafka, "127.0.0.2")) == (True, False)
    assert explained(project)[0] == explained(project, "--live")[0] == {"*": True, "127.0.0.2": False}


def test_only_names_in_ascii_can_log_in_with_scram(kafka):
    for user, works in {"a b,c": True, 'q"\\:%': True, "zoë": False}.items():
        kafka.admin.set_password(user, "secret")
        assert can_log_in(kafka, user, "secret") == works, user


def test_what_this_broker_never_matches_is_refused_and_not_imported(kafka, new_project):
    project = shop(new_project(kafka), acls=[READ | {"host": "10.0.0.0/8"}, READ | {"principal": "Group:ops"}])
    found = refusals(kafka, project)
    assert "takes Kafka 4.4" in found["shop", "acl allow User:ann read topic shop.orders from 10.0.0.0/8"]
    assert "'Group' never matches" in found["shop", "acl allow Group:ops read topic shop.orders"]

    kafka.admin.set_password("ann", "secret")
    kafka.admin.create_topic("shop.orders")
    principals = ("Group:ann", "user:ann", "User:CN=a, O=b")
    kafka.admin.create_acls(
        *(Acl("User:ann", "READ", "TOPIC", "shop.orders", host=host) for host in ("127.0.0.0/8", "localhost", "::1")),
        *(Acl(principal, "READ", "TOPIC", "shop.orders") for principal in principals),
    )
    assert not may_read(kafka, "127.0.0.1")
    access = as_json(project, "explain", "--topic", "shop.orders", "--live")["access"]
    assert [row["principal"] for row in access] == ["User:reviewer"]
    project.remove("tenants/shop.yaml")
    left_out = [each for each in as_json(project, "import")["left_out"] if "read topic shop.orders" in each["object"]]
    assert ["never match" in each["reason"] for each in left_out] == [True] * 6


def test_settings_and_names_that_only_the_cluster_can_refuse(kafka, new_project):
    project = shop(new_project(kafka))
    apply_catalog(project)
    kafka.admin.create_topic("shop_a.b")
    kafka.admin.set_topic_config("shop.orders", {"max.compaction.lag.ms": "1000"})
    topics = {
        "orders": {"config": {"min.compaction.lag.ms": 2000}},
        "small": {"config": {"segment.bytes": 100_000}},
        "old": {"config": {"message.format.version": "2.8"}},
        "new": {"config": {"remote.copy.lag.ms": 5, "confluent.tier.enable": True}},
        "tiered": {"config": {"remote.storage.enable": True}},
        "a_b": {},
        "wide": {"partitions": 10_000},
    }
    expected = {
        "setting shop.orders min.compaction.lag.ms": "max.compaction.lag.ms was set outside this stack",
        "setting shop.small segment.bytes": "Kafka 4.3 takes no segment.bytes under 1048576",
        "setting shop.old message.format.version": "removed in 4.0",
        "setting shop.new remote.copy.lag.ms": "came with 4.4",
        "setting shop.new confluent.tier.enable": "has no topic setting",
        "setting shop.tiered remote.storage.enable": "remote.log.storage.system.enable",
        "topic shop.a_b": "the cluster has the topic shop_a.b",
        "topic shop.wide": "at most 9999",
    }
    found = refusals(kafka, shop(project, topics=topics))
    assert found.keys() == {("shop", item) for item in expected}
    assert [item for item, says in expected.items() if says not in found["shop", item]] == []


def assert_knows_the_settings_of(kafka, release):
    admin = AdminClient(kafka.client_settings())
    [future] = admin.describe_configs([ConfigResource("topic", "shop.orders")]).values()
    assert {key for key, each in TOPIC_SETTINGS.items() if each.is_in(release)} - {UNLISTED} == set(future.result())


@pytest.mark.long
def test_kafka_4_4_enforces_ranges_as_explained_and_imported(tmp_path, new_project):
    with Kafka(tmp_path, kafka_version="4.4.0") as kafka:
        denied = READ | {"permission": "deny", "host": "::ffff:127.0.1.0/126"}
        project = shop(new_project(kafka), acls=[READ | {"host": "127.0.0.0/16"}, denied])
        assert refusals(kafka, project) == {}
        apply_catalog(project)
        kafka.admin.set_password("ann", "secret")
        hosts = {"127.0.0.1": True, "127.0.1.3": False, "127.0.1.4": True, "127.1.0.1": False}
        assert {host: may_read(kafka, host) for host in hosts} == hosts
        expected = {"127.0.0.0/16": True, "127.0.1.0/30": False}
        assert explained(project)[0] == explained(project, "--live")[0] == expected
        assert_knows_the_settings_of(kafka, Release(4, 4))

        kafka.admin.create_topic("hr.people")
        kafka.admin.create_acls(Acl("User:hr", "READ", "TOPIC", "hr.people", host="2001:db8::/32"))
        assert as_json(project, "import")["changes"] == []
        assert "2001:db8::/32" in (project.folder / "tenants/hr.yaml").read_text()


@pytest.mark.long
def test_an_old_broker_with_a_policy_and_defaults_of_its_own(tmp_path, new_project):
    jars, source = Distribution("3.6.0").jars("broker") / "*", JAVA_SOURCES / "AnyTopic.java"
    subprocess.run([java_home() / "bin/javac", "-proc:none", "-cp", jars, "-d", tmp_path, source], check=True)
    properties = {
        **dict.fromkeys(("create.topic.policy.class.name", "alter.config.policy.class.name"), "AnyTopic"),
        "default.replication.factor": "2",
        "min.insync.replicas": "2",
        "delete.topic.enable": "false",
    }
    options = {"kafka_version": "3.6.0", "properties": properties, "java_options": ["-cp", f"{jars}:{tmp_path}"]}
    with Kafka(tmp_path / "kafka", **options) as kafka:
        project = shop(new_project(kafka), acls=[TWO_PHASE])
        found = refusals(kafka, project)
        assert "the brokers' default" in found["shop", "topic shop.orders"]
        assert "Kafka 4.1" in found["shop", "acl allow User:ann two_phase_commit transactional_id shop.tx"]

        small = {"replication_factor": 1, "deletable": True, "config": {"segment.bytes": 100_000}}
        outcome = preview_catalog(shop(project, topics={"orders": small}), read_only_login(kafka))
        assert outcome.refusals == []
        for says in ("create.topic.policy.class.name to AnyTopic", "alter.config.policy", "min.insync.replicas 2"):
            assert any(says in note for note in outcome.notes), outcome.notes
        apply_catalog(project)
        eventually(kafka.admin.topics, lambda topics: "shop.orders" in topics)
        assert_knows_the_settings_of(kafka, Release(3, 6))
        assert "delete.topic.enable" in refusals(kafka, shop(project, topics={}))["shop", "topic shop.orders"]
