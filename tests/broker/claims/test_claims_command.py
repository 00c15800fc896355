"""`kafka-tenancy claims` on a real ledger."""

import os
import pty
import sys

import pytest

from support.commands import apply_catalog, run_command
from support.journal import Journal
from support.records import write_records

DEV = {"environments/dev.yaml": {"cluster": {"brokers": 1}}}
SHOP = {
    "cost_center": "CC-7",
    "quota": {"produce": "2 MB/s"},
    "topics": {"orders": {"partitions": 2}, "carts": {"deletable": True}},
    "applications": {"web": {"produces": ["orders"]}},
}


def claims(project, *arguments):
    result = run_command(project, "claims", *arguments, "--env", "dev", "--format", "json")
    assert result.status == 0, result.output
    return result.json()


@pytest.fixture
def gone(kafka, new_project):
    project = new_project(kafka, "old").with_catalog(DEV | {"tenants/shop.yaml": SHOP})
    apply_catalog(project)
    return project


@pytest.fixture
def heir(kafka, new_project):
    return new_project(kafka, "new").with_catalog(DEV | {"tenants/shop.yaml": SHOP | {"adopt": True}})


def answering(monkeypatch, text, project, *arguments):
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "w") as keys, os.fdopen(terminal) as stdin:
        print(text, file=keys, flush=True)
        monkeypatch.setattr(sys, "stdin", stdin)
        return run_command(project, *arguments)


def test_a_released_claim_frees_its_names_and_leaves_its_objects(kafka, gone, heir, monkeypatch):
    [claim] = claims(heir, "list")["claims"]
    assert (claim["project"], claim["tenants"], claim["topics"], claim["produce"]) == ("old", ["shop"], 2, 2_000_000)
    assert claim["claim"] in run_command(heir, "claims", "list", "--env", "dev").stdout
    with pytest.raises(Exception, match="held by project old"):
        apply_catalog(heir)

    journal, release = Journal(kafka), ("claims", "release", claim["claim"], "--env", "dev")
    assert f"Did you mean '{claim['claim']}'" in run_command(heir, *release[:2], release[2][1:], *release[3:]).stderr
    unasked = heir.cli(*release, fails=True)
    assert (unasked.status, "Add --yes" in unasked.stderr) == (2, True)
    assert answering(monkeypatch, "", heir, *release).status == 1
    assert claims(heir, "list")["claims"] == [claim]

    assert answering(monkeypatch, "y", heir, *release).status == 0
    assert claims(heir, "list")["claims"] == []
    assert [each["topic"] for each in claims(heir, "retained")["retained"]] == ["shop.carts", "shop.orders"]
    assert journal.take() == {}

    apply_catalog(heir)
    assert claims(heir, "retained")["retained"] == []


def test_release_with_remove_keeps_even_deletable_topics(kafka, gone, heir):
    [claim] = claims(heir, "list")["claims"]
    assert claims(heir, "release", claim["claim"], "--remove", "--yes") == {"released": claim, "removed": True}
    left = kafka.admin.snapshot()
    assert (left.acls, left.quotas, left.users) == (set(), {}, {})
    assert left.topics.keys() == {"shop.orders", "shop.carts", "_kafka_tenancy"}


def test_a_retained_topic_is_listed_with_its_size_until_it_is_deleted(kafka, gone):
    write_records(kafka, {"shop.orders": [os.urandom(10_000) for _ in range(30)]})
    assert claims(gone, "retained")["retained"] == []
    gone.remove("tenants/shop.yaml")
    gone.write("tenants/lab.yaml", {"cost_center": "CC-8"})
    apply_catalog(gone)

    [topic] = claims(gone, "retained")["retained"]
    on_disk = sum(file.stat().st_size for file in kafka.folder.data.glob("*/shop.orders-?/*.log"))
    assert (topic["topic"], topic["tenant"], topic["cost_center"]) == ("shop.orders", "shop", "CC-7")
    assert topic["bytes"] == on_disk > 300_000
    assert "CC-7" in run_command(gone, "claims", "retained", "--env", "dev").stdout

    kafka.admin.delete_topics("shop.orders")
    assert claims(gone, "retained")["retained"] == []


@pytest.mark.long
def test_a_stack_that_was_released_by_mistake_takes_everything_back(kafka, new_project):
    project = new_project(kafka).with_catalog(DEV | {"tenants/shop.yaml": SHOP})
    project.up()
    before, listed = kafka.admin.snapshot(), claims(project, "list")
    claims(project, "release", listed["claims"][0]["claim"], "--remove", "--yes")
    project.up("--refresh")
    assert (kafka.admin.snapshot(), claims(project, "list")) == (before, listed)
    assert claims(project, "retained")["retained"] == []
