"""`kafka-tenancy import`: tenant files from a running cluster."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kafka_tenancy.activity.file import read_activity
from kafka_tenancy.catalog.loader import Catalog, load_catalog
from kafka_tenancy.changes.drift.client_ids import watched_groups
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.changes.drift.declared import differences
from kafka_tenancy.cli.live import connected, open_session
from kafka_tenancy.cli.options import ActivityFile, Directory, EnvironmentName, ReportFormat
from kafka_tenancy.cluster import brokers, groups, survey, topics
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.importing.environment import draft_environment, with_keys
from kafka_tenancy.importing.files import ImportReport, catalog_text, import_text, tenant_files
from kafka_tenancy.importing.msk import without_iam_acls
from kafka_tenancy.importing.proposal import propose
from kafka_tenancy.importing.teams import read_teams
from kafka_tenancy.importing.unused import activity_notes
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.services import named_or_given_away, service_of
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.model.topics import RESERVED_TOPICS
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules import enforce, findings_of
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

    def load(drafts: Mapping[str, bytes]) -> Catalog:
        return load_catalog(directory, tenants_required=False, drafts=drafts)

    file = f"environments/{env}.yaml"
    exists = any(path.stem == env for path in directory.glob("environments/*"))
    is_new = not exists and bool(Connection().overridden(os.environ).bootstrap_servers)
    catalog = load({file: _JUST_TO_CONNECT} if is_new else {})
    environment = catalog.environment(env)
    with connected(directory, Plan(catalog, environment)) as (session, with_ledger):
        context = with_ledger.context
        # A new file names the service that the connection gives away, and is judged by it.
        service = (named_or_given_away if is_new else service_of)(session.connection)
        live = survey.read_objects(session, topics.names(session).difference(RESERVED_TOPICS), service)
        live = replace(context.overrides.lifted_survey(live), traits=brokers.traits(session))
    for override in context.overrides.in_force:
        print(f"note: An override is not imported: {override.text(datetime.now(UTC))}", file=sys.stderr)

    def plan_with(drafts: Mapping[str, bytes]) -> Plan:
        drafted = load(drafts)
        return Plan(drafted, drafted.environment(env), context)

    def with_members(plan: Plan) -> Survey:
        is_watched = watched_groups(plan)
        with open_session(directory, environment) as again:
            running = (groups.members(again, broker, is_watched) for broker in live.brokers)
            return replace(live, groups={name: each for found in running for name, each in found.items()})

    settings = draft_environment(session.connection, live, service)
    files = {file: catalog_text(settings).encode()} if is_new else {}
    enforce(before := plan_with(files))
    live = without_iam_acls(live, before)
    proposal = propose(
        before,
        live,
        prefix or [],
        lambda tenants: plan_with(files | tenant_files(tenants)),
        stated,
        with_members,
        logged,
    )
    shared = proposal.remainder.environment
    whole = {file: catalog_text(settings | shared).encode()}
    # Tens of thousands of ACLs would pass a file's limit. They are then printed, as for a file that exists.
    if is_new and not load(whole).findings:
        files, shared = whole, {}
    files |= tenant_files(proposal.tenants)
    after = plan_with(files)
    _write(directory, files)
    report = ImportReport(
        written=sorted(files),
        environment=shared,
        left_out=proposal.remainder.left_out,
        changes=sorted(differences(DriftContext(after, live))),
        findings=findings_of(with_keys(after, shared)),
        teams=proposal.notes,
        unseen=list(live.unseen.values()),
        activity=activity_notes(logged) if logged else [],
    )
    print(json_text(report) if format == "json" else import_text(report, after.environment.document.file))
    return int(any(finding.severity == "error" for finding in report.findings))


def _write(directory: Path, files: Mapping[str, bytes]) -> None:
    """All of them or none, since they refer to each other."""
    written: list[Path] = []
    for name, content in files.items():
        path = directory / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as stream:
                written.append(path)
                stream.write(content)
        except OSError as error:
            for each in written:
                each.unlink()
            raise TenancyError(f"Nothing was written, because of {path}: {error.strerror}. Mend that first.") from None
