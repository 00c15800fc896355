"""What delivery and `doctor` need of a secret store."""

from dataclasses import dataclass, field
from typing import Final, Protocol

from kafka_tenancy.errors import TenancyError

MARK: Final = "kafka-tenancy"
"""The tag, or the key of custom metadata, that says who wrote a secret."""
POLICY_HINT: Final = "`kafka-tenancy config --env <env> --format secrets-policy` prints what the deployer needs."


class StoreError(TenancyError):
    """The store as a whole cannot be used. The message has the cause and the fix, and never a secret."""


class SecretError(StoreError):
    """One secret cannot be read or written, and others may be."""


@dataclass(frozen=True)
class Stored:
    """What is at a path."""

    mark: str | None
    """None for a secret that this tool did not write."""
    values: dict[str, object] | None = field(default=None, repr=False)
    """None if it is deleted and can still be recovered."""
    version: str = ""
    """What a write that follows must name: Vault's version, or the ARN."""


class SecretStore(Protocol):
    """Threads may share it. Each method raises StoreError, and is safe to repeat."""

    def probe(self, path: str) -> str:
        """Check, without writing, that the store answers, takes the login and lets it manage a secret at this path.

        Returns a sentence that says what was confirmed.
        """

    def read(self, path: str) -> Stored | None: ...

    def write(self, path: str, values: dict[str, str], mark: str, found: Stored | None, kms_key: str | None) -> None:
        """`found` is what `read` gave. Fails rather than overwrite a secret that has appeared since."""

    def delete(self, path: str, found: Stored) -> None:
        """Delete a secret for good, with all of its versions."""
