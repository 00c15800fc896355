"""`kafka-tenancy import`: tenant files from a running cluster."""

import os
import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kafka_tenancy.activity.file import read_activity
from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.drift.client_ids import watched_groups
from kafka_tenancy.cli.live import connected, open_session
from kafka_tenancy.cli.options import ActivityFile, Directory, EnvironmentName, ReportFormat
from kafka_tenancy.cluster import brokers, groups, survey, topics
from kafka_tenancy.importing.environment import draft_environment
from kafka_tenancy.importing.files import import_text
from kafka_tenancy.importing.run import ImportRun
from kafka_tenancy.importing.teams import read_teams
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.services import named_or_detected_service, service_of
from kafka_tenancy.model.survey import GroupMember
from kafka_tenancy.model.topics import RESERVED_TOPICS
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.text.documents import json_text

_JUST_TO_CONNECT = b"cluster: {brokers: 1}"


def import_cluster(
    *,
    env: EnvironmentName,
    prefix: Annotated[list[str] | None, Parameter(negative="")] = None,
    teams: Path | None = None,
    activity: ActivityFile = None,
    directory: Directory = Path(),
    format: ReportFormat = "text",
) -> int:
    """Write a tenant file for each topic prefix that no catalog has yet. No file is ever overwritten.

    A SCRAM credential keeps its mechanism, and a principal without one gets `password: {managed: false}`. A user's
    second mechanism is left out, and so is a user that nothing ties to a tenant, since the brokers' own login looks
    like one. A new environment file gets the `service` that the host names or KAFKA_TENANCY_SERVICE give.

    JSON has `written`, `environment` (keys to add), `left_out` (`object` and `reason`), `unseen` (what the cluster
    hides), `activity` (what the logs cover), `teams` (entries with no effect), `changes` (what `pulumi up` would
    change, as drift findings) and `findings` (those of `check`, where an error exits 1).

    Parameters
    ----------
    prefix
        One tenant's topic prefix, where the guess is wrong. May be given many times. Tenants are then named after
        their whole prefixes.
    teams
        A YAML file that says which team owns which topics and principals. The rest is guessed. Its schema is
        teams.schema.json.
    """
    stated = read_teams(teams) if teams else None
    logged = read_activity(activity, env) if activity else None

    file = f"environments/{env}.yaml"
    exists = any(path.stem == env for path in directory.glob("environments/*"))
    is_new = not exists and bool(Connection().overridden(os.environ).bootstrap_servers)
    catalog = load_catalog(directory, tenants_required=False, drafts={file: _JUST_TO_CONNECT} if is_new else {})
    environment = catalog.environment(env)
    with connected(directory, Plan(catalog, environment)) as (session, with_ledger):
        context = with_ledger.context
        # A new file names the service that the connection gives away, and is judged by it.
        service = (named_or_detected_service if is_new else service_of)(session.connection)
        live = survey.read_objects(session, topics.names(session).difference(RESERVED_TOPICS), service)
        live = replace(context.overrides.lifted_survey(live), traits=brokers.traits(session))
    for override in context.overrides.in_force:
        print(f"note: An override is not imported: {override.text(datetime.now(UTC))}", file=sys.stderr)

    def members_for(plan: Plan) -> dict[str, list[GroupMember] | None]:
        is_watched = watched_groups(plan)
        with open_session(directory, environment) as again:
            running = (groups.members(again, broker, is_watched) for broker in live.brokers)
            return {name: each for found in running for name, each in found.items()}

    settings = draft_environment(session.connection, live, service) if is_new else None
    report = ImportRun(directory, env, context, settings).write(live, prefix or [], stated, members_for, logged)
    print(json_text(report) if format == "json" else import_text(report, environment.document.file))
    return int(any(finding.severity == "error" for finding in report.findings))
