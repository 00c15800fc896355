"""Reads the brokers' racks and addresses, and every topic's replicas. It writes nothing."""

from kafka_tenancy.cluster import configs, topics
from kafka_tenancy.cluster.failures import Call, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.topology import Address, Broker, Topology


@retry_transient
def _places(session: Session) -> dict[int, tuple[str | None, Address]]:
    brokers = session.metadata(Call("list the brokers", "a login"), ()).brokers
    return {each.node_id: (each.rack or None, Address(each.host, each.port)) for each in brokers}


def read(session: Session) -> Topology:
    # The replica selector is a static setting, which only the broker itself can tell.
    brokers = {
        broker: Broker(rack, address, configs.configured_on(session, broker))
        for broker, (rack, address) in sorted(_places(session).items())
    }
    layouts = topics.describe(session, topics.names(session))
    return Topology(brokers, {name: [each.replicas for each in layout] for name, layout in layouts.items()})
