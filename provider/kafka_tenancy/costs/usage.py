"""Measured use. What was not measured is None, never zero."""

import datetime
import math
from typing import Final, Literal, Self

import msgspec

from kafka_tenancy.errors import UsageError
from kafka_tenancy.model.quantities import parse_duration

Meter = Literal["produce", "consume", "request_percentage"]
METERS: Final[tuple[Meter, ...]] = ("produce", "consume", "request_percentage")
BYTE_METERS: Final[tuple[Meter, ...]] = ("produce", "consume")
FULL_COVERAGE = 0.99
"""The share of a period that must be measured for its figures to need no caveat."""

_SHORTEST = datetime.timedelta(seconds=10)
_LONGEST = datetime.timedelta(days=400)
_USUAL_STEP = 300
_FEWEST_STEPS = 10
_MOST_STEPS = 2016


class Period(msgspec.Struct, frozen=True):
    """A span of time from `start` up to `end`, both with a time zone."""

    start: datetime.datetime
    end: datetime.datetime

    @classmethod
    def last(cls, duration: str, until: datetime.datetime | None = None) -> Self:
        try:
            milliseconds = parse_duration(duration)
        except ValueError:
            raise UsageError(f"'{duration}' is not a length of time. Write it like 7d, 12h or 30m.") from None
        if not _SHORTEST.total_seconds() <= milliseconds / 1000 <= _LONGEST.total_seconds():
            raise UsageError(f"A period cannot be '{duration}' long. Give from 10s to {_LONGEST.days}d.")
        end = (until or datetime.datetime.now(datetime.UTC)).replace(microsecond=0)
        return cls(end - datetime.timedelta(seconds=milliseconds // 1000), end)

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()

    @property
    def steps(self) -> int:
        """The number of steps that the period is measured in: one for five minutes, within a minimum and a maximum."""
        return min(_MOST_STEPS, max(_FEWEST_STEPS, math.ceil(self.seconds / _USUAL_STEP)))

    @property
    def step_milliseconds(self) -> int:
        return round(self.seconds * 1000 / self.steps)


class Skew(msgspec.Struct, frozen=True, kw_only=True):
    """How a tenant's bytes meet the brokers, against what the catalog reserves for each of its buckets."""

    ratio: float
    """The busiest broker's traffic over the mean broker's. 1 is even."""
    below_seconds: float
    """Time throttled while it got less than it reserved."""
    above_seconds: float
    """Time throttled while it got all of it. Throttling far from today's limit counts as neither."""
    peak_share: float
    """The most that any bucket used of its reservation, on all brokers together."""
    safe_spread: int | None = None
    """The spread that would end the throttling below its reservation, if there was any."""


class MeasuredRate(msgspec.Struct, frozen=True, kw_only=True):
    """Bytes a second over the whole cluster, or the request time of one bucket on its busiest broker."""

    mean: float
    p95: float
    peak: float
    """The highest mean of any step. p95 is also taken over the steps' means."""
    bytes: float | None = None
    """The bytes moved in the time that was measured. None for request time."""
    throttled_seconds: float | None = None
    fullest: float | None = None
    """The highest reading of any bucket on any broker, as a share of the limit that the catalog gives it."""
    skew: Skew | None = None
    """None for request time, and where the catalog reserves nothing."""


class Traffic(msgspec.Struct, frozen=True, kw_only=True):
    produce: MeasuredRate | None = None
    consume: MeasuredRate | None = None
    request_percentage: MeasuredRate | None = None

    def of(self, meter: Meter) -> MeasuredRate | None:
        rates: MeasuredRate | None = getattr(self, meter)
        return rates


class Guess(msgspec.Struct, frozen=True):
    """The tenants that a slow-lane client probably belongs to, and why."""

    tenants: list[str]
    reason: str


class SlowClient(msgspec.Struct, frozen=True, kw_only=True):
    """A client in the slow lane. Brokers name it by user, by client id or by both, as its quota does."""

    user: str | None
    client_id: str | None
    traffic: Traffic
    probably: Guess | None = None


class BusyClient(msgspec.Struct, frozen=True, kw_only=True):
    """A client under a tenant's quota, by the user, the client id or both that its quota goes by."""

    user: str | None
    client_id: str | None
    traffic: Traffic
    targets: list[str]
    """The applications and Connect clusters that it may be, as `throttle` names them. Of another repo, the tenant."""


class Load(msgspec.Struct, frozen=True, kw_only=True):
    """How busy the busiest broker is, from 0 to 1: the p95 of the steps, or the last step if that is higher."""

    request_threads: float | None = None
    network_threads: float | None = None
    network: float | None = None
    """The share of `hardware.network` in use."""

    @property
    def highest(self) -> float | None:
        """The highest of the three shares. None unless both kinds of thread were measured."""
        if self.request_threads is None or self.network_threads is None:
            return None
        return max(self.request_threads, self.network_threads, self.network or 0)


class Usage(msgspec.Struct, frozen=True, kw_only=True):
    period: Period
    measured_seconds: float
    """The part of the period in which every broker reported. All figures are of this part."""
    tenants: dict[str, Traffic]
    busiest_clients: list[BusyClient] = []
    """The few that moved the most bytes, the busiest first."""
    pooled: dict[str, list[str]] = {}
    """The other tenants in a tenant's buckets. Brokers cannot tell them apart, so use is split as the quota is."""
    slow_lane: Traffic = Traffic()
    slow_clients: list[SlowClient] = []
    platform: Traffic = Traffic()
    """The traffic of operators, the deployer, and others whom the environment's `quotas` name."""
    load: Load = Load()
    gaps: list[str] = []
    """Sentences that say what was not measured."""
    overridden: list[str] = []
    """The tenants that a throttle or a suspension held back. Their use is no ground for another quota or spread."""

    @property
    def coverage(self) -> float:
        return self.measured_seconds / self.period.seconds

    def coverage_text(self, decimals: int = 0) -> str:
        """Rounded down, so that only the whole period is 100%."""
        scale = 10 ** (decimals + 2)
        return f"{math.floor(round(self.coverage * scale, 6)) / scale:.{decimals}%}"
