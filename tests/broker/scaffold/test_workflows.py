"""The GitHub workflows of a new repo: their syntax, and their own commands on a real cluster."""

import os

from kafka_tenancy.cli.main import main
from support.github import Comments, run_step, tool_folder
from support.journal import Journal
from support.values import Acl


def test_a_pull_request_is_previewed_by_a_reader_merged_and_watched(kafka, new_project):
    project = new_project(kafka)
    project.remove("Pulumi.yaml")
    assert main(["init", str(project.folder)]) == 0
    workflows = sorted(map(str, project.folder.glob(".github/workflows/*")))
    path = os.pathsep.join([project.environment["PATH"], str(tool_folder())])
    project.run("git", "init", "--quiet")
    assert project.run("actionlint", *workflows, env={"PATH": path}).output == ""

    kafka.admin.set_password("reader", "reads")
    operations, resources = ("DESCRIBE", "DESCRIBE_CONFIGS"), (("CLUSTER", "kafka-cluster"), ("TOPIC", "*"))
    kafka.admin.create_acls(
        Acl("User:reader", "READ", "TOPIC", "_kafka_tenancy"),
        *(Acl("User:reader", operation, *resource) for operation in operations for resource in resources),
    )
    variables = project.environment
    context = {
        "matrix.environment": "dev",
        "inputs.environment": "dev",
        "github.event.number": "7",
        "github.token": "test-only",
        "secrets.KAFKA_READER_USERNAME": "reader",
        "secrets.KAFKA_READER_PASSWORD": "reads",
        "secrets.KAFKA_DEPLOYER_USERNAME": variables.pop("KAFKA_TENANCY_SASL_USERNAME"),
        "secrets.KAFKA_DEPLOYER_PASSWORD": variables.pop("KAFKA_TENANCY_SASL_PASSWORD"),
        "secrets.KAFKA_PASSWORD_SEED": variables.pop("KAFKA_TENANCY_PASSWORD_SEED"),
        "secrets.PULUMI_CONFIG_PASSPHRASE": variables.pop("PULUMI_CONFIG_PASSPHRASE"),
        "vars.PULUMI_BACKEND_URL": variables.pop("PULUMI_BACKEND_URL"),
    }
    state = {
        "PULUMI_CONFIG_PASSPHRASE": context["secrets.PULUMI_CONFIG_PASSPHRASE"],
        "PULUMI_BACKEND_URL": context["vars.PULUMI_BACKEND_URL"],
    }
    assert "PULUMI" not in (project.folder / ".github/workflows/pull-request.yml").read_text()

    run_step(project, "pull-request.yml", "Check", context)
    assert "Run `pulumi stack init dev`" in run_step(project, "deploy.yml", "Up", context, fails=True).stderr
    project.run("pulumi", "stack", "init", "dev", env=state)

    someone = {"id": 1, "user": {"type": "User"}, "body": "<!-- kafka-tenancy --> quoted"}
    with Comments(someone) as github:
        variables |= {"GITHUB_API_URL": github.url, "GITHUB_REPOSITORY": "acme/infra", "GH_NO_UPDATE_NOTIFIER": "1"}
        variables |= {"GH_TELEMETRY": "false", "DO_NOT_TRACK": "1"}
        journal = Journal(kafka)
        run_step(project, "pull-request.yml", "Preview", context)
        run_step(project, "pull-request.yml", "Comment", context)
        assert journal.take() == {}
        assert "`User:analytics.reports` | gains read | `topic shop.orders`" in github.comments[2]["body"]

        run_step(project, "deploy.yml", "Up", context)
        run_step(project, "pull-request.yml", "Preview", context)
        run_step(project, "pull-request.yml", "Comment", context)
        assert list(github.comments) == [1, 2]
        assert github.comments[1] == someone
        assert "Nothing changes." in github.comments[2]["body"]

    assert run_step(project, "deploy.yml", "Up", context).output == "Nothing to apply in dev.\n"
    run_step(project, "drift.yml", "Drift", context)
    kafka.admin.set_topic_config("shop.orders", {"retention.ms": "1000"})
    assert run_step(project, "drift.yml", "Drift", context, fails=True).status == 3
    assert "retention.ms has drifted" in run_step(project, "deploy.yml", "Up", context).stderr
    run_step(project, "drift.yml", "Drift", context)
