"""One run's work on the connectors that its claims hold: what is refused, what would change, and the change itself."""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from kafka_tenancy.changes.connectors import (
    Removal,
    Write,
    granted_connectors,
    removal_changes,
    removals,
    waiting_change,
    write_changes,
    writes,
)
from kafka_tenancy.changes.impact.objects import Change
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.claims.standing import Standing
from kafka_tenancy.claims.verdict import Verdict
from kafka_tenancy.deployment.workers import RejectedError, Workers, in_parallel
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.connectors import Connector, Validation, WorkerView, connector_name
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.model.phrases import some


@dataclass(frozen=True)
class Work:
    """A claim's connectors beside their workers."""

    connectors: dict[ObjectKey, Connector]
    writes: list[Write]
    removals: list[Removal]
    views: Mapping[str, WorkerView]

    @property
    def due(self) -> list[ObjectKey]:
        """What an apply would change now."""
        possible = (each for each in self.removals if each.fate != "delete" or not self.views[each.url].problem)
        return [*(each.item for each in self.writes if each.is_due), *(each.item for each in possible)]

    @property
    def reason(self) -> str | None:
        """Why the stack needs an apply, or may need one."""
        unread = sorted(url for url, view in self.views.items() if view.problem)
        due = (f"connector {connector_name(item)} is not as declared on its worker" for item in self.due)
        return next(due, f"its connectors wait for the worker at {unread[0]}" if unread else None)


@dataclass
class ConnectorOutcome:
    """What an apply has done on the workers."""

    absent: set[ObjectKey] = field(default_factory=set)
    """The connectors that are known not to be on a worker as ours."""
    rejected: list[Refusal] = field(default_factory=list)


def _warnings(views: Mapping[str, WorkerView]) -> list[str]:
    rest = "Its connectors are neither checked nor changed until a `pulumi up` reaches it."
    return sorted(f"warning: {view.problem} {rest}" for view in views.values() if view.problem)


def _refusal(item: ObjectKey, connector: Connector, text: str) -> Refusal:
    message = f"connector {connector_name(item)} {text}"
    return Refusal(message, connector.tenant, item, whole_tenant=False, place=str(connector.place or ""))


class Connectors:
    """Compares a claim's connectors with their workers, and changes them there."""

    def __init__(self, cluster_id: str, report: Callable[[str], None]) -> None:
        self._workers = Workers(cluster_id)
        self._report_once = functools.cache(report)

    def tell(self, lines: Collection[str]) -> None:
        for line in lines:
            self._report_once(line)

    def work(self, settlement: Settlement, request: ClaimRequest, frozen: Collection[ObjectKey] = ()) -> Work:
        record = settlement.record
        granted = granted_connectors(request, record.wanted) if request.connectors else {}
        connectors = {item: each for item, each in granted.items() if item not in frozen}
        leaving = list(removals(settlement, request))
        self._workers.allow(request.connect_urls)
        urls = [*(each.url for each in connectors.values()), *(each.url for each in leaving if each.fate == "delete")]
        views = self._workers.views(urls)
        return Work(connectors, writes(connectors, record.undeployed, views), leaving, views)

    def _objections(self, write: Write, request: ClaimRequest) -> Iterator[Refusal]:
        item, wanted = write.item, write.wanted
        if write.is_foreign and item not in request.adopt:
            key = f"`adopt: true` on {wanted.tenant}" if request.claimant.is_catalog else "`adopt=True` on the resource"
            yield _refusal(item, wanted, f"exists, and is not this stack's. To take it over, set {key}.")
        elif write.changes_config and (validation := self._workers.validation(wanted)):
            yield from (_refusal(item, wanted, f"is refused by its worker: {each}.") for each in validation.errors)

    def refusals(self, standing: Standing) -> list[Refusal]:
        request = standing.request
        if not (connectors := granted_connectors(request, request.wanted)):
            return []
        self._workers.allow(request.connect_urls)
        views = self._workers.views(each.url for each in connectors.values())
        pending = writes(connectors, standing.undeployed, views)

        def of_worker(url: str) -> list[Refusal]:
            return [each for write in pending if write.wanted.url == url for each in self._objections(write, request)]

        found = [each for refusals in in_parallel(of_worker, views).values() for each in refusals]
        views = self._workers.views(views)
        # A preview may lack the deployer's login for a worker, so there it is only a warning.
        for item, each in () if request.is_preview else connectors.items():
            is_news = item in standing.undeployed or standing.record.held.get(item) != each.state
            if is_news and views[each.url].is_lasting:
                found.append(_refusal(item, each, f"cannot be deployed. {views[each.url].problem}"))
        return found

    def preview(self, verdict: Verdict) -> tuple[list[Change], list[str]]:
        """The changes, and the warnings."""
        standing, before = verdict.standing, verdict.standing.record
        if not standing.has_connectors:
            return [], []
        settlement = Settlement(replace(verdict.projected_record, undeployed=standing.undeployed), standing.others)
        work = self.work(settlement, standing.request, verdict.holdback.frozen)
        changes: list[Change] = []
        for write in work.writes:
            validation = self._workers.validation(write.wanted) if write.changes_config else None
            changes += write_changes(write, validation or Validation())
        for item, each in work.connectors.items():
            if work.views[each.url].problem and before.held.get(item) != each.state:
                changes.append(waiting_change(item, each, item in standing.undeployed))
        for removal in work.removals:
            if removal.item in work.due or removal.item not in before.leaving:
                changes += removal_changes(removal)
        return changes, _warnings(work.views)

    def apply(
        self,
        settlement: Settlement,
        request: ClaimRequest,
        frozen: Collection[ObjectKey],
        put: Callable[[Record], Record],
    ) -> tuple[Record, list[Refusal]]:
        """Returns the record, which `put` has written if it changed, and what the workers rejected.

        It runs before the claim removes anything, and deletes before it writes. A connector that could not be deleted
        stays `leaving` while its Connect cluster is still wanted.
        """
        # Read again, since the rest of the run has taken a while.
        self._workers.forget_answers(self.work(settlement, request, frozen).views)
        work, record = self.work(settlement, request, frozen), settlement.record
        outcome = ConnectorOutcome({each.item for each in work.removals if each.fate != "delete"})
        first = {
            each.item for each in work.writes if not each.is_ours and (not each.live or each.item in request.adopt)
        }
        if first:
            # Said first, so that a run that is killed leaves no connector which the next takes for a stranger's.
            record = put(replace(record, undeployed=record.undeployed - first))
        in_parallel(lambda url: self._apply_to(url, work, request, outcome), work.views)
        if not outcome.absent <= record.undeployed:
            record = put(replace(record, undeployed=record.undeployed | outcome.absent))
        self.tell(_warnings(self._workers.views(work.views)))
        left = (settlement.unwanted_connectors.keys() & settlement.due.keys()) - outcome.absent
        if names := sorted(map(connector_name, left)):
            self.tell([f"warning: Not deleted, and no longer tracked: {some(names)}. Delete by hand what still runs."])
        self._workers.forget_answers(work.views)
        return record, outcome.rejected

    def delete(self, settlement: Settlement, request: ClaimRequest) -> set[ObjectKey]:
        """Delete the connectors of a claim that wants nothing. Returns those that are gone. `apply` gets the rest."""
        work, outcome = self.work(settlement, request), ConnectorOutcome()
        in_parallel(lambda url: self._apply_to(url, work, request, outcome), work.views)
        return outcome.absent

    def _apply_to(self, url: str, work: Work, request: ClaimRequest, outcome: ConnectorOutcome) -> None:
        # Deletions come first, so that a renamed connector never runs twice.
        for removal in (each for each in work.removals if each.url == url and each.fate == "delete"):
            try:
                if self._workers.delete(url, connector_name(removal.item)):
                    outcome.absent.add(removal.item)
                elif (view := self._workers.views([url])[url]).is_lasting:
                    raise RejectedError(view.problem.rstrip("."))
            except RejectedError as error:
                message = f"connector {connector_name(removal.item)} was not deleted: {error}."
                outcome.rejected.append(Refusal(message, removal.tenant, removal.item, whole_tenant=False))
        for write in (each for each in work.writes if each.wanted.url == url):
            refusals = list(self._objections(write, request))
            is_sent = not (refusals or self._workers.views([url])[url].problem)
            try:
                if is_sent:
                    self._workers.write(connector_name(write.item), write.wanted, write.live)
            except RejectedError as error:
                refusals.append(_refusal(write.item, write.wanted, f"is refused by its worker: {error}."))
            if write.is_due and (view := self._workers.views([url])[url]).is_lasting:
                refusals.append(_refusal(write.item, write.wanted, f"cannot be deployed. {view.problem}"))
            outcome.rejected += refusals
            if not write.is_ours and (refusals or not is_sent):
                outcome.absent.add(write.item)
