"""Finds the objects and names in a request that another stack holds. `adopt` does not overcome these."""

from collections.abc import Iterator
from functools import partial

from kafka_tenancy.claims.capacity import overbooking
from kafka_tenancy.claims.neighbours import Neighbours, holder_text
from kafka_tenancy.claims.ownership import Owner, namespaces
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.kinds import NAMES, ON_CLUSTER, declared_name, subject_of
from kafka_tenancy.kinds.acl import binding_of
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.dimensions import DIMENSIONS
from kafka_tenancy.model.names import CLIENT_ID, Name, login_of
from kafka_tenancy.model.objects import (
    Kind,
    ObjectKey,
    ObjectState,
    ObjectStates,
    kind_of,
    name_of,
    object_key,
    of_kind,
)
from kafka_tenancy.model.topics import collision_form

_WIDEST = [kind for kind in NAMES if kind not in ON_CLUSTER]
_HAND_OVER = "To move it here, set `release: true` there first, then `adopt: true` here"


def describe_holder(record: Record, state: ObjectState) -> str:
    return holder_text(record, state.tenant)


def _held_text(subject: str, holder: str) -> str:
    return f"{subject} is held by {holder}. Choose another. {_HAND_OVER}."


def _disagreement(item: ObjectKey, record: Record, theirs: ObjectState, ours: ObjectState) -> Iterator[Refusal]:
    if theirs.value != ours.value:
        yield Refusal(
            f"{item} is {theirs.value} in {describe_holder(record, theirs)}, and {ours.value} here. "
            "Make them agree, or set `platform: elsewhere` in one of the two environments."
        )


def _tenants(changed: ObjectStates, neighbours: Neighbours) -> Iterator[Refusal]:
    """Other repos grant to a tenant by its name. Two environments of one project read the same file, and may share."""
    for item, ours in of_kind(changed, Kind.TENANT).items():
        for record in neighbours.records:
            theirs = record.held.get(item) or record.proposed.get(item)
            if theirs and not (neighbours.is_same_project(record) or neighbours.is_same_stack(record)):
                yield Refusal(_held_text(item, describe_holder(record, theirs)), ours.tenant, item)


def _group_prefixes(changed: ObjectStates, neighbours: Neighbours) -> Iterator[Refusal]:
    """A prefix over all of a tenant's default groups would refuse that tenant's next consumer."""
    for item, ours in of_kind(changed, Kind.GROUP_PREFIX).items():
        for record, _, theirs in neighbours.held(Kind.TENANT):
            usual = (name for name in namespaces(theirs.tenant) if name.space == "group")
            if theirs.tenant != ours.tenant and any(name.text.startswith(name_of(item)) for name in usual):
                message = f"{item} covers the groups of {describe_holder(record, theirs)}. Choose a longer prefix."
                yield Refusal(message, ours.tenant, item)
                break


def _broker_limits(changed: ObjectStates, neighbours: Neighbours) -> Iterator[Refusal]:
    for item, ours in of_kind(changed, Kind.BROKER_LIMIT).items():
        for record in neighbours.records:
            theirs = record.proposed.get(item) or record.held.get(item)
            if theirs and not neighbours.passes_on(record, theirs, ours):
                if theirs.tenant or ours.tenant:
                    yield Refusal(_held_text(item, describe_holder(record, theirs)), ours.tenant, item)
                else:
                    yield from _disagreement(item, record, theirs, ours)


def _is_pooled(name: Name | None, record: Record, theirs: str, ours: str, neighbours: Neighbours) -> bool:
    """The files decide which tenants share a client id, and which of them holds its quota."""
    return bool(name and name.space == CLIENT_ID and theirs and ours) and neighbours.is_sibling(record)


def _quotas(changed: ObjectStates, neighbours: Neighbours) -> Iterator[Refusal]:
    """A tenant has its entities whole. Cluster-wide limits may be shared where they agree."""
    entities = {split_quota(item)[0]: item for item in of_kind(changed, Kind.QUOTA)}
    for record, item, theirs in neighbours.held(Kind.QUOTA) if entities else ():
        if not (own := entities.get(entity := split_quota(item)[0])):
            continue
        ours = changed[own]
        if neighbours.passes_on(record, theirs, ours) or _is_pooled(
            subject_of(item), record, theirs.tenant, ours.tenant, neighbours
        ):
            continue
        if theirs.tenant or ours.tenant:
            yield Refusal(_held_text(f"the quota of {entity}", describe_holder(record, theirs)), ours.tenant, own)
        elif item in changed:
            yield from _disagreement(item, record, theirs, changed[item])


def _may_have(neighbours: Neighbours, item: ObjectKey, ours: ObjectState, owner: Owner) -> bool:
    assert owner.record
    if neighbours.is_same_stack(owner.record):
        return True
    # A resource that is used alone may grant on, or limit, whatever its own project declares.
    speaks_for_all = neighbours.is_alone and kind_of(item) in (Kind.ACL, Kind.QUOTA)
    return neighbours.is_sibling(owner.record) and (
        owner.tenant == ours.tenant
        or speaks_for_all
        or _is_pooled(owner.name, owner.record, owner.tenant, ours.tenant, neighbours)
    )


def _is_exempt(item: ObjectKey, ours: ObjectState, neighbours: Neighbours) -> bool:
    """The platform's share may name anything, and anyone may shut their own applications out of anything."""
    if not (ours.tenant or neighbours.is_alone):
        return True
    if kind_of(item) is not Kind.ACL:
        return False
    binding = binding_of(item)
    if binding.permission == "deny":
        holder = neighbours.request.wanted.get(object_key(Kind.PRINCIPAL, binding.principal))
        is_own = partial(_may_have, neighbours, item, ours)
        if holder.tenant == ours.tenant if holder else neighbours.owners.holds(login_of(binding.principal), is_own):
            return True
    return not ours.tenant and binding.name == "*"


def _rival_text(item: ObjectKey, ours: ObjectState, name: Name, rival: Owner) -> str:
    assert rival.record
    holder = holder_text(rival.record, rival.tenant)
    if not declared_name(item, ours):
        return f"{item} reaches {rival.evidence} of {holder}. Only its owner can set that. Remove it, and ask them."
    if name.is_prefix or rival.name.is_prefix or name.space == "topic":
        return f"{item} overlaps {rival.evidence} of {holder}. Choose another. {_HAND_OVER}."
    return _held_text(item, holder)


def _names(changed: ObjectStates, neighbours: Neighbours, refused: set[ObjectKey | None]) -> Iterator[Refusal]:
    # A prefix goes before its topics and a principal before its password, so one line stands for all of them.
    reported = {(changed[item].tenant, subject_of(item)) for item in refused if item}
    for item, ours in (of_kind(changed, *_WIDEST) | of_kind(changed, Kind.TOPIC) | changed).items():
        if not (name := subject_of(item)):
            continue
        rival = next(neighbours.owners.rivals(name, partial(_may_have, neighbours, item, ours)), None)
        if rival and (ours.tenant, rival.name) not in reported and not _is_exempt(item, ours, neighbours):
            reported.add((ours.tenant, rival.name))
            yield Refusal(_rival_text(item, ours, name, rival), ours.tenant, item)


def _collisions(changed: ObjectStates, neighbours: Neighbours) -> Iterator[Refusal]:
    ours = {collision_form(item): item for item in of_kind(changed, Kind.TOPIC)}
    for record, item, theirs in neighbours.held(Kind.TOPIC) if ours else ():
        if (own := ours.get(collision_form(item), item)) != item:
            holder = describe_holder(record, theirs)
            yield Refusal(f"To Kafka, {own} is the same as {item} of {holder}. Rename it.", changed[own].tenant, own)


def changes(before: ObjectStates, request: ClaimRequest) -> ObjectStates:
    return {item: state for item, state in request.wanted.items() if before.get(item) != state}


def conflicts(before: ObjectStates, neighbours: Neighbours) -> list[Refusal]:
    """Only what is new or different is judged, so that a claim in force is never dislodged."""
    if not (changed := changes(before, neighbours.request)):
        return []
    found: list[Refusal] = []
    if neighbours.records:
        quotas = list(_quotas(changed, neighbours))
        found += _names(changed, neighbours, {refusal.item for refusal in quotas})
        found += [*_collisions(changed, neighbours), *_tenants(changed, neighbours)]
        found += _group_prefixes(changed, neighbours)
        found += [*_broker_limits(changed, neighbours), *quotas]
    found += (refusal for dimension in DIMENSIONS for refusal in overbooking(before, neighbours, dimension))
    return list(dict.fromkeys(found))
