"""The deploy workflow's run, which is the smallest that will do, held to a whole `pulumi up`."""

import os
import random
import shutil
from collections import Counter

import pytest

from kafka_tenancy.scaffold.files import scaffold_files
from support.github import run_step
from support.records import can_log_in
from support.trial import Trial
from support.values import Acl, entity

SHOP, HR = "tenants/retail/shop.yaml", "tenants/people/hr.yaml"
CATALOG = {
    "environments/dev.yaml": {"cluster": {"brokers": 1, "replication_factor": 1}, "identity": "user"},
    SHOP: """
        cost_center: CC-1
        quota: {produce: 2 MB/s}
        topics: {orders: {readers: ["User:audit"]}}
        applications: {web: {produces: [orders]}}
    """,
    HR: """
        cost_center: CC-2
        quota: {produce: 1 MB/s}
        topics: {staff: {retention: 7d}}
        applications: {app: {produces: [staff]}}
    """,
}
AUDIT = Acl("User:audit", "READ", "TOPIC", "shop.orders")


def merge(project, **options):
    workflow = ".github/workflows/deploy.yml"
    project.write(workflow, scaffold_files("infra", "test", None)[workflow])
    variables = project.environment
    context = {
        "inputs.environment": "dev",
        "secrets.KAFKA_DEPLOYER_USERNAME": variables["KAFKA_TENANCY_SASL_USERNAME"],
        "secrets.KAFKA_DEPLOYER_PASSWORD": variables["KAFKA_TENANCY_SASL_PASSWORD"],
        "secrets.KAFKA_PASSWORD_SEED": variables["KAFKA_TENANCY_PASSWORD_SEED"],
        "secrets.PULUMI_CONFIG_PASSPHRASE": variables["PULUMI_CONFIG_PASSPHRASE"],
        "vars.PULUMI_BACKEND_URL": variables["PULUMI_BACKEND_URL"],
    }
    record_updates(project)
    return run_step(project, "deploy.yml", "Up", context, **options)


def record_updates(project):
    """Put a `pulumi` before the real one, which notes the arguments of each `up` from now on."""
    log, spy = project.write("spy/updates", ""), project.folder / "spy/pulumi"
    if not spy.exists():
        real = shutil.which("pulumi", path=project.environment["PATH"])
        spy.write_text(f'#!/bin/sh\n[ "$1" = up ] && echo "$@" >> "{log}"\nexec "{real}" "$@"\n')
        spy.chmod(0o755)
        project.environment["PATH"] = os.pathsep.join([str(spy.parent), project.environment["PATH"]])


def words_used(project, *starts):
    return [word for word in (project.folder / "spy/updates").read_text().split() if word.startswith(starts)]


def options_used(project):
    return [word.rpartition("/kafka:")[2] for word in words_used(project, "--target", "--refresh")]


def dependencies(project):
    return {each["urn"]: set(each.get("dependencies", ())) for each in project.state()["deployment"]["resources"]}


def assert_a_whole_run_has_nothing_to_add(project):
    before = project.outputs(), dependencies(project)
    assert project.up("--refresh").changes == []
    assert (project.outputs(), dependencies(project)) == before


def test_a_small_change_is_applied_by_a_targeted_run(kafka, new_project):
    project = new_project(kafka).with_catalog(CATALOG)
    project.up()

    project.edit(SHOP, "2 MB/s", "3 MB/s")
    project.edit(SHOP, '"User:audit"', "")
    project.edit(HR, "app: {", "app: {password: {rotation: 1}, ")
    merge(project)

    assert options_used(project) == ["Claim::catalog", "ACL::shop", "Quota::shop", "Tenant::hr", "Tenant::shop"]
    cluster = kafka.admin.snapshot()
    assert cluster.quotas[entity(user="shop.web")]["producer_byte_rate"] == 3_000_000
    assert AUDIT not in cluster.acls
    for login in (settings["librdkafka"] for settings in project.outputs()["applications"].values()):
        assert can_log_in(kafka, login["sasl.username"], login["sasl.password"])
    assert_a_whole_run_has_nothing_to_add(project)

    project.edit(SHOP, "3 MB/s", "4 MB/s")
    kafka.admin.set_topic_config("hr.staff", {"retention.ms": "1000"})
    merge(project)
    assert options_used(project) == ["--refresh"]
    assert kafka.admin.topics()["hr.staff"].config["retention.ms"] == "604800000"


@pytest.mark.long
def test_a_stack_that_fails_holds_up_no_other(kafka, new_project):
    project = new_project(kafka).with_catalog(CATALOG)
    for stack in ("dev.people", "dev.retail", "dev.platform"):
        project.pulumi("stack", "select", stack=stack)
    merge(project)

    kafka.admin.create_topic("hr.taken")
    project.edit(HR, "topics: {", "topics: {taken: {}, ")
    project.edit(SHOP, '"User:audit"', "")

    assert "tenant hr: topic hr.taken exists" in merge(project, fails=True).output
    assert words_used(project, "--stack")[0] == "--stack=dev.people"
    assert AUDIT not in kafka.admin.acls()


@pytest.mark.long
def test_after_any_edits_the_smallest_run_does_all_that_a_whole_one_would(kafka, new_project, capsys):
    trial, chance, seen = Trial(kafka, new_project(kafka), 6), random.Random(6), Counter()
    trial.edit(20)
    trial.project.up()

    for _ in range(20):
        trial.edit(chance.choice([1, 1, 3]))
        merge(trial.project)
        seen["targeted" if "Claim::catalog" in options_used(trial.project) else "other"] += 1
        trial.verify()
        assert_a_whole_run_has_nothing_to_add(trial.project)

    trial.verify_logins()
    assert seen["targeted"] >= 5
    with capsys.disabled():
        print(f"\nRuns that did all that a whole one would: {dict(seen)}")
