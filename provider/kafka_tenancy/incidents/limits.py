"""The quota keys that hold a target to a rate, whatever Kafka's precedence would otherwise choose."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from kafka_tenancy.incidents.targets import Target, TargetClient, have_logins, known_clients
from kafka_tenancy.kinds.quota import quota_key
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.quantities import format_number, format_rate
from kafka_tenancy.model.quotas import ANY_OTHER, CLIENT_KEYS, CONSUME, DEFAULT, WINDOW_SECONDS, Entity, Limits, matches
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.quotas import entity_of, tenant_quota

_LARGEST_BATCH = 2**20
_STEEP = 2
"""A bucket whose limit falls by more than this would pause its clients for longer than a window."""


@dataclass
class Throttle:
    """Gathers a throttle's quota keys. A limit on a user has one bucket, since it removes the keys that outrank it."""

    plan: Plan
    target: Target
    beneath: dict[Entity, Limits]
    """The quotas without overrides."""
    live: dict[Entity, Limits]
    throttled: Collection[str] = ()
    """The users that other throttles name. Those outrank one on a client id, as a user's own quota does."""
    objects: dict[ObjectKey, str] = field(default_factory=dict)
    bridged: set[ObjectKey] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    also_hit: set[str] = field(default_factory=set)

    def add(self, direction: str, rate: int) -> None:
        key, target = CLIENT_KEYS[direction], self.target
        is_anonymous = target.name and not have_logins(self.plan) and all(each.declared for each in target.clients)
        if target.clients and not is_anonymous:
            self._by_user(key, rate)
            return
        client_ids = sorted({target.client_id or each.client_id for each in target.clients} or {target.client_id or ""})
        if is_anonymous:
            self.notes.append("These clients have no login, so it goes by client id. One that changes its id escapes.")
        for client_id in client_ids:
            self._by_client_id(key, Fraction(rate, len(client_ids)), client_id)

    def _winner(self, quotas: dict[Entity, Limits], key: str, user: str, client_id: str) -> tuple[Entity, float]:
        entity = next(iter(matches(quotas, user, client_id, key)), None)
        return (entity, quotas[entity][key]) if entity else (Entity(), math.inf)

    def _client_ids(self, client: TargetClient) -> list[str]:
        """The client ids under which the client may be running."""
        declared, environment = client.declared, self.plan.environment
        # The files at hand may have another client id than the one that is deployed.
        is_deployed = declared and (
            entity_of(declared, environment) in self.beneath or not tenant_quota(declared.tenant, environment)
        )
        if self.target.client_id or is_deployed:
            return [self.target.client_id or client.client_id]
        return [ANY_OTHER, *{each.client_id for each in self.live if isinstance(each.client_id, str)}]

    def _by_user(self, key: str, rate: int) -> None:
        clients = self.target.clients
        active = [each for each in clients if each.uses(key)] or list(clients)
        weights = sum(each.weight for each in active)
        shares: dict[str, Fraction] = defaultdict(Fraction)
        for client in active:
            shares[client.user] += rate * client.weight / weights / client.spread(self.plan)
        if len(shares) > 1:
            self.notes.append(f"Kafka has no bucket for several users, so {len(shares)} share the rate by weight.")
        for user in self.target.users:
            met = [(user, each) for client in clients if client.user == user for each in self._client_ids(client)]
            self._set(Entity(user, self.target.client_id), key, shares.get(user, min(shares.values())), met)
        self._hit(each for each in known_clients(self.plan) if each.user in self.target.users)
        if self.target.client_id:
            self.notes.append("It holds only for that client id. Without --client-id, it would hold for any.")

    def _by_client_id(self, key: str, rate: Fraction, client_id: str) -> None:
        """A quota on a user outranks one on a client id, so such users need a key each."""
        sharing = [each for each in known_clients(self.plan) if each.client_id == client_id]
        users = {each.user for each in sharing if each.uses(key)}
        users |= {user for user, other, _ in self.beneath if isinstance(user, str) and other == client_id}
        own = {user for user in users if isinstance(self._winner(self.beneath, key, user, client_id)[0].user, str)}
        own |= users.intersection(self.throttled)
        each_apart = any(entity.level in (5, 6) and key in limits for entity, limits in self.beneath.items())
        buckets = max(1, len(users) if each_apart else len(own) + bool(users - own))
        environment = self.plan.environment
        spreads = [each.spread(self.plan) for each in sharing] or [environment.spread or environment.cluster.brokers]
        share = rate / buckets / max(spreads)
        self._set(Entity(DEFAULT if each_apart else None, client_id), key, share, [(ANY_OTHER, client_id)])
        for user in sorted(own):
            self._set(Entity(user, client_id), key, share, [(user, client_id)])
        self._hit(sharing)
        if each_apart or own:
            self.notes.append(f"Kafka keeps users' buckets apart here, so the rate is split over {buckets} known.")
        if any(entity.level in (2, 3) and key in limits for entity, limits in self.live.items()):
            self.notes.append("Any other user with a quota of its own keeps that under this client id. Give --user.")

    def _hit(self, clients: Iterable[TargetClient]) -> None:
        named = {each.name for each in self.target.clients}
        self.also_hit |= {each.name for each in clients} - named

    def _set(self, entity: Entity, key: str, share: Fraction, met: list[tuple[str, str]]) -> None:
        """`met` has the users and client ids that the entity is meant for."""
        limits = [self._winner(self.beneath, key, *client)[1] for client in met]
        value = min(math.ceil(share), max(limits))
        if value < share:
            self.notes.append(f"{entity} stays at {format_rate(value)} on each broker: a throttle raises no limit.")
        elif min(limits) < value:
            self.notes.append(f"Under some client ids, {entity} had only {format_rate(min(limits))} on each broker.")
        if key == CONSUME and value * WINDOW_SECONDS <= _LARGEST_BATCH:
            self.notes.append(f"At {format_rate(value)} on each broker, a batch of 1 MiB stalls a consumer for good.")
        item = quota_key(entity, key)
        self.objects[item] = format_number(value)
        in_use = [self._winner(self.live, key, *client) for client in met]
        old = max((limit for winner, limit in in_use if self._same_bucket(winner, entity, key)), default=0)
        if old > _STEEP * value and entity.level in (3, 7):
            self.bridged.add(item)
        elif old > _STEEP * value:
            self.notes.append(
                f"Kafka pauses {entity} until its last {WINDOW_SECONDS} s average out at the new rate, and `resume` "
                "does not shorten that pause. A restart of the client does."
            )

    def _same_bucket(self, winner: Entity, entity: Entity, key: str) -> bool:
        """A client that no quota matches is metered like the others, if all quotas have one shape."""

        def shape(each: Entity) -> tuple[bool, bool]:
            return each.user is not None, each.client_id is not None

        shapes = {shape(each) for each, limits in self.live.items() if key in limits}
        metered = shape(winner) if winner.parts else shapes.pop() if len(shapes) == 1 else (False, True)
        return metered == shape(entity)

    @property
    def remarks(self) -> list[str]:
        hit = [f"It also hits {some(sorted(self.also_hit))}."] if self.also_hit else []
        return [*hit, *dict.fromkeys(self.notes)]
