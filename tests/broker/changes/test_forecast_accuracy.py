"""Records real clients, forecasts lower quotas, applies them and replays the clients. `-s` prints the errors."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from kafka_tenancy.costs.forecast.backlog import spells
from kafka_tenancy.costs.metrics.prometheus import Prometheus
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.model.quotas import CONSUME, PRODUCE, REQUEST, Entity
from support import replayed
from support.forecasts import forecast, seconds_in, sides_of
from support.shared_kafka import Kafka
from support.values import entity

pytestmark = pytest.mark.long
SECONDS, SIZE = 30, 10_000
LOADS = {
    "steady": [number / 20 for number in range(20 * SECONDS)],
    "bursty": [start + number / 100 for start in (0, 20) for number in range(200)],
}
"""The time of each record. Both reach 20 records a second over Kafka's window."""
SHARES = (0.55, 0.7, 0.85, 1.5)
"""Each new limit, as a share of the load's level."""
RESOURCES = {PRODUCE: "Produce", CONSUME: "Fetch", REQUEST: "Request"}
CASES = {
    f"{resource}-{load}-{share}": (key, load, share)
    for key, resource in RESOURCES.items()
    for load in LOADS
    for share in SHARES
}
HIGH = {PRODUCE: 10**8, CONSUME: 10**8, REQUEST: 500}


def play(kafka, turn):
    """The seconds for which each client was throttled."""
    login, start = kafka.client_settings(), time.monotonic() + 2
    with ThreadPoolExecutor(len(CASES) + len(LOADS)) as pool:
        feeds = [pool.submit(replayed.produce, load, login, times, SIZE, start) for load, times in LOADS.items()]
        runs = {}
        for name, (key, load, _) in CASES.items():
            settings, times = login | {"client.id": name}, LOADS[load]
            if key == CONSUME:
                runs[name] = pool.submit(
                    replayed.consume, load, settings, turn * len(times), len(times), start, SECONDS
                )
            else:
                runs[name] = pool.submit(
                    replayed.produce, "sink", settings, times, SIZE if key == PRODUCE else 10, start
                )
    assert not any(each.result() for each in feeds)
    return {name: each.result() for name, each in runs.items()}


def readings(kafka, name):
    key = CASES[name][0]
    metric = "request_time" if key == REQUEST else "byte_rate"
    selector = f'kafka_server_quota_{metric}{{resource="{RESOURCES[key]}",clientId="{name}"}}'
    [(_, samples)] = Prometheus(kafka.prometheus_url, {}).samples(selector, Period.last("1h"))
    return samples


def limit_of(name, samples):
    key, _, share = CASES[name]
    # What a request costs depends on the machine, so its level is the one that was held for 10 s.
    return round(share * sorted(value for _, value in samples)[-10], 3) if key == REQUEST else round(share * 20 * SIZE)


def test_predicted_throttling_is_near_the_measured(tmp_path):
    with Kafka(tmp_path, prometheus=True) as kafka:
        for topic in (*LOADS, "sink"):
            kafka.admin.create_topic(topic)
        # A cold broker takes several times as long over a request.
        replayed.produce("sink", kafka.client_settings(), [0] * 6000, 10, 0)
        before = {name: {key: HIGH[key]} for name, (key, _, _) in CASES.items()}
        kafka.admin.set_quotas({entity(client_id=name): limits for name, limits in before.items()})
        assert not any(play(kafka, 0).values())
        time.sleep(12)
        recorded = {name: readings(kafka, name) for name in CASES}
        after = {name: {key: limit_of(name, recorded[name])} for name, (key, _, _) in CASES.items()}
        sides = sides_of(*({Entity(client_id=name): each for name, each in side.items()} for side in (before, after)))
        # A forecast counts no time after its week, and the backlogs would outlast the recording.
        week = Period.last("7d", datetime.now(UTC) + timedelta(minutes=2))
        with mock.patch.object(Period, "last", return_value=week):
            told = forecast(sides, kafka.prometheus_url, seconds=60)
        kafka.admin.set_quotas({entity(client_id=name): limits for name, limits in after.items()})
        measured = play(kafka, 1)

    predicted = {each.principal.removeprefix("client-id "): seconds_in(each.evidence) for each in told.in_use}
    errors, sparse_errors = {key: [] for key in RESOURCES}, {key: [] for key in RESOURCES}
    for name, (key, _, _) in CASES.items():
        # As if scraped every 15 s, at each phase.
        sparse = [
            sum(end - start for start, end in spells(dict(recorded[name][phase::15]), after[name][key]))
            for phase in range(15)
        ]
        print(
            f"{name:22} limit {after[name][key]:8} predicted {predicted.get(name, 0):3.0f} s, measured "
            f"{measured[name]:4.1f} s, from sparse scrapes {min(sparse):.0f} to {max(sparse):.0f} s"
        )
        if measured[name] or name in predicted:
            errors[key].append(abs(predicted.get(name, 0) - measured[name]))
            sparse_errors[key] += [abs(each - measured[name]) for each in sparse]
    for key, found in errors.items():
        for scrape, each in ((1, found), (15, sparse_errors[key])):
            print(f"{key}, {scrape} s scrapes: mean error {statistics.mean(each):.1f} s, largest {max(each):.1f} s")
    by_bytes = [name for name, (key, _, _) in CASES.items() if key != REQUEST]
    assert {name for name in by_bytes if measured[name]} == predicted.keys() & by_bytes
    assert statistics.mean(errors[PRODUCE] + errors[CONSUME]) < 11
    assert all(measured[name] and name in predicted for name in ("Request-steady-0.55", "Request-bursty-0.55"))
