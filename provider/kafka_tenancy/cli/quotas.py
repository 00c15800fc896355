"""`kafka-tenancy quotas`: list, search and export the quotas of every environment."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.live import connected, warn_of_shared_address
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.cli.options import Directory
from kafka_tenancy.cli.screen import show
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.explain.limits import LimitRow, mentions, rows_of
from kafka_tenancy.explain.limits_text import quota_sections, quotas_csv, quotas_json
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.text.sections import for_terminal


def _live_rows(directory: Path, plan: Plan) -> list[LimitRow]:
    # A Kafka client takes a while to load.
    from kafka_tenancy.cluster.quotas import read

    with connected(directory, plan) as (session, with_ledger):
        return rows_of(with_ledger, read(session))


def quotas(
    *words: Annotated[str, Parameter(help="Keep the quotas that mention all of these.")],
    env: Annotated[list[str] | None, Parameter(negative="", help="An environment; repeat it. All unless set.")] = None,
    live: Annotated[bool, Parameter(negative="", help="Ask the clusters instead of the catalog.")] = False,
    directory: Directory = Path(),
    format: Annotated[Literal["text", "table", "csv", "json"], Parameter(help="text is a table.")] = "text",
) -> int:
    """List quotas, as each broker holds them. Exits 1 if a cluster could not be read, after listing the others.

    Words match the environment, entity, key, source, tenants and cost centers, in any case, so `--live foreign` lists
    what the catalog lacks. The `KAFKA_TENANCY_*` variables apply to every environment: where logins differ, run it once
    for each --env.
    """
    catalog = load_catalog(directory, tenants_required=False)
    if catalog.findings and not catalog.environments:
        raise CatalogError(catalog.findings)
    plans = [offline_plan(catalog, name) for name in dict.fromkeys(env or catalog.environments)]
    if live:
        warn_of_shared_address(plans)
    rows, failures = [], {}
    for plan in plans:
        try:
            rows += _live_rows(directory, plan) if live else rows_of(plan, plan.quotas)
        except TenancyError as error:
            failures[plan.environment.name] = str(error)
            print(f"error: {plan.environment.name}: {error}", file=sys.stderr)
    rows = [row for row in rows if mentions(row, list(words))]
    if format == "json":
        print(quotas_json(rows, failures))
    elif format == "csv":
        sys.stdout.write(quotas_csv(rows))
    else:
        show(for_terminal([] if rows or failures else ["No quotas."], quota_sections(rows)))
    return int(bool(failures))
