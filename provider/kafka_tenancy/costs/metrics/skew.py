"""How unevenly a bucket's traffic meets the brokers, and whether that throttled it below its reservation."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from kafka_tenancy.costs.usage import Skew

AT_LIMIT = 0.75
"""The share of a limit that a broker reads at least while it throttles. Fetches that it refuses are not counted."""
AT_RESERVATION = 0.95
_TELLING = 0.4
"""The share of a limit from which a step shows a bucket's skew. A trickle always goes to one broker."""
_SAME_SKEW = 1.1


class Peaks(NamedTuple):
    """A bucket's traffic in one step, taken from each broker's highest reading."""

    busiest: float
    two_busiest: float
    """What one broker gets at worst, when one of these two is lost and the other takes over its partitions."""
    total: float


class BucketReadings(NamedTuple):
    limit: float
    """The quota on each broker."""
    reserved: float
    peaks: Mapping[int, Peaks]
    throttled: Mapping[int, float]
    """The share of each step in which it was throttled."""

    def throttled_steps(self) -> tuple[list[int], list[int]]:
        """The steps throttled below the reservation, and those above. One under an older, lower limit is in neither."""
        at_limit, above = [], set()
        for step in self.throttled:
            if (peaks := self.peaks.get(step)) and peaks.busiest >= AT_LIMIT * self.limit:
                at_limit.append(step)
                if peaks.total >= AT_RESERVATION * self.reserved * min(1, peaks.busiest / self.limit):
                    # When even traffic rises past the reservation, one broker is first, perhaps in the step before.
                    above |= {step - 1, step}
        return [step for step in at_limit if step not in above], [step for step in at_limit if step in above]

    def safe_spread(self, below: Collection[int]) -> int:
        """The highest spread that would let the whole reservation through, after the loss of any broker.

        One broker must then take the two busiest brokers' part, as steps with no throttling show it.
        """
        free = [
            peaks
            for step, peaks in self.peaks.items()
            if step not in self.throttled and _TELLING * self.limit <= peaks.busiest < self.limit
        ]
        usual = max((each.busiest / each.total for each in free), default=0)
        share = max((each.two_busiest / each.total for each in free), default=0)
        for peaks in (self.peaks[step] for step in below):
            if peaks.busiest / peaks.total <= usual * _SAME_SKEW:
                share = max(share, peaks.two_busiest / peaks.total)
            else:
                # The limit hides how hot the broker is. It may be all of the reservation that the others did not get.
                share = max(share, 1 - (peaks.total - peaks.two_busiest) / self.reserved)
        return max(1, math.floor(1 / share))


def skew_of(buckets: Collection[BucketReadings], brokers: int, step_seconds: float) -> Skew | None:
    """The skew of one tenant's buckets. None if they had no traffic."""
    if not (total := sum(peaks.total for bucket in buckets for peaks in bucket.peaks.values())):
        return None
    below: dict[int, float] = defaultdict(float)
    either: dict[int, float] = defaultdict(float)
    spreads = []
    for bucket in buckets:
        under, over = bucket.throttled_steps()
        for shares, steps in ((below, under), (either, under + over)):
            for step in steps:
                shares[step] = max(shares[step], bucket.throttled[step])
        if under:
            spreads.append(bucket.safe_spread(under))
    return Skew(
        ratio=brokers * sum(peaks.busiest for bucket in buckets for peaks in bucket.peaks.values()) / total,
        below_seconds=sum(below.values()) * step_seconds,
        above_seconds=sum(share - below.get(step, 0) for step, share in either.items()) * step_seconds,
        peak_share=max(peaks.total / bucket.reserved for bucket in buckets for peaks in bucket.peaks.values()),
        safe_spread=min(spreads, default=None),
    )
