"""The steps by which a claim is taken, settled and given up, each of which survives a kill and a race.

Any change in what is wanted replaces the claim's Pulumi resource, and so does a mismatch with the ledger.

1. Propose. The new copy writes what it newly asks for, then reads the ledger to its end. If another stack has asked
   for the same meanwhile, it withdraws and tries again after a random pause.
2. Commit. It records, under a fresh id, what was held plus what is wanted, so a run that dies later has lost track of
   nothing. It waits for another claim that has begun to remove a new object, or after an interrupted run or a lost
   ledger, any wanted one.
3. Write (`run.py`). Under `--target` the resources do that, unless the targets are all that changes. A first claim
   returns once the controller has its writes, so that Pulumi creates the resources while the brokers open partitions.
   The last resource then waits for the brokers, and settles it. After an interrupted run, each resource is compared
   with the cluster even without `--refresh`, since the state may be behind.
4. Settle, when Pulumi deletes the old copy. Once the new objects exist, what is held and that no claim wants is
   removed, or retained if it is a topic that is not `deletable`. If the copy's id is still the ledger's, as in
   `destroy`, nothing is wanted. `destroy` fails if the ledger is ahead of the state, and leaves a first claim that the
   state never got.
"""

import datetime
import random
from collections.abc import Callable, Sequence, Set

from msgspec.structs import replace

from kafka_tenancy.claims import history, records
from kafka_tenancy.claims.interfaces import ClusterView, Ledger
from kafka_tenancy.claims.refusals import Refusal, RefusedError
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.claims.standing import Standing, next_id
from kafka_tenancy.claims.verdict import Verdict
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import RELEASED, Record, Retained
from kafka_tenancy.model.objects import Kind, ObjectKey, names_of_kind, of_kind
from kafka_tenancy.model.passwords import NO_SEED

_ATTEMPTS = 5
_REMOVAL_SECONDS = 120
"""Longer than a live run retries a call, so a removal that is not over by then was killed."""


class OvertakenError(TenancyError):
    """Another writer changed the claim's record between our read and our write."""

    def __init__(self, key: str) -> None:
        super().__init__(
            f"Something else has just written the ledger's record {key}: a run that was killed, or a second stack "
            "with the same owner id and name. Run again."
        )


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


class Claims:
    """Writes a claim's record through each step of the protocol, and removes what the claim gives up."""

    def __init__(
        self,
        ledger: Ledger,
        cluster: ClusterView,
        pause: Callable[[float], None],
        apply_connectors: Callable[[Settlement], Record] = lambda settlement: settlement.record,
    ) -> None:
        self._ledger, self._cluster, self._pause = ledger, cluster, pause
        self._apply_connectors = apply_connectors
        self._seen: dict[str, Record] = {}
        """The ledger as of the last write."""

    def put(self, record: Record) -> Record:
        """Write the next revision of a record, and read it back: of two writes of one revision, the first counts."""
        record, key = replace(record, revision=record.revision + 1), record.claimant.key
        self._ledger.put(key, record)
        self._seen = self._ledger.records()
        if self._seen.get(key) != record:
            raise OvertakenError(key)
        return record

    def take(self, judge: Callable[[dict[str, Record]], Verdict]) -> tuple[Verdict, Record]:
        """Propose, look again, and commit if nobody proposed the same meanwhile."""
        for attempt in range(1, _ATTEMPTS + 1):
            if attempt > 1:
                # Compaction forgets who wrote first, so both sides of a race withdraw, and chance picks one.
                self._pause(random.uniform(0, 0.5) * attempt)
            try:
                return self._try_to_take(self._ledger.records(), judge, attempt == _ATTEMPTS)
            except (OvertakenError, _RaceError) as error:
                last = error
        raise last

    def _try_to_take(
        self, ledger: dict[str, Record], judge: Callable[[dict[str, Record]], Verdict], is_last: bool
    ) -> tuple[Verdict, Record]:
        may_be_race = not is_last and any(record.proposed for record in ledger.values())
        try:
            verdict = judge(ledger)
        except RefusedError as error:
            raise (_RaceError(error.refusals) if may_be_race else error) from None
        if verdict.refusals and may_be_race:
            raise _RaceError(verdict.refusals)
        verdict.require_consent()
        if "" in verdict.passwords.origins.values():
            raise RefusedError([Refusal(NO_SEED)])
        standing = verdict.standing
        proposal = self.put(records.proposed(standing.stored, verdict.granted))
        later = Standing(standing.request, standing.prior, self._seen)
        if later.others != standing.others and (found := verdict.conflicts_in(later)):
            self.put(replace(proposal, proposed={}))
            raise _RaceError(found)
        return verdict, self.commit(verdict, verdict, proposal.revision, next_id(standing.prior))

    def commit(self, verdict: Verdict, first: Verdict, revision: int, claim_id: str) -> Record:
        """Hold what the verdict grants. `revision` is that of the record which this one follows.

        `first` is the verdict from before any write, which granted more if the brokers have rejected some since.
        """
        standing, request, passwords = verdict.standing, verdict.granted, first.passwords
        prior, frozen = standing.prior, verdict.holdback.frozen
        origins = {item: origin for item, origin in passwords.origins.items() if item not in frozen}
        trimmed, pages = history.paged(standing.record)
        for page in pages:
            self._ledger.put(page.claimant.key, page)
        record = records.committed(trimmed, request, claim_id, origins, _now())
        declared = {item: state for item, state in of_kind(request.wanted, Kind.TOPIC).items() if item not in frozen}
        return self.put(
            replace(
                record,
                retained=record.retained + _given_back(first, record),
                former_keys=standing.former_keys,
                # Revisions go on rising after a lost ledger, so that a state can tell a record that is behind it.
                revision=max(revision, prior.revision if prior else 0),
                replaced=record.replaced | {prior.id} if prior else frozenset(),
                overruled=records.overruled(record, declared, standing.others),
                stuck=verdict.stuck,
                held_back=verdict.holdback.held_back,
                rotations=passwords.rotations,
                undeployed=standing.undeployed.intersection(record.held),
            )
        )

    def await_removals(self, record: Record, items: Set[ObjectKey]) -> None:
        """A claim that began to remove one of these before our commit cannot know that we want it."""
        ours, ledger = record.claimant, self._seen
        for _ in range(_REMOVAL_SECONDS):
            others = (each for each in ledger.values() if each.removing and not each.leaving.isdisjoint(items))
            if all((each.claimant.owner, each.claimant.stack) == (ours.owner, ours.stack) for each in others):
                return
            self._pause(1)
            ledger = self._ledger.records()

    def close(self, record: Record, let_go: bool) -> None:
        # Said first, so that of two stacks that give up a shared object together, one removes it.
        self.settle(self.put(records.closing(record, let_go)))

    def release(self, key: str, remove: bool) -> None:
        """Give up the claim of a stack that is gone. Its topics stay in either case."""
        self.settle(self.put(replace(records.orphaned(self._ledger.records()[key], remove), id=RELEASED)))

    def settle(self, record: Record, dropped: str = "") -> Record:
        """Remove what is due. `dropped` is the id of the old copy that goes with this step."""
        if of_kind(record.held, Kind.CONNECTOR):
            before, record = record, self._settle_connectors(record)
            # The old copy fails the run for a connector that was rejected, and so stays in Pulumi's state.
            dropped = dropped if record.stuck == before.stuck else ""
        ledger = self._ledger.records() if record.leaving or record.retained else {}
        settlement = Settlement(record, _others(ledger, record))
        if settlement.removals:
            waiting = self._waiting(record)
            # Said before the last look, so that a claim which commits after that look waits for the removal.
            record = self.put(replace(record, removing=True))
            settlement = Settlement(record, _others(self._seen, record), waiting)
            self._cluster.remove(settlement.removals)
        if not (settlement.due or not record.settled or record.removing or dropped in record.replaced):
            return record
        settled = settlement.settled(self._existing_topics(settlement), _now())
        return self.put(replace(settled, replaced=record.replaced - {dropped}))

    def _settle_connectors(self, record: Record) -> Record:
        """Connectors change once their new access is there, and while they still have their old."""
        settlement = Settlement(record, _others(self._ledger.records(), record))
        waiting = self._waiting(record) if settlement.unwanted_connectors else set()
        return self._apply_connectors(Settlement(record, settlement.others, waiting))

    def _existing_topics(self, settlement: Settlement) -> set[str]:
        if not (settlement.record.retained or of_kind(settlement.due, Kind.TOPIC, Kind.PREFIX)):
            return set()
        # By name too, so that a topic which the deployer may not see is an error and not forgotten.
        retained = [item for entry in settlement.record.retained for item in entry.things]
        named = self._cluster.existing_topics(set(names_of_kind([*settlement.due, *retained], Kind.TOPIC)))
        return self._cluster.topic_names() | named

    def _waiting(self, record: Record) -> set[str]:
        """The stuck tenants that lack a new object. Raises if anyone else does, as after `--target`."""
        added = {item: record.held[item] for item in record.unconfirmed}
        missing = self._cluster.missing({item: added[item] for item in added.keys() - of_kind(added, Kind.SETTING)})
        stuck = {each.tenant for each in record.stuck}
        if unexplained := [item for item in missing if added[item].tenant not in stuck]:
            raise TenancyError(
                f"Nothing was removed, because {unexplained[0]} is not on the cluster yet. "
                "Run `pulumi up` again, without --target."
            )
        return {added[item].tenant for item in missing}


class _RaceError(RefusedError):
    """The claim in the way may be only a proposal, which its stack is about to withdraw."""


def _given_back(first: Verdict, record: Record) -> list[Retained]:
    """Topics that were granted and then rejected. Their last stack may have let go of them in between."""
    topics = of_kind(first.granted.wanted, Kind.TOPIC)
    existing = (topics.keys() - record.held.keys()) & first.adoption.live.keys()
    noted = {item for entry in record.retained for item in entry.things}
    ours = sorted(item for item in existing - noted if item not in first.adoption.foreign)
    return [Retained(since=_now(), things={item: topics[item]}) for item in ours]


def _others(ledger: dict[str, Record], record: Record) -> Sequence[Record]:
    return [other for key, other in ledger.items() if key != record.claimant.key]
