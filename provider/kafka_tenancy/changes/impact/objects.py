"""What happens to each tenant's topics, logins and limits, and which of that cannot be undone."""

from collections.abc import Iterator

import msgspec

from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.kinds import definition_of
from kafka_tenancy.kinds.definition import Transition
from kafka_tenancy.kinds.setting import topic_of
from kafka_tenancy.kinds.topic import DELETABLE
from kafka_tenancy.model.objects import (
    Kind,
    object_key,
    of_kind,
)


class Change(msgspec.Struct, frozen=True, order=True):
    """One line of a preview, with the tenant that it concerns."""

    tenant: str
    """Empty for the cluster-wide limits."""
    subject: str
    effect: str
    before: str = ""
    after: str = ""
    destructive: bool = False


def _taken_over(projected: ProjectedState) -> Iterator[Change]:
    """A topic that exists changes nothing on the cluster when it gets an owner, and yet its fate may change."""
    records = (*projected.others, projected.record)
    left = {item: state for record in records for entry in record.retained for item, state in entry.things.items()}
    held = {item: state for record in records for item, state in of_kind(record.held, Kind.TOPIC).items()}
    for item, ours in of_kind(projected.request.wanted, Kind.TOPIC).items():
        if item not in projected.live:
            continue
        if (theirs := held.get(item) or left.get(item)) and theirs.tenant != ours.tenant:
            yield Change(ours.tenant, item, "Passes to another tenant, with its records", theirs.tenant, ours.tenant)
        if ours.deletable and item not in held:
            yield Change(ours.tenant, item, DELETABLE, destructive=True)


def object_changes(projected: ProjectedState) -> list[Change]:
    """The changes to all objects but ACLs, which are told as access."""
    changes = [
        Change(state.tenant, item, "Leaves the catalog, and stays on the cluster with its records")
        for item, state in projected.retained.items()
    ]
    changes += [
        Change(name, f"tenant {name}", "Moves to another stack of this project")
        for name in projected.request.elsewhere
        if object_key(Kind.TENANT, name) in projected.record.held and name not in projected.record.elsewhere
    ]
    changes += _taken_over(projected)
    for item in projected.changed:
        # The settings of a topic that comes or goes are not told.
        if (topic := topic_of(item)) != item and not (topic in projected.before and topic in projected.after):
            continue
        tenant, is_repair = projected.tenant_of(item), projected.is_repair(item)
        is_released, origin = tenant in projected.request.let_go, projected.record.origins.get(item)
        step = Transition(item, projected.before.get(item), projected.after.get(item), is_repair, is_released, origin)
        cause = " (undoes a change made by hand)" * is_repair
        changes += [
            Change(tenant, each.subject, each.effect + cause, *each[2:]) for each in definition_of(item).effects(step)
        ]
    return sorted(set(changes))
