"""What one step found, and how steps run side by side, so that one that hangs holds up no other."""

import time
from collections.abc import Callable, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from kafka_tenancy.background import in_background
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.findings import Finding, Place

T = TypeVar("T")
Status = Literal["ok", "warning", "error", "skipped"]


class Step(NamedTuple):
    name: str
    """Also the `rule` of its findings."""
    detail: str = ""
    findings: Sequence[Finding] = ()
    commands: Sequence[str] = ()
    """Shell commands that mend its findings."""
    is_skipped: bool = False

    @property
    def status(self) -> Status:
        if self.findings:
            return "error" if any(finding.severity == "error" for finding in self.findings) else "warning"
        return "skipped" if self.is_skipped else "ok"


def skipped(name: str, why: str = "needs the steps above") -> Step:
    return Step(name, why, is_skipped=True)


def failed(name: str, place: Place, message: str, detail: str = "") -> Step:
    return Step(name, detail, [Finding.error(place, name, message)])


def warned(name: str, place: Place, message: str, detail: str = "") -> Step:
    return Step(name, detail, [Finding.warning(place, name, message)])


class TimedWork(Generic[T]):
    """Work that starts at once, and has a time within which it must end."""

    def __init__(self, work: Callable[[], T], seconds: float, if_late: str) -> None:
        self._deadline, self._if_late = time.monotonic() + seconds, if_late
        self._future = in_background(work)

    def result(self) -> T:
        """Raises what the work raised, or TenancyError once its time is up."""
        try:
            return self._future.result(max(0, self._deadline - time.monotonic()))
        except TimeoutError:
            raise TenancyError(self._if_late) from None
