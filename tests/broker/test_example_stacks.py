"""The project in stacks/, as it stands."""

import json
import shutil

import pytest

from kafka_tenancy.cli.main import main
from support.catalogs import ROOT
from support.records import can_log_in
from support.values import DEFAULT, entity

STACKS = ROOT / "stacks"


@pytest.mark.parametrize(
    ("stack", "size", "checkout", "slow_lane"),
    [
        ("dev", "kafka", entity(client_id="CC-100"), entity(client_id=DEFAULT)),
        pytest.param("staging", "kafka3", entity(user="shop.checkout"), entity(user=DEFAULT), marks=pytest.mark.long),
        pytest.param(
            "prod",
            "kafka3",
            entity(user="shop.checkout", client_id="CC-100"),
            entity(user=DEFAULT),
            marks=pytest.mark.long,
        ),
    ],
    ids=["dev", "staging", "prod"],
)
def test_stack_comes_up(stack, size, checkout, slow_lane, new_project, request):
    kafka = request.getfixturevalue(size)
    project = new_project(kafka)
    # A stack that someone has tried in the checkout is tied to their own passphrase.
    shutil.copytree(STACKS, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("Pulumi.*.yaml"))
    project.stack = stack

    project.up()

    cluster = kafka.admin.snapshot()
    assert {"shop.orders", "payments.entries", "analytics.warehouse.connect-configs"} <= cluster.topics.keys()
    assert ("playground.scratch" in cluster.topics) == (stack != "prod")
    assert cluster.quotas[checkout]["producer_byte_rate"] == {"dev": 6e6, "staging": 2e6, "prod": 10e6}[stack]
    assert cluster.quotas[slow_lane]["producer_byte_rate"] == 1e6
    login = project.outputs()["applications"]["shop/checkout"]["librdkafka"]
    assert can_log_in(kafka, login["sasl.username"], login["sasl.password"])


def test_every_environment_passes_the_rules(capsys):
    assert main(["check", "-C", str(STACKS), "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["findings"] == []
