"""The five resources, used from hand-written programs."""

import base64
import json

import pytest

from support.catalogs import ROOT
from support.journal import Journal
from support.records import can_log_in
from support.values import DEFAULT, Acl, Topic, entity

LEDGER = "_kafka_tenancy"
SUBJECT = "User:CN=app,OU=Data Team,O=Acme"
ALL_FIVE = f"""
import pulumi
from kafka_tenancy import ACL
from kafka_tenancy import DEFAULT
from kafka_tenancy import Binding
from kafka_tenancy import Cluster
from kafka_tenancy import ConnectWorkerClientId
from kafka_tenancy import Quota
from kafka_tenancy import Tenant
from kafka_tenancy import TopicNamespace
from kafka_tenancy import roles

cluster = Cluster("kafka")
tenant = Tenant(
    "shop", cluster=cluster, cost_center="CC-7", produce="10 MB/s",
    applications={{"web": {{}}, "batch": {{"password": pulumi.Output.secret('pä"ss word')}}, "etl": {{}}}},
)
Quota(
    "limits", cluster=cluster, broker_connection_rate=500, listener_connection_rates={{"CLIENT": 400}},
    limits=[
        {{"user": "u", "client_id": "c", "produce": "1 MB/s", "consume": "1 MiB/s"}},
        {{"user": "u", "client_id": DEFAULT, "produce": 2_000_000}},
        {{"user": "u", "request_percentage": 12.5}},
        {{"user": DEFAULT, "client_id": "c", "controller_mutation_rate": 4}},
        {{"user": DEFAULT, "client_id": DEFAULT, "consume": "500 MB/s"}},
        {{"user": DEFAULT, "consume": "600 MB/s"}},
        {{"client_id": tenant.cost_center, "produce": "7 MB/s"}},
        {{"client_id": DEFAULT, "produce": "800 MB/s"}},
        {{"ip": "127.0.0.9", "connection_rate": 9}},
        {{"ip": DEFAULT, "connection_rate": 1000}},
    ],
)
worker = ConnectWorkerClientId("etl", cluster=cluster, group_id="shop.etl", client_id=tenant.cost_center)
orders = {{"partitions": 2, "retention": "7d", "config": {{"min.cleanable.dirty.ratio": 1, "preallocate": False}}}}
scratch = {{"deletable": True}}
TopicNamespace(
    "shop", cluster=cluster, prefix="shop.",
    topics=worker.internal_topics.apply(lambda internal: {{"orders": orders, "tmp": scratch, **internal}}),
)
ACL(
    "shop", cluster=cluster,
    bindings=[
        roles.consumer("{SUBJECT}", ["shop.orders"], "shop.web"),
        Binding("User:*", "write", "topic", "shop.", "prefixed", "127.0.0.9", "deny"),
        {{"principal": "User:ops", "operation": "describe", "resource": "cluster", "name": "kafka-cluster"}},
        worker.bindings,
    ],
)
pulumi.export("passwords", tenant.passwords)
pulumi.export("worker", worker.properties)
"""
QUOTAS = {
    entity(user="u", client_id="c"): {"producer_byte_rate": 1e6, "consumer_byte_rate": 2**20},
    entity(user="u", client_id=DEFAULT): {"producer_byte_rate": 2e6},
    entity(user="u"): {"request_percentage": 12.5},
    entity(user=DEFAULT, client_id="c"): {"controller_mutation_rate": 4},
    entity(user=DEFAULT, client_id=DEFAULT): {"consumer_byte_rate": 500e6},
    entity(user=DEFAULT): {"consumer_byte_rate": 600e6},
    entity(client_id="CC-7"): {"producer_byte_rate": 7e6},
    entity(client_id=DEFAULT): {"producer_byte_rate": 800e6},
    entity(ip="127.0.0.9"): {"connection_creation_rate": 9},
    entity(ip=DEFAULT): {"connection_creation_rate": 1000},
}
DENIAL = Acl("User:*", "WRITE", "TOPIC", "shop.", "PREFIXED", "DENY", "127.0.0.9")
LISTENER_RATE = "listener.name.client.max.connection.creation.rate"


def kinds(result, op):
    return {step.type for step in result.changes if step.op == op}


def test_each_is_created_refreshed_updated_and_removed(kafka, new_project):
    project, admin = new_project(kafka).with_program(ALL_FIVE), kafka.admin

    # With its preview, in which most arguments are not known yet.
    created = project.pulumi("up", "--yes", "--diff")
    made = admin.snapshot()
    assert made.quotas == QUOTAS
    assert made.broker_configs == {"": {"max.connection.creation.rate": "500", LISTENER_RATE: "400"}}
    assert made.topics["shop.orders"] == Topic(
        2, 1, {"retention.ms": "604800000", "min.cleanable.dirty.ratio": "1.0", "preallocate": "false"}
    )
    assert made.topics["shop.etl.connect-configs"] == Topic(1, 1, {"cleanup.policy": "compact"})
    assert made.acls > {
        Acl(SUBJECT, "READ", "TOPIC", "shop.orders"),
        Acl("User:ops", "DESCRIBE", "CLUSTER", "kafka-cluster"),
        Acl("User:shop.etl", "READ", "GROUP", "shop.etl"),
        DENIAL,
    }
    outputs = project.outputs()
    passwords = outputs["passwords"]
    assert passwords["shop.batch"] == 'pä"ss word'
    assert all(can_log_in(kafka, user, password) for user, password in passwords.items())
    assert "producer.client.id=CC-7" in outputs["worker"]

    admin.set_quota(entity(user="u", client_id="c"), producer_byte_rate=5, consumer_byte_rate=None)
    admin.set_broker_config({LISTENER_RATE: None})
    admin.delete_acls(DENIAL)
    admin.delete_users("shop.batch")
    admin.delete_topics("shop.tmp")
    admin.set_topic_config("shop.orders", {"retention.ms": "1000000"})
    repaired = project.up("--refresh", "--diff")
    assert kinds(repaired, "update") == {"Tenant", "Quota", "TopicNamespace", "ACL"}
    assert "5 => 1000000" in repaired.output
    assert admin.snapshot() == made
    assert can_log_in(kafka, "shop.batch", passwords["shop.batch"])
    in_the_open = created.output + repaired.output + json.dumps(project.state())
    assert "ss word" not in in_the_open
    assert passwords["shop.web"] not in in_the_open

    admin.set_topic_config("shop.orders", {"segment.ms": "9999999"})
    for old, new in {
        ', "consume": "1 MiB/s"': "",
        ', "preallocate": False': "",
        '"partitions": 2': '"partitions": 3',
        '"web": {}': '"web": {"rotation": 1}',
        '"deny"': '"allow"',
        "client_id=tenant.cost_center": 'client_id="CC-8"',
    }.items():
        project.edit("__main__.py", old, new)
    assert kinds(project.up(), "update") == {"Tenant", "Quota", "TopicNamespace", "ACL", "ConnectWorkerClientId"}
    edited = admin.snapshot()
    assert edited.quotas == QUOTAS | {entity(user="u", client_id="c"): {"producer_byte_rate": 1e6}}
    assert edited.topics["shop.orders"] == Topic(
        3, 1, {"retention.ms": "604800000", "min.cleanable.dirty.ratio": "1.0", "segment.ms": "9999999"}
    )
    assert edited.acls == made.acls - {DENIAL} | {DENIAL._replace(permission="ALLOW")}
    assert not can_log_in(kafka, "shop.web", passwords["shop.web"])
    assert project.preview("--refresh").changes == []

    project.destroy()
    left = admin.snapshot()
    assert (left.acls, left.quotas, left.users, left.broker_configs) == (set(), {}, {}, {})
    assert left.topics == {name: topic for name, topic in edited.topics.items() if name != "shop.tmp"}


SMALL = """
import pulumi
from kafka_tenancy import ACL
from kafka_tenancy import Cluster
from kafka_tenancy import Quota
from kafka_tenancy import Tenant
from kafka_tenancy import TopicNamespace
from kafka_tenancy import roles

cluster = Cluster("kafka")
Quota("rates", cluster=cluster, limits=[{"client_id": "CC-1", "produce": "1 MB/s"}])
ACL("one", cluster=cluster, bindings=roles.producer("User:a", ["shop.orders"]))
"""
GRANT = Acl("User:a", "WRITE", "TOPIC", "shop.orders")


def test_renames_and_moves_never_take_anything_away(kafka, new_project):
    second = 'ACL("two", cluster=cluster, bindings=roles.producer("User:a", ["shop.orders"]))\n'
    topics = 'TopicNamespace("shop", cluster=cluster, prefix="shop.", topics={"tmp": {"deletable": True}})\n'
    project = new_project(kafka).with_program(SMALL + second + topics)
    project.up()
    journal = Journal(kafka)

    project.edit("__main__.py", second, "")
    project.edit("__main__.py", 'Quota("rates"', 'Quota("renamed"')
    project.edit("__main__.py", 'TopicNamespace("shop"', 'TopicNamespace("renamed"')
    assert kinds(project.up(), "delete") == {"ACL", "Quota", "TopicNamespace", "Claim"}
    project.edit("__main__.py", 'Cluster("kafka")', 'Cluster("renamed")')
    renamed = project.up()
    assert ("create", "pulumi-python", "renamed") in renamed.changes
    # Pulumi 3.125 replaces the resources of a renamed provider, and 3.260 leaves them as they are.
    assert kinds(renamed, "delete-replaced") in ({"ACL", "Quota", "TopicNamespace", "Claim"}, set())
    project.pulumi("stack", "rename", "renamed")
    project.up(stack="renamed")

    assert journal.take() == {}
    project.destroy(stack="renamed")
    assert journal.take() == {"acl deleted": 1, "quota changed": 1, "topic deleted": 1}


@pytest.mark.long
def test_protect_and_retain_on_delete(kafka, new_project):
    project = new_project(kafka).with_program(SMALL)
    project.edit("__main__.py", '"1 MB/s"}]', '"1 MB/s"}], opts=pulumi.ResourceOptions(retain_on_delete=True)')
    project.edit("__main__.py", '["shop.orders"])', '["shop.orders"]), opts=pulumi.ResourceOptions(protect=True)')
    project.up()

    assert "protected" in project.destroy(fails=True).output
    assert kafka.admin.acls() == {GRANT}

    project.pulumi("state", "unprotect", "--all", "--yes")
    project.destroy()
    assert kafka.admin.acls() == set()
    assert kafka.admin.quotas() == {entity(client_id="CC-1"): {"producer_byte_rate": 1e6}}


@pytest.mark.long
def test_a_target_that_would_split_a_resource_from_its_claim_is_refused(kafka, new_project):
    project = new_project(kafka).with_program(SMALL)
    project.up()
    urn = "urn:pulumi:dev::infra::pulumi-python:dynamic/kafka:"
    acl, claim = ("--target", f"{urn}ACL::one"), ("--target", f"{urn}Claim::ACL:one")
    journal = Journal(kafka)

    assert "Target the Claim resource with --target-dependents" in project.destroy(*acl, fails=True).output
    project.edit("__main__.py", "User:a", "User:b")
    assert "target the Claim resource too" in project.up(*acl, fails=True).output
    assert "Nothing was removed" in project.up(*claim, fails=True).output
    assert journal.take() == {}

    project.up(*acl, *claim)
    assert kafka.admin.acls() == {GRANT._replace(principal="User:b")}


def test_a_bad_argument_is_named_before_anything_is_written(kafka, new_project):
    project = new_project(kafka).with_program(SMALL.replace("1 MB/s", "1 Mb/s"))

    output = project.preview(fails=True).output

    assert "Quota 'rates': '1 Mb/s' reads as bits" in output
    assert "Traceback" not in output


def test_the_documented_program_runs_and_previews_the_same_from_another_folder(kafka, new_project):
    page = ROOT.joinpath("docs/resources.md").read_text()
    project = new_project(kafka).with_program(page.split("```python\n")[1].split("```")[0])

    project.up()

    assert Acl("User:shop.etl", "READ", "GROUP", "connect-shop.etl.archive") in kafka.admin.acls()
    resources = project.state()["deployment"]["resources"]
    stored = {base64.b64decode(each["inputs"]["__provider"]) for each in resources if "dynamic" in each["type"]}
    assert len(stored) == 6
    assert all(b"kafka_tenancy.provider" in each and len(each) < 100 for each in stored), "a name, and no code"
    project.folder = project.folder.rename(project.folder.with_name("elsewhere"))
    assert project.preview("--refresh").changes == []
