"""Why a request cannot be applied, and whether that stops one object, one tenant or the whole stack."""

from collections.abc import Sequence
from typing import NamedTuple

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import Stuck
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.model.phrases import some

_SHOWN = 40


class Refusal(NamedTuple):
    message: str
    tenant: str = ""
    """The tenant that is stuck. Empty if the refusal stops the whole stack."""
    item: ObjectKey | None = None
    """The object that it is about, which gives it a file and a line."""
    whole_tenant: bool = True
    """False if the tenant's other objects can be applied without this one."""
    place: str = ""
    is_rejection: bool = False
    """The brokers refused the write itself."""

    def stuck(self, is_new: bool = True) -> Stuck:
        """The refusal as the ledger and a preview keep it."""
        return Stuck(
            tenant=self.tenant,
            message=self.message,
            item=self.item,
            place=self.place,
            is_new=is_new,
            is_rejection=self.is_rejection,
        )


class RefusedError(TenancyError):
    def __init__(self, refusals: Sequence[Refusal]) -> None:
        self.refusals = refusals
        reasons = list(dict.fromkeys(f"{each.place}: " * bool(each.place) + each.message for each in refusals))
        more = [f"{len(reasons)} things are in the way. The first {_SHOWN}:"] if reasons[_SHOWN:] else []
        super().__init__("\n".join(["Nothing was written.", *more, *reasons[:_SHOWN]]))


def stuck_report(stuck: Sequence[Stuck]) -> str:
    """The message with which a run fails after it has done all that it could."""
    lines = list(dict.fromkeys(map(str, stuck)))
    tenants = sorted({each.tenant for each in stuck})
    opening = f"Everything else was applied, but not all of {some(tenants)}. Mend this, then run `pulumi up` again:"
    return "\n".join([opening, *lines[:_SHOWN], *[f"And {len(lines) - _SHOWN} more."] * bool(lines[_SHOWN:])])
