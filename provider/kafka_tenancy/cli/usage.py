"""`kafka-tenancy usage`: what tenants really use, from Prometheus."""

from pathlib import Path

from kafka_tenancy.cli.metrics import Last, PrometheusUrl, WithLedger, measured_plan
from kafka_tenancy.cli.options import Directory, EnvironmentName, ReportFormat
from kafka_tenancy.cli.screen import show
from kafka_tenancy.costs.text.usage import usage_json, usage_report


def usage(
    *,
    env: EnvironmentName,
    last: Last = "7d",
    prometheus: PrometheusUrl = None,
    live: WithLedger = False,
    directory: Directory = Path(),
    format: ReportFormat = "text",
) -> None:
    """Show each tenant's rates against its quota, its skew, its time throttled, and who is in the slow lane.

    The ten busiest clients are listed by the names that `throttle` takes.

    A tenant is throttled below its reservation while all brokers together let through less than 95% of it, or of an
    application's part where quotas go by user. "Far from today's limit" means that no broker read 75% of the limit: it
    was lower then, or a consumer stalled. A skew of 1 is even. Load is that of the busiest broker's threads, and of
    its network if `hardware.network` is set.

    --last takes 10s to 400d. Exits 1 if nothing was measured.
    """
    plan, measured = measured_plan(directory, env, last, prometheus, live)
    if format == "json":
        print(usage_json(plan, measured))
    else:
        show(usage_report(plan, measured))
