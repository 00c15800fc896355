"""Where a project lies in its git repo."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple, Self

from kafka_tenancy.errors import UsageError

PLAIN_PATH = re.compile(r"[\w.][\w./-]*", re.ASCII)
"""A path that means the same in YAML, a shell, a path filter and CODEOWNERS."""


class Repository(NamedTuple):
    root: Path
    folder: str
    """The project's path from the root. Empty if it is the root, or in no repo yet."""

    @classmethod
    def around(cls, project: Path) -> Self:
        project = project.resolve()
        root = next((each for each in (project, *project.parents) if (each / ".git").exists()), project)
        # A folder that the repo ignores, as a home folder's repo does, will be a repo of its own.
        if root == project or _git(root, "check-ignore", str(project / "Pulumi.yaml")):
            return cls(project, "")
        return cls(root, project.relative_to(root).as_posix())

    def require_plain_folder(self) -> None:
        if self.folder and not PLAIN_PATH.fullmatch(self.folder):
            raise UsageError(
                f"CI's path filters cannot name the folder {self.folder!r} of the repo {self.root}. Use only ASCII "
                "letters, digits, '.', '-' and '_', or run `git init` in it to make it a repo of its own."
            )

    def default_branch(self) -> str:
        if (self.root / ".git").exists():
            remote = _git(self.root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD").removeprefix("origin/")
            if PLAIN_PATH.fullmatch(remote):
                return remote
            if _git(self.root, "branch", "--list", "--format=%(refname:short)", "main", "master") == "master":
                return "master"
        return "main"


def _git(root: Path, *arguments: str) -> str:
    """The command's output. It is empty if git is missing or has no answer."""
    if not shutil.which("git"):
        return ""
    return subprocess.run(["git", "-C", root, *arguments], capture_output=True, text=True).stdout.strip()
