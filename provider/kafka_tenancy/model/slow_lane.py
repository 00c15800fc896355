"""Reads the slow lane, which is the default quota for clients with none of their own, from a cluster's quotas."""

from kafka_tenancy.model.quotas import UNLIMITED, Entity, Limits


def slow_lane(quotas: dict[Entity, Limits]) -> Limits:
    """The tightest limit of each key that binds a client which nobody named."""
    lane: Limits = {}
    for entity, limits in quotas.items():
        for key, value in limits.items():
            if entity.is_default and entity.level and value < lane.get(key, UNLIMITED[key]):
                lane[key] = value
    return lane
