"""The sandbox itself: starting, reaching and stopping it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Self

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import VARIABLE_PREFIX, Connection, SecurityProtocol
from kafka_tenancy.sandbox import brokers as broker_setup
from kafka_tenancy.sandbox import connect, tools
from kafka_tenancy.sandbox.brokers import ADMIN, LISTENERS, MECHANISMS
from kafka_tenancy.sandbox.connect import ConnectWorker
from kafka_tenancy.sandbox.folder import SandboxFolder
from kafka_tenancy.sandbox.jars import Distribution
from kafka_tenancy.sandbox.jvm import java_command, write_properties
from kafka_tenancy.sandbox.ports import LOOPBACK, free_ports
from kafka_tenancy.sandbox.processes import Server, last_error, wait_until
from kafka_tenancy.sandbox.progress import working
from kafka_tenancy.sandbox.prometheus import Monitoring, download_monitoring
from kafka_tenancy.sandbox.state import SandboxState

NOT_RUNNING = "The sandbox is not running. Start it with `kafka-tenancy sandbox up`."


class Sandbox:
    """A throw-away Kafka cluster in `folder`. If one is there already, this object takes charge of it.

    `listeners` adds listeners, by name. `properties` adds broker settings, or drops one with None.
    `java_options` go to the brokers' JVMs. A `detached` sandbox outlives this process and its terminal.
    `prometheus` adds one that scrapes the brokers.
    """

    def __init__(
        self,
        folder: Path,
        *,
        brokers: int = 1,
        kafka_version: str | None = None,
        listeners: Mapping[str, SecurityProtocol] | None = None,
        properties: Mapping[str, str | None] | None = None,
        java_options: Sequence[str] = (),
        detached: bool = False,
        prometheus: bool = False,
    ) -> None:
        if brokers not in (1, 3):
            raise TenancyError(f"A sandbox cannot have {brokers} brokers. Choose 1 or 3.")
        self.folder = SandboxFolder(folder.absolute())
        self._size = brokers
        self._version = kafka_version
        self._listeners = {**LISTENERS, **(listeners or {})}
        self._properties = properties or {}
        self._java_options = tuple(java_options)
        self._detached = detached
        self._monitored = prometheus
        self._state = SandboxState.load(self.folder.root)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def state(self) -> SandboxState:
        if not self._state:
            raise TenancyError(NOT_RUNNING)
        return self._state

    @property
    def kafka_version(self) -> str:
        return self.state.distribution.version

    @property
    def broker_ids(self) -> list[int]:
        return list(self.state.ports)

    @property
    def running_brokers(self) -> list[int]:
        servers = self._state.brokers if self._state else {}
        return [broker for broker, server in servers.items() if server.process]

    @property
    def workers(self) -> list[ConnectWorker]:
        servers = self._state.workers if self._state else {}
        return [ConnectWorker(url, server) for url, server in servers.items() if server.process]

    @property
    def bootstrap_servers(self) -> str:
        return self.address("CLIENT")

    @property
    def prometheus_url(self) -> str | None:
        return self.state.monitoring.url if self.state.monitoring else None

    def address(self, listener: str, broker: int | None = None) -> str:
        """A listener's address on one broker, or on all of them."""
        chosen = self.broker_ids if broker is None else [broker]
        return ",".join(f"{LOOPBACK}:{self.state.ports[each][listener]}" for each in chosen)

    def client_settings(self, user: str = ADMIN, password: str | None = None) -> dict[str, str]:
        """Settings for librdkafka. Without arguments, they are the super user's."""
        return {
            "bootstrap.servers": self.bootstrap_servers,
            "security.protocol": LISTENERS["CLIENT"],
            "sasl.mechanism": MECHANISMS[0],
            "sasl.username": user,
            "sasl.password": self.state.admin_password if password is None else password,
        }

    def _login_variables(self) -> dict[str, str]:
        return {VARIABLE_PREFIX + key.upper().replace(".", "_"): value for key, value in self.client_settings().items()}

    def environment(self) -> dict[str, str]:
        """The variables that point `pulumi` and `kafka-tenancy` at this sandbox."""
        self._require_running()
        path, pulumi = os.get_exec_path(), tools.pulumi()
        return {
            **self._login_variables(),
            f"{VARIABLE_PREFIX}PASSWORD_SEED": self.state.password_seed,
            **({f"{VARIABLE_PREFIX}PROMETHEUS_URL": self.prometheus_url} if self.prometheus_url else {}),
            "PATH": os.pathsep.join(path if shutil.which("pulumi") == str(pulumi) else [str(pulumi.parent), *path]),
            "PULUMI_BACKEND_URL": f"file://{self.folder.pulumi_backend}",
            # Always the same: a project's Pulumi.<stack>.yaml is tied to it, and outlives the sandbox.
            "PULUMI_CONFIG_PASSPHRASE": "sandbox",
            "PULUMI_PYTHON_CMD": sys.executable,
            "PULUMI_SKIP_UPDATE_CHECK": "true",
        }

    def start(self) -> None:
        """Start a new, empty cluster, and wait until every broker serves and knows the others."""
        if self.running_brokers:
            raise TenancyError(f"A sandbox is already running in {self.folder.root}. Stop it first.")
        distribution = self._distribution()
        # Each download shows its own progress, and no port is chosen minutes before its use.
        tools.java_home()
        distribution.jars("broker")
        if self._monitored:
            download_monitoring()
        self.stop()
        try:
            with working(f"Starting Kafka {distribution.version}"):
                self._configure(distribution)
                self.start_stopped_brokers()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Stop every server and delete the data. Logs stay until the next start."""
        if self._state:
            # Killed, since there is nothing to save, and the last brokers would wait for a lost quorum.
            for server in [*self._state.workers.values(), *self._state.brokers.values()]:
                server.stop(kill=True)
            if self._state.monitoring:
                self._state.monitoring.stop()
            self.folder.delete_data()

    def stop_broker(self, broker: int, *, kill: bool = False) -> None:
        """Shut a broker down in good order, or `kill` it as a crash would."""
        self.state.brokers[broker].stop(kill=kill)

    def run_tool(self, name: str, *arguments: str) -> str:
        """Run one of Kafka's admin tools, such as `AclCommand`, as the super user, and return its output."""
        distribution, log = self.state.distribution, self.folder.log("tools")
        login = [f"--bootstrap-server={self.bootstrap_servers}", f"--command-config={self.folder.settings(ADMIN)}"]
        command = java_command(distribution.jars("broker"), log, distribution.tool_class(name), *login, *arguments)
        tool = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if tool.returncode:
            raise TenancyError(f"{name} failed: {last_error(tool.stdout + tool.stderr)}\nIts log is {log}")
        return tool.stdout

    def start_connect(self, file: Path, environment: Mapping[str, str] | None = None) -> ConnectWorker:
        """Start a Connect worker from a .properties file. `environment` adds to this process's own."""
        self._require_running()
        broker_ports = [port for ports in self.state.ports.values() for port in ports.values()]
        settings = connect.read_worker_settings(file, broker_ports)
        jars = self.state.distribution.jars("connect")
        port = next(port for port in free_ports() if port not in broker_ports)
        name, url = f"connect-{port}", f"http://{LOOPBACK}:{port}"
        local_file, log = self.folder.settings(name), self.folder.log(name)
        write_properties(local_file, connect.localised(settings, url, len(self.broker_ids)))
        server = self.state.workers[url] = Server.launch(
            "The Connect worker",
            java_command(jars, log, connect.MAIN_CLASS, local_file),
            log,
            detached=self._detached,
            environment={**os.environ, **(environment or {})},
        )
        try:
            self.state.save(self.folder.root)
            with working("Starting a Connect worker"):
                wait_until(partial(connect.answers, port), [server])
        except BaseException:
            server.stop(kill=True)
            raise
        return ConnectWorker(url, server)

    def _require_running(self) -> None:
        # After `stop` or a reboot, the state is still there.
        if not self.running_brokers:
            raise TenancyError(NOT_RUNNING)

    def _distribution(self) -> Distribution:
        return Distribution.choose(self._version)

    def _configure(self, distribution: Distribution) -> None:
        free = free_ports()
        ports = {broker: {name: next(free) for name in self._listeners} for broker in range(1, self._size + 1)}
        state = SandboxState(distribution=distribution, ports=ports, java_options=self._java_options)
        self.folder.prepare(state)
        self._state = state
        if self._monitored:
            state.monitoring = Monitoring.on_ports(self.folder.data / "prometheus", ports, free)
            state.monitoring.configure()
        write_properties(self.folder.settings(ADMIN), broker_setup.admin_tool_settings(state))
        for broker in ports:
            write_properties(self.folder.settings(f"broker-{broker}"), self._broker_settings(broker))
        self._prepare_storage()

    def _prepare_storage(self) -> None:
        state, cluster_id = self.state, broker_setup.new_cluster_id()

        def prepare(broker: int) -> None:
            name = f"broker-{broker}"
            broker_setup.format_storage(state, cluster_id, self.folder.settings(name), self.folder.log(name))

        with ThreadPoolExecutor() as pool:
            list(pool.map(prepare, state.ports))

    def _broker_settings(self, broker: int) -> dict[str, str]:
        data = self.folder.data / f"broker-{broker}"
        standard = broker_setup.broker_settings(self.state, broker, self._listeners, data)
        return {key: value for key, value in {**standard, **self._properties}.items() if value is not None}

    def start_stopped_brokers(self) -> None:
        """Start the stopped brokers with their data and ports, all at once, since one of three has no quorum."""
        state = self.state
        stopped = [broker for broker in self.broker_ids if broker not in self.running_brokers]
        for broker in stopped:
            file, log = self.folder.settings(f"broker-{broker}"), self.folder.log(f"broker-{broker}")
            options = [*state.java_options, *([state.monitoring.java_option(broker)] if state.monitoring else [])]
            command = java_command(state.distribution.jars("broker"), log, *options, "kafka.Kafka", file)
            state.brokers[broker] = Server.launch(f"Broker {broker}", command, log, detached=self._detached)
            state.save(self.folder.root)
        if state.monitoring:
            state.monitoring.start(self.folder.log("prometheus"), detached=self._detached)
            state.save(self.folder.root)
            state.monitoring.wait()
        if stopped:
            running = sorted({*stopped, *self.running_brokers})
            servers = [state.brokers[broker] for broker in running]
            for broker in running:
                settings = {**self.client_settings(), "bootstrap.servers": self.address("CLIENT", broker)}
                wait_until(partial(broker_setup.accepts_login, settings), servers)
            if len(running) > 1:
                connection = Connection().overridden(self._login_variables())
                wait_until(partial(broker_setup.know_each_other, connection, running), servers)
