"""Every kind of login on a real listener, by a deployer that has only the documented ACLs."""

import itertools
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
import pytest
from confluent_kafka import KafkaError, Producer
from msgspec.structs import replace

from kafka_tenancy.cluster import quotas, topics
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.model.objects import of_kind
from support.deployers import LEDGER, SHOP, apply, connection_to, to_apply
from support.gateway import Gateway
from support.identities import Authority, TokenServer
from support.listeners import PASSWORD, PRINCIPALS, ManyListeners
from support.records import read_records
from support.values import DEFAULT, Acl, Topic, entity


@pytest.fixture(scope="module")
def listeners(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logins")
    authority = Authority(folder / "acme")
    with TokenServer(authority) as tokens, ManyListeners(folder, authority, tokens) as sandbox:
        yield sandbox


@pytest.fixture
def broker(listeners):
    return listeners.wiped()


@pytest.fixture
def connect():
    """A deployment that was left open would go on dialling this module's broker after it has stopped."""
    opened = []
    yield lambda connection: opened.append(Deployment(connection, print)) or opened[-1]
    for deployment in opened:
        deployment.session.close()


@pytest.mark.parametrize("login", PRINCIPALS)
def test_a_login_creates_reads_and_removes_every_kind_of_object(broker, connect, login):
    connection = broker.connection(login)
    broker.admin.create_acls(*to_apply(PRINCIPALS[login]))
    before = broker.admin.snapshot()

    prior = apply(connect(connection))

    after = broker.admin.snapshot()
    assert after.topics["shop.orders"] == Topic(2, 1, {"retention.ms": "60000"})
    assert after.acls - before.acls == {Acl("User:shop.app", "WRITE", "TOPIC", "shop.orders")}
    assert after.quotas == {entity(client_id="CC-1"): {"producer_byte_rate": 1e6}}
    assert after.users["shop.app"] == {"SCRAM-SHA-512"}
    later = connect(connection)
    assert later.live(SHOP.claimant.key, SHOP.wanted).keys() == of_kind(SHOP.wanted, *ON_CLUSTER).keys()
    assert Ledger(later.session).records()[SHOP.claimant.key].id == prior.id

    later.drop(prior)

    left = broker.admin.snapshot()
    assert left.topics.pop(LEDGER)
    assert left == before


@pytest.mark.long
def test_a_run_outlives_its_token(broker, connect, monkeypatch):
    monkeypatch.setattr(broker.tokens, "lifetime", 3)
    broker.admin.create_acls(*to_apply(PRINCIPALS["oauth"]))
    deployment = connect(broker.connection("oauth"))
    prior = apply(deployment)
    granted = broker.tokens.granted

    time.sleep(3.5)
    deployment.drop(prior)

    assert broker.tokens.granted > granted
    assert (topics.names(deployment.session), quotas.read(deployment.session)) == ({LEDGER}, {})


def produce_with_certificate(broker, name, settings):
    certificate, key = broker.authority.issue(name)
    producer = Producer(settings | {"ssl.certificate.location": certificate, "ssl.key.location": key, "log_level": 0})
    outcomes = []
    producer.produce("shop.orders", name, partition=0, on_delivery=lambda error, _: outcomes.append(error))
    producer.flush(30)
    [error] = outcomes
    return error and error.code()


def test_pulumi_deploys_a_certificate_subject_over_mutual_tls(broker, new_project):
    broker.admin.create_acls(*to_apply(PRINCIPALS["mutual-tls"]))
    login = msgspec.to_builtins(broker.connection("mutual-tls", ssl_key_password=None, password_seed=None))
    subject, deployer = "CN=app,OU=Data Team,O=Acme", PRINCIPALS["mutual-tls"].removeprefix("User:")
    environment = {
        "cluster": {"brokers": 1, **login},
        "identity": "user",
        "slow_lane": {"produce": "1 MB/s"},
        "operators": [{"user": deployer}],
    }
    tenant = {
        "cost_center": "CC-1",
        "quota": {"produce": "5 MB/s"},
        "topics": {"orders": {"partitions": 1}},
        "applications": {"app": {"principal": f"User:{subject}", "produces": ["orders"]}},
    }
    project = new_project(broker).with_catalog({"environments/dev.yaml": environment, "tenants/shop.yaml": tenant})
    unset = dict.fromkeys(name for name in project.environment if name.startswith("KAFKA_TENANCY_"))

    project.up(env=unset | {"KAFKA_TENANCY_SSL_KEY_PASSWORD": PASSWORD})

    live = broker.admin.snapshot()
    assert Acl(f"User:{subject}", "WRITE", "TOPIC", "shop.orders") in live.acls
    assert live.quotas[entity(user=subject)] == {"producer_byte_rate": 5e6}
    assert live.quotas.keys() == {entity(user=subject), entity(user=deployer), entity(user=DEFAULT)}
    assert live.users == {}
    settings = project.outputs()["applications"]["shop/app"]["librdkafka"]
    assert produce_with_certificate(broker, "app", settings) is None
    assert produce_with_certificate(broker, "other", settings) == KafkaError.TOPIC_AUTHORIZATION_FAILED
    assert read_records(broker, ["shop.orders"]) == {"shop.orders": [b"app"]}


def ending(connection):
    started = time.monotonic()
    with pytest.raises(TenancyError) as raised:
        Session(connection)
    return str(raised.value), time.monotonic() - started


def bad_logins(broker, stranger):
    login, oauth = broker.connection, partial(broker.connection, "oauth")
    certificate, key = stranger.issue("deployer")
    password = "refused the .* login of .*Set KAFKA_TENANCY_SASL_PASSWORD"
    untrusted = "The certificate of 127.0.0.1:\\d+ is not trusted. Set ssl_ca_file"
    unwelcome = "wants a client certificate that it trusts. Set ssl_certificate_file"
    return [
        (login("scram-512", sasl_password="wrong-secret"), password),
        (login("plain", sasl_password="wrong-secret"), password),
        (oauth(sasl_password="wrong-secret"), "gave no token .*401.*KAFKA_TENANCY_SASL_PASSWORD"),
        (oauth(oauth_scope="other"), "refused the token of 'oauth-deployer' .*invalid_token.*Check oauth_scope"),
        (login("tls", ssl_ca_file=stranger.file), untrusted),
        (login("tls", ssl_ca_file=None), untrusted),
        (
            login("tls", bootstrap_servers=broker.address("TLS").replace("127.0.0.1", "localhost")),
            "The certificate of localhost:\\d+ is not trusted.* a host name that the certificate has",
        ),
        (login("tls", bootstrap_servers=broker.address("MUTUAL")), unwelcome),
        (login("mutual-tls", ssl_certificate_file=certificate, ssl_key_file=key), unwelcome),
        (
            login("plain", security_protocol="SASL_PLAINTEXT", bootstrap_servers=broker.bootstrap_servers),
            "does not offer PLAIN. Set sasl_mechanism to one of: SCRAM-SHA-",
        ),
    ]


def wrong_protocols(broker):
    listeners = {"PLAINTEXT": "OPEN", "SSL": "TLS", "SASL_PLAINTEXT": "CLIENT", "SASL_SSL": "LOGIN"}
    scram = broker.connection("scram-512")
    for ours, theirs in itertools.permutations(listeners, 2):
        # Where both TLS and the login differ, TLS shows first.
        advice = theirs if ours.endswith("SSL") == theirs.endswith("SSL") else "\\w*" + theirs.removeprefix("SASL_")
        connection = replace(scram, security_protocol=ours, bootstrap_servers=broker.address(listeners[theirs]))
        yield connection, f"set security_protocol to {advice}\\.$"


def unreachable(broker, closed, silent, gateway):
    def at(server, login):
        return broker.connection(login, bootstrap_servers=f"127.0.0.1:{server.getsockname()[1]}")

    return [
        (at(closed, "plaintext"), "Could not reach .*Connection refused.*Check bootstrap_servers"),
        (at(silent, "plaintext"), "Could not reach .*no answer.*Check bootstrap_servers"),
        (at(silent, "tls"), "Could not reach .*no answer.*Check bootstrap_servers"),
        (
            connection_to(broker, gateway.variables),
            f"answers, but broker 1 cannot be reached .*:{closed.getsockname()[1]} .*advertised.listeners",
        ),
    ]


def test_each_failure_to_connect_ends_soon_with_its_cause_and_its_fix(broker, tmp_path):
    """All at once, since many of them wait for a deadline."""
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        with Gateway(broker, advertises=closed.getsockname()[1]) as gateway:
            cases = [
                *bad_logins(broker, Authority(tmp_path / "stranger")),
                *wrong_protocols(broker),
                *unreachable(broker, closed, silent, gateway),
            ]
            with ThreadPoolExecutor(len(cases)) as pool:
                endings = list(pool.map(ending, (connection for connection, _ in cases)))

    pairs = zip((expected for _, expected in cases), endings, strict=True)
    assert [(expected, text) for expected, (text, _) in pairs if not re.search(expected, text)] == []
    assert [text for text, seconds in endings if seconds > 30 or "\n" in text or "wrong-secret" in text] == []
