"""A retired password never returns, and every other one outlives its cluster."""

import json

import pytest

from support.deployers import scram_login, to_apply
from support.records import can_log_in
from support.shared_kafka import Kafka

ENVIRONMENT, SHOP = "environments/dev.yaml", "tenants/shop.yaml"
CLUSTER = {"cluster": {"brokers": 1}}


def shop(**passwords):
    applications = {name: {"password": password, "produces": ["orders"]} for name, password in passwords.items()}
    return {
        "cost_center": "CC-1",
        "quota": {"produce": "1 MB/s"},
        "topics": {"orders": {}},
        "applications": applications,
    }


def passwords(project):
    found = project.outputs()["applications"].items()
    return {name.replace("/", "."): each["librdkafka"].get("sasl.password") for name, each in found}


def test_a_revert_brings_back_neither_a_generated_nor_a_supplied_password(kafka, new_project):
    def deploy(rotation, secret, run=None, **options):
        project.write(SHOP, shop(web={"rotation": rotation}, etl={"secret": "etlPassword"}))
        project.pulumi("config", "set", "--secret", "etlPassword", secret)
        return (run or project.up)(**options).output

    project = new_project(kafka).with_catalog({ENVIRONMENT: CLUSTER})
    deploy(0, "first-secret")
    leaked = passwords(project)
    deploy(1, "second-secret")
    current = passwords(project)

    assert "Set its `rotation` to 1 or higher" in deploy(0, "second-secret", project.preview, fails=True)
    assert "password of shop.etl was replaced before" in deploy(1, "first-secret", project.preview, fails=True)
    kafka.admin.delete_topics("_kafka_tenancy")
    output = deploy(0, "first-secret", fails=True)

    assert "shop.web at rotation 0 is retired" in output
    assert "shop.etl was replaced before" in output
    assert [can_log_in(kafka, *login) for login in (*leaked.items(), *current.items())] == [False, False, True, True]
    assert passwords(project) == current
    assert "-secret" not in json.dumps(project.state())


@pytest.mark.long
def test_a_lost_state_brings_back_no_password(kafka, new_project):
    project = new_project(kafka).with_catalog({ENVIRONMENT: CLUSTER})
    for rotation, secret in enumerate(("first-secret", "second-secret")):
        project.write(SHOP, shop(web={"rotation": rotation}, etl={"secret": "etlPassword"}))
        project.pulumi("config", "set", "--secret", "etlPassword", secret)
        project.up()
    current = passwords(project)
    empty = project.state() | {"deployment": project.state()["deployment"] | {"resources": []}}
    project.pulumi("stack", "import", "--file", str(project.write("state.json", json.dumps(empty))))

    project.write(SHOP, shop(web={}, etl={"secret": "etlPassword"}))
    project.pulumi("config", "set", "--secret", "etlPassword", "first-secret")
    assert "shop.etl was replaced before" in project.up(fails=True).output

    assert all(can_log_in(kafka, *login) for login in current.items())


@pytest.mark.long
def test_a_refresh_does_not_fail_on_the_deployers_former_password(kafka, new_project):
    project = new_project(kafka).with_catalog({ENVIRONMENT: CLUSTER, SHOP: shop(web={})})
    project.environment |= scram_login(kafka, "ci", to_apply("User:ci"))
    del project.environment["KAFKA_TENANCY_SASL_PASSWORD"]
    project.pulumi("config", "set", "--secret", "kafka-tenancy:saslPassword", "first")
    project.up()
    before = kafka.admin.quotas()

    kafka.admin.set_password("ci", "second")
    kafka.admin.set_quotas({entity: {"producer_byte_rate": 5} for entity in before})
    project.pulumi("config", "set", "--secret", "kafka-tenancy:saslPassword", "second")

    assert "undoes a change made by hand" in project.cli("preview", "--stack", "dev", "--format", "json").stdout
    project.up("--refresh")
    assert kafka.admin.quotas() == before


@pytest.mark.long
def test_a_rebuilt_cluster_comes_back_with_its_passwords(kafka, new_project, tmp_path):
    kafka.admin.set_password("shop.legacy", "made-by-hand")
    files = {
        ENVIRONMENT: CLUSTER,
        SHOP: shop(web={"rotation": 2}, etl={"secret": "etlPassword"}, legacy={}) | {"adopt": True},
    }
    project = new_project(kafka).with_catalog(files)
    project.pulumi("config", "set", "--secret", "etlPassword", "given")
    project.up()
    before, known = kafka.admin.snapshot(), passwords(project)
    assert known.pop("shop.legacy") == "${TENANCY_PASSWORD}"

    with Kafka(tmp_path) as rebuilt:
        seed = {key: value for key, value in project.environment.items() if key.endswith(("_SEED", "_PASSPHRASE"))}
        project.environment |= {
            key: value for key, value in rebuilt.environment().items() if key.startswith("KAFKA_")
        } | seed
        advice = project.up("--refresh", fails=True).output
        former_id = advice.partition("set `rebuilt_from: ")[2].partition("`")[0]

        project.write(ENVIRONMENT, {"cluster": CLUSTER["cluster"] | {"rebuilt_from": former_id}})
        output = project.up("--refresh", fails=True).output

        assert "credential of shop.legacy is gone" in output, "nobody here knows an adopted password"
        del before.users["shop.legacy"]
        assert rebuilt.admin.snapshot() == before
        assert all(can_log_in(rebuilt, *login) for login in known.items())

        project.edit(SHOP, "password: {}", "password: {rotation: 1}")
        project.up("--refresh")
        assert passwords(project).items() > known.items()
        assert all(can_log_in(rebuilt, *login) for login in passwords(project).items())
