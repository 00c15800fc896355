"""ACL bindings: their text, what each covers, and those that Kafka would refuse or never match."""

from typing import Final, Literal, Self, cast

import msgspec

from kafka_tenancy.model.hosts import check_host, normal_host
from kafka_tenancy.model.key_encoding import join_words, split_words
from kafka_tenancy.model.principals import check_name, check_principal, normal_principal
from kafka_tenancy.model.topics import TOPIC_NAME

Operation = Literal[
    "read",
    "write",
    "create",
    "delete",
    "alter",
    "describe",
    "describe_configs",
    "alter_configs",
    "cluster_action",
    "idempotent_write",
    "two_phase_commit",
    "all",
]
Resource = Literal["topic", "group", "transactional_id", "cluster"]

CLUSTER_NAME: Final = "kafka-cluster"
EVERYONE: Final = "User:*"

OPERATIONS: Final[dict[str, tuple[Operation, ...]]] = {
    "topic": ("read", "write", "create", "delete", "alter", "describe", "describe_configs", "alter_configs"),
    "group": ("read", "delete", "describe", "describe_configs", "alter_configs"),
    "transactional_id": ("write", "describe", "two_phase_commit"),
    "cluster": (
        *("create", "alter", "describe", "describe_configs"),
        *("alter_configs", "cluster_action", "idempotent_write"),
    ),
}
"""What each kind of resource can be asked, besides `all`. The broker stores any other pair and never uses it."""

_IMPLIED_BY = {"describe": ("read", "write", "delete", "alter"), "describe_configs": ("alter_configs",)}


class Binding(msgspec.Struct, frozen=True, order=True, forbid_unknown_fields=True):
    """One ACL row. One that was read from a cluster may have an operation or a resource that is not listed here."""

    principal: str
    operation: Operation
    resource: Resource
    name: str
    pattern: Literal["literal", "prefixed"] = "literal"
    host: str = "*"
    permission: Literal["allow", "deny"] = "allow"

    def __str__(self) -> str:
        """For example `allow User:a read topic orders`, or `deny User:b all topic prefixed pay. from 10.0.0.1`."""
        name = ["prefixed", self.name] if self.pattern == "prefixed" else [self.name]
        host = ["from", self.host] if self.host != "*" else []
        return join_words(self.permission, self.principal, self.operation, self.resource, *name, *host)

    @classmethod
    def parse(cls, text: str) -> Self:
        permission, principal, operation, resource, *rest = split_words(text)
        # Told apart by their count, since a resource may itself be named `prefixed` or `from`.
        prefixed = len(rest) % 2 == 0
        return cls(
            principal,
            cast(Operation, operation),
            cast(Resource, resource),
            rest[prefixed],
            "prefixed" if prefixed else "literal",
            rest[-1] if len(rest) > 2 else "*",
            "deny" if permission == "deny" else "allow",
        )

    def normalised(self) -> Self:
        """With its principal and host spelt as Kafka matches them. Stored bindings keep their text, to be removed."""
        return msgspec.structs.replace(self, principal=normal_principal(self.principal), host=normal_host(self.host))

    def covers(self, resource: str, name: str) -> bool:
        if resource != self.resource:
            return False
        return name.startswith(self.name) if self.pattern == "prefixed" else self.name in (name, "*")

    def decides(self, operation: str) -> bool:
        implied = _IMPLIED_BY.get(operation, ()) if self.permission == "allow" else ()
        return self.operation in ("all", operation, *implied)


def acl_pattern(written: str) -> tuple[str, Literal["literal", "prefixed"]]:
    """A binding's name and pattern type. A star at the end makes a prefix, and a star alone is Kafka's wildcard."""
    return (written[:-1], "prefixed") if written.endswith("*") and written != "*" else (written, "literal")


def check_binding(binding: Binding) -> None:
    """Raise ValueError for what Kafka would refuse, or accept and never apply."""
    if binding.resource not in OPERATIONS:
        raise ValueError(f"'{binding.resource}' is no kind of resource. Use one of: {', '.join(OPERATIONS)}")
    if binding.operation not in (operations := (*OPERATIONS[binding.resource], "all")):
        raise ValueError(
            f"'{binding.operation}' means nothing on a {binding.resource}. Use one of: {', '.join(operations)}"
        )
    check_principal(binding.principal)
    _check_resource_name(binding)
    check_host(binding.host)


def _check_resource_name(binding: Binding) -> None:
    name, is_prefix = binding.name, binding.pattern == "prefixed"
    if not name or (binding.resource == "cluster" and name != CLUSTER_NAME):
        raise ValueError(f"a binding needs its resource's name, which for the cluster is {CLUSTER_NAME}")
    check_name(name, "name")
    if name == "*":
        if is_prefix:
            raise ValueError("as a prefix, '*' matches only names that start with a star. Drop pattern: prefixed")
    elif "*" in name:
        start = name.partition("*")[0]
        fix = f"Use pattern: prefixed with name: '{start}'" if start else "Name each one, or a prefix that they share"
        raise ValueError(f"Kafka has no patterns, so the star in '{name}' matches only a star. {fix}")
    elif binding.resource == "topic" and not TOPIC_NAME.fullmatch(name):
        raise ValueError(
            f"no topic can be named '{name}', so this would never match. "
            "Give one name, of at most 249 ASCII letters, digits, '.', '_' and '-'"
        )


def check_group(pattern: str) -> None:
    """Raise ValueError for a group's name or prefix that Kafka would never match."""
    check_name(pattern, "group")
    if "*" in pattern.removesuffix("*"):
        raise ValueError(f"Kafka matches only the start of a name, so a star must come last, not as in '{pattern}'")


def user_of(principal: str) -> str:
    """The name by which quotas and credentials know a principal."""
    return principal.partition(":")[2]
