"""How one tenant's charge comes about, and what it would be with less.

Both are asked of the allocation itself. Shares are linear, so all other payers can count as one, and a thousand tenants
take linear time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from kafka_tenancy.costs.chargeback import Split
from kafka_tenancy.costs.chargeback.allocation import Cents, Quantities, allocate, pools_of
from kafka_tenancy.costs.chargeback.history import Amounts, Payer
from kafka_tenancy.costs.chargeback.policy import Policy, Pool
from kafka_tenancy.costs.money import apportion

_OWN, _OTHERS = Payer("own", "", "own"), Payer("others", "", "others")


class PoolStep(NamedTuple):
    """One pool of the bill. Amounts are means over its days."""

    pool: Pool
    own: float
    whole: float
    """What all tenants took, with the slow lane and idle capacity."""
    cents: int


def _sum(amounts: Iterable[Amounts]) -> Counter[str]:
    total: Counter[str] = Counter()
    for each in amounts:
        total.update(each)
    return total


class Working:
    """One bill, as each of its tenants sees it."""

    def __init__(self, split: Split, policy: Policy) -> None:
        self.split, self._policy = split, policy
        self.pools = pools_of(split.line.cents, split.quantities, policy)
        self._taken = {False: split.quantities.reserved, True: split.quantities.measured}
        self._totals = {is_measured: _sum(taken.values()) for is_measured, taken in self._taken.items()}
        self.payers: dict[str, list[Payer]] = defaultdict(list)
        for payer in split.charges:
            self.payers[payer.tenant].append(payer)

    def cents(self, tenant: str) -> Cents:
        return Cents().plus(*(self.split.charges[payer] for payer in self.payers[tenant]))

    def own(self, tenant: str, is_measured: bool) -> Counter[str]:
        return _sum(self._taken[is_measured].get(payer, {}) for payer in self.payers[tenant])

    def _whole(self, pool: Pool) -> int:
        quantities, taken = self.split.quantities, self._totals[pool.is_measured]
        if pool.is_priced:
            return sum(taken[name] for name in pool.dimensions)
        return sum(
            max(quantities.capacity.get(name, 0), taken[name] + quantities.slow_lane.get(name, 0))
            for name in pool.dimensions
        )

    def steps(self, tenant: str) -> Iterator[PoolStep]:
        """The parts of the tenant's direct cost, which add up to it."""
        own = {pool: sum(self.own(tenant, pool.is_measured)[name] for name in pool.dimensions) for pool in self.pools}
        exact = {pool: pool.share * Fraction(own[pool], self._whole(pool) or 1) for pool in self.pools}
        direct, days = self.cents(tenant).direct, self.split.counted_days
        whole = sum(exact.values()) or 1
        for pool, cents in apportion(direct, {pool: direct * each / whole for pool, each in exact.items()}).items():
            if own[pool]:
                yield PoolStep(pool, own[pool] / days, self._whole(pool) / days, cents)

    def _charge(self, tenant: str, less: Mapping[tuple[str, bool], int]) -> int:
        def two_payers(is_measured: bool) -> dict[Payer, Amounts]:
            own, total = self.own(tenant, is_measured), self._totals[is_measured]
            return {
                _OWN: {name: amount - less.get((name, is_measured), 0) for name, amount in own.items()},
                _OTHERS: {name: amount - own[name] for name, amount in total.items()},
            }

        quantities: Quantities = self.split.quantities._replace(reserved=two_payers(False), measured=two_payers(True))
        return allocate(self.split.line.cents, quantities, self._policy)[_OWN].total

    def saving(self, tenant: str, less: Mapping[tuple[str, bool], int]) -> int:
        """The cents that it would have saved with `less`, by dimension and by whether that is measured."""
        return self.cents(tenant).total - self._charge(tenant, less)
