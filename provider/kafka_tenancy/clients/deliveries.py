"""What an apply delivers outside Kafka: connectors to their workers, and secrets to their store."""

from kafka_tenancy.clients.declared_connectors import with_connectors
from kafka_tenancy.clients.declared_secrets import with_secrets
from kafka_tenancy.model.claims import ClaimRequest
from kafka_tenancy.plan.desired import Plan


def with_deliveries(request: ClaimRequest, plan: Plan) -> ClaimRequest:
    """Completes the request that a `StackPlan` makes. Every apply and preview of a catalog needs both parts."""
    return with_secrets(with_connectors(request, plan), plan)
