"""`audit` from the files, and its verdicts from each mix of evidence."""

import csv
import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from kafka_tenancy.audit.evidence import Evidence
from kafka_tenancy.audit.inventory import Inventory, Observed
from kafka_tenancy.audit.report import audit_of
from kafka_tenancy.audit.sources import Sources
from kafka_tenancy.audit.text import audit_text
from kafka_tenancy.cli.main import main
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.activity import Activity, LoggedUse, LogPeriod, OmittedChecks
from kafka_tenancy.model.objects import Kind
from kafka_tenancy.model.overrides import Override
from kafka_tenancy.model.survey import GroupMember, Survey
from kafka_tenancy.model.use import GroupsUse, GroupUse, TopicsUse, TopicUse
from support.plans import plan_of, write_catalog

NOW, DAY = datetime(2027, 1, 31, tzinfo=UTC), timedelta(days=1)
SHOP = """
topics: {orders: {labels: {pii: "yes", tier: gold}}, clicks: {labels: {tier: gold}}}
grants:
  - {topics: "ord*", readers: [hr/app], reason: "=HYPERLINK(1)", until: 2999-01-01}
  - {topics: clicks, readers: [hr/app], until: 2020-01-01}
applications: {web: {produces: [orders, clicks]}, report: {consumes: [orders]}}
"""
TENANTS = {"shop": SHOP, "hr": "applications: {app: {consumes: [shop.orders]}}"}
SUSPENSION = {"format": 1, "action": "suspend", "target": "it", "by": "me", "reason": "Why", "since": NOW, "until": NOW}
IAM = "cluster: {service: msk, security_protocol: SASL_SSL, sasl_mechanism: AWS_MSK_IAM}\n"


@pytest.fixture
def run(tmp_path, capsys):
    def run(*options, prod="", status=0, **tenants):
        write_catalog(tmp_path, prod, **TENANTS | tenants)
        assert main(["audit", "--env", "prod", "-C", str(tmp_path), *options]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "json" in options else printed.out

    return run


def on(report, topic):
    return {row["principal"]: row["operations"] for row in report["access"] if row["name"] == topic}


def test_prefixes_everyone_and_denials_are_worked_out_for_each_topic(run):
    prod = """acls:
      - {principal: "User:*", operations: [read], resource: topic, name: shop.orders}
      - {principal: "User:shop.web", operations: [all], resource: topic, name: "*", permission: deny}
      - {principal: "User:ops", operations: [alter], resource: cluster}
    """
    report = run("--format", "json", prod=prod)
    readers = {who: ["read", "describe"] for who in ("User:*", "User:hr.app", "User:shop.report")}
    assert on(report, "shop.orders") == readers | {"User:shop.web": []}
    assert on(report, "shop.clicks") == {"User:shop.web": []}
    assert [(each["name"], each["grant"]["until"]) for each in report["ended"]] == [("shop.clicks", "2020-01-01")]
    assert "These may change ACLs, and so give themselves any access: User:ops." in report["notes"]
    assert {each["verdict"] for kind in ("topics", "grants", "logins") for each in report[kind]} == {"unknown"}


def test_an_ended_grant_says_if_another_gives_the_same(run):
    assert "ended on 2020-01-01. The next apply removes its ACL." in run()
    renewed = run(shop=SHOP.replace("clicks: {labels", "clicks: {readers: [hr], labels"))
    assert "ended on 2020-01-01. Another grant gives the same." in renewed


def test_every_binding_has_a_line(tmp_path):
    styled = """
    acl_style: [describe, idempotent]
    topics: {in: {readers: [hr]}}
    applications:
      job: {streams: true, transactional: true, consumes: [in], creates: ["made.*"]}
      raw: {acls: [{operations: [read], resource: group, name: styled.raw}]}
    connect: {workers: {sinks: {out: {topics: [in]}}}}
    """
    plan = plan_of(write_catalog(tmp_path, styled=styled, **TENANTS))
    declared = Sources(Inventory(plan)).declared
    in_force = {acl for acl, sources in declared.items() if not all(each.ended for each in sources)}
    assert in_force == set(map(str, plan.bindings))


def test_labels_must_all_match(run):
    assert {row["name"] for row in run("--label", "tier=gold", "--format", "json")["access"]} == {
        "shop.orders",
        "shop.clicks",
    }
    both = run("--label", "tier=gold", "--label", "pii=yes", "--format", "json")
    assert ({row["name"] for row in both["access"]}, both["ended"]) == ({"shop.orders"}, [])
    assert {each["name"] for each in both["grants"]} == {"shop.orders", "shop.ord"}


@pytest.mark.parametrize(
    ("options", "status", "expected"),
    [
        (["--label", "pii"], 2, "KEY=VALUE"),
        (["--label", "pii=yse"], 2, "No topic of prod has the label 'pii=yse'.*pii=yes"),
        (["--idle", "30"], 2, "Give it a unit, like 7d, 12h or 30m.$"),
        (["--idle", "forever"], 2, "no time to look back over"),
        (["--idle", "99999999999d"], 2, "no time to look back over"),
        (["--activity", "absent.json"], 1, "Cannot read absent.json"),
    ],
)
def test_bad_input_names_the_fix(run, options, status, expected):
    assert re.search(expected, run(*options, status=status))


def test_a_users_text_stays_text(run, tmp_path):
    rows = list(csv.DictReader(run("--format", "csv").splitlines()))
    assert {row["reason"] for row in rows} == {"", "'=HYPERLINK(1)"}
    assert {row["record"] for row in rows} == {"access", "ended", "topic", "grant", "login", "note"}
    foreign = Binding("User:x\nNotes:\x1b[2J", "read", "topic", "shop.orders")
    inventory = Inventory(plan_of(tmp_path), Observed(Survey({}, acls=frozenset({foreign}))))
    text = audit_text(audit_of(Evidence(inventory, None, DAY, NOW)))
    assert (r"    User:x\nNotes:\x1b[2J: read, describe" in text.splitlines(), "\x1b" in text) == (True, False)


def test_with_no_authorizer_everyone_may_do_everything(run):
    report = run("--format", "json", prod="cluster: {authorizer: false}")
    assert {"read", "delete"} < set(on(report, "shop.orders")["User:*"])
    assert {row["principal"] for row in report["access"]} == {"User:*"}


def test_access_that_is_kept_elsewhere_is_not_taken_for_none_or_for_all(run, tmp_path):
    report = run("--format", "json", prod="cluster: {service: msk-serverless, authorizer: false}")
    assert not [row for row in report["access"] if row["via"] == "acl"]
    assert "keeps access outside Kafka's ACLs" in report["notes"][0]
    hidden = Observed(Survey({}, acls=None, unseen={Kind.ACL: "ACLs were not read."}))
    found = audit_of(Evidence(Inventory(plan_of(write_catalog(tmp_path, **TENANTS)), hidden), None, DAY, NOW))
    assert (found.access, found.notes[0]) == ([], "ACLs were not read.")


def test_iam_clients_are_shown_by_their_policies(run):
    report = run("--format", "json", "--label", "pii=yes", prod=IAM)
    assert {row["via"] for row in report["access"]} == {"iam"}
    [granted] = (row for row in report["access"] if row["applications"] == ["hr/app"])
    assert (granted["operations"], granted["grants"][0]["until"]) == (["DescribeTopic", "ReadData"], "2999-01-01")
    assert any("those were not read" in note for note in report["notes"])


def log(*uses, start=40, end=0, **fields):
    period = LogPeriod(NOW - start * DAY, NOW - end * DAY)
    return Activity(environment="prod", **{"period": period, "watched": (period,), "uses": uses} | fields)


def did(operation, days_ago, user="shop.report", allowed=True):
    at = NOW - days_ago * DAY
    return LoggedUse(f"User:{user}", operation, "topic", "shop.orders", "*", allowed, 1, at, at)


def judged(folder, activity, newest=60, ends=5, group=None, prod="", suspended=None):
    plan = plan_of(write_catalog(folder, prod, **TENANTS))
    topic = TopicUse([ends if newest is None else 0], [ends], None if newest is None else NOW - newest * DAY)
    observed = Observed(
        Survey({}, acls=frozenset(plan.bindings)),
        suspensions=[Override(**SUSPENSION, users=(suspended,))] if suspended else [],
        topics=TopicsUse({"shop.orders": topic}),
        groups=GroupsUse({"shop.report": group} if group else {}),
    )
    return audit_of(Evidence(Inventory(plan, observed), activity, 30 * DAY, NOW))


RUNNING = GroupUse([GroupMember("any", "/127.0.0.1", frozenset({"shop.orders"}))])
GAPPED = (LogPeriod(NOW - 40 * DAY, NOW - 39 * DAY), LogPeriod(NOW - DAY, NOW))


@pytest.mark.parametrize(
    ("activity", "facts", "grant", "login"),
    [
        (log(), {}, "unused", "unused"),
        (log(did("read", 35)), {}, "unused", "unused"),
        (log(did("read", 29)), {}, None, None),
        (log(did("describe", 1)), {}, "unknown", None),
        (log(did("read", 1, allowed=False)), {}, "unknown", None),
        (log(did("read", 39, allowed=False), did("read", 35)), {}, "unused", "unused"),
        (log(), {"group": RUNNING}, None, None),
        (None, {"group": RUNNING}, None, None),
        (None, {}, "unknown", "unknown"),
        (log(start=29), {}, "unknown", "unknown"),
        (log(watched=GAPPED), {}, "unknown", "unknown"),
        (log(start=90, end=8), {}, "unknown", "unknown"),
        (log(watched=()), {}, "unknown", "unknown"),
        (log(denials_only=("broker-2.log",)), {}, "unknown", "unknown"),
        (log(cuts=(OmittedChecks("*", "*", "*", "", 1),)), {}, "unknown", "unknown"),
        (log(), {"prod": IAM}, "unknown", "unknown"),
    ],
)
def test_a_grant_or_a_login_is_unused_only_if_a_source_can_tell(tmp_path, activity, facts, grant, login):
    found = judged(tmp_path, activity, **facts)
    grants = {(each.applications[0], each.name): each.verdict for each in found.grants}
    logins = {each.applications[0]: each.verdict for each in found.logins}
    assert (grants.get(("shop/report", "shop.orders")), logins.get("shop/report")) == (grant, login)


def test_a_write_after_the_log_puts_silent_writers_in_doubt(tmp_path):
    found = judged(tmp_path, log(end=2), newest=1)
    verdicts = {each.name: each.verdict for each in found.grants if each.principal == "User:shop.web"}
    assert verdicts == {"shop.orders": "unknown", "shop.clicks": "unused"}


@pytest.mark.parametrize(
    ("activity", "facts", "expected"),
    [
        (log(), {}, ("unused", False, False, True)),
        (None, {}, ("idle", False, None, True)),
        (None, {"newest": 1}, ("unknown", True, None, False)),
        (None, {"newest": -400}, ("unknown", None, None, False)),
        (None, {"newest": None}, ("idle", None, None, True)),
        (None, {"newest": None, "ends": 0}, ("idle", False, None, True)),
        (None, {"group": GroupUse(offsets={"shop.orders": {0: 5}})}, ("idle", False, None, True)),
        (log(), {"group": RUNNING}, ("idle", False, True, False)),
        (log(end=2), {"newest": 1}, ("idle", True, False, False)),
        (log(did("write", 1, "shop.web")), {}, ("idle", True, False, False)),
        (log(did("write", 1, "shop.web"), did("read", 1)), {}, None),
        (log(), {"prod": IAM}, ("idle", False, None, True)),
        (log(), {"suspended": "shop.report"}, ("idle", False, None, True)),
        (log(did("describe", 1, allowed=False)), {}, ("idle", False, None, True)),
        (log(did("describe", 1, "stranger", allowed=False)), {"suspended": "stranger"}, ("unused", False, False, True)),
    ],
)
def test_a_topic_is_unused_only_with_no_write_and_no_reader(tmp_path, activity, facts, expected):
    found = [
        (each.verdict, each.written, each.read, bool(each.retire))
        for each in judged(tmp_path, activity, **facts).topics
    ]
    assert found == [expected] * bool(expected)
