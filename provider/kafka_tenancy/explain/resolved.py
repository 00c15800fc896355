"""A tenant as `tenant show` prints it, with its template, its overrides and every default applied."""

from typing import Any

import msgspec

from kafka_tenancy.catalog.schema import Schema, load_schema
from kafka_tenancy.catalog.values import with_unit
from kafka_tenancy.plan.desired import Plan, TenantPlan
from kafka_tenancy.plan.quotas import spread_of

_MEANT_IF_EMPTY = ("groups", "acl_style")


def _as_written(value: Any, schema: Schema) -> Any:
    """The value as a file would have it: only the schema's keys that are set, in the schema's order."""
    if isinstance(value, list):
        return [_as_written(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return with_unit(value, schema)
    if known := schema.get("properties"):
        block = {key: _as_written(value.get(key), part) for key, part in known.items()}
        return {
            key: item
            for key, item in block.items()
            if item not in (None, "", [], {}) or (key in _MEANT_IF_EMPTY and value.get(key) == [])
        }
    return {name: _as_written(item, schema.get("additionalProperties", {})) for name, item in value.items()}


def _settings(plan: Plan, name: str) -> dict[str, Any]:
    file, environment = plan.directory.tenants[name], plan.environment
    keys = {key: value for key, value in msgspec.structs.asdict(file).items() if key != "document"}
    data = msgspec.to_builtins(keys | {"template": None, "parameters": None, "acl_style": file.acl_style or None})
    data |= {"client_id": file.client_id or file.cost_center, "spread": spread_of(file, environment)}
    if file.quota.by_key:
        defaults = msgspec.structs.asdict(environment.tenant_defaults)
        data["quota"] = {key: data["quota"][key] or default for key, default in defaults.items()}
    for short_name, topic in data["topics"].items():
        topic["name"] = file.topic_name(short_name)
        topic["replication_factor"] = topic["replication_factor"] or environment.cluster.replication_factor
        del topic["managed"]
    for short_name, topic in data["unmanaged"].items():
        kept = {key: topic[key] for key in ("managed", "readers", "writers")}
        data["topics"][short_name] = kept | {"name": file.topic_name(short_name)}
    for tenant_client in plan.directory.clients[name]:
        section = "applications" if tenant_client.entry is file.applications.get(tenant_client.name) else "connect"
        entry = data[section][tenant_client.name]
        entry |= {"principal": tenant_client.principal, "client_id": tenant_client.settings.client_id}
        # Beside `groups`, naming the main one would add to them.
        if entry.get("groups") is None or tenant_client.name in file.connect:
            entry["group"] = tenant_client.settings.group
        entry["spread"] = spread_of(file, environment, tenant_client)
        entry["password"]["mechanism"] = tenant_client.settings.mechanism
    settings: dict[str, Any] = _as_written(data, load_schema("tenant"))
    return settings


def _objects(tenant: TenantPlan) -> dict[str, Any]:
    return {
        "topics": msgspec.to_builtins(tenant.namespace.topics),
        "quotas": tenant.quota.limits,
        "acls": list(tenant.acl.bindings),
    }


def resolved_tenant(plan: Plan, name: str) -> dict[str, Any]:
    """`settings` is a tenant file that needs no template. `objects` are in Kafka's terms: quotas are per broker."""
    file = plan.directory.tenants[name]
    guardrails = plan.catalog.templated[name][file.environment].guardrails if file.template else {}
    return {
        "tenant": name,
        "unit": file.unit,
        "environment": file.environment,
        "template": file.template,
        "parameters": file.parameters,
        "settings": _settings(plan, name),
        "guardrails": msgspec.json.decode(msgspec.json.encode({key: each.terms for key, each in guardrails.items()})),
        "objects": _objects(plan.tenants[name]) if name in plan.tenants else {},
    }
