"""Amazon MSK: the keys that it needs, whose an IAM role is, and what ACLs and quotas cannot do for IAM clients."""

from collections import Counter
from collections.abc import Iterator

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.claims.ownership import in_namespace
from kafka_tenancy.model.acls import EVERYONE, user_of
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.iam_policies import (
    LONGEST_POLICY,
    POLICIES_A_ROLE,
    difference,
    documents_of,
    policy_text,
)
from kafka_tenancy.model.msk import MOST_USERS, ClusterArn, IamRole, can_be_iam_client, is_iam_identity
from kafka_tenancy.model.services import service_of
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.directory import grants_of
from kafka_tenancy.plan.iam import bindings_for, iam_clients, never_approved, statements_for, with_iam
from kafka_tenancy.plan.platform import needs_deployer
from kafka_tenancy.plan.quotas import entity_of
from kafka_tenancy.plan.tenant_clients import TenantClient

_SESSION = "arn:aws:sts::<account>:assumed-role/<role>/<session>"


def _cluster(plan: Plan) -> ClusterArn | None:
    arn = plan.environment.cluster.aws_cluster_arn
    return ClusterArn.parse(arn) if arn else None


def keys(plan: Plan) -> Iterator[Finding]:
    environment, settings = plan.environment, plan.environment.cluster
    service, cluster = service_of(settings), _cluster(plan)
    for key in ("aws_cluster_arn", "aws_kms_key"):
        if getattr(settings, key) and not service.is_msk:
            message = f"{key} is for Amazon MSK, and `service` is {service.name}. Set `service: msk`, or remove it."
            yield Finding.error(environment.place("cluster", key), "msk", message)
    if cluster and settings.aws_region not in (None, cluster.region):
        message = f"aws_cluster_arn is in {cluster.region}, so MSK would refuse this login. Write {cluster.region}."
        yield Finding.error(environment.place("cluster", "aws_region"), "msk", message)
    for client in plan.directory.all_clients if plan.client_endpoint.uses_iam and not cluster else ():
        if client.entry.iam_role:
            message = f"a role needs `aws_cluster_arn` under `cluster` in {environment.document.file}. Set it there."
            yield Finding.error(client.place("iam_role"), "msk", message)


def scram_secrets(plan: Plan) -> Iterator[Finding]:
    settings, place = plan.environment.cluster, plan.environment.place("cluster", "service")
    users = {user for tenant in plan.tenants.values() for user in tenant.tenant.credentials}
    if not users or service_of(settings).logins != "secrets-manager":
        return
    if missing := [f"`{key}`" for key in ("aws_cluster_arn", "aws_kms_key") if not getattr(settings, key)]:
        message = (
            f"MSK takes a login such as {min(users)} only as a secret under your own KMS key, associated with the "
            f"cluster. Set {' and '.join(missing)} here, or `password: {{managed: false}}` on the application."
        )
        yield Finding.error(place, "msk", message)
    if len(users) > MOST_USERS:
        message = f"{len(users):,} applications have a password, and MSK takes {MOST_USERS:,}. Use IAM or TLS for more."
        yield Finding.error(place, "msk", message)


def _role_place(client: TenantClient) -> Place:
    return client.place("iam_role" if client.settings.assumed_role else "principal")


def role_owners(plan: Plan) -> Iterator[Finding]:
    """Whoever names a role says what is attached to it, denials too, and sets the quota of one of its sessions."""
    if not iam_clients(plan).on_msk:
        return
    environment, cluster = plan.environment, _cluster(plan)
    assigned = {
        role.key: tenant for each, tenant in environment.principals.items() if (role := IamRole.of(user_of(each)))
    }
    platforms = {role.key for each in environment.operators or () if (role := IamRole.of(each.user or ""))}
    spellings = Counter(name.lower() for name in plan.directory.tenants)
    first_users: dict[str, TenantClient] = {}
    for client in plan.directory.all_clients:
        if not (role := IamRole.of(client.settings.user)):
            continue
        tenant = client.tenant.name
        is_local = not cluster or cluster.account == role.account
        # Tenants' names may differ only in case, and roles' may not.
        is_unique = spellings[tenant.lower()] == 1
        is_named_so = is_local and is_unique and in_namespace(role.name, tenant) and role.key not in platforms
        if assigned.get(role.key, tenant if is_named_so else None) != tenant:
            message = (
                f"{role} is not {tenant}'s to have in {environment.name}. Use a role of the cluster's account that "
                f"starts with '{tenant}.', or have the environment's `principals` assign it: \"User:{role}\": {tenant}."
            )
            if service_of(environment.cluster).is_msk:
                yield Finding.error(_role_place(client), "shared-principal", message)
            else:
                yield Finding.warning(_role_place(client), "iam-access", message)
        elif (first := first_users.setdefault(role.key, client)).principal != client.principal:
            message = f"{first} assumes {role} too, so each has the other's grants and denials. Give each its own."
            yield Finding.warning(_role_place(client), "iam-access", message)


def policies(plan: Plan) -> Iterator[Finding]:
    clients = with_iam(plan, (client for tenant in plan.tenants.values() for client in tenant.clients))
    if not (cluster := _cluster(plan)):
        if clients:
            section = "clients" if plan.environment.clients.sasl_mechanism else "cluster"
            message = (
                "clients log in with IAM, for which MSK ignores Kafka's ACLs, so this catalog gives and takes no "
                "access. Set `service` and `aws_cluster_arn` under `cluster` to get each application's IAM policy."
            )
            yield Finding.warning(plan.environment.place(section, "sasl_mechanism"), "iam-access", message)
        return
    # Warnings, since another tenant's grants count too, and must not stop this one.
    for client in clients:
        for binding in bindings_for(plan, client):
            if binding in never_approved(plan):
                message = (
                    f"`{binding}` is left out of the IAM policy of {client}, since no apply checks whose name that "
                    "is. Remove it, or have the environment's `acls` give it."
                )
                yield Finding.warning(client.place(), "iam-access", message)
            elif outcome := difference(binding):
                message = f"`{binding}` {outcome} in the IAM policy of {client}. Remove it, or log in with SCRAM."
                yield Finding.warning(client.place(), "iam-access", message)
        sizes = [len(policy_text(each)) for each in documents_of(statements_for(plan, client), cluster)]
        if len(sizes) > POLICIES_A_ROLE or max(sizes) > LONGEST_POLICY:
            message = (
                f"the access of {client} takes {len(sizes)} IAM policies of up to {max(sizes):,} characters, and a "
                f"role has {POLICIES_A_ROLE} of {LONGEST_POLICY:,}. Use prefixes or shorter names."
            )
            yield Finding.warning(client.place(), "iam-access", message)


def _named_principals(plan: Plan) -> Iterator[tuple[str, Place]]:
    files: list[Environment | TenantFile] = [plan.environment, *plan.directory.tenants.values()]
    for file in files:
        yield from ((each.principal, file.place("acls", index)) for index, each in enumerate(file.acls))
    yield from ((grant.grantee, grant.place) for file in plan.directory.tenants.values() for grant in grants_of(file))


def ignored_bindings(plan: Plan) -> Iterator[Finding]:
    if not iam_clients(plan).on_msk:
        return
    with_policy = {EVERYONE, *(client.principal for client in with_iam(plan, plan.directory.all_clients))}
    for principal, place in _named_principals(plan):
        if principal not in with_policy and iam_clients(plan).has(principal, is_tenants=False):
            message = (
                f"MSK ignores Kafka's ACLs for {principal}, which is no IAM application of this catalog, so no "
                "policy is made for it either. Give it this access in IAM."
            )
            yield Finding.warning(place, "iam-access", message)


def quotas(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    if not iam_clients(plan).on_msk:
        return
    for client in with_iam(plan, plan.directory.all_clients):
        entity, user = entity_of(client, environment), client.settings.user
        if entity.user and entity in plan.quotas and not can_be_iam_client(user):
            message = (
                f"the quota of {client} is on the user {user}, and MSK knows an IAM client as {_SESSION}, so it "
                "will not reach it. Set `iam_role`."
            )
            yield Finding.warning(client.place(), "iam-quota", message)
    users = [(user, place) for (user, _, _), _, place in plan.platform_quotas if isinstance(user, str)]
    for user, place in users:
        if is_iam_identity(user) and not can_be_iam_client(user):
            message = f"no client is the user {user}, so this quota reaches none. Name a session: {_SESSION}."
            yield Finding.warning(place, "iam-quota", message)
    is_listed = any(is_iam_identity(each.user or "") and not each.role for each in environment.operators or ())
    if (plan.context.connection or environment.cluster).uses_iam and needs_deployer(environment) and not is_listed:
        message = (
            "the slow lane would throttle the deployer, which logs in with IAM. Fix its session name, and list it "
            f"under operators, like `- user: {_SESSION}`."
        )
        yield Finding.warning(environment.place("slow_lane"), "iam-quota", message)


RULES = (keys, scram_secrets, role_owners, policies, ignored_bindings, quotas)
