"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

Directory = Annotated[Path, Parameter(name=["--directory", "-C"], help="The catalog folder.")]
EnvironmentName = Annotated[str, Parameter(name="--env", help="An environment of the catalog.")]
StackName = Annotated[str, Parameter(name=["--stack", "-s"], help="A Pulumi stack.")]
ReportFormat = Annotated[Literal["text", "json"], Parameter(name="--format", help="How to print the result.")]


ActivityFile = Annotated[
    Path | None, Parameter(name="--activity", help="Who did what: a file that `kafka-tenancy activity` wrote.")
]
