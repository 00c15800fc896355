"""What each command does: it reads the cluster, refuses or makes an override, and has it enforced."""

import datetime
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from kafka_tenancy.claims import fence
from kafka_tenancy.claims.overrides import Overrides, bridge_of, displaces, survey_values
from kafka_tenancy.cluster import survey, topics
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.incidents import denials
from kafka_tenancy.incidents.enforcing import Enforcer
from kafka_tenancy.incidents.guards import ANONYMOUS, Guards, refuse
from kafka_tenancy.incidents.limits import Throttle
from kafka_tenancy.incidents.targets import Target, have_logins, known_clients, require_known
from kafka_tenancy.kinds.acl import acl_key
from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.model.claims import FORMAT
from kafka_tenancy.model.objects import Kind, of_kind
from kafka_tenancy.model.overrides import Override, RetiredPassword
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.iam import iam_clients

_REAUTH = "connections.max.reauth.ms"


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """What a command has done."""

    started: list[Override] = []
    ended: list[Override] = []
    also_hit: list[str] = []
    """The applications that it binds besides those named."""
    notes: list[str] = []
    overrides: list[Override] = []
    """All that are in force afterwards."""


class _Reading(NamedTuple):
    overrides: Overrides
    live: Survey


@dataclass(frozen=True)
class Incident:
    """Carries out one command. It reads the cluster once, so the next command needs another."""

    session: Session
    plan: Plan
    tell: Callable[[str], None]

    @cached_property
    def enforcer(self) -> Enforcer:
        return Enforcer(self.session, self.tell)

    @cached_property
    def _reading(self) -> _Reading:
        """Reads both as of one moment, so that another command's limit is never taken for what was there before."""
        after = self.enforcer.ledger.overrides()
        while True:
            before, live = after, survey.read_objects(self.session, ())
            if (after := self.enforcer.ledger.overrides()).entries == before.entries:
                return _Reading(after, live)

    @cached_property
    def _guards(self) -> Guards:
        current, live = self._reading
        return Guards(self.plan, current.lifted_survey(live))

    def _check(self, kind: Kind, target: Target) -> None:
        require_known(self.plan, target)
        self._guards.require(kind, target)
        self._guards.spare_vital(target)

    def throttle(self, target: Target, draft: Override) -> Outcome:
        """`draft` has who, why, until when and the rates. A direction that it leaves out keeps its earlier rate."""
        self._check(Kind.QUOTA, target)
        sent = {each.client_id for each in known_clients(self.plan) if each.user in target.users}
        # First, so that its limit never lifts a lower one on the client id that it sends.
        for other in self._reading.overrides.in_force:
            if not other.users and other.client_id in sent:
                Incident(self.session, self.plan, self.tell)._throttle(Target(client_id=other.client_id), other, draft)
        return self._outcome(self._throttle(target, draft))

    def _throttle(self, target: Target, draft: Override, *coming: Override) -> Outcome:
        current, live = self._reading
        earlier = current.entries.get(draft.key)
        others = (each for each in (*current.in_force, *coming) if each.client_id in (None, target.client_id))
        throttled = {user for each in others if each.action == "throttle" for user in each.users}
        rates = (earlier.rates if earlier and not earlier.ending else {}) | draft.rates
        limits = Throttle(self.plan, target, self._guards.survey.quotas, live.quotas, throttled)
        for direction, rate in rates.items():
            limits.add(direction, rate)
        draining = earlier.bridged.intersection(limits.objects) if earlier else frozenset()
        override = replace(draft, rates=rates, objects=limits.objects, bridged=draining | limits.bridged)
        return self._start(override, sorted(limits.also_hit), limits.remarks)

    def suspend(self, target: Target, draft: Override, retire_password: bool) -> Outcome:
        self._check(Kind.ACL, target)
        if ANONYMOUS in target.users or (target.name and not have_logins(self.plan)):
            raise refuse("`suspend` needs a principal, and these clients do not log in. Use `throttle`.")
        guards, principals = self._guards, {each.principal for each in target.clients}
        is_open = iam_clients(self.plan).on_msk or bool(survey.open_brokers(self.session, self._reading.live))
        if retire_password or not is_open:
            guards.spare_super_users(target, by_name_only=retire_password)
        denied = denials.on_closed_cluster(principals)
        if is_open:
            denied = denials.on_open_cluster(principals, guards.survey.acls or (), topics.names(self.session))
        if not denied.bindings:
            raise refuse(f"this cluster may allow everyone, and no ACL names {target}. A denial would lock out others.")
        retired = self._retired(target, draft) if retire_password else {}
        sharing = {each.name for each in known_clients(self.plan) if each.principal in principals}
        also_hit = sorted(sharing - {each.name for each in target.clients})
        notes = [f"It also hits {some(also_hit)}."] * bool(also_hit) + denied.notes
        notes += [entry.text(user) for user, entry in retired.items()] + list(self._open_connections(bool(retired)))
        if retired and iam_clients(self.plan).on_msk:
            notes.append("MSK's brokers may take the old password for up to 10 minutes more.")
        earlier = self._reading.overrides.entries.get(draft.key, draft)
        objects = dict.fromkeys(map(acl_key, sorted(denied.bindings)), "")
        override = replace(draft, objects=objects, retires=earlier.retires | retired)
        return self._outcome(self._start(override, also_hit, notes))

    def _open_connections(self, is_leaked: bool) -> Iterator[str]:
        if is_leaked and all(each in ("0", None) for each in self._guards.broker_setting(_REAUTH)):
            yield (
                f"The brokers do not set {_REAUTH}, so a connection that logged in with the old password works again "
                "once the suspension ends. Restart them before that, or give the application another principal."
            )

    def _retired(self, target: Target, draft: Override) -> dict[str, RetiredPassword]:
        rotations: dict[str, list[int]] = {user: [] for user in target.users}
        for record in self.enforcer.ledger.records().values():
            for states in (record.held, *(entry.things for entry in record.retained)):
                for item, state in of_kind(states, Kind.CREDENTIAL).items():
                    rotations.get(split_credential(item).user, []).append(int(state.value))
            for user, rotation in record.rotations.items():
                rotations.get(user, []).append(rotation)
        with_password = {user for user, _ in self._guards.survey.credentials}
        if not (users := [user for user, found in rotations.items() if found or user in with_password]):
            raise refuse(
                f"{target} has no SCRAM password on this cluster. Revoke its certificate or token where it was issued, "
                "and leave --retire-password out."
            )
        earlier = {user: entry.below for user, entry in self._reading.overrides.retired.items()}
        return {
            user: RetiredPassword(
                format=FORMAT,
                below=max(max(rotations[user], default=0) + 1, earlier.get(user, 0)),
                by=draft.by,
                reason=draft.reason,
                since=draft.since,
            )
            for user in users
        }

    def _start(self, override: Override, also_hit: list[str], notes: list[str]) -> Outcome:
        current, beneath = self._reading.overrides, survey_values(self._guards.survey)
        earlier = current.entries.get(override.key)
        items = {*override.objects, *map(bridge_of, override.bridged), *(earlier.before if earlier else ())}
        items |= {item for item in beneath if displaces(override, item)}
        # The first release notes no removal, so its claim alone says whether its keys come back.
        early = fence.first_release(self.enforcer.ledger.records()).values()
        fenced = {each.claimant: held for each in early if (held := items & of_kind(each.held, Kind.QUOTA).keys())}
        theirs = set().union(*fenced.values())
        override = replace(override, before={item: None if item in theirs else beneath.get(item) for item in items})
        live = items & survey_values(self._reading.live).keys()
        self.enforcer.start(
            override, {item for each in self.plan.context.ledger or () for item in live & each.held.keys()}
        )
        notes += [
            f"If {claimant} is still on the first release, its runs are refused until `resume` or an upgrade."
            for claimant in fenced
        ]
        return Outcome(started=[override], also_hit=also_hit, notes=notes)

    def resume(self, target: Target | None, now: datetime.datetime) -> Outcome:
        """End the target's overrides, or with no target those that have expired."""
        current = self.enforcer.ledger.overrides()
        ended = [
            each
            for each in current.entries.values()
            if each.ending or (target.includes(each) if target else each.has_expired(now))
        ]
        self.enforcer.end(ended)
        if target and not any(map(target.includes, ended)):
            require_known(self.plan, target)
        users = {user for each in ended for user in each.users}
        notes = [
            text
            for record in current.records.values()
            for item, text in current.retired_among(record.wanted).items()
            if split_credential(item).user in users
        ]
        notes += self._open_connections(any(each.retires for each in ended))
        return self._outcome(Outcome(ended=ended, notes=notes))

    def _outcome(self, outcome: Outcome) -> Outcome:
        self.enforcer.finish_bridges()
        in_force = self.enforcer.ledger.overrides().in_force
        keys = {each.key for each in outcome.started}
        return replace(outcome, started=[each for each in in_force if each.key in keys], overrides=in_force)
