"""30 days of 10 tenants on 30 brokers, in a real Prometheus. That is 1% of 1,000 tenants, with 1% of the limit."""

import math
import time

import msgspec
import pytest

from kafka_tenancy.costs.metrics import readings
from kafka_tenancy.costs.metrics.errors import QueryTooLargeError
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.metrics.prometheus import Prometheus
from kafka_tenancy.costs.usage import Period
from support.history import NAN, History, serving
from support.plans import plan_of, write_catalog

pytestmark = pytest.mark.long
TENANTS, BROKERS, DAY = 10, 30, 86_400
LIMIT = readings.MOST_SAMPLES * TENANTS // 1000


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """The period, the plan, the folder of samples, and the figures from queries that each cover the whole period."""
    folder, period = tmp_path_factory.mktemp("month"), Period.last("30d")
    history = History(period, scrape_seconds=300)
    for broker in range(BROKERS):
        history.broker(broker)
        for tenant in range(TENANTS):

            def rate(t, size=tenant + 1, broker=broker):
                return size * (1000 + broker + t % DAY // 100 + t // DAY)

            # The first is throttled all the time, on each broker, and each other for as many hours a day as its number.
            def delay(t, hours=tenant or 24):
                return 50 if t % DAY < hours * 3600 else NAN

            history.client("Produce", rate, delay, broker, clientId=f"CC-t{tenant}")
    history.load(folder)
    tenants = {f"t{number}": "quota: {produce: 10 MB/s}" for number in range(TENANTS)}
    plan = plan_of(write_catalog(tmp_path_factory.mktemp("catalog"), f"cluster: {{brokers: {BROKERS}}}", **tenants))
    with serving(folder) as url, pytest.MonkeyPatch.context() as patch:
        patch.setattr(readings, "MOST_SAMPLES", 10**12)
        return period, plan, folder, measure_usage(plan, period, url)


def measured(month, monkeypatch, limit):
    """The use, and how many queries were refused."""
    period, plan, folder, _ = month
    ask, asked, answered = Prometheus._ask, [], []

    def watched(*arguments):
        asked.append(arguments)
        answered.append(answer := ask(*arguments))
        return answer

    monkeypatch.setattr(Prometheus, "_ask", watched)
    with serving(folder, f"--query.max-samples={limit}") as url:
        began = time.monotonic()
        usage = measure_usage(plan, period, url)
    print(f"{len(answered)} of {len(asked)} queries passed a limit of {limit} in {time.monotonic() - began:.0f} s")
    return usage, len(asked) - len(answered)


def assert_same(one, other):
    assert (one.coverage, one.gaps, one.load) == (other.coverage, other.gaps, other.load)
    for name, traffic in other.tenants.items():
        # Prometheus adds the brokers' rates in any order.
        assert rounded(msgspec.to_builtins(one.tenants[name])) == rounded(msgspec.to_builtins(traffic))


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    return f"{value:.10g}" if isinstance(value, float) else value


def test_the_figures_are_those_of_the_samples(month):
    usage = month[-1]
    assert (usage.coverage, usage.gaps) == (1, [])
    for number in range(TENANTS):
        produce = usage.tenants[f"t{number}"].produce
        assert math.isclose(produce.mean, (number + 1) * BROKERS * (1000 + 14.5 + 430.5 + 14.5), rel_tol=0.001)
        assert math.isclose(produce.throttled_seconds, 30 * (number or 24) * 3600, rel_tol=0.01)


def test_no_query_is_refused_and_the_figures_are_the_same(month, monkeypatch):
    monkeypatch.setattr(readings, "MOST_SAMPLES", LIMIT)
    usage, refused = measured(month, monkeypatch, LIMIT)
    assert refused == 0
    assert_same(usage, month[-1])


def test_a_server_with_a_lower_limit_than_expected_is_asked_for_less(month, monkeypatch):
    usage, refused = measured(month, monkeypatch, LIMIT)
    assert refused > 0
    assert_same(usage, month[-1])


def test_a_limit_that_no_step_fits_is_an_error(month, monkeypatch):
    with pytest.raises(QueryTooLargeError, match="too many samples"):
        measured(month, monkeypatch, 1000)
