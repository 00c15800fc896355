"""Tiered bytes, bytes on disk and partitions, by weight and by price, and down to topics."""

import datetime
import random
from collections import Counter
from fractions import Fraction

import pytest
from msgspec.structs import replace

from kafka_tenancy.claims.holdback import Holdback
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.costs.chargeback.allocation import Cents
from kafka_tenancy.costs.periods import BillingPeriod
from kafka_tenancy.model.claims import Claimant
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.resources.claim_lifecycle import holds_of
from support.charges import HEADER, NOVEMBER, Cluster, Finance, amounts

DECEMBER = BillingPeriod.months(2026, 12)
STORAGE = {"weights": {"storage": Fraction(1)}}
TIERS = "remote.storage.enable: true, local.retention.ms: 86400000"


def tenant(center, retention, config="", partitions=1):
    """It writes a GiB in 1,024 s, so a day of retention is 84.375 GiB."""
    topic = f"{{partitions: {partitions}, retention: {retention}, config: {{{config}}}}}"
    return f"cost_center: {center}\nquota: {{produce: 1 MiB/s, consume: 1 MiB/s}}\ntopics: {{events: {topic}}}\n"


@pytest.fixture
def finance(tmp_path, capsys):
    finance = Finance(tmp_path, capsys)
    for name in ("tenants/team-c.yaml", "environments/prod.yaml"):
        (tmp_path / name).unlink()
    finance.write("environments/dev.yaml", "cluster: {brokers: 3}\n")
    finance.write("tenants/team-a.yaml", tenant("A", "76d", TIERS))
    finance.write("tenants/team-b.yaml", tenant("B", "7d", partitions=3))
    finance.write("bill.csv", HEADER + "dev,2026-11,1000,USD\n")
    return finance


@pytest.fixture
def cluster(finance):
    cluster = Cluster(finance)
    cluster.up("2026-10-10")
    return cluster


def as_an_earlier_release_wrote(cluster):
    for stack, record in cluster.records.items():
        history = [replace(each, tiered=None, partitions=None) for each in record.history]
        cluster.records[stack] = replace(record, history=history)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        # A has 3 x 1 days on the brokers and 76 in tiered storage. B has 3 x 7.
        ("--weights storage=1", ("790.00", "210.00")),
        ("--weights storage=1,tiered=0", ("125.00", "875.00")),
        ("--weights storage=80,tiered=20", ("300.00", "700.00")),
        ("--weights partitions=1", ("250.00", "750.00")),
        # 253.125 and 1,771.875 GiB local, and 6,412.5 tiered. Equal rates split the rest.
        ("--prices storage=0.08,tiered=0.02", ("503.38", "496.62")),
        ("--prices storage=0.08", ("695.75", "304.25")),
        ("--prices partitions=10", ("470.00", "530.00")),
        ("--prices tiered=0.08 --weights storage=1", ("573.88", "426.12")),
    ],
)
def test_weights_and_prices(finance, options, expected):
    assert tuple(amounts(finance.json(*options.split())).values()) == expected


def test_a_price_is_for_a_month_and_never_more_than_the_bill(finance):
    def billed(period, amount):
        return finance.json("--prices", "partitions=10", bill=f"{HEADER}dev,{period},{amount},USD\n")

    assert amounts(billed("2026-Q4", 1000)) == {"A": "410.00", "B": "590.00"}
    assert amounts(billed("2026-02", -1000)) == {"A": "-470.00", "B": "-530.00"}
    assert amounts(billed("2026-11", 0)) == {"A": "0.00", "B": "0.00"}
    small = billed("2026-11", 100)
    assert amounts(small) == {"A": "25.00", "B": "75.00"}
    assert "The prices come to 120.00, and are scaled down to fit the bill." in small["notes"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--prices produce=1", "cannot price 'produce'"),
        ("--prices storage=-1", "not negative"),
        ("--prices storage=10%", "with --weights"),
        ("--prices storage=1 --weights storage=1", "would charge it twice"),
        ("--storage disk --weights storage=1", "Add --live"),
        ("--storage disk", "Give it --weights or --prices"),
    ],
)
def test_options_that_cannot_work(finance, options, message):
    assert message in finance.refusal(*options.split(), status=2)


def test_tiered_bytes_and_partitions_are_dated(cluster):
    cluster.finance.write("tenants/team-a.yaml", tenant("A", "26d", TIERS, partitions=3))
    cluster.up("2026-12-01")
    assert [cluster.charges(100, each, **STORAGE)["A"] for each in (NOVEMBER, DECEMBER)] == [79, 58]
    by_partitions = {"weights": {"partitions": Fraction(1)}}
    assert [cluster.charges(100, each, **by_partitions)["A"] for each in (NOVEMBER, DECEMBER)] == [25, 50]
    cluster.remove("team-a")
    cluster.up("2026-12-20")
    assert cluster.charges(100, **STORAGE)["A"] == 79


def test_the_tiered_size_replaces_no_claim_and_a_stuck_tenant_keeps_its_own(cluster):
    request = StackPlan(cluster.plan(), Scope.of_stack("dev")).request(Claimant(owner="o", project="p", stack="dev"))
    assert request.tiered == {"team-a": 76 * 86_400 * 2**20}
    assert holds_of(request) == holds_of(replace(request, tiered={}))
    assert Holdback(request, {}, [Refusal("no", "team-a")]).request.tiered == {}
    assert Holdback(request, {}, [Refusal("no", "team-b")]).request.tiered == request.tiered


def test_history_of_an_earlier_release_takes_later_amounts(cluster):
    cluster.finance.edit("tenants/team-a.yaml", "produce: 1 MiB/s", "produce: 2 MiB/s")
    cluster.up("2026-12-01")
    as_an_earlier_release_wrote(cluster)
    assert cluster.charges(100, **STORAGE) == {"A": 79, "B": 21}
    assert any("did not date the tiered bytes of team-a" in note for note in cluster.split(1, **STORAGE).notes)
    assert cluster.charges(100, weights={"partitions": Fraction(1)}) == {"A": 25, "B": 75}
    cluster.remove("team-a")
    assert cluster.charges(100, **STORAGE) == {"A": 79, "B": 21}, "as a tenant of another repo"


def test_tiering_that_is_switched_on_after_an_upgrade_is_not_charged_for_earlier_months(cluster):
    as_an_earlier_release_wrote(cluster)
    same_on_disk = "remote.storage.enable: true, local.retention.ms: 604800000"
    cluster.finance.write("tenants/team-b.yaml", tenant("B", "100d", same_on_disk, partitions=3))
    cluster.up("2026-12-01")
    assert cluster.charges(100, **STORAGE) == {"A": 79, "B": 21}
    assert cluster.charges(200, DECEMBER, **STORAGE) == {"A": 79, "B": 121}


def test_bytes_on_disk_cost_their_last_owner(cluster):
    cluster.remove("team-b")
    cluster.up("2026-11-10")
    record = cluster.records["infra"]
    sizes = {"team-a.events": 10, "team-a.made-by-streams": 20, "team-b.events": 70, "stray": 5000, "_kafka_tenancy": 9}
    options = {"sizes": sizes, "storage": "disk", "weights": {"storage": Fraction(1), "tiered": Fraction(0)}}
    assert [each.since.date() for each in record.retained] == [datetime.date(2026, 11, 10)]
    for period in (NOVEMBER, DECEMBER):
        statement = cluster.statement(100, period, **options)
        charged = {(each.payer.cost_center, each.topic): each.cents.total for each in statement.charges("topic")}
        assert charged == {("A", "team-a.events"): 10, ("A", "team-a.made-by-streams"): 20, ("B", "team-b.events"): 70}
        assert "5 kB are in topics of no tenant, and count for nobody: stray." in statement.notes
    del sizes["team-b.events"]
    assert cluster.charges(100, DECEMBER, **options) == {"A": 100}


def test_a_retained_topic_pays_for_tiered_storage_until_its_retention_has_passed(cluster):
    cluster.remove("team-a")
    cluster.up("2026-11-10")
    sizes = {"team-a.events": 0, "team-b.events": 24 * 86_400 * 2**20}

    def charged(period):
        statement = cluster.statement(100, period, sizes=sizes, storage="disk", **STORAGE)
        return {each.topic: each.cents.total for each in statement.charges("topic") if each.cents.total}

    assert charged(NOVEMBER) == charged(DECEMBER) == {"team-a.events": 76, "team-b.events": 24}
    assert charged(BillingPeriod.months(2027, 1)) == {"team-a.events": 72, "team-b.events": 28}, "25 days of 31"
    assert charged(BillingPeriod.months(2027, 2)) == {"team-b.events": 100}


def test_a_charge_follows_the_topics_that_its_tenant_writes_reads_and_owns(tmp_path, capsys):
    finance = Finance(tmp_path, capsys)
    report = finance.json("--by", "topic", bill=HEADER + "dev,2026-11,1200,USD\n")
    charged = {(row["tenant"], row["topic"]): row["amount"] for row in report["topics"] if row["tenant"] != "team-c"}
    # team-a writes and reads 6 + 3 partitions. team-b writes its own topic, and reads team-a's.
    assert charged == {
        ("team-a", "team-a.customers"): "200.00",
        ("team-a", "team-a.orders"): "400.00",
        ("team-b", "team-a.orders"): "180.00",
        ("team-b", "team-b.scores"): "180.00",
    }
    assert "team-b.scores team-b COSTCENTER-2 (none) 15.0% 180.00" in " ".join(finance.run("--by", "topic").out.split())


def test_topics_add_up_to_their_tenant_in_every_part(tmp_path, capsys):
    cluster, chance = Cluster(Finance(tmp_path, capsys)), random.Random(3)
    cluster.finance.edit("environments/dev.yaml", "20 MB/s", "33 MB/s")
    cluster.finance.write("tenants/team-d.yaml", tenant("D", "76d", TIERS))
    cluster.finance.write("tenants/team-e.yaml", "cost_center: E\nquota: {produce: 1 MB/s, consume: 1 MB/s}\n")
    cluster.up("2026-10-10")
    cluster.remove("team-c")
    cluster.up("2026-11-17")
    for _ in range(20):
        names = chance.sample(["storage", "tiered", "partitions"], 3)
        statement = cluster.statement(
            chance.choice([0, 1, -7, chance.randrange(10**9)]),
            weights={name: Fraction(chance.randint(1, 9)) for name in ["produce", *names[: chance.randrange(3)]]},
            prices={names[2]: Fraction(chance.randrange(3), 100)},
            idle=chance.choice(["spread", "platform"]),
        )
        assert statement.totals("topic") == statement.totals("tenant")
        assert Cents(*map(sum, zip(*statement.totals("topic").values(), strict=True))).total == statement.total
        rows = Counter(each.payer.tenant for each in statement.charges("topic") if each.topic == "(no topic)")
        assert rows["team-c"] == rows["team-e"] == 1
