"""The topics that the controller would refuse to create, grow, reassign or delete."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from kafka.protocol import admin

from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster import reassignments
from kafka_tenancy.cluster.failures import ClusterError
from kafka_tenancy.cluster.preflight.pending import PendingChange
from kafka_tenancy.kinds.setting import setting_key, split_setting
from kafka_tenancy.model.claims import Moves
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, ObjectStates, name_of, of_kind
from kafka_tenancy.model.settings import whole_number
from kafka_tenancy.model.topics import collision_form

_DELETION, _MIN_INSYNC = "delete.topic.enable", "min.insync.replicas"
_RECORDS_AN_OPERATION = 10_000
"""The most that KRaft's controller writes for one request."""
_REASSIGNING = (admin.ListPartitionReassignmentsRequest, admin.AlterPartitionReassignmentsRequest)


@dataclass(frozen=True)
class TopicChecks:
    change: PendingChange

    def partitions_and_replicas(
        self, live: ObjectStates, brokers: int, moves: Callable[[], Moves | None]
    ) -> Iterator[Refusal]:
        """`live` has the wanted topics that exist, and `moves` gives this claim's own reassignments."""
        for item, ours in of_kind(self.change.wanted, Kind.TOPIC).items():
            found = live.get(item)
            if (
                message := self._change_problem(item, ours, found, brokers, moves)
                if found
                else self._creation_problem(item, ours, brokers)
            ):
                yield self.change.refusal(item, message)

    def deletions(self) -> Iterator[Refusal]:
        change = self.change
        for item, state in of_kind(change.held, Kind.TOPIC).items():
            if state.deletable and item not in change.wanted and change.traits.settings.get(_DELETION) == "false":
                yield change.refusal(
                    item,
                    f"The brokers set {_DELETION} to false, so they would refuse to delete {item}. "
                    "Put it back without `deletable`, apply that, and then take it out.",
                )

    @cached_property
    def _by_collision_form(self) -> dict[str, str]:
        return {collision_form(name): name for name in self.change.topic_names}

    @cached_property
    def _setting_counts(self) -> Counter[str]:
        return Counter(split_setting(item).topic for item in of_kind(self.change.wanted, Kind.SETTING))

    def _default_factor(self) -> int:
        return int(self.change.traits.settings.get("default.replication.factor") or 1)

    def _creation_problem(self, item: ObjectKey, ours: ObjectState, brokers: int) -> str | None:
        name = name_of(item)
        if (other := self._by_collision_form.get(collision_form(name), name)) != name:
            return (
                f"Kafka would refuse {item}, since the cluster has the topic {other}, and '.' and '_' are the same "
                "in its metrics. Choose another name."
            )
        if (factor := ours.replication_factor or self._default_factor()) > brokers:
            fix = "Lower it" if ours.replication_factor else "That is the brokers' default, so set replication_factor"
            return f"{item} needs {factor} brokers for its replicas, and the cluster has {brokers}. {fix}."
        # The topic, each partition and each setting take one record.
        most = _RECORDS_AN_OPERATION - 1 - self._setting_counts[name]
        if ours.partitions > most and self.change.traits.release:
            return (
                f"Kafka cannot create {item} with {ours.partitions} partitions in one step. "
                f"Start with at most {most}, and add the rest in a later change."
            )
        return None

    def _change_problem(
        self, item: ObjectKey, ours: ObjectState, found: ObjectState, brokers: int, moves: Callable[[], Moves | None]
    ) -> str | None:
        added, factor = ours.partitions - found.partitions, ours.replication_factor or 0
        if added < 0:
            return (
                f"{item} has {found.partitions} partitions and cannot shrink to {ours.partitions}: Kafka would "
                f"have to delete it. Keep {found.partitions}, or add a topic under a new name."
            )
        if added > _RECORDS_AN_OPERATION and self.change.traits.release:
            return (
                f"Kafka cannot add {added} partitions to {item} in one step. "
                f"Go to at most {found.partitions + _RECORDS_AN_OPERATION} first."
            )
        if factor > brokers and factor != found.replication_factor:
            return f"{item} needs {factor} brokers for its replicas, and the cluster has {brokers}. Lower it."
        if factor and factor != found.replication_factor and item in self.change.changing:
            return self._reassignment_problem(moves)
        return None

    def _reassignment_problem(self, moves: Callable[[], Moves | None]) -> str | None:
        if calls := self.change.lacking(_REASSIGNING):
            return (
                f"This cluster does not offer {calls}, so a topic's replication factor cannot change. "
                "Keep the one that it has, or add a topic under a new name."
            )
        try:
            reassignments.refuse_beside_others(self.change.session, moves())
        except ClusterError as error:
            return str(error)
        return None

    def too_few_replicas(self, live: ObjectStates) -> Iterator[str]:
        """Kafka accepts a topic that has fewer replicas than it must keep in sync."""
        change = self.change
        for item, ours in of_kind(change.wanted, Kind.TOPIC).items():
            own = change.wanted.get(setting := setting_key(name_of(item), _MIN_INSYNC))
            if item in change.changing or setting in change.changing:
                minimum = whole_number(own.value if own else change.traits.topic_defaults.get(_MIN_INSYNC, "")) or 1
                factor = ours.replication_factor or live.get(item, ours).replication_factor or self._default_factor()
                if minimum > factor:
                    yield (
                        f"{item} will have a replication factor of {factor} and {_MIN_INSYNC} {minimum}, so writes "
                        "with acks=all fail or settle for fewer copies. Set both on the topic."
                    )
