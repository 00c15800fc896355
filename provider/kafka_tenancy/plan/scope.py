"""The part of a catalog that a stack deploys, by the stack's name: `prod`, `prod.<unit>` or `prod.platform`."""

from dataclasses import dataclass
from typing import Self

from kafka_tenancy.catalog.layout import PLATFORM


@dataclass(frozen=True)
class Scope:
    environment: str
    part: str | None = None
    """A business unit, `platform`, or None for the whole environment."""

    @classmethod
    def of_stack(cls, stack: str) -> Self:
        environment, _, part = stack.rpartition("/")[2].partition(".")
        return cls(environment, part or None)

    @property
    def has_platform(self) -> bool:
        return self.part in (None, PLATFORM)

    def has_unit(self, unit: str | None) -> bool:
        return self.part in (None, unit or PLATFORM)
