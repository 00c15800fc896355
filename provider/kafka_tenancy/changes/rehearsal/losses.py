"""Which principal loses what in a change, whether or not it uses it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from kafka_tenancy.changes.impact.access import resource_text
from kafka_tenancy.changes.rehearsal.permissions import AccessIndex, sample_name
from kafka_tenancy.changes.rehearsal.withdrawal import Withdrawal
from kafka_tenancy.model.acls import EVERYONE, OPERATIONS, Binding
from kafka_tenancy.model.hosts import host_covers

_SHARED_LOSSES_NAMED = 5
"""Of what `User:*` loses, this much is repeated for each known principal."""
_ON_RECORDS = ("read", "write")


class AccessCheck(NamedTuple):
    """One question to the authorizer. The host is `*` if it is not known."""

    principal: str
    operation: str
    resource: str
    name: str
    host: str = "*"


class Loss(NamedTuple):
    principal: str
    scope: Binding | None
    """The names and hosts on which it loses something, as a binding of all operations. None for a login."""
    text: str = ""
    """For a topic or a login. Access is told by its scope and operations."""

    def told(self, operations: set[str]) -> str:
        if self.text or not self.scope:
            return self.text
        is_all = operations >= set(OPERATIONS.get(self.scope.resource, ("all",)))
        # Describing comes and goes with the others.
        named = "all access" if is_all else ", ".join(sorted(operations - {"describe"} or operations))
        return f"{named.replace('_', ' ')} on {resource_text(self.scope)}"


def _scope(binding: Binding) -> Binding:
    return replace(binding, operation="all", permission="allow")


class Losses:
    def __init__(self, withdrawal: Withdrawal) -> None:
        self.withdrawal = withdrawal
        had, added, removed = (
            set(map(Binding.parse, texts)) for texts in (withdrawal.acls, withdrawal.added, withdrawal.removed)
        )
        self.before, self._after = AccessIndex(had), AccessIndex(had - removed | added)
        self._known = {*withdrawal.tenants, *(each.principal for each in had)} - {EVERYONE}
        causes = {each for each in added if each.permission == "deny"}
        causes |= {each for each in removed if each.permission == "allow"}
        if withdrawal.may_be_open:
            # The first ACL on a name closes it to all others.
            first = (each for each in added if not self.before.named_on(each.resource, sample_name(each)))
            causes |= {replace(_scope(each), principal=EVERYONE, host="*") for each in first}
        self._causes = AccessIndex(causes)
        self._scopes: dict[Binding, set[str]] = defaultdict(set)
        for cause in sorted(causes):
            self._scopes[_scope(cause)].update(filter(cause.decides, OPERATIONS.get(cause.resource, ())))

    def _hosts(self, check: AccessCheck) -> set[str]:
        if check.host != "*":
            return {check.host}
        return {host for side in (self.before, self._after) for host in side.hosts(check.principal, *check[2:4])}

    def was_allowed(self, check: AccessCheck) -> bool:
        return any(self.before.allows(*check[:4], host, self.withdrawal.may_be_open) for host in self._hosts(check))

    def _is_lost(self, check: AccessCheck, host: str) -> bool:
        # Brokers withhold whether they are open, so a loss counts under either setting.
        return any(
            self.before.allows(*check[:4], host, is_open) and not self._after.allows(*check[:4], host, is_open)
            for is_open in {False, self.withdrawal.may_be_open}
        )

    def _operations(self, principal: str, scope: Binding) -> set[str]:
        names = {sample_name(scope)}.union(*(s.names_within(principal, scope) for s in (self.before, self._after)))
        checks = (AccessCheck(principal, each, scope.resource, name) for each in self._scopes[scope] for name in names)
        return {
            check.operation
            for check in checks
            if any(host_covers(scope.host, host) and self._is_lost(check, host) for host in self._hosts(check))
        }

    def _of_access(self, principal: str, scopes: list[Binding]) -> Iterator[tuple[Loss, set[str]]]:
        for scope in scopes:
            if operations := self._operations(principal, scope):
                yield Loss(principal, replace(scope, principal=principal)), operations

    @cached_property
    def possible(self) -> dict[Loss, set[str]]:
        """Every loss that the change may cause, with the operations that are lost."""
        found: dict[Loss, set[str]] = defaultdict(set)
        for scope in self._scopes:
            found.update(self._of_access(scope.principal, [scope]))
        wide = [scope for scope in self._scopes if scope.principal == EVERYONE]
        shared = [scope for scope in wide if Loss(EVERYONE, scope) in found]
        named: list[Iterator[tuple[Loss, set[str]]]] = [
            islice(self._of_access(principal, shared), _SHARED_LOSSES_NAMED) for principal in self._known
        ]
        for scope in wide:
            # Only one with an ACL of its own there can fare otherwise than `User:*`.
            near = self.before.named_near(scope) | self._after.named_near(scope)
            named += [self._of_access(principal, [scope]) for principal in near & self._known]
        for loss, operations in chain.from_iterable(named):
            found[loss] |= operations
        for topic in self.withdrawal.topics:
            users = {
                principal: allowed
                for principal in self.before.named_on("topic", topic) | {EVERYONE}
                if (
                    allowed := {
                        op for op in _ON_RECORDS if self.was_allowed(AccessCheck(principal, op, "topic", topic))
                    }
                )
            }
            # Super users need no ACL, and without an authorizer nobody does.
            for principal, allowed in (users or {EVERYONE: set(_ON_RECORDS)}).items():
                found[self._of_topic(principal, topic)] = allowed
        logins = self.withdrawal.logins.items()
        return {**found, **{Loss(principal, None, login.loses): set() for principal, login in logins}}

    def _of_topic(self, principal: str, topic: str) -> Loss:
        return Loss(principal, Binding(principal, "all", "topic", topic), self.withdrawal.topics[topic])

    def hitting(self, check: AccessCheck) -> set[Loss]:
        """The losses that a client would feel if it went on making this check."""
        principal, operation, resource, name, _ = check
        found = {
            Loss(principal, replace(_scope(cause), principal=principal))
            for cause in self._causes.covering(principal, resource, name)
            if cause.decides(operation)
            and any(host_covers(cause.host, host) and self._is_lost(check, host) for host in self._hosts(check))
        }
        if resource == "topic" and name in self.withdrawal.topics and operation in _ON_RECORDS:
            found.add(self._of_topic(principal, name))
        if (login := self.withdrawal.logins.get(principal)) and not login.keeps_another:
            found.add(Loss(principal, None, login.loses))
        return found

    def may_involve(self, group: str) -> bool:
        """Whether a principal that loses something could be in this group."""
        named = self.before.named_on("group", group)
        is_anyones = EVERYONE in named or EVERYONE in self._losers or (self.withdrawal.may_be_open and not named)
        return is_anyones or bool(self.withdrawal.topics) or not named.isdisjoint(self._losers)

    @cached_property
    def _losers(self) -> set[str]:
        return {loss.principal for loss in self.possible}

    @property
    def topics(self) -> set[str]:
        """The topics that a loss names."""
        return {topic for loss in self.possible if (topic := one_topic(loss))}


def one_topic(loss: Loss) -> str | None:
    scope = loss.scope
    return scope.name if scope and scope.resource == "topic" and sample_name(scope) == scope.name else None
