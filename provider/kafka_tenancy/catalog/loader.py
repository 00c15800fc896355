"""Loads a catalog folder: parses its files, validates them and applies templates."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from kafka_tenancy.catalog.document import Document, parse_document, read_content, read_document
from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.extending import extended
from kafka_tenancy.catalog.layout import find_files, project_file, unit_of
from kafka_tenancy.catalog.templates.library import Library
from kafka_tenancy.catalog.templates.resolver import Resolver, Templated
from kafka_tenancy.catalog.tenant import TenantFile, tenant_file
from kafka_tenancy.catalog.validation import MAX_ERRORS, validator_of
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.findings import CatalogError, Finding, Place
from kafka_tenancy.model.phrases import nearest


@dataclass(frozen=True)
class Catalog:
    """The files that could be read, and what is wrong with the others."""

    environments: dict[str, Environment]
    tenant_documents: dict[str, Document]
    findings: list[Finding]
    unreadable: frozenset[str]
    """The names of tenants whose files have errors."""
    templated: dict[str, dict[str, Templated]] = field(default_factory=dict)
    """The tenants that have a template, by name and environment."""
    project: str | None = None
    """The name in the folder's Pulumi.yaml, if it has one."""

    def environment(self, name: str) -> Environment:
        if name in self.environments:
            return self.environments[name]
        if self.findings:
            raise CatalogError(self.findings)
        raise TenancyError(f"There is no environments/{name}.yaml. {nearest(name, self.environments)}")

    @property
    def units(self) -> set[str]:
        """The business units that have a tenant."""
        return {unit for document in self.tenant_documents.values() if (unit := unit_of(document.file))}

    def tenants(self, environment: str) -> dict[str, TenantFile]:
        """The tenants that are enabled in this environment, with their templates and overrides applied."""
        tenants = (self._tenant(name, environment) for name in self.tenant_documents)
        return {tenant.name: tenant for tenant in tenants if tenant and tenant.enabled}

    def _tenant(self, name: str, environment: str) -> TenantFile | None:
        if name in self.templated:
            return self.templated[name][environment].file if environment in self.templated[name] else None
        document = self.tenant_documents[name]
        return tenant_file(name, environment, document, document.data_in(environment))


@dataclass
class ParsedFiles:
    """A catalog's parsed files by name, before validation. None stands for a file that could not be parsed."""

    environments: Mapping[str, Document | None]
    units: Mapping[str, Document | None]
    tenants: Mapping[str, Document | None]


def _typed(
    written: Mapping[str, Document | None], schema: str, environments: Collection[str], findings: list[Finding]
) -> tuple[dict[str, Document], list[Document]]:
    """The valid documents, and the invalid ones whose template parameters can still be checked."""
    valid, flawed = {}, []
    for name, document in written.items():
        if document is None:
            continue
        document, invalid = validator_of(schema).validate(document)
        findings += invalid
        overrides = document.data.get("environments", {}) if isinstance(document.data, dict) else None
        if not isinstance(overrides, dict):
            continue
        for unknown in [each for each in overrides if each not in environments][:MAX_ERRORS]:
            message = f"there is no environment '{unknown}'. {nearest(unknown, environments)}"
            findings.append(Finding.error(document.place("environments", unknown), "unknown-environment", message))
        if not invalid:
            valid[name] = document
        elif isinstance(document.data.get("template", ""), str) and all(
            type(each) is dict for each in overrides.values()
        ):
            flawed.append(document)
    return valid, flawed


def build_catalog(written: ParsedFiles, library: Library, findings: list[Finding]) -> Catalog:
    """Validates parsed files and applies their templates. `findings` has the errors from parsing."""
    each_alone, _ = _typed(written.environments, "environment", written.environments, findings)
    environments = {
        name: msgspec.convert(document.data | {"name": name, "document": document}, Environment)
        for name, document in extended(each_alone, written.environments, findings).items()
    }
    units, _ = _typed(written.units, "unit", written.environments, findings)
    valid, flawed = _typed(written.tenants, "tenant", written.environments, findings)
    resolver = Resolver(library, environments, units)
    # Without its unit's template a tenant would lose its topics and its guardrails, so it counts as unreadable.
    broken_units = {name for name in written.units if name not in units or not resolver.check_unit(name)}
    for document in flawed:
        if unit_of(document.file) not in broken_units and resolver.applies_to(document):
            resolver.check_parameters(document)
    tenants, templated = {}, {}
    for name, document in valid.items():
        if unit_of(document.file) in broken_units:
            continue
        if resolver.applies_to(document):
            if (resolved := resolver.resolve(name, document)) is None:
                continue
            templated[name] = resolved
        tenants[name] = document
    findings = sorted({*findings, *library.findings(), *resolver.findings})
    return Catalog(environments, tenants, findings, frozenset(written.tenants.keys() - tenants.keys()), templated)


def load_catalog(folder: Path, tenants_required: bool = True, drafts: Mapping[str, bytes] | None = None) -> Catalog:
    """Read every file. Errors are collected, not raised, so that the rules can add theirs.

    `drafts` are read as if they were in the folder, by their path in it.
    """
    findings: list[Finding] = []
    drafts = drafts or {}
    written = ParsedFiles(
        read_files(folder, "environments", drafts, findings),
        read_files(folder, "units", drafts, findings),
        read_files(folder, "tenants", drafts, findings),
    )
    for kind, found in {"environments": written.environments, "tenants": written.tenants}.items():
        if not found and (tenants_required or kind != "tenants"):
            message = f"there is no {kind}/<name>.yaml. Add one, or run this in a catalog folder."
            findings.append(Finding.error(Place(kind), "layout", message))
    for name, unit in written.units.items():
        prefix = f"tenants/{name}/"
        if unit and not ((folder / prefix).is_dir() or any(draft.startswith(prefix) for draft in drafts)):
            message = (
                f"there is no folder {prefix}, so this applies to nobody. Add it, or name this file after its unit."
            )
            findings.append(Finding.error(unit.place(), "layout", message))
    return replace(build_catalog(written, Library(folder), findings), project=_project_name(folder))


def _project_name(folder: Path) -> str | None:
    # Pulumi reports what is wrong with its own file.
    with suppress(CatalogError):
        match (file := project_file(folder)) and read_document(folder, file)[0].data:
            case {"name": str(name)}:
                return name
    return None


def read_files(
    folder: Path, kind: str, drafts: Mapping[str, bytes], findings: list[Finding]
) -> dict[str, Document | None]:
    documents: dict[str, Document | None] = {}
    for name, file in find_files(folder, kind, 1 if kind == "tenants" else 0, drafts, findings).items():
        try:
            content = drafts[file] if file in drafts else read_content(folder / file, file)
            documents[name], duplicates = parse_document(content, file)
            findings += duplicates
        except CatalogError as error:
            documents[name] = None
            findings += error.findings
    return documents
