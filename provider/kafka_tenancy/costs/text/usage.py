"""Measured use, as tables and as JSON."""

from collections.abc import Iterator

import msgspec
from rich.console import Group

from kafka_tenancy.costs.usage import BYTE_METERS, METERS, BusyClient, MeasuredRate, Meter, SlowClient, Traffic, Usage
from kafka_tenancy.model.dimensions import format_amount, label_of
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.quotas import CLIENT_KEYS
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.quotas import tenant_quota
from kafka_tenancy.text.sections import Section, for_terminal

_NO_DATA = "no data"
_MOST_CLIENTS = 50
_FIGURES = ["Mean", "p95", "Peak"]
_CLIENT_COLUMNS = ["User", "Client id", "Mean produce", "Mean consume", "Request time", "Throttled"]


def amount_text(meter: Meter, amount: float) -> str:
    """An amount to three significant digits, which is more than the brokers' meters are good for."""
    return format_amount(meter, float(f"{round(amount, 2):.3g}"))


def period_text(environment: str, usage: Usage) -> str:
    start, end = (f"{time:%Y-%m-%d %H:%M:%S}" for time in (usage.period.start, usage.period.end))
    measured = f"{usage.coverage_text()} was measured{', with gaps' * bool(usage.gaps)}"
    return f"{environment} from {start} to {end} {usage.period.end:%Z}, of which {measured}."


def _quotas(plan: Plan) -> dict[str, dict[Meter, float]]:
    limits = {name: tenant_quota(tenant.file, plan.environment) for name, tenant in plan.tenants.items()}
    return {
        name: {meter: quota[CLIENT_KEYS[meter]] for meter in METERS if CLIENT_KEYS[meter] in quota}
        for name, quota in limits.items()
    }


def _throttled(seconds: float | None, usage: Usage) -> str:
    if not seconds:
        return _NO_DATA if seconds is None else "never"
    length = (
        f"{seconds / 3600:.1f} h"
        if seconds >= 7200
        else f"{seconds / 60:.0f} min"
        if seconds >= 120
        else f"{seconds:.0f} s"
    )
    return f"{length} ({seconds / usage.measured_seconds:.1%})"


def _figures(meter: Meter, rates: MeasuredRate) -> list[str]:
    return [amount_text(meter, amount) for amount in (rates.mean, rates.p95, rates.peak)]


def _tenant_rows(plan: Plan, usage: Usage) -> Iterator[list[str]]:
    quotas = _quotas(plan)
    for name, traffic in sorted(usage.tenants.items()):
        if quotas.get(name) == {}:
            yield [name, "", "slow lane"]
        for meter in METERS:
            rates, quota = traffic.of(meter), quotas.get(name, {}).get(meter)
            limit = format_amount(meter, quota) if quota else "none" if name in quotas else "another repo's"
            if rates:
                share = f"{rates.p95 / quota:.0%}" if quota else ""
                fullest = "" if rates.fullest is None else f"{rates.fullest:.0%}"
                yield [
                    name,
                    label_of(meter),
                    limit,
                    *_figures(meter, rates),
                    share,
                    fullest,
                    f"{rates.skew.ratio:.1f}" if rates.skew else "",
                    _throttled(rates.throttled_seconds, usage),
                ]
            elif quota:
                yield [name, label_of(meter), limit, _NO_DATA]


def _throttled_rows(usage: Usage) -> Iterator[list[str]]:
    for name, traffic in sorted(usage.tenants.items()):
        for meter in BYTE_METERS:
            if (rates := traffic.of(meter)) and rates.throttled_seconds and (skew := rates.skew):
                rest = round(rates.throttled_seconds - skew.below_seconds - skew.above_seconds, 3)
                times = (skew.below_seconds, skew.above_seconds, rest)
                yield [name, label_of(meter), *(_throttled(seconds, usage) for seconds in times)]


def _client_row(client: SlowClient | BusyClient, usage: Usage) -> list[str]:
    rates = {meter: client.traffic.of(meter) for meter in METERS}
    delays = [each.throttled_seconds for each in rates.values() if each and each.throttled_seconds is not None]
    if isinstance(client, BusyClient):
        who = some(client.targets)
    else:
        who = f"{' or '.join(guess.tenants)}: {guess.reason}" if (guess := client.probably) else "unknown"
    return [
        client.user or "(any)",
        client.client_id or ("(any)" if client.user else "(empty)"),
        *(amount_text(meter, each.mean) if each else _NO_DATA for meter, each in rates.items()),
        _throttled(max(delays, default=None), usage),
        who,
    ]


def _other_rows(name: str, traffic: Traffic) -> list[list[str]]:
    return [[name, label_of(meter), *_figures(meter, rates)] for meter in METERS if (rates := traffic.of(meter))]


def usage_report(plan: Plan, usage: Usage) -> Group:
    clients = [_client_row(client, usage) for client in usage.slow_clients[:_MOST_CLIENTS]]
    notes = [
        f"{name} shares a bucket with {', '.join(others)}, so its use is an estimate."
        for name, others in usage.pooled.items()
    ]
    if more := len(usage.slow_clients) - len(clients):
        notes.append(f"{more} quieter clients are in the slow lane too. --format json lists them all.")
    if any(
        rates and rates.skew and rates.skew.below_seconds
        for each in usage.tenants.values()
        for rates in (each.produce, each.consume)
    ):
        notes.append("A busy broker throttled some tenants below their reservation. `tune` proposes a lower spread.")
    if usage.load.highest is not None:
        notes.append(f"The busiest broker is {usage.load.highest:.0%} busy.")
    sections = [
        Section(
            "Tenants",
            ["Tenant", "Limit", "Quota", *_FIGURES, "p95 of quota", "Fullest bucket", "Skew", "Throttled"],
            list(_tenant_rows(plan, usage)),
        ),
        Section(
            "Time throttled",
            ["Tenant", "Limit", "Below its reservation", "Above it", "Far from today's limit"],
            list(_throttled_rows(usage)),
        ),
        Section(
            "The tenants' busiest clients",
            [*_CLIENT_COLUMNS, "Used by"],
            [_client_row(client, usage) for client in usage.busiest_clients],
        ),
        Section("In the slow lane", [*_CLIENT_COLUMNS, "Probably"], clients),
        Section(
            "Outside the tenants",
            ["Who", "Limit", *_FIGURES],
            _other_rows("slow lane", usage.slow_lane) + _other_rows("platform", usage.platform),
        ),
    ]
    opening = [period_text(plan.environment.name, usage), *usage.gaps, *notes]
    return for_terminal(opening, [section for section in sections if section.rows])


def usage_json(plan: Plan, usage: Usage) -> str:
    report = {"environment": plan.environment.name, "coverage": usage.coverage, "quotas": _quotas(plan)}
    return msgspec.json.format(msgspec.json.encode(report | msgspec.to_builtins(usage))).decode()
