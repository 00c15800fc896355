"""Asks Prometheus for the past of some buckets' meters, and for whether that past is whole."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from kafka_tenancy.costs.metrics.names import MetricClient, user_label
from kafka_tenancy.costs.metrics.prometheus import TimedPrometheus
from kafka_tenancy.costs.metrics.readings import Readings
from kafka_tenancy.costs.usage import Meter
from kafka_tenancy.model.dimensions import label_of
from kafka_tenancy.model.quotas import ANY_OTHER

_SILENT_STEPS = 3
"""How many steps of five minutes may lack data: as long as a broker's restart may take."""


def _user_pattern(user: str) -> str:
    return re.escape(user_label(user))


def _id_pattern(client_id: str) -> str:
    """Exporters differ in whether they leave JMX's quotes and escapes."""
    if re.fullmatch(r"[\w.-]*", client_id, re.ASCII):
        # JMX quotes none of these, and Prometheus looks up a list of plain names much faster.
        return client_id.replace(".", r"\.")
    letters = (r"\\?" * (each in '\\"*?') + (f"\\{each}" if each in r"\.+*?()|[]{}^$" else each) for each in client_id)
    return f'"?{"".join(letters)}"?'


def _matcher(label: str, names: Collection[str], named: Collection[str]) -> str:
    """A label matcher for these names. ANY_OTHER is all but the `named`."""
    pattern, operator = _user_pattern if label == "user" else _id_pattern, "=~"
    if ANY_OTHER in names:
        operator, names = "!~", {*named, ""} - set(names)
    return f"{label}{operator}{json.dumps('|'.join(sorted(map(pattern, names))), ensure_ascii=False)}"


@dataclass(frozen=True)
class Meters:
    """Last week's meters of one quota key."""

    source: TimedPrometheus
    readings: Readings
    meter: Meter
    named: tuple[Collection[str], Collection[str]]

    def _selectors(self, metric: Callable[..., str], clients: Iterable[MetricClient]) -> Iterator[str]:
        shapes = defaultdict(list)
        for client in clients:
            shapes[tuple(name if name in ("", ANY_OTHER) else None for name in client)].append(client)
        for group in shapes.values():
            users, ids = map(set, zip(*group, strict=True))
            user, labels = _matcher("user", users, self.named[0]), self.readings.names.client_labels
            spellings = [_matcher(label, ids, self.named[1]) for label in labels]
            if ids == {""}:
                yield metric(self.meter, user, *spellings)
            else:
                yield from (metric(self.meter, user, each) for each in spellings)

    def _highest(self, metric: Callable[..., str], clients: Iterable[MetricClient]) -> dict[MetricClient, float]:
        period = self.readings.period
        parts = (f"max_over_time({each}[{round(period.seconds)}s])" for each in self._selectors(metric, clients))
        found = self.source.at_end(f"max {self.readings.by} ({' or '.join(parts)})", period)
        # The highest comes last, of a client that has two spellings.
        readings = sorted((value, self.readings.client(labels)) for labels, steps in found for value in steps.values())
        return {client: value for value, client in readings}

    def peaks(self, clients: Iterable[MetricClient]) -> dict[MetricClient, float]:
        """The highest reading on any one broker."""
        return self._highest(self.readings.rate, clients)

    def throttled(self, clients: Iterable[MetricClient]) -> set[MetricClient]:
        return {client for client, delay in self._highest(self.readings.delay, clients).items() if delay > 0}

    def by_broker(self, clients: Collection[MetricClient]) -> list[dict[float, float]]:
        """The clients' summed readings by time. One scrape gives all of a broker's meters the same time."""
        brokers: dict[frozenset[tuple[str, str]], dict[float, float]] = defaultdict(lambda: defaultdict(float))
        for selector in self._selectors(self.readings.rate, clients):
            for labels, samples in self.source.samples(selector, self.readings.period):
                if self.readings.client(labels) in clients:
                    rates = brokers[
                        frozenset(each for each in labels.items() if each[0] not in self.readings.client_labels)
                    ]
                    for time, value in samples:
                        rates[time] += value if math.isfinite(value) else 0
        return list(brokers.values())

    def gap(self, clients: Iterable[MetricClient]) -> str | None:
        """A meter that is missing was idle only if brokers had others at that time."""
        period = self.readings.period
        # The count of all meters costs more, and is needed only if these have gaps.
        for selector in (" or ".join(self._selectors(self.readings.rate, clients)), self.readings.rate(self.meter)):
            if (missing := period.steps - len(self.readings.one_of_meters(f"count({selector})"))) <= _SILENT_STEPS:
                return None
        return (
            f"Prometheus has no meters of {label_of(self.meter)} for {_share(missing, period.steps)} of the week. "
            "Brokers have them only while the cluster has such a quota"
        )


def _share(part: int, whole: int) -> str:
    return f"{math.ceil(100 * part / whole)}%"


def broker_gap(reporting: Collection[float], steps: int, brokers: int) -> str | None:
    """`reporting` has the number of brokers in each step in which any reported."""
    if (silent := steps - sum(count >= brokers for count in reporting)) > _SILENT_STEPS:
        return f"Prometheus lacks some or all brokers for {_share(silent, steps)} of the week"
    return None
