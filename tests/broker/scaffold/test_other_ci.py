"""The commands of docs/other-ci.md, as they stand there. tests/broker/scaffold/test_fresh_runner.py has the install."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from kafka_tenancy.cli.main import main
from support.catalogs import ROOT
from support.git import commit, git

PAGE = (ROOT / "docs/other-ci.md").read_text()
SHOP = {"cost_center": "CC-1", "quota": {"produce": "1 MB/s"}, "topics": {"orders": {"retention": "1d"}}}


def commands(heading):
    return re.search(rf"^## {heading}\n.*?```\w+\n(.*?)```", PAGE, re.S | re.M)[1]


@pytest.mark.long
def test_a_change_is_reviewed_deployed_and_watched(kafka, new_project, tmp_path):
    project = new_project(kafka).with_catalog({"environments/prod.yaml": {"cluster": {"brokers": 1}}})
    # From Pulumi 3.227 this file would switch the program to uv, but for the toolchain that `init` states.
    (project.folder.parent / "uv.lock").touch()
    assert main(["init", str(tmp_path / "sample")]) == 0
    shutil.copy(tmp_path / "sample/Pulumi.yaml", project.folder)
    project.run("pulumi", "stack", "init", "prod")
    git(project.folder, "init")
    git(project.folder, "remote", "add", "origin", project.folder.as_uri())

    def job(script, **options):
        path = os.pathsep.join([str(Path(sys.executable).parent), project.environment["PATH"]])
        return project.run("bash", "-e", "-c", script, env={"PATH": path}, **options)

    project.write("tenants/shop.yaml", SHOP)
    first = commit(project.folder)
    project.write("tenants/hr.yaml", SHOP | {"cost_center": "CC-2"})
    commit(project.folder)
    job(commands("On a proposed change"))
    assert "hr.orders" in (project.folder / "comment.md").read_text()
    assert kafka.admin.topics() == {}

    job(commands("On a merge"))
    assert {"shop.orders", "hr.orders"} <= kafka.admin.topics().keys()
    applied = kafka.admin.snapshot()
    git(project.folder, "switch", "--detach", first)
    job(commands("On a merge"), fails=True)
    assert kafka.admin.snapshot() == applied

    git(project.folder, "switch", "main")
    scheduled = commands("On a schedule")
    drift, tune = (re.search(rf"^kafka-tenancy {name} .*", scheduled, re.M)[0] for name in ("drift", "tune"))
    job(drift)
    kafka.admin.set_topic_config("hr.orders", {"retention.ms": "1000"})
    assert job(drift, fails=True).status == 3
    # This cluster has no Prometheus, so this shows only that the command takes these options.
    assert "Prometheus" in job(tune, fails=True).stderr

    kafka.admin.create_topic("pay.orders")
    project.write("tenants/pay.yaml", SHOP | {"cost_center": "CC-3"})
    commit(project.folder)
    assert job(commands("On a proposed change"), fails=True).status == 1
    assert "adopt" in job(commands("On a merge"), fails=True).output
