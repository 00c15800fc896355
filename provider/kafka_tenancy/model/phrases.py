"""Parts of sentences for messages."""

import difflib
from collections.abc import Iterable, Sequence

_NAMES_SHOWN = 5


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def some(names: Sequence[str], shown: int = _NAMES_SHOWN) -> str:
    """The first few, and how many more."""
    more = len(names) - shown
    return ", ".join(names[:shown]) + f" and {more} more" * (more > 0)


def visible(text: str) -> str:
    """With line breaks and terminal codes spelt out, so that a user's text cannot pose as output."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice for an unknown word, or else lists the choices."""
    choices = sorted(choices)
    if close := difflib.get_close_matches(word[:100].lower(), choices, n=1):
        return f"Did you mean '{close[0]}'?"
    more = ", ..." if len(choices) > 20 else ""
    return f"Use one of: {', '.join(choices[:20])}{more}." if choices else "There is none to choose from."
