"""An approval that a pull request needs, as `preview` prints it."""

from typing import Literal, NamedTuple

import msgspec

Risk = Literal[
    "own-change", "access", "capacity", "slow-lane", "adoption", "waiver", "destructive", "governance", "unknown"
]
PLATFORM = ""


class Need(NamedTuple):
    """One reason for which a tenant, or the platform, must approve."""

    tenant: str
    risk: Risk
    detail: str


class Reason(msgspec.Struct, frozen=True, order=True):
    risk: Risk
    detail: str


class Approver(msgspec.Struct, frozen=True, order=True):
    role: Literal["platform", "tenant"]
    tenant: str
    """Empty for the platform."""
    reviewers: tuple[str, ...]
    """From the base branch's CODEOWNERS. One approval from any of them is enough."""
    reasons: list[Reason]
