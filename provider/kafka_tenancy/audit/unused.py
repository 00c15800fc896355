"""The grants, logins and topics that nobody uses, and those of which no source can tell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from kafka_tenancy.audit.evidence import Evidence, strongest
from kafka_tenancy.audit.inventory import Inventory
from kafka_tenancy.audit.sources import BindingOrigin, Sources
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.names import Name, resource_of
from kafka_tenancy.model.objects import DEPLOYER
from kafka_tenancy.model.topics import RESERVED_TOPICS

TopicVerdict = Literal["unused", "idle", "unknown"]


class _UnusedAccess(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Literal["unused", "unknown"]
    why: str
    principal: str
    applications: list[str]


class UnusedGrant(_UnusedAccess, frozen=True, kw_only=True):
    resource: str
    name: str
    pattern: str
    operations: list[str]
    owner: str | None
    cost_center: str | None
    grants: list[BindingOrigin]


class UnusedLogin(_UnusedAccess, frozen=True, kw_only=True):
    owner: str | None
    cost_center: str | None
    place: str | None
    repo: str | None


class UnusedTopic(msgspec.Struct, frozen=True, kw_only=True):
    verdict: TopicVerdict
    """`unused` had no write and no reader. `idle` is empty, or is known to lack one of the two."""
    why: str
    name: str
    empty: bool | None
    written: bool | None
    read: bool | None
    bytes: int | None
    """The size of all replicas on the brokers that are up."""
    owner: str | None
    cost_center: str | None
    labels: tuple[str, ...]
    place: str | None
    repo: str | None
    used_at: list[str]
    """The catalog's lines that use or grant it by name."""
    retire: str | None
    """The key of its steps. None while it has a writer or a reader, or nothing is known."""


def _operators(inventory: Inventory) -> set[str]:
    """Deployers and this login need rights that are rarely used, and losing them stops every change."""
    recorded = (record.held[DEPLOYER].value for record in inventory.records if DEPLOYER in record.held)
    users = (*recorded, inventory.plan.environment.cluster.user, inventory.observed and inventory.observed.login)
    return {f"User:{user}" for user in users if user}


def unused_grants(bindings: Iterable[Binding], evidence: Evidence, sources: Sources) -> Iterator[UnusedGrant]:
    """One line of a file may give several ACLs on a name, and is unused only if all of them are."""
    inventory, operators = evidence.inventory, _operators(evidence.inventory)
    by_grant: dict[tuple[str, Name, tuple[str, ...]], list[Binding]] = defaultdict(list)
    for binding in sorted(set(bindings)):
        if binding.permission == "allow" and binding.principal not in operators:
            origins = tuple(each.acl if each.origin == "hand" else each.where for each in sources.of(str(binding)))
            by_grant[binding.principal, resource_of(binding), origins].append(binding)
    for (principal, name, _), given in by_grant.items():
        if not (sign := strongest(map(evidence.of_binding, given))).used:
            owner = inventory.owner_of(name)
            yield UnusedGrant(
                verdict=sign.verdict,
                why=sign.why,
                principal=principal,
                applications=inventory.applications.get(principal, []),
                resource=name.space,
                name=name.text,
                pattern="prefixed" if name.is_prefix else "literal",
                operations=sorted({each.operation for each in given}),
                owner=owner.tenant,
                cost_center=owner.cost_center,
                grants=[source for each in given for source in sources.of(str(each))],
            )


def unused_logins(evidence: Evidence) -> Iterator[UnusedLogin]:
    inventory = evidence.inventory
    users = inventory.observed.survey.credentials if inventory.observed else ()
    for principal in sorted({*inventory.applications, *(f"User:{user}" for user, _ in users)} - _operators(inventory)):
        if not (sign := evidence.of_login(principal)).used:
            owner = inventory.owner_of(Name("principal", principal))
            yield UnusedLogin(
                verdict=sign.verdict,
                why=sign.why,
                principal=principal,
                applications=inventory.applications.get(principal, []),
                owner=owner.tenant,
                cost_center=owner.cost_center,
                place=owner.place,
                repo=owner.repo,
            )


def _mentions(inventory: Inventory, sources: Sources) -> dict[str, set[str]]:
    found = defaultdict(set)
    for client in inventory.plan.directory.all_clients:
        for use in client.uses:
            found[use.topic].add(str(use.place))
    for acl, declared in sources.declared.items():
        if (name := resource_of(Binding.parse(acl))).space == "topic":
            found[name.pattern].update(each.place for each in declared if each.place)
    return found


def unused_topics(names: Iterable[str], evidence: Evidence, sources: Sources) -> Iterator[UnusedTopic]:
    inventory, observed = evidence.inventory, evidence.inventory.observed
    mentions = _mentions(inventory, sources)
    for name in sorted(set(names).difference(RESERVED_TOPICS)):
        writes, readers = evidence.of_writes(name), evidence.of_readers(name)
        found = observed.topics.topics.get(name) if observed else None
        empty, signs = not found.records if found else None, (writes.used, readers.used)
        if all(signs) and not empty:
            continue
        owner = inventory.owner_of(Name("topic", name))
        verdict: TopicVerdict = (
            "unused" if signs == (False, False) else "idle" if empty or False in signs else "unknown"
        )
        yield UnusedTopic(
            verdict=verdict,
            why="Empty. " * bool(empty) + f"Writes: {writes.why}. Readers: {readers.why}",
            name=name,
            empty=empty,
            written=writes.used,
            read=readers.used,
            bytes=observed.sizes.get(name) if observed else None,
            owner=owner.tenant,
            cost_center=owner.cost_center,
            labels=owner.labels,
            place=owner.place,
            repo=owner.repo,
            used_at=sorted(mentions.get(name, ())),
            retire=None if any(signs) or verdict == "unknown" else f"topic-{owner.keeper}",
        )
