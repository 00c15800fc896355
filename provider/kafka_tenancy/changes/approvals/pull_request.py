"""Reads a pull request from git, as data. Nothing of it is checked out, and no link is followed."""

import functools
import io
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from kafka_tenancy.changes.approvals.code_owners import PLACES
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.project.git import git

CATALOG = ("environments", "units", "templates", "tenants")
WORKFLOWS_RECORD = ".kafka-tenancy/workflows.json"
_LARGEST = 3_000_000
"""GitHub's limit for CODEOWNERS. A catalog's files have a lower one."""
_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")

Files = Mapping[str, bytes | None]
"""By path from the repo's root. None stands for a link, a submodule, or a file that is too large."""


@dataclass(frozen=True)
class PullRequest:
    """The base branch before and after a merge. Only the catalog's files and CODEOWNERS have their content."""

    before: Files
    after: Files
    edited: frozenset[str]
    within: str = ""
    """The project's folder and a slash, or nothing at the root."""
    clashes: frozenset[str] = frozenset()
    """What the base branch has changed too, so that only git knows the merged text."""
    versions: Callable[[str], list[bytes]] = lambda _: []
    """All that a file has held on the base branch, newest first."""


def _line(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git(folder, *arguments)).removesuffix("\n")


def _paths(root: Path, *arguments: str) -> set[str]:
    return set(git(root, *arguments).decode(errors="backslashreplace").split("\0")) - {""}


def _commit(folder: Path, name: str) -> str | None:
    try:
        return _line(folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except TenancyError:
        return None


def usual_base(folder: Path) -> str | None:
    return next((name for name in _USUAL_BASES if _commit(folder, name)), None)


def _is_read(path: str, within: str) -> bool:
    own = tuple(within + name for name in (*CATALOG, "Pulumi.yaml", WORKFLOWS_RECORD))
    return path.startswith(own) or any(path in places for places in PLACES.values())


def _committed(root: Path, commit: str, within: str, only: set[str] | None = None) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    blobs = {}
    for entry in _paths(root, "ls-tree", "-r", "-l", "-z", commit):
        facts, _, path = entry.partition("\t")
        mode, _, blob, size = facts.split()
        if only is None or path in only:
            files[path] = b"" if mode.startswith("100") and int(size) <= _LARGEST else None
            if files[path] is not None and _is_read(path, within):
                blobs[path] = blob
    return files | dict(zip(blobs, _contents(root, blobs.values()), strict=True))


def _contents(root: Path, blobs: Iterable[str]) -> list[bytes]:
    answers = io.BytesIO(git(root, "cat-file", "--batch", sent="".join(f"{blob}\n" for blob in blobs).encode()))
    return [answers.read(int(header.split()[2]) + 1)[:-1] for header in answers]


def _versions(root: Path, commit: str, path: str) -> list[bytes]:
    log = _line(root, "log", "--first-parent", "--follow", "--raw", "--no-abbrev", "--format=", commit, "--", path)
    return _contents(root, re.findall(r"^:\d+ 100\d+ \w+ (\w+) ", log, re.M))


def _on_disk(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST else None


def read_pull_request(folder: Path, base: str, head: str | None = None) -> PullRequest:
    """Without `head`, the pull request is what the folder has now, committed or not."""
    root, within = Path(_line(folder, "rev-parse", "--show-toplevel")), _line(folder, "rev-parse", "--show-prefix")
    tip, proposed = _commit(root, base), _commit(root, head or "HEAD")
    if not (tip and proposed):
        raise TenancyError(f"This repo has no commit {head or 'HEAD' if tip else base!r}. Fetch it, or name another.")
    try:
        fork, *other_forks = _line(root, "merge-base", "--all", tip, proposed).split()
    except TenancyError:
        raise TenancyError(f"This branch shares no commit with {base}. Run `git fetch --unshallow`.") from None
    diff = ("diff", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", "-z")
    ours = [proposed] if head else []
    edited = _paths(root, *diff, fork, *ours, "--")
    differing = _paths(root, *diff, tip, *ours, "--")
    # With several merge bases, git may take any file that differs from either side.
    edited = differing if other_forks else edited & differing
    clashes = edited if other_forks else edited & _paths(root, *diff, fork, tip, "--")
    if head:
        edits = _committed(root, proposed, within, edited)
    else:
        edited |= _paths(root, "ls-files", "--others", "--exclude-standard", "-z", "--", *(within + n for n in CATALOG))
        edits = {path: _on_disk(root / path) for path in edited if os.path.lexists(root / path)}
    before = _committed(root, tip, within)
    after = {path: content for path, content in before.items() if path not in edited} | edits
    versions = functools.cache(functools.partial(_versions, root, tip))
    return PullRequest(before, after, frozenset(edited), within, frozenset(clashes), versions)
