"""Sums a file's rows as they pass. What reads two ways is summed both ways, until the file's end settles which."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from kafka_tenancy.costs.bills.amounts import Amount, DecimalMark, parse_amount
from kafka_tenancy.costs.bills.currencies import codes_of
from kafka_tenancy.costs.bills.dates import DateOrder, is_after_midnight, parse_date, parse_quarter, period_between
from kafka_tenancy.costs.bills.options import Reading
from kafka_tenancy.costs.bills.rows import MOST_ERRORS, BillRow, Problems
from kafka_tenancy.costs.bills.spelling import Spelling
from kafka_tenancy.costs.periods import BillingPeriod

Sums = dict[tuple[str, BillingPeriod], Decimal]


@dataclass(slots=True)
class _Group:
    """The rows of one environment that have the same dates."""

    first: BillRow
    point: Decimal = Decimal()
    comma: Decimal = Decimal()


def _dates(start: str, end: str) -> list[str]:
    return [] if parse_quarter(start) else [start, end] if end else [start]


@lru_cache(1024)
def _meaning(start: str, end: str) -> Hashable:
    """A key that is equal for dates that differ only in spelling, or in a time that cannot change their period."""
    days = ((each.get("day-first"), each.get("month-first")) for each in map(parse_date, _dates(start, end)))
    return parse_quarter(start) or (*days, bool(end) and is_after_midnight(start))


class BillTally:
    def __init__(self, reading: Reading, problems: Problems, is_focus: bool) -> None:
        self._problems = problems
        self._order = Spelling[DateOrder]("--date-order", reading.date_order)
        self._mark = Spelling[DecimalMark]("--decimal-mark", reading.decimal_mark, "point" if is_focus else None)
        self._groups: dict[tuple[str, Hashable], _Group] = {}
        self._ambiguous: list[tuple[BillRow, Amount]] = []
        self.currencies: dict[str, int] = {}
        """The line on which each currency code or sign first occurs."""

    def _group(self, row: BillRow) -> _Group:
        key = row.environment, _meaning(row.start, row.end)
        if key not in self._groups:
            self._problems.limit(len(self._groups), row.line, "different dates, counted for each environment")
            self._groups[key] = _Group(row)
            for text in _dates(row.start, row.end):
                self._order.see(parse_date(text))
        return self._groups[key]

    def add(self, row: BillRow) -> None:
        try:
            if row.currency and not codes_of(row.currency):
                raise ValueError(f"'{row.currency[:80]}' is not a currency. Write its code, like USD or EUR")
            group, amount = self._group(row), parse_amount(row.amount)
            self._mark.see(readings := amount.readings)
            if len(readings) > 1 and readings["point"] != readings["comma"]:
                point, comma = readings["point"], readings["comma"]
                if len(self._ambiguous) < MOST_ERRORS:
                    self._ambiguous.append((row, amount))
            else:
                point = comma = self._mark.read(row.amount, readings)
        except ValueError as error:
            self._problems.add(row.line, error)
            return
        group.point += point
        group.comma += comma
        self.currencies.setdefault(row.currency, row.line)
        self.currencies.setdefault(amount.currency, row.line)

    def _period(self, row: BillRow) -> BillingPeriod:
        dates = [self._order.read(text, parse_date(text)) for text in _dates(row.start, row.end)]
        end = dates[1] if dates[1:] else None
        return parse_quarter(row.start) or period_between(dates[0], end, is_after_midnight(row.start))

    def sums(self) -> Sums:
        """The amounts by environment and period. Raises the file's problems, if it has any."""
        sums: Sums = defaultdict(Decimal)
        for group in self._groups.values():
            try:
                key = group.first.environment, self._period(group.first)
                sums[key] += group.comma if self._mark.way == "comma" else group.point
            except ValueError as error:
                self._problems.add(group.first.line, error)
        for row, amount in self._ambiguous:
            try:
                self._mark.read(row.amount, amount.readings)
            except ValueError as error:
                self._problems.add(row.line, error)
        self._problems.raise_any()
        return sums
