"""Asks Prometheus how each bucket's bytes are divided among the brokers, and adds that skew to measured use."""

import operator
from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from kafka_tenancy.costs.metrics.meters import MeterReadings
from kafka_tenancy.costs.metrics.names import MetricClient
from kafka_tenancy.costs.metrics.owners import ClientOwners
from kafka_tenancy.costs.metrics.readings import Readings
from kafka_tenancy.costs.metrics.skew import BucketReadings, Peaks, skew_of
from kafka_tenancy.costs.usage import BYTE_METERS, Meter, Traffic
from kafka_tenancy.model.quotas import CLIENT_KEYS
from kafka_tenancy.plan.capacity import reservations
from kafka_tenancy.plan.desired import Plan

_DELAY_SHOWN_MILLISECONDS = 60_000
"""A broker shows a delay for this long, so the traffic that caused it may lie before the step."""


def _peaks(readings: Readings, meter: Meter, steps: set[int]) -> dict[MetricClient, dict[int, Peaks]]:
    """The brokers' highest readings, by client and step. Steps with no traffic are left out."""
    window = readings.period.step_milliseconds + _DELAY_SHOWN_MILLISECONDS
    each, by = f"(max_over_time({readings.rate(meter)}[{window}ms]) > 0)", readings.by
    busiest = readings.by_client(f"max {by} {each}")
    two = readings.by_client(f"sum {by} (topk {by} (2, {each}))")
    return {
        client: {
            step: Peaks(busiest[client][step], two[client][step], totals[step])
            for step in steps & totals.keys() & busiest.get(client, {}).keys() & two.get(client, {}).keys()
        }
        for client, totals in readings.by_client(f"sum {by} {each}", operator.add).items()
    }


def with_skew(
    tenants: Mapping[str, Traffic],
    plan: Plan,
    owners: ClientOwners,
    readings: Readings,
    read: Mapping[Meter, MeterReadings],
    measured: set[int],
) -> dict[str, Traffic]:
    """The tenants' traffic, with the skew of each byte rate that the catalog reserves."""
    result, reserved, period = dict(tenants), reservations(plan), readings.period
    for meter in BYTE_METERS:
        key, throttled = CLIENT_KEYS[meter], read[meter].throttled
        if throttled is None or not read[meter].means:
            continue
        buckets = defaultdict(list)
        for client, peaks in _peaks(readings, meter, measured).items():
            if (entity := owners.entity(client)) and (entity, key) in reserved and entity in plan.quotas:
                bucket = BucketReadings(
                    plan.quotas[entity][key], reserved[entity, key], peaks, throttled.get(client, {})
                )
                for name in owners.parts(entity, key):
                    buckets[name].append(bucket)
        for name, own in buckets.items():
            if rates := result[name].of(meter):
                skew = skew_of(own, plan.environment.cluster.brokers, period.seconds / period.steps)
                result[name] = replace(result[name], **{str(meter): replace(rates, skew=skew)})
    return result
