"""Sends through kafka-python the requests that librdkafka cannot. No other module uses its private attributes.

librdkafka carries the writes of topics and of the ledger. It does not serve for:

- quotas, reassignments and log dirs, for which it has no calls;
- ACLs, since it has no names for user and delegation-token resources, nor for `two_phase_commit`;
- credentials, since it aborts the process when a listing is denied, and salts slowly, on one thread;
- reading topics, since it asks any broker, even one that lags;
- settings, since it can neither address the cluster-wide broker default nor ask for single keys;
- reading the ledger, since its consumer needs a group, and so one more permission and connection.
"""

import logging
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from confluent_kafka import KafkaError
from kafka import KafkaAdminClient, errors
from kafka.protocol.metadata import ApiVersionsRequest, MetadataRequest

from kafka_tenancy.cluster.connection.diagnosis import refused_login
from kafka_tenancy.cluster.connection.logins import Login
from kafka_tenancy.cluster.failures import Call, ClusterError, failure, retry_transient
from kafka_tenancy.model.connection import DEPLOYER_CLIENT_ID

REQUEST_SECONDS = 15
_LEADER_AND_ISR = 4
"""Only a controller that ZooKeeper elected sends this call, so only its brokers list it."""
_ZOOKEEPER_BATCH = 200
_CONTROLLER = Call("find the controller", "a login")

# It logs each retry as an error, which Python would print.
logging.getLogger("kafka").addHandler(logging.NullHandler())


class Controller(NamedTuple):
    """The broker that ZooKeeper has elected, and the brokers that it takes to be up."""

    broker: int
    brokers: list[int]


class Wire:
    """Sends raw protocol requests. It connects on first use, and keeps one connection to each broker."""

    def __init__(self, login: Login) -> None:
        self._login = login
        self._lock = threading.Lock()
        self._client: Any = None

    def _manager(self) -> Any:
        with self._lock:
            self._client = self._client or KafkaAdminClient(
                **self._login.for_kafka_python, request_timeout_ms=REQUEST_SECONDS * 1000
            )
            return self._client._manager

    @contextmanager
    def _connected(self, call: Call) -> Iterator[Any]:
        try:
            yield self._manager()
        except (errors.IncompatibleBrokerVersion, errors.UnsupportedVersionError) as error:
            raise failure(call, KafkaError.UNSUPPORTED_VERSION, str(error)) from None
        except errors.SaslAuthenticationFailedError as error:
            connection = self._login.connection
            reason = str(error).rpartition("Error: ")[2]
            raise ClusterError(refused_login(connection, connection.bootstrap_servers, reason)) from None
        except (errors.KafkaError, OSError) as error:
            raise failure(call, KafkaError._TRANSPORT, str(error)) from None

    @retry_transient
    def _lists(self, api_key: int) -> bool:
        with self._connected(Call("ask what the cluster offers", "a login")) as manager:
            return api_key in manager.broker_version_data.api_versions

    def offers(self, request_type: Any) -> bool:
        """Whether the brokers list this call among those that they serve."""
        return self._lists(request_type.API_KEY)

    def highest_version(self, request_type: Any) -> int:
        """The highest version of a call that the brokers serve. It must be a call that every broker has."""
        with self._connected(Call("ask what the cluster offers", "a login")) as manager:
            return int(manager.broker_version_data.api_versions[request_type.API_KEY][1])

    @property
    def on_zookeeper(self) -> bool:
        return self._lists(_LEADER_AND_ISR)

    def batch_size(self, in_kraft: int) -> int:
        """ZooKeeper takes a request's items one by one, so a large request would time out at each try."""
        return min(in_kraft, _ZOOKEEPER_BATCH) if self.on_zookeeper else in_kraft

    def api_versions(self, call: Call, broker: int, seconds: float = REQUEST_SECONDS + 1) -> Any:
        """One broker's own answer, which also has its features."""
        request = ApiVersionsRequest(client_software_name=DEPLOYER_CLIENT_ID, client_software_version="1")
        return self.send(call, request, broker, seconds)

    def controller(self) -> Controller:
        """The controller of a cluster on ZooKeeper. It is looked up each time, since it may move in mid-run."""
        request = MetadataRequest(topics=[], allow_auto_topic_creation=False, min_version=4, max_version=9)
        asked = random.choice(self.brokers() or [-1])
        # A broker that has lost ZooKeeper goes on telling what it last heard, so the one that it names is asked too.
        for is_named in (False, True):
            if asked < 0:
                break
            answer = self.send(_CONTROLLER, request, asked)
            # While a cluster migrates to KRaft, brokers name any one of them, and pass its calls on.
            if answer.controller_id == asked or (is_named and answer.controller_id >= 0):
                return Controller(asked, [each.node_id for each in answer.brokers])
            asked = answer.controller_id
        raise failure(_CONTROLLER, KafkaError.NOT_CONTROLLER, "none is elected")

    def brokers(self) -> list[int]:
        """The brokers that were up when the client last looked, which it does whenever a connection fails."""
        with self._connected(Call("list the brokers", "a login")) as manager:
            return [broker.node_id for broker in manager.cluster.brokers()]

    def send(self, call: Call, request: Any, broker: int | None = None, seconds: float = REQUEST_SECONDS + 1) -> Any:
        """The response. Raises for a failed request, but leaves the errors of its items to the caller.

        With ZooKeeper, a request for no particular broker goes to the controller. Only it serves reassignments. And
        a user's quotas and passwords share one node there, which two brokers would overwrite for each other.
        """
        if broker is None and self.on_zookeeper:
            broker = self.controller().broker

        async def exchange(manager: Any) -> Any:
            # Neither a metadata update nor a TLS handshake has a time limit of its own.
            if broker is not None and manager.cluster.broker_metadata(broker) is None:
                await manager.wait_for(manager.cluster.request_update(), seconds * 1000)
            return await manager.wait_for(manager.send(request, node_id=broker), seconds * 1000)

        with self._connected(call) as manager:
            response = manager.run(exchange, manager)
        if code := getattr(response, "error_code", 0):
            raise failure(call, code, getattr(response, "error_message", None))
        return response

    def close(self) -> None:
        if self._client:
            self._client.close()
