"""Fills in the defaults of a tenant's applications and Connect clusters, and gives their topics full names."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from msgspec.structs import asdict

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.tenant import ApplicationEntry, ClientEntry, ConnectEntry, TenantFile
from kafka_tenancy.model.acls import user_of
from kafka_tenancy.model.clients import Application, ExistingWorker, Mirror, Sink, Source, Worker
from kafka_tenancy.model.connection import ScramMechanism
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.msk import AssumedRole, ClusterArn
from kafka_tenancy.model.names import covers
from kafka_tenancy.plan.needs import Access
from kafka_tenancy.plan.tenant_clients import TenantClient, TopicReference


def clients_of(
    tenant: TenantFile, environment: Environment, mechanism: ScramMechanism | None, uses_iam: bool = False
) -> list[TenantClient]:
    """`mechanism` is the one that the environment's clients log in with, if it is SCRAM."""
    arn = environment.cluster.aws_cluster_arn
    resolver = _Resolver(tenant, environment, mechanism, ClusterArn.parse(arn) if arn and uses_iam else None)
    return [
        *(resolver.application(name, entry) for name, entry in tenant.applications.items()),
        *(resolver.connect(name, entry) for name, entry in tenant.connect.items()),
    ]


def is_short(topic: str, keys: Collection[str], creates: Collection[str], granted: Iterable[str]) -> bool:
    """Whether a name or a pattern means the tenant's own, given the short names that its file has elsewhere."""
    if topic.endswith("*"):
        return topic == "*" or any(covers(topic, own) for own in (*keys, *creates, *granted))
    return topic in keys or any(covers(pattern, topic) for pattern in creates if pattern != "*")


@dataclass(frozen=True)
class _Resolver:
    tenant: TenantFile
    environment: Environment
    mechanism: ScramMechanism | None
    iam_cluster: ClusterArn | None
    """Set where clients log in with IAM."""

    def full_name(self, topic: str) -> str:
        """Only the tenant's own file decides whether a name is a short one, so no other file changes its meaning."""
        return self.tenant.topic_name(topic) if topic in self.tenant.topics or self._is_short(topic) else topic

    def _is_short(self, topic: str) -> bool:
        tenant = self.tenant
        granted = (pattern for grant in tenant.grants for pattern in grant.topics)
        creates, disabled = (
            tenant.creates + tenant.disabled_creates,
            (key for at, key in tenant.disabled if at == "topics"),
        )
        if is_short(topic, tenant.named_topics, creates, chain(granted, disabled)):
            return True
        return any(topic.startswith(f"{name}.") for entry in tenant.connect.values() for name in entry.mirrors)

    def created(self, patterns: list[str], *path: str) -> dict[str, Place]:
        return {
            self.tenant.topic_name(pattern): self.tenant.place(*path, "creates", index)
            for index, pattern in enumerate(patterns)
        }

    def full_names(self, topics: list[str]) -> tuple[str, ...]:
        return tuple(map(self.full_name, topics))

    def uses(self, topics: list[str], access: Access, *path: str) -> Iterator[TopicReference]:
        for index, topic in enumerate(topics):
            yield TopicReference(self.full_name(topic), access, self.tenant.place(*path, index))

    def assumed_role(self, name: str, entry: ClientEntry) -> AssumedRole | None:
        if not (self.iam_cluster and entry.iam_role):
            return None
        return AssumedRole.of(self.iam_cluster, entry.iam_role, f"{self.tenant.name}.{name}")

    def principal(self, name: str, entry: ClientEntry) -> str:
        if role := self.assumed_role(name, entry):
            return f"User:{role.user}"
        return entry.principal or f"User:{self.tenant.name}.{name}"

    def login(self, name: str, entry: ClientEntry) -> dict[str, Any]:
        user = user_of(self.principal(name, entry))
        is_certificate_subject = "=" in user
        role = self.assumed_role(name, entry)
        has_password = entry.password.managed and not (is_certificate_subject or role)
        return {
            "user": user,
            "client_id": entry.client_id or self.tenant.client_id or self.tenant.cost_center,
            "group": entry.group or self._main_group(name, entry),
            "mechanism": (entry.password.mechanism or self.mechanism) if has_password else None,
            "assumed_role": role,
        }

    def _main_group(self, name: str, entry: ClientEntry) -> str:
        """The one in its settings: the first whole name of `groups`, or else one that their first prefix covers."""
        usual = f"{self.tenant.name}.{name}"
        if not (groups := isinstance(entry, ApplicationEntry) and entry.groups):
            return usual
        derived = usual if any(covers(group, usual) for group in groups) else groups[0].removesuffix("*") + name
        return next((group for group in groups if not group.endswith("*")), derived)

    def application(self, name: str, entry: ApplicationEntry) -> TenantClient:
        settings = Application(
            **self.login(name, entry),
            consumes=bool(entry.groups or (entry.consumes and (entry.group or entry.groups is None))),
            streams=entry.streams,
            transactional=entry.transactional,
            framework=entry.framework,
            group_protocol=entry.group_protocol,
        )
        uses = [
            *self.uses(entry.produces, "write", "applications", name, "produces"),
            *self.uses(entry.consumes, "read", "applications", name, "consumes"),
            *self.uses(entry.mirrors, "mirror", "applications", name, "mirrors"),
        ]
        creates = self.created(entry.creates, "applications", name)
        return TenantClient(self.tenant, name, entry, self.principal(name, entry), settings, uses, creates)

    def connect(self, name: str, entry: ConnectEntry) -> TenantClient:
        prefix, start = self.tenant.prefix, f"{self.tenant.name}.{name}."
        sinks, sources, mirrors = {}, {}, {}
        uses = [
            *self.uses(entry.produces, "write", "connect", name, "produces"),
            *self.uses(entry.consumes, "read", "connect", name, "consumes"),
        ]
        internal = {role: self.full_name(topic) for role, topic in entry.internal_topics.items()}
        accesses: tuple[Access, ...] = ("read", "write")
        uses += [
            TopicReference(topic, access, self.tenant.place("connect", name, "internal_topics", role))
            for role, topic in internal.items()
            for access in accesses
            if not any(use.access == access and covers(use.topic, topic) for use in uses)
        ]
        creates = self.created(entry.creates, "connect", name)
        for key, sink in entry.sinks.items():
            queue = sink.dead_letter_queue and self.full_name(sink.dead_letter_queue)
            sinks[start + key] = Sink(topics=self.full_names(sink.topics), dead_letter_queue=queue)
            uses += self.uses(sink.topics, "read", "connect", name, "sinks", key, "topics")
            if queue:
                place = self.tenant.place("connect", name, "sinks", key, "dead_letter_queue")
                uses.append(TopicReference(queue, "write", place))
        for key, source in entry.sources.items():
            made = self.created(source.creates, "connect", name, "sources", key)
            written = self.full_names(source.topics)
            sources[start + key] = Source(
                topics=(*written, *(each for each in made if each not in written)), creates=tuple(made)
            )
            creates |= made
            uses += (TopicReference(topic, "write", place) for topic, place in made.items() if topic not in written)
            uses += self.uses(source.topics, "write", "connect", name, "sources", key, "topics")
        for key, mirror in entry.mirrors.items():
            # Split so, MirrorMaker's own naming puts the copies inside the namespace.
            mirrors[start + key] = Mirror(
                topics=tuple(mirror.topics) if mirror.origin else self.full_names(mirror.topics),
                alias=prefix[:-1],
                separator=f"{prefix[-1]}{key}.",
                origin=mirror.origin,
            )
            if not mirror.origin:
                uses += self.uses(mirror.topics, "mirror", "connect", name, "mirrors", key, "topics")
        settings = Worker(
            **self.login(name, entry),
            topic_prefix=f"{prefix}{name}.connect-",
            replication_factor=self.environment.cluster.replication_factor,
            exactly_once=entry.exactly_once,
            sinks=sinks,
            sources=sources,
            mirrors=mirrors,
        )
        if internal:
            settings = ExistingWorker(**asdict(settings), storage_topics=internal)
        return TenantClient(self.tenant, name, entry, self.principal(name, entry), settings, uses, creates)
