"""Who may do what on the cluster, in the terms that roles have."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from kafka_tenancy.importing.entries import binding_problem
from kafka_tenancy.importing.taken import Taken
from kafka_tenancy.kinds.acl import acl_key
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.names import resource_of
from kafka_tenancy.model.survey import Survey

Operations = dict[str, set[str]]
"""The allowed operations, by name or pattern."""

_RUNS_THE_CLUSTER = ("all", "alter", "alter_configs", "cluster_action")


@dataclass
class PrincipalAccess:
    """One principal's bindings."""

    principal: str
    bindings: set[Binding] = field(default_factory=set)

    @cached_property
    def _plain(self) -> dict[str, Operations]:
        found: dict[str, Operations] = defaultdict(dict)
        for each in sorted(self.bindings):
            if (each.permission, each.host) == ("allow", "*") and each.name != "*":
                found[each.resource].setdefault(resource_of(each).pattern, set()).add(each.operation)
        return found

    def on(self, resource: str) -> Operations:
        """What a role could give: allowed from any host, and not on `*`."""
        return self._plain[resource]

    def names(self, resource: str, *operations: str) -> Iterator[str]:
        """The names and patterns on which the principal has one of these operations, or `all`."""
        return (name for name, allowed in self.on(resource).items() if not allowed.isdisjoint(("all", *operations)))

    @cached_property
    def is_operator(self) -> bool:
        """Whether it is a broker or an administrator, whose login must not become a tenant's."""
        return any(
            each.resource == "cluster" and each.permission == "allow" and each.operation in _RUNS_THE_CLUSTER
            for each in self.bindings
        )


def free_access(survey: Survey, taken: Taken) -> dict[str, PrincipalAccess]:
    """By principal, the bindings that a catalog can declare and that none has yet. Users with none are included."""
    found = {f"User:{user}": PrincipalAccess(f"User:{user}") for user, _ in survey.credentials}
    connection = taken.plan.context.connection
    login = f"User:{connection.user}" if connection else None
    for binding in (survey.acls or ()) if taken.plan.environment.cluster.authorizer else ():
        if binding.principal != login and acl_key(binding) not in taken and not binding_problem(binding, survey.traits):
            found.setdefault(binding.principal, PrincipalAccess(binding.principal)).bindings.add(binding)
    return dict(sorted(found.items()))
