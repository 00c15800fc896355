"""The Pulumi inputs of the five resources, and the objects that each stands for. The field names are stored."""

from collections.abc import Mapping
from typing import Self

import msgspec
from msgspec.structs import replace

from kafka_tenancy.kinds.credential import credential_key
from kafka_tenancy.kinds.group_setting import group_setting_key
from kafka_tenancy.kinds.quota import quota_key
from kafka_tenancy.kinds.setting import setting_key
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.connection import ScramMechanism
from kafka_tenancy.model.objects import (
    Kind,
    ObjectKey,
    ObjectState,
    ObjectStates,
    PasswordSource,
    Reservation,
    object_key,
)
from kafka_tenancy.model.quantities import format_number
from kafka_tenancy.model.quotas import Limits, Priority
from kafka_tenancy.model.topics import DEFAULT_REASSIGNMENT_RATE, Budget, Topic, label_texts, same_setting

Live = Mapping[ObjectKey, ObjectState]


class Spec(msgspec.Struct, frozen=True, kw_only=True):
    """One resource's inputs. `states` gives its objects, and `observed` its inputs after a refresh."""

    tenant: str = ""

    def states(self) -> ObjectStates:
        raise NotImplementedError

    def observed(self, live: Live) -> Self:
        """The spec as the cluster has it: what is missing is left out, and values are the live ones."""
        return self

    def _names(self, kind: Kind, names: list[str]) -> ObjectStates:
        return {object_key(kind, name): ObjectState(tenant=self.tenant) for name in names}


class Credential(msgspec.Struct, frozen=True, kw_only=True):
    rotation: int = 0
    source: PasswordSource = "generated"


def credentials_of(
    mechanism: ScramMechanism, rotation: int, supplied: bool, keep_previous: bool
) -> dict[str, Credential]:
    """One user's credentials. Kafka keeps one password for each mechanism, so an overlap takes both mechanisms."""
    credentials: dict[str, Credential] = {
        mechanism: Credential(rotation=rotation, source="supplied" if supplied else "generated")
    }
    if keep_previous:
        other = "SCRAM-SHA-256" if mechanism == "SCRAM-SHA-512" else "SCRAM-SHA-512"
        credentials[other] = Credential(rotation=rotation - 1, source="previous")
    return credentials


class TenantSpec(Spec, frozen=True, kw_only=True):
    cost_center: str
    owner: str | None = None
    unit: str | None = None
    priority: Priority = "normal"
    produce: int = 0
    consume: int = 0
    credentials: dict[str, dict[str, Credential]] = {}
    """By user, then by mechanism."""
    principals: dict[str, list[str]] = {}
    """The applications that use each, so that other repos can grant to them by name."""
    groups: list[str] = []
    group_prefixes: list[str] = []
    transactional_prefixes: list[str] = []
    topic_prefixes: list[str] = []
    """Where its Streams applications make topics, if that is outside its namespace."""

    def states(self) -> ObjectStates:
        reservation = Reservation(
            cost_center=self.cost_center, unit=self.unit, produce=self.produce, consume=self.consume
        )
        return {
            object_key(Kind.TENANT, self.tenant): ObjectState(tenant=self.tenant, reservation=reservation),
            **{
                object_key(Kind.PRINCIPAL, principal): ObjectState(tenant=self.tenant, value=" ".join(applications))
                for principal, applications in self.principals.items()
            },
            **self._names(Kind.GROUP, self.groups),
            **self._names(Kind.GROUP_PREFIX, self.group_prefixes),
            **self._names(Kind.TRANSACTIONAL_PREFIX, self.transactional_prefixes),
            **self._names(Kind.PREFIX, self.topic_prefixes),
            **{
                credential_key(user, mechanism): ObjectState(
                    tenant=self.tenant, value=str(credential.rotation), source=credential.source
                )
                for user, mechanisms in self.credentials.items()
                for mechanism, credential in mechanisms.items()
            },
        }

    def observed(self, live: Live) -> Self:
        credentials = {
            user: {name: found for name, found in mechanisms.items() if credential_key(user, name) in live}
            for user, mechanisms in self.credentials.items()
        }
        return replace(self, credentials=credentials)


class QuotaSpec(Spec, frozen=True, kw_only=True):
    limits: dict[str, Limits] = {}
    """By entity, then by Kafka's key."""
    broker_limits: dict[str, int] = {}

    def states(self) -> ObjectStates:
        values = {
            quota_key(entity, key): value for entity, limits in self.limits.items() for key, value in limits.items()
        } | {object_key(Kind.BROKER_LIMIT, key): value for key, value in self.broker_limits.items()}
        return {item: ObjectState(tenant=self.tenant, value=format_number(value)) for item, value in values.items()}

    def observed(self, live: Live) -> Self:
        limits = {
            entity: {key: float(found.value) for key in keys if (found := live.get(quota_key(entity, key)))}
            for entity, keys in self.limits.items()
        }
        broker_limits = {
            key: int(found.value)
            for key in self.broker_limits
            if (found := live.get(object_key(Kind.BROKER_LIMIT, key)))
        }
        return replace(self, limits=limits, broker_limits=broker_limits)


class NamespaceSpec(Spec, frozen=True, kw_only=True):
    """A TopicNamespace's inputs: a tenant's prefix and topics, and the settings of its groups."""

    prefix: str
    budget: Budget = Budget()
    topics: dict[str, Topic] = {}
    """By full name."""
    reassignment_rate: int = DEFAULT_REASSIGNMENT_RATE
    group_settings: dict[str, dict[str, str]] = {}
    """By group, then by Kafka's key."""

    def states(self) -> ObjectStates:
        states = self._names(Kind.PREFIX, [self.prefix])
        for name, topic in self.topics.items():
            states[topic_key(name)] = ObjectState(
                tenant=self.tenant,
                partitions=topic.partitions,
                replication_factor=topic.replication_factor,
                deletable=topic.deletable,
                labels=label_texts(topic.labels),
            )
            for key, value in topic.config.items():
                states[setting_key(name, key)] = ObjectState(tenant=self.tenant, value=value)
        for group, settings in self.group_settings.items():
            for key, value in settings.items():
                states[group_setting_key(group, key)] = ObjectState(tenant=self.tenant, value=value)
        return states

    def observed(self, live: Live) -> Self:
        topics = {
            name: replace(
                topic,
                partitions=shape.partitions,
                replication_factor=topic.replication_factor and shape.replication_factor,
                config={
                    key: value if same_setting(value, found.value) else found.value
                    for key, value in topic.config.items()
                    if (found := live.get(setting_key(name, key)))
                },
            )
            for name, topic in self.topics.items()
            if (shape := live.get(topic_key(name)))
        }
        group_settings = {
            group: {key: found.value for key in keys if (found := live.get(group_setting_key(group, key)))}
            for group, keys in self.group_settings.items()
        }
        return replace(self, topics=topics, group_settings=group_settings)


class AclSpec(Spec, frozen=True, kw_only=True):
    bindings: dict[str, bool] = {}
    """A set, written as a map so that a preview shows one line for each binding that comes or goes."""

    def states(self) -> ObjectStates:
        return self._names(Kind.ACL, list(self.bindings))

    def observed(self, live: Live) -> Self:
        return replace(self, bindings={text: True for text in self.bindings if object_key(Kind.ACL, text) in live})


class WorkerSpec(Spec, frozen=True, kw_only=True):
    worker: Worker

    def states(self) -> ObjectStates:
        return self._names(Kind.GROUP, [self.worker.group])
