"""Turns the brokers' quota metrics into each tenant's use."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from kafka_tenancy.costs.metrics.labels import NAMELESS
from kafka_tenancy.costs.metrics.load import read_load
from kafka_tenancy.costs.metrics.meters import MeterReadings, read_meter
from kafka_tenancy.costs.metrics.names import BROKER, MetricClient
from kafka_tenancy.costs.metrics.overridden import overridden
from kafka_tenancy.costs.metrics.owners import ClientOwners
from kafka_tenancy.costs.metrics.peaks import with_skew
from kafka_tenancy.costs.metrics.prometheus import URL, Prometheus, Steps, address_of
from kafka_tenancy.costs.metrics.readings import Readings, p95
from kafka_tenancy.costs.usage import (
    BYTE_METERS,
    METERS,
    BusyClient,
    MeasuredRate,
    Meter,
    Period,
    SlowClient,
    Traffic,
    Usage,
)
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.dimensions import label_of
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.quotas import CLIENT_KEYS, UNLIMITED
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.quotas import tenant_quota

_BUSIEST = 10


@dataclass(frozen=True)
class _Meter:
    name: Meter
    readings: MeterReadings
    measured: set[int]
    step_seconds: float

    def rates(self, parts: Mapping[MetricClient, float], limits: Mapping[MetricClient, float]) -> MeasuredRate | None:
        """The combined rates of some clients. `parts` has the share of each client's traffic that counts."""
        is_bytes = self.name != "request_percentage"
        means: Steps = defaultdict(float)
        throttled: Steps = defaultdict(float)
        for client, part in parts.items():
            for step, value in self.readings.means.get(client, {}).items():
                if step in self.measured:
                    means[step] = means[step] + value * part if is_bytes else max(means[step], value)
            for step, share in (self.readings.throttled or {}).get(client, {}).items():
                if step in self.measured:
                    throttled[step] = max(throttled[step], share)
        if not means:
            return None
        # A broker drops a meter after an idle hour. While it reports, a meter that is gone read zero.
        total, count, highest = sum(means.values()), len(self.measured), self.readings.highest
        return MeasuredRate(
            mean=total / count,
            p95=p95(means.values(), count),
            peak=max(means.values()),
            bytes=total * self.step_seconds if is_bytes else None,
            throttled_seconds=None if self.readings.throttled is None else sum(throttled.values()) * self.step_seconds,
            fullest=max(
                (highest[each] / limits[each] for each in parts if each in limits and each in highest), default=None
            ),
        )


class _ByOwner:
    """One meter's clients, grouped into the tenants', the platform's and the slow lane's."""

    def __init__(self, meter: _Meter, plan: Plan, owners: ClientOwners) -> None:
        self.meter = meter
        self.tenants: dict[str, dict[MetricClient, float]] = defaultdict(dict)
        self.platform: list[MetricClient] = []
        self.slow: list[MetricClient] = []
        self.limits: dict[MetricClient, float] = {}
        key = CLIENT_KEYS[meter.name]
        for client in meter.readings.means:
            if not (entity := owners.entity(client)):
                self.slow.append(client)
            elif not (parts := owners.parts(entity, key)):
                self.platform.append(client)
            else:
                for name, part in parts.items():
                    self.tenants[name][client] = part
                is_limited = entity in plan.quotas and owners.is_reserved(entity, key)
                if is_limited and (limit := plan.quotas[entity][key]) < UNLIMITED[key]:
                    self.limits[client] = limit

    def of_tenant(self, name: str) -> MeasuredRate | None:
        return self.meter.rates(self.tenants.get(name, {}), self.limits)

    def of_clients(self, clients: Collection[MetricClient]) -> MeasuredRate | None:
        return self.meter.rates(dict.fromkeys(clients, 1), {})


def _busiest_clients(meters: Mapping[Meter, _ByOwner], owners: ClientOwners) -> list[BusyClient]:
    moved: dict[MetricClient, float] = defaultdict(float)
    for name in BYTE_METERS:
        meter = meters[name].meter
        for client in {client for parts in meters[name].tenants.values() for client in parts}:
            moved[client] += sum(rate for step, rate in meter.readings.means[client].items() if step in meter.measured)
    return [
        BusyClient(
            user=client.user or None,
            client_id=client.client_id or None,
            traffic=Traffic(**{str(name): meter.of_clients([client]) for name, meter in meters.items()}),
            targets=owners.targets(client),
        )
        for client in sorted(moved, key=lambda each: (-moved[each], each))[:_BUSIEST]
        if moved[client]
    ]


def _slow_clients(meters: Mapping[Meter, _ByOwner], owners: ClientOwners) -> list[SlowClient]:
    """The slow lane's clients that had traffic, the busiest first."""
    found = []
    for client in sorted({client for meter in meters.values() for client in meter.slow}):
        rates = {name: meter.of_clients([client]) for name, meter in meters.items()}
        if any(each and each.peak for each in rates.values()):
            user, client_id = (text or None for text in client)
            traffic = Traffic(**{str(name): each for name, each in rates.items()})
            found.append(SlowClient(user=user, client_id=client_id, traffic=traffic, probably=owners.guess(client)))
    return sorted(found, key=lambda each: -sum(r.mean for r in (each.traffic.produce, each.traffic.consume) if r))


def _time_gaps(readings: Readings, reporting: Steps, brokers: int, measured: set[int]) -> Iterator[str]:
    steps, advice = readings.period.steps, readings.names.advice
    short = [count for count in reporting.values() if count < brokers]
    if not reporting:
        yield f"No broker reported {readings.selector(BROKER)} in this period. Check `prometheus.labels`. {advice}"
    elif silent := steps - len(reporting):
        yield f"No broker reported in {silent} of {steps} steps, which are left out."
    if short:
        yield f"Only {max(short):g} of {brokers} brokers reported in {len(short)} of {steps} steps, which are left out."
    if unreadable := sum(reporting.get(step, 0) >= brokers for step in readings.unreadable):
        yield f"A client's rate was not a number in {unreadable} of {steps} steps, which are left out."
    if unmetered := len(reporting) - len(short) - unreadable - len(measured):
        yield (
            f"Some or all brokers reported no quota metrics in {unmetered} of {steps} steps, which are left out. "
            f"They meter clients only once the cluster has a quota. {advice}"
        )


def _meter_gaps(
    plan: Plan, meters: Mapping[Meter, _ByOwner], tenants: Mapping[str, Traffic], advice: str
) -> Iterator[str]:
    for name, meter in meters.items():
        unseen = [
            tenant
            for tenant, planned in plan.tenants.items()
            if CLIENT_KEYS[name] in tenant_quota(planned.file, plan.environment) and not tenants[tenant].of(name)
        ]
        if unseen and not meter.meter.readings.means:
            yield f"No {label_of(name)} data for {some(unseen)}, nor for any other client. {advice}"
        elif unseen:
            yield f"No {label_of(name)} data for {some(unseen)}: idle all the time, or not under that quota."
        measured, means = meter.meter.measured, meter.meter.readings.means
        if means and (idle := len(measured.difference(*means.values()))):
            yield f"No client had a meter of {label_of(name)} in {idle} of {len(measured)} steps, which count as idle."
        if means and meter.meter.readings.throttled is None:
            yield f"No data on the throttling of {label_of(name)}. {advice}"


def _label_gaps(clients: set[MetricClient], owners: ClientOwners) -> Iterator[str]:
    """A dropped label looks like clients that miss their tenant's quota. Only the loss of both is certain."""
    if clients == {MetricClient("", "")}:
        raise TenancyError(f"Whose traffic the brokers count cannot be read: {NAMELESS}.")
    for label, what in zip(MetricClient._fields, ("user", "client id"), strict=True):
        if any(getattr(each, label) for each in clients) or not (tenants := owners.named_by(label)):
            continue
        if any(owners.entity(each) is None for each in clients):
            yield (
                f"No quota metric has a {what}, so the traffic of {some(tenants)} may count as the slow lane's. "
                f"Either relabelling drops that label, or no client has the {what} of its tenant's quota."
            )


def measure_usage(plan: Plan, period: Period, url: str | None = None) -> Usage:
    """The use of a plan's tenants and slow lane. With a ledger in the plan, other repos' tenants are included."""
    if not (address := address_of(plan.environment, url)):
        raise TenancyError(
            f"{plan.environment.name} has no Prometheus. Set prometheus.url in {plan.environment.document.file}, "
            f"set {URL}, or pass --prometheus."
        )
    source = Prometheus(address, os.environ, plan.environment.prometheus)
    environment, owners = plan.environment, ClientOwners(plan)
    readings, brokers = Readings(source, period, environment.prometheus.labels), environment.cluster.brokers
    reporting = readings.brokers()
    if reporting and (fewest := min(reporting.values())) > brokers:
        raise TenancyError(
            f"{environment.place('cluster', 'brokers')}: {fewest:g} brokers report to Prometheus, not {brokers}. "
            "Pick this cluster's with `prometheus.labels`, or correct `cluster.brokers`."
        )
    read = {name: read_meter(readings, name) for name in METERS}
    gaps = list(_label_gaps({client for each in read.values() for client in each.means}, owners))
    metered = {step for each in read.values() for steps in each.means.values() for step in steps}
    metered -= readings.unmetered_brokers().keys() | readings.unreadable
    measured = {step for step in metered if reporting.get(step, 0) >= brokers}
    step_seconds = period.seconds / period.steps
    meters = {name: _ByOwner(_Meter(name, each, measured, step_seconds), plan, owners) for name, each in read.items()}
    tenants = {
        tenant: Traffic(**{str(name): meter.of_tenant(tenant) for name, meter in meters.items()})
        for tenant in owners.tenants
    }
    tenants = with_skew(tenants, plan, owners, readings, read, measured)
    load = read_load(readings, environment.hardware.network)
    held = overridden(plan, owners, {client for meter in meters.values() for client in meter.slow})
    gaps += _time_gaps(readings, reporting, brokers, measured)
    if measured:
        advice = readings.names.advice
        gaps += held.values()
        gaps += _meter_gaps(plan, meters, tenants, advice)
        gaps += [f"No data on how busy the brokers' threads are. {advice}"] * (load.highest is None)
        if environment.hardware.network and load.network is None:
            gaps.append(f"No data on the brokers' network traffic. {advice}")
    return Usage(
        period=period,
        measured_seconds=len(measured) * step_seconds,
        tenants=tenants,
        busiest_clients=_busiest_clients(meters, owners),
        pooled=owners.pooled,
        slow_lane=Traffic(**{str(name): meter.of_clients(meter.slow) for name, meter in meters.items()}),
        slow_clients=_slow_clients(meters, owners),
        platform=Traffic(**{str(name): meter.of_clients(meter.platform) for name, meter in meters.items()}),
        load=load,
        gaps=gaps,
        overridden=list(held),
    )
