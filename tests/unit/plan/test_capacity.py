import random
import re
from pathlib import Path

import pytest

from kafka_tenancy.model.hardware import Hardware
from kafka_tenancy.model.sizes import format_size, parse_size
from kafka_tenancy.model.topics import Topic
from kafka_tenancy.plan.capacity import CapacityDemand, brokers_needed, usage
from kafka_tenancy.plan.storage import footprint, storage_by_tenant
from support.plans import plan_of, write_catalog

ROOT = Path(__file__).parents[3]
DAY = 86_400


def test_usage_of_the_three_teams():
    assert {use.label: str(use) for use in usage(plan_of(ROOT / "tests/examples/three-teams"))} == {
        "produce": "60 MB/s of 60 MB/s",
        "consume": "60 MB/s of 60 MB/s",
        "request time": "1,000%",
        "partition replicas": "60",
        "storage": format_size(3 * 10**6 * DAY * (30 * 7 + 18 * 1 + 12 * 0.5)),
    }


def test_the_documented_hardware_gives_the_documented_capacity(tmp_path):
    section = (ROOT / "docs/rules.md").read_text().partition("### Capacity from hardware")[2]
    plan = plan_of(write_catalog(tmp_path, section.split("```")[1].removeprefix("yaml")))
    documented = dict(re.findall(r"^\| ([a-z ]+) \|.*\| (.+) \|$", section, re.M))
    assert {use.label: use.format(use.limit) for use in usage(plan)} == documented
    assert plan.environment.admissible().items() >= {"produce": 300_000_000, "consume": 3_340_000_000}.items()


def test_a_stated_rate_wins_and_its_replication_is_taken_from_consume(tmp_path):
    prod = "hardware: {network: 100, utilization: 1}\ncapacity: {produce: 10}\noversubscription: 2"
    admissible = plan_of(write_catalog(tmp_path, prod)).environment.admissible()
    assert (admissible["produce"], admissible["consume"]) == (20, 560)


@pytest.mark.parametrize("seed", range(30))
def test_a_full_cluster_stays_within_its_network_and_disks_and_fills_one(seed):
    pick = random.Random(seed)
    brokers, zones, replicas, lane = pick.randint(3, 20), pick.randint(2, 3), pick.randint(1, 3), pick.randint(0, 10**5)
    network, disk = pick.randint(10**8, 10**9), pick.randint(10**8, 10**9)
    hardware = Hardware(network=network, disk_throughput=disk, fan_out=pick.choice([0.5, 1, 4]), survive_zone_loss=True)
    limits = hardware.capacity(brokers, zones, replicas, {"producer_byte_rate": lane, "consumer_byte_rate": lane}, None)
    left = sum(broker % zones != 0 for broker in range(brokers))
    written, read = (limits[direction] / left + 5 * lane for direction in ("produce", "consume"))
    assert written * replicas <= 0.8 * min(network, disk) + 1
    assert written * (replicas - 1) + read == pytest.approx(0.8 * network)


@pytest.mark.parametrize("used", [10**8, 10**9, 7_654_321_000])
def test_the_brokers_named_fit_and_one_fewer_do_not(used, tmp_path):
    def environment(brokers):
        prod = f"cluster: {{brokers: {brokers}}}\nhardware: {{network: 125 MB/s, survive_zone_loss: true}}"
        return plan_of(write_catalog(tmp_path, prod)).environment

    needed = brokers_needed(
        environment(3), CapacityDemand("produce", {"shop": used}, environment(3).admissible()["produce"])
    )
    assert environment(needed - 1).admissible()["produce"] < used <= environment(needed).admissible()["produce"]


def test_tenants_that_pool_a_bucket_take_its_request_time_once(tmp_path):
    tenant = "cost_center: same\nquota: {{request_percentage: {}}}"
    plan = plan_of(write_catalog(tmp_path, a=tenant.format(50), b=tenant.format(80)))
    assert usage(plan)[2].by_tenant == {"a": 0, "b": 80}


@pytest.mark.parametrize(
    ("config", "rate", "size"),
    [
        ({}, 10, 70 * DAY),
        ({"retention.ms": "5000"}, 10, 50),
        ({"retention.ms": "5000", "retention.bytes": "20"}, 10, 40),
        ({"retention.ms": "5000", "retention.bytes": "90"}, 10, 50),
        ({"retention.bytes": "90"}, 0, 180),
        ({"retention.ms": "-1"}, 10, 3650 * DAY),
        ({"retention.ms": "-1", "cleanup.policy": "compact", "retention.bytes": "1"}, 10, 70 * DAY),
        ({"retention.ms": "-1", "remote.storage.enable": "true", "local.retention.ms": "1000"}, 10, 10),
        ({"retention.ms": "5000", "local.retention.ms": "1000"}, 10, 50),
    ],
)
def test_a_topics_size(config, rate, size):
    assert footprint(Topic(partitions=2, config=config), rate, 3).size == 3 * size


def test_storage_counts_against_the_owner_of_the_topic(tmp_path):
    write_catalog(
        tmp_path,
        shop="topics: {inbox: {partitions: 3, retention: 1s, writers: [web]}}",
        web="quota: {produce: 400}\ntopics: {log: {retention: 2s}}\napplications: {a: {produces: [log, shop.inbox]}}",
    )
    assert storage_by_tenant(plan_of(tmp_path)) == {"shop": 300 * 1 * 3, "web": 100 * 2 * 3}


@pytest.mark.parametrize(("text", "size"), [("2TiB", 2**41), ("1.5 gb", 15 * 10**8), ("1_000", 1000), ("7 bytes", 7)])
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("text", "cause"), [("1 Gb", "bits"), ("1,5 GB", "not a size"), ("0 GB", "range"), ("5G", "not")]
)
def test_unclear_sizes_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_size(text)
