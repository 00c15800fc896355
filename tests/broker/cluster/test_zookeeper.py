"""Three brokers that keep their metadata in ZooKeeper: the last such release, and the oldest that we support.

KAFKA_TENANCY_TEST_ZOOKEEPER=3.9.1 runs any other broker test on ZooKeeper. Those that need KRaft or Kafka 4 then fail.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context

import pytest
import tenacity
from confluent_kafka import KafkaError

from kafka_tenancy.claims.specs import AclSpec, NamespaceSpec, QuotaSpec
from kafka_tenancy.cluster import acls, overrides, quotas, reassignments, topics, users
from kafka_tenancy.cluster.failures import ClusterError, retry_transient
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.incidents import enforcing
from kafka_tenancy.kinds.acl import acl_key
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.objects import ObjectState
from kafka_tenancy.model.quotas import Entity
from kafka_tenancy.model.topics import Topic
from support import attempts, incidents
from support.claim_requests import claim_request, deployment_on
from support.commands import apply_catalog, drift, run_command
from support.deployers import LEDGER, apply, connection_to, scram_login, to_apply, to_preview
from support.probe import Probe
from support.records import can_log_in, read_records, write_records
from support.shared_kafka import Kafka
from support.trial import Trial
from support.values import Acl, Snapshot, entity
from support.waiting import eventually

pytestmark = pytest.mark.long
SHA_512 = "SCRAM-SHA-512"


@pytest.fixture(scope="module", params=["3.9.1", "2.8.2"])
def shared(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("zookeeper")
    (folder / "hosts").write_text("127.0.0.1 localhost\n")
    # Brokers take an IPv6 quota's address for a host name, which must not be looked up anywhere.
    options = {"java_options": [f"-Djdk.net.hosts.file={folder / 'hosts'}"]}
    closed = {"allow.everyone.if.no.acl.found": "false", "auto.create.topics.enable": "false"}
    with Kafka(folder / "kafka", brokers=3, zookeeper=request.param, properties=closed, **options) as kafka:
        yield kafka


@pytest.fixture
def cluster(shared):
    return shared.wiped()


def orders(replication_factor, partitions=3, **more):
    topic = Topic(partitions=partitions, replication_factor=replication_factor, **more)
    return claim_request("infra", NamespaceSpec(prefix="shop.", topics={"shop.orders": topic}))


def logins(project):
    return {name: settings["librdkafka"] for name, settings in project.outputs()["applications"].items()}


def test_the_example_from_up_to_destroy(cluster, new_project):
    project = new_project(cluster).with_catalog()
    project.stack = "prod"
    project.environment |= scram_login(cluster, "ci", to_apply("User:ci"))
    reader = scram_login(cluster, "reader", to_preview("User:reader"))
    before = cluster.admin.snapshot()
    project.pulumi("stack")
    assert run_command(project, "preview", "--stateless", "--env", "prod", env=reader).status == 0
    assert cluster.admin.snapshot() == before

    project.up()
    assert project.preview("--refresh").changes == []
    status, findings = drift(project)
    assert (status, {each["rule"] for each in findings}) == (0, {"foreign-acl"}), "only the two logins' own ACLs"

    tracker = logins(project)["team-c/tracker"]
    assert attempts.write(tracker, "team-c.clicks") is None
    assert attempts.write(tracker, "team-a.orders") == "TOPIC_AUTHORIZATION_FAILED"
    # The probe talks to the first broker.
    cluster.admin.client.create_topics({"team-c.load": {"assignments": {0: [1]}}})
    load = Acl("User:team-c.tracker", "WRITE", "TOPIC", "team-c.load")
    cluster.admin.create_acls(load)
    throttled = {}
    for client_id in (tracker["client.id"], "unlabelled"):
        with Probe(cluster, tracker["sasl.username"], tracker["sasl.password"], client_id) as probe:
            replies = [probe.produce("team-c.load", 900_000) for _ in range(14)]
        assert not any(reply.error for reply in replies)
        throttled[client_id] = any(reply.throttle_seconds for reply in replies)
    assert throttled == {"COSTCENTER-3": False, "unlabelled": True}, "12.6 MB fit 4 MB/s, and not the slow lane"
    assert any("team-c.load" in each["message"] for each in drift(project)[1])
    cluster.admin.delete_acls(load)
    cluster.admin.delete_topics("team-c.load")

    write_records(cluster, {"team-c.clicks": [b"kept"]})
    project.edit("tenants/team-c.yaml", "  tracker:\n", "  tracker:\n    password: {rotation: 1}\n")
    project.edit(
        "tenants/team-c.yaml", "  prod:\n", "  prod:\n    topics: {clicks: {partitions: 4, replication_factor: 2}}\n"
    )
    project.remove("tenants/team-b.yaml")
    project.environment["KAFKA_TENANCY_CONSENT"] += ",remove-tenants"
    project.edit("tenants/team-a.yaml", "    readers: [team-b/scoring]\n", "")
    full, stateless = (
        run_command(project, "preview", "--format", "json", "--env", "prod", *mode).json()["previews"][0]
        for mode in ([], ["--stateless"])
    )
    assert "team-b.scoring" in str(stateless)
    assert {key for key in full if full[key] != stateless.get(key)} <= {"pulumi", "other_steps", "unseen"}
    assert "Moving the replicas" in project.up().output
    assert [len(replicas) for replicas in cluster.admin.replicas("team-c.clicks")] == [2] * 4
    assert b"kept" in read_records(cluster, ["team-c.clicks"])["team-c.clicks"]
    assert can_log_in(cluster, "team-c.tracker", logins(project)["team-c/tracker"]["sasl.password"])
    assert not can_log_in(cluster, "team-c.tracker", tracker["sasl.password"])
    assert "team-b.scoring" not in cluster.admin.users()

    project.destroy()
    left = cluster.admin.snapshot()
    assert (left.acls, left.quotas, left.users, left.broker_configs) == (before.acls, {}, before.users, {})


def test_what_was_made_by_hand_is_imported_and_adopted_unchanged(cluster, new_project):
    admin = cluster.admin
    admin.create_topic("shop.orders", 3, config={"retention.ms": "604800000"})
    admin.create_acls(Acl("User:CN=web,O=Acme Ltd", "WRITE", "TOPIC", "shop.orders"))
    admin.create_acls(Acl("User:web", "WRITE", "TOPIC", "shop.orders"))
    admin.set_password("web", "old")
    admin.set_quota(entity(user="CN=web,O=Acme Ltd"), producer_byte_rate=10**6)
    admin.set_broker_config({"max.connection.creation.rate": "500"})
    before, environment = admin.snapshot(), {"cluster": {"brokers": 3}}
    project = new_project(cluster).with_catalog({"environments/dev.yaml": environment})

    report = run_command(project, "import", "--env", "dev", "--format", "json").json()
    project.write("environments/dev.yaml", environment | report["environment"])
    apply_catalog(project, preview=True)

    assert "tenants/shop.yaml" in report["written"]
    after = admin.snapshot()
    del after.topics[LEDGER]
    assert after == before
    assert can_log_in(cluster, "web", "old")
    # A super user passes every check, so only another login can tell that the brokers deny by default.
    assert [each["rule"] for each in drift(project)[1]] == ["allow-everyone"]
    reader = scram_login(cluster, "reader", to_preview("User:reader"))
    assert "allow-everyone" not in str(drift(project, env=reader))


def test_random_edits(cluster, new_project):
    trial = Trial(cluster, project := new_project(cluster), seed=7)
    for _ in range(3):
        project.up("--refresh")
        trial.verify()
        trial.edit(20)


def test_names_come_back_as_they_were_written_and_one_users_writes_spare_each_other(cluster):
    names = ["CN=a b,O=c+d", "*", "<default>", "a/clients/b", "arn:aws:sts::1:assumed-role/r/s", "a@b", "a%40b", "é"]
    limits = {
        Entity(user=name, client_id=other): {"producer_byte_rate": 1e6} for name in names for other in (None, name)
    }

    with Session(connection_to(cluster)) as session, ThreadPoolExecutor() as pool:
        writes = [pool.submit(quotas.write, session, {each: limits[each]}) for each in limits]
        writes += [pool.submit(users.write, session, {(name, SHA_512): "secret"}) for name in names]
        for write in writes:
            write.result()
        assert quotas.read(session) == limits
        assert {user for user, _ in users.read(session)} == {*names, "admin"}
        assert cluster.admin.users() == {name: {SHA_512} for name in names}

        quotas.remove(session, {each: list(keys) for each, keys in limits.items()})
        assert cluster.admin.quotas() == {}
        assert cluster.admin.users().keys() == set(names)


def test_what_zookeeper_cannot_store_is_refused_before_any_write(cluster):
    binding, address = "allow User:app read group a/b", Entity(ip="0:0:0:0:0:0:0:1")
    dots, rate = Entity(client_id=".."), {"producer_byte_rate": 1e6}
    cases = [
        (AclSpec(bindings={binding: True}), "'a/b' would be a path", acls.write, [Binding.parse(binding)]),
        (QuotaSpec(limits={str(dots): rate}), "ZooKeeper cannot store quota", quotas.write, {dots: rate}),
        (
            QuotaSpec(limits={str(address): {"connection_creation_rate": 5}}),
            "every IPv6 address",
            quotas.write,
            {address: {"connection_creation_rate": 5}},
        ),
    ]
    for spec, message, write, objects in cases:
        deployment = deployment_on(cluster)
        with pytest.raises(TenancyError, match=f"Nothing was written.\n.*{message}"):
            deployment.take(claim_request("infra", spec))
        # Kafka 2.8 does not guard its ACLs' paths, so it is not given one.
        if write is acls.write and cluster.kafka_version < "3":
            continue
        with pytest.raises(ClusterError, match="Correct that"):
            write(deployment.session, objects)
    assert cluster.admin.snapshot() == Snapshot()


def test_each_broker_enforces_a_change_of_access_when_the_write_returns(cluster):
    cluster.admin.set_password("app", "secret")
    cluster.admin.create_topic("shop.orders")
    grant = [Binding.parse("allow User:app write topic prefixed shop.")]
    denial = [Binding.parse("deny User:app write topic shop.orders")]

    with Session(connection_to(cluster)) as session, ExitStack() as stack:
        probes = [stack.enter_context(Probe(cluster, "app", "secret", "app", broker=each)) for each in (1, 2, 3)]

        def denied():
            return [probe.produce("shop.orders").error == KafkaError.TOPIC_AUTHORIZATION_FAILED for probe in probes]

        for _ in range(5):
            acls.write(session, grant)
            assert denied() == [False] * 3
            acls.write(session, denial)
            assert denied() == [True] * 3
            acls.remove(session, grant + denial)


def test_a_grant_waits_for_its_denial_though_another_tenant_is_throttled_meanwhile(cluster, new_project, monkeypatch):
    project = new_project(cluster).with_catalog(incidents.files("user", cluster={"brokers": 3}))
    apply_catalog(project)
    bindings = ["deny User:app write topic other.orders", "allow User:app write topic prefixed other."]
    steps, create, existing = [], acls._create, acls._existing

    def noted(session, batch):
        steps.append(batch[0].permission)
        create(session, batch)

    def lagging_once(*arguments):
        steps.append("hidden" if len(steps) == 1 else "read")
        if steps[-1] == "read":
            return existing(*arguments)
        Context().run(incidents.on_call, project, "throttle", "shop/web", "--produce", "1MB/s")
        return set()

    monkeypatch.setattr(enforcing, "DRAIN_SECONDS", 0)
    monkeypatch.setattr(acls, "_create", noted)
    monkeypatch.setattr(acls, "_existing", lagging_once)
    with Session(connection_to(cluster)) as session:
        overrides.write(session, Ledger(session), {acl_key(each): ObjectState() for each in bindings}, {})

    assert steps[:5] == ["deny", "hidden", "read", "read", "read"], "each broker shows the denial first"
    assert "allow" in steps


def test_a_session_follows_the_controller_and_knows_what_a_stopped_broker_prevents(cluster, monkeypatch):
    old = cluster.admin.active_controller()
    others = [broker for broker in cluster.broker_ids if broker != old]
    cluster.admin.client.create_topics({"old": {"assignments": {0: [others[0], old]}}})
    deployment = deployment_on(cluster)
    apply(deployment, orders(2))
    assert reassignments.running(deployment.session) == {}

    cluster.stop_broker(old)
    assert reassignments.running(deployment.session) == {}
    assert retry_transient(deployment.session.wire.controller)().broker in others

    wide = NamespaceSpec(prefix="shop.", topics={"shop.wide": Topic(partitions=1, replication_factor=3)})
    with pytest.raises(TenancyError, match=r"shop\.wide need 3 brokers that are up, and 2 are"):
        deployment_on(cluster).review(claim_request("infra", wide))

    # The deletion cannot end while a replica's broker is down, and the name stays taken until then.
    session, again = deployment.session, {"old": Topic(partitions=2, replication_factor=1)}
    topics.delete(session, ["old"])
    with monkeypatch.context() as patch:
        patch.setattr(topics._create.retry, "stop", tenacity.stop_after_attempt(2))
        with pytest.raises(ClusterError, match="still being deleted"):
            topics.create(session, again)
    with ThreadPoolExecutor() as pool:
        creation = pool.submit(topics.create, session, again)
        cluster.start_stopped_brokers()
        assert creation.result() == {"old"}

    apply(deployment_on(cluster), orders(3))
    assert eventually(lambda: cluster.admin.topics()["shop.orders"].replication_factor == 3)


def test_a_large_stack(cluster):
    count = 1500
    bindings = AclSpec(bindings={f"allow User:app{n} read group group{n}": True for n in range(count)})
    limits = QuotaSpec(limits={f"user app{n}": {"producer_byte_rate": 1e6} for n in range(count)})

    apply(deployment_on(cluster), claim_request("infra", bindings, limits))
    assert (len(cluster.admin.acls()), len(cluster.admin.quotas())) == (count, count)

    apply(deployment_on(cluster), claim_request("infra", consent=frozenset({"take-over-claim"})))
    assert (cluster.admin.acls(), cluster.admin.quotas()) == (set(), {})
