"""The notes under a bill's charges: what counted for nothing, and what was estimated."""

from collections.abc import Iterator

from kafka_tenancy.claims.holders import retained_topics
from kafka_tenancy.costs.chargeback.allocation import Quantities
from kafka_tenancy.costs.chargeback.policy import Policy
from kafka_tenancy.costs.chargeback.sources import Window
from kafka_tenancy.model.dimensions import RATES
from kafka_tenancy.model.phrases import some
from kafka_tenancy.plan.desired import Plan


def policy_notes(plan: Plan, quantities: Quantities, policy: Policy) -> Iterator[str]:
    # Every topic has partitions, which are no reservation unless they are charged.
    counted = {*RATES, "storage", *policy.dimensions}
    reserves = {payer: any(each.get(name) for name in counted) for payer, each in quantities.reserved.items()}
    if not any(reserves.values()):
        yield "no tenant reserved anything, so the platform pays."
    elif free := sorted({payer.tenant for payer in reserves if not reserves[payer]}):
        yield f"tenants that reserve nothing pay nothing for it: {some(free)}."
    if unknown := sorted(
        {name for pool in policy.pools for name in pool.dimensions} - {"tiered", *quantities.capacity}
    ):
        yield f"no capacity is stated for {' or '.join(unknown)}, so none of it counts as idle."
    taken = [*quantities.reserved.values(), *quantities.measured.values(), quantities.slow_lane]
    for name in policy.shares if any(reserves.values()) else ():
        if not any(each.get(one) for each in taken for one in policy.together_with(name)):
            yield f"no tenant has any {name}, so that part of the bill counts as idle."
    if "storage" in policy.dimensions and policy.storage == "reserved":
        if policy.measured:
            yield "storage is not measured, and is split by what the topics may fill."
        if left := sorted({each.cost_center or each.tenant for each in retained_topics(plan.context.ledger or ())}):
            yield f"topics retained from {some(left)} reserve no storage. `kafka-tenancy claims retained` lists them."
    has_tiers = "tiered" in policy.dimensions and any(each.get("tiered") for each in quantities.reserved.values())
    if has_tiers and policy.storage == "disk":
        yield "brokers do not report tiered bytes, so those are what the topics may fill."


def undated_notes(window: Window, policy: Policy) -> Iterator[str]:
    timeline = window.timeline
    for name, what in (("tiered", "tiered bytes"), ("partitions", "partitions")):
        matters = name in policy.dimensions and any(each.value.amounts.get(name) for each in timeline.reservations)
        if matters and (tenants := timeline.undated(window.period, name)):
            yield f"the ledger did not date the {what} of {some(tenants)}, so later ones stand in where they can."
