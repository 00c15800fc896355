import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given, seed
from hypothesis import strategies as st

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.main import main
from kafka_tenancy.clients.frameworks import FORMS
from kafka_tenancy.scaffold.codeowners import with_unit
from kafka_tenancy.scaffold.files import project_name, scaffold_files

STACKS = Path(__file__).parents[3] / "stacks"


def new_project(folder):
    assert main(["init", str(folder)]) == 0
    return yaml.safe_load((folder / "Pulumi.yaml").read_text())


def test_a_new_repo_and_the_example_are_valid_catalogs(tmp_path):
    new_project(tmp_path)
    for folder in (tmp_path, STACKS):
        catalog = load_catalog(folder)
        assert catalog.findings == []
        identities = {name: environment.identity for name, environment in catalog.environments.items()}
        assert identities == {"dev": "client-id", "staging": "user", "prod": "user-and-client-id"}
    assert (tmp_path / "__main__.py").read_text() == (STACKS / "__main__.py").read_text()
    assert (tmp_path / ".gitignore").is_file()


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_git_ignores_the_frameworks_settings_but_no_tenant_of_such_a_name(tmp_path, is_upgraded):
    new_project(tmp_path)
    if is_upgraded:
        (tmp_path / ".gitignore").write_text("")
        assert main(["init", str(tmp_path), "--upgrade"]) == 0
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    settings = [form.file_name for form in FORMS.values()]
    command = ["git", "check-ignore", *settings, "tenants/application.yaml", "tenants/kafka-options.yaml"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).split() == settings


def test_projects_of_one_name_have_different_owners(tmp_path):
    first, second = (new_project(tmp_path / parent / "infra") for parent in "ab")
    assert first["name"] == second["name"] == "infra"
    assert first["config"]["kafka-tenancy:owner"] != second["config"]["kafka-tenancy:owner"]


def test_the_current_folder_gives_its_name(tmp_path, monkeypatch):
    (tmp_path / "Données (EU)").mkdir()
    monkeypatch.chdir(tmp_path / "Données (EU)")
    assert new_project(Path())["name"] == "Donnees-EU"


@seed(1)
@given(st.text(max_size=300))
def test_any_folder_name_makes_a_valid_project_name(name):
    assert re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}", project_name(name))


@pytest.mark.parametrize("text", ["2026", "true", "null", "1234567890123456", "12345678901234e5"])
def test_name_and_owner_stay_text(text):
    project = scaffold_files(text, owner=text, requirement=None)["Pulumi.yaml"]
    assert f'name: "{text}"\n' in project
    assert f'kafka-tenancy:owner: "{text}"\n' in project


@pytest.mark.parametrize("obstacle", ["README.md", "tenants"])
def test_nothing_is_written_when_something_is_in_the_way(tmp_path, capsys, obstacle):
    (tmp_path / obstacle).write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert f"would overwrite {tmp_path / obstacle}." in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {obstacle: "mine"}


def test_editors_find_the_schemas_and_they_can_be_renewed(tmp_path):
    new_project(tmp_path)
    for file in tmp_path.glob("[et]*/*.yaml"):
        link = file.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
        assert (file.parent / link).read_text() == (STACKS.parent / "schemas" / Path(link).name).read_text()
    linked = json.loads((tmp_path / ".vscode/settings.json").read_text())["yaml.schemas"]
    (tmp_path / next(iter(linked))).write_text("old")

    assert main(["init", str(tmp_path), "--update-schemas"]) == 0
    assert all("properties" in json.loads((tmp_path / link).read_text()) for link in linked)


def test_code_owners_are_the_platform_team_and_then_each_unit(tmp_path):
    assert main(["init", str(tmp_path), "--reviewers", "@acme/kafka\n* @other"]) == 2
    assert main(["init", str(tmp_path), "--reviewers", "@acme/kafka"]) == 0
    text = (tmp_path / ".github/CODEOWNERS").read_text()

    text = with_unit(with_unit(text, "retail", "@acme/old"), "retail", "@acme/retail, lead@example.com")

    rules = [line for line in text.splitlines() if line and not line.startswith("#")]
    assert rules == ["* @acme/kafka", "/tenants/retail/ @acme/retail lead@example.com"]
