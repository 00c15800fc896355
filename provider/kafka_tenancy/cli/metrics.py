"""What the commands that read Prometheus share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.live import connected
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.usage import Period, Usage
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.plan.desired import Plan

PrometheusUrl = Annotated[
    str | None, Parameter(name="--prometheus", help="Its address, in place of the variable's and the environment's.")
]
Last = Annotated[str, Parameter(name="--last", help="How far to look back, such as 7d or 12h.")]
WithLedger = Annotated[
    bool, Parameter(name="--live", negative="", help="Also read the cluster's ledger, for other repos' tenants.")
]


def measured_plan(directory: Path, name: str, last: str, url: str | None, live: bool) -> tuple[Plan, Usage]:
    period = Period.last(last)
    plan = offline_plan(load_catalog(directory), name)
    if live:
        with connected(directory, plan) as (_, with_ledger):
            plan = with_ledger
    usage = measure_usage(plan, period, url)
    if not usage.measured_seconds:
        raise TenancyError("\n".join([f"Nothing was measured in {name} in the last {last}.", *usage.gaps]))
    return plan, usage
