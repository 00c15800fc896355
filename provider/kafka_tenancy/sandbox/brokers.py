"""One broker's settings, its storage, and how to tell that it serves."""

import base64
import logging
import subprocess
import uuid
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from kafka.protocol.metadata import MetadataRequest

from kafka_tenancy.cluster.connection.logins import Login
from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.failures import Call, TransientError
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import DEPLOYER_CLIENT_ID, Connection
from kafka_tenancy.sandbox.jvm import java_command
from kafka_tenancy.sandbox.ports import LOOPBACK
from kafka_tenancy.sandbox.processes import last_error
from kafka_tenancy.sandbox.state import SandboxState

ADMIN = "admin"
MECHANISMS = ("SCRAM-SHA-512", "SCRAM-SHA-256")
SCRAM_LOGIN = "org.apache.kafka.common.security.scram.ScramLoginModule required"
RACKS = {1: "zone-a", 2: "zone-b", 3: "zone-c"}
# Brokers talk on listeners of their own, as user `broker`, so that no change to clients' logins or
# limits can break the cluster, and ANONYMOUS need not be a super user.
LISTENERS = dict.fromkeys(("CLIENT", "INTERNAL", "CONTROLLER"), "SASL_PLAINTEXT")

SMALL_AND_QUICK = {
    "num.network.threads": 2,
    "num.io.threads": 4,
    "background.threads": 2,
    "log.cleaner.dedupe.buffer.size": 8 * 2**20,
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.num.partitions": 3,
    "share.coordinator.state.topic.num.partitions": 3,
    "group.initial.rebalance.delay.ms": 0,
    "broker.heartbeat.interval.ms": 500,
    # A broker that restarts with no snapshot can lose every SCRAM user, if its log has one that was deleted.
    "metadata.log.max.snapshot.interval.ms": 10_000,
    # Measuring a quota writes gigabytes. A partition keeps about 100 MB unless its topic says otherwise.
    "log.segment.bytes": 32 * 2**20,
    "log.retention.bytes": 64 * 2**20,
    "log.retention.check.interval.ms": 5000,
    "log.segment.delete.delay.ms": 1000,
}


def broker_settings(state: SandboxState, broker: int, listeners: Mapping[str, str], data: Path) -> dict[str, str]:
    addresses = {name: f"{name}://{LOOPBACK}:{port}" for name, port in state.ports[broker].items()}
    voters = [f"{node}@{LOOPBACK}:{ports['CONTROLLER']}" for node, ports in state.ports.items()]
    settings = {
        "node.id": broker,
        "broker.rack": RACKS[broker],
        "process.roles": "broker,controller",
        "log.dirs": data,
        "controller.quorum.voters": ",".join(voters),
        "controller.listener.names": "CONTROLLER",
        "inter.broker.listener.name": "INTERNAL",
        "listeners": ",".join(addresses.values()),
        "advertised.listeners": ",".join(addresses[name] for name in addresses if name != "CONTROLLER"),
        "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in listeners.items()),
        "replica.selector.class": "org.apache.kafka.common.replica.RackAwareReplicaSelector",
        "default.replication.factor": len(voters),
        "offsets.topic.replication.factor": len(voters),
        "transaction.state.log.replication.factor": len(voters),
        "transaction.state.log.min.isr": min(2, len(voters)),
        "share.coordinator.state.topic.replication.factor": len(voters),
        "share.coordinator.state.topic.min.isr": min(2, len(voters)),
        **_security_settings(state.broker_password),
        **SMALL_AND_QUICK,
    }
    return {key: str(value) for key, value in settings.items()}


def _security_settings(password: str) -> dict[str, str]:
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": f"User:{ADMIN};User:broker",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "sasl.mechanism.controller.protocol": "PLAIN",
        "listener.name.client.sasl.enabled.mechanisms": ",".join(MECHANISMS),
    }
    for mechanism in MECHANISMS:
        settings[f"listener.name.client.{mechanism.lower()}.sasl.jaas.config"] = f"{SCRAM_LOGIN};"
    for listener in ("internal", "controller"):
        settings[f"listener.name.{listener}.plain.sasl.jaas.config"] = (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="broker" password="{password}" user_broker="{password}";'
        )
    return settings


def admin_tool_settings(state: SandboxState) -> dict[str, str]:
    return {
        "client.id": DEPLOYER_CLIENT_ID,
        "security.protocol": LISTENERS["CLIENT"],
        "sasl.mechanism": MECHANISMS[0],
        "sasl.jaas.config": f'{SCRAM_LOGIN} username="{ADMIN}" password="{state.admin_password}";',
    }


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


def format_storage(state: SandboxState, cluster_id: str, settings_file: Path, log: Path) -> None:
    arguments = ["format", f"--cluster-id={cluster_id}", f"--config={settings_file}"]
    arguments += [f"--add-scram={kind}=[name={ADMIN},password={state.admin_password}]" for kind in MECHANISMS]
    # With the broker's options, since it loads the classes that the settings name.
    jars = state.distribution.jars("broker")
    command = java_command(jars, log, *state.java_options, "kafka.tools.StorageTool", *arguments)
    with log.open("a") as output:
        status = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output).returncode
    if status:
        cause = last_error(log.read_text(errors="replace"))
        raise TenancyError(f"Kafka refused the settings in {settings_file}: {cause}\nIts log is {log}")


def accepts_login(client_settings: Mapping[str, str]) -> bool:
    """Whether the broker that these settings point at accepts their login."""
    # Refused connections are expected here, and librdkafka would print each.
    silent = logging.Logger("sandbox", level=logging.CRITICAL + 1)
    try:
        AdminClient(dict(client_settings), logger=silent).list_topics(timeout=0.5)
    except KafkaException:
        return False
    return True


def know_each_other(connection: Connection, brokers: Collection[int]) -> bool:
    """Whether each of these brokers lists them all. librdkafka would move on to another broker for the answer."""
    with closing(Wire(Login(connection))) as wire:
        for broker in brokers:
            request = MetadataRequest(topics=[], allow_auto_topic_creation=False)
            try:
                listed = wire.send(Call("list the brokers", "a login"), request, broker).brokers
            except TransientError:
                return False
            if not set(brokers) <= {each.node_id for each in listed}:
                return False
    return True
