"""One tenant that cannot be applied holds up nobody else, and a refusal names its line."""

import pytest

from support.deployers import scram_login, to_apply
from support.records import can_log_in
from support.values import Acl

ENVIRONMENT = {"environments/dev.yaml": {"cluster": {"brokers": 1}}}
SHOP, HR = "tenants/shop.yaml", "tenants/hr.yaml"
READER = Acl("User:audit", "READ", "TOPIC", "hr.staff")


def shop(**topics):
    return {
        "cost_center": "CC-1",
        "topics": {"orders": {}, **topics},
        "applications": {"web": {"produces": ["orders"]}},
    }


def hr(*applications, readers=()):
    topics = {"staff": {"readers": list(readers)}}
    return {"cost_center": "CC-2", "topics": topics, "applications": {name: {} for name in applications}}


def verdict(project, *options):
    [preview] = project.cli("preview", "--stack", "dev", "--format", "json", *options, fails=None).json()["previews"]
    return preview["status"], [(each["tenant"], each["place"], each["is_new"]) for each in preview["stuck"]]


def test_a_revocation_goes_ahead_beside_a_setting_that_the_brokers_lack(kafka, new_project):
    project = new_project(kafka).with_catalog(
        {**ENVIRONMENT, SHOP: shop(), HR: hr("old", "app", readers=["User:audit"])}
    )
    project.up()

    project.write(SHOP, shop(bad={"config": {"segment.bytes": 100_000}}, fine={}))
    assert "tenants/shop.yaml:6: " in project.preview(fails=True).output
    assert "tenant shop" in project.up("--refresh", fails=True).output, "it was merged all the same"
    assert kafka.admin.topics().keys() >= {"shop.fine"}

    project.write(HR, hr("app"))
    assert "Stuck already: tenants/shop.yaml:6: tenant shop" in project.preview("--refresh").output
    assert verdict(project) == verdict(project, "--stateless") == ("changes", [("shop", "tenants/shop.yaml:6", False)])
    failed = project.up("--refresh", fails=True)
    assert "Everything else was applied, but not all of shop" in failed.output
    assert "segment.bytes" in failed.output
    assert "Traceback" not in failed.output
    cluster = kafka.admin.snapshot()
    assert (READER in cluster.acls, "hr.old" in cluster.users, "shop.bad" in cluster.topics) == (False, False, False)
    assert "hr/old" not in project.outputs()["applications"]

    project.write(SHOP, shop(bad={"config": {"segment.bytes": 2_000_000}}, fine={}))
    project.up("--refresh")
    assert kafka.admin.topics()["shop.bad"].config == {"segment.bytes": "2000000"}
    assert project.up("--refresh").changes == []


@pytest.mark.long
def test_a_revocation_goes_ahead_beside_partitions_added_by_hand(kafka, new_project):
    project = new_project(kafka).with_catalog({**ENVIRONMENT, SHOP: shop(), HR: hr("old", readers=["User:audit"])})
    project.up()
    kafka.admin.client.create_partitions({"shop.orders": 4})

    project.write(HR, hr())
    assert "Stuck already" in project.preview("--refresh").output
    assert "shop.orders has 4 partitions and cannot shrink to 1" in project.up("--refresh", fails=True).output
    assert (READER in kafka.admin.acls(), "hr.old" in kafka.admin.snapshot().users) == (False, False)

    project.destroy()
    assert (kafka.admin.acls(), kafka.admin.snapshot().users) == (set(), {}), "with the old copy that failed the run"


def test_a_first_run_gives_the_other_tenants_their_settings(kafka, new_project):
    kafka.admin.create_topic("shop.orders")
    unset = hr("app") | {"applications": {"app": {}, "etl": {"password": {"secret": "etlPassword"}}}}
    project = new_project(kafka).with_catalog({**ENVIRONMENT, SHOP: shop(), HR: unset})

    failed = project.up(fails=True)

    assert "tenants/shop.yaml:3: tenant shop: topic shop.orders exists" in failed.output
    assert "pulumi config set --secret etlPassword" in failed.output
    assert "Traceback" not in failed.output
    assert kafka.admin.snapshot().users.keys() == {"hr.app"}
    login = project.outputs()["applications"]["hr/app"]["librdkafka"]
    assert can_log_in(kafka, "hr.app", login["sasl.password"])

    project.write(SHOP, shop() | {"adopt": True})
    project.pulumi("config", "set", "--secret", "etlPassword", "given")
    project.up()
    assert kafka.admin.snapshot().users.keys() == {"hr.app", "hr.etl", "shop.web"}
    assert can_log_in(kafka, "hr.etl", "given")


def test_a_tenant_cannot_deny_the_deployer_its_topic(kafka, new_project):
    def denying(*operations):
        denial = {"principal": "User:*", "permission": "deny", "resource": "topic", "name": "shop.orders"}
        return shop() | {"acls": [denial | {"operations": list(operations)}]}

    project = new_project(kafka).with_catalog({**ENVIRONMENT, SHOP: shop(), HR: hr(readers=["User:audit"])})
    project.environment |= scram_login(kafka, "ci", to_apply("User:ci"))
    project.up()

    project.write(SHOP, denying("all"))
    project.write(HR, hr())
    assert verdict(project, "--stateless")[0] == "refused"
    assert "would shut the deployer out" in project.up("--refresh", fails=True).output
    assert READER not in kafka.admin.acls()

    project.write(SHOP, denying("read", "write"))
    project.up("--refresh")
    assert project.up("--refresh").changes == []
