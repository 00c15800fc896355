"""Chooses a broker that has seen every write so far, and sends reads to it.

Writes go to the controller, and each broker answers reads from its own copy of the metadata log, which may lag.
DescribeQuorum tells how far that log is committed. A KRaft broker gives the offset that it has applied as the epoch
of its features, in ApiVersions. Where a service has no DescribeQuorum, reads go to the broker that is furthest on.

With ZooKeeper there is no such log. Reads go to the controller, and a writer waits until each broker shows its write.
"""

import random
import threading
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

from confluent_kafka import KafkaError
from kafka.protocol.admin import DescribeQuorumRequest

from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.failures import Call, ClusterError, TransientError, failure, retry_transient

_QUORUM = Call("ask the controller how far its log goes", "DESCRIBE on the cluster")
_OFFSET = Call("ask a broker how far it has caught up", "a login")
_ANSWER_SECONDS = 3
_TURN_SECONDS = 0.6
"""Before Kafka 4.1, a sound broker may hear of a commit half a second late."""
_IDLE_SECONDS = 1
"""An idle controller writes a record every half second, unless that is turned off."""
_POLL_SECONDS = 0.01

Overtaken = Callable[[], Container[object]]
"""Gives the objects that someone may rightly have written over since a write began."""

_checked_broker: ContextVar[int | None] = ContextVar("checked_broker", default=None)
_deferred: ContextVar[list[Callable[[], None]] | None] = ContextVar("deferred", default=None)
_overtaken: ContextVar[Overtaken] = ContextVar("overtaken", default=frozenset)


@contextmanager
def deferred_checks() -> Iterator[list[Callable[[], None]]]:
    """Within this, a write ends when the controller has committed it. Its read-back goes to the list, to be called."""
    checks: list[Callable[[], None]] = []
    token = _deferred.set(checks)
    try:
        yield checks
    finally:
        _deferred.reset(token)


@contextmanager
def unless_overtaken(overtaken: Overtaken) -> Iterator[None]:
    """A write within this need not show in the objects that are overtaken by its read-back. It must in all others."""
    token = _overtaken.set(overtaken)
    try:
        yield
    finally:
        _overtaken.reset(token)


def has_deferred_checks() -> bool:
    """Whether this thread has written something that the brokers may not show yet."""
    return bool(_deferred.get())


def read_back(check: Callable[[], None]) -> None:
    """Run it now, unless checks are being deferred."""
    if (checks := _deferred.get()) is None:
        check()
    else:
        checks.append(check)


class FreshReads:
    """Stays with one broker while it keeps up. A broker that lags or is down is passed over. Threads may share it."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._lock = threading.RLock()
        self._broker: int | None = None
        self._outdated = True
        self._has_quorum = True
        self._equals: list[int] = []
        """Where the controller cannot be asked: the brokers that are furthest on."""
        self._offset = 0
        self._with_acls: int | None = None

    def expect_changes(self) -> None:
        """The next read shows all that anyone has written until now."""
        with self._lock:
            self._outdated = True

    def broker(self) -> int:
        """Raises TransientError while none has caught up."""
        with self._lock:
            if self._broker is None or self._outdated:
                self._broker = self._choose()
                self._outdated = False
            return self._broker

    def send(self, call: Call, request: Any, *, of_acls: bool = False) -> Any:
        """Send a read to a broker that has caught up. After a TransientError, the next try may go to another."""
        broker = _checked_broker.get()
        try:
            if broker is None:
                broker = self._broker_with_acls() if of_acls else self.broker()
            return self._wire.send(call, request, broker)
        except TransientError:
            _checked_broker.set(None)
            self.expect_changes()
            raise

    def await_visible(self, missing: Callable[[], Iterable[object]]) -> None:
        """Call this after a write. It waits until `missing`, which reads, finds nothing."""
        check = partial(self._await_visible, missing, _overtaken.get())
        # With ZooKeeper, only this wait keeps a broker from seeing a later write before an earlier one.
        if self._wire.on_zookeeper:
            check()
        else:
            read_back(check)

    @retry_transient
    def _await_visible(self, missing: Callable[[], Iterable[object]], overtaken: Overtaken) -> None:
        self.expect_changes()
        for broker in self._next_readers():
            token = _checked_broker.set(broker)
            try:
                unseen = list(missing())
            finally:
                _checked_broker.reset(token)
            excused = overtaken() if unseen else ()
            for item in unseen:
                if item not in excused:
                    raise TransientError(
                        f"The cluster accepted a change to {item} but does not show it. "
                        "Check that the service supports it and that nothing else changes it back."
                    )

    def _next_readers(self) -> list[int | None]:
        """Brokers that tell no offset all look alike to a later reader, so each of them must show a write."""
        with self._lock:
            self.broker()
            return [None] if self._has_quorum else list(self._equals)

    def _candidates(self) -> list[int]:
        brokers = self._wire.brokers()
        return sorted(random.sample(brokers, len(brokers)), key=lambda broker: broker != self._broker)

    def _choose(self) -> int:
        if self._wire.on_zookeeper:
            self._has_quorum = False
            controller, self._equals = self._wire.controller()
            return controller
        candidates = self._candidates()
        if (committed := self._committed(candidates)) is None:
            return self._furthest(candidates)
        for broker in candidates:
            with suppress(TransientError):
                if (offset := self._offset_within_turn(broker, committed)) <= 0:
                    self._has_quorum = False
                    return self._furthest(candidates)
                if offset >= committed:
                    if broker != self._broker:
                        self._offset, self._with_acls = offset, None
                    return broker
        raise TransientError(
            f"No broker has caught up with the controller's metadata (offset {committed}), so none can say what the "
            "cluster holds. Check the brokers' metadata lag, then run again."
        )

    def _offset_within_turn(self, broker: int, committed: int) -> int:
        deadline = time.monotonic() + _TURN_SECONDS
        while 0 < (offset := self._applied(broker)) < committed and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return offset

    def _applied(self, broker: int) -> int:
        return int(self._wire.api_versions(_OFFSET, broker, _ANSWER_SECONDS).finalized_features_epoch)

    def _committed(self, brokers: list[int]) -> int | None:
        """The offset of the last committed record, asked through the first broker that passes the question on."""
        if not (self._has_quorum and self._wire.offers(DescribeQuorumRequest)):
            self._has_quorum = False
            return None
        last = failure(_QUORUM, KafkaError.BROKER_NOT_AVAILABLE, None)
        for broker in brokers:
            request = DescribeQuorumRequest(topics=[("__cluster_metadata", [(0,)])])
            try:
                [log] = self._wire.send(_QUORUM, request, broker, _ANSWER_SECONDS).topics[0].partitions
                if log.error_code or log.high_watermark < 0:
                    raise failure(_QUORUM, log.error_code or KafkaError.LEADER_NOT_AVAILABLE, None)
                return int(log.high_watermark) - 1
            except TransientError as error:
                last = error
            except ClusterError:
                # Managed services keep their controllers to themselves.
                self._has_quorum = False
                return None
        raise last

    def _furthest(self, brokers: list[int]) -> int:
        """A writer waits until a broker shows its write, so the one that is furthest on has them all."""
        offsets, last = {}, failure(_OFFSET, KafkaError.BROKER_NOT_AVAILABLE, None)
        for broker in brokers:
            try:
                offsets[broker] = self._applied(broker)
            except TransientError as error:
                last = error
        if not offsets:
            raise last
        self._equals = [broker for broker, offset in offsets.items() if offset == max(offsets.values())]
        return self._equals[0]

    def _broker_with_acls(self) -> int:
        """A broker gives a batch's offset before it loads that batch's ACLs. It has them once it is at a later one."""
        with self._lock:
            broker = self.broker()
            # With one broker, every writer has waited for this very one.
            if self._with_acls == broker or not self._has_quorum or len(self._wire.brokers()) == 1:
                return broker
            deadline = time.monotonic() + _IDLE_SECONDS
            while self._applied(broker) <= self._offset:
                if time.monotonic() > deadline:
                    if (self._committed([broker]) or 0) <= self._offset:
                        break
                    raise TransientError(f"Broker {broker} is still loading metadata. Run again in a moment.")
                time.sleep(_POLL_SECONDS)
            self._with_acls = broker
            return broker
