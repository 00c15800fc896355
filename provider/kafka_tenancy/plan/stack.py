"""One stack's part of a plan, and the claim that it asks for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from kafka_tenancy.catalog.layout import PLATFORM
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.claims import FORMAT, Claimant, ClaimRequest, Stuck
from kafka_tenancy.model.dimensions import RATES, use_key
from kafka_tenancy.model.objects import (
    DEPLOYER,
    IDENTITY,
    ObjectKey,
    ObjectState,
    ObjectStates,
    capacity_policy,
)
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.quantities import format_number
from kafka_tenancy.plan.capacity import usage
from kafka_tenancy.plan.desired import Plan, PlatformPlan, TenantPlan, states_of
from kafka_tenancy.plan.platform import needs_deployer
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.storage import tiered_by_tenant


@dataclass(frozen=True)
class StackPlan:
    plan: Plan
    scope: Scope
    flaws: tuple[Stuck, ...] = ()
    """Errors that stop one tenant, of this stack or another."""

    def __post_init__(self) -> None:
        parts = {PLATFORM, *self.plan.catalog.units}
        if self.scope.part and self.scope.part not in parts:
            raise TenancyError(
                f"There is no tenant in tenants/{self.scope.part}/ for this stack to deploy. "
                f"{nearest(self.scope.part, parts)} To retire a unit, run `pulumi destroy` on its stack."
            )

    @cached_property
    def tenants(self) -> dict[str, TenantPlan]:
        return {name: tenant for name, tenant in self.plan.tenants.items() if self.scope.has_unit(tenant.file.unit)}

    @property
    def platform(self) -> PlatformPlan | None:
        return self.plan.platform if self.scope.has_platform else None

    def request(self, claimant: Claimant, consent: Iterable[str] = ()) -> ClaimRequest:
        environment = self.plan.environment
        wanted = self._platform_states()
        adopt = set(wanted) if environment.platform == "adopt" else set()
        for tenant in self.tenants.values():
            wanted |= tenant.states
            file = tenant.file
            adopt.update(tenant.states if file.adopt else ())
            adopt.update(topic_key(file.topic_name(name)) for name, topic in file.topics.items() if topic.adopt)
        adopt |= self.plan.approved_for(self.tenants.keys())
        elsewhere = frozenset(self.plan.tenants.keys() - self.tenants.keys())
        return ClaimRequest(
            format=FORMAT,
            claimant=claimant,
            wanted=wanted | self._uses(),
            adopt=frozenset(adopt),
            elsewhere=elsewhere,
            let_go=self.plan.released,
            capacity=self._capacity,
            consent=frozenset([*environment.consent, *consent]),
            wanted_elsewhere=frozenset(item for name in elsewhere for item in self.plan.tenants[name].states),
            flaws=tuple(flaw for flaw in self.flaws if flaw.tenant in self.tenants),
            tiered={name: size for name, size in tiered_by_tenant(self.plan).items() if name in self.tenants},
        )

    @property
    def _capacity(self) -> dict[str, int]:
        return {str(dimension): limit for dimension, limit in self.plan.environment.admissible().items()}

    def _uses(self) -> ObjectStates:
        """What each tenant takes of the cluster's capacity, recorded so that other repos can count it."""
        return {
            use_key(name, use.dimension): ObjectState(tenant=name, value=format_number(amount))
            for use in usage(self.plan)
            if use.dimension not in RATES
            for name, amount in use.by_tenant.items()
            if amount and name in self.tenants
        }

    def _platform_states(self) -> ObjectStates:
        environment, deployer = self.plan.environment, self.plan.context.deployer
        policies: dict[ObjectKey, str] = {IDENTITY: environment.identity}
        if self.platform and environment.platform in ("manage", "adopt"):
            policies |= {capacity_policy(dimension): str(limit) for dimension, limit in self._capacity.items()}
            if deployer and needs_deployer(environment):
                policies[DEPLOYER] = deployer
        objects = states_of(self.platform.specs) if self.platform else {}
        return objects | {item: ObjectState(value=value) for item, value in policies.items()}
