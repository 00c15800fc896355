"""Workers that are away or misplaced, and what is repeated of a worker's words. The servers here are scripted."""

import json
import socket
import ssl
import threading
import time
from contextlib import ExitStack

import msgspec
import pytest
import trustme

from kafka_tenancy.clients.connect_api import ConfigInfo
from kafka_tenancy.clients.connect_validation import validation_of
from kafka_tenancy.deployment import workers
from kafka_tenancy.deployment.workers import Workers, login_for
from support.fronts import Front


def idle_worker(_method, path):
    return 200, json.dumps({"kafka_cluster_id": "ours"} if path == "/" else {}).encode()


@pytest.fixture
def front():
    with Front() as server:
        server.intercept = idle_worker
        yield server


def view_of(url, cluster_id="ours"):
    found = Workers(cluster_id)
    found.allow({url: "shop"})
    return found.views([url])[url]


def test_an_address_that_was_not_allowed_gets_no_request(front):
    assert "not in `connect_urls`" in Workers("ours").views([front.open().url])[front.url].problem
    assert front.requests == []


def test_a_worker_of_another_kafka_cluster_is_not_used(front):
    assert view_of(front.open().url).problem == ""
    assert "on another Kafka cluster" in view_of(front.url, "theirs").problem


@pytest.mark.parametrize("answer", [(200, b"<html>"), (200, b"[]"), (200, b""), (404, b""), (503, b"<html>")])
def test_an_answer_that_is_not_connects_is_never_read_as_no_connectors(front, answer):
    front.intercept = lambda method, path: idle_worker(method, path) if path == "/" else answer
    view = view_of(front.open().url)
    assert (bool(view.problem), view.is_lasting) == (True, False)


def test_neither_a_redirect_nor_a_proxy_gets_the_login(front, monkeypatch):
    with Front() as elsewhere:
        front.redirect = elsewhere.open().url
        for name, value in {"KAFKA_TENANCY_CONNECT_PASSWORD": "pass", "http_proxy": elsewhere.url}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("no_proxy", "")
        assert "No redirect is followed" in view_of(front.open().url).problem
        assert (front.requests, elsewhere.requests) == ([("GET", "/", "Basic OnBhc3M=")], [])


def test_silent_workers_are_waited_for_together_and_once(monkeypatch):
    monkeypatch.setattr(workers, "READ_SECONDS", 0.5)
    with ExitStack() as stack:
        fronts = [stack.enter_context(Front()).open() for _ in range(10)]
        for each in fronts:
            each.hangs = True
        found, urls, start = Workers("ours"), {each.url: "shop" for each in fronts}, time.monotonic()
        found.allow(urls)
        found.views(urls)
        found.forget_answers(urls)
        assert all("timed out" in view.problem for view in found.views(urls).values())
        assert time.monotonic() - start < 3
        assert [len(each.requests) for each in fronts] == [1] * 10


def test_https_needs_a_ca_that_is_trusted(front, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    front.socket = context.wrap_socket(front.socket, server_side=True)
    url = front.open().url.replace("http", "https")
    untrusted = view_of(url)
    assert ("certificate" in untrusted.problem, untrusted.is_lasting) == (True, True)
    monkeypatch.setenv("KAFKA_TENANCY_CONNECT_CA_FILE", str(tmp_path / "ca.pem"))
    assert view_of(url).problem == ""


def test_a_tenants_own_login_wins():
    names = {"USERNAME": "all", "PASSWORD": "1", "USERNAME_TEAM_A": "a", "PASSWORD_TEAM_A": "2"}
    variables = {f"KAFKA_TENANCY_CONNECT_{name}": value for name, value in names.items()}
    logins = (login_for(tenant, variables) for tenant in ("team-a", "team-b"))
    assert [(each.username, each.password) for each in logins] == [("a", "2"), ("all", "1")]


def test_a_complaint_about_one_key_does_not_quote_what_another_refers_to():
    answer = [
        {"value": {"name": "url", "value": "db/hunter2"}},
        {"value": {"name": "table", "value": "t", "errors": ["No table t in\ndb/hunter2."]}},
    ]
    found = validation_of(msgspec.convert(answer, list[ConfigInfo]), {"url": "${env:TENANCY_URL}", "table": "t"})
    assert found.errors == ("table: No table t in [hidden]",)


def test_a_worker_that_trickles_its_answer_is_given_up(monkeypatch):
    monkeypatch.setattr(workers, "READ_SECONDS", 0.3)
    done = threading.Event()

    def trickle(server):
        with server.accept()[0] as client:
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
            while not done.wait(0.05):
                client.sendall(b" ")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, args=[server], daemon=True).start()
        problem = view_of(f"http://127.0.0.1:{server.getsockname()[1]}").problem
        done.set()
    assert "does not finish its answer" in problem
