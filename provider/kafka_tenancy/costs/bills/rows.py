"""The rows of a bill that count, each with its environment. Their dates and amounts are still text."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kafka_tenancy.costs.bills.dates import without_time
from kafka_tenancy.costs.bills.options import Reading
from kafka_tenancy.costs.bills.table import AMOUNT, CURRENCY, END, ENVIRONMENT, START, BillTable, Cells, Getter
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.phrases import nearest, visible

MOST_ERRORS = 20
MOST_KEPT = 100_000
"""The limit on each kind of thing that must stay in memory until a file's end."""
_ITEM_TOTAL = re.compile(r"(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|totaal|totale):?", re.IGNORECASE)
_TOTAL = re.compile(r"(?:\S+ )?(?:sub-?)?(?:totals?|sum|summe|gesamt|totaal|totale)(?: .*|:)?", re.IGNORECASE)


class BillRow(NamedTuple):
    line: int
    environment: str
    start: str
    end: str
    amount: str
    currency: str


class Problems:
    """A file's errors, raised together."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._lines: dict[str, int] = {}
        self._count = 0

    def add(self, line: int, error: ValueError) -> None:
        self._lines.setdefault(visible(str(error)), line)
        self._count += 1
        if self._count >= MOST_ERRORS:
            self.raise_any()

    def limit(self, kept: int, line: int, things: str) -> None:
        """Stops at once, before one more is kept than a file may have."""
        if kept >= MOST_KEPT:
            self.raise_any()
            raise TenancyError(
                f"{self._file}:{line}: a bill can have {MOST_KEPT:,} {things}. "
                "Leave rows out with --where, or split it and repeat --bill."
            )

    def raise_any(self) -> None:
        if self._lines:
            ordered = sorted(self._lines, key=self._lines.__getitem__)
            raise TenancyError("\n".join(f"{self._file}:{self._lines[text]}: {text}." for text in ordered))


def _filler(cells: Cells, start: str, amount: str, is_named: bool) -> str | None:
    """Returns "totals" or "remarks" for a row that is no charge, and otherwise None."""
    first = next(cell.strip() for cell in cells if cell.strip())
    if _TOTAL.fullmatch(start[:80]) or (not is_named and _TOTAL.fullmatch(first[:80])):
        return "totals"
    return None if is_named or re.search(r"\d", start + amount) else "remarks"


class Rows:
    def __init__(self, table: BillTable, reading: Reading, problems: Problems) -> None:
        self._table, self._reading, self._problems = table, reading, problems
        amount = table.require(reading.amount_column) if reading.amount_column else table.find(AMOUNT)
        self._amount = amount
        self.title_currency = "" if amount is None else table.columns[amount].currency
        self._values = [table.cell(each) for each in (table.find(START), table.find(END), amount, table.find(CURRENCY))]
        self._service = table.cell(table.find(["ServiceName"]))
        # Columns come first, so that the tags of a row that they leave out are never parsed.
        where = sorted(reading.where.items(), key=lambda each: each[0].startswith("tag:"))
        self._filters = [(table.source(name), {each.lower() for each in kept}) for name, kept in where]
        self._label = self._label_source()
        names = {name: name for name in reading.environments} | dict(reading.aliases)
        self._environments = {label.lower(): name for label, name in names.items()} | names
        self._left_out: Counter[str] = Counter()
        self._services: set[str] = set()

    def _label_source(self) -> Getter | None:
        table = self._table
        if self._reading.environment_column:
            return table.source(self._reading.environment_column)
        if (column := table.find(ENVIRONMENT)) is not None:
            return table.cell(column)
        return table.tag(["environment", "env"]) if table.tag_columns else None

    def _environment(self, label: str) -> str | None:
        """The environment that a row's label means, or None if --env leaves it out."""
        reading = self._reading
        if not label:
            candidates = reading.only or reading.environments
            # Among rows that name their environments, one that names none may be anybody's.
            is_plain = len(candidates if self._label is None else reading.environments) == 1
            if not (reading.default_environment or is_plain):
                raise ValueError(
                    "the row names no environment. Give such rows one with --default-env, "
                    "say where it stands with --env-column, or leave them out with --where"
                )
            label = reading.default_environment or candidates[0]
        name = self._environments.get(label) or self._environments.get(label.lower())
        if not name:
            raise ValueError(
                f"there is no environment '{label[:80]}'. {nearest(label, reading.environments)} "
                f"Map it with --env-alias '{label[:80]}=NAME', or leave it out with --where"
            )
        return name if not reading.only or name in reading.only else None

    def _row(self, line: int, cells: Cells) -> BillRow | None:
        for value, kept in self._filters:
            if value(cells).lower() not in kept:
                self._left_out["not matched by --where"] += 1
                return None
        start, end, amount, currency = [value(cells) for value in self._values]
        label = self._label(cells) if self._label else ""
        if kind := _filler(cells, start, amount, is_named=label.lower() in self._environments):
            self._left_out[kind] += 1
            return None
        environment = self._environment(label)
        if environment and len(self._services) < MOST_KEPT and (service := self._service(cells)):
            self._services.add(service)
        return BillRow(line, environment, start, end, amount, currency) if environment else None

    def __iter__(self) -> Iterator[BillRow]:
        totals: list[BillRow] = []
        itemised, may_have_totals = set(), not self._table.is_focus
        for line, cells in self._table.rows():
            try:
                row = self._row(line, cells)
            except ValueError as error:
                self._problems.add(line, error)
                continue
            if row and may_have_totals and any(_ITEM_TOTAL.fullmatch(cell.strip()) for cell in cells):
                self._problems.limit(len(totals), line, "rows whose item is a total")
                totals.append(row)
            elif row:
                if may_have_totals:
                    itemised.add((row.environment, without_time(row.start)))
                yield row
        # A row whose item is "Total" is the charge only where no other row lists the items.
        for row in totals:
            if (row.environment, without_time(row.start)) in itemised:
                self._left_out["totals"] += 1
            else:
                yield row

    @property
    def notes(self) -> list[str]:
        """Notes on what was left out or assumed. They are complete only once all rows are read."""
        file, services = self._table.file, sorted(map(visible, self._services))
        notes = [f"{file}: rows left out as {why}: {count:,}." for why, count in self._left_out.items()]
        others = {self._table.find([name]) for name in AMOUNT} - {None, self._amount}
        if others and self._amount is not None and not (self._reading.amount_column or self._table.is_focus):
            title = self._table.columns[self._amount].title
            notes.append(f"{file}: of its columns with amounts, '{title}' counts. Choose another with --amount-column.")
        if len(services) > 1 and not self._filters:
            notes.append(
                f"{file}: all of its {len(services)} services count as Kafka's cost ({', '.join(services[:5])}"
                f"{', ...' * (len(services) > 5)}). Choose among them with --where ServiceName=NAME."
            )
        return notes
