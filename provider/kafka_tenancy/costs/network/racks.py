"""Whether a live cluster lets traffic stay in its zone, and the settings to change if not.

An address is public if it is a global IP address or the name of an Amazon MSK public endpoint. It is never dialled or
resolved, since a name may resolve otherwise where the clients run.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import msgspec

from kafka_tenancy.catalog.environment import Environment, Link
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.topology import Address, Broker, Topology, reach_of

SELECTOR = "replica.selector.class"
RACK_AWARE = "org.apache.kafka.common.replica.RackAwareReplicaSelector"


class SettingAdvice(msgspec.Struct, frozen=True):
    where: str
    setting: str
    now: str | None
    wanted: str
    reason: str


class BrokerRow(msgspec.Struct, frozen=True):
    id: int
    rack: str | None
    selector: str | None
    listeners: dict[str, str]


class Review(msgspec.Struct, frozen=True):
    brokers: list[BrokerRow]
    racks: list[str]
    public_addresses: list[Link]
    partitions: int
    partitions_in_every_rack: int
    changes: list[SettingAdvice]
    notes: list[str]


def review(environment: Environment, topology: Topology) -> Review:
    brokers = topology.brokers
    racks = sorted({broker.rack for broker in brokers.values() if broker.rack})
    links = [(number, *each) for number, broker in brokers.items() for each in _links(environment, broker)]
    public = [(number, link, address) for number, link, address in links if reach_of(address.host) == "public"]
    partitions = [replicas for topic in topology.replicas.values() for replicas in topic]
    return Review(
        brokers=[
            BrokerRow(number, each.rack, each.settings.get(SELECTOR), {n: str(at) for n, at in each.listeners.items()})
            for number, each in brokers.items()
        ],
        racks=racks,
        public_addresses=sorted({link for _, link, _ in public}),
        partitions=len(partitions),
        partitions_in_every_rack=sum(len(_racks_of(each, topology)) == len(racks) > 0 for each in partitions),
        changes=[
            *_rack_changes(environment, topology, racks),
            *_selector_changes(topology),
            *(_address_change(*each) for each in public),
            *_spread_changes(topology, racks),
        ],
        notes=[*_broker_notes(environment, topology), *_address_notes(topology, {each[2] for each in links})],
    )


def _links(environment: Environment, broker: Broker) -> Iterator[tuple[Link, Address]]:
    """The broker's addresses for clients and for replication. `clients.bootstrap_servers` may pick a listener."""
    servers = (environment.clients.bootstrap_servers or "").split(",")
    ports = {server.rpartition(":")[2] for server in servers}
    theirs = [address for address in broker.listeners.values() if str(address.port) in ports]
    for address in theirs or [broker.address]:
        yield "clients", address
    if between := broker.listeners.get(broker.replication_listener):
        yield "brokers", between


def _racks_of(replicas: Iterable[int], topology: Topology) -> set[str]:
    return {rack for each in replicas if each in topology.brokers and (rack := topology.brokers[each].rack)}


def _rack_changes(environment: Environment, topology: Topology, racks: list[str]) -> Iterator[SettingAdvice]:
    zones = environment.cluster.zones
    wanted = f"its zone: {' or '.join(zones)}" if zones else "its zone"
    for number, broker in topology.brokers.items():
        if not broker.rack:
            reason = "Replicas are placed and chosen by rack. Restart the broker."
            yield SettingAdvice(f"broker {number}", "broker.rack", None, wanted, reason)
    all_seen = len(topology.brokers) >= environment.cluster.brokers and all(b.rack for b in topology.brokers.values())
    if set(racks) - set(zones) or (all_seen and set(zones) - set(racks)):
        reason = "A client's rack must equal a broker's exactly. If the file is right, correct broker.rack instead."
        place = str(environment.place("cluster", "zones"))
        yield SettingAdvice(place, "cluster.zones", ", ".join(zones) or None, ", ".join(racks), reason)


def _selector_changes(topology: Topology) -> Iterator[SettingAdvice]:
    for number, broker in topology.brokers.items():
        if not broker.settings.get(SELECTOR):
            reason = "Without it, consumers read from the leader. Restart the broker."
            yield SettingAdvice(f"broker {number}", SELECTOR, None, RACK_AWARE, reason)


def _address_change(number: int, link: Link, address: Address) -> SettingAdvice:
    reason = f"Traffic from {link} over a public address is billed by AWS as cross-zone, even within a zone."
    wanted = f"a private address for {link}"
    return SettingAdvice(f"broker {number}", "advertised.listeners", str(address), wanted, reason)


def _spread_changes(topology: Topology, racks: list[str]) -> Iterator[SettingAdvice]:
    known = {number for number, broker in topology.brokers.items() if broker.rack}
    for name, partitions in sorted(topology.replicas.items()):
        crowded = [
            index
            for index, replicas in enumerate(partitions)
            # A replica whose rack we cannot see may be in one of its own.
            if len(_racks_of(replicas, topology)) + len(set(replicas) - known) < min(len(replicas), len(racks))
        ]
        if crowded:
            now = f"{len(crowded)} of {len(partitions)} partitions in too few racks: {some(list(map(str, crowded)))}"
            reason = "Consumers elsewhere have no replica near. Move them with kafka-reassign-partitions --generate."
            yield SettingAdvice(f"topic {name}", "replicas", now, "each in as many racks as it can be", reason)


def _broker_notes(environment: Environment, topology: Topology) -> Iterator[str]:
    brokers = topology.brokers
    if len(brokers) < environment.cluster.brokers:
        yield f"Only {len(brokers)} of {environment.cluster.brokers} brokers are up. The others were not checked."
    sizes = Counter(broker.rack for broker in brokers.values() if broker.rack)
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{rack}: {count}" for rack, count in sorted(sizes.items()))
        yield f"The racks have unequal numbers of brokers ({counts}), so those in the smaller ones serve more."
    selectors = {broker.settings.get(SELECTOR) or RACK_AWARE for broker in brokers.values()}
    for selector in sorted(selectors - {RACK_AWARE}):
        yield f"{SELECTOR} is {selector}. Check that it prefers the client's rack, as {RACK_AWARE} does."


def _address_notes(topology: Topology, used: Collection[Address]) -> Iterator[str]:
    if names := sorted({address.host for address in used if reach_of(address.host) == "unknown"}):
        yield f"Names are not resolved. Check that these give private addresses where clients run: {some(names)}."
    unused = {
        name
        for broker in topology.brokers.values()
        for name, address in broker.listeners.items()
        if address not in used and reach_of(address.host) == "public"
    }
    for name in sorted(unused):
        yield f"Listener {name} advertises a public address. Keep the clients of the same region off it."
