"""A plan, a survey and the ledger, indexed once for all the rules of drift."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from kafka_tenancy.claims.conflicts import describe_holder
from kafka_tenancy.kinds import READ_BY_KEY
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.connectors import Connector, WorkerView
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.objects import ObjectKey, ObjectState, ObjectStates, of_kind
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.survey import GroupMember, Survey
from kafka_tenancy.plan.desired import Plan

_NAMED = 3


def topic_namespaces(plan: Plan) -> PrefixIndex[str]:
    """Each tenant's prefixes, and its topics outside them."""
    return PrefixIndex(
        span
        for name, tenant in plan.tenants.items()
        for span in (
            *(Span(prefix, True, name) for prefix in (tenant.file.prefix, *tenant.tenant.topic_prefixes)),
            *(
                Span(topic, False, name)
                for topic in tenant.namespace.topics
                if not topic.startswith(tenant.file.prefix)
            ),
        )
    )


def topics_to_read(plan: Plan, existing: Iterable[str]) -> set[str]:
    """The topics to survey. Declared ones are asked for by name, so that a hidden one is not taken for missing."""
    namespaces = topic_namespaces(plan)
    declared = {name for tenant in plan.tenants.values() for name in tenant.namespace.topics}
    return declared | {name for name in existing if namespaces.owner_of(name)}


def objects_to_look_up(plan: Plan, owner: str | None) -> ObjectStates:
    """Of the kinds that Kafka cannot list, the objects that the catalog wants or still holds."""
    records = DriftContext(plan, Survey({}), owner).own_records
    sides = (*(record.held for record in records), plan.states)
    return {item: state for states in sides for item, state in of_kind(states, *READ_BY_KEY).items()}


def first_few(names: Collection[str]) -> str:
    return some(sorted(names), _NAMED)


def senders(members: list[GroupMember]) -> str:
    client_ids, hosts = {repr(each.client_id) for each in members}, {each.host for each in members}
    return f"client id {first_few(client_ids)} from {first_few(hosts)}"


@dataclass(frozen=True)
class DriftContext:
    plan: Plan
    survey: Survey
    owner: str | None = None
    """The id of the project's claims."""
    connectors: Mapping[ObjectKey, Connector] = field(default_factory=dict)
    """The declared connectors, with their configs."""
    workers: Mapping[str, WorkerView] = field(default_factory=dict)
    """What each Connect cluster's workers answered, by address."""

    @property
    def wanted(self) -> ObjectStates:
        return self.plan.states

    @cached_property
    def topics(self) -> PrefixIndex[str]:
        return topic_namespaces(self.plan)

    @property
    def ledger(self) -> list[Record]:
        return list(self.plan.context.ledger or ())

    def is_of_project(self, record: Record) -> bool:
        return (record.claimant.owner, record.claimant.environment) == (self.owner, self.plan.environment.name)

    def is_of_catalog(self, record: Record) -> bool:
        """A resource that the program adds by itself has its own claim, which the files know nothing of."""
        return self.is_of_project(record) and not record.claimant.resource

    @cached_property
    def own_records(self) -> list[Record]:
        return list(filter(self.is_of_catalog, self.ledger))

    @cached_property
    def origins(self) -> dict[ObjectKey, str]:
        """Where the password of each of the catalog's credentials came from."""
        return {item: origin for record in self.own_records for item, origin in record.origins.items()}

    @cached_property
    def accounted_for(self) -> set[ObjectKey]:
        """What the project wants or still holds. The rest is foreign."""
        return {*self.wanted, *(item for record in self.ledger if self.is_of_project(record) for item in record.held)}

    @cached_property
    def held_by_others(self) -> dict[ObjectKey, tuple[Record, ObjectState]]:
        return {
            item: (record, state)
            for record in self.ledger
            if not self.is_of_project(record)
            for item, state in record.held.items()
        }

    def advice_on(self, foreign: ObjectKey) -> str:
        if held := self.held_by_others.get(foreign):
            return f"It is held by {describe_holder(*held)}. Ask them to remove it."
        return "Delete it, or declare it and adopt it."

    def place_of(self, tenants: Collection[str], *path: str) -> Place:
        """A finding's place: in the tenant's file if just one is concerned, else in the environment's."""
        if len(tenants) == 1 and (tenant := self.plan.directory.tenants.get(next(iter(tenants)))):
            return tenant.place(*path)
        return self.plan.environment.place(*path)
