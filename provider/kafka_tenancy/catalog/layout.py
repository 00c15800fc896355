"""Finds a catalog folder's files, and checks their names and locations.

Markdown, `CODEOWNERS`, `OWNERS`, hidden files and `~` backups are passed over.
"""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from kafka_tenancy.model.findings import Finding, Place

PLATFORM = "platform"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
_SUFFIXES = (".yaml", ".yml")


def name_problem(name: str, is_unit: bool = False) -> str | None:
    if is_unit and name == PLATFORM:
        return f"'{PLATFORM}' names the stack of the cluster-wide limits, so no unit can have it. Choose another name."
    if not _NAME.fullmatch(name):
        return f"'{name}' cannot be a name. Use only ASCII letters, digits, '-' and '_', and at most 100."
    return None


def project_file(folder: Path) -> Path | None:
    """The folder's Pulumi.yaml, under any suffix that Pulumi reads. None if it is no project."""
    return next((file for suffix in (*_SUFFIXES, ".json") if (file := folder / f"Pulumi{suffix}").is_file()), None)


def unit_of(file: str) -> str | None:
    """The business unit of a tenant's file, which is its folder under tenants/."""
    folders = file.split("/")[1:-1]
    return folders[0] if folders else None


def _layout_problem(path: PurePosixPath, depth: int) -> str | None:
    kind, *folders, _ = path.parts
    if len(folders) > depth:
        return f"this folder is too deep. Move the file to {'/'.join(path.parts[: depth + 1])}/."
    return (name_problem(folders[0], True) if folders else None) or name_problem(path.stem, kind == "units")


def find_files(folder: Path, kind: str, depth: int, drafts: Iterable[str], findings: list[Finding]) -> dict[str, str]:
    """The files of one kind, by name. A stray file is an error, since skipping it would remove its tenant."""
    # The second pattern also enters a unit's folder that is a link.
    on_disk = {*folder.glob(f"{kind}/**/*"), *folder.glob(f"{kind}/*/*")}
    files = {path.relative_to(folder).as_posix() for path in on_disk if not path.is_dir()}
    found: dict[str, str] = {}
    for file in sorted(files.union(draft for draft in drafts if draft.startswith(f"{kind}/"))):
        path = PurePosixPath(file)
        if "/." in file or path.suffix.lower() == ".md" or path.name in ("CODEOWNERS", "OWNERS") or file.endswith("~"):
            continue
        if path.suffix.lower() not in _SUFFIXES:
            problem: str | None = "only .yaml and .yml files are read. Rename it, or move it out of this folder."
        elif not (problem := _layout_problem(path, depth)) and found.setdefault(path.stem, file) != file:
            problem = f"{found[path.stem]} has the same name. Keep one."
        if problem:
            findings.append(Finding.error(Place(file), "layout", problem))
    return found
