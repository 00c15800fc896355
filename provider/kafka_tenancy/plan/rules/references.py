"""Topics and grantees that a tenant names, and that do not exist or are not granted to it."""

import functools
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches

from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.kinds.acl import bindings_in
from kafka_tenancy.model.acls import Operation
from kafka_tenancy.model.authorizer import Authorizer
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.names import covers, name_in, overlap, resource_of
from kafka_tenancy.model.objects import Kind, kind_of, name_of, of_kind
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.topics import check_topic_name
from kafka_tenancy.plan.access import grant_bindings
from kafka_tenancy.plan.desired import Plan, once_per_plan
from kafka_tenancy.plan.directory import grants_of
from kafka_tenancy.plan.tenant_clients import TenantClient, TopicReference

_ONLY_IF_MANAGED = ("partitions", "replication_factor", "retention", "config", "labels", "deletable", "adopt")


def _operation(use: TopicReference) -> Operation:
    return "write" if use.access == "write" else "read"


def _ask(client: TenantClient, use: TopicReference) -> str:
    key = "writers" if use.access == "write" else "readers"
    return f"add {client} to " + (f"the {key} of that prefix under `grants`" if "*" in use.topic else f"its {key}")


def _local_twin(plan: Plan, name: str) -> str:
    """The end of a message, if the name starts much like a tenant of this catalog."""
    close = _similar_tenants(plan)(re.split("[./]", name)[0])
    return (
        f" Or did you mean this catalog's {close[0]}? Write {close[0]}.<topic> or {close[0]}/<application>."
        if close
        else ""
    )


@once_per_plan
def _similar_tenants(plan: Plan) -> Callable[[str], list[str]]:
    return functools.cache(lambda start: get_close_matches(start, plan.directory.tenants, 1, cutoff=0.75))


@once_per_plan
def _recorded(plan: Plan) -> PrefixIndex[int]:
    """The position in the ledger of the record that has each topic and prefix."""
    return PrefixIndex(
        Span(name_of(item), kind_of(item) is Kind.PREFIX, at)
        for at, record in enumerate(plan.directory.ledger or ())
        for item in of_kind(record.wanted, Kind.TOPIC, Kind.PREFIX)
    )


@once_per_plan
def _recorded_access(plan: Plan) -> Callable[[int], Authorizer]:
    ledger = plan.directory.ledger or ()
    return functools.cache(lambda at: Authorizer(bindings_in(ledger[at].wanted)))


def _allows(authorizer: Authorizer, client: TenantClient, use: TopicReference) -> bool:
    """A pattern is asked about as a name, which only a binding that is as wide can match."""
    found = authorizer.deciding(client.principal, _operation(use), "topic", use.topic)
    return any(binding.permission == "allow" for binding in found)


def _elsewhere(plan: Plan, client: TenantClient, use: TopicReference) -> Iterator[Finding]:
    """A topic or a pattern under no prefix of this catalog."""
    own, name = client.tenant, name_in("topic", use.topic)
    if spans := _recorded(plan).covering(name.text, name.is_prefix):
        if _allows(_recorded_access(plan)(spans[-1].owner), client, use):
            return
        if name.is_prefix or not spans[-1].is_prefix:
            holder = (plan.directory.ledger or ())[spans[-1].owner].claimant
            message = f"'{use.topic}' is not granted yet. Ask {holder} to {_ask(client, use)}."
            yield Finding.warning(use.place, "other-repo", message)
            return
    if name.is_prefix and any(covers(each, use.topic) for each in own.creates if each != "*"):
        message = f"this is a full name, since nothing of {own.name} falls under it. Write '{own.prefix}{use.topic}'."
        yield Finding.error(use.place, "unknown-topic", message)
    elif name.is_prefix and (inner := next(plan.directory.prefixes.under(name.text), None)):
        if not _allows(plan.authorizer, client, use):
            message = f"'{use.topic}' is wider than the prefix of {inner.owner}. Narrow it, like '{inner.name}*'."
            yield Finding.error(use.place, "no-grant", message)
    elif not re.search("[._-]", use.topic) or get_close_matches(use.topic, own.topics, cutoff=0.85):
        message = f"{own.name} declares no topic '{use.topic}'. {nearest(use.topic, own.topics)}"
        yield Finding.error(use.place, "unknown-topic", message)
    elif use.topic.partition(".")[0] not in plan.catalog.unreadable:
        where = "this catalog" if plan.directory.ledger is None else "this catalog or the ledger"
        message = f"'{use.topic}' is not in {where}. If another repo owns it, ask them to {_ask(client, use)}."
        message += _local_twin(plan, use.topic)
        yield Finding.warning(use.place, "other-repo", message)


def _unknown(owner: TenantFile, topic: str, place: Place) -> Finding:
    message = f"{owner.name} declares no topic '{topic}'. {nearest(topic, map(owner.topic_name, owner.topics))}"
    return Finding.error(place, "unknown-topic", message)


def _has_any(plan: Plan, owner: TenantFile, pattern: str) -> bool:
    """Whether the owner's file speaks of any topic under the prefix."""
    short = (*owner.named_topics, *(each for grant in owner.grants for each in grant.topics))
    clients = plan.directory.clients[owner.name]
    own = (resource_of(each).pattern for client in clients for each in client.own_bindings if each.resource == "topic")
    return any(overlap(pattern, each) for each in (*map(owner.topic_name, short), *own))


def undeclared(plan: Plan) -> Iterator[Finding]:
    directory = plan.directory
    for client in directory.all_clients:
        for use in client.uses:
            if owner := directory.owner_of(use.topic):
                if use.topic.endswith("*") and not _has_any(plan, owner, use.topic):
                    message = f"{owner.name} declares and creates no topic under '{use.topic}'. Check the spelling."
                    yield Finding.warning(use.place, "empty-prefix", message)
            elif name := directory.prefixes.owner_of(use.topic):
                yield _unknown(directory.tenants[name], use.topic, use.place)
            else:
                yield from _elsewhere(plan, client, use)


def granted_topics(plan: Plan) -> Iterator[Finding]:
    for tenant in plan.directory.tenants.values():
        for at, grant in enumerate(tenant.grants):
            for index, topic in enumerate(map(tenant.topic_name, grant.topics)):
                if plan.directory.owner_of(topic) is not tenant:
                    yield _unknown(tenant, topic, tenant.place("grants", at, "topics", index))
            if grant.until and grant.until < plan.context.today:
                message = f"this ended on {grant.until}, so it gives no access. Remove or extend it."
                yield Finding.warning(tenant.place("grants", at, "until"), "grant-ended", message)


def _ungranted(plan: Plan, client: TenantClient, use: TopicReference, owner: TenantFile) -> Finding:
    """A grant that has ended is no error, since that would stop the very run that takes the access away."""
    for grant in filter(plan.directory.has_ended, grants_of(owner)):
        if _allows(Authorizer(grant_bindings([grant], plan.directory)), client, use):
            message = f"{owner.name} granted '{use.topic}' until {grant.until}. Remove it, or ask for more time."
            return Finding.warning(use.place, "grant-ended", message)
    message = f"{owner.name} has not granted '{use.topic}'. In {owner.document.file}, {_ask(client, use)}."
    return Finding.error(use.place, "no-grant", message)


def access(plan: Plan) -> Iterator[Finding]:
    """A binding that a tenant writes for itself on another's topic is left to `trespass`."""
    authorizer = plan.authorizer
    for client in plan.directory.all_clients:
        for use in client.uses:
            found = authorizer.deciding(client.principal, _operation(use), "topic", use.topic)
            owner = plan.directory.owner_of(use.topic)
            if owner and not any(binding.permission == "allow" for binding in found):
                yield _ungranted(plan, client, use, owner)
            for denial in (binding for binding in found if binding.permission == "deny" and binding.host == "*"):
                message = f"`{denial}` wins over any grant, so {client} cannot use '{use.topic}'. Narrow that denial."
                yield Finding.warning(use.place, "denied", message)


def grantees(plan: Plan) -> Iterator[Finding]:
    directory = plan.directory
    principals = {client.principal for client in directory.all_clients}

    @functools.cache
    def hint(grantee: str) -> str:
        name = grantee.partition("/")[0]
        return nearest(grantee, map(str, directory.clients[name]) if name in directory.clients else directory.tenants)

    for grant in (grant for tenant in directory.tenants.values() for grant in directory.grants_in_force(tenant)):
        name = grant.grantee.partition("/")[0]
        named_after = re.fullmatch(r"User:([^.]+)\.(.+)", grant.grantee)
        if name in plan.catalog.unreadable:
            continue
        if directory.is_foreign(grant.grantee) and directory.ledger is None:
            message = f"'{name}' is not in this catalog. A preview will look for it in the cluster's ledger."
            message += _local_twin(plan, grant.grantee)
            yield Finding.warning(grant.place, "other-repo", message)
        elif not directory.principals(grant.grantee):
            message = f"there is no '{grant.grantee}' to grant to. {hint(grant.grantee)}"
            yield Finding.error(grant.place, "unknown-grantee", message)
        elif named_after and named_after[1] in directory.tenants and grant.grantee not in principals:
            message = f"no application of {named_after[1]} is {grant.grantee}. {hint('/'.join(named_after.groups()))}"
            yield Finding.warning(grant.place, "unknown-principal", message)


def unmanaged_topics(plan: Plan) -> Iterator[Finding]:
    for tenant in plan.directory.tenants.values():
        for key in tenant.unmanaged:
            name, place = tenant.topic_name(key), tenant.place("topics", key)
            try:
                check_topic_name(name)
            except ValueError as error:
                yield Finding.error(place, "topic-name", f"{error}.")
            if not name.startswith(tenant.prefix):
                message = (
                    f"'{name}' lies outside the prefix of {tenant.name} and is not managed, so another repo could "
                    "take the name. Manage it, or use a name under the prefix."
                )
                yield Finding.warning(place, "outside-namespace", message)
            for setting in _ONLY_IF_MANAGED:
                if tenant.document.line_in(tenant.environment, ("topics", key, setting)):
                    message = f"'{setting}' has no effect, since `managed` is false. Remove it."
                    yield Finding.warning(tenant.place("topics", key, setting), "no-effect", message)


RULES = (unmanaged_topics, undeclared, granted_topics, access, grantees)
