"""The file of `--cache`: by stack, the digest of a Pulumi state that was found up to date."""

from pathlib import Path

import msgspec

from kafka_tenancy.errors import TenancyError


class _Cache(msgspec.Struct):
    verified_states: dict[str, str]


def read_cache(file: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode(file.read_bytes(), type=_Cache).verified_states if file.exists() else {}
    except (OSError, msgspec.DecodeError) as error:
        raise TenancyError(f"{file} is no cache of this command ({error}). Delete it, or name another file.") from None


def write_cache(file: Path, verified: dict[str, str]) -> None:
    try:
        file.write_bytes(msgspec.json.encode(_Cache(verified)))
    except OSError as error:
        raise TenancyError(f"Cannot write {file}: {error.strerror}. Choose another file for --cache.") from None
