"""`kafka-tenancy network`: what traffic between zones costs, and what to change."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from cyclopts import Parameter

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.live import connected
from kafka_tenancy.cli.metrics import Last, PrometheusUrl
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.cli.options import Directory, EnvironmentName, ReportFormat
from kafka_tenancy.cli.screen import show
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.network.pricing import ZoneCosts, zone_costs
from kafka_tenancy.costs.network.racks import Review, review
from kafka_tenancy.costs.network.rates import measured_rates
from kafka_tenancy.costs.text.network import costs_screen, review_screen
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.errors import UsageError
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.text.documents import json_text

Basis = Annotated[
    Literal["reserved", "measured"], Parameter(help="Price the quotas, or the mean rates that Prometheus measured.")
]
Live = Annotated[bool, Parameter(negative="", help="Also check the brokers' racks, replicas and addresses.")]
_USUAL_PERIOD = "7d"


def network(
    *,
    env: EnvironmentName,
    live: Live = False,
    basis: Basis = "reserved",
    last: Last = _USUAL_PERIOD,
    prometheus: PrometheusUrl = None,
    directory: Directory = Path(),
    format: ReportFormat = "text",
) -> None:
    """Price the traffic between zones, for each tenant and in all, and rank the savings.

    Each saving is counted after those above it, so they add up. JSON has `yearly` and `monthly_gib` before savings,
    each with `produce`, `replication`, `consume` and `total`, and `savings`, `remainders`, `tenants`, `notes` and
    `live`. A month is 30.4375 days. Measured rates include the slow lane's and the platform's.

    --live logs in as `drift` does, and also prices other repos' tenants. If neither the file nor the brokers name a
    zone, it prints the changes and exits 1.
    """
    if basis == "reserved" and (prometheus or last != _USUAL_PERIOD):
        raise UsageError("--prometheus and --last are for measured rates. Add --basis measured.")
    period = Period.last(last) if basis == "measured" else None
    plan, found = offline_plan(load_catalog(directory), env), None
    if live:
        # A Kafka client takes a while to load.
        from kafka_tenancy.cluster import topology

        with connected(directory, plan) as (session, plan):
            found = review(plan.environment, topology.read(session))
    report: dict[str, Any] = {}
    try:
        costs = _costs(plan, found, period, prometheus)
        report = {"basis": basis, **msgspec.structs.asdict(costs)}
        if format == "text":
            show(costs_screen(costs, f"the mean rates of the last {last}" if period else "the reserved rates"))
    finally:
        # A cluster with no racks cannot be priced, and needs its list of changes most.
        if format == "json" and (report or found):
            print(json_text(report | {"live": found}))
        elif found:
            show(review_screen(found))


def _costs(plan: Plan, found: Review | None, period: Period | None, url: str | None) -> ZoneCosts:
    racks, public = (found.racks, found.public_addresses) if found else ([], [])
    usage = measure_usage(plan, period, url) if period else None
    costs = zone_costs(plan, measured_rates(plan, usage) if usage else None, racks=racks, public=public)
    return msgspec.structs.replace(costs, notes=costs.notes + usage.gaps) if usage else costs
