"""The measuring instrument itself, against quotas set by hand."""

import pytest

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.sandbox.traffic import TrafficClient, fill, measure
from support.values import Acl, entity

MB = 1_000_000


@pytest.mark.long
@pytest.mark.parametrize(("size", "rates"), [("kafka", (1, 4, 6, 10)), ("kafka3", (1, 2))])
def test_clients_settle_at_their_quotas(size, rates, request):
    kafka = request.getfixturevalue(size)
    brokers = len(kafka.broker_ids)
    kafka.admin.create_topic("written", partitions=3)
    kafka.admin.create_topic("read", partitions=3)
    fill("read", kafka.client_settings())
    flows, declared = [], []
    for rate in rates:
        kafka.admin.set_quota(entity(client_id=f"c{rate}"), producer_byte_rate=rate * MB, consumer_byte_rate=rate * MB)
        settings = {**kafka.client_settings(), "client.id": f"c{rate}", "compression.type": "lz4"}
        flows += [TrafficClient("produce", "written", settings), TrafficClient("consume", "read", settings)]
        declared += [rate * MB * brokers] * 2

    assert measure(flows) == pytest.approx(declared, rel=0.2)


@pytest.mark.parametrize("direction", ["produce", "consume"])
@pytest.mark.parametrize("visible", [True, False])
def test_refused_client_ends_the_run(kafka, direction, visible):
    kafka.admin.create_topic("orders")
    kafka.admin.set_password("alice", "secret")
    if visible:
        kafka.admin.create_acls(Acl("User:alice", "DESCRIBE", "TOPIC", "orders"))
    allowed = TrafficClient("consume", "orders", kafka.client_settings())

    with pytest.raises(TenancyError, match=f"alice cannot {direction} on 'orders': TOPIC_AUTHORIZATION_FAILED"):
        measure([allowed, TrafficClient(direction, "orders", kafka.client_settings("alice", "secret"))])
