"""An environment file, typed. schemas/environment.schema.json describes each key."""

import datetime
from collections.abc import Iterator
from typing import Literal

import msgspec

from kafka_tenancy.catalog.document import Document
from kafka_tenancy.catalog.metrics import PrometheusEntry
from kafka_tenancy.catalog.shared import BudgetEntry, Limits, Section, WrittenBinding
from kafka_tenancy.model import tool_roles
from kafka_tenancy.model.acls import acl_pattern
from kafka_tenancy.model.connection import Connection, SaslMechanism, SecurityProtocol
from kafka_tenancy.model.dimensions import DIMENSIONS, Dimension
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.hardware import Hardware
from kafka_tenancy.model.principals import normal_principal
from kafka_tenancy.model.quotas import Identity
from kafka_tenancy.model.secrets import SecretsSettings
from kafka_tenancy.model.services import service_of
from kafka_tenancy.model.tool_roles import ToolAccess, ToolRole
from kafka_tenancy.model.topics import DEFAULT_REASSIGNMENT_RATE

Link = Literal["clients", "brokers"]
"""Which side connects to a broker: clients, or other brokers."""
_OVERSUBSCRIBED = ("produce", "consume", "request_percentage")
"""The dimensions that may be oversubscribed. Tenants seldom peak together, but all their data is stored at once."""


class ClusterSettings(Connection, frozen=True, kw_only=True):
    brokers: int
    replication_factor: int | None = None
    min_insync_replicas: int | None = None
    zones: list[str] = []
    authorizer: bool = True
    quotas: bool = True
    reassignment_rate: int = DEFAULT_REASSIGNMENT_RATE

    @property
    def connection(self) -> Connection:
        return msgspec.convert(self, Connection, from_attributes=True)


class ClientSettings(Section, frozen=True, kw_only=True):
    bootstrap_servers: str | None = None
    security_protocol: SecurityProtocol | None = None
    sasl_mechanism: SaslMechanism | None = None
    ssl_ca_file: str | None = None
    oauth_token_url: str | None = None


class NamedLimits(Limits, frozen=True, kw_only=True):
    user: str | None = None
    client_id: str | None = None


class Operator(NamedLimits, frozen=True, kw_only=True):
    """An entry of `operators`: a client outside the slow lane, and with a `role` one of the platform's tools."""

    role: ToolRole | None = None
    consumes: list[str] = []
    produces: list[str] = []
    creates: list[str] = []
    service_id: str | None = None
    topic: str | None = None
    group: str | None = None

    @property
    def access(self) -> list[ToolAccess]:
        """An option that is left out has the tool's own default."""
        match self.role:
            case None:
                return []
            case "console":
                return tool_roles.console(self.consumes)
            case "lag-exporter":
                return tool_roles.lag_exporter()
            case "schema-registry":
                return tool_roles.schema_registry(self.topic or "_schemas", self.group or "schema-registry")
            case "ksqldb":
                return tool_roles.ksqldb(self.service_id or "default_", self.consumes, self.produces, self.creates)
            case "cruise-control":
                return tool_roles.cruise_control()


class RoleBinding(WrittenBinding, frozen=True, kw_only=True):
    """An entry of `acls` that an operator's role stands for."""

    operator: int
    """The index in `operators`."""


def _role_bindings(operators: list[Operator]) -> Iterator[RoleBinding]:
    for index, operator in enumerate(operators):
        for resource, pattern, operations, _ in operator.access if operator.user else ():
            name, pattern_type = acl_pattern(pattern)
            yield RoleBinding(
                operator=index,
                principal=f"User:{operator.user}",
                operations=list(operations),
                resource=resource,
                name=name,
                pattern=pattern_type,
            )


class SlowLaneException(NamedLimits, frozen=True, kw_only=True):
    until: datetime.date
    reason: str | None = None


class WrittenQuota(NamedLimits, frozen=True, kw_only=True):
    """An entry of `quotas`, which names a Kafka quota entity directly."""

    default_user: bool = False
    default_client_id: bool = False


class SlowLane(Limits, frozen=True, kw_only=True):
    """The default quotas, which throttle every client that has no quota of its own."""

    mode: Literal["enforce", "observe"] = "enforce"
    exceptions: list[SlowLaneException] = []

    @property
    def enforced(self) -> dict[str, float]:
        """The limits that bind, by Kafka's key."""
        return self.by_key if self.mode == "enforce" else {}


class Capacity(Section, frozen=True, kw_only=True):
    produce: int | None = None
    consume: int | None = None
    request_percentage: int | None = None
    partitions: int | None = None
    storage: int | None = None


class Unit(Section, frozen=True, kw_only=True):
    """A business unit's entry under `units`."""

    budget: BudgetEntry = BudgetEntry()


class Connections(Section, frozen=True, kw_only=True):
    rate_per_ip: int | None = None
    ips: dict[str, int] = {}
    rate_per_broker: int | None = None
    listeners: dict[str, int] = {}


class Network(Section, frozen=True, kw_only=True):
    price_per_gib: float | None = None
    public_addresses: list[Link] | None = None
    group_protocol: Literal["classic", "consumer"] = "classic"


class Environment(Section, frozen=True, kw_only=True):
    name: str
    document: Document
    cluster: ClusterSettings
    clients: ClientSettings = ClientSettings()
    secrets: SecretsSettings | None = None
    capacity: Capacity = Capacity()
    hardware: Hardware = Hardware()
    oversubscription: float = 1
    units: dict[str, Unit] = {}
    spread: int | None = None
    identity: Identity = "client-id"
    slow_lane: SlowLane = msgspec.field(default_factory=SlowLane)
    tenant_defaults: Limits = Limits()
    operators: list[Operator] | None = None
    quotas: list[WrittenQuota] = []
    acls: list[WrittenBinding] = []
    """The file's entries, and after them those of the operators' roles."""
    principals: dict[str, str] = {}
    connect_urls: dict[str, str] = {}
    connections: Connections = msgspec.field(default_factory=Connections)
    network: Network = Network()
    prometheus: PrometheusEntry = msgspec.field(default_factory=PrometheusEntry)
    platform: Literal["manage", "adopt", "release", "elsewhere"] = "manage"
    waive: dict[str, str] = {}
    consent: list[str] = []

    def __post_init__(self) -> None:
        # The schema's formats spell values as Kafka does, but not keys.
        principals = {normal_principal(principal): tenant for principal, tenant in self.principals.items()}
        msgspec.structs.force_setattr(self, "principals", principals)
        # A copy of an environment comes here with its roles expanded already.
        written = (entry for entry in self.acls if not isinstance(entry, RoleBinding))
        msgspec.structs.force_setattr(self, "acls", [*written, *_role_bindings(self.operators or [])])

    def place(self, *path: str | int) -> Place:
        """The place of an entry of `acls` that a role stands for is its operator's."""
        if path[:1] == ("acls",) and self.acls:
            index = path[1] if path[1:] else 0
            if isinstance(index, int) and isinstance(entry := self.acls[index], RoleBinding):
                return self.document.place("operators", entry.operator)
        return self.document.place(*path)

    @property
    def replicas(self) -> int:
        """The replication factor that is assumed for a topic that sets none."""
        cluster = self.cluster
        return cluster.replication_factor or service_of(cluster).replication_factor or min(3, cluster.brokers)

    def admissible(self, brokers: int | None = None) -> dict[Dimension, int]:
        """The most that tenants may take together. What `capacity` states wins over what `hardware` gives."""
        stated = {name: amount for name in DIMENSIONS if (amount := getattr(self.capacity, name))}
        derived = self.hardware.capacity(
            brokers or self.cluster.brokers,
            len(set(self.cluster.zones)),
            self.replicas,
            self.slow_lane.by_key,
            self.capacity.produce,
        )
        return {
            name: round(amount * self.oversubscription) if name in _OVERSUBSCRIBED else amount
            for name, amount in (derived | stated).items()
        }
