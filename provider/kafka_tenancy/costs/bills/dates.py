"""Months and dates as spreadsheets write them.

A period may be `11/2026`, `Nov-26`, `November 2026` in nine European languages, `2026-Q4`, or any date in the month.
"""

import datetime
import functools
import re
from contextlib import suppress
from typing import Literal

from babel.dates import get_month_names

from kafka_tenancy.costs.periods import DAY, BillingPeriod

DateOrder = Literal["day-first", "month-first"]
PossibleDates = dict[DateOrder, datetime.date]
"""A date in each order that it could have been written in."""

_YEARS = range(2000, 2100)
_LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt", "sv", "da")
_TIME = re.compile(r"(?:T|,? (?:at )?)\d{1,2}:\d\d[\d:.,]* ?(?:[AP]M)? ?(?:Z|UTC|GMT)? ?(?:[-+][\d:]{2,5})?$", re.I)
_MIDNIGHT = re.compile(r"\D*(?:0?0:00|12:00[\d:.,]* ?AM)", re.I)
_FILLER = re.compile(
    r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|de)\b|^(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b"
)
_QUARTER = re.compile(r"(?P<year>20\d\d)\W?Q(?P<quarter>[1-4])|Q(?P<quarter_first>[1-4])\W?(?P<year_last>20\d\d)", re.I)
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)


@functools.cache
def _month_named(word: str) -> int | None:
    for language in _LANGUAGES:
        names = get_month_names("wide", locale=language)
        short = get_month_names("abbreviated", locale=language)
        found = [n for n in range(1, 13) if names[n].lower().startswith(word) or short[n].lower() == word]
        if len(found) == 1 and len(word) >= 3:
            return found[0]
    return 3 if word == "mrz" else None


def _year(digits: str) -> int:
    return int(digits) + 2000 * (len(digits) == 2)


def _with_month_name(parts: list[str]) -> tuple[int, int, int] | None:
    names, numbers = [part for part in parts if not part.isdecimal()], [part for part in parts if part.isdecimal()]
    month = _month_named(names[0]) if len(names) == 1 else None
    match numbers:
        # Nov-26 is how a spreadsheet shows a month. 26-Nov is how it shows a day.
        case [year] if month and (len(year) == 4 or parts[0] != year):
            return _year(year), month, 1
        case [year, day] if month and len(year) == 4:
            return int(year), month, int(day)
        case [day, year] if month:
            return _year(year), month, int(day)
    return None


def _unordered(parts: list[str]) -> tuple[int, int, int] | None:
    """Year, month and day, from the spellings in which their order is plain."""
    if not all(part.isdecimal() for part in parts):
        return _with_month_name(parts)
    match [len(part) for part in parts]:
        case [4, 1 | 2] | [4, 1 | 2, 1 | 2]:
            return int(parts[0]), int(parts[1]), int(parts[2]) if parts[2:] else 1
        case [1 | 2, 4]:
            return int(parts[1]), int(parts[0]), 1
        case [6] | [8]:
            return int(parts[0][:4]), int(parts[0][4:6]), int(parts[0][6:] or 1)
        case [5]:
            return (_SPREADSHEET_EPOCH + int(parts[0]) * DAY).timetuple()[:3]
    return None


@functools.lru_cache(1024)
def without_time(text: str) -> str:
    return _TIME.sub("", text[:80])


@functools.lru_cache(1024)
def parse_date(text: str) -> PossibleDates:
    """The dates that the text could mean. A month reads as its first day. Raises ValueError with the fix."""
    bare = _FILLER.sub(" ", without_time(text).lower())
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=\d)(?:m(?=\d)|[年月日])", " ", bare))
    candidates: dict[DateOrder, tuple[int, int, int]] = {}
    if plain := _unordered(parts):
        candidates = {"day-first": plain, "month-first": plain}
    elif len(parts) == 3 and all(part.isdecimal() for part in parts):
        first, second, year = int(parts[0]), int(parts[1]), _year(parts[2])
        candidates = {"day-first": (year, second, first)}
        # No country writes the month first with points.
        candidates |= {} if "." in bare else {"month-first": (year, first, second)}
    readings: PossibleDates = {}
    for order, (year, month, day) in candidates.items():
        with suppress(ValueError, OverflowError):
            readings |= {order: datetime.date(year, month, day)} if year in _YEARS else {}
    if not readings:
        what = f"'{text[:80]}' is not a month or a date from 2000 to 2099" if text else "the period is empty"
        raise ValueError(f"{what}. Write it like 2026-11")
    return readings


def parse_quarter(text: str) -> BillingPeriod | None:
    if not (match := _QUARTER.fullmatch(text)):
        return None
    quarter = int(match["quarter"] or match["quarter_first"])
    return BillingPeriod.months(int(match["year"] or match["year_last"]), 3 * quarter - 2, 3)


def is_after_midnight(text: str) -> bool:
    time = text[len(without_time(text)) :]
    return bool(time) and not _MIDNIGHT.match(time)


def period_between(start: datetime.date, end: datetime.date | None, starts_after_midnight: bool) -> BillingPeriod:
    """A month may end on its last day. Written in another zone, it may also start during the day before its first."""
    if end is None:
        return BillingPeriod.months(start.year, start.month)
    if end <= start:
        raise ValueError(f"the period ends on {end}, which is not after its start on {start}. Correct the dates")
    month = BillingPeriod.months((start + DAY).year, (start + DAY).month)
    starts_it = start == month.start or (start == month.start - DAY and starts_after_midnight)
    return month if starts_it and end in (month.end, month.end - DAY) else BillingPeriod(start, end)
