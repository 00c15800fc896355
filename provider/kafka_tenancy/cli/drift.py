"""`kafka-tenancy drift`: the live cluster against the catalog, with no Pulumi state."""

from pathlib import Path

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.drift import judge_drift
from kafka_tenancy.changes.drift.client_ids import watched_groups
from kafka_tenancy.changes.drift.connectors import addressed_clusters
from kafka_tenancy.changes.drift.context import DriftContext, objects_to_look_up, topics_to_read
from kafka_tenancy.cli.live import connected
from kafka_tenancy.cli.options import Directory, EnvironmentName, ReportFormat
from kafka_tenancy.clients.declared_connectors import allowed_urls, declared_connectors
from kafka_tenancy.cluster import survey, topics
from kafka_tenancy.deployment.workers import Workers
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules import enforce
from kafka_tenancy.project.owner import project_owner
from kafka_tenancy.text.findings import findings_report

DRIFTED = 3


def drift(*, env: EnvironmentName, directory: Directory = Path(), format: ReportFormat = "text") -> int:
    """Compare the cluster with the catalog, and find foreign objects that affect a tenant. Exits 3 on drift.

    It exits 0 with at most warnings, and 1 if it could not compare: the catalog fails `check`, or the cluster refused
    or did not answer. JSON has `findings` and `waived`, as for `check`.

    Topics under `creates`, and those that Streams, frameworks and mirrors make, are expected, but count against
    budgets. A declared topic that is hidden from the login is an error, not `missing`. A connector that was never
    deployed is `missing` even while its worker is down.
    """
    catalog = load_catalog(directory)
    environment = catalog.environment(env)
    # The objects of a file with an error would all look foreign.
    enforce(Plan(catalog, environment))
    with connected(directory, Plan(catalog, environment)) as (session, plan):
        owner = project_owner(directory)
        by_key = objects_to_look_up(plan, owner)
        names = topics_to_read(plan, topics.names(session))
        live = survey.read_with_behaviour(session, names, by_key, watched_groups(plan))
        workers = Workers(session.cluster_id)
    workers.allow(allowed_urls(plan))
    views = workers.views(url for url, _ in addressed_clusters(plan))
    result = judge_drift(DriftContext(plan, live, owner, declared_connectors(plan), views))
    print(findings_report(result.findings, format, {finding: each.reason for finding, each in result.waived.items()}))
    return DRIFTED if any(finding.severity == "error" for finding in result.findings) else 0
