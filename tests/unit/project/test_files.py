"""What a Pulumi project's files say without the Pulumi CLI."""

import pytest

from kafka_tenancy.cli.main import main
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.project.files import CatalogProgram, ProjectFiles

PROJECT = "name: infra\nruntime: python\n"
CALL = "import kafka_tenancy\nkafka_tenancy.deploy_catalog"


def project_of(folder, files):
    for path, text in ({"Pulumi.yaml": PROJECT} | files).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    return ProjectFiles(folder)


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (f'"""Ours."""\n# Why.\n{CALL}( )\n', CatalogProgram(protect=False)),
        (
            "from kafka_tenancy import deploy_catalog\ndeploy_catalog(\n protect = True,\n)",
            CatalogProgram(protect=True),
        ),
        (f"{CALL}('elsewhere')", None),
        (f"{CALL}(protect=is_prod)", None),
        (f"import buckets\n{CALL}()", None),
        (f"{CALL}()\nkafka_tenancy.Quota('more')", None),
        (f"{CALL}(", None),
    ],
)
def test_only_a_program_that_does_nothing_else_is_known_by_reading_it(tmp_path, program, expected):
    assert project_of(tmp_path, {"__main__.py": program}).program == expected


def test_a_program_in_another_place_is_not_known(tmp_path):
    assert project_of(tmp_path, {"Pulumi.yaml": PROJECT + "main: app/", "__main__.py": f"{CALL}()"}).program is None


def test_a_stacks_settings_override_the_projects(tmp_path):
    files = {
        "Pulumi.yaml": PROJECT + "stackConfigDir: config\nconfig: {kafka-tenancy:owner: {value: ours}, plain: a}",
        "config/Pulumi.prod.retail.yaml": "config: {kafka-tenancy:owner: retails}\nenvironment: [shared]",
        "config/Pulumi.dev.yaml": "",
        "Pulumi.stray.yaml": "",
    }
    project = project_of(tmp_path, files)
    assert sorted(project.stack_files) == ["dev", "prod.retail"]
    assert [project.claimant(stack).key for stack in ("dev", "acme/infra/prod.retail")] == [
        "ours/dev",
        "retails/prod.retail",
    ]
    assert project.settings("dev")["infra:plain"] == "a"
    assert [project.uses_esc(stack) for stack in ("dev", "prod.retail")] == [False, True]


@pytest.mark.parametrize(
    ("runtime", "has_own"),
    [
        ("python", False),
        ("{name: python, options: {toolchain: pip}}", False),
        ("{name: python, options: {toolchain: uv}}", True),
        ("{name: python, options: {virtualenv: venv}}", True),
    ],
)
def test_a_project_may_choose_its_own_python(tmp_path, runtime, has_own):
    project = project_of(tmp_path, {"Pulumi.yaml": f"runtime: {runtime}", "Pulumi.dev.yaml": ""})
    assert project.has_own_runtime("acme/dev") is has_own


def test_a_stack_may_get_variables_from_esc(tmp_path):
    project = project_of(tmp_path, {"Pulumi.yaml": "runtime: python", "Pulumi.dev.yaml": "environment: [kafka/dev]"})
    assert (project.has_own_runtime("dev"), project.has_own_runtime("without-a-file")) == (True, True)


def test_a_project_needs_a_file_and_a_name(tmp_path):
    with pytest.raises(TenancyError, match=r"no Pulumi\.yaml"):
        ProjectFiles(tmp_path).claimant("dev")
    with pytest.raises(TenancyError, match="has no `name`"):
        project_of(tmp_path, {"Pulumi.yaml": "runtime: python"}).claimant("dev")


def test_a_file_that_is_no_cache_is_not_overwritten(tmp_path, capsys):
    (file := tmp_path / "package.json").write_text('{"name": "mine"}')
    assert main(["stacks", "--env", "dev", "--changed", "--cache", str(file)]) == 1
    assert "package.json is no cache of this command" in capsys.readouterr().err
    assert file.read_text() == '{"name": "mine"}'
    assert main(["stacks", "--env", "dev", "--cache", str(file)]) == 2
