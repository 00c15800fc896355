"""Counts checks in bounded memory, and notes what the bounds cut."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from kafka_tenancy.activity.checks import Doubt, LoggedCheck
from kafka_tenancy.model.activity import ANY, Activity, LoggedUse, LogPeriod, OmittedChecks

HOUR = 3600
MAX_NAME = 300
"""The longest name of a resource or a principal that is kept. A topic's has at most 249 characters."""


@dataclass(frozen=True)
class Bounds:
    allowed: int = 200_000
    denied: int = 20_000
    """Rows of denials are bounded apart, so that a client with no access at all cannot crowd out the others."""
    topics: int = 50_000
    other_names: int = 1_000
    """The allowed checks of one principal on groups, or on transactional ids. Clients make those up at random."""
    denied_names: int = 200
    hosts: int = 8
    cuts: int = 10_000


@dataclass(slots=True)
class Sightings:
    count: int
    first: int
    last: int

    def add(self, count: int, first: int, last: int) -> None:
        self.count += count
        if first < self.first:
            self.first = first
        if last > self.last:
            self.last = last


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _seconds(span: LogPeriod | LoggedUse) -> tuple[int, int]:
    return int(span.first.timestamp()), int(span.last.timestamp())


class Tally:
    def __init__(self, bounds: Bounds) -> None:
        self.lines = self.unread = 0
        self.denials_only: list[str] = []
        self._bounds, self._denials_cut = bounds, 0
        self._uses: dict[LoggedCheck, Sightings] = {}
        self._rows = Counter[bool]()
        self._names = Counter[tuple[str, str, bool]]()
        self._hosts = Counter[LoggedCheck]()
        self._cuts: dict[tuple[str, str, str], tuple[str, int]] = {}
        self._hours: dict[tuple[int, bool], Sightings] = {}

    def add(self, check: LoggedCheck, time: int) -> None:
        self._note_time(check.allowed, time, time)
        self._add(check, 1, time, time)

    def _note_time(self, allowed: bool, first: int, last: int) -> None:
        if span := self._hours.get(key := (first // HOUR, allowed)):
            span.add(0, first, last)
        else:
            self._hours[key] = Sightings(0, first, last)

    def _add(self, check: LoggedCheck, count: int, first: int, last: int) -> None:
        if span := self._uses.get(check) or self._new_span(check, first):
            span.add(count, first, last)
        elif check.allowed:
            self.cut(Doubt(*check[:4]), count)
        else:
            self._denials_cut += count

    def _new_span(self, check: LoggedCheck, time: int) -> Sightings | None:
        """The row that counts a new check, or None if a bound forbids another."""
        bounds, anywhere = self._bounds, check._replace(host=ANY)
        if span := self._uses.get(anywhere):
            return span
        hosts, owner = self._hosts[anywhere], (check.principal, check.resource, check.allowed)
        most_names = bounds.topics if check.resource == "topic" else bounds.other_names
        most_rows, most_names = (bounds.allowed, most_names) if check.allowed else (bounds.denied, bounds.denied_names)
        if self._rows[check.allowed] >= most_rows or (not hosts and self._names[owner] >= most_names):
            return None
        if max(len(check.principal), len(check.name)) > MAX_NAME:
            return None
        self._rows[check.allowed] += 1
        self._names[owner] += not hosts
        self._hosts[anywhere] += 1
        span = self._uses[check if hosts < bounds.hosts else anywhere] = Sightings(0, time, time)
        return span

    def cut(self, doubt: Doubt, count: int = 1) -> None:
        """One entry stands for all names of a principal, operation and resource, by the start that they share."""
        principal = doubt.principal if len(doubt.principal) <= MAX_NAME else ANY
        key, prefix = (principal, doubt.operation, doubt.resource), doubt.prefix[:MAX_NAME]
        if key not in self._cuts and len(self._cuts) >= self._bounds.cuts:
            key = (ANY, ANY, ANY)
        shared, before = self._cuts.get(key, (prefix, 0))
        while not prefix.startswith(shared):
            shared = shared[:-1]
        self._cuts[key] = (shared, before + count)

    def merge(self, earlier: Activity) -> None:
        self.lines += earlier.lines
        self.unread += earlier.unread
        self._denials_cut += earlier.denials_cut
        self.denials_only += earlier.denials_only
        for period in earlier.watched:
            self._note_time(True, *_seconds(period))
        if earlier.period:
            self._note_time(False, *_seconds(earlier.period))
        # A row for any host goes last, or it would take in those of single hosts.
        for x in sorted(earlier.uses, key=lambda use: use.host == ANY):
            self._add(
                LoggedCheck(x.principal, x.operation, x.resource, x.name, x.host, x.allowed), x.count, *_seconds(x)
            )
        for cut in earlier.cuts:
            self.cut(Doubt(cut.principal, cut.operation, cut.resource, cut.prefix), cut.count)

    def _watched(self) -> tuple[LogPeriod, ...]:
        joined: list[Sightings] = []
        for first, last in sorted((x.first, x.last) for (_, allowed), x in self._hours.items() if allowed):
            if joined and first - joined[-1].last <= HOUR:
                joined[-1].add(0, first, last)
            else:
                joined.append(Sightings(0, first, last))
        return tuple(LogPeriod(_time(each.first), _time(each.last)) for each in joined)

    def activity(self, environment: str) -> Activity:
        spans = self._hours.values()
        return Activity(
            environment=environment,
            period=LogPeriod(_time(min(x.first for x in spans)), _time(max(x.last for x in spans))) if spans else None,
            watched=self._watched(),
            denials_only=tuple(sorted(set(self.denials_only))),
            lines=self.lines,
            unread=self.unread,
            denials_cut=self._denials_cut,
            cuts=tuple(OmittedChecks(*key, *value) for key, value in sorted(self._cuts.items())),
            uses=tuple(
                LoggedUse(*check, span.count, _time(span.first), _time(span.last))
                for check, span in sorted(self._uses.items(), key=lambda row: row[0])
            ),
        )
