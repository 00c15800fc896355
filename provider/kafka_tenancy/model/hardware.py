"""Estimates a cluster's capacity from the hardware of its brokers."""

import math
from collections.abc import Mapping
from fractions import Fraction

import msgspec

from kafka_tenancy.model.dimensions import Dimension
from kafka_tenancy.model.quotas import CONSUME, PRODUCE, REQUEST


class Hardware(msgspec.Struct, frozen=True, kw_only=True):
    """One broker's hardware. A figure that is left out sets no limit."""

    network: int | None = None
    disk_throughput: int | None = None
    disk_size: int | None = None
    threads: int | None = None
    partitions: int | None = None
    utilization: float = 0.8
    fan_out: float = 1
    slow_lane_clients: int = 5
    survive_zone_loss: bool = False

    def serving(self, brokers: int, zones: int) -> int:
        """The brokers that must carry all traffic. The zone that is lost is the largest."""
        return brokers - math.ceil(brokers / zones) if self.survive_zone_loss and zones > 1 else brokers

    def capacity(
        self, brokers: int, zones: int, replicas: int, slow_lane: Mapping[str, float], stated_produce: int | None
    ) -> dict[Dimension, int]:
        """What tenants may reserve, in each dimension that these figures bound."""
        usable, serving = Fraction(str(self.utilization)), self.serving(brokers, zones)
        slow = {key: Fraction(slow_lane.get(key, 0)) * self.slow_lane_clients for key in (PRODUCE, CONSUME, REQUEST)}
        found: dict[Dimension, Fraction] = {}
        # Each byte arrives and is stored once for each replica. It leaves for each follower and each reader.
        writes = [self.disk_throughput * usable / replicas] if self.disk_throughput else []
        if self.network:
            copies = replicas - 1 + Fraction(str(max(1, self.fan_out)))
            writes.append(self.network * usable / copies)
        if writes:
            found["produce"] = (min(writes) - slow[PRODUCE]) * serving
        if self.network:
            produced = (stated_produce or found["produce"]) + slow[PRODUCE] * serving
            found["consume"] = (self.network * usable - slow[CONSUME]) * serving - produced * (replicas - 1)
        if self.threads:
            found["request_percentage"] = self.threads * 100 * usable * serving / brokers - slow[REQUEST]
        # A lost zone's replicas stay where they are, so all brokers count for these two.
        if self.partitions:
            found["partitions"] = Fraction(self.partitions * brokers)
        if self.disk_size:
            found["storage"] = self.disk_size * usable * brokers
        return {dimension: max(0, math.floor(amount)) for dimension, amount in found.items()}
