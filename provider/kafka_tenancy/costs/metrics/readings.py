"""Selects one cluster's metrics under the names that they have, and reads a query's answer by client and step.

A long period is read a few steps at a time, to stay below Prometheus's default of 50 million samples a query.
"""

import datetime
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

from kafka_tenancy.costs.metrics.errors import QueryTooLargeError
from kafka_tenancy.costs.metrics.names import (
    BROKER,
    BYTE_RATE,
    NAMES,
    REQUEST_IDLE,
    REQUEST_TIME,
    RESOURCES,
    THROTTLE_TIME,
    MetricClient,
    MetricNames,
    equal,
)
from kafka_tenancy.costs.metrics.prometheus import Labels, Prometheus, Series, Steps
from kafka_tenancy.costs.usage import METERS, Meter, Period

MOST_SAMPLES = 50_000_000
"""The default of Prometheus's --query.max-samples."""
LOOKS_PER_STEP = 10
_SAMPLES_PER_STEP = 4 * LOOKS_PER_STEP
"""The samples that one series takes. A subquery holds each look twice, read and filtered. The rest is spare."""


@dataclass(frozen=True)
class Readings:
    source: Prometheus
    period: Period
    labels: Labels
    """The Prometheus labels that select one cluster."""
    unreadable: set[int] = field(default_factory=set)
    """The steps in which an answer for some client was not a number."""

    @cached_property
    def _exporter(self) -> tuple[MetricNames, set[str]]:
        """The names under which the brokers reported, and the labels that scraping gave them."""
        for names in NAMES.values():
            state = names.selector(BROKER, *equal(self.labels))
            if found := self.source.at_end(f"count_over_time({state}[{_length(self.period)}])", self.period):
                return names, {label for labels, _ in found for label in labels}
        return NAMES["own"], set()

    @property
    def names(self) -> MetricNames:
        return self._exporter[0]

    def selector(self, metric: str, *matchers: str, resource: str = "") -> str:
        return self.names.selector(metric, *equal(self.labels), *matchers, resource=resource)

    def rate(self, meter: Meter, *matchers: str) -> str:
        metric = REQUEST_TIME if meter == "request_percentage" else BYTE_RATE
        return self.selector(metric, *matchers, resource=RESOURCES[meter])

    def delay(self, meter: Meter, *matchers: str) -> str:
        """Selects the throttle time, which is NaN while nobody is throttled."""
        return self.selector(THROTTLE_TIME, *matchers, resource=RESOURCES[meter])

    @property
    def client_labels(self) -> tuple[str, ...]:
        return "user", *self.names.client_labels

    @property
    def by(self) -> str:
        """Groups the brokers' series of each client."""
        return f"by ({', '.join(self.client_labels)})"

    @property
    def step(self) -> str:
        return f"{self.period.step_milliseconds}ms"

    def client(self, labels: Labels) -> MetricClient:
        # Kafka URL-encodes a user. JMX quotes and escapes an unusual client id.
        written = next((labels[name] for name in self.names.client_labels if name in labels), "")
        client_id = re.sub(r'^"(.*)"$', r"\1", written)
        return MetricClient(unquote(labels.get("user", "")), re.sub(r'\\([\\"*?])', r"\1", client_id))

    @cached_property
    def _steps_at_once(self) -> int:
        """How many steps of one meter fit in a query, by its number of series at ten times."""
        steps = self.period.steps
        times = range(steps - 1, -1, -(steps // 10))[::-1]
        found = (self.source.over(f"count({self.rate(meter)})", self.period, times) for meter in METERS)
        series = max((count for each in found for _, counts in each for count in counts.values()), default=1)
        return max(1, int(MOST_SAMPLES / (series * _SAMPLES_PER_STEP)))

    def _in_parts(self, ask: Callable[[range], list[Series]], size: int | None = None) -> Iterator[Series]:
        """Asks for a few steps at a time, and for half as many if a server has lower limits."""
        left, size = range(self.period.steps), size or self._steps_at_once
        while part := left[:size]:
            try:
                yield from ask(part)
                left = left[size:]
            except QueryTooLargeError:
                if len(part) == 1:
                    raise
                size = len(part) // 2

    def at_ends(self, query: Callable[[str], str]) -> Iterator[Series]:
        """Asks once for each part of the period. `query` gets the part's length."""

        def ask(part: range) -> list[Series]:
            step, period = datetime.timedelta(milliseconds=self.period.step_milliseconds), self.period
            start, end = (period.end - step * (period.steps - each) for each in (part.start, part.stop))
            span = Period(start if part.start else period.start, end)
            return self.source.at_end(query(_length(span)), span)

        return self._in_parts(ask)

    def one_of_meters(self, query: str, size: int | None = None) -> Steps:
        """The answer to a query that gives one series, and may read every client's."""
        found = self._in_parts(lambda part: self.source.over(query, self.period, part), size)
        return {step: value for _, steps in found for step, value in steps.items() if math.isfinite(value)}

    def one(self, query: str) -> Steps:
        """The answer to a query that gives one series and reads a few of each broker, so that all steps fit at once."""
        return self.one_of_meters(query, self.period.steps)

    def by_client(self, query: str, combine: Callable[[float, float], float] = max) -> dict[MetricClient, Steps]:
        """The answer to a query that is grouped with `by`. `combine` joins a client's values under two spellings."""
        found: dict[MetricClient, Steps] = defaultdict(dict)
        for labels, values in self._in_parts(lambda part: self.source.over(query, self.period, part)):
            steps = {step: value for step, value in values.items() if math.isfinite(value)}
            self.unreadable.update(values.keys() - steps.keys())
            known = found[self.client(labels)]
            known |= steps | {step: combine(known[step], steps[step]) for step in steps.keys() & known.keys()}
        return dict(found)

    def brokers(self) -> Steps:
        """The number of brokers that reported in each step."""
        return self.one(f"count(count_over_time({self.selector(BROKER)}[{self.step}]))")

    def unmetered_brokers(self) -> Steps:
        """The number of brokers that lack the exporter's rules. Common rule sets export a broker's state too."""

        def lacking(*selectors: str) -> str:
            seen = (f"count_over_time({each}[{self.step}])" for each in (self.selector(BROKER), *selectors))
            return f"count({' unless on (job, instance) '.join(seen)})"

        # A broker with our counter of idle time has our rules, so it has no meters only if it has no clients.
        idle = self.selector(REQUEST_IDLE)
        return self.one(lacking(idle)) and self.one_of_meters(lacking(idle, *map(self.rate, METERS)))

    def without(self, *labels: str) -> str:
        """Groups as `by` does, but keeps any label that only quota metrics have. It also drops `labels`."""
        scraped = self._exporter[1] - set(self.client_labels)
        return f"without ({', '.join(sorted({'resource', *scraped, *labels}))})"


def p95(values: Collection[float], count: int) -> float:
    """The 95th percentile of `count` steps. A step without a value was idle."""
    above = count - math.ceil(0.95 * count)
    return sorted(values, reverse=True)[above] if above < len(values) else 0


def _length(period: Period) -> str:
    return f"{round(period.seconds * 1000)}ms"
