"""A run on a Kafka cluster: the claim protocol, and the steps at which connectors and secrets join it."""

import datetime
import functools
from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec.structs import replace

from kafka_tenancy.changes.impact import Impact
from kafka_tenancy.changes.overrides import override_notes
from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.claims import records
from kafka_tenancy.claims.overrides import Overrides
from kafka_tenancy.claims.progress import Progress
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.claims.run import Locate, Run
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.claims.standing import Standing
from kafka_tenancy.claims.verdict import Verdict
from kafka_tenancy.cluster import ledger_topic, users
from kafka_tenancy.cluster.failures import ClusterError, TransientError
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.cluster.live import LiveCluster
from kafka_tenancy.cluster.reassignments import Reassigner
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.deployment.connectors import Connectors, Work
from kafka_tenancy.deployment.delivery import Delivery
from kafka_tenancy.deployment.delivery_schedule import DeliverySchedule, has_secrets
from kafka_tenancy.deployment.evidence import with_evidence
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.claims import FORMAT, ClaimRequest, Moves, PriorClaim, Record
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, name_of, of_kind, split_pair
from kafka_tenancy.model.passwords import derive_password
from kafka_tenancy.model.phrases import some, visible


class Deployment(Run):
    """It connects at once, or raises ClusterError. Whoever makes one closes its `session`."""

    def __init__(self, connection: Connection, report: Callable[[str], None], locate: Locate | None = None) -> None:
        self.session = Session(connection)
        self.ledger = Ledger(self.session)
        self.cluster = LiveCluster(self.session, self.ledger)
        super().__init__(self.ledger, self.cluster, report, locate=locate)
        self._moves: Mapping[str, Moves] | None = None
        self._prefetched: set[str] = set()
        self._connectors = Connectors(self.session.cluster_id, report)
        self._dropped: ClaimRequest | None = None
        self._warn_once = functools.cache(lambda text: report(f"warning: {text}"))
        put, salt = self._claims.put, self.cluster.password_salt
        self.delivery = Delivery(self.cluster, put, self._warn_once, self.retired)
        self._secrets = DeliverySchedule(self.ledger, salt, put, self.progress, self.delivery)

    def records(self) -> dict[str, Record]:
        return self.ledger.records()

    def retired(self, states: ObjectStates) -> Collection[ObjectKey]:
        """The credentials whose passwords `suspend` has retired."""
        return self.ledger.overrides().retired_among(states)

    def _override_notes(self, verdict: Verdict, current: Overrides) -> list[str]:
        now = datetime.datetime.now(datetime.UTC)
        return list(override_notes(current, verdict.standing.record, verdict.granted, now))

    def require_cluster(self, cluster_id: str) -> None:
        connection = self.session.connection
        if cluster_id not in (self.session.cluster_id, *connection.former_cluster_ids):
            lineage = ", ".join([*connection.former_cluster_ids, cluster_id])
            raise TenancyError(
                f"This stack belongs to cluster {cluster_id}, but {connection.bootstrap_servers} is "
                f"cluster {self.session.cluster_id}. Point it back, or use a new stack for the other cluster. If the "
                f"first was lost and this one takes its place, set `rebuilt_from: {lineage}` under `cluster`, "
                "then run `pulumi up`."
            )

    def _abide_by(self, progress: Progress, verdict: Verdict, refusals: Sequence[Refusal]) -> Verdict:
        if not progress.taken:
            ledger_topic.require_room(self.session, verdict)
        return super()._abide_by(progress, verdict, refusals)

    def impact(self, request: ClaimRequest) -> Impact:
        """All that an apply would do. Unlike `review`, it tells of a missing consent or a stuck tenant, and goes on."""
        self.cluster.prefetch(request.wanted)
        verdict = self.verdict(request if request.is_preview else replace(request, is_preview=True))
        record, granted = verdict.standing.record, verdict.granted
        live = self.cluster.snapshot.surroundings(records.returning(record, granted) | record.held | granted.wanted)
        projected = ProjectedState(record, granted, verdict.standing.others, live)
        changes, warnings = self._connectors.preview(verdict)
        changes += self._secrets.preview(verdict)
        current = self.ledger.overrides()
        notes = [*self._override_notes(verdict, current), *verdict.notes, *warnings]
        impact = Impact.of(projected, verdict.consents, notes)
        impact = with_evidence(impact, self.session, self.cluster, projected, current)
        return replace(impact, changes=sorted([*impact.changes, *changes]), stuck=verdict.stuck)

    def salt_ahead(self, request: ClaimRequest) -> None:
        """Salting hundreds of passwords takes seconds, so a first apply starts on them before its claim is judged."""
        if request.is_preview or self.progress.of(request).prior or not (seed := self.cluster.password_seed):
            return
        passwords = {
            split_pair(item): derive_password(seed, self.cluster.password_salt, split_pair(item)[0], int(state.value))
            for item, state in of_kind(request.wanted, Kind.CREDENTIAL).items()
            if state.source == "generated"
        }
        users.salt_ahead(self.session, passwords)

    def review(self, request: ClaimRequest) -> None:
        """Pulumi's own preview shows only that the claim changes, so connectors and secrets are told here."""
        is_reviewed = self.progress.of(request).is_reviewed
        super().review(request)
        if not is_reviewed and (verdict := self.progress.of(request).verdict):
            for note in self._override_notes(verdict, self.ledger.overrides()):
                self._report(note)
            changes, warnings = self._connectors.preview(verdict)
            for each in changes:
                values = " -> ".join(filter(None, (each.before, each.after)))
                self._connectors.tell([visible(f"{each.subject}: {each.effect}" + f" ({values})" * bool(values))])
            self._connectors.tell(warnings)
            secrets = sorted(self._secrets.preview(verdict))
            for effect in sorted({each.effect for each in secrets}):
                # `pulumi up` prints this beside its errors, where "Written" would pass for the outcome.
                self._report(f"To be {effect.lower()}: {some([s.subject for s in secrets if s.effect == effect])}")

    def connector_work(self, request: ClaimRequest) -> Work | None:
        """How the workers differ from a request that the ledger has already. None if it holds no connector."""
        record, others = records.own_and_others(self.records(), request.claimant.key)
        if not (record and of_kind(record.held, Kind.CONNECTOR)):
            return None
        return self._connectors.work(Settlement(record, others), request)

    def _connector_refusals(self, standing: Standing) -> Sequence[Refusal]:
        return self._connectors.refusals(standing)

    def _apply_connectors(self, settlement: Settlement) -> Record:
        record = settlement.record
        progress = self.progress.get(record.claimant.key)
        # Without the program it is not known what is still declared, which only matters while the claim goes on.
        request = progress.request if progress else None if record.wanted else self._dropped
        if not request:
            return record
        frozen = (
            record.wanted if self.progress.is_targeted else self.progress.unapplied(record.claimant.key, record.held)
        )
        record, rejected = self._connectors.apply(settlement, request, frozen, self._claims.put)
        if rejected and progress:
            return self._note_stuck(progress, rejected)
        self._connectors.tell([f"warning: {each.message}" for each in rejected])
        return record

    def delete_connectors(self, key: str, urls: dict[str, str]) -> None:
        """Delete the connectors of a claim that is about to go, ahead of all that other claims remove."""
        with self._lock:
            record, others = records.own_and_others(self.records(), key)
            if record and not self.progress.of_resource(record.claimant):
                request = ClaimRequest(format=FORMAT, claimant=record.claimant, wanted={}, connect_urls=urls)
                closing = Settlement(records.closing(record, let_go=False), others)
                if gone := self._connectors.delete(closing, request):
                    self._claims.put(replace(record, undeployed=record.undeployed | gone))

    def secrets_due(self, request: ClaimRequest, or_unknown: bool = False) -> str | None:
        return self._secrets.due(request, or_unknown)

    def take(self, request: ClaimRequest) -> PriorClaim:
        self._secrets.before_claim(request)
        claim = super().take(request)
        with self._lock:
            if not ((progress := self.progress.of(request)).prior or progress.resources_to_come):
                self._secrets.deliver_rest(progress, before_resources=True)
        return claim

    def _after_writes(self, progress: Progress, record: Record) -> Record:
        return self._secrets.after_writes(progress, record)

    def _after_first_claim(self, progress: Progress) -> str | None:
        self._secrets.deliver_rest(progress)
        return self.delivery.failure(progress.request.claimant.key)

    def apply(
        self,
        key: str,
        states: ObjectStates,
        supplied: Mapping[str, str] | None = None,
        rewrite: Collection[ObjectKey] = (),
    ) -> None:
        progress = self.progress.get(key)
        before = set(progress.written & states.keys()) if progress else set()
        super().apply(key, states, supplied, rewrite)
        if not progress:
            if any(note.credential in rewrite for note in self.claimed(key, states).secrets.values()):
                self._warn_once("The secret store has old passwords until a `pulumi up` that includes the claim.")
            return
        written, secrets = (progress.written & states.keys()) - before, progress.request.secrets.values()
        if not progress.resources_to_come and any(each.credential in written for each in secrets):
            with self._lock:
                self._secrets.after_resource(progress, written)

    def drop(self, prior: PriorClaim, is_destroy: bool = False) -> None:
        with self._lock:
            self._dropped = prior.request
            taken = (each for each in self.progress.values() if each.taken)
            successor = next((each for each in taken if each.prior and each.prior.id == prior.id), None)
            if successor and has_secrets(successor):
                self._secrets.around_old_copy(successor, prior, super().drop)
                return
            super().drop(prior, is_destroy)
            if not successor:
                self._secrets.after_last_copy(prior)

    def live(self, key: str, states: ObjectStates) -> ObjectStates:
        """One resource's objects as they are. All topics of its claim are read together."""
        if of_kind(states, Kind.TOPIC):
            with self._lock:
                if key not in self._prefetched and (record := self.ledger.records().get(key)):
                    self.cluster.prefetch(record.wanted)
                self._prefetched.add(key)
        live = self.cluster.snapshot.live(states)
        # Until its throttle is lifted, a change of replication factor counts as not made.
        for name, before in self._unfinished(key, states).items():
            if (item := topic_key(name)) in live:
                live[item] = replace(live[item], replication_factor=before)
        return live

    def _unfinished(self, key: str, states: ObjectStates) -> dict[str, int]:
        if self._moves is None and of_kind(states, Kind.TOPIC):
            self._moves = self.ledger.moves()
        moves = (self._moves or {}).get(key)
        topics = moves.topics if moves else {}
        return {name: was for name, was in topics.items() if topic_key(name) in states}

    def reassign(self, key: str, states: ObjectStates, rate: int) -> None:
        """Bring one resource's topics to their replication factors."""
        unapplied, created = (
            self.progress.unapplied(key, states),
            self.progress[key].created if key in self.progress else (),
        )
        shapes = {
            item: state
            for item, state in of_kind(states, Kind.TOPIC).items()
            if item not in unapplied and item not in created
        }
        misfits = {
            item: factor
            for item, state in self.live(key, shapes).items()
            if (factor := shapes[item].replication_factor) and factor != state.replication_factor
        }
        if not (misfits or self._unfinished(key, shapes)):
            return
        try:
            factors = {name_of(item): factor for item, factor in misfits.items()}
            Reassigner(self.session, self.ledger, key, self._report).change(factors, rate)
        except ClusterError as error:
            if isinstance(error, TransientError) or not misfits:
                raise
            self.set_aside(key, [Refusal(str(error), shapes[item].tenant, item, False) for item in misfits])
