"""A catalog's connectors with their whole configs, and their place in a stack's claim."""

from collections.abc import Mapping

from msgspec.structs import replace

from kafka_tenancy.catalog.tenant import ConnectEntry
from kafka_tenancy.clients.connectors import connector_settings
from kafka_tenancy.model.claims import ClaimRequest
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.connection import Endpoint
from kafka_tenancy.model.connectors import CLASS, Connector, connector_key
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.model.worker_addresses import plain_url
from kafka_tenancy.plan.desired import Plan, once_per_plan
from kafka_tenancy.plan.tenant_clients import TenantClient


def connectors_of(client: TenantClient, endpoint: Endpoint) -> dict[ObjectKey, Connector]:
    worker, cluster = client.settings, client.entry
    if not (isinstance(worker, Worker) and isinstance(cluster, ConnectEntry)):
        return {}
    generated, found = connector_settings(worker, endpoint), {}
    for role, short_name, entry in client.connectors():
        name = f"{client.tenant.name}.{client.name}.{short_name}"
        config = generated[name] | ({CLASS: entry.connector_class} if entry.connector_class else {}) | entry.config
        found[connector_key(worker.group, name)] = Connector(
            tenant=client.tenant.name,
            config=config,
            url=plain_url(cluster.url or "") if CLASS in config else "",
            paused=entry.paused,
            place=client.place(role, short_name),
        )
    return found


@once_per_plan
def declared_connectors(plan: Plan) -> dict[ObjectKey, Connector]:
    """The connectors of all of an environment's stacks."""
    clients = (client for tenant in plan.tenants.values() for client in tenant.clients)
    return {item: each for client in clients for item, each in connectors_of(client, plan.client_endpoint).items()}


def allowed_urls(plan: Plan) -> dict[str, str]:
    return {plain_url(url): tenant for url, tenant in plan.environment.connect_urls.items()}


def claiming(request: ClaimRequest, connectors: Mapping[ObjectKey, Connector], urls: dict[str, str]) -> ClaimRequest:
    """The request, which also wants those of the connectors that are deployed and are not another stack's."""
    deployed = {item: each.state for item, each in connectors.items() if each.url}
    ours = {item: state for item, state in deployed.items() if state.tenant not in request.elsewhere}
    return replace(
        request,
        wanted=request.wanted | ours,
        wanted_elsewhere=request.wanted_elsewhere | (deployed.keys() - ours.keys()),
        # Of the rest, a run only needs to know that they are still declared.
        connectors={
            item: each if item in ours else Connector(tenant=each.tenant, config={})
            for item, each in connectors.items()
        },
        connect_urls=urls,
    )


def with_connectors(request: ClaimRequest, plan: Plan) -> ClaimRequest:
    connectors = declared_connectors(plan)
    request = claiming(request, connectors, allowed_urls(plan))
    adopted = {
        item for item in connectors.keys() & request.wanted.keys() if plan.tenants[connectors[item].tenant].file.adopt
    }
    return replace(request, adopt=request.adopt | adopted) if adopted else request
