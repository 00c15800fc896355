"""A project in a monorepo, from `init` to drift, on a runner that has only the repo and the registries."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.catalogs import ROOT
from support.git import commit, git
from support.github import Comments
from support.gitlab import GitLab
from support.runners import GitHubRunner, GitLabRunner
from support.values import Acl

pytestmark = pytest.mark.long


def init_from_a_copy_that_is_then_deleted(scratch, folder, ci):
    source, installed = scratch / "source", scratch / "installed"
    for name in ("provider", "schemas"):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    options = ["--quiet", "--no-deps", "--no-compile", "--target", installed]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    shutil.rmtree(source)
    command = [installed / "bin/kafka-tenancy", "init", folder, "--ci", ci, "--envs", "dev"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(installed)}, check=True)
    shutil.rmtree(installed)


def connect(kafka, folder, runner, backend):
    """What the README tells the user to do."""
    settings, file = kafka.client_settings(), folder / "environments/dev.yaml"
    environment = yaml.safe_load(file.read_text())
    for key in ("bootstrap.servers", "security.protocol", "sasl.mechanism"):
        environment["cluster"][key.replace(".", "_")] = settings[key]
    file.write_text(yaml.safe_dump(environment))
    kafka.admin.set_password("reader", "re$ads")
    operations, resources = ("DESCRIBE", "DESCRIBE_CONFIGS"), (("CLUSTER", "kafka-cluster"), ("TOPIC", "*"))
    kafka.admin.create_acls(
        Acl("User:reader", "READ", "TOPIC", "_kafka_tenancy"),
        *(Acl("User:reader", operation, *resource) for operation in operations for resource in resources),
    )
    backend.mkdir()
    state = {"PULUMI_BACKEND_URL": backend.as_uri(), "PULUMI_CONFIG_PASSPHRASE": "test-only"}
    variables = kafka.environment() | state | {"HOME": str(backend)}
    subprocess.run(["pulumi", "stack", "init", "dev"], cwd=folder, env=variables, check=True)
    runner.secrets["teams-kafka-dev-read-only"] = {"KAFKA_READER_USERNAME": "reader", "KAFKA_READER_PASSWORD": "re$ads"}
    runner.secrets["teams-kafka-dev"] = state | {
        "KAFKA_DEPLOYER_USERNAME": settings["sasl.username"],
        "KAFKA_DEPLOYER_PASSWORD": settings["sasl.password"],
        "KAFKA_PASSWORD_SEED": variables["KAFKA_TENANCY_PASSWORD_SEED"],
    }


@pytest.mark.parametrize(("ci", "kind", "host"), [("github", GitHubRunner, Comments), ("gitlab", GitLabRunner, GitLab)])
def test_a_change_is_opened_commented_on_merged_deployed_and_watched(kafka, tmp_path, ci, kind, host):
    repo, folder = tmp_path / "repo", tmp_path / "repo/teams/kafka"
    git(tmp_path, "init", repo)
    (repo / "uv.lock").touch()
    init_from_a_copy_that_is_then_deleted(tmp_path, folder, ci)
    runner = kind(tmp_path, repo)
    connect(kafka, folder, runner, tmp_path / "backend")

    def job(name, at, fails=False, **options):
        result = runner.job(name, at, **options)
        assert bool(result.status) == fails, result.output
        return result.output

    first = commit(repo)
    git(repo, "switch", "--create", "change")
    (folder / "tenants/returns.yaml").write_text(
        "cost_center: CC-3\nquota: {produce: 1 MB/s}\ntopics: {refunds: {retention: 1d}}\n"
    )
    change = commit(repo)
    job("check", change)
    [packages] = [*runner.home.glob("python/lib/*/site-packages"), *runner.workspace.glob("*/*/.venv/lib/*/site-*")]
    assert {"kafka_tenancy", "hvac", "boto3", "aws_msk_iam_sasl_signer"} <= {path.name for path in packages.iterdir()}
    with host() as api:
        job("preview", change)
        job("comment", change, api=api.url)
        job("comment", change, api=api.url)
        [comment] = api.comments.values()
    assert "returns.refunds" in comment["body"]
    assert "returns.refunds" not in kafka.admin.topics()

    git(repo, "switch", "main")
    git(repo, "merge", "change")
    (repo / "other-team.txt").touch()
    commit(repo)
    # What a killed run leaves behind.
    lock = tmp_path / "backend/.pulumi/locks/organization/kafka/dev/killed.json"
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.write_text(json.dumps({"pid": 1, "username": "ci", "hostname": "gone", "timestamp": "2026-01-01T00:00:00Z"}))
    assert "currently locked" in job("deploy", change, fails=True, unlock="prod")
    job("deploy", change, unlock="dev")
    assert "main has a newer catalog" in job("deploy", first, fails=True)
    assert "returns.refunds" in kafka.admin.topics()

    throttle = ["throttle", "shop", "--env", "dev", "--produce", "1kB/s", "--for", "1ms", "--reason", "A drill"]
    before, command = kafka.admin.quotas(), Path(sys.executable).with_name("kafka-tenancy")
    subprocess.run([command, *throttle], cwd=folder, env=kafka.environment(), check=True)
    assert kafka.admin.quotas() != before
    assert "Ended: throttle shop." in job("expire", change)
    assert kafka.admin.quotas() == before

    job("drift", change)
    kafka.admin.set_topic_config("returns.refunds", {"retention.ms": "1000"})
    assert "retention.ms" in job("drift", change, fails=True)
