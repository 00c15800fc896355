"""One key of a quota entity: `quota client-id CC-1 producer_byte_rate`."""

import functools
from collections import defaultdict
from collections.abc import Iterator

from kafka_tenancy.kinds.definition import ClusterDefinition, Effect, Phase, Sharing, Transition
from kafka_tenancy.model.names import CLIENT_ID, USER, Name
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, ObjectStates, name_of, object_key, of_kind
from kafka_tenancy.model.quantities import format_number
from kafka_tenancy.model.quotas import Entity, Limits, key_word, limit_text
from kafka_tenancy.model.survey import Survey


def quota_key(entity: Entity | str, key: str) -> ObjectKey:
    return object_key(Kind.QUOTA, f"{entity} {key}")


@functools.lru_cache(maxsize=2**16)
def split_quota(item: ObjectKey) -> tuple[Entity, str]:
    entity, _, key = name_of(item).rpartition(" ")
    return Entity.parse(entity), key


def limits_by_entity(states: ObjectStates) -> dict[Entity, Limits]:
    limits: dict[Entity, Limits] = defaultdict(dict)
    for item, state in of_kind(states, Kind.QUOTA).items():
        entity, key = split_quota(item)
        limits[entity][key] = float(state.value)
    return dict(limits)


class QuotaKind(ClusterDefinition):
    sharing = Sharing.SHARED
    has_value = True
    spaces = (USER, CLIENT_ID)

    def subject(self, item: ObjectKey) -> Name | None:
        return next(iter(self.used_names(item)), None)

    def declared_name(self, item: ObjectKey, state: ObjectState) -> Name | None:
        """The platform's quotas are for anyone's clients, and a user belongs to whoever has its login."""
        user, client_id, _ = split_quota(item)[0]
        is_own = state.tenant and not isinstance(user, str)
        return Name(CLIENT_ID, client_id) if is_own and isinstance(client_id, str) else None

    def used_names(self, item: ObjectKey) -> tuple[Name, ...]:
        parts = zip(self.spaces, split_quota(item)[0], strict=False)
        return tuple(Name(space, text) for space, text in parts if isinstance(text, str))

    def phase(self, item: ObjectKey) -> Phase:
        return Phase.DEFAULT_LIMITS if split_quota(item)[0].is_default else Phase.NAMED_LIMITS

    def in_survey(self, survey: Survey, item: ObjectKey, desired: ObjectState) -> ObjectState | None:
        entity, key = split_quota(item)
        limit = survey.quotas.get(entity, {}).get(key)
        return None if limit is None else ObjectState(value=format_number(limit))

    def effects(self, change: Transition) -> Iterator[Effect]:
        entity, key = split_quota(change.item)
        was, now = (limit_text(key, float(each.value)) if each else "not set" for each in (change.before, change.after))
        yield Effect(f"{entity}: {key_word(key)}", "Limit on each broker", was, now)
