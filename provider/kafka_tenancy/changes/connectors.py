"""What it takes to bring the workers in line with a claim, and how that reads in a preview."""

from collections.abc import Iterator, Mapping, Set
from typing import Literal, NamedTuple

from kafka_tenancy.changes.impact.objects import Change
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.model.claims import ClaimRequest
from kafka_tenancy.model.connector_config import has_reference, shows_secret
from kafka_tenancy.model.connectors import (
    CLASS,
    Connector,
    LiveConnector,
    Validation,
    WorkerView,
    connector_name,
    location,
    url_of,
)
from kafka_tenancy.model.objects import Kind, ObjectKey, of_kind, split_pair

_HIDDEN = "(not shown)"


class Write(NamedTuple):
    """A wanted connector beside what its worker has."""

    item: ObjectKey
    wanted: Connector
    live: LiveConnector | None
    is_ours: bool
    """Whether this project has put it on the worker before."""

    @property
    def is_foreign(self) -> bool:
        return bool(self.live) and not self.is_ours

    @property
    def changes_config(self) -> bool:
        return not self.live or self.live.config != self.wanted.config

    @property
    def is_due(self) -> bool:
        return self.changes_config or not self.is_ours or bool(self.live and self.live.has_other_state(self.wanted))


class Removal(NamedTuple):
    """A connector of ours that the claim no longer wants."""

    item: ObjectKey
    tenant: str
    url: str
    fate: Literal["delete", "by-hand", "not-allowed", "lives-on"]


def writes(
    connectors: Mapping[ObjectKey, Connector], undeployed: Set[ObjectKey], views: Mapping[str, WorkerView]
) -> list[Write]:
    """Pairs each connector with what its worker has, where that worker has answered."""
    return [
        Write(item, each, views[each.url].connectors.get(connector_name(item)), item not in undeployed)
        for item, each in sorted(connectors.items())
        if not views[each.url].problem
    ]


def granted_connectors(request: ClaimRequest, wanted: Mapping[ObjectKey, object]) -> dict[ObjectKey, Connector]:
    """The connectors that are wanted just as they are declared. A stuck tenant's are wanted as they were before."""
    return {item: each for item, each in request.connectors.items() if each.url and wanted.get(item) == each.state}


def removals(settlement: Settlement, request: ClaimRequest) -> Iterator[Removal]:
    if not settlement.unwanted_connectors:
        return
    records = (*settlement.others, settlement.record)
    wanted = {item: state for each in records for item, state in of_kind(each.wanted, Kind.CONNECTOR).items()}
    locations = {location(*each) for each in wanted.items()}
    urls = {split_pair(item)[0]: url_of(state) for item, state in wanted.items()}
    for item, state in settlement.unwanted_connectors.items():
        url = urls.get(split_pair(item)[0], url_of(state))
        if location(item, state) in locations:
            yield Removal(item, state.tenant, url, "lives-on")
        elif item in request.connectors and settlement.record.wanted:
            yield Removal(item, state.tenant, url, "by-hand")
        else:
            yield Removal(item, state.tenant, url, "delete" if url in request.connect_urls else "not-allowed")


def _subject(item: ObjectKey) -> str:
    return f"connector {connector_name(item)}"


def removal_changes(removal: Removal) -> Iterator[Change]:
    effect = {
        "delete": "Connector deleted. Its offsets stay, under this name",
        "by-hand": "No longer deployed from here, and stays on its worker",
        "not-allowed": "Stays on its worker, whose address is no longer in `connect_urls`",
    }.get(removal.fate)
    if effect:
        yield Change(removal.tenant, _subject(removal.item), effect, destructive=removal.fate == "delete")


def waiting_change(item: ObjectKey, wanted: Connector, is_new: bool) -> Change:
    """The line for a connector whose worker is away. It has no values, since only a worker says which are secret."""
    effect = f"Connector {'created' if is_new else 'changed'} by the first apply that its worker answers"
    return Change(wanted.tenant, _subject(item), effect, after=wanted.config[CLASS])


def write_changes(write: Write, validation: Validation) -> Iterator[Change]:
    wanted, live, subject = write.wanted, write.live, _subject(write.item)
    if not live:
        effect = "Connector created, paused" if wanted.paused else "Connector created"
        yield Change(wanted.tenant, subject, effect, after=wanted.config[CLASS])
        return
    if not write.is_ours:
        yield Change(wanted.tenant, subject, "Connector taken over, with its offsets")
    if live.has_other_state(wanted):
        yield Change(wanted.tenant, subject, "Connector paused" if wanted.paused else "Connector resumed")
    for key in live.changed_keys(wanted):
        before, after = live.config.get(key, ""), wanted.config.get(key, "")
        # The worker was asked only about the keys that stay.
        is_hidden = key not in wanted.config or shows_secret(key, before, key in validation.secret_keys)
        is_hidden |= has_reference(after) and not has_reference(before)
        before = _HIDDEN if before and is_hidden else before
        yield Change(wanted.tenant, f"{subject}: {key}", "Setting changed", before, after)
