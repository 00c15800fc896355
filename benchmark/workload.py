"""The tenants that every contender builds."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml

from kafka_tenancy.catalog.layout import PLATFORM
from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.quotas import Limits
from kafka_tenancy.model.topics import Topic

ENVIRONMENT = "prod"
MECHANISM = "SCRAM-SHA-512"
_TOPICS = [f"topic{number}" for number in range(10)]


@dataclass(frozen=True)
class Workload:
    """Each tenant has ten topics, two applications, and a grant to the next tenant."""

    tenants: int
    units: int = 0

    @property
    def stacks(self) -> list[str]:
        parts = [*(f"unit{number}" for number in range(self.units)), PLATFORM]
        return [f"{ENVIRONMENT}.{part}" for part in parts] if self.units else [ENVIRONMENT]

    def write(self, folder: Path) -> None:
        rate = f"{10 * self.tenants} MB/s"
        environment = {
            "cluster": {"brokers": 1, "replication_factor": 1},
            "capacity": {"produce": rate, "consume": rate},
            "identity": "user",
        }
        _write(folder / f"environments/{ENVIRONMENT}.yaml", environment)
        for number in range(self.tenants):
            self.write_tenant(folder, number)

    def write_tenant(self, folder: Path, number: int, megabytes: int = 2) -> None:
        """`megabytes` is its quota to produce."""
        previous, following = (f"team{(number + step) % self.tenants}" for step in (-1, 1))
        topics: dict[str, dict[str, object]] = {name: {"partitions": 1, "retention": "7d"} for name in _TOPICS}
        topics[_TOPICS[0]]["readers"] = [f"{following}/reader"]
        tenant = {
            "cost_center": f"CC-{number}",
            "quota": {"produce": f"{megabytes} MB/s", "consume": "4 MB/s"},
            "topics": topics,
            "applications": {
                "writer": {"produces": _TOPICS[:5]},
                "reader": {"consumes": [*_TOPICS[5:], f"{previous}.{_TOPICS[0]}"]},
            },
        }
        unit = f"unit{number * self.units // self.tenants}" if self.units else ""
        _write(folder / "tenants" / unit / f"team{number}.yaml", tenant)


def changed_rates() -> Iterator[int]:
    """Each differs from the one before, and one change ends as three do."""
    return itertools.cycle((3, 4))


def _write(file: Path, content: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump(content, sort_keys=False))


@dataclass(frozen=True)
class Objects:
    """What a catalog asks of Kafka, for the contenders that cannot read one."""

    topics: dict[str, Topic]
    bindings: list[Binding]
    quotas: dict[str, Limits]
    """By user."""
    users: list[str]

    @classmethod
    def of(cls, folder: Path) -> Self:
        plan = offline_plan(load_catalog(folder), ENVIRONMENT)
        tenants = plan.tenants.values()
        return cls(
            {name: topic for tenant in tenants for name, topic in tenant.namespace.topics.items()},
            [Binding.parse(text) for tenant in tenants for text in tenant.acl.bindings],
            {str(entity.user): limits for entity, limits in plan.quotas.items()},
            [client.settings.user for tenant in tenants for client in tenant.clients],
        )
