"""The files that `tenant add` and `unit add` make, which are checked before they are written."""

import re
from pathlib import Path
from typing import Any

from kafka_tenancy.catalog.document import merged, parse_document
from kafka_tenancy.catalog.loader import Catalog, load_catalog
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.text.documents import yaml_text


def _bare(text: str) -> object:
    """A value as a number, a boolean or null only if YAML writes it back letter for letter. Otherwise it is text."""
    return (
        int(text)
        if re.fullmatch(r"0|[1-9][0-9]{0,17}", text)
        else {"true": True, "false": False, "": None}.get(text, text)
    )


def parameters_of(assignments: list[str]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for assignment in assignments:
        path, equals, text = assignment.partition("=")
        if not equals or "" in path.split("."):
            raise UsageError(f"--set cannot take '{assignment}'. Write it like size=large.")
        value = _bare(text)
        if text.startswith(("[", "{")):
            document, duplicates = parse_document(text.encode(), f"--set {path}", _bare)
            if duplicates:
                raise CatalogError(duplicates)
            value = document.data
        for key in reversed(path.split(".")):
            value = {key: value}
        parameters = merged(parameters, value)
    return parameters


def file_text(folder: Path, file: str, schema: str, data: dict[str, Any]) -> str:
    """The data as YAML, without the keys that are unset, and with a link for editors if the repo has the schema."""
    link = f".schemas/{schema}.schema.json"
    header = f"# yaml-language-server: $schema={'../' * file.count('/')}{link}\n" if (folder / link).is_file() else ""
    return header + yaml_text({key: value for key, value in data.items() if value not in (None, {})})


def checked_draft(folder: Path, files: dict[str, str]) -> Catalog:
    """The catalog as it would be. Raises if the files are wrong in themselves."""
    catalog = load_catalog(folder, False, {file: text.encode(errors="surrogateescape") for file, text in files.items()})
    if own := [finding for finding in catalog.findings if finding.file in files]:
        raise TenancyError("\n".join(["Nothing was written.", *sorted({finding.message for finding in own})]))
    if not catalog.environments:
        raise CatalogError(catalog.findings)
    return catalog
