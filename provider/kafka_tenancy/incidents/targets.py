"""Whom a command names: an application or a tenant of any repo on the cluster, a user, or a client id."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from kafka_tenancy.errors import UsageError
from kafka_tenancy.model.objects import Kind, name_of, of_kind
from kafka_tenancy.model.overrides import Override
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.principals import check_name, check_principal, normal_principal
from kafka_tenancy.model.quotas import ANY_OTHER, PRODUCE
from kafka_tenancy.plan.desired import Plan, once_per_plan
from kafka_tenancy.plan.quotas import client_of, spread_of
from kafka_tenancy.plan.tenant_clients import TenantClient


class TargetClient(NamedTuple):
    name: str
    """`tenant/name`. Empty for a user that no catalog knows."""
    principal: str
    declared: TenantClient | None = None
    """None if only the ledger knows it, as one of another repo."""

    @property
    def tenant(self) -> str:
        return self.name.partition("/")[0]

    @property
    def user(self) -> str:
        return self.principal.partition(":")[2]

    @property
    def client_id(self) -> str:
        return client_of(self.declared)[1] if self.declared else ANY_OTHER

    @property
    def weight(self) -> Fraction:
        return Fraction(str(self.declared.entry.weight)) if self.declared else Fraction(1)

    def uses(self, key: str) -> bool:
        return not self.declared or (self.declared.produces if key == PRODUCE else self.declared.consumes)

    def spread(self, plan: Plan) -> int:
        environment = plan.environment
        if self.declared:
            return spread_of(self.declared.tenant, environment, self.declared)
        return environment.spread or environment.cluster.brokers


def _deployed(plan: Plan) -> Iterator[TargetClient]:
    for record in plan.context.ledger or ():
        for item, state in of_kind(record.held, Kind.PRINCIPAL).items():
            yield from (TargetClient(f"{state.tenant}/{name}", name_of(item)) for name in state.value.split())


@once_per_plan
def known_clients(plan: Plan) -> list[TargetClient]:
    """The clients in the files and in the ledger. The files may be another repo's, or ahead of what is deployed."""
    declared = (TargetClient(str(each), each.principal, each) for each in plan.directory.all_clients)
    return [each for _, each in sorted({each[:2]: each for each in (*_deployed(plan), *declared)}.items())]


def have_logins(plan: Plan) -> bool:
    """Whether brokers can tell the tenants' clients apart by user. Over TLS alone, that takes a certificate."""
    endpoint, environment = plan.client_endpoint, plan.environment
    goes_by_user = environment.cluster.authorizer or environment.identity != "client-id"
    return endpoint.uses_sasl or (endpoint.uses_tls and goes_by_user)


@dataclass(frozen=True)
class Target:
    """A command's arguments, with the known clients that they name."""

    name: str | None = None
    user: str | None = None
    client_id: str | None = None
    clients: tuple[TargetClient, ...] = ()

    def __str__(self) -> str:
        parts = (self.name, self.user and f"user {self.user}", self.client_id and f"client-id {self.client_id}")
        return " ".join(filter(None, parts))

    @property
    def users(self) -> tuple[str, ...]:
        return tuple(sorted({each.user for each in self.clients}))

    @property
    def tenant(self) -> str:
        return (self.name or (self.clients[0].name if self.clients else "")).partition("/")[0]

    def includes(self, override: Override) -> bool:
        """Whether `resume` of this ends that override: it is on the same, or on a part of it."""
        if self.client_id and override.client_id != self.client_id:
            return False
        is_within = bool(override.users) and set(override.users) <= set(self.users)
        is_under = bool(self.name) and self.name in (override.name, override.name.partition("/")[0])
        return is_within or is_under or override.target == str(self)


def target_of(plan: Plan, name: str | None, user: str | None, client_id: str | None) -> Target:
    """A name that nobody has gives a target with no clients. `require_known` refuses that."""
    if "" in (name, user, client_id) or (name and user) or not (name or user or client_id):
        raise UsageError("Name one of TENANT/APP, TENANT or --user, or give --client-id. None may be empty.")
    known = known_clients(plan)
    try:
        check_name(client_id or "", "client id")
        if not user:
            return Target(name, None, client_id, tuple(each for each in known if name in (each.name, each.tenant)))
        principal = normal_principal(user if user.lower().startswith("user:") else f"User:{user}")
        check_principal(principal)
    except ValueError as error:
        raise UsageError(f"Nothing was changed: {error}.") from None
    if (user := principal.partition(":")[2]) == "*":
        raise UsageError("--user '*' is everyone, the deployer and the brokers too. Name one user.")
    return Target(
        None, user, client_id, tuple(each for each in known if each.user == user) or (TargetClient("", principal),)
    )


def require_known(plan: Plan, target: Target) -> None:
    if not target.name or target.clients:
        return
    if tenant := plan.directory.tenants.get(target.name):
        raise UsageError(
            f"{tenant.name} declares no application, so its users are not known. Name one with --user, "
            f"or throttle --client-id {tenant.client_id or tenant.cost_center}."
        )
    names = {name for each in known_clients(plan) for name in (each.name, each.tenant)}
    raise UsageError(
        f"No catalog on this cluster has '{target.name}'. {nearest(target.name, sorted(names))} "
        "For a user that no catalog knows, give --user."
    )
