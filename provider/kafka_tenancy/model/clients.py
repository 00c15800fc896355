"""The users, client ids, groups and connectors from which applications' and Connect workers' settings are made."""

from typing import Literal

import msgspec

from kafka_tenancy.model.connection import Endpoint, ScramMechanism
from kafka_tenancy.model.msk import AssumedRole
from kafka_tenancy.model.topics import CONNECT_TOPIC_PARTITIONS, Topic

Framework = Literal["spring", "flink", "spark"]
GroupProtocol = Literal["classic", "consumer", "streams", "share"]


class Client(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The user, client id and group with which an application or a worker connects."""

    user: str
    client_id: str
    group: str
    mechanism: ScramMechanism | None = None
    """The mechanism of its credential, where we hold one. It wins over the endpoint's."""
    assumed_role: AssumedRole | None = None


class Application(Client, frozen=True, kw_only=True, omit_defaults=True):
    """A producer, a consumer, or a Kafka Streams application, whose application id is its group."""

    consumes: bool = False
    """Whether it reads as a member of its group."""
    streams: bool = False
    transactional: bool = False
    framework: Framework | None = None
    group_protocol: GroupProtocol | None = None

    @property
    def transactional_prefix(self) -> str:
        # Kafka Streams builds its ids with a hyphen.
        return f"{self.group}-" if self.streams else f"{self.group}."


class Sink(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A sink connector, with the topics that it reads."""

    topics: tuple[str, ...]
    dead_letter_queue: str | None = None


class Source(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A source connector, with the topics that it writes."""

    topics: tuple[str, ...]
    creates: tuple[str, ...] = ()
    """Those of them that it makes itself."""


class Mirror(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A MirrorMaker 2 source connector. It copies topic T to `<alias><separator>T` on this cluster."""

    topics: tuple[str, ...]
    alias: str
    separator: str
    origin: Endpoint | None = None
    """The cluster that it reads, if not this one."""

    @property
    def target_prefix(self) -> str:
        return self.alias + self.separator


class Worker(Client, frozen=True, kw_only=True, omit_defaults=True):
    """One Connect cluster. Connectors are keyed by their full names, and topics go by their full names."""

    topic_prefix: str
    replication_factor: int | None = None
    exactly_once: bool = False
    sinks: dict[str, Sink] = {}
    sources: dict[str, Source] = {}
    mirrors: dict[str, Mirror] = {}

    @property
    def internal_topics(self) -> dict[str, str]:
        """Topic names, by the word that starts their worker setting."""
        return {
            "config": f"{self.topic_prefix}configs",
            "offset": f"{self.topic_prefix}offsets",
            "status": f"{self.topic_prefix}status",
        }

    @property
    def topics_to_create(self) -> dict[str, Topic]:
        return {
            name: Topic(
                partitions=CONNECT_TOPIC_PARTITIONS[role],
                replication_factor=self.replication_factor,
                config={"cleanup.policy": "compact"},
            )
            for role, name in self.internal_topics.items()
        }


class ExistingWorker(Worker, frozen=True, kw_only=True, omit_defaults=True):
    """A Connect cluster that is older than its declaration. A file declares its internal topics like any others."""

    storage_topics: dict[str, str]

    @property
    def internal_topics(self) -> dict[str, str]:
        return self.storage_topics

    @property
    def topics_to_create(self) -> dict[str, Topic]:
        return {}
