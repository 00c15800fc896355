"""Why a connection failed. librdkafka only times out, and tells the cause in its log."""

import logging
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from kafka_tenancy.model.connection import Connection

_FAILURE = re.compile(r"^FAIL .*\]: (?:\w+://)?(?P<address>\S+)/(?P<broker>bootstrap|\d+): (?P<text>.*)")
_HANG_UPS = ("Disconnected", "Invalid response size")
_CONCLUSIVE_HANG_UPS = 2


class _Failure(NamedTuple):
    address: str
    broker: str
    text: str

    @property
    def detail(self) -> str:
        return "no answer" if "timed out" in self.text else self.text.partition(" (after ")[0]

    @property
    def is_hang_up(self) -> bool:
        return any(sign in self.text for sign in _HANG_UPS)


class Diagnosis(logging.Logger):
    """Takes one librdkafka client's log, and explains a failed connection from it."""

    def __init__(self, connection: Connection) -> None:
        super().__init__("librdkafka")
        self._connection = connection
        self._failures: deque[_Failure] = deque(maxlen=100)
        self._has_connected = False

    def handle(self, record: logging.LogRecord) -> None:
        if found := _FAILURE.match(record.getMessage()):
            self._failures.appendleft(_Failure(**found.groupdict()))

    def connected(self) -> None:
        """A call has just succeeded, so the failures until now explain nothing."""
        self._has_connected = True
        self._failures.clear()

    def refusal(self) -> str | None:
        """A cause that waiting will not cure."""
        return next((text for failure in list(self._failures) for text in self._refusals(failure)), None)

    def is_conclusive(self) -> bool:
        """Whether there is a refusal, or more hang-ups than a broker that restarts would cause."""
        hang_ups = sum(failure.is_hang_up for failure in list(self._failures))
        return hang_ups >= _CONCLUSIVE_HANG_UPS or bool(self.refusal())

    def explanation(self) -> str:
        """The likeliest cause, once the wait is over."""
        return self.refusal() or next(self._suspicions(list(self._failures)))

    def _refusals(self, failure: _Failure) -> Iterator[str]:
        connection, address, detail = self._connection, failure.address, failure.detail
        if "certificate verify failed" in detail:
            yield untrusted_certificate(address)
        elif re.search("alert .*(certificate|unknown ca)", detail):
            yield unwelcome_certificate(address)
        elif "Unsupported SASL mechanism" in detail:
            offered = detail.rpartition(": ")[2]
            yield f"{address} does not offer {connection.sasl_mechanism}. Set sasl_mechanism to one of: {offered}."
        # A broker also says this to a client that logs in again twice within a second, as its token runs out.
        elif "not valid in current SASL state" in detail and not self._has_connected:
            yield f"{address} takes no SASL login. {other_protocol(connection.uses_tls, uses_sasl=False)}"
        # One that starts with "Local" is a lost connection, and no verdict of the broker's.
        elif (reason := detail.partition("SASL authentication error: ")[2]) and "Local: " not in reason:
            yield refused_login(connection, address, reason)

    def _suspicions(self, failures: list[_Failure]) -> Iterator[str]:
        connection = self._connection
        for failure in failures:
            if failure.broker != "bootstrap":
                yield (
                    f"{connection.bootstrap_servers} answers, but broker {failure.broker} cannot be reached at the "
                    f"address that it advertises, {failure.address} ({failure.detail}). Check the brokers' "
                    "advertised.listeners, and the route from this machine."
                )
        for failure in failures:
            if failure.is_hang_up:
                yield self._hang_up(failure)
        yield (
            f"Could not reach {connection.bootstrap_servers} ({failures[0].detail if failures else 'no answer'}). "
            "Check bootstrap_servers, that the brokers are up, and that no firewall is in the way."
        )

    def _hang_up(self, failure: _Failure) -> str:
        tls, sasl = self._connection.uses_tls, self._connection.uses_sasl
        start = f"{failure.address} hangs up on {self._connection.security_protocol}"
        if "in state UP" in failure.text and not sasl:
            return f"{start}, as a listener that wants a login does. {other_protocol(tls, uses_sasl=True)}"
        return f"{start}, as a listener {'without' if tls else 'with'} TLS does. {other_protocol(not tls, sasl)}"


def other_protocol(uses_tls: bool, uses_sasl: bool) -> str:
    protocol = ("SASL_" if uses_sasl else "") + ("SSL" if uses_tls else "PLAINTEXT")
    return f"Check the port, or set security_protocol to {protocol}."


def untrusted_certificate(address: str) -> str:
    return (
        f"The certificate of {address} is not trusted. Set ssl_ca_file to the authority that signed it, "
        "and use a host name that the certificate has."
    )


def unwelcome_certificate(address: str) -> str:
    return (
        f"{address} wants a client certificate that it trusts. Set ssl_certificate_file and ssl_key_file "
        "to one from the brokers' authority."
    )


def refused_login(connection: Connection, address: str, reason: str) -> str:
    if connection.sasl_mechanism == "AWS_MSK_IAM":
        return f"{address} refused the IAM login ({reason}). Check aws_region, and allow kafka-cluster:Connect."
    if connection.sasl_mechanism == "OAUTHBEARER":
        return (
            f"{address} refused the token of '{connection.sasl_username}' ({reason}). Check oauth_scope and "
            "oauth_token_url against the audience and issuer that the brokers expect."
        )
    return (
        f"{address} refused the {connection.sasl_mechanism} login of '{connection.sasl_username}' ({reason}). "
        "Set KAFKA_TENANCY_SASL_PASSWORD to its current password, or check sasl_username and sasl_mechanism."
    )
