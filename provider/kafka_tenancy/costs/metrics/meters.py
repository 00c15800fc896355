"""Reads one quota metric of every client: its mean in each step, its peak, and when it was throttled."""

import operator
from typing import NamedTuple

from kafka_tenancy.costs.metrics.labels import check_series
from kafka_tenancy.costs.metrics.names import BROKER, MetricClient
from kafka_tenancy.costs.metrics.prometheus import Steps
from kafka_tenancy.costs.metrics.readings import LOOKS_PER_STEP, Readings
from kafka_tenancy.costs.usage import Meter


class MeterReadings(NamedTuple):
    means: dict[MetricClient, Steps]
    highest: dict[MetricClient, float]
    """Each client's highest reading on any one broker."""
    throttled: dict[MetricClient, Steps] | None
    """The share of each step in which a client was throttled. None if throttling is not exported."""


def _mean_by_broker(readings: Readings, meter: Meter) -> str:
    """The query for each series' mean in a step."""
    # Divided by the broker's scrapes, since a meter that starts late in a step was idle until then.
    scrapes = f"on (job, instance) group_left count_over_time({readings.selector(BROKER)}[{readings.step}])"
    return f"sum_over_time({readings.rate(meter)}[{readings.step}]) / {scrapes}"


def _share_of_step(readings: Readings, condition: str) -> dict[MetricClient, Steps]:
    """The share of each step in which the condition gave a series of a client, on any broker."""
    look = f"{readings.period.step_milliseconds // LOOKS_PER_STEP}ms"
    looks = f"count_over_time((max {readings.by} ({condition}))[{readings.step}:{look}])"
    return readings.by_client(f"clamp_max({looks} / {LOOKS_PER_STEP}, 1)")


def read_meter(readings: Readings, meter: Meter) -> MeterReadings:
    rate, delay = readings.rate(meter), readings.delay(meter)
    peaks = list(readings.at_ends(lambda length: f"max {readings.without()} (max_over_time({rate}[{length}]))"))
    check_series(readings, [labels for labels, _ in peaks])
    highest: dict[MetricClient, float] = {}
    for labels, steps in peaks:
        for value in steps.values():
            client = readings.client(labels)
            highest[client] = max(value, highest.get(client, value))
    if meter == "request_percentage":
        means = readings.by_client(f"max {readings.by} ({_mean_by_broker(readings, meter)})")
    else:
        means = readings.by_client(f"sum {readings.by} ({_mean_by_broker(readings, meter)})", operator.add)
    has_delay = any(readings.at_ends(lambda length: f"count(count_over_time({delay}[{length}]))"))
    return MeterReadings(means, highest, _share_of_step(readings, f"{delay} > 0") if has_delay else None)
