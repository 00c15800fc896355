"""`kafka-tenancy claims`: what the ledger of an environment's cluster holds, for every repo on it."""

import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import App, Parameter

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.claims.holders import in_force, retained_topics, summary_of
from kafka_tenancy.claims.protocol import Claims
from kafka_tenancy.claims.tables import claims_table, release_effect, retained_table
from kafka_tenancy.cli.live import open_session
from kafka_tenancy.cli.options import Directory, EnvironmentName, ReportFormat
from kafka_tenancy.cli.screen import show
from kafka_tenancy.cluster import survey, topics
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.cluster.live import LiveCluster
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.sizes import format_size
from kafka_tenancy.text.documents import json_text
from kafka_tenancy.text.sections import Section, for_terminal

app = App(name="claims", help="List and release the claims on a cluster, and list retained topics.")

Flag = Annotated[bool, Parameter(negative="")]


def _session(directory: Path, env: str) -> Session:
    return open_session(directory, load_catalog(directory, tenants_required=False).environment(env))


def _show(data: Mapping[str, object], format: str, opening: str, *tables: Section) -> None:
    if format == "json":
        print(json_text(data))
    else:
        show(for_terminal([opening], [table for table in tables if table.rows]))


@app.command(name="list")
def list_claims(*, env: EnvironmentName, directory: Directory = Path(), format: ReportFormat = "text") -> None:
    """List every stack's claim on the cluster, other repos' included. Logs in as `drift` does."""
    with _session(directory, env) as session:
        claims = [summary_of(record) for record in in_force(Ledger(session).records()).values()]
        _show(
            {"claims": claims}, format, f"Claims on cluster {session.cluster_id}: {len(claims)}.", claims_table(claims)
        )


@app.command
def release(
    claim: str,
    /,
    *,
    env: EnvironmentName,
    remove: Flag = False,
    yes: Flag = False,
    directory: Directory = Path(),
    format: ReportFormat = "text",
) -> None:
    """Give up the claim of a stack that no longer exists, so that others may have its names and its capacity.

    Its objects stay for another stack to adopt, and its topics are retained, even `deletable` ones. Needs a login that
    may apply. If the stack does still exist, its next `pulumi up --refresh` takes back what is free.

    Parameters
    ----------
    claim
        As `claims list` shows it.
    remove
        Also remove its ACLs, quotas and credentials from the cluster. Topics stay in either case.
    yes
        Do not ask first.
    """
    with _session(directory, env) as session:
        ledger = Ledger(session)
        records = in_force(ledger.records())
        if claim not in records:
            raise TenancyError(f"There is no claim '{claim}' on this cluster. {nearest(claim, records)}")
        summary = summary_of(records[claim])
        print(release_effect(summary, remove), file=sys.stderr)
        if not yes:
            _confirm()
        if ledger.records().get(claim) != records[claim]:
            raise TenancyError(f"Nothing was released: {claim} has just changed, so its stack still exists.")
        Claims(ledger, LiveCluster(session, ledger), time.sleep).release(claim, remove)
    _show({"released": summary, "removed": remove}, format, f"Released {claim}.")


def _confirm() -> None:
    if not sys.stdin.isatty():
        raise UsageError("Nothing was released, since there is no terminal to ask on. Add --yes.")
    print("Release it only if that stack is gone for good. Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise TenancyError("Nothing was released.")


@app.command
def retained(*, env: EnvironmentName, directory: Directory = Path(), format: ReportFormat = "text") -> None:
    """List the topics that have left a catalog and are still on the cluster, with their size and cost center.

    A size is that of all replicas on the brokers that are up, without tiered storage.
    """
    with _session(directory, env) as session:
        noted = retained_topics(Ledger(session).records().values())
        names, shows_sizes = [each.topic for each in noted], survey.shows_sizes(session)
        sizes = topics.sizes(session, names) if shows_sizes else {}
        existing = sizes.keys() if shows_sizes else topics.describe(session, names).keys()
    found = [msgspec.structs.replace(each, bytes=sizes.get(each.topic)) for each in noted if each.topic in existing]
    size = f"{format_size(sum(sizes.values()))} on disk" if shows_sizes else "sizes that this cluster does not show"
    opening = f"Retained topics: {len(found)}, with {size}."
    _show({"retained": found}, format, opening, retained_table(found))
