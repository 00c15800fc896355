"""The objects that one environment should have. Every command and `pulumi up` start from here."""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar

import msgspec

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.loader import Catalog
from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.claims.overrides import Overrides
from kafka_tenancy.claims.specs import (
    AclSpec,
    NamespaceSpec,
    QuotaSpec,
    Spec,
    TenantSpec,
    WorkerSpec,
)
from kafka_tenancy.kinds.acl import acl_key
from kafka_tenancy.model import dates
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.authorizer import Authorizer
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.connection import Connection, Endpoint
from kafka_tenancy.model.names import covers, overlap
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, object_key
from kafka_tenancy.model.quotas import Entity, Limits
from kafka_tenancy.model.topics import Topic
from kafka_tenancy.plan import platform
from kafka_tenancy.plan.access import grant_bindings, tenant_bindings
from kafka_tenancy.plan.client_defaults import clients_of
from kafka_tenancy.plan.directory import Directory
from kafka_tenancy.plan.platform import PlatformQuota
from kafka_tenancy.plan.quotas import QuotaShare, shares_of, tenant_limits, tenant_quota
from kafka_tenancy.plan.specs import namespace_spec, tenant_spec
from kafka_tenancy.plan.tenant_clients import TenantClient

T = TypeVar("T")


@dataclass(frozen=True)
class PlanContext:
    """What a plan depends on besides the files. The defaults are those of a check with no cluster."""

    connection: Connection | None = None
    """The deployer's, after Pulumi secrets and variables."""
    deployer: str | None = None
    ledger: Sequence[Record] | None = None
    today: datetime.date = field(default_factory=dates.today)
    overrides: Overrides = field(default_factory=Overrides)
    """They change no plan. Commands that read the cluster tell them from the rest."""


def states_of(specs: Iterable[Spec]) -> ObjectStates:
    return {item: state for spec in specs for item, state in spec.states().items()}


@dataclass(frozen=True)
class TenantPlan:
    """One tenant's file, its clients, and the inputs of its Pulumi resources."""

    file: TenantFile
    clients: list[TenantClient]
    shares: list[QuotaShare]
    tenant: TenantSpec
    quota: QuotaSpec
    namespace: NamespaceSpec
    acl: AclSpec
    workers: dict[str, WorkerSpec]

    @property
    def specs(self) -> list[Spec]:
        return [self.tenant, self.quota, self.namespace, self.acl, *self.workers.values()]

    @cached_property
    def states(self) -> ObjectStates:
        return states_of(self.specs)

    @cached_property
    def creates(self) -> list[str]:
        """The full names and patterns of the topics that its file lets its clients make."""
        return list(dict.fromkeys(pattern for client in self.clients for pattern in client.creates))

    @cached_property
    def counted_topics(self) -> dict[str, Topic]:
        """What budgets count. Only the cluster knows how many a `creates` stands for, so each is one small topic."""
        declared = self.namespace.topics
        return {pattern: Topic(partitions=1) for pattern in self.creates} | declared


@dataclass(frozen=True)
class PlatformPlan:
    """The quotas and ACLs that the environment file asks for, which belong to no tenant."""

    operators: QuotaSpec
    limits: QuotaSpec
    acl: AclSpec

    @property
    def specs(self) -> list[Spec]:
        return [self.operators, self.limits, self.acl]


@dataclass(frozen=True)
class Plan:
    """All that one environment asks for. It may break the rules, which `plan.rules` checks before an apply."""

    catalog: Catalog
    environment: Environment
    context: PlanContext = field(default_factory=PlanContext)
    derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def client_endpoint(self) -> Endpoint:
        """The deployer's listener, except where `clients` says otherwise."""
        in_file = self.environment.cluster
        deployers = (self.context.connection or in_file).endpoint
        # A preview's login may use another mechanism, and must not take the tenants' credentials away.
        mechanism = in_file.scram_mechanism or (deployers.sasl_mechanism if deployers.uses_sasl else None)
        stated = {key: value for key, value in msgspec.structs.asdict(self.environment.clients).items() if value}
        return msgspec.structs.replace(deployers, **{"sasl_mechanism": mechanism} | stated)

    @cached_property
    def directory(self) -> Directory:
        tenants = self.catalog.tenants(self.environment.name)
        logs_in = self.client_endpoint.uses_sasl or not self.environment.clients.security_protocol
        mechanism = self.client_endpoint.scram_mechanism if logs_in else None
        uses_iam = self.client_endpoint.uses_iam
        clients = {name: clients_of(tenant, self.environment, mechanism, uses_iam) for name, tenant in tenants.items()}
        return Directory(tenants, clients, self.context.ledger, self.environment.name, self.context.today)

    @cached_property
    def tenants(self) -> dict[str, TenantPlan]:
        """The managed tenants. A released tenant can still be granted to, but has no objects."""
        files, clients = self.directory.tenants, self.directory.clients
        shares = {name: list(shares_of(file, clients[name], self.environment)) for name, file in files.items()}
        limits = tenant_limits(self.directory, self.environment, shares) if self.environment.cluster.quotas else {}
        return {
            name: self._tenant(file, clients[name], shares[name], limits.get(name, {}))
            for name, file in files.items()
            if not file.release
        }

    @cached_property
    def platform(self) -> PlatformPlan:
        environment = self.environment
        if environment.platform in ("release", "elsewhere"):
            return PlatformPlan(QuotaSpec(), QuotaSpec(), AclSpec())
        operators = platform.operator_quotas(environment, self.context.deployer)
        quotas = platform.cluster_quotas(environment, self.context.today)
        return PlatformPlan(
            QuotaSpec(limits={str(quota.entity): quota.limits for quota in operators}),
            QuotaSpec(
                limits={str(quota.entity): quota.limits for quota in quotas},
                broker_limits=platform.broker_limits(environment),
            ),
            self._acl("", self.platform_bindings),
        )

    @cached_property
    def states(self) -> ObjectStates:
        """The desired objects of the platform and of every tenant, over all of the environment's stacks."""
        tenants = {item: state for tenant in self.tenants.values() for item, state in tenant.states.items()}
        return states_of(self.platform.specs) | tenants

    @property
    def released(self) -> frozenset[str]:
        """The tenants whose objects are to stay on the cluster, unmanaged. The empty name is the platform."""
        tenants = (name for name, tenant in self.directory.tenants.items() if tenant.release)
        return frozenset([*tenants, *[""] * (self.environment.platform == "release")])

    @cached_property
    def platform_quotas(self) -> list[PlatformQuota]:
        """The quotas that the environment states, even if another repo deploys it."""
        return [
            *platform.operator_quotas(self.environment, self.context.deployer),
            *platform.cluster_quotas(self.environment, self.context.today),
        ]

    @cached_property
    def quotas(self) -> dict[Entity, Limits]:
        """The quotas that clients meet on the cluster, as far as this catalog knows."""
        tenants = (each for tenant in self.tenants.values() for each in tenant.quota.limits.items())
        return {Entity.parse(text): limits for text, limits in tenants} | {
            quota.entity: quota.limits for quota in self.platform_quotas
        }

    @cached_property
    def bindings(self) -> set[Binding]:
        """The ACLs that clients meet on the cluster, as far as this catalog knows. Released tenants' stay there."""
        return self.platform_bindings.union(*self.bindings_by_tenant.values())

    @cached_property
    def platform_bindings(self) -> set[Binding]:
        return {binding for written in self.environment.acls for binding in written.bindings()}

    @cached_property
    def bindings_by_tenant(self) -> dict[str, set[Binding]]:
        """The bindings that each tenant's file gives, even if it is released or the cluster takes no ACLs."""
        return {name: tenant_bindings(tenant, self.directory) for name, tenant in self.directory.tenants.items()}

    @cached_property
    def topics(self) -> dict[str, Topic]:
        return {name: topic for tenant in self.tenants.values() for name, topic in tenant.namespace.topics.items()}

    @cached_property
    def authorizer(self) -> Authorizer:
        return Authorizer(self.bindings)

    def topics_under(self, patterns: Iterable[str]) -> list[str]:
        """Expands each prefix to the declared topics under it, and keeps the prefix too if it may cover others."""
        found = []
        for pattern in patterns:
            owner = self.directory.owner_of(pattern) if pattern.endswith("*") else None
            tenant = owner and self.tenants.get(owner.name)
            declared = [name for name in tenant.namespace.topics if covers(pattern, name)] if tenant else []
            is_open = not (tenant and declared) or any(overlap(pattern, each) for each in tenant.creates)
            found += [*declared, *[pattern] * is_open]
        return found

    def approved_for(self, tenants: Set[str]) -> set[ObjectKey]:
        """The ACLs and principals that other files give to these tenants by name, and that so need no `adopt`."""
        outside = (file for name, file in self.directory.tenants.items() if name not in tenants)
        given = (grant for file in outside for grant in self.directory.grants_in_force(file))
        grants = (grant for grant in given if grant.grantee.partition("/")[0] in tenants)
        assigned = (principal for principal, tenant in self.environment.principals.items() if tenant in tenants)
        return {
            *(acl_key(binding) for binding in grant_bindings(grants, self.directory)),
            *(object_key(Kind.PRINCIPAL, principal) for principal in assigned),
        }

    def _acl(self, tenant: str, bindings: Iterable[Binding]) -> AclSpec:
        texts = sorted(map(str, bindings)) if self.environment.cluster.authorizer else []
        return AclSpec(tenant=tenant, bindings=dict.fromkeys(texts, True))

    def _tenant(
        self, file: TenantFile, clients: list[TenantClient], shares: list[QuotaShare], limits: Mapping[Entity, Limits]
    ) -> TenantPlan:
        workers = {client.name: client.settings for client in clients if isinstance(client.settings, Worker)}
        return TenantPlan(
            file,
            clients,
            shares,
            tenant_spec(file, clients, tenant_quota(file, self.environment)),
            QuotaSpec(tenant=file.name, limits={str(entity): keys for entity, keys in limits.items()}),
            namespace_spec(file, clients, self.environment),
            self._acl(file.name, self.bindings_by_tenant[file.name]),
            {name: WorkerSpec(tenant=file.name, worker=worker) for name, worker in workers.items()},
        )


def once_per_plan(derive: Callable[[Plan], T]) -> Callable[[Plan], T]:
    """Caches a function of a plan on that plan. Its callers share the result, and must not change it."""

    @wraps(derive)
    def remembered(plan: Plan) -> T:
        if derive not in plan.derived:
            plan.derived[derive] = derive(plan)
        result: T = plan.derived[derive]
        return result

    return remembered
