"""The file and line that ask for each object of a stack, so that a refusal can point there."""

from collections.abc import Iterable, Iterator

from kafka_tenancy.kinds.acl import acl_key
from kafka_tenancy.kinds.credential import credential_key
from kafka_tenancy.kinds.group_setting import group_setting_key
from kafka_tenancy.kinds.quota import quota_key
from kafka_tenancy.kinds.setting import setting_key
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.objects import IDENTITY, Kind, ObjectKey, object_key
from kafka_tenancy.model.quotas import CLIENT_KEYS, broker_limit_key
from kafka_tenancy.plan.access import grant_bindings
from kafka_tenancy.plan.desired import Plan, TenantPlan
from kafka_tenancy.plan.quotas import entity_of
from kafka_tenancy.plan.tenant_clients import TenantClient

Places = Iterator[tuple[ObjectKey, Place]]

_NAMED_BY = {
    "group": [Kind.GROUP, Kind.GROUP_PREFIX],
    "transactional_id": [Kind.TRANSACTIONAL_PREFIX],
    "topic": [Kind.PREFIX],
}
_WRITTEN_AS = {key: name for name, key in CLIENT_KEYS.items()}


def _topics(tenant: TenantPlan) -> Places:
    file = tenant.file
    yield object_key(Kind.PREFIX, file.prefix), file.place("prefix")
    for short_name, entry in file.topics.items():
        name = file.topic_name(short_name)
        yield topic_key(name), file.place("topics", short_name, "partitions")
        for key in entry.settings:
            yield setting_key(name, key), file.setting_place(short_name, key)


def _written_access(tenant: TenantPlan, plan: Plan) -> Places:
    for index, written in enumerate(tenant.file.acls):
        for binding in written.bindings():
            yield acl_key(binding), tenant.file.place("acls", index)
    for client in tenant.clients:
        for index, written in enumerate(client.entry.acls):
            for binding in written.bindings(client.principal):
                yield acl_key(binding), client.place("acls", index)
    for grant in plan.directory.grants_in_force(tenant.file):
        yield from ((acl_key(binding), grant.place) for binding in grant_bindings([grant], plan.directory))


def _client(client: TenantClient, tenant: TenantPlan) -> Places:
    yield object_key(Kind.PRINCIPAL, client.principal), client.place("principal")
    login = client.place("principal" if client.entry.principal else "password")
    for mechanism in tenant.tenant.credentials.get(client.settings.user, ()):
        yield credential_key(client.settings.user, mechanism), login
    for name, topic in (client.settings.topics_to_create if isinstance(client.settings, Worker) else {}).items():
        yield topic_key(name), client.place()
        yield from ((setting_key(name, key), client.place()) for key in topic.config)
    for key in client.group_config:
        yield group_setting_key(client.settings.group, key), client.place("group_config", key)
    for use in client.uses:
        yield from ((acl_key(binding), use.place) for binding in client.needs_for(use))
    for binding in client.own_bindings:
        yield acl_key(binding), client.place_of(binding)
        for kind in _NAMED_BY[binding.resource]:
            yield object_key(kind, binding.name), client.place_of(binding)


def _quotas(tenant: TenantPlan, plan: Plan) -> Places:
    own_ids = {
        str(entity_of(client, plan.environment)): client.place("client_id")
        for client in tenant.clients
        if client.entry.client_id and not client.goes_by_user
    }
    for entity, limits in tenant.quota.limits.items():
        for key in limits:
            yield quota_key(entity, key), own_ids.get(entity) or tenant.file.place("quota", _WRITTEN_AS[key])


def _of_tenant(tenant: TenantPlan, plan: Plan) -> dict[ObjectKey, Place]:
    of_clients = (each for client in tenant.clients for each in _client(client, tenant))
    # Reversed, so that the first line which asks for an object is the one that stays.
    found = dict(reversed([*_topics(tenant), *_written_access(tenant, plan), *of_clients, *_quotas(tenant, plan)]))
    whole_file = tenant.file.place()
    return {item: found.get(item, whole_file) for item in tenant.states}


def _platform(plan: Plan) -> Places:
    environment = plan.environment
    yield IDENTITY, environment.place("identity")
    for entity, limits, place in plan.platform_quotas:
        yield from ((quota_key(entity, key), place) for key in limits)
    yield object_key(Kind.BROKER_LIMIT, broker_limit_key()), environment.place("connections", "rate_per_broker")
    for listener in environment.connections.listeners:
        place = environment.place("connections", "listeners", listener)
        yield object_key(Kind.BROKER_LIMIT, broker_limit_key(listener)), place
    for index, written in enumerate(environment.acls):
        yield from ((acl_key(binding), environment.place("acls", index)) for binding in written.bindings())


def places_of(tenants: Iterable[TenantPlan], plan: Plan) -> dict[ObjectKey, Place]:
    """Covers these tenants' objects and the platform's. An object with no line of its own gets its tenant's file."""
    places = dict(_platform(plan))
    for tenant in tenants:
        places |= _of_tenant(tenant, plan)
    return places
