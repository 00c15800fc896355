"""Entries of a tenant's `acls`, and names that it chooses for its roles, that reach beyond its own names."""

from collections.abc import Iterator

from kafka_tenancy.claims.neighbours import holder_text
from kafka_tenancy.model.acls import Binding, check_binding, user_of
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.names import resource_of
from kafka_tenancy.model.topics import check_prefix
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules.identities import deployers
from kafka_tenancy.plan.rules.owners import namespace_under, of_tenant, resource_owners

_HARMLESS_ON_CLUSTER = ("describe", "describe_configs", "idempotent_write")
_ASK_PLATFORM = "or ask the platform to put it in the environment's acls"


def _written(plan: Plan) -> Iterator[tuple[str, Place, Binding]]:
    for name, tenant in plan.tenants.items():
        own = {client.principal for client in tenant.clients}
        blocks = [(tenant.file.acls, tenant.file.place, "")]
        blocks += [(client.entry.acls, client.place, client.principal) for client in tenant.clients]
        for entries, place, principal in blocks:
            for index, written in enumerate(entries):
                for binding in written.bindings(principal):
                    # A tenant may shut its own applications out of anything.
                    if binding.name and not (binding.permission == "deny" and binding.principal in own):
                        yield name, place("acls", index), binding


def _on_cluster(place: Place, binding: Binding) -> Finding:
    if binding.permission == "allow" and binding.operation in _HARMLESS_ON_CLUSTER:
        message = f"this is about the whole cluster, not the tenant. Remove it, {_ASK_PLATFORM}."
        return Finding.warning(place, "outside-namespace", message)
    message = f"'{binding.operation}' on the cluster affects every tenant. Remove it, {_ASK_PLATFORM}."
    return Finding.error(place, "trespass", message)


def reach(plan: Plan) -> Iterator[Finding]:
    for tenant, place, binding in _written(plan):
        if binding.resource == "cluster":
            yield _on_cluster(place, binding)
            continue
        noun, name, owners = binding.resource.replace("_", " "), resource_of(binding), resource_owners(plan)
        if binding.name == "*":
            yield Finding.error(place, "trespass", f"'*' is every tenant's {noun}s. Name its own, {_ASK_PLATFORM}.")
        elif other := next(owners.rivals(name, of_tenant(tenant)), None):
            holder = holder_text(other.record, other.tenant) if other.record else other.tenant or "the cluster"
            message = (
                f"'{binding.name}' reaches {other.name} of {holder}. "
                "Only the owner can grant or deny that. Narrow it, or move it to the owner's file."
            )
            yield Finding.error(place, "trespass", message)
        elif binding.permission == "deny" and user_of(binding.principal) in deployers(plan):
            message = f"{binding.principal} deploys every tenant, and must not be shut out. Remove this denial."
            yield Finding.error(place, "trespass", message)
        elif not owners.covering(name):
            message = (
                f"'{binding.name}' lies outside the {noun}s of {tenant}, so it may be someone else's. "
                f"Use a name of its own, {_ASK_PLATFORM}."
            )
            yield Finding.warning(place, "outside-namespace", message)


def _chosen(plan: Plan) -> Iterator[tuple[str, Place, Binding]]:
    """The bindings on `transactional_ids`, and on a Streams prefix that no hyphen ends."""
    for client in plan.directory.all_clients:
        is_bare = client.is_streams and "streams-prefix" in client.acl_style
        for binding in client.own_bindings if is_bare or client.transactional_ids else ():
            is_listed = resource_of(binding).pattern in client.transactional_ids
            is_id = is_bare and (binding.name, binding.pattern) == (client.settings.group, "prefixed")
            if binding.operation == "write" and (is_id or (is_listed and binding.resource == "transactional_id")):
                yield client.tenant.name, client.place_of(binding), binding


def chosen_names(plan: Plan) -> Iterator[Finding]:
    for tenant, place, binding in _chosen(plan):
        name = resource_of(binding)
        try:
            check_binding(binding)
            if binding.resource == "topic":
                check_prefix(binding.name)
        except ValueError as error:
            yield Finding.error(place, "binding", f"{str(error).partition('. ')[0]}. Choose another name.")
        if not name.text:
            message = f"'*' is every tenant's transactional ids. Give a prefix, like '{tenant}.*'."
            yield Finding.error(place, "prefix-overlap", message)
        elif other := namespace_under(plan, name, tenant):
            message = f"'{name.pattern}' covers {other.name}, which are for {other.tenant}. Choose a longer prefix."
            yield Finding.error(place, "prefix-overlap", message)


def streams_prefixes(plan: Plan) -> Iterator[Finding]:
    """Streams may delete what lies under its prefix, which must not become a way to delete declared topics."""
    for tenant, place, binding in (each for each in _chosen(plan) if each[2].resource == "topic"):
        file = plan.directory.tenants[tenant]
        under = (name for name in map(file.topic_name, file.topics) if name.startswith(binding.name))
        if topic := next((name for name in under if not name.startswith(f"{binding.name}-")), None):
            message = (
                f"with `streams-prefix`, the application could delete {topic}, since that starts with its id. "
                "Choose another id, or drop that style."
            )
            yield Finding.error(place, "prefix-overlap", message)


RULES = (reach, chosen_names, streams_prefixes)
