"""Splits one bill among its payers, to the cent.

Rounding is by largest remainder. Spread costs follow the direct parts. A credit is split as a bill of its size is.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from kafka_tenancy.costs.chargeback.history import Amounts, Payer
from kafka_tenancy.costs.chargeback.policy import PLATFORM, Policy, Pool
from kafka_tenancy.costs.money import apportion

PARTS = ("direct", "idle", "slow_lane")
Itemised = Mapping[str, Mapping[str, Fraction]]
"""One payer's shares of a bill, by part and dimension."""
Shares = dict[Payer, dict[str, Fraction]]
_SLACK_CENTS, _SLACK_SHARE = Fraction(5), Fraction(1, 1000)
"""How far a part's sum over all payers may be off. Within either, the parts stay as earlier releases booked them."""


class Quantities(NamedTuple):
    """The quantities that a bill is split by. Each is an amount times the days that it lasted."""

    reserved: Mapping[Payer, Amounts]
    capacity: Amounts
    measured: Mapping[Payer, Amounts]
    slow_lane: Amounts
    prices: Mapping[str, Fraction] = {}
    """The cents for one of each quantity."""


class Cents(NamedTuple):
    direct: int = 0
    """The charge for what the payer itself reserved or used."""
    idle: int = 0
    slow_lane: int = 0

    @property
    def total(self) -> int:
        return sum(self)

    def plus(self, *others: "Cents") -> "Cents":
        return Cents(*map(sum, zip(self, *others, strict=True)))


def priced(quantities: Quantities, policy: Policy) -> dict[tuple[str, ...], Fraction]:
    """The cents that the prices come to, by the dimensions that each is for."""
    groups = {policy.together_with(name): price for name, price in quantities.prices.items()}
    return {
        names: price * sum(each.get(name, 0) for each in quantities.reserved.values() for name in names)
        for names, price in groups.items()
    }


def pools_of(cents: int, quantities: Quantities, policy: Policy) -> list[Pool]:
    """The pools of one bill. Prices that come to more than the bill are scaled down to it."""
    costs = priced(quantities, policy)
    whole = max(Fraction(abs(cents)), sum(costs.values(), Fraction(0)))
    pools = [Pool(cost / whole, names, is_measured=False, is_priced=True) for names, cost in costs.items() if cost]
    if rest := 1 - sum(pool.share for pool in pools):
        pools += [pool._replace(share=pool.share * rest) for pool in policy.pools]
    if any(each.get("tiered") for each in quantities.reserved.values()):
        return pools
    return [pool._replace(dimensions=("storage",)) if "storage" in pool.dimensions else pool for pool in pools]


def _split(pool: Pool, quantities: Quantities) -> tuple[dict[Payer, Fraction], dict[str, Fraction]]:
    """The shares of the bill that are the payers' own, and those of idle capacity and the slow lane."""
    taken = quantities.measured if pool.is_measured else quantities.reserved
    direct = {payer: sum(amounts.get(name, 0) for name in pool.dimensions) for payer, amounts in taken.items()}
    slow = idle = 0
    for name in () if pool.is_priced else pool.dimensions:
        lane = quantities.slow_lane.get(name, 0)
        slow += lane
        idle += max(0, quantities.capacity.get(name, 0) - lane - sum(each.get(name, 0) for each in taken.values()))
    if not (whole := sum(direct.values()) + slow + idle):
        return {}, {"idle": pool.share}
    price = pool.share / whole
    return {payer: price * each for payer, each in direct.items()}, {"idle": price * idle, "slow_lane": price * slow}


def _items(cents: int, quantities: Quantities, policy: Policy) -> Iterator[tuple[Payer, str, Pool, Fraction]]:
    """Each payer's share of the bill for each part of each pool."""
    platform = Payer(policy.platform_cost_center, "", PLATFORM)
    splits = [(pool, *_split(pool, quantities)) for pool in pools_of(cents, quantities, policy)]
    overall = {payer: sum(direct.get(payer, 0) for _, direct, _ in splits) for payer in quantities.reserved}
    for pool, direct, overhead in splits:
        yield from ((payer, "direct", pool, share) for payer, share in direct.items())
        # A pool that nobody draws on is spread as the others are.
        tenants = next((each for each in (direct, overall) if any(each.values())), None)
        for part, share in overhead.items():
            bearers = tenants if tenants and getattr(policy, part) == "spread" else {platform: Fraction(1)}
            each = share / sum(bearers.values())
            yield from ((payer, part, pool, each * weight) for payer, weight in bearers.items() if share)


def _shares(cents: int, quantities: Quantities, policy: Policy) -> Shares:
    shares = {payer: dict.fromkeys(PARTS, Fraction(0)) for payer in quantities.reserved}
    for payer, part, _, share in _items(cents, quantities, policy):
        shares.setdefault(payer, dict.fromkeys(PARTS, Fraction(0)))[part] += share
    return shares


def itemised(cents: int, quantities: Quantities, policy: Policy) -> Mapping[Payer, Itemised]:
    """What each payer pays for. Its share of a pool that it took nothing of is under the dimension ''."""
    found: dict[Payer, dict[str, dict[str, Fraction]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(Fraction)))
    for payer, part, pool, share in _items(cents, quantities, policy):
        taken = (quantities.measured if pool.is_measured else quantities.reserved).get(payer, {})
        amounts = {name: taken[name] for name in pool.dimensions if taken.get(name)} or {"": 1}
        for name, amount in amounts.items():
            found[payer][part][name] += share * amount / sum(amounts.values())
    return found


def _balance(charges: Mapping[Payer, dict[str, int]], exact: Shares, cents: int) -> None:
    """Moves cents between each payer's parts, since a part that is tiny for every payer loses nearly every rounding.

    No payer's total changes, and each of its parts stays within a cent of the exact one.
    """
    sums = {part: sum((each[part] for each in exact.values()), Fraction(0)) for part in PARTS}
    charged = {part: sum(each[part] for each in charges.values()) for part in PARTS}
    if all(abs(charged[part] - sums[part]) < max(_SLACK_CENTS, sums[part] * _SLACK_SHARE) for part in PARTS):
        return
    excess = {part: charged[part] - due for part, due in apportion(cents, sums).items()}
    for over, under in itertools.permutations(PARTS, 2):
        if (count := min(excess[over], -excess[under])) > 0:
            errors = {
                payer: own[under] - exact[payer][under]
                for payer, own in charges.items()
                if own[over] > exact[payer][over] and own[under] < exact[payer][under]
            }
            for payer in sorted(errors, key=errors.__getitem__)[:count]:
                for counts in (charges[payer], excess):
                    counts[over] -= 1
                    counts[under] += 1


def allocate(cents: int, quantities: Quantities, policy: Policy) -> dict[Payer, Cents]:
    """Each payer's charge. Cost centers are rounded before their tenants, so each is within a cent of its share."""
    sign, cents = -1 if cents < 0 else 1, abs(cents)
    centers: dict[str, Shares] = defaultdict(dict)
    for payer, parts in sorted(_shares(cents, quantities, policy).items()):
        centers[payer.cost_center][payer] = {part: share * cents for part, share in parts.items()}
    exact = {name: {payer: sum(p.values(), Fraction(0)) for payer, p in own.items()} for name, own in centers.items()}
    by_center = apportion(cents, {name: sum(own.values(), Fraction(0)) for name, own in exact.items()})
    charges = {
        payer: apportion(total, centers[name][payer])
        for name in centers
        for payer, total in apportion(by_center[name], exact[name]).items()
    }
    _balance(charges, {payer: parts for own in centers.values() for payer, parts in own.items()}, cents)
    return {payer: Cents(*(sign * parts[part] for part in PARTS)) for payer, parts in charges.items()}
