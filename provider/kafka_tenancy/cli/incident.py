"""What `throttle`, `suspend` and `resume` share: their options, their way to the cluster and their output."""

import datetime
import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from cyclopts import Parameter

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.live import connected
from kafka_tenancy.errors import UsageError
from kafka_tenancy.incidents.commands import Incident, Outcome
from kafka_tenancy.incidents.targets import Target
from kafka_tenancy.incidents.text import outcome_lines
from kafka_tenancy.model.claims import FORMAT
from kafka_tenancy.model.overrides import Override
from kafka_tenancy.model.phrases import visible
from kafka_tenancy.model.quantities import parse_duration
from kafka_tenancy.plan.desired import Plan

Name = Annotated[str | None, Parameter(help="TENANT/APP, or TENANT for all of its applications.")]
User = Annotated[str | None, Parameter(help="A user, whether or not a catalog knows it.")]
ClientId = Annotated[str | None, Parameter(help="A client.id, alone or to narrow the rest.")]
Duration = Annotated[str, Parameter(name="--for", help="When it expires, like 2h.")]
Reason = Annotated[str, Parameter(help="Why. Everyone who reads the ledger sees it.")]
By = Annotated[str | None, Parameter(help="Who. By default the CI's actor, or this machine's user.")]

_LONGEST_DAYS = 365
_LONGEST_TEXT = 500


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


class OverrideTerms(NamedTuple):
    """Who, why and for how long."""

    by: str
    reason: str
    length: datetime.timedelta

    def draft(self, action: Literal["throttle", "suspend"], target: Target, rates: dict[str, int]) -> Override:
        since = now()
        return Override(
            format=FORMAT,
            action=action,
            target=str(target),
            tenant=target.tenant,
            users=target.users,
            client_id=target.client_id,
            by=self.by,
            reason=self.reason,
            since=since,
            until=since + self.length,
            rates=rates,
        )


def _whoever() -> str:
    with suppress(KeyError, OSError):
        return os.environ.get("GITHUB_ACTOR") or os.environ.get("GITLAB_USER_LOGIN") or getpass.getuser()
    raise UsageError("This machine has no name for you. Give --by.")


def terms_of(duration: str, reason: str, by: str | None) -> OverrideTerms:
    try:
        seconds = parse_duration(duration) / 1000
    except ValueError as error:
        raise UsageError(f"--for: {str(error).removesuffix(', or write forever')}.") from None
    if not 0 < seconds <= _LONGEST_DAYS * 86400:
        raise UsageError(f"--for must be above 0 and at most {_LONGEST_DAYS}d. What is to stay belongs in the catalog.")
    texts = {"--by": _whoever() if by is None else by, "--reason": reason}
    for flag, text in texts.items():
        if not 0 < len(text.strip()) <= _LONGEST_TEXT:
            raise UsageError(f"{flag} needs from 1 to {_LONGEST_TEXT} characters.")
    return OverrideTerms(visible(texts["--by"].strip()), visible(reason.strip()), datetime.timedelta(seconds=seconds))


@contextmanager
def incident(directory: Path, env: str) -> Iterator[Incident]:
    """No rule is enforced: an error in some tenant's file must not hold up the on-call."""
    catalog = load_catalog(directory, tenants_required=False)
    with connected(directory, Plan(catalog, catalog.environment(env))) as (session, plan):
        yield Incident(session, plan, lambda line: print(visible(line), file=sys.stderr, flush=True))


def show(outcome: Outcome, format: str) -> None:
    as_json = msgspec.json.format(msgspec.json.encode(outcome, order="deterministic")).decode()
    print(as_json if format == "json" else "\n".join(map(visible, outcome_lines(outcome, now()))))
