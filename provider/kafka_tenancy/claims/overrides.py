"""The ledger's overrides together: what each object is under them, and what it would be without them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.kinds.acl import acl_key, bindings_in
from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.kinds.quota import limits_by_entity, quota_key, split_quota
from kafka_tenancy.model.claims import Record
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
from kafka_tenancy.model.overrides import Deferred, Override, RetiredPassword
from kafka_tenancy.model.phrases import visible
from kafka_tenancy.model.quantities import format_number
from kafka_tenancy.model.quotas import DEFAULT, Entity, Limits
from kafka_tenancy.model.survey import Survey

Values = Mapping[ObjectKey, str | None]
"""None stands for an object that is not there."""


def quota_values(quotas: Mapping[Entity, Limits]) -> dict[ObjectKey, str]:
    return {quota_key(entity, key): format_number(each[key]) for entity, each in quotas.items() for key in each}


def survey_values(survey: Survey) -> dict[ObjectKey, str]:
    return quota_values(survey.quotas) | dict.fromkeys(map(acl_key, survey.acls or ()), "")


def bridge_of(item: ObjectKey) -> ObjectKey:
    """The key that outranks a user's or a client id's, and has a bucket for each pair of the two."""
    entity, key = split_quota(item)
    return quota_key(Entity(entity.user or DEFAULT, entity.client_id or DEFAULT), key)


def _hiding(item: ObjectKey) -> list[ObjectKey]:
    """The keys that this one would hide from their clients. An override on any of them takes it off the cluster."""
    if kind_of(item) is not Kind.QUOTA:
        return []
    entity, key = split_quota(item)
    user, client_id = entity.user, entity.client_id
    hidden = {1: [Entity(user, DEFAULT), Entity(user)], 2: [Entity(user)], 4: [Entity(None, client_id)]}
    return [quota_key(each, key) for each in hidden.get(entity.level or 0, ())]


def displaces(override: Override, item: ObjectKey) -> bool:
    return item in override.before or any(each in override.objects for each in (item, *_hiding(item)))


def unbound_principals(override: Override, states: ObjectStates) -> list[str]:
    """The principals that the override's target has among these objects, and did not have when it began."""
    if not override.users:
        keys = {split_quota(item)[1] for item in override.objects}
        others = (split_quota(item) for item in of_kind(states, Kind.QUOTA) if item not in override.objects)
        users = {entity.user for entity, key in others if key in keys and entity.client_id == override.client_id}
        return sorted(f"User:{user}" for user in users if isinstance(user, str))
    return sorted(
        name_of(item)
        for item, state in of_kind(states, Kind.PRINCIPAL).items()
        if state.tenant == override.tenant and name_of(item).partition(":")[2] not in override.users
        if override.name in (state.tenant, *(f"{state.tenant}/{each}" for each in state.value.split()))
    )


def escapes(overrides: Iterable[Override], arriving: ObjectStates) -> Iterator[Refusal]:
    """A team may add an application by itself, and must not so get round an override on its whole tenant."""
    for override in overrides:
        is_by_user = override.action == "suspend" or any(split_quota(item)[0].user for item in override.objects)
        is_whole = override.name and override.name == override.tenant and not override.ending
        for principal in unbound_principals(override, arriving) if is_whole and is_by_user else ():
            message = (
                f"{principal} would escape `{override.key}`. Wait for `resume`, "
                "or have the on-call run that command again in a checkout that has this change."
            )
            yield Refusal(visible(message), override.tenant, object_key(Kind.PRINCIPAL, principal))


@dataclass(frozen=True)
class Overrides:
    """One reading of the ledger."""

    entries: Mapping[str, Override] = field(default_factory=dict)
    deferred: Mapping[str, Deferred] = field(default_factory=dict)
    records: Mapping[str, Record] = field(default_factory=dict)
    """Read only if there is an override."""
    retired: Mapping[str, RetiredPassword] = field(default_factory=dict)
    """By user."""

    @cached_property
    def in_force(self) -> list[Override]:
        return [each for _, each in sorted(self.entries.items()) if not each.ending]

    @cached_property
    def objects(self) -> dict[ObjectKey, str]:
        """What they put on the cluster. Of two limits on one bucket, the lower holds."""
        found: dict[ObjectKey, list[str]] = {}
        for override in self.in_force:
            for item, value in override.objects.items():
                found.setdefault(bridge_of(item) if item in override.bridged else item, []).append(value)
        return {
            item: min(
                (value for each in (item, *_hiding(item)) for value in found.get(each, ())),
                key=lambda value: float(value or 0),
            )
            for item in found
        }

    def decides(self, item: ObjectKey) -> bool:
        """Whether an override in force sets the object, or keeps it off the cluster."""
        return any(each in self.objects for each in (item, *_hiding(item)))

    def displaces(self, item: ObjectKey) -> bool:
        """Whether any override may have changed the object. Unlike in `decides`, one that is ending counts."""
        return any(displaces(each, item) for each in self.entries.values())

    def displaced(self, live: Iterable[ObjectKey] = ()) -> set[ObjectKey]:
        """All keys whose state on the cluster may be an override's doing."""
        known = {item for each in self.entries.values() for item in each.before}
        others = (*map(ObjectKey, self.deferred), *(item for item in live if kind_of(item) is Kind.QUOTA))
        return known.union(filter(self.displaces, others)) if self.entries else set()

    def beneath(self, item: ObjectKey) -> str | None:
        """The value without overrides: what a claim wants, or else what a merge left, or else what it was before."""
        for record in self.records.values():
            if item in record.held and item not in record.leaving:
                return record.held[item].value
        if item in self.deferred:
            return self.deferred[item].value
        return next((each.before[item] for each in self.entries.values() if item in each.before), None)

    def due(self, items: Iterable[ObjectKey]) -> Values:
        """What the cluster should have now."""
        return {item: self.objects.get(item) if self.decides(item) else self.beneath(item) for item in items}

    def lifted(self, live: Mapping[ObjectKey, str], *kinds: Kind) -> dict[ObjectKey, str]:
        """A listing of these kinds, as it would be without overrides."""
        beneath = {item: self.beneath(item) for item in self.displaced(live) if kind_of(item) in kinds}
        return {item: value for item, value in {**live, **beneath}.items() if value is not None}

    def lifted_quotas(self, quotas: Mapping[Entity, Limits]) -> dict[Entity, Limits]:
        if not self.entries:
            return dict(quotas)
        return limits_by_entity(states_of(self.lifted(quota_values(quotas), Kind.QUOTA)))

    def lifted_survey(self, survey: Survey) -> Survey:
        if not self.entries:
            return survey
        acls = survey.acls and frozenset(bindings_in(self.lifted(survey_values(survey), Kind.ACL)))
        return replace(survey, quotas=self.lifted_quotas(survey.quotas), acls=acls)

    def retired_among(self, states: ObjectStates) -> dict[ObjectKey, str]:
        """The credentials whose passwords are retired, each with a sentence that says so."""
        return {
            item: retired.text(user)
            for item, state in (of_kind(states, Kind.CREDENTIAL) if self.retired else {}).items()
            if (retired := self.retired.get(user := split_credential(item).user)) and int(state.value) < retired.below
        }


def states_of(values: Values) -> ObjectStates:
    return {item: ObjectState(value=value) for item, value in values.items() if value is not None}
