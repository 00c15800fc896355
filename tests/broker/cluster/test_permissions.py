"""Deployers that are no super users."""

import re
import time

import pytest

from kafka_tenancy.claims.specs import NamespaceSpec
from kafka_tenancy.cluster import reassignments, users
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.objects import Kind, of_kind
from kafka_tenancy.model.topics import Topic
from support.claim_requests import claim_request, deployment_on
from support.deployers import LEDGER, SHOP, apply, connection_to, scram_login, to_apply, to_preview
from support.journal import Journal
from support.records import read_records
from support.values import Acl

KEY = SHOP.claimant.key
GROWN = Topic(partitions=3, config={"retention.ms": "120000"}, deletable=True)


def last_line(result):
    """Of the first resource's diagnostics."""
    assert "Traceback" not in result.output
    return result.stdout.partition("Diagnostics:\n")[2].partition("\n\n")[0].splitlines()[-1]


def test_the_least_acls_preview_apply_and_destroy_across_a_rotated_password(kafka, new_project):
    reader = scram_login(kafka, "reader", to_preview("User:reader"))
    deployer = scram_login(kafka, "deployer", to_apply("User:deployer"))
    before, project = kafka.admin.snapshot(), new_project(kafka).with_catalog()
    # From a Pulumi secret, so that the state holds the password that will be revoked.
    project.environment |= deployer
    project.pulumi("config", "set", "--secret", "kafka-tenancy:saslPassword", "first")
    del project.environment["KAFKA_TENANCY_SASL_PASSWORD"]
    project.up()
    kafka.admin.delete_acls(Acl("User:team-b.scoring", "WRITE", "TOPIC", "team-b.scores"))

    journal, ledger = Journal(kafka), read_records(kafka, [LEDGER])
    assert project.preview("--refresh", env=reader).changes == [("update", "ACL", "team-b")]
    assert (journal.take(), read_records(kafka, [LEDGER])) == ({}, ledger)

    kafka.admin.set_password("deployer", "second")
    started = time.monotonic()
    refused = project.preview(fails=True)
    assert time.monotonic() - started < 30
    assert re.search("refused the .* login of 'deployer' .*Set KAFKA_TENANCY_SASL_PASSWORD", last_line(refused))

    rotated = {"KAFKA_TENANCY_SASL_PASSWORD": "second"}
    project.refresh(env=rotated)
    project.destroy(env=rotated)
    after = kafka.admin.snapshot()
    assert (after.acls, after.quotas, after.users) == (before.acls, {}, before.users)


def lacking(kafka, grants, operation, name):
    """A deployment whose login has all of the grants but one."""
    user = f"no-{operation}-{len(name)}"
    kept = {acl for acl in grants(f"User:{user}") if (acl.operation, acl.name) != (operation, name)}
    return Deployment(connection_to(kafka, scram_login(kafka, user, kept)), print)


def test_each_acl_for_previewing_is_needed_and_denied_is_never_read_as_deleted(kafka):
    apply(deployment_on(kafka))
    kafka.admin.create_acls(Acl("User:*", "DESCRIBE", "TOPIC", LEDGER))

    for operation, name, kinds, fix in [
        ("DESCRIBE", "kafka-cluster", [Kind.ACL], "DESCRIBE on the cluster"),
        ("DESCRIBE", "kafka-cluster", [Kind.CREDENTIAL], "DESCRIBE on the cluster"),
        ("DESCRIBE_CONFIGS", "kafka-cluster", [Kind.QUOTA], "DESCRIBE_CONFIGS on the cluster"),
        ("DESCRIBE", "*", [Kind.TOPIC], "DESCRIBE on it"),
        ("DESCRIBE_CONFIGS", "*", [Kind.TOPIC, Kind.SETTING], "DESCRIBE_CONFIGS on these topics"),
        ("READ", LEDGER, [Kind.TOPIC], f"READ on topic {LEDGER}"),
    ]:
        with pytest.raises(TenancyError, match=f"permission denied. Grant the deployer {fix}.$"):
            lacking(kafka, to_preview, operation, name).live(KEY, of_kind(SHOP.wanted, *kinds))


@pytest.mark.parametrize(
    ("operation", "name", "fix"),
    [
        ("WRITE", LEDGER, f"WRITE on topic {LEDGER}"),
        ("CREATE", "*", "CREATE on it"),
        ("DELETE", "*", "DELETE on it"),
        ("ALTER", "kafka-cluster", "ALTER on the cluster"),
        ("ALTER_CONFIGS", "kafka-cluster", "ALTER_CONFIGS on the cluster"),
    ],
)
def test_a_missing_permission_to_write_is_named_at_once(kafka, operation, name, fix):
    kafka.admin.create_acls(*to_preview("User:*"))
    deployment, started = lacking(kafka, to_apply, operation, name), time.monotonic()

    with pytest.raises(TenancyError, match=f"(?m)permission denied. Grant the deployer {fix}.$"):
        deployment.drop(apply(deployment))

    assert time.monotonic() - started < 30


def test_denied_calls_for_credentials_and_reassignments_are_named(kafka):
    session = lacking(kafka, to_apply, "ALTER", "kafka-cluster").session

    with pytest.raises(TenancyError, match=r"reassignments: permission denied\. Grant the deployer DESCRIBE"):
        reassignments.running(session)
    with pytest.raises(TenancyError, match=r"\(app\): permission denied. Grant the deployer ALTER on the cluster"):
        users.write(session, {("app", "SCRAM-SHA-512"): "password"})


def test_grants_on_one_prefix_are_enough_to_create_alter_and_delete(kafka):
    grants = {
        acl._replace(name="shop.", pattern="PREFIXED") if acl.name == "*" else acl for acl in to_apply("User:ci")
    } | {Acl("User:ci", operation, "TOPIC", LEDGER) for operation in ("CREATE", "DESCRIBE_CONFIGS")}
    connection = connection_to(kafka, scram_login(kafka, "ci", grants))
    apply(Deployment(connection, print))
    grown = NamespaceSpec(tenant="shop", prefix="shop.", topics={"shop.orders": GROWN})

    prior = apply(Deployment(connection, print), claim_request("infra", grown))
    orders = kafka.admin.topics()["shop.orders"]
    assert (orders.partitions, orders.config) == (GROWN.partitions, GROWN.config)

    Deployment(connection, print).drop(prior)
    assert list(kafka.admin.topics()) == [LEDGER]


def test_a_retained_topic_that_the_deployer_may_not_see_is_not_forgotten(kafka):
    admin = deployment_on(kafka)
    admin.drop(
        apply(admin, claim_request("infra", NamespaceSpec(prefix="old.", topics={"old.a": Topic(partitions=1)})))
    )
    blind = to_apply("User:blind") | {Acl("User:blind", "ALL", "TOPIC", "old.a", permission="DENY")}
    deployment = Deployment(connection_to(kafka, scram_login(kafka, "blind", blind)), print)

    with pytest.raises(TenancyError, match=r"\(old\.a\): permission denied"):
        deployment.drop(apply(deployment))

    assert any("topic old.a" in entry.things for entry in Ledger(admin.session).records()[KEY].retained)
