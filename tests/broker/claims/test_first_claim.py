"""A stack's first claim, which lets Pulumi go on before the brokers show its writes."""

from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from kafka_tenancy.cluster import topics, users
from kafka_tenancy.cluster.connection.freshness import FreshReads
from kafka_tenancy.model.passwords import derive_password
from support.claim_requests import deployment_on
from support.deployers import SHOP, apply
from support.records import can_log_in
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


@pytest.fixture
def salting(monkeypatch):
    """Is called for each password that is salted. Salting ahead ends before its caller goes on."""
    users._salted.cache_clear()
    monkeypatch.setattr(users, "in_background", lambda work: work())
    monkeypatch.setattr(users, "UserScramCredentialUpsertion", spy := Mock(wraps=users.UserScramCredentialUpsertion))
    return spy


def test_a_password_that_was_salted_ahead_is_sent_only_with_the_claim_and_logs_in(kafka, salting):
    deployment, before = deployment_on(kafka), kafka.admin.snapshot()
    deployment.salt_ahead(SHOP)
    assert (salting.call_count, kafka.admin.snapshot()) == (1, before)

    apply(deployment)

    assert salting.call_count == 1
    password = derive_password(deployment.cluster.password_seed, deployment.session.cluster_id, "shop.app", 0)
    assert can_log_in(kafka, "shop.app", password)


def test_neither_a_preview_nor_a_later_claim_salts_ahead(kafka, salting):
    deployment_on(kafka).salt_ahead(replace(SHOP, is_preview=True))
    assert not salting.called

    prior, later = apply(deployment_on(kafka)), deployment_on(kafka)
    users._salted.cache_clear()
    # Pulumi checks a replacement once more, as if it were new.
    later.resume(SHOP, prior)
    later.resume(SHOP, None)
    later.salt_ahead(SHOP)
    assert salting.call_count == 1
