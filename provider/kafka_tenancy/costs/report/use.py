"""What is reserved against what is used: of all tenants, and of one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal

from kafka_tenancy.costs.report.figures import BLANK, percent, reading, reservation, resource
from kafka_tenancy.costs.report.lane import lane_limits
from kafka_tenancy.costs.report.overview import Overview
from kafka_tenancy.costs.report.parts import Chapter, Panel
from kafka_tenancy.costs.report.tables import Cell, Figure, Row, Table
from kafka_tenancy.costs.usage import FULL_COVERAGE, MeasuredRate, Traffic, Usage
from kafka_tenancy.model.dates import moment_text
from kafka_tenancy.model.dimensions import RATES
from kafka_tenancy.model.quantities import format_duration

USE_TITLE = "Reserved against used"
_USED = ["Reserved", "Used", "Share used", "Peak", "Time throttled", "Skew"]


def _used(dimension: str, reserved: float | None, usage: Usage, tenant: str) -> list[Figure]:
    if dimension not in RATES:
        return [reservation(dimension, reserved), *[BLANK] * len(_USED[1:])]
    rates: MeasuredRate | None = getattr(usage.tenants.get(tenant, Traffic()), dimension)
    throttled = rates.throttled_seconds if rates else None
    return [
        reservation(dimension, reserved),
        reading(dimension, rates.mean if rates else None),
        percent(rates.mean, reserved, 0) if rates and reserved else BLANK,
        reading(dimension, rates.peak if rates else None),
        BLANK if throttled is None else percent(throttled, usage.measured_seconds),
        Figure(f"{rates.skew.ratio:.1f}", Decimal(f"{rates.skew.ratio:.2f}")) if rates and rates.skew else BLANK,
    ]


def _when(usage: Usage) -> str:
    length = format_duration(round(usage.period.seconds * 1000))
    partly = f" Only {usage.coverage_text(1)} of that time was measured." if usage.coverage < FULL_COVERAGE else ""
    skew = "Skew is the busiest broker's traffic over the mean broker's."
    return f"Average use over the {length} up to {moment_text(usage.period.end)}.{partly} {skew}"


def _unused(row: Row) -> float:
    """The reservation that is not needed even at the peak. It is nothing if the use is unknown."""
    reserved, _, _, peak, *_ = (cell.value for cell in row.cells if isinstance(cell, Figure))
    return 0 if reserved is None or peak is None else float(reserved - peak)


def _reserved_and_used(view: Overview, link: Callable[[str], Cell]) -> Panel:
    reserved, usage = view.reserved, view.usage
    tenants = sorted(reserved, key=lambda name: (-sum(rate or 0 for rate in reserved[name]), name))
    if not usage:
        rows = [Row([link(name), *map(reservation, RATES, reserved[name])]) for name in tenants]
        table = Table(f"Reserved in {view.name}", ["Tenant", *map(resource, RATES)], rows)
        missing = "Use was not measured, so only reservations are shown."
        return Panel(view.name, missing=missing, cause=view.why_no_usage, body=[table])
    rows = [
        Row([link(name), resource(meter), *_used(meter, getattr(reserved[name], meter), usage, name)])
        for name in tenants
        for meter in RATES
    ]
    table = Table(f"Use in {view.name}", ["Tenant", "Traffic", *_USED], sorted(rows, key=_unused, reverse=True))
    return Panel(view.name, _when(usage), body=[table], notes=usage.gaps)


def use_chapter(views: Sequence[Overview], link: Callable[[str], Cell]) -> Chapter:
    introduction = "The reservations with most to spare, even at their peak, come first."
    return Chapter("use", USE_TITLE, introduction, [_reserved_and_used(view, link) for view in views])


def tenant_panels(views: Iterable[Overview], tenant: str) -> Iterator[Panel]:
    for view in views:
        if tenant not in view.reserved:
            continue
        amounts = {str(use.dimension): use.by_tenant.get(tenant) for use in view.capacity}
        usage, title = view.usage, f"Use of {tenant} in {view.name}"
        rows = [
            Row([resource(name), *(_used(name, amount, usage, tenant) if usage else [reservation(name, amount)])])
            for name, amount in amounts.items()
            if amount or name in RATES
        ]
        sentences = [_when(usage) if usage else f"Use in {view.name} was not measured."]
        if usage and tenant in usage.pooled:
            sentences.append("It shares a quota with other tenants, so its use is an estimate.")
        if usage and tenant in usage.overridden:
            sentences.append("It was throttled or suspended by an override, so this is not what it needs.")
        lane = f"It has no quota in {view.name}, so it runs in the slow lane. {lane_limits(view)}"
        yield Panel(
            warning=lane if tenant in view.lane_tenants else "",
            body=[Table(title, ["Resource", *(_USED if usage else _USED[:1])], rows)],
            notes=[" ".join(sentences)],
        )
