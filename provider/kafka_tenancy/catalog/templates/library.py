"""Finds templates in the repo's templates/, in installed packages, and among those that ship with this one."""

from functools import cached_property
from importlib.metadata import entry_points
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from kafka_tenancy.catalog.document import read_content
from kafka_tenancy.catalog.templates.template import Template, compile_template
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.findings import CatalogError, Finding, Place
from kafka_tenancy.model.phrases import nearest

ENTRY_POINT_GROUP = "kafka_tenancy.templates"
SUFFIX = ".yaml.j2"
_SHIPPED = "kafka_tenancy.catalog.templates.shipped"

_Files = dict[str, Traversable]
"""Template files, by the path that errors show."""


class UnknownTemplateError(TenancyError):
    """No template has this name, or several do."""


def _files_in(folder: Traversable, shown: str) -> _Files:
    entries = folder.iterdir() if folder.is_dir() else []
    return {f"{shown}/{entry.name}": entry for entry in entries if not entry.name.startswith(".")}


def _named(name: str, among: _Files) -> _Files:
    return {file: entry for file, entry in among.items() if entry.name == name + SUFFIX}


def _names(among: _Files) -> set[str]:
    return {entry.name.removesuffix(SUFFIX) for entry in among.values() if entry.name.endswith(SUFFIX)}


class Library:
    def __init__(self, folder: Path) -> None:
        self._own = _files_in(folder / "templates", "templates")
        self._compiled: dict[str, Template] = {}

    @cached_property
    def _installed(self) -> _Files:
        found: _Files = {}
        for module in {_SHIPPED, *(point.module for point in entry_points(group=ENTRY_POINT_GROUP))}:
            try:
                found |= _files_in(files(module), module.replace(".", "/"))
            except (ImportError, TypeError) as error:
                message = f"the package {module} offers templates, but cannot be read: {error}. Mend or remove it."
                raise UnknownTemplateError(message) from None
        return found

    @property
    def names(self) -> list[str]:
        return sorted(_names(self._own | self._installed))

    def get(self, name: str) -> Template:
        """The template of this name, the repo's own first. Raises UnknownTemplateError or CatalogError."""
        if name not in self._compiled:
            found = _named(name, self._own) or _named(name, self._installed)
            if not found:
                missing = f"there is no templates/{name}{SUFFIX}, and no installed package has it"
                raise UnknownTemplateError(f"{missing}. {nearest(name, self.names)}")
            if len(found) > 1:
                both = " and ".join(sorted(found))
                raise UnknownTemplateError(f"{both} have the same name. Copy one to templates/, or uninstall one.")
            [(file, entry)] = found.items()
            self._compiled[name] = compile_template(name, file, read_content(entry, file))
        return self._compiled[name]

    def findings(self) -> list[Finding]:
        """The errors in the repo's own templates, used or not."""
        strays = [file for file in self._own if not file.endswith((SUFFIX, ".md", "~"))]
        findings = [
            Finding.error(
                Place(file), "layout", f"only {SUFFIX} files are read. Rename it, or move it out of this folder."
            )
            for file in strays
        ]
        for name in _names(self._own):
            try:
                self.get(name)
            except CatalogError as error:
                findings += error.findings
        return findings
