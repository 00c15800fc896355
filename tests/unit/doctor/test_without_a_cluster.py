"""The steps that need no broker still run when the cluster is out of reach, and none waits for long."""

import json
import socket
import threading
import time

import pytest

from kafka_tenancy.cluster.connection import reaching
from support.commands import run_command
from support.doctor import doctor, files
from support.fronts import Front
from support.project import Project

SERVERS = "KAFKA_TENANCY_BOOTSTRAP_SERVERS"


def pulumi_that_says(folder, text):
    (folder / "pulumi").write_text(f"#!/bin/sh\necho {text}\n")
    (folder / "pulumi").chmod(0o755)


@pytest.fixture
def project(tmp_path):
    """Its cluster's port is closed."""
    pulumi_that_says(tmp_path, "v3.200.0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {"PATH": str(tmp_path), SERVERS: f"127.0.0.1:{closed.getsockname()[1]}"}
        yield Project(tmp_path, variables).with_catalog(files({"applications": {}}))


def test_a_closed_port_is_one_finding_and_hides_no_other(project, tmp_path):
    project.with_catalog(files({"spread": 9, "applications": {}}))
    (tmp_path / "pulumi").unlink()
    started = time.monotonic()

    report = doctor(project)

    assert time.monotonic() - started < 3
    assert (report.status, report.faults) == (1, {"catalog": "error", "tcp": "error", "pulumi": "error"})
    assert report.says("tcp").startswith("Nothing listens at 127.0.0.1:")
    assert "not on PATH" in report.says("pulumi")
    assert {"login", "apply-permissions", "ledger"} <= report.skipped
    assert report.findings[0].keys() == {"file", "line", "rule", "message", "severity"}


def test_a_name_that_does_not_resolve(project):
    # No resolver is asked about a label this long.
    report = doctor(project, env={SERVERS: "k" * 64 + ":9092"})
    assert report.faults == {"name": "error"}
    assert "does not resolve" in report.says("name")


def test_a_name_server_that_hangs_is_given_up(project, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(reaching, "STEP_SECONDS", -1.9)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait() and [])
    report = doctor(project)
    released.set()
    assert report.says("name").startswith("No name server answers for 127.0.0.1.")


def test_a_port_that_is_silent_to_tls(project, monkeypatch):
    monkeypatch.setattr(reaching, "STEP_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        variables = {SERVERS: f"127.0.0.1:{silent.getsockname()[1]}", "KAFKA_TENANCY_SECURITY_PROTOCOL": "SSL"}
        assert doctor(project, env=variables).faults == {"tls": "error"}


@pytest.mark.parametrize(
    ("variables", "text"),
    [
        ({"SECURITY_PROTOCOL": "SASL_SSL", "SASL_MECHANISM": "PLAIN"}, "This command reads no Pulumi secret."),
        ({"SECURITY_PROTOCOL": "SSL", "SSL_CA_FILE": "absent.pem"}, "Could not load ssl_ca_file"),
        ({"BOOTSTRAP_SERVERS": "127.0.0.1:99999"}, "Give host:port"),
    ],
)
def test_settings_that_cannot_work(project, variables, text):
    report = doctor(project, env={f"KAFKA_TENANCY_{key}": value for key, value in variables.items()})
    assert text in report.says("settings")


@pytest.mark.parametrize(("said", "text"), [("v3.99.1", "is 3.99.1, older than"), ("what", "tells no version")])
def test_a_pulumi_that_is_too_old_or_broken(project, tmp_path, said, text):
    assert doctor(project).detail("pulumi") == "3.200.0"
    pulumi_that_says(tmp_path, said)
    assert text in doctor(project).says("pulumi")


def test_a_prometheus_that_is_down_or_wants_a_login(project):
    with Front() as front:
        project.with_catalog(files({"applications": {}}, prometheus={"url": front.url}))
        assert doctor(project).says("prometheus").startswith("No Prometheus answers")
        front.open().login = "Bearer right"
        report = doctor(project)
        assert report.faults["prometheus"] == "warning"
        assert "HTTP 401" in report.says("prometheus")


def test_a_prometheus_whose_quota_metrics_name_no_client(project):
    one = {"data": {"result": [{"metric": {"app": "shop"}, "value": [0, "1"]}]}}
    with Front().open() as front:
        front.intercept = lambda *_: (200, json.dumps(one).encode())
        project.with_catalog(files({"applications": {}}, prometheus={"url": front.url}))
        assert "have the label app" in doctor(project).says("prometheus")


def test_a_secret_store_that_is_down(project):
    project.with_catalog(files({"applications": {}}, secrets={"store": "vault"}))
    with Front() as front:
        report = doctor(project, env={"VAULT_ADDR": front.url, "VAULT_TOKEN": "s3cret"})
    assert report.faults == {"tcp": "error", "secret-store": "error"}
    assert report.says("secret-store").startswith("Could not reach Vault")
    assert "s3cret" not in str(report)


def test_the_text_has_each_step_then_each_finding(project):
    lines = run_command(project, "doctor", "--env", "dev").stdout.splitlines()
    assert [line.split()[:2] for line in lines[2:5]] == [["ok", "name"], ["error", "tcp"], ["skipped", "tls"]]
    assert lines[-3].startswith("environments/dev.yaml:2: tcp: Nothing listens")
    assert lines[-1] == "1 error."


def test_a_step_that_crashes_hides_no_other(project, monkeypatch):
    monkeypatch.setattr("kafka_tenancy.doctor.surroundings.address_of", lambda _: {}["s3cret"])
    report = doctor(project)
    assert report.says("prometheus").startswith("This step failed with KeyError.")
    assert report.steps["pulumi"]["status"] == "ok"
