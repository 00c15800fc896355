"""The report's chapters on the limits in force."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from kafka_tenancy.costs.report.figures import BLANK
from kafka_tenancy.costs.report.overview import Overview
from kafka_tenancy.costs.report.parts import Chapter, Panel
from kafka_tenancy.costs.report.tables import Figure, Row, Table
from kafka_tenancy.explain import limits_text
from kafka_tenancy.explain.limits import LimitRow
from kafka_tenancy.model.quotas import CONSUME, PRODUCE, UNLIMITED, Limits


def _rate(limits: Limits, key: str) -> Figure:
    if key not in limits:
        return BLANK
    value = None if limits[key] == UNLIMITED[key] else Decimal(round(limits[key]))
    return Figure(limits_text.amount(key, limits[key]), value, "bytes/s")


def _row(
    view: Overview, whose: str, limits: Limits, entity: str, centers: Iterable[str], names: list[str | None]
) -> Row:
    others = (
        f"{limits_text.KEY_NAMES.get(key, key)} {limits_text.amount(key, value)}"
        for key, value in limits.items()
        if key not in (PRODUCE, CONSUME)
    )
    rates = [_rate(limits, PRODUCE), _rate(limits, CONSUME)]
    return Row([whose, view.name, *rates, entity, ", ".join(centers), ", ".join(others)], [view.name, *centers, *names])


def _rows(view: Overview) -> Iterator[Row]:
    groups: dict[tuple[str, str], list[LimitRow]] = defaultdict(list)
    for limit in view.quotas:
        groups[limits_text.source(limit), limit.entity].append(limit)
    for (source, entity), own in groups.items():
        names = [name for each in own for name in (*each.tenants, each.user, each.client_id, each.ip)]
        centers = dict.fromkeys(name for each in own for name in each.cost_centers)
        yield _row(view, source, {each.key: each.value for each in own}, entity, centers, names)
    for payer in view.payers:
        if payer.tenant in view.lane_tenants:
            yield _row(
                view, payer.tenant, view.lane_limits, "no quota: the slow lane", [payer.cost_center], [payer.tenant]
            )


def quota_chapters(views: Sequence[Overview], now: datetime.datetime) -> Iterator[Chapter]:
    if panels := [
        Panel(view.name, notes=[each.text(now) for each in view.overrides]) for view in views if view.overrides
    ]:
        introduction = "Clients that the on-call has throttled or suspended. No reservation or bill changes for that."
        yield Chapter("overrides", "Overrides", introduction, panels)
    columns = ["From", "Environment", "Writing", "Reading", "Applies to", "Cost center", "Other limits"]
    table = Table("Quotas on each broker", columns, [row for view in views for row in _rows(view)])
    introduction = "The limits that enforce the reservations. A team's reservation is divided among the brokers."
    yield Chapter("quotas", "Quotas", introduction, [Panel(body=[table])])
