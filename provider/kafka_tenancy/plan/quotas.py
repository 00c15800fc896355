"""From tenants' cluster-wide rates to the per-broker limits of Kafka's quota entities."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.model.quotas import ANY_OTHER, CONSUME, PRODUCE, UNLIMITED, Entity, Limits
from kafka_tenancy.plan.directory import Directory
from kafka_tenancy.plan.tenant_clients import TenantClient

_BYTE_KEYS = (PRODUCE, CONSUME)


class QuotaShare(NamedTuple):
    """One tenant's part of one quota value on each broker. Tenants that share an entity add theirs up."""

    entity: Entity
    key: str
    amount: Fraction
    client: TenantClient | None = None
    """Whose part of a byte rate it is."""


def tenant_quota(tenant: TenantFile, environment: Environment) -> Limits:
    """A tenant's cluster-wide quota with the defaults filled in. Empty if it runs in the slow lane."""
    own = tenant.quota.by_key
    return environment.tenant_defaults.by_key | own if own else {}


def entity_of(client: TenantClient, environment: Environment) -> Entity:
    """The entity whose bucket the client's traffic is meant for."""
    if (identity := client.identity or environment.identity) == "user":
        return Entity(user=client.settings.user)
    user = client.settings.user if identity == "user-and-client-id" else None
    return Entity(user, client.settings.client_id)


def client_of(client: TenantClient) -> tuple[str, str]:
    """The user and the client id that brokers see."""
    return client.settings.user, ANY_OTHER if client.goes_by_user else client.settings.client_id


def spread_of(tenant: TenantFile, environment: Environment, client: TenantClient | None = None) -> int:
    own = client.entry.spread if client else None
    return own or tenant.spread or environment.spread or environment.cluster.brokers


def own_entities(tenant: TenantFile, clients: list[TenantClient], environment: Environment) -> list[Entity]:
    """The entities of a tenant that has a quota. Its client id needs no declared application."""
    unnamed = [Entity(client_id=tenant.client_id or tenant.cost_center)] * (environment.identity == "client-id")
    return list(dict.fromkeys(unnamed + [entity_of(client, environment) for client in clients]))


def shares_of(tenant: TenantFile, clients: list[TenantClient], environment: Environment) -> Iterator[QuotaShare]:
    entities = own_entities(tenant, clients, environment)
    for key, limit in tenant_quota(tenant, environment).items():
        amount = Fraction(str(limit))
        users = [client for client in clients if (client.produces if key == PRODUCE else client.consumes)]
        if key not in _BYTE_KEYS:
            yield from (QuotaShare(entity, key, amount) for entity in entities)
        elif users:
            weights = [Fraction(str(client.entry.weight)) for client in users]
            for_each_weight = amount / sum(weights)
            for client, weight in zip(users, weights, strict=True):
                part = for_each_weight * weight / spread_of(tenant, environment, client)
                yield QuotaShare(entity_of(client, environment), key, part, client)
        elif environment.identity == "client-id":
            yield QuotaShare(entities[0], key, amount / spread_of(tenant, environment))


def reserved_by(share: QuotaShare, tenant: TenantFile, environment: Environment) -> Fraction:
    """The cluster-wide byte rate that the share stands for."""
    return share.amount * spread_of(tenant, environment, share.client)


def _pooled(key: str, amounts: list[Fraction]) -> float:
    return math.ceil(sum(amounts)) if key in _BYTE_KEYS else float(max(amounts))


def tenant_limits(
    directory: Directory, environment: Environment, shares: Mapping[str, list[QuotaShare]]
) -> dict[str, dict[Entity, Limits]]:
    """The quotas on each broker, by tenant. An entity that several tenants pool is listed under the first of them."""
    slow_lane = environment.slow_lane.enforced
    holders: dict[Entity, str] = {}
    limits: dict[Entity, Limits] = defaultdict(dict)
    amounts: dict[tuple[Entity, str], list[Fraction]] = defaultdict(list)
    for name, tenant in sorted(directory.tenants.items()):
        if tenant.release or not (quota := tenant_quota(tenant, environment)):
            continue
        for share in shares[name]:
            amounts[share.entity, share.key].append(share.amount)
        for entity in own_entities(tenant, directory.clients[name], environment):
            holders.setdefault(entity, name)
            # Keys resolve one by one, so a key left out would fall to the slow lane. That is right only
            # for a direction whose rate went to the tenant's other applications.
            for key, slow in slow_lane.items():
                limits[entity].setdefault(key, slow if key in quota else UNLIMITED[key])
    for (entity, key), parts in amounts.items():
        limits[entity][key] = _pooled(key, parts)
    by_tenant: dict[str, dict[Entity, Limits]] = {name: {} for name in directory.tenants}
    for entity, name in holders.items():
        by_tenant[name][entity] = limits[entity]
    return {name: _with_users_alone(entities, slow_lane) for name, entities in by_tenant.items()}


def _with_users_alone(limits: dict[Entity, Limits], slow_lane: Limits) -> dict[Entity, Limits]:
    """A user that is fast under one client id is slow under any other, and under none."""
    alone = {Entity(user=entity.user): slow_lane for entity in limits if entity.level == 1}
    return {entity: keys for entity, keys in (alone | limits).items() if keys}
