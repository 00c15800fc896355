"""A catalog as a Pulumi stack."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import pulumi
from pulumi import Output

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.loader import Catalog
from kafka_tenancy.claims.consent import consent_of_this_run
from kafka_tenancy.clients.deliveries import with_deliveries
from kafka_tenancy.clients.stack_outputs import application_outputs, connect_outputs
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.gc_tuning import collect_rarely
from kafka_tenancy.model.connection import Endpoint
from kafka_tenancy.plan.iam import has_policies, iam_outputs
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.plan.supplied import supplied_passwords
from kafka_tenancy.resources.acl import ACL
from kafka_tenancy.resources.claim import Claim
from kafka_tenancy.resources.claimed import ClaimedResource, catalog_inputs
from kafka_tenancy.resources.cluster import Cluster
from kafka_tenancy.resources.connect import ConnectWorkerClientId
from kafka_tenancy.resources.direct import is_plain_program, register_directly
from kafka_tenancy.resources.engine import complete_targets
from kafka_tenancy.resources.interrupts import hide_interrupts
from kafka_tenancy.resources.inventory import PlannedResource, ResourceName, inventory
from kafka_tenancy.resources.namespace import TopicNamespace
from kafka_tenancy.resources.planning import plan_stack, read_catalog, stack_connection, stack_secret
from kafka_tenancy.resources.quota import Quota
from kafka_tenancy.resources.registrations import drop_debug_messages, send_ahead, send_declared, start_registrations
from kafka_tenancy.resources.tenant import Tenant


@dataclass
class DeployedCatalog:
    """What `deploy_catalog` returns, for a program that adds resources of its own."""

    cluster: Cluster
    tenants: dict[str, Tenant] = field(default_factory=dict)


_CLASSES: dict[str, type[ClaimedResource]] = {
    each.__name__: each for each in (Tenant, Quota, TopicNamespace, ACL, ConnectWorkerClientId)
}


def compose(
    resources: Mapping[ResourceName, PlannedResource],
    claim: Claim,
    supplied: Mapping[str, str],
    protect: bool,
    inherited: pulumi.ResourceOptions | None = None,
) -> dict[str, Tenant]:
    """Register a catalog's resources under one claim. Returns the tenants."""
    registered: dict[ResourceName, ClaimedResource] = {}
    for address, (spec, after) in resources.items():
        own = pulumi.ResourceOptions(protect=protect or None, depends_on=[registered[each] for each in after])
        options = pulumi.ResourceOptions.merge(inherited, own)
        registered[address] = _CLASSES[address.type].under(claim, address.name, catalog_inputs(spec, supplied), options)
    return {address.name: each for address, each in registered.items() if isinstance(each, Tenant)}


def settings_outputs(
    stack: StackPlan, by_tenant: Iterable[Output[dict[str, str]]], endpoint: Output[Endpoint]
) -> dict[str, Output[Any]]:
    clients = [client for tenant in stack.tenants.values() for client in tenant.clients]
    passwords: Output[dict[str, str]] = Output.all(*by_tenant).apply(
        lambda all_known: Output.secret({user: text for known in all_known for user, text in (known or {}).items()})
    )
    both = Output.all(endpoint, passwords)
    return {
        "applications": both.apply(lambda known: application_outputs(clients, *known)),
        "connect": both.apply(lambda known: connect_outputs(clients, *known)),
    }


def _cluster(environment: Environment) -> Cluster:
    return Cluster("kafka", **msgspec.structs.asdict(stack_connection(environment)))


def deploy_catalog(folder: str | os.PathLike[str] = ".", *, protect: bool = False) -> DeployedCatalog:
    """Deploy the part of a catalog that the stack's name selects, and export its clients' settings.

    All of it is under one claim. The secret outputs `applications` and `connect` are what `kafka-tenancy config` reads.
    In `applications`, settings are under "shop/checkout", then `java` or `librdkafka`, beside any `framework`.
    The result has the `cluster` and the `tenants`, for resources of your own.

    :param folder: Has `environments/` and `tenants/`.
    :param protect: Pulumi refuses to delete any resource of a tenant, or to destroy the stack.
    """
    return deploy(Path(folder), protect)


def deploy(folder: Path, protect: bool, loaded: Catalog | None = None) -> DeployedCatalog:
    """`loaded` is the folder's catalog, if this is the inline program. Nothing looks at a plain program's tenants."""
    hide_interrupts()
    collect_rarely()
    drop_debug_messages()
    try:
        catalog, environment = read_catalog(folder, loaded)
        # A targeted run cannot change the provider, so it may start while the rules, which could refuse, still run.
        started = _cluster(environment) if complete_targets() else None
        if started:
            send_declared()
        stack = plan_stack(catalog, environment)
    except TenancyError as error:
        raise pulumi.RunError(str(error)) from None
    cluster = started or _cluster(environment)
    supplied, flaws = supplied_passwords(stack.tenants.values(), stack_secret)
    request = with_deliveries(stack.request(cluster.claimant(), consent_of_this_run()), stack.plan)
    resources = inventory(stack)
    request = msgspec.structs.replace(
        request, flaws=request.flaws + flaws, folder=str(folder.absolute()), resource_count=len(resources)
    )
    cluster.declarations.add(request)
    for_store = supplied if request.secrets else None
    claim = Claim("catalog", cluster, request.claimant.key, Output.from_input(request), None, for_store)
    if loaded or is_plain_program():
        tenants, passwords = {}, [register_directly(resources, claim, supplied, protect)]
    else:
        send_ahead(cluster)
        tenants = compose(resources, claim, supplied, protect)
        passwords = [tenant.passwords for tenant in tenants.values()]
    for name, output in settings_outputs(stack, passwords, Output.from_input(stack.plan.client_endpoint)).items():
        pulumi.export(name, output)
    if has_policies(stack.plan):
        clients = [client for tenant in stack.tenants.values() for client in tenant.clients]
        pulumi.export("iam", claim.withheld.apply(lambda items: iam_outputs(stack.plan, clients, items or ())["iam"]))
    start_registrations()
    return DeployedCatalog(cluster, tenants)
