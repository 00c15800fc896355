"""Finds the owner of a name, and the names that lie under someone else's prefix, without comparing every pair."""

import bisect
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

Owner = TypeVar("Owner", bound=Hashable)


class Span(NamedTuple, Generic[Owner]):
    """One name, or with `is_prefix` all names that start with it."""

    name: str
    is_prefix: bool
    owner: Owner


def overlaps(spans: Iterable[Span[Owner]]) -> Iterator[tuple[Span[Owner], Span[Owner]]]:
    """Each span, after a span that covers it. Of equal ones, the first given comes first."""
    covering: list[Span[Owner]] = []
    for span in sorted(spans, key=lambda span: (span.name, not span.is_prefix)):
        covering = [
            outer
            for outer in covering
            if (span.name.startswith(outer.name) if outer.is_prefix else span.name == outer.name)
        ]
        yield from ((outer, span) for outer in covering)
        covering.append(span)


class PrefixIndex(Generic[Owner]):
    """Names and prefixes, indexed to find which cover which. Of equal spans, only the first is kept."""

    def __init__(self, spans: Iterable[Span[Owner]]) -> None:
        self._spans = {(span.name, span.is_prefix): span for span in reversed(list(spans))}
        self._sorted = sorted(self._spans)

    def covering(self, name: str, is_prefix: bool = False) -> list[Span[Owner]]:
        """The spans that hold all of this one, widest first."""
        keys = [(name[:end], True) for end in range(1, len(name) + 1)] + [(name, False)] * (not is_prefix)
        return [self._spans[key] for key in keys if key in self._spans]

    def under(self, prefix: str) -> Iterator[Span[Owner]]:
        for index in range(bisect.bisect_left(self._sorted, (prefix,)), len(self._sorted)):
            if not self._sorted[index][0].startswith(prefix):
                return
            yield self._spans[self._sorted[index]]

    def owner_of(self, name: str, is_prefix: bool = False) -> Owner | None:
        """The owner of the longest span that holds all of the name or prefix."""
        covering = self.covering(name, is_prefix)
        return covering[-1].owner if covering else None

    def touched_by(self, name: str, is_prefix: bool) -> Iterator[Span[Owner]]:
        """The spans that an ACL with this pattern matches, in whole or in part. A span may come twice."""
        yield from self.covering(name, is_prefix)
        if is_prefix:
            yield from self.under(name)
