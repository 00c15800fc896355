"""One Pulumi run's work on one cluster: the calls of its claims and resources, and what they share."""

import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec.structs import replace

from kafka_tenancy.claims.dropping import drop_copy
from kafka_tenancy.claims.interfaces import ClusterView, Ledger
from kafka_tenancy.claims.progress import Progress, RunProgress
from kafka_tenancy.claims.protocol import Claims
from kafka_tenancy.claims.records import own_and_others
from kafka_tenancy.claims.refusals import Refusal, RefusedError, stuck_report
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.claims.standing import Standing
from kafka_tenancy.claims.verdict import Verdict, judge
from kafka_tenancy.claims.writing import Writer
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.model.claims import FORMAT, ClaimRequest, PriorClaim, Record
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, of_kind

Locate = Callable[[ClaimRequest, Mapping[str, Record]], Mapping[ObjectKey, Place]]
"""Gives the file and line of each object. It is asked only when something is refused."""


class Run:
    """Claims are named by their keys. Each method is safe to repeat, and threads may share the object.

    The first four methods do nothing here. `Deployment` fills them in, to reach Connect workers and secret stores.
    """

    def __init__(
        self,
        ledger: Ledger,
        cluster: ClusterView,
        report: Callable[[str], None],
        pause: Callable[[float], None] = time.sleep,
        locate: Locate | None = None,
    ) -> None:
        self._ledger, self._cluster, self._report = ledger, cluster, report
        self._locate = locate
        self._claims = Claims(ledger, cluster, pause, self._apply_connectors)
        self.progress = RunProgress()
        self._records: dict[str, Record] = {}
        # Claims of one program may hold the same binding, so they must see each other's steps whole.
        self._lock = threading.RLock()

    def _connector_refusals(self, standing: Standing) -> Sequence[Refusal]:
        """What the workers would refuse of the request."""
        return ()

    def _apply_connectors(self, settlement: Settlement) -> Record:
        """Runs before a claim removes anything. Returns the claim's record as it is afterwards."""
        return settlement.record

    def _after_writes(self, progress: Progress, record: Record) -> Record:
        """Runs once a claim has written its objects. Returns the claim's record as it is afterwards."""
        return record

    def _after_first_claim(self, progress: Progress) -> str | None:
        """Runs once the last resource has settled a first claim. Returns what the run is to fail with."""
        return None

    def resume(self, request: ClaimRequest, prior: PriorClaim | None, is_rebuilt: bool = False) -> bool:
        """Take up a claim from Pulumi's state. Returns whether the ledger agrees, with nothing left to do."""
        progress = self.progress.of(request)
        progress.prior, progress.reads_state = prior or progress.prior, True
        if not prior:
            return False
        key = prior.request.claimant.key
        record = self._ledger.records().get(key)
        is_current = record and (record.id, record.wanted) == (prior.id, prior.request.wanted)
        progress.was_interrupted = is_rebuilt or not (record and is_current and record.settled and not record.stuck)
        if progress.was_interrupted or not record:
            return False
        return self.is_at_rest(key) and record.awaited <= request.wanted_elsewhere

    def is_at_rest(self, key: str) -> bool:
        """Whether the ledger has the claim, with nothing proposed, stuck or due for removal."""
        record, others = own_and_others(self._ledger.records(), key)
        if not record or not record.settled or record.proposed or record.stuck or record.removing:
            return False
        return not (self._ledger.ends_in_late_write(key) or Settlement(record, others).due)

    def _placed(self, request: ClaimRequest, refusals: Sequence[Refusal]) -> list[Refusal]:
        if not (self._locate and any(each.item and not each.place for each in refusals)):
            return list(refusals)
        places = self._locate(request, self._ledger.records())
        return [
            each._replace(place=str(places[each.item]))
            if each.item and each.item in places and not each.place
            else each
            for each in refusals
        ]

    def verdict(self, request: ClaimRequest, ledger: Mapping[str, Record] | None = None) -> Verdict:
        """Raises RefusedError for what stops the whole request. Writes nothing."""
        progress = self.progress.of(request)
        standing = Standing(
            request, progress.prior, self._ledger.records() if ledger is None else ledger, progress.reads_state
        )
        if progress.verdict and progress.verdict.standing == standing:
            return progress.verdict
        try:
            verdict = judge(standing, self._cluster, progress.holds_back, self._connector_refusals(standing))
        except RefusedError as error:
            raise RefusedError(self._placed(request, error.refusals)) from None
        return self._abide_by(progress, verdict, verdict.refusals)

    def _abide_by(self, progress: Progress, verdict: Verdict, refusals: Sequence[Refusal]) -> Verdict:
        if refusals:
            verdict = Verdict(verdict.standing, self._cluster, self._placed(progress.request, refusals))
        progress.verdict, progress.stuck = verdict, list(verdict.stuck)
        return verdict

    def review(self, request: ClaimRequest) -> None:
        """Raise if the request is refused, or in a preview if it gets a tenant stuck. Writes nothing."""
        if (progress := self.progress.of(request)).is_reviewed:
            return
        verdict = self.verdict(request)
        pairs = zip(verdict.refusals, verdict.stuck, strict=True)
        if request.is_preview and (new := [refusal for refusal, stuck in pairs if stuck.is_new]):
            raise RefusedError(new)
        verdict.require_consent()
        for note in [*verdict.notes, *(f"warning: Stuck already: {each}" for each in verdict.stuck if not each.is_new)]:
            self._report(note)
        progress.is_reviewed = True

    def take(self, request: ClaimRequest) -> PriorClaim:
        """Record the claim, and for a catalog write its objects. Returns what Pulumi's state is to keep."""
        with self._lock:
            progress = self.progress.of(request)
            progress.reads_state = True
            verdict, record = self._claims.take(lambda ledger: self.verdict(request, ledger))
            progress.taken, progress.unwritten = record, set(record.unconfirmed)
            # After a lost ledger, others may be removing what this stack has held all along.
            self._claims.await_removals(
                record, record.wanted.keys() if progress.was_interrupted else record.unconfirmed
            )
            if progress.holds_back and (rejected := self._write_all(progress, verdict, record)):
                # Not judged anew, since what was just written would now look like someone else's.
                first, verdict = verdict, self._abide_by(progress, verdict, [*verdict.refusals, *rejected])
                record = self._claims.commit(verdict, first, record.revision, record.id)
            record = self._after_writes(progress, record)
            if (not progress.prior or progress.changes_key) and not progress.resources_to_come:
                record = self._settle_first(progress, record)
            progress.taken = self._records[request.claimant.key] = record
            return PriorClaim(record.id, verdict.granted.stored, record.origins, record.revision, record.rotations)

    def _write_all(self, progress: Progress, verdict: Verdict, record: Record) -> list[Refusal]:
        writer, was_held = Writer(self._cluster, progress, record), bool(verdict.standing.record.held)
        if progress.prior or was_held or verdict.refusals or not progress.request.resource_count:
            return writer.write_all(with_drift=progress.was_interrupted or (was_held and not progress.prior))
        # Brokers take long to open many new partitions, and Pulumi can create the resources meanwhile.
        with self._cluster.deferred_checks() as progress.checks:
            rejected = writer.write_all(with_drift=False)
        if rejected:
            progress.check_writes()
        else:
            progress.resources_to_come = progress.request.resource_count
            progress.created = of_kind(record.wanted, Kind.TOPIC).keys() - verdict.adoption.live.keys()
        return rejected

    def resource_created(self, key: str) -> None:
        """The last resource of a first claim waits until the brokers show its writes, and settles it."""
        with self._lock:
            if (progress := self.progress.get(key)) and progress.taken and progress.resources_to_come:
                progress.resources_to_come -= 1
                if not progress.resources_to_come:
                    progress.check_writes()
                    progress.taken = self._records[key] = self._settle_first(progress, progress.taken)
                    failures = [progress.stuck and stuck_report(progress.stuck), self._after_first_claim(progress)]
                    if any(failures):
                        raise TenancyError("\n".join(each for each in failures if each))

    def _settle_first(self, progress: Progress, record: Record) -> Record:
        """No old copy is there to settle a first claim. Removals wait for the next run if writes are still to come."""
        awaits_password = any(record.held[item].source == "supplied" for item in record.unconfirmed)
        if record.leaving and (awaits_password or not progress.holds_back):
            return record
        return self._claims.settle(record)

    def claimed(self, key: str, states: ObjectStates) -> Record:
        """The record that covers these objects. Nothing is written that the ledger could not remove later."""
        if key not in self._records:
            self._records = self._ledger.records() | self._records
        record, frozen = self._records.get(key), self.progress.frozen(key)
        for item, state in of_kind(states, *ON_CLUSTER).items():
            held = record and item not in record.leaving and record.held.get(item)
            if item not in frozen and (not held or replace(held, tenant=state.tenant) != state):
                raise TenancyError(
                    f"{item} differs from what the stack's claim has. Run `pulumi up` without --target, or "
                    "target the Claim resource too. ignore_changes is not supported."
                )
        if not record:
            raise TenancyError("The ledger has no claim for this resource. Run `pulumi up` without --target.")
        return record

    def apply(
        self,
        key: str,
        states: ObjectStates,
        supplied: Mapping[str, str] | None = None,
        rewrite: Collection[ObjectKey] = (),
    ) -> None:
        """Write what one resource still lacks. `rewrite` names passwords, since a cluster cannot show those."""
        record, frozen = self.claimed(key, states), self.progress.unapplied(key, states)
        progress = self.progress.get(key) or Progress(
            ClaimRequest(format=FORMAT, claimant=record.claimant, wanted={}), self.progress.is_targeted
        )
        states = {item: state for item, state in of_kind(states, *ON_CLUSTER).items() if item not in frozen}
        if left := {item: state for item, state in states.items() if item not in progress.written}:
            due = left.keys() & (progress.unwritten | record.unconfirmed | set(rewrite))
            due.update(self._cluster.drifted(states) if len(due) < len(left) else ())
            writer = Writer(self._cluster, progress, record)
            self.set_aside(key, writer.write(states, due & left.keys(), supplied or {}))

    def set_aside(self, key: str, refusals: Sequence[Refusal]) -> None:
        """Note that a resource failed. The run goes on if an old copy of the claim is there to fail it at the end."""
        if not refusals:
            return
        progress = self.progress.get(key)
        if not (progress and progress.holds_back):
            raise TenancyError("\n".join(each.message for each in refusals))
        with self._lock:
            record = self._note_stuck(progress, refusals)
            if not self.progress.has_old_copy(key):
                # Pulumi starts nothing more after this error, so the other tenants' repairs are made now.
                if rejected := Writer(self._cluster, progress, record).write_all(with_drift=True):
                    self._note_stuck(progress, rejected)
                raise TenancyError(stuck_report(progress.stuck))

    def _note_stuck(self, progress: Progress, refusals: Sequence[Refusal]) -> Record:
        progress.stuck += [each.stuck() for each in self._placed(progress.request, refusals)]
        record = self._ledger.records()[progress.request.claimant.key]
        return self._claims.put(replace(record, stuck=list(progress.stuck)))

    def retire_passwords(self, key: str, marks: Mapping[str, str]) -> None:
        """Note, by user, the mark of a supplied password that is about to be replaced."""
        with self._lock:
            if marks:
                record = self._ledger.records()[key]
                known = record.retired_passwords
                more = {user: sorted({*known.get(user, ()), mark}) for user, mark in marks.items()}
                self._claims.put(replace(record, retired_passwords=known | more))

    def drop(self, prior: PriorClaim, is_destroy: bool = False) -> None:
        """Pulumi deletes a copy of the claim: an old one after a change, or the current one for good."""
        with self._lock:
            drop_copy(self._claims, self._ledger, prior, self.progress.of_resource(prior.request.claimant), is_destroy)
