"""The report's part for team leads: a list of the tenants, and a sheet for each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import quote

from kafka_tenancy.costs.chargeback.history import Payer
from kafka_tenancy.costs.chargeback.policy import PLATFORM
from kafka_tenancy.costs.report import advice, finance, use, zones
from kafka_tenancy.costs.report.books import Books, Series
from kafka_tenancy.costs.report.figures import BLANK, money, percent, quantity, resource, with_currency
from kafka_tenancy.costs.report.overview import Overview
from kafka_tenancy.costs.report.parts import Chapter, Panel, Part
from kafka_tenancy.costs.report.tables import Cell, Link, Row, Table
from kafka_tenancy.costs.report.working import Working
from kafka_tenancy.costs.text.chargeback import NOBODY
from kafka_tenancy.model.dimensions import RATES
from kafka_tenancy.model.phrases import counted

_METHOD = (
    "A charge is a share of a cost. The share is what the tenant took, on average over the period, out of what all "
    "tenants took, the slow lane and idle capacity."
)
_IF_ALONE = (
    "Each saving is for that change alone. The bill stays the same until the cluster shrinks, so others pay more."
)


def _anchor(tenant: str) -> str:
    return "tenant-" + quote(tenant, safe="", errors="backslashreplace")


class TeamViews:
    def __init__(self, books: Books | None, views: Sequence[Overview]) -> None:
        self._books, self._views = books, {view.name: view for view in views}
        self._charges: dict[str, dict[str, Series]] = defaultdict(lambda: defaultdict(Counter))
        self._workings: list[Working] = []
        self.payers: dict[str, list[Payer]] = {}
        """Who paid for each tenant in the last period in which it was charged, or else who would today."""
        if books:
            latest = sorted(books.splits[books.latest], key=lambda split: -split.line.cents)
            self._workings = [Working(split, books.statement.policy) for split in latest]
            self.payers = {name: [] for name in books.by("tenant")}
            for period in books.periods:
                for split in books.splits[period]:
                    for payer, cents in split.charges.items():
                        self._charges[payer.tenant][split.line.environment][period] += cents.total
                known = {name for name, payers in self.payers.items() if payers}
                for payer in dict.fromkeys(payer for split in books.splits[period] for payer in split.charges):
                    if payer.tenant not in known:
                        self.payers[payer.tenant].append(payer)
        for payer in sorted((payer for view in views for payer in view.payers), key=lambda payer: payer.tenant):
            self.payers.setdefault(payer.tenant, [payer])

    def link(self, tenant: str) -> Cell:
        return Link(tenant, _anchor(tenant)) if tenant in self.payers else tenant

    def _field(self, tenant: str, name: str) -> list[str]:
        return list(dict.fromkeys(getattr(payer, name) or NOBODY for payer in self.payers[tenant]))

    def _row(self, tenant: str) -> Row:
        centers, units = self._field(tenant, "cost_center"), self._field(tenant, "unit")
        figures = self._books.compared(self._books.by("tenant").get(tenant, Counter())) if self._books else []
        cells = [self.link(tenant), *figures, ", ".join(centers), ", ".join(units), self._standing(tenant)]
        return Row(cells, [tenant, *centers, *units])

    def _standing(self, tenant: str) -> str:
        lanes = [name for name, view in self._views.items() if tenant in view.lane_tenants]
        return f"Slow lane in {', '.join(lanes)}" if lanes else ""

    def part(self) -> Part:
        books, rows = self._books, list(map(self._row, self.payers))
        columns = ["Tenant", *(books.columns if books else []), "Cost center", "Business unit", "Remark"]
        panel = Panel(body=[Table("By tenant", columns, rows)])
        if books:
            total: list[Cell] = ["Total", *books.compared(books.total), "", "", ""]
            history = finance.history(books, "tenant")
            linked = [Row([self.link(str(row.cells[0])), *row.cells[1:]]) for row in history.rows]
            table = Table(books.titled("By tenant"), columns, rows, total)
            panel = Panel(warning=books.caveat, body=[table], folded=[replace(history, rows=linked)])
        introduction = (
            "Open a tenant for how its charge was worked out, its use against its quota, and what would lower it."
        )
        return Part("teams", "Teams", [], [Chapter("tenants", "Tenants", introduction, [panel])])

    def _worked_out(self, books: Books, working: Working, tenant: str) -> Panel:
        split, cents, currency = working.split, working.cents(tenant), books.currency
        rows = []
        for pool, own, whole, charge in working.steps(tenant):
            what = " and ".join(map(resource, pool.dimensions)).capitalize()
            basis = "measured" if pool.is_measured and pool.dimensions[0] in RATES else "reserved"
            basis = "on disk" if split.on_disk and pool.dimensions[0] == "storage" else basis
            amounts = [quantity(pool.dimensions[0], each, rounded=True) for each in (own, whole)]
            part = money(currency, round(split.line.cents * pool.share))
            rows.append(Row([f"{what}, {basis}", money(currency, charge), *amounts, percent(own, whole, 3), part]))
        for title, part_cents, is_known in (
            ("Idle capacity", cents.idle, split.knows_idle),
            ("The slow lane", cents.slow_lane, split.knows_slow_lane),
        ):
            if is_known:
                overhead = self._overheads[split.line.environment][title]
                figures = [BLANK, BLANK, percent(part_cents, overhead, 3), money(currency, overhead)]
                rows.append(Row([title, money(currency, part_cents), *figures]))
        title = books.titled(f"{tenant} in {split.line.environment}, {books.latest}")
        columns = ["For", "Charge", "Taken", "Out of", "Share", "Of the cost"]
        paid = (
            f"{payer.cost_center} pays {with_currency(currency, split.charges[payer].total)}"
            + (f" for {counted(split.days[payer], 'day')}" if payer in split.days else "")
            for payer in working.payers[tenant]
        )
        summary = (
            f"Of {split.line.environment}'s bill of {with_currency(currency, split.line.cents)}, {'; '.join(paid)}."
        )
        return Panel(
            summary=summary, body=[Table(title, columns, rows, ["Total", money(currency, cents.total), *[BLANK] * 4])]
        )

    @cached_property
    def _overheads(self) -> dict[str, dict[str, int]]:
        sums = {working.split.line.environment: working.split.cents for working in self._workings}
        return {name: {"Idle capacity": cents.idle, "The slow lane": cents.slow_lane} for name, cents in sums.items()}

    def _lowering(self, tenant: str) -> Iterator[Panel]:
        if books := self._books:
            found = [
                (cents, change, name)
                for working in self._workings
                if tenant in working.payers
                for name in [working.split.line.environment]
                for change, cents in advice.savings(working, self._views.get(name), tenant)
            ]
            rows = [Row([change, money(books.currency, cents), name]) for cents, change, name in sorted(found)[::-1]]
            table = Table(
                books.titled(f"What {tenant} would have saved in {books.latest}"), ["Change", "Saving", "In"], rows
            )
            nothing = Panel(
                summary=f"No smaller quota is advised that would have lowered its charge for {books.latest}."
            )
            yield Panel(body=[table], notes=[_IF_ALONE]) if rows else nothing
        yield from zones.tenant_panels(self._views.values(), books, tenant)

    def _history(self, books: Books, tenant: str) -> Table:
        charges, total = self._charges[tenant], books.by("tenant")[tenant]
        sums = [*charges.values(), total] if len(charges) > 1 else [total]
        rows = [
            Row([str(period), *(money(books.currency, each[period]) if period in each else BLANK for each in sums)])
            for period in books.periods
            if period in total
        ]
        columns = ["Period", *charges, "Total"][: len(sums) + 1]
        overall: list[Cell] = ["Total", *(money(books.currency, each.total()) for each in sums)]
        return Table(books.titled(f"{tenant} by period"), columns, rows, overall, most_rows=30)

    def sheet(self, tenant: str) -> Part:
        books, anchor = self._books, _anchor(tenant)
        charged = books if books and tenant in books.by("tenant") else None
        worked_out = [
            self._worked_out(books, each, tenant) for each in self._workings if books and tenant in each.payers
        ]
        method = f"{books.statement.policy} {_METHOD}" if books else ""
        chapters = [
            Chapter("", "How the charge was worked out", method, worked_out),
            Chapter("", "Use against quota", "", list(use.tenant_panels(self._views.values(), tenant))),
            Chapter("", "What would lower it", "", [] if tenant == PLATFORM else list(self._lowering(tenant))),
            Chapter("", "Earlier charges", "", [Panel(body=[self._history(charged, tenant)])] if charged else []),
        ]
        centers, units = (", ".join(self._field(tenant, name)) for name in ("cost_center", "unit"))
        return Part(
            anchor,
            tenant,
            finance.compared_headlines(charged, "Charge", self._charges[tenant]) if charged else [],
            [chapter for chapter in chapters if chapter.panels],
            f"Cost center {centers}{'' if units == NOBODY else f', business unit {units}'}.",
        )
