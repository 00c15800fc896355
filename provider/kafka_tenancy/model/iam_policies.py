"""One client's ACL bindings as IAM policy documents, by the MSK developer guide's table of actions."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Final, Literal, NamedTuple

from kafka_tenancy.model.acls import CLUSTER_NAME, OPERATIONS, Binding
from kafka_tenancy.model.msk import ClusterArn

LONGEST_POLICY: Final = 6144
"""The characters of one managed policy."""
POLICIES_A_ROLE: Final = 10
"""IAM's default quota."""

_ACTIONS: Final[dict[tuple[str, str], str]] = {
    ("cluster", "describe"): "DescribeCluster",
    ("cluster", "alter"): "AlterCluster",
    ("cluster", "describe_configs"): "DescribeClusterDynamicConfiguration",
    ("cluster", "alter_configs"): "AlterClusterDynamicConfiguration",
    ("cluster", "idempotent_write"): "WriteDataIdempotently",
    ("topic", "create"): "CreateTopic",
    ("topic", "describe"): "DescribeTopic",
    ("topic", "alter"): "AlterTopic",
    ("topic", "delete"): "DeleteTopic",
    ("topic", "describe_configs"): "DescribeTopicDynamicConfiguration",
    ("topic", "alter_configs"): "AlterTopicDynamicConfiguration",
    ("topic", "read"): "ReadData",
    ("topic", "write"): "WriteData",
    ("group", "describe"): "DescribeGroup",
    ("group", "read"): "AlterGroup",
    ("group", "delete"): "DeleteGroup",
    ("transactional_id", "describe"): "DescribeTransactionalId",
    ("transactional_id", "write"): "AlterTransactionalId",
}
# In a resource, IAM reads * and ? as wildcards and ${ as a variable. ${*}, ${?} and ${$} are the plain characters.
_SPECIAL = re.compile(r"[*?$]")


class IamResource(NamedTuple):
    """One name or prefix. Every name is the empty prefix."""

    resource: str
    name: str
    is_prefix: bool = False

    def covers(self, other: "IamResource") -> bool:
        is_within = self.is_prefix and self.resource == other.resource and other.name.startswith(self.name)
        return is_within or self == other

    def arn(self, cluster: ClusterArn) -> str:
        start = cluster.of(self.resource.replace("_", "-"))
        name = _SPECIAL.sub(r"${\g<0>}", self.name) + "*" * self.is_prefix
        return start if self.resource == "cluster" else f"{start}/{name}"


class IamStatement(NamedTuple):
    effect: Literal["Deny", "Allow"]
    actions: tuple[str, ...]
    scope: IamResource


_CLUSTER = IamResource("cluster", CLUSTER_NAME)


def _scope(binding: Binding) -> IamResource:
    if binding.resource == "cluster":
        return _CLUSTER
    is_wildcard = (binding.name, binding.pattern) == ("*", "literal")
    return IamResource(
        binding.resource, "" if is_wildcard else binding.name, is_wildcard or binding.pattern == "prefixed"
    )


def difference(binding: Binding) -> str | None:
    """What becomes of a binding that a policy cannot state. It never gives more than the binding would."""
    if binding.host != "*":
        return "is left out" if binding.permission == "allow" else "holds for every address"
    is_known = (binding.resource, binding.operation) in _ACTIONS or binding.operation in ("all", "create")
    return None if is_known or binding.permission == "deny" else "has no IAM action"


def _actions(bindings: Iterable[Binding]) -> dict[IamResource, set[str]]:
    found = defaultdict(set)
    for binding in bindings:
        for operation in filter(binding.decides, OPERATIONS.get(binding.resource, ())):
            if action := _ACTIONS.get((binding.resource, operation)):
                found[_scope(binding)].add(action)
    return found


def _creates_any(bindings: Iterable[Binding]) -> bool:
    return any(each.resource == "cluster" and each.decides("create") for each in bindings)


def _narrowed(actions: dict[IamResource, set[str]]) -> dict[IamResource, set[str]]:
    """Without what a wider prefix has already."""
    prefixes = [scope for scope in actions if scope.is_prefix]
    return {
        scope: own.difference(*(actions[wider] for wider in prefixes if wider != scope and wider.covers(scope)))
        for scope, own in actions.items()
    }


def statements_of(bindings: Collection[Binding]) -> list[IamStatement]:
    """From all bindings that bear on one principal. Denials come first."""
    grants = [each for each in bindings if each.permission == "allow" and each.host == "*"]
    denials = [each for each in bindings if each.permission == "deny"]
    allowed = _actions(grants)
    if _creates_any(grants) and not _creates_any(denials):
        allowed[IamResource("topic", "", True)].add("CreateTopic")
    # Unlike Kafka, IAM does not let a writer of one topic be idempotent, as Java's producers are by default.
    writes = any("WriteData" in actions for actions in allowed.values())
    allowed[_CLUSTER].update(["Connect", *["WriteDataIdempotently"] * writes])
    # A denial of what nothing allows only takes room, and any tenant may deny User:* its own topics.
    denied = {
        scope: actions
        & {one for each, own in allowed.items() if each.covers(scope) or scope.covers(each) for one in own}
        for scope, actions in _actions(denials).items()
    }
    sides: dict[Literal["Deny", "Allow"], dict[IamResource, set[str]]] = {"Deny": denied, "Allow": allowed}
    return [
        IamStatement(effect, tuple(f"kafka-cluster:{action}" for action in sorted(actions)), scope)
        for effect, side in sides.items()
        for scope, actions in sorted(_narrowed(side).items())
        if actions
    ]


def policy_text(document: object) -> str:
    return json.dumps(document, separators=(",", ":"))


def _document(resources: dict[tuple[str, tuple[str, ...]], list[str]]) -> dict[str, Any]:
    return {
        "Version": "2012-10-17",
        "Statement": [
            {"Effect": effect, "Action": list(actions), "Resource": arns}
            for (effect, actions), arns in resources.items()
        ],
    }


def documents_of(statements: Iterable[IamStatement], cluster: ClusterArn) -> Iterator[dict[str, Any]]:
    """Managed policies, to be attached in this order. Only a single name that is too long passes the limit."""
    resources: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for effect, actions, scope in statements:
        key, arn = (effect, actions), scope.arn(cluster)
        grown = resources | {key: [*resources.get(key, ()), arn]}
        if resources and len(policy_text(_document(grown))) > LONGEST_POLICY:
            yield _document(resources)
            grown = {key: [arn]}
        resources = grown
    yield _document(resources)
