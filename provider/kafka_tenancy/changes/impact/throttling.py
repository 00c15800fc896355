"""The clients that an apply leaves with only the default quota, the slow lane."""

from collections.abc import Mapping

import msgspec

from kafka_tenancy.changes.impact.reservations import reservations
from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.kinds.quota import limits_by_entity, split_quota
from kafka_tenancy.model.acls import EVERYONE, Binding, user_of
from kafka_tenancy.model.objects import Kind, ObjectStates, name_of, names_of_kind, of_kind, split_pair
from kafka_tenancy.model.quotas import ANY_OTHER, Entity, candidates, key_word, limit_text
from kafka_tenancy.model.slow_lane import slow_lane


class Slowed(msgspec.Struct, frozen=True, order=True):
    """Clients that fall into the slow lane, with their limits before and after."""

    tenant: str
    clients: str
    before: str
    after: str
    """The limits on each broker."""


class _Quotas:
    def __init__(self, states: ObjectStates) -> None:
        self.limits = limits_by_entity(states)
        self.lane = slow_lane(self.limits)

    def resolve(self, user: str, client_id: str, key: str) -> tuple[float | None, bool]:
        """A client's limit, and whether that is the slow lane."""
        for entity in candidates(user, client_id):
            if value := self.limits.get(entity, {}).get(key):
                # Under user-and-client-id, each user has a copy of the slow lane.
                return value, key in self.lane and (entity.is_default or (entity.level, value) == (3, self.lane[key]))
        return None, False


def known_users(states: ObjectStates) -> dict[str, str]:
    """Every user that the cluster knows of, with its tenant."""
    principals = {Binding.parse(text).principal for text in names_of_kind(states, Kind.ACL)} - {EVERYONE}
    users = [*map(user_of, principals), *(split_pair(item)[0] for item in of_kind(states, Kind.CREDENTIAL))]
    held = {user_of(name_of(item)): state.tenant for item, state in of_kind(states, Kind.PRINCIPAL).items()}
    return dict.fromkeys(users, "") | held


def _clients_text(user: str, client_id: str) -> str:
    named = Entity(*(None if name == ANY_OTHER else name for name in (user, client_id)))
    return str(named) or "any client that no quota names"


def _limits_text(limits: Mapping[str, float | None]) -> str:
    return ", ".join(f"{key_word(key)} {limit_text(key, value)}" for key, value in sorted(limits.items(), reverse=True))


def _watched(projected: ProjectedState, before: _Quotas, after: _Quotas) -> dict[tuple[str, str], str]:
    """The clients to ask about, with their tenants: each that a quota names, and each user."""
    tenants = {split_quota(item)[0]: state.tenant for item, state in of_kind(projected.before, Kind.QUOTA).items()}
    watched = {
        (_name(entity.user), _name(entity.client_id)): tenants[entity] for entity in before.limits if entity.level
    }
    if after.lane.keys() - before.lane.keys():
        # Which client id a user sends is not known, so a tenant with a quota is taken to send its own.
        with_quota = reservations(projected.after).keys() - _without_quota(projected.after)
        users = {user: tenant for user, tenant in known_users(projected.before).items() if tenant not in with_quota}
        watched |= {(user, ANY_OTHER): tenant for user, tenant in users.items()} | {(ANY_OTHER, ANY_OTHER): ""}
    return watched


def _without_quota(states: ObjectStates) -> set[str]:
    unreserved = {name for name, reserved in reservations(states).items() if not reserved.produce + reserved.consume}
    return unreserved - {state.tenant for state in of_kind(states, Kind.QUOTA).values()}


def _name(part: object) -> str:
    return part if isinstance(part, str) else ANY_OTHER


def slowed_clients(projected: ProjectedState) -> list[Slowed]:
    """The clients that were outside the slow lane and will be in it. A user that loses its login is left out."""
    if not any(names_of_kind(projected.changed, kind) for kind in (Kind.QUOTA, Kind.TENANT)):
        return []
    before, after = _Quotas(projected.before), _Quotas(projected.after)
    leaving = known_users(projected.before).keys() - known_users(projected.after).keys()
    newcomers = _without_quota(projected.after) - reservations(projected.before).keys() if after.lane else set()
    slowed = [
        Slowed(name, "all, since this new tenant has no quota", "", _limits_text(after.lane)) for name in newcomers
    ]
    for (user, client_id), tenant in _watched(projected, before, after).items():
        was, now = ({key: side.resolve(user, client_id, key) for key in after.lane} for side in (before, after))
        if user not in leaving and (keys := [key for key in after.lane if now[key][1] and not was[key][1]]):
            limits = (_limits_text({key: side[key][0] for key in keys}) for side in (was, now))
            slowed.append(Slowed(tenant, _clients_text(user, client_id), *limits))
    return sorted(slowed)
