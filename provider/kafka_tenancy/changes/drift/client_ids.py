"""Members of a tenant's groups whose client ids miss its quota."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from kafka_tenancy.changes.drift.context import DriftContext, senders
from kafka_tenancy.model.clients import Application
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.names import Name, name_in
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.survey import GroupMember
from kafka_tenancy.plan.desired import Plan, TenantPlan, once_per_plan
from kafka_tenancy.plan.quotas import entity_of, own_entities, tenant_quota
from kafka_tenancy.plan.tenant_clients import TenantClient

_Joiners = tuple[str, tuple[str, ...]]
"""A tenant, and those of its applications that may join a group."""


@once_per_plan
def _groups(plan: Plan) -> PrefixIndex[_Joiners]:
    """The groups of the tenants that have a quota. A Connect cluster's groups have a rule of their own."""
    found: dict[tuple[Name, str], list[str]] = defaultdict(list)
    for name, tenant in plan.tenants.items():
        if not (plan.environment.cluster.quotas and tenant_quota(tenant.file, plan.environment)):
            continue
        if not tenant.clients:
            found[Name("group", f"{name}.", True), name] = []
        for client in tenant.clients:
            for pattern in client.own_groups if isinstance(client.settings, Application) else ():
                found[name_in("group", pattern), name].append(client.name)
    return PrefixIndex(
        Span(group.text, group.is_prefix, (name, tuple(clients))) for (group, name), clients in found.items()
    )


def _expected(plan: Plan, group: str) -> tuple[TenantPlan, list[TenantClient], set[object]] | None:
    """Who may join the group, and the client ids that have their quota. None if any id will do."""
    if not (spans := _groups(plan).covering(group)):
        return None
    tenant, names = plan.tenants[spans[-1].owner[0]], {name for span in spans for name in span.owner[1]}
    clients = [client for client in tenant.clients if client.name in names]
    entities = [entity_of(client, plan.environment) for client in clients]
    # A broker does not show a member's user, so one application that goes by user excuses all.
    ids: set[object] = {each.client_id for each in entities or own_entities(tenant.file, [], plan.environment)}
    return (tenant, clients, ids) if ids and None not in ids else None


def watched_groups(plan: Plan) -> Callable[[str], bool]:
    """Tells the groups whose members this rule needs."""
    return lambda group: _expected(plan, group) is not None


def _remedy(strays: list[GroupMember], wanted: str, clients: list[TenantClient]) -> str:
    if not clients:
        return f"Set client.id={wanted}, or declare the application with `identity: user`."
    if all(re.fullmatch(rf"{re.escape(wanted)}(-retry.*|-dlt)?-\d+", each.client_id) for each in strays):
        return "Spring adds such suffixes: set `framework: spring`. For another library, set `identity: user`."
    return f"Set client.id={wanted}, or `identity: user` here, so that the quota goes by its login."


def stray_members(context: DriftContext) -> Iterator[Finding]:
    for group, members in context.survey.groups.items():
        if not (members and (expected := _expected(context.plan, group))):
            continue
        tenant, clients, ids = expected
        if strays := [member for member in members if member.client_id not in ids]:
            wanted = str(min(ids, key=str))
            message = (
                f"members of group {group!r} run with {senders(strays)}, and miss the quota of {tenant.file.name}, "
                f"which is on '{wanted}'. {_remedy(strays, wanted, clients)}"
            )
            yield Finding.error(clients[0].place() if clients else tenant.file.place("quota"), "client-id", message)


RULES = (stray_members,)
