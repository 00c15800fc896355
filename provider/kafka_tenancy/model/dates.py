"""Dates and times, as files give them and messages print them. All are in UTC."""

import datetime


def today() -> datetime.date:
    """In UTC, so that every runner ends a grant at the same moment."""
    return datetime.datetime.now(datetime.UTC).date()


def parse_date(text: str) -> str:
    """Returns it as `2027-01-31`, in which form dates sort."""
    try:
        return datetime.date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError(f"'{text}' is not a date. Write it year first, like 2027-01-31") from None


def moment_text(moment: datetime.datetime) -> str:
    return f"{moment.astimezone(datetime.UTC):%Y-%m-%d %H:%M} UTC"
