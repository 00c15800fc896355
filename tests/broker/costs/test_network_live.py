"""`kafka-tenancy network --live` on real brokers."""

import pytest

from kafka_tenancy.costs.network.racks import RACK_AWARE, SELECTOR
from kafka_tenancy.sandbox import Sandbox
from support.commands import apply_catalog, run_command

ZONES = ["zone-a", "zone-b", "zone-c"]


def catalog(cluster, tenant="shop", **more):
    content = {"cost_center": f"CC-{tenant}", "quota": {"produce": "3 MB/s", "consume": "6 MB/s"}, **more}
    return {"environments/dev.yaml": {"cluster": cluster}, f"tenants/{tenant}.yaml": content}


def network(project, *options):
    return run_command(project, "network", "--env", "dev", "--live", *options)


def test_three_racks_need_no_change_and_another_repos_tenant_is_priced(kafka3, new_project):
    kafka3.admin.create_topic("everywhere", 4, 3)
    kafka3.admin.create_topic("pairs", 5, 2)
    apply_catalog(new_project(kafka3, "other").with_catalog(catalog({"brokers": 3}, "elsewhere")))
    before = kafka3.admin.snapshot()

    result = network(new_project(kafka3).with_catalog(catalog({"brokers": 3})), "--format", "json")

    assert result.status == 0, result.output
    report, live = result.json(), result.json()["live"]
    assert [(each["rack"], each["selector"], each["listeners"]["CLIENT"]) for each in live["brokers"]] == [
        (zone, RACK_AWARE, kafka3.address("CLIENT", number)) for number, zone in enumerate(ZONES, start=1)
    ]
    assert live["partitions"] - live["partitions_in_every_rack"] == 5
    assert (live["notes"], live["public_addresses"], report["zones"]) == ([], [], ZONES)
    assert [(change["setting"], change["wanted"]) for change in live["changes"]] == [
        ("cluster.zones", ", ".join(ZONES))
    ]
    assert {each["tenant"]: each["consume_rate"] for each in report["tenants"]} == {"shop": 6e6, "elsewhere": 6e6}
    assert kafka3.admin.snapshot() == before

    ready = network(new_project(kafka3).with_catalog(catalog({"brokers": 3, "zones": ZONES})))
    assert "Settings to change\n  None." in ready.stdout


@pytest.mark.long
def test_broker_with_kafkas_defaults_is_told_both_settings(tmp_path, new_project):
    with Sandbox(tmp_path, properties={"broker.rack": None, SELECTOR: None}) as sandbox:
        priced = network(new_project(sandbox).with_catalog(catalog({"brokers": 1, "zones": ["zone-a"]})))
        unpriced = network(new_project(sandbox).with_catalog(catalog({"brokers": 1})))

    assert (priced.status, unpriced.status) == (0, 1)
    assert "broker 1: broker.rack = its zone: zone-a\n" in priced.stdout
    assert "names no zones" in unpriced.stderr
    for result in (priced, unpriced):
        assert f"broker 1: {SELECTOR} = {RACK_AWARE}\n" in result.stdout
