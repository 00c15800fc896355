"""How many connections a run opens, and what it does when one of its brokers goes."""

import socket

import pytest

from kafka_tenancy.cluster import topics
from support.claim_requests import deployment_on
from support.deployers import SHOP, apply
from support.gateway import Gateway
from support.values import entity


def test_a_run_needs_few_connections_and_passes_a_broker_that_takes_four_a_second(kafka, new_project):
    project = new_project(kafka).with_catalog()
    kafka.admin.set_broker_config({"max.connection.creation.rate": "4"})
    # The rate is averaged over ten seconds, so it binds only once other clients have used those up.
    for _ in range(42):
        socket.create_connection(("127.0.0.1", kafka.state.ports[1]["CLIENT"])).close()

    with Gateway(kafka) as gateway:
        project.up(env=gateway.variables)

    assert entity(client_id="COSTCENTER-1") in kafka.admin.quotas()
    assert 0 < gateway.most_at_once <= 4
    assert gateway.opened <= 8


@pytest.mark.parametrize("kill", [False, pytest.param(True, marks=pytest.mark.long)], ids=["stopped", "killed"])
def test_calls_move_on_from_a_broker_that_has_gone(kafka3, kill):
    deployment = deployment_on(kafka3)
    # Brokers name one of themselves at random, and librdkafka sends every admin call there.
    kafka3.stop_broker(deployment.session.admin.list_topics().controller_id, kill=kill)

    assert topics.describe(deployment.session, ["shop.orders"]) == {}
    assert kafka3.admin.topics() == {}, "looking for a live broker must create nothing"
    apply(deployment, SHOP)

    assert kafka3.admin.quotas() == {entity(client_id="CC-1"): {"producer_byte_rate": 1e6}}
