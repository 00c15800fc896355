"""What `tenant add` and `unit add` share: the option --set, and writing their files."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kafka_tenancy.catalog.loader import Catalog
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.plan.rules import judge_catalog

Assignments = Annotated[
    list[str],
    Parameter(
        name="--set",
        negative="",
        json_list=False,
        help="A parameter that `template list` shows, as KEY=VALUE or 'KEY.INNER=[a, b]'. Repeat it for more.",
    ),
]


def write_files(folder: Path, files: dict[str, str]) -> None:
    for file, text in files.items():
        try:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(text.encode())
        except OSError as error:
            raise TenancyError(f"Cannot write {folder / file}: {error.strerror}.") from None
        print(f"Wrote {file}")


def report_remaining(catalog: Catalog) -> None:
    """What takes an edit of another file, such as a grant or more capacity, does not keep a file from being written."""
    if findings := judge_catalog(catalog, catalog.environments).findings:
        print("`kafka-tenancy check` now finds:", *findings, sep="\n", file=sys.stderr)
