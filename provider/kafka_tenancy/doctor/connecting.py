"""The way to the cluster: the settings, each bootstrap address, the login, and each broker that it advertises."""

import ssl
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.cluster import inspection
from kafka_tenancy.cluster.connection import reaching
from kafka_tenancy.cluster.connection.logins import Login
from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.inspection import LiveBroker
from kafka_tenancy.doctor.steps import Step, TimedWork, failed, skipped
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import Connection, parse_servers
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.topology import Address

_LAYERS = ("name", "tcp", "tls")
_KAFKA_PORT = 9092


class _Route(NamedTuple):
    """How far one address was reached."""

    passed: list[str]
    """A detail for each of the layers that worked, in order."""
    problem: str = ""


class Reached(NamedTuple):
    connection: Connection
    """The connection, with only the bootstrap addresses that work."""
    advertised: dict[int, Address]
    brokers: dict[int, LiveBroker]
    """The brokers that took the login."""


def _route(address: Address, context: ssl.SSLContext | None, connection: Connection) -> _Route:
    passed: list[str] = []
    late = f"No name server answers for {address.host}. Check this machine's DNS."
    try:
        ips = TimedWork(partial(reaching.resolve, address), reaching.STEP_SECONDS + 2, late).result()
        passed.append(address.host if ips == [address.host] else f"{address.host} is {some(ips, 2)}")
        with reaching.dial(address, ips) as link:
            passed.append(str(address))
            if context:
                passed.append(reaching.shake_hands(link, address, context, connection))
    except TenancyError as error:
        return _Route(passed, str(error))
    return _Route(passed)


def _bootstrap_addresses(connection: Connection) -> list[Address]:
    """The addresses, or none if they cannot be parsed, which the settings step reports."""
    with suppress(ValueError):
        urls = [urlsplit(f"//{server}") for server in parse_servers(connection.bootstrap_servers)]
        return [Address(url.hostname or "", url.port or _KAFKA_PORT) for url in urls]
    return []


class Connecting:
    """`steps` goes as far as it can. After that, `reached` is set if any broker can be asked."""

    def __init__(self, environment: Environment, connection: Connection) -> None:
        self._environment, self._connection = environment, connection
        self._place = environment.place("cluster", "bootstrap_servers")
        self._context: ssl.SSLContext | None = None
        self.reached: Reached | None = None

    def steps(self) -> Iterator[Step]:
        if self._connection.uses_tls:
            with suppress(TenancyError):
                self._context = reaching.tls_context(self._connection)
        # It may wait for a token server.
        settings = TimedWork(self._settings, 30, "Getting a token takes too long. Check the route to its server.")
        routes = self._routes(_bootstrap_addresses(self._connection))
        try:
            first = settings.result()
        except TenancyError as error:
            note = " This command reads no Pulumi secret." * ("Pulumi secret" in str(error))
            first = failed("settings", self._environment.place("cluster"), f"{error}{note}")
        yield first
        yield from (self._layer(index, routes) for index in range(len(_LAYERS)))
        working = [str(address) for address, route in routes.items() if not route.problem]
        if working and not first.findings:
            yield from self._log_in(replace(self._connection, bootstrap_servers=",".join(working)))
        else:
            yield from (skipped(name) for name in ("login", "advertised"))

    def _settings(self) -> Step:
        connection = Login(self._connection).connection
        mechanism = f" with {connection.sasl_mechanism}" * connection.uses_sasl
        return Step("settings", f"{connection.security_protocol}{mechanism}")

    def _routes(self, addresses: Iterable[Address]) -> dict[Address, _Route]:
        tasks = {
            each: TimedWork(partial(_route, each, self._context, self._connection), 30, f"{each} does not answer.")
            for each in set(addresses)
        }
        return {address: _finished(task) for address, task in sorted(tasks.items())}

    def _layer(self, index: int, routes: dict[Address, _Route]) -> Step:
        name = _LAYERS[index]
        if name == "tls" and not self._connection.uses_tls:
            return skipped(name, "not used")
        # Clients need only one of the bootstrap addresses.
        finding = Finding.error if all(route.problem for route in routes.values()) else Finding.warning
        problems = dict.fromkeys(each.problem for each in routes.values() if each.problem and len(each.passed) == index)
        details = list(dict.fromkeys(each.passed[index] for each in routes.values() if len(each.passed) > index))
        if not (problems or details):
            return skipped(name)
        return Step(name, some(details, 3), [finding(self._place, name, problem) for problem in problems])

    def _log_in(self, connection: Connection) -> Iterator[Step]:
        try:
            advertised = reaching.log_in(connection)
        except TenancyError as error:
            yield failed("login", self._environment.place("cluster"), str(error))
            yield skipped("advertised")
            return
        yield Step("login", f"as {who(connection)}")
        routes = self._routes(advertised.values())
        problems = {number: routes[address].problem for number, address in advertised.items()}
        brokers: dict[int, LiveBroker] = {}
        with closing(Wire(Login(connection))) as wire:
            tasks = {
                number: TimedWork(partial(_greet, wire, number), 30, "It does not answer. Check its log.")
                for number, problem in problems.items()
                if not problem
            }
            for number, task in tasks.items():
                try:
                    brokers[number] = task.result()
                except TenancyError as error:
                    problems[number] = str(error)
        findings = [
            Finding.error(
                self._place,
                "advertised",
                f"Broker {number} cannot be used at the address that it advertises, {advertised[number]}. {problem} "
                "If that address is wrong, correct its advertised.listeners.",
            )
            for number, problem in problems.items()
            if problem
        ]
        if not advertised:
            findings = [Finding.error(self._place, "advertised", "The cluster lists no broker. Check their logs.")]
        self.reached = Reached(connection, advertised, brokers) if brokers else None
        yield Step("advertised", some([f"broker {number} at {advertised[number]}" for number in brokers], 3), findings)


def _finished(task: TimedWork[_Route]) -> _Route:
    try:
        return task.result()
    except TenancyError as error:
        return _Route([], f"{error} Check the route to it.")


def _greet(wire: Wire, number: int) -> LiveBroker:
    broker = inspection.greet(wire, number)
    # A service may keep its brokers' settings to itself, and the steps that need them say so.
    with suppress(TenancyError):
        return broker._replace(settings=inspection.broker_settings(wire, number))
    return broker


def who(connection: Connection) -> str:
    if connection.user:
        return f"User:{connection.user}"
    if connection.uses_sasl:
        return "the IAM identity" if connection.uses_iam else "the token's subject"
    return "the certificate's subject" if connection.uses_tls and connection.ssl_certificate_file else "User:ANONYMOUS"
