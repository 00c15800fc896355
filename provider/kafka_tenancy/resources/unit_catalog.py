"""A business unit that a Python program describes, as a catalog."""

import datetime
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kafka_tenancy.catalog.document import Document, parse_document
from kafka_tenancy.catalog.extending import names_extended
from kafka_tenancy.catalog.layout import name_problem
from kafka_tenancy.catalog.loader import Catalog, ParsedFiles, build_catalog, read_files
from kafka_tenancy.catalog.templates.library import Library
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.findings import Finding


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    raise TenancyError(
        f"an argument holds a value of type {type(value).__name__}. A template decides which resources there are, "
        "so give it plain text, numbers, lists and dicts"
    )


@dataclass
class UnitCatalog:
    """Arguments are read as files are, so that both meet the same checks."""

    folder: Path
    _arguments: dict[str, tuple[str, Document]] = field(default_factory=dict)

    def _document(self, file: str, argument: str, data: object) -> Document:
        text = json.dumps(data, indent=1, ensure_ascii=False, default=_plain)
        document, _ = parse_document(text.encode(), file)
        self._arguments[file] = argument, document
        return document

    def build(
        self,
        unit: str,
        unit_file: Mapping[str, Any],
        tenants: Mapping[str, Mapping[str, Any]],
        environment: str,
        settings: Mapping[str, Any] | None,
    ) -> Catalog:
        if problem := name_problem(unit, is_unit=True) or next(filter(None, map(name_problem, tenants)), None):
            raise TenancyError(problem)
        if not tenants:
            raise TenancyError("there are no tenants. Add one, or remove the BusinessUnit")
        documents = {
            name: self._document(f"tenants/{unit}/{name}.yaml", f"tenants[{name!r}]", data)
            for name, data in tenants.items()
        }
        findings: list[Finding] = []
        if settings is None:
            known = read_files(self.folder, "environments", {}, findings)
        else:
            # With no files to go by, an override may be for any environment.
            named = (path[1] for each in documents.values() for path in each.lines if path[:-1] == ("environments",))
            own = self._document(f"environments/{environment}.yaml", "environment_settings", settings)
            known = dict.fromkeys(map(str, named)) | {environment: own}
        needed = names_extended(environment, known)
        environments = {name: document if name in needed else None for name, document in known.items()}
        units = {unit: self._document(f"units/{unit}.yaml", "", unit_file)}
        return build_catalog(ParsedFiles(environments, units, documents), Library(self.folder), findings)

    def told(self, findings: Iterable[Finding]) -> list[str]:
        """Each with the argument in place of a file and line."""
        return [f"{self._where(finding)}: {finding.rule}: {finding.message}" for finding in sorted(findings)]

    def _where(self, finding: Finding) -> str:
        if finding.file not in self._arguments:
            return f"{finding.file}:{finding.line}"
        argument, document = self._arguments[finding.file]
        path = list(next((path for path, line in document.lines.items() if line == finding.line), ()))
        start = argument or (path.pop(0) if path else "template")
        return f"{start}" + "".join(f"[{key!r}]" for key in path)
