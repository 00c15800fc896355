"""A stack's first claim, which lets Pulumi go on before the brokers show its writes."""

from msgspec.structs import replace

from kafka_tenancy.cluster import topics
from kafka_tenancy.cluster.connection.freshness import FreshReads
from support.claim_requests import deployment_on
from support.deployers import SHOP
from support.waiting import eventually

KEY = SHOP.claimant.key


def test_its_last_resource_reads_the_writes_back_and_settles_it(kafka):
    deployment = deployment_on(kafka)
    deployment.take(replace(SHOP, resource_count=2))
    declared = eventually(kafka.admin.topics, lambda found: "shop.orders" in found)["shop.orders"].config
    kafka.admin.set_topic_config("shop.orders", dict.fromkeys(declared, "12345"))

    deployment.resource_created(KEY)
    assert not deployment.is_at_rest(KEY)
    assert kafka.admin.topics()["shop.orders"].config != declared

    deployment.resource_created(KEY)
    assert deployment.is_at_rest(KEY)
    assert kafka.admin.topics()["shop.orders"].config == declared


def test_it_does_not_wait_for_the_brokers_to_open_its_topics(kafka, monkeypatch):
    events = []

    def logged(owner, name):
        call = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: events.append(name) or call(*arguments))

    logged(topics, "_create")
    logged(FreshReads, "_offset_within_turn")
    deployment = deployment_on(kafka)
    deployment.take(replace(SHOP, resource_count=1))
    assert events[-1] == "_create"

    deployment.resource_created(KEY)
    assert events[-1] == "_offset_within_turn"
