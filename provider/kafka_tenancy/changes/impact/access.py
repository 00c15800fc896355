"""The access to topics, groups and transactional ids that each principal gains or loses in an apply."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import msgspec

from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.kinds.acl import binding_of
from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.authorizer import is_allowed
from kafka_tenancy.model.objects import Kind, ObjectStates, name_of, names_of_kind, object_key, of_kind

_ALL_TENANTS = "*"
_NAMES = {
    "topic": (Kind.TOPIC, Kind.PREFIX),
    "group": (Kind.GROUP, Kind.GROUP_PREFIX),
    "transactional_id": (Kind.TRANSACTIONAL_PREFIX,),
}


class AccessChange(msgspec.Struct, frozen=True, order=True):
    tenant: str
    """The principal's. Empty if it has none."""
    principal: str
    direction: Literal["gains", "loses"]
    resource: str
    owners: list[str]
    """The tenants whose resource it is, or `*` for all."""
    operations: list[str]
    labels: list[str] = []
    """Of the declared topics that it reaches, each as `key=value`."""

    @property
    def crosses_tenants(self) -> bool:
        return not self.tenant or self.owners != [self.tenant]


def _by_principal(states: ObjectStates, principals: set[str]) -> dict[str, list[Binding]]:
    bindings = defaultdict(list)
    for binding in map(Binding.parse, names_of_kind(states, Kind.ACL)):
        if binding.principal in principals or binding.principal == EVERYONE:
            bindings[binding.principal].append(binding)
    return bindings


def _allows(bindings: dict[str, list[Binding]], asked: Binding) -> bool:
    relevant = bindings[asked.principal] + bindings[EVERYONE]
    # Only a rule that is as wide answers for a prefix.
    wide = [each for each in relevant if asked.pattern == "literal" or each.pattern == "prefixed" or each.name == "*"]
    return is_allowed(wide, asked.principal, asked.operation, asked.resource, asked.name, asked.host)


def resource_text(binding: Binding) -> str:
    kind = binding.resource.replace("_", " ")
    if binding.resource == "cluster":
        text = "the cluster"
    elif binding.name == "*":
        text = f"every {kind}"
    else:
        text = f"every {kind} under {binding.name}" if binding.pattern == "prefixed" else f"{kind} {binding.name}"
    return text + (f", from {binding.host}" if binding.host != "*" else "")


class _Owners:
    def __init__(self, states: ObjectStates) -> None:
        self._names = {
            resource: {name_of(item): state.tenant for item, state in of_kind(states, *kinds).items()}
            for resource, kinds in _NAMES.items()
        }
        self._labels = {name_of(item): state.labels for item, state in states.items() if state.labels}

    def labels(self, binding: Binding) -> list[str]:
        return sorted({each for name, own in self._labels.items() if binding.covers("topic", name) for each in own})

    def of(self, binding: Binding) -> list[str]:
        if binding.resource not in self._names or binding.name == "*":
            return [_ALL_TENANTS]
        names = self._names[binding.resource]
        starts = (binding.name[:length] for length in range(len(binding.name), 0, -1))
        if nearest := next((names[start] for start in starts if start in names), None):
            return [nearest]
        return sorted({tenant for name, tenant in names.items() if binding.covers(binding.resource, name)})


def _coming_along(projected: ProjectedState) -> Iterator[Binding]:
    """What the cluster allows already to a principal that is new to its tenant, and that its file does not ask for."""
    before, after = projected.before, projected.after
    arriving = {
        name_of(item): state.tenant
        for item, state in of_kind(projected.request.wanted, Kind.PRINCIPAL).items()
        if item not in before or before[item].tenant != state.tenant
    }
    for item, state in of_kind(after, Kind.ACL).items() if arriving else ():
        binding = binding_of(item)
        if (
            item in before
            and binding.permission == "allow"
            and arriving.get(binding.principal, state.tenant) != state.tenant
        ):
            yield binding


def access_changes(projected: ProjectedState) -> list[AccessChange]:
    """What the authorizer will answer differently. A grant that another one repeats makes no change."""
    changed = {item: Binding.parse(name_of(item)) for item in projected.changed if item.startswith(f"{Kind.ACL} ")}
    along = list(_coming_along(projected))
    if not (changed or along):
        return []
    principals = {binding.principal for binding in changed.values()}
    before, after = (_by_principal(side, principals) for side in (projected.before, projected.after))
    either = projected.before | projected.after
    owners = _Owners(either)
    found: dict[tuple[str, Literal["gains", "loses"], str], list[Binding]] = defaultdict(list)
    for item, binding in changed.items():
        # A denial is told in any case: it may bite on a part of what it covers.
        if binding.permission == "deny" or _allows(before, binding) != _allows(after, binding):
            widens = (item in projected.after) == (binding.permission == "allow")
            found[binding.principal, "gains" if widens else "loses", resource_text(binding)].append(binding)
    for binding in along:
        found[binding.principal, "gains", resource_text(binding)].append(binding)
    return sorted(
        AccessChange(
            holder.tenant if (holder := either.get(object_key(Kind.PRINCIPAL, principal))) else "",
            principal,
            direction,
            resource,
            owners.of(bindings[0]),
            sorted({binding.operation for binding in bindings}),
            owners.labels(bindings[0]),
        )
        for (principal, direction, resource), bindings in found.items()
    )
