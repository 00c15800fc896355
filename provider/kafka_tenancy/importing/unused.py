"""Picks the bindings that `import --activity` leaves out: those of the roles that the logs show to be idle.

A principal that only described a topic, as a producer with nothing to send does, keeps its bindings there.

One that may read and write, and did only one, keeps that one. If it may also delete or alter, or the topic is Connect's
own, it keeps all.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from kafka_tenancy.importing.access import PrincipalAccess
from kafka_tenancy.importing.connect import storage_topics
from kafka_tenancy.model.acls import Binding, Operation
from kafka_tenancy.model.activity import Activity
from kafka_tenancy.model.survey import Survey


def _idle_half(whole: Binding, operations: Collection[str], activity: Activity) -> tuple[Operation, ...]:
    """The idle operations of one that may read and write, and does one. Wider access is Streams' or an operator's."""
    if not {"read", "write"} <= set(operations) <= {"read", "write", "create", "describe", "describe_configs"}:
        return ()
    done = {use.operation for use in activity.uses_of(whole)}
    if activity.doubt(whole) or ("read" in done) == ("write" in done):
        return ()
    if "write" in done:
        return ("read",)
    return () if "create" in done else ("write", "create")


def _unused_of(access: PrincipalAccess, activity: Activity, of_connect: Collection[str]) -> Iterator[Binding]:
    # A role's bindings on one name stay together, since a client needs `create`, say, only once in a long while.
    by_name: dict[Binding, set[Operation]] = defaultdict(set)
    for binding in access.bindings:
        if binding.permission == "allow" and binding.resource != "cluster":
            by_name[replace(binding, operation="all")].add(binding.operation)
    for whole, operations in by_name.items():
        if activity.verdict(whole) == "unused":
            idle = operations
        # A worker writes its config topic only when a connector changes.
        elif whole.resource == "topic" and not any(whole.covers("topic", name) for name in of_connect):
            idle = operations.intersection(_idle_half(whole, operations, activity))
        else:
            continue
        yield from (replace(whole, operation=operation) for operation in idle)


def unused_bindings(access: Iterable[PrincipalAccess], survey: Survey, activity: Activity) -> set[Binding]:
    """The bindings to leave out: never a denial, one on the cluster, or an administrator's, kept for a bad day."""
    of_connect = [name for three in storage_topics(survey.topics, survey).values() for name in three.values()]
    return {x for each in access if not each.is_operator for x in _unused_of(each, activity, of_connect)}


def activity_notes(activity: Activity) -> list[str]:
    """What the proposal rests on, as sentences."""
    if activity.why_blind:
        return [f"No role was left out, since {activity.why_blind}."]
    notes = [f"Allowed checks were logged from {activity.coverage}.", *filter(None, [activity.short_period_warning])]
    if principals := sorted({cut.principal for cut in activity.cuts}):
        whose = (
            "any principal"
            if "*" in principals
            else ", ".join(map(repr, principals[:5])) + ", ..." * (len(principals) > 5)
        )
        notes.append(f"The file lacks some checks of {whose}. Roles that those may have used were kept.")
    return notes
