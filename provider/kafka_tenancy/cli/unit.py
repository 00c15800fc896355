"""`kafka-tenancy unit`: set up a business unit."""

from pathlib import Path

from cyclopts import App

from kafka_tenancy.catalog.layout import name_problem
from kafka_tenancy.cli.drafts import Assignments, report_remaining, write_files
from kafka_tenancy.cli.options import Directory
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.project.pulumi_cli import stack_names
from kafka_tenancy.scaffold.drafts import checked_draft
from kafka_tenancy.scaffold.unit_files import unit_codeowners, unit_files
from kafka_tenancy.scaffold.unit_stacks import create_unit_stacks

app = App(name="unit")


@app.command
def add(
    name: str,
    /,
    *,
    template: str,
    owner: str | None = None,
    assignments: Assignments = [],  # noqa: B006
    stacks: bool = True,
    directory: Directory = Path(),
) -> None:
    """Write a unit's file and folder, and create its stack in every environment. Run it again for missing stacks.

    A new stack copies the settings, secrets and secrets provider of another in its environment, to share its
    password seed.

    Parameters
    ----------
    name
        The unit's name.
    template
        For all of its tenants. `kafka-tenancy template list` shows the choices.
    owner
        Who reviews its tenants' files, for CODEOWNERS: @org/team, @user or an email address.
    stacks
        Create the stacks ENVIRONMENT.NAME, which needs the Pulumi CLI and its login.
    """
    if problem := name_problem(name, is_unit=True):
        raise UsageError(problem)
    files = unit_files(directory, name, template, assignments)
    catalog = checked_draft(directory, files)
    if owner is not None:
        files |= unit_codeowners(directory, name, owner)
    try:
        existing = stack_names(directory) if stacks else []
    except TenancyError as error:
        raise TenancyError(f"{error}\nNothing was written. With --no-stacks, only the files are.") from None
    write_files(directory, files)
    for line in create_unit_stacks(directory, name, catalog.environments, existing) if stacks else ():
        print(line)
    report_remaining(catalog)
    print(f"Next: kafka-tenancy tenant add NAME --unit {name} --cost-center CODE")
