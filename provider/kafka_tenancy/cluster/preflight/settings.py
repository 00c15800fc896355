"""Predicts which topic settings the controller would refuse. A read-only login cannot make validate-only calls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster import brokers, configs
from kafka_tenancy.cluster.preflight.pending import PendingChange
from kafka_tenancy.kinds.setting import setting_key
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.objects import Kind, ObjectStates, names_of_kind, values_by_resource
from kafka_tenancy.model.releases import NEWEST, Release
from kafka_tenancy.model.setting_conflicts import DELETE_ON_DISABLE, INTERDEPENDENT, TIERED, Conflict, conflicts, is_on
from kafka_tenancy.model.settings import TOPIC_SETTINGS, UNLISTED, VENDORS, depends_on_release, release_problem
from kafka_tenancy.model.topics import LEDGER_TOPIC, same_setting

Settings = Mapping[str, str]
_TIERING = "remote.log.storage.system.enable"
_GUARDS_UNTIERING_SINCE = Release(3, 9)


@dataclass(frozen=True)
class SettingChecks:
    change: PendingChange
    live: ObjectStates
    """Has the wanted topics that exist."""

    @cached_property
    def _wanted(self) -> dict[str, dict[str, str]]:
        return values_by_resource(self.change.wanted, Kind.SETTING)

    @cached_property
    def _held(self) -> dict[str, dict[str, str]]:
        return values_by_resource(self.change.held, Kind.SETTING)

    def _exists(self, topic: str) -> bool:
        return topic_key(topic) in self.live

    def _needs_a_look(self, topic: str) -> bool:
        """Settings that were applied apply again, unless an upgrade or a change by hand can stand in their way."""
        wanted = self._wanted[topic]
        is_fragile = any(key in INTERDEPENDENT or depends_on_release(key, value) for key, value in wanted.items())
        return wanted != self._held[topic] or is_fragile or bool(wanted and not self._exists(topic))

    @cached_property
    def _listed(self) -> set[str] | None:
        """The brokers' own list of topic settings. None on a cluster that has no topic yet."""
        existing = names_of_kind(self.live, Kind.TOPIC) or self.change.topic_names & {LEDGER_TOPIC}
        return brokers.topic_setting_names(self.change.session, min(existing)) if existing else None

    def _has(self, key: str) -> bool | None:
        """Whether the brokers have a setting. None if that cannot be told."""
        release, setting = self.change.traits.release, TOPIC_SETTINGS.get(key)
        if setting and release and release <= NEWEST and setting.is_in(release):
            return True
        if self._listed is not None and key != UNLISTED:
            return key in self._listed
        if not release or release > NEWEST:
            return None
        is_vendors = any(
            key.startswith(each) and name.startswith(each) for each in VENDORS for name in self.change.traits.settings
        )
        return None if is_vendors else False

    def _alone(self, key: str, value: str) -> str | None:
        traits, setting = self.change.traits, TOPIC_SETTINGS.get(key)
        if self._has(key) is not False:
            return release_problem(key, value, traits.release) if traits.release else None
        if setting and setting.removed:
            return f"{traits.name} has no {key}, which was removed in {setting.removed}. Remove it"
        if setting and traits.release:
            return f"{traits.name} has no {key}, which came with {setting.since}. Remove it until the brokers have it"
        return f"{traits.name} has no topic setting '{key:.100}'. Remove it"

    def _refused(self, before: Settings, after: Settings) -> list[Conflict]:
        """The controller judges all of a topic's settings at each change, over the brokers' defaults."""
        traits = self.change.traits
        found = [Conflict((key,), problem) for key, value in after.items() if (problem := self._alone(key, value))]
        found += conflicts(traits.topic_defaults | dict(after))
        if is_on(after, TIERED) and traits.settings.get(_TIERING) == "false":
            found.append(Conflict((TIERED,), f"the brokers do not set {_TIERING}. Remove {TIERED}"))
        is_guarded = traits.release and traits.release >= _GUARDS_UNTIERING_SINCE
        if is_guarded and is_on(before, TIERED) and not (is_on(after, TIERED) or is_on(after, DELETE_ON_DISABLE)):
            message = (
                f"turning {TIERED} off deletes the tiered data, so it takes {DELETE_ON_DISABLE}: true. "
                "To keep that data, leave it on and set remote.log.copy.disable"
            )
            found.append(Conflict((TIERED, DELETE_ON_DISABLE), message))
        return found

    def _of_topic(self, topic: str, live: Settings) -> Iterator[Refusal]:
        wanted, item = self._wanted[topic], topic_key(topic)
        changing = {key for key, value in wanted.items() if key not in live or not same_setting(value, live[key])}
        leaving = (self._held[topic].keys() - wanted.keys()) & live.keys()
        service = self.change.service
        for key in service.fixed_settings & (changing | leaving) if self._exists(topic) else ():
            message = f"{service.title} takes {key} only when a topic is made. Keep it for {item}, or add a new topic."
            yield Refusal(message, self.change.wanted[item].tenant, setting_key(topic, key), whole_tenant=False)
        # An apply sets first and removes last, and each of the two steps must be valid.
        written = {**live, **wanted}
        final = {key: value for key, value in written.items() if key not in leaving}
        at_the_end = self._refused(written, final) if leaving else []
        for keys, message in at_the_end or (self._refused(live, written) if changing else []):
            notes = [
                f"{key} is the brokers' default"
                for key in keys
                if key not in written and key in self.change.traits.topic_defaults
            ]
            notes += [f"{key} was set outside this stack" for key in keys if key in final and key not in wanted]
            if not at_the_end:
                notes += [
                    f"{key} is removed last, so take it out in an earlier change" for key in keys if key in leaving
                ]
            ours = [key for key in keys if key in changing]
            yield Refusal(
                f"The brokers would refuse the settings of {item}: {message}."
                + "".join(f" Here {note}." for note in notes),
                self.change.wanted[item].tenant,
                setting_key(topic, ours[0]) if ours else item,
                whole_tenant=False,
            )

    def refusals(self) -> Iterator[Refusal]:
        topics = list(filter(self._needs_a_look, names_of_kind(self.change.wanted, Kind.TOPIC)))
        live = configs.read(self.change.session, configs.TOPIC, dict.fromkeys(filter(self._exists, topics)))
        for topic in topics:
            yield from self._of_topic(topic, {key: value or "" for key, value in live.get(topic, {}).items()})

    def warnings(self) -> Iterator[str]:
        new = {key for topic, settings in self._wanted.items() for key in settings if key not in self._held[topic]}
        for key in sorted(new):
            if self._has(key) is None:
                yield f"Whether the brokers have the topic setting '{key}' cannot be told until a topic exists."
