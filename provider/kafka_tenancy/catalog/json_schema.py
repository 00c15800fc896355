"""The JSON Schema validator: `jsonschema`'s, with patterns and multiples as the standard means them."""

import functools
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import re2
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

from kafka_tenancy.catalog.schema import Schema

PatternError = re2.error
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\.")
_QUIET = re2.Options()
_QUIET.log_errors = False
_PATTERNS = FormatChecker(formats=())


@functools.cache
def compile_pattern(pattern: str) -> Any:
    """RE2 takes linear time on a template's pattern, and its `$` lets no final line break through as Python's does."""
    # JSON Schema writes a code point as \u00e9, and RE2 as \x{00e9}.
    spelt = _ESCAPE.sub(lambda found: rf"\x{{{found[1]}}}" if found[1] else found[0], pattern)
    return re2.compile(spelt, _QUIET)


@_PATTERNS.checks("regex", raises=PatternError)
def _is_pattern(value: object) -> bool:
    return not isinstance(value, str) or bool(compile_pattern(value))


@functools.lru_cache(4096)
def _matches(pattern: str, value: str) -> bool:
    """A call of RE2 is slow to begin, and most values stand in many files."""
    return bool(compile_pattern(pattern).search(value))


def _pattern(_validator: object, pattern: str, value: object, _schema: Schema) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("does not match")


def _multiple_of(validator: Any, step: float, value: object, _schema: Schema) -> Iterator[ValidationError]:
    # In decimals, since 0.3 is no multiple of 0.1 as a float.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("is no multiple")


SchemaValidator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {"pattern": _pattern, "multipleOf": _multiple_of}
)


def check_schema(schema: Schema) -> None:
    """Raises SchemaError, with the path of the mistake, unless this is a valid JSON Schema."""
    Draft202012Validator.check_schema(schema, format_checker=_PATTERNS)
