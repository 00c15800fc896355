"""Splitting to the cent, and prorating by day from the ledger."""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest

from kafka_tenancy.costs.chargeback.allocation import Quantities, allocate
from kafka_tenancy.costs.chargeback.history import Payer
from kafka_tenancy.costs.chargeback.policy import WEIGHTED, Policy
from kafka_tenancy.costs.periods import BillingPeriod
from kafka_tenancy.model.quotas import DEFAULT, PRODUCE, Entity
from support.charges import NOVEMBER, Cluster, Finance


def random_case(generator):
    def amounts():
        return {name: generator.choice([0, 1, generator.randrange(10**9), 10**15]) for name in WEIGHTED}

    payers = [Payer(f"CC-{generator.randrange(5)}", "", f"t{n}") for n in range(generator.randrange(12))]
    cents = generator.choice([0, 1, -1, 100, generator.randint(-(10**14), 10**14)])
    return cents, Quantities({p: amounts() for p in payers}, amounts(), {p: amounts() for p in payers}, amounts())


def random_policy(generator):
    return Policy(
        measured=Fraction(generator.choice([0, 30, 100]), 100),
        weights={
            name: Fraction(generator.randint(1, 9)) for name in generator.sample(WEIGHTED, generator.randrange(4))
        },
        idle=generator.choice(["spread", "platform"]),
        slow_lane=generator.choice(["spread", "platform"]),
    )


def test_charges_add_up_whatever_the_policy():
    generator = random.Random(1)
    for _ in range(200):
        (cents, quantities), policy = random_case(generator), random_policy(generator)
        charges = allocate(cents, quantities, policy)
        assert sum(each.total for each in charges.values()) == cents
        assert all(part * cents >= 0 for each in charges.values() for part in each)
        credit = allocate(-cents, quantities, policy)
        assert credit == {payer: tuple(-part for part in each) for payer, each in charges.items()}
        backwards = quantities._replace(reserved=dict(reversed(quantities.reserved.items())))
        assert allocate(cents, backwards, policy) == charges


def test_nobody_is_a_cent_from_the_exact_share():
    generator = random.Random(2)
    for _ in range(400):
        cents, quantities = random_case(generator)
        rates = {payer: each["produce"] + each["consume"] for payer, each in quantities.reserved.items()}
        if not (whole := sum(rates.values())):
            continue
        errors = {
            p: c.total - Fraction(cents * rates[p], whole) for p, c in allocate(cents, quantities, Policy()).items()
        }
        by_center = Counter()
        for payer, error in errors.items():
            by_center[payer.cost_center] += error
        assert all(abs(error) < 1 for error in [*errors.values(), *by_center.values()])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("lane", [6, 40, 150])
def test_a_slow_lane_of_cents_spread_over_a_thousand_tenants_keeps_its_cents(lane, sign):
    generator = random.Random(3)
    reserved = {Payer(f"CC-{n % 40}", "", f"t{n}"): {"produce": generator.randrange(1, 10**6)} for n in range(1000)}
    taken = sum(each["produce"] for each in reserved.values())
    capacity, bill = 2 * taken, 10**7
    quantities = Quantities(reserved, {"produce": capacity}, {}, {"produce": capacity * lane // bill})
    charges = allocate(sign * bill, quantities, Policy())
    sums = [sum(column) for column in zip(*charges.values(), strict=True)]
    assert sums == [sign * cents for cents in (bill // 2, bill // 2 - lane, lane)]
    for payer, cents in charges.items():
        share = Fraction(sign * reserved[payer]["produce"], taken)
        assert abs(cents.total - share * bill) < 1
        assert abs(cents.direct - share * bill / 2) < 1
        assert 0 <= sign * cents.slow_lane <= 1


@pytest.fixture
def cluster(tmp_path, capsys):
    cluster = Cluster(Finance(tmp_path, capsys))
    cluster.up("2026-10-10")
    return cluster


def test_a_team_that_left_on_the_28th_pays_for_28_days(cluster):
    cluster.remove("team-c")
    cluster.up("2026-11-28")
    assert cluster.charges(59200) == {"1": 100 * 10 * 30, "2": 100 * 6 * 30, "3": 100 * 4 * 28}
    assert cluster.charges(600, idle="platform") == {"1": 300, "2": 180, "3": 4 * 28, "(platform)": 4 * 2}
    assert cluster.charges(160, BillingPeriod.months(2026, 12)) == {"1": 100, "2": 60}


def test_a_change_counts_from_its_day(cluster):
    cluster.finance.edit("tenants/team-a.yaml", "10 MB/s", "4 MB/s")
    cluster.finance.edit("tenants/team-b.yaml", "COSTCENTER-2", "COSTCENTER-9")
    cluster.up("2026-11-11")
    assert cluster.charges(480) == {"1": 10 * 10 + 4 * 20, "2": 6 * 10, "9": 6 * 20, "3": 4 * 30}


def test_no_day_is_paid_twice_by_a_tenant_that_moves_between_stacks(cluster):
    cluster.up("2026-11-10", "another")
    cluster.remove("team-c")
    cluster.up("2026-11-12")
    split = cluster.split(100)
    assert list(split.days.values()) == [30, 30, 30]
    assert [each.total for each in split.charges.values()] == [50, 30, 20]


def test_a_closed_month_gives_the_same_answer_later(cluster):
    policy = {"weights": dict.fromkeys(set(WEIGHTED) - {"tiered"}, Fraction(1)), "idle": "platform"}
    before = cluster.split(1234567, **policy)
    cluster.finance.edit("tenants/team-a.yaml", "retention: 7d", "retention: 1d")
    cluster.finance.edit("environments/dev.yaml", "20 MB/s", "80 MB/s")
    cluster.up("2026-12-01")
    december = cluster.split(1234567, BillingPeriod.months(2026, 12), **policy)
    cluster.remove("team-c")
    cluster.up("2026-12-20")
    assert replace(cluster.split(1234567, **policy), notes=before.notes) == before
    assert december.cents.idle > before.cents.idle == 0


def test_a_change_of_storage_alone_is_dated(cluster):
    def storage_charge(period):
        return cluster.charges(10000, period, weights={"storage": Fraction(1)})["1"]

    before = storage_charge(NOVEMBER)
    cluster.finance.edit("tenants/team-a.yaml", "retention: 7d", "retention: 1d")
    cluster.up("2026-12-01")
    assert storage_charge(BillingPeriod.months(2026, 12)) < storage_charge(NOVEMBER) == before


def test_it_says_where_the_ledger_has_no_history(cluster):
    cluster.remove("team-c")
    cluster.up("2026-10-20")
    september, october = (cluster.split(396, BillingPeriod.months(2026, month)) for month in (9, 10))
    assert (september.origin, [payer.tenant for payer in september.charges]) == ("catalog", ["team-a", "team-b"])
    assert "today's catalog" in september.notes[0]
    assert [each.total for each in october.charges.values()] == [10 * 22, 6 * 22, 4 * 11]
    assert "starts on 2026-10-10" in october.notes[0]


def test_quotas_that_no_stack_manages(cluster):
    cluster.remove("team-c")
    cluster.up("2026-11-28")
    entities = [Entity(client_id=name) for name in ("COSTCENTER-1", "COSTCENTER-3", "LEGACY", DEFAULT)]
    quotas = {entity: {PRODUCE: 2e6} for entity in [*entities, Entity(user="batch")]}
    expected = {"1": 20 * 30, "2": 12 * 30, "3": 8 * 28 + 2 * 2, "LEGACY": 2 * 30, "(unassigned)": 2 * 30}
    assert cluster.charges(sum(expected.values()), quotas=quotas) == expected
