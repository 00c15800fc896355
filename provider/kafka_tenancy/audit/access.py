"""The access table: for each topic, prefix, group and so on, what each principal may do there, and by which grants."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import msgspec

from kafka_tenancy.audit.inventory import BindingIndex, Inventory
from kafka_tenancy.audit.sources import BindingOrigin, Sources
from kafka_tenancy.explain.permissions import Permissions
from kafka_tenancy.model.acls import CLUSTER_NAME, EVERYONE, OPERATIONS, Binding
from kafka_tenancy.model.iam_policies import IamResource, IamStatement
from kafka_tenancy.model.names import Name
from kafka_tenancy.plan.iam import statements_for, with_iam

CLUSTER = Name("cluster", CLUSTER_NAME)


class AccessRow(msgspec.Struct, frozen=True, kw_only=True):
    """What one principal may do on a name. The narrowest name's rows hold: a client's own, or else `User:*`'s."""

    resource: str
    name: str
    pattern: Literal["literal", "prefixed"]
    """A wildcard is the empty prefix."""
    owner: str | None
    cost_center: str | None
    labels: tuple[str, ...]
    principal: str
    applications: list[str]
    host: str
    via: Literal["acl", "iam"]
    operations: list[str]
    """The operations left after denials, implied ones included. For IAM, the policy's actions."""
    grants: list[BindingOrigin]
    denials: list[BindingOrigin]


class EndedGrant(msgspec.Struct, frozen=True, kw_only=True):
    principal: str
    resource: str
    name: str
    pattern: str
    grant: BindingOrigin
    on_cluster: bool | None
    """Kafka knows no dates, so its ACL stays until the next apply. None if the cluster was not asked."""
    still_granted: bool
    """Whether another line or another repo gives the same ACL, so that the access does not end."""


def ended_grants(inventory: Inventory, sources: Sources) -> Iterator[EndedGrant]:
    for acl, declared in sorted(sources.declared.items()):
        for source in (each for each in declared if each.ended):
            binding, is_seen = Binding.parse(acl), inventory.observed and not inventory.acls_hidden
            yield EndedGrant(
                principal=binding.principal,
                resource=binding.resource,
                name=binding.name,
                pattern=binding.pattern,
                grant=source,
                on_cluster=binding in (inventory.bindings or ()) if is_seen else None,
                still_granted=not all(each.ended for each in sources.asking_for(acl)),
            )


class AccessTable:
    def __init__(self, inventory: Inventory, sources: Sources) -> None:
        self._inventory, self._sources, observed = inventory, sources, inventory.observed
        traits = observed.survey.traits if observed else None
        is_open = bool(observed and observed.is_open)
        self.permissions = Permissions(inventory.plan.directory, inventory.bindings, is_open, traits)

    @cached_property
    def _policies(self) -> dict[str, list[IamStatement]]:
        plan = self._inventory.plan
        found: dict[str, list[IamStatement]] = defaultdict(list)
        for client in with_iam(plan, plan.directory.all_clients):
            found[client.principal] += statements_for(plan, client)
        return found

    @cached_property
    def _for_policies(self) -> BindingIndex:
        """Policies are written from the catalog's bindings, and from the ledger's on other repos' topics."""
        return BindingIndex(self._inventory.plan.bindings | self._sources.recorded if self._policies else ())

    def names(self) -> list[Name]:
        """Every topic, and every name or prefix at which some principal's access may change."""
        inventory = self._inventory
        found = {Name("topic", topic) for topic in inventory.topics} | {CLUSTER}
        found.update(inventory.index.by_name, self._for_policies.by_name)
        found.update(Name(resource, "", True) for resource in OPERATIONS if resource != "cluster")
        # There is only one cluster, whichever pattern names it.
        named = (name for name in found if name.space != "cluster" or name == CLUSTER)
        return sorted(named, key=lambda name: (name.space != "topic", name))

    def _row(
        self,
        name: Name,
        principal: str,
        host: str,
        operations: list[str],
        sources: list[BindingOrigin],
        is_iam: bool = False,
    ) -> AccessRow:
        owner = self._inventory.owner_of(name)
        return AccessRow(
            resource=name.space,
            name=name.text,
            pattern="prefixed" if name.is_prefix else "literal",
            owner=owner.tenant,
            cost_center=owner.cost_center,
            labels=owner.labels,
            principal=principal,
            applications=self._inventory.applications.get(principal, []),
            host=host,
            via="iam" if is_iam else "acl",
            operations=operations,
            grants=[each for each in sources if not each.acl.startswith("deny")],
            denials=[each for each in sources if each.acl.startswith("deny")],
        )

    def _by_acls(self, name: Name) -> Iterator[AccessRow]:
        inventory, covering = self._inventory, self._inventory.index.covering(name)
        if not covering and (inventory.bindings is None or self.permissions.open_by_default):
            yield self._row(name, EVERYONE, "*", list(OPERATIONS[name.space]), [BindingOrigin(origin="default")])
        granted = {each.principal for each in covering if each.permission == "allow"}
        # A denial matters only to someone whom a grant reaches.
        principals = {each.principal for each in covering} if EVERYONE in granted else granted
        if covering and not granted and self.permissions.open_by_default:
            # Any ACL closes it, and with no row it would seem to be as open as the names around it.
            closing = [source for each in sorted(covering) for source in self._sources.of(str(each))]
            yield self._row(name, EVERYONE, "*", [], closing)
        pattern = "prefixed" if name.is_prefix else "literal"
        for principal in sorted(each for each in principals if not inventory.is_iam(each)):
            for each in self.permissions.on(principal, name.space, name.text, pattern, False):
                if each.bindings:
                    sources = [source for acl in each.bindings for source in self._sources.of(acl)]
                    yield self._row(name, principal, each.host, each.operations, sources)

    def _by_policies(self, name: Name) -> Iterator[AccessRow]:
        covering, scope = self._for_policies.covering(name), IamResource(*name)
        named = {each.principal for each in covering}
        for principal in sorted(self._policies if EVERYONE in named else named & self._policies.keys()):
            actions: dict[str, set[str]] = {"Allow": set(), "Deny": set()}
            for effect, listed, within in self._policies[principal]:
                actions[effect].update(each.partition(":")[2] for each in listed if within.covers(scope))
            if actions["Allow"]:
                acls = (str(each) for each in sorted(covering) if each.principal in (principal, EVERYONE))
                sources = [source for acl in acls for source in self._sources.asking_for(acl)]
                yield self._row(name, principal, "*", sorted(actions["Allow"] - actions["Deny"]), sources, True)

    def on(self, name: Name) -> list[AccessRow]:
        return [*(() if self._inventory.acls_hidden else self._by_acls(name)), *self._by_policies(name)]
