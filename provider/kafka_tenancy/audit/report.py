"""Puts one environment's audit together, for all of its data or for the topics that have some labels."""

from collections.abc import Sequence

import msgspec

from kafka_tenancy.audit.access import AccessRow, AccessTable, EndedGrant, ended_grants
from kafka_tenancy.audit.evidence import Evidence
from kafka_tenancy.audit.inventory import Inventory
from kafka_tenancy.audit.notes import notes_on
from kafka_tenancy.audit.sources import Sources
from kafka_tenancy.audit.steps import STEPS
from kafka_tenancy.audit.unused import (
    UnusedGrant,
    UnusedLogin,
    UnusedTopic,
    unused_grants,
    unused_logins,
    unused_topics,
)
from kafka_tenancy.errors import UsageError
from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.dates import moment_text
from kafka_tenancy.model.names import Name
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.quantities import format_duration


class Audit(msgspec.Struct, frozen=True, kw_only=True):
    environment: str
    live: bool
    at: str
    labels: list[str]
    idle: str
    access: list[AccessRow]
    ended: list[EndedGrant]
    topics: list[UnusedTopic]
    grants: list[UnusedGrant]
    logins: list[UnusedLogin]
    steps: dict[str, list[str]]
    notes: list[str]


def _labelled(inventory: Inventory, labels: Sequence[str]) -> list[str]:
    """A misspelt label must not read as data that nobody can reach."""
    of_topics = {topic: inventory.owner_of(Name("topic", topic)).labels for topic in inventory.topics}
    known = {label for each in of_topics.values() for label in each}
    for label in labels:
        if label not in known:
            hint = nearest(label, known) if known else "No topic has any `labels`."
            raise UsageError(f"No topic of {inventory.plan.environment.name} has the label '{label}'. {hint}")
    return sorted(topic for topic, own in of_topics.items() if set(labels) <= set(own))


def audit_of(evidence: Evidence, labels: Sequence[str] = ()) -> Audit:
    inventory = evidence.inventory
    sources, topics = Sources(inventory), _labelled(inventory, labels)
    table = AccessTable(inventory, sources)
    names = [Name("topic", topic) for topic in topics] if labels else table.names()
    access = [row for name in names for row in table.on(name)]
    bindings = [each for name in names for each in inventory.index.covering(name)]
    ended, logins = list(ended_grants(inventory, sources)), list(unused_logins(evidence))
    if labels:
        ended = [each for each in ended if any(Binding.parse(each.grant.acl).covers("topic", name) for name in topics)]
        reaching = {row.principal for row in access}
        logins = [each for each in logins if reaching & {each.principal, EVERYONE}]
    idle_topics = list(unused_topics(topics, evidence, sources))
    grants = list(unused_grants(bindings, evidence, sources))
    needed = {each.retire for each in idle_topics}
    needed.update("grant" for each in grants if each.verdict == "unused")
    needed.update("login" for each in logins if each.verdict == "unused")
    return Audit(
        environment=inventory.plan.environment.name,
        live=bool(inventory.observed),
        at=moment_text(evidence.now),
        labels=list(labels),
        idle=format_duration(round(evidence.idle.total_seconds() * 1000)),
        access=access,
        ended=ended,
        topics=idle_topics,
        grants=grants,
        logins=logins,
        steps={key: steps for key, steps in STEPS.items() if key in needed},
        notes=list(notes_on(evidence, table)),
    )
