"""Reads a tenant's cluster-wide `quota` out of the per-broker limits that its clients have.

Under `identity: client-id`, that takes one client id that starts with the tenant's name.
"""

from collections import defaultdict
from collections.abc import Mapping

from kafka_tenancy.importing.entries import Entry, is_writable, limits_entry, plain_number
from kafka_tenancy.importing.principal_owners import PrincipalOwners
from kafka_tenancy.importing.taken import Taken
from kafka_tenancy.kinds.quota import quota_key
from kafka_tenancy.model.acls import user_of
from kafka_tenancy.model.quotas import CONSUME, PRODUCE, Entity, Limits
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.plan.desired import TenantPlan

IDENTITY_LEVELS = {"client-id": 7, "user": 3, "user-and-client-id": 1}
"""The precedence level of the quota entities that each `identity` writes. Of equals, an import takes the first."""
_RATES = (PRODUCE, CONSUME)


def _total(parts: list[Limits], spread: int) -> Entry:
    keys = {key for limits in parts for key in limits}
    amounts = {key: [limits[key] for limits in parts if key in limits] for key in keys}
    return limits_entry({key: sum(each) * spread if key in _RATES else max(each) for key, each in amounts.items()})


def _by_user(name: str, tenant: Entry, entities: Mapping[str, list[Entity]], survey: Survey, spread: int) -> Entry:
    applications, parts = {}, {}
    sections: Entry = {section: tenant[section] for section in ("applications", "connect") if section in tenant}
    for key, entry in (each for entries in sections.values() for each in entries.items()):
        own = entities.get(user_of(entry.get("principal", f"User:{name}.{key}")), [])
        applications[key] = entry | ({"client_id": own[0].client_id} if own and own[0].client_id else {})
        if own:
            parts[key] = survey.quotas[own[0]]
    rates = {key: limits.get(PRODUCE) or limits.get(CONSUME) or 1 for key, limits in parts.items()}
    for key, rate in rates.items():
        if (weight := round(rate / min(rates.values()), 6)) != 1:
            applications[key]["weight"] = plain_number(weight)
    weighted = {section: {key: applications[key] for key in entries} for section, entries in sections.items()}
    return {"quota": _total(list(parts.values()), spread), **weighted} if parts else {}


def guess_quotas(
    tenants: Mapping[str, Entry], owners: PrincipalOwners, survey: Survey, taken: Taken
) -> dict[str, Entry]:
    """The quota keys to add to each tenant's file. Only `fits` can say whether a guess is right."""
    environment = taken.plan.environment
    spread = environment.spread or environment.cluster.brokers
    level = IDENTITY_LEVELS[environment.identity]
    entities: dict[str, list[Entity]] = defaultdict(list)
    for entity, limits in survey.quotas.items():
        is_free = all(quota_key(entity, key) not in taken for key in limits)
        if entity.level == level and is_free and all(is_writable(str(name)) for name in entity):
            entities[str(entity.user or owners.by_name(str(entity.client_id)) or "")].append(entity)
    if environment.identity != "client-id":
        guesses = {name: _by_user(name, tenant, entities, survey, spread) for name, tenant in tenants.items()}
        return {name: guess for name, guess in guesses.items() if guess}
    # The default user outranks every client id, so a tenant's quota there would be a false promise.
    if any(entity.level in (5, 6) for entity in survey.quotas):
        return {}
    return {
        name: {"client_id": own[0].client_id, "quota": _total([survey.quotas[own[0]]], spread)}
        for name, own in entities.items()
        if name in tenants and len(own) == 1
    }


def fits(tenant: TenantPlan, survey: Survey) -> bool:
    """Whether a tenant's planned quota gives exactly the limits that the cluster has."""
    limits = tenant.quota.limits
    return bool(limits) and all(survey.quotas.get(Entity.parse(text)) == keys for text, keys in limits.items())
