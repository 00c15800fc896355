"""Names that two tenants would share."""

from collections.abc import Iterator

from kafka_tenancy.catalog.environment import RoleBinding
from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.claims.ownership import Owner, Owners, Tenure, namespaces
from kafka_tenancy.model.acls import EVERYONE
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.names import name_in, resource_of
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.topics import collision_form
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules.owners import (
    Declared,
    declared_owners,
    declared_resources,
    declared_topics,
    namespace_under,
    of_tenant,
)
from kafka_tenancy.plan.tenant_clients import TenantClient


def prefixes(plan: Plan) -> Iterator[Finding]:
    owners = declared_owners(plan)
    for name, tenant, place in declared_resources(plan):
        if outer := owners.senior(name, of_tenant(tenant)):
            relation = "is also used as" if outer.name.text == name.text else "lies inside"
            message = (
                f"'{name.text}' {relation} '{outer.name.text}' ({outer.evidence}), so {outer.tenant} and {tenant} "
                f"could reach each other's {name.space.replace('_', ' ')}s. Choose a name outside it."
            )
            yield Finding.error(place, "prefix-overlap", message)


def platform_groups(plan: Plan) -> Iterator[Finding]:
    """A group that the environment gives by its whole name to a client that is no tenant's."""
    known = {EVERYONE, *(client.principal for client in plan.directory.all_clients)}
    owners = Owners(
        Owner(resource_of(binding), Tenure.HELD, "", f"{binding.principal} ({plan.environment.place('acls', index)})")
        for index, written in enumerate(plan.environment.acls)
        if not isinstance(written, RoleBinding)
        for binding in written.bindings()
        if (binding.resource, binding.pattern, binding.permission) == ("group", "literal", "allow")
        and binding.decides("read")
        and binding.name != "*"
        and binding.principal not in known
    )
    for name, tenant, place in declared_resources(plan):
        is_default = any(name.text.startswith(each.text) for each in namespaces(tenant))
        for rival in () if is_default else owners.rivals(name, of_tenant(tenant)):
            yield Finding.error(place, "prefix-overlap", f"{name} is that of {rival.evidence}. Choose another.")


def similar_prefixes(plan: Plan) -> Iterator[Finding]:
    topics = [each for each in declared_resources(plan) if each.name.space == "topic"]
    index = PrefixIndex(Span(collision_form(each.name.text), True, each) for each in topics if each.name.is_prefix)
    for (_, text, is_prefix), tenant, place in topics:
        for outer in (found.owner for found in index.covering(collision_form(text), is_prefix)):
            if outer.tenant != tenant and not text.startswith(outer.name.text):
                message = (
                    f"to Kafka, '.' and '_' are the same in a topic's name, so '{text}' and '{outer.name.text}' "
                    f"({outer.place}) could block each other's topics. Choose another."
                )
                if is_prefix and len(text) == len(outer.name.text):
                    yield Finding.error(place, "name-collision", message)
                else:
                    yield Finding.warning(place, "similar-prefix", message)


def collisions(plan: Plan) -> Iterator[Finding]:
    seen: dict[str, Declared] = {}
    for each in declared_topics(plan):
        if (first := seen.setdefault(collision_form(each.name.text), each)) is not each:
            message = (
                f"to Kafka, '{each.name.text}' is the same topic as '{first.name.text}' ({first.place}). Rename one."
            )
            yield Finding.error(each.place, "name-collision", message)


def applications(plan: Plan) -> Iterator[Finding]:
    by_name: dict[str, TenantClient] = {}
    for client in plan.directory.all_clients:
        if (first := by_name.setdefault(str(client), client)) is not client:
            message = f"an application is named '{client.name}' too ({first.place()}). Rename one."
            yield Finding.error(client.place(), "name-collision", message)
        if client.entry.group and "*" in client.entry.group:
            message = f"'{client.settings.group}' is not one group. Name it without *, or list a prefix in `groups`."
            yield Finding.error(client.place("group"), "prefix-overlap", message)


def group_prefixes(plan: Plan) -> Iterator[Finding]:
    """A prefix over another tenant's default names would shut that tenant out of groups that it has yet to declare."""
    for client in plan.directory.all_clients:
        for group, place in client.groups.items():
            name = name_in("group", group)
            if not name.text:
                message = f"'*' is every tenant's groups. Give a prefix, like '{client.tenant.name}.*'."
                yield Finding.error(place, "prefix-overlap", message)
            elif name.is_prefix and (other := namespace_under(plan, name, client.tenant.name)):
                message = f"'{group}' covers {other.name}, which are for {other.tenant}. Choose a longer prefix."
                yield Finding.error(place, "prefix-overlap", message)


def repeated_prefixes(plan: Plan) -> Iterator[Finding]:
    for tenant in plan.directory.tenants.values():
        for name, topic in tenant.topics.items():
            if not topic.name and (name.startswith(tenant.prefix) or name in plan.directory.topic_owners):
                message = (
                    f"'{name}' looks like a full name, but makes the new topic {tenant.topic_name(name)}. "
                    "Declare only the tenant's own topics, without its prefix."
                )
                yield Finding.warning(tenant.place("topics", name), "repeated-prefix", message)
        for name, place in _short_patterns(plan, tenant):
            if name.startswith(tenant.prefix * 2):
                message = (
                    f"this takes a short name, so it means {name}. Write '{name.removeprefix(tenant.prefix * 2)}'."
                )
                yield Finding.warning(place, "repeated-prefix", message)


def _short_patterns(plan: Plan, tenant: TenantFile) -> Iterator[tuple[str, Place]]:
    """What `creates` and `grants` name, in full, if it is no declared topic."""
    found = [each for client in plan.directory.clients[tenant.name] for each in client.creates.items()]
    found += [
        (tenant.topic_name(pattern), tenant.place("grants", at, "topics", index))
        for at, grant in enumerate(tenant.grants)
        for index, pattern in enumerate(grant.topics)
    ]
    return (each for each in found if each[0] not in plan.directory.topic_owners)


def cost_centers(plan: Plan) -> Iterator[Finding]:
    spellings: dict[str, TenantFile] = {}
    for tenant in plan.directory.tenants.values():
        if (first := spellings.setdefault(tenant.cost_center.casefold(), tenant)).cost_center != tenant.cost_center:
            message = (
                f"'{tenant.cost_center}' differs from '{first.cost_center}' ({first.place('cost_center')}) only in "
                "case, so they are two payers and two client ids. Spell them alike."
            )
            yield Finding.warning(tenant.place("cost_center"), "similar-cost-center", message)


RULES = (
    *(prefixes, platform_groups, group_prefixes, similar_prefixes),
    *(collisions, applications, repeated_prefixes, cost_centers),
)
