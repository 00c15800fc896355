"""A Pulumi project's own files: Pulumi.yaml, each Pulumi.<stack>.yaml, and the program."""

import ast
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from kafka_tenancy.catalog.document import read_document
from kafka_tenancy.catalog.layout import project_file
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import Claimant

OWNER = "kafka-tenancy:owner"
ORGANIZATION = "kafka-tenancy:organization"
_CATALOG_PROGRAM = re.compile(
    r"(import kafka_tenancy\nkafka_tenancy\.|from kafka_tenancy import deploy_catalog\n)"
    r"deploy_catalog\((protect=(?P<protect>True|False))?\)"
)


class CatalogProgram(NamedTuple):
    """A program that calls `deploy_catalog()` and does nothing else."""

    protect: bool


@dataclass(frozen=True)
class ProjectFiles:
    folder: Path
    _stacks: dict[str, dict[str, Any]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def file(self) -> Path | None:
        return project_file(self.folder)

    def required_file(self) -> Path:
        if not self.file:
            raise TenancyError(f"There is no Pulumi.yaml in {self.folder.absolute()}. Name a catalog folder with -C.")
        return self.file

    @cached_property
    def _project(self) -> dict[str, Any]:
        return _block(_read(self.file))

    def stack_file(self, stack: str) -> Path:
        folder = self.folder / str(self._project.get("stackConfigDir") or "")
        return folder / f"Pulumi.{stack}{self.required_file().suffix}"

    @cached_property
    def stack_files(self) -> dict[str, Path]:
        """The stacks' settings files that exist, by the stack's name."""
        pattern = self.stack_file("*")
        files = pattern.parent.glob(pattern.name)
        return {file.stem.removeprefix("Pulumi."): file for file in files}

    def _stack(self, stack: str) -> dict[str, Any]:
        if (name := stack.rpartition("/")[2]) not in self._stacks:
            self._stacks[name] = _block(_read(self.stack_files.get(name)))
        return self._stacks[name]

    def settings(self, stack: str | None) -> dict[str, Any]:
        """The project's `config` with the stack's over it, by full key. Secrets stay encrypted."""
        written = _block(self._project.get("config")) | _block(self._stack(stack).get("config") if stack else None)
        return {self.full_key(key): value for key, value in written.items()}

    def full_key(self, key: str) -> str:
        return key if ":" in key else f"{self._project.get('name')}:{key}"

    def uses_esc(self, stack: str) -> bool:
        """Whether the stack takes more settings from an environment of Pulumi ESC."""
        return "environment" in self._stack(stack)

    def secrets_provider(self, stack: str) -> str | None:
        """What encrypts the stack's secrets, if its file names anything."""
        provider = self._stack(stack).get("secretsprovider")
        return provider if isinstance(provider, str) else None

    def owner(self, stack: str | None = None) -> str | None:
        """The owner id of the project's claims, as `pulumi up` finds it. None if the folder is no project."""
        match self.settings(stack).get(OWNER), self._project.get("name"):
            case (str(owner) | {"value": str(owner)} | {"default": str(owner)}, _) | (_, str(owner)):
                return owner
        return None

    @property
    def organization(self) -> str | None:
        """The organization of Pulumi Cloud that has this project's stacks, if Pulumi.yaml names it."""
        match self.settings(None).get(ORGANIZATION):
            case str(name) | {"value": str(name)} | {"default": str(name)}:
                return name
        return None

    def claimant(self, stack: str) -> Claimant:
        if not isinstance(name := self._project.get("name"), str):
            raise TenancyError(f"{self.required_file()} has no `name`. Add the project's.")
        return Claimant(owner=self.owner(stack) or name, project=name, stack=stack.rpartition("/")[2])

    def has_own_runtime(self, stack: str) -> bool:
        """Whether Pulumi may start the program with another Python than the caller's, or with more variables.

        ESC sets variables, and a stack without a file may keep all of its settings there.
        """
        options = _block(_block(self._project.get("runtime")).get("options"))
        has_own_python = "virtualenv" in options or options.get("toolchain", "pip") != "pip"
        return has_own_python or self.uses_esc(stack) or stack.rpartition("/")[2] not in self.stack_files

    @cached_property
    def program(self) -> CatalogProgram | None:
        """None for any other program, since only running it shows what it registers."""
        try:
            statements = ast.parse((self.folder / "__main__.py").read_bytes()).body
        except (OSError, SyntaxError, ValueError):
            return None
        code = "\n".join(ast.unparse(each) for each in statements if not _is_docstring(each))
        found = None if "main" in self._project else _CATALOG_PROGRAM.fullmatch(code)
        return CatalogProgram(protect=found["protect"] == "True") if found else None


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _read(file: Path | None) -> Any:
    return read_document(file.parent, file)[0].data if file else None


def _block(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
