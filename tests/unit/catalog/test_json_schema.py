"""Where `jsonschema` by itself would judge a catalog differently from the standard."""

import pytest

from kafka_tenancy.catalog.schema import referenced
from kafka_tenancy.catalog.validation import Validator


@pytest.mark.parametrize(
    ("schema", "text", "is_valid"),
    [
        ({"type": "string", "pattern": "^[a-z]+$"}, "shop\n", False),
        (referenced("common.schema.json#/$defs/text"), "shop\n", False),
        ({"type": "string", "pattern": r"^\p{L}+$"}, "Zürich", True),
        ({"type": "string", "pattern": r"^\d+$"}, "\N{ARABIC-INDIC DIGIT THREE}", False),
        ({"type": "string", "pattern": r"^[\u00e0-\u00ff]\\u0041$"}, "é\\u0041", True),
        # A backtracking engine would never finish this one.
        ({"type": "string", "pattern": "^(a+)+$"}, "a" * 100 + "!", False),
        ({"type": "number", "multipleOf": 0.1}, "0.3", True),
        ({"type": "number", "multipleOf": 0.1}, "0.35", False),
    ],
)
def test_patterns_and_multiples(schema, text, is_valid):
    assert (Validator(schema).check(text)[1] == []) == is_valid


def test_each_missing_and_unknown_key_is_named_once():
    schema = {"type": "object", "required": ["a", "ab"], "additionalProperties": False, "properties": {"no": False}}
    problems = Validator(schema).check({"007": "x", "no": "y"})[1]
    assert sorted(problem.message.split(".")[0] for problem in problems) == [
        "'007' is no key of the file",
        "'no' cannot take 'y'",
        "the file needs 'a'",
        "the file needs 'ab'",
    ]
