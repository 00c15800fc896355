"""Types a document's text by a JSON Schema, and says in plain words all that is wrong with it."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, cast

from jsonschema import ValidationError

from kafka_tenancy.catalog import hints
from kafka_tenancy.catalog.document import Document, KeyPath
from kafka_tenancy.catalog.json_schema import SchemaValidator
from kafka_tenancy.catalog.schema import Schema, load_schema, types_of
from kafka_tenancy.catalog.values import as_text, typed_scalar
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.phrases import nearest

MAX_ERRORS = 200
"""The most errors that are reported for one file."""

_TYPE_NAMES = {
    "object": "a block of keys",
    "array": "a list",
    "string": "text",
    "integer": "a whole number, in plain digits",
    "number": "a number, with a point for decimals",
    "boolean": "true or false",
    "null": "empty",
}
_BOUNDS = {
    "minimum": "It must be at least {}.",
    "exclusiveMinimum": "It must be above {}.",
    "maximum": "It must be at most {}.",
    "exclusiveMaximum": "It must be below {}.",
    "minLength": "It needs at least {} characters.",
    "maxLength": "It may have at most {} characters.",
    "minItems": "It needs {} or more entries.",
    "maxItems": "It may have at most {} entries.",
    "minProperties": "It needs {} or more entries.",
    "maxProperties": "It may have at most {} entries.",
    "uniqueItems": "It has an entry twice. Keep one.",
}


class Problem(NamedTuple):
    path: KeyPath
    message: str


def _without_names(part: Any) -> Any:
    """The schema without `propertyNames`. `Validator` checks keys itself, since jsonschema gives a bad key no path."""
    if not isinstance(part, dict):
        return part
    inner = {key: _without_names(part[key]) for key in ("items", "additionalProperties") if key in part}
    if "properties" in part:
        # Nor does it give a path to a key whose schema is `false`.
        written = ((key, {"not": {}} if value is False else value) for key, value in part["properties"].items())
        inner["properties"] = {key: _without_names(value) for key, value in written}
    return {key: value for key, value in (part | inner).items() if key != "propertyNames"}


class Validator:
    """Types and validates data by one schema. `keep_units` leaves quantities as text. Any map may have `any_name`."""

    def __init__(
        self, schema: Schema, label: str = "the file", keep_units: bool = False, any_name: str | None = None
    ) -> None:
        self.schema, self._label, self._keep_units, self._any_name = schema, label, keep_units, any_name
        self._values = SchemaValidator(_without_names(schema))
        self._names: dict[int, Callable[[str], ValidationError | None]] = {}

    def check(self, data: Any) -> tuple[Any, list[Problem]]:
        """The data with its types, and its problems."""
        problems: list[Problem] = []
        data = self._typed(data, self.schema, (), problems)
        # One message for a value is enough, and the first is the most exact.
        untyped = {problem.path for problem in problems}
        explained = (problem for error in self._values.iter_errors(data) for problem in self._explain(error))
        others = (problem for problem in explained if problem.path not in untyped)
        problems = list(itertools.islice(itertools.chain(problems, others), MAX_ERRORS + 1))
        if len(problems) > MAX_ERRORS:
            problems[-1] = Problem((), f"there are more than {MAX_ERRORS} errors. Mend these to see the others.")
        return data, problems

    def validate(self, document: Document) -> tuple[Document, list[Finding]]:
        data, problems = self.check(document.data)
        findings = [Finding.error(document.place(*path), "schema", message) for path, message in problems]
        return replace(document, data=data), findings

    def _typed(self, value: Any, schema: Any, path: KeyPath, problems: list[Problem]) -> Any:
        if not isinstance(schema, dict):
            return value
        types = types_of(schema)
        if value is None or (not value and isinstance(value, list | dict)):
            return {} if types == ["object"] else [] if types == ["array"] else value
        if isinstance(value, dict):
            if "propertyNames" in schema:
                problems.extend(self._bad_names(value, schema["propertyNames"], path))
            known, other = schema.get("properties", {}), schema.get("additionalProperties")
            return {
                key: self._typed(item, known.get(key, other), (*path, key), problems) for key, item in value.items()
            }
        if isinstance(value, list):
            items = [self._typed(item, schema.get("items"), (*path, at), problems) for at, item in enumerate(value)]
            # Kafka writes its lists with commas.
            is_comma_list = "string" in types and "array" in types and all(isinstance(item, str) for item in items)
            return ",".join(items) if is_comma_list else items
        if not isinstance(value, str):
            return value
        if types == ["array"] and not re.search(r"[,\s]", value):
            return self._typed([value], schema, path, problems)
        try:
            return typed_scalar(value, schema, self._keep_units)
        except ValueError as error:
            problems.append(Problem(path, f"{error}."))
            return value

    def _bad_names(self, names: dict[str, Any], schema: Schema, path: KeyPath) -> Iterator[Problem]:
        if id(schema) not in self._names:
            validator = SchemaValidator(schema)
            # Most names stand in many files.
            self._names[id(schema)] = functools.cache(lambda name: next(validator.iter_errors(name), None))
        bad = ((name, error) for name in names if name != self._any_name and (error := self._names[id(schema)](name)))
        for name, error in itertools.islice(bad, MAX_ERRORS + 1):
            yield Problem((*path, name), f"{self._label_of(path)} cannot take '{name:.80}'. {_expectation(error)}")

    def _label_of(self, path: KeyPath) -> str:
        return next((f"'{part:.80}'" for part in reversed(path) if isinstance(part, str)), self._label)

    def _explain(self, error: ValidationError) -> Iterator[Problem]:
        path, value, schema = tuple(error.absolute_path), cast(Any, error.instance), cast(Schema, error.schema)
        label = self._label_of(path)
        if error.validator == "additionalProperties":
            known, patterns = schema.get("properties", {}), schema.get("patternProperties", ())
            for key in value:
                if key not in known and not any(re.search(pattern, key) for pattern in patterns):
                    hint = hints.for_unknown_key(key, known)
                    yield Problem((*path, key), f"'{key:.80}' is no key of {label}. {hint}")
        elif error.validator == "required":
            # Each missing key has an error of its own, which names it only in its message.
            key = next(key for key in schema["required"] if error.message.startswith(repr(key)))
            yield Problem(path, f"{label} needs '{key}'. Add it.")
        elif value is None or value == "":
            yield Problem(path, f"{label} has no value. Give it one, or remove the line.")
        elif path[-1:] == ("password",) and isinstance(value, str):
            yield Problem(path, hints.PASSWORD)
        else:
            yield Problem(path, f"{label} cannot take {_shown(value)}. {_expectation(error)}")


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return "this list" if isinstance(value, list) else "this block"
    return repr(as_text(value)[:80])


def _expectation(error: ValidationError) -> str:
    keyword, schema = str(error.validator), error.schema
    if not isinstance(schema, dict):
        return "The schema allows no value here."
    if keyword == "type" and types_of(schema) == ["object"]:
        return f"It must be {_TYPE_NAMES['object']}. {hints.for_block(error.instance, schema)}".strip()
    if keyword == "type":
        return f"It must be {_TYPE_NAMES[types_of(schema)[0]]}."
    if keyword == "enum":
        return nearest(str(error.instance), map(str, schema["enum"]))
    if keyword == "pattern":
        return f"{schema.get('patternErrorMessage', 'It must match ' + schema['pattern'])}."
    if keyword in _BOUNDS:
        return _BOUNDS[keyword].format(schema[keyword])
    return f"It breaks the schema's `{keyword}`."


@functools.cache
def validator_of(name: str) -> Validator:
    """The validator for one of the files in schemas/."""
    return Validator(load_schema(name))
