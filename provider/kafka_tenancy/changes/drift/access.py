"""ACLs that the catalog does not have, and that touch a tenant's names or principals, or a tool's own names."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kafka_tenancy.catalog.environment import RoleBinding
from kafka_tenancy.changes.drift.context import DriftContext, first_few
from kafka_tenancy.kinds.acl import acl_key
from kafka_tenancy.model.acls import Binding, user_of
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.names import resource_of
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.topics import LEDGER_TOPIC
from kafka_tenancy.plan.iam import iam_clients
from kafka_tenancy.plan.rules.tools import tool_reached_by

_LOOKS_ONLY = ("describe", "describe_configs")
# On the cluster, `create` holds for every topic name, and `alter` may write any ACL.
_REACHES_ALL = ("all", "create", "alter")


class _Tenants(NamedTuple):
    names: frozenset[str] = frozenset()
    text: str = ""


class _Reach:
    """The tenants whose topics, groups or transactional ids a binding touches."""

    def __init__(self, context: DriftContext) -> None:
        spans: dict[str, set[Span[str]]] = defaultdict(set)
        for name, tenant in context.plan.tenants.items():
            for binding in (binding for client in tenant.clients for binding in client.own_bindings):
                spans[binding.resource].add(Span(binding.name, binding.pattern == "prefixed", name))
        self._names_by_resource = {resource: PrefixIndex(each) for resource, each in spans.items()}
        self._names_by_resource["topic"] = context.topics
        # Many bindings share a pattern, and a wide one touches every tenant.
        self._of_pattern = cache(self._look_up)

    def _look_up(self, resource: str, name: str, is_prefix: bool) -> _Tenants:
        index = self._names_by_resource.get(resource)
        names = frozenset(span.owner for span in index.touched_by(name, is_prefix)) if index else frozenset()
        return _Tenants(names, first_few(names))

    def of(self, binding: Binding) -> _Tenants:
        if binding.resource == "cluster":
            reaches_all = binding.permission == "allow" and binding.operation in _REACHES_ALL
            return self._of_pattern("topic", "", True) if reaches_all else _Tenants()
        if (binding.name, binding.pattern) == ("*", "literal"):
            return self._of_pattern(binding.resource, "", True)
        return self._of_pattern(binding.resource, binding.name, binding.pattern == "prefixed")


def _operators(context: DriftContext) -> set[str | None]:
    run = context.plan.context
    login = run.connection.user if run.connection else None
    # A role says all that its tool needs, so no more is expected of that user.
    listed = (each.user for each in context.plan.environment.operators or () if not each.role)
    # A reader's run does not know the deployer by name, but only a deployer is let write to the ledger.
    writers = (
        user_of(each.principal)
        for each in context.survey.acls or ()
        if each.name == LEDGER_TOPIC and each == Binding(each.principal, "write", "topic", LEDGER_TOPIC)
    )
    return {run.deployer, login, *listed, *writers} - {"*"}


def _is_expected(context: DriftContext, binding: Binding, item: ObjectKey, operators: set[str | None]) -> bool:
    """Such as a deployer's own rights, or monitoring that the cluster's platform repo lets in."""
    held = context.held_by_others.get(item)
    return binding.permission == "allow" and (
        binding.operation in _LOOKS_ONLY or user_of(binding.principal) in operators or bool(held and not held[1].tenant)
    )


def foreign_acls(context: DriftContext) -> Iterator[Finding]:
    reach, operators = _Reach(context), _operators(context)
    tenants = context.plan.tenants
    tenant_of = {client.principal: name for name, tenant in tenants.items() for client in tenant.clients}
    # With `platform: elsewhere` or `release` the project holds none of these, and they are still meant.
    roles = (entry for entry in context.plan.environment.acls if isinstance(entry, RoleBinding))
    of_roles = {binding for entry in roles for binding in entry.bindings()}
    for binding in context.survey.acls or ():
        reached, own = reach.of(binding), tenant_of.get(binding.principal)
        if iam_clients(context.plan).has(binding.principal, bool(own)):
            continue
        tool = tool_reached_by(context.plan, resource_of(binding)) if of_roles else None
        if not (reached.names or own or tool) or binding in of_roles:
            continue
        if (item := acl_key(binding)) in context.accounted_for:
            continue
        advice = context.advice_on(item)
        if reached.names or tool or not own:
            if reached.names:
                place, what = (
                    context.place_of(reached.names),
                    f"'{binding}' reaches into the namespace of {reached.text}",
                )
            else:
                place, what = context.plan.environment.place("operators"), f"'{binding}' reaches {tool}"
            if _is_expected(context, binding, item, operators):
                yield Finding.warning(
                    place, "foreign-acl", f"{what}. If it is meant, put it in the environment's acls."
                )
            else:
                yield Finding.error(place, "foreign-acl", f"{what}. {advice}")
        elif binding.permission == "deny":
            message = f"'{binding}' takes access from {own}. {advice}"
            yield Finding.error(context.place_of([own]), "foreign-acl", message)
        # Another repo's grant is how a tenant is meant to reach that repo's topics.
        elif item not in context.held_by_others:
            message = f"'{binding}' gives {own} access that no catalog has. {advice}"
            yield Finding.warning(context.place_of([own]), "foreign-acl", message)


RULES = (foreign_acls,)
