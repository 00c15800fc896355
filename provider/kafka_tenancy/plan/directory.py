"""Looks up, within one environment, the owner of each topic and the principals that a grant names."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from kafka_tenancy.catalog.tenant import GrantEntry, TenantFile, TopicEntry
from kafka_tenancy.model.acl_styles import AclStyle
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.names import covers
from kafka_tenancy.model.objects import Kind, name_of, of_kind
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.plan.tenant_clients import TenantClient


class Grant(NamedTuple):
    """One entry of `readers` or `writers`, for one topic or prefix."""

    topic: str
    """A full name, or a prefix with a star after it."""
    access: Literal["read", "write"]
    grantee: str
    """As written: `tenant/application`, a tenant, or a principal."""
    place: Place
    reason: str | None = None
    until: datetime.date | None = None
    acl_style: tuple[AclStyle, ...] = ()


def _listed(tenant: TenantFile, entry: GrantEntry | TopicEntry, topic: str, *path: str | int) -> Iterator[Grant]:
    for index, grantee in enumerate(entry.readers):
        yield Grant(tenant.topic_name(topic), "read", grantee, tenant.place(*path, "readers", index))
    for index, grantee in enumerate(entry.writers):
        yield Grant(tenant.topic_name(topic), "write", grantee, tenant.place(*path, "writers", index))


def grants_of(tenant: TenantFile) -> Iterator[Grant]:
    """A tenant's grants, including those that have ended."""
    usual = tuple(tenant.acl_style)
    for at, entry in enumerate(tenant.grants):
        style = usual if entry.acl_style is None else tuple(entry.acl_style)
        for pattern in entry.topics:
            for grant in _listed(tenant, entry, pattern, "grants", at):
                yield grant._replace(reason=entry.reason, until=entry.until, acl_style=style)
    for name, topic in tenant.named_topics.items():
        yield from (grant._replace(acl_style=usual) for grant in _listed(tenant, topic, name, "topics", name))


@dataclass(frozen=True)
class Directory:
    tenants: Mapping[str, TenantFile]
    clients: Mapping[str, list[TenantClient]]
    """By tenant."""
    ledger: Sequence[Record] | None = None
    """Knows the tenants of other repos. None when it was not read."""
    environment: str = ""
    today: datetime.date = datetime.date.min

    def has_ended(self, grant: Grant) -> bool:
        return bool(grant.until and grant.until < self.today)

    def grants_in_force(self, tenant: TenantFile) -> Iterator[Grant]:
        return (grant for grant in grants_of(tenant) if not self.has_ended(grant))

    @cached_property
    def all_clients(self) -> list[TenantClient]:
        return [client for clients in self.clients.values() for client in clients]

    @cached_property
    def topic_owners(self) -> dict[str, TenantFile]:
        """The tenant of each topic, by its full name. A mirror's copies count, although MirrorMaker makes them."""
        declared = {tenant.topic_name(name): tenant for tenant in self.tenants.values() for name in tenant.named_topics}
        copies = {
            mirror.target_prefix + topic: client.tenant
            for client in self.all_clients
            for mirror in client.mirrors
            for topic in mirror.topics
        }
        return copies | declared

    @cached_property
    def managed_topics(self) -> set[str]:
        """The full names of the topics that the files declare and manage."""
        return {tenant.topic_name(name) for tenant in self.tenants.values() for name in tenant.topics}

    @cached_property
    def prefixes(self) -> PrefixIndex[str]:
        """The tenants' names, by their prefixes."""
        return PrefixIndex(Span(tenant.prefix, True, name) for name, tenant in self.tenants.items())

    def creators(self, tenant: str, topic: str) -> list[TenantClient]:
        """Those of the tenant's clients that may make this topic, by `creates` or through their framework."""
        return [
            client
            for client in self.clients[tenant]
            if any(covers(pattern, topic) for pattern in (*client.creates, *client.framework_topics))
        ]

    def owner_of(self, topic: str) -> TenantFile | None:
        """The tenant of a topic that is declared or may be created, or of a pattern within one tenant's prefix."""
        if owner := self.topic_owners.get(topic):
            return owner
        name = self.prefixes.owner_of(topic)
        return self.tenants[name] if name and (topic.endswith("*") or self.creators(name, topic)) else None

    @cached_property
    def _mirrored(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for client in self.all_clients:
            found.setdefault(client.principal, []).extend(client.topics("mirror"))
        return found

    def mirrors(self, principal: str, pattern: str) -> bool:
        """Whether the principal mirrors any of these topics."""
        return any(covers(pattern, topic) for topic in self._mirrored.get(principal, ()))

    def is_foreign(self, grantee: str) -> bool:
        """Whether only the ledger can say who that is."""
        return ":" not in grantee and grantee.partition("/")[0] not in self.tenants

    def principals(self, grantee: str) -> list[str]:
        if ":" in grantee:
            return [grantee]
        tenant, _, name = grantee.partition("/")
        if tenant in self.clients:
            return [client.principal for client in self.clients[tenant] if name in ("", client.name)]
        if self.ledger is None:
            return [f"User:{tenant}.{name}"] if name else []
        return [principal for principal, names in self._recorded.get(tenant, ()) if name in ("", *names)]

    @cached_property
    def _recorded(self) -> dict[str, list[tuple[str, list[str]]]]:
        """By tenant, each principal in the ledger with the applications that use it."""
        found: dict[str, list[tuple[str, list[str]]]] = {}
        environments: dict[str, str] = {}
        for record in sorted(self.ledger or (), key=self._precedence):
            environment = record.claimant.environment
            for item, state in of_kind(record.wanted, Kind.PRINCIPAL).items():
                if environments.setdefault(state.tenant, environment) == environment:
                    found.setdefault(state.tenant, []).append((name_of(item), state.value.split()))
        return found

    def _precedence(self, record: Record) -> tuple[bool, float]:
        """Two environments on one cluster have the same tenants. A grant goes to our namesake, else to the older."""
        since = record.history[0].at.timestamp() if record.history else 0
        return record.claimant.environment != self.environment, since
