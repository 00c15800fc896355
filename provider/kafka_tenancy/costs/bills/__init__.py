"""Bills: a simple CSV or a FOCUS export, summed by environment and period."""

import io
import itertools
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from kafka_tenancy.costs.bills.currencies import common_currency
from kafka_tenancy.costs.bills.options import Reading
from kafka_tenancy.costs.bills.rows import Problems, Rows
from kafka_tenancy.costs.bills.table import BillTable
from kafka_tenancy.costs.bills.tally import BillTally, Sums
from kafka_tenancy.costs.money import Currency
from kafka_tenancy.costs.periods import BillingPeriod
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.findings import Place


class BillLine(NamedTuple):
    environment: str
    period: BillingPeriod
    cents: int


class Bill(NamedTuple):
    currency: Currency
    lines: list[BillLine]
    notes: list[str]


class _File(NamedTuple):
    sums: Sums
    currencies: dict[str, Place]
    """The place at which each currency code or sign first occurs."""
    notes: list[str]


def _read_file(name: str, text: Iterable[str], reading: Reading) -> _File:
    lines = io.StringIO(text, newline=None) if isinstance(text, str) else iter(text)
    table, problems = BillTable(name, lines, reading.amount_column), Problems(name)
    rows, tally = Rows(table, reading, problems), BillTally(reading, problems, table.is_focus)
    for row in rows:
        tally.add(row)
    currencies = {mark: Place(name, line) for mark, line in tally.currencies.items()}
    return _File(tally.sums(), currencies | {rows.title_currency: table.header}, rows.notes)


def read_bills(texts: Iterable[tuple[str, Iterable[str]]], reading: Reading) -> Bill:
    """Reads a bill from files, each a name and its lines. Rows are summed exactly, and each sum is rounded once."""
    files = {name: _read_file(name, text, reading) for name, text in texts}
    marks = (each for file in files.values() for each in sorted(file.currencies.items(), key=lambda x: x[::-1]))
    currency = common_currency((mark, place) for mark, place in marks if mark)
    notes = [note for file in files.values() for note in file.notes]
    lines = []
    for key in sorted({key for file in files.values() for key in file.sums}):
        sums = {name: file.sums[key] for name, file in files.items() if key in file.sums}
        lines.append(BillLine(*key, currency.cents(sum(sums.values(), Decimal()))))
        if len(sums) > 1:
            notes.append(f"{key[0]}, {key[1]}: the amounts in {' and '.join(sums)} are added up.")
    for first, second in itertools.pairwise(lines):
        if first.environment == second.environment and second.period.start < first.period.end:
            notes.append(f"{first.environment}: {first.period} and {second.period} overlap, and both are charged.")
    if not lines:
        hint = "Check --env and --where." if reading.only or reading.where else "Add rows below the header."
        raise TenancyError(f"{', '.join(files)}: there is no row to charge. {hint}")
    return Bill(currency, lines, notes)
