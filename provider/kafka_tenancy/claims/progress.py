"""How far one Pulumi run has got with each of its claims."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from kafka_tenancy.claims.verdict import Verdict
from kafka_tenancy.kinds import unit_of
from kafka_tenancy.model.claims import Claimant, ClaimRequest, PriorClaim, Record, Stuck
from kafka_tenancy.model.objects import ObjectKey, ObjectStates


@dataclass
class Progress:
    """One claim's request, its verdict, and which of its objects the run has written."""

    request: ClaimRequest
    is_targeted: bool = False
    prior: PriorClaim | None = None
    reads_state: bool = False
    was_interrupted: bool = False
    verdict: Verdict | None = None
    is_reviewed: bool = False
    taken: Record | None = None
    unwritten: set[ObjectKey] = field(default_factory=set)
    written: set[ObjectKey] = field(default_factory=set)
    stuck: list[Stuck] = field(default_factory=list)
    created: set[ObjectKey] = field(default_factory=set)
    """The topics that a first claim has made, which its resources need not read."""
    checks: list[Callable[[], None]] = field(default_factory=list)
    resources_to_come: int = 0
    """When this falls to zero, the `checks` of a first claim's writes are made, and it is settled."""

    @property
    def changes_key(self) -> bool:
        return bool(self.prior and self.prior.request.claimant.key != self.request.claimant.key)

    @property
    def holds_back(self) -> bool:
        """Whether a tenant that is refused is set aside, so that the others go ahead."""
        # A claim that changes its key must take everything along, since the former one then gives all up.
        return self.request.claimant.is_catalog and not self.is_targeted and not self.changes_key

    @property
    def frozen(self) -> Collection[ObjectKey]:
        """The objects that this run leaves as they are, because their tenants are stuck."""
        return self.verdict.holdback.frozen if self.verdict else ()

    def check_writes(self) -> None:
        while self.checks:
            self.checks.pop(0)()

    def unapplied(self, states: ObjectStates) -> set[ObjectKey]:
        """The given objects that are frozen, or that could not be written."""
        if not self.stuck:
            return set()
        frozen, failed = self.frozen, {unit_of(each.item) for each in self.stuck if each.item}
        return {item for item in states if item in frozen or unit_of(item) in failed}


class RunProgress(dict[str, Progress]):
    """The progress of each claim that the run has met, by its key. `--target` may leave a resource's claim out."""

    is_targeted = False
    """Under `--target`, a claim writes nothing for its resources, since some of them are to stay as they are."""

    def of(self, request: ClaimRequest) -> Progress:
        progress = self.setdefault(request.claimant.key, Progress(request))
        progress.is_targeted = self.is_targeted
        if progress.request is not request and progress.request != request:
            progress.request, progress.verdict, progress.is_reviewed = request, None, False
        return progress

    def of_resource(self, claimant: Claimant) -> Progress | None:
        """The claim that the program has for the same resource, even under a new owner id or stack name."""
        return next((each for each in self.values() if each.request.claimant.resource == claimant.resource), None)

    def was_interrupted(self, key: str) -> bool:
        """Whether an earlier run may have written objects that Pulumi's state does not show."""
        return key in self and self[key].was_interrupted

    def stuck(self, key: str, tenant: str | None = None) -> list[Stuck]:
        found = self[key].stuck if key in self else []
        return [each for each in found if tenant in (None, each.tenant)]

    def frozen(self, key: str) -> Collection[ObjectKey]:
        return self[key].frozen if key in self else ()

    def unapplied(self, key: str, states: ObjectStates) -> set[ObjectKey]:
        return self[key].unapplied(states) if key in self else set()

    def has_unwritten(self, key: str, states: ObjectStates) -> bool:
        """Whether the claim asks for more than the resource's own state can show, as after a lost checkpoint."""
        progress = self.get(key)
        return bool(progress and (left := progress.unwritten - progress.written) and not left.isdisjoint(states))

    def has_old_copy(self, key: str) -> bool:
        return bool(self[key].taken and self[key].prior)

    def sets_tenants_aside(self, key: str) -> bool:
        """Whether this is an apply that goes on past a stuck tenant."""
        progress = self.get(key)
        return bool(progress and progress.holds_back and not progress.request.is_preview)
