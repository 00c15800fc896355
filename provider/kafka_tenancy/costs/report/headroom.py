"""The report's chapter on what is still free."""

from collections.abc import Sequence

from kafka_tenancy.costs.report import charts
from kafka_tenancy.costs.report.figures import BLANK, percent, quantity, resource
from kafka_tenancy.costs.report.overview import Overview
from kafka_tenancy.costs.report.parts import Chapter, Headline, Panel
from kafka_tenancy.costs.report.tables import Figure, Row, Table
from kafka_tenancy.plan.capacity import CapacityDemand


def _fullness(use: CapacityDemand) -> float:
    return use.used / use.limit if use.limit else -1


def _row(view: Overview, use: CapacityDemand) -> Row:
    name, used = use.dimension, quantity(use.dimension, use.used)
    if not use.limit:
        return Row([resource(name), BLANK, Figure("unknown"), used, Figure("not stated")], [view.name])
    free = quantity(name, use.limit - use.used)
    if use.used > use.limit:
        free = free._replace(text=f"{use.format(use.used - use.limit)} over")
    return Row([resource(name), percent(use.used, use.limit, 0), free, used, quantity(name, use.limit)], [view.name])


def _panel(view: Overview) -> Panel:
    uses = sorted((use for use in view.capacity if use.limit or use.used), key=_fullness, reverse=True)
    columns = ["Resource", "Taken", "Free", "Reserved", "Capacity"]
    body = [Table(f"Headroom in {view.name}", columns, [_row(view, use) for use in uses])]
    if not any(use.limit for use in uses):
        cause = f"{view.name} states neither `capacity` nor `hardware`."
        return Panel(view.name, missing="The headroom is unknown.", cause=cause, body=body)
    taken = {resource(use.dimension): 100 * _fullness(use) for use in uses if use.limit}
    series = [
        charts.Series("Reserved", charts.BLUE, list(taken.values())),
        charts.Series("Free", charts.GREY, [max(0, 100 - each) for each in taken.values()]),
    ]
    return Panel(
        view.name, body=body, aside=[charts.bars("Percent of capacity", list(taken), series, "{:.0f}%".format)]
    )


def headroom_chapter(views: Sequence[Overview]) -> Chapter:
    fullest_first = sorted(views, key=lambda view: -max(map(_fullness, view.capacity)))
    introduction = (
        "What is free for new teams and for growth, the fullest first. When one runs out, the cluster must grow."
    )
    return Chapter("headroom", "Capacity headroom", introduction, list(map(_panel, fullest_first)))


def headroom_headline(views: Sequence[Overview]) -> Headline:
    if not (uses := [(use, view) for view in views for use in view.capacity if use.limit]):
        return Headline("Least headroom", None, "No capacity is stated")
    use, view = max(uses, key=lambda each: _fullness(each[0]))
    return Headline("Least headroom", f"{_fullness(use):.0%} taken", f"{resource(use.dimension)} in {view.name}")
