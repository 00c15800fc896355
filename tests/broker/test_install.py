"""A new user's first steps, with the package installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.catalogs import ROOT
from support.records import can_log_in
from support.shared_kafka import Kafka
from support.values import DEFAULT, entity

FIRST_STEPS = """
python -m venv venv
. venv/bin/activate
pip install --quiet --no-compile --constraint "$CONSTRAINTS" "$ORIGIN"
rm -rf source

kafka-tenancy init infra
cd infra
kafka-tenancy sandbox up
eval "$(kafka-tenancy sandbox env)"
pulumi stack init dev
pulumi up --yes
kafka-tenancy config shop/checkout --stack dev --client librdkafka --format json --output ../checkout.json
"""


def run(*command, **options):
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", source.parent, source)
    (file,) = source.parent.glob("*.whl")
    return file.as_uri()


def git_url(source):
    git = ("git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.com")
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=All")
    run(*git, "clone", "--bare", ".", "../origin.git")
    return f"git+{(source.parent / 'origin.git').as_uri()}"


def files_in(package):
    files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(package) for path in files}


@pytest.fixture
def source(tmp_path):
    source = tmp_path / "source"
    for name in ("provider", "schemas"):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    return source


@pytest.mark.parametrize("publish", [wheel, pytest.param(git_url, marks=pytest.mark.long)])
def test_from_install_to_pulumi_up(publish, source, tmp_path, request):
    origin, shipped = publish(source), files_in(source / "provider/kafka_tenancy")
    variables = {
        **{key: value for key, value in os.environ.items() if not key.startswith(("PULUMI_", "PYTHON"))},
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "ORIGIN": origin,
        "CONSTRAINTS": str(ROOT / "constraints.txt"),
        "KAFKA_TENANCY_SANDBOX_DIR": str(tmp_path / "state"),
        "PULUMI_HOME": str(tmp_path / "pulumi"),
    }
    request.addfinalizer(lambda: Kafka(tmp_path / "state/cluster").stop())

    run("sh", "-ec", FIRST_STEPS, cwd=tmp_path, env=variables)

    kafka = Kafka(tmp_path / "state/cluster")
    request.addfinalizer(kafka.stop)
    assert "shop.orders" in kafka.admin.topics()
    assert {entity(client_id="CC-100"), entity(client_id=DEFAULT)} <= kafka.admin.quotas().keys()
    login = json.loads((tmp_path / "checkout.json").read_text())
    assert can_log_in(kafka, login["sasl.username"], login["sasl.password"])
    # Neither origin is one that a runner could reach.
    (pinned,) = tmp_path.glob("infra/.kafka-tenancy/*.whl")
    assert f"./.kafka-tenancy/{pinned.name}" in (tmp_path / "infra/requirements.txt").read_text().splitlines()
    assert {f"kafka_tenancy/{name}" for name in shipped} <= set(zipfile.ZipFile(pinned).namelist())
    (installed,) = tmp_path.glob("venv/lib/*/site-packages/kafka_tenancy")
    assert shipped - files_in(installed) == set()
