"""What an audit is about: the ACLs that decide, the topics and logins that there are, and whose each is."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from kafka_tenancy.claims.holders import retained_topics
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.names import Name, resource_of
from kafka_tenancy.model.objects import Kind, kind_of, name_of, of_kind
from kafka_tenancy.model.overrides import Override
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.services import service_of
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.model.topics import label_texts
from kafka_tenancy.model.use import GroupsUse, TopicsUse
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.iam import iam_clients

Keeper = Literal["catalog", "connect", "repo", "retained", "nobody"]
_RESERVED_BY = {
    Kind.PREFIX: ("topic", True),
    Kind.GROUP: ("group", False),
    Kind.GROUP_PREFIX: ("group", True),
    Kind.TRANSACTIONAL_PREFIX: ("transactional_id", True),
}


@dataclass(frozen=True)
class Observed:
    """What `--live` reads. The ledger's records are in the plan's context."""

    survey: Survey
    project: str | None = None
    """This repo's owner id."""
    login: str | None = None
    is_open: bool = False
    """Whether the brokers may let everyone use a resource that has no ACL."""
    suspensions: list[Override] = field(default_factory=list)
    topics: TopicsUse = field(default_factory=TopicsUse)
    groups: GroupsUse = field(default_factory=GroupsUse)
    sizes: dict[str, int] = field(default_factory=dict)


class DataOwner(NamedTuple):
    tenant: str | None = None
    cost_center: str | None = None
    repo: str | None = None
    """The stack that has it, unless this catalog does."""
    keeper: Keeper = "nobody"
    """What manages a topic, which decides how it is retired."""
    labels: tuple[str, ...] = ()
    place: str | None = None


class BindingIndex:
    """Bindings by their resources, whatever their principals."""

    def __init__(self, bindings: Collection[Binding]) -> None:
        self.by_name: dict[Name, list[Binding]] = defaultdict(list)
        for binding in bindings:
            self.by_name[resource_of(binding)].append(binding)
        self._lengths = sorted({len(name.text) for name in self.by_name if name.is_prefix})

    def covering(self, name: Name) -> list[Binding]:
        """The bindings that apply to this name, or to every name under this prefix."""
        keys = [Name(name.space, name.text[:end], True) for end in self._lengths if end <= len(name.text)]
        return [each for key in keys + [name] * (not name.is_prefix) for each in self.by_name.get(key, ())]


@dataclass(frozen=True)
class Inventory:
    plan: Plan
    observed: Observed | None = None

    @cached_property
    def acls_hidden(self) -> str | None:
        """A sentence on why ACLs say nothing about this cluster, or None if they do."""
        service = service_of(self.plan.environment.cluster)
        if not service.acls:
            return f"{service.title} keeps access outside Kafka's ACLs, so it is not shown here."
        if self.observed and (unseen := self.observed.survey.unseen.get(Kind.ACL)):
            return unseen
        if iam_clients(self.plan).tenants and self.bindings is None:
            return "The cluster shows no ACLs, and its clients log in with IAM."
        return None

    @cached_property
    def bindings(self) -> Collection[Binding] | None:
        """The ACLs in force, or None without an authorizer."""
        if self.observed:
            return self.observed.survey.acls
        return self.plan.bindings if self.plan.environment.cluster.authorizer else None

    @cached_property
    def index(self) -> BindingIndex:
        return BindingIndex(() if self.acls_hidden else self.bindings or ())

    @property
    def records(self) -> Collection[Record]:
        return self.plan.context.ledger or ()

    def is_ours(self, record: Record) -> bool:
        ours = (self.observed and self.observed.project, self.plan.environment.name)
        return (record.claimant.owner, record.claimant.environment) == ours

    def is_iam(self, principal: str) -> bool:
        return iam_clients(self.plan).has(principal, principal in self._of_catalog)

    @cached_property
    def _of_catalog(self) -> set[str]:
        return {client.principal for client in self.plan.directory.all_clients}

    @cached_property
    def topics(self) -> set[str]:
        """The topics that exist, or without a cluster those that the catalog names."""
        if self.observed:
            return {*self.observed.topics.topics, *self.observed.topics.unread}
        return {*self.plan.topics, *self.plan.directory.topic_owners}

    def _in_ledger(self) -> Iterator[tuple[Name, DataOwner]]:
        retained = {each.topic: each for each in retained_topics(self.records)}
        for record in self.records:
            repo = None if self.is_ours(record) else str(record.claimant)
            for entry in record.retained:
                for item, state in of_kind(entry.things, Kind.TOPIC).items():
                    if (last := retained.get(name_of(item))) and last.since == entry.since:
                        owner = DataOwner(state.tenant, entry.cost_center, repo, "retained", state.labels)
                        yield Name("topic", last.topic), owner
            tenants = of_kind(record.held, Kind.TENANT).values()
            centers = {each.tenant: each.reservation.cost_center for each in tenants if each.reservation}
            for item, state in of_kind(record.held, Kind.TOPIC, Kind.PRINCIPAL, *_RESERVED_BY).items():
                owner, kind = DataOwner(state.tenant or None, centers.get(state.tenant), repo), kind_of(item)
                if kind is Kind.TOPIC:
                    keeper: Keeper = "repo" if repo else "catalog"
                    yield Name("topic", name_of(item)), owner._replace(keeper=keeper, labels=state.labels)
                else:
                    space, is_prefix = _RESERVED_BY.get(kind, ("principal", False))
                    yield Name(space, name_of(item), is_prefix), owner

    def _in_catalog(self) -> Iterator[tuple[Name, DataOwner]]:
        directory = self.plan.directory
        for name, file in directory.tenants.items():
            owner = DataOwner(name, file.cost_center)
            yield Name("topic", file.prefix, True), owner
            for client in directory.clients[name]:
                yield Name("principal", client.principal), owner._replace(place=str(client.place()))
                yield from ((resource_of(each), owner) for each in client.own_bindings if each.resource != "topic")
            for topic in self.plan.tenants[name].namespace.topics if name in self.plan.tenants else ():
                yield Name("topic", topic), owner._replace(keeper="connect")
            for short, entry in file.named_topics.items():
                keeper: Keeper = "catalog" if entry.managed and not file.release else "nobody"
                labels, place = label_texts(entry.labels), str(file.place("topics", short))
                yield Name("topic", file.topic_name(short)), owner._replace(keeper=keeper, labels=labels, place=place)

    @cached_property
    def _owners(self) -> dict[str, PrefixIndex[DataOwner]]:
        recorded = dict(self._in_ledger())
        # A file cannot take over what another repo holds. Without an owner id, our own claims look like another's.
        theirs = {name: owner for name, owner in recorded.items() if owner.repo and owner.keeper != "retained"}
        is_known = self.observed and self.observed.project
        spans = defaultdict(list)
        for name, owner in (recorded | dict(self._in_catalog()) | (theirs if is_known else {})).items():
            spans[name.space].append(Span(name.text, name.is_prefix, owner))
        return {space: PrefixIndex(each) for space, each in spans.items()}

    def owner_of(self, name: Name) -> DataOwner:
        index = self._owners.get(name.space)
        return (index and index.owner_of(name.text, name.is_prefix)) or DataOwner()

    @cached_property
    def applications(self) -> dict[str, list[str]]:
        """Each principal's applications, in this catalog and in other repos."""
        found: dict[str, set[str]] = defaultdict(set)
        for client in self.plan.directory.all_clients:
            found[client.principal].add(str(client))
        for record in self.records:
            for item, state in of_kind(record.held, Kind.PRINCIPAL).items():
                found[name_of(item)].update(f"{state.tenant}/{each}" for each in state.value.split())
        return {principal: sorted(names) for principal, names in found.items()}
