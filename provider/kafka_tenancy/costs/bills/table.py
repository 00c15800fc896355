"""The table in a bill's file: where its header is, and which columns matter.

Commas, semicolons, tabs or bars divide it, and its columns come in any order and case. `env` or `cluster` may name the
environment, `month`, `billing period` or `date` the period, and `cost`, `total` or `Amount (EUR)` the amount.
"""

import csv
import functools
import itertools
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kafka_tenancy.costs.bills.currencies import codes_of
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.phrases import nearest

HEADER_WITHIN = 50
# FOCUS's name comes first.
AMOUNT = ("BilledCost", "amount", "cost", "total")
START = ("BillingPeriodStart", "period", "billing period", "month", "ChargePeriodStart", "date")
END = ("BillingPeriodEnd",)
CURRENCY = ("BillingCurrency", "currency")
ENVIRONMENT = ("environment", "env", "x_Environment", "cluster")
GOOGLE_TAGS = ("x_Labels", "x_Tags", "x_ProjectLabels")
"""Google's own export has these in place of `Tags`. A resource's come before its project's."""

_DELIMITERS = ",;\t|"
_UNIT = re.compile(r"(.+?)(?: ?[(\[](.+)[)\]]|[ _](?:in )?(\S+))")

Cells = Sequence[str]
Getter = Callable[[Cells], str]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _clean(cell: str) -> str:
    cell = cell.strip()
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).strip()


class Column(NamedTuple):
    title: str
    key: str
    currency: str
    """The currency in a title such as `Amount (EUR)`, or empty."""


def _column(title: str) -> Column:
    match = _UNIT.fullmatch(title := _clean(title)) if len(title) < 100 else None
    if match and codes_of(unit := match[2] or match[3]) and _key(match[1]) in map(_key, AMOUNT):
        return Column(title, _key(match[1]), unit)
    return Column(title, _key(title), "")


class BillTable:
    def __init__(self, file: str, lines: Iterator[str], amount_column: str | None) -> None:
        self.file, self._lines = file, lines
        self._header_line, self._delimiter, self.columns = self._find_header((amount_column or AMOUNT[0], *AMOUNT))

    @property
    def header(self) -> Place:
        return Place(self.file, self._header_line)

    @property
    def is_focus(self) -> bool:
        return self.find(AMOUNT[:1]) is not None

    def _find_header(self, amounts: Sequence[str]) -> tuple[int, str, list[Column]]:
        """Trying each delimiter on each line also passes over titles and a `sep=` line."""
        for number, line in enumerate(itertools.islice(self._lines, HEADER_WITHIN), start=1):
            for delimiter in _DELIMITERS:
                titles = next(csv.reader([line[:50_000]], delimiter=delimiter, skipinitialspace=True), [])
                columns = [_column(title) for title in titles]
                keys = {column.key for column in columns}
                if all(keys.intersection(map(_key, names)) for names in (amounts, START)):
                    return number, delimiter, columns
        raise TenancyError(
            f"{self.file}: none of its first {HEADER_WITHIN} lines is a header with a period and an amount column. "
            "Start it with environment,period,amount,currency, or give a FOCUS export as CSV "
            "(BillingPeriodStart and BilledCost)."
        )

    def find(self, names: Sequence[str]) -> int | None:
        """The column with the first of these names that the file has."""
        for name in names:
            found = [index for index, column in enumerate(self.columns) if column.key == _key(name)]
            if len(found) > 1:
                raise TenancyError(f"{self.header}: there are {len(found)} columns named '{name}'. Keep one.")
            if found:
                return found[0]
        return None

    def require(self, name: str) -> int:
        if (index := self.find([name])) is None:
            titles = [column.title for column in self.columns if column.title]
            raise TenancyError(f"{self.header}: there is no column '{name}'. {nearest(name, titles)}")
        return index

    @staticmethod
    def cell(index: int | None) -> Getter:
        def get(cells: Cells) -> str:
            value = "" if index is None else _clean(cells[index])
            return "" if value in ("NULL", "null") else value

        return get

    @property
    def tag_columns(self) -> list[int]:
        names = GOOGLE_TAGS if self.find(["Tags"]) is None else ["Tags"]
        return [index for name in names if (index := self.find([name])) is not None]

    def tag(self, keys: Sequence[str]) -> Getter:
        """A getter for the first of these tags that a row has. A key may have a scheme before it, as in `user:env`."""
        texts = [self.cell(index) for index in self.tag_columns or [self.require("Tags")]]
        endings = [re.compile(rf"(?:^|[:/]){re.escape(key)}$", re.I) for key in keys]

        @functools.lru_cache(1024)
        def value_in(text: str) -> str:
            tags = _tags(text) if text else []
            return next((str(value).strip() for ending in endings for name, value in tags if ending.search(name)), "")

        def get(cells: Cells) -> str:
            for text_of in texts:
                if value := value_in(text_of(cells)):
                    return value
            return ""

        return get

    def source(self, name: str) -> Getter:
        """A getter for a column, or for a tag if the name is `tag:KEY`."""
        return self.tag([name[4:]]) if name.startswith("tag:") else self.cell(self.require(name))

    def rows(self) -> Iterator[tuple[int, Cells]]:
        """Each row with its line, padded to the header's width. Skips empty rows, comments and repeated headers."""
        reader = csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        titles, line = [column.title for column in self.columns], self._header_line + 1
        width = max(index for index, title in enumerate(titles, start=1) if title)
        try:
            for cells in reader:
                is_header = cells and _clean(cells[0]) == titles[0] and list(map(_clean, cells)) == titles
                if any(map(str.strip, cells)) and not is_header and not cells[0].startswith("#"):
                    if len(cells) > width and any(map(str.strip, cells[width:])):
                        raise TenancyError(
                            f"{self.file}:{line}: the row has more cells than the header's {width}. "
                            f"Put quotes around a value that contains '{self._delimiter}'."
                        )
                    yield line, cells if len(cells) >= width else cells + [""] * (width - len(cells))
                line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            raise TenancyError(f"{self.file}:{line}: this is not CSV: {error}. Check the row's quotes.") from None


def _tags(text: str) -> list[tuple[str, object]]:
    """FOCUS has an object. Google's export has an array of objects, each with a key and a value."""
    try:
        tags = json.loads(text)
        if isinstance(tags, list):
            entries = ({name.lower(): value for name, value in entry.items()} for entry in tags)
            return [
                (str(each["key"]), each["value"]) for each in entries if each["key"] and each.get("value") is not None
            ]
        return [(key, value) for key, value in tags.items() if value is not None]
    except (ValueError, AttributeError, KeyError, RecursionError):
        raise ValueError(
            f"the tags '{text[:80]}' are not a JSON object, nor an array of keys and values. Export the bill again"
        ) from None
