"""Reads and writes the files of a user's repo."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from kafka_tenancy.errors import TenancyError

FileChanges = dict[Path, str | bytes | None]
"""Each file's new content. None deletes it."""


def existing_text(path: Path) -> str:
    """The file's text, which is empty if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except (OSError, UnicodeDecodeError) as error:
        raise TenancyError(f"Cannot read {path}: {error}. It must be readable, and in UTF-8.") from None


def refuse_obstacles(files: Iterable[Path]) -> None:
    paths = {path for file in files for path in (file, *(parent for parent in file.parents if not parent.is_dir()))}
    if obstacles := sorted(str(path) for path in paths if os.path.lexists(path)):
        raise TenancyError(
            f"Nothing was written, because init would overwrite {', '.join(obstacles)}. "
            "Choose another folder, or move what is in the way."
        )


def write(changes: Mapping[Path, str | bytes | None]) -> list[Path]:
    """Returns the files that changed. A file keeps its line ends."""
    changed = []
    for path, content in changes.items():
        try:
            before = path.read_bytes() if path.is_file() else None
            if isinstance(content, str):
                content = content.replace("\n", "\r\n" if b"\r\n" in (before or b"") else "\n").encode()
            if content == before:
                continue
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        except OSError as error:
            raise TenancyError(f"Cannot write {path}: {error.strerror}. Choose another folder.") from None
        changed.append(path)
    return changed
