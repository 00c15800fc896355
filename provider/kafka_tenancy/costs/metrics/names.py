"""What the brokers' metrics are called: under this project's exporter rules, or on Amazon MSK."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import quote

from kafka_tenancy.costs.usage import Meter

BROKER = "kafka_server_kafkaserver_brokerstate"
BYTE_RATE = "kafka_server_quota_byte_rate"
REQUEST_TIME = "kafka_server_quota_request_time"
THROTTLE_TIME = "kafka_server_quota_throttle_time"
REQUEST_IDLE = "kafka_server_request_threads_idle_seconds_total"
NETWORK_IDLE = "kafka_network_socketserver_networkprocessoravgidlepercent"
NETWORK_BYTES = {
    way: f"kafka_server_brokertopicmetrics_{way.lower()}_total"
    for way in ("BytesIn", "BytesOut", "ReplicationBytesIn", "ReplicationBytesOut")
}
QUOTA_RESOURCES = {
    BYTE_RATE: ("Produce", "Fetch"),
    REQUEST_TIME: ("Request",),
    THROTTLE_TIME: ("Produce", "Fetch", "Request"),
}
"""The quota metrics, each with the values of its label `resource`."""
RESOURCES: dict[Meter, str] = {"produce": "Produce", "consume": "Fetch", "request_percentage": "Request"}

Exporter = Literal["own", "msk"]


class MetricClient(NamedTuple):
    """The user and the client id in a quota metric's labels. A label that the metric lacks is empty."""

    user: str
    client_id: str


def user_label(user: str) -> str:
    """Kafka URL-encodes a user, and Java's encoder takes a tilde too."""
    return quote(user, safe="").replace("~", "%7E")


@dataclass(frozen=True)
class MetricNames:
    client_labels: tuple[str, ...]
    """The spellings of the client id's label. A series has at most one."""
    renamed: Mapping[str, tuple[str, str]]
    """For a metric of our rules: its name here, and the matcher that picks it among others of that name."""
    idle_per_second: float
    """How much the counter of idle time grows in a second of idleness."""
    advice: str
    """What to do about a metric that is missing."""

    def selector(self, metric: str, *matchers: str, resource: str = "") -> str:
        """`metric` is a name of our rules. A quota metric needs its `resource`."""
        name, own = self.renamed.get(metric, (metric, f'resource="{resource}"' * bool(resource)))
        return f"{name.format(resource)}{{{','.join(filter(None, (*matchers, own)))}}}"


def equal(labels: Mapping[str, str]) -> list[str]:
    return [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in labels.items()]


NAMES: dict[Exporter, MetricNames] = {
    # The exporter's `lowercaseOutputLabelNames` gives the second spelling.
    "own": MetricNames(
        ("clientId", "clientid"),
        {},
        1,
        "`kafka-tenancy monitoring exporter` prints the rules that the JMX exporter needs.",
    ),
    # These are what the JMX exporter gives when it has no rules.
    "msk": MetricNames(
        ("client_id",),
        {
            BROKER: ("kafka_server_KafkaServer_Value", 'name="BrokerState"'),
            BYTE_RATE: ("kafka_server_{}_byte_rate", ""),
            REQUEST_TIME: ("kafka_server_{}_request_time", ""),
            THROTTLE_TIME: ("kafka_server_{}_throttle_time", ""),
            REQUEST_IDLE: (
                "kafka_server_KafkaRequestHandlerPool_Count",
                'name=~"(Broker)?RequestHandlerAvgIdlePercent"',
            ),
            NETWORK_IDLE: ("kafka_network_SocketServer_Value", 'name="NetworkProcessorAvgIdlePercent"'),
            **{
                metric: ("kafka_server_BrokerTopicMetrics_Count", f'name="{way}PerSec"')
                for way, metric in NETWORK_BYTES.items()
            },
        },
        1e9,
        "Check that Prometheus scrapes port 11001 of each broker, and drops none of its kafka_server metrics.",
    ),
}
