"""Whether something was used within a time, by the authorizer's log and by what the cluster shows now."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec.structs import replace

from kafka_tenancy.audit.inventory import Inventory
from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.activity import Activity, LoggedUse
from kafka_tenancy.model.dates import moment_text
from kafka_tenancy.model.names import Name
from kafka_tenancy.model.phrases import some
from kafka_tenancy.plan.iam import iam_clients

_OLDEST_LOG = timedelta(days=7)
_CLOCK_SKEW = timedelta(hours=1)
_IAM = "IAM clients are not in the authorizer's log"


class Sign(NamedTuple):
    """Whether something was used, and the evidence for that."""

    used: bool | None
    """None if no source can tell."""
    why: str

    @property
    def verdict(self) -> Literal["unused", "unknown"]:
        """The word in an audit's row. What was used gets no row."""
        return "unknown" if self.used is None else "unused"


def strongest(signs: Iterable[Sign]) -> Sign:
    """Any use outweighs a doubt, and any doubt outweighs silence."""
    return min(signs, key=lambda sign: (True, None, False).index(sign.used))


@dataclass(frozen=True)
class Evidence:
    inventory: Inventory
    activity: Activity | None
    idle: timedelta
    now: datetime

    def _logged(self, uses: Iterable[LoggedUse], doubt: str | None) -> Sign:
        """Silence counts only while allowed checks were logged, and only in a log that is recent."""
        if not (activity := self.activity):
            return Sign(None, "only the authorizer's log can tell (--activity)")
        last = max((use.last for use in uses), default=None)
        end = activity.period.last if activity.period else self.now
        if self.now - end > _OLDEST_LOG:
            return Sign(None, f"the log ends on {moment_text(end)}, over a week ago")
        if last and end - last < self.idle:
            return Sign(True, f"last logged on {moment_text(last)}")
        if doubt := doubt or activity.why_blind:
            return Sign(None, doubt)
        spans = (each.last - max(each.first, last or each.first) for each in activity.watched)
        if sum((max(span, timedelta()) for span in spans), timedelta()) < self.idle:
            return Sign(None, f"the log covers less time than --idle: {activity.coverage}")
        return Sign(False, f"last logged on {moment_text(last)}" if last else f"not in the log of {activity.coverage}")

    @cached_property
    def _groups_on(self) -> dict[str, list[str]]:
        found, observed = defaultdict(list), self.inventory.observed
        for name, group in observed.groups.groups.items() if observed else ():
            for topic in group.topics:
                found[topic].append(name)
        return found

    @cached_property
    def _running(self) -> dict[str, list[tuple[str, set[str], bool]]]:
        """By principal: each group with members that it may have joined, its topics, and whether nobody else may."""
        found, observed = defaultdict(list), self.inventory.observed
        for name, group in observed.groups.groups.items() if observed else ():
            covering = self.inventory.index.covering(Name("group", name)) if group.members else []
            joiners = {each.principal for each in covering if each.permission == "allow" and each.decides("read")}
            topics = {topic for member in group.members for topic in member.topics}
            for principal in joiners:
                found[principal].append((name, topics, len(joiners) == 1 and principal != EVERYONE))
        return found

    def _in_groups(self, principal: str, binding: Binding | None = None) -> list[Sign]:
        """A member does not show its principal, so that follows from who may join the group."""
        whose = self._running if principal == EVERYONE else (principal, EVERYONE)
        return [
            Sign(True, f"the group {name} has members") if is_sole else Sign(None, f"it may be in the group {name}")
            for who in whose
            for name, topics, is_sole in self._running.get(who, ())
            if not binding
            or (binding.decides("read") and binding.covers("group", name))
            or (binding.decides("read") and any(binding.covers("topic", topic) for topic in topics))
        ]

    @cached_property
    def _suspended(self) -> set[str]:
        observed = self.inventory.observed
        return {f"User:{user}" for each in (observed.suspensions if observed else ()) for user in each.users}

    def _unseen(self, principal: str) -> str | None:
        if principal in self._suspended:
            return "it is suspended, so its silence says nothing"
        is_iam = self.inventory.is_iam(principal) or (
            principal == EVERYONE and iam_clients(self.inventory.plan).tenants
        )
        return _IAM if is_iam else None

    @cached_property
    def _written_since_log(self) -> list[str]:
        observed, period = self.inventory.observed, self.activity and self.activity.period
        if not (observed and period):
            return []
        return [name for name, each in observed.topics.topics.items() if each.newest and each.newest > period.last]

    def of_binding(self, binding: Binding) -> Sign:
        uses = list(self.activity.uses_of(binding)) if self.activity else []
        doubt = self._unseen(binding.principal) or (self.activity.doubt(binding) if self.activity else None)
        sign = self._logged((use for use in uses if binding.operation in ("all", use.operation)), doubt)
        if sign.used is False and self._logged(uses, None).used:
            sign = Sign(None, "it was only asked to describe, as a client that is waiting does")
        if sign.used is False and binding.decides("write") and self._is_new_writer(binding):
            sign = Sign(None, "its topic was written after the log ends, and the log shows no other writer")
        return strongest([sign, *self._in_groups(binding.principal, binding)])

    def _is_new_writer(self, binding: Binding) -> bool:
        return any(binding.covers("topic", topic) for topic in self._unexplained_writes)

    @cached_property
    def _unexplained_writes(self) -> list[str]:
        return [topic for topic in self._written_since_log if not self._on_topic(topic, "write").used]

    @cached_property
    def _by_principal(self) -> dict[str, list[LoggedUse]]:
        found = defaultdict(list)
        for use in self.activity.uses if self.activity else ():
            found[use.principal].append(use)
        return found

    def of_login(self, principal: str) -> Sign:
        """A denied request is a sign of life too."""
        activity, doubt = self.activity, self._unseen(principal)
        if activity and (activity.denials_cut or any(cut.principal in ("*", principal) for cut in activity.cuts)):
            doubt = doubt or "checks that may be its own were damaged in the log, or too many to keep"
        return strongest([self._logged(self._by_principal.get(principal, ()), doubt), *self._in_groups(principal)])

    def _on_topic(self, topic: str, operation: str) -> Sign:
        activity, anyone = self.activity, Binding(EVERYONE, "read" if operation == "read" else "write", "topic", topic)
        uses = (use for use in (activity.allowed_on("topic", topic) if activity else ()) if use.operation == operation)
        on_msk = iam_clients(self.inventory.plan).on_msk
        doubt = _IAM if on_msk else activity.doubt(anyone) if activity else None
        return self._logged(uses, doubt or self._shut_out(anyone))

    def _shut_out(self, anyone: Binding) -> str | None:
        """Names a principal that has this access, and whose silence is not its own choice."""
        for each in self.inventory.index.covering(Name("topic", anyone.name)) if self.activity else ():
            if each.permission == "allow" and each.decides(anyone.operation):
                if each.principal in self._suspended:
                    return f"{each.principal} is suspended, so its silence says nothing"
                if self.activity and self.activity.is_wanted(replace(anyone, principal=each.principal)):
                    return f"{each.principal} has access, and was denied when it last tried"
        return None

    def of_writes(self, topic: str) -> Sign:
        logged, observed = self._on_topic(topic, "write"), self.inventory.observed
        if logged.used or not observed:
            return logged
        if not (found := observed.topics.topics.get(topic)):
            return logged if logged.used is False else Sign(None, observed.topics.unread[topic])
        if not found.was_written:
            return Sign(False, "it was never written")
        if not found.newest:
            return logged
        stamped = f"its newest record is stamped {moment_text(found.newest)}"
        if found.newest - self.now > _CLOCK_SKEW:
            return logged if logged.used is False else Sign(None, f"{stamped}, in the future")
        return Sign(self.now - found.newest < self.idle, stamped)

    def of_readers(self, topic: str) -> Sign:
        logged, observed = self._on_topic(topic, "read"), self.inventory.observed
        groups = self._groups_on.get(topic, [])
        if observed and (
            live := [name for name in groups if any(topic in m.topics for m in observed.groups.groups[name].members)]
        ):
            return Sign(True, f"members of {some(live)} read it")
        if logged.used is None and groups:
            return Sign(None, f"{some(groups)} committed offsets, at a time that Kafka does not show")
        return logged
