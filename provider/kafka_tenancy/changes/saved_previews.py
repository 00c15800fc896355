"""Previews as JSON, which `preview` prints, `--save` writes and `--saved` reads back."""

from pathlib import Path

import msgspec

from kafka_tenancy.changes.preview import Preview
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.text.documents import json_text


class _Previews(msgspec.Struct):
    previews: list[Preview]


def previews_json(previews: list[Preview]) -> str:
    return json_text(_Previews(previews))


def save_previews(file: Path, previews: list[Preview]) -> None:
    try:
        file.write_bytes(previews_json(previews).encode())
    except OSError as error:
        raise TenancyError(f"Cannot write {file}: {error.strerror}. Choose another file for --save.") from None


def load_previews(folder: Path) -> list[Preview]:
    previews = []
    for file in sorted(folder.glob("*.json")):
        try:
            previews += msgspec.json.decode(file.read_bytes(), type=_Previews).previews
        except (OSError, msgspec.DecodeError) as error:
            raise TenancyError(f"{file} is no saved preview ({error}). Move it out of this folder.") from None
    if not previews:
        raise TenancyError(f"There is no saved preview in {folder}. Write one there with --save.")
    return previews
