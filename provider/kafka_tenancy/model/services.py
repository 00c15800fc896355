"""What each Kafka service supports. `docs/services.md` says which of it was run, imitated or only read."""

import re
from typing import Final, Literal, NamedTuple

import msgspec

from kafka_tenancy.model.connection import Connection, Endpoint, ScramMechanism, ServiceName
from kafka_tenancy.model.quotas import CLIENT_KEYS, CONNECTION, CONSUME, MUTATION, PRODUCE

_MIB = 2**20
_QUOTA_CALLS = frozenset({"DescribeClientQuotas", "AlterClientQuotas"})
_SCRAM_CALLS = frozenset({"DescribeUserScramCredentials", "AlterUserScramCredentials"})
_MOVE_CALLS = frozenset({"ListPartitionReassignments", "AlterPartitionReassignments"})
_SERVERLESS_SETTINGS = frozenset(
    {"cleanup.policy", "compression.type", "max.message.bytes", "retention.bytes", "retention.ms"}
    | {"message.timestamp.difference.max.ms", "message.timestamp.type"}
)
_COMPACTION_AND_TIMESTAMPS = frozenset(
    {"delete.retention.ms", "min.compaction.lag.ms", "max.compaction.lag.ms"}
    | {"message.timestamp.after.max.ms", "message.timestamp.before.max.ms"}
)

# Redpanda accepts these and does nothing with them.
_REDPANDA_IGNORES = frozenset(
    {"min.insync.replicas", "unclean.leader.election.enable", "segment.index.bytes", "segment.jitter.ms"}
    | {"index.interval.bytes", "flush.messages", "file.delete.delay.ms", "preallocate", "message.format.version"}
    | {"message.downconversion.enable", "message.timestamp.difference.max.ms"}
)
_CONFLUENT_CLOUD_SETTINGS = frozenset(
    {"min.insync.replicas", "segment.bytes", "segment.ms", "confluent.topic.type"}
    | {f"confluent.{part}.{key}" for part in ("key", "value") for key in ("schema.validation", "subject.name.strategy")}
    | (_SERVERLESS_SETTINGS - {"compression.type"})
    | _COMPACTION_AND_TIMESTAMPS
)

QUOTA_CALLBACK: Final = "client.quota.callback.class"
STRIMZI_QUOTAS: Final = "io.strimzi.kafka.quotas.StaticQuotaCallback"
STRIMZI_QUOTAS_ADVICE: Final = (
    "Strimzi's quota plug-in is on, so the brokers ignore every quota of Kafka's own. "
    "Set Kafka.spec.kafka.quotas.type to kafka, or `quotas: false` under `cluster`."
)


class PrincipalForm(NamedTuple):
    pattern: str
    example: str


class Service(msgspec.Struct, frozen=True, kw_only=True):
    """What Kafka's protocol can do on one service. The defaults are Apache Kafka's."""

    name: ServiceName
    title: str
    hosts: str | None = None
    """A pattern for the host names that only this service gives out."""
    quota_keys: frozenset[str] = frozenset({*CLIENT_KEYS.values(), CONNECTION})
    quota_entities: frozenset[str] = frozenset({"user", "client-id", "ip"})
    broker_limits: bool = True
    group_settings: bool = True
    acls: bool = True
    """Whether an ACL that is written through Kafka's protocol decides anything."""
    logins: Literal["kafka", "secrets-manager"] | None = "kafka"
    """Where SCRAM users are written. None if only the service's own API makes users."""
    scram_mechanisms: tuple[ScramMechanism, ...] = ("SCRAM-SHA-256", "SCRAM-SHA-512")
    one_mechanism_a_user: bool = False
    principals: PrincipalForm | None = None
    """What every principal looks like, where the service names them."""
    only_settings: frozenset[str] | None = None
    """All that a topic may set, if the service has such a list."""
    refused_settings: frozenset[str] = frozenset()
    """Refused, ignored or overwritten."""
    fixed_settings: frozenset[str] = frozenset()
    """Those that only a new topic may set."""
    least_values: dict[str, int] = {}
    max_message_bytes: int | None = None
    replication_factor: int | None = None
    """What every topic gets, whatever it asks for."""
    missing_calls: frozenset[str] = frozenset()
    unconfirmed: tuple[str, ...] = ()
    """The fields that are inferred, and not stated by a source."""

    @property
    def is_msk(self) -> bool:
        return self.name.startswith("msk")

    def takes_setting(self, key: str) -> bool:
        """Whether a topic may set this key."""
        return key not in self.refused_settings and (self.only_settings is None or key in self.only_settings)


_TABLE = (
    Service(name="apache", title="Apache Kafka"),
    # The MSK developer guide: msk-password, msk-acls.
    Service(
        name="msk",
        title="Amazon MSK",
        hosts=r".+\.kafka\.[\w-]+\.amazonaws\.com(\.cn)?",
        logins="secrets-manager",
        scram_mechanisms=("SCRAM-SHA-512",),
    ),
    # The same guide: msk-configuration-express-read-write and -read-only. Its host names are like any MSK's.
    Service(
        name="msk-express",
        title="Amazon MSK Express",
        logins="secrets-manager",
        scram_mechanisms=("SCRAM-SHA-512",),
        only_settings=_SERVERLESS_SETTINGS - {"message.timestamp.difference.max.ms"} | _COMPACTION_AND_TIMESTAMPS,
        least_values={"max.compaction.lag.ms": 7 * 86_400_000},
        replication_factor=3,
        unconfirmed=("only_settings",),
    ),
    # The same guide: serverless, serverless-config.
    Service(
        name="msk-serverless",
        title="Amazon MSK Serverless",
        hosts=r".+\.kafka-serverless\.[\w-]+\.amazonaws\.com(\.cn)?",
        quota_keys=frozenset(),
        broker_limits=False,
        group_settings=False,
        acls=False,
        logins=None,
        scram_mechanisms=(),
        only_settings=_SERVERLESS_SETTINGS,
        fixed_settings=frozenset({"cleanup.policy"}),
        max_message_bytes=8 * _MIB,
        replication_factor=3,
        missing_calls=_QUOTA_CALLS | _SCRAM_CALLS | _MOVE_CALLS | {"DescribeAcls", "CreateAcls", "DeleteAcls"},
        unconfirmed=("quota_keys", "group_settings", "replication_factor", "missing_calls"),
    ),
    # strimzi/strimzi-kafka-operator: KafkaUserOperator.java, DefaultKafkaQuotasManager.java.
    Service(
        name="strimzi",
        title="Strimzi",
        hosts=r"[\w-]+-kafka-bootstrap(\.[\w-]+(\.svc(\..+)?)?)?",
    ),
    # redpanda-data/docs: kafka-clients.adoc. redpanda-data/redpanda: client_quotas.cc, topics/types.h.
    Service(
        name="redpanda",
        title="Redpanda",
        hosts=r".+\.cloud\.redpanda\.com",
        quota_keys=frozenset({PRODUCE, CONSUME, MUTATION}),
        quota_entities=frozenset({"user", "client-id"}),
        broker_limits=False,
        group_settings=False,
        one_mechanism_a_user=True,
        refused_settings=_REDPANDA_IGNORES,
        unconfirmed=("broker_limits", "group_settings"),
    ),
    # AutoMQ/automq: ReplicationControlManager.java.
    Service(name="automq", title="AutoMQ", refused_settings=frozenset({"min.insync.replicas"}), replication_factor=1),
    # Its page "Protocol and Feature Support".
    Service(
        name="warpstream",
        title="WarpStream",
        hosts=r".+\.warpstream\.com",
        quota_keys=frozenset(),
        broker_limits=False,
        group_settings=False,
        logins=None,
        missing_calls=_QUOTA_CALLS | _SCRAM_CALLS | _MOVE_CALLS | {"IncrementalAlterConfigs", "DescribeLogDirs"},
        unconfirmed=("broker_limits", "group_settings"),
    ),
    # Aiven-Open/auth-for-apache-kafka: AivenAclAuthorizerV2.java.
    Service(
        name="aiven",
        title="Aiven",
        hosts=r".+\.aivencloud\.com",
        quota_keys=frozenset(),
        broker_limits=False,
        acls=False,
        logins=None,
        unconfirmed=("quota_keys", "broker_limits", "logins"),
    ),
    # Its page on Kafka ACLs.
    Service(
        name="google",
        title="Google Managed Service for Apache Kafka",
        hosts=r".+\.managedkafka\..+\.cloud\.goog",
        broker_limits=False,
        logins=None,
        scram_mechanisms=(),
        unconfirmed=("quota_keys", "broker_limits", "logins"),
    ),
    # confluentinc/terraform-provider-confluent: resource_kafka_topic.go. Its refusals, as users have reported them.
    Service(
        name="confluent-cloud",
        title="Confluent Cloud",
        hosts=r".+\.confluent\.cloud",
        quota_keys=frozenset(),
        broker_limits=False,
        group_settings=False,
        logins=None,
        scram_mechanisms=(),
        principals=PrincipalForm(r"User:(sa|u|pool|group)-\w+", "User:sa-abc123"),
        only_settings=_CONFLUENT_CLOUD_SETTINGS,
        least_values={"segment.bytes": 50 * _MIB},
        max_message_bytes=20 * _MIB,
        replication_factor=3,
        missing_calls=_QUOTA_CALLS | _SCRAM_CALLS | _MOVE_CALLS,
        unconfirmed=("quota_keys", "group_settings", "principals", "max_message_bytes", "missing_calls"),
    ),
    Service(name="confluent-platform", title="Confluent Platform"),
)
SERVICES: Final[dict[ServiceName, Service]] = {service.name: service for service in _TABLE}
APACHE: Final = SERVICES["apache"]


def service_of(connection: Connection) -> Service:
    """The service that the connection names. One that is only detected changes nothing that is written."""
    return SERVICES[connection.service or "apache"]


def detected_service(endpoint: Endpoint) -> Service | None:
    """The service that the host names or the login mechanism belong to, if they show one."""
    servers = endpoint.bootstrap_servers.lower().replace(",", " ").split()
    hosts = [server.rpartition("://")[2].partition(":")[0].rstrip(".") for server in servers]
    for service in _TABLE:
        if service.hosts and any(re.fullmatch(service.hosts, host) for host in hosts):
            return service
    return SERVICES["msk"] if endpoint.sasl_mechanism == "AWS_MSK_IAM" else None


def named_or_detected_service(connection: Connection) -> Service:
    """The service as commands that write nothing take it: the one that is named, or else the one detected."""
    return service_of(connection) if connection.service else detected_service(connection) or APACHE
