"""What the authorizer answers on one side of a change, asked by resource as well as by principal."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.authorizer import is_allowed

_ByPrincipal = dict[str, list[Binding]]
_NAME = attrgetter("name")


def sample_name(binding: Binding) -> str:
    """A name that the binding covers, and that no narrower one does."""
    return binding.name + "\0" * (binding.pattern == "prefixed" or binding.name == "*")


class AccessIndex:
    """`User:*` stands for any principal that has no ACL of its own. Super users are not known."""

    def __init__(self, bindings: Iterable[Binding]) -> None:
        self._index: dict[tuple[str, str, str], _ByPrincipal] = defaultdict(lambda: defaultdict(list))
        self._by_name: dict[tuple[str | None, str], list[Binding]] = defaultdict(list)
        for binding in sorted(bindings, key=_NAME):
            self._index[binding.resource, binding.pattern, binding.name][binding.principal].append(binding)
            for who in (binding.principal, None):
                self._by_name[who, binding.resource].append(binding)
        self._lengths = sorted({len(name) for _, pattern, name in self._index if pattern == "prefixed"})
        self._found: dict[tuple[str, str], list[_ByPrincipal]] = {}

    def _on(self, resource: str, name: str) -> list[_ByPrincipal]:
        if (resource, name) not in self._found:
            keys = [("literal", each) for each in {name, "*"}]
            keys += [("prefixed", name[:end]) for end in self._lengths if end <= len(name)]
            self._found[resource, name] = [each for key in keys if (each := self._index.get((resource, *key)))]
        return self._found[resource, name]

    def named_on(self, resource: str, name: str) -> set[str]:
        """The principals of all bindings on a resource. With none, an open cluster lets everyone use it."""
        return {principal for each in self._on(resource, name) for principal in each}

    def covering(self, principal: str, resource: str, name: str) -> list[Binding]:
        principals = {principal, EVERYONE}
        return [binding for each in self._on(resource, name) for who in principals for binding in each.get(who, ())]

    def _within(self, principal: str | None, outer: Binding) -> Iterator[Binding]:
        """The bindings under a prefix or the wildcard: one principal's, or with None all."""
        if outer.pattern == "prefixed" or outer.name == "*":
            start = outer.name if outer.pattern == "prefixed" else ""
            by_name = self._by_name.get((principal, outer.resource), [])
            for index in range(bisect_left(by_name, start, key=_NAME), len(by_name)):
                if not by_name[index].name.startswith(start):
                    return
                yield by_name[index]

    def names_within(self, principal: str, outer: Binding) -> set[str]:
        """A sample of each part of `outer` where this principal may get another answer."""
        return {sample_name(each) for who in {principal, EVERYONE} for each in self._within(who, outer)}

    def named_near(self, outer: Binding) -> set[str]:
        """The principals that have a binding on any name that `outer` covers."""
        inside = {each.principal for each in self._within(None, outer)}
        return inside | self.named_on(outer.resource, sample_name(outer))

    def allows(self, principal: str, operation: str, resource: str, name: str, host: str, is_open: bool) -> bool:
        if not self._on(resource, name):
            return is_open
        return is_allowed(self.covering(principal, resource, name), principal, operation, resource, name, host)

    def hosts(self, principal: str, resource: str, name: str) -> set[str]:
        """A sample of each set of addresses that may get another answer. `*` is all the rest."""
        return {"*", *(binding.host for binding in self.covering(principal, resource, name))}
