"""Finds the tenants whose measured use is an override's doing, and so says nothing about the quota that they need."""

from collections.abc import Iterable

from kafka_tenancy.costs.metrics.names import MetricClient
from kafka_tenancy.costs.metrics.owners import ClientOwners
from kafka_tenancy.model.quotas import DEFAULT, PRODUCE, Entity
from kafka_tenancy.plan.desired import Plan


def overridden(plan: Plan, owners: ClientOwners, slow: Iterable[MetricClient]) -> dict[str, str]:
    """A sentence for each tenant that an override held back. `slow` are the meters that count as the slow lane's."""
    found: dict[str, str] = {}
    users = {
        client.settings.user: name
        for name, tenant in plan.tenants.items()
        for client in tenant.clients
        if tenant.file.quota.by_key
    }
    # The ledger forgets an override that has ended. A meter of a user alone shows one, if no planned quota gives it.
    for user, client_id in sorted(slow):
        is_planned = Entity(user=user) in plan.quotas or Entity(user=DEFAULT) in plan.quotas
        if (name := users.get(user)) and not (client_id or is_planned):
            found[name] = (
                f"{name} had a quota on its user {user} that the catalog lacks, as `throttle` sets one. "
                "That traffic counts as the slow lane's."
            )
    for override in plan.context.overrides.in_force:
        names = {override.tenant, *(users.get(user, "") for user in override.users)}
        if not override.users and (entity := owners.entity(MetricClient("", override.client_id or ""))):
            names.update(owners.parts(entity, PRODUCE))
        for name in names.intersection(owners.tenants):
            found[name] = f"{name} is under `{override.action}`, so its use does not show what it needs."
    return dict(sorted(found.items()))
