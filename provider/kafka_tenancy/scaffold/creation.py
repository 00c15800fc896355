"""What `init` changes in a repo to add a project."""

import secrets
from pathlib import Path

import msgspec

from kafka_tenancy.model.services import Service
from kafka_tenancy.scaffold.codeowners import codeowners_file, with_project
from kafka_tenancy.scaffold.files import project_name, scaffold_files
from kafka_tenancy.scaffold.installation import OWN_FOLDER, installed_extras, pinned
from kafka_tenancy.scaffold.workflows import GITLAB_FILE, Pipeline
from kafka_tenancy.scaffold.writing import FileChanges, existing_text, refuse_obstacles

RECORD = f"{OWN_FOLDER}/workflows.json"


class WrittenWorkflows(msgspec.Struct):
    """The workflows as they were written, by which an upgrade tells the user's edits from its own."""

    pipeline: Pipeline
    originals: dict[str, list[str]]
    """Each workflow's lines, by its template's name."""


def record_of(pipeline: Pipeline) -> str:
    written = WrittenWorkflows(pipeline, {template: text.splitlines() for template, text in pipeline.texts().items()})
    return msgspec.json.format(msgspec.json.encode(written)).decode() + "\n"


def gitlab_trigger(root: Path, pipeline: Pipeline) -> FileChanges:
    """The root's .gitlab-ci.yml with a job that starts this project's jobs, since GitLab reads no other."""
    if pipeline.ci != "gitlab" or pipeline.path_of("gitlab/jobs.yml") == GITLAB_FILE:
        return {}
    return {root / GITLAB_FILE: pipeline.with_trigger(existing_text(root / GITLAB_FILE))}


def new_project(root: Path, pipeline: Pipeline, service: Service, reviewers: str | None) -> FileChanges:
    """Only CODEOWNERS and the root's .gitlab-ci.yml may exist already, and they only gain lines."""
    folder = root / pipeline.folder
    requirement, wheel = pinned("", installed_extras() | ({"msk"} if service.is_msk else set()))
    texts = scaffold_files(project_name(folder.name), secrets.token_hex(8), requirement, service, pipeline)
    created: FileChanges = {root / name: text for name, text in texts.items()}
    created |= {folder / name: content for name, content in wheel.items()}
    created[folder / RECORD] = record_of(pipeline)
    owners = codeowners_file(root, pipeline.ci)
    extended = gitlab_trigger(root, pipeline) | {owners: with_project(existing_text(owners), pipeline, reviewers)}
    refuse_obstacles([*created, *(path for path in extended if not path.is_file())])
    return created | extended
