"""`kafka-tenancy activity`: authorizer logs, folded into a small file."""

import os
import sys
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from cyclopts import Parameter

from kafka_tenancy.activity.file import read_activity, write_activity
from kafka_tenancy.activity.folding import fold
from kafka_tenancy.activity.logs import STANDARD_INPUT, display_name, lines_of
from kafka_tenancy.activity.tally import Bounds, Tally
from kafka_tenancy.activity.text import file_content, summary
from kafka_tenancy.cli.options import Directory, EnvironmentName
from kafka_tenancy.errors import TenancyError, UsageError


def activity(
    # So that `--log *.gz` works.
    *more_logs: Annotated[str, Parameter(show=False)],
    env: EnvironmentName,
    log: Annotated[list[str], Parameter(negative="", allow_leading_hyphen=True)],
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    merge: Annotated[list[Path] | None, Parameter(negative="")] = None,
    timezone: str = "UTC",
    directory: Annotated[Directory, Parameter(show=False)] = Path(),
) -> None:
    """Fold authorizer logs into a small file for `--activity` of preview, audit and import. It needs no catalog.

    Lines that are no check count as not read. A name may have 300 characters. Denials beyond 20,000 rows, or 200 for
    one principal and kind of resource, are only counted. A grant whose last try was denied is unknown, never unused:
    its principal may have been suspended, or been granted it since.

    Parameters
    ----------
    log
        The logs of every broker and controller, plain or gzipped. - is standard input.
    output
        The file to write, instead of standard output. It is JSON, in UTC. Each of `uses` has `principal`,
        `operation`, `resource`, `name`, `host` (* beyond 8), `allowed`, `count`, `first` and `last`. `watched` has the
        periods with allowed checks, and `cuts` the prefixes under which uses may be missing. `period` runs from the
        first check to the last, `denials_only` has the logs with no allowed check, and `lines`, `unread` and
        `denials_cut` are counts.
    merge
        A file folded earlier, to add these logs to. It may be the output too. A log that is merged twice counts
        twice, and old uses are never dropped.
    timezone
        The brokers' time zone, such as Europe/Berlin, for times that name none.
    """
    zone, tally = _zone(timezone), Tally(Bounds())
    logs = {each if each == STANDARD_INPUT else os.path.realpath(each): each for each in (*log, *more_logs)}
    if output and os.path.realpath(output) in logs:
        raise UsageError(f"{output} is one of the logs, and would be overwritten. Choose another --output.")
    if output and not output.parent.is_dir():
        raise TenancyError(f"Cannot write {output}: its folder does not exist. Create it first.")
    for earlier in dict.fromkeys(merge or ()):
        tally.merge(read_activity(earlier, env))
    lines, unread = tally.lines, tally.unread
    for each in logs.values():
        fold(tally, display_name(each), lines_of(each), zone)
    if tally.lines - lines == tally.unread - unread > 0:
        raise TenancyError(
            f"None of the {tally.lines - lines:,} lines could be read, so nothing was written. Give logs of "
            "kafka.authorizer.logger, with lines like `[2026-03-01 12:00:00,000] DEBUG Principal = User:a is Allowed`."
        )
    folded = tally.activity(env)
    if output:
        write_activity(output, folded)
    else:
        sys.stdout.write(file_content(folded).decode())
    print("\n".join(summary(folded)), file=sys.stderr)


def _zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UsageError(f"'{name}' is no time zone on this machine. Give a name like Europe/Berlin.") from None
