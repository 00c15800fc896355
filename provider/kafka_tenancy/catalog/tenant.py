"""A tenant file as it reads in one environment. schemas/tenant.schema.json describes each key."""

import datetime
from typing import Any

import msgspec

from kafka_tenancy.catalog.document import Document
from kafka_tenancy.catalog.layout import unit_of
from kafka_tenancy.catalog.shared import BudgetEntry, Limits, Section, WrittenBinding
from kafka_tenancy.model.acl_styles import AclStyle
from kafka_tenancy.model.clients import Framework, GroupProtocol
from kafka_tenancy.model.connection import Endpoint, ScramMechanism
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.quotas import Identity, Priority

SECTIONS = ("topics", "applications", "connect")
"""The maps whose entries take `enabled`."""


class TopicEntry(Section, frozen=True, kw_only=True):
    enabled: bool = True
    name: str | None = None
    managed: bool = True
    partitions: int = 1
    replication_factor: int | None = None
    retention: int | None = None
    config: dict[str, str] = {}
    readers: list[str] = []
    writers: list[str] = []
    labels: dict[str, str] = {}
    deletable: bool = False
    adopt: bool = False

    @property
    def settings(self) -> dict[str, str]:
        return self.config if self.retention is None else self.config | {"retention.ms": str(self.retention)}


class GrantEntry(Section, frozen=True, kw_only=True):
    topics: list[str]
    readers: list[str] = []
    writers: list[str] = []
    reason: str | None = None
    until: datetime.date | None = None
    acl_style: list[AclStyle] | None = None


class PasswordEntry(Section, frozen=True, kw_only=True):
    managed: bool = True
    rotation: int = 0
    mechanism: ScramMechanism | None = None
    keep_previous: bool = False
    secret: str | None = None


class ClientEntry(Section, frozen=True, kw_only=True):
    enabled: bool = True
    principal: str | None = None
    iam_role: str | None = None
    group: str | None = None
    client_id: str | None = None
    identity: Identity | None = None
    groups: list[str] | None = None
    transactional_ids: list[str] = []
    produces: list[str] = []
    consumes: list[str] = []
    creates: list[str] = []
    acl_style: list[AclStyle] | None = None
    weight: float = 1
    spread: int | None = None
    zones: list[str] = []
    password: PasswordEntry = PasswordEntry()
    acls: list[WrittenBinding] = []


class ApplicationEntry(ClientEntry, frozen=True, kw_only=True):
    framework: Framework | None = None
    mirrors: list[str] = []
    transactional: bool = False
    streams: bool = False
    group_protocol: GroupProtocol | None = None
    group_config: dict[str, str] = {}


class ConnectorEntry(Section, frozen=True, kw_only=True):
    topics: list[str] = []
    creates: list[str] = []
    dead_letter_queue: str | None = None
    origin: Endpoint | None = msgspec.field(default=None, name="from")
    connector_class: str | None = msgspec.field(default=None, name="class")
    config: dict[str, str] = {}
    paused: bool = False


class ConnectEntry(ClientEntry, frozen=True, kw_only=True):
    url: str | None = None
    sinks: dict[str, ConnectorEntry] = {}
    sources: dict[str, ConnectorEntry] = {}
    mirrors: dict[str, ConnectorEntry] = {}
    exactly_once: bool = False
    internal_topics: dict[str, str] = {}


class FloorEntry(Section, frozen=True, kw_only=True):
    """The quota below which `tune` proposes no cut."""

    produce: int | None = None
    consume: int | None = None
    request_percentage: float | None = None


class TenantFile(Section, frozen=True, kw_only=True):
    name: str
    unit: str | None
    environment: str
    document: Document
    cost_center: str
    prefix: str
    owner: str | None = None
    priority: Priority = "normal"
    enabled: bool = True
    client_id: str | None = None
    spread: int | None = None
    quota: Limits = Limits()
    floor: FloorEntry = FloorEntry()
    budget: BudgetEntry = BudgetEntry()
    topics: dict[str, TopicEntry] = {}
    unmanaged: dict[str, TopicEntry] = {}
    """The entries of `topics` that have `managed: false`. They are not among `topics`."""
    grants: list[GrantEntry] = []
    acl_style: list[AclStyle] = []
    applications: dict[str, ApplicationEntry] = {}
    connect: dict[str, ConnectEntry] = {}
    acls: list[WrittenBinding] = []
    adopt: bool = False
    release: bool = False
    waive: dict[str, str] = {}
    template: str | None = None
    parameters: dict[str, Any] = {}
    disabled: frozenset[tuple[str, str]] = frozenset()
    """The section and the name of each entry that `enabled: false` has taken out."""
    disabled_creates: list[str] = []
    """What those would create. Names under it stay short, so that they mean the same in every environment."""
    defaults: dict[str, Any] = {}
    """What its template gives it."""

    def place(self, *path: str | int) -> Place:
        """Where the value that applies in this environment stands, or the parameter that a template made it from."""
        return self.document.place_in(self.environment, path)

    def setting_place(self, topic: str, key: str) -> Place:
        return self.place("topics", topic, *(("config", key) if key in self.topics[topic].config else ("retention",)))

    def topic_name(self, short_name: str) -> str:
        """The full form of a short name or pattern, whether or not a topic is declared by it."""
        topic = self.topics.get(short_name) or self.unmanaged.get(short_name)
        return (topic and topic.name) or self.prefix + short_name

    @property
    def named_topics(self) -> dict[str, TopicEntry]:
        """All that its clients can use and that it can grant, managed or not."""
        return self.topics | self.unmanaged if self.unmanaged else self.topics

    @property
    def creates(self) -> list[str]:
        """The short names and patterns of the topics that its clients make themselves."""
        sources = (source for cluster in self.connect.values() for source in cluster.sources.values())
        entries: list[ClientEntry | ConnectorEntry] = [*self.applications.values(), *self.connect.values(), *sources]
        return [pattern for entry in entries for pattern in entry.creates]


def tenant_file(name: str, environment: str, document: Document, data: dict[str, Any]) -> TenantFile:
    """`data` has passed the schema, and has the environment's overrides."""
    identity = {"name": name, "unit": unit_of(document.file), "environment": environment, "document": document}
    file = msgspec.convert({"prefix": f"{name}."} | data | identity, TenantFile)
    sections = {section: getattr(file, section) for section in SECTIONS}
    disabled = frozenset((at, key) for at, entries in sections.items() for key in entries if not entries[key].enabled)
    unmanaged = {key: topic for key, topic in file.topics.items() if topic.enabled and not topic.managed}
    if not (disabled or unmanaged):
        return file
    kept = {at: {key: entry for key, entry in entries.items() if entry.enabled} for at, entries in sections.items()}
    kept["topics"] = {key: topic for key, topic in kept["topics"].items() if topic.managed}
    enabled = msgspec.structs.replace(file, disabled=disabled, unmanaged=unmanaged, **kept)
    return msgspec.structs.replace(enabled, disabled_creates=sorted({*file.creates} - {*enabled.creates}))
