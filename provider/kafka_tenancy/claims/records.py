"""Pure functions that give a claim's next ledger record: proposed, committed or closing."""

import datetime
from collections.abc import Mapping, Sequence, Set

from msgspec.structs import replace

from kafka_tenancy.claims.conflicts import changes
from kafka_tenancy.claims.reservations import reservation_history
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.kinds.setting import topic_of
from kafka_tenancy.model.claims import FORMAT, CapacityChange, ClaimRequest, Record, Retained
from kafka_tenancy.model.dimensions import DIMENSIONS
from kafka_tenancy.model.objects import ObjectKey, ObjectStates, capacity_policy, of_kind


def supersedes(revision: int, current: int) -> bool:
    """Whether a record that follows another in the log replaces it. Earlier releases write no revision."""
    return not revision or revision > current


def own_and_others(ledger: Mapping[str, Record], key: str) -> tuple[Record | None, list[Record]]:
    return ledger.get(key), [record for other, record in ledger.items() if other != key]


def proposed(record: Record, request: ClaimRequest) -> Record:
    return replace(record, proposed=changes(record.held, request))


def capacity_history(record: Record, held: ObjectStates, now: datetime.datetime) -> list[CapacityChange]:
    history = record.capacity_history
    capacity = {name: int(held[capacity_policy(name)].value) for name in DIMENSIONS if capacity_policy(name) in held}
    is_news = capacity != (history[-1].capacity if history else {})
    return [*history, CapacityChange(at=now, capacity=capacity)] if is_news else history


def notes_of(records: Sequence[Record], item: ObjectKey) -> set[str]:
    return {f"{item} {entry.since.isoformat()}" for each in records for entry in each.retained if item in entry.things}


def overruled(record: Record, declared: ObjectStates, others: Sequence[Record]) -> frozenset[str]:
    """Declaring a topic deletable outweighs the notes by which other claims have retained it so far."""
    noted = {item for each in others for entry in each.retained for item in entry.things}
    current = {note for item in noted & record.held.keys() for note in notes_of(others, item)}
    deletable = (item for item in noted & declared.keys() if declared[item].deletable)
    return (record.overruled & current).union(*(notes_of(others, item) for item in deletable))


def without_notes_of(retained: list[Retained], things: Set[ObjectKey]) -> list[Retained]:
    entries = (
        replace(entry, things={item: state for item, state in entry.things.items() if item not in things})
        for entry in retained
    )
    return [entry for entry in entries if entry.things]


def returning(record: Record, request: ClaimRequest) -> ObjectStates:
    """A topic that comes back brings its old settings, so that those no longer declared are removed."""
    things = (pair for entry in record.retained for pair in entry.things.items())
    return {item: state for item, state in things if topic_of(item) in request.wanted}


def unwritten(record: Record, request: ClaimRequest) -> frozenset[ObjectKey]:
    """What is new or different, or was so in a run that did not finish."""
    changed = of_kind(changes(record.wanted, request), *ON_CLUSTER)
    return frozenset(changed.keys() | (record.unconfirmed & request.wanted.keys()))


def committed(
    record: Record, request: ClaimRequest, claim_id: str, origins: dict[ObjectKey, str], now: datetime.datetime
) -> Record:
    """Hold what was held before and what is wanted now, so that a run that fails loses track of nothing."""
    back = returning(record, request)
    held = back | record.held | request.wanted
    leaving = frozenset(held.keys() - request.wanted.keys())
    return replace(
        record,
        format=FORMAT,
        claimant=request.claimant,
        id=claim_id,
        held=held,
        leaving=leaving,
        proposed={},
        unconfirmed=unwritten(record, request),
        settled=False,
        removing=False,
        awaited=leaving & request.wanted_elsewhere,
        origins=record.origins | origins,
        elsewhere=request.elsewhere,
        let_go=request.let_go,
        retained=without_notes_of(record.retained, back.keys()),
        history=reservation_history(record, held, now, request.tiered),
        capacity_history=capacity_history(record, held, now),
    )


def closing(record: Record, let_go: bool) -> Record:
    """Want nothing any more, as in `destroy`. With `let_go`, everything stays on the cluster."""
    tenants = frozenset(state.tenant for state in record.held.values())
    return replace(
        record,
        leaving=frozenset(record.held),
        proposed={},
        unconfirmed=frozenset(),
        elsewhere=frozenset(),
        awaited=frozenset(),
        stuck=[],
        held_back={},
        let_go=tenants if let_go else record.let_go,
        settled=False,
    )


def orphaned(record: Record, remove: bool) -> Record:
    """Close the claim of a stack that is gone. Nobody reviewed this, so no topic is deleted."""
    held = {item: replace(state, deletable=False) for item, state in record.held.items()}
    return closing(replace(record, held=held), let_go=not remove)
