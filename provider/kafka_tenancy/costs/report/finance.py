"""The report's part for finance: who owes what for the latest period, and how that has changed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from kafka_tenancy.costs.chargeback import Level
from kafka_tenancy.costs.chargeback.allocation import Cents
from kafka_tenancy.costs.chargeback.policy import PLATFORM
from kafka_tenancy.costs.periods import BillingPeriod
from kafka_tenancy.costs.report import charts
from kafka_tenancy.costs.report.books import Books, Series
from kafka_tenancy.costs.report.figures import UNKNOWN, money, percent, with_currency
from kafka_tenancy.costs.report.parts import Chapter, Chart, Headline, Panel, Part
from kafka_tenancy.costs.report.tables import Cell, Figure, Row, Table
from kafka_tenancy.costs.text.chargeback import FIELDS, NOBODY, TITLES

_NO_BILL = Panel(missing="There are no costs to show.", cause="No bill was given. Pass one with --bill FILE.")
_MOST_COLUMNS = 24
_MOST_ROWS = 50
_MOST_UNNAMED = 0.25
"""The share of a trend that may be lumped together as the rest."""


def _title(level: Level) -> str:
    return TITLES[FIELDS[level][0]]


def _levels(books: Books) -> list[Level]:
    return ["cost-center", "unit"] if books.by("unit").keys() - {NOBODY, PLATFORM} else ["cost-center"]


def _owed(books: Books, title: str, sums: Mapping[str, Series]) -> Table:
    rows = [
        Row([name, *books.compared(cents)], [name])
        for name, cents in sums.items()
        if books.latest in cents or books.previous in cents
    ]
    total: list[Cell] = ["Total", *books.compared(books.total)]
    return Table(books.titled(f"By {title.lower()}"), [title, *books.columns], rows, total, _MOST_ROWS)


def _made_of(books: Books, periods: list[BillingPeriod], when: str) -> Table:
    splits = [split for period in periods for split in books.splits[period]]
    statement = replace(books.statement, splits=splits)
    known = (True, any(each.knows_idle for each in splits), any(each.knows_slow_lane for each in splits))

    def figures(cents: Cents) -> list[Figure]:
        parts = (money(books.currency, part) if shown else UNKNOWN for part, shown in zip(cents, known, strict=True))
        return [money(books.currency, cents.total), percent(cents.total, statement.total), *parts]

    totals = statement.totals("cost-center")
    return Table(
        books.titled(f"What the charges for {when} are made of"),
        ["Cost center", "Charge", "Share", "Direct", "Idle capacity", "Slow lane"],
        [Row([payer.cost_center, *figures(cents)]) for payer, cents in totals.items()],
        ["Total", *figures(Cents().plus(*totals.values()))],
        _MOST_ROWS,
    )


def _trend(books: Books) -> Chart:
    """A chart of the periods, by the finest grouping whose few largest members make up most of the cost."""
    shown, colors = books.periods[:_MOST_COLUMNS][::-1], charts.COLORS
    groupings = [(_title(level), books.by(level)) for level in _levels(books)]
    for title, sums in [*groupings, ("Environment", books.by_environment)]:  # noqa: B007
        sizes = Counter({name: sum(abs(cents[period]) for period in shown) for name, cents in sums.items()})
        ranked = [name for name, size in sizes.most_common() if size]
        if sum(sizes[name] for name in ranked[len(colors) :]) <= _MOST_UNNAMED * sizes.total():
            break
    groups = [(name, color, [name]) for name, color in zip(ranked, colors, strict=False)]
    if rest := ranked[len(colors) :]:
        groups.append((rest[0] if len(rest) == 1 else f"{len(rest)} more", charts.GREY, rest))
    amount = books.currency.amount
    series = [
        charts.Series(name, color, [float(amount(sum(sums[each][period] for each in names))) for period in shown])
        for name, color, names in groups
    ]
    title = books.titled(
        f"{'All' if len(shown) == len(books.periods) else f'The last {len(shown)}'} periods by {title.lower()}"
    )
    labels = [str(period).partition("..")[0] for period in shown]
    return charts.columns(title, labels, series, f"{{:,.{books.currency.decimals}f}}".format)


def _who_owes(books: Books) -> Panel:
    centers, *units = (_owed(books, _title(level), books.by(level)) for level in _levels(books))
    bills = _owed(books, "Environment", books.ranked(books.by_environment))
    others = [*units, replace(bills, title=books.titled("The bills"))]
    trend = [_trend(books)] if len(books.periods) > 1 else []
    # A few cost centers leave room beneath them.
    beneath = len(others) if trend and len(centers.rows) <= len(charts.COLORS) else 0
    return Panel(
        warning=books.caveat,
        body=[centers, *others[:beneath]],
        aside=[*others[beneath:], *trend],
        folded=[_made_of(books, [books.latest], str(books.latest))],
        notes=[
            f"{books.statement.policy} Direct cost is for what a cost center's teams reserved or used. Idle "
            "capacity is what was on offer and not taken. The slow lane is traffic that no team has reserved.",
            *books.statement.notes,
        ],
    )


def _history(books: Books, title: str, rows: list[Row]) -> Table:
    columns = [title, *map(str, books.periods), "All periods"]
    total = ["Total", *books.history(books.total)]
    return Table(books.titled(f"Each period by {title.lower()}"), columns, rows, total, is_wide=True)


def history(books: Books, level: Level) -> Table:
    rows = [Row([name, *books.history(cents)], [name]) for name, cents in books.by(level).items()]
    return _history(books, _title(level), rows)


def _over_time(books: Books) -> Panel:
    def bills(cents: Series) -> list[Cell]:
        figures = books.history(cents)
        billed = [*(period in cents for period in books.periods), True]
        return [figure if is_billed else Figure("no bill") for figure, is_billed in zip(figures, billed, strict=True)]

    rows = [Row([name, *bills(cents)], [name]) for name, cents in books.ranked(books.by_environment).items()]
    return Panel(
        body=[*(history(books, level) for level in _levels(books)), _history(books, "Environment", rows)],
        folded=[_made_of(books, books.periods, "all periods")] if len(books.periods) > 1 else [],
    )


def compared_headlines(books: Books, label: str, by_environment: Mapping[str, Series]) -> list[Headline]:
    """The latest period, the one before and the change."""
    cents = Counter({each: sum(own[each] for own in by_environment.values()) for each in books.periods})

    def owed(period: BillingPeriod) -> Headline:
        names = ", ".join(name for name, own in by_environment.items() if period in own)
        return Headline(f"{label} for {period}", with_currency(books.currency, cents[period]), names and f"For {names}")

    if not books.previous:
        return [owed(books.latest)]
    *_, change, relative = books.compared(cents)
    remark = f"{relative.text} on {books.previous}" if relative.value is not None else ""
    figure = f"{change.text} {books.currency.name}".rstrip()
    changed = Headline("Change", figure, "Not comparable" if books.incomparable else remark)
    return [owed(books.latest), owed(books.previous), changed]


def _idle(books: Books) -> Headline:
    splits, label = books.splits[books.latest], "Idle capacity"
    if not any(known := [split.knows_idle for split in splits]):
        return Headline(label, None, "No capacity is stated")
    idle = sum(split.cents.idle for split in splits)
    remark = f"{'' if all(known) else 'At least '}{percent(idle, books.total[books.latest]).text} of {books.latest}"
    return Headline(label, with_currency(books.currency, idle), remark)


def finance_part(books: Books | None) -> Part:
    return Part(
        "finance",
        "Finance",
        [*compared_headlines(books, "Bill", books.by_environment), _idle(books)] if books else [],
        [
            Chapter("cost-centers", "Cost by cost center", "", [_who_owes(books) if books else _NO_BILL]),
            Chapter("periods", "Cost over time", "", [_over_time(books) if books else _NO_BILL]),
        ],
    )
