"""Real brokers, started on first use and shared by all tests.

A fixture of wider scope than a test takes `shared_kafka` and calls `wiped()` itself. The tests that use
it must then not ask for `kafka`, which would wipe its work.
"""

import signal
from collections.abc import Callable, Iterator
from unittest import mock

import pytest

from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.sandbox import Sandbox
from support.project import Project
from support.python import python_with_known_packages
from support.shared_kafka import Kafka


@pytest.fixture(scope="session", autouse=True)
def _stop_servers_when_terminated() -> None:
    # Python's default for SIGTERM skips every teardown.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _close_sessions() -> Iterator[None]:
    """A session that is left open redials its stopped broker for good, and each try holds a socket until collected."""
    opened, connect = [], Wire.__init__

    def noted(wire, *arguments):
        connect(wire, *arguments)
        opened.append(wire)

    with mock.patch.object(Wire, "__init__", noted):
        yield
    for wire in opened:
        wire.close()


@pytest.fixture(scope="session")
def shared_kafka(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kafka]:
    with Kafka(tmp_path_factory.mktemp("kafka")) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def shared_kafka3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kafka]:
    with Kafka(tmp_path_factory.mktemp("kafka3"), brokers=3) as sandbox:
        yield sandbox


@pytest.fixture
def kafka(shared_kafka: Kafka) -> Kafka:
    """One empty broker."""
    return shared_kafka.wiped()


@pytest.fixture
def kafka3(shared_kafka3: Kafka) -> Kafka:
    """Three empty brokers, in zone-a, zone-b and zone-c."""
    return shared_kafka3.wiped()


@pytest.fixture(scope="session")
def new_project(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Project]:
    """Makes a project that points at a sandbox: `new_project(kafka).with_catalog()`."""

    python = {"PULUMI_PYTHON_CMD": str(python_with_known_packages(tmp_path_factory.mktemp("python")))}

    def create(sandbox: Sandbox, name: str = "infra") -> Project:
        return Project(tmp_path_factory.mktemp("project"), sandbox.environment() | python, name)

    return create
