"""Asks the brokers' own authorizer what this login may do, so super users and plug-ins are judged rightly.

Metadata tells it for the cluster and for any topic name, even one that does not exist, but only to a login that may
describe them. The rest is asked with calls that could change nothing even if `validate_only` were ignored.
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from kafka.protocol.admin import (
    CreateTopicsRequest,
    DescribeConfigsRequest,
    DescribeGroupsRequest,
    IncrementalAlterConfigsRequest,
)

from kafka_tenancy.cluster import configs, group_settings, inspection
from kafka_tenancy.cluster.acls import OPERATION_CODES
from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.failures import DENIED, Call, ClusterError, batches
from kafka_tenancy.model.acls import CLUSTER_NAME, Operation, Resource

_ASK = Call("ask what this login may do", "a login")
_LEVELS = {"topic": configs.TOPIC, "cluster": configs.ALL_BROKERS, "group": group_settings.GROUP}
_A_REQUEST = 500


class DeployerPermission(NamedTuple):
    resource: Resource
    name: str
    operation: Operation


class UntoldError(ClusterError):
    """The brokers leave the authorized operations out of their answers."""


def _told(wire: Wire, broker: int, topics: Collection[str]) -> dict[tuple[str, str], set[int]]:
    """The codes of the allowed operations, for each resource that the login may describe."""
    told: dict[tuple[str, str], set[int] | None] = {}
    for batch in list(batches(topics, _A_REQUEST)) or [[]]:
        answer = inspection.metadata(wire, broker, batch, with_operations=True)
        told["cluster", CLUSTER_NAME] = answer.authorized_operations
        told |= {
            ("topic", each.name): each.authorized_operations for each in answer.topics if each.error_code not in DENIED
        }
    if None in told.values():
        raise UntoldError("These brokers do not tell what a login may do.")
    return {resource: codes for resource, codes in told.items() if codes}


def _config_resource(need: DeployerPermission) -> tuple[int, str]:
    return _LEVELS[need.resource].resource_type, "" if need.resource == "cluster" else need.name


def _denied(wire: Wire, broker: int, operation: str, needs: list[DeployerPermission]) -> Iterator[DeployerPermission]:
    """Brokers authorize before they validate, so any other error means that the operation is allowed."""
    if operation == "create":
        # No topic can have zero partitions.
        topics: list[Any] = [(need.name, 0, 1, [], []) for need in needs]
        request: Any = CreateTopicsRequest(topics=topics, timeout_ms=5000, validate_only=True)
        controller = inspection.metadata(wire, broker).controller_id
        # With ZooKeeper, only the controller serves this call.
        is_kraft = inspection.greet(wire, broker).release or controller < 0
        answers = wire.send(_ASK, request, broker if is_kraft else controller).topics
        refused = {each.name for each in answers if each.error_code in DENIED}
        return (need for need in needs if need.name in refused)
    resources: list[Any] = [(*_config_resource(need), []) for need in needs]
    if operation == "describe_configs":
        answers = wire.send(_ASK, DescribeConfigsRequest(resources=resources), broker).results
    else:
        request = IncrementalAlterConfigsRequest(resources=resources, validate_only=True)
        answers = wire.send(_ASK, request, broker).responses
    refused = {(each.resource_type, each.resource_name) for each in answers if each.error_code in DENIED}
    return (need for need in needs if _config_resource(need) in refused)


def hidden_groups(wire: Wire, broker: int, names: Collection[str]) -> list[str]:
    """The groups that the login may not describe. Any broker tells, since it authorizes before it looks."""
    requests = (
        DescribeGroupsRequest(groups=batch, include_authorized_operations=False, max_version=5)
        for batch in batches(names, _A_REQUEST)
    )
    answers = (each for request in requests for each in wire.send(_ASK, request, broker).groups)
    return sorted(each.group_id for each in answers if each.error_code in DENIED)


def missing(wire: Wire, broker: int, needs: Collection[DeployerPermission]) -> set[DeployerPermission]:
    told = _told(wire, broker, {need.name for need in needs if need.resource == "topic"})
    may_create_any = OPERATION_CODES["create"] in told.get(("cluster", CLUSTER_NAME), ())
    lacking: set[DeployerPermission] = set()
    to_ask: dict[str, list[DeployerPermission]] = {"create": [], "describe_configs": [], "alter_configs": []}
    for need in needs:
        if need.operation == "create" and may_create_any:
            continue
        codes = told.get((need.resource, need.name))
        if codes is None and need.operation in to_ask:
            to_ask[need.operation].append(need)
        # Each other operation would let it describe too.
        elif OPERATION_CODES[need.operation] not in (codes or ()):
            lacking.add(need)
    for operation, asked in to_ask.items():
        for batch in batches(asked, _A_REQUEST):
            lacking.update(_denied(wire, broker, operation, batch))
    return lacking
