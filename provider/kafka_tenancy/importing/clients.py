"""Writes one principal's roles as an entry of `applications` or `connect`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kafka_tenancy.importing.connect import ConnectCluster
from kafka_tenancy.importing.entries import Entry
from kafka_tenancy.importing.roles import OwnAccess, Style, Use
from kafka_tenancy.importing.streams import StreamsApplication
from kafka_tenancy.model.names import covers


@dataclass
class ImportedClient:
    tenant: str
    name: str
    principal: str
    evidence: OwnAccess
    styles: list[Style]
    """The styles that fit its bindings best."""
    granted: dict[Use, list[str]] = field(default_factory=lambda: {"read": [], "write": []})
    """The topics of other tenants that it may use."""

    @property
    def default_group(self) -> str:
        return f"{self.tenant}.{self.name}"


def _without(names: Iterable[str], *unwanted: str) -> list[str]:
    return [name for name in names if name not in unwanted]


def _streams(client: ImportedClient, streams: StreamsApplication, groups: list[str], ids: list[str]) -> Entry:
    # Where a prefix covers its id, the role gives no binding on the id alone.
    is_covered = any(each != streams.id and covers(each, streams.id) for each in groups)
    return {
        "streams": True,
        "group": streams.id != client.default_group and streams.id if groups == [streams.id] else streams.id,
        "groups": groups != [streams.id] and _without(groups, *[streams.id] * is_covered),
        "transactional": streams.topics in ids,
        "transactional_ids": _without(ids, streams.topics),
    }


def _plain(client: ImportedClient, consumes: bool, groups: list[str], ids: list[str]) -> Entry:
    whole = [group for group in groups if not group.endswith("*")]
    main = next(iter(whole), None)
    if not (groups or consumes):
        main = next((each[:-2] for each in ids if each.endswith(".*") and each[:-2]), None)
    is_transactional = bool(main) and f"{main}.*" in ids
    is_enough = not groups or (consumes and groups == [main])
    return {
        "group": is_enough and main != client.default_group and main,
        "groups": [] if consumes and not groups else not is_enough and groups,
        "transactional": is_transactional,
        "transactional_ids": _without(ids, *[f"{main}.*"] * is_transactional),
    }


def _worker(client: ImportedClient, cluster: ConnectCluster, groups: list[str], ids: list[str]) -> Entry:
    own = (f"connect-cluster-{cluster.group}", f"{cluster.group}-*")
    exactly_once = set(own) <= set(ids)
    return {
        "group": cluster.group != client.default_group and cluster.group,
        "groups": _without(groups, cluster.group) or None,
        "exactly_once": exactly_once,
        "transactional_ids": _without(ids, *own * exactly_once),
    }


def role_keys(
    client: ImportedClient, style: Style, cluster: ConnectCluster | None, spell: Callable[[Iterable[str]], list[str]]
) -> Entry:
    """`spell` turns full names into those that its file must use, and drops any that it cannot name."""
    evidence = client.evidence
    roles, groups, ids = evidence.topic_roles(style), evidence.joined(style), evidence.transactions(style)
    reads, writes = roles.reads + client.granted["read"], roles.writes + client.granted["write"]
    internal: Entry = {}
    if cluster:
        internal = dict(zip(cluster.topics, spell(cluster.topics.values()), strict=True))
        # Beside a prefix that covers them, the worker's role gives no bindings on the three names.
        reads, writes = (
            [x for x in uses if x not in cluster.topics.values() or sum(covers(y, x) for y in uses) > 1]
            for uses in (reads, writes)
        )
    produces, consumes = spell(writes), spell(reads)
    if cluster:
        names = _worker(client, cluster, groups, ids)
    elif evidence.streams:
        names = _streams(client, evidence.streams, groups, ids)
    else:
        names = _plain(client, bool(consumes), groups, ids)
    entry = {"group": None, "groups": None, "internal_topics": internal, "produces": produces, "consumes": consumes}
    return {key: value for key, value in (entry | names).items() if value or (key == "groups" and value == [])}
