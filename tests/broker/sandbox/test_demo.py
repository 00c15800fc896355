"""`kafka-tenancy demo`, run as a user runs it."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from kafka_tenancy.sandbox import Sandbox
from support.waiting import eventually

COMMAND = [Path(sys.executable).with_name("kafka-tenancy"), "demo"]
ROW = r"^  (\S+) +(\S+) +(produce|consume) +([\d.]+) MB/s +([\d.]+) MB/s$"
CLIENTS = {
    ("team-a", "COSTCENTER-1"): 10,
    ("team-b", "COSTCENTER-2"): 6,
    ("team-c", "COSTCENTER-3"): 4,
    ("unlabelled", "rdkafka"): 1,
}


def servers_in(folder):
    return [each for each in psutil.process_iter(["cmdline"]) if str(folder) in " ".join(each.info["cmdline"] or [])]


def test_demo_measures_and_leaves_nothing(tmp_path):
    # Left over from work on a real cluster. Each would fail the demo if it got through.
    leftovers = {"KAFKA_TENANCY_SECURITY_PROTOCOL": "SSL", "PULUMI_PYTHON_CMD": "false", "PULUMI_STACK": "prod"}
    variables = {**os.environ, **leftovers, "TMPDIR": str(tmp_path)}

    demo = subprocess.run(COMMAND, cwd=tmp_path, env=variables, capture_output=True, text=True)

    assert demo.returncode == 0, demo.stderr
    rows = re.findall(ROW, demo.stdout, re.MULTILINE)
    assert {(name, client_id, direction): float(declared) for name, client_id, direction, declared, _ in rows} == {
        (*client, direction): rate for client, rate in CLIENTS.items() for direction in ("produce", "consume")
    }
    assert [float(row[4]) for row in rows] == pytest.approx([float(row[3]) for row in rows], rel=0.2), demo.stdout
    assert "team-b/scoring reads team-a.orders: allowed" in demo.stdout
    assert "team-c/tracker reads team-a.orders: denied (TOPIC_AUTHORIZATION_FAILED)" in demo.stdout
    assert "team-a.warehouse.archive as client id COSTCENTER-1" in demo.stdout
    assert "its own client id is rejected" in demo.stdout
    assert "<th scope=row>rdkafka<td>" in (tmp_path / "demo-report.html").read_text()
    assert servers_in(tmp_path) == []
    assert list(tmp_path.glob("kafka-tenancy-demo-*")) == []


@pytest.mark.long
def test_terminated_demo_leaves_nothing(tmp_path):
    def brokers():
        return [broker for folder in tmp_path.glob("*/cluster") for broker in Sandbox(folder).running_brokers]

    with subprocess.Popen(COMMAND, env={**os.environ, "TMPDIR": str(tmp_path)}) as demo:
        try:
            eventually(brokers, seconds=300)
        finally:
            demo.send_signal(signal.SIGTERM)

    assert demo.returncode != 0
    assert servers_in(tmp_path) == []
    assert list(tmp_path.glob("kafka-tenancy-demo-*")) == []
