"""What an authorizer's log shows that principals did, and what it cannot show. `activity` writes it as JSON."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import Annotated, Final, Literal

import msgspec

from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.hosts import host_covers

FORMAT: Final = 1
ANY: Final = "*"

Time = Annotated[datetime, msgspec.Meta(tz=True)]
Count = Annotated[int, msgspec.Meta(ge=0)]
Verdict = Literal["used", "unused", "unknown"]


class LoggedUse(msgspec.Struct, frozen=True, order=True):
    """All checks of one kind. The words are a `Binding`'s. The host is `*` for those beyond the bound on hosts."""

    principal: str
    operation: str
    resource: str
    name: str
    host: str
    allowed: bool
    count: Count
    first: Time
    last: Time

    def is_under(self, binding: Binding) -> bool:
        return (
            binding.principal in (EVERYONE, self.principal)
            and binding.covers(self.resource, self.name)
            and binding.decides(self.operation)
            and (self.host == ANY or host_covers(binding.host, self.host))
        )


class OmittedChecks(msgspec.Struct, frozen=True, order=True):
    """Allowed checks that are in no `LoggedUse`, all on names that start with `prefix`. The first three may be `*`.

    They passed the bound on memory, or their lines were damaged.
    """

    principal: str
    operation: str
    resource: str
    prefix: str
    count: Count

    def may_be_under(self, binding: Binding) -> bool:
        if binding.principal != EVERYONE and self.principal not in (ANY, binding.principal):
            return False
        if self.resource not in (ANY, binding.resource) or not (
            self.operation == ANY or binding.decides(self.operation)
        ):
            return False
        return binding.name.startswith(self.prefix) or binding.covers(binding.resource, self.prefix)


class LogPeriod(msgspec.Struct, frozen=True, order=True):
    first: Time
    last: Time

    def __str__(self) -> str:
        return f"{self.first:%Y-%m-%d %H:%M} to {self.last:%Y-%m-%d %H:%M} UTC"


class Activity(msgspec.Struct, frozen=True, dict=True, kw_only=True):
    """A stored format: it only ever gains fields that have defaults."""

    format: int = FORMAT
    environment: str
    period: LogPeriod | None = None
    """From the first check to the last, denials included."""
    watched: tuple[LogPeriod, ...] = ()
    """When allowed checks were logged, in order. An hour with none splits a period. Idleness is known only in these."""
    denials_only: tuple[str, ...] = ()
    """Logs with no allowed check. Each may be that of a broker which did not log them."""
    lines: Count = 0
    unread: Count = 0
    """Lines that are no check, or a damaged one. Any use that they may hide is in `cuts`."""
    denials_cut: Count = 0
    cuts: tuple[OmittedChecks, ...] = ()
    uses: tuple[LoggedUse, ...] = ()

    @property
    def grants_logged(self) -> bool:
        return bool(self.watched)

    @property
    def watched_for(self) -> timedelta:
        return sum((each.last - each.first for each in self.watched), timedelta())

    @property
    def coverage(self) -> str:
        """The watched time, to follow a verdict: `2026-01-01 00:00 to 2026-01-08 00:00 UTC, with 1 gap`."""
        if not self.watched:
            return "no time"
        whole, gaps = LogPeriod(self.watched[0].first, self.watched[-1].last), len(self.watched) - 1
        return f"{whole}, with {gaps} gap{'s' * (gaps > 1)}" if gaps else str(whole)

    @property
    def short_period_warning(self) -> str | None:
        """A sentence of warning, if the watched time is too short for a weekly job to show."""
        if self.watched_for >= timedelta(days=7):
            return None
        return "The logs cover less than a week, so a client that runs now and then may look idle."

    @property
    def why_blind(self) -> str | None:
        """Why this file shows nobody to be idle, if so."""
        if not self.watched:
            return "the log has no allowed checks, which brokers write only with kafka.authorizer.logger at DEBUG"
        if self.denials_only:
            return f"{self.denials_only[0]} has no allowed checks, so its broker may not have logged them"
        return None

    @cached_property
    def _allowed(self) -> dict[str, list[LoggedUse]]:
        return self._by_principal(allowed=True)

    @cached_property
    def _denied(self) -> dict[str, list[LoggedUse]]:
        return self._by_principal(allowed=False)

    def _by_principal(self, allowed: bool) -> dict[str, list[LoggedUse]]:
        found: dict[str, list[LoggedUse]] = {}
        for use in self.uses:
            if use.allowed == allowed:
                found.setdefault(use.principal, []).append(use)
        return found

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[LoggedUse]]:
        found: dict[tuple[str, str], list[LoggedUse]] = {}
        for use in self.allowed_to(EVERYONE):
            found.setdefault((use.resource, use.name), []).append(use)
        return found

    def allowed_to(self, principal: str) -> list[LoggedUse]:
        """What a principal was allowed to do. `User:*` stands for all of them."""
        if principal == EVERYONE:
            return [use for uses in self._allowed.values() for use in uses]
        return self._allowed.get(principal, [])

    def allowed_on(self, resource: str, name: str) -> list[LoggedUse]:
        """What anybody was allowed to do on one topic, group or transactional id."""
        return self._by_name.get((resource, name), [])

    def has_seen(self, principal: str) -> bool:
        """Whether the principal logged in: it has a check, allowed or denied."""
        return principal in self._principals

    @cached_property
    def _principals(self) -> frozenset[str]:
        return frozenset(use.principal for use in self.uses)

    def uses_of(self, binding: Binding) -> Iterator[LoggedUse]:
        """The allowed checks that a binding matches. That includes `describe`, which a read or a write implies."""
        is_one = binding.pattern == "literal" and binding.name != "*"
        uses = self.allowed_on(binding.resource, binding.name) if is_one else self.allowed_to(binding.principal)
        return (use for use in uses if use.is_under(binding))

    def is_wanted(self, binding: Binding) -> bool:
        """Whether its last try ended in a denial, as for a client that was suspended or was granted this later."""
        tries = [use.last for use in self._denied.get(binding.principal, ()) if use.is_under(binding)]
        return bool(tries) and all(use.last <= max(tries) for use in self.uses_of(binding))

    def doubt(self, binding: Binding) -> str | None:
        """Why `uses_of` may lack a use of this binding, if so."""
        if self.why_blind:
            return self.why_blind
        if self.is_wanted(binding):
            return "it tried and was denied, so it may have been suspended, or been granted this since"
        if any(cut.may_be_under(binding) for cut in self.cuts):
            return "checks that may be its own were damaged in the log, or too many to keep"
        return None

    def verdict(self, binding: Binding) -> Verdict:
        """Whether a grant was used in the watched time. A client that only described a topic has used its grant."""
        if any(self.uses_of(binding)):
            return "used"
        return "unknown" if self.doubt(binding) else "unused"

    def login_verdict(self, principal: str) -> Verdict:
        """Whether a principal did anything in the watched time, or tried to."""
        if self.has_seen(principal):
            return "used"
        is_cut = self.denials_cut or any(cut.principal in (ANY, principal) for cut in self.cuts)
        return "unknown" if self.why_blind or is_cut else "unused"
