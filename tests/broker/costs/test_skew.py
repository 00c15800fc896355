"""Hot partitions on three real brokers: traffic, `usage`, one round of `tune` and `pulumi up`, and traffic again.

Four tenants reserve 1.5 MB/s each. In the run of docs/quotas.md, the skewed one went from 0.62 to 1.05 MB/s, and from
0.71 with a producer for each partition. An even one at 80% kept 1.20. An even one at 150%, with no budget for a raise,
stayed throttled at 1.49 and 1.51.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from types import SimpleNamespace

import msgspec
import pytest
from confluent_kafka import Producer

from benchmark.skew.brokers import Step, simulate
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.sandbox import Sandbox
from support.commands import run_command
from support.plans import plan_of

pytestmark = pytest.mark.long

RESERVED = 1_500_000
RECORD_BYTES = 10_000
# A broker's meter lets a throttled client through in waves of 11 seconds. The first is a burst.
WARM_UP, MEASURED = 11, 33
HOT, EVEN = [0, 0, 0, 0, 1, 0, 0, 0, 0, 2], [0, 1, 2]
# Each producer's share of the reservation, and the partitions that it sends to in turn.
PRODUCERS = {
    "hot": [(0.7, HOT)],
    "hot-apart": [(0.56, [1]), (0.07, [0]), (0.07, [2])],
    "calm": [(0.8, EVEN)],
    "greedy": [(0.5, [partition]) for partition in EVEN],
}
SKEWED = ["hot", "hot-apart"]
TENANT = """
cost_center: CC-{}
quota: {{produce: 1.5 MB/s}}
topics: {{events: {{partitions: 3, retention: 1h}}}}
applications: {{app: {{produces: [events]}}}}
"""
CATALOG = {
    "environments/dev.yaml": """
        cluster: {brokers: 3, replication_factor: 1}
        capacity: {produce: 12 MB/s}
        hardware: {utilization: 1}
        identity: user
        """,
    "bill.csv": "environment,period,amount,currency\ndev,2026-11,1000.00,USD\n",
    **{f"tenants/{name}.yaml": TENANT.format(name) for name in PRODUCERS},
}
# A raise of this one's quota would shift everyone's part of the bill.
CATALOG["tenants/greedy.yaml"] += "budget: {produce: 1.5 MB/s}\n"


def produce(topic, settings, rate, partitions):
    """The rate that was acknowledged after the warm-up, and how often a broker said that it throttled."""
    acknowledged, delays = [], []
    producer = Producer({**settings, "log_level": 0, "throttle_cb": lambda event: delays.append(event.throttle_time)})
    leaders = {each.leader for each in producer.list_topics(topic, timeout=20).topics[topic].partitions.values()}
    assert len(leaders) == 3
    start, turns, record = time.monotonic(), cycle(partitions), os.urandom(RECORD_BYTES)

    def note(error, _):
        assert not error
        acknowledged.append(time.monotonic() - start)

    for number in range(round(rate * (WARM_UP + MEASURED) / RECORD_BYTES)):
        time.sleep(max(0, start + number * RECORD_BYTES / rate - time.monotonic()))
        producer.poll(0)
        if len(producer) < 40:
            producer.produce(topic, record, partition=next(turns), on_delivery=note)
    assert producer.flush(20) == 0
    producer.close()
    return sum(WARM_UP <= at < WARM_UP + MEASURED for at in acknowledged) * RECORD_BYTES / MEASURED, sum(
        map(bool, delays)
    )


def report(project, *arguments):
    result = run_command(project, *arguments, "--format=json")
    assert result.status == 0, result.output
    return result.json()


def traffic(project, logins, url):
    with ThreadPoolExecutor(10) as pool:
        flows = {
            name: [
                pool.submit(produce, f"{name}.events", logins[f"{name}/app"], share * RESERVED, partitions)
                for share, partitions in producers
            ]
            for name, producers in PRODUCERS.items()
        }
    # The command would take seconds to start, and count those as part of the period.
    usage = msgspec.to_builtins(measure_usage(plan_of(project.folder, "dev"), Period.last(f"{MEASURED}s"), url))
    seen = SimpleNamespace(
        rates={name: sum(each.result()[0] for each in flows[name]) for name in flows},
        delays={name: sum(each.result()[1] for each in flows[name]) for name in flows},
        usage={name: each["produce"] for name, each in usage["tenants"].items()},
        seconds=usage["measured_seconds"],
        bill=report(project, "chargeback", "--bill", str(project.folder / "bill.csv")),
    )
    print(seen.rates, seen.delays, seen.seconds, seen.usage, usage["load"], sep="\n")
    return seen


@pytest.fixture(scope="module")
def run(tmp_path_factory, new_project):
    # By default a broker goes on showing a delay for a minute.
    properties = {"metrics.sample.window.ms": "8000"}
    with Sandbox(tmp_path_factory.mktemp("skew"), brokers=3, prometheus=True, properties=properties) as sandbox:
        project = new_project(sandbox).with_catalog(CATALOG)
        project.up()
        logins = {name: each["librdkafka"] for name, each in project.outputs()["applications"].items()}
        before = traffic(project, logins, sandbox.prometheus_url)
        ended = time.monotonic()
        tuning = report(project, "tune", "--env=dev", f"--last={WARM_UP + MEASURED}s", "--write")
        print(tuning)
        project.up()
        # The meters forget the first run.
        time.sleep(max(0, ended + 12 - time.monotonic()))
        after = traffic(project, logins, sandbox.prometheus_url)
        return SimpleNamespace(project=project, before=before, tuning=tuning, after=after)


@pytest.mark.parametrize("name", SKEWED)
def test_a_hot_partition_is_throttled_before_one_round_and_not_after(run, name):
    skew = run.before.usage[name]["skew"]
    assert run.before.delays[name] > 0
    assert run.before.rates[name] < 0.55 * RESERVED
    assert skew["below_seconds"] > 0.8 * run.before.seconds
    assert skew["above_seconds"] == 0
    assert run.after.delays[name] == run.after.usage[name]["throttled_seconds"] == 0
    assert run.after.rates[name] == pytest.approx(0.7 * RESERVED, rel=0.05)
    assert run.after.usage[name]["skew"]["ratio"] == pytest.approx(3 * 0.8, rel=0.05)


def test_tune_lowers_their_spread_and_changes_no_reservation_or_bill(run):
    assert {each["tenant"]: each["proposed"] for each in run.tuning["spreads"]} == dict.fromkeys(SKEWED, 1)
    assert run.tuning["written"] == sorted(f"tenants/{name}.yaml" for name in SKEWED)
    assert all(each["proposed"] == each["current"] for each in run.tuning["proposals"])
    assert "CC-hot" in str(run.before.bill)
    assert run.after.bill == run.before.bill
    assert run_command(run.project, "check", "--strict").status == 0


def test_the_neighbours_keep_their_rates(run):
    for seen in (run.before, run.after):
        assert seen.rates["calm"] == pytest.approx(0.8 * RESERVED, rel=0.05)
        assert seen.delays["calm"] == 0
        assert seen.rates["greedy"] == pytest.approx(RESERVED, rel=0.1)


def test_a_tenant_that_asks_for_too_much_is_throttled_above_its_reservation(run):
    skew = run.before.usage["greedy"]["skew"]
    assert skew["above_seconds"] > 0.8 * run.before.seconds
    assert skew["below_seconds"] == 0


@pytest.mark.parametrize("name", PRODUCERS)
@pytest.mark.parametrize("phase", ["before", "after"])
def test_the_simulator_agrees(run, phase, name):
    seen, producers = getattr(run, phase), PRODUCERS[name]
    demands = [sum(share * turns.count(each) / len(turns) for share, turns in producers) for each in EVEN]
    step = Step([sum(demands) * RESERVED], [each / sum(demands) for each in demands])
    limit = RESERVED / (1 if phase == "after" and name in SKEWED else 3)
    simulated = simulate([step], seen.seconds, limit, RESERVED, blocks=len(producers) == 1).rates
    real = seen.usage[name]["skew"]
    print(phase, name, f"{simulated.mean / seen.rates[name]:.3f}", simulated.skew, real)
    assert simulated.mean == pytest.approx(seen.rates[name], rel=0.1)
    assert simulated.skew.ratio == pytest.approx(real["ratio"], rel=0.1)
    assert simulated.skew.below_seconds == pytest.approx(real["below_seconds"], abs=0.2 * seen.seconds)
    assert simulated.skew.safe_spread == real["safe_spread"]
