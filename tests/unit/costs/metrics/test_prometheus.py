"""Logins and bad answers, from a server that stands where a proxy in front of Prometheus would."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kafka_tenancy.cli.main import main
from kafka_tenancy.costs.metrics.login import HEADERS, PASSWORD, TOKEN, USERNAME
from kafka_tenancy.costs.metrics.prometheus import URL, Prometheus, address_of
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.errors import TenancyError
from support.plans import plan_of, write_catalog

EMPTY = b'{"data": {"result": []}}'
ANSWERS = {
    "fine": (200, EMPTY),
    "moved": (302, b""),
    "locked": (401, b"Unauthorized"),
    "page": (200, b"<html>Sign in</html>"),
    "partial": (200, b'{"data": {"result": []}, "warnings": ["one store is down"]}'),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.logins.append(self.headers["Authorization"])
        status, body = ANSWERS[self.path.split("/")[1]]
        self.send_response(status)
        self.send_header("Location", "/fine/")
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def ask():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.logins = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def ask(path, variables):
            Prometheus(f"http://127.0.0.1:{server.server_port}/{path}/", variables).over("up", Period.last("1h"))
            return server.logins

        yield ask
        server.shutdown()


def test_a_login_is_sent_and_does_not_follow_a_redirect(ask):
    ask("fine", {USERNAME: "ann", PASSWORD: "é", TOKEN: ""})
    assert ask("moved", {TOKEN: "abc\n"}) == ["Basic YW5uOsOp", "Bearer abc", None]


@pytest.mark.parametrize(
    ("path", "cause"), [("locked", TOKEN), ("page", "not Prometheus"), ("partial", "one store is down")]
)
def test_a_bad_answer_is_an_error_with_its_cause(ask, path, cause):
    with pytest.raises(TenancyError, match=cause):
        ask(path, {})


@pytest.mark.parametrize(
    ("url", "variables"),
    [
        ("http://ann:secret@127.0.0.1", {}),
        ("127.0.0.1:9090", {}),
        ("http://[", {}),
        ("http://127.0.0.1", {TOKEN: "secret\nx"}),
        ("http://127.0.0.1", {HEADERS: "X-Key: a\nsecret"}),
        ("http://127.0.0.1", {HEADERS: "X-Key: secret é"}),
    ],
)
def test_a_bad_address_or_token_is_refused_without_its_secret(url, variables):
    with pytest.raises(TenancyError) as refusal:
        Prometheus(url, variables)
    assert "secret" not in str(refusal.value)


def test_the_flag_wins_over_the_variable_and_that_over_the_file(tmp_path, monkeypatch):
    environment = plan_of(write_catalog(tmp_path, "prometheus: {url: 'https://file.example'}")).environment
    monkeypatch.setenv(URL, "")
    assert address_of(environment) == "https://file.example"
    monkeypatch.setenv(URL, "variable")
    assert (address_of(environment), address_of(environment, "flag")) == ("variable", "flag")


@pytest.mark.parametrize(
    ("last", "status", "cause"), [("7d", 1, "prometheus.url"), ("7", 2, "like 7d"), ("forever", 2, "400d")]
)
def test_what_usage_lacks_is_named(tmp_path, monkeypatch, capsys, last, status, cause):
    monkeypatch.delenv(URL, raising=False)
    assert main(["usage", "--env=prod", f"--last={last}", "-C", str(write_catalog(tmp_path))]) == status
    assert cause in capsys.readouterr().err


def test_msk_gets_its_own_names_and_no_exporter_rules(tmp_path, capsys):
    assert main(["monitoring", "exporter", "--names=msk"]) == 2
    assert "open monitoring" in capsys.readouterr().err
    assert main(["monitoring", "--names=msk", "--output", str(tmp_path)]) == 0
    assert {file.name for file in tmp_path.iterdir()} == {"alerts.yaml", "alert-tests.yaml", "dashboard.json"}
    assert "kafka_server_Produce_byte_rate" in (tmp_path / "dashboard.json").read_text()


def test_monitoring_prints_a_file_and_never_replaces_an_edited_one(tmp_path, capsys):
    assert main(["monitoring", "alerts"]) == 0
    edited = capsys.readouterr().out.replace("15m", "5m")
    assert "KafkaClientThrottled" in edited
    (tmp_path / "alerts.yaml").write_text(edited)
    assert main(["monitoring", "--output", str(tmp_path)]) == 1
    assert [file.read_text() for file in tmp_path.iterdir()] == [edited]
