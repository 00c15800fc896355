"""The repo's CODEOWNERS file, with a line for each business unit."""

import re
from pathlib import Path

from kafka_tenancy.changes.approvals.code_owners import PLACES
from kafka_tenancy.errors import UsageError
from kafka_tenancy.scaffold.workflows import Host, Pipeline

_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)*|[\w.+-]+@[\w.-]+", re.ASCII)


def codeowners_file(root: Path, ci: Host) -> Path:
    return next((root / name for name in PLACES[ci] if (root / name).is_file()), root / f".{ci}/CODEOWNERS")


def with_project(text: str, pipeline: Pipeline, reviewers: str | None) -> str:
    """The file with the project and its workflows given to the platform team. Others' paths keep their owners."""
    paths = ["*"]
    if pipeline.folder:
        workflows = (pipeline.path_of(name) for name in pipeline.texts())
        paths = [f"/{pipeline.within}", *(f"/{path}" for path in workflows if not path.startswith(pipeline.within))]
    lines = [
        "# The platform team reviews all that no later line gives to a business unit.",
        *(f"{path} {reviewers}" if reviewers else f"# {path} @your-org/kafka-platform" for path in paths),
        "",
        "# `kafka-tenancy unit add` writes a line here for each business unit.",
    ]
    parts = ["\n".join(lines), text.strip("\n")]
    return "\n\n".join(filter(None, reversed(parts) if pipeline.folder else parts)) + "\n"


def checked_owners(owners: str) -> str:
    """One or more owners, separated as in a line of CODEOWNERS."""
    words = owners.replace(",", " ").split()
    if not (words and all(map(_OWNER.fullmatch, words))):
        raise UsageError(f"{owners!r} cannot be a code owner. Give @user, @org/team or an email address.")
    return " ".join(words)


def with_unit(text: str, unit: str, owner: str, within: str = "") -> str:
    """The file with that unit's tenants given to `owner`. The last line that matches a path wins."""
    path = f"/{within}tenants/{unit}/"
    others = [line for line in text.splitlines() if line.split()[:1] != [path]]
    return "\n".join([*others, f"{path} {checked_owners(owner)}", ""])


def moved_to_root(text: str, project_text: str, within: str) -> str:
    """The repo's file, with the lines of one that lay in a project's folder, where no host reads it."""

    def moved(rule: re.Match[str]) -> str:
        path = rule[0]
        is_anchored = "/" in path.rstrip("/")
        return f"/{within}" + ("" if path == "*" else path.lstrip("/") if is_anchored else f"**/{path}")

    lines = re.sub(r"^[^\s#\[^]\S*", moved, project_text, flags=re.M)
    return f"{text.rstrip()}\n\n{lines}".lstrip("\n")
