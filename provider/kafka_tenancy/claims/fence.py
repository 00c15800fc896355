"""Stops a stack on the first release, which knows no overrides, from writing over one.

That release judges only the objects that differ from its record. So the record's displaced quota keys get a mark,
and a second record claims them. The stack's runs are then refused as in any conflict. This release reads past both.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from kafka_tenancy.model.claims import FORMAT, Claimant, Record
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, of_kind

FENCE = Claimant(
    owner="~override",
    project="kafka-tenancy throttle (upgrade kafka-tenancy here, or wait for `resume`)",
    stack="incidents",
)


def is_of_first_release(record: Record) -> bool:
    """Whether the first release wrote it last. Its stack may have been upgraded, and had nothing to write since."""
    return not record.revision


def marked(record: Record, items: set[ObjectKey]) -> Record:
    """The record with just these of its quota keys marked. `deletable` means nothing else on a quota."""
    quotas = {item: replace(state, deletable=item in items) for item, state in of_kind(record.held, Kind.QUOTA).items()}
    return replace(record, held=record.held | quotas)


def fence(items: set[ObjectKey]) -> Record:
    return Record(format=FORMAT, claimant=FENCE, held=dict.fromkeys(sorted(items), ObjectState(tenant="on-call")))


def unfenced(records: dict[str, Record]) -> dict[str, Record]:
    if FENCE.key not in records:
        return records
    unmarked = {key: marked(each, set()) for key, each in first_release(records).items()}
    return {key: unmarked.get(key, each) for key, each in records.items() if key != FENCE.key}


def first_release(records: Mapping[str, Record]) -> dict[str, Record]:
    return {key: each for key, each in records.items() if is_of_first_release(each) and key != FENCE.key}
