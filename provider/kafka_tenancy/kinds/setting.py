"""One setting of a topic: `setting team-a.orders retention.ms`."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from kafka_tenancy.kinds.definition import ClusterDefinition, Drift, Effect, Phase, Sharing, Transition, valued
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, kind_of, pair, split_pair
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.model.topics import same_setting

_RETENTIONS = ("retention.ms", "retention.bytes")
_SPANS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000))


class TopicSetting(NamedTuple):
    topic: str
    key: str


def setting_key(topic: str, key: str) -> ObjectKey:
    return pair(Kind.SETTING, topic, key)


def split_setting(item: ObjectKey) -> TopicSetting:
    return TopicSetting(*split_pair(item))


def topic_of(item: ObjectKey) -> ObjectKey:
    """A setting's topic. Any other object stands for itself."""
    return topic_key(split_pair(item)[0]) if kind_of(item) is Kind.SETTING else item


def setting_text(key: str, state: ObjectState | None) -> str:
    if not state:
        return "the broker's default"
    if key in _RETENTIONS and state.value == "-1":
        return "no limit"
    if key.endswith(".ms") and state.value.isdigit() and (span := int(state.value)):
        return next((f"{span // size}{unit}" for unit, size in _SPANS if span % size == 0), f"{span}ms")
    return state.value


def _may_drop_records(key: str, before: ObjectState | None, after: ObjectState | None) -> bool:
    """The broker's default could be anything, so a step to or from it counts."""
    if key == "cleanup.policy":
        return bool(before) or not (after and same_setting("delete", after.value))
    if key not in _RETENTIONS or (after and after.value.startswith("-")):
        return False
    if before and after and before.value.isdigit() and after.value.isdigit():
        return int(after.value) < int(before.value)
    return True


class SettingKind(ClusterDefinition):
    sharing = Sharing.PART
    has_value = True

    def subject(self, item: ObjectKey) -> None:
        """A setting has no name of its own: its topic is judged in its place."""

    def unit(self, item: ObjectKey) -> ObjectKey:
        return topic_of(item)

    def is_retained(self, item: ObjectKey, topic_names: Set[str]) -> bool:
        return split_setting(item).topic in topic_names

    def phase(self, item: ObjectKey) -> Phase:
        return Phase.TOPICS

    def in_survey(self, survey: Survey, item: ObjectKey, desired: ObjectState) -> ObjectState | None:
        topic, key = split_setting(item)
        return valued(survey.topics[topic].config.get(key)) if topic in survey.topics else None

    def effects(self, change: Transition) -> Iterator[Effect]:
        (topic, key), before, after = split_setting(change.item), change.before, change.after
        drops = _may_drop_records(key, before, after)
        effect = "Setting changed, which may delete records" if drops else "Setting changed"
        yield Effect(f"topic {topic}: {key}", effect, setting_text(key, before), setting_text(key, after), drops)

    def drift_messages(self, drift: Drift, survey: Survey) -> Iterator[str]:
        # One finding stands for a missing topic and its settings.
        if split_setting(drift.item).topic in survey.topics:
            yield from super().drift_messages(drift, survey)
