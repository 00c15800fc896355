"""What the catalog's IAM policies say about one application or one topic."""

import msgspec

from kafka_tenancy.model.iam_policies import IamResource
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.iam import statements_for, with_iam

IAM_CAVEAT = (
    "Kafka's ACLs decide only for SCRAM and TLS logins. An IAM client may do what the policies on its role allow, "
    "and those were not read."
)


class PolicyStatement(msgspec.Struct, frozen=True, kw_only=True):
    application: str
    effect: str
    actions: tuple[str, ...]
    resource: str
    name: str
    pattern: str


def policy_statements(plan: Plan, principal: str | None, topic: str | None) -> list[PolicyStatement]:
    return [
        PolicyStatement(
            application=str(client),
            effect=effect,
            actions=actions,
            resource=scope.resource,
            name=scope.name or "*",
            pattern="prefixed" if scope.is_prefix and scope.name else "literal",
        )
        for client in with_iam(plan, plan.directory.all_clients)
        if principal in (None, client.principal)
        for effect, actions, scope in statements_for(plan, client)
        if not topic or scope.covers(IamResource("topic", topic))
    ]
