"""`kafka-tenancy config --env`: all that the catalog alone tells, which is everything but the password."""

import os
import sys
from dataclasses import replace
from pathlib import Path

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.catalog.schema import nearest
from kafka_tenancy.cli.live import connected
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.clients.iam_policies import applied_policies, require_policy
from kafka_tenancy.clients.kubernetes import manifest_text
from kafka_tenancy.clients.outputs import selected_text
from kafka_tenancy.clients.references import RACK
from kafka_tenancy.clients.secret_access import external_secret, policy_text
from kafka_tenancy.clients.selection import Selection
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.model.phrases import visible
from kafka_tenancy.model.secrets import SecretsSettings
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules.secrets import paths
from kafka_tenancy.plan.tenant_clients import TenantClient
from kafka_tenancy.project.owner import project_owner
from kafka_tenancy.resources.outputs import application_outputs, connect_outputs


def text_from_files(directory: Path, environment: str, name: str | None, selection: Selection) -> str:
    plan = offline_plan(load_catalog(directory, tenants_required=False), environment)
    plan = replace(
        plan, context=replace(plan.context, connection=plan.environment.cluster.connection.overridden(os.environ))
    )
    if selection.format == "secrets-policy":
        if name is not None and name not in plan.tenants:
            raise TenancyError(
                f"A policy is for a tenant, and {environment} has no '{name}'. {nearest(name, plan.tenants)}"
            )
        return policy_text(_store(plan), environment, name)
    client = _client(plan, name or "")
    if selection.format == "iam-policy":
        return _iam_policies(directory, plan, client)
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
    return selected_text(outputs, str(client), selection, os.environ.get(RACK))


def _iam_policies(directory: Path, plan: Plan, client: TenantClient) -> str:
    require_policy(plan, client)
    with connected(directory, plan) as (_, live):
        text, left_out = applied_policies(live, _client(live, str(client)), project_owner(directory))
    for binding in left_out:
        print(visible(f"warning: `{binding}` is left out, since no apply has accepted it."), file=sys.stderr)
    return text


def _client(plan: Plan, name: str) -> TenantClient:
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
