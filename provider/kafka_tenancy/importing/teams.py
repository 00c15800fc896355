"""The file of `import --teams`, which says who owns which topics and principals."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from kafka_tenancy.catalog.document import Document, parse_document, read_content
from kafka_tenancy.catalog.validation import validator_of
from kafka_tenancy.importing.taken import Taken
from kafka_tenancy.model.findings import CatalogError, Finding, Place
from kafka_tenancy.model.names import covers
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.prefix_index import PrefixIndex, Span, overlaps
from kafka_tenancy.model.topics import check_prefix, collision_form


class Team(msgspec.Struct, frozen=True, kw_only=True):
    prefix: str | None = None
    topics: list[str] = []
    principals: list[str] = []
    cost_center: str | None = None
    owner: str | None = None

    @property
    def stated_prefix(self) -> str | None:
        return self.prefix or next((each[:-1] for each in self.topics if each.endswith("*") and each != "*"), None)


@dataclass(frozen=True)
class Teams:
    by_name: dict[str, Team] = field(default_factory=dict)
    document: Document = field(default_factory=lambda: Document("", {}, {}))

    def _entries(self, key: str) -> Iterator[tuple[str, str, Place]]:
        """The team, the name or pattern, and the place of each entry of `topics` or `principals`."""
        for name, team in self.by_name.items():
            if key == "topics" and team.prefix:
                yield name, f"{team.prefix}*", self.document.place(name, "prefix")
            for index, pattern in enumerate(getattr(team, key)):
                yield name, pattern, self.document.place(name, key, index)

    def _spans(self, key: str) -> list[Span[tuple[str, Place]]]:
        return [Span(x.removesuffix("*"), x.endswith("*"), (team, place)) for team, x, place in self._entries(key)]

    @cached_property
    def topics(self) -> PrefixIndex[str]:
        return PrefixIndex(Span(name, is_prefix, team) for name, is_prefix, (team, _) in self._spans("topics"))

    @cached_property
    def principals(self) -> PrefixIndex[str]:
        """The longest match wins, so one team can have a name under another's prefix."""
        return PrefixIndex(Span(name, is_prefix, team) for name, is_prefix, (team, _) in self._spans("principals"))

    def errors(self) -> list[Finding]:
        return [*self._team_errors(), *self._entry_errors()]

    def _team_errors(self) -> Iterator[Finding]:
        if not self.by_name:
            message = "the file names no team. Add one, like `shop: {prefix: shop.}`, or leave out --teams."
            yield Finding.error(self.document.place(), "schema", message)
        seen: dict[str, str] = {}
        for name, team in self.by_name.items():
            if (first := seen.setdefault(name.lower(), name)) != name:
                message = f"'{name}' and '{first}' would be one file on some systems. Rename one."
                yield Finding.error(self.document.place(name), "name-collision", message)
            prefix = team.stated_prefix
            if prefix and (first := seen.setdefault(f"{collision_form(prefix)}*", prefix)) != prefix:
                message = f"to Kafka, '{prefix}' is the same as '{first}'. List one team's topics by name."
                yield Finding.error(self.document.place(name), "name-collision", message)

    def _entry_errors(self) -> Iterator[Finding]:
        for _, pattern, place in self._entries("topics"):
            try:
                if pattern.endswith("*"):
                    check_prefix(pattern[:-1])
            except ValueError as error:
                problem = "'*' is every team's topics. Give a prefix, like 'shop.*'" if pattern == "*" else error
                yield Finding.error(place, "topic-name", f"{problem}.")
        for key, rule in {"topics": "prefix-overlap", "principals": "shared-principal"}.items():
            for outer, inner in overlaps(span for span in self._spans(key) if span.name):
                (theirs, there), (ours, here) = outer.owner, inner.owner
                if theirs != ours and (key == "topics" or outer[:2] == inner[:2]):
                    message = f"{theirs} has '{outer.name}{'*' * outer.is_prefix}' ({there}), so {ours} cannot have"
                    yield Finding.error(here, rule, f"{message} '{inner.name}{'*' * inner.is_prefix}'. Keep one.")

    def yet_to_import(self, taken: Taken) -> "Teams":
        """The teams that have no tenant yet, so that the same file serves a second run."""
        used = {name.lower() for name in taken.tenants}
        teams = Teams({name: team for name, team in self.by_name.items() if name.lower() not in used}, self.document)
        clashes = [
            Finding.error(place, "prefix-overlap", f"'{name}' overlaps '{span.name}' of {span.owner}. Leave it out.")
            for name, is_prefix, (_, place) in teams._spans("topics")
            if (span := next(taken.topics.touched_by(name, is_prefix), None))
        ]
        if clashes:
            raise CatalogError(clashes)
        return teams

    def unmatched(self, topics: Collection[str], principals: Collection[str]) -> Iterator[Finding]:
        """Entries that name nothing which is left to import, most likely through a slip."""
        for key, rule, names in (("topics", "unknown-topic", topics), ("principals", "unknown-principal", principals)):
            for _, pattern, place in self._entries(key):
                if pattern not in names and not any(covers(pattern, name) for name in names):
                    message = f"'{pattern}' is none of the {key} that are left to import. {nearest(pattern, names)}"
                    yield Finding.warning(place, rule, message)

    def passed_over(self, left: "Teams") -> Iterator[Finding]:
        for name in self.by_name.keys() - left.by_name.keys():
            message = f"there is a tenant '{name}' already, and import changes no file. Add to that one by hand."
            yield Finding.warning(self.document.place(name), "no-effect", message)


def read_teams(path: Path) -> Teams:
    """Raises CatalogError with all that is wrong with the file."""
    document, errors = parse_document(read_content(path, str(path)), str(path))
    document, invalid = validator_of("teams").validate(document)
    if invalid:
        raise CatalogError(sorted([*errors, *invalid]))
    teams = Teams(msgspec.convert(document.data, dict[str, Team]), document)
    if errors := sorted({*errors, *teams.errors()}):
        raise CatalogError(errors)
    return teams
