"""The permissions that a preview and an apply of this catalog need, and the grants that this login lacks."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from kafka_tenancy.cluster import acls, inspection, permissions
from kafka_tenancy.cluster.failures import ClusterError
from kafka_tenancy.cluster.permissions import DeployerPermission, UntoldError
from kafka_tenancy.doctor.connecting import who
from kafka_tenancy.doctor.context import DoctorContext
from kafka_tenancy.doctor.steps import Step, skipped, warned
from kafka_tenancy.model.acls import CLUSTER_NAME, Operation, Resource
from kafka_tenancy.model.authorizer import Authorizer
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.objects import Kind, name_of, names_of_kind, of_kind, values_by_resource
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.survey import ALLOW_EVERYONE
from kafka_tenancy.model.topics import LEDGER_TOPIC

PREVIEW, APPLY = "preview-permissions", "apply-permissions"
_IAM_ACTIONS = {
    "read": "ReadData",
    "write": "WriteData",
    "describe_configs": "Describe{}DynamicConfiguration",
    "alter_configs": "Alter{}DynamicConfiguration",
}
_TOOL = 'kafka-acls.sh --bootstrap-server "$SERVERS" --command-config admin.properties --add'


class _Target(NamedTuple):
    resource: Resource
    name: str
    is_prefix: bool = False

    def __str__(self) -> str:
        return "the cluster" if self.resource == "cluster" else f"{self.resource} {self.name}{'*' * self.is_prefix}"


_Grants = dict[tuple[Operation, ...], list[_Target]]
"""The targets that lack the same operations."""


def _on(resource: Resource, names: Iterable[str], *operations: Operation) -> set[DeployerPermission]:
    return {DeployerPermission(resource, name, operation) for name in names for operation in operations}


def _needs(context: DoctorContext) -> tuple[set[DeployerPermission], set[DeployerPermission]]:
    """The permissions that a preview needs, and those that an apply adds. docs/logins.md has the same grants."""
    service, cluster, ledger = context.service, [CLUSTER_NAME], [LEDGER_TOPIC]
    topics = {name_of(item): state for item, state in of_kind(context.wanted, Kind.TOPIC).items()}
    groups = values_by_resource(context.wanted, Kind.GROUP_SETTING)
    preview = _on("cluster", cluster, "describe", "describe_configs") | _on("topic", ledger, "read")
    preview |= _on("topic", topics, "describe", "describe_configs") | _on("group", groups, "describe_configs")
    apply = _on("topic", topics, "create", "alter", "alter_configs") | _on("group", groups, "alter_configs")
    apply |= _on("topic", (name for name, state in topics.items() if state.deletable), "delete")
    apply |= _on("topic", ledger, "write", "describe_configs")
    apply |= _on("topic", ledger * (not _has_ledger(context)), "create")
    apply |= _on("cluster", cluster * bool(service.acls or service.logins), "alter")
    apply |= _on("cluster", cluster * bool(service.quota_keys or service.broker_limits), "alter_configs")
    return preview, apply


def _has_ledger(context: DoctorContext) -> bool:
    with suppress(ClusterError):
        return bool(inspection.first_partition(context.session.wire, context.broker, LEDGER_TOPIC))
    return False


def _grants(context: DoctorContext, lacking: Collection[DeployerPermission]) -> _Grants:
    """The grants to suggest. They name a tenant's prefix, so that its next topic is covered too."""
    tenants = context.plan.tenants.values()
    prefixes = {name: each.file.prefix for each in tenants for name in each.namespace.topics}
    # Where everyone is allowed by default, the first ACL on a prefix would close every topic under it.
    may_be_open = context.service.is_msk or not context.settings
    if not context.uses_iam and (may_be_open or any(ALLOW_EVERYONE in each for each in context.settings.values())):
        prefixes = {}
    operations: dict[_Target, set[Operation]] = defaultdict(set)
    for resource, name, operation in lacking:
        prefix = prefixes.get(name, "") if resource == "topic" else ""
        is_under = bool(prefix) and name.startswith(prefix)
        operations[_Target(resource, prefix if is_under else name, is_under)].add(operation)
    grants: _Grants = defaultdict(list)
    for target in sorted(operations):
        grants[tuple(sorted(operations[target]))].append(target)
    return grants


def _iam_action(operation: str, resource: str) -> str:
    return "kafka-cluster:" + _IAM_ACTIONS.get(operation, operation.title() + "{}").format(resource.title())


def _in_words(context: DoctorContext, grants: _Grants) -> Iterator[str]:
    for operations, targets in grants.items():
        for resource in dict.fromkeys(target.resource for target in targets):
            names = [_iam_action(each, resource) if context.uses_iam else each.upper() for each in operations]
            yield f"{', '.join(names)} on {some([str(each) for each in targets if each.resource == resource])}"


def _commands(principal: str, grants: _Grants) -> Iterator[str]:
    whom = shlex.quote(principal) if principal.startswith("User:") else '"$PRINCIPAL"'
    for operations, targets in grants.items():
        allowed = [f"--operation={each.title().replace('_', '')}" for each in operations]
        for resource, is_prefix in dict.fromkeys((each.resource, each.is_prefix) for each in targets):
            names = [each.name for each in targets if (each.resource, each.is_prefix) == (resource, is_prefix)]
            where = ["--cluster"] if resource == "cluster" else [f"--{resource}={name}" for name in names]
            pattern = ["--resource-pattern-type=prefixed"] * is_prefix
            yield f"{_TOOL} --allow-principal {whom} {shlex.join([*allowed, *where, *pattern])}"


def _denials(context: DoctorContext, principal: str, lacking: Collection[DeployerPermission]) -> list[str]:
    """The DENY ACLs on what the login lacks, which no grant outweighs."""
    try:
        index = Authorizer(binding for binding in acls.read(context.session) if binding.permission == "deny")
    except ClusterError:
        return []
    found = {each for need in lacking for each in index.deciding(principal, need.operation, need.resource, need.name)}
    return [f"`{binding}`" for binding in sorted(found)]


def _step(context: DoctorContext, name: str, lacking: Collection[DeployerPermission], start: str) -> Step:
    principal, grants = who(context.session.connection), _grants(context, lacking)
    commands: list[str] = []
    if context.uses_iam:
        fix = "Allow those in its IAM policy."
    elif not context.service.acls or context.service.name == "confluent-cloud":
        fix = f"Grant those through {context.service.title}'s own console or API."
    elif context.service.name == "strimzi":
        fix = "Add those to its KafkaUser, since the User Operator removes ACLs that it does not know."
    else:
        fix, commands = "Grant those with kafka-acls.sh.", list(_commands(principal, grants))
    if not context.uses_iam and (denials := _denials(context, principal, lacking)):
        fix = f"First remove {some(denials)}, which no grant outweighs. {fix}"
    message = f"{start} {principal} lacks {'; '.join(_in_words(context, grants))}. {fix}"
    finding = Finding.error if name == PREVIEW else Finding.warning
    return Step(name, "", [finding(context.environment.place("cluster"), name, message)], commands)


def _for_rehearsal(context: DoctorContext) -> str:
    """A remark on groups that the login may not describe. A preview then cannot tell which readers are live."""
    groups = [name for kind in (Kind.GROUP, Kind.GROUP_PREFIX) for name in names_of_kind(context.wanted, kind)]
    with suppress(ClusterError):
        if hidden := permissions.hidden_groups(context.session.wire, context.broker, groups):
            action = _iam_action("describe", "group") if context.uses_iam else "DESCRIBE"
            return f", but to tell who uses what a change takes away, it needs {action} on group {some(hidden, 3)}"
    return ""


def preview_and_apply(context: DoctorContext) -> list[Step]:
    preview, apply = _needs(context)
    try:
        lacking = permissions.missing(context.session.wire, context.broker, preview | apply)
    except UntoldError as error:
        message = f"{error} Compare its grants with the least ACLs in the manual's page on logins."
        return [warned(PREVIEW, context.environment.place("cluster"), message), skipped(APPLY, "not told either")]
    to_preview, to_apply = lacking & preview, lacking & apply
    first, second = Step(PREVIEW, "none is missing" + _for_rehearsal(context)), Step(APPLY, "none is missing")
    if to_preview:
        first = _step(context, PREVIEW, to_preview, "A preview would fail, since")
        second = skipped(APPLY, "only those of a preview are missing")
    if to_apply:
        start = "An apply needs more:" if to_preview else "This login can preview and cannot apply, since"
        second = _step(context, APPLY, to_apply, start)
    return [first, second]
