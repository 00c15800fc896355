"""Operators' roles: their bindings, their lines, and the names that they keep from tenants."""

import msgspec
import pytest

from kafka_tenancy.changes.drift.access import foreign_acls
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.importing.taken import Taken
from kafka_tenancy.kinds.acl import acl_key
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.authorizer import is_allowed
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.plan.places import places_of
from kafka_tenancy.plan.rules import findings_of
from support import catalogs
from support.plans import plan_of, write_catalog
from support.surveys import deployed_with

TOOLS = """
operators:
  - {user: console, role: console}
  - {user: lag, role: lag-exporter}
  - {user: registry, role: schema-registry}
  - {user: ksql, role: ksqldb, service_id: fraud_, creates: ["out-*"]}
  - {user: cruise, role: cruise-control}
"""
LANE = "slow_lane: {produce: 1 MB/s, consume: 1 MB/s}\n"


def found(folder, prod, **tenants):
    return catalogs.all_findings(write_catalog(folder, prod, **tenants))


def errors(folder, prod, **tenants):
    return [each for each in found(folder, prod, **tenants) if each.severity == "error"]


def line_at(folder, place):
    return (folder / place.file).read_text().splitlines()[place.line - 1]


def test_the_documented_roles_have_no_finding(tmp_path):
    files = catalogs.documented_files("tools.md") | {"tenants/shop.yaml": "cost_center: CC-1"}
    assert "environments/prod.yaml" in files
    assert catalogs.all_findings(catalogs.write_catalog(tmp_path, files)) == []


def test_an_operator_without_a_role_gets_no_binding(tmp_path):
    assert plan_of(write_catalog(tmp_path, "operators: [{user: monitoring}]")).bindings == set()


def test_no_role_reads_or_writes_records_unless_it_says_so(tmp_path):
    prod = TOOLS + "  - {user: viewer, role: console, consumes: [shop.orders, 'shop.pg.*']}"
    prod += "\n  - {user: sql, role: ksqldb, consumes: [shop.orders], produces: [shop.pg.staff]}"
    plan = plan_of(write_catalog(tmp_path, prod))
    allowed = {
        (operator.user, operation, topic)
        for operator in plan.environment.operators
        for operation in ("read", "write", "delete")
        for topic in ("shop.orders", "shop.orders2", "shop.pg.staff", "_kafka_tenancy")
        if is_allowed(plan.bindings, f"User:{operator.user}", operation, "topic", topic)
    }
    assert allowed == {
        *(("viewer", "read", "shop.orders"), ("viewer", "read", "shop.pg.staff")),
        *(("sql", "read", "shop.orders"), ("sql", "write", "shop.pg.staff")),
    }


def test_each_binding_has_the_line_that_asks_for_it(tmp_path):
    written = "acls: [{principal: 'User:audit', operations: [describe], resource: cluster}]"
    plan = plan_of(write_catalog(tmp_path, TOOLS + written))
    places = places_of([], plan)
    assert len({binding.principal for binding in plan.bindings}) == 6
    for binding in plan.bindings:
        assert line_at(tmp_path, places[acl_key(binding)]).endswith(binding.principal.removeprefix("User:"))


@pytest.mark.parametrize(("platform", "deploys"), [("adopt", True), ("release", False), ("elsewhere", False)])
def test_roles_follow_the_platform_key_and_are_no_drift(platform, deploys, tmp_path):
    plan = plan_of(write_catalog(tmp_path, f"{TOOLS}platform: {platform}"))
    assert set(plan.platform.acl.bindings) == (set(map(str, plan.bindings)) if deploys else set())
    assert list(foreign_acls(DriftContext(plan, deployed_with(plan, acls=frozenset(plan.bindings))))) == []


def test_a_copy_of_an_environment_has_each_entry_once(tmp_path):
    environment = plan_of(write_catalog(tmp_path, TOOLS)).environment
    copy = msgspec.structs.replace(environment, platform="elsewhere")
    copy.__post_init__()
    assert copy.acls == environment.acls != []


def raw(resource, name, pattern="literal", more=""):
    entry = f"{{operations: [all], resource: {resource}, name: {name}, pattern: {pattern}, {more}}}"
    return f"applications: {{app: {{acls: [{entry}]}}}}"


@pytest.mark.parametrize("platform", ["manage", "elsewhere"])
@pytest.mark.parametrize(
    ("shop", "rule", "tool"),
    [
        ("topics: {s: {name: _schemas}}", "prefix-overlap", "registry"),
        ("topics: {s: {name: .schemas}}", "name-collision", "registry"),
        ("topics: {s: {name: fraud_ksql_processing_log}}", "prefix-overlap", "ksql"),
        ("topics: {s: {name: __CruiseControlMetrics}}", "prefix-overlap", "cruise"),
        ("prefix: _s", "prefix-overlap", "registry"),
        ("prefix: _confluent-ksql-fraud_query", "prefix-overlap", "ksql"),
        ("prefix: out-shop.", "prefix-overlap", "ksql"),
        ("prefix: __Kafka", "prefix-overlap", "cruise"),
        ("topics: {t: {}}\napplications: {app: {consumes: [t], group: schema-registry}}", "prefix-overlap", "registry"),
        ("applications: {app: {groups: ['karapace*']}}", "prefix-overlap", "registry"),
        ("applications: {app: {groups: [_confluent-ksql-fraud_q]}}", "prefix-overlap", "ksql"),
        (raw("topic", "_schemas"), "trespass", "registry"),
        (raw("topic", "_con", "prefixed"), "trespass", "ksql"),
        (raw("transactional_id", "fraud_"), "trespass", "ksql"),
        (raw("topic", "_schemas", more="permission: deny, principal: 'User:registry'"), "trespass", "registry"),
    ],
)
def test_a_tools_names_are_out_of_a_tenants_reach(shop, rule, tool, platform, tmp_path):
    assert errors(tmp_path, "", shop=shop) == []
    [finding] = errors(tmp_path, f"{TOOLS}platform: {platform}", shop=shop)
    assert (finding.rule, finding.file) == (rule, "tenants/shop.yaml")
    assert f"'{tool}' (environments/prod.yaml:" in finding.message


def test_a_tenant_gets_nothing_by_listing_a_tools_topic(tmp_path):
    shop = "applications: {app: {consumes: [_schemas], produces: ['out-*']}}"
    plan = plan_of(write_catalog(tmp_path, TOOLS, shop=shop))
    assert [each for each in plan.bindings if (each.principal, each.resource) == ("User:shop.app", "topic")] == []
    assert findings_of(plan)


def test_a_tenant_may_open_a_topic_to_a_tool_and_shut_itself_out_of_one(tmp_path):
    shop = "topics: {orders: {readers: ['User:console']}}\n" + raw("topic", "_schemas", more="permission: deny")
    assert found(tmp_path, TOOLS, shop=shop) == []
    assert is_allowed(plan_of(tmp_path).bindings, "User:console", "read", "topic", "shop.orders")


@pytest.mark.parametrize(
    ("operators", "rule", "says"),
    [
        ("{client_id: ui, role: console}", "binding", "one login"),
        ("{user: '*', role: console}", "binding", "one login"),
        ("{user: ui, role: consol}", "schema", "console"),
        ("{user: ui, role: lag-exporter, consumes: ['*']}", "no-effect", "console or ksqldb"),
        ("{user: ui, topic: _schemas}", "no-effect", "schema-registry"),
        ("{user: sr, role: schema-registry, topic: _kafka_tenancy}", "topic-name", "_kafka_tenancy"),
        ("{user: sr, role: schema-registry, group: 'sr*'}", "schema", "ASCII"),
        ("{user: sql, role: ksqldb, creates: ['*']}", "topic-name", "_kafka_tenancy"),
        ("{user: sql, role: ksqldb, produces: ['__c*']}", "topic-name", "__consumer_offsets"),
        ("{user: a, role: ksqldb, service_id: x}, {user: b, role: ksqldb, service_id: xy}", "prefix-overlap", "'a'"),
    ],
)
def test_a_role_that_is_stated_wrongly_is_reported(operators, rule, says, tmp_path):
    findings = found(tmp_path, f"operators: [{operators}]")
    assert {each.file for each in findings} == {"environments/prod.yaml"}
    assert [each for each in findings if each.rule == rule and says in each.message and each.line > 1], findings


def test_two_registries_may_stand_side_by_side(tmp_path):
    second = "  - {user: second, role: schema-registry, topic: _schemas2, group: schema-registry-2}"
    assert found(tmp_path, TOOLS + second) == []


@pytest.mark.parametrize("identity", ["client-id", "user", "user-and-client-id"])
def test_a_tenant_has_a_tools_login_only_if_the_platform_assigns_it(identity, tmp_path):
    prod = f"{LANE}identity: {identity}\noperators: [{{user: shop.app, role: cruise-control}}]\n"
    shop = "applications: {app: {}}"
    assert [each.rule for each in errors(tmp_path, prod, shop=shop)] == ["shared-principal"]
    assert errors(tmp_path, prod + "principals: {'User:shop.app': shop}", shop=shop) == []
    assert plan_of(tmp_path).tenants["shop"].quota.limits == {}


def test_a_tool_is_not_taken_for_the_deployer(tmp_path):
    write_catalog(tmp_path, f"{TOOLS}{LANE}identity: user")
    mutual_tls = Connection(bootstrap_servers="127.0.0.1:9092", security_protocol="SSL")
    assert [each.rule for each in findings_of(plan_of(tmp_path, connection=mutual_tls))] == ["login"]


@pytest.mark.parametrize(
    ("binding", "severity", "says"),
    [
        ("allow User:console read topic shop.orders", "error", "namespace of shop"),
        ("allow User:backup read topic shop.orders", "warning", "namespace of shop"),
        ("allow User:eve write topic _schemas", "error", "'registry'"),
        ("allow User:shop.app read group schema-registry", "error", "'registry'"),
        ("allow User:backup read topic _schemas", "warning", "'registry'"),
    ],
)
def test_drift_reports_access_beyond_the_roles(binding, severity, says, tmp_path):
    plan = plan_of(write_catalog(tmp_path, TOOLS + "  - {user: backup}", shop="applications: {app: {}}"))
    [finding] = foreign_acls(DriftContext(plan, deployed_with(plan, acls=frozenset({Binding.parse(binding)}))))
    assert finding.severity == severity
    assert says in finding.message


def test_import_leaves_a_tools_topics_to_it(tmp_path):
    taken = Taken(plan_of(write_catalog(tmp_path, "operators: [{user: ksql, role: ksqldb, creates: ['ksql-*']}]")))
    assert [taken.topics.owner_of(name) for name in ("ksql-out", "other")] == ["the ksqldb 'ksql'", None]
