"""Changes replication factors in place: throttled, resumable, and never beside someone else's moves.

Replicas are spread over as many racks as possible, and the preferred leader stays.
"""

import threading
import time
from collections.abc import Callable, Mapping

from kafka.protocol.admin import AlterPartitionReassignmentsRequest, ListPartitionReassignmentsRequest

from kafka_tenancy.cluster import configs, topics
from kafka_tenancy.cluster.connection.wire import REQUEST_SECONDS
from kafka_tenancy.cluster.failures import Call, ClusterError, batches, failure, raise_any, retry_transient
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.cluster.placement import Partition, place_replicas
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.claims import FORMAT, Moves
from kafka_tenancy.model.quantities import format_rate

_RATES = ("leader.replication.throttled.rate", "follower.replication.throttled.rate")
_SENDERS, _RECEIVERS = "leader.replication.throttled.replicas", "follower.replication.throttled.replicas"
_REPORT_SECONDS = 10
_one_at_a_time = threading.Lock()


@retry_transient
def running(session: Session) -> dict[Partition, list[int]]:
    """The replicas that each moving partition will end with."""
    if not session.wire.offers(ListPartitionReassignmentsRequest):
        return {}
    request = ListPartitionReassignmentsRequest(timeout_ms=REQUEST_SECONDS * 1000, topics=None)
    response = session.wire.send(Call("list partition reassignments", "DESCRIBE on the cluster"), request)
    return {
        (topic.name, each.partition_index): [broker for broker in each.replicas if broker not in each.removing_replicas]
        for topic in response.topics
        for each in topic.partitions
    }


def refuse_beside_others(session: Session, ours: Moves | None) -> None:
    if foreign := sorted({topic for topic, _ in running(session)} - set(ours.topics if ours else ())):
        raise ClusterError(
            f"A replication factor cannot change while another reassignment runs (of {', '.join(foreign[:3])}). "
            "Wait until it ends, then run again."
        )


@retry_transient
def _start(session: Session, targets: Mapping[Partition, list[int]]) -> None:
    call = Call("reassign partitions", "ALTER on the cluster")
    by_topic: dict[str, list[tuple[int, list[int]]]] = {}
    for (topic, index), replicas in targets.items():
        by_topic.setdefault(topic, []).append((index, replicas))
    request = AlterPartitionReassignmentsRequest(
        timeout_ms=REQUEST_SECONDS * 1000, topics=list(by_topic.items()), max_version=0
    )
    raise_any(
        [
            failure(call, each.error_code, each.error_message, topic.name)
            for topic in session.wire.send(call, request).responses
            for each in topic.partitions
            if each.error_code
        ]
    )


class Reassigner:
    """Runs partition reassignments. It notes them in the ledger first, so that a later run can finish them."""

    def __init__(self, session: Session, ledger: Ledger, claim_key: str, report: Callable[[str], None]) -> None:
        self._session, self._ledger, self._key, self._report = session, ledger, claim_key, report

    def change(self, factors: Mapping[str, int], rate: int) -> None:
        """Bring these topics to their replication factors. With none, only finish what an earlier run left."""
        with _one_at_a_time:
            if unfinished := self._ledger.moves().get(self._key):
                self._finish(unfinished)
            if not (current := self._misfits(factors)):
                return
            refuse_beside_others(self._session, None)
            racks = self._session.racks()
            if len(racks) < max(factors[topic] for topic, _ in current):
                raise ClusterError(f"Only {len(racks)} brokers are up to take the replicas. Start the others first.")
            targets = place_replicas(current, factors, racks)
            moves = Moves(
                format=FORMAT,
                topics={topic: len(replicas) for (topic, _), replicas in current.items()},
                throttled_brokers=self._unthrottled(list(racks)),
            )
            self._ledger.put_moves(self._key, moves)
            self._throttle(moves, current, targets, rate)
            for batch in batches(targets, 1000):
                _start(self._session, {partition: targets[partition] for partition in batch})
            self._report(f"Moving the replicas of {len(targets)} partitions, at up to {format_rate(rate)} a broker.")
            self._finish(moves)
            self._session.reads.await_visible(lambda: self._misfits(factors))

    def _misfits(self, factors: Mapping[str, int]) -> dict[Partition, list[int]]:
        return {
            (topic, index): partition.replicas
            for topic, layout in topics.describe(self._session, factors).items()
            for index, partition in enumerate(layout)
            if len(partition.replicas) != factors[topic]
        }

    def _unthrottled(self, brokers: list[int]) -> list[int]:
        """A rate that someone else has set stays as it is."""
        if configs.read(self._session, configs.ALL_BROKERS, {"": list(_RATES)})[""].keys() & set(_RATES):
            return []
        rates = configs.read(self._session, configs.BROKER, {str(broker): list(_RATES) for broker in brokers})
        return [broker for broker in brokers if not rates[str(broker)]]

    def _throttle(
        self, moves: Moves, current: Mapping[Partition, list[int]], targets: Mapping[Partition, list[int]], rate: int
    ) -> None:
        replicas: dict[str, dict[str, list[str]]] = {topic: {_SENDERS: [], _RECEIVERS: []} for topic in moves.topics}
        for (topic, index), before in current.items():
            replicas[topic][_SENDERS] += [f"{index}:{broker}" for broker in before]
            replicas[topic][_RECEIVERS] += [
                f"{index}:{broker}" for broker in targets[topic, index] if broker not in before
            ]
        rates = dict.fromkeys(_RATES, str(rate))
        configs.change(self._session, configs.BROKER, {str(broker): rates for broker in moves.throttled_brokers})
        lists = {
            topic: {key: ",".join(items) or None for key, items in keys.items()} for topic, keys in replicas.items()
        }
        configs.change(self._session, configs.TOPIC, lists)

    def _finish(self, moves: Moves) -> None:
        reported = time.monotonic()
        while left := [topic for topic, _ in running(self._session) if topic in moves.topics]:
            if time.monotonic() - reported > _REPORT_SECONDS:
                self._report(f"{len(left)} partitions are still being copied. It is safe to stop and run again later.")
                reported = time.monotonic()
            time.sleep(0.5)
        # The controller said that the moves have ended, and brokers may not have heard yet.
        self._session.reads.expect_changes()
        existing = topics.describe(self._session, moves.topics)
        configs.change(self._session, configs.TOPIC, {topic: {_SENDERS: None, _RECEIVERS: None} for topic in existing})
        rates: dict[str, str | None] = dict.fromkeys(_RATES)
        configs.change(self._session, configs.BROKER, {str(broker): rates for broker in moves.throttled_brokers})
        self._ledger.put_moves(self._key, None)
        self._report(f"The replicas of {', '.join(moves.topics)} are in place.")
