"""Values that Kafka would refuse, or accept and never apply."""

from collections.abc import Callable, Iterator
from typing import ParamSpec

from kafka_tenancy.model.acls import check_binding, check_group
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.hosts import normal_host
from kafka_tenancy.model.principals import check_principal, check_scram_user
from kafka_tenancy.model.quotas import Entity, check_quota
from kafka_tenancy.model.topics import check_label, check_prefix, check_topic_name
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.directory import grants_of
from kafka_tenancy.plan.quotas import entity_of
from kafka_tenancy.plan.tenant_clients import TenantClient

P = ParamSpec("P")


def _checked(place: Place, rule: str, check: Callable[P, None], *args: P.args, **kwargs: P.kwargs) -> Iterator[Finding]:
    try:
        check(*args, **kwargs)
    except ValueError as error:
        yield Finding.error(place, rule, f"{error}.")


def topics(plan: Plan) -> Iterator[Finding]:
    brokers = plan.environment.cluster.brokers
    too_many = f"needs more brokers than the {brokers} of {plan.environment.name}. Lower it there."
    if (factor := plan.environment.cluster.replication_factor or 0) > brokers:
        place = plan.environment.place("cluster", "replication_factor")
        yield Finding.error(place, "replication-factor", f"replication factor {factor} {too_many}")
    for tenant in plan.directory.tenants.values():
        yield from _checked(tenant.place("prefix"), "topic-name", check_prefix, tenant.prefix)
        for name, topic in tenant.topics.items():
            yield from _checked(tenant.place("topics", name), "topic-name", check_topic_name, tenant.topic_name(name))
            if (factor := topic.replication_factor or 0) > brokers:
                place = tenant.place("topics", name, "replication_factor")
                yield Finding.error(place, "replication-factor", f"replication factor {factor} {too_many}")
            for key, value in topic.labels.items():
                yield from _checked(tenant.place("topics", name, "labels", key), "label", check_label, key, value)
            if topic.retention is not None and "retention.ms" in topic.config:
                place = tenant.place("topics", name, "config", "retention.ms")
                yield Finding.error(place, "retention-twice", "retention sets this too. Keep one of them.")


def bindings(plan: Plan) -> Iterator[Finding]:
    blocks = [(plan.environment.acls, plan.environment.place, "")]
    blocks += [(tenant.acls, tenant.place, "") for tenant in plan.directory.tenants.values()]
    blocks += [(client.entry.acls, client.place, client.principal) for client in plan.directory.all_clients]
    for entries, place, principal in blocks:
        for index, written in enumerate(entries):
            for binding in written.bindings(principal):
                yield from _checked(place("acls", index), "binding", check_binding, binding)


def own_names(plan: Plan) -> Iterator[Finding]:
    for client in plan.directory.all_clients:
        for pattern, place in client.creates.items():
            yield from _checked(place, "topic-name", check_topic_name, pattern.removesuffix("*"))
        for pattern in client.framework_topics:
            yield from _checked(client.place("framework"), "topic-name", check_topic_name, pattern.removesuffix("*"))
        for group in getattr(client.entry, "groups", None) or ():
            yield from _checked(client.groups[group], "binding", check_group, group)


def identities(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    for client in plan.directory.all_clients:
        if client.derives_client_ids and client.entry.identity not in (None, "user"):
            message = f"{client} derives its client ids, so only a quota on its user reaches it. Remove this."
            yield Finding.error(client.place("identity"), "identity", message)
        elif client.entry.identity == "client-id" != environment.identity:
            message = (
                f"{environment.name} ties quotas to logins, and anyone could send this client id. "
                "Remove this, or move it under the environments that go by client id."
            )
            yield Finding.error(client.place("identity"), "identity", message)


def principals(plan: Plan) -> Iterator[Finding]:
    for tenant in plan.directory.tenants.values():
        for grant in grants_of(tenant):
            if ":" in grant.grantee:
                yield from _checked(grant.place, "binding", check_principal, grant.grantee)
    for client in plan.directory.all_clients:
        if client.entry.principal:
            yield from _checked(client.place("principal"), "binding", check_principal, client.principal)
            if client.settings.mechanism:
                yield from _checked(client.place("principal"), "password", check_scram_user, client.settings.user)


def disabled_topics(plan: Plan) -> Iterator[Finding]:
    for client in plan.directory.all_clients:
        for use in client.uses if client.tenant.disabled else ():
            if ("topics", use.topic.removeprefix(client.tenant.prefix)) in client.tenant.disabled:
                message = (
                    f"'{use.topic}' has `enabled: false` in {plan.environment.name}. "
                    f"Give {client} a list without it there, or `enabled: false` too."
                )
                yield Finding.error(use.place, "unknown-topic", message)


def quotas(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    holders: dict[str, Place] = {}
    for tenant in plan.tenants.values():
        file = tenant.file
        places = {
            str(entity_of(client, environment)): client.place("client_id")
            for client in tenant.clients
            if client.entry.client_id
        }
        for text, limits in tenant.quota.limits.items():
            holders[text] = places.get(text, file.place("client_id" if file.client_id else "cost_center"))
            yield from _checked(holders[text], "quota", check_quota, Entity.parse(text), limits)
    for entity, limits, place in plan.platform_quotas:
        yield from _checked(place, "quota", check_quota, entity, limits)
        # Two spellings of one address are two entities to the controller, and one to a broker.
        text = str(Entity(ip=normal_host(entity.ip)) if isinstance(entity.ip, str) else entity)
        if first := holders.get(text):
            yield Finding.error(place, "quota-twice", f"'{entity}' gets a quota at {first} too. Keep one.")
        holders[text] = place
    for index, quota in enumerate(environment.quotas):
        if (quota.user and quota.default_user) or (quota.client_id and quota.default_client_id):
            message = "a quota is for one name or for the default, not both. Make two quotas."
            yield Finding.error(environment.place("quotas", index), "quota", message)


def spreads(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    stated = [(environment.spread, environment.place)]
    stated += [(tenant.spread, tenant.place) for tenant in plan.directory.tenants.values()]
    stated += [(client.entry.spread, client.place) for client in plan.directory.all_clients]
    for spread, place in stated:
        if spread and spread > environment.cluster.brokers:
            message = (
                f"traffic cannot reach {spread} brokers in {environment.name}, which has "
                f"{environment.cluster.brokers}. Lower it there."
            )
            yield Finding.error(place("spread"), "spread", message)


def exceptions(plan: Plan) -> Iterator[Finding]:
    for index, exception in enumerate(plan.environment.slow_lane.exceptions):
        if exception.until < plan.context.today:
            place = plan.environment.place("slow_lane", "exceptions", index, "until")
            message = f"this ended on {exception.until}, so its client is in the slow lane. Remove or extend it."
            yield Finding.warning(place, "exception-ended", message)


def connectors(plan: Plan) -> Iterator[Finding]:
    for client in plan.directory.all_clients:
        if isinstance(client.settings, Worker):
            for topic in client.settings.internal_topics.values():
                yield from _checked(client.place(), "topic-name", check_topic_name, topic)
            yield from _connectors_of(client)


def _connectors_of(client: TenantClient) -> Iterator[Finding]:
    names: set[str] = set()
    for role, name, connector in client.connectors():
        place = client.place(role, name)
        if not (connector.topics or connector.creates):
            yield Finding.error(place, "connector", f"'{name}' has no topics. List them.")
        if name in names:
            yield Finding.error(place, "connector", f"two connectors are named '{name}'. Rename one.")
        if connector.origin and (key := connector.origin.missing_key):
            yield Finding.error(client.place(role, name, "from"), "connector", f"'from' needs '{key}'. Add it.")
        names.add(name)


RULES = (
    *(topics, bindings, own_names, identities, principals, disabled_topics),
    *(quotas, spreads, exceptions, connectors),
)
