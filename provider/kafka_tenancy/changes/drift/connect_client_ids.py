"""Running Connect tasks and workers that do not send their cost center's client id."""

from collections.abc import Iterator

from kafka_tenancy.changes.drift.context import DriftContext, first_few, senders
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.objects import Kind, object_key
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.survey import SINK_GROUP_PREFIX, GroupMember
from kafka_tenancy.plan.tenant_clients import TenantClient

_RULE = "connect-client-id"
_UNLABELLED = "connector-consumer-"


def _groups_of_workers(context: DriftContext) -> tuple[dict[str, TenantClient], PrefixIndex[str]]:
    """Each Connect cluster by its group, and the sink groups that are named as its own."""
    clients = (client for tenant in context.plan.tenants.values() for client in tenant.clients)
    workers = {client.settings.group: client for client in clients if isinstance(client.settings, Worker)}
    sinks = (
        Span(f"{SINK_GROUP_PREFIX}{each.tenant.name}.{each.name}.", True, group) for group, each in workers.items()
    )
    return workers, PrefixIndex(sinks)


def _of_cluster(group: str, members: list[GroupMember], worker: TenantClient) -> Iterator[Finding]:
    wanted = worker.settings.client_id
    if not (strays := [each for each in members if each.client_id != wanted]):
        return
    fix = f"Start the workers with the settings from `kafka-tenancy config {worker}`."
    if group == worker.settings.group:
        # A source task joins no group, so its worker is all that a broker shows of it.
        what = f"workers of {worker} run with {senders(strays)}, so their source tasks may lack '{wanted}' too"
    else:
        what = f"tasks of {group.removeprefix(SINK_GROUP_PREFIX)!r} run with {senders(strays)}, not '{wanted}'"
    yield Finding.error(worker.place(), _RULE, f"{what}. {fix}")


def _of_nobody(context: DriftContext, group: str, members: list[GroupMember]) -> Iterator[Finding]:
    """A connector that no file names, but that reads a tenant's topics under Connect's default id."""
    strays = [each for each in members if each.client_id.startswith(_UNLABELLED)]
    tenants = {owner for each in strays for topic in each.topics if (owner := context.topics.owner_of(topic))}
    if tenants and object_key(Kind.GROUP, group) not in context.held_by_others:
        message = (
            f"tasks of {group.removeprefix(SINK_GROUP_PREFIX)!r} read topics of {first_few(tenants)} "
            f"with {senders(strays)}, which is no cost center's. "
            "Declare the connector under `connect`, and run it with those settings."
        )
        yield Finding.error(context.place_of(tenants), _RULE, message)


def client_ids(context: DriftContext) -> Iterator[Finding]:
    workers, sinks = _groups_of_workers(context)
    for group, members in context.survey.groups.items():
        worker = workers.get(group) or workers.get(sinks.owner_of(group) or "")
        if worker:
            yield from _of_cluster(group, members or [], worker)
        elif group.startswith(SINK_GROUP_PREFIX):
            yield from _of_nobody(context, group, members or [])
    if denied := [repr(group) for group, members in context.survey.groups.items() if members is None]:
        message = f"the client ids in group {first_few(denied)} were not checked. Grant this login DESCRIBE on groups."
        yield Finding.warning(context.plan.environment.place("cluster"), "unchecked", message)


RULES = (client_ids,)
