"""The ledger's topic: the best settings that a cluster lets it have, and whether a claim's records fit it."""

import datetime
import itertools
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import msgspec
from confluent_kafka import KafkaError
from confluent_kafka.admin import NewTopic  # type: ignore[attr-defined]
from kafka import codec
from msgspec.structs import replace

from kafka_tenancy.changes.secrets import notes_to_come
from kafka_tenancy.claims import history, records
from kafka_tenancy.claims.refusals import Refusal, RefusedError
from kafka_tenancy.claims.standing import next_id
from kafka_tenancy.claims.verdict import Verdict
from kafka_tenancy.cluster import configs, topics
from kafka_tenancy.cluster.failures import Call, ClusterError, failure, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.services import Service, service_of
from kafka_tenancy.model.topics import LEDGER_TOPIC, Topic

_LIMIT, _MIN_INSYNC = "max.message.bytes", "min.insync.replicas"
_LIMITS = (64 * 2**20, 8 * 2**20)
_KAFKAS_LIMIT = 1_048_588
_FRAMING_BYTES = 512
"""Covers a batch's header, its record's key, and the fields that are set as it is written."""
_SPARE = 1.1
"""A claim that grows leaves room for the notes of stuck tenants and retained topics."""
_GZIP = partial(codec.gzip_encode, compresslevel=6)
"""As librdkafka compresses."""
_CODECS = {
    "uncompressed": (lambda: True, bytes),
    "lz4": (codec.has_lz4, codec.lz4_encode),
    "zstd": (codec.has_zstd, codec.zstd_encode),
    "snappy": (codec.has_snappy, codec.snappy_encode),
}
"""What brokers may turn our gzip into, and whether it can be read here."""
_CREATE = Call(f"create the ledger's topic {LEDGER_TOPIC}", "CREATE on it")
_REFUSED = (
    *(KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG),
    *(KafkaError.INVALID_REPLICATION_FACTOR, KafkaError.INVALID_REQUEST),
)
_DENIED = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.CLUSTER_AUTHORIZATION_FAILED)
BY_HAND = (
    f"have an operator make it: `kafka-topics.sh --create --topic {LEDGER_TOPIC} --partitions 1 "
    "--config cleanup.policy=compact`, with any other settings that the cluster asks for"
)
RAISE_LIMIT = f"Raise {_LIMIT} on the topic {LEDGER_TOPIC}, or move tenants to a stack of their own"
OTHER_CODEC = (
    f"The brokers compress {LEDGER_TOPIC} in a way that cannot be read here. Set its compression.type to producer "
    "if it is empty, or else install that codec's package: lz4, zstandard or python-snappy."
)


def candidates(service: Service, brokers: int) -> Iterator[Topic]:
    """The best first. A topic policy may forbid or demand any setting, and only compaction is needed.

    In-sync replicas and clean elections let a claim survive a broker. `producer` keeps records in gzip. A stack's
    record is one message, hence the high limit.
    """
    replicas = service.replication_factor or min(3, brokers)
    limits = dict.fromkeys(str(min(limit, service.max_message_bytes or limit)) for limit in _LIMITS)
    for factor in (replicas, None):
        wishes = {
            _MIN_INSYNC: ["2" if replicas == 3 else "1"] if factor else [],
            "unclean.leader.election.enable": ["false"],
            "compression.type": ["producer"],
            _LIMIT: list(limits),
            # Only closed segments are compacted, and every run reads the whole topic.
            "segment.ms": ["3600000"],
        }
        choices = {key: [*values, None] for key, values in wishes.items() if service.takes_setting(key)}
        for values in itertools.product(*choices.values()):
            config = {key: value for key, value in zip(choices, values, strict=True) if value}
            yield Topic(partitions=1, replication_factor=factor, config={"cleanup.policy": "compact", **config})


@retry_transient
def _ask(session: Session, topic: Topic, validate_only: bool) -> KafkaError | None:
    request = NewTopic(LEDGER_TOPIC, 1, topic.replication_factor or -1, config=dict(topic.config))
    futures = session.admin.create_topics([request], validate_only=validate_only, **topics.TIMEOUTS)
    session.results(_CREATE, futures, KafkaError.TOPIC_ALREADY_EXISTS, *_REFUSED, *_DENIED)
    exception = futures[LEDGER_TOPIC].exception()
    return exception.args[0] if exception else None


def _negotiate(session: Session, validate_only: bool) -> tuple[Topic, int]:
    """The first candidate that the cluster does not refuse for its settings, and the error code that it got."""
    reasons: dict[str, None] = {}
    for topic in candidates(service_of(session.connection), len(session.racks())):
        error = _ask(session, topic, validate_only)
        if not error or error.code() not in _REFUSED:
            return topic, error.code() if error else 0
        reasons[error.str().rstrip(".")] = None
    raise ClusterError(
        f"The cluster refuses to {_CREATE.action}, whatever its settings: {'; '.join(list(reasons)[-3:])}. "
        f"Get it allowed, or {BY_HAND}."
    )


class Room(NamedTuple):
    """How much one record may take."""

    limit: int
    compression: str = "producer"

    @classmethod
    def of(cls, settings: Mapping[str, str | None]) -> "Room":
        limit = int(settings.get(_LIMIT) or _LIMITS[0])
        segment = int(settings.get("segment.bytes") or limit)
        return cls(min(limit, segment) if segment > 0 else limit, settings.get("compression.type") or "producer")

    def needed(self, record: Record, spare: float = 1) -> int:
        """The bytes that it takes, or for one that fits as plain text, no fewer."""
        value = msgspec.json.encode(record, order="deterministic")
        if (size := round(len(value) * spare) + _FRAMING_BYTES) <= self.limit:
            return size
        # A broker holds a batch to the limit as it arrives, and again after it has recompressed it.
        encoders = [_GZIP, *_CODECS.get(self.compression, ())[1:]]
        return round(max(len(encode(value)) for encode in encoders) * spare) + _FRAMING_BYTES


def existing(session: Session) -> Room | None:
    """None if there is no such topic. Raises for one that cannot serve as the ledger."""
    if not topics.describe(session, [LEDGER_TOPIC]):
        return None
    settings = configs.in_force(session, LEDGER_TOPIC)
    policies = {each.strip() for each in (settings.get("cleanup.policy") or "").split(",")}
    expires = "delete" in policies and (settings.get("retention.ms"), settings.get("retention.bytes")) != ("-1", "-1")
    # A client that merely looked for the topic may have made it, with a retention that would forget claims.
    if "compact" not in policies or expires:
        raise ClusterError(
            f"The topic {LEDGER_TOPIC} is not {'only ' * ('compact' in policies)}compacted, so claims would expire. "
            "Set its cleanup.policy to compact, or delete it if it is empty."
        )
    room = Room.of(settings)
    if room.compression in _CODECS and not _CODECS[room.compression][0]():
        raise ClusterError(OTHER_CODEC)
    return room


def ensure(session: Session) -> None:
    if existing(session):
        return
    topic, code = _negotiate(session, validate_only=False)
    if code in _DENIED:
        raise ClusterError(f"{failure(_CREATE, code, None)}\nOr {BY_HAND}.")
    if code:
        # Another run was first, or ZooKeeper is still deleting the last one.
        topics.create(session, {LEDGER_TOPIC: topic})
    session.reads.await_visible(lambda: {LEDGER_TOPIC} - topics.describe(session, [LEDGER_TOPIC]).keys())
    existing(session)


def expected(session: Session) -> Room:
    """The room in the topic that `ensure` would make. If the login may not create it, the best is assumed."""
    topic, _ = _negotiate(session, validate_only=True)
    if _LIMIT in topic.config:
        return Room.of(topic.config)
    default = configs.configured_on_any(session).get("message.max.bytes")
    return Room(int(default or _KAFKAS_LIMIT))


def _writes(verdict: Verdict) -> Iterator[tuple[Record, float]]:
    """The largest records that a verdict leads to, each with the share of its size that must be free."""
    standing, request = verdict.standing, verdict.granted
    yield records.proposed(standing.stored, request), 1
    trimmed, pages = history.paged(standing.record)
    yield from ((page, 1) for page in pages)
    now = datetime.datetime.now(datetime.UTC)
    record = records.committed(trimmed, request, next_id(standing.prior), verdict.passwords.origins, now)
    record = replace(record, stuck=verdict.stuck, held_back=verdict.holdback.held_back)
    record = replace(record, secrets=record.secrets | notes_to_come(request))
    yield record, 1
    if request.wanted.keys() - standing.record.held.keys():
        # So that whatever was applied can also be taken out again.
        yield records.closing(record, let_go=False), _SPARE


def require_room(session: Session, verdict: Verdict) -> None:
    """Refuse a change that the ledger could not record. It writes nothing, and costs an unchanged claim no call."""
    stored = verdict.standing.stored
    is_same = stored.wanted == verdict.granted.wanted and stored.held_back == verdict.holdback.held_back
    if stored.id and is_same and stored.secrets.keys() >= verdict.granted.secrets.keys():
        return
    room = (found := existing(session)) or expected(session)
    if (needed := max(room.needed(*each) for each in _writes(verdict))) > room.limit:
        fix = RAISE_LIMIT if found else f"Move tenants to a stack of their own, or {BY_HAND}, and a higher {_LIMIT}"
        message = (
            f"The ledger's record of this stack would need {needed:,} bytes, and its topic takes {room.limit:,} "
            f"in one message. {fix}."
        )
        raise RefusedError([Refusal(message)])
