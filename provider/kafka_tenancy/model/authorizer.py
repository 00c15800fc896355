"""Decides whether ACLs allow a request, as Kafka's standard authorizer does."""

from collections import defaultdict
from collections.abc import Iterable

from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.hosts import host_covers


class Authorizer:
    """An index of bindings, which finds the few that bear on one request."""

    def __init__(self, bindings: Iterable[Binding]) -> None:
        self._bindings: dict[tuple[str, str, str, str], list[Binding]] = defaultdict(list)
        self._prefix_lengths: dict[tuple[str, str], set[int]] = defaultdict(set)
        for binding in bindings:
            self._bindings[binding.principal, binding.resource, binding.pattern, binding.name].append(binding)
            if binding.pattern == "prefixed":
                self._prefix_lengths[binding.principal, binding.resource].add(len(binding.name))

    def covering(self, principal: str, resource: str, name: str) -> list[Binding]:
        """All that bear on a principal and a resource, whatever their operation and host."""
        found: list[Binding] = []
        for who in {principal, EVERYONE}:
            for literal in {name, "*"}:
                found += self._bindings.get((who, resource, "literal", literal), ())
            for end in self._prefix_lengths.get((who, resource), ()):
                if end <= len(name):
                    found += self._bindings.get((who, resource, "prefixed", name[:end]), ())
        return sorted(found)

    def deciding(self, principal: str, operation: str, resource: str, name: str) -> list[Binding]:
        return [binding for binding in self.covering(principal, resource, name) if binding.decides(operation)]


def is_allowed(
    bindings: Iterable[Binding], principal: str, operation: str, resource: str, name: str, host: str = "*"
) -> bool:
    """The answer for a principal that is no super user, on a cluster that denies by default."""
    verdicts = {
        binding.permission
        for binding in bindings
        if binding.principal in (principal, EVERYONE)
        and host_covers(binding.host, host)
        and binding.covers(resource, name)
        and binding.decides(operation)
    }
    return verdicts == {"allow"}
