"""The quota that a client gets for each key, and all the quotas of a cluster as rows."""

from collections.abc import Iterator, Mapping

import msgspec

from kafka_tenancy.explain.origins import Origin, origins_of
from kafka_tenancy.model.quotas import (
    ANY_OTHER,
    CLIENT_KEYS,
    CONSUME,
    DEFAULT,
    PRODUCE,
    Entity,
    EntityName,
    Limits,
    matches,
)
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.quotas import client_of, entity_of, tenant_quota

Quotas = Mapping[Entity, Limits]


class Limit(msgspec.Struct, frozen=True, kw_only=True):
    """The value of one quota key for one entity, on each broker."""

    entity: str
    level: int | None
    key: str
    value: float
    source: str
    """The part of the catalog that sets it, or `foreign` if the catalog does not."""
    place: str | None = None
    catalog_value: float | None = None
    tenants: list[str] = []
    cost_centers: list[str] = []


class Winner(Limit, frozen=True, kw_only=True):
    """The limit that Kafka applies to a client, with the limits of lower precedence that it hides."""

    hides: list[Limit]
    bucket: list[str]
    """What clients must have in common to share this quota: `user`, `client_id` or both."""
    shared_with: list[str]
    """The catalog's applications in that bucket."""


class LimitRow(Limit, frozen=True, kw_only=True):
    """A limit as the `quotas` command lists it."""

    environment: str
    user: str | None
    client_id: str | None
    ip: str | None


def _limit(entity: Entity, key: str, value: float, origin: Origin | None) -> Limit:
    def plain(number: float) -> float:
        return int(number) if float(number).is_integer() else number

    limit = Limit(entity=str(entity), level=entity.level, key=key, value=plain(value), source="foreign")
    if origin is None:
        return limit
    return msgspec.structs.replace(
        limit,
        source=origin.source,
        place=origin.place,
        catalog_value=plain(origin.value),
        tenants=origin.tenants,
        cost_centers=origin.cost_centers,
    )


def _bucket_of(winner: Entity, user: str, client_id: str) -> Entity:
    """The user and client id by which Kafka meters a client. A default quota meters each name separately."""
    return Entity(user if winner.user else None, client_id if winner.client_id else None)


def _sharing(plan: Plan, quotas: Quotas, key: str, bucket: Entity) -> Iterator[str]:
    for tenant_client in plan.directory.all_clients:
        client = client_of(tenant_client)
        if {PRODUCE: tenant_client.produces, CONSUME: tenant_client.consumes}.get(key, True):
            for winner in matches(quotas, *client, key)[:1]:
                if _bucket_of(winner, *client) == bucket and ANY_OTHER not in bucket:
                    yield str(tenant_client)


def resolve(plan: Plan, quotas: Quotas, user: str, client_id: str) -> dict[str, Winner | None]:
    """The limit that applies to a client, by Kafka's quota key. None where nothing limits it."""
    origins = origins_of(plan)

    def winner(key: str) -> Winner | None:
        if not (entities := matches(quotas, user, client_id, key)):
            return None
        first, *hidden = (_limit(each, key, quotas[each][key], origins.get((each, key))) for each in entities)
        bucket = _bucket_of(entities[0], user, client_id)
        return Winner(
            **msgspec.structs.asdict(first),
            hides=hidden,
            bucket=[part for part in ("user", "client_id") if getattr(bucket, part)],
            shared_with=list(_sharing(plan, quotas, key, bucket)),
        )

    return {key: winner(key) for key in CLIENT_KEYS.values()}


def hints(plan: Plan, user: str, client_id: str) -> Iterator[str]:
    """The usual reasons why a client does not get what its team expects."""
    if not client_id:
        yield "An empty client id matches no client-id quota, not even the default."
    for tenant_client in (each for each in plan.directory.all_clients if each.settings.user == user):
        expected = entity_of(tenant_client, plan.environment).client_id
        if not tenant_quota(tenant_client.tenant, plan.environment):
            tenant, environment = tenant_client.tenant.name, plan.environment.name
            yield f"{tenant} has no quota in {environment}, so {tenant_client} runs in the slow lane."
        elif expected not in (None, client_id):
            yield f"{tenant_client} gets its tenant's quota only with client.id={expected}."


def _shown(name: EntityName) -> str | None:
    return "<default>" if name is DEFAULT else name


def rows_of(plan: Plan, quotas: Quotas) -> list[LimitRow]:
    """All limits, in Kafka's order of precedence, with IP quotas last."""
    origins = origins_of(plan)
    return [
        LimitRow(
            **msgspec.structs.asdict(_limit(entity, key, value, origins.get((entity, key)))),
            environment=plan.environment.name,
            user=_shown(entity.user),
            client_id=_shown(entity.client_id),
            ip=_shown(entity.ip),
        )
        for entity in sorted(quotas, key=lambda entity: (entity.level or 9, str(entity)))
        for key, value in sorted(quotas[entity].items())
    ]


def mentions(row: LimitRow, words: list[str]) -> bool:
    """Whether each word is somewhere in the row, in any case."""
    fields = [row.environment, row.entity, row.user or "", row.client_id or "", row.key, row.source]
    text = "\n".join([*fields, *row.tenants, *row.cost_centers]).casefold()
    return all(word.casefold() in text for word in words)
