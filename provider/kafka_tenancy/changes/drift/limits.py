"""Quotas that the catalog does not have, and that Kafka applies in place of ours."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kafka_tenancy.changes.drift.context import DriftContext, first_few
from kafka_tenancy.kinds.quota import quota_key, split_quota
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.objects import Kind, of_kind
from kafka_tenancy.model.quantities import format_number
from kafka_tenancy.model.quotas import ANY_OTHER, DEFAULT, Entity, EntityName, candidates
from kafka_tenancy.plan.quotas import client_of

_Quotas = set[tuple[Entity, str]]
"""Entities with a key."""


class _Client(NamedTuple):
    tenant: str
    user: str
    client_id: str


class _Clients:
    """The tenants' clients, indexed by user and by client id."""

    def __init__(self, context: DriftContext) -> None:
        self._all = {
            _Client(name, *client_of(tenant_client))
            for name, tenant in context.plan.tenants.items()
            for tenant_client in tenant.clients
        }
        for item, state in of_kind(context.wanted, Kind.QUOTA).items():
            entity = split_quota(item)[0]
            if state.tenant and entity.user is None and isinstance(entity.client_id, str):
                self._all.add(_Client(state.tenant, ANY_OTHER, entity.client_id))
        self._by_user: dict[EntityName, list[_Client]] = defaultdict(list)
        self._by_client_id: dict[EntityName, list[_Client]] = defaultdict(list)
        for client in self._all:
            self._by_user[client.user].append(client)
            self._by_client_id[client.client_id].append(client)

    def caught_by(self, entity: Entity) -> Iterator[_Client]:
        """The clients that this entity could match, each with the user and client id under which it would."""
        if entity.ip is None:
            named = self._by_user.get(entity.user) or self._by_client_id.get(entity.client_id, [])
            for client in self._all if entity.is_default else named:
                yield _Client(client.tenant, _or(entity.user, client.user), _or(entity.client_id, client.client_id))


def _or(name: EntityName, otherwise: str) -> str:
    return name if isinstance(name, str) else otherwise


def _in_force(context: DriftContext) -> _Quotas:
    """The quotas that the files count on, those that another repo or an operator writes included."""
    ours = {split_quota(item) for item in of_kind(context.wanted, Kind.QUOTA)}
    return ours | {(quota.entity, key) for quota in context.plan.platform_quotas for key in quota.limits}


def _ours_for(in_force: _Quotas, user: str, client_id: str, key: str) -> Entity | None:
    return next((entity for entity in candidates(user, client_id) if (entity, key) in in_force), None)


def _outranks(entity: Entity, ours: Entity | None) -> bool:
    return bool(ours and (entity.level or 0) < (ours.level or 0))


def _escapes(context: DriftContext, in_force: _Quotas, entity: Entity, key: str) -> str | None:
    """The block of the environment whose default it outranks, for clients that are no tenant's."""
    if entity.ip is not None:
        return "connections" if (Entity(ip=DEFAULT), key) in in_force else None
    ours = _ours_for(in_force, _or(entity.user, ANY_OTHER), _or(entity.client_id, ANY_OTHER), key)
    return "slow_lane" if key in context.plan.environment.slow_lane.enforced and _outranks(entity, ours) else None


def foreign_quotas(context: DriftContext) -> Iterator[Finding]:
    clients, in_force = _Clients(context), _in_force(context)
    for entity, limits in context.survey.quotas.items():
        for key, value in limits.items():
            item = quota_key(entity, key)
            if (entity, key) in in_force or item in context.accounted_for:
                continue
            start, advice = f"{item} is {format_number(value)}, and", context.advice_on(item)
            caught = [
                (client.tenant, _ours_for(in_force, client.user, client.client_id, key))
                for client in clients.caught_by(entity)
            ]
            if hidden := {(tenant, str(ours)) for tenant, ours in caught if _outranks(entity, ours)}:
                tenants = {tenant for tenant, _ in hidden}
                message = (
                    f"{start} outranks {first_few({ours for _, ours in hidden})} for {first_few(tenants)}. {advice}"
                )
                yield Finding.error(context.place_of(tenants, "quota"), "foreign-quota", message)
            elif item in context.held_by_others:
                continue
            elif tenants := {tenant for tenant, ours in caught if not ours}:
                message = f"{start} limits {first_few(tenants)} where the catalog sets no limit. {advice}"
                yield Finding.error(context.place_of(tenants, "quota"), "foreign-quota", message)
            elif block := _escapes(context, in_force, entity, key):
                message = f"{start} frees its clients from the default under `{block}`. {advice}"
                yield Finding.warning(context.plan.environment.place(block), "foreign-quota", message)


def broker_overrides(context: DriftContext) -> Iterator[Finding]:
    survey = context.survey
    for key in context.plan.platform.limits.broker_limits.keys() & survey.broker_defaults.keys():
        for broker, settings in survey.brokers.items():
            if (own := settings.get(key)) and own != survey.broker_defaults[key]:
                message = f"broker {broker} has its own {key} of {own}, which outranks the cluster's. Delete it there."
                yield Finding.error(context.plan.environment.place("connections"), "foreign-quota", message)


RULES = (foreign_quotas, broker_overrides)
