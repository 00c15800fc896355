"""Guardrails: a template's limits on what tenants may set. They are checked after defaults and overrides."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from kafka_tenancy.catalog.document import KeyPath
from kafka_tenancy.catalog.json_schema import PatternError, compile_pattern
from kafka_tenancy.catalog.schema import Schema, load_schema, types_of
from kafka_tenancy.catalog.templates.long_forms import long_forms
from kafka_tenancy.catalog.templates.meter import Meter
from kafka_tenancy.catalog.templates.output import EVERY
from kafka_tenancy.catalog.templates.paths import find, value_at
from kafka_tenancy.catalog.validation import Problem, Validator
from kafka_tenancy.catalog.values import as_text, with_unit
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.settings import TOPIC_SETTINGS, meant_setting

_OTHER_SPELLINGS: dict[KeyPath, KeyPath] = {
    ("retention",): ("config", "retention.ms"),
    ("config", "retention.ms"): ("retention",),
}
_ENDLESS_BELOW_ZERO = ("retention", "retention.ms", "retention.bytes")


class Terms(msgspec.Struct, frozen=True, omit_defaults=True):
    """One guardrail's conditions, as the template writes them."""

    min: str | None = None
    max: str | None = None
    one_of: tuple[str, ...] = ()
    pattern: str | None = None
    required: bool = False
    forbidden: bool = False
    reason: str | None = None


@dataclass(frozen=True)
class Guardrail:
    path: KeyPath
    schema: Schema
    terms: Terms
    least: float
    most: float
    choices: list[str]

    def breaches(self, tenant: dict[str, Any], meter: Meter) -> Iterator[Problem]:
        """The tenant's values that break this guardrail. Each message continues "template <name> ..."."""
        for path, value in self._values(tenant, meter):
            if breach := self._breach(path, value):
                verdict, detail, fix = breach
                reason = f"{self.terms.reason.rstrip('.')}. " if self.terms.reason else ""
                name = ".".join(part for part in path if isinstance(part, str))
                yield Problem(path, f"{verdict} {name}{detail}. {reason}{fix}.")

    def _values(self, tenant: dict[str, Any], meter: Meter) -> Iterator[tuple[KeyPath, Any]]:
        for found, value in find(tenant, self.path, meter):
            path = found if value is not None else _other_spelling(found, tenant)
            yield path, value if path is found else value_at(tenant, path)
        yield from (each for each in long_forms(self.path, tenant, meter) if each[1])

    def _breach(self, path: KeyPath, value: Any) -> tuple[str, str, str] | None:
        terms = self.terms
        if value is None or value == [] or value == {}:
            return ("requires", "", "Set it") if terms.required else None
        if terms.forbidden:
            return None if value is False else ("does not allow", "", "Remove it")
        if terms.max is not None and not _amount(value, path) <= self.most:
            return f"allows at most {self._limit(terms.max, self.most)} for", self._instead(value), "Lower it"
        if terms.min is not None and not _amount(value, path) >= self.least:
            return f"needs at least {self._limit(terms.min, self.least)} for", self._instead(value), "Raise it"
        if self.choices and as_text(value) not in self.choices:
            return f"allows only {', '.join(terms.one_of)} for", self._instead(value), "Change it"
        if terms.pattern and not compile_pattern(terms.pattern).search(as_text(value)):
            return f"allows only what matches {terms.pattern} for", self._instead(value), "Change it"
        return None

    def _limit(self, text: str, amount: float) -> str:
        """A bound as a message shows it, with a unit even if the template computed a bare number."""
        return as_text(with_unit(int(amount), self.schema)) if text.isdigit() else text

    def _instead(self, value: Any) -> str:
        return f", not {len(value) if isinstance(value, list | dict) else as_text(with_unit(value, self.schema))}"


def _other_spelling(path: KeyPath, tenant: dict[str, Any]) -> KeyPath:
    """A topic's retention can be written in two ways."""
    other = _OTHER_SPELLINGS.get(path[2:]) if path[0] == "topics" else None
    return path[:2] + other if other and value_at(tenant, path[:2] + other) is not None else path


def _amount(value: Any, path: KeyPath) -> float:
    """The number to compare with `min` and `max`: a list's or a block's length, or NaN for what is no number."""
    if isinstance(value, list | dict):
        return len(value)
    try:
        amount = float(value)
    except ValueError:
        return math.nan
    return math.inf if amount < 0 and path[-1] in _ENDLESS_BELOW_ZERO else amount


def _resolved(words: list[str], schema: Schema) -> tuple[KeyPath, Schema]:
    """The path and the schema that a guardrail's dotted key means. A topic's name may have dots of its own."""
    if not words:
        return (), schema
    if known := schema.get("properties"):
        if words[0] not in known:
            raise ValueError(f"there is no key '{words[0]}' here. {nearest(words[0], known)}")
        key, inner, rest = words[0], known[words[0]], words[1:]
    elif isinstance(inner := schema.get("additionalProperties"), dict):
        ends = (at for at in range(1, len(words)) if words[at] in inner.get("properties", ()))
        # A last word that is no key is taken for a misspelt one, lest the guardrail hold for nothing.
        whole = max(1, len(words) - 1) if "properties" in inner else len(words)
        end = 1 if words[0] == EVERY else next(ends, whole)
        key, rest = ".".join(words[:end]), words[end:]
        if key != EVERY and EVERY in key:
            raise ValueError(f"'{key}' is no name. A * stands for a whole one.")
    elif types_of(schema) == ["array"] and words[0] == EVERY:
        key, inner, rest = EVERY, schema["items"], words[1:]
    else:
        raise ValueError(f"there is nothing named '{words[0]}' here. Use * for the entries of a list.")
    path, leaf = _resolved(rest, inner)
    return (key, *path), leaf


def _typed(text: str, schema: Schema, term: str) -> Any:
    value, problems = Validator(schema, f"'{term}'").check(text)
    if problems:
        raise ValueError(problems[0].message)
    return value


def _bound(text: str | None, schema: Schema, path: KeyPath, term: str) -> float:
    if text is None:
        return math.nan
    amount = _amount(_typed(text, {"type": "integer"} if _is_collection(schema) else schema, term), path)
    if math.isnan(amount):
        raise ValueError(f"'{term}' cannot take '{text}'. Give a number, or use one_of.")
    return amount


def _is_collection(schema: Schema) -> bool:
    return types_of(schema) in (["object"], ["array"])


@functools.lru_cache(maxsize=4096)
def guardrail(key: str, terms: Terms) -> Guardrail:
    """Builds the guardrail for a dotted key such as `topics.*.partitions`. Raises ValueError with the fix."""
    path, schema = _resolved(
        key.split("."), load_schema("tenant")["properties"]["environments"]["additionalProperties"]
    )
    if path[-2:-1] == ("config",) and path[-1] not in TOPIC_SETTINGS and (meant := meant_setting(str(path[-1]))):
        raise ValueError(f"'{path[-1]}' is no topic setting. Did you mean '{meant}'?")
    if _is_collection(schema) and (terms.one_of or terms.pattern):
        raise ValueError(f"one_of and pattern are for single values. Guard '{key}.*', or a key in it.")
    try:
        compile_pattern(terms.pattern or "")
    except PatternError:
        raise ValueError(f"'{terms.pattern}' is no pattern. Write one without look-around.") from None
    least, most = _bound(terms.min, schema, path, "min"), _bound(terms.max, schema, path, "max")
    choices = [as_text(_typed(choice, schema, "one_of")) for choice in terms.one_of]
    return Guardrail(path, schema, terms, least, most, choices)
