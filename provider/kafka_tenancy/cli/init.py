"""`kafka-tenancy init`: a new infra repo, or an upgrade of one."""

import os
import shlex
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kafka_tenancy.catalog.loader import read_files
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.model.connection import ServiceName
from kafka_tenancy.model.services import SERVICES
from kafka_tenancy.scaffold.codeowners import checked_owners
from kafka_tenancy.scaffold.creation import new_project
from kafka_tenancy.scaffold.files import project_name, schema_files
from kafka_tenancy.scaffold.merging import CONFLICT
from kafka_tenancy.scaffold.repository import Repository
from kafka_tenancy.scaffold.upgrade import upgraded
from kafka_tenancy.scaffold.workflows import GITLAB_FILE, SAMPLE_ENVIRONMENTS, Host, Pipeline
from kafka_tenancy.scaffold.writing import existing_text, write

_NEXT_STEPS = """Created project {project} with two tenants. To try it on a local cluster:

  cd {folder}
  kafka-tenancy sandbox up
  eval "$(kafka-tenancy sandbox env)"
  pulumi stack init dev
  pulumi up"""


def init(
    folder: Annotated[Path, Parameter(name="DIR")],
    /,
    *,
    ci: Host | None = None,
    service: ServiceName | None = None,
    reviewers: str | None = None,
    envs: str | None = None,
    upgrade: Annotated[bool, Parameter(negative="")] = False,
    update_schemas: Annotated[bool, Parameter(negative="")] = False,
) -> None:
    """Create an infra repo, ready for `pulumi up`. No file is ever overwritten.

    Parameters
    ----------
    folder
        Where to create it, which may be inside a git repo. The Pulumi project is named after this folder. To make
        it a repo of its own, run `git init` there first.
    ci
        Whose workflows to write. GitHub's unless set.
    service
        Where Kafka runs. The samples ask only for what it supports.
    reviewers
        The platform team, for CODEOWNERS, like @acme/kafka-platform.
    envs
        The environments that the workflows deploy, in order, like staging,prod.
    upgrade
        Bring an existing project's package, schemas and workflows to this version, and keep your edits. The catalog
        is not touched. Exits 1 if it leaves conflict markers.
    update_schemas
        Create nothing, and renew only the editors' copies of the schemas in .schemas/.
    """
    if upgrade or update_schemas:
        if service or reviewers:
            raise UsageError("--service and --reviewers are for a new project. Edit environments/ or CODEOWNERS.")
        if not (folder / "environments").is_dir():
            raise TenancyError(f"{folder} has no environments/. Name a catalog folder.")
    if update_schemas and not upgrade:
        write({folder / name: text for name, text in schema_files().items()})
        return
    repository = Repository.around(folder)
    repository.require_plain_folder()
    if upgrade:
        _upgrade(repository, ci, _environments(envs, read_files(folder, "environments", {}, [])))
        return
    others = existing_text(repository.root / GITLAB_FILE) if ci == "gitlab" else ""
    pipeline = Pipeline(
        ci=ci or "github",
        folder=repository.folder,
        branch=repository.default_branch(),
        environments=_environments(envs, SAMPLE_ENVIRONMENTS) or SAMPLE_ENVIRONMENTS,
        beside_others=bool(others),
    )
    owners = checked_owners(reviewers) if reviewers else None
    for path in write(new_project(repository.root, pipeline, SERVICES[service or "apache"], owners)):
        if not path.is_relative_to(folder.resolve()):
            print(f"Wrote {os.path.relpath(path)}")
    print(_NEXT_STEPS.format(project=project_name(folder.resolve().name), folder=shlex.quote(str(folder))))
    if any(line.startswith(("workflow:", "include:")) for line in others.splitlines()):
        print(
            f"warning: {GITLAB_FILE} has `workflow` or `include`. See that they allow merge request pipelines, "
            "and the stage of the job at its end.",
            file=sys.stderr,
        )


def _environments(listed: str | None, known: Collection[str]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys((listed or "").replace(",", " ").split()))
    if listed is not None and not (names and set(names) <= set(known)):
        raise UsageError(f"--envs is {listed!r}. Choose from {', '.join(known)}, with commas between.")
    return names


def _upgrade(repository: Repository, ci: Host | None, environments: tuple[str, ...]) -> None:
    changes = upgraded(repository, ci, environments)
    changed = write(changes)
    for path in changed:
        print("Removed" if changes[path] is None else "Wrote", os.path.relpath(path))
    conflicts = [os.path.relpath(path) for path in changed if isinstance(t := changes[path], str) and CONFLICT in t]
    if conflicts:
        raise TenancyError(
            f"You and this version changed the same lines of {', '.join(conflicts)}. "
            "Both are there, between conflict markers. Settle those, and the upgrade is complete."
        )
    print("Review these changes, and commit them." if changed else "This project is up to date.")
