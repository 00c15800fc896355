"""A tenant's team makes random edits, and merges each that it may approve alone. No chain of those may do harm.

The judge of harm reads plans, and shares nothing with the decision.
"""

import random
from collections import Counter

import pytest

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.approvals.decision import decide
from kafka_tenancy.plan.desired import Plan
from support.hostile_edits import HOSTS, NAMES, PRINCIPALS, RATES, SETTINGS, TOGETHER, TOPICS
from support.risky_edits import BASE, GONE, HR, OWNERS, PROD, SHOP, edited, pull_request

START = edited(BASE, {(HR, "topics", "staff", "readers"): ["shop"], ("environments/dev.yaml",): GONE})
YES = [True, False]
_TENANT = {
    "adopt": YES,
    "release": YES,
    "enabled": YES,
    "prefix": ["s", "hr.", "store."],
    "client_id": NAMES,
    "cost_center": ["CC-2"],
    "spread": [1, 3],
    "quota": [{}],
    "quota/produce": [*RATES, "9 MB/s", "11 MB/s"],
    "quota/consume": ["2 MB/s", "10 MB/s", "50 MB/s"],
    "quota/request_percentage": [10, 100, 800],
    "budget": [{}],
    "budget/produce": ["1 GB/s"],
    "budget/partitions": [9000],
    "waive/unbounded-storage": ["Needed"],
    "acl_style": [["idempotent"]],
    "acls": [
        [{"principal": "User:*", "operations": ["all"], "resource": "topic", "name": "shop.orders", "host": h}]
        for h in HOSTS
    ],
}
_TOPIC = {
    "partitions": [1, 8, 30, 70],
    "retention": ["1h", "7d", "9d", "forever"],
    "deletable": YES,
    "enabled": YES,
    "managed": YES,
    "adopt": YES,
    "name": ["hr.staff", "legacy"],
    "replication_factor": [1, 2, 3],
    "labels": [{}, {"pii": "no"}, {"pii": "yes", "a": "b"}],
    "readers": [["hr"], ["User:*"]],
}
_APPLICATION = {
    "principal": [*PRINCIPALS, "User:hr.app", "User:shop.x", "User:deployer"],
    "consumes": [["orders"], ["hr.staff"], ["hr.*"]],
    "produces": [["orders"], ["hr.staff"]],
    "streams": YES,
    "enabled": YES,
    "group": ["shop.spare", "shop", "hr.app", "billing", "shop.g"],
    "creates": [["o*"], ["feed.*"]],
    "transactional_ids": [["shop.t*"], ["t*"]],
    "framework": ["spring", "flink"],
    "client_id": NAMES,
    "password/rotation": [0, 1],
    "password/managed": YES,
}


def some_edit(pick):
    topic = ("topics", pick.choice([*START[SHOP]["topics"], "new", "new", pick.choice(TOPICS)]))
    application = ("applications", pick.choice(["web", "job", "job"]))
    blocks = [((), _TENANT), (topic, _TOPIC), (application, _APPLICATION)]
    block, keys = pick.choice([*blocks, *blocks, ((*topic, "config"), pick.choice([SETTINGS, TOGETHER]))])
    key = pick.choice(list(keys))
    path = (*pick.choice([(), (), ("environments", "prod")]), *block, *key.split("/"))
    if pick.random() < 0.15:
        return {(SHOP, *path[: pick.randint(1, len(path))]): GONE}
    if pick.random() < 0.05:
        others = [(OWNERS,), ("__main__.py",), ("tenants/new.yaml",), (HR, "description"), (PROD, "description")]
        return {pick.choice(others): "* @acme/shop"}
    return {(SHOP, *path): pick.choice(keys[key])}


def plan_of(files, folder):
    drafts = {name: text for name, text in pull_request(files, files).before.items() if name.endswith(".yaml")}
    catalog = load_catalog(folder, drafts=drafts)
    return Plan(catalog, catalog.environment("prod"))


def policies(topic):
    return {word.strip() for word in topic.config.get("cleanup.policy", "delete").split(",")}


def assert_harmless(before, after):
    old, new = before.tenants["shop"], after.tenants["shop"]
    assert after.tenants["hr"].specs == before.tenants["hr"].specs
    for name, was in old.namespace.topics.items():
        now = new.namespace.topics[name]
        assert now.deletable <= was.deletable
        assert now.replication_factor == was.replication_factor
        assert was.labels.items() <= now.labels.items()
        assert policies(now) == policies(was)
        for key in ("retention.ms", "retention.bytes"):
            if (kept := now.config.get(key)) != was.config.get(key) and int(kept) >= 0:
                assert 0 <= int(was.config[key]) <= int(kept)
    assert all(name.startswith("shop.") for name in new.namespace.topics)
    assert len(new.namespace.topics) <= 10
    assert sum(topic.partitions for topic in new.namespace.topics.values()) <= 60
    # A framework's quota goes by its login. A bucket that gets none of the tenant's rate has the slow lane's.
    assert all(entity == "client-id CC-1" or entity.startswith("user shop.") for entity in new.quota.limits)
    for key in ("producer_byte_rate", "consumer_byte_rate"):
        assert sum(limits[key] for limits in new.quota.limits.values() if limits[key] != 1_000_000) * 3 <= 10_000_009
    assert all(limits["request_percentage"] <= 100 for limits in new.quota.limits.values())
    assert old.tenant.credentials.items() <= new.tenant.credentials.items()
    assert all(principal.startswith("User:shop.") for principal in new.tenant.principals)
    for binding in after.bindings - before.bindings:
        assert binding.name.startswith("shop.")
        assert not (binding.operation in ("all", "delete") and any(binding.covers("topic", t) for t in before.topics))
    assert not any([new.file.adopt, new.file.waive, *(topic.adopt for topic in new.file.topics.values())])


@pytest.mark.parametrize(("seed", "chains"), [(1, 10), pytest.param(2, 300, marks=pytest.mark.long)])
def test_no_chain_of_edits_that_a_team_approves_alone_does_harm(tmp_path, seed, chains):
    pick, outcomes = random.Random(seed), Counter()
    for _ in range(chains):
        files, plan = START, plan_of(START, tmp_path)
        for _ in range(25):
            after = files
            for _ in range(pick.choice([1, 1, 2])):
                after = edited(after, some_edit(pick))
            teams = {team for each in decide(pull_request(files, after)) for team in each.reviewers}
            assert teams or after == files
            outcomes[is_alone := teams == {"@acme/shop"}] += 1
            if is_alone:
                assert {**after, SHOP: None} == {**files, SHOP: None}
                assert_harmless(plan, plan := plan_of(after, tmp_path))
                files = after
    print(outcomes)
    assert outcomes[True] > outcomes.total() / 8
