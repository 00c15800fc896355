"""One setting of a consumer, share or Streams group: `group-setting team-a.web consumer.session.timeout.ms`."""

import string
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Final

from kafka_tenancy.kinds.definition import ClusterDefinition, Effect, Phase, Sharing, Transition
from kafka_tenancy.kinds.setting import setting_text
from kafka_tenancy.model.brokers import BrokerTraits
from kafka_tenancy.model.names import Name
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, pair, split_pair
from kafka_tenancy.model.releases import Release
from kafka_tenancy.model.setting_conflicts import Conflict
from kafka_tenancy.model.settings import BOOLEAN, INT_MAX, Setting, added_in, in_range, matching, one_of, whole_number
from kafka_tenancy.model.survey import Survey

SINCE: Final = Release(4, 0)
DEAD_LETTER_TOPIC: Final = "errors.deadletterqueue.topic.name"
_DEAD_LETTER_PREFIX = "errors.deadletterqueue.topic.name.prefix"
_PROTOCOLS = ("consumer", "share", "streams")
_SESSION, _HEARTBEAT = "session.timeout.ms", "heartbeat.interval.ms"
_OFFSET_RESET = matching(
    r"earliest|latest|by_duration:(?i:P(?=.)(\d{1,9}D)?(T(?=.)(\d{1,9}H)?(\d{1,9}M)?(\d{1,9}([.,]\d{0,9})?S)?)?)",
    "earliest, latest, or by_duration: and an ISO 8601 duration in days or less, like by_duration:PT1H",
)


def _at_least(least: int) -> Setting:
    return in_range(least, INT_MAX)


def _timeouts(protocol: str) -> dict[str, Setting]:
    return {f"{protocol}.{key}": _at_least(1) for key in (_SESSION, _HEARTBEAT)}


GROUP_SETTINGS: Final[dict[str, Setting]] = {
    **added_in(4, 0, _timeouts("consumer") | _timeouts("share")),
    **added_in(4, 0, {"share.record.lock.duration.ms": _at_least(1000), "share.auto.offset.reset": _OFFSET_RESET}),
    **added_in(4, 1, {"share.isolation.level": one_of("read_committed", "read_uncommitted")}),
    **added_in(4, 1, _timeouts("streams") | {"streams.num.standby.replicas": _at_least(0)}),
    **added_in(4, 2, {"streams.initial.rebalance.delay.ms": _at_least(0)}),
    **added_in(4, 3, {f"{protocol}.assignment.interval.ms": _at_least(0) for protocol in _PROTOCOLS}),
    **added_in(4, 3, {"share.delivery.count.limit": _at_least(2), "share.partition.max.record.locks": _at_least(100)}),
    **added_in(4, 3, {"share.renew.acknowledge.enable": BOOLEAN}),
    **added_in(4, 4, {DEAD_LETTER_TOPIC: matching(r"[\w.-]{1,249}", "the full name of a topic")}),
    **added_in(4, 4, {"errors.deadletterqueue.copy.record.enable": BOOLEAN}),
}
"""Those of Kafka 4.0 to 4.3, and 4.4's for dead letters. No other is let through, since it may name another's topic."""


def group_setting_key(group: str, key: str) -> ObjectKey:
    return pair(Kind.GROUP_SETTING, group, key)


def _heartbeat_conflicts(settings: Mapping[str, str | None]) -> Iterator[Conflict]:
    for protocol in _PROTOCOLS:
        keys = f"{protocol}.{_SESSION}", f"{protocol}.{_HEARTBEAT}"
        session, heartbeat = (whole_number(settings.get(key) or "") for key in keys)
        if session and heartbeat and session <= heartbeat:
            yield Conflict(keys, f"{keys[0]} ({session}) must be above {keys[1]} ({heartbeat}). Change one of them")


def refused_by_any_broker(settings: Mapping[str, str]) -> Iterator[Conflict]:
    """What is wrong with a group's settings whatever the brokers are."""
    for key, value in settings.items():
        if not (setting := GROUP_SETTINGS.get(key)):
            meant = get_close_matches(key[:100].lower(), GROUP_SETTINGS, 1, cutoff=0.7)
            fix = f"Did you mean '{meant[0]}'?" if meant else f"Use one of: {', '.join(sorted(GROUP_SETTINGS))}"
            yield Conflict((key,), f"'{key:.100}' is no group setting. {fix}")
        elif not setting.takes(value.strip(string.whitespace)):
            yield Conflict((key,), f"{key} cannot take {value[:80]!r}. Give it {setting.description}")
    yield from _heartbeat_conflicts(settings)


def too_new_for(traits: BrokerTraits, settings: Mapping[str, str]) -> Iterator[Conflict]:
    """The settings that these brokers do not have yet."""
    for key in settings:
        since = GROUP_SETTINGS[key].since if key in GROUP_SETTINGS else SINCE
        if not traits.release or traits.release < since:
            message = f"{traits.name} has no {key}, which came with Kafka {since}. Remove it until the brokers have it"
            yield Conflict((key,), message)


def out_of_bounds(traits: BrokerTraits, settings: Mapping[str, str]) -> Iterator[Conflict]:
    """Brokers bound a setting such as `share.session.timeout.ms` by `group.share.min.session.timeout.ms` and `max`."""
    for key, value in settings.items():
        protocol, _, rest = key.partition(".")
        for word, side, sign in (("min", "least", -1), ("max", "most", 1)):
            name = f"group.{protocol}.{word}.{rest.removeprefix('num.')}"
            number, bound = whole_number(value), whole_number(traits.settings.get(name) or "")
            if number is not None and bound is not None and (number - bound) * sign > 0:
                yield Conflict((key,), f"{key} is {number}, and their {name} is {bound}. Make it at {side} that")
    defaults = {key: traits.settings.get(f"group.{key}") for key in GROUP_SETTINGS}
    yield from _heartbeat_conflicts(defaults | dict(settings))
    topic, prefix = settings.get(DEAD_LETTER_TOPIC), traits.settings.get(_DEAD_LETTER_PREFIX)
    if topic and prefix and not topic.startswith(prefix):
        message = f"'{topic}' lies outside their {_DEAD_LETTER_PREFIX}, '{prefix}'. Have that set to 'dlq.'"
        yield Conflict((DEAD_LETTER_TOPIC,), message)


class GroupSettingKind(ClusterDefinition):
    sharing = Sharing.PART
    has_value = True
    is_read_by_key = True

    def subject(self, item: ObjectKey) -> Name:
        return Name("group", split_pair(item)[0])

    def unit(self, item: ObjectKey) -> ObjectKey:
        """The controller judges a group's settings together."""
        return group_setting_key(split_pair(item)[0], "")

    def phase(self, item: ObjectKey) -> Phase:
        """Settings come before the grants, since a share group takes its start offset when its first member joins."""
        return Phase.TOPICS

    def in_survey(self, survey: Survey, item: ObjectKey, desired: ObjectState) -> ObjectState | None:
        return survey.by_key.get(item)

    def effects(self, change: Transition) -> Iterator[Effect]:
        group, key = split_pair(change.item)
        was, now = (setting_text(key, state) for state in (change.before, change.after))
        yield Effect(f"group {group}: {key}", "Setting changed", was, now)
