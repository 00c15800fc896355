"""What a tenant may not put into a connector's `config`: a secret, or a key that the catalog decides."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

ConnectorRole = Literal["sinks", "sources", "mirrors"]

USE_A_REFERENCE = "Refer to a config provider of the workers, like ${env:TENANCY_DB_PASSWORD}"
_REFERENCE = re.compile(r"\$\{[^}:\s]{1,200}:[^}]{1,1000}\}")
_SECRET_KEY = re.compile(
    r"(password|passwd|passphrase|pwd|secret|token|user\.info|(api|access|account|secret|private|keystore)[._-]?key)$",
    re.IGNORECASE,
)
# In an address or a JAAS line. A reference has been replaced by a NUL before these are looked for.
_SECRET_INSIDE = re.compile(
    r"""(password|pwd|secret|token|api_?key|accountkey)["']?\s{0,9}(=|(?<=["']):)\s{0,9}"""
    # A flag, as in a query, is no secret.
    r"""(?!(0|1|true|false)(?![^\s&;),]))["']?[^\s"'&;\0]"""
    r"|://[^/\s:@]{0,200}:(?!\d{1,5}[/?;,])[^\s@\0]{1,500}@"
    r"|jdbc:oracle:\w{1,9}:[^/\s@]{1,200}/[^\s@\0]{1,500}@",
    re.IGNORECASE,
)

_WORKERS = "Its clients have the workers' settings, which carry the tenant's login and client id"
_TOPICS = "List them under `topics`, beside `config`"
_RESERVED_FOR_ALL = {
    "name": "It is named after its tenant, its cluster and its own key",
    r"connector\.class": "A sink or a source has `class`, beside `config`",
    r"(producer|consumer|admin)\.override\..*": _WORKERS,
}
_RESERVED: dict[ConnectorRole, dict[str, str]] = {
    "sinks": {
        r"topics(\.regex)?": _TOPICS,
        r"errors\.deadletterqueue\.topic\.name": "Give it as `dead_letter_queue`, beside `config`",
    },
    "sources": {"topic": _TOPICS},
    "mirrors": {
        r"topics(\.exclude|\.blacklist)?": _TOPICS,
        r".*\.alias|replication\.policy\..*": "Its copies are named after its tenant and its own key",
        r"(.*\.)?(bootstrap\.servers|client\.id|security\.protocol|sasl\..*)": f"{_WORKERS}. `from` names a source",
        r"(emit\.offset-syncs|sync\.topic\.(acls|configs)|heartbeats\.replication)\.enabled": (
            "It would need access that a mirror does not have"
        ),
    },
}


def has_reference(value: str) -> bool:
    return bool(_REFERENCE.search(value))


def shows_secret(key: str, value: str, is_password: bool = False) -> bool:
    """Whether a secret is written out. `is_password` is a worker's word on the key's type."""
    if _SECRET_INSIDE.search(_REFERENCE.sub("\0", value)):
        return True
    # A JAAS line is of that type even if it holds no secret.
    is_secret = (is_password and not key.endswith("jaas.config")) or _SECRET_KEY.search(key)
    return bool(is_secret) and value.strip() not in ("", "true", "false") and not has_reference(value)


def refused_keys(role: ConnectorRole, config: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each with a message, which never has the value."""
    reserved = _RESERVED_FOR_ALL | _RESERVED[role]
    for key, value in config.items():
        if why := next((why for pattern, why in reserved.items() if re.fullmatch(pattern, key, re.DOTALL)), None):
            yield key, f"`config` cannot set '{key:.100}'. {why}."
        elif shows_secret(key, value):
            yield key, f"'{key:.100}' holds a secret. {USE_A_REFERENCE}."
