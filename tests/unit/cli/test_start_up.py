"""Commands that need no cluster do not wait for the libraries that talk to one."""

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
