"""What brokers on ZooKeeper refuse, although KRaft's would take it."""

from collections.abc import Iterator

from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.objects import Kind, ObjectStates, name_of, of_kind

_NO_NODES = (".", "..")
"""Names become paths in ZooKeeper, which has no relative ones."""


def refusals(session: Session, held: ObjectStates, wanted: ObjectStates, live: ObjectStates) -> Iterator[Refusal]:
    """`live` has the wanted topics that exist."""
    if not session.wire.on_zookeeper:
        return
    new = {item: state for item, state in wanted.items() if item not in held}
    for item, state in of_kind(new, Kind.ACL).items():
        binding = Binding.parse(name_of(item))
        if "/" in binding.name or binding.name in _NO_NODES:
            message = (
                f"ZooKeeper cannot store `{binding}`, since '{binding.name}' would be a path there. "
                "Choose a name without '/', or give a prefix that ends before it."
            )
            # Without its denial, the rest of a tenant's access would be wider than declared.
            yield Refusal(message, state.tenant, item, binding.permission == "deny")
    for item, state in of_kind(new, Kind.QUOTA).items():
        entity, _ = split_quota(item)
        if isinstance(entity.ip, str) and ":" in entity.ip:
            message = f"Brokers on ZooKeeper refuse {item}, as they do every IPv6 address. Use the default limit."
            yield Refusal(message, state.tenant, item, False)
        elif entity.user in _NO_NODES or entity.client_id in _NO_NODES:
            yield Refusal(f"ZooKeeper cannot store {item}. Choose another name.", state.tenant, item, False)
    yield from _without_brokers(session, wanted, live)


def _without_brokers(session: Session, wanted: ObjectStates, live: ObjectStates) -> Iterator[Refusal]:
    """KRaft also places new partitions on a broker that is down."""
    growing = {
        item: state
        for item, state in of_kind(wanted, Kind.TOPIC).items()
        if item not in live or state.partitions > live[item].partitions
    }
    running = len(session.racks()) if growing else 0
    for item, state in growing.items():
        if (factor := live.get(item, state).replication_factor or 0) > running:
            message = (
                f"The new partitions of {item} need {factor} brokers that are up, and {running} are. "
                "Start the others, then run again."
            )
            yield Refusal(message, state.tenant, item, False)
