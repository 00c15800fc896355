"""The clients whose limits a change lowers. Without measured traffic, nobody can tell whether they would notice."""

from collections import defaultdict
from collections.abc import Iterator

from kafka_tenancy.changes.impact.reservations import reservations
from kafka_tenancy.changes.preview import Preview
from kafka_tenancy.changes.rehearsal.entries import Entries, UseUnknown
from kafka_tenancy.changes.rehearsal.stakes import QuotaSides
from kafka_tenancy.kinds.quota import limits_by_entity, split_quota
from kafka_tenancy.model.acls import EVERYONE
from kafka_tenancy.model.objects import Kind, name_of, of_kind
from kafka_tenancy.model.quotas import ANY_OTHER, DEFAULT, UNLIMITED, Entity, Limits, candidates, key_word, limit_text

_NO_PROMETHEUS = "only measured traffic can tell, and no Prometheus was asked"


def _limits(quotas: dict[Entity, Limits], clients: Entity) -> Limits:
    user, client_id = (name if isinstance(name, str) else ANY_OTHER for name in clients[:2])
    tried = [clients, Entity(ip=DEFAULT)] if clients.ip else candidates(user, client_id)
    return {key: value for entity in reversed(tried) for key, value in quotas.get(entity, {}).items()}


def _lowered(was: Limits, now: Limits) -> str:
    return "; ".join(
        f"{key_word(key)} goes from {limit_text(key, was.get(key))} to {limit_text(key, value)}"
        for key, value in sorted(now.items(), reverse=True)
        if value < was.get(key, UNLIMITED.get(key, float("inf")))
    )


def _hit(sides: QuotaSides) -> Iterator[tuple[str, str, str]]:
    """Each principal with its tenant, and what is lowered."""
    before, after = map(limits_by_entity, (sides.before, sides.after))
    tenants = {name_of(item): state.tenant for item, state in of_kind(sides.before, Kind.PRINCIPAL).items()}
    staying = {name_of(item): state.tenant for item, state in of_kind(sides.after, Kind.PRINCIPAL).items()}
    known = {f"User:{user}" for user in sides.users}
    members, holders = defaultdict(list), defaultdict(set)
    for principal in known & staying.keys():
        members[staying[principal]].append(principal)
    for side in (sides.before, sides.after):
        for item, state in of_kind(side, Kind.QUOTA).items():
            holders[split_quota(item)[0]].add(state.tenant)
        for tenant, reserved in reservations(side).items():
            holders[Entity(client_id=reserved.cost_center)].add(tenant)
    with_quota = {tenant for entity in before | after for tenant in holders[entity]}
    unnamed = (Entity(user) for user in sides.users if staying.get(f"User:{user}") not in with_quota - {""})
    for clients in {*before, *after, *unnamed}:
        if not (lowered := _lowered(_limits(before, clients), _limits(after, clients))):
            continue
        if isinstance(clients.user, str):
            # A user that is new has nothing to lose, and one that leaves loses its login.
            principal = f"User:{clients.user}"
            principals = [principal] * (principal in known and (principal in staying or principal not in tenants))
        elif clients.is_default:
            principals = [str(clients) if clients.ip else EVERYONE]
        else:
            principals = [each for tenant in holders[clients] for each in members[tenant]]
            principals = principals or [str(clients)] * (clients in before or holders[clients] == {""})
        where = "where no quota names it" if clients.is_default else f"as {clients}"
        for principal in principals:
            holder = max(holders[clients], default="") if principal == str(clients) else ""
            yield principal, staying.get(principal, holder), f"quota on each broker, {where}: {lowered}"


def unmeasured(_: Preview, sides: QuotaSides, reason: str = _NO_PROMETHEUS) -> Entries:
    return Entries([], [UseUnknown(*each, reason) for each in _hit(sides)])
