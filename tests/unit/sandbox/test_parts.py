"""The sandbox's guards, which need no broker."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.sandbox import Sandbox, tools
from kafka_tenancy.sandbox.cache import cached
from kafka_tenancy.sandbox.folder import SandboxFolder
from kafka_tenancy.sandbox.jars import DEFAULT_VERSION, Distribution
from kafka_tenancy.sandbox.processes import Server
from kafka_tenancy.sandbox.state import SandboxState


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("KAFKA_TENANCY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("KAFKA_TENANCY_KAFKA_VERSION", raising=False)
    monkeypatch.delenv("KAFKA_HOME", raising=False)


def test_a_chosen_pulumi_goes_before_the_one_on_path(tmp_path, monkeypatch):
    for name in ("usual", "chosen"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "pulumi").touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'usual'}:{tmp_path / 'chosen'}")
    monkeypatch.setenv("KAFKA_TENANCY_PULUMI", str(tmp_path / "chosen/pulumi"))

    assert tools.pulumi() == tmp_path / "chosen/pulumi"


@pytest.mark.parametrize("path", ["", "absent/pulumi", "pulumi-3"])
def test_a_chosen_pulumi_that_is_none_is_refused(tmp_path, monkeypatch, path):
    (tmp_path / "pulumi-3").touch(0o755)
    monkeypatch.setenv("KAFKA_TENANCY_PULUMI", str(tmp_path / path))

    with pytest.raises(TenancyError, match=r"KAFKA_TENANCY_PULUMI is .* not a program called pulumi"):
        tools.pulumi()


def test_interrupted_install_is_redone_from_nothing():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("tool", "Installing", interrupted)
    folder = cached("tool", "Installing", lambda folder: (folder / "whole").touch())

    assert {file.name for file in folder.iterdir()} == {"whole", ".complete"}


def test_simultaneous_installs_run_once():
    installs = []

    def install(folder):
        installs.append(folder)
        subprocess.run([sys.executable, "-c", ""], check=True)

    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: cached("tool", "Installing", install), range(4)))

    assert installs == list(folders)


@pytest.mark.parametrize(("version", "accepted"), [("1.8", False), ("11", False), ("17", True), ("21", True)])
def test_java_on_path_counts_from_17(tmp_path, monkeypatch, version, accepted):
    java = tmp_path / "java"
    java.write_text(f"#!/bin/sh\necho ' java.home = /jdk\n java.specification.version = {version}' >&2\n")
    java.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    installed = cached("java", "Installing", lambda _: None)

    assert str(tools.java_home()) == ("/jdk" if accepted else str(installed / "lib/jvm"))


def test_version_comes_from_the_argument_then_the_variable_then_kafka_home(tmp_path, monkeypatch):
    assert Distribution.choose() == Distribution(DEFAULT_VERSION)
    (tmp_path / "libs").mkdir()
    (tmp_path / "libs/kafka_2.13-3.9.1.jar").touch()
    monkeypatch.setenv("KAFKA_HOME", str(tmp_path))
    assert Distribution.choose() == Distribution("3.9.1", str(tmp_path))
    monkeypatch.setenv("KAFKA_TENANCY_KAFKA_VERSION", "4.0.0")
    assert Distribution.choose() == Distribution("4.0.0")
    assert Distribution.choose("4.1.0") == Distribution("4.1.0")


@pytest.mark.parametrize("version", ["3.5.2", "4", "latest"])
def test_unusable_version_is_refused(version):
    with pytest.raises(TenancyError, match=r"from 3\.6\.0 on"):
        Distribution.choose(version)


def test_kafka_home_without_kafka_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("KAFKA_HOME", str(tmp_path))
    with pytest.raises(TenancyError, match=r"KAFKA_HOME .* has no libs"):
        Distribution.choose()


def test_process_that_took_over_a_pid_is_left_alone(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as other:
        stale = Server("Broker 1", other.pid, "-Dsandbox.process=before-the-reboot", "")
        SandboxState(distribution=Distribution(DEFAULT_VERSION), ports={1: {}}, brokers={1: stale}).save(tmp_path)
        sandbox = Sandbox(tmp_path)

        assert sandbox.running_brokers == []
        sandbox.stop()
        assert other.poll() is None


def test_folder_with_other_files_is_not_cleared(tmp_path):
    (tmp_path / "data").mkdir()
    with pytest.raises(TenancyError, match="Choose an empty folder"):
        SandboxFolder(tmp_path).prepare(SandboxState(distribution=Distribution(DEFAULT_VERSION), ports={}))
    assert [file.name for file in tmp_path.iterdir()] == ["data"]
