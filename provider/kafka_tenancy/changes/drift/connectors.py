"""Connectors on the workers that have a `url`: missing, edited by hand, failed, or not declared."""

from collections.abc import Iterator

from kafka_tenancy.catalog.tenant import ConnectEntry
from kafka_tenancy.changes.drift.context import DriftContext, first_few
from kafka_tenancy.model.connectors import Connector, LiveConnector, WorkerView, connector_key, connector_name
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.objects import Kind, ObjectKey, of_kind, split_pair
from kafka_tenancy.model.worker_addresses import plain_url
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.tenant_clients import TenantClient


def addressed_clusters(plan: Plan) -> Iterator[tuple[str, TenantClient]]:
    for tenant in plan.tenants.values():
        for client in tenant.clients:
            if isinstance(client.entry, ConnectEntry) and client.entry.url:
                yield plain_url(client.entry.url), client


def _differences(name: str, wanted: Connector, live: LiveConnector) -> Iterator[str]:
    # Values are left out, since one that was set by hand may be a secret.
    if keys := live.changed_keys(wanted):
        yield f"connector {name} has other values on its worker for {first_few([repr(key) for key in keys])}."
    if live.has_other_state(wanted):
        yield f"connector {name} is {live.state.lower()}, and `paused` is {str(wanted.paused).lower()} here."


def _of_declared(
    item: ObjectKey, wanted: Connector, view: WorkerView, is_ours: bool, place: Place
) -> Iterator[Finding]:
    name = connector_name(item)
    live = view.connectors.get(name)
    if live and live.failures:
        message = (
            f"connector {name} has failed: {first_few(live.failures)}. "
            f"The worker's /connectors/{name}/status has the trace. Mend the cause, then restart it there."
        )
        yield Finding.error(place, "failed-connector", message)
    if not wanted.url:
        return
    if not live:
        if not (view.problem and is_ours):
            message = f"connector {name} is not deployed. Run `pulumi up` while its worker is up."
            yield Finding.error(place, "missing", message)
    elif not is_ours:
        message = f"connector {name} was not deployed from here. Delete it, or set `adopt: true` on {wanted.tenant}."
        yield Finding.error(place, "changed", message)
    else:
        for text in _differences(name, wanted, live):
            yield Finding.error(place, "changed", f"{text} Run `pulumi up`, or edit the catalog.")


def connectors(context: DriftContext) -> Iterator[Finding]:
    ours = {
        item
        for record in context.own_records
        for item in of_kind(record.held, Kind.CONNECTOR)
        if item not in record.undeployed
    }
    by_group: dict[str, dict[ObjectKey, Connector]] = {}
    for item, wanted in context.connectors.items():
        by_group.setdefault(split_pair(item)[0], {})[item] = wanted
    for url, client in addressed_clusters(context.plan):
        if not (view := context.workers.get(url)):
            continue
        group, place = client.settings.group, client.place("url")
        if view.problem:
            yield Finding.warning(place, "unchecked", f"the connectors of {client} were not checked. {view.problem}")
        for item, wanted in by_group.get(group, {}).items():
            yield from _of_declared(item, wanted, view, item in ours, wanted.place or place)
        for name in view.connectors:
            if (item := connector_key(group, name)) in context.connectors:
                continue
            if item in ours:
                message = f"connector {name} is no longer in the catalog. Run `pulumi up` to delete it."
                yield Finding.error(place, "leftover", message)
            else:
                message = f"the workers of {client} run connector {name!r:.200}, which is not declared."
                yield Finding.error(place, "undeclared-connector", f"{message} Delete it, or declare it.")


RULES = (connectors,)
