"""The backlog's arithmetic, and what a forecast does when Prometheus is of no help. Servers are on loopback."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kafka_tenancy.changes.preview import Preview
from kafka_tenancy.costs.forecast import forecast_for
from kafka_tenancy.costs.forecast.backlog import merged, spells
from kafka_tenancy.costs.metrics.login import TOKEN
from kafka_tenancy.costs.metrics.prometheus import URL
from kafka_tenancy.model.quotas import CONSUME, DEFAULT, MUTATION, PRODUCE, Entity
from kafka_tenancy.sandbox.ports import free_ports
from support.forecasts import forecast, sides_of
from support.plans import write_catalog

SHOP, LANE = Entity(client_id="shop"), Entity(client_id=DEFAULT)
LOWER = sides_of({SHOP: {PRODUCE: 2000}}, {SHOP: {PRODUCE: 1000}})
EMPTY = b'{"data": {"result": []}}'


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ({0: 10, 10: 10, 20: 3}, []),
        ({0: 0, 10: 20, 20: 0, 30: 0}, [(0, 20)]),
        ({0: 5, 10: 20, 20: 5, 30: 5, 40: 5}, [(0, 30)]),
        ({0: 0, 10: 15, 20: 0, 30: 0, 40: 15, 50: 0}, [(0, 15), (30, 45)]),
        ({0: 0, 10: 0, 20: 40}, [(10, 50)]),
        ({0: 0, 10: 20, 5000: 20, 5010: 0}, [(0, 20), (4990, 5010)]),
        ({10: 20}, [(0, 20)]),
        ({}, []),
    ],
)
def test_throttling_lasts_until_the_backlog_is_gone(rates, expected):
    assert list(spells(rates, 10)) == expected


def test_time_on_several_brokers_counts_once():
    assert merged([(5, 20), (0, 10), (6, 7), (30, 40)]) == [(0, 20), (30, 40)]


@contextmanager
def server(status=200, body=EMPTY, pause=0):
    """Yields the address, and the login of each request."""
    logins, done = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            if not done.wait(pause):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", logins
        done.set()
        running.shutdown()


def reason(url, sides=LOWER, **options):
    in_use, [entry] = forecast(sides, url, **options)
    assert not in_use
    return entry.reason


@pytest.mark.parametrize(
    "after",
    [
        {SHOP: {PRODUCE: 3000}, LANE: {PRODUCE: 100}},
        {SHOP: {PRODUCE: 2000}},
        {SHOP: {PRODUCE: 2000, CONSUME: 10**12}, LANE: {PRODUCE: 100}},
        {SHOP: {PRODUCE: 2000}, LANE: {PRODUCE: 100}, Entity(client_id="new"): {PRODUCE: 500}},
    ],
)
def test_nothing_is_asked_when_nothing_is_lowered(after):
    with server() as (url, logins):
        assert forecast(sides_of({SHOP: {PRODUCE: 2000}, LANE: {PRODUCE: 100}}, after), url) == ([], [])
    assert not logins


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (403, b"private", "HTTP 403"),
        (500, b"private", "HTTP 500"),
        (200, b"private", "not its API"),
        (200, b'{"data": {"result": []}, "warnings": ["private"]}', "partial answer"),
        (200, EMPTY, "no broker reported"),
    ],
)
def test_a_bad_answer_leaves_doubt_and_is_not_published(status, body, words):
    with server(status, body) as (url, _):
        told = reason(url)
    assert words in told
    assert "private" not in told
    assert "127.0.0.1" not in told


def test_a_prometheus_that_is_missing_down_or_slow_leaves_doubt():
    assert "there is no Prometheus" in reason(None)
    assert "malformed" in reason("prometheus")
    assert "no Prometheus answers" in reason(f"http://127.0.0.1:{next(free_ports())}")
    with server(pause=30) as (url, _):
        began = time.monotonic()
        assert "more than 0.2 s" in reason(url, seconds=0.2)
        assert time.monotonic() - began < 5


def test_buckets_that_merge_and_other_kinds_of_quota_are_in_doubt_too():
    alone = {Entity("app"): {PRODUCE: 1000}}
    assert "no Prometheus" in reason(None, sides_of(alone | {Entity("app", "id"): {PRODUCE: 1000}}, alone))
    assert "no forecast" in reason(None, sides_of({SHOP: {MUTATION: 5}}, {SHOP: {MUTATION: 1}}))


def test_the_login_goes_only_to_the_address_in_the_variable(tmp_path, monkeypatch):
    preview = Preview(stack="prod", status="changes")
    with server(401) as (in_file, at_file), server() as (in_variable, at_variable):
        write_catalog(tmp_path, f"prometheus: {{url: '{in_file}'}}")
        monkeypatch.setenv(TOKEN, "secret")
        monkeypatch.setenv(URL, "")
        assert URL in forecast_for(tmp_path, "prod")(preview, LOWER).use_unknown[0].reason
        monkeypatch.setenv(URL, in_variable)
        forecast_for(tmp_path, "prod")(preview, LOWER)
    assert (at_file, set(at_variable)) == ([None], {"Bearer secret"})
