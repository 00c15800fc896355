"""OAUTHBEARER tokens, from an OAuth server or from AWS's signer."""

import base64
import http.client
import ssl
import threading
import time
import urllib.error
import urllib.parse
import urllib.request

import msgspec
from kafka.net.sasl.oauth import AbstractTokenProvider

from kafka_tenancy.cluster.failures import ClusterError
from kafka_tenancy.model.connection import Connection

_MARGIN_SECONDS = 60
_TOLD_SHARE = 0.25


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 300


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Supplies OAUTHBEARER tokens to both Kafka clients."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._current = ("", 0.0)
        self._renew_at = 0.0

    def token_and_expiry(self, _settings: object = None) -> tuple[str, float]:
        """librdkafka is told an early expiry, so that it has the next token well before it must log in again.

        It asks at 80% of that time, on a tick of one second, and logs in again at 90% of the token's true life. With
        the same token it would do so ever sooner, until the broker hangs up.
        """
        with self._lock:
            if (now := time.time()) >= self._renew_at:
                signed = self._connection.sasl_mechanism == "AWS_MSK_IAM"
                self._current = _sign(self._connection) if signed else _request(self._connection)
                self._renew_at = min((now + self._current[1]) / 2, self._current[1] - _MARGIN_SECONDS)
            token, expiry = self._current
            return token, time.time() + (expiry - time.time()) * _TOLD_SHARE

    def token(self) -> str:
        return self.token_and_expiry()[0]


def _client_credentials(connection: Connection, url: str) -> urllib.request.Request:
    form = {"grant_type": "client_credentials"} | ({"scope": connection.oauth_scope} if connection.oauth_scope else {})
    request = urllib.request.Request(url, urllib.parse.urlencode(form).encode())
    login = ":".join(
        urllib.parse.quote_plus(part or "") for part in (connection.sasl_username, connection.sasl_password)
    )
    # A redirect must not carry the secret to another host.
    request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    return request


def _request(connection: Connection) -> tuple[str, float]:
    url = connection.oauth_token_url or ""
    if not url.startswith(("https://", "http://")):
        raise ClusterError(f"oauth_token_url is '{url}'. Give the token endpoint's whole URL, starting with https://.")
    try:
        # The server may be a public one, or have the same private authority as the brokers.
        trust = ssl.create_default_context()
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if connection.ssl_ca_file:
            trust.load_verify_locations(connection.ssl_ca_file)
        with urllib.request.urlopen(_client_credentials(connection, url), timeout=10, context=trust) as response:
            grant = msgspec.json.decode(response.read(), type=_Grant, strict=False)
    except urllib.error.HTTPError as error:
        raise ClusterError(
            f"{url} gave no token to '{connection.sasl_username}' ({error}). Check the client id and secret in "
            "KAFKA_TENANCY_SASL_USERNAME and KAFKA_TENANCY_SASL_PASSWORD, oauth_scope and oauth_token_url."
        ) from None
    except (OSError, ValueError, http.client.HTTPException, msgspec.DecodeError) as error:
        raise ClusterError(
            f"Could not get a token from {url} ({getattr(error, 'reason', error)}). Check oauth_token_url, "
            "and that the system or ssl_ca_file trusts its certificate."
        ) from None
    return grant.access_token, time.time() + grant.expires_in


def _sign(connection: Connection) -> tuple[str, float]:
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    except ImportError:
        raise ClusterError("AWS_MSK_IAM needs AWS's signer. Install kafka-tenancy with its `msk` extra.") from None
    try:
        token, expiry_ms = MSKAuthTokenProvider.generate_auth_token(connection.aws_region)
    except Exception as error:  # The signer raises whatever botocore does, and AttributeError for no credentials.
        cause = "no AWS credentials were found" if isinstance(error, AttributeError) else str(error).rstrip(".")
        raise ClusterError(
            f"Could not sign an MSK token: {cause}. Set AWS_PROFILE or AWS's other variables, or run under an IAM role."
        ) from None
    return token, expiry_ms / 1000
