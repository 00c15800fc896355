"""Where a meter's traffic goes after a change, held to what each single client gets."""

import math
import random

from kafka_tenancy.costs.forecast.buckets import QuotaChange
from kafka_tenancy.costs.metrics.names import MetricClient
from kafka_tenancy.model.quotas import ANY_OTHER, DEFAULT, PRODUCE, Entity, matches
from support.forecasts import sides_of

ENTITIES = [Entity(user, id_) for user in ("a", "b", DEFAULT, None) for id_ in ("x", "y", DEFAULT, None) if user or id_]
CLIENTS = [(user, client_id) for user in ("a", "b", "other") for client_id in ("x", "y", "other", "")]


def bucket(quotas, user, client_id):
    for entity in matches(quotas, user, client_id, PRODUCE):
        tags = MetricClient(user * (entity.user is not None), client_id * (entity.client_id is not None))
        return tags, quotas[entity][PRODUCE]
    return MetricClient("", client_id), math.inf


def covers(pattern, tags, named):
    return all(
        one == name or (one == ANY_OTHER and name and name not in names)
        for one, name, names in zip(pattern, tags, named, strict=True)
    )


def test_no_lower_limit_is_missed_and_what_is_called_certain_is():
    lowered = certain = 0
    for seed in range(300):
        chance = random.Random(seed)
        before, after = ({e: {PRODUCE: chance.randint(1, 4)} for e in chance.sample(ENTITIES, 3)} for _ in range(2))
        change = QuotaChange(sides_of(before, after), PRODUCE)
        for client in CLIENTS:
            (meter, was), (tags, now) = bucket(before, *client), bucket(after, *client)
            flows = list(change.flows(meter))
            for flow in flows:
                if flow.is_certain:
                    certain += 1
                    assert flow.move.after == (tags, now), seed
            if now < was:
                lowered += 1
                assert any(covers(each, meter, change.named) for each in change.meters()), seed
                ends = [flow.move.after for flow in flows if flow.move.is_tighter]
                assert any(end.limit == now and covers(end.tags, tags, change.named) for end in ends), seed
    assert min(lowered, certain) > 500
