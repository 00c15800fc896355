"""`import --activity` leaves out idle roles, and nothing that the logs cannot vouch for."""

import random
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from kafka_tenancy.importing.remainder import UNUSED
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.activity import Activity, LoggedUse, LogPeriod, OmittedChecks
from kafka_tenancy.model.authorizer import is_allowed
from support.imports import allow, imported, plan_of, survey, topic

NOW = datetime(2024, 3, 1, tzinfo=UTC)
ACLS = [
    *allow("shop-web", "read write describe create", "topic", "shop.orders", "shop.carts", "shop.old"),
    *allow("shop-web", "read", "group", "shop.web"),
    *allow("hr-app", "write", "topic", "hr.people"),
    *allow("hr-app", "read", "topic", "shop.orders"),
    *allow("hr-app", "read", "group", "hr.app"),
]
TOPICS = "shop.orders shop.carts shop.old hr.people"


def did(*checks, **more):
    uses = (LoggedUse(f"User:{user}", *rest, "10.0.0.1", True, 1, NOW, NOW) for user, *rest in map(str.split, checks))
    return Activity(**{"environment": "prod", "watched": (LogPeriod(NOW, NOW),), "uses": tuple(uses)} | more)


def unused(proposal):
    return {
        each.object.removeprefix("acl allow User:") for each in proposal.remainder.left_out if each.reason == UNUSED
    }


def test_only_used_roles_are_written(tmp_path):
    activity = did(
        *("shop-web write topic shop.orders", "shop-web read topic shop.carts", "shop-web read group shop.web"),
        "hr-app write topic hr.people",
    )
    proposal = imported(tmp_path, survey(TOPICS, ACLS), activity=activity)
    web, app = proposal.tenants["shop"]["applications"]["web"], proposal.tenants["hr"]["applications"]["app"]
    assert (web["produces"], web["consumes"], app["produces"]) == (["orders"], ["carts"], ["people"])
    assert "consumes" not in app
    assert "readers" not in proposal.tenants["shop"]["topics"]["orders"]
    assert "old" in proposal.tenants["shop"]["topics"]
    assert unused(proposal) == {
        *("shop-web read topic shop.orders", "shop-web write topic shop.carts", "shop-web create topic shop.carts"),
        *(f"shop-web {operation} topic shop.old" for operation in ("read", "write", "describe", "create")),
        *("hr-app read topic shop.orders", "hr-app read group hr.app"),
    }


def test_a_client_that_was_suspended_throughout_keeps_the_roles_that_it_tried(tmp_path):
    denial = LoggedUse("User:hr-app", "describe", "topic", "hr.people", "10.0.0.1", False, 9, NOW, NOW)
    proposal = imported(tmp_path, survey(TOPICS, ACLS), activity=replace(did(), uses=(denial,)))
    assert "hr-app write topic hr.people" not in unused(proposal)
    assert "hr-app read topic shop.orders" in unused(proposal)


@pytest.mark.parametrize(
    "doubt", [{"watched": ()}, {"denials_only": ("2.log",)}, {"cuts": (OmittedChecks("*", "*", "*", "", 1),)}], ids=str
)
def test_file_that_cannot_show_idleness_drops_nothing(tmp_path, doubt):
    live, activity = survey(TOPICS, ACLS), did("shop-web write topic shop.orders", **doubt)
    with_it, without = imported(tmp_path / "a", live, activity=activity), imported(tmp_path / "b", live)
    assert (with_it.tenants, with_it.remainder.left_out) == (without.tenants, without.remainder.left_out)


def test_access_that_is_seldom_checked_is_kept(tmp_path):
    storage = [f"shop.connect-{role}" for role in ("configs", "offsets", "status")]
    topics = {name: topic({"cleanup.policy": "compact"}) for name in storage} | {"shop.orders": topic()}
    acls = [
        *allow("shop-connect", "read write", "topic", *storage),
        *allow("shop-streams", "read write create delete", "topic", "shop.count-*"),
        *allow("shop-quiet", "write", "topic", "shop.orders"),
        *allow("ops", "alter", "cluster", "kafka-cluster"),
        *allow("ops", "delete", "topic", "*"),
        replace(allow("shop-quiet", "read", "topic", "shop.orders")[0], permission="deny"),
    ]
    activity = did(
        *(f"shop-connect read topic {name}" for name in storage),
        *("shop-streams write topic shop.count-a-changelog", "shop-quiet describe topic shop.orders"),
    )
    assert unused(imported(tmp_path, survey(topics, acls), activity=activity)) == set()


@pytest.mark.parametrize("seed", range(15))
def test_files_allow_all_that_was_done(tmp_path, seed):
    pick, users, names = random.Random(seed), ("shop-web", "hr-app", "batch"), TOPICS.split()
    acls = [
        binding
        for _ in range(10)
        for binding in allow(
            pick.choice([*users, "*"]),
            pick.choice(["read", "write", "read write", "all", "read write describe create", "describe"]),
            "topic",
            pick.choice([*names, "shop.*", "*"]),
        )
    ]
    tried = [
        (pick.choice(users), pick.choice(["read", "write", "describe", "create"]), pick.choice(names))
        for _ in range(12)
    ]
    done = [(user, x, name) for user, x, name in tried if is_allowed(acls, f"User:{user}", x, "topic", name)]
    proposal = imported(tmp_path, survey(TOPICS, acls), activity=did(*(f"{a} {b} topic {c}" for a, b, c in done)))
    kept = plan_of(tmp_path).bindings
    assert [x for x in done if not is_allowed(kept, f"User:{x[0]}", x[1], "topic", x[2])] == []
    assert {Binding.parse(f"allow User:{each}") for each in unused(proposal)} == set(acls) - set(kept)
