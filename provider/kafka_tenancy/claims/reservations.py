"""Dates each change of what a claim's tenants reserve, for chargeback."""

import datetime
from collections.abc import Mapping

from msgspec.structs import replace

from kafka_tenancy.model.claims import Record, ReservationChange
from kafka_tenancy.model.dimensions import amounts
from kafka_tenancy.model.objects import Kind, ObjectStates, of_kind
from kafka_tenancy.model.setting_conflicts import TIERED


def reserved(
    states: ObjectStates, now: datetime.datetime, tiered: Mapping[str, int | None]
) -> dict[str, ReservationChange]:
    """What each tenant reserves. The states show who has tiered topics, and `tiered` their size, if it is known."""
    storage, partitions = amounts(states, "storage"), amounts(states, "partitions")
    switches = (state for item, state in of_kind(states, Kind.SETTING).items() if item.endswith(f" {TIERED}"))
    with_tiers = {state.tenant for state in switches if state.value.lower() == "true"}
    return {
        each.tenant: ReservationChange(
            at=now,
            tenant=each.tenant,
            reservation=each.reservation,
            storage=round(storage.get(each.tenant, 0)),
            partitions=round(partitions.get(each.tenant, 0)),
            tiered=tiered.get(each.tenant) if each.tenant in with_tiers else 0,
        )
        for each in of_kind(states, Kind.TENANT).values()
    }


def last_tiered(record: Record) -> dict[str, int | None]:
    return {change.tenant: change.tiered for change in record.history}


def completed(record: Record) -> list[ReservationChange]:
    """The history, with what earlier releases left out of each tenant's last change, as far as the record shows it."""
    history = list(record.history)
    last = {change.tenant: index for index, change in enumerate(history)}
    if lacking := [
        index for index in last.values() if history[index].reservation and history[index].partitions is None
    ]:
        held = reserved(record.held, history[-1].at, {})
        for index in lacking:
            if known := held.get(history[index].tenant):
                history[index] = replace(history[index], partitions=known.partitions, tiered=known.tiered)
    return history


def reservation_history(
    record: Record, held: ObjectStates, now: datetime.datetime, tiered: Mapping[str, int] | None = None
) -> list[ReservationChange]:
    """The record's history once it holds `held`. A tenant that is not in `tiered` keeps the size that it had."""
    sizes = last_tiered(record)
    before, after = reserved(record.held, now, sizes), reserved(held, now, {**sizes, **(tiered or {})})
    return completed(record) + [
        after.get(tenant) or ReservationChange(at=now, tenant=tenant, reservation=None)
        for tenant in sorted(before | after)
        if before.get(tenant) != after.get(tenant)
    ]
