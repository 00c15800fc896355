"""Changes that could shut someone out who has access now.

`user` is the deployer's name, or None where a certificate or a token hides it.
"""

from collections.abc import Collection, Iterator

from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.model.acls import CLUSTER_NAME, EVERYONE, Binding
from kafka_tenancy.model.authorizer import is_allowed
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.objects import Kind, ObjectStates, of_kind
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.survey import ALLOW_EVERYONE
from kafka_tenancy.model.topics import LEDGER_TOPIC

_ON_CLUSTER = ("alter", "alter_configs")
_ON_LEDGER = ("read", "write")
_ON_TOPICS = ("describe", "alter_configs")
_ADMINISTRATIVE = ("all", "create", "delete", "alter", "alter_configs", "describe", "describe_configs")
_UNLESS = "unless it is a super user"


def _is_vital(binding: Binding) -> bool:
    """Whether it decides what a deployer needs and a tenant does not."""
    operations = _ON_CLUSTER if binding.resource == "cluster" else ("write",)
    on_own_ground = binding.resource == "cluster" or binding.covers("topic", LEDGER_TOPIC)
    return on_own_ground and any(map(binding.decides, operations))


def _is_used(binding: Binding) -> bool:
    """Whether it decides any call that a deployer makes."""
    administers = binding.resource in ("cluster", "topic") and binding.operation in _ADMINISTRATIVE
    return administers or binding.covers("topic", LEDGER_TOPIC)


def denies_deployers(binding: Binding) -> bool:
    """Whether it keeps every login but a super user's from managing a topic, or a group's settings."""
    of_group = binding.resource == "group" and any(map(binding.decides, ("describe_configs", "alter_configs")))
    return binding.permission == "deny" and binding.principal == EVERYONE and (of_group or _is_used(binding))


def is_administered_by_acl(live: Collection[Binding]) -> bool:
    """Whether an ACL lets someone change the cluster's ACLs, as a deployer that is no super user needs."""
    return any(each.permission == "allow" and each.resource == "cluster" and each.decides("alter") for each in live)


def deployer_lockouts(added: Collection[Binding], removed: Collection[Binding], user: str | None) -> Iterator[str]:
    own = user and f"User:{user}"
    for binding in (each for each in added if each.permission == "deny"):
        if binding.principal in (own, EVERYONE) and _is_used(binding):
            yield f"`{binding}` applies to the deployer, and may lock it out {_UNLESS}."
        elif not user and _is_vital(binding):
            yield f"If {binding.principal} is the deployer, `{binding}` may lock it out {_UNLESS}."
    for binding in (each for each in removed if each.permission == "allow"):
        if (binding.principal == own and _is_used(binding)) or (binding.principal == EVERYONE and _is_vital(binding)):
            yield f"Removing `{binding}` takes the deployer's own grant, and may lock it out {_UNLESS}."
        elif not user and _is_vital(binding):
            yield f"If {binding.principal} is the deployer, removing `{binding}` may lock it out {_UNLESS}."


def own_password(held: ObjectStates, wanted: ObjectStates, user: str | None) -> Iterator[str]:
    """Warns a deployer that is also one of its own stack's applications, if its password changes or goes."""
    for item, before in of_kind(held, Kind.CREDENTIAL).items():
        name, mechanism = split_credential(item)
        if name == user and (item not in wanted or wanted[item].value != before.value):
            yield (
                f"This {'changes' if item in wanted else 'removes'} the deployer's own {mechanism} password, and may "
                "lock it out in mid-run. Apply it with another login."
            )


def _closing(added: Collection[Binding], live: Collection[Binding], resource: str, name: str) -> bool:
    return any(each.covers(resource, name) for each in added) and not any(each.covers(resource, name) for each in live)


def closed_topics(added: Collection[Binding], live: Collection[Binding], topics: Collection[str]) -> Iterator[str]:
    """On an open cluster, a topic's first ACL shuts out everyone that it does not name."""
    if closing := [name for name in sorted(topics) if _closing(added, live, "topic", name)]:
        yield (
            f"The brokers set {ALLOW_EVERYONE}. If it is true, the first ACL on {some(closing)} locks out every "
            "client that has none. Grant them access in the same change."
        )


def closed_to_deployer(
    added: Collection[Binding],
    live: Collection[Binding],
    topics: Collection[str],
    user: str | None,
    on_msk: bool = False,
) -> Iterator[str]:
    """On an open cluster, a first ACL on the cluster, the ledger or a wanted topic can shut the deployer out."""
    needs = {
        "the cluster": ("cluster", CLUSTER_NAME, _ON_CLUSTER),
        LEDGER_TOPIC: ("topic", LEDGER_TOPIC, _ON_LEDGER),
        **{name: ("topic", name, _ON_TOPICS) for name in sorted(topics)},
    }
    principal = f"User:{user}" if user else EVERYONE
    grants = [binding for binding in added if binding.principal in (principal, EVERYONE)]
    if closing := [
        label
        for label, (resource, name, operations) in needs.items()
        if _closing(added, live, resource, name)
        and not all(is_allowed(grants, principal, operation, resource, name) for operation in operations)
    ]:
        fix = (
            ", since MSK lets no login be a super user. Give it its own grants first, as docs/msk.md shows, "
            "or let it log in with IAM."
            if on_msk
            else f" {_UNLESS}. Make it one, or apply its own grants first."
        )
        yield (
            f"The brokers set {ALLOW_EVERYONE}. If it is true, the first ACL on {some(closing)} locks out the "
            f"deployer{fix}"
        )


def left_open(bindings: Collection[Binding]) -> Iterator[str]:
    """On an open cluster, tenants' ACLs isolate nobody while any login may rewrite them, or the ledger."""
    ground = {"the cluster": ("cluster", CLUSTER_NAME), LEDGER_TOPIC: ("topic", LEDGER_TOPIC)}
    if bare := [label for label, name in ground.items() if not any(each.covers(*name) for each in bindings)]:
        yield (
            f"There is no ACL on {some(bare)}. While {ALLOW_EVERYONE} is true, as it is on MSK by default, every SCRAM "
            "or TLS login may do anything there, and so reach any tenant. Close it as docs/msk.md shows."
        )


def msk_warnings(
    added: Collection[Binding], live: Collection[Binding], topics: Collection[str], login: Connection, has_logins: bool
) -> Iterator[str]:
    """Warns of a locked-out deployer and of an open cluster on MSK. No ACL touches a deployer that uses IAM."""
    if not login.uses_iam:
        yield from closed_to_deployer(added, live, topics, login.user, on_msk=True)
    if has_logins or not login.uses_iam:
        yield from left_open([*added, *live])
