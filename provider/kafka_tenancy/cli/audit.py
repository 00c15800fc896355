"""`kafka-tenancy audit`: who can do what on whose data, and what nobody uses."""

import datetime
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from kafka_tenancy.activity.file import read_activity
from kafka_tenancy.audit.evidence import Evidence
from kafka_tenancy.audit.inventory import Inventory
from kafka_tenancy.audit.report import audit_of
from kafka_tenancy.audit.text import audit_csv, audit_text
from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.live import connected
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.cli.options import ActivityFile, Directory, EnvironmentName
from kafka_tenancy.errors import UsageError
from kafka_tenancy.model.quantities import parse_duration
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.project.owner import project_owner
from kafka_tenancy.text.documents import json_text

_LONGEST_IDLE = 36_500 * 86_400_000
_FORMATS = (
    "json has `access`, `ended`, `topics`, `grants`, `logins`, `steps` and `notes`. csv has them in one table, told "
    "apart by `record`, with a row for each ACL and an apostrophe before a formula. Unknown values are null or empty. "
    "An ACL's `origin` is catalog, removed (until the next apply), repo (another), suspension, hand or "
    "default (no ACL)."
)

Labels = Annotated[
    tuple[str, ...],
    Parameter(
        negative="", show_default=False, help="KEY=VALUE. Only the topics that have it. Repeat it to ask for more."
    ),
]


def _idle(text: str) -> datetime.timedelta:
    try:
        milliseconds = parse_duration(text)
    except ValueError as error:
        raise UsageError(f"--idle: {str(error).removesuffix(', or write forever')}.") from None
    if not 0 < milliseconds <= _LONGEST_IDLE:
        raise UsageError(f"--idle: '{text}' is no time to look back over. Give one like 30d or 12h.")
    return datetime.timedelta(milliseconds=milliseconds)


def _read_live(directory: Path, offline: Plan) -> Inventory:
    # A Kafka client takes a while to load.
    from kafka_tenancy.audit.reading import observe

    with connected(directory, offline) as (session, plan):
        return Inventory(plan, observe(session, plan, project_owner(directory)))


def audit(
    *,
    env: EnvironmentName,
    label: Labels = (),
    live: Annotated[bool, Parameter(negative="", help="Ask the cluster instead of the catalog.")] = False,
    activity: ActivityFile = None,
    idle: Annotated[str, Parameter(help="How long something must go without use to be listed.")] = "30d",
    directory: Directory = Path(),
    format: Annotated[Literal["text", "csv", "json"], Parameter(help=_FORMATS)] = "text",
) -> None:
    """Say who can do what on whose data, by which grant, why and until when, and list what nobody uses.

    With several labels, a topic must have them all. A label that no topic has is an error. Grants that have ended are
    under `ended`. A denied request counts as use of a login. The text only counts what is unknown.
    """
    for each in label:
        if not all(each.partition("=")):
            raise UsageError(f"--label: '{each}' is no label. Write it as KEY=VALUE, like pii=yes.")
    period = _idle(idle)
    plan = offline_plan(load_catalog(directory, tenants_required=False), env)
    logged = read_activity(activity, env) if activity else None
    inventory = _read_live(directory, plan) if live else Inventory(plan)
    found = audit_of(Evidence(inventory, logged, period, datetime.datetime.now(datetime.UTC)), label)
    if format == "json":
        print(json_text(found))
    elif format == "csv":
        print(audit_csv(found), end="")
    else:
        print(audit_text(found))
