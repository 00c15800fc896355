"""A client of Kafka Connect's REST API."""

import json
import ssl
from base64 import b64encode
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

import msgspec
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from kafka_tenancy.background import in_background
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connectors import CLASS
from kafka_tenancy.model.worker_addresses import address_problem, plain_url

T = TypeVar("T")
_MOST_BYTES = 64 * 2**20


@dataclass(frozen=True)
class WorkerLogin:
    """A login to the workers. With a password, it is sent as HTTP basic authentication."""

    username: str = ""
    password: str = field(default="", repr=False)
    ca_file: str | None = None


class ConnectRefusedError(TenancyError):
    """The worker answered with an error."""

    def __init__(self, message: str, status: int, reason: str) -> None:
        super().__init__(message)
        self.status, self.reason = status, reason

    @property
    def is_name_taken(self) -> bool:
        return self.status == HTTPStatus.CONFLICT and self.reason.endswith("already exists")

    @property
    def is_rebalancing(self) -> bool:
        if self.status == HTTPStatus.CONFLICT:
            return not self.is_name_taken
        return self.status == HTTPStatus.INTERNAL_SERVER_ERROR and "rebalance" in self.reason

    @property
    def is_denied(self) -> bool:
        return self.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.METHOD_NOT_ALLOWED)

    @property
    def is_redirect(self) -> bool:
        return self.status < HTTPStatus.BAD_REQUEST

    @property
    def may_pass(self) -> bool:
        """Whether it says that the workers are busy or away, and nothing about the request."""
        is_away = self.reason.startswith(("Request timed out", "IO Error trying to forward"))
        return self.is_rebalancing or is_away or self.status > HTTPStatus.NOT_IMPLEMENTED


class UntrustedError(TenancyError):
    """The worker's certificate could not be verified."""


class RunState(msgspec.Struct, frozen=True):
    state: str
    """RUNNING, PAUSED, FAILED and so on."""
    trace: str = ""
    id: int = 0
    """Of a task."""


class ConnectorStatus(msgspec.Struct, frozen=True):
    connector: RunState
    tasks: tuple[RunState, ...]

    @property
    def running(self) -> bool:
        return bool(self.tasks) and all(part.state == "RUNNING" for part in (self.connector, *self.tasks))

    @property
    def failures(self) -> list[str]:
        return [part.trace for part in (self.connector, *self.tasks) if part.state == "FAILED"]


class ConfigDefinition(msgspec.Struct, frozen=True):
    name: str
    type: str


class ConfigValue(msgspec.Struct, frozen=True):
    name: str
    value: str | None = None
    """With its references resolved."""
    errors: tuple[str, ...] = ()


class ConfigInfo(msgspec.Struct, frozen=True):
    """One key in a worker's validation of a config."""

    definition: ConfigDefinition | None = None
    value: ConfigValue | None = None


class _ConfigInfos(msgspec.Struct):
    configs: list[ConfigInfo]


class _Root(msgspec.Struct):
    kafka_cluster_id: str


class _Info(msgspec.Struct):
    config: dict[str, str | None]


class _WithInfo(msgspec.Struct):
    info: _Info


class _WithStatus(msgspec.Struct):
    status: ConnectorStatus


def _reason(error: HTTPError) -> str:
    try:
        return str(json.load(error)["message"])
    except (ValueError, KeyError, TypeError, OSError, HTTPException):
        return f"HTTP {error.code} {error.reason}"


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class ConnectClient:
    """Talks to the given address alone: it follows no redirect, and uses no proxy."""

    def __init__(self, url: str, timeout: float = 30, login: WorkerLogin | None = None) -> None:
        if problem := address_problem(url):
            raise TenancyError(problem[0].upper() + problem[1:])
        self._url, self._timeout, login = plain_url(url), timeout, login or WorkerLogin()
        self._headers = {"Content-Type": "application/json"}
        if login.password:
            self._headers["Authorization"] = (
                "Basic " + b64encode(f"{login.username}:{login.password}".encode()).decode()
            )
        tls = [HTTPSHandler(context=_trusting(login.ca_file))] if url.startswith("https") else []
        self._opener = build_opener(ProxyHandler({}), _NoRedirects, *tls)

    def kafka_cluster_id(self) -> str:
        return self._call("GET", "/", _Root).kafka_cluster_id

    def validate(self, config: dict[str, str]) -> list[ConfigInfo]:
        """The worker's verdict on each key of a config. It writes nothing."""
        path = f"/connector-plugins/{quote(config[CLASS], safe='')}/config/validate"
        return self._call("PUT", path, _ConfigInfos, config).configs

    def create(self, name: str, config: dict[str, str], paused: bool = False) -> None:
        """Create a connector, which is refused if it exists. `paused` takes Kafka 3.7."""
        initially = {"initial_state": "PAUSED"} if paused else {}
        self._call("POST", "/connectors", object, {"name": name, "config": config, **initially})

    def put(self, name: str, config: dict[str, str]) -> None:
        """Create a connector, or replace its config."""
        self._call("PUT", f"{_path(name)}/config", object, config)

    def set_paused(self, name: str, paused: bool) -> None:
        self._call("PUT", f"{_path(name)}/{'pause' if paused else 'resume'}", object)

    def status(self, name: str) -> ConnectorStatus | None:
        """A connector's status, or None if it does not exist or has not started yet."""
        try:
            return self._call("GET", f"{_path(name)}/status", ConnectorStatus)
        except ConnectRefusedError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def statuses(self) -> dict[str, ConnectorStatus]:
        """The status of each connector that has started, by its name."""
        listing = self._call("GET", "/connectors?expand=status", dict[str, _WithStatus])
        return {name: entry.status for name, entry in listing.items()}

    def connectors(self) -> dict[str, dict[str, str]]:
        """Each connector's config, by its name."""
        listing = self._call("GET", "/connectors?expand=info", dict[str, _WithInfo])
        return {name: {key: value or "" for key, value in entry.info.config.items()} for name, entry in listing.items()}

    def delete(self, name: str) -> None:
        self._call("DELETE", _path(name), object)

    def _call(self, method: str, path: str, answer: type[T], body: object = None) -> T:
        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, ConnectRefusedError) and error.is_rebalancing),
            stop=stop_after_delay(self._timeout),
            wait=wait_fixed(0.3),
            reraise=True,
        )
        result: T = retrying(self._call_in_time, method, path, answer, body)
        return result

    def _call_in_time(self, method: str, path: str, answer: type[T], body: object) -> T:
        """A socket's timeout is for each read, so a worker that trickles its answer could hold up a whole stack."""
        outcome = in_background(lambda: self._call_once(method, path, answer, body))
        try:
            return outcome.result(2 * self._timeout)
        except TimeoutError:
            raise TenancyError(f"The Connect worker at {self._url} does not finish its answer. Check it.") from None

    def _call_once(self, method: str, path: str, answer: type[T], body: object) -> T:
        data = None if body is None else json.dumps(body).encode()
        request = Request(self._url + path, data, self._headers, method=method)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                decoded: T = msgspec.json.decode(response.read(_MOST_BYTES) or b"null", type=answer)
                return decoded
        except HTTPError as error:
            with error:
                reason = _reason(error)
            message = f"The Connect worker at {self._url} refused {method} {path}: {reason}"
            raise ConnectRefusedError(message, error.code, reason) from None
        except (OSError, HTTPException, ValueError, RecursionError, msgspec.DecodeError) as error:
            cause = getattr(error, "reason", error) if isinstance(error, OSError) else "the answer is not Connect's"
            if isinstance(error, URLError) and isinstance(error.reason, ssl.SSLCertVerificationError):
                raise UntrustedError(f"The certificate of {self._url} is not trusted ({cause}).") from None
            raise TenancyError(
                f"No Connect worker answers at {self._url} ({cause}). Check that it listens there."
            ) from None


def _trusting(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise UntrustedError(f"Cannot read the workers' CA from {ca_file} ({error}).") from None


def _path(name: str) -> str:
    return f"/connectors/{quote(name, safe='')}"
