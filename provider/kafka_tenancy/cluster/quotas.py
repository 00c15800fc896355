"""Client quotas on the cluster."""

from collections.abc import Iterable, Mapping
from typing import Any

from kafka.protocol.admin import AlterClientQuotasRequest, DescribeClientQuotasRequest

from kafka_tenancy.cluster.failures import Call, batches, failure, raise_any, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.kinds.quota import quota_key
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.model.quotas import Entity, Limits

Changes = Mapping[Entity, Mapping[str, float | None]]
"""None removes a key."""

_EXACT, _DEFAULT = 0, 1
_FEW_ENTITIES = 8


def _entity(parts: list[Any]) -> Entity:
    return Entity.from_parts({part.entity_type: part.entity_name for part in parts})


@retry_transient
def read(session: Session, only: Entity | None = None) -> dict[Entity, Limits]:
    parts = only.parts.items() if only else ()
    components = [(kind, _DEFAULT if name is None else _EXACT, name) for kind, name in parts]
    request = DescribeClientQuotasRequest(components=components, strict=bool(only))
    response = session.reads.send(Call("list client quotas", "DESCRIBE_CONFIGS on the cluster"), request)
    return {
        entity: {limit.key: limit.value for limit in entry.values}
        for entry in response.entries
        # Redpanda has `client-id-prefix` too. Without that part, an entity would pass for another.
        if len((entity := _entity(entry.entity)).parts) == len(entry.entity)
    }


@retry_transient
def _alter(session: Session, changes: Changes) -> None:
    call = Call("change client quotas", "ALTER_CONFIGS on the cluster")
    entries = [
        (list(entity.parts.items()), [(key, value or 0.0, value is None) for key, value in limits.items()])
        for entity, limits in changes.items()
    ]
    response = session.wire.send(call, AlterClientQuotasRequest(entries=entries, validate_only=False))
    raise_any(
        [
            failure(call, entry.error_code, entry.error_message, str(_entity(entry.entity)))
            for entry in response.entries
            if entry.error_code
        ]
    )


def _differing(session: Session, changes: Changes) -> list[ObjectKey]:
    # Listing all for each of many resources would be quadratic.
    filters: Iterable[Entity | None] = [None] if len(changes) > _FEW_ENTITIES else changes
    live = {entity: limits for only in filters for entity, limits in read(session, only).items()}
    return [
        quota_key(entity, key)
        for entity, limits in changes.items()
        for key, value in limits.items()
        if live.get(entity, {}).get(key) != value
    ]


def _alter_in_order(session: Session, changes: Changes, removing: bool) -> None:
    """A default is there only while the named entities that outrank it are, so it never catches their clients."""
    for defaults in (removing, not removing):
        entities = [entity for entity in changes if entity.is_default == defaults]
        entities.sort(key=lambda entity: entity.level or 0, reverse=removing)
        for batch in batches(entities, session.wire.batch_size(1000)):
            _alter(session, {entity: changes[entity] for entity in batch})
    if changes:
        session.reads.await_visible(lambda: _differing(session, changes))


def write(session: Session, limits: Mapping[Entity, Limits]) -> None:
    """Set these keys, and leave an entity's others alone."""
    _alter_in_order(session, limits, removing=False)


def remove(session: Session, keys: Mapping[Entity, list[str]]) -> None:
    _alter_in_order(session, {entity: dict.fromkeys(names) for entity, names in keys.items()}, removing=True)
