"""What is wrong with a login before any broker is asked, and the tokens that are sent to one."""

import base64
import os
import socket
import sys
import time
import urllib.parse

import pytest
from msgspec.structs import replace

from kafka_tenancy.cluster.connection.logins import Login
from kafka_tenancy.cluster.connection.tokens import Tokens
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import Connection
from support.identities import Authority, TokenServer

BASE = Connection(bootstrap_servers="127.0.0.1:9098", security_protocol="SASL_SSL")
MSK = replace(BASE, sasl_mechanism="AWS_MSK_IAM", aws_region="eu-west-1")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("login") / "acme")


@pytest.fixture
def tokens(authority):
    with TokenServer(authority) as server:
        yield server


@pytest.fixture
def oauth(authority, tokens):
    client = {"sasl_mechanism": "OAUTHBEARER", "sasl_username": "ci", "sasl_password": tokens.SECRET}
    return replace(BASE, oauth_token_url=tokens.url, ssl_ca_file=authority.file, **client)


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Leaves the signer no source of credentials but the variables that a test sets."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    return monkeypatch


def test_variables_override_every_setting_and_an_empty_one_is_unset():
    variables = {"SECURITY_PROTOCOL": " ssl", "SSL_KEY_PASSWORD": " as typed ", "BOOTSTRAP_SERVERS": ""}

    connection = BASE.overridden({f"KAFKA_TENANCY_{name}": text for name, text in variables.items()})

    assert connection == replace(BASE, security_protocol="SSL", ssl_key_password=" as typed ")
    assert "as typed" not in repr(connection)


def test_a_variable_with_an_unknown_value_lists_the_known_ones():
    with pytest.raises(TenancyError, match=r"KAFKA_TENANCY_SASL_MECHANISM is 'GSSAPI'.*PLAIN, SCRAM-SHA-256"):
        BASE.overridden({"KAFKA_TENANCY_SASL_MECHANISM": "gssapi"})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "no sasl_mechanism. Set KAFKA_TENANCY_SASL_MECHANISM"),
        ({"sasl_mechanism": "PLAIN", "sasl_username": "ci"}, "no sasl_password.*kafka-tenancy:saslPassword"),
        ({"sasl_mechanism": "OAUTHBEARER"}, "no oauth_token_url"),
        ({"sasl_mechanism": "AWS_MSK_IAM"}, "no aws_region"),
        ({"sasl_mechanism": "AWS_MSK_IAM", "aws_region": "x", "security_protocol": "SASL_PLAINTEXT"}, "to SASL_SSL"),
        ({"security_protocol": "SSL", "ssl_key_file": "ci.key"}, "Set ssl_certificate_file too"),
        ({"security_protocol": "SSL", "ssl_ca_file": "absent.pem"}, r"ssl_ca_file from absent.pem \(No such file"),
        ({"security_protocol": "SSL", "ssl_ca_file": __file__}, "Give a PEM file of certificates"),
        *(
            ({"security_protocol": "PLAINTEXT", "bootstrap_servers": servers}, "Give host:port")
            for servers in (",", "127.0.0.1:port", "127.0.0.1:99999", "127.0.0.1:1;127.0.0.1:2", "['127.0.0.1:1']")
        ),
    ],
)
def test_an_incomplete_or_malformed_login_names_its_fix(aws, changes, message):
    with pytest.raises(TenancyError, match=message):
        Login(replace(BASE, **changes))


def test_both_clients_get_the_same_list_of_servers():
    login = Login(Connection(bootstrap_servers="SSL://127.0.0.1:1, [::1]:2 localhost"))

    assert login.for_kafka_python["bootstrap_servers"] == ["127.0.0.1:1", "[::1]:2", "localhost"]
    assert login.for_librdkafka["bootstrap.servers"] == "127.0.0.1:1,[::1]:2,localhost"


@pytest.mark.parametrize("password", [None, "wrong"])
def test_an_encrypted_key_needs_its_password(authority, password):
    certificate, key = authority.issue("ci", password="right")
    files = {"ssl_certificate_file": certificate, "ssl_key_file": key}

    with pytest.raises(TenancyError, match="KAFKA_TENANCY_SSL_KEY_PASSWORD if the key is encrypted"):
        Login(replace(BASE, security_protocol="SSL", ssl_key_password=password, **files))


@pytest.mark.parametrize(("lifetime", "requests"), [(3600, 1), (30, 3)])
def test_a_token_is_reused_until_its_last_minute(oauth, tokens, lifetime, requests):
    tokens.lifetime, source = lifetime, Tokens(oauth)

    for _ in range(3):
        source.token()

    assert tokens.granted == requests


def test_a_token_endpoint_that_fails_is_named(oauth, tokens):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for changes, message in [
            ({"ssl_ca_file": None}, "certificate verify failed.*ssl_ca_file"),
            ({"oauth_token_url": tokens.url + "s"}, "Could not get a token from .*Check oauth_token_url"),
            ({"oauth_token_url": f"https://127.0.0.1:{closed.getsockname()[1]}"}, "Connection refused"),
            ({"oauth_token_url": tokens.url.removeprefix("https://")}, "starting with https://"),
        ]:
            with pytest.raises(TenancyError, match=message):
                Login(replace(oauth, **changes))


def test_msk_iam_gives_both_clients_a_token_signed_for_the_region(aws):
    aws.setenv("AWS_ACCESS_KEY_ID", "DUMMYKEY")
    aws.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")

    login = Login(MSK)

    token, expiry = login.for_librdkafka["oauth_cb"]("")
    assert login.for_kafka_python["sasl_oauth_token_provider"].token() == token
    assert login.for_librdkafka["sasl.mechanism"] == login.for_kafka_python["sasl_mechanism"] == "OAUTHBEARER"
    query = dict(urllib.parse.parse_qsl(base64.urlsafe_b64decode(token + "==").decode().partition("?")[2]))
    key, _, region, service, _ = query["X-Amz-Credential"].split("/")
    assert (query["Action"], key, region, service) == (
        "kafka-cluster:Connect",
        "DUMMYKEY",
        "eu-west-1",
        "kafka-cluster",
    )
    assert expiry == pytest.approx(time.time() + 900 / 4, abs=15)


def test_msk_iam_without_credentials_says_so(aws):
    with pytest.raises(TenancyError, match=r"no AWS credentials were found\. Set AWS_PROFILE"):
        Login(MSK)


def test_msk_iam_without_the_signer_names_the_extra(aws):
    aws.setitem(sys.modules, "aws_msk_iam_sasl_signer", None)

    with pytest.raises(TenancyError, match="its `msk` extra"):
        Login(MSK)
