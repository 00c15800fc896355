"""The oldest and the newest Kafka that we support. Every other test runs on the sandbox's default."""

import pytest

from support.shared_kafka import Kafka
from support.trial import Trial
from support.values import Acl


@pytest.mark.long
@pytest.mark.parametrize("version", ["3.6.0", "4.4.0"])
def test_a_stack_from_up_to_destroy_on_three_brokers(version, tmp_path, new_project):
    with Kafka(tmp_path, brokers=3, kafka_version=version) as kafka:
        trial = Trial(kafka, project := new_project(kafka), seed=7)
        project.up()
        for _ in range(3):
            trial.edit(20)
            project.up("--refresh")
            trial.verify()
        trial.verify_logins()

        project.edit("environments/dev.yaml", "replication_factor: 3", "replication_factor: 2")
        assert "Moving the replicas" in project.up().output
        assert project.preview("--refresh").changes == []
        kafka.admin.create_acls(Acl("User:intruder", "READ", "TOPIC", "team", "PREFIXED"))
        findings = project.cli("drift", "--env", "dev", "--format", "json", fails=True).json()["findings"]
        assert any("User:intruder" in finding["message"] for finding in findings)

        project.destroy()
        assert kafka.admin.users().keys() == {"legacy", "user3"}
