"""What traffic between zones costs, for each tenant and in all, and what would save most."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import msgspec

from kafka_tenancy.catalog.environment import Link
from kafka_tenancy.costs.network.crossing import copies_elsewhere, flows, to_leader, without_replica
from kafka_tenancy.costs.network.rates import ByteRates, reserved_rates
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.plan.desired import Plan

SECONDS_A_MONTH = 30.4375 * 86_400
GIB = 2**30
ASSUMED_PRICE = 0.02
"""AWS's price for a GiB, in dollars: a cent out of one zone, and a cent into the other."""

SAVINGS = {
    "private-addresses": "Advertise private addresses. AWS bills same-zone traffic over public ones as cross-zone.",
    "same-zone-fetching": (
        "Give brokers broker.rack and RackAwareReplicaSelector, and consumers their generated client.rack (KIP-392)."
    ),
    "rack-aware-assignment": (
        "Run consumers in every zone, with the range or a sticky assignor of Java 3.5 or librdkafka 2.2 (KIP-881)."
    ),
}
"""The advice for each saving. Each saving assumes those before it, so that they add up."""
REMAINDERS = {
    "consumer-protocol": "The new consumer protocol's assignors ignore racks. Those of group.protocol=classic do not.",
    "streams": "Kafka Streams ignores racks when it assigns tasks, unless rack.aware.assignment.strategy is set.",
    "mirrors": "MirrorMaker 2 assigns partitions to its tasks itself, and ignores racks in that.",
    "too-few-zones": "Some partitions have no replica in the zones where their consumers run. Run them in more zones.",
}


class Amounts(msgspec.Struct, frozen=True):
    produce: float
    replication: float
    consume: float
    total: float

    @classmethod
    def of(cls, parts: Iterable[float]) -> Self:
        """The three parts rounded to hundredths, with a total that they add up to."""
        produce, replication, consume = (round(part, 2) for part in parts)
        return cls(produce, replication, consume, round(produce + replication + consume, 2))


class Item(msgspec.Struct, frozen=True):
    """A saving, or what is left of consumers' cost after all savings."""

    name: str
    yearly: float
    advice: str
    by_tenant: dict[str, float]
    """The yearly amount of each tenant, the largest first."""


class TenantCost(msgspec.Struct, frozen=True):
    tenant: str
    cost_center: str | None
    produce_rate: float | None
    consume_rate: float | None
    monthly_gib: Amounts
    yearly: Amounts
    yearly_saving: float


class ZoneCosts(msgspec.Struct, frozen=True):
    """An environment's cost of traffic between zones. `monthly_gib` and `yearly` are before savings."""

    environment: str
    zones: list[str]
    price_per_gib: float
    public_addresses: list[Link]
    monthly_gib: Amounts
    yearly: Amounts
    yearly_saving: float
    yearly_after_savings: float
    savings: list[Item]
    remainders: list[Item]
    tenants: list[TenantCost]
    notes: list[str]


class _Billed(NamedTuple):
    """The GiB a month that one tenant is billed for."""

    parts: tuple[float, float, float]
    items: dict[str, float]


@dataclass(frozen=True)
class _Model:
    plan: Plan
    zones: list[str]
    public: Collection[Link]

    def billed(self, name: str, rates: ByteRates) -> _Billed:
        tenant, zones = self.plan.tenants.get(name), len(self.zones)
        written, read = ((rate or 0) * SECONDS_A_MONTH / GIB for rate in rates)
        writes = flows(self.plan, tenant, "produce", self.zones)
        crossing = sum(flow.share * copies_elsewhere(flow.replicas, zones) for flow in writes)
        copies = sum(flow.share * (flow.replicas - 1) for flow in writes) if "brokers" in self.public else crossing
        share = 1 if "clients" in self.public else to_leader(zones)

        items: dict[str, float] = defaultdict(float)
        items["private-addresses"] = (written + read) * (share - to_leader(zones)) + written * (copies - crossing)
        for flow in flows(self.plan, tenant, "consume", self.zones):
            after_fetching = without_replica(flow.replicas, zones)
            after_assigning = without_replica(flow.replicas, zones, flow.client_zones)
            items["same-zone-fetching"] += read * flow.share * (to_leader(zones) - after_fetching)
            items[flow.obstacle or "rack-aware-assignment"] += read * flow.share * (after_fetching - after_assigning)
            items["too-few-zones"] += read * flow.share * after_assigning
        return _Billed((written * share, written * copies, read * share), items)


def zone_costs(
    plan: Plan,
    rates: Mapping[str, ByteRates] | None = None,
    *,
    racks: Collection[str] = (),
    public: Collection[Link] = (),
) -> ZoneCosts:
    """Prices `rates`, by tenant, or else the reserved rates. Raises TenancyError if the zones are unknown.

    `racks` and `public` are what the cluster shows. They count where the environment's file is silent.
    """
    environment, network = plan.environment, plan.environment.network
    if not (zones := sorted(set(environment.cluster.zones or racks))):
        raise TenancyError(
            f"{environment.place('cluster')}: {environment.name} names no zones, so its traffic between zones cannot "
            "be priced. Give each broker its zone as broker.rack, and list those in cluster.zones."
        )
    links = sorted(set(public if network.public_addresses is None else network.public_addresses))
    price = ASSUMED_PRICE if network.price_per_gib is None else network.price_per_gib
    rates, model, to_yearly = reserved_rates(plan) if rates is None else rates, _Model(plan, zones, links), 12 * price
    billed = {name: model.billed(name, rates[name]) for name in sorted(rates)}

    def tenant_cost(name: str, gib: _Billed) -> TenantCost:
        cost_center = plan.tenants[name].file.cost_center if name in plan.tenants else None
        yearly = Amounts.of(part * to_yearly for part in gib.parts)
        saving = round(sum(gib.items[each] for each in SAVINGS) * to_yearly, 2)
        return TenantCost(name, cost_center, *rates[name], Amounts.of(gib.parts), yearly, saving)

    totals = [sum(gib.parts[index] for gib in billed.values()) for index in range(3)]
    yearly, savings = Amounts.of(total * to_yearly for total in totals), _ranked(SAVINGS, billed, to_yearly)
    saving = min(yearly.total, round(sum(item.yearly for item in savings), 2))
    return ZoneCosts(
        environment=environment.name,
        zones=zones,
        price_per_gib=price,
        public_addresses=links,
        monthly_gib=Amounts.of(totals),
        yearly=yearly,
        yearly_saving=saving,
        yearly_after_savings=round(yearly.total - saving, 2),
        savings=savings,
        remainders=_ranked(REMAINDERS, billed, to_yearly),
        tenants=sorted((tenant_cost(*each) for each in billed.items()), key=lambda each: -each.yearly.total),
        notes=_notes(network.price_per_gib, rates),
    )


def _ranked(advice: Mapping[str, str], billed: Mapping[str, _Billed], to_yearly: float) -> list[Item]:
    items = []
    for name in advice:
        amounts = {tenant: gib.items[name] * to_yearly for tenant, gib in billed.items()}
        ranked = sorted(amounts, key=lambda tenant: -amounts[tenant])
        by_tenant = {tenant: amount for tenant in ranked if (amount := round(amounts[tenant], 2))}
        items.append(Item(name, round(sum(amounts.values()), 2), advice[name], by_tenant))
    return sorted((item for item in items if item.yearly), key=lambda item: -item.yearly)


def _notes(price: float | None, rates: Mapping[str, ByteRates]) -> list[str]:
    notes = [f"network.price_per_gib is not set, so {ASSUMED_PRICE} is assumed."] * (price is None)
    for direction in ByteRates._fields:
        if names := sorted(name for name, each in rates.items() if getattr(each, direction) is None):
            notes.append(f"The totals leave out what has no known {direction} rate: {', '.join(names)}.")
    return notes
