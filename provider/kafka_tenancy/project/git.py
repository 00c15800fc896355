"""Runs git in a project's repo."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from kafka_tenancy.errors import TenancyError


def git(
    folder: Path,
    command: str,
    *arguments: str,
    sent: bytes = b"",
    config: Sequence[str] = (),
    variables: Mapping[str, str] = {},
) -> bytes:
    """The command's output. `config` has settings for this call, each as `key=value`."""
    line = ["git", "-C", str(folder), *(word for each in config for word in ("-c", each)), command, *arguments]
    try:
        result = subprocess.run(line, input=sent, capture_output=True, env={**os.environ, **variables})
    except OSError as error:
        raise TenancyError(f"Cannot run git: {error.strerror}. Install it.") from None
    if result.returncode:
        raise TenancyError(f"git {command} failed: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout
