"""What `init --upgrade` changes, to bring a project to the running version and keep its user's edits."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import msgspec
import yaml

from kafka_tenancy.catalog.loader import read_files
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.scaffold.codeowners import codeowners_file, moved_to_root
from kafka_tenancy.scaffold.creation import RECORD, WrittenWorkflows, gitlab_trigger, record_of
from kafka_tenancy.scaffold.files import schema_files
from kafka_tenancy.scaffold.installation import OWN_FOLDER, installed_extras, pinned
from kafka_tenancy.scaffold.merging import CONFLICT, three_way_merge
from kafka_tenancy.scaffold.repository import Repository
from kafka_tenancy.scaffold.workflows import GITLAB_FILE, Host, Pipeline
from kafka_tenancy.scaffold.writing import FileChanges, existing_text, refuse_obstacles

_IGNORED = (
    ".stacks-cache.json",
    "/application.yaml",
    "/kafka-options.*",
    f"!{OWN_FOLDER}/",
    f"!{OWN_FOLDER}/*",
)
_TOOLCHAIN = "runtime:\n  name: python\n  options:\n    toolchain: pip"


def upgraded(repository: Repository, ci: Host | None, environments: Sequence[str]) -> FileChanges:
    root, folder = repository.root, repository.root / repository.folder
    before = written_in(folder) or _unrecorded(folder, repository.default_branch())
    if before.pipeline.folder not in ("", repository.folder):
        raise TenancyError(
            f"This project's workflows name the folder {before.pipeline.folder}, and it is now elsewhere. Delete them "
            f'and empty "originals" in {RECORD}, set "folder" there to "{repository.folder}", and run this again.'
        )
    ci = ci or before.pipeline.ci
    pipeline = msgspec.structs.replace(
        before.pipeline,
        ci=ci,
        folder=repository.folder,
        environments=tuple(environments) or before.pipeline.environments,
        beside_others=before.pipeline.beside_others if ci == before.pipeline.ci else (root / GITLAB_FILE).exists(),
    )
    requirement, wheel = pinned(
        existing_text(folder / "requirements.txt"), {*installed_extras(), *_needed_extras(folder)}
    )
    changes: FileChanges = dict.fromkeys(folder.glob(f"{OWN_FOLDER}/kafka_tenancy-*.whl"))
    changes |= {folder / name: content for name, content in wheel.items()}
    changes |= {folder / name: text for name, text in schema_files().items()}
    changes[folder / "requirements.txt"] = requirement
    if project := existing_text(folder / "Pulumi.yaml"):
        changes[folder / "Pulumi.yaml"] = re.sub(r"^runtime: *python *$", _TOOLCHAIN, project, flags=re.M)
    ignored = existing_text(folder / ".gitignore").splitlines()
    changes[folder / ".gitignore"] = "\n".join([*ignored, *(line for line in _IGNORED if line not in ignored), ""])
    if (ci, pipeline.folder) != (before.pipeline.ci, before.pipeline.folder):
        changes |= gitlab_trigger(root, pipeline)
    if pipeline.folder and (text := existing_text(unread := codeowners_file(folder, before.pipeline.ci))):
        owners = codeowners_file(root, ci)
        changes |= {owners: moved_to_root(existing_text(owners), text, pipeline.within), unread: None}
    return changes | _workflows(root, before, pipeline) | {folder / RECORD: record_of(pipeline)}


def written_in(folder: Path) -> WrittenWorkflows | None:
    text = existing_text(folder / RECORD)
    try:
        return msgspec.json.decode(text, type=WrittenWorkflows) if text else None
    except msgspec.DecodeError as error:
        raise TenancyError(f"{folder / RECORD} is damaged ({error}). Restore it from git.") from None


def _unrecorded(folder: Path, branch: str) -> WrittenWorkflows:
    """The workflows as a version without a record wrote them, with the user's branch and environments."""
    deploy, settings = existing_text(folder / ".github/workflows/deploy.yml"), {"branch": branch}
    # The later commit's folder has only the files that it changed.
    commits = ["3ec1bbe", "22d1843"] if ".stacks-to-apply" in deploy else ["3ec1bbe"]
    earlier = files("kafka_tenancy.scaffold").joinpath("earlier_workflows")
    texts = {
        f"github/{source.name}": source.read_text(encoding="utf-8")
        for commit in commits
        for source in earlier.joinpath(commit).iterdir()
    }
    try:
        if found := re.search(r"^ +branches: \[ *['\"]?([\w./-]+)['\"]? *\]$", deploy, re.M):
            settings["branch"] = found[1]
            texts["github/deploy.yml"] = texts["github/deploy.yml"].replace("    branches: [main]", found[0])
        if found := re.search(r"^ +environment: (\[.*\])$", deploy, re.M):
            settings["environments"] = yaml.load(found[1], yaml.BaseLoader)
            texts["github/deploy.yml"] = texts["github/deploy.yml"].replace("[dev, staging, prod]", found[1])
        pipeline = msgspec.convert(settings, Pipeline)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise TenancyError(f"Cannot read deploy.yml's environments ({error}). Write them like [dev, prod].") from None
    return WrittenWorkflows(pipeline, {template: text.splitlines() for template, text in texts.items()})


def _workflows(root: Path, before: WrittenWorkflows, pipeline: Pipeline) -> FileChanges:
    """Each workflow, merged with the user's edits. A deleted one stays deleted, and a subfolder's move to the root."""
    changes: FileChanges = {}
    for template, new in pipeline.texts().items():
        path = root / pipeline.path_of(template)
        has_moved = pipeline.folder and not before.pipeline.folder
        source = root / pipeline.folder / before.pipeline.path_of(template) if has_moved else path
        if template not in before.originals:
            changes[path] = new
        elif yours := existing_text(source):
            if CONFLICT in yours:
                raise TenancyError(f"{source} still has the conflict markers of an upgrade. Settle them first.")
            changes[path] = three_way_merge("\n".join([*before.originals[template], ""]), yours, new)
            changes.setdefault(source, None)
        if (
            path in changes
            and (template not in before.originals or source != path)
            and existing_text(path) != changes[path]
        ):
            refuse_obstacles([path])
    if root / pipeline.path_of("github/deploy.yml") not in changes and "github/merge.yml" not in before.originals:
        changes.pop(root / pipeline.path_of("github/merge.yml"), None)
    return changes


def _needed_extras(folder: Path) -> Iterator[str]:
    """The extras that the environments use. It reads bare YAML, since another version's catalog may not load."""
    for document in read_files(folder, "environments", {}, []).values():
        data = document.data if document else None
        match data:
            case {"secrets": {"store": str(store)}}:
                yield store
        match data:
            case {"prometheus": {"aws_region": str()}}:
                yield "aws"
        match data:
            case {"cluster": {"service": str(service)}} if service.startswith("msk"):
                yield "msk"
            case {"cluster": {"sasl_mechanism": "AWS_MSK_IAM"}}:
                yield "msk"
