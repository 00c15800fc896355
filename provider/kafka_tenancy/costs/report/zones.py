"""The report's chapter on traffic between zones."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from kafka_tenancy.costs.report.books import Books
from kafka_tenancy.costs.report.figures import estimate
from kafka_tenancy.costs.report.overview import Overview
from kafka_tenancy.costs.report.parts import Chapter, Headline, Panel
from kafka_tenancy.costs.report.tables import Cell, Row, Table

_ASSUMED_CURRENCY = "USD"
_STEPS = {
    "private-addresses": "Use private network addresses",
    "same-zone-fetching": "Read from a copy in the same zone",
    "rack-aware-assignment": "Give each reader the data in its zone",
}


def _currency(view: Overview, books: Books | None) -> str:
    """A stated price is in the bill's currency, and the assumed one is AWS's. It is empty if unknown."""
    return (books.currency.name if books else "") if view.states_zone_price else _ASSUMED_CURRENCY


def _in(currency: str) -> str:
    return f"in {currency or 'the currency of network.price_per_gib'}"


def _amount(amount: float, currency: str) -> str:
    return f"{amount:,.0f} {currency}".rstrip()


def _panel(view: Overview, books: Books | None, link: Callable[[str], Cell]) -> Panel:
    if not (costs := view.zones):
        return Panel(view.name, missing="Not priced.", cause=view.why_no_zones)
    currency = _currency(view, books)
    tenants = [each for each in costs.tenants if each.produce_rate is not None or each.consume_rate is not None]
    by_tenant = [
        Row([link(each.tenant), estimate(each.yearly_saving, currency), estimate(each.yearly.total, currency)])
        for each in sorted(tenants, key=lambda each: -each.yearly_saving)
    ]
    steps = [
        Row([_STEPS.get(item.name, item.name), estimate(item.yearly, currency)], [view.name]) for item in costs.savings
    ]
    rates = "At the measured rates" if view.usage else "If every team used all that it reserves"
    total: list[Cell] = ["Total", estimate(costs.yearly_saving, currency)]
    other = books.currency.name if books and books.currency.name not in (currency, "", "$") else ""
    return Panel(
        view.name,
        summary=(
            f"{rates}, traffic between zones would cost {_amount(costs.yearly.total, currency)} a year at "
            f"{costs.price_per_gib:g} a GiB. Up to {_amount(costs.yearly_saving, currency)} of that can be saved, less "
            "what is already in place."
        ),
        warning=f"These are in {currency}, and the bill is in {other}. Set network.price_per_gib in {other}."
        if other
        else "",
        body=[Table(f"Savings in {view.name}, {_in(currency)}", ["What to change", "Saving a year"], steps, total)],
        aside=[
            Table(
                f"By tenant in {view.name}, {_in(currency)}",
                ["Tenant", "Saving a year", "Cost a year"],
                by_tenant,
            )
        ],
        notes=[*(f"{_STEPS.get(item.name, item.name)}: {item.advice}" for item in costs.savings), *costs.notes],
    )


def _largest_first(views: Sequence[Overview]) -> list[Overview]:
    return sorted(views, key=lambda view: -view.zones.yearly_saving if view.zones else 1)


def zone_chapter(views: Sequence[Overview], books: Books | None, link: Callable[[str], Cell]) -> Chapter:
    return Chapter(
        "zones",
        "Savings on traffic between zones",
        "Cloud providers charge for data that moves between their data centers. These figures are estimates, and are "
        "never added to the bill.",
        [_panel(view, books, link) for view in _largest_first(views)],
    )


def zone_headline(views: Sequence[Overview], books: Books | None) -> Headline:
    """The largest saving of any one environment. Savings are not added, since their currencies may differ."""
    label, view = "Possible zone savings", _largest_first(views)[0]
    if not view.zones:
        return Headline(label, None, "No environment could be priced")
    currency = _currency(view, books)
    remark = f"In {view.name}, at {'measured' if view.usage else 'reserved'} rates"
    figure = f"{_amount(view.zones.yearly_saving, currency)} a year"
    return Headline(label, figure, remark if currency else f"{remark}, {_in(currency)}")


def tenant_panels(views: Iterable[Overview], books: Books | None, tenant: str) -> Iterator[Panel]:
    for view in views:
        for item in view.zones.savings if view.zones else ():
            if (yearly := item.by_tenant.get(tenant, 0)) >= 1:
                step, saving = _STEPS.get(item.name, item.name), _amount(yearly, _currency(view, books))
                yield Panel(summary=f"{step}: up to {saving} a year off the cloud's network bill for {view.name}.")
