"""The steps of connecting, one at a time. Each raises ClusterError with its cause and its fix."""

import socket
import ssl
import time
from contextlib import suppress

from confluent_kafka import KafkaException
from msgspec.structs import replace

from kafka_tenancy.cluster.connection.diagnosis import (
    Diagnosis,
    other_protocol,
    untrusted_certificate,
    unwelcome_certificate,
)
from kafka_tenancy.cluster.connection.logins import Login
from kafka_tenancy.cluster.failures import ClusterError
from kafka_tenancy.cluster.session import CONNECT_SECONDS, admin_client
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.topics import LEDGER_TOPIC
from kafka_tenancy.model.topology import Address

STEP_SECONDS = 4


def resolve(address: Address) -> list[str]:
    """The host's IP addresses. The system's resolver has no time limit that we can set."""
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", error)
        raise ClusterError(
            f"The name {address.host} does not resolve ({reason}). Correct it, or run this where its DNS is known, "
            "such as inside the cluster's network."
        ) from None
    return list(dict.fromkeys(str(each[4][0]) for each in found))


def dial(address: Address, ips: list[str]) -> socket.socket:
    for ip in ips:
        try:
            return socket.create_connection((ip, address.port), STEP_SECONDS / min(len(ips), 2))
        except OSError as error:
            last = error
    if isinstance(last, ConnectionRefusedError):
        raise ClusterError(f"Nothing listens at {address}. Check the port, and that the broker is up.")
    reason = last.strerror or "no answer"
    raise ClusterError(f"Could not reach {address} ({reason}). Check the route, and open that port in the firewall.")


def tls_context(connection: Connection) -> ssl.SSLContext:
    """The deployer's, even if its SASL settings are incomplete."""
    context: ssl.SSLContext = Login(replace(connection, security_protocol="SSL")).for_kafka_python["ssl_context"]
    return context


def shake_hands(link: socket.socket, address: Address, context: ssl.SSLContext, connection: Connection) -> str:
    """The version of TLS, and when the broker's certificate ends."""
    try:
        with context.wrap_socket(link, server_hostname=address.host) as secured:
            return f"{secured.version()}, certificate valid until {(secured.getpeercert() or {}).get('notAfter')}"
    except ssl.SSLCertVerificationError as error:
        raise ClusterError(untrusted_certificate(f"{address} ({error.verify_message.rstrip('.')})")) from None
    except TimeoutError:
        raise ClusterError(f"{address} does not answer a TLS handshake. Check the port, and any proxy.") from None
    except OSError as error:
        reason = str(getattr(error, "reason", None) or "")
        if "ALERT" not in reason:
            fix = other_protocol(uses_tls=False, uses_sasl=connection.uses_sasl)
            raise ClusterError(f"{address} hangs up on TLS, as a listener without it does. {fix}") from None
        if "PROTOCOL_VERSION" in reason:
            raise ClusterError(f"{address} offers only an old TLS. Add TLSv1.2 to its ssl.enabled.protocols.") from None
        raise ClusterError(f"{unwelcome_certificate(str(address))} It said {reason}.") from None


def log_in(connection: Connection) -> dict[int, Address]:
    """The brokers, as a bootstrap address advertises them. Unlike a Session, this needs to reach none of them."""
    diagnosis = Diagnosis(connection)
    admin = admin_client(Login(connection), diagnosis)
    deadline = time.monotonic() + CONNECT_SECONDS
    while time.monotonic() < deadline and not diagnosis.is_conclusive():
        # Polling runs the callbacks that log and that give the first token.
        admin.poll(0)
        with suppress(KafkaException):
            # Of one topic, since all may be megabytes. The client is set never to create it.
            brokers = admin.list_topics(LEDGER_TOPIC, timeout=1).brokers
            return {number: Address(str(each.host), each.port) for number, each in sorted(brokers.items())}
    raise ClusterError(diagnosis.explanation())
