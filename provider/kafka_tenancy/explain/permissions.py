"""What one principal may do, and who may do what to one topic."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import msgspec

from kafka_tenancy.model.acls import EVERYONE, OPERATIONS, Binding
from kafka_tenancy.model.authorizer import Authorizer, is_allowed
from kafka_tenancy.model.brokers import BrokerTraits
from kafka_tenancy.model.hosts import host_covers
from kafka_tenancy.model.principals import normal_principal
from kafka_tenancy.model.quotas import ANY_OTHER
from kafka_tenancy.plan.directory import Directory


class Permission(msgspec.Struct, frozen=True, kw_only=True):
    """What a principal may do to a name, a prefix or `*`. Where several cover a resource, the narrowest holds."""

    principal: str
    applications: list[str]
    resource: str
    name: str
    pattern: str
    host: str
    """An address, a range or `*`. The narrowest that covers a client holds."""
    operations: list[str]
    bindings: list[str]
    """The ACL bindings that decide this permission."""


def _wider(host: str, hosts: Collection[str]) -> list[str]:
    return [each for each in hosts if host_covers(each, host) and not host_covers(host, each)]


@dataclass(frozen=True)
class Permissions:
    directory: Directory
    bindings: Collection[Binding] | None
    """The ACL bindings, or None on a cluster with no authorizer."""
    open_by_default: bool = False
    """Whether a resource that has no binding is open to everyone."""
    traits: BrokerTraits | None = None
    """What the live cluster's brokers support, which tells the bindings that they store but never match."""

    @cached_property
    def _unmatched(self) -> dict[Binding, str]:
        traits = self.traits
        return {each: why for each in self.bindings or () if traits and (why := traits.never_matches(each))}

    def unmatched(self, principal: str | None, topic: str | None) -> list[str]:
        """A note for each binding that seems to bear on the question, and does not."""
        return [
            f"`{binding}` has no effect: {why}."
            for binding, why in sorted(self._unmatched.items())
            if (not principal or normal_principal(binding.principal) in (principal, EVERYONE))
            and (not topic or binding.covers("topic", topic))
        ]

    @cached_property
    def _authorizer(self) -> Authorizer:
        return Authorizer(each for each in self.bindings or () if each not in self._unmatched)

    @cached_property
    def _applications(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for tenant_client in self.directory.all_clients:
            found[tenant_client.principal].append(str(tenant_client))
        return found

    def on(self, principal: str, resource: str, name: str, pattern: str, is_open: bool) -> Iterator[Permission]:
        typical = name + ANY_OTHER if pattern == "prefixed" else ANY_OTHER if name == "*" else name
        covering = self._authorizer.covering(principal, resource, typical)
        known = OPERATIONS.get(resource) or sorted({binding.operation for binding in covering})
        allowed: dict[str, list[str]] = {
            host: [each for each in known if is_open or is_allowed(covering, principal, each, resource, typical, host)]
            for host in ("*", *sorted({binding.host for binding in covering}))
        }
        for host, operations in allowed.items():
            if host == "*" or any(operations != allowed[each] for each in _wider(host, allowed)):
                yield Permission(
                    principal=principal,
                    applications=self._applications.get(principal, []),
                    resource=resource,
                    name=name,
                    pattern=pattern,
                    host=host,
                    operations=operations,
                    bindings=[str(binding) for binding in covering if host_covers(binding.host, host)],
                )

    def of_principal(self, principal: str) -> list[Permission]:
        own = (binding for binding in self.bindings or () if binding.principal in (principal, EVERYONE))
        patterns = sorted({(binding.resource, binding.name, binding.pattern) for binding in own})
        return [each for pattern in patterns for each in self.on(principal, *pattern, False) if each.bindings]

    def on_topic(self, topic: str, principal: str | None = None) -> list[Permission]:
        """The permissions on a topic, of one principal or of each that a binding names. `User:*` is everyone else."""
        named = {binding.principal for binding in self.bindings or () if binding.covers("topic", topic)}
        is_open = not named and (self.bindings is None or self.open_by_default)
        principals = [principal] if principal else [EVERYONE] if is_open else sorted(named)
        found = (each for who in principals for each in self.on(who, "topic", topic, "literal", is_open))
        return [each for each in found if each.bindings or each.operations]

    @property
    def caveat(self) -> str:
        if self.bindings is None:
            return "The cluster has no authorizer, so everyone may do everything."
        if self.open_by_default:
            return "Super users may do everything, and so may everyone on a resource that has no ACL."
        return "Super users may do everything, and are not listed."
