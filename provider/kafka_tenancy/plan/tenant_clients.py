"""An application or a Connect cluster of a tenant: the names that it has, and the topics that it uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from kafka_tenancy.catalog.tenant import ApplicationEntry, ClientEntry, ConnectEntry, ConnectorEntry, TenantFile
from kafka_tenancy.model import roles
from kafka_tenancy.model.acl_styles import Styles
from kafka_tenancy.model.acls import Binding, acl_pattern
from kafka_tenancy.model.clients import Application, ExistingWorker, Mirror, Worker
from kafka_tenancy.model.connector_config import ConnectorRole
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.names import covers, resource_of
from kafka_tenancy.model.quotas import Identity
from kafka_tenancy.plan.frameworks import derived_groups, derived_topics
from kafka_tenancy.plan.needs import Access, application_bindings, own_worker_bindings, topic_bindings


class TopicReference(NamedTuple):
    """One mention of a topic by a client."""

    topic: str
    """A full name, or a prefix with a star after it."""
    access: Access
    place: Place


@dataclass(frozen=True)
class TenantClient:
    """One application or Connect cluster of a tenant. `entry` is as written, and `settings` has the defaults."""

    tenant: TenantFile
    name: str
    entry: ClientEntry
    principal: str
    settings: Application | Worker
    uses: list[TopicReference]
    creates: dict[str, Place]
    """The topics that its file lets it make, as full names and patterns."""

    def __str__(self) -> str:
        return f"{self.tenant.name}/{self.name}"

    def place(self, *path: str | int) -> Place:
        section = "connect" if isinstance(self.settings, Worker) else "applications"
        return self.tenant.place(section, self.name, *path)

    def topics(self, access: Access) -> list[str]:
        return [use.topic for use in self.uses if use.access == access]

    @cached_property
    def groups(self) -> dict[str, Place]:
        """The names and patterns of the groups that an application joins, or that a Connect cluster lists."""
        listed = {group: self.place("groups", index) for index, group in enumerate(self.entry.groups or ())}
        if not isinstance(self.settings, Application):
            return listed
        usual = [self.settings.group] if self.settings.consumes and self.entry.groups is None else []
        named = [self.entry.group] if self.entry.group and self.settings.consumes else []
        place = self.place("groups" if listed and not self.entry.group else "group")
        return dict.fromkeys([*usual, *named, *derived_groups(self.settings)], place) | listed

    @cached_property
    def transactional_ids(self) -> dict[str, Place]:
        """The names and patterns that its file lists."""
        return {each: self.place("transactional_ids", at) for at, each in enumerate(self.entry.transactional_ids)}

    @property
    def acl_style(self) -> Styles:
        return self.tenant.acl_style if self.entry.acl_style is None else self.entry.acl_style

    @cached_property
    def framework_topics(self) -> list[str]:
        """The topics that its framework makes and uses. None lies outside its tenant's prefix."""
        if not isinstance(self.settings, Application):
            return []
        own = (topic for topic in self.topics("read") if topic.startswith(self.tenant.prefix))
        return derived_topics(self.settings, own)

    @cached_property
    def own_bindings(self) -> list[Binding]:
        """The ACLs on names that thereby become its tenant's, such as its groups. `acl_style` is applied later."""
        principal, derived = self.principal, self.framework_topics
        if isinstance(self.settings, Worker):
            bindings = own_worker_bindings(principal, self.settings) + roles.group_member(principal, self.groups)
        else:
            bindings = application_bindings(principal, self.settings, list(self.groups))
        if isinstance(self.settings, ExistingWorker):
            # Its internal topics are among its `uses`, since their owner decides on them.
            internal = self.settings.internal_topics.values()
            bindings = [each for each in bindings if each.resource != "topic" or each.name not in internal]
        if self.is_streams:
            bindings = list(self._for_streams(bindings))
        bindings += (
            Binding(principal, "write", "transactional_id", *acl_pattern(each)) for each in self.transactional_ids
        )
        # Clients look for a topic before they create it, and `create` does not imply `describe`.
        unseen = [each for each in self.creates if not any(covers(use.topic, each) for use in self.uses)]
        bindings += roles.creator(principal, [*self.creates, *derived]) + roles.describer(principal, unseen)
        return bindings + roles.reader(principal, derived) + roles.producer(principal, derived)

    def _for_streams(self, bindings: list[Binding]) -> Iterator[Binding]:
        group = self.settings.group
        is_covered = any(each != group and covers(each, group) for each in self.entry.groups or ())
        for binding in bindings:
            if binding.resource != "group" and binding.name == f"{group}-" and "streams-prefix" in self.acl_style:
                yield replace(binding, name=group)
            elif not (is_covered and (binding.resource, resource_of(binding).pattern) == ("group", group)):
                yield binding

    def needs_for(self, use: TopicReference) -> list[Binding]:
        return topic_bindings(self.principal, use.access, use.topic)

    def place_of(self, binding: Binding) -> Place:
        """The line that asks for one of its `own_bindings`."""
        listed = {"group": self.groups, "topic": self.creates}.get(binding.resource, self.transactional_ids)
        is_derived = binding.resource == "topic" and resource_of(binding).pattern in self.framework_topics
        return listed.get(resource_of(binding).pattern) or self.place("framework" if is_derived else "group")

    @cached_property
    def own_groups(self) -> list[str]:
        """The names and patterns of all groups that it may join."""
        return [resource_of(binding).pattern for binding in self.own_bindings if binding.resource == "group"]

    @property
    def group_config(self) -> dict[str, str]:
        return self.entry.group_config if isinstance(self.entry, ApplicationEntry) else {}

    @property
    def is_streams(self) -> bool:
        return isinstance(self.settings, Application) and self.settings.streams

    @property
    def mirrors(self) -> list[Mirror]:
        return list(self.settings.mirrors.values()) if isinstance(self.settings, Worker) else []

    def connectors(self) -> Iterator[tuple[ConnectorRole, str, ConnectorEntry]]:
        """A Connect cluster's connectors, each with its section and its short name. An application has none."""
        if isinstance(cluster := self.entry, ConnectEntry):
            sections: dict[ConnectorRole, dict[str, ConnectorEntry]] = {
                "sinks": cluster.sinks,
                "sources": cluster.sources,
                "mirrors": cluster.mirrors,
            }
            yield from ((role, name, entry) for role, entries in sections.items() for name, entry in entries.items())

    @cached_property
    def derives_client_ids(self) -> bool:
        """Whether it makes up client ids that no quota matches, as Streams, MirrorMaker 2 and the frameworks do."""
        has_framework = isinstance(self.settings, Application) and self.settings.framework
        return self.is_streams or bool(has_framework or self.mirrors or self.topics("mirror"))

    @property
    def identity(self) -> Identity | None:
        """What its quota is put on, if it does not leave that to the environment."""
        return "user" if self.derives_client_ids else self.entry.identity

    @property
    def goes_by_user(self) -> bool:
        """Whether it gets its quota under any client id, whatever the environment's `identity`."""
        return self.identity == "user"

    @cached_property
    def produces(self) -> bool:
        return self.is_streams or bool(self.topics("write") or self.mirrors) or self.written_out("write")

    @cached_property
    def consumes(self) -> bool:
        return self.is_streams or bool(self.topics("read") or self.topics("mirror")) or self.written_out("read")

    def written_out(self, operation: str) -> bool:
        """Whether its own `acls` allow that on some topic."""
        return any(
            binding.permission == "allow" and binding.resource == "topic" and binding.decides(operation)
            for written in self.entry.acls
            for binding in written.bindings()
        )
