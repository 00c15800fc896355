"""No process waits for libraries that it does not use, such as those that talk to a cluster."""

import subprocess
import sys

import pytest

from kafka_tenancy.cli.main import main
from support.project import EXAMPLE

PROBE = """
import sys
from kafka_tenancy.cli.main import main

status = main(sys.argv[1:])
print(status, sorted({"pulumi", "grpc", "confluent_kafka", "kafka"}.intersection(sys.modules)))
"""


@pytest.mark.parametrize(
    "command", ["--help", "check", "explain --env prod --user team-b.scoring --client-id x", "chargeback --help"]
)
def test_neither_pulumi_nor_a_kafka_client_is_loaded(command):
    output = subprocess.check_output([sys.executable, "-c", PROBE, *command.split()], cwd=EXAMPLE, text=True)
    assert output.splitlines()[-1] == "0 []"


def test_a_commands_help_has_its_whole_docstring(capsys):
    assert main(["check", "--help"]) == 0
    assert "Exits 1 if there is an error" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("kafka_tenancy.resources.stack", {"confluent_kafka", "kafka", "rich"}),
        ("kafka_tenancy.provider, kafka_tenancy.deployment.run", {"jinja2", "jsonschema", "rich"}),
    ],
    ids=["program", "provider"],
)
def test_the_processes_that_pulumi_starts_for_each_stack_load_only_their_own_libraries(modules, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert unwanted.intersection(loaded.split()) == set()
