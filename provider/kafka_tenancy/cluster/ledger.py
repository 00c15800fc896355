"""The ledger: a compacted topic of one partition, with one record for each claim.

`model/claims.py` and `model/overrides.py` have the fields of the values. The keys are:

- `claim/<owner>/<stack>[/<resource>]`: a claim's `Record`. `<owner>` is the random id in Pulumi.yaml.
- `moves/<owner>/<stack>[/<resource>]`: replication changes under way.
- `override/<action> <target>`: a throttle or suspension.
- `deferred/<object>`: what a merge would have made of an overridden object.
- `retired/<user>`: a leaked password's rotation.
- `claim/~override/incidents`: stops the first release from writing over an override.
- `claim/~history/<stack>/<digest>`: 200 old changes of reservations and capacity, never deleted.
"""

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import msgspec
from confluent_kafka import KafkaError, KafkaException, Producer
from kafka.errors import UnsupportedCodecError
from kafka.protocol.consumer import FetchRequest, ListOffsetsRequest
from kafka.record import MemoryRecords

from kafka_tenancy.claims.fence import unfenced
from kafka_tenancy.claims.overrides import Overrides
from kafka_tenancy.claims.records import supersedes
from kafka_tenancy.cluster import ledger_topic, topics
from kafka_tenancy.cluster.failures import PATIENCE_SECONDS, Call, ClusterError, failure, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.claims import FORMAT, Moves, Record
from kafka_tenancy.model.overrides import Deferred, Override, RetiredPassword
from kafka_tenancy.model.topics import LEDGER_TOPIC

Entry = TypeVar("Entry", bound=msgspec.Struct)

CLAIM, MOVES, OVERRIDE, DEFERRED, RETIRED = "claim/", "moves/", "override/", "deferred/", "retired/"
_MAX_BYTES = 10**9
"""The most that librdkafka allows. It measures a record before compression, and the topic's limit holds after."""
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)
_EARLIEST, _LATEST = -2, -1
_READ = Call("read the ledger", f"READ on topic {LEDGER_TOPIC}")
_WRITE = Call("write to the ledger", f"WRITE on topic {LEDGER_TOPIC}")


class _Versioned(msgspec.Struct):
    format: int
    revision: int = 0


def _revision(value: bytes | None) -> int:
    """0 for a value that is null or damaged, which then counts as the latest."""
    try:
        return msgspec.json.decode(value or b"", type=_Versioned).revision
    except (msgspec.DecodeError, RecursionError):
        return 0


def _decode(key: str, value: bytes, kind: type[Entry]) -> Entry:
    try:
        if (version := msgspec.json.decode(value, type=_Versioned).format) > FORMAT:
            raise ClusterError(
                f"The ledger's record {key} has format {version}, and this version reads up to {FORMAT}. "
                "Upgrade kafka-tenancy."
            )
        return msgspec.json.decode(value, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ClusterError(
            f"The ledger's record {key} is damaged: {error}. Write a null value under that key in {LEDGER_TOPIC}, "
            "then run `pulumi up` on its stack."
        ) from None


class Ledger:
    """Reads and writes the ledger's topic. Each read catches up with its end. Threads may share the object.

    Another kind of entry needs only a key prefix of its own, for `entries` and `append`, and a `format` field.
    Earlier releases pass over prefixes that they do not know.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.RLock()
        self._position = 0
        self._values: dict[str, bytes] = {}
        self._decoded: dict[str, Any] = {}
        self._revisions: dict[str, int] = {}
        self._ending_late: set[str] = set()
        self.replicas = 0
        """How many it has, as of the last read. 0 while it does not exist."""

    def records(self) -> dict[str, Record]:
        """Each claim's record, by its key."""
        return unfenced(self.entries(CLAIM, Record))

    def moves(self) -> dict[str, Moves]:
        """Each claim's unfinished reassignments, by its key."""
        return self.entries(MOVES, Moves)

    def overrides(self) -> Overrides:
        """The throttles, suspensions and retired passwords, all as of one moment."""
        with self._lock:
            self._catch_up()
            return self.last_overrides()

    def last_overrides(self) -> Overrides:
        """The same as of the last read of any entries, with no request."""
        with self._lock:
            entries, retired = self._last_read(OVERRIDE, Override), self._last_read(RETIRED, RetiredPassword)
            if not entries:
                return Overrides(retired=retired)
            records = unfenced(self._last_read(CLAIM, Record))
            return Overrides(entries, self._last_read(DEFERRED, Deferred), records, retired)

    def ends_in_late_write(self, key: str) -> bool:
        return CLAIM + key in self._ending_late

    def put(self, key: str, record: Record) -> None:
        self.append(CLAIM + key, record)

    def put_moves(self, key: str, moves: Moves | None) -> None:
        self.append(MOVES + key, moves)

    def entries(self, start: str, kind: type[Entry]) -> dict[str, Entry]:
        """The last value of each key that has this prefix, by the rest of the key."""
        with self._lock:
            self._catch_up()
            return self._last_read(start, kind)

    def _last_read(self, start: str, kind: type[Entry]) -> dict[str, Entry]:
        keys = [key for key in self._values if key.startswith(start)]
        # Only the last value of a key is worth decoding.
        self._decoded |= {key: _decode(key, self._values[key], kind) for key in keys if key not in self._decoded}
        return {key.removeprefix(start): self._decoded[key] for key in keys}

    @retry_transient
    def _catch_up(self) -> None:
        leader = topics.leadership(self._session, LEDGER_TOPIC)
        if not leader:
            if self.replicas:
                raise failure(_READ, KafkaError.UNKNOWN_TOPIC_OR_PART, f"{LEDGER_TOPIC} has disappeared")
            return
        self.replicas = leader.replicas
        # Unlike a fetch, this waits until a new leader knows how far the old one had got.
        end = self._offset(leader, _LATEST)
        if end and not self._position:
            self._position = self._offset(leader, _EARLIEST)
        if self._position < end:
            # Whoever wrote these records may have changed the cluster just before.
            self._session.reads.expect_changes()
        while self._position < end:
            for key, value in self._fetch(leader.broker):
                self._fold(key, value)

    def _fold(self, key: str, value: bytes | None) -> None:
        if not supersedes(revision := _revision(value), self._revisions.get(key, 0)):
            # A write that was merely sent twice changes nothing, whichever of the two compaction keeps.
            (self._ending_late.discard if value == self._values[key] else self._ending_late.add)(key)
            return
        self._revisions[key] = revision
        self._ending_late.discard(key)
        self._decoded.pop(key, None)
        self._values.pop(key, None)
        if value:
            self._values[key] = value

    def _offset(self, leader: topics.Leadership, which: int) -> int:
        partition = ListOffsetsRequest.ListOffsetsTopic.ListOffsetsPartition(
            partition_index=0, current_leader_epoch=leader.epoch, timestamp=which
        )
        request = ListOffsetsRequest(replica_id=-1, topics=[(LEDGER_TOPIC, [partition])], max_version=7)
        answer = self._session.wire.send(_READ, request, leader.broker).topics[0].partitions[0]
        if answer.error_code:
            raise failure(_READ, answer.error_code, None)
        return int(answer.offset)

    def _fetch(self, leader: int) -> Iterator[tuple[str, bytes | None]]:
        """A plain fetch: a consumer would need a group, a permission for it, and a connection of its own."""
        limit = 8 * 2**20
        topic = FetchRequest.FetchTopic
        partition = topic.FetchPartition(partition=0, fetch_offset=self._position, partition_max_bytes=limit)
        request = FetchRequest(
            max_wait_ms=100,
            min_bytes=1,
            max_bytes=limit,
            topics=[topic(topic=LEDGER_TOPIC, partitions=[partition])],
            max_version=12,
        )
        responses = self._session.wire.send(_READ, request, leader).responses
        answer = responses[0].partitions[0] if responses else None
        if not answer or answer.error_code or not answer.records:
            # A fetch over its quota comes back empty.
            raise failure(_READ, (answer and answer.error_code) or KafkaError.REQUEST_TIMED_OUT, None)
        for batch in MemoryRecords(answer.records):
            try:
                yield from ((bytes(record.key or b"").decode(errors="replace"), record.value) for record in batch)
            except UnsupportedCodecError:
                raise ClusterError(ledger_topic.OTHER_CODEC) from None
            self._position = batch.next_offset

    @cached_property
    def _producer(self) -> Producer:
        settings = {
            # Each record is whole and has a revision, so a repeat is harmless without idempotence.
            "acks": "all",
            "compression.type": "gzip",
            "linger.ms": 0,
            "message.max.bytes": _MAX_BYTES,
            "message.timeout.ms": PATIENCE_SECONDS * 1000,
            "request.timeout.ms": 10_000,
            "socket.timeout.ms": 15_000,
        }
        ledger_topic.ensure(self._session)
        # A broker that lags would tell it that there is no such topic.
        settings["bootstrap.servers"] = self._session.fresh_address()
        producer = Producer(self._session.login.for_librdkafka | settings)
        # Left to itself, it would look the topic up only at its next one-second tick.
        with suppress(KafkaException):
            producer.list_topics(LEDGER_TOPIC, timeout=2)
        return producer

    def append(self, key: str, entry: msgspec.Struct | None) -> None:
        """None deletes the key."""
        outcomes: list[KafkaError | None] = []
        with self._lock:
            value = msgspec.json.encode(entry, order="deterministic") if entry else None
            self._producer.produce(
                LEDGER_TOPIC, value, key, partition=0, on_delivery=lambda error, _: outcomes.append(error)
            )
            self._producer.flush()
        if (error := outcomes[0]) and error.code() in _TOO_LARGE:
            raise ClusterError(f"The ledger's record {key} is too large for its topic. {ledger_topic.RAISE_LIMIT}.")
        if error:
            raise failure(_WRITE, error.code(), error.str())
