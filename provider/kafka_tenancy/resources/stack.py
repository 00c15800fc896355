"""A catalog as a Pulumi stack."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import pulumi
from pulumi import Output

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.loader import Catalog
from kafka_tenancy.claims.consent import consent_of_this_run
from kafka_tenancy.claims.specs import TenantSpec
from kafka_tenancy.clients.deliveries import with_deliveries
from kafka_tenancy.clients.stack_outputs import application_outputs, connect_outputs
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.gc_tuning import collect_rarely
from kafka_tenancy.model.connection import Endpoint
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.plan.iam import has_policies, iam_outputs
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.plan.supplied import supplied_passwords
from kafka_tenancy.project.files import ProjectFiles
from kafka_tenancy.resources.acl import ACL
from kafka_tenancy.resources.claim import Claim
from kafka_tenancy.resources.claimed import ClaimedResource
from kafka_tenancy.resources.cluster import Cluster
from kafka_tenancy.resources.connect import ConnectWorkerClientId
from kafka_tenancy.resources.engine import complete_targets
from kafka_tenancy.resources.interrupts import hide_interrupts
from kafka_tenancy.resources.inventory import TYPE_PREFIX, PlannedResource, ResourceName, inventory
from kafka_tenancy.resources.lifecycles import SUPPLIED
from kafka_tenancy.resources.namespace import TopicNamespace
from kafka_tenancy.resources.planning import plan_stack, read_catalog, stack_connection, stack_secret
from kafka_tenancy.resources.quota import Quota
from kafka_tenancy.resources.registrations import (
    declare_paced,
    drop_debug_messages,
    send_ahead,
    send_declared,
    start_registrations,
)
from kafka_tenancy.resources.tenant import Tenant
from kafka_tenancy.resources.untargeted import register_untargeted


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
) -> Iterator[ClaimedResource]:
    """Register a catalog's resources under one claim, as it is iterated. It keeps only those that others await."""
    awaited = {each for own in resources.values() for each in own.after}
    registered: dict[ResourceName, ClaimedResource] = {}
    for address, (spec, after) in resources.items():
        own = pulumi.ResourceOptions(protect=protect or None, depends_on=[registered[each] for each in after])
        inputs = {}
        if isinstance(spec, TenantSpec):
            passwords = {user: supplied[user] for user in spec.credentials if user in supplied}
            inputs[SUPPLIED] = Output.secret(passwords) if passwords else None
        options = pulumi.ResourceOptions.merge(inherited, own)
        resource = _CLASSES[address.type].under(claim, address.name, spec, options, **inputs)
        if address in awaited:
            registered[address] = resource
        yield resource


def tenants_among(registered: Iterable[ClaimedResource]) -> dict[str, Tenant]:
    return {each.pulumi_resource_name: each for each in registered if isinstance(each, Tenant)}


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


def _untargeted(resources: Mapping[ResourceName, PlannedResource]) -> dict[ResourceName, PlannedResource]:
    """The resources that neither change in this run nor are waited for by one that does."""
    targets = {urn.rpartition(TYPE_PREFIX)[2] for urn in complete_targets()}
    needed = {each for address, own in resources.items() if str(address) in targets for each in (address, *own.after)}
    return {address: each for address, each in resources.items() if targets and address not in needed}


def _is_whole_program() -> bool:
    """Any other program may go on to declare what the catalog's resources wait for, so it must not be held up."""
    # Pulumi has accepted its own file, whatever we make of it.
    with suppress(CatalogError):
        return bool(ProjectFiles(Path()).program)
    return False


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
    """`loaded` is the folder's catalog, if this process has read it already."""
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
    untargeted = _untargeted(resources)
    send_ahead(cluster)
    rest = {address: each for address, each in resources.items() if address not in untargeted}
    registering = compose(rest, claim, supplied, protect)
    is_paced = not untargeted and _is_whole_program()
    registered: Sequence[ClaimedResource] = declare_paced(registering, Tenant) if is_paced else list(registering)
    tenants = tenants_among(registered)
    passwords = [tenant.passwords for tenant in tenants.values()]
    if untargeted:
        passwords.append(register_untargeted(untargeted, claim, registered, protect))
    for name, output in settings_outputs(stack, passwords, Output.from_input(stack.plan.client_endpoint)).items():
        pulumi.export(name, output)
    if has_policies(stack.plan):
        clients = [client for tenant in stack.tenants.values() for client in tenant.clients]
        pulumi.export("iam", claim.withheld.apply(lambda items: iam_outputs(stack.plan, clients, items or ())["iam"]))
    start_registrations()
    return DeployedCatalog(cluster, tenants)
