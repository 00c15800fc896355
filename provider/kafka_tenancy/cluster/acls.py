"""ACL bindings on the cluster."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any, cast

from kafka.protocol.admin import CreateAclsRequest, DeleteAclsRequest, DescribeAclsRequest

from kafka_tenancy.cluster.failures import Call, batches, failure, raise_any, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.kinds.acl import acl_key
from kafka_tenancy.model.acls import Binding, Operation, Resource
from kafka_tenancy.model.objects import ObjectKey

# In the order of their codes in Kafka's protocol.
_RESOURCES = dict(
    enumerate(("unknown", "any", "topic", "group", "cluster", "transactional_id", "delegation_token", "user"))
)
_OPERATIONS = dict(
    enumerate(
        (
            *("unknown", "any", "all", "read", "write", "create", "delete", "alter", "describe", "cluster_action"),
            *("describe_configs", "alter_configs", "idempotent_write", "create_tokens", "describe_tokens"),
            "two_phase_commit",
        )
    )
)
_RESOURCE_CODES = {name: code for code, name in _RESOURCES.items()}
OPERATION_CODES = {name: code for code, name in _OPERATIONS.items()}
_ANY, _DENY, _ALLOW, _LITERAL, _PREFIXED = 1, 2, 3, 3, 4
_FEW_PRINCIPALS = 8


@retry_transient
def read(session: Session, principal: str | None = None) -> set[Binding]:
    """All bindings, or one principal's. librdkafka cannot represent every one that a cluster may hold."""
    # Under any other filter, Confluent Cloud shows a service account by a number that no catalog has.
    by_account = session.connection.service == "confluent-cloud"
    request = DescribeAclsRequest(
        resource_type_filter=_ANY,
        resource_name_filter=None,
        pattern_type_filter=_ANY,
        principal_filter="UserV2:*" if by_account else principal,
        host_filter=None,
        operation=_ANY,
        permission_type=_ANY,
    )
    response = session.reads.send(Call("list ACLs", "DESCRIBE on the cluster"), request, of_acls=True)
    found = {
        Binding(
            acl.principal.replace("UserV2:", "User:", 1) if by_account else acl.principal,
            cast(Operation, _OPERATIONS.get(acl.operation, "unknown")),
            cast(Resource, _RESOURCES.get(resource.resource_type, "unknown")),
            resource.resource_name,
            "prefixed" if resource.pattern_type == _PREFIXED else "literal",
            acl.host,
            "deny" if acl.permission_type == _DENY else "allow",
        )
        for resource in response.resources
        for acl in resource.acls
    }
    return {each for each in found if each.principal == principal} if by_account and principal else found


def _existing(session: Session, bindings: Collection[Binding]) -> set[Binding]:
    principals: Collection[str | None] = {binding.principal for binding in bindings}
    if len(principals) > _FEW_PRINCIPALS:
        principals = [None]
    return {binding for principal in principals for binding in read(session, principal)}.intersection(bindings)


def _fields(binding: Binding) -> tuple[int, str, int, str, str, int, int]:
    """A binding's fields, in the protocol's order. With all seven set, a filter matches this one binding."""
    return (
        _RESOURCE_CODES[binding.resource],
        binding.name,
        _PREFIXED if binding.pattern == "prefixed" else _LITERAL,
        binding.principal,
        binding.host,
        OPERATION_CODES[binding.operation],
        _DENY if binding.permission == "deny" else _ALLOW,
    )


def _check(call: Call, bindings: list[Binding], results: list[Any]) -> None:
    pairs = zip(bindings, results, strict=True)
    raise_any([failure(call, each.error_code, each.error_message, str(of)) for of, each in pairs if each.error_code])


@retry_transient
def _create(session: Session, bindings: list[Binding]) -> None:
    """kafka-python sends this, since librdkafka has no name for two_phase_commit."""
    call = Call("create ACLs", "ALTER on the cluster")
    _check(call, bindings, session.wire.send(call, CreateAclsRequest(creations=list(map(_fields, bindings)))).results)


@retry_transient
def _delete(session: Session, bindings: list[Binding]) -> None:
    call = Call("delete ACLs", "ALTER on the cluster")
    response = session.wire.send(call, DeleteAclsRequest(filters=list(map(_fields, bindings))))
    _check(call, bindings, response.filter_results)


def _in_steps(session: Session, bindings: Collection[Binding], first: str) -> list[list[Binding]]:
    """Bindings with the permission `first` lead. Only KRaft keeps the order within and between requests."""
    leading = [binding for binding in bindings if binding.permission == first]
    rest = [binding for binding in bindings if binding.permission != first]
    return [step for step in ([leading, rest] if session.wire.on_zookeeper else [leading + rest]) if step]


def _absent(session: Session, bindings: Collection[Binding]) -> Iterable[ObjectKey]:
    return map(acl_key, set(bindings) - _existing(session, bindings))


def _remaining(session: Session, bindings: Collection[Binding]) -> Iterable[ObjectKey]:
    return map(acl_key, _existing(session, bindings))


def write(session: Session, bindings: Collection[Binding]) -> None:
    """Denials go first, so that no access is ever wider than declared."""
    for step in _in_steps(session, bindings, "deny"):
        for batch in batches(step, session.wire.batch_size(2000)):
            _create(session, batch)
        session.reads.await_visible(partial(_absent, session, step))


def remove(session: Session, bindings: Collection[Binding]) -> None:
    for step in _in_steps(session, bindings, "allow"):
        # The controller scans all ACLs for each filter, so these batches are smaller.
        for batch in batches(step, session.wire.batch_size(500)):
            _delete(session, batch)
        session.reads.await_visible(partial(_remaining, session, step))
