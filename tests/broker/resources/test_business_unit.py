"""Templates through the real Pulumi CLI: the component resource, and the stacks of `unit add`."""

import re

import pytest

from support.catalogs import ROOT
from support.records import can_log_in
from support.values import Acl, entity

[PROGRAM] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/templates.md").read_text(), re.S)
LEDGER = "_kafka_tenancy"


def test_the_documented_program_deploys_and_holds_its_guardrails(kafka, new_project):
    project = new_project(kafka).with_program(PROGRAM)

    result = project.up()

    cluster = kafka.admin.snapshot()
    assert cluster.topics.keys() == {LEDGER, "shop.orders", "search.indexer-retry", "search.indexer-dlq"}
    assert cluster.quotas[entity(client_id="CC-100")]["producer_byte_rate"] == 6e6
    assert cluster.quotas[entity(client_id="CC-400")]["consumer_byte_rate"] == 2e6
    assert Acl("User:search.indexer", "READ", "TOPIC", "shop.orders") in cluster.acls
    urns = [event["resourcePreEvent"]["metadata"]["urn"] for event in result.events if "resourcePreEvent" in event]
    assert sum("BusinessUnit$" in urn for urn in urns) == 9
    login = project.outputs()["applications"]["shop/checkout"]["librdkafka"]
    assert login["bootstrap.servers"] == project.environment["KAFKA_TENANCY_BOOTSTRAP_SERVERS"]
    assert can_log_in(kafka, login["sasl.username"], login["sasl.password"])

    project.edit("__main__.py", '"size": "medium"', '"size": "large"')
    refusal = project.up(fails=True).output

    assert "tenants['shop']['parameters']['size']: guardrail: in dev, template event-driven allows at most" in refusal
    assert "Traceback" not in refusal
    assert kafka.admin.snapshot() == cluster


@pytest.mark.long
def test_the_component_settles_drops_a_tenant_and_is_destroyed(kafka, new_project):
    project = new_project(kafka).with_program(PROGRAM)
    project.up()
    assert "sasl.password" not in str(project.state())
    assert project.preview("--refresh").changes == []

    project.with_program(re.sub(r'        "search": \{\n.*?\n        \},\n', "", PROGRAM, flags=re.S))
    project.edit("__main__.py", '["search/indexer"]', "[]")
    project.up()
    cluster = kafka.admin.snapshot()
    assert {acl.principal for acl in cluster.acls} == {"User:shop.checkout"}
    assert entity(client_id="CC-400") not in cluster.quotas

    project.destroy()
    cluster = kafka.admin.snapshot()
    assert (set(cluster.acls), cluster.quotas) == (set(), {})
    assert "shop.orders" in cluster.topics


@pytest.mark.long
def test_a_new_unit_gets_its_stacks_and_its_first_tenant_comes_up(kafka, new_project):
    project = new_project(kafka).with_catalog()
    project.pulumi("config", "set", "--secret", "kafka-tenancy:passwordSeed", "s" * 32, stack="dev.platform")

    created = project.cli("unit", "add", "retail", "--template", "event-driven").stdout

    assert "Created stack dev.retail, with the settings of dev.platform" in created
    assert "pulumi stack init prod.platform" in created
    names = {stack["name"] for stack in project.run("pulumi", "stack", "ls", "--json").json()}
    assert names == {"dev.platform", "dev.retail", "prod.retail"}
    assert project.pulumi("config", "get", "kafka-tenancy:passwordSeed", stack="dev.retail").stdout.strip() == "s" * 32
    assert "Created" not in project.cli("unit", "add", "retail", "--template", "event-driven").stdout
    assert project.cli("stacks", "--env", "dev").stdout.split() == ["dev.platform"]

    project.edit(
        "environments/dev.yaml", "produce: 20 MB/s\n  consume: 20 MB/s", "produce: 22 MB/s\n  consume: 22 MB/s"
    )
    project.cli("tenant", "add", "shop", "--unit=retail", "--cost-center=CC-1", "--set=services.web.publishes=[sold]")
    assert project.cli("stacks", "--env", "dev").stdout.split() == ["dev.retail", "dev.platform"]
    project.up(stack="dev.retail")
    assert kafka.admin.snapshot().topics.keys() == {LEDGER, "shop.sold"}
