"""Blocks that both tenant files and environment files have."""

from typing import Literal

import msgspec

from kafka_tenancy.model.acls import CLUSTER_NAME, Binding, Operation, Resource
from kafka_tenancy.model.quotas import CLIENT_KEYS


class Section(msgspec.Struct, frozen=True, kw_only=True):
    """A block of a catalog file that has passed its schema."""


class Limits(Section, frozen=True, kw_only=True):
    """The four client quota limits, by their names in the catalog."""

    produce: int | None = None
    consume: int | None = None
    request_percentage: float | None = None
    controller_mutation_rate: float | None = None

    @property
    def by_key(self) -> dict[str, float]:
        """The limits that are set, by Kafka's key."""
        return {key: value for name, key in CLIENT_KEYS.items() if (value := getattr(self, name)) is not None}


class BudgetEntry(Section, frozen=True, kw_only=True):
    """The most that a tenant, or a business unit's tenants together, may declare."""

    topics: int | None = None
    partitions: int | None = None
    produce: int | None = None
    consume: int | None = None
    storage: int | None = None
    applications: int | None = None


class WrittenBinding(Section, frozen=True, kw_only=True):
    """An entry of `acls`, which gives one ACL binding for each of its operations."""

    operations: list[Operation]
    resource: Resource
    name: str = ""
    principal: str = ""
    pattern: Literal["literal", "prefixed"] = "literal"
    host: str = "*"
    permission: Literal["allow", "deny"] = "allow"

    def bindings(self, default_principal: str = "") -> list[Binding]:
        name = self.name or (CLUSTER_NAME if self.resource == "cluster" else "")
        principal = self.principal or default_principal
        return [
            Binding(principal, operation, self.resource, name, self.pattern, self.host, self.permission)
            for operation in self.operations
        ]
