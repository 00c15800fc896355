"""Drafts a file for each namespace: its topics, its applications with their roles, and its grants.

No role gives these, so they stay in `acls`: `*`, a prefix over several tenants, the cluster (`idempotent_write` aside),
denials, ACLs for one host, operations such as `delete` alone, a group or transactional id that another tenant got, and
more than reading, writing and describing under another tenant's prefix. A consumer with `--group '*'` still gets its
`consumes`, with `groups: []`. A topic that ACLs name and that is absent or left out gets `managed: false`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kafka_tenancy.importing.access import PrincipalAccess
from kafka_tenancy.importing.clients import ImportedClient, role_keys
from kafka_tenancy.importing.connect import connect_cluster, storage_topics
from kafka_tenancy.importing.entries import Entry, is_writable, topic_entry
from kafka_tenancy.importing.namespaces import Names, as_name
from kafka_tenancy.importing.own_names import OwnNames
from kafka_tenancy.importing.principal_owners import Namespace, PrincipalOwners, short_name
from kafka_tenancy.importing.roles import USE_STYLES, USES, OwnAccess, Style, Use, grant_styles, use_words
from kafka_tenancy.importing.streams import StreamsApplication
from kafka_tenancy.importing.taken import Taken
from kafka_tenancy.kinds.credential import credential_key
from kafka_tenancy.model.acl_styles import idempotent_write
from kafka_tenancy.model.acls import EVERYONE, user_of
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.plan.client_defaults import is_short

_MECHANISMS = ("SCRAM-SHA-512", "SCRAM-SHA-256")
_GRANTS = {"read": "readers", "write": "writers"}


@dataclass(frozen=True)
class ClusterReading:
    """What was made of a cluster before any file is drafted."""

    survey: Survey
    taken: Taken
    access: Mapping[str, PrincipalAccess]
    namespaces: list[Namespace]
    owners: PrincipalOwners
    declared: Collection[str]
    """The topics that get an entry of their own, with their partitions and settings."""
    streams: Mapping[str, StreamsApplication]


class _Grant(NamedTuple):
    pattern: str
    use: Use
    grantee: str
    styles: list[Style]


class _Drafter:
    def __init__(self, found: ClusterReading, refusals: Mapping[str, int]) -> None:
        self._found, self._survey, self._taken, self._refusals = found, found.survey, found.taken, refusals
        self._with_quota = {entity.user for entity in found.survey.quotas}
        self._topic_owners = {topic: each.tenant for each in found.namespaces for topic in each.keys}
        self._storage = storage_topics(self._topic_owners, found.survey)
        self._names: dict[str, Names] = defaultdict(Names)
        self._clients: dict[str, list[ImportedClient]] = defaultdict(list)
        self._grants: dict[str, list[_Grant]] = defaultdict(list)
        self._worker_groups: set[str] = set()
        for access in found.access.values():
            self._add(access)

    @cached_property
    def _tenants(self) -> dict[str, str]:
        """The tenant of each principal that becomes an application."""
        return {name: tenant for name, each in self._found.access.items() if (tenant := self._tenant_of(each))}

    @cached_property
    def _own_names(self) -> OwnNames:
        found = self._found
        return OwnNames(found.namespaces, found.access, self._tenants, found.streams, found.taken)

    def _tenant_of(self, access: PrincipalAccess) -> str | None:
        principal, user, owners = access.principal, user_of(access.principal), self._found.owners
        if principal == EVERYONE or not principal.startswith("User:") or not is_writable(principal):
            return None
        if principal in self._taken.principals or self._refusals.get(principal, 0) > 1:
            return None
        if access.is_operator:
            return owners.stated(principal)
        # A login with no ACL and no quota may be a super user, such as the brokers' own.
        in_use = self._mechanisms(user) and (access.bindings or user in self._with_quota)
        return owners.of(access) or (self._found.namespaces[-1].tenant if in_use else None)

    def _mechanisms(self, user: str) -> list[str]:
        return [
            mechanism
            for mechanism in _MECHANISMS
            if (user, mechanism) in self._survey.credentials and credential_key(user, mechanism) not in self._taken
        ]

    def _password(self, user: str) -> Entry | None:
        plan, mechanisms = self._taken.plan, self._mechanisms(user)
        if "=" in user:
            return None
        # Kafka stores a password for any name, but only one in ASCII can log in with it.
        if not (mechanisms and user.isascii()):
            return {"managed": False}
        usual = plan.client_endpoint.scram_mechanism
        # Only a mechanism that the file states is the same under every login.
        if usual in mechanisms and usual == plan.environment.cluster.sasl_mechanism:
            return None
        return {"mechanism": usual if usual in mechanisms else mechanisms[0]}

    def _owner_of(self, pattern: str) -> str | None:
        if pattern.endswith("*"):
            return self._found.owners.topics.owner_of(pattern[:-1], True)
        return self._topic_owners.get(pattern)

    def _evidence(self, tenant: str, access: PrincipalAccess) -> OwnAccess:
        is_trusted = not self._refusals.get(access.principal)

        def may_have(resource: str, pattern: str) -> bool:
            return is_trusted and self._own_names.may_have(tenant, resource, pattern)

        groups, ids = (
            {name: live for name, live in access.on(resource).items() if may_have(resource, name)}
            for resource in ("group", "transactional_id")
        )
        streams = self._found.streams.get(access.principal)
        if streams and not (may_have("topic", streams.topics) and {streams.id, f"{streams.id}*"} & groups.keys()):
            streams = None
        topics = {name: live for name, live in access.on("topic").items() if self._owner_of(name) == tenant}
        if streams:
            topics.pop(streams.topics, None)
        return OwnAccess(
            topics=topics,
            declared={name for name in topics if name in self._found.declared},
            groups=groups,
            transactional_ids=ids,
            streams=streams,
            on_streams_topics=access.on("topic")[streams.topics] if streams else set(),
            is_idempotent=idempotent_write(access.principal) in access.bindings,
            may_create=is_trusted,
        )

    def _add(self, access: PrincipalAccess) -> None:
        client, grantee = None, access.principal
        if tenant := self._tenants.get(access.principal):
            own_part = self._found.owners.own_part(short_name(user_of(access.principal)), tenant)
            name, evidence = self._names[tenant].unique(as_name(own_part, "app")), self._evidence(tenant, access)
            client, grantee = (
                ImportedClient(tenant, name, access.principal, evidence, evidence.best_styles()),
                f"{tenant}/{name}",
            )
            self._clients[tenant].append(client)
        for pattern, live in access.on("topic").items():
            owner = self._owner_of(pattern)
            for use in USES if owner and owner != tenant else ():
                if owner and (styles := grant_styles(use, live, pattern in self._found.declared)):
                    self._grants[owner].append(_Grant(pattern, use, grantee, styles))
                    if client:
                        client.granted[use].append(pattern)

    def _usual_style(self, tenant: str) -> Style:
        """The style that the most of the tenant's applications and grants can leave unsaid."""
        of_clients = Counter(style for client in self._clients[tenant] for style in client.styles)
        of_grants = Counter(style for grant in self._grants[tenant] for style in grant.styles)
        # These would surprise whoever adds an application.
        choices = [
            x for x in (*USE_STYLES, *of_clients) if not any(y.startswith(("all-", "each-", "streams-")) for y in x)
        ]
        return max(choices, key=lambda style: (of_clients[style] + of_grants[use_words(style)], -len(style)))

    def _topics(self, space: Namespace, used: Collection[str]) -> Entry:
        factor = self._taken.plan.environment.cluster.replication_factor
        return {
            key: ({} if topic == space.prefix + key else {"name": topic})
            | (topic_entry(self._survey.topics[topic], factor) if topic in self._found.declared else {"managed": False})
            for topic, key in space.keys.items()
            if topic in self._found.declared or topic in used
        }

    def _write_grants(self, space: Namespace, topics: Entry, usual: Style) -> list[Entry]:
        """Writes the grants that fit beside their topic there, and returns the rest in the long form."""
        grantees: dict[tuple[str, Style | None], dict[str, list[str]]] = defaultdict(dict)
        for pattern, use, grantee, styles in self._grants[space.tenant]:
            style = None if use_words(usual) in styles else styles[0]
            is_beside = style is None and pattern in space.keys
            block = topics[space.keys[pattern]] if is_beside else grantees[_short(space, pattern), style]
            block.setdefault(_GRANTS[use], []).append(grantee)
        entries: dict[str, Entry] = {}
        for (short, style), block in sorted(grantees.items(), key=lambda each: each[0][0]):
            entry = block | ({} if style is None else {"acl_style": list(style)})
            entries.setdefault(repr(entry), {"topics": []} | entry)["topics"].append(short)
        return list(entries.values())

    def file(self, space: Namespace) -> Entry:
        tenant, usual = space.tenant, self._usual_style(space.tenant)
        styles = {each.name: usual if usual in each.styles else each.styles[0] for each in self._clients[tenant]}
        roles = {each.name: each.evidence.topic_roles(styles[each.name]) for each in self._clients[tenant]}
        used = {name for each in roles.values() for name in (*each.reads, *each.writes, *each.creates)}
        topics = self._topics(space, used | {grant.pattern for grant in self._grants[tenant]})
        grants = self._write_grants(space, topics, usual)
        creates = {name: [_short(space, pattern) for pattern in each.creates] for name, each in roles.items()}
        made = {pattern for each in creates.values() for pattern in each}
        granted = {pattern for grant in grants for pattern in grant["topics"]}

        def spell(patterns: Iterable[str]) -> list[str]:
            found = []
            for pattern in patterns:
                if self._owner_of(pattern) == tenant and is_short(_short(space, pattern), topics, made, granted):
                    found.append(_short(space, pattern))
                elif not is_short(pattern, topics, made, granted):
                    found.append(pattern)
            return found

        sections: dict[str, Entry] = {"applications": {}, "connect": {}}
        for client in sorted(self._clients[tenant], key=lambda each: each.name):
            own, style, user = roles[client.name], styles[client.name], user_of(client.principal)
            reads, writes = own.reads + client.granted["read"], own.writes + client.granted["write"]
            # Only one entry can hold the workers' group.
            groups = [each for each in client.evidence.joined(style) if each not in self._worker_groups]
            cluster = None if client.evidence.streams else connect_cluster(self._storage, reads, writes, groups)
            if cluster and not (self._has_entries(cluster.topics.values(), spell, reads, writes)):
                cluster = None
            self._worker_groups.update([cluster.group] if cluster else [])
            sections["connect" if cluster else "applications"][client.name] = {
                **({} if user == client.default_group else {"principal": client.principal}),
                **role_keys(client, style, cluster, spell),
                **({"creates": creates[client.name]} if own.creates else {}),
                **({} if style == usual else {"acl_style": list(style)}),
                **({"password": password} if (password := self._password(user)) else {}),
            }
        entry = {"acl_style": list(usual), "topics": topics, "grants": grants, **sections}
        entry = {key: value for key, value in entry.items() if value}
        return entry | {"prefix": space.prefix} if entry and space.prefix != f"{tenant}." else entry

    def _has_entries(
        self, names: Collection[str], spell: Callable[[Iterable[str]], list[str]], *uses: Collection[str]
    ) -> bool:
        """Whether a file can name each of these topics."""
        has_entries = all(name in self._found.declared or any(name in each for each in uses) for name in names)
        return has_entries and len(spell(names)) == len(names)


def _short(space: Namespace, pattern: str) -> str:
    return space.keys.get(pattern) or pattern.removeprefix(space.prefix)


def draft_tenants(found: ClusterReading, refusals: Mapping[str, int]) -> dict[str, Entry]:
    """The contents of each tenant's file, by name, as yet without `acls`. One that would be empty is left out.

    `refusals` counts how often a principal's entry has failed a rule. After one it gets no names of its own, and
    after two it is no application.
    """
    drafter = _Drafter(found, refusals)
    return {each.tenant: entry for each in found.namespaces if (entry := drafter.file(each))}
