"""Asks one chosen broker about itself and about a topic. Nothing is retried, so a fault shows at once."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from confluent_kafka import KafkaError
from kafka.protocol.api_key import ApiKey
from kafka.protocol.metadata import MetadataRequest

from kafka_tenancy.cluster import configs
from kafka_tenancy.cluster.connection.reaching import STEP_SECONDS
from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.failures import Call, DeniedError, failure
from kafka_tenancy.model.releases import Release, release_of

_CALL_NAMES = {key.value: key.name for key in ApiKey}
_LOOK_UP = Call("look up a topic", "DESCRIBE on it")


class LiveBroker(NamedTuple):
    calls: frozenset[str]
    """Those that it offers, by Kafka's names."""
    release: Release | None
    """None if it does not tell, as on ZooKeeper."""
    settings: Mapping[str, str | None] | None
    """Those that it sets. None if the login may not read them."""


class Replicas(NamedTuple):
    leader: int | None
    assigned: list[int]
    in_sync: list[int]


def greet(wire: Wire, broker: int) -> LiveBroker:
    """Logs in to this very broker. Its settings are left out."""
    answer = wire.api_versions(Call(f"log in to broker {broker}", "a login"), broker, 2 * STEP_SECONDS)
    levels = [each.max_version for each in answer.supported_features or () if each.name == "metadata.version"]
    calls = frozenset(_CALL_NAMES[each.api_key] for each in answer.api_keys if each.api_key in _CALL_NAMES)
    return LiveBroker(calls, release_of(levels[0]) if levels else None, None)


def broker_settings(wire: Wire, broker: int) -> dict[str, str | None] | None:
    """The settings that the broker does not leave at their defaults. None if the login may not read them."""
    with suppress(DeniedError):
        return configs.without_defaults(configs.entries(wire, broker, configs.BROKER, str(broker)))
    return None


def topic_settings(wire: Wire, broker: int, topic: str) -> dict[str, str | None] | None:
    """The topic's settings, with those that it inherits. None if the login may not read them."""
    with suppress(DeniedError):
        return {each.name: each.value for each in configs.entries(wire, broker, configs.TOPIC, topic)}
    return None


def metadata(wire: Wire, broker: int, topics: Collection[str] = (), *, with_operations: bool = False) -> Any:
    # Before version 4, asking about a topic may create it. After version 10, the cluster's operations are left out.
    request = MetadataRequest(
        topics=[MetadataRequest.MetadataRequestTopic(name=name) for name in topics],
        allow_auto_topic_creation=False,
        include_cluster_authorized_operations=with_operations,
        include_topic_authorized_operations=with_operations,
        min_version=4,
        max_version=9,
    )
    return wire.send(_LOOK_UP, request, broker)


def racks(wire: Wire, broker: int) -> dict[int, str | None]:
    return {each.node_id: each.rack or None for each in metadata(wire, broker).brokers}


def first_partition(wire: Wire, broker: int, topic: str) -> Replicas | None:
    """None if the topic does not exist."""
    [found] = metadata(wire, broker, [topic]).topics
    if found.error_code == KafkaError.UNKNOWN_TOPIC_OR_PART:
        return None
    if found.error_code:
        raise failure(_LOOK_UP, found.error_code, None, topic)
    first = min(found.partitions, key=lambda each: each.partition_index)
    return Replicas(first.leader_id if first.leader_id >= 0 else None, list(first.replica_nodes), list(first.isr_nodes))
