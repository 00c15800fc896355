"""The rules of drift, on surveys that differ from a catalog in one thing."""

import datetime
import random
from dataclasses import replace

import pytest

from kafka_tenancy.changes.drift import drift_of
from kafka_tenancy.changes.drift.context import DriftContext, topics_to_read
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import FORMAT, Claimant, Record, Retained
from kafka_tenancy.model.objects import Kind, ObjectState, of_kind
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.quotas import CONNECTION, CONSUME, DEFAULT, PRODUCE, REQUEST, Entity
from kafka_tenancy.model.survey import AUTHORIZER, GroupMember, Survey
from kafka_tenancy.plan.desired import Plan, PlanContext
from support.catalogs import catalog_of
from support.surveys import as_deployed, deployed_with, topic

FILES = {
    "environments/prod.yaml": """
        cluster: {brokers: 1, replication_factor: 1}
        slow_lane: {produce: 1 MB/s}
        operators: [{user: monitor}]
        connections: {rate_per_ip: 50, rate_per_broker: 100}
    """,
    "tenants/shop.yaml": """
        cost_center: CC-1
        quota: {produce: 5 MB/s}
        budget: {partitions: 20}
        topics:
          orders: {partitions: 3, config: {min.cleanable.dirty.ratio: 1}}
          old: {name: legacy-orders}
        applications:
          web: {produces: [orders], consumes: [orders], transactional: true}
          counter: {streams: true, consumes: [orders]}
        connect:
          etl: {sinks: {archive: {topics: [orders]}}}
    """,
    "tenants/lab.yaml": "{cost_center: CC-2, topics: {notes: {}}, applications: {app: {produces: [notes]}}}",
}
OURS, THEIRS = (Claimant(owner=owner, project=owner, stack="prod") for owner in ("ours", "theirs"))
SHOP, LAB, PROD = "tenants/shop.yaml", "tenants/lab.yaml", "environments/prod.yaml"


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    catalog = catalog_of(tmp_path_factory.mktemp("catalog"), FILES)
    return Plan(catalog, catalog.environment("prod"))


def findings(plan, ledger=(), **added):
    survey = deployed_with(plan, **added)
    return drift_of(DriftContext(replace(plan, context=PlanContext(ledger=ledger)), survey, OURS.owner))


def verdicts(plan, ledger=(), **added):
    return [(each.severity, each.rule, each.file) for each in findings(plan, ledger, **added)]


def claim(claimant, held, **fields):
    return Record(format=FORMAT, claimant=claimant, held=held, **fields)


def test_a_deployed_catalog_has_no_drift_however_the_broker_prints_it(plan):
    printed = {"min.cleanable.dirty.ratio": "1.0", "leader.replication.throttled.replicas": "0:1"}
    assert findings(plan, topics={"shop.orders": topic(3, config=printed)}) == []


def test_a_topic_of_another_shape_is_reported_at_its_line(plan):
    found = findings(plan, topics={"shop.orders": topic(4, (1, 2), {"min.cleanable.dirty.ratio": "1"})})
    assert [(each.file, each.line) for each in found] == [(SHOP, 5)] * 2
    assert "cannot shrink it: write 4" in found[0].message
    assert "replication factor 1 and 2" in found[1].message


@pytest.mark.parametrize(
    ("binding", "severity", "file"),
    [
        ("allow User:x read topic shop.orders", "error", SHOP),
        ("allow User:x write topic shop.not-yet", "error", SHOP),
        ("allow User:x read topic prefixed sh", "error", SHOP),
        ("allow User:x read topic prefixed legacy", "error", SHOP),
        ("allow User:* read topic *", "error", PROD),
        ("allow User:x read group shop.web", "error", SHOP),
        ("allow User:x read group prefixed connect-", "error", SHOP),
        ("allow User:x write transactional_id shop.web.7", "error", SHOP),
        ("allow User:x create cluster kafka-cluster", "error", PROD),
        ("allow User:lab.app read topic shop.orders", "error", SHOP),
        ("deny User:x describe topic lab.notes from 10.0.0.1", "error", LAB),
        ("deny User:lab.app read topic elsewhere", "error", LAB),
        ("allow User:lab.app read topic elsewhere", "warning", LAB),
        ("allow User:x describe topic *", "warning", PROD),
        ("allow User:monitor read topic *", "warning", PROD),
        ("allow User:x read topic sh", None, None),
        ("allow User:x read topic prefixed shopping.", None, None),
        ("allow User:x read topic prefixed legacy-orders-", None, None),
        ("allow User:x read topic prefixed *", None, None),
        ("allow User:x idempotent_write cluster kafka-cluster", None, None),
        ("allow User:x describe delegation_token shop.", None, None),
    ],
)
def test_foreign_acls(plan, binding, severity, file):
    assert verdicts(plan, acls={Binding.parse(binding)}) == [(severity, "foreign-acl", file)] * bool(file)


@pytest.mark.parametrize(("principal", "severity"), [("User:ci", "warning"), ("User:*", "error")])
def test_whoever_may_write_the_ledger_is_taken_for_a_deployer(plan, principal, severity):
    acls = {Binding(principal, "write", "topic", "_kafka_tenancy"), Binding(principal, "delete", "topic", "*")}
    assert verdicts(plan, acls=acls) == [(severity, "foreign-acl", PROD)]


def test_an_acl_is_judged_by_who_holds_it(plan):
    inward, grant = "allow User:x read topic shop.orders", "allow User:shop.web read topic other.events"
    acls = {Binding.parse(inward), Binding.parse(grant)}
    held = {f"acl {text}": ObjectState(tenant="other") for text in (inward, grant)}
    [found] = findings(plan, [claim(THEIRS, held)], acls=acls)
    assert "held by project theirs, stack prod, tenant other" in found.message
    by_hand_in_our_program = Claimant(owner="ours", project="ours", stack="prod", resource="extra")
    assert findings(plan, [claim(by_hand_in_our_program, held)], acls=acls) == []
    assert {each.rule for each in findings(plan, [claim(OURS, held)], acls=acls)} == {"leftover"}


@pytest.mark.parametrize(
    ("entity", "key", "severity", "words"),
    [
        (Entity(user="shop.web"), PRODUCE, "error", "outranks client-id CC-1 for shop"),
        (Entity("anyone", "CC-1"), PRODUCE, "error", "outranks client-id CC-1 for shop"),
        (Entity("shop.counter", "counter-StreamThread-1"), PRODUCE, "error", "outranks user shop.counter"),
        (Entity(user=DEFAULT), PRODUCE, "error", "for lab, shop"),
        (Entity(client_id="CC-2"), PRODUCE, "error", "outranks default-client-id for lab"),
        (Entity(user="shop.web"), REQUEST, "error", "limits shop where the catalog sets no limit"),
        (Entity(user="legacy"), PRODUCE, "warning", "under `slow_lane`"),
        (Entity(ip="10.0.0.1"), CONNECTION, "warning", "under `connections`"),
        (Entity(user="legacy"), CONSUME, None, None),
    ],
)
def test_foreign_quotas(plan, entity, key, severity, words):
    found = findings(plan, quotas={entity: {key: 7}})
    assert [(each.severity, words in each.message) for each in found] == [(severity, True)] * bool(severity), found


def test_another_repos_quota_is_drift_only_where_it_outranks_a_tenants(plan):
    theirs = [claim(THEIRS, {f"quota {name} {PRODUCE}": ObjectState() for name in ("client-id CC-9", "default-user")})]
    assert findings(plan, theirs, quotas={Entity(client_id="CC-9"): {PRODUCE: 7}}) == []
    assert verdicts(plan, theirs, quotas={Entity(user=DEFAULT): {PRODUCE: 7}}) == [("error", "foreign-quota", PROD)]


def test_a_brokers_own_connection_limit_outranks_the_clusters(plan):
    brokers = {1: {AUTHORIZER: "standard", "max.connection.creation.rate": "9000"}}
    assert verdicts(plan, brokers=brokers) == [("error", "foreign-quota", PROD)]


def test_undeclared_topics_and_their_budget(plan):
    assert topics_to_read(plan, ["shop.x", "shopping"]) - as_deployed(plan).topics.keys() == {"shop.x"}
    assert findings(plan, topics={"shop.counter-changelog": topic(3)}) == []
    assert verdicts(plan, topics={"shop.counter-changelog": topic(30)}) == [("error", "over-budget", SHOP)]
    [found] = findings(plan, topics={"shop.x": topic(2)})
    assert (found.rule, "shop has 6 topics and 11 of 20 partitions" in found.message) == ("undeclared-topic", True)
    left = Retained(since=datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC), things={"topic shop.x": ObjectState()})
    ledger = [claim(OURS, {}, retained=[left])]
    assert verdicts(plan, ledger, topics={"shop.x": topic(2)}) == [("warning", "retained-topic", SHOP)]


@pytest.mark.parametrize(
    ("group", "client_id", "reads", "is_drift"),
    [
        ("shop.etl", "CC-1", "", False),
        ("shop.etl", "connect-10.0.0.1:8083", "", True),
        ("connect-shop.etl.archive", "CC-1", "shop.orders", False),
        ("connect-shop.etl.archive", "CC-2", "shop.orders", True),
        ("connect-x", "connector-consumer-x-0", "shop.orders", True),
        ("connect-x", "connector-consumer-x-0", "legacy.events", False),
    ],
)
def test_connect_client_ids(plan, group, client_id, reads, is_drift):
    groups = {group: [GroupMember(client_id, "10.0.0.1", frozenset(reads.split()))]}
    assert verdicts(plan, groups=groups) == [("error", "connect-client-id", SHOP)] * is_drift


def test_a_connectors_name_and_client_id_stay_text(plan):
    [found] = findings(plan, groups={"connect-shop.etl.\x1b[2J": [GroupMember("a\nb", "10.0.0.1")]})
    assert r"tasks of 'shop.etl.\x1b[2J' run with client id 'a\nb' from 10.0.0.1" in found.message


def test_brokers(plan):
    assert verdicts(plan, acls=None) == [("error", "authorizer", PROD)]
    assert verdicts(plan, open_brokers={1}) == [("error", "allow-everyone", PROD)]
    assert {each.rule for each in findings(plan, brokers={2: {}})} == {"broker-count", "authorizer"}


def test_the_prefix_index_agrees_with_comparing_every_pair():
    chance = random.Random(3)

    def name():
        return "".join(chance.choices("ab", k=chance.randint(1, 4)))

    for _ in range(300):
        spans = {Span(name(), chance.random() < 0.5, "someone") for _ in range(6)}
        asked, is_prefix = name(), chance.random() < 0.5
        assert set(PrefixIndex(spans).touched_by(asked, is_prefix)) == {
            span
            for span in spans
            if span.name == asked
            or (span.is_prefix and asked.startswith(span.name))
            or (is_prefix and span.name.startswith(asked))
        }


@pytest.mark.parametrize(
    ("origin", "advice"),
    [
        (None, "Run `pulumi up --refresh`."),
        ("seed 0a1b2c", "restores the same password. To retire that one, raise its `rotation`."),
        ("adopted", "so raise its `rotation` for a new one, and remove any `keep_previous`."),
    ],
)
def test_a_missing_credential_says_which_password_would_come_back(tmp_path, origin, advice):
    scram = "cluster: {brokers: 1, security_protocol: SASL_SSL, sasl_mechanism: SCRAM-SHA-512}"
    catalog = catalog_of(tmp_path, {PROD: scram, LAB: FILES[LAB]})
    plan = Plan(catalog, catalog.environment("prod"))
    wanted = DriftContext(plan, Survey({})).wanted
    ledger = [claim(OURS, wanted, origins=dict.fromkeys(of_kind(wanted, Kind.CREDENTIAL), origin))] if origin else []
    [found] = findings(plan, ledger, credentials=frozenset())
    assert found.message.startswith("credential lab.app SCRAM-SHA-512 is not on the cluster.")
    assert found.message.endswith(advice)


@pytest.mark.parametrize("claimant", [OURS, THEIRS])
def test_kinds_that_a_newer_version_wrote_to_the_ledger_are_passed_over(plan, claimant):
    unknown = {"hologram shop.orders": ObjectState(tenant="shop", value="1")}
    left = Retained(since=datetime.datetime(2027, 1, 1, tzinfo=datetime.UTC), things=unknown)
    record = claim(claimant, unknown, leaving=frozenset(unknown), proposed=unknown, retained=[left])
    assert findings(plan, [record]) == []
