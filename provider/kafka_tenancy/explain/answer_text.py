"""Prints an answer of `explain` as text."""

from collections.abc import Iterator

from kafka_tenancy.explain.answer import Answer
from kafka_tenancy.explain.iam import IAM_CAVEAT
from kafka_tenancy.explain.limits import Limit, Winner
from kafka_tenancy.explain.limits_text import KEY_NAMES, amount, source
from kafka_tenancy.explain.permissions import Permission
from kafka_tenancy.model.acls import EVERYONE
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.topics import label_texts

_BUCKETS = {
    ("user", "client_id"): "all clients with this user and this client id",
    ("user",): "all clients of this user that no earlier level catches",
    ("client_id",): "all clients with this client id, whatever their user",
}
_MOST_NAMES = 10


def _origin(limit: Limit) -> str:
    return f"level {limit.level}, {limit.entity} ({source(limit)}{f', {limit.place}' if limit.place else ''})"


def _quota(key: str, winner: Winner | None) -> Iterator[str]:
    if winner is None:
        yield f"  {KEY_NAMES[key]}: no quota"
        return
    known = some(winner.shared_with, _MOST_NAMES)
    yield f"  {KEY_NAMES[key]}: {amount(key, winner.value)}"
    yield f"    from {_origin(winner)}"
    yield f"    shared by {_BUCKETS[tuple(winner.bucket)]}{f': {known}' if known else ''}"
    yield from (f"    hides {amount(key, hidden.value)} at {_origin(hidden)}" for hidden in winner.hides)


def _permission(permission: Permission, by_principal: bool) -> Iterator[str]:
    if by_principal:
        who = ", ".join(permission.applications) or ("everyone" if permission.principal == EVERYONE else "")
        subject = permission.principal + (f" ({who})" if who else "")
    else:
        subject = f"{permission.resource} {'prefixed ' * (permission.pattern == 'prefixed')}{permission.name}"
    host = "" if permission.host == "*" else f" from {permission.host}"
    yield f"  {subject}{host}: {', '.join(permission.operations) or 'nothing'}"
    yield from (f"    {binding}" for binding in permission.bindings if by_principal or binding.startswith("deny"))


def explanation_lines(answer: Answer) -> Iterator[str]:
    if answer.has_client:
        user = "any other user" if answer.user is None else f"user '{answer.user}'"
        client_id = "any other client id" if answer.client_id is None else f"client id '{answer.client_id}'"
        yield f"Quotas on each broker of {answer.environment}, for {user} with {client_id}:"
        yield from (line for key, winner in answer.quotas.items() for line in _quota(key, winner))
        yield ""
    if answer.iam_access:
        yield f"In the IAM policies that the catalog asks for{f', on {answer.topic}' if answer.topic else ''}:"
        for each in answer.iam_access:
            actions = ", ".join(action.partition(":")[2] for action in each.actions)
            subject = f"{each.resource} {'prefixed ' * (each.pattern == 'prefixed')}{each.name}"
            yield f"  {each.application}, {subject}: {each.effect.lower()} {actions}"
        yield ""
    if (answer.topic or answer.user) and (answer.access or IAM_CAVEAT not in answer.notes):
        owner = f", a topic of {answer.owner}" if answer.owner else ""
        owner += f" ({', '.join(label_texts(answer.labels))})" if answer.labels else ""
        yield f"Access to {answer.topic}{owner}:" if answer.topic else f"Access of {answer.user}:"
        yield from (line for each in answer.access for line in _permission(each, bool(answer.topic)))
        yield from () if answer.access else ["  no ACL applies"]
        yield ""
    yield from answer.notes
