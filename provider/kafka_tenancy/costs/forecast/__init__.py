"""Tells a preview whom its lower quotas would have throttled last week, from Prometheus."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

import msgspec

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.loader import ParsedFiles, build_catalog, read_files
from kafka_tenancy.catalog.templates.library import Library
from kafka_tenancy.changes.preview import Preview
from kafka_tenancy.changes.rehearsal.entries import Entries, UseUnknown
from kafka_tenancy.changes.rehearsal.quotas import unmeasured
from kafka_tenancy.changes.rehearsal.stakes import QuotaSides
from kafka_tenancy.costs.forecast.buckets import QuotaChange
from kafka_tenancy.costs.forecast.judging import Forecast, subject
from kafka_tenancy.costs.forecast.meters import Meters, broker_gap
from kafka_tenancy.costs.metrics.errors import PrometheusError
from kafka_tenancy.costs.metrics.labels import check_labels
from kafka_tenancy.costs.metrics.login import HEADERS, TOKEN, USERNAME
from kafka_tenancy.costs.metrics.prometheus import URL, TimedPrometheus
from kafka_tenancy.costs.metrics.readings import Readings
from kafka_tenancy.costs.usage import METERS, Period
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.objects import Kind, of_kind
from kafka_tenancy.model.quotas import CLIENT_KEYS

SECONDS = 15
"""The time that all queries of a command may take together."""


def _without(sides: QuotaSides, keys: set[str]) -> QuotaSides:
    dropped = {item for item in of_kind(sides.before | sides.after, Kind.QUOTA) if split_quota(item)[1] in keys}
    before, after = ({k: v for k, v in side.items() if k not in dropped} for side in (sides.before, sides.after))
    return msgspec.structs.replace(sides, before=before, after=after)


class ThrottlingForecast:
    """A source for `rehearsed`, for the stacks of one environment. Whatever fails becomes a reason for doubt."""

    def __init__(
        self, environment: Callable[[], Environment], variables: Mapping[str, str], seconds: float = SECONDS
    ) -> None:
        self._load, self._variables, self._seconds = environment, variables, seconds

    def __call__(self, preview: Preview, sides: QuotaSides) -> Entries:
        entries = Entries([], [])
        failures: dict[str, set[str]] = {}
        for meter in METERS:
            change = QuotaChange(sides, CLIENT_KEYS[meter])
            if not change.tightened:
                continue
            try:
                if isinstance(self._week, str):
                    raise PrometheusError(self._week)
                source, readings, gap = self._week
                check_labels(readings, meter)
                found = Forecast(change, Meters(source, readings, meter, change.named)).entries(gap)
            except PrometheusError as error:
                failures.setdefault(error.brief, set()).add(change.key)
                # `unmeasured` compares limits, so it misses buckets that merge.
                merging = [(bucket, old) for bucket, old in change.tightened.items() if max(old) <= bucket.limit]
                found = Entries([], [UseUnknown(*subject(change, *each), error.brief) for each in merging])
            entries.in_use.extend(found.in_use)
            entries.use_unknown.extend(found.use_unknown)
        every = {split_quota(item)[1] for item in of_kind(sides.before | sides.after, Kind.QUOTA)}
        failures["no forecast is made for this kind of quota"] = every - {CLIENT_KEYS[meter] for meter in METERS}
        for reason, keys in failures.items():
            if keys:
                entries.use_unknown.extend(unmeasured(preview, _without(sides, every - keys), reason).use_unknown)
        return entries

    @cached_property
    def _week(self) -> tuple[TimedPrometheus, Readings, str | None] | str:
        """The source with the week's gap, or why there is none."""
        trusted = self._variables.get(URL)
        try:
            environment = self._load()
            if not (address := trusted or environment.prometheus.url):
                return f"only measured traffic can tell, and there is no Prometheus. Set prometheus.url or {URL}"
            # A pull request can edit the file, so its address gets no login and no signature.
            settings = environment.prometheus
            unsigned = msgspec.structs.replace(settings, aws_region=None)
            login = (self._variables, settings) if trusted else ({}, unsigned)
            source = TimedPrometheus(address, *login, self._seconds)
        except TenancyError:
            return "Prometheus's address or login is malformed. `kafka-tenancy usage` says how"
        readings = Readings(source, Period.last("7d"), environment.prometheus.labels)
        try:
            reporting, brokers = readings.brokers(), environment.cluster.brokers
            unmetered = readings.unmetered_brokers() if reporting else {}
        except PrometheusError as error:
            is_withheld = not trusted and (
                settings.aws_region or any(map(self._variables.get, (TOKEN, USERNAME, HEADERS)))
            )
            return error.brief + f". A preview logs in only at the address in {URL}" * bool(is_withheld)
        if not reporting:
            return "no broker reported to Prometheus last week. Check `prometheus.labels`"
        if (fewest := min(reporting.values())) > brokers:
            return f"{fewest:g} brokers report to Prometheus, not {brokers}. Check `prometheus.labels`"
        metered = [count - unmetered.get(step, 0) for step, count in reporting.items()]
        return source, readings, broker_gap(metered, readings.period.steps, brokers)


def forecast_for(folder: Path, name: str) -> ThrottlingForecast:
    """The forecast for an environment of this catalog. Its file is read only once something is lowered."""

    def environment() -> Environment:
        written = ParsedFiles(read_files(folder, "environments", {}, []), {}, {})
        return build_catalog(written, Library(folder), []).environment(name)

    return ThrottlingForecast(environment, os.environ)
