"""What the ledger shows of tenants, which is all that is known of those in other repos."""

from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.dimensions import amounts
from kafka_tenancy.model.objects import Kind, ObjectState, of_kind
from kafka_tenancy.model.quotas import Entity
from kafka_tenancy.plan.desired import Plan


def recorded_amounts(plan: Plan, dimension: str) -> dict[str, float]:
    """Each tenant's amount of a dimension. This catalog's tenants are included, as they were last applied."""
    held = (amounts(record.held, dimension) for record in plan.context.ledger or ())
    return {name: amount for each in held for name, amount in each.items()}


def quotas_of_other_repos(plan: Plan) -> dict[tuple[Entity, str], ObjectState]:
    """The limits that their tenants reserve, by entity and quota key."""
    found = {
        split_quota(item): state
        for record in plan.context.ledger or ()
        for item, state in of_kind(record.held, Kind.QUOTA).items()
        if state.tenant and state.tenant not in plan.tenants
    }
    # Beside its pairs, a user alone is that user's slow lane.
    slow = {Entity(user=entity.user) for entity, _ in found if entity.level == 1}
    return {(entity, key): state for (entity, key), state in found.items() if entity not in slow}
