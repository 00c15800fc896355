"""Reads after a write, while one of three brokers has not heard of it.

Clients choose a broker at random, so a test that is about that choice repeats it with new sessions.
"""

from contextlib import nullcontext

import pytest
import tenacity
from kafka import TopicPartition

from kafka_tenancy.cluster import acls, configs, objects, topics
from kafka_tenancy.cluster.failures import TransientError
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.cluster.objects import Snapshot
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.kinds.acl import bindings_in
from kafka_tenancy.model.claims import FORMAT, Record
from support.claim_requests import deployment_on
from support.commands import drift
from support.deployers import LEDGER, SHOP, apply, connection_to, scram_login, to_preview
from support.gateway import Gateway
from support.lagging import LAGGARD, SOUND, LaggingKafka
from support.values import Acl
from support.waiting import eventually

long = pytest.mark.long
SESSIONS = 12
DESCRIBE_QUORUM = 55
KEY = SHOP.claimant.key
RECORD = Record(format=FORMAT, claimant=SHOP.claimant)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with LaggingKafka(tmp_path_factory.mktemp("lagging")) as sandbox:
        yield sandbox


@pytest.fixture
def cluster(shared):
    return shared.wiped()


def create_ledger(admin, replicas):
    """By hand, since Kafka might choose the broker that lags as its leader, and then nobody can write to it."""
    admin.client.create_topics({LEDGER: {"assignments": {0: replicas}, "configs": {"cleanup.policy": "compact"}}})
    eventually(admin.topics, lambda found: LEDGER in found)


def read_by_new_sessions(cluster, read, variables=None):
    answers = []
    for _ in range(SESSIONS):
        with Session(connection_to(cluster, variables)) as session:
            answers.append(read(session))
    return answers


def on_cluster(session):
    return Snapshot(session).live(SHOP.wanted)


def session_on_the_laggard(cluster):
    for _ in range(60):
        session = Session(connection_to(cluster))
        if session.reads.broker() == LAGGARD:
            return session
        session.close()
    raise AssertionError("No session chose that broker.")


@pytest.mark.parametrize("hidden", [[], pytest.param([DESCRIBE_QUORUM], marks=long)], ids=["quorum", "no quorum"])
def test_the_next_run_finds_the_ledger_and_every_object(cluster, hidden):
    reader = scram_login(cluster, "reader", to_preview("User:reader"))
    with cluster.lagging() as admin, Gateway(cluster, hides=hidden) if hidden else nullcontext() as gateway:
        create_ledger(admin, SOUND)
        apply(deployment_on(cluster))

        answers = read_by_new_sessions(
            cluster,
            lambda session: (list(Ledger(session).records()), len(on_cluster(session))),
            reader | (gateway.variables if gateway else {}),
        )

        assert answers == [([KEY], 5)] * SESSIONS
        admin.brokers = [LAGGARD]
        assert (admin.topics(), admin.quotas()) == ({}, {}), "the broker did lag"


@long
def test_what_was_removed_is_not_taken_for_present(cluster):
    create_ledger(cluster.admin, SOUND)
    apply(deployment_on(cluster))
    before = cluster.admin.snapshot()
    with cluster.lagging() as admin:
        objects.remove(deployment_on(cluster).session, SHOP.wanted)

        assert read_by_new_sessions(cluster, on_cluster) == [{}] * SESSIONS
        admin.brokers = [LAGGARD]
        assert admin.snapshot() == before, "the broker did lag"


def test_a_session_leaves_a_broker_that_falls_behind(cluster):
    cluster.admin.create_topic("shop.orders", config={"retention.ms": "1000"})
    writer, confirmer, setter = (session_on_the_laggard(cluster) for _ in range(3))
    with cluster.lagging() as admin, writer, confirmer, setter:
        granted = {item: state for item, state in SHOP.wanted.items() if bindings_in([item])}
        assert objects.missing(confirmer, granted) == list(granted)
        acls.write(writer, bindings_in(granted))
        assert objects.missing(confirmer, granted) == []

        admin.set_topic_config("shop.orders", {"retention.ms": "2000"})
        Snapshot(setter).forget()
        configs.change(setter, configs.TOPIC, {"shop.orders": {"retention.ms": "1000"}})
        assert admin.topics()["shop.orders"].config == {"retention.ms": "1000"}


def test_a_former_leader_of_the_ledger_is_not_believed(cluster):
    create_ledger(cluster.admin, [LAGGARD, 1])
    with Session(connection_to(cluster)) as session:
        eventually(lambda: Ledger(session).records() == {})
        stale = topics.leadership(session, LEDGER)
        assert stale.broker == LAGGARD
    reader = session_on_the_laggard(cluster)
    with cluster.lagging(), reader, Session(connection_to(cluster)) as writer:
        cluster.admin.client.alter_partition_reassignments({TopicPartition(LEDGER, 0): [1]})
        assert eventually(lambda: topics.leadership(writer, LEDGER), lambda now: now.broker == 1).epoch > stale.epoch
        Ledger(writer).put(KEY, RECORD)

        assert Ledger(reader).records() == {KEY: RECORD}


def test_a_ledger_whose_leader_has_not_heard_of_it_is_an_error_and_not_empty(cluster, monkeypatch):
    monkeypatch.setattr(Ledger._catch_up.retry, "stop", tenacity.stop_after_attempt(3))
    with session_on_the_laggard(cluster) as session, cluster.lagging() as admin:
        create_ledger(admin, [LAGGARD, 1])

        with pytest.raises(TransientError, match="Could not read the ledger"):
            Ledger(session).records()


@long
def test_pulumi_and_drift_bear_a_broker_that_lags_throughout(cluster, new_project):
    project = new_project(cluster).with_catalog()
    project.edit("environments/dev.yaml", "brokers: 1", "brokers: 3")
    with cluster.lagging() as admin:
        create_ledger(admin, SOUND)
        project.up()
        assert project.preview("--refresh").changes == []
        assert [findings for status, findings in (drift(project) for _ in range(SESSIONS)) if status] == []

        project.edit("tenants/team-b.yaml", "  scoring:", "  ranking:")
        project.edit("tenants/team-a.yaml", "team-b/scoring", "team-b/ranking")
        project.up("--refresh")
        assert Acl("User:team-b.ranking", "WRITE", "TOPIC", "team-b.scores") in admin.acls()
        assert "team-b.scoring" not in admin.users()

        project.destroy()
        assert (admin.acls(), admin.users(), admin.quotas()) == (set(), {}, {})


@long
@pytest.mark.parametrize("hidden", [[], [DESCRIBE_QUORUM]], ids=["quorum", "no quorum"])
def test_a_broker_that_is_down_holds_up_no_write_or_read(cluster, hidden):
    create_ledger(cluster.admin, SOUND)
    with Gateway(cluster, hides=hidden) as gateway:
        deployment = Deployment(connection_to(cluster, gateway.variables), print)
        deployment.session.racks()
        cluster.stop_broker(LAGGARD, kill=True)

        apply(deployment)

        assert len(on_cluster(deployment.session)) == 5
