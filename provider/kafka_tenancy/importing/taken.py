"""What the catalog or another stack already manages, and so is not imported."""

from dataclasses import dataclass
from functools import cached_property

from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, names_of_kind, of_kind
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.topics import RESERVED_TOPICS
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules.tools import tool_names


@dataclass(frozen=True)
class Taken:
    plan: Plan

    @cached_property
    def objects(self) -> ObjectStates:
        ledger = self.plan.context.ledger or ()
        return {item: state for record in ledger for item, state in record.held.items()} | self.plan.states

    @cached_property
    def topics(self) -> PrefixIndex[str]:
        """The topic names and prefixes that are taken, each with its owner."""
        spans = [Span(name, False, "Kafka") for name in RESERVED_TOPICS]
        tools = (each for each in tool_names(self.plan) if each.name.space == "topic")
        spans += [Span(each.name.text, each.name.is_prefix, f"the {each.role} '{each.user}'") for each in tools]
        for name, tenant in self.plan.directory.tenants.items():
            spans += [
                Span(tenant.prefix, True, name),
                *(Span(tenant.topic_name(key), False, name) for key in tenant.named_topics),
            ]
        for kind in (Kind.PREFIX, Kind.TOPIC):
            held = of_kind(self.objects, kind)
            spans += [
                Span(name, kind == Kind.PREFIX, state.tenant or "another stack")
                for name, state in zip(names_of_kind(held, kind), held.values(), strict=True)
            ]
        return PrefixIndex(spans)

    @cached_property
    def tenants(self) -> set[str]:
        catalog = self.plan.catalog
        return {*catalog.tenant_documents, *catalog.unreadable, *names_of_kind(self.objects, Kind.TENANT)}

    @cached_property
    def principals(self) -> set[str]:
        """The principals of applications, released ones included, and of operators and the deployer."""
        context = self.plan.context
        login = context.connection.user if context.connection else None
        operators = (login, context.deployer, *(each.user for each in self.plan.environment.operators or ()))
        return {
            *names_of_kind(self.objects, Kind.PRINCIPAL),
            *(tenant_client.principal for tenant_client in self.plan.directory.all_clients),
            *(f"User:{user}" for user in operators if user),
        }

    def __contains__(self, item: ObjectKey) -> bool:
        return item in self.objects
