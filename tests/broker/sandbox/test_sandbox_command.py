"""`kafka-tenancy sandbox`, run as a user runs it."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from kafka_tenancy.sandbox import Sandbox
from kafka_tenancy.sandbox.jars import Distribution
from support.waiting import eventually
from support.workers import worker_file

COMMAND = [Path(sys.executable).with_name("kafka-tenancy"), "sandbox"]


class Shell:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.variables = {**os.environ, "KAFKA_TENANCY_SANDBOX_DIR": str(folder)}

    def __call__(self, *arguments: str, status: int = 0) -> str:
        result = subprocess.run([*COMMAND, *arguments], env=self.variables, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + (result.stderr if status else "")

    def status(self) -> dict:
        return json.loads(self("status", "--format", "json"))

    def sandbox(self) -> Sandbox:
        return Sandbox(self.folder / "cluster")

    def after_eval(self, script: str) -> str:
        command = ["/bin/sh", "-ec", f'eval "$("$0" sandbox env)"; {script}', COMMAND[0]]
        return subprocess.check_output(command, env=self.variables, text=True)


@pytest.fixture
def shell(tmp_path):
    shell = Shell(tmp_path / "user's state")
    yield shell
    shell("down")


def gone(pid: int) -> bool:
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_up_env_and_down(shell):
    assert "sandbox up" in shell("env", status=1)
    assert "is running: Kafka" in shell("up")
    assert "already running" in shell("up")
    assert "sandbox down" in shell("up", "--brokers", "3", status=1)
    status = shell.status()

    printed = shell.after_eval('echo "$KAFKA_TENANCY_BOOTSTRAP_SERVERS"; pulumi whoami --verbose')
    assert printed.startswith(status["bootstrap_servers"])
    assert f"file://{shell.folder}" in printed
    assert json.loads(shell("env", "--format", "json"))["KAFKA_TENANCY_SASL_USERNAME"] == "admin"

    assert "stopped" in shell("down")
    assert gone(status["brokers"][0]["pid"])
    assert "not running" in shell("down")
    assert "not running" in shell("status", status=1)
    assert "sandbox up" in shell("env", status=1)


@pytest.mark.long
def test_down_stops_connect_workers(shell, tmp_path):
    shell("up")
    sandbox = shell.sandbox()
    shell.variables["WORKER_PASSWORD"] = sandbox.state.admin_password

    printed = shell("connect", str(worker_file(tmp_path, sandbox.bootstrap_servers)))

    (worker,) = shell.status()["connect_workers"]
    assert worker["url"] in printed
    shell("down")
    assert gone(worker["pid"])


@pytest.mark.long
def test_up_restarts_a_broker_that_died(shell):
    shell("up", "--brokers", "3")
    shell.sandbox().stop_broker(2, kill=True)
    assert "Broker 2 has stopped" in shell("status")

    shell("up")

    assert [broker["running"] for broker in shell.status()["brokers"]] == [True] * 3


@pytest.mark.long
def test_up_after_a_reboot_starts_afresh(shell):
    shell("up")
    before = shell.sandbox()
    before.run_tool("TopicCommand", "--create", "--topic", "orders")
    before.stop_broker(1, kill=True)

    assert "is running: Kafka" in shell("up")
    assert "orders" not in shell.sandbox().run_tool("TopicCommand", "--list")


@pytest.mark.long
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_up_leaves_no_broker(shell, interruption):
    # A shell that runs these tests in the background has them ignore SIGINT, which a child inherits.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*COMMAND, "up"], env=shell.variables) as command:
        eventually(lambda: shell.sandbox().running_brokers, seconds=300)
        pid = shell.sandbox().state.brokers[1].pid
        command.send_signal(interruption)

    assert command.returncode != 0
    assert gone(pid)


@pytest.mark.long
@pytest.mark.parametrize("version", ["3.6.0", "4.4.0"])
def test_other_kafka_versions(shell, version):
    assert f"Kafka {version}" in shell("up", "--kafka-version", version)
    assert f"Kafka version: {version}" in shell.sandbox().folder.log("broker-1").read_text()


@pytest.mark.long
def test_kafka_home_needs_no_download(shell, tmp_path):
    release = Distribution("3.6.0")
    shutil.copytree(release.jars("broker"), tmp_path / "kafka/libs")
    shell.variables |= {
        "KAFKA_HOME": str(tmp_path / "kafka"),
        "KAFKA_TENANCY_KAFKA_VERSION": "",
        "KAFKA_TENANCY_CACHE_DIR": str(tmp_path / "cache"),
    }

    assert "Kafka 3.6.0" in shell("up")
    assert not list(tmp_path.glob("cache/kafka-*"))


@pytest.mark.long
def test_machine_without_java_maven_or_pulumi(shell, tmp_path):
    path = tmp_path / "bin"
    path.mkdir()
    # Maven's launcher is a shell script that needs these.
    for name in ("sh", "bash", "uname", "dirname", "ls", "expr", "tr", "cat"):
        (path / name).symlink_to(shutil.which(name))
    shell.variables |= {
        "PATH": str(path),
        "JAVA_HOME": "",
        "KAFKA_HOME": "",
        "KAFKA_TENANCY_CACHE_DIR": str(tmp_path / "cache"),
        "MAVEN_OPTS": f"-Dmaven.repo.local={tmp_path / 'repository'}",
    }

    shell("up")

    broker = psutil.Process(shell.status()["brokers"][0]["pid"])
    assert Path(broker.exe()).is_relative_to(tmp_path / "cache")
    assert shell.after_eval("pulumi version").lstrip("v").startswith("3.")
    assert shell.after_eval("command -v python python3 || true") == ""
