"""What `throttle` and `suspend` put over the catalog for a time, and the passwords that they retire. All is stored."""

import datetime
from typing import Literal

import msgspec

from kafka_tenancy.model.dates import moment_text
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.model.phrases import visible
from kafka_tenancy.model.quantities import format_rate


class RetiredPassword(msgspec.Struct, frozen=True, kw_only=True):
    """A user's leaked password. The entry stays for good, and holds no secret."""

    format: int
    below: int
    """No password of a lower rotation is ever written again."""
    by: str
    reason: str
    since: datetime.datetime
    is_done: bool = False
    """Whether the brokers have stopped taking it."""

    def text(self, user: str) -> str:
        return visible(
            f"The password of {user} was retired by {self.by} on {moment_text(self.since)}: "
            f"{self.reason.rstrip('.')}. A catalog gives it a new one once its `rotation` is {self.below} or higher, "
            "with a new secret if its password is supplied."
        )


class Override(msgspec.Struct, frozen=True, kw_only=True):
    """One throttle or suspension. It holds until `resume` ends it, even past `until`."""

    format: int
    action: Literal["throttle", "suspend"]
    target: str
    """`shop/web`, `shop`, `user bob`, `client-id loader`, or a name and a client id."""
    tenant: str = ""
    users: tuple[str, ...] = ()
    """Empty if it goes by a client id alone."""
    client_id: str | None = None
    by: str
    reason: str
    since: datetime.datetime
    until: datetime.datetime
    rates: dict[str, int] = {}
    """Bytes a second over the whole cluster, by `produce` and `consume`."""
    objects: dict[ObjectKey, str] = {}
    """Its quota keys with their values on each broker, or its denials."""
    bridged: frozenset[ObjectKey] = frozenset()
    """Quota keys whose buckets are still draining. Until then, the limit is on the entity one level up."""
    before: dict[ObjectKey, str | None] = {}
    """What the cluster had under each key that it displaces. None if it had nothing."""
    retires: dict[str, RetiredPassword] = {}
    """By user. They get entries of their own, which outlast it."""
    ending: bool = False
    """`resume` has begun, so it no longer holds."""

    @property
    def key(self) -> str:
        return f"{self.action} {self.target}"

    @property
    def name(self) -> str:
        """The tenant or application that it was given, if any. A tenant may be called `user`, but has no space."""
        rest = self.target.removesuffix(f"client-id {self.client_id}").rstrip() if self.client_id else self.target
        return "" if " " in rest else rest

    def has_expired(self, now: datetime.datetime) -> bool:
        return self.until <= now

    def text(self, now: datetime.datetime) -> str:
        rates = " and ".join(f"{format_rate(rate)} to {direction}" for direction, rate in sorted(self.rates.items()))
        state = f"throttled to {rates}" if self.action == "throttle" else "suspended"
        expired = " It has expired, and holds until `resume` ends it." * self.has_expired(now)
        reason = self.reason.rstrip(".")
        return visible(f"{self.target} is {state} by {self.by} until {moment_text(self.until)}: {reason}.{expired}")


class Deferred(msgspec.Struct, frozen=True, kw_only=True):
    """What a merge would have made of an object that an override displaces."""

    format: int
    value: str | None
    """None for a removal."""
