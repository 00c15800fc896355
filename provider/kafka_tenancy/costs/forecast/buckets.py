"""Which bucket each client is in before and after a change of quotas, and whom that gives less room."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from kafka_tenancy.changes.rehearsal.stakes import QuotaSides
from kafka_tenancy.costs.metrics.names import MetricClient
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.acls import user_of
from kafka_tenancy.model.objects import Kind, ObjectStates, name_of, of_kind
from kafka_tenancy.model.quotas import ANY_OTHER, UNLIMITED, Entity, candidates

Client = tuple[str, str]
"""A user and a client id. Either may be ANY_OTHER."""


class Bucket(NamedTuple):
    tags: MetricClient
    """With ANY_OTHER, it stands for the many buckets of a default quota."""
    limit: float


class Move(NamedTuple):
    before: Bucket | None
    after: Bucket | None
    """None where no quota matches."""

    @property
    def old_limit(self) -> float:
        return self.before.limit if self.before else math.inf

    @property
    def is_tighter(self) -> bool:
        """Whether the limit falls, or must be shared with clients that had another bucket."""
        if not self.after or self.after.limit == math.inf:
            return False
        if not self.before or self.after.limit < self.before.limit:
            return True
        return any(old and not new for old, new in zip(self.before.tags, self.after.tags, strict=True))


class Flow(NamedTuple):
    """Traffic that a meter counted, and that is or may be in one bucket after the change."""

    meter: MetricClient
    move: Move
    is_certain: bool


def _bucket(limits: dict[Entity, float], user: str, client_id: str) -> Bucket | None:
    for entity in candidates(user, client_id):
        if limit := limits.get(entity):
            return Bucket(MetricClient(user if entity.user else "", client_id if entity.client_id else ""), limit)
    return None


def _flows(meter: MetricClient, expected: set[Move], possible: set[Move]) -> Iterator[Flow]:
    counted = {move for move in expected | possible if not move.before or move.before.tags == meter}
    # A meter that nobody is under now is from before an earlier change.
    moves = counted or expected
    ends = {move.after for move in moves & expected}
    for move in moves:
        if move.after:
            yield Flow(meter, move, ends == {move.after} and ANY_OTHER not in move.after.tags)


def _tenants_by_user(states: ObjectStates) -> dict[str, str]:
    return {user_of(name_of(item)): state.tenant for item, state in of_kind(states, Kind.PRINCIPAL).items()}


def _limits_and_holders(states: ObjectStates, key: str) -> tuple[dict[Entity, float], dict[str, set[str]]]:
    """Each entity's limit, and each tenant's client ids."""
    limits, ids = {}, defaultdict(set)
    for item, state in of_kind(states, Kind.QUOTA).items():
        entity, its_key = split_quota(item)
        if its_key == key:
            limits[entity] = float(state.value) if float(state.value) < UNLIMITED[key] else math.inf
            if isinstance(entity.client_id, str) and state.tenant:
                ids[state.tenant].add(entity.client_id)
    # A pooled quota is under the name of only one of its tenants.
    for state in of_kind(states, Kind.TENANT).values():
        if state.reservation and Entity(client_id=state.reservation.cost_center) in limits:
            ids[state.tenant].add(state.reservation.cost_center)
    return limits, ids


class QuotaChange:
    """The change of one quota key. A client whose tenant gets a new client id is followed under both."""

    def __init__(self, sides: QuotaSides, key: str) -> None:
        self.key, self._sides = key, sides
        self._before, held_before = _limits_and_holders(sides.before, key)
        self._after, held_after = _limits_and_holders(sides.after, key)
        self._entities = self._before.keys() | self._after.keys()
        self._holders: dict[str, set[str]] = defaultdict(set)
        self._new_ids: dict[str, set[str]] = defaultdict(set)
        for tenant in held_before.keys() | held_after.keys():
            had, has = held_before[tenant], held_after[tenant]
            for client_id in had | has:
                self._holders[client_id].add(tenant)
            for client_id in had - has:
                self._new_ids[client_id] |= has - had

    def _move(self, client: Client, new_id: str | None = None) -> Move:
        return Move(_bucket(self._before, *client), _bucket(self._after, client[0], new_id or client[1]))

    def _moves(self, client: Client) -> list[Move]:
        return [self._move(client, new_id) for new_id in (None, *self._new_ids.get(client[1], ()))]

    def tenant_of(self, tags: MetricClient) -> str:
        return self._tenants.get(tags.user, "") if tags.user else min(self._holders.get(tags.client_id) or [""])

    @cached_property
    def tightened(self) -> dict[Bucket, set[float]]:
        """The buckets in which some client has less room, each with the limits that those clients had."""
        changed = [
            entity
            for entity in self._entities
            if not (entity in self._before and self._before[entity] <= self._after.get(entity, 0))
        ]
        found: dict[Bucket, set[float]] = defaultdict(set)
        if changed:
            names = {name for entity in changed for name in entity if isinstance(name, str)}
            is_for_all = any(entity.is_default for entity in changed)
            touched = (each for each in self._clients if is_for_all or not names.isdisjoint(each))
            for move in chain.from_iterable(map(self._moves, touched)):
                if move.after and move.is_tighter:
                    found[move.after].add(move.old_limit)
        return dict(found)

    def meters(self) -> set[MetricClient]:
        """The meters that counted the traffic of the tightened buckets."""
        found = set()
        for user, client_id in self._clients:
            moves = self._moves((user, client_id))
            if any(move.after in self.tightened for move in moves):
                before = moves[0].before
                # Which tags a client without a quota gets depends on the kinds of quota that others have.
                every = ((user, client_id), (user, ""), ("", client_id))
                found |= {before.tags} if before else {MetricClient(*tags) for tags in every}
        return found

    @cached_property
    def named(self) -> tuple[set[str], set[str]]:
        """The users and the client ids that ANY_OTHER never stands for."""
        return self._users - {ANY_OTHER}, self._ids

    def flows(self, meter: MetricClient) -> Iterator[Flow]:
        """A meter lacks the user or the client id unless its quota had both, so its traffic may split."""
        user, client_id = meter
        if user in self._leaving:
            return
        others: list[Client] = []
        if user:
            likely = [(user, each) for each in ([client_id] if client_id else self._ids_of(user))]
        elif members := self._senders.get(client_id):
            likely = [(each, client_id) for each in members]
            others = [(each, client_id) for each in self._strangers]
        else:
            likely = [(each, client_id) for each in self._quota_users]
        yield from _flows(meter, set(map(self._move, likely)), set(map(self._move, others)))
        renamed = {self._move(client, new_id) for client in likely for new_id in self._new_ids.get(client_id, ())}
        yield from _flows(meter, renamed, set())

    @cached_property
    def _tenants(self) -> dict[str, str]:
        return _tenants_by_user(self._sides.before) | _tenants_by_user(self._sides.after)

    @cached_property
    def _leaving(self) -> set[str]:
        return self._tenants.keys() - _tenants_by_user(self._sides.after).keys()

    @cached_property
    def _absent(self) -> set[str]:
        """A user that is new had no traffic, and one that leaves loses its login."""
        new = self._tenants.keys() - _tenants_by_user(self._sides.before).keys() - set(self._sides.users)
        return new | self._leaving

    @cached_property
    def _quota_users(self) -> set[str]:
        return {entity.user for entity in self._entities if isinstance(entity.user, str)} - self._absent | {ANY_OTHER}

    @cached_property
    def _users(self) -> set[str]:
        return self._quota_users | self._tenants.keys() - self._absent

    @cached_property
    def _strangers(self) -> set[str]:
        return {user for user in self._quota_users if not self._tenants.get(user)}

    @cached_property
    def _ids(self) -> set[str]:
        return {entity.client_id for entity in self._entities if isinstance(entity.client_id, str)}

    @cached_property
    def _senders(self) -> dict[str, set[str]]:
        """The users of the tenants that have a client id as their own, or as their cost center."""
        members = defaultdict(set)
        senders: dict[str, set[str]] = defaultdict(set)
        for user in self._users:
            members[self._tenants.get(user, "")].add(user)
        for client_id, tenants in self._holders.items():
            for tenant in tenants & members.keys():
                senders[client_id] |= members[tenant]
        return dict(senders)

    @cached_property
    def _own_ids(self) -> dict[str, set[str]]:
        ids = defaultdict(set)
        for client_id, users in self._senders.items():
            for user in users:
                ids[user].add(client_id)
        for entity in self._entities:
            if isinstance(entity.user, str) and isinstance(entity.client_id, str):
                ids[entity.user].add(entity.client_id)
        return dict(ids)

    @cached_property
    def _free_ids(self) -> set[str]:
        return self._ids - self._holders.keys() | {ANY_OTHER, ""}

    def _ids_of(self, user: str) -> set[str]:
        """A tenant's user is taken not to send another tenant's client id."""
        return self._free_ids | (self._own_ids.get(user, set()) if self._tenants.get(user) else self._ids)

    @cached_property
    def _clients(self) -> list[Client]:
        return [(user, client_id) for user in self._users for client_id in self._ids_of(user)]
