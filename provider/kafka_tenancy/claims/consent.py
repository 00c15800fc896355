"""Changes that can stop many clients at once, and so are applied only when someone has said yes to them."""

import hashlib
import os
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field

import msgspec

from kafka_tenancy.claims.neighbours import Neighbours
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.kinds.quota import limits_by_entity
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.objects import IDENTITY, Kind, ObjectStates, name_of, names_of_kind, of_kind
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.quotas import Limits, key_word, limit_text
from kafka_tenancy.model.slow_lane import slow_lane

VARIABLE = "KAFKA_TENANCY_CONSENT"
_LARGE_STACK = 10


def consent_of_this_run() -> list[str]:
    return os.environ.get(VARIABLE, "").replace(",", " ").split()


class Consent(msgspec.Struct, frozen=True):
    """One risky change, the token that approves it, and whether that was given."""

    token: str
    """Names this very change, so that one left in a file lets no other through."""
    reason: str
    given: bool

    def refusal(self, environment: str) -> str:
        return (
            f"{self.reason} To go ahead, add `consent: [{self.token}]` to environments/{environment}.yaml, "
            f"or set {VARIABLE}={self.token} for one run."
        )


def _steps(keys: Set[str], before: Limits, after: Limits) -> str:
    return ", ".join(
        f"{key_word(key)} from {limit_text(key, before.get(key))} to {limit_text(key, after.get(key))}"
        for key in sorted(keys)
    )


@dataclass(frozen=True)
class Risks:
    """Finds the changes in a request that need consent."""

    record: Record
    """Our own, as it was before."""
    neighbours: Neighbours
    live_quotas: Callable[[], ObjectStates]
    topic_names: Callable[[], Set[str]]
    """Both are asked only when a slow lane comes in."""
    unknown_to_state: ObjectStates = field(default_factory=dict)
    """What the ledger holds under this stack's name, although the stack's state never had it."""

    @property
    def _request(self) -> ClaimRequest:
        return self.neighbours.request

    @property
    def _siblings(self) -> list[Record]:
        return [record for record in self.neighbours.records if self.neighbours.is_sibling(record)]

    def consents(self) -> list[Consent]:
        """The consents that the request needs. Only one kind applies to a resource that is used alone."""
        if IDENTITY not in self._request.wanted:
            return [*self._take_over()]
        before, after = (slow_lane(limits_by_entity(each.wanted)) for each in (self.record, self._request))
        return [
            *self._looser(before, after),
            *self._tighter(before, after),
            *self._identity(),
            *self._tenants(),
            *self._take_over(),
        ]

    def _consent(self, kind: str, change: str, reason: str) -> Consent:
        token = f"{kind}-{hashlib.sha256(change.encode()).hexdigest()[:6]}"
        return Consent(token, reason, given=bool({kind, token} & self._request.consent))

    def _looser(self, before: Limits, after: Limits) -> Iterator[Consent]:
        gone = before.keys() - after.keys()
        for record in self.neighbours.records if gone else ():
            gone -= slow_lane(limits_by_entity(record.wanted)).keys()
        if gone and "" not in self._request.let_go:
            change = _steps(gone, before, after)
            reason = f"This removes the slow lane ({change}), so any client could crowd out the tenants."
            yield self._consent("remove-slow-lane", change, reason)

    def _tighter(self, before: Limits, after: Limits) -> Iterator[Consent]:
        if after.keys() - before.keys():
            # Taking over a slow lane that is in force changes nothing for clients.
            before = slow_lane(limits_by_entity(self.live_quotas())) | before
        if not (keys := {key for key, value in after.items() if value < before.get(key, float("inf"))}):
            return
        change = _steps(keys, before, after)
        if before:
            reason = f"This tightens the slow lane ({change}) for every client that has no quota of its own."
            yield self._consent("tighten-slow-lane", change, reason)
        elif use := self._sign_of_use():
            reason = (
                f"This enforces a slow lane ({change}) on a cluster that is in use: {use}. It will throttle every "
                "client that has no quota of its own. `slow_lane.mode: observe` shows who they are."
            )
            yield self._consent("enforce-slow-lane", change, reason)

    def _sign_of_use(self) -> str | None:
        if self.record.wanted:
            return "this stack has run without one"
        ours = {
            name
            for record in (self.record, *self._siblings)
            for things in (record.held, *(entry.things for entry in record.retained))
            for name in names_of_kind(things, Kind.TOPIC)
        }
        others = sorted(name for name in self.topic_names() - ours if not name.startswith("_"))
        return f"it has the topics {some(others)}" if others else None

    def _identity(self) -> Iterator[Consent]:
        applied = (
            record.wanted[IDENTITY].value for record in (self.record, *self._siblings) if IDENTITY in record.wanted
        )
        after = self._request.wanted[IDENTITY].value
        if (before := next(applied, after)) != after:
            reason = (
                f"This changes identity from {before} to {after}, which moves every quota. "
                "A client that is not set up for the new mode falls into the slow lane."
            )
            yield self._consent("change-identity", f"{before} {after}", reason)

    def _tenants(self) -> Iterator[Consent]:
        request = self._request
        before, after = (set(names_of_kind(each.wanted, Kind.TENANT)) for each in (self.record, request))
        gone = sorted(before - after - request.elsewhere - request.let_go)
        if len(before) >= _LARGE_STACK and len(gone) > len(before) / 2:
            reason = (
                f"This removes {len(gone)} of the stack's {len(before)} tenants ({some(gone)}), "
                "with their logins and their access."
            )
            yield self._consent("remove-tenants", " ".join(gone), reason)

    def _take_over(self) -> Iterator[Consent]:
        request = self._request
        staying = request.wanted.keys() | request.wanted_elsewhere
        lost = {
            item: state
            for item, state in of_kind(self.unknown_to_state, Kind.TENANT, Kind.PREFIX, *ON_CLUSTER).items()
            if item not in staying and state.tenant not in request.elsewhere | request.let_go
        }
        if not lost:
            return
        named = {
            "tenants": names_of_kind(lost, Kind.TENANT),
            "topics, with their records,": [name_of(item) for item, state in lost.items() if state.deletable],
            "logins": [split_credential(item).user for item in of_kind(lost, Kind.CREDENTIAL)],
        }
        loss = "; ".join(f"the {noun} {some(sorted(names))}" for noun, names in named.items() if names)
        reason = (
            f"The ledger holds objects under this stack's name ({request.claimant.key}) that its state knows nothing "
            f"of, and this run would drop {len(lost)} of them: {loss or some(sorted(lost))}. If this repo is a copy of "
            "another, give kafka-tenancy:owner in Pulumi.yaml a new random value instead."
        )
        yield self._consent("take-over-claim", " ".join(sorted(lost)), reason)
