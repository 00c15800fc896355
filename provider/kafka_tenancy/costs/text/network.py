"""The cost of traffic between zones, and a live cluster's review, for a terminal."""

from collections.abc import Iterator

from rich.console import Group
from rich.text import Text

from kafka_tenancy.costs.network.pricing import Amounts, Item, TenantCost, ZoneCosts
from kafka_tenancy.costs.network.racks import Review
from kafka_tenancy.model.phrases import counted
from kafka_tenancy.model.quantities import format_rate
from kafka_tenancy.text.sections import Section, for_terminal

_PARTS = ["Produce", "Replication", "Consume", "Total"]
_LARGEST = 3


def _money(amount: float) -> str:
    return f"{amount:,.2f}"


def _cells(amounts: Amounts, decimals: int = 2) -> list[str]:
    return [f"{each:,.{decimals}f}" for each in (amounts.produce, amounts.replication, amounts.consume, amounts.total)]


def _tenant_row(cost: TenantCost) -> list[str]:
    known = [rate is not None for rate in (cost.produce_rate, cost.produce_rate, cost.consume_rate)]
    cells = [cell if shown else "-" for cell, shown in zip(_cells(cost.yearly), [*known, any(known)], strict=True)]
    rates = ["unknown" if rate is None else format_rate(rate) for rate in (cost.produce_rate, cost.consume_rate)]
    return [cost.tenant, *rates, *cells, _money(cost.yearly_saving) if any(known) else "-"]


def _item_lines(items: list[Item]) -> Iterator[str]:
    for rank, item in enumerate(items, start=1):
        largest = [f"{tenant} ({_money(amount)})" for tenant, amount in list(item.by_tenant.items())[:_LARGEST]]
        yield f"  {rank}. {item.name}: {_money(item.yearly)}. Largest: {', '.join(largest)}."
        yield f"     {item.advice}"


def _titled(title: str, lines: list[str]) -> Group:
    return Group(Text(f"\n{title}", style="bold"), for_terminal(lines, [])) if lines else Group()


def costs_screen(costs: ZoneCosts, basis: str) -> Group:
    """The tables of zone costs and savings. `basis` says which rates were priced."""
    zones = counted(len(costs.zones), "zone")
    opening = [
        f"Traffic between zones in {costs.environment} costs {_money(costs.yearly.total)} a year, "
        f"of which {_money(costs.yearly_saving)} can be saved.",
        f"That is for {basis}, in {zones}, at {costs.price_per_gib:g} a GiB, with every consumer reading from leaders.",
    ]
    in_all = [["GiB a month", *_cells(costs.monthly_gib, 0)], ["Cost a year", *_cells(costs.yearly)]]
    tables = [
        Section("In all", ["", *_PARTS], in_all),
        Section("By tenant, a year", ["Tenant", "In", "Out", *_PARTS, "Saving"], list(map(_tenant_row, costs.tenants))),
    ]
    return Group(
        for_terminal(opening, tables),
        _titled("Savings, a year", list(_item_lines(costs.savings))),
        _titled("What consumers still cost after these, a year", list(_item_lines(costs.remainders))),
        _titled("Notes", [f"  {note}" for note in costs.notes]),
    )


def review_screen(review: Review) -> Group:
    rows = [
        [
            str(broker.id),
            broker.rack or "not set",
            (broker.selector or "not set").rpartition(".")[2],
            " ".join(f"{name}://{address}" for name, address in broker.listeners.items()),
        ]
        for broker in review.brokers
    ]
    changes = [
        line
        for change in review.changes
        for line in (
            f"  {change.where}: {change.setting} = {change.wanted}",
            f"     Now {change.now or 'not set'}. {change.reason}",
        )
    ]
    spread = f"{review.partitions_in_every_rack:,} of {review.partitions:,} partitions have a replica in every rack."
    return Group(
        for_terminal([], [Section("Brokers", ["Id", "Rack", "Replica selector", "Advertised"], rows)]),
        for_terminal([f"  {line}" for line in (spread, *review.notes)], []),
        _titled("Settings to change", changes or ["  None. Consumers that set client.rack read from their own zone."]),
    )
