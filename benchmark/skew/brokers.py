"""What brokers let through of a tenant's traffic, and what `usage` makes of that.

tests/broker/costs/test_skew.py holds this to three real brokers.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kafka_tenancy.costs.metrics.skew import BucketReadings, Peaks, skew_of
from kafka_tenancy.costs.usage import MeasuredRate


class Step(NamedTuple):
    demands: Sequence[float]
    """The bytes a second that the tenant tries to send, in equal parts of the step."""
    shares: Sequence[float]
    """Each broker's part of that."""
    is_measured: bool = True
    """`usage` leaves out a step in which a broker is down."""


def carried(demand: float, shares: Sequence[float], limit: float, blocks: bool) -> list[float]:
    """The rate on each broker. A producer that `blocks` has one buffer, so one broker holds up all its partitions."""
    if blocks:
        demand = min(demand, limit / max(shares))
    return [min(limit, demand * share) for share in shares]


@dataclass
class Outcome:
    rates: MeasuredRate
    """What `tune` is told."""
    below_seconds: float
    """The true time throttled below the reservation, in unmeasured steps too."""
    by_broker: list[list[float]] = field(repr=False)
    """Each step's highest rate on each broker."""


def simulate(steps: Iterable[Step], step_seconds: float, limit: float, reserved: float, blocks: bool) -> Outcome:
    peaks, throttled, means, by_broker, below = {}, {}, [], [], 0.0
    for number, (demands, shares, is_measured) in enumerate(steps):
        most = limit / max(shares)
        held = [sum(carried(demand, shares, limit, blocks)) for demand in demands if demand > most]
        below += step_seconds * sum(rate < reserved for rate in held) / len(demands)
        by_broker.append(carried(max(demands), shares, limit, blocks))
        if is_measured:
            rates = sorted(by_broker[-1])
            peaks[number] = Peaks(rates[-1], sum(rates[-2:]), sum(rates))
            means.append((sum(held) + sum(demand for demand in demands if demand <= most)) / len(demands))
            if held:
                throttled[number] = len(held) / len(demands)
    measured = MeasuredRate(
        mean=sum(means) / len(means),
        p95=sorted(means)[int(0.95 * len(means))],
        peak=max(means),
        throttled_seconds=sum(throttled.values()) * step_seconds,
        fullest=max(each.busiest for each in peaks.values()) / limit,
        skew=skew_of([BucketReadings(limit, reserved, peaks, throttled)], len(by_broker[0]), step_seconds),
    )
    return Outcome(measured, below, by_broker)
