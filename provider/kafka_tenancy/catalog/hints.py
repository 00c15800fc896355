"""The fixes for the slips that people most often make in a catalog's files."""

import re
from collections.abc import Collection
from typing import Any

from kafka_tenancy.catalog.schema import Schema
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.settings import TOPIC_SETTINGS

PASSWORD = (
    "a password does not belong in a file. Remove the line for a generated one, "
    "or name a Pulumi secret with `password: {secret: KEY}`."
)


CUT_SUBJECT = (
    "If it is part of a certificate's subject, which YAML cuts at each comma between brackets or braces, "
    'quote the whole principal: "User:CN=app,OU=Data Team".'
)


def is_cut_subject(text: str) -> bool:
    return bool(re.match(r"[A-Za-z0-9.]+ ?=", text))


def for_unknown_key(key: str, known: Collection[str]) -> str:
    if is_cut_subject(key) and ("principal" in known or "user" in known):
        return CUT_SUBJECT
    if key in TOPIC_SETTINGS and "config" in known and "." in key:
        return "Move it under `config`."
    if key in ("sasl_password", "ssl_key_password"):
        return f"Keep it out of the file, and set KAFKA_TENANCY_{key.upper()}."
    hint = nearest(key, known)
    is_guess = hint.endswith("?")
    return hint if is_guess or "parameters" not in known else f"{hint} A template's own keys go under `parameters`."


def for_block(value: Any, schema: Schema) -> str:
    """The hint for a scalar that stands where a block belongs."""
    if not isinstance(value, str):
        return ""
    if re.match(r"\w+:\S", value):
        return "Put a space after the colon."
    keys = list(schema.get("properties", ()))
    return f"Those go on indented lines, like `{keys[0]}: ...`. Check the indentation." if keys else ""
