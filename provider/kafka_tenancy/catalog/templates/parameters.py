"""The JSON Schema of a template's parameters, and the values that users give them."""

import copy
from collections.abc import Iterator
from typing import Any

from jsonschema import SchemaError

from kafka_tenancy.catalog.document import Document, KeyPath
from kafka_tenancy.catalog.json_schema import check_schema
from kafka_tenancy.catalog.schema import Schema, referenced
from kafka_tenancy.catalog.validation import Problem, Validator
from kafka_tenancy.model.findings import CatalogError, Finding
from kafka_tenancy.model.phrases import nearest

_ONE_SCHEMA = ("items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else")
_MANY_SCHEMAS = ("properties", "dependentSchemas", "allOf", "anyOf", "oneOf")
_OTHER_KEYWORDS = (
    "$ref $comment title description examples deprecated default type enum const format required dependentRequired "
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern patternErrorMessage "
    "minItems maxItems uniqueItems minProperties maxProperties"
)
_KEYWORDS = {*_ONE_SCHEMA, *_MANY_SCHEMAS, *_OTHER_KEYWORDS.split()}


def _prepared(part: Any, path: KeyPath, problems: list[Problem]) -> Any:
    """The schema with its references inlined, and closed so that a misspelt keyword or parameter is an error."""
    if not isinstance(part, dict):
        return part
    schema: Schema = {}
    for keyword, value in part.items():
        at = (*path, keyword)
        if keyword not in _KEYWORDS:
            problems.append(Problem(at, f"'{keyword}' is no supported keyword. {nearest(keyword, _KEYWORDS)}"))
        elif keyword == "$ref":
            try:
                schema = referenced(str(value)) | schema
            except LookupError:
                fix = "Name a part of this tool's schemas, like common.schema.json#/$defs/rate, or use a YAML anchor."
                problems.append(Problem(at, f"there is no '{value}'. {fix}"))
        elif keyword in _MANY_SCHEMAS and isinstance(value, dict):
            schema[keyword] = {name: _prepared(each, (*at, name), problems) for name, each in value.items()}
        elif keyword in _MANY_SCHEMAS and isinstance(value, list):
            schema[keyword] = [_prepared(each, (*at, index), problems) for index, each in enumerate(value)]
        else:
            schema[keyword] = _prepared(value, at, problems) if keyword in _ONE_SCHEMA else value
    is_closed = schema.get("type") == "object" and "properties" in schema
    return {"additionalProperties": False} | schema if is_closed else schema


def _with_defaults(value: Any, schema: Any) -> Any:
    if not isinstance(schema, dict):
        return value
    if isinstance(value, list):
        return [_with_defaults(item, schema.get("items")) for item in value]
    if not isinstance(value, dict):
        return value
    known, other = schema.get("properties", {}), schema.get("additionalProperties")
    defaults = {key: part["default"] for key, part in known.items() if isinstance(part, dict) and "default" in part}
    return {key: _with_defaults(item, known.get(key, other)) for key, item in (defaults | value).items()}


def _bad_defaults(schema: Any, path: KeyPath) -> Iterator[Problem]:
    if not isinstance(schema, dict):
        return
    if "default" in schema:
        value, problems = Validator(schema, "'default'", keep_units=True).check(copy.deepcopy(schema["default"]))
        schema["default"] = value
        yield from (Problem((*path, "default", *at), message) for at, message in problems)
    for name, part in schema.get("properties", {}).items():
        yield from _bad_defaults(part, (*path, "properties", name))
    for keyword in ("items", "additionalProperties"):
        yield from _bad_defaults(schema.get(keyword), (*path, keyword))


class Parameters:
    """The parameter schema under one key of a template's header. Raises CatalogError if it is invalid."""

    def __init__(self, header: Document, key: str) -> None:
        problems: list[Problem] = []
        self.schema = _prepared({"type": "object", "properties": {}} | header.data.get(key, {}), (key,), problems)
        try:
            check_schema(self.schema)
            self._validator = Validator(self.schema, "'parameters'", keep_units=True)
            problems += _bad_defaults(self.schema, (key,))
        except SchemaError as error:
            problems.append(Problem((key, *error.absolute_path), f"this is no JSON Schema: {error.message}."))
        if problems:
            raise CatalogError(Finding.error(header.place(*path), "template", message) for path, message in problems)

    def resolve(self, written: Any) -> tuple[dict[str, Any], list[Problem]]:
        """The values, typed and with defaults, and their problems. Rates and durations stay as written."""
        values, problems = self._validator.check(written)
        return _with_defaults(values, self.schema), problems
