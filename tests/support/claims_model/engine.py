"""The calls that Pulumi's engine makes for `up` and `destroy`, and the state that it keeps."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from kafka_tenancy.claims.refusals import stuck_report
from kafka_tenancy.claims.run import Run
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import Claimant, ClaimRequest, PriorClaim


class State(NamedTuple):
    claim: PriorClaim | None = None
    asked: tuple = ()
    """What the claim's digest covers."""
    old_copies: tuple[PriorClaim, ...] = ()
    resources: dict = {}
    """Each tenant's objects. None for one that is stuck."""


@dataclass(eq=False)
class Stack:
    repo: "object"
    name: str
    state: State = field(default_factory=State)
    exports: list[State] = field(default_factory=list)

    @property
    def claimant(self) -> Claimant:
        return Claimant(owner=self.repo.owner, project=self.repo.project, stack=self.name)

    def checkpoint(self, **changes) -> None:
        self.state = self.state._replace(**changes)


def _by_tenant(request: ClaimRequest) -> dict:
    found = {}
    for item, state in request.wanted.items():
        found.setdefault(state.tenant, {})[item] = state
    return found


def up(stack: Stack, run: Run, cluster, request: ClaimRequest, refresh: bool) -> None:
    key, state, asked = request.claimant.key, stack.state, (request.claimant, request.wanted, request.elsewhere)
    drifted = {name for name, objects in state.resources.items() if refresh and objects and cluster.drifted(objects)}
    resources = _by_tenant(request)
    request = replace(request, resource_count=len(resources))
    in_step = run.resume(request, state.claim)
    run.review(request)
    if not in_step or run.progress.stuck(key) or state.asked != asked:
        old_copies = (*state.old_copies, *filter(None, [state.claim]))
        stack.checkpoint(claim=run.take(request), asked=asked, old_copies=old_copies)
    for name, objects in sorted(resources.items()):
        is_stale = run.progress.has_unwritten(key, objects) or (
            run.progress.was_interrupted(key) and cluster.drifted(objects)
        )
        if state.resources.get(name) != objects or name in drifted or is_stale:
            run.apply(key, objects)
            if name not in state.resources:
                run.resource_created(key)
            stack.checkpoint(
                resources=stack.state.resources | {name: None if run.progress.unapplied(key, objects) else objects}
            )
    if run.progress.stuck(key) and not run.progress.has_old_copy(key):
        raise TenancyError(stuck_report(run.progress.stuck(key)))
    stack.checkpoint(resources={name: each for name, each in stack.state.resources.items() if name in resources})
    for copy in stack.state.old_copies:
        run.drop(copy)
        stack.checkpoint(old_copies=stack.state.old_copies[1:])


def destroy(stack: Stack, run: Run, chance) -> None:
    stack.checkpoint(resources={})
    copies = [*stack.state.old_copies, *filter(None, [stack.state.claim])]
    for copy in chance.sample(copies, len(copies)):
        run.drop(copy, is_destroy=True)
        if copy is stack.state.claim:
            stack.checkpoint(claim=None, asked=())
        stack.checkpoint(old_copies=tuple(each for each in stack.state.old_copies if each is not copy))
