"""An override's rate is over the whole cluster, in both directions, and outlives a command that is really killed."""

import subprocess
import sys

import pytest

from kafka_tenancy.sandbox.traffic import TrafficClient, fill, measure
from support.commands import apply_catalog
from support.incidents import SHOP, WHY, files, on_call, password, tenant
from support.waiting import eventually

pytestmark = pytest.mark.long
RATE = 600_000


@pytest.fixture
def project(kafka3, new_project):
    shop = tenant("CC-1", "30 MB/s") | {"topics": {"orders": {"partitions": 3}, "log": {"partitions": 3}}}
    shop["applications"]["web"]["produces"] = ["log"]
    project = new_project(kafka3).with_catalog(files("user-and-client-id", cluster={"brokers": 3}) | {SHOP: shop})
    apply_catalog(project)
    return project


def test_real_clients_get_the_rate_over_all_brokers(kafka3, project):
    fill("shop.orders", kafka3.client_settings())
    on_call(project, "throttle", "shop/web", "--produce", f"{RATE}B/s", "--consume", f"{RATE}B/s")
    settings = kafka3.client_settings("shop.web", password(project, "shop.web")) | {"client.id": "CC-1"}
    reading = settings | {"group.id": "shop.web"}
    rates = measure(
        [TrafficClient("produce", "shop.log", settings, RATE), TrafficClient("consume", "shop.orders", reading, RATE)]
    )
    print(f"\n{rates=}")
    assert rates == [pytest.approx(RATE, rel=0.3)] * 2


def test_a_command_that_gets_sigkill_at_its_first_change_is_completed_by_the_next(kafka3, project):
    before, command = kafka3.admin.quotas(), ("throttle", "shop", "--produce", "3MB/s")
    on_call(project, *command)
    during = kafka3.admin.quotas()
    on_call(project, "resume", "shop")
    program = "from kafka_tenancy.cli.main import main; main()"
    arguments = [sys.executable, "-c", program, *command, "--env", "dev", *WHY]
    with subprocess.Popen(arguments, cwd=project.folder, env=project.environment) as process:
        while kafka3.admin.quotas() == before:
            assert process.poll() is None
        process.kill()
    assert process.returncode == -9
    on_call(project, "resume", "--expired")
    eventually(lambda: kafka3.admin.quotas() == during)
    on_call(project, "resume", "shop")
    eventually(lambda: kafka3.admin.quotas() == before)
