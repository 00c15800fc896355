"""What `config --env` prints: all that the catalog alone tells, which is everything but the password."""

from kafka_tenancy.clients.kubernetes import manifest_text
from kafka_tenancy.clients.outputs import selected_text
from kafka_tenancy.clients.secret_access import external_secret, policy_text
from kafka_tenancy.clients.selection import Selection
from kafka_tenancy.clients.stack_outputs import application_outputs, connect_outputs
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.secrets import SecretsSettings
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules.secrets import paths
from kafka_tenancy.plan.tenant_clients import TenantClient


def text_from_files(plan: Plan, name: str | None, selection: Selection, local_rack: str | None) -> str:
    """Every format but iam-policy, which needs the ledger too."""
    environment = plan.environment.name
    if selection.format == "secrets-policy":
        if name is not None and name not in plan.tenants:
            raise TenancyError(
                f"A policy is for a tenant, and {environment} has no '{name}'. {nearest(name, plan.tenants)}"
            )
        return policy_text(_store(plan), environment, name)
    client = client_named(plan, name or "")
    if selection.format == "external-secret":
        return manifest_text(external_secret(_store(plan), environment, client), selection.namespace)
    if selection.password or (selection.format == "secret" and isinstance(client.settings, Worker)):
        raise UsageError("The files hold no password. Read it from the secret store, or give --stack instead of --env.")
    endpoint = plan.client_endpoint
    if key := endpoint.missing_key:
        raise TenancyError(
            f"{plan.environment.place('cluster')}: the connection has no {key}. "
            f"Set it there, or as KAFKA_TENANCY_{key.upper()}."
        )
    outputs = {
        "applications": application_outputs([client], endpoint, {}),
        "connect": connect_outputs([client], endpoint, {}),
    }
    return selected_text(outputs, str(client), selection, local_rack)


def client_named(plan: Plan, name: str) -> TenantClient:
    clients = {str(client): client for tenant in plan.tenants.values() for client in tenant.clients}
    if name not in clients:
        raise TenancyError(
            f"{plan.environment.name} has no application or Connect cluster '{name}'. {nearest(name, clients)}"
        )
    return clients[name]


def _store(plan: Plan) -> SecretsSettings:
    if not plan.environment.secrets:
        raise TenancyError(
            f"{plan.environment.place()}: there is no secret store. Add `secrets: {{store: vault}}`, or aws."
        )
    # A policy for a path that breaks the rule would open other tenants' secrets.
    if errors := list(paths(plan)):
        raise CatalogError(errors)
    return plan.environment.secrets
