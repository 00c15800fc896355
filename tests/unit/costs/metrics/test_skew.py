"""Sizing a spread, and what `tune` does with it."""

import random
from functools import partial

import pytest
from msgspec.structs import replace

import support.tuning
from benchmark.skew.__main__ import compare
from benchmark.skew.brokers import Step, carried, simulate
from kafka_tenancy.costs.tuning.drafts import tune
from kafka_tenancy.costs.usage import Load, Traffic, Usage
from kafka_tenancy.kinds.quota import quota_key
from kafka_tenancy.model.claims import Claimant, Record
from kafka_tenancy.model.objects import ObjectState
from kafka_tenancy.model.quotas import PRODUCE, Entity
from kafka_tenancy.plan.quotas import spread_of
from kafka_tenancy.plan.rules import findings_of
from support.plans import plan_of, write_catalog
from support.tuning import WEEK

MB = 1_000_000
TWELVE = "quota: {produce: 12 MB/s}\n"
BROKERS = "cluster: {brokers: 12}\n"
HOT = [0.8] + [0.2 / 11] * 11
WARM = [0.17] + [0.83 / 11] * 11


def usage_of(plan, shares, busy=0.3, spread=None):
    """Each tenant goes from idle to 70% of 12 MB/s, with these parts on each broker."""

    def rates(name):
        limit = 12 * MB / (spread or spread_of(plan.tenants[name].file, plan.environment))
        steps = [Step([12 * MB * level / 100], shares[name]) for level in range(1, 71)]
        return simulate(steps, WEEK.seconds / len(steps), limit, 12 * MB, blocks=False).rates

    tenants = {name: Traffic(produce=rates(name) if name in shares else None) for name in plan.tenants}
    load = Load(request_threads=busy, network_threads=0.1)
    return Usage(period=WEEK, measured_seconds=WEEK.seconds, tenants=tenants, load=load)


tuned = partial(support.tuning.tuned, usage=usage_of)


def spreads(tuning):
    return {each.tenant: each.proposed for each in tuning.spreads}


def test_a_tenant_under_an_override_keeps_its_spread(tmp_path):
    plan = plan_of(write_catalog(tmp_path, BROKERS, shop=TWELVE, other=TWELVE))
    usage = replace(usage_of(plan, {"shop": HOT, "other": HOT}), overridden=["shop"])
    assert list(spreads(tune(tmp_path, plan, usage).tuning)) == ["other"]


@pytest.mark.parametrize("is_steady", [True, False])
def test_one_round_lets_the_reservation_through_after_the_loss_of_any_broker(is_steady):
    sized = set()
    for seed in range(200):
        draw = random.Random(seed)
        brokers = draw.randint(2, 30)
        weights = [draw.paretovariate(1.5) for _ in range(brokers)]
        shares, limit = [each / sum(weights) for each in weights], MB / brokers
        # A steady skew shows in quiet hours. A hot key that comes with the load never shows whole.
        quiet = Step([0.6 * limit / max(shares)], shares) if is_steady else Step([0.5 * MB], [1 / brokers] * brokers)
        blocks = draw.random() < 0.5
        if spread := simulate([quiet, Step([0.7 * MB], shares)], 300, limit, MB, blocks).rates.skew.safe_spread:
            *others, second, first = sorted(shares)
            demand = (1 if is_steady else 0.7) * MB
            assert sum(carried(demand, [*others, first + second], MB / spread, blocks)) == pytest.approx(demand), seed
            sized.add(spread)
    assert len(sized) > 1


def test_skew_gets_a_lower_spread_and_no_dearer_reservation_and_then_stays(tmp_path):
    write_catalog(tmp_path, BROKERS, hot=TWELVE, warm=TWELVE, even=TWELVE)
    shares = {"hot": HOT, "warm": WARM, "even": [1 / 12] * 12}
    week = usage_of(plan_of(tmp_path), shares)
    tuning = tuned(tmp_path, shares)
    assert (spreads(tuning), tuning.proposals) == ({"hot": 1, "warm": 4}, [])
    assert {each.tenant.produce for each in plan_of(tmp_path).tenants.values()} == {12 * MB}
    # No broker is half full for `warm` now, yet it uses 70% of what it reserved.
    assert usage_of(plan_of(tmp_path), shares).tenants["warm"].produce.fullest < 0.5
    again = tuned(tmp_path, shares)
    assert (again.spreads, again.proposals) == ([], [])
    assert tune(tmp_path, plan_of(tmp_path), week).files == {}


@pytest.mark.parametrize(("levels", "below_steps"), [([0.9, 2, 2], 0), ([0.9, 0.5, 2, 2], 1)])
def test_a_tenant_that_mostly_exceeds_its_reservation_pays_for_more(tmp_path, levels, below_steps):
    plan = plan_of(write_catalog(tmp_path, greedy=TWELVE))
    steps = [Step([12 * MB * level], [0.4, 0.3, 0.3]) for level in levels]
    rates = simulate(steps, WEEK.seconds / len(steps), 4 * MB, 12 * MB, blocks=False).rates
    assert rates.skew.below_seconds == below_steps * WEEK.seconds / len(steps)
    tuning = tune(tmp_path, plan, replace(usage_of(plan, {}), tenants={"greedy": Traffic(produce=rates)})).tuning
    assert (tuning.spreads, [each.proposed for each in tuning.changes]) == ([], [18 * MB])


def test_a_broker_s_room_goes_by_priority_and_a_waiver_lifts_it(tmp_path):
    environment, shares = BROKERS + "capacity: {produce: 192 MB/s}\n", dict.fromkeys("abc", HOT)
    write_catalog(tmp_path, environment, a=TWELVE, b=TWELVE + "priority: high", c=TWELVE + "priority: low")
    tuning = tuned(tmp_path, shares)
    assert spreads(tuning) == {"a": 4, "b": 1, "c": 12}
    assert [each.limited_by for each in tuning.spreads] == [
        "the capacity of one broker",
        None,
        "the capacity of one broker",
    ]
    assert findings_of(plan_of(tmp_path)) == []
    write_catalog(tmp_path, environment + "waive: {broker-capacity: They are apart}", a=TWELVE, b=TWELVE, c=TWELVE)
    assert spreads(tuned(tmp_path, shares)) == dict.fromkeys("abc", 1)


@pytest.mark.parametrize(("busy", "why"), [(0.95, "saturated brokers"), (None, "unknown load")])
def test_no_spread_is_lowered_on_brokers_that_may_be_saturated(tmp_path, busy, why):
    write_catalog(tmp_path, BROKERS, hot=TWELVE)
    [held] = tuned(tmp_path, {"hot": HOT}, busy=busy).spreads
    assert (held.proposed, held.wanted, held.limited_by) == (12, 1, why)


def test_an_application_s_own_spread_is_edited_in_the_environment_that_was_measured(tmp_path):
    application = "topics: {t: {partitions: 12}}\napplications: {app: {produces: [t], spread: 10}}"
    write_catalog(tmp_path, BROKERS, hot=TWELVE + application)
    (tmp_path / "environments/dev.yaml").write_text(BROKERS)
    assert [each.path for each in tuned(tmp_path, {"hot": HOT}, spread=10).spreads] == [
        ("applications", "app", "spread")
    ]
    limits = {name: plan_of(tmp_path, name).tenants["hot"].shares[0].amount for name in ("prod", "dev")}
    assert limits == {"prod": 12 * MB, "dev": 1.2 * MB}


def test_a_file_that_cannot_be_edited_holds_back_no_other(tmp_path):
    write_catalog(tmp_path, BROKERS, tied=TWELVE, hot=TWELVE)
    (tmp_path / "tenants/tied.yaml").write_text(
        f"cost_center: T\n{TWELVE}spread: &n 12\ntopics: {{t: {{partitions: *n}}}}"
    )
    tuning = tuned(tmp_path, dict.fromkeys(["tied", "hot"], HOT))
    assert spreads(tuning) == {"hot": 1, "tied": 12}
    assert "edit it by hand" in tuning.spreads[1].limited_by


def test_a_template_s_limit_holds_a_spread(tmp_path):
    tenant = TWELVE + "parameters: {services: {app: {publishes: [t]}}}"
    write_catalog(tmp_path, BROKERS, strict__a=tenant, loose__b=tenant)
    (tmp_path / "units").mkdir()
    (tmp_path / "units/strict.yaml").write_text("template: event-driven")
    (tmp_path / "units/loose.yaml").write_text("{template: event-driven, parameters: {min_spread: 1}}")
    tuning = tuned(tmp_path, dict.fromkeys("ab", HOT))
    assert spreads(tuning) == {"a": 6, "b": 1}
    assert "at least 6 for spread" in tuning.spreads[0].limited_by


def test_other_repos_keep_their_part_of_a_broker(tmp_path):
    write_catalog(tmp_path, BROKERS + "capacity: {produce: 144 MB/s}", hot=TWELVE)
    held = {quota_key(Entity(client_id="X"), PRODUCE): ObjectState(tenant="theirs", value=str(8 * MB))}
    record = Record(format=1, claimant=Claimant(owner="o", project="p", stack="prod"), held=held)
    plan = plan_of(tmp_path, ledger=[record])
    assert spreads(tune(tmp_path, plan, usage_of(plan, {"hot": HOT})).tuning) == {"hot": 3}


def test_the_simulated_week_is_seeded_and_tuning_helps_in_the_next():
    result = compare(seed=2, count=2)
    assert result == compare(seed=2, count=2)
    assert all(each["hours_after"] < each["hours_before"] for each in result.values())
