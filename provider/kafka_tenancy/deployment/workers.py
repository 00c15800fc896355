"""Connect workers over REST. Each is read once, all at the same time, and one that fails is not asked again."""

import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TypeVar

from kafka_tenancy.clients.connect_api import (
    ConnectClient,
    ConnectorStatus,
    ConnectRefusedError,
    UntrustedError,
    WorkerLogin,
)
from kafka_tenancy.clients.connect_validation import refusal_text, validation_of
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import VARIABLE_PREFIX
from kafka_tenancy.model.connectors import Connector, LiveConnector, Validation, WorkerView
from kafka_tenancy.model.worker_addresses import login_suffix

T = TypeVar("T")

READ_SECONDS = 3
WRITE_SECONDS = 20
"""A worker validates before it writes, for which a connector may log in to a database."""
_STATE_SECONDS = 5
_AT_ONCE = 64
_VARIABLE = f"{VARIABLE_PREFIX}CONNECT_"
_EXCEPTION = re.compile(r"^(?:Caused by: )?((?:[a-z]\w*\.)+[\w$]+(?:Exception|Error))\b", re.MULTILINE)


class RejectedError(TenancyError):
    """The worker is up, and will not have this connector."""


def login_for(tenant: str, variables: Mapping[str, str]) -> WorkerLogin:
    """A tenant's own variables win, as a pair, so that its worker need not see the login for everyone else's."""
    own = login_suffix(tenant)
    suffix = own if variables.get(f"{_VARIABLE}PASSWORD{own}") else ""
    username, password = (variables.get(f"{_VARIABLE}{word}{suffix}", "") for word in ("USERNAME", "PASSWORD"))
    return WorkerLogin(username, password, variables.get(f"{_VARIABLE}CA_FILE") or None)


def in_parallel(work: Callable[[str], T], urls: Iterable[str]) -> dict[str, T]:
    ordered = sorted(set(urls))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(ordered, pool.map(work, ordered), strict=True))


def _live(config: dict[str, str], status: ConnectorStatus | None) -> LiveConnector:
    if not status:
        return LiveConnector(config)
    parts = {"the connector": status.connector} | {f"task {task.id}": task for task in status.tasks}
    # A trace may quote a secret, so only the class of its root cause is kept.
    failures = (
        " with ".join([label, *_EXCEPTION.findall(part.trace)[-1:]])
        for label, part in parts.items()
        if part.state == "FAILED"
    )
    return LiveConnector(config, status.connector.state, tuple(failures))


def _unavailable(url: str, error: TenancyError) -> WorkerView:
    if isinstance(error, UntrustedError):
        return WorkerView({}, f"{error} Name a PEM file with its CA in {_VARIABLE}CA_FILE.", True)
    if not isinstance(error, ConnectRefusedError):
        return WorkerView({}, str(error))
    answer = f"The Connect worker at {url} answers HTTP {error.status}."
    if error.is_denied:
        return WorkerView({}, f"{answer} Put a login that it takes in {_VARIABLE}USERNAME and _PASSWORD.", True)
    if error.is_redirect:
        return WorkerView({}, f"{answer} No redirect is followed, so give the address that it leads to.", True)
    return WorkerView({}, f"{answer} It may be starting.")


class Workers:
    """Sends nothing to an address that `allow` was not given. One thread at a time may use each address."""

    def __init__(self, cluster_id: str) -> None:
        self._cluster_id = cluster_id
        self._tenants: dict[str, str] = {}
        self._views: dict[str, WorkerView] = {}
        self._validations: dict[str, Validation] = {}

    def allow(self, urls: Mapping[str, str]) -> None:
        """Each with the tenant whose login it gets."""
        self._tenants |= urls

    def _client(self, url: str, seconds: float) -> ConnectClient:
        if url not in self._tenants:
            raise TenancyError(f"{url} is not in `connect_urls`, so it was not asked.")
        return ConnectClient(url, seconds, login_for(self._tenants[url], os.environ))

    def views(self, urls: Iterable[str]) -> dict[str, WorkerView]:
        wanted = set(urls)
        self._views |= in_parallel(self._read, wanted - self._views.keys())
        return {url: self._views[url] for url in wanted}

    def forget_answers(self, urls: Iterable[str]) -> None:
        for url in set(urls) & self._views.keys():
            if not self._views[url].problem:
                del self._views[url]

    def _read(self, url: str) -> WorkerView:
        try:
            client = self._client(url, READ_SECONDS)
            if client.kafka_cluster_id() != self._cluster_id:
                problem = f"The Connect worker at {url} is on another Kafka cluster than {self._cluster_id}."
                return WorkerView({}, f"{problem} Give this environment's own `url`.", True)
            # Asked for together, a connector that has no status yet would be left out.
            configs, statuses = client.connectors(), client.statuses()
        except TenancyError as error:
            return _unavailable(url, error)
        return WorkerView({name: _live(config, statuses.get(name)) for name, config in configs.items()})

    def _send(self, url: str, config: Mapping[str, str], call: Callable[[ConnectClient], T]) -> T | None:
        """None if the worker has stopped answering. Raises RejectedError."""
        if self._views[url].problem:
            return None
        try:
            return call(self._client(url, WRITE_SECONDS))
        except TenancyError as error:
            if isinstance(error, ConnectRefusedError) and not (error.may_pass or error.is_denied or error.is_redirect):
                raise RejectedError(refusal_text(error, config)) from None
            self._views[url] = _unavailable(url, error)
            return None

    def validation(self, connector: Connector) -> Validation | None:
        """None if the worker has stopped answering."""
        key, config = connector.state.value, connector.config
        if key not in self._validations:
            try:
                if (answer := self._send(connector.url, config, lambda client: client.validate(config))) is None:
                    return None
                self._validations[key] = validation_of(answer, config)
            except RejectedError as error:
                self._validations[key] = Validation((str(error),))
        return self._validations[key]

    def write(self, name: str, wanted: Connector, live: LiveConnector | None) -> None:
        """Raises RejectedError."""

        def call(client: ConnectClient) -> None:
            if not live:
                client.create(name, wanted.config, wanted.paused)
                return
            # Paused first and resumed last, so that it never runs on a config that it is not meant to run on.
            if wanted.paused and live.state != "PAUSED":
                client.set_paused(name, True)
            if live.config != wanted.config:
                client.put(name, wanted.config)
            if not wanted.paused and live.state != "RUNNING":
                client.set_paused(name, False)
            if live.has_other_state(wanted):
                _await_change(client, name, live.state)

        self._send(wanted.url, wanted.config, call)

    def delete(self, url: str, name: str) -> bool:
        """Whether it is gone. Connect keeps its offsets. Raises RejectedError."""

        def call(client: ConnectClient) -> bool:
            # Sent even if it was not listed, since a worker that is starting lists nothing.
            try:
                client.delete(name)
            except ConnectRefusedError as error:
                if error.status != HTTPStatus.NOT_FOUND:
                    raise
            return True

        return bool(self._send(url, {}, call))


def _await_change(client: ConnectClient, name: str, state: str) -> None:
    """A worker pauses and resumes after it has answered, and the next run would take the old state for drift."""
    deadline = time.monotonic() + _STATE_SECONDS
    while time.monotonic() < deadline and (status := client.status(name)) and status.connector.state == state:
        time.sleep(0.1)
