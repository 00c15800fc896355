"""Puts the keys of the environment that a file `extends` under its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kafka_tenancy.catalog.document import Document, merged
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.phrases import nearest

_LONGEST_CHAIN = 10


def _inherited(data: dict[str, Any]) -> dict[str, Any]:
    """A consent and a former cluster id speak of one cluster, and would do harm on another."""
    cluster = {key: value for key, value in data["cluster"].items() if key != "rebuilt_from"}
    return {key: value for key, value in data.items() if key not in ("consent", "description")} | {"cluster": cluster}


def extended(
    valid: Mapping[str, Document], written: Mapping[str, object], findings: list[Finding]
) -> dict[str, Document]:
    """`valid` have each passed the schema. One that extends a file with errors is left out, like that file."""

    def resolved(name: str, below: tuple[str, ...]) -> Document | None:
        if not (document := valid.get(name)) or not (parent := document.data.get("extends")):
            return document
        if parent not in written:
            problem = f"there is no environment '{parent}'. {nearest(parent, written.keys() - {name})}"
        elif parent in (chain := (*below, name)):
            problem = f"'{parent}' leads back to this file. Remove `extends` from one of them."
        elif len(chain) > _LONGEST_CHAIN:
            problem = f"more than {_LONGEST_CHAIN} environments extend each other. Extend an earlier one."
        elif base := resolved(parent, chain):
            return replace(document, data=merged(_inherited(base.data), document.data), base=base)
        else:
            return None
        findings.append(Finding.error(document.place("extends"), "unknown-environment", problem))
        return None

    return {name: document for name in valid if (document := resolved(name, ()))}


def names_extended(name: str, written: Mapping[str, Document | None]) -> list[str]:
    """The environment and those that it extends, by files that have yet to pass the schema."""
    names: list[str] = []
    while isinstance(name, str) and name not in names and (document := written.get(name)):
        names.append(name)
        name = document.data.get("extends", "") if isinstance(document.data, dict) else ""
    return names
