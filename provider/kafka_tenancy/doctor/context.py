"""What the steps that ask the cluster share."""

from collections.abc import Mapping
from dataclasses import dataclass

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.cluster.inspection import LiveBroker
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.objects import ObjectStates
from kafka_tenancy.model.services import Service, named_or_detected_service
from kafka_tenancy.model.topology import Address
from kafka_tenancy.plan.desired import Plan

NO_SETTINGS = "this login cannot read the brokers' settings"


@dataclass(frozen=True)
class DoctorContext:
    plan: Plan
    wanted: ObjectStates
    """The objects of all the environment's stacks."""
    session: Session
    advertised: Mapping[int, Address]
    brokers: Mapping[int, LiveBroker]
    """The brokers that can be reached. There is at least one."""

    @property
    def environment(self) -> Environment:
        return self.plan.environment

    @property
    def service(self) -> Service:
        return named_or_detected_service(self.session.connection)

    @property
    def uses_iam(self) -> bool:
        return self.session.connection.uses_iam

    @property
    def broker(self) -> int:
        """The id of the broker to ask."""
        return min(self.brokers)

    @property
    def settings(self) -> dict[int, dict[str, str | None]]:
        """The settings of each broker that shows them."""
        return {number: dict(each.settings) for number, each in self.brokers.items() if each.settings is not None}

    def how_to_set(self, setting: str) -> str:
        """A sentence on where this service's brokers take a static setting."""
        match self.service.name:
            case "apache" | "confluent-platform" | "automq":
                return f"Set {setting} in the brokers' properties, and restart them."
            case "msk" | "msk-express":
                return f"Set {setting} in the cluster's MSK configuration."
            case "strimzi":
                return f"Set {setting} under spec.kafka.config of the Kafka resource."
        return f"Turn on what stands for {setting} in {self.service.title}'s own settings, if it has that."
