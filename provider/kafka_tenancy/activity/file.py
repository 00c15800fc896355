"""Reads and writes the file that `activity` makes and `--activity` names."""

import os
from pathlib import Path

import msgspec

from kafka_tenancy.activity.text import file_content
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.activity import FORMAT, Activity


class _Header(msgspec.Struct):
    format: int


def read_activity(path: Path, environment: str) -> Activity:
    """Refuses another environment's file, by which every client of this one would look idle."""
    fold = f"`kafka-tenancy activity --env {environment} --log FILE`"
    try:
        with path.open("rb") as stream:
            # A log given by mistake may not fit in memory.
            start = stream.read(4096)
            content = start + stream.read() if b'"format"' in start else b"{}"
        if (found := msgspec.json.decode(content, type=_Header).format) > FORMAT:
            raise TenancyError(f"{path} has format {found}, and this release reads {FORMAT}. Upgrade kafka-tenancy.")
        activity = msgspec.json.decode(content, type=Activity)
    except OSError as error:
        raise TenancyError(f"Cannot read {path}: {error.strerror}. Give a file that {fold} wrote.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TenancyError(f"{path} is no activity file ({error}). Fold the logs into one with {fold}.") from None
    if activity.environment != environment:
        raise TenancyError(
            f"{path} has the activity of '{activity.environment}', not of '{environment}'. "
            f"Fold the logs of this environment's brokers with {fold}."
        )
    return activity


def write_activity(path: Path, activity: Activity) -> None:
    """Replaces the file in one step, since it may be all that is left of older logs."""
    is_special = path.exists() and not path.is_file()
    target = path if is_special else path.resolve()
    draft = target if is_special else target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_bytes(file_content(activity))
        if not is_special:
            draft.replace(target)
    except OSError as error:
        if not is_special:
            draft.unlink(missing_ok=True)
        raise TenancyError(f"Cannot write {path}: {error.strerror}. Choose another --output.") from None
