"""Who loses what in a change, and what each source makes of it."""

import itertools
import json
import random
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from kafka_tenancy.changes.preview import Preview, with_iam_apart
from kafka_tenancy.changes.preview_text import preview_comment
from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.changes.rehearsal.losses import AccessCheck, Losses
from kafka_tenancy.changes.rehearsal.sources import rehearsed
from kafka_tenancy.changes.rehearsal.stakes import Stakes
from kafka_tenancy.changes.rehearsal.withdrawal import LostLogin, Withdrawal, withdrawal_of
from kafka_tenancy.cli.main import main
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.model.acls import OPERATIONS, Binding
from kafka_tenancy.model.activity import Activity, LoggedUse, LogPeriod, OmittedChecks
from kafka_tenancy.model.authorizer import is_allowed
from kafka_tenancy.model.objects import of_kind
from kafka_tenancy.model.survey import GroupMember
from kafka_tenancy.model.use import GroupsUse, GroupUse, TopicsUse, TopicUse
from kafka_tenancy.plan.iam import iam_clients
from kafka_tenancy.text.sections import COMMENT_LIMIT
from support.impacts import applied, impact_of, request_for
from support.plans import plan_of, write_catalog

NOW = datetime.now(UTC)
READS = [f"allow User:{name} read topic t" for name in ("live", "idle")]
GROUPS = [f"allow User:{name} read group {name}" for name in ("live", "idle")]
TOOL = ["allow User:ui read topic *", "allow User:ui read group *"]
WRITE = "allow User:w write topic t"
MEMBER = GroupUse([GroupMember("app", "10.0.0.1", frozenset({"t"}))], {"t": {0: 2}})
RESTING = GroupUse([], {"t": {0: 5}})


def told(activity=None, groups=None, **keys) -> Preview:
    defaults = {
        "acls": [*READS, *GROUPS, *TOOL, WRITE],
        "groups_use": GroupsUse({"live": MEMBER} if groups is None else groups),
        "topics_use": TopicsUse({"t": TopicUse([0], [5], NOW)}),
    }
    stakes = Stakes(withdrawal=Withdrawal(**defaults | keys))
    # As it comes from the provider's process.
    stakes = msgspec.json.decode(msgspec.json.encode(stakes), type=Stakes)
    return rehearsed(Preview(stack="dev", status="changes", stakes=stakes), activity=activity)


def lists(preview):
    return tuple(" ".join(sorted({e.principal[5:] for e in each})) for each in (preview.in_use, preview.use_unknown))


def log(*uses, days=8, ended=0, **keys):
    end = NOW - timedelta(days=ended)
    checks = tuple(LoggedUse(*text.split(), True, 1, end, end) for text in uses)
    return Activity(environment="dev", uses=checks, **{"watched": (LogPeriod(end - timedelta(days=days), end),)} | keys)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"removed": READS}, ("live", "idle")),
        ({"removed": GROUPS}, ("live", "idle")),
        ({"removed": READS, "groups": {"live": RESTING}}, ("live", "idle")),
        ({"removed": READS, "groups": {"live": GroupUse([], {"other": {0: 1}})}}, ("", "idle live")),
        ({"removed": TOOL}, ("", "ui")),
        ({"removed": TOOL, "acls": TOOL}, ("ui", "")),
        ({"removed": TOOL[:1], "acls": TOOL + GROUPS, "groups": {"live": RESTING}}, ("", "ui")),
        ({"removed": READS, "acls": [*READS, *GROUPS, "allow User:idle read group live"]}, ("", "idle live")),
        ({"removed": READS[:1], "added": ["allow User:live read topic prefixed t"]}, ("", "")),
        ({"added": ["deny User:* read topic t"]}, ("live", "idle ui")),
        ({"added": ["deny User:live read topic t from 10.0.0.0/8"]}, ("live", "")),
        ({"added": ["deny User:live read topic t from 10.0.0.2"]}, ("", "live")),
        ({"added": ["deny User:new all topic *"]}, ("", "")),
        ({"removed": [WRITE]}, ("", "w")),
        ({"removed": [WRITE], "topics_use": TopicsUse({"t": TopicUse([0], [0])})}, ("", "")),
        ({"removed": [WRITE], "topics_use": TopicsUse({"t": TopicUse([9], [9])})}, ("", "w")),
        ({"removed": [WRITE], "topics_use": TopicsUse(unread={"t": "denied"})}, ("", "w")),
        ({"topics": {"t": "topic t"}}, ("live", "idle ui w")),
        ({"topics": {"t": "topic t"}, "acls": []}, ("*", "")),
        ({"logins": {f"User:{name}": LostLogin("it", False) for name in ("live", "idle")}}, ("live", "idle")),
        ({"logins": {"User:live": LostLogin("it", True)}}, ("", "live")),
        ({"added": [WRITE], "acls": []}, ("", "")),
        ({"added": [WRITE], "acls": [], "may_be_open": True, "tenants": {"User:old": ""}}, ("*", "old")),
        ({"added": [WRITE], "acls": GROUPS, "may_be_open": True}, ("live", "* idle")),
    ],
)
def test_the_cluster_names_only_those_that_it_has_evidence_for(keys, expected):
    assert lists(told(**keys)) == expected


@pytest.mark.parametrize(
    ("activity", "expected"),
    [
        (log(), ("", "")),
        (log("User:idle read topic t 10.0.0.1"), ("idle", "")),
        (log("User:idle read topic t *"), ("idle", "")),
        (log("User:idle read topic other 10.0.0.1"), ("", "")),
        (log("User:idle read topic t 10.0.0.1", days=1), ("idle", "live")),
        (log(ended=30), ("", "idle live")),
        (log(watched=()), ("", "idle live")),
        (log(denials_only=("broker-2.log",)), ("", "idle live")),
        (log(cuts=(OmittedChecks("User:idle", "*", "topic", "", 1),)), ("", "idle")),
    ],
)
def test_only_a_whole_long_and_recent_log_clears_a_principal(activity, expected):
    assert lists(told(activity, groups={}, removed=READS)) == expected


def test_a_client_that_was_denied_what_it_has_now_is_not_cleared():
    denial = LoggedUse("User:idle", "describe", "topic", "t", "10.0.0.1", False, 9, NOW, NOW)
    assert lists(told(msgspec.structs.replace(log(), uses=(denial,)), groups={}, removed=READS)) == ("", "idle")


def test_use_that_the_cluster_shows_and_the_log_lacks_is_not_cleared():
    assert lists(told(log(ended=2), removed=[WRITE])) == ("", "w")
    assert lists(told(log("User:other write topic t *", ended=2), removed=[WRITE])) == ("", "")
    stale = TopicsUse({"t": TopicUse([0], [5], NOW - timedelta(days=30))})
    assert lists(told(log(), removed=[WRITE], topics_use=stale)) == ("", "")
    tied = {"removed": READS, "acls": [*READS, *GROUPS, "allow User:idle read group live"]}
    assert lists(told(log(), **tied)) == ("", "idle live")
    assert lists(told(log("User:live read group live *", "User:live read topic t *"), **tied)) == ("live", "")


def test_the_log_does_not_clear_an_iam_client(tmp_path):
    prod = "cluster: {service: msk, security_protocol: SASL_SSL, sasl_mechanism: AWS_MSK_IAM}"
    plan = plan_of(write_catalog(tmp_path, prod, shop="applications: {web: {}}"))
    acls = ["allow User:shop.web read topic t", READS[1]]
    topics, tenants = TopicsUse({"t": TopicUse([0], [5])}), {"User:shop.web": "shop"}
    stakes = Stakes(withdrawal=Withdrawal(acls=acls, removed=acls, tenants=tenants, topics_use=topics))
    preview = with_iam_apart(Preview(stack="prod", status="changes", stakes=stakes), iam_clients(plan))
    assert lists(rehearsed(preview, activity=log())) == ("", "shop.web")


def test_the_log_names_a_principal_that_only_a_wildcard_let_in():
    public = ["allow User:* read topic prefixed t"]
    [entry] = told(log("User:stranger read topic t2 10.0.0.9"), groups={}, acls=public, removed=public).in_use
    assert (entry.principal, entry.loses) == ("User:stranger", "read on every topic under t")
    assert "on t2, from 10.0.0.9" in entry.evidence


@pytest.mark.parametrize("seed", range(3))
def test_every_check_whose_answer_turns_to_no_is_among_the_losses(seed):
    chance, users, hosts = random.Random(seed), ["User:a", "User:b", "User:*"], ["*", "10.0.0.1", "10.0.0.0/8"]
    names = [("*", "literal"), ("a", "literal"), ("ab", "literal"), ("a", "prefixed"), ("ab", "prefixed")]
    every = list(itertools.product(users, ("read", "describe", "all"), names, hosts, ("allow", "allow", "deny")))
    pool = [Binding(user, op, "topic", *name, host, permission) for user, op, name, host, permission in every]
    asked = (users, OPERATIONS["topic"][::5], ["topic"], ["a", "ab", "abc", "ax", "z"], ["10.0.0.1", "10.0.0.2", "::1"])
    lost_in_all = 0
    for _ in range(40):
        before = set(chance.sample(pool, 4))
        after, is_open = set(chance.sample(sorted(before), 2) + chance.sample(pool, 2)), chance.random() < 0.3
        texts = ([str(each) for each in side] for side in (before, after - before, before - after))
        losses = Losses(
            Withdrawal(
                **dict(zip(("acls", "added", "removed"), texts, strict=True)),
                may_be_open=is_open,
                tenants=dict.fromkeys(users[:2], ""),
            )
        )
        for check in map(AccessCheck._make, itertools.product(*asked)):
            was, now = (
                is_allowed(side, *check) or (is_open and not any(each.covers("topic", check.name) for each in side))
                for side in (before, after)
            )
            if was and not now:
                lost_in_all += 1
                assert losses.hitting(check), (check, before, after)
                assert check.principal in {loss.principal for loss in losses.possible}, (check, before, after)
            elif not is_open:
                assert not losses.hitting(check), (check, before, after)
    assert lost_in_all


@pytest.mark.parametrize("identity", ["client-id", "user-and-client-id", "user"])
def test_without_prometheus_a_lower_limit_is_unknown_and_a_higher_one_is_nothing(identity):
    def unknown(rate="4 MB/s", others=None, **environment):
        shop = {"quota": {"produce": "4 MB/s"}, "topics": {"t": {}}, "applications": {"web": {"produces": ["t"]}}}
        before = request_for({"shop": shop}, identity=identity)
        after = request_for(
            {"shop": shop | {"quota": {"produce": rate}}} | (others or {}), identity=identity, **environment
        )
        impact = msgspec.structs.asdict(impact_of(before, after))
        return rehearsed(Preview(**impact, stack="prod", status="changes")).use_unknown

    [lower] = unknown("1 MB/s")
    assert (lower.principal, lower.tenant) == ("User:shop.web", "shop")
    assert lower.loses.endswith("produce goes from 4 MB/s to 1 MB/s")
    assert unknown("9 MB/s") == []
    assert (
        unknown(others={"new": {"cost_center": "CC-2", "quota": {"produce": "1 MB/s"}, "applications": {"a": {}}}})
        == []
    )
    assert "User:*" in {each.principal for each in unknown(slow_lane={"produce": "1 MB/s"})}


@pytest.mark.parametrize(("was", "now", "count"), [(None, 999, 1), (5_000_000, None, 1), (999, None, 0), (1, 2, 0)])
def test_a_smaller_largest_batch_is_unknown(was, now, count):
    configs = ({"config": {"max.message.bytes": size}} if size else {} for size in (was, now))
    impact = impact_of(*(request_for({"shop": {"topics": {"t": each}}}) for each in configs))
    unknown = rehearsed(Preview(**msgspec.structs.asdict(impact), stack="prod", status="changes")).use_unknown
    assert [each.loses.partition(",")[0] for each in unknown] == ["large writes to topic shop.t"] * count


@pytest.mark.parametrize(
    ("after", "topics", "logins"),
    [
        ({}, ["topic shop.t, which is deleted"], ["its login"]),
        ({"retention": "1d"}, ["records of topic shop.t, whose retention.ms goes from 7d to 1d"], []),
        ({"retention": "9d", "password": {"rotation": 1}}, [], ["its present password"]),
    ],
)
def test_topics_and_logins_that_a_catalog_takes_away(after, topics, logins):
    def shop(retention="7d", **application):
        return {"topics": {"t": {"retention": retention, "deletable": True}}, "applications": {"a": application}}

    record, wanted = applied(request_for({"shop": shop()})), request_for({"shop": shop(**after) if after else {}})
    found = withdrawal_of(ProjectedState(record, wanted, [], of_kind(record.held, *ON_CLUSTER)))
    assert (list(found.topics.values()), [each.loses for each in found.logins.values()]) == (topics, logins)


def test_the_comment_has_use_first_and_stays_within_its_limit():
    many = [f"allow User:{'x' * 99}{index} read topic t" for index in range(2000)]
    comment = preview_comment([told(acls=[*READS, *GROUPS, *many], removed=READS + many)])
    assert len(comment.encode()) <= COMMENT_LIMIT
    assert "Clients that use what they lose: 1. Clients that may use what they lose: 2001." in comment
    assert "`group live has 1 member at 10.0.0.1, 3 records behind`" in comment[:700]


def test_a_preview_that_an_earlier_release_saved_is_still_told(tmp_path, capsys):
    (tmp_path / "dev.json").write_text(json.dumps({"previews": [{"stack": "dev", "status": "changes"}]}))
    assert main(["preview", f"--saved={tmp_path}", "--format=json"]) == 0
    assert json.loads(capsys.readouterr().out)["previews"][0]["in_use"] == []
    assert main(["preview", f"--saved={tmp_path}", "--activity=a.json"]) == 2
