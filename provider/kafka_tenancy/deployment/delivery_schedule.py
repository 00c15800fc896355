"""When a run delivers each secret: after its password is on the brokers, and never ahead of a revocation."""

from collections.abc import Callable, Collection, Set

from msgspec.structs import replace

from kafka_tenancy.changes.impact.objects import Change
from kafka_tenancy.changes.secrets import SecretChanges
from kafka_tenancy.claims.interfaces import Ledger
from kafka_tenancy.claims.progress import Progress, RunProgress
from kafka_tenancy.claims.records import own_and_others
from kafka_tenancy.claims.standing import former_records
from kafka_tenancy.claims.verdict import Verdict
from kafka_tenancy.clients.secret_values import secret_values
from kafka_tenancy.deployment.delivery import Delivery
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import ClaimRequest, PriorClaim, Record
from kafka_tenancy.model.objects import ObjectKey


class DeliverySchedule:
    """A secret follows a new password at once. Other updates come before the removals, and all else after them.

    So the store never has a password before the brokers do, and new secrets, repairs and deletions delay no revocation.
    """

    def __init__(
        self, ledger: Ledger, salt: str, put: Callable[[Record], Record], progress: RunProgress, delivery: Delivery
    ) -> None:
        self._ledger, self._salt, self._put = ledger, salt, put
        self._progress, self._delivery = progress, delivery

    def _changes(self, request: ClaimRequest, record: Record | None = None) -> SecretChanges:
        stored, others = own_and_others(self._ledger.records(), key := request.claimant.key)
        record = record or stored or Record(format=request.format, claimant=request.claimant)
        return SecretChanges(
            record,
            others,
            request,
            self._salt,
            secret_values,
            self._progress.unapplied(key, record.held | request.wanted),
            {each.tenant for each in self._progress.stuck(key)},
        )

    def preview(self, verdict: Verdict) -> list[Change]:
        request, before = verdict.standing.request, verdict.standing.record
        if not (request.secrets or before.secrets):
            return []
        return list(self._changes(request, verdict.projected_record).changes())

    def due(self, request: ClaimRequest, or_unknown: bool = False) -> str | None:
        """Why a request that the ledger has already needs an apply all the same. A preview does not ask the store.

        `or_unknown` counts a store that cannot be read as a reason.
        """
        changes = self._changes(request)
        if changes.reason or request.is_preview:
            return changes.reason
        differing, problem = self._delivery.survey(changes)
        if differing:
            return f"the secret {differing[0]} differs in its store"
        if problem and not or_unknown:
            self._delivery.warn_unchecked(problem)
            return None
        return problem and f"its secrets cannot be checked: {problem}"

    def before_claim(self, request: ClaimRequest) -> None:
        if request.secrets and (record := self._ledger.records().get(request.claimant.key)):
            self._delivery.prepare(record.secrets.values())

    def after_writes(self, progress: Progress, record: Record) -> Record:
        """Take over the notes under the claim's former keys, and update the secrets of passwords that it has set."""
        for former in former_records(record, self._ledger.records()) if record.former_keys else ():
            if former.secrets:
                record = self._put(replace(record, secrets=former.secrets | record.secrets))
                self._put(replace(former, secrets={}))
        if not progress.request.secrets or progress.resources_to_come:
            return record
        changes = self._changes(progress.request, record)
        return self._delivery.write(changes, _of_logins(changes, progress.written) & changes.existing, progress.written)

    def after_resource(self, progress: Progress, written: Set[ObjectKey]) -> None:
        """Deliver the passwords that one resource has set. With no old copy to fail the run later, a failure raises."""
        key = progress.request.claimant.key
        changes, ends_later = self._changes(progress.request), self._progress.has_old_copy(key)
        due, failure = _of_logins(changes, written), self._delivery.failure(key)
        self._delivery.write(changes, due & changes.existing if ends_later else due, written)
        if not ends_later and (now := self._delivery.failure(key)) and not failure:
            raise TenancyError(now)

    def _deliverable(self, progress: Progress, changes: SecretChanges, before_resources: bool = False) -> set[str]:
        if self._progress.is_targeted:
            return _of_logins(changes, progress.written)
        # Only its Tenant resource sets a supplied password.
        supplied = {item for item, state in changes.record.held.items() if state.source == "supplied"}
        return changes.wanted.keys() - _of_logins(changes, supplied if before_resources else ())

    def deliver_rest(self, progress: Progress, before_resources: bool = False) -> None:
        if has_secrets(progress):
            changes = self._changes(progress.request)
            self._delivery.write(changes, self._deliverable(progress, changes, before_resources), progress.written)
            self._delivery.delete(self._changes(progress.request))

    def after_last_copy(self, prior: PriorClaim) -> None:
        """Delete the secrets of a claim that holds nothing any more."""
        record = self._ledger.records().get(prior.request.claimant.key)
        if record and record.secrets and not record.held:
            self._delivery.delete(self._changes(replace(prior.request, wanted={}), record))
            if failure := self._delivery.failure(record.claimant.key):
                raise TenancyError(failure)

    def around_old_copy(self, progress: Progress, prior: PriorClaim, drop: Callable[[PriorClaim], None]) -> None:
        """Update existing secrets, let `drop` make the claim's removals, then deliver the rest."""
        key, changes = progress.request.claimant.key, self._changes(progress.request)
        updates = self._deliverable(progress, changes) & changes.outdated & changes.existing
        self._delivery.write(changes, updates, progress.written)
        failures = []
        try:
            drop(prior)
        except TenancyError as error:
            if not progress.stuck:
                raise
            failures.append(str(error))
        self.deliver_rest(progress)
        if failure := self._delivery.failure(key):
            # The old copy stays in Pulumi's state, and `destroy` must know it.
            record = self._ledger.records()[key]
            self._put(replace(record, replaced=record.replaced | {prior.id}))
            failures.append(failure)
        if failures:
            raise TenancyError("\n".join(failures))


def has_secrets(progress: Progress) -> bool:
    return bool(progress.request.secrets or (progress.taken and progress.taken.secrets))


def _of_logins(changes: SecretChanges, logins: Collection[ObjectKey]) -> set[str]:
    return {address for address, note in changes.wanted.items() if note.credential in logins}
