"""`kafka-tenancy up`, whose inline program must do what the project's own does under `pulumi up`."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import grpc
import pulumi
import pytest

from kafka_tenancy.resources.direct import MOST_UNANSWERED
from kafka_tenancy.resources.inline import run_inline
from support.project import NO_CHECKPOINTS, TIMEOUT_SECONDS
from support.records import can_log_in
from support.values import Acl

SHOP, HR = "tenants/retail/shop.yaml", "tenants/people/hr.yaml"
CATALOG = {
    "environments/dev.yaml": {"cluster": {"brokers": 1, "replication_factor": 1}},
    SHOP: 'cost_center: CC-1\ntopics: {orders: {readers: ["User:audit"]}}\napplications: {web: {produces: [orders]}}\n',
    HR: "cost_center: CC-2\ntopics: {staff: {}}\n",
}
AUDIT = Acl("User:audit", "READ", "TOPIC", "shop.orders")
CLI = str(Path(sys.executable).with_name("kafka-tenancy"))
UP = ("up", "--env=dev", "--yes")
UNIT_STACKS = ("dev.people", "dev.retail", "dev.platform")


@pytest.fixture
def project_of(kafka, new_project):
    def create(*stacks):
        project = new_project(kafka).with_catalog(CATALOG)
        for stack in stacks:
            project.pulumi("stack", "select", stack=stack)
        return project

    return create


def add_teams(project):
    """Enough for more resources than are sent ahead of the engine."""
    teams = [f"team{number}" for number in range(MOST_UNANSWERED // 2)]
    for team in teams:
        project.write(f"tenants/{team}.yaml", "cost_center: CC-3\ntopics: {log: {}}\napplications: {app: {}}\n")
    return teams


def last_update(project):
    return project.pulumi("stack", "history", "--json").json()[0]


def up_until(project, text):
    """Starts it in a process group of its own, as a terminal does, and returns once it has printed the text."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = subprocess.Popen([CLI, *UP], cwd=project.folder, env=project.environment, process_group=0, **pipes)
    assert any(text in line for line in process.stdout)
    return process


def test_a_stack_s_secrets_and_protection_reach_the_inline_program(kafka, project_of):
    project = project_of("dev")
    project.with_program("import kafka_tenancy\n\nkafka_tenancy.deploy_catalog(protect=True)\n")
    project.edit(SHOP, "web: {", "web: {password: {secret: webPassword}, ")
    project.pulumi("config", "set", "--secret", "webPassword", "only-for-this-test")
    login = project.environment.pop("KAFKA_TENANCY_SASL_PASSWORD")
    project.pulumi("config", "set", "--secret", "kafka-tenancy:saslPassword", login)

    result = project.run("sh", "-c", 'cd .. && exec "$0" "$@"', CLI, "-C", "infra", *UP, "--", "--message=From a merge")

    update = last_update(project)
    assert (update["environment"]["exec.kind"], update["message"]) == ("auto.inline", "From a merge")
    user = project.outputs()["applications"]["shop/web"]["librdkafka"]["sasl.username"]
    assert can_log_in(kafka, user, "only-for-this-test")
    resources = project.state()["deployment"]["resources"]
    assert {each.get("protect") for each in resources if each["type"].endswith(":Tenant")} == {True}
    assert not any(secret in result.output + str(resources) for secret in (login, "only-for-this-test"))
    assert project.up("--refresh").changes == []


def test_a_program_that_fails_removes_nothing_and_says_why_once(kafka, project_of):
    project = project_of("dev")
    project.cli(*UP)
    before = kafka.admin.snapshot(), project.outputs()

    project.edit("environments/dev.yaml", "brokers: 1", "brokers: many")
    assert "environments/dev.yaml:2" in project.cli(*UP, fails=True).stderr
    project.edit("environments/dev.yaml", "brokers: many", "brokers: 1")
    project.edit(SHOP, "topics:", "topix:")
    result = project.cli(*UP, fails=True)

    assert result.stdout.count("shop.yaml:2") == 1
    assert "Traceback" not in result.output
    assert "error: dev failed" in result.stderr
    assert (kafka.admin.snapshot(), project.outputs()) == before


def start_up(project, options):
    command = ["pulumi", "up", "--stack=dev", "--skip-preview", "--yes", "--non-interactive", *options]
    return subprocess.Popen(command, cwd=project.folder, env=project.environment)


class Unavailable(grpc.RpcError):
    def code(self):
        return grpc.StatusCode.UNAVAILABLE


def test_a_failure_that_the_sdk_passes_over_removes_nothing(kafka, project_of):
    project = project_of("dev")
    project.cli(*UP)

    for failure in (Unavailable(), pulumi.RunError("")):
        assert run_inline(partial(start_up, project), Mock(return_value=Mock(side_effect=failure))) != 0
        assert AUDIT in kafka.admin.acls()


def test_a_program_that_cannot_be_loaded_removes_nothing_and_leaves_no_lock(kafka, project_of):
    project = project_of("dev")
    project.cli(*UP)
    before = kafka.admin.snapshot(), project.outputs()

    with pytest.raises(ImportError):
        run_inline(partial(start_up, project), Mock(side_effect=ImportError))

    assert last_update(project)["result"] == "failed"
    assert (kafka.admin.snapshot(), project.outputs()) == before
    assert project.up().changes == []


def test_more_resources_than_are_sent_ahead_are_created_refused_and_left_alone(kafka, project_of):
    project = project_of("dev")
    teams = add_teams(project)
    project.cli(*UP, env=NO_CHECKPOINTS)
    outputs = project.outputs()
    assert outputs["applications"].keys() == {"shop/web", *(f"{team}/app" for team in teams)}

    project.edit(HR, "staff: {}", "staff: {retention: 1d}")
    project.cli(*UP, env=NO_CHECKPOINTS)
    assert kafka.admin.topics()["hr.staff"].config["retention.ms"] == "86400000"
    assert project.outputs() == outputs

    before = kafka.admin.snapshot()
    project.edit("environments/dev.yaml", "cluster:", "identity: user\ncluster:")
    assert "change-identity" in project.cli(*UP, env=NO_CHECKPOINTS, fails=True).output
    assert (kafka.admin.snapshot(), project.outputs()) == (before, outputs)


@pytest.mark.long
def test_a_program_of_the_project_s_own_runs_and_may_declare_what_the_catalog_waits_for(project_of):
    project = project_of("dev")
    add_teams(project)
    project.with_program("""
        import kafka_tenancy, pulumi

        later, resolve = pulumi.deferred_output()

        def after_mine(args):
            if args.type_.endswith(":Claim"):
                options = pulumi.ResourceOptions.merge(args.opts, pulumi.ResourceOptions(depends_on=later))
                return pulumi.ResourceTransformationResult(args.props, options)

        pulumi.runtime.register_stack_transformation(after_mine)
        kafka_tenancy.deploy_catalog()
        resolve(pulumi.Output.from_input([pulumi.ComponentResource("my:index:Firewall", "mine")]))
        pulumi.export("mine", 7)
    """)
    project.cli(*UP, env=NO_CHECKPOINTS)
    assert project.outputs()["mine"] == 7


@pytest.mark.long
def test_a_project_s_own_python_runs_its_program(kafka, project_of):
    project = project_of("dev")
    project.edit("Pulumi.yaml", "runtime: python", f"runtime: {{name: python, options: {{virtualenv: {sys.prefix}}}}}")
    project.cli(*UP)
    assert last_update(project)["environment"]["exec.kind"] == "cli"
    assert AUDIT in kafka.admin.acls()


@pytest.mark.long
def test_an_interrupt_lets_pulumi_save_its_state_and_starts_no_other_stack(kafka, project_of):
    project = project_of(*UNIT_STACKS)
    with up_until(project, "Claim catalog creating") as process:
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=TIMEOUT_SECONDS)[0]

    assert process.returncode == 1
    assert "dev.retail was not started" in output
    assert "Traceback" not in output
    assert AUDIT not in kafka.admin.acls()
    project.cli(*UP)
    assert project.cli("drift", "--env=dev").status == 0
    assert AUDIT in kafka.admin.acls()


@pytest.mark.long
@pytest.mark.parametrize("moment", ["Updating (dev)", "Claim catalog creating"])
def test_pulumi_removes_nothing_when_its_program_is_killed(kafka, project_of, moment):
    project = project_of("dev")
    project.cli(*UP)
    before = kafka.admin.acls()
    project.edit(HR, "staff: {}", "staff: {}, leavers: {}")

    with up_until(project, moment) as process:
        process.kill()
        # Pulumi holds the pipe until it ends.
        process.communicate(timeout=TIMEOUT_SECONDS)

    assert before <= kafka.admin.acls()
    project.cli(*UP)
    assert "hr.leavers" in kafka.admin.topics()
    assert project.up("--refresh").changes == []
