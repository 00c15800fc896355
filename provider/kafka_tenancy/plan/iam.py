"""Which of an environment's clients log in to MSK with IAM, and the policy that each of them needs."""

from collections import defaultdict
from collections.abc import Iterable, Set
from typing import Any

from kafka_tenancy.claims.ownership import Owners, declared_by, in_namespace
from kafka_tenancy.kinds.acl import acl_key, bindings_in
from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.iam_policies import IamStatement, documents_of, statements_of
from kafka_tenancy.model.msk import ClusterArn, IamClients
from kafka_tenancy.model.names import overlap, resource_of
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, ObjectStates, object_key
from kafka_tenancy.model.services import detected_service, service_of
from kafka_tenancy.plan.desired import Plan, once_per_plan
from kafka_tenancy.plan.tenant_clients import TenantClient


@once_per_plan
def iam_clients(plan: Plan) -> IamClients:
    """Tells who logs in with IAM. MSK is known by `cluster.service`, or by what the connection gives away."""
    connection = plan.context.connection or plan.environment.cluster
    services = (service_of(connection), detected_service(connection), detected_service(plan.client_endpoint))
    if not any(service and service.is_msk for service in services):
        return IamClients()
    with_password = frozenset(each.principal for each in plan.directory.all_clients if each.settings.mechanism)
    return IamClients(on_msk=True, tenants=plan.client_endpoint.uses_iam, with_password=with_password)


def with_iam(plan: Plan, clients: Iterable[TenantClient]) -> list[TenantClient]:
    """Those of the clients that log in with IAM."""
    return [client for client in clients if plan.client_endpoint.uses_iam and not client.settings.mechanism]


def _by_principal(bindings: Iterable[Binding]) -> dict[str, list[Binding]]:
    found = defaultdict(list)
    for binding in bindings:
        found[binding.principal].append(binding)
    return found


@once_per_plan
def _declared(plan: Plan) -> dict[str, list[Binding]]:
    return _by_principal(plan.bindings)


@once_per_plan
def _of_other_repos(plan: Plan) -> dict[str, list[Binding]]:
    items = (
        item
        for record in plan.context.ledger or ()
        for item, state in record.wanted.items()
        if state.tenant and state.tenant not in plan.directory.tenants
    )
    return _by_principal(each for each in bindings_in(items) if each.resource == "topic")


def bindings_for(plan: Plan, client: TenantClient) -> list[Binding]:
    """The catalog's bindings for the client, and the ledger's on those topics of other repos that it names.

    Naming such a topic makes every run read the ledger. Any other grant there would come and go.
    """
    principals = (client.principal, EVERYONE)
    foreign = [use.topic for use in client.uses if not plan.directory.owner_of(use.topic)]
    recorded = (each for who in principals for each in _of_other_repos(plan).get(who, ())) if foreign else ()
    return [
        *(each for who in principals for each in _declared(plan).get(who, ())),
        *(each for each in recorded if any(overlap(resource_of(each).pattern, topic) for topic in foreign)),
    ]


def unapproved(plan: Plan, held: ObjectStates) -> set[Binding]:
    """The grants that these objects do not vouch for. A policy must have none of them.

    Only an apply can tell whose a name is. Where it writes no ACLs, it judges only the names that a tenant holds.
    """
    owners = Owners(() if plan.environment.cluster.authorizer else declared_by(held.items(), None))

    def is_approved(tenant: str, binding: Binding) -> bool:
        if plan.environment.cluster.authorizer:
            return acl_key(binding) in held
        # No object stands for these two.
        is_own_id = binding.resource == "transactional_id" and in_namespace(binding.name, tenant)
        if is_own_id or binding.operation == "idempotent_write":
            return object_key(Kind.TENANT, tenant) in held
        return owners.holds(resource_of(binding), lambda owner: owner.tenant == tenant)

    grants = [
        (name, each) for name, own in plan.bindings_by_tenant.items() for each in own if each.permission == "allow"
    ]
    approved = (each for name, each in grants if is_approved(name, each))
    found = {each for _, each in grants}.difference(plan.platform_bindings, approved)
    # A client that names someone else's principal would get what others have granted to it.
    for name, tenant in plan.tenants.items():
        for client in tenant.clients:
            if held.get(object_key(Kind.PRINCIPAL, client.principal), ObjectState()).tenant != name:
                own = (each for each in bindings_for(plan, client) if each.principal == client.principal)
                found.update(each for each in own if each.permission == "allow")
    return found


@once_per_plan
def _wanted(plan: Plan) -> ObjectStates:
    return {item: state for tenant in plan.tenants.values() for item, state in tenant.states.items()}


@once_per_plan
def never_approved(plan: Plan) -> set[Binding]:
    """The grants that no apply would judge, such as a released tenant's."""
    return unapproved(plan, _wanted(plan))


def statements_for(plan: Plan, client: TenantClient, left_out: Set[Binding] | None = None) -> list[IamStatement]:
    left_out = never_approved(plan) if left_out is None else left_out
    return statements_of([each for each in bindings_for(plan, client) if each not in left_out])


def has_policies(plan: Plan) -> bool:
    return bool(plan.environment.cluster.aws_cluster_arn) and plan.client_endpoint.uses_iam


def cluster_of(plan: Plan) -> ClusterArn:
    return ClusterArn.parse(plan.environment.cluster.aws_cluster_arn or "")


def iam_outputs(plan: Plan, clients: Iterable[TenantClient], withheld: Iterable[ObjectKey] = ()) -> dict[str, Any]:
    """The stack's output `iam`, if it has one. `withheld` are the objects that were refused to stuck tenants."""
    if not has_policies(plan):
        return {}
    cluster, entries = cluster_of(plan), {}
    refused = set(withheld)
    left_out = unapproved(plan, {item: state for item, state in _wanted(plan).items() if item not in refused})
    for client in with_iam(plan, clients):
        role = client.settings.assumed_role
        entries[str(client)] = {
            **({"role": role.arn, "session": role.session} if role else {}),
            "policies": list(documents_of(statements_for(plan, client, left_out), cluster)),
        }
    return {"iam": entries}
