"""Decides which tenant gets each group, transactional id and Streams prefix, since only one can have it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from kafka_tenancy.claims.ownership import Owner, Owners, Tenure, namespaces
from kafka_tenancy.importing.access import PrincipalAccess
from kafka_tenancy.importing.principal_owners import Namespace
from kafka_tenancy.importing.streams import StreamsApplication
from kafka_tenancy.importing.taken import Taken
from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.names import Name, name_in
from kafka_tenancy.plan.rules.owners import resource_owners


def _overlapping(owners: Owners, name: Name) -> Iterator[Owner]:
    return chain(*owners.covering(name), owners.under(name))


class OwnNames:
    def __init__(
        self,
        spaces: Sequence[Namespace],
        access: Mapping[str, PrincipalAccess],
        tenants: Mapping[str, str],
        streams: Mapping[str, StreamsApplication],
        taken: Taken,
    ) -> None:
        """`tenants` has the tenant of each principal that becomes an application."""
        self._taken, self._before = taken, resource_owners(taken.plan)
        self._spaces = Owners(owner for each in spaces for owner in self._of_namespace(each))
        asked: set[Owner] = set()
        platform: list[Binding] = []
        for principal, each in access.items():
            if tenant := tenants.get(principal):
                names = [name_in("group", group) for group in each.names("group", "read")]
                names += (name_in("transactional_id", name) for name in each.names("transactional_id", "write"))
                names += [name_in("topic", streams[principal].topics)] if principal in streams else []
                asked |= {Owner(name, Tenure.HELD, tenant) for name in names}
            elif principal != EVERYONE:
                platform += (x for x in each.bindings if x.resource == "group" and x.permission == "allow")
        platform += (binding for written in taken.plan.environment.acls for binding in written.bindings())
        # The groups of a client that is no tenant's go to the environment file, where no tenant may have them.
        self._platform = Owners(
            Owner(Name("group", each.name), Tenure.HELD)
            for each in platform
            if (each.resource, each.pattern) == ("group", "literal")
            and each.decides("read")
            and each.principal != EVERYONE
            and each.principal not in tenants
        )
        ranks = {each: self._rank(each) for each in asked if self._is_free(each.name, each.tenant)}
        rivals = Owners(ranks)
        self._given = {
            (owner.tenant, owner.name)
            for owner, rank in ranks.items()
            if all(each.tenant == owner.tenant or ranks[each] > rank for each in _overlapping(rivals, owner.name))
        }

    @staticmethod
    def _of_namespace(space: Namespace) -> Iterator[Owner]:
        defaults = [*namespaces(space.tenant), *(Name(x, space.prefix, True) for x in ("group", "transactional_id"))]
        yield from (Owner(name, Tenure.NAMESPACE, space.tenant) for name in defaults)
        topics = [Name("topic", space.prefix, True), *(Name("topic", name) for name in space.keys)]
        yield from (Owner(name, Tenure.HELD, space.tenant) for name in topics)

    def _is_free(self, name: Name, tenant: str) -> bool:
        if name.space == "topic" and any(self._taken.topics.touched_by(name.text, True)):
            return False
        for other in chain(_overlapping(self._spaces, name), _overlapping(self._before, name)):
            is_covered = name.is_prefix and other.name.text.startswith(name.text)
            if other.tenant != tenant and (other.tenure is Tenure.HELD or is_covered):
                return False
        is_default = any(name.text.startswith(each.text) for each in namespaces(tenant))
        return is_default or not any(_overlapping(self._platform, name))

    def _rank(self, owner: Owner) -> tuple[bool, int, str]:
        """The tenant after which it is named comes first, and then the narrower name."""
        is_named_after = any(each.tenant == owner.tenant for each in chain(*self._spaces.covering(owner.name)))
        return not is_named_after, -len(owner.name.text), owner.tenant

    def may_have(self, tenant: str, resource: str, pattern: str) -> bool:
        return (tenant, name_in(resource, pattern)) in self._given
