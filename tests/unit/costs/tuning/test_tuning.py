import itertools
import random
from collections import defaultdict

import pytest

from kafka_tenancy.claims.specs import TenantSpec
from kafka_tenancy.costs.tuning.proposal import propose
from kafka_tenancy.model.claims import Claimant, Record
from kafka_tenancy.model.findings import CatalogError
from support import catalogs
from support.catalogs import all_findings, errors_in
from support.plans import plan_of, write_catalog
from support.tuning import tuned, usage_under

MB = 1_000_000
TEN = "quota: {produce: 10 MB/s}\n"
GREEDY = {"produce": 1000 * MB}


def proposed(tuning, key="produce"):
    return {each.tenant: each.proposed for each in tuning.changes if each.key == key}


def test_the_throttled_get_room_the_idle_get_less_and_the_rest_stay(tmp_path):
    write_catalog(
        tmp_path,
        "slow_lane: {produce: 100 kB/s}",
        held=TEN,
        idle=TEN,
        fine=TEN,
        unseen=TEN,
        asleep=TEN,
        floored=TEN + "floor: {produce: 4 MiB/s}",
    )
    loads = {"held": 12, "idle": 2, "fine": 9, "asleep": 0, "floored": 1}
    tuning = tuned(tmp_path, {name: {"produce": load * MB} for name, load in loads.items()})
    # With no floor of its own, a tenant keeps the slow lane's rate on each of the three brokers.
    expected = {"held": 15 * MB, "idle": 3 * MB, "asleep": 300_000, "floored": 4 * 2**20}
    assert proposed(tuning) == expected
    written = {name: tenant.tenant.produce for name, tenant in plan_of(tmp_path).tenants.items()}
    assert written == expected | {"fine": 10 * MB, "unseen": 10 * MB}


def test_a_default_request_time_is_tuned_and_counts_once_for_each_bucket(tmp_path):
    environment = "{identity: user, tenant_defaults: {request_percentage: 100}, capacity: {request_percentage: 360}}"
    write_catalog(tmp_path, environment, two=TEN + "applications: {a: {}, b: {}}", one=TEN + "applications: {a: {}}")
    tuning = tuned(tmp_path, {"two": {"request_percentage": 500}})
    assert proposed(tuning, "request_percentage") == {"two": 130}
    assert plan_of(tmp_path).tenants["two"].file.quota.request_percentage == 130


def test_short_capacity_goes_by_priority_above_the_floors(tmp_path):
    tenant = "{{priority: {}, quota: {{produce: 30 MB/s}}, floor: {{produce: {} MB/s}}}}".format
    write_catalog(
        tmp_path, "capacity: {produce: 90 MB/s}", a=tenant("high", 2), b=tenant("normal", 3), c=tenant("low", 15)
    )
    tuning = tuned(tmp_path, dict.fromkeys("abc", GREEDY))
    assert proposed(tuning) == {"a": (2 + 40) * MB, "b": (3 + 20) * MB, "c": (15 + 10) * MB}
    [shortage] = tuning.shortages
    assert (shortage.demand, shortage.brokers_to_add, tuning.brokers_to_add) == (135 * MB, 2, 2)


def test_other_repos_keep_their_part_of_the_capacity(tmp_path):
    write_catalog(tmp_path, "capacity: {produce: 20 MB/s}", a=TEN)
    held = TenantSpec(tenant="theirs", cost_center="X", produce=8 * MB).states()
    plan = plan_of(
        tmp_path, ledger=[Record(format=1, claimant=Claimant(owner="o", project="p", stack="prod"), held=held)]
    )
    assert proposed(propose(plan, usage_under(plan, {"a": GREEDY}))) == {"a": 12 * MB}


@pytest.mark.parametrize(("busy", "saturated", "brokers"), [(0.95, True, 1), (None, None, 0)])
def test_nothing_is_raised_while_brokers_are_or_may_be_saturated(tmp_path, busy, saturated, brokers):
    write_catalog(tmp_path, held=TEN, idle=TEN)
    tuning = tuned(tmp_path, {"held": GREEDY, "idle": {"produce": 2 * MB}}, busy=busy)
    assert (proposed(tuning), tuning.saturated, tuning.brokers_to_add) == ({"idle": 3 * MB}, saturated, brokers)
    assert "Nothing is raised" in tuning.notes[0]


def test_nothing_is_lowered_on_a_period_with_gaps(tmp_path):
    write_catalog(tmp_path, held=TEN, idle=TEN)
    assert proposed(tuned(tmp_path, {"held": GREEDY, "idle": {"produce": 1}}, coverage=0.5)) == {"held": 15 * MB}


HOURLY = TEN + "topics: {t: {partitions: 3, retention: 1000s}}\n"


@pytest.mark.parametrize(
    ("environment", "tenant", "expected", "limit"),
    [
        ("", HOURLY + "budget: {produce: 11 MB/s}", 11, "its budget"),
        ("units: {u: {budget: {produce: 12 MB/s}}}", HOURLY, 12, "its fair share of the budget of u"),
        ("", HOURLY + "budget: {storage: 38 GB}", 12.5, "the rule budget"),
        ("units: {u: {budget: {storage: 38 GB}}}", HOURLY, 12.5, "the rule unit-budget"),
        ("capacity: {storage: 30 GB}", HOURLY, 10, "the rule capacity"),
    ],
)
def test_a_raise_stops_where_check_would_refuse_it(tmp_path, environment, tenant, expected, limit):
    write_catalog(tmp_path, environment, u__a=tenant, other=TEN)
    tuning = tuned(tmp_path, {"a": GREEDY} | ({} if "capacity" in environment else {"other": GREEDY}))
    assert (tuning.proposals[0].proposed, tuning.proposals[0].limited_by) == (expected * MB, limit)
    assert proposed(tuning).get("other") == (None if "capacity" in environment else 15 * MB)
    assert errors_in(tmp_path) == []


def test_a_consumer_is_not_lowered_into_a_stall(tmp_path):
    write_catalog(
        tmp_path, a="{quota: {consume: 9 MB/s}, topics: {t: {partitions: 3, config: {max.message.bytes: 10000000}}}}"
    )
    assert 3 * MB < proposed(tuned(tmp_path, {"a": {"consume": 1}}), "consume")["a"] < 9 * MB
    assert all_findings(tmp_path) == []


def test_an_overbooked_cluster_is_mended_and_any_other_error_refused(tmp_path):
    write_catalog(tmp_path, "capacity: {produce: 16 MB/s}", a=TEN, b=TEN)
    assert proposed(tuned(tmp_path, {"a": GREEDY, "b": GREEDY})) == {"a": 8 * MB, "b": 8 * MB}
    write_catalog(tmp_path, a=TEN + "applications: {x: {consumes: [nothing]}}")
    with pytest.raises(CatalogError, match="nothing"):
        tuned(tmp_path, {"b": GREEDY})


def test_only_the_measured_environment_changes(tmp_path):
    plain = "cost_center: A\r\nquota:\r\n  produce: 10 MB/s # Agreed.\r\n"
    tied = "cost_center: B\nenvironments:\n  prod: &same {quota: {produce: 10 MB/s}}\n  dev: *same\n"
    catalogs.write_catalog(tmp_path, {"tenants/a.yaml": plain.encode(), "tenants/b.yaml": tied})
    tuning = tuned(tmp_path, {"a": GREEDY, "b": GREEDY})
    override = "environments:\r\n  prod:\r\n    quota:\r\n      produce: 15 MB/s\r\n"
    assert (tmp_path / "tenants/a.yaml").read_bytes() == (plain + override).encode()
    assert (tmp_path / "tenants/b.yaml").read_text() == tied
    assert "edit it by hand" in tuning.proposals[1].limited_by


@pytest.mark.parametrize("seed", range(25))
def test_steady_load_settles_and_always_passes_check(tmp_path, seed):
    chance = random.Random(seed)
    quotas = {f"t{number}": chance.randint(2, 30) for number in range(chance.randint(2, 7))}
    tenants = {
        f"{chance.choice('uv')}__{name}": f"priority: {chance.choice(['high', 'normal', 'low'])}\n"
        f"quota: {{produce: {quota} MB/s}}\n" + chance.choice(["", f"floor: {{produce: {chance.randint(1, 9)} MB/s}}"])
        for name, quota in quotas.items()
    }
    total = sum(quotas.values())
    environment = f"capacity: {{produce: {total * chance.uniform(1, 2):.1f} MB/s}}\n"
    environment += f"units: {{u: {{budget: {{produce: {total} MB/s}}}}}}"
    write_catalog(tmp_path, environment, **tenants)
    loads = {name: quota * MB * chance.lognormvariate(0, 1) for name, quota in quotas.items()}
    moves, rounds = defaultdict(list), []
    for _ in range(20):
        tuning = tuned(tmp_path, {name: {"produce": load * chance.uniform(0.97, 1.03)} for name, load in loads.items()})
        assert errors_in(tmp_path) == []
        rounds.append(len(tuning.changes))
        for change in tuning.changes:
            moves[change.tenant].append(change.proposed > change.current)
    assert rounds[-8:] == [0] * 8
    # A tenant may take free capacity, and give some back as a more important one grows. It never turns twice.
    assert all(len(list(itertools.groupby(each))) <= 2 for each in moves.values()), moves
