"""Deployers that are no super users, and a small stack that takes every kind of call."""

from msgspec.structs import replace

from kafka_tenancy.claims.refusals import stuck_report
from kafka_tenancy.claims.specs import AclSpec, Credential, NamespaceSpec, QuotaSpec, TenantSpec
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import PriorClaim
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.topics import Topic
from support.claim_requests import claim_request
from support.values import Acl

LEDGER = "_kafka_tenancy"
SHOP = claim_request(
    "infra",
    TenantSpec(tenant="shop", cost_center="CC-1", credentials={"shop.app": {"SCRAM-SHA-512": Credential()}}),
    NamespaceSpec(
        tenant="shop",
        prefix="shop.",
        topics={"shop.orders": Topic(partitions=2, config={"retention.ms": "60000"}, deletable=True)},
    ),
    AclSpec(tenant="shop", bindings={"allow User:shop.app write topic shop.orders": True}),
    QuotaSpec(tenant="shop", limits={"client-id CC-1": {"producer_byte_rate": 1e6}}),
)


def _grants(principal: str, cluster: str, topics: str, ledger: str) -> set[Acl]:
    resources = {("CLUSTER", "kafka-cluster"): cluster, ("TOPIC", "*"): topics, ("TOPIC", LEDGER): ledger}
    return {Acl(principal, name, *resource) for resource, names in resources.items() for name in names.split()}


def to_preview(principal: str) -> set[Acl]:
    """As docs/logins.md lists them."""
    return _grants(principal, "DESCRIBE DESCRIBE_CONFIGS", "DESCRIBE DESCRIBE_CONFIGS", "READ")


def to_apply(principal: str) -> set[Acl]:
    """As docs/logins.md lists them."""
    return _grants(principal, "ALTER ALTER_CONFIGS", "CREATE ALTER ALTER_CONFIGS DELETE", "READ WRITE")


def scram_login(sandbox, user: str, grants: set[Acl], password: str = "first") -> dict[str, str]:
    """Creates the user, and returns the variables that log in as it."""
    sandbox.admin.set_password(user, password)
    sandbox.admin.create_acls(*grants)
    return {"KAFKA_TENANCY_SASL_USERNAME": user, "KAFKA_TENANCY_SASL_PASSWORD": password}


def connection_to(sandbox, variables=None) -> Connection:
    return Connection().overridden(sandbox.environment() | (variables or {}))


def apply(deployment: Deployment, wanted=SHOP) -> PriorClaim:
    """The steps of `pulumi up`, from a state that agrees with the ledger. Returns the new state's claim."""
    key = wanted.claimant.key
    record = deployment.records().get(key)
    before = record and PriorClaim(record.id, replace(wanted, wanted=record.wanted), record.origins, record.revision)
    deployment.resume(wanted, before)
    deployment.review(wanted)
    claim = deployment.take(wanted)
    deployment.apply(key, wanted.wanted)
    deployment.reassign(key, wanted.wanted, 10**8)
    if before:
        deployment.drop(before)
    elif stuck := deployment.progress.stuck(key):
        raise TenancyError(stuck_report(stuck))
    return claim
