"""The connections of one process to one cluster."""

import time
from collections.abc import Collection, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, Self, TypeVar

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient
from kafka.protocol.admin import DescribeClusterRequest
from kafka.protocol.metadata import MetadataRequest

from kafka_tenancy.cluster.connection.diagnosis import Diagnosis
from kafka_tenancy.cluster.connection.freshness import FreshReads
from kafka_tenancy.cluster.connection.logins import Login
from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.failures import Call, ClusterError, TransientError, failure, raise_any, retry_transient
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.topics import LEDGER_TOPIC

Key = TypeVar("Key")
CONNECT_SECONDS = 10
_LOOK_AGAIN_SECONDS = 1
_BROKERS = Call("list the brokers", "a login")


def admin_client(login: Login, diagnosis: Diagnosis) -> AdminClient:
    try:
        return AdminClient(login.for_librdkafka | {"log_level": 6}, logger=diagnosis)
    except KafkaException as exception:
        reason = exception.args[0].str()
        raise ClusterError(f"The connection's settings were refused ({reason}). Correct that one.") from None


class Session:
    """Both Kafka clients for one cluster. It connects at once, or raises ClusterError. Threads may share it."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.login = Login(connection)
        self.wire = Wire(self.login)
        self.reads = FreshReads(self.wire)
        self._diagnosis = Diagnosis(connection)
        self.admin = admin_client(self.login, self._diagnosis)
        self.cluster_id = self._connect()

    def _connect(self) -> str:
        deadline = time.monotonic() + CONNECT_SECONDS
        # In short turns, because librdkafka retries a wrong password until the request times out.
        while time.monotonic() < deadline and not self._diagnosis.refusal():
            answer = self.admin.describe_cluster(request_timeout=2)
            self._serve([answer])
            if not answer.exception():
                self._diagnosis.connected()
                return str(answer.result().cluster_id)
            time.sleep(0.1)
        raise ClusterError(self._diagnosis.explanation())

    def _serve(self, futures: Collection[Future[Any]]) -> None:
        looked = time.monotonic()
        # Polling runs the callbacks that log and renew tokens.
        while wait(futures, timeout=0.1).not_done:
            self.admin.poll(0)
            if time.monotonic() - looked > _LOOK_AGAIN_SECONDS:
                self._find_live_broker()
                looked = time.monotonic()
        self.admin.poll(0)

    def _find_live_broker(self) -> None:
        """Admin calls wait for the one broker that the last metadata named, even a dead one, until newer comes."""
        # Of one topic, since all may be megabytes.
        with suppress(KafkaException):
            self.admin.list_topics(LEDGER_TOPIC, timeout=0.5)

    def results(self, call: Call, futures: Mapping[Key, Future[Any]], *harmless: int) -> dict[Key, Any]:
        """The result of each item. Those that failed with a `harmless` code are left out, and others raise."""
        self._serve(futures.values())
        results, failures = {}, []
        for key, future in futures.items():
            try:
                results[key] = future.result()
            except KafkaException as exception:
                error = exception.args[0]
                if error.code() not in harmless:
                    failures.append(failure(call, error.code(), error.str(), str(key or "")))
        # A password that is revoked in mid-run shows only as a timeout.
        if any(isinstance(error, TransientError) for error in failures) and (refusal := self._diagnosis.refusal()):
            raise ClusterError(refusal)
        raise_any(failures)
        self._diagnosis.connected()
        return results

    @retry_transient
    def metadata(self, call: Call, topics: Collection[str] | None) -> Any:
        """The brokers that are up, and these topics, or with None all. librdkafka would ask any broker."""
        named = None if topics is None else [MetadataRequest.MetadataRequestTopic(name=name) for name in topics]
        # Before version 4, asking about a topic may create it.
        request = MetadataRequest(topics=named, allow_auto_topic_creation=False, min_version=4, max_version=9)
        return self.reads.send(call, request)

    @retry_transient
    def racks(self) -> dict[int, str | None]:
        """The brokers that are up, with their racks."""
        return {broker.node_id: broker.rack for broker in self.metadata(_BROKERS, ()).brokers}

    @retry_transient
    def registered_brokers(self) -> int:
        """How many brokers there are. From Kafka 4.0, that includes those that are down."""
        if not self.wire.offers(DescribeClusterRequest):
            return len(self.racks())
        return len(self.reads.send(_BROKERS, DescribeClusterRequest(include_fenced_brokers=True)).brokers)

    @retry_transient
    def fresh_address(self) -> str:
        """Where to start another client, so that it learns of the topics that this session has seen."""
        addresses = {each.node_id: (each.host, each.port) for each in self.metadata(_BROKERS, ()).brokers}
        if not (address := addresses.get(self.reads.broker())):
            raise failure(_BROKERS, KafkaError.BROKER_NOT_AVAILABLE, None)
        host, port = address
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def close(self) -> None:
        self.wire.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
