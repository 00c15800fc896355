"""A client's IAM policies, as the text that `config` prints."""

from collections.abc import Iterable
from typing import Any

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.iam_policies import documents_of, policy_text
from kafka_tenancy.model.objects import Kind, object_key
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.iam import bindings_for, cluster_of, has_policies, statements_for, unapproved, with_iam
from kafka_tenancy.plan.rules import enforce
from kafka_tenancy.plan.tenant_clients import TenantClient


def policies_text(outputs: dict[str, Any], name: str) -> str:
    """A client's policies from the stack's output `iam`, one document on each line."""
    if not (entry := outputs.get("iam", {}).get(name)):
        raise _no_policy(name)
    return _lines(entry["policies"])


def applied_policies(plan: Plan, client: TenantClient, owner: str | None) -> tuple[str, list[Binding]]:
    """The policies with only the grants that an apply has accepted, and the grants that are left out.

    Attaching a policy gives access, and files can name what is someone else's. So the plan must have the ledger.
    """
    enforce(Plan(plan.catalog, plan.environment))
    ours = (
        each
        for each in plan.context.ledger or ()
        if (each.claimant.owner, each.claimant.environment) == (owner, plan.environment.name)
    )
    held = {item: state for record in ours for item, state in record.wanted.items()}
    if object_key(Kind.TENANT, client.tenant.name) not in held:
        raise TenancyError(
            f"{client.tenant.name} is not applied in {plan.environment.name}, so nothing shows that its names are "
            "its own. Run `pulumi up` first."
        )
    left_out = unapproved(plan, held)
    documents = documents_of(statements_for(plan, client, left_out), cluster_of(plan))
    return _lines(documents), sorted(left_out.intersection(bindings_for(plan, client)), key=str)


def require_policy(plan: Plan, client: TenantClient) -> None:
    if not (has_policies(plan) and with_iam(plan, [client])):
        raise _no_policy(str(client))


def _lines(documents: Iterable[object]) -> str:
    return "".join(f"{policy_text(document)}\n" for document in documents)


def _no_policy(name: str) -> TenancyError:
    return TenancyError(
        f"{name} has no IAM policy. That takes clients that log in with AWS_MSK_IAM, and `service` and "
        "`aws_cluster_arn` under `cluster`."
    )
