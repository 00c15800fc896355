"""What a rehearsal needs of the cluster. It travels with the impact, and is no part of a preview's JSON."""

from collections.abc import Callable, Iterable

import msgspec

from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.changes.rehearsal.entries import UseUnknown
from kafka_tenancy.changes.rehearsal.withdrawal import Withdrawal
from kafka_tenancy.model.objects import Kind, ObjectStates, names_of_kind, of_kind


class QuotaSides(msgspec.Struct, frozen=True):
    """The whole cluster's quotas, tenants and principals, before and after a change to a quota or a tenant."""

    before: ObjectStates
    after: ObjectStates
    users: list[str] = []
    """All that had an ACL, a password or a tenant before."""


class Stakes(msgspec.Struct, frozen=True, kw_only=True):
    """What a change may take away: quota, access and logins, and other limits. A part that it spares is empty."""

    quotas: QuotaSides | None = None
    withdrawal: Withdrawal | None = None
    limits: list[UseUnknown] = []


def quota_sides(projected: ProjectedState, users_in: Callable[[ObjectStates], Iterable[str]]) -> QuotaSides | None:
    if not any(names_of_kind(projected.changed, kind) for kind in (Kind.QUOTA, Kind.TENANT)):
        return None
    before, after = (
        of_kind(side, Kind.QUOTA, Kind.TENANT, Kind.PRINCIPAL) for side in (projected.before, projected.after)
    )
    return QuotaSides(before, after, sorted(users_in(projected.before)))
