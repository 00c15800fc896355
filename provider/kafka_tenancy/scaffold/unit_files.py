"""The files of a new business unit, and its line in CODEOWNERS."""

import os
from pathlib import Path

from kafka_tenancy.catalog.loader import read_files
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.scaffold.codeowners import codeowners_file, with_unit
from kafka_tenancy.scaffold.drafts import file_text, parameters_of
from kafka_tenancy.scaffold.repository import Repository
from kafka_tenancy.scaffold.upgrade import written_in
from kafka_tenancy.scaffold.writing import existing_text

# Git keeps no empty folder.
_README = """\
# {unit}

Each YAML file here is a tenant. `units/{unit}.yaml` names the template that gives them their defaults and guardrails.

```sh
kafka-tenancy template list
kafka-tenancy tenant add NAME --unit {unit} --cost-center CODE
kafka-tenancy tenant show NAME --env ENVIRONMENT
```
"""


def unit_files(folder: Path, name: str, template: str, assignments: list[str]) -> dict[str, str]:
    files, file, readme = {}, f"units/{name}.yaml", f"tenants/{name}/README.md"
    units = read_files(folder, "units", {}, [])
    if name not in units:
        data = {"template": template, "parameters": parameters_of(assignments)}
        files[file] = file_text(folder, file, "unit", data)
    elif (
        assignments
        or not (unit := units[name])
        or not isinstance(unit.data, dict)
        or unit.data.get("template") != template
    ):
        raise TenancyError(f"There is a unit '{name}' already. Edit its file in units/, or choose another name.")
    if not (folder / readme).exists():
        files[readme] = _README.format(unit=name)
    return files


def unit_codeowners(folder: Path, name: str, owner: str) -> dict[str, str]:
    """The repo's CODEOWNERS with this unit's owner. It may lie above the catalog."""
    repository, written = Repository.around(folder), written_in(folder)
    path = codeowners_file(repository.root, written.pipeline.ci if written else "github")
    within = f"{repository.folder}/" if repository.folder else ""
    return {os.path.relpath(path, folder.resolve()): with_unit(existing_text(path), name, owner, within)}
