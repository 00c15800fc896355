"""Real clients that send or read as fast as they can, and the rates at which Kafka holds them."""

import itertools
import os
import time
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Literal

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.sandbox.progress import working

# Kafka averages over 11 one-second samples. A greedy client therefore moves in bursts 11 s apart, and only
# whole periods give its true rate. The first burst is skipped, and the window's edges fall in the pauses.
WARM_UP_SECONDS = 10
WINDOW_SECONDS = 11
PATIENCE_SECONDS = 60

RECORD_BYTES = 50_000
# Two records to a request. At the default of 1 MB, one request is a whole second of a small quota, and
# the result is off by up to a quarter.
REQUEST_BYTES = 110_000
BATCH_BYTES = 2 * RECORD_BYTES + 200
SETTINGS = {"message.max.bytes": REQUEST_BYTES, "allow.auto.create.topics": False, "log_level": 0}
PRODUCER_SETTINGS = {"queue.buffering.max.kbytes": 4000, "sticky.partitioning.linger.ms": 0}
CONSUMER_SETTINGS = {
    "fetch.wait.max.ms": 10,
    "fetch.queue.backoff.ms": 10,
    "enable.partition.eof": True,
    "enable.auto.commit": False,
    "auto.offset.reset": "earliest",
}

Direction = Literal["produce", "consume"]


@dataclass(frozen=True)
class TrafficClient:
    """One client. A consumer reads its topic over and over, so what `fill` writes is enough."""

    direction: Direction
    topic: str
    settings: Mapping[str, str]
    """The client's librdkafka settings."""
    quota: float = 0
    """The quota, if known. It sizes fetches, since a busy machine cannot fill a large quota with small ones."""


class ClientRefusedError(TenancyError):
    """Kafka, or the way to it, turned a client away."""

    def __init__(self, client: TrafficClient, error: KafkaError) -> None:
        super().__init__(
            f"{client.settings.get('sasl.username', 'A client')} cannot {client.direction} on '{client.topic}': "
            f"{error.name()} ({error.str()}). Check its login, its ACLs and that the topic exists."
        )
        self.reason: str = error.name()


def measure(clients: Sequence[TrafficClient]) -> list[float]:
    """Run all clients at once for 21 s, and return the bytes per second at which each settled.

    A client that is refused ends the run with an error that has Kafka's name for the refusal.
    """
    opens = time.monotonic() + WARM_UP_SECONDS
    cancelled = Event()

    def rate(client: TrafficClient) -> float:
        total = 0
        try:
            with closing(_transfers(client)) as transfers:
                for size in transfers:
                    elapsed = time.monotonic() - opens
                    if elapsed >= WINDOW_SECONDS or cancelled.is_set():
                        break
                    total += size if elapsed >= 0 else 0
        except BaseException:
            cancelled.set()
            raise
        return total / WINDOW_SECONDS

    with working("Measuring real clients"), ThreadPoolExecutor(len(clients)) as pool:
        try:
            return list(pool.map(rate, clients))
        finally:
            cancelled.set()  # On Ctrl-C, the pool would otherwise wait for the whole run.


def fill(topic: str, settings: Mapping[str, str], size: int = 20_000_000) -> None:
    """Write at least `size` bytes for consumers to read. Use a login whose quota is not being measured."""
    with closing(_transfers(TrafficClient("produce", topic, settings))) as transfers:
        while size > 0:
            size -= next(transfers)


def refusal(client: TrafficClient) -> str | None:
    """Kafka's name for why the client cannot move one record, or None if it can. A consumer needs one to read."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        with closing(_transfers(client)) as transfers:
            while not next(transfers):
                if time.monotonic() > deadline:
                    raise TenancyError(f"No record moved on '{client.topic}' in {PATIENCE_SECONDS} s. Is it empty?")
    except ClientRefusedError as error:
        return error.reason
    return None


def _transfers(client: TrafficClient) -> Generator[int, None, None]:
    """Move records without end, yielding the bytes done since last time, several times a second."""
    try:
        yield from _produce(client) if client.direction == "produce" else _consume(client)
    except KafkaException as exception:
        raise ClientRefusedError(client, exception.args[0]) from None


def _produce(client: TrafficClient) -> Generator[int, None, None]:
    reports: list[KafkaError | None] = []
    settings = {key: value for key, value in client.settings.items() if key != "transactional.id"}
    producer = Producer({**settings, **SETTINGS, **PRODUCER_SETTINGS})
    # Random, and unlike its neighbours, so that compression cannot shrink what Kafka counts.
    records = itertools.cycle([os.urandom(RECORD_BYTES) for _ in range(64)])
    try:
        _partitions(producer, client.topic)
        while True:
            try:
                producer.produce(client.topic, next(records), on_delivery=lambda error, _: reports.append(error))
                producer.poll(0)
            except BufferError:
                producer.poll(0.05)
            if failure := next(filter(None, reports), None):
                raise KafkaException(failure)
            yield len(reports) * RECORD_BYTES
            reports.clear()
    finally:
        producer.purge()
        producer.close()


def _consume(client: TrafficClient) -> Generator[int, None, None]:
    # Whole batches: a broker counts the part of one that fills up a fetch, and the client throws that part away.
    fetch = BATCH_BYTES * max(1, round(client.quota / 10 / BATCH_BYTES))
    sizes = {"max.partition.fetch.bytes": fetch, "fetch.max.bytes": max(fetch, REQUEST_BYTES)}
    settings = {"group.id": "traffic", **client.settings, **SETTINGS, **CONSUMER_SETTINGS, **sizes}
    with closing(Consumer(settings)) as consumer:
        starts = [TopicPartition(client.topic, each, OFFSET_BEGINNING) for each in _partitions(consumer, client.topic)]
        consumer.assign(starts)
        while True:
            message = consumer.poll(0.1)
            yield 0 if message is None else _take(consumer, client.topic, message)


def _take(consumer: Consumer, topic: str, message: Message) -> int:
    error = message.error()
    if error is None:
        return len(message)
    if error.code() == KafkaError._PARTITION_EOF:
        consumer.seek(TopicPartition(topic, message.partition() or 0, OFFSET_BEGINNING))
    # Partitions are assigned by hand, so the group, which librdkafka insists on, is never joined.
    elif error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:
        raise KafkaException(error)
    return 0


def _partitions(handle: Producer | Consumer, topic: str) -> list[int]:
    metadata = handle.list_topics(topic, timeout=WARM_UP_SECONDS).topics[topic]
    if metadata.error:
        raise KafkaException(metadata.error)
    return list(metadata.partitions)
