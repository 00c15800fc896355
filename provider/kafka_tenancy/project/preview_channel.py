"""Passes reports from the Pulumi program and the provider to `kafka-tenancy preview`, through a temporary folder."""

import os
from pathlib import Path
from typing import TypeVar

import msgspec

VARIABLE = "KAFKA_TENANCY_PREVIEW_FOLDER"
Report = TypeVar("Report", bound=msgspec.Struct)


def is_awaited() -> bool:
    return VARIABLE in os.environ


def leave(report: msgspec.Struct) -> None:
    if is_awaited():
        Path(os.environ[VARIABLE], type(report).__name__).write_bytes(msgspec.json.encode(report))


def collect(folder: Path, kind: type[Report]) -> Report:
    """The report that the run left, or an empty one if it did not get that far."""
    file = folder / kind.__name__
    return msgspec.json.decode(file.read_bytes(), type=kind) if file.exists() else kind()
