"""A cluster over time: its topics grow and move, passwords rotate, and a slow lane comes in."""

import datetime
import os

import pytest
from kafka import TopicPartition

from support.journal import Journal
from support.project import kill_tree
from support.records import can_log_in, read_records, write_records
from support.values import DEFAULT, entity
from support.waiting import eventually

TENANT, ENVIRONMENT = "tenants/shop.yaml", "environments/dev.yaml"
THROTTLES = ("leader.replication.throttled.rate", "follower.replication.throttled.rate")


def shop(**keys):
    return {"cost_center": "CC-1", **keys}


def orders(partitions, factor):
    return shop(topics={"orders": {"partitions": partitions, "replication_factor": factor}})


def test_partitions_grow_and_replicas_move_with_every_record_kept(kafka3, new_project):
    environment = {"cluster": {"brokers": 3, "reassignment_rate": "100 kB/s"}}
    project = new_project(kafka3).with_catalog({ENVIRONMENT: environment, TENANT: orders(2, 1)})
    admin = kafka3.admin
    project.up()
    records = {"shop.orders": sorted(os.urandom(100_000) for _ in range(120))}
    write_records(kafka3, records)

    project.write(TENANT, orders(1, 1))
    assert "has 2 partitions and cannot shrink to 1" in project.preview(fails=True).output

    project.write(TENANT, orders(3, 3))
    with project.start_up() as process:
        # At 100 kB/s the copying would take a minute, so it is still under way when the run is killed.
        eventually(admin.client.list_partition_reassignments)
        kill_tree(process)
    assert admin.broker_configs() == {broker: dict.fromkeys(THROTTLES, "100000") for broker in "123"}
    assert "follower.replication.throttled.replicas" in admin.topics()["shop.orders"].config
    assert admin.client.list_partition_reassignments()
    for broker in kafka3.broker_ids:
        admin.set_broker_config(dict.fromkeys(THROTTLES, "100000000"), broker)
    project.pulumi("cancel", "--yes")
    assert "The replicas of shop.orders are in place" in project.up("--refresh").output
    assert [sorted(replicas) for replicas in admin.replicas("shop.orders")] == [[1, 2, 3]] * 3
    assert (admin.broker_configs(), admin.topics()["shop.orders"].config) == ({}, {})

    project.write(TENANT, orders(3, 2))
    assert "Moving the replicas of 3 partitions" in project.up().output
    assert [len(set(replicas)) for replicas in admin.replicas("shop.orders")] == [2, 2, 2]
    assert read_records(kafka3, records) == records

    # Someone else moves one of our partitions, slowly.
    admin.set_broker_config(dict.fromkeys(THROTTLES, "1000"))
    admin.set_topic_config(
        "shop.orders", {f"{side}.replication.throttled.replicas": "*" for side in ("leader", "follower")}
    )
    replicas = admin.replicas("shop.orders")[0]
    admin.client.alter_partition_reassignments({TopicPartition("shop.orders", 0): [replicas[0], 6 - sum(replicas)]})
    eventually(lambda: len(admin.replicas("shop.orders")[0]) == 3)
    assert project.preview("--refresh").changes == []
    project.write(TENANT, orders(3, 3))
    assert "cannot change while another reassignment runs" in project.preview(fails=True).output


@pytest.mark.long
def test_a_password_rotates_with_an_overlap(kafka, new_project):
    def deploy(run="up", **password):
        project.write(TENANT, shop(applications={"web": {"password": password}}))
        return project.up() if run == "up" else project.preview(fails=True)

    def login():
        settings = project.outputs()["applications"]["shop/web"]["librdkafka"]
        return settings["sasl.username"], settings["sasl.password"], settings["sasl.mechanism"]

    project = new_project(kafka).with_catalog({ENVIRONMENT: {"cluster": {"brokers": 1}}})
    deploy()
    old = login()

    assert "set `mechanism: SCRAM-SHA-256`" in deploy("preview", rotation=1, keep_previous=True).output
    deploy(rotation=1, mechanism="SCRAM-SHA-256", keep_previous=True)
    new = login()
    assert new[1] != old[1]
    assert (can_log_in(kafka, *old), can_log_in(kafka, *new)) == (True, True)

    deploy(rotation=1, mechanism="SCRAM-SHA-256")
    assert (can_log_in(kafka, *old), can_log_in(kafka, *new)) == (False, True)


@pytest.mark.long
def test_the_slow_lane_comes_in_by_steps_and_adoption_shows_its_difference(kafka, new_project):
    admin, today = kafka.admin, datetime.date.today()
    by_hand = {entity(client_id="old-etl"): {"producer_byte_rate": 9e6}}
    admin.set_quotas(by_hand)
    admin.create_topic("shop.orders", config={"retention.ms": "1000000"})
    admin.set_password("shop.web", "made-by-hand")
    lane = {
        "produce": "1 MB/s",
        "exceptions": [
            {"user": "billing", "produce": "5 MB/s", "until": str(today + datetime.timedelta(days=30))},
            {"client_id": "old-etl", "until": str(today + datetime.timedelta(days=30))},
            {"user": "late", "until": str(today - datetime.timedelta(days=2))},
        ],
    }
    environment = {"cluster": {"brokers": 1}, "identity": "user"}
    tenant = shop(topics={"orders": {"retention": "1d"}}, applications={"web": {}})
    project = new_project(kafka).with_catalog(
        {ENVIRONMENT: environment | {"slow_lane": lane | {"mode": "observe"}}, TENANT: tenant}
    )

    refusal = project.preview(fails=True).output
    assert "topic shop.orders exists, and is not this stack's" in refusal
    assert "credential shop.web SCRAM-SHA-512 exists" in refusal
    project.write(TENANT, tenant | {"adopt": True})
    assert "setting shop.orders retention.ms: 1000000 => 86400000" in project.preview().output
    project.up()
    observed = admin.quotas()
    assert min(observed.pop(entity(client_id=DEFAULT)).values()) >= 1e6
    assert observed == by_hand, "the last of the eight levels hides no other quota"

    project.write(ENVIRONMENT, environment | {"slow_lane": lane})
    assert "exception-ended" in project.up().output
    assert admin.quotas() == by_hand | {
        entity(user=DEFAULT): {"producer_byte_rate": 1e6},
        entity(user="admin"): {"producer_byte_rate": 1e12},
        entity(user="billing"): {"producer_byte_rate": 5e6},
        entity(user=DEFAULT, client_id="old-etl"): {"producer_byte_rate": 1e12},
    }
    assert can_log_in(kafka, "shop.web", "made-by-hand")


@pytest.mark.long
def test_a_stack_is_pinned_to_its_cluster_and_not_to_an_address(kafka, kafka3, new_project):
    project = new_project(kafka).with_catalog()
    project.up()
    here, elsewhere = Journal(kafka), Journal(kafka3)

    address = kafka.bootstrap_servers.replace("127.0.0.1", "localhost")
    assert project.up("--refresh", env={"KAFKA_TENANCY_BOOTSTRAP_SERVERS": address}).changes == []
    other = {key: value for key, value in kafka3.environment().items() if key.startswith("KAFKA_TENANCY_")}
    assert "Point it back, or use a new stack" in project.up(env=other, fails=True).output
    assert "Point it back, or use a new stack" in project.destroy(env=other, fails=True).output

    (project.folder / "tenants").rename(project.folder / "tennants")
    assert "there is no tenants/<name>.yaml" in project.up(fails=True).output
    assert (here.take(), elsewhere.take()) == ({}, {})
