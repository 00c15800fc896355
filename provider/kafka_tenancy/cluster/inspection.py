"""Asks one chosen broker about itself and about a topic. Nothing is retried, so a fault shows at once."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from confluent_kafka import KafkaError
from kafka.protocol.admin import DescribeConfigsRequest
from kafka.protocol.api_key import ApiKey
from kafka.protocol.metadata import ApiVersionsRequest, MetadataRequest

from kafka_tenancy.cluster import configs
from kafka_tenancy.cluster.connection.reaching import STEP_SECONDS
from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.failures import Call, DeniedError, failure
from kafka_tenancy.model.connection import DEPLOYER_CLIENT_ID
from kafka_tenancy.model.releases import Release, release_of

_BUILT_IN_DEFAULT = 5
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


def _entries(wire: Wire, broker: int, level: configs.Level, name: str) -> list[Any] | None:
    call = Call(f"read {level.noun} settings", f"DESCRIBE_CONFIGS on {level.needs_on}")
    with suppress(DeniedError):
        [result] = wire.send(
            call, DescribeConfigsRequest(resources=[(level.resource_type, name, None)]), broker
        ).results
        if result.error_code:
            raise failure(call, result.error_code, result.error_message, name)
        return list(result.configs)
    return None


def greet(wire: Wire, broker: int) -> LiveBroker:
    """Logs in to this very broker. Its settings are left out."""
    request = ApiVersionsRequest(client_software_name=DEPLOYER_CLIENT_ID, client_software_version="1")
    answer = wire.send(Call(f"log in to broker {broker}", "a login"), request, broker, 2 * STEP_SECONDS)
    levels = [each.max_version for each in answer.supported_features or () if each.name == "metadata.version"]
    calls = frozenset(_CALL_NAMES[each.api_key] for each in answer.api_keys if each.api_key in _CALL_NAMES)
    return LiveBroker(calls, release_of(levels[0]) if levels else None, None)


def broker_settings(wire: Wire, broker: int) -> dict[str, str | None] | None:
    """Those that it sets. None if the login may not read them."""
    if (entries := _entries(wire, broker, configs.BROKER, str(broker))) is None:
        return None
    return {each.name: each.value for each in entries if each.config_source != _BUILT_IN_DEFAULT}


def topic_settings(wire: Wire, broker: int, topic: str) -> dict[str, str | None] | None:
    """With those that it inherits. None if the login may not read them."""
    entries = _entries(wire, broker, configs.TOPIC, topic)
    return None if entries is None else {each.name: each.value for each in entries}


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
