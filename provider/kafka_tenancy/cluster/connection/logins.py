"""Turns one connection into the security settings of confluent-kafka and of kafka-python."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from kafka_tenancy.cluster.connection.tokens import Tokens
from kafka_tenancy.cluster.failures import ClusterError
from kafka_tenancy.model.connection import DEPLOYER_CLIENT_ID, VARIABLE_PREFIX, Connection, parse_servers
from kafka_tenancy.model.msk import ClusterArn

_LOGIN = ("sasl_username", "sasl_password")
_NEEDED = {"OAUTHBEARER": _LOGIN, "AWS_MSK_IAM": ("aws_region",)}
_STACK_SECRETS = {"sasl_username": "saslUsername", "sasl_password": "saslPassword"}
_SETUP_MS = 8000


def _check_complete(connection: Connection) -> None:
    login = _NEEDED.get(connection.sasl_mechanism or "", _LOGIN) if connection.uses_sasl else ()
    for field in filter(None, (connection.missing_key, *login)):
        if not getattr(connection, field):
            secret = _STACK_SECRETS.get(field)
            other = f"the Pulumi secret kafka-tenancy:{secret}" if secret else f"`{field}` under `cluster`"
            raise ClusterError(f"The connection has no {field}. Set {VARIABLE_PREFIX}{field.upper()}, or {other}.")
    if connection.uses_sasl and connection.sasl_mechanism == "AWS_MSK_IAM" and not connection.uses_tls:
        raise ClusterError("AWS_MSK_IAM works only over TLS. Set security_protocol to SASL_SSL.")
    if connection.uses_tls and connection.ssl_key_file and not connection.ssl_certificate_file:
        raise ClusterError("The connection has an ssl_key_file but no certificate. Set ssl_certificate_file too.")


@contextmanager
def _loading(what: str, files: list[str | None], fix: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (_ssl")[0]
        raise ClusterError(
            f"Could not load {what} from {' and '.join(filter(None, files))} ({reason}). {fix}."
        ) from None


class Login:
    """Both clients' settings. Raises ClusterError at once for a mistake that shows without asking a broker."""

    def __init__(self, connection: Connection) -> None:
        if connection.aws_cluster_arn and not connection.aws_region:
            connection = replace(connection, aws_region=ClusterArn.parse(connection.aws_cluster_arn).region)
        _check_complete(connection)
        self.connection = connection
        try:
            self._servers = parse_servers(connection.bootstrap_servers)
        except ValueError as error:
            raise ClusterError(f"{error}.") from None
        self._tokens = Tokens(connection) if connection.uses_sasl and connection.sasl_mechanism in _NEEDED else None
        self._tls = self._tls_context() if connection.uses_tls else None
        if self._tokens:
            self._tokens.token()

    def _tls_context(self) -> ssl.SSLContext:
        connection = self.connection
        with _loading("ssl_ca_file", [connection.ssl_ca_file], "Give a PEM file of certificates"):
            context = ssl.create_default_context(cafile=connection.ssl_ca_file)
        # As lenient as librdkafka and Java are with a private authority's certificates.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if certificate := connection.ssl_certificate_file:
            fix = "Give a PEM certificate and its key, and KAFKA_TENANCY_SSL_KEY_PASSWORD if the key is encrypted"
            with _loading("the deployer's certificate", [certificate, connection.ssl_key_file], fix):
                # Without a password, OpenSSL would ask for one on the terminal.
                context.load_cert_chain(certificate, connection.ssl_key_file, connection.ssl_key_password or "")
        return context

    @property
    def _mechanism(self) -> str | None:
        return "OAUTHBEARER" if self._tokens else self.connection.sasl_mechanism

    @cached_property
    def for_librdkafka(self) -> dict[str, Any]:
        connection = self.connection
        settings: dict[str, Any] = {
            "bootstrap.servers": ",".join(self._servers),
            "client.id": DEPLOYER_CLIENT_ID,
            "security.protocol": connection.security_protocol,
            "allow.auto.create.topics": False,
            "enable.metrics.push": False,
            "socket.nagle.disable": True,
            "reconnect.backoff.max.ms": 1000,
            "socket.connection.setup.timeout.ms": _SETUP_MS,
            # Failures reach the user as errors, in our words.
            "log_level": 0,
        }
        if connection.uses_sasl:
            settings["sasl.mechanism"] = self._mechanism
            if self._tokens:
                settings["oauth_cb"] = self._tokens.token_and_expiry
            else:
                settings |= {"sasl.username": connection.sasl_username, "sasl.password": connection.sasl_password}
        if connection.uses_tls:
            settings |= {
                "ssl.ca.location": connection.ssl_ca_file,
                "ssl.certificate.location": connection.ssl_certificate_file,
                "ssl.key.location": connection.ssl_key_file or connection.ssl_certificate_file,
                "ssl.key.password": connection.ssl_key_password,
            }
        return {key: value for key, value in settings.items() if value is not None}

    @property
    def for_kafka_python(self) -> dict[str, Any]:
        connection = self.connection
        user = connection.sasl_username
        if user and connection.scram_mechanism:
            # SCRAM asks for this, and kafka-python leaves it undone.
            user = user.replace("=", "=3D").replace(",", "=2C")
        return {
            "bootstrap_servers": self._servers,
            "client_id": DEPLOYER_CLIENT_ID,
            "security_protocol": connection.security_protocol,
            "ssl_context": self._tls,
            "sasl_mechanism": self._mechanism if connection.uses_sasl else None,
            "sasl_plain_username": user,
            "sasl_plain_password": connection.sasl_password,
            "sasl_oauth_token_provider": self._tokens,
            "reconnect_backoff_max_ms": 1000,
            # It tries one address at a time, and would give a silent one all of a longer wait.
            "bootstrap_timeout_ms": _SETUP_MS,
        }
