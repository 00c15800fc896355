"""`init --upgrade`, on repos that earlier versions and this one wrote."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml
from hypothesis import given, seed
from hypothesis import strategies as st

from kafka_tenancy.cli.main import main
from kafka_tenancy.scaffold.merging import CONFLICT, three_way_merge
from kafka_tenancy.scaffold.workflows import Pipeline
from support.earlier_release import BEFORE_CONFINEMENT, package_at
from support.git import git
from support.github import lint


@pytest.fixture(scope="module", params=[BEFORE_CONFINEMENT[:7], "22d1843"])
def earlier_repo(tmp_path_factory, request):
    scratch = tmp_path_factory.mktemp("first")
    program = "from kafka_tenancy.cli.main import main; main(['init', 'infra', '--reviewers', '@acme/kafka'])"
    variables = os.environ | {"PYTHONPATH": str(package_at(request.param, scratch))}
    subprocess.run([sys.executable, "-c", program], cwd=scratch, env=variables, check=True)
    return scratch / "infra"


@pytest.fixture
def old(earlier_repo, tmp_path):
    shutil.copytree(earlier_repo, tmp_path, dirs_exist_ok=True)
    git(tmp_path, "init")
    return tmp_path


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def upgrade(folder, *options):
    return main(["init", str(folder), "--upgrade", *options])


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_unedited_repo_becomes_what_init_writes_now(old, tmp_path_factory, capsys):
    before, new = contents(old), tmp_path_factory.mktemp("new")
    assert upgrade(old) == main(["init", str(new), "--reviewers", "@acme/kafka"]) == 0
    after = contents(old)
    for name, content in contents(new).items():
        if name.startswith((".github", ".schemas", ".kafka-tenancy", "requirements")):
            assert after[name] == content, name
        elif name not in ("Pulumi.yaml", ".gitignore"):
            assert after.get(name) == before.get(name), name
    runtime = {"name": "python", "options": {"toolchain": "pip"}}
    assert yaml.safe_load(after["Pulumi.yaml"]) == yaml.safe_load(before["Pulumi.yaml"]) | {"runtime": runtime}
    assert upgrade(old) == 0
    assert "up to date" in capsys.readouterr().out
    assert contents(old) == after


def test_edits_are_kept(old):
    workflows = old / ".github/workflows"
    had = {file.name for file in workflows.iterdir()}
    for name in ("deploy", "drift", "pull-request"):
        edit(workflows / f"{name}.yml", "runs-on: ubuntu-latest", "runs-on: self-hosted")
        edit(workflows / f"{name}.yml", "[dev, staging, prod]", "[staging, prod]")
    edit(workflows / "deploy.yml", "[main]", "[trunk]")
    edit(workflows / "drift.yml", "17 5", "0 3")
    (workflows / "drift.yml").write_bytes((workflows / "drift.yml").read_bytes().replace(b"\n", b"\r\n"))
    (workflows / "tune.yml").unlink()
    with (old / "requirements.txt").open("a") as file:
        file.write("pulumi-random\n")

    assert upgrade(old) == 0

    lint(old)
    for template, text in Pipeline(branch="trunk", environments=("staging", "prod")).texts().items():
        if template not in ("github/tune.yml", "github/setup.yml"):
            # A workflow that is new has no edits to keep.
            runner = "self-hosted" if template.removeprefix("github/") in had else "ubuntu-latest"
            expected = text.replace("ubuntu-latest", runner).replace("17 5", "0 3")
            assert (workflows / template.removeprefix("github/")).read_text() == expected
    assert b"\r\n" in (workflows / "drift.yml").read_bytes()
    assert not (workflows / "tune.yml").exists()
    assert (old / "requirements.txt").read_text().endswith("]\npulumi-random\n")


def test_a_conflict_keeps_both_sides_and_fails(old, capsys):
    file = old / ".github/workflows/drift.yml"
    edit(file, "checkout@v4", "checkout@0123abc")
    assert upgrade(old) == 1
    assert "drift.yml" in capsys.readouterr().err
    step = "      - uses: actions/checkout"
    both = f"{CONFLICT}{step}@0123abc\n=======\n{step}@v7\n>>>>>>> kafka-tenancy\n"
    assert both in file.read_text()
    assert upgrade(old) == 1
    edit(file, both, f"{step}@4567def\n")
    assert upgrade(old) == 0
    assert "checkout@4567def" in file.read_text()


def test_workflows_and_owners_move_from_a_subfolder_to_the_root(earlier_repo, tmp_path):
    git(tmp_path, "init")
    folder = shutil.copytree(earlier_repo, tmp_path / "kafka")
    edit(folder / ".github/workflows/drift.yml", "17 5", "0 3")
    with (folder / ".github/CODEOWNERS").open("a") as file:
        file.write("/tenants/retail/ @acme/retail\n*.md @acme/docs\n")
    assert upgrade(folder) == 0
    lint(tmp_path)
    assert list(contents(folder / ".github")) == ["actions/setup/action.yml"]
    assert "0 3 * * *" in (tmp_path / ".github/workflows/kafka-drift.yml").read_text()
    owners = [line for line in (tmp_path / ".github/CODEOWNERS").read_text().splitlines() if line.startswith("/")]
    assert owners == ["/kafka/ @acme/kafka", "/kafka/tenants/retail/ @acme/retail", "/kafka/**/*.md @acme/docs"]


@pytest.mark.parametrize(("ci", "file"), [("github", ".github/workflows/merge.yml"), ("gitlab", ".gitlab-ci.yml")])
def test_a_later_upgrade_takes_a_new_environment_and_its_extras(tmp_path, monkeypatch, ci, file):
    monkeypatch.setattr("kafka_tenancy.scaffold.installation.distributions", lambda name: [])
    assert main(["init", str(tmp_path), "--ci", ci]) == 0
    next(tmp_path.glob(".kafka-tenancy/*.whl")).rename(tmp_path / ".kafka-tenancy/kafka_tenancy-0.0.1.whl")
    (tmp_path / file).write_text("# Ours\n" + (tmp_path / file).read_text())
    (tmp_path / "environments/eu.yaml").write_text("extends: prod\nsecrets: {store: vault}\n")
    assert upgrade(tmp_path, "--envs", "dev,staging,prod,eu") == 0
    text = (tmp_path / file).read_text()
    assert text.startswith("# Ours\n")
    assert "deploy-eu:" in text
    [wheel] = tmp_path.glob(".kafka-tenancy/*.whl")
    assert f"{wheel.name}[vault]\n" in (tmp_path / "requirements.txt").read_text()


@pytest.mark.parametrize("damage", [{"environments": []}, {"branch": "main; ls"}, {"folder": "elsewhere"}])
def test_a_record_that_does_not_fit_changes_nothing(tmp_path, capsys, damage):
    assert main(["init", str(tmp_path)]) == 0
    record = tmp_path / ".kafka-tenancy/workflows.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"pipeline": damage}))
    before = contents(tmp_path)
    assert upgrade(tmp_path) == 1
    assert "workflows.json" in capsys.readouterr().err
    assert contents(tmp_path) == before


TEXTS = st.lists(st.sampled_from("abcdef"), max_size=8).map(lambda lines: "".join(f"{line}\n" for line in lines))


@seed(1)
@given(TEXTS, TEXTS, TEXTS)
def test_a_merge_loses_no_new_line_of_either_side(original, yours, new):
    assert three_way_merge(original, original, new) == new
    assert three_way_merge(original, yours, original) == three_way_merge(original, yours, yours) == yours
    assert {*yours.split(), *new.split()} - {*original.split()} <= {*three_way_merge(original, yours, new).split()}
