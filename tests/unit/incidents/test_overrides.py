"""Which quota keys a throttle takes, where an override is refused, and what `drift` and a preview say of one."""

import datetime
import random

import pytest
import yaml
from msgspec.structs import replace

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.changes.drift.overrides import overrides as findings_of
from kafka_tenancy.claims.overrides import Overrides, displaces, quota_values, states_of, unbound_principals
from kafka_tenancy.cli.incident import terms_of
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.incidents.denials import on_open_cluster
from kafka_tenancy.incidents.guards import Guards
from kafka_tenancy.incidents.limits import Throttle
from kafka_tenancy.incidents.targets import target_of
from kafka_tenancy.kinds.quota import limits_by_entity
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.objects import Kind
from kafka_tenancy.model.quotas import DEFAULT, PRODUCE, Entity, matches
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.plan.desired import Plan, PlanContext
from support.incidents import HR, files, tenant

SCRAM = {"brokers": 3, "security_protocol": "SASL_SSL", "sasl_mechanism": "SCRAM-SHA-512"}


def plan_of(folder, more=None, identity="client-id", **cluster):
    for path, content in (files(identity, cluster=SCRAM | cluster) | (more or {})).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(yaml.safe_dump(content))
    catalog = load_catalog(folder)
    return Plan(catalog, catalog.environment("dev"))


def throttled(plan, quotas, name=None, user=None, client_id=None, rate=300_000):
    """The throttle, its override, and the cluster's quotas under it."""
    target = target_of(plan, name, user, client_id)
    limits = Throttle(plan, target, quotas, quotas)
    limits.add("produce", rate)
    override = replace(terms_of("2h", "Why", "me").draft("throttle", target, {"produce": rate}), objects=limits.objects)
    live = quota_values(quotas)
    before = {item: live.get(item) for item in (*live, *limits.objects) if displaces(override, item)}
    current = Overrides({override.key: replace(override, before=before)})
    return limits, current, limits_by_entity(states_of(live | current.due(before)))


def test_whatever_quotas_there_are_a_user_gets_one_bucket_and_nobody_else_is_touched(tmp_path):
    plan, users, ids = plan_of(tmp_path), ("bob", "eve"), ("a", "b")
    entities = [Entity(user, each) for user in (*users, DEFAULT, None) for each in (*ids, DEFAULT, None)][:-1]
    for seed in range(200):
        chosen = random.Random(seed).sample(entities, seed % 8)
        quotas = {entity: {PRODUCE: 1e6 + index} for index, entity in enumerate(chosen)}
        _, current, after = throttled(plan, quotas, user="bob")
        for client_id in (*ids, "new", ""):
            assert matches(after, "bob", client_id, PRODUCE)[0] == Entity("bob")
            assert matches(after, "eve", client_id, PRODUCE) == matches(quotas, "eve", client_id, PRODUCE)
        assert after[Entity("bob")] == {PRODUCE: 100_000}
        assert current.lifted_quotas(after) == quotas


def test_on_a_cluster_that_allows_everyone_no_denial_is_a_resource_s_first_acl():
    texts = (
        "User:bob read topic prefixed a.",
        "User:* read topic news",
        "User:eve read topic b",
        "User:eve read group *",
    )
    live = [Binding.parse(f"allow {each}") for each in texts]
    bindings, [note] = on_open_cluster(["User:bob"], live, ["a.x", "news", "b", "open"])
    assert set(map(str, bindings)) == {
        f"deny User:bob all {each}" for each in ("topic prefixed a.", "topic news", "group *")
    }
    assert note.endswith("what has none: the cluster itself, open.")


def test_an_unreadable_tenant_file_does_not_hold_up_the_on_call(tmp_path):
    plan = plan_of(tmp_path, {HR: {"quota": ["broken"]}})
    assert plan.catalog.findings
    assert throttled(plan, plan.quotas, "shop/web")[2][Entity("shop.web")] == {PRODUCE: 100_000}


def test_a_throttle_raises_no_limit(tmp_path):
    plan = plan_of(tmp_path)
    limits, _, after = throttled(plan, plan.quotas, "shop/web", rate=10**9)
    assert after[Entity("shop.web")][PRODUCE] == plan.quotas[Entity(client_id="CC-1")][PRODUCE]
    assert "raises no limit" in limits.remarks[0]


@pytest.mark.parametrize(
    ("protocol", "target", "entity", "also_hit"),
    [
        ("SASL_SSL", {"name": "shop/web"}, Entity("shop.web"), set()),
        ("SASL_SSL", {"client_id": "CC-1"}, Entity(client_id="CC-1"), {"shop/web", "hr/web"}),
        ("PLAINTEXT", {"name": "shop/web"}, Entity(client_id="CC-1"), {"hr/web"}),
    ],
)
def test_a_shared_bucket_is_avoided_or_its_other_clients_are_named(tmp_path, protocol, target, entity, also_hit):
    plan = plan_of(tmp_path, {HR: tenant("CC-1")}, security_protocol=protocol)
    limits, _, after = throttled(plan, plan.quotas, **target)
    assert (after[entity][PRODUCE], limits.also_hit) == (100_000, also_hit)


@pytest.mark.parametrize(
    ("cluster", "kind", "acls", "expected"),
    [
        ({"service": "confluent-cloud"}, Kind.QUOTA, frozenset(), "Confluent Cloud takes no quotas"),
        ({"service": "msk-serverless"}, Kind.ACL, frozenset(), "MSK Serverless takes no ACLs"),
        ({"service": "msk", "sasl_mechanism": "AWS_MSK_IAM"}, Kind.ACL, frozenset(), "ACLs do not bind MSK's IAM"),
        ({"service": "msk", "sasl_mechanism": "AWS_MSK_IAM"}, Kind.QUOTA, frozenset(), "a user for each session"),
        ({}, Kind.ACL, None, "needs an authorizer"),
    ],
)
def test_an_override_that_would_bind_nobody_is_refused(tmp_path, cluster, kind, acls, expected):
    plan = plan_of(tmp_path, **cluster)
    with pytest.raises(TenancyError, match=expected):
        Guards(plan, Survey({}, acls=acls)).require(kind, target_of(plan, "shop/web", None, None))


@pytest.mark.parametrize(
    ("changes", "is_applied", "severity", "expected"),
    [
        ({}, True, "warning", "shop/web is throttled to 300 kB/s to produce by me until"),
        ({}, False, "error", "is not as it says"),
        ({"ending": True}, True, "error", "is unfinished"),
        ({"users": ("former",)}, True, "error", "does not bind User:shop.web"),
        ({"until": datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)}, True, "error", "It has expired"),
    ],
)
def test_drift_tells_an_override_that_holds_from_one_that_needs_attention(
    tmp_path, changes, is_applied, severity, expected
):
    plan = plan_of(tmp_path)
    _, current, after = throttled(plan, plan.quotas, "shop/web")
    current = Overrides({key: replace(each, **changes) for key, each in current.entries.items()})
    live = Plan(plan.catalog, plan.environment, PlanContext(overrides=current))
    [finding] = findings_of(DriftContext(live, Survey({}, quotas=after if is_applied else plan.quotas)))
    assert (finding.severity, expected in finding.message) == (severity, True), finding


@pytest.mark.parametrize("name", ["user", "client-id"])
def test_resuming_a_name_spares_overrides_that_only_start_with_that_word(tmp_path, name):
    plan = plan_of(tmp_path, {f"tenants/{name}.yaml": tenant("CC-3")})
    targets = [
        (None, "bob", None),
        (None, None, "x"),
        (None, "bob", "x"),
        (name, None, "x"),
        (f"{name}/old", None, None),
    ]
    drafts = [terms_of("2h", "Why", "me").draft("throttle", target_of(plan, *each), {}) for each in targets]
    assert list(map(target_of(plan, name, None, None).includes, drafts)) == [False, False, False, True, True]


def test_a_new_quota_that_outranks_a_throttled_client_id_is_told(tmp_path):
    plan = plan_of(tmp_path, identity="user-and-client-id")
    [override] = throttled(plan, plan.quotas, client_id="CC-1")[1].in_force
    new = {Entity("shop.copy", "CC-1"): {PRODUCE: 1e6}, Entity("hr.copy", "CC-2"): {PRODUCE: 1e6}}
    assert unbound_principals(override, states_of(quota_values(plan.quotas | new))) == ["User:shop.copy"]
