"""`kafka-tenancy report`: costs, use, headroom and savings on one page."""

import datetime
import json
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli import billing
from kafka_tenancy.cli.metrics import Last, PrometheusUrl
from kafka_tenancy.cli.options import Directory, ReportFormat
from kafka_tenancy.costs.chargeback import statement_of
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.report import TITLE, Page
from kafka_tenancy.costs.report.files import write_page
from kafka_tenancy.costs.report.overview import overview_of
from kafka_tenancy.costs.usage import Period, Usage
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.plan.desired import Plan

Output = Annotated[Path, Parameter(name=["--output", "-o"], help="The file to write.")]


def _measured(plan: Plan, period: Period, url: str | None) -> Usage | str:
    try:
        return measure_usage(plan, period, url)
    except TenancyError as error:
        return str(error)


def report(
    *,
    bill: billing.Bills | None = None,
    output: Output = Path("report.html"),
    title: Annotated[str, Parameter(help="The page's heading.")] = TITLE,
    env: billing.Environments = None,
    live: billing.Live = False,
    foreign_quotas: billing.ForeignQuotas = "charge",
    prometheus: PrometheusUrl = None,
    last: Last = "30d",
    reading: billing.BillOptions | None = None,
    splitting: billing.SplitOptions | None = None,
    directory: Directory = Path(),
    format: ReportFormat = "text",
) -> None:
    """Write one self-contained HTML page. A section that lacks a bill or a Prometheus says so.

    Headroom needs `capacity` or `hardware`. Savings between zones need `cluster.zones`, and use measured rates if
    there are any. They are in the bill's currency if `network.price_per_gib` is set, and otherwise in USD.
    """
    if output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--output cannot be {output}: a browser needs a name that ends in .html.")
    policy, period = (splitting or billing.SplitOptions()).policy, Period.last(last)
    catalog = load_catalog(directory, tenants_required=not live)
    if not catalog.environments:
        raise CatalogError(catalog.findings)
    bills = (reading or billing.BillOptions()).read(billing.located(bill, directory), catalog, env) if bill else None
    names = dict.fromkeys(env or catalog.environments)
    sources = billing.reservations_of(directory, catalog, names, live, foreign_quotas)
    statement = statement_of(bills, sources, policy, billing.measuring(policy, prometheus)) if bills else None
    views = [
        overview_of(each.plan, each.quotas if live else each.plan.quotas, _measured(each.plan, period, prometheus))
        for each in sources.values()
    ]
    page = Page(statement, views, datetime.datetime.now(datetime.UTC), title, live)
    write_page(output, page.html())
    if format == "json":
        print(json.dumps({"file": str(output), "gaps": page.gaps}, indent=2))
    else:
        sys.stderr.writelines(f"note: {reason}\n" for reason in dict.fromkeys(gap["reason"] for gap in page.gaps))
        print(f"Wrote {output}")
