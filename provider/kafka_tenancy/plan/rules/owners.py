"""Indexes the owner of each name from the catalog's files and, if it has been read, the ledger."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from kafka_tenancy.claims.ownership import IsOwn, Owner, Owners, Tenure, declared_by, namespaces
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.names import Name, resource_of
from kafka_tenancy.model.topics import RESERVED_TOPICS
from kafka_tenancy.plan.desired import Plan, once_per_plan


class Declared(NamedTuple):
    """A name that a tenant's file declares, and the line that does."""

    name: Name
    tenant: str
    place: Place

    @property
    def owner(self) -> Owner:
        return Owner(self.name, Tenure.HELD, self.tenant, str(self.place))


def of_tenant(tenant: str) -> IsOwn:
    return lambda owner: owner.tenant == tenant


@once_per_plan
def declared_topics(plan: Plan) -> list[Declared]:
    found = [
        Declared(Name("topic", tenant.topic_name(name)), tenant.name, tenant.place("topics", name))
        for tenant in plan.directory.tenants.values()
        for name in tenant.named_topics
    ]
    return found + [
        Declared(Name("topic", name), client.tenant.name, client.place())
        for client in plan.directory.all_clients
        if isinstance(client.settings, Worker)
        for name in client.settings.topics_to_create
    ]


@once_per_plan
def declared_resources(plan: Plan) -> list[Declared]:
    """Topics, groups and transactional ids. A topic under its own tenant's prefix is left to that prefix."""
    tenants = plan.directory.tenants
    found = list(declared_topics(plan))
    for client in plan.directory.all_clients:
        places = {
            Name(each.resource, each.name, each.pattern == "prefixed"): client.place_of(each)
            for each in client.own_bindings
            if each.resource != "topic" or each.pattern == "prefixed"
        }
        found += (Declared(name, client.tenant.name, place) for name, place in sorted(places.items()))
    return [
        *(Declared(Name("topic", each.prefix, True), name, each.place("prefix")) for name, each in tenants.items()),
        *(
            each
            for each in found
            if each.name.space != "topic" or not each.name.text.startswith(tenants[each.tenant].prefix)
        ),
    ]


@once_per_plan
def declared_owners(plan: Plan) -> Owners:
    return Owners(each.owner for each in declared_resources(plan))


def _namespaces(plan: Plan) -> Iterator[Owner]:
    tenants = plan.directory.tenants
    named = {name: tenant for tenant in tenants for name in namespaces(tenant)}
    # A tenant chooses its prefix, so that cannot take what goes by another tenant's name.
    prefixed = {
        Name(space, file.prefix, True): tenant
        for tenant, file in tenants.items()
        for space in ("group", "transactional_id")
    }
    return (Owner(name, Tenure.NAMESPACE, tenant) for name, tenant in (prefixed | named).items())


@once_per_plan
def resource_owners(plan: Plan) -> Owners:
    """The owners against which an entry of `acls` is judged. An owner with no tenant is the cluster itself."""
    others = (
        owner
        for record in plan.context.ledger or ()
        for owner in declared_by(record.wanted.items(), record)
        if owner.tenant and owner.tenant not in plan.directory.tenants
    )
    reserved = (Owner(Name("topic", name), Tenure.HELD) for name in RESERVED_TOPICS)
    return Owners([*(each.owner for each in declared_resources(plan)), *reserved, *_namespaces(plan), *others])


def is_within(plan: Plan, binding: Binding, tenant: str) -> bool:
    """Whether all that a binding covers is the tenant's."""
    owners, name, is_own = resource_owners(plan), resource_of(binding), of_tenant(tenant)
    return bool(owners.covering(name)) and not any(owners.rivals(name, is_own))


def namespace_under(plan: Plan, prefix: Name, tenant: str) -> Owner | None:
    """Another tenant's default names that this name is, or covers."""
    owners = resource_owners(plan)
    equal = (each for level in owners.covering(prefix) for each in level if each.name == prefix)
    under = chain(equal, owners.under(prefix))
    return next((each for each in under if each.tenure is Tenure.NAMESPACE and each.tenant != tenant), None)
