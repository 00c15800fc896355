"""Clusters that lack something, or that allow everyone until the first ACL."""

import subprocess

import pytest
import tenacity
from msgspec.structs import replace

from kafka_tenancy.claims.specs import AclSpec, NamespaceSpec, QuotaSpec
from kafka_tenancy.cluster import quotas
from kafka_tenancy.cluster.connection.freshness import FreshReads
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.objects import Kind, of_kind
from kafka_tenancy.model.quotas import Entity, broker_limit_key
from kafka_tenancy.model.services import QUOTA_CALLBACK, STRIMZI_QUOTAS
from kafka_tenancy.model.topics import Topic
from kafka_tenancy.sandbox.jars import Distribution
from kafka_tenancy.sandbox.tools import java_home
from support.claim_requests import claim_request, deployment_on
from support.deployers import SHOP, apply, connection_to, scram_login, to_apply
from support.gateway import (
    ALTER_QUOTAS,
    ALTER_REASSIGNMENTS,
    ALTER_SCRAM,
    DESCRIBE_QUOTAS,
    LIST_REASSIGNMENTS,
    Gateway,
)
from support.java import JAVA_SOURCES
from support.shared_kafka import Kafka
from support.values import Snapshot, entity

ORDERS = NamespaceSpec(prefix="shop.", topics={"shop.orders": Topic(partitions=1, replication_factor=1)})


def through(gateway, sandbox):
    return Deployment(connection_to(sandbox, gateway.variables), print)


def acls(*bindings):
    return AclSpec(bindings=dict.fromkeys(bindings, True))


def warnings_for(connection, wanted):
    notes = []
    deployment = Deployment(connection, notes.append)
    with deployment.session:
        deployment.review(wanted)
    return [note for note in notes if note.startswith("warning: ")]


@pytest.mark.parametrize(
    ("hidden", "message"),
    [
        ([DESCRIBE_QUOTAS, ALTER_QUOTAS], "DescribeClientQuotas or AlterClientQuotas, which quota client-id CC-1 "),
        ([ALTER_QUOTAS, ALTER_SCRAM], "AlterClientQuotas, .*\n.*AlterUserScramCredentials, which credential shop.app"),
    ],
)
def test_a_call_that_is_not_offered_is_named_before_any_write(kafka, hidden, message):
    with Gateway(kafka, hides=hidden) as gateway:
        deployment = through(gateway, kafka)
        for step in (deployment.review, deployment.take):
            with pytest.raises(TenancyError, match=f"Nothing was written.\nThis cluster does not offer {message}"):
                step(SHOP)
        assert kafka.admin.snapshot() == Snapshot()

        apply(deployment, claim_request("infra", ORDERS))

    assert "shop.orders" in kafka.admin.topics(), "a stack that needs no such call works"


def test_a_quota_that_cannot_be_read_is_not_taken_for_gone(kafka):
    with Gateway(kafka, hides=[DESCRIBE_QUOTAS]) as gateway, pytest.raises(TenancyError, match="does not offer"):
        through(gateway, kafka).live(SHOP.claimant.key, of_kind(SHOP.wanted, Kind.QUOTA))


def test_a_replication_factor_is_kept_where_reassignment_is_not_offered(kafka3):
    with Gateway(kafka3, hides=[LIST_REASSIGNMENTS, ALTER_REASSIGNMENTS]) as gateway:
        apply(through(gateway, kafka3), claim_request("infra", ORDERS))
        wider = NamespaceSpec(prefix="shop.", topics={"shop.orders": Topic(partitions=1, replication_factor=2)})

        with pytest.raises(TenancyError, match="AlterPartitionReassignments, so a topic's replication factor cannot"):
            through(gateway, kafka3).take(claim_request("infra", wider))


def test_a_quota_that_is_accepted_and_dropped_fails_the_run(kafka, monkeypatch):
    monkeypatch.setattr(FreshReads._await_visible.retry, "stop", tenacity.stop_after_attempt(3))

    with (
        Gateway(kafka, ignores_quotas=True) as gateway,
        pytest.raises(
            TenancyError, match="accepted a change to quota client-id CC-1 producer_byte_rate but does not show it"
        ),
    ):
        quotas.write(through(gateway, kafka).session, {Entity(client_id="CC-1"): {"producer_byte_rate": 1e6}})


def test_a_limit_on_a_listener_that_no_broker_has_is_refused(kafka):
    def limit_on(listener):
        return claim_request("infra", QuotaSpec(broker_limits={broker_limit_key(listener): 100}))

    with pytest.raises(TenancyError, match=r"would accept listener\.name\.clients\..* and ignore it.*one of: CLIENT, "):
        deployment_on(kafka).take(limit_on("CLIENTS"))
    apply(deployment_on(kafka), limit_on("CLIENT"))

    assert kafka.admin.broker_configs() == {"": {broker_limit_key("CLIENT"): "100"}}


@pytest.mark.long
def test_without_an_authorizer_acls_are_refused_before_any_write_and_can_be_left_out(tmp_path, new_project):
    with Kafka(tmp_path, properties={"authorizer.class.name": None}) as kafka:
        with pytest.raises(TenancyError, match=r"the cluster has no authorizer.*`authorizer: false`"):
            deployment_on(kafka).take(SHOP)
        assert kafka.admin.snapshot() == Snapshot()

        project = new_project(kafka).with_catalog()
        project.edit("environments/dev.yaml", "  brokers: 1\n", "  brokers: 1\n  authorizer: false\n")
        project.up()

        assert entity(client_id="COSTCENTER-1") in kafka.admin.quotas()


def test_removing_the_deployers_own_grant_warns(kafka):
    own, other = "allow User:ci alter cluster kafka-cluster", "allow User:app read topic shop.orders"
    grants = {acl for acl in to_apply("User:ci") if (acl.operation, acl.resource_type) != ("ALTER", "CLUSTER")}
    connection = connection_to(kafka, scram_login(kafka, "ci", grants))
    apply(deployment_on(kafka), claim_request("infra", acls(own, other)))

    assert warnings_for(connection, claim_request("infra", acls(own))) == []
    [warning] = warnings_for(connection, claim_request("infra", acls(other)))
    assert f"Removing `{own}` takes the deployer's own grant" in warning


@pytest.mark.long
def test_the_first_acl_on_an_open_cluster_warns_of_the_lockout_that_follows(tmp_path):
    with Kafka(tmp_path, properties={"allow.everyone.if.no.acl.found": "true"}) as kafka:
        connection = connection_to(kafka, scram_login(kafka, "ci", set()))
        first, own = "allow User:app write topic shop.orders", "allow User:ci all topic prefixed shop."
        assert warnings_for(connection, claim_request("infra", ORDERS, acls(first, own))) == []
        apply(Deployment(connection, print), claim_request("infra", ORDERS))

        closing = claim_request("infra", ORDERS, acls(first))
        clients, deployer = warnings_for(connection, closing)
        assert "the first ACL on shop.orders locks out every client" in clients
        assert "the first ACL on shop.orders locks out the deployer" in deployer

        Deployment(connection, print).take(closing)
        with pytest.raises(TenancyError, match=r"\(shop\.orders\): permission denied"):
            Deployment(connection, print).live(closing.claimant.key, closing.wanted)


@pytest.mark.long
def test_a_plug_in_that_may_ignore_quotas_is_warned_of(tmp_path):
    jars, source = Distribution.choose(None).jars("broker") / "*", JAVA_SOURCES / "NoLimits.java"
    subprocess.run([java_home() / "bin/javac", "-proc:none", "-cp", jars, "-d", tmp_path, source], check=True)
    plugin = {"properties": {"client.quota.callback.class": "NoLimits"}, "java_options": ["-cp", f"{jars}:{tmp_path}"]}

    with Kafka(tmp_path / "kafka", **plugin) as kafka:
        assert warnings_for(connection_to(kafka), claim_request("infra", ORDERS)) == []
        [warning] = warnings_for(connection_to(kafka), SHOP)

    assert "client.quota.callback.class to NoLimits, which decides every limit" in warning


@pytest.mark.long
def test_strimzis_plug_in_has_quotas_refused_before_any_write(tmp_path):
    """A plug-in of the tests' own stands in for it, under its name."""
    package, _, name = STRIMZI_QUOTAS.rpartition(".")
    jars, source = Distribution.choose(None).jars("broker") / "*", tmp_path / f"{name}.java"
    text = (JAVA_SOURCES / "NoLimits.java").read_text()
    source.write_text(f"package {package};\n{text.replace('NoLimits', name)}")
    subprocess.run([java_home() / "bin/javac", "-proc:none", "-cp", jars, "-d", tmp_path, source], check=True)
    plugin = {"properties": {QUOTA_CALLBACK: STRIMZI_QUOTAS}, "java_options": ["-cp", f"{jars}:{tmp_path}"]}

    with Kafka(tmp_path / "kafka", **plugin) as kafka:
        connection = replace(connection_to(kafka), service="strimzi")
        with pytest.raises(TenancyError, match="Strimzi's quota plug-in is on"):
            apply(Deployment(connection, print), SHOP)
        assert kafka.admin.snapshot() == Snapshot()

        apply(Deployment(connection, print), claim_request("infra", ORDERS))
        assert "shop.orders" in kafka.admin.topics()
