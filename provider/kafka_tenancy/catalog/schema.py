"""Loads the JSON Schemas in schemas/, and suggests corrections for unknown words."""

import functools
import json
import re
from importlib.resources import files
from typing import Any

Schema = dict[str, Any]


@functools.cache
def _schema_file(file: str) -> Schema:
    schema: Schema = json.loads((files("kafka_tenancy") / "schemas" / file).read_bytes())
    return schema


def _inline(part: Any, file: str) -> Any:
    """Replace each `$ref` by its target, which validates several times faster than following references."""
    if not isinstance(part, dict):
        return part
    own = {key: _inline(value, file) for key, value in part.items() if key not in ("$ref", "$defs")}
    if "$ref" not in part:
        return own
    target_file, _, pointer = part["$ref"].partition("#/")
    target = functools.reduce(dict.__getitem__, pointer.split("/"), _schema_file(target_file or file))
    return _inline(target, target_file or file) | own


@functools.cache
def load_schema(name: str) -> Schema:
    """The schema of this name, such as `tenant`, with its references inlined."""
    file = f"{name}.schema.json"
    schema: Schema = _inline(_schema_file(file), file)
    return schema


def referenced(reference: str) -> Schema:
    """The part of a schema that `common.schema.json#/$defs/rate` or the like names. Raises LookupError."""
    if not re.fullmatch(r"(common|tenant)\.schema\.json#/(\$defs|properties)/\w+", reference):
        raise LookupError(reference)
    schema: Schema = _inline({"$ref": reference}, "")
    return schema


def types_of(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else types
