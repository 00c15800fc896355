"""Judges a request: what of it is granted, which tenants are stuck, and what stops it whole."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from kafka_tenancy.claims import lockout, records
from kafka_tenancy.claims.adoption import Adoption
from kafka_tenancy.claims.conflicts import conflicts
from kafka_tenancy.claims.consent import Consent, Risks
from kafka_tenancy.claims.holdback import Holdback
from kafka_tenancy.claims.interfaces import ClusterView
from kafka_tenancy.claims.passwords import Passwords
from kafka_tenancy.claims.refusals import Refusal, RefusedError
from kafka_tenancy.claims.standing import Standing
from kafka_tenancy.kinds import ON_CLUSTER, READ_BY_KEY, unit_of
from kafka_tenancy.kinds.acl import bindings_in
from kafka_tenancy.model.claims import ClaimRequest, Record, Stuck
from kafka_tenancy.model.objects import IDENTITY, Kind, kind_of, of_kind
from kafka_tenancy.model.phrases import counted


@dataclass(frozen=True)
class Verdict:
    """The outcome for one request: the part that is granted, the stuck tenants, needed consents and notes."""

    standing: Standing
    cluster: ClusterView
    refusals: Sequence[Refusal] = ()
    """Each of them stops one tenant, or a part of it."""

    @cached_property
    def holdback(self) -> Holdback:
        record, request = self.standing.record, self.standing.request
        # What was on its way out and is wanted again must not go on leaving because its tenant is stuck.
        recalled = {item: record.held[item] for item in record.leaving if item in request.wanted}
        return Holdback(request, record.wanted | recalled if recalled else record.wanted, self.refusals)

    @property
    def granted(self) -> ClaimRequest:
        return self.holdback.request

    @cached_property
    def adoption(self) -> Adoption:
        return Adoption(self.standing.record, self.standing.neighbours(self.granted), self.cluster)

    @cached_property
    def passwords(self) -> Passwords:
        return Passwords(self.adoption, self.standing.prior)

    @cached_property
    def projected_record(self) -> Record:
        """The record as a commit would leave it, for a preview. It has no id, and no origins of new passwords."""
        return records.committed(self.standing.record, self.granted, "", {}, datetime.datetime.now(datetime.UTC))

    def conflicts_in(self, standing: Standing) -> list[Refusal]:
        return conflicts(standing.stored.held, standing.neighbours(self.granted))

    def objections(self) -> list[Refusal]:
        """What else stands against the granted part of a request that conflicts with no other claim."""
        held, request = self.standing.record.held, self.granted
        unsupported = self.cluster.refusals(request.claimant.key, held, request.wanted, self.adoption.live_topics)
        unsupported = [each for each in unsupported if not self.holdback.covers(each)]
        if any(each.item and kind_of(each.item) in READ_BY_KEY for each in unsupported):
            # Adoption would ask the brokers for these, which may be the very call that they refuse.
            return unsupported
        found = [*unsupported, *self.passwords.refusals(), *self.adoption.refusals(), *self.holdback.consequences()]
        return [each for each in found if not self.holdback.covers(each)]

    @cached_property
    def consents(self) -> list[Consent]:
        standing, quotas = self.standing, partial(self.cluster.listing, Kind.QUOTA)
        neighbours = standing.neighbours(self.granted)
        return Risks(
            standing.record, neighbours, quotas, self.cluster.topic_names, standing.unknown_to_state
        ).consents()

    def require_consent(self) -> None:
        environment = self.granted.claimant.environment
        if missing := [Refusal(each.refusal(environment)) for each in self.consents if not each.given]:
            raise RefusedError(missing)

    @cached_property
    def stuck(self) -> list[Stuck]:
        """A tenant is newly stuck if it asks in vain for anything that the last apply did not ask for."""
        stored, asked = self.standing.stored, self.standing.request
        known = {each.message for each in stored.stuck}
        newly = {flaw.tenant for flaw in asked.flaws if flaw.message not in known} | {
            (state or self.holdback.before[item]).tenant
            for item, state in self.holdback.held_back.items()
            if item not in stored.held_back or stored.held_back[item] != state
        }
        # A slow lane that waits, or a tenant that is being renamed, has no refusal of its own.
        is_anyones = bool(newly - {each.tenant for each in self.refusals})
        return [each.stuck(is_new=is_anyones or each.tenant in newly) for each in self.refusals]

    @cached_property
    def notes(self) -> list[str]:
        """What a reviewer should know."""
        return [*self.adoption.adoption_notes(), *(f"warning: {text}" for text in self._warnings())]

    def _warnings(self) -> Iterator[str]:
        held, request, live = self.standing.record.held, self.granted, self.adoption.live
        added = bindings_in(request.wanted.keys() - held.keys() - live.keys())
        dropped = {item: state for item, state in held.items() if item not in request.wanted}
        removed = bindings_in(item for item, state in dropped.items() if state.tenant not in request.let_go)
        yield from lockout.deployer_lockouts(added, removed, self.cluster.user)
        yield from self.cluster.warnings(held, request.wanted, live, added)
        if any(state and not state.tenant for state in self.holdback.held_back.values()):
            yield "The slow lane waits for a stuck tenant's quota, since it would catch that tenant's clients."
        given_up = of_kind(dropped, *ON_CLUSTER).keys() - request.wanted_elsewhere
        for other in self.standing.others if given_up else ():
            stale = [item for item in given_up & other.wanted.keys() if other.held[item].tenant]
            if stale and other.claimant.is_sibling(request.claimant) and not other.claimant.resource:
                yield (
                    f"Stack {other.claimant.stack} still holds {counted(len(stale), 'object')} that this change "
                    f"drops, such as {min(stale)}. They stay until that stack is applied or destroyed."
                )


def _still_rejected(standing: Standing) -> Iterator[Refusal]:
    """The writes that the brokers rejected in the last apply, and that the files still ask for unchanged."""
    stored, wanted = standing.stored, standing.request.wanted
    for each in stored.stuck:
        if each.is_rejection and each.item in wanted and (unit := unit_of(each.item)):
            items = [item for item in {*wanted, *stored.held, *stored.held_back} if unit_of(item) == unit]
            if all(wanted.get(item) == stored.held_back.get(item, stored.held.get(item)) for item in items):
                yield Refusal(each.message, each.tenant, each.item, False, is_rejection=True)


def _refuse_copy(standing: Standing) -> None:
    theirs, ours = standing.stored.claimant, standing.request.claimant
    if theirs.project != ours.project and standing.stored.held and not standing.prior and standing.reads_state:
        message = (
            f"The owner id {ours.owner} is in use by {theirs}, so this project looks like a copy of it. "
            "Give kafka-tenancy:owner in Pulumi.yaml a new random value."
        )
        raise RefusedError([Refusal(message)])


def judge(standing: Standing, cluster: ClusterView, holds_back: bool, of_workers: Sequence[Refusal] = ()) -> Verdict:
    """Raises RefusedError for what stops everyone. With `holds_back`, a refused tenant is only set aside."""
    _refuse_copy(standing)
    request = standing.request
    flaws = [Refusal(each.message, each.tenant, each.item, not each.item, each.place) for each in request.flaws]
    refusals = [*flaws, *of_workers, *(_still_rejected(standing) if request.is_preview and holds_back else ())]
    # Every quota moves with the identity, and the slow lane with them, so nobody can stay behind.
    holds_back &= standing.record.wanted.get(IDENTITY) in (None, request.wanted.get(IDENTITY))
    while True:
        if (refusals and not holds_back) or not all(each.tenant for each in refusals):
            raise RefusedError(refusals)
        verdict = Verdict(standing, cluster, tuple(refusals))
        found = verdict.conflicts_in(standing)
        if doubted := {each.tenant for each in found if verdict.holdback.covers(each)}:
            if doubted <= standing.doubted:
                raise RefusedError([*refusals, *found])
            standing = replace(standing, doubted=standing.doubted | doubted)
        elif found := found or verdict.objections():
            refusals += found
        else:
            break
    tenants = of_kind(verdict.granted.wanted, Kind.TENANT)
    if refusals and not (standing.record.held or any(state.tenant for state in tenants.values())):
        raise RefusedError(refusals)
    return verdict
