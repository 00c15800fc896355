"""Who must approve each kind of edit."""

import json

import pytest

from kafka_tenancy.changes.approvals.code_owners import CodeOwners
from kafka_tenancy.changes.approvals.decision import approvers_here, decide
from kafka_tenancy.changes.approvals.pull_request import read_pull_request
from kafka_tenancy.errors import TenancyError
from support.git import commit, git
from support.risky_edits import BASE, GONE, HR, OWNERS, PROD, SHOP, edited, pull_request, write


def needs(edits, base=None, within=""):
    """The risks for which each team is asked."""
    before = edited(BASE, base or {})
    found = {}
    for each in decide(pull_request(before, edited(before, edits), within)):
        found.setdefault(" ".join(each.reviewers), set()).update(reason.risk for reason in each.reasons)
    return found


def shop(path, value):
    return {(SHOP, *path.split("/")): value}


OWN = {"@acme/shop": {"own-change"}}


@pytest.mark.parametrize(
    "edits",
    [
        shop("description", "The shop"),
        shop("topics/returns", {"partitions": 3, "retention": "1d", "deletable": True}),
        shop("topics/keys", {"config": {"cleanup.policy": "compact", "delete.retention.ms": "1000"}}),
        shop("topics/orders/partitions", 12),
        shop("topics/orders/retention", "8d"),
        shop("topics/orders/labels/tier", "gold"),
        shop("topics/orders/config", {"compression.type": "zstd"}),
        shop("topics/scratch/deletable", False),
        shop("quota/produce", "10 MB/s"),
        shop("quota/consume", "1 MB/s"),
        shop("quota/request_percentage", 50),
        shop("applications/mail", {"consumes": ["orders"], "groups": ["shop.mail-*"]}),
        shop("applications/sums", {"streams": True, "consumes": ["orders"], "transactional": True}),
        shop("connect/etl", {"sinks": {"out": {"topics": ["orders"]}}}),
        shop("environments/prod/quota/produce", "9 MB/s"),
    ],
    ids=str,
)
def test_a_change_within_its_names_and_budget_needs_only_the_team(edits):
    assert needs(edits) == OWN


@pytest.mark.parametrize(
    ("identity", "budget", "added", "is_own"),
    [("user", GONE, 1, False), ("user", 3, 2, True), ("user", 3, 3, False), ("client-id", GONE, 3, True)],
)
def test_applications_that_multiply_request_time_need_a_budget(identity, budget, added, is_own):
    base = {(PROD, "identity"): identity} | shop("budget/applications", budget)
    edits = {(SHOP, "applications", f"job{index}"): {"produces": ["orders"]} for index in range(added)}
    assert needs(edits, base) == (OWN if is_own else OWN | {"@acme/platform": {"capacity"}})


@pytest.mark.parametrize(
    ("edits", "risk"),
    [
        (shop("quota/produce", "11 MB/s"), "capacity"),
        (shop("quota/produce", "11 MB/s") | shop("budget/produce", "11 MB/s"), "capacity"),
        (shop("budget", GONE), "capacity"),
        (shop("environments/dev/budget/topics", 500), "capacity"),
        (shop("topics/orders/retention", "forever"), "capacity"),
        (shop("topics/orders/replication_factor", 3), "capacity"),
        (shop("topics/spare-log", GONE), "capacity"),
        (shop("topics/spare-log/enabled", False), "capacity"),
        (shop("quota/request_percentage", 900), "capacity"),
        (shop("spread", 1), "capacity"),
        (shop("priority", "high"), "capacity"),
        (shop("applications/web/creates", ["feed.*"]), "capacity"),
        (shop("quota", GONE), "slow-lane"),
        (shop("quota/consume", GONE), "slow-lane"),
        (shop("client_id", "other"), "slow-lane"),
        (shop("adopt", True), "adoption"),
        (shop("release", True), "adoption"),
        (shop("topics/old", {"adopt": True}), "adoption"),
        (shop("topics/old", {"name": "legacy"}), "adoption"),
        (shop("topics/spare-log/managed", False), "adoption"),
        (shop("applications/new", {"principal": "User:admin"}), "adoption"),
        (shop("applications/new", {"consumes": ["orders"], "group": "billing"}), "adoption"),
        (shop("waive/no-group", "It has none"), "waiver"),
        (shop("topics/scratch", GONE), "destructive"),
        (shop("topics/orders/deletable", True), "destructive"),
        (shop("topics/orders/retention", "1d"), "destructive"),
        (shop("environments/dev/topics/orders/retention", "1d"), "destructive"),
        (shop("topics/orders/config", {"cleanup.policy": "compact"}), "destructive"),
        (shop("applications/web", GONE), "destructive"),
        (shop("applications/web/password/rotation", 1), "destructive"),
        (shop("applications/sums", {"streams": True, "consumes": ["orders"], "group": "shop.spare"}), "destructive"),
        (shop("environments/prod/enabled", False), "destructive"),
        (shop("topics/orders/labels", GONE), "governance"),
        (shop("owner", "@acme/friends"), "governance"),
        (shop("cost_center", "CC-9"), "governance"),
        (shop("topics/orders/config", {"unclean.leader.election.enable": "true"}), "unknown"),
        (shop("applications/web/acls", [{"operations": ["describe"], "resource": "cluster"}]), "unknown"),
        (shop("applications/web/consumes", ["hr.staff"]), "unknown"),
        (shop("colour", "red"), "unknown"),
        ({(SHOP,): "a: ["}, "unknown"),
        ({(SHOP,): None}, "unknown"),
        ({(SHOP,): GONE}, "destructive"),
        ({(SHOP,): GONE, ("tenants/people/shop.yaml",): BASE[SHOP]}, "governance"),
        ({(SHOP,): GONE, ("tenants/store.yaml",): BASE[SHOP]}, "governance"),
        (shop("description", "x") | {(OWNERS,): "* @acme/friends"}, "governance"),
    ],
    ids=lambda value: str(value)[:110],
)
def test_a_risk_adds_the_platform(edits, risk):
    found = needs(edits)
    assert risk in found["@acme/platform"]
    assert "own-change" in found["@acme/shop"]
    assert "@acme/friends" not in found


@pytest.mark.parametrize(
    "path",
    [
        *("__main__.py", "requirements.txt", "Pulumi.yaml", "Pulumi.prod.yaml", ".kafka-tenancy/a.whl", "yaml.py"),
        *("templates/a.yaml.j2", "units/people.yaml", "tenants/people/new.yaml", "tenants/people/.gitattributes"),
        *("tenants/people/hook.py", "tenants/people/deep/a.yaml", "tenants/../a.yaml", ".github/actions/setup/a.yml"),
    ],
)
@pytest.mark.parametrize("within", ["", "teams/kafka/"])
def test_any_other_file_is_the_platforms(path, within):
    assert "governance" in needs({(path,): "cost_center: CC-5"}, within=within)["@acme/platform"]


@pytest.mark.parametrize(
    ("path", "text", "is_ours"),
    [
        ("/web/app.js", "x", False),
        ("/teams/kafka-docs/a.md", "x", False),
        ("/web/.gitattributes", "x", False),
        ("/.github/workflows/web.yml", "x", False),
        (OWNERS, BASE[OWNERS] + "/web/ @acme/web\n", False),
        (OWNERS, BASE[OWNERS] + "shop.yaml @acme/web\n", True),
        (OWNERS, GONE, True),
        ("/.github/workflows/teams-kafka-approval.yml", "x", True),
        ("/.gitlab-ci.yml", "x", True),
        ("/teams/.gitattributes", "x", True),
        ("/teams/kafka", None, True),
        ("/Teams/Kafka/tenants/shop.yaml", "x", True),
    ],
)
def test_in_a_monorepo_only_what_acts_on_the_project_needs_anyone(path, text, is_ours):
    assert needs({(path,): text}, within="teams/kafka/") == ({"@acme/platform": {"governance"}} if is_ours else {})


@pytest.mark.parametrize(
    ("key", "value", "risk"),
    [
        ("capacity", {"produce": "1 GB/s"}, "capacity"),
        ("units", {"people": {"budget": {"topics": 99}}}, "capacity"),
        ("spread", 2, "capacity"),
        ("slow_lane", {"produce": "2 MB/s"}, "slow-lane"),
        ("platform", "adopt", "adoption"),
        ("consent", ["tighten-slow-lane-3fa91c"], "waiver"),
    ],
)
def test_an_environment_is_the_platforms(key, value, risk):
    assert needs({(PROD, key): value}) == {"@acme/platform": {"governance", risk}}


def test_new_access_needs_the_datas_owner_whichever_file_gives_it():
    reader = {(HR, "applications", "new"): {"consumes": ["shop.orders"]}}
    people = {"@acme/people": {"own-change"}}
    assert needs(shop("topics/orders/readers", ["hr/app"])) == {"@acme/shop": {"own-change", "access"}}
    assert needs(reader, shop("topics/orders/readers", ["hr"])) == people | {"@acme/shop": {"access"}}
    assert needs(reader, shop("topics/orders/readers", ["User:hr.new"])) == people | {"@acme/shop": {"access"}}
    assert needs(shop("topics/orders/readers", []), shop("topics/orders/readers", ["hr"])) == OWN
    wide = {(PROD, "acls"): [{"principal": "User:hr.new", "operations": ["read"], "resource": "topic", "name": "*"}]}
    assert needs(wide).keys() == {"@acme/platform", "@acme/shop", "@acme/people"}
    assert needs(reader, wide)["@acme/platform"] >= {"access"}


def test_access_is_told_with_the_base_branchs_labels():
    after = edited(BASE, shop("topics/orders/readers", ["hr/app"]) | shop("topics/orders/labels", GONE))
    [_, owner] = decide(pull_request(BASE, after), ["prod"])
    assert "prod: User:hr.app gains read on the topic 'shop.orders' (pii=yes)" in [r.detail for r in owner.reasons]


@pytest.mark.parametrize(
    ("base", "expected"),
    [
        (shop("budget", GONE), OWN | {"@acme/platform": {"capacity"}}),
        (shop("budget/partitions", GONE), OWN | {"@acme/platform": {"capacity"}}),
        (shop("adopt", True), OWN | {"@acme/platform": {"adoption"}}),
        (shop("release", True), OWN | {"@acme/platform": {"adoption"}}),
        (shop("quota/produce", "12 MB/s"), OWN | {"@acme/platform": {"capacity"}}),
        ({(OWNERS,): "* @acme/platform"}, {"@acme/platform": {"own-change", "governance"}}),
        ({(OWNERS,): "* @acme/platform\nshop.yaml a@example.com"}, {"@acme/platform": {"own-change", "governance"}}),
        ({(OWNERS,): GONE}, {"": {"own-change", "governance"}}),
        ({("tenants/linked.yaml",): None}, OWN | {"@acme/platform": {"unknown"}}),
    ],
    ids=str,
)
def test_what_the_base_branch_lacks_or_leaves_open_is_the_platforms(base, expected):
    assert needs(shop("topics/returns", {}), base) == expected


def test_a_units_budget_covers_its_tenants():
    assert needs({(HR, "topics", "leave"): {}}) == {"@acme/people": {"own-change"}}
    assert needs({(HR, "topics", "leave"): {"partitions": 50}})["@acme/platform"] == {"capacity"}


def test_a_tenant_that_shares_the_bucket_is_asked_too():
    found = needs(shop("quota/produce", "1 MB/s"), {(HR, "cost_center"): "CC-1", (HR, "quota"): BASE[SHOP]["quota"]})
    assert found == OWN | {"@acme/people": {"own-change"}}


def test_a_waiver_covers_only_what_it_covered_when_it_was_approved():
    base = shop("waive/unbounded-storage", "Audit") | shop("budget/storage", "5000 TB")
    assert needs(shop("topics/log", {"retention": "forever"}), base)["@acme/platform"] == {"capacity"}


@pytest.mark.parametrize(
    ("host", "text", "expected"),
    [
        ("github", "* @a\n/k/tenants/ @b @c # why @d", [("@b", "@c")]),
        ("github", "/k/tenants/ @b\r\n*.yaml @a\r\n", [("@a",)]),
        ("github", "* @a\n/k/tenants", []),
        ("github", "* @a\n/k/* @b\ntenants/u/ @c\n#/k/ @d\n/K/ @e", [("@a",)]),
        ("github", "/k/**/shop.y?ml @a", [("@a",)]),
        ("github", "u/ @a", [("@a",)]),
        ("github", "* @a\r/other/ @b\r", [("@a",)]),
        ("gitlab", "* @a\ntenants/u/ @g/sub/team\n/k @b", [("@g/sub/team",)]),
        ("gitlab", "* @a\n[Data][2] @b\n/k/\n^[Optional]\n* @c", [("@a",), ("@b",)]),
        ("gitlab", "[One]\n* @a\n[ONE]\n* @b\n[Two]\n!shop.yaml\n* @c", [("@b",)]),
    ],
)
def test_code_owners_are_read_as_the_host_reads_them(host, text, expected):
    assert CodeOwners(text, host).of("k/tenants/u/shop.yaml") == expected


def teams(approvers):
    return [reviewer for each in approvers for reviewer in each.reviewers]


@pytest.mark.parametrize("within", ["", "teams/kafka/"])
def test_git_gives_the_same_answer_for_a_commit_and_for_the_folder(tmp_path, within):
    folder = tmp_path / within
    git(tmp_path, "init")
    write(tmp_path, BASE, within)
    commit(tmp_path)
    git(tmp_path, "switch", "--create", "change")
    assert approvers_here(folder, None, "prod") == []
    write(tmp_path, edited(BASE, shop("topics/returns", {})), within)
    (folder / "notes.txt").write_text("Never committed")
    assert teams(approvers_here(folder, None, "prod")) == ["@acme/shop"]
    (folder / "notes.txt").unlink()
    head = commit(tmp_path)

    # The base branch moves on: its owners count, and its edits are not this branch's.
    git(tmp_path, "switch", "main")
    write(tmp_path, edited(BASE, {(OWNERS,): BASE[OWNERS] + "shop.yaml @acme/new", (PROD, "spread"): 2}), within)
    commit(tmp_path)
    assert teams(decide(read_pull_request(folder, "main", head))) == ["@acme/new"]
    (folder / SHOP).write_text(json.dumps(BASE[SHOP] | {"description": "Both edit this file"}))
    commit(tmp_path)
    assert teams(decide(read_pull_request(folder, "main", head))) == ["@acme/platform", "@acme/new"]

    git(tmp_path, "switch", "--create", "link")
    (folder / SHOP).unlink()
    (folder / SHOP).symlink_to("people/hr.yaml")
    linked = approvers_here(folder, "main", "prod")
    assert "is a link" in str(linked[0].reasons)
    assert decide(read_pull_request(folder, "main", commit(tmp_path)), ["prod"]) == linked
    with pytest.raises(TenancyError, match="no commit '--output=x'"):
        approvers_here(folder, "--output=x", "prod")


@pytest.mark.parametrize(
    ("topic", "step", "expected"),
    [
        ("spare-log", shop("topics/spare-log", GONE), ["@acme/platform", "@acme/shop"]),
        ("spare-log", shop("environments/prod/topics/spare-log/enabled", False), ["@acme/platform", "@acme/shop"]),
        ("scratch", shop("topics/scratch", GONE), ["@acme/shop"]),
    ],
)
def test_a_retained_topic_does_not_come_back_as_a_new_one(tmp_path, topic, step, expected):
    git(tmp_path, "init")
    write(tmp_path, BASE)
    commit(tmp_path)
    write(tmp_path, edited(BASE, step))
    commit(tmp_path)
    again = edited(BASE, shop(f"environments/prod/topics/{topic}/retention", "1h"))
    write(tmp_path, again)
    assert teams(approvers_here(tmp_path, "main", "prod")) == expected


def test_without_a_base_the_platform_decides(tmp_path):
    [only] = approvers_here(tmp_path, None, "prod")
    assert (only.role, only.reasons[0].risk) == ("platform", "unknown")
    git(tmp_path, "init")
    (tmp_path / ".gitignore").write_text("ignored/")
    commit(tmp_path)
    write(tmp_path / "ignored", BASE)
    assert [each.role for each in approvers_here(tmp_path / "ignored", None, "prod")] == ["platform"]
