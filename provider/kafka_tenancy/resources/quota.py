"""The Quota resource."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import msgspec
import pulumi
from pulumi import Input, Output

from kafka_tenancy import provider
from kafka_tenancy.claims.specs import QuotaSpec
from kafka_tenancy.model.hosts import normal_host
from kafka_tenancy.model.principals import normal_user
from kafka_tenancy.model.quantities import parse_rate
from kafka_tenancy.model.quotas import CLIENT_KEYS, CONNECTION, Default, Entity, Limits, broker_limit_key, check_quota
from kafka_tenancy.resources.arguments import Count
from kafka_tenancy.resources.claimed import ClaimedResource
from kafka_tenancy.resources.cluster import Cluster


class QuotaArgs(TypedDict, total=False):
    """One entity and its limits, which Kafka enforces on each broker."""

    user: Input[str] | Default
    client_id: Input[str] | Default
    ip: Input[str] | Default
    produce: Input[str | int]
    """Such as `10 MB/s`."""
    consume: Input[str | int]
    request_percentage: Input[float]
    """100 is one thread's time."""
    controller_mutation_rate: Input[float]
    """Partitions created or deleted a second."""
    connection_rate: Input[int]
    """New connections a second, for an ip."""


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    user: Any = None
    client_id: Any = None
    ip: Any = None
    produce: str | float | None = None
    consume: str | float | None = None
    request_percentage: float | None = None
    controller_mutation_rate: float | None = None
    connection_rate: Count | None = None

    @property
    def entity(self) -> Entity:
        names = (self.user, self.client_id, self.ip)
        if not all(isinstance(name, str | Default | None) for name in names):
            raise ValueError("user, client_id and ip take text, or kafka_tenancy.DEFAULT")
        return Entity(normal_user(self.user) if isinstance(self.user, str) else self.user, self.client_id, self.ip)

    @property
    def limits(self) -> Limits:
        return {
            key: parse_rate(value) if name in ("produce", "consume") else value
            for name, key in (CLIENT_KEYS | {"connection_rate": CONNECTION}).items()
            if (value := getattr(self, name)) is not None
        }


class _Arguments(msgspec.Struct):
    tenant: str = ""
    limits: list[_Entry] = []
    broker_connection_rate: Count | None = None
    listener_connection_rates: dict[str, Count] = {}


def _spec(values: Mapping[str, Any]) -> QuotaSpec:
    arguments = msgspec.convert(values, _Arguments, strict=False)
    limits: dict[str, Limits] = {}
    seen: set[Entity] = set()
    for entry in arguments.limits:
        check_quota(entry.entity, entry.limits)
        spelt_once = Entity(ip=normal_host(entry.ip)) if isinstance(entry.ip, str) else entry.entity
        if spelt_once in seen:
            raise ValueError(f"'{entry.entity}' is listed twice. Give all its limits in one entry")
        seen.add(spelt_once)
        limits[str(entry.entity)] = entry.limits
    rates = {"": arguments.broker_connection_rate, **arguments.listener_connection_rates}
    broker_limits = {broker_limit_key(listener): rate for listener, rate in rates.items() if rate}
    return QuotaSpec(tenant=arguments.tenant, limits=limits, broker_limits=broker_limits)


class Quota(ClaimedResource, module="kafka", name="Quota"):
    """A set of quota entities with their limits. Keys that it does not set are left alone.

    Outputs: `limits` by entity and Kafka's key, `broker_limits` and `cluster_id`.

    :param limits: A `QuotaArgs` for each entity: a `user`, a `client_id`, both, or an `ip`, each as text or `DEFAULT`.
        Rates are per broker, and are written as given.
    :param broker_connection_rate: New connections a second on each broker, from all addresses together.
    :param listener_connection_rates: The same for single listeners, by name.
    :param tenant: Whose they are, for the ledger.
    :param adopt: Take over quotas that exist already.
    """

    _lifecycle = provider.Quota

    limits: Output[dict[str, dict[str, float]]]
    """By entity, then by Kafka's key."""
    broker_limits: Output[dict[str, int]]

    def __init__(
        self,
        resource_name: str,
        *,
        cluster: Cluster,
        limits: Input[Sequence[Input[QuotaArgs]]] | None = None,
        broker_connection_rate: Input[int] | None = None,
        listener_connection_rates: Input[Mapping[str, Input[int]]] | None = None,
        tenant: Input[str] | None = None,
        adopt: bool = False,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        arguments = {
            "limits": limits,
            "broker_connection_rate": broker_connection_rate,
            "listener_connection_rates": listener_connection_rates,
            "tenant": tenant,
        }
        self._alone(resource_name, cluster, _spec, arguments, adopt, opts)
