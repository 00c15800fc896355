"""Which keys of a tenant's file are the tenant's own business. A key that is not listed here is the platform's."""

from collections.abc import Iterator
from typing import Any

import msgspec

from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.changes.approvals.approver import PLATFORM, Need, Risk

_CLIENT = (
    *("produces", "consumes", "principal", "group", "groups", "transactional_ids", "weight", "zones"),
    *("password.managed", "password.rotation", "password.mechanism", "password.keep_previous"),
)
_APPLICATION = ("framework", "mirrors", "transactional", "streams", "group_protocol", "group_config")
_TOPIC = ("partitions", "replication_factor", "retention", "config", "readers", "writers", "labels", "deletable")
_CONNECTOR = ("topics", "dead_letter_queue", "paused")
OWN = frozenset(
    {
        *("grants", "quota.produce", "quota.consume", "quota.request_percentage", "quota.controller_mutation_rate"),
        *(f"topics.{key}" for key in _TOPIC),
        *("unmanaged.readers", "unmanaged.writers"),
        *(f"applications.{key}" for key in (*_CLIENT, *_APPLICATION)),
        *(f"connect.{key}" for key in (*_CLIENT, "exactly_once")),
        *(f"connect.{section}.{key}" for section in ("sinks", "sources") for key in _CONNECTOR),
    }
)
"""Paths without the names of entries. What these keys lead to is still judged, in effects.py."""
_RESOLVED = ("document", "parameters", "defaults", "disabled", "disabled_creates")
"""The fields of a TenantFile that act only through its other fields."""
_RISKS: dict[Risk, tuple[str, ...]] = {
    "capacity": ("budget", "floor", "priority", "spread", "creates"),
    "slow-lane": ("client_id", "identity"),
    "adoption": ("adopt", "release", "prefix", "name", "managed", "internal_topics", "iam_role"),
    "waiver": ("waive",),
    "governance": ("owner", "cost_center", "template", "unit"),
}

_Path = tuple[str, ...]


def _changed(before: Any, after: Any, keys: _Path = (), shown: _Path = ()) -> Iterator[tuple[_Path, _Path]]:
    """Each changed value's path, without and with the names of entries. A new entry is compared with the defaults."""
    if before == after:
        return
    if isinstance(after, msgspec.Struct) and type(before) is type(after):
        for field, written in zip(after.__struct_fields__, after.__struct_encode_fields__, strict=True):
            if keys or field not in _RESOLVED:
                yield from _changed(getattr(before, field), getattr(after, field), (*keys, field), (*shown, written))
    elif isinstance(after, dict) and isinstance(sample := next(iter((before | after).values())), msgspec.Struct):
        for name in before | after:
            empty = type(sample)()
            yield from _changed(before.get(name, empty), after.get(name, empty), keys, (*shown, name))
    else:
        yield keys, shown


def key_needs(before: TenantFile, after: TenantFile) -> Iterator[Need]:
    """The files have their templates and overrides applied, so no spelling hides a key."""
    for keys, shown in _changed(before, after):
        if ".".join(keys) not in OWN:
            risk: Risk = next((risk for risk, words in _RISKS.items() if {keys[0], keys[-1]} & {*words}), "unknown")
            path = ".".join(["topics" if shown[0] == "unmanaged" else shown[0], *shown[1:]])
            yield Need(PLATFORM, risk, f"{after.name} changes {path}")
