"""How a bill is to be split."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from kafka_tenancy.model.dimensions import RATES

WEIGHTED = (*RATES, "storage", "tiered", "partitions")
PRICED = {"storage": 2**30, "tiered": 2**30, "partitions": 1}
"""The dimensions that can have a monthly price, each with the amount that the price is for."""
PLATFORM = "(platform)"
Storage = Literal["reserved", "disk"]
Bearer = Literal["spread", "platform"]


class Pool(NamedTuple):
    """A share of the bill, and what it is split by."""

    share: Fraction
    dimensions: tuple[str, ...]
    is_measured: bool
    is_priced: bool = False
    """Its share is its price times what the payers took, so it has no idle part."""


def percent(share: Fraction) -> str:
    return f"{float(share) * 100:.4g}%"


@dataclass(frozen=True, kw_only=True)
class Policy:
    measured: Fraction = Fraction(0)
    """The share of the bill that is split by measured use. The rest goes by reservations."""
    weights: Mapping[str, Fraction] = field(default_factory=dict)
    """Each dimension's part of the bill. With none, a byte in and a byte out cost the same."""
    prices: Mapping[str, Fraction] = field(default_factory=dict)
    """In the bill's currency. What has a price is charged first, and the weights split the rest."""
    storage: Storage = "reserved"
    idle: Bearer = "spread"
    slow_lane: Bearer = "spread"
    platform_cost_center: str = PLATFORM

    @property
    def shares(self) -> dict[str, Fraction]:
        return {name: weight / sum(self.weights.values()) for name, weight in self.weights.items() if weight}

    @property
    def needs_use(self) -> bool:
        """Whether measured use decides what anyone pays."""
        return bool(self.measured) or self.slow_lane == "platform"

    def together_with(self, name: str) -> tuple[str, ...]:
        """Unless it has a weight or a price of its own, a tiered byte counts as one replica's local byte."""
        is_apart = "tiered" in self.weights or "tiered" in self.prices
        return (name, "tiered") if name == "storage" and not is_apart else (name,)

    @property
    def dimensions(self) -> set[str]:
        """The dimensions that have a price or a weight."""
        priced = {each for name, price in self.prices.items() if price for each in self.together_with(name)}
        return priced.union(*(pool.dimensions for pool in self.pools))

    @property
    def pools(self) -> Iterator[Pool]:
        """The pools that split what is left of the bill after the prices."""
        groups = [(self.together_with(name), share) for name, share in self.shares.items()]
        for dimensions, share in groups or [(RATES, Fraction(1))]:
            for is_measured, part in ((False, 1 - self.measured), (True, self.measured)):
                if part:
                    yield Pool(share * part, dimensions, is_measured)

    @property
    def basis(self) -> str:
        return "reserved" if not self.measured else "measured" if self.measured == 1 else "blend"

    def __str__(self) -> str:
        basis = {
            "reserved": "reserved rates",
            "measured": "measured use",
            "blend": f"reserved rates ({percent(1 - self.measured)}) and measured use ({percent(self.measured)})",
        }[self.basis]
        weights = ", ".join(f"{name} {percent(share)}" for name, share in self.shares.items())
        verbs = {"spread": "spread over the tenants", "platform": "charged to the platform"}
        overhead = (
            f"Idle capacity and slow-lane use are {verbs[self.idle]}"
            if self.idle == self.slow_lane
            else f"Idle capacity is {verbs[self.idle]}, and slow-lane use is {verbs[self.slow_lane]}"
        )
        prices = ", ".join(
            f"{name} at {Decimal(price.numerator) / price.denominator:f} a {'replica' if PRICED[name] == 1 else 'GiB'}"
            for name, price in self.prices.items()
        )
        opening = f"Charged for each month: {prices}. The rest is split" if prices else "Split"
        return f"{opening} by {basis}{f', weighted {weights}' if weights else ''}. {overhead}."
