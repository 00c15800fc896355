"""The cost of traffic between zones, against figures worked out by hand and against counting."""

import itertools
import random

import pytest

from kafka_tenancy.costs.network.crossing import copies_elsewhere, without_replica
from kafka_tenancy.costs.network.pricing import zone_costs
from kafka_tenancy.costs.network.rates import ByteRates
from kafka_tenancy.errors import TenancyError
from support.plans import plan_of, write_catalog

REFERENCE = "quota: {produce: 10 MiB/s, consume: 50 MiB/s}\n"
# 10 MiB/s for a year, at 0.02 a GiB.
IN = 6163.59
OUT = 5 * IN
SIX_ZONES = "cluster: {brokers: 6, zones: [a, b, c, d, e, f]}\n"


@pytest.fixture
def costs(tmp_path):
    def of(environment="", shop="", rates=None, **others):
        return zone_costs(plan_of(write_catalog(tmp_path, environment, shop=REFERENCE + shop, **others)), rates)

    return of


def amounts(items):
    return {item.name: item.yearly for item in items}


def about(expected):
    return pytest.approx(expected, abs=0.05)


def test_reference_case(costs):
    found = costs("network: {price_per_gib: 0.02}")

    gib, yearly = found.monthly_gib, found.yearly
    assert (gib.produce, gib.replication, gib.consume) == pytest.approx((17_121, 51_360, 85_600), rel=1e-4)
    assert [round(each, -2) for each in (yearly.produce, yearly.replication, yearly.consume)] == [4100, 12_300, 20_500]
    assert amounts(found.savings) == {"same-zone-fetching": yearly.consume}
    assert found.yearly_after_savings == about(yearly.produce + yearly.replication)
    assert (found.remainders, found.notes) == ([], [])


@pytest.mark.parametrize(
    ("zones", "replicas", "produce", "replication", "consume"),
    [("a", 3, 0, 0, 0), ("ab", 3, 1 / 2, 1, 1 / 2), ("abc", 1, 2 / 3, 0, 2 / 3), ("abc", 4, 2 / 3, 2, 2 / 3)],
)
def test_zones_and_replicas(costs, zones, replicas, produce, replication, consume):
    yearly = costs(f"cluster: {{brokers: 6, zones: {list(zones)}, replication_factor: {replicas}}}").yearly
    assert (yearly.produce, yearly.replication, yearly.consume) == about(
        (produce * IN, replication * IN, consume * OUT)
    )


@pytest.mark.parametrize(("zones", "replicas"), list(itertools.product(range(1, 7), range(1, 8))))
def test_shares_equal_a_count_over_replicas_dealt_out_in_turn(zones, replicas):
    partitions = [[(first + step) % zones for step in range(replicas)] for first in range(zones)]
    assert {sum(zone != each[0] for zone in each) for each in partitions} == {copies_elsewhere(replicas, zones)}
    for count in range(1, zones + 1):
        missed = [
            set(running).isdisjoint(each)
            for running in itertools.combinations(range(zones), count)
            for each in partitions
        ]
        assert without_replica(replicas, zones, count) == pytest.approx(sum(missed) / len(missed))


def test_assignment_removes_what_fetching_leaves_and_ranks_first_when_it_is_more(costs):
    found = costs(SIX_ZONES)

    assert [item.name for item in found.savings] == ["rack-aware-assignment", "same-zone-fetching"]
    assert [item.yearly for item in found.savings] == about([OUT / 2, OUT / 3])
    assert found.remainders == []


@pytest.mark.parametrize(
    ("environment", "shop", "cause"),
    [
        ("network: {group_protocol: consumer}", "", "consumer-protocol"),
        ("", "applications: {app: {streams: true, consumes: [t]}}", "streams"),
        ("", "connect: {hub: {mirrors: {copy: {topics: [t]}}}}", "mirrors"),
        ("", "applications: {app: {consumes: [t], zones: [a]}}", "too-few-zones"),
    ],
)
def test_remainder_stays_where_assignment_cannot_help(costs, environment, shop, cause):
    found = costs(SIX_ZONES + environment, "topics: {t: {}}\n" + shop)

    assert amounts(found.savings) == about({"same-zone-fetching": OUT / 3})
    assert amounts(found.remainders) == about({cause: OUT / 2})


def test_new_protocol_costs_nothing_with_a_replica_in_every_zone(costs):
    assert costs("network: {group_protocol: consumer}") == costs()


def test_public_addresses_bill_same_zone_traffic_too(costs):
    found = costs("network: {public_addresses: [clients]}")

    assert (found.yearly.produce, found.yearly.replication, found.yearly.consume) == about((IN, 2 * IN, OUT))
    assert amounts(found.savings) == about({"same-zone-fetching": OUT * 2 / 3, "private-addresses": (IN + OUT) / 3})


def test_public_addresses_between_brokers_bill_every_copy(costs):
    found = costs("cluster: {zones: [a]}\nnetwork: {public_addresses: [brokers]}")

    assert (found.yearly.total, found.yearly_after_savings) == about((2 * IN, 0))


def test_file_wins_over_what_the_cluster_shows(tmp_path):
    def seen(environment):
        found = zone_costs(plan_of(write_catalog(tmp_path, environment)), racks=["y", "x", "x"], public=["clients"])
        return found.zones, found.public_addresses

    assert seen("cluster: {zones: []}") == (["x", "y"], ["clients"])
    assert seen("network: {public_addresses: []}") == (["a", "b", "c"], [])


def test_traffic_is_split_by_weight_and_by_partitions(costs):
    shop = """
topics: {safe: {partitions: 1}, cheap: {partitions: 3, replication_factor: 1}}
applications:
  both: {produces: [safe, cheap], weight: 2}
  careful: {produces: [safe]}
"""
    assert costs(shop=shop).yearly.replication == about(2 * IN * (2 / 3 * 1 / 4 + 1 / 3))


def test_tenants_are_ranked_and_an_unknown_rate_is_named(costs):
    found = costs(big="quota: {produce: 100 MiB/s}", idle="")

    assert [(each.tenant, each.consume_rate) for each in found.tenants] == [
        ("big", None),
        ("shop", 50 * 2**20),
        ("idle", None),
    ]
    assert found.savings[0].by_tenant == {"shop": found.yearly.consume}
    assert "0.02 is assumed" in found.notes[0]
    assert [note.rpartition(": ")[2] for note in found.notes[1:]] == ["idle.", "big, idle."]


def test_other_rates_replace_the_reserved_ones(costs):
    found = costs(rates={"shop": ByteRates(2**20, 0), "stranger": ByteRates(None, 50 * 2**20)})

    assert {each.tenant: each.yearly.total for each in found.tenants} == about(
        {"shop": IN / 10 * 8 / 3, "stranger": OUT * 2 / 3}
    )


def test_environment_without_zones_is_refused(costs):
    with pytest.raises(TenancyError, match=r"environments/prod\.yaml:1: .*cluster\.zones"):
        costs("cluster: {zones: []}")


@pytest.mark.parametrize("seed", range(15))
def test_savings_and_remainders_account_for_all_but_private_writes(costs, seed):
    choose = random.Random(seed)
    zones = list("abcdef"[: choose.randint(1, 6)])
    cluster = f"cluster: {{brokers: 6, zones: {zones}, replication_factor: {choose.randint(1, 5)}}}\n"
    protocol, public = (
        choose.choice(["classic", "consumer"]),
        choose.sample(["clients", "brokers"], choose.randint(0, 2)),
    )
    shop = f"""
topics: {{one: {{partitions: {choose.randint(1, 9)}}}, two: {{replication_factor: {choose.randint(1, 5)}}}}}
applications:
  plain: {{produces: [one, two], consumes: [one, two], zones: {choose.sample(zones, choose.randint(1, len(zones)))}}}
  streams: {{streams: true, consumes: [two], weight: {choose.randint(1, 4)}}}
"""
    private = costs(cluster, shop, other=REFERENCE).yearly
    found = costs(
        f"{cluster}network: {{group_protocol: {protocol}, public_addresses: {public}}}", shop, other=REFERENCE
    )

    left = sum(item.yearly for item in found.remainders)
    assert found.yearly_after_savings == about(private.produce + private.replication + left)
    assert sum(each.yearly.total for each in found.tenants) == about(found.yearly.total)
    assert all(item.yearly > 0 for item in found.savings + found.remainders)
