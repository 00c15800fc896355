"""What `explain` and the rules say, against what a broker does."""

import csv
import json
import random

import pytest
from confluent_kafka import TopicCollection
from confluent_kafka.admin import AdminClient, ConfigResource
from kafka.admin import UserScramCredentialUpsertion

from kafka_tenancy.cluster import quotas
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.explain.limits import resolve
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.quotas import PRODUCE
from kafka_tenancy.model.settings import DEFAULT_MAX_MESSAGE_BYTES, TOPIC_SETTINGS, check_setting_value
from support.commands import apply_catalog, run_command
from support.plans import plan_of, write_catalog
from support.probe import MECHANISM, Probe
from support.values import DEFAULT, Acl, entity
from support.waiting import eventually

PASSWORD = "probe"
RECORD = 20_000
LEVELS = range(1, 9)
GLOBAL = {5, 6, 8}
COMBINATIONS = [{level for level in LEVELS if number >> (level - 1) & 1} for number in range(256)]


def entities(user, client_id):
    """By level."""
    users, ids = ({"user": user}, {"user": DEFAULT}, {}), ({"client_id": client_id}, {"client_id": DEFAULT}, {})
    return dict(zip(LEVELS, (entity(**one, **other) for one in users for other in ids), strict=False))


def rate_of(level):
    """A new bucket delays its first request by size / rate - 10 s. So one record is delayed by `level` seconds."""
    return round(RECORD / (10 + level))


def level_felt(kafka, user, client_id, topic="probed"):
    with Probe(kafka, user, PASSWORD, client_id) as probe:
        reply = probe.produce(topic, RECORD - 130)
    assert reply.error == 0
    assert reply.throttle_seconds == pytest.approx(round(reply.throttle_seconds), abs=0.3)
    return round(reply.throttle_seconds) or None


def add_users(kafka, names):
    changes = [UserScramCredentialUpsertion(name, MECHANISM, PASSWORD) for name in names]
    assert not any(kafka.admin.client.alter_user_scram_credentials(changes).values())
    eventually(kafka.admin.users, lambda users: users.keys() >= set(names))


class Bench:
    """Buckets outlive their quotas, so each use needs names of its own."""

    def __init__(self, kafka, session, plan):
        self.kafka, self.session, self.plan, self._set, self._rounds = kafka, session, plan, {}, 0
        kafka.admin.create_topic("probed")
        kafka.admin.create_acls(Acl("User:*", "ALL", "TOPIC", "probed"))

    def set_levels(self, clients):
        wanted = {
            entities(*client)[level]: {PRODUCE: rate_of(level)}
            for client, levels in clients.items()
            for level in levels
        }
        self.kafka.admin.set_quotas({key: {PRODUCE: None} for key in self._set} | wanted)
        # A broker lists a change just before it enforces it, and applies changes in order.
        self._set, self._rounds = wanted, self._rounds + 1
        self.kafka.admin.set_quota(entity(user="marker"), controller_mutation_rate=self._rounds)

    def compare(self, clients):
        """The levels that the broker applied, once they have proved to be those explained."""
        self.set_levels(clients)
        live = quotas.read(self.session)
        winners = {client: resolve(self.plan, live, *client)[PRODUCE] for client in clients}
        felt = {client: level_felt(self.kafka, *client) for client in clients}
        assert felt == {client: winner and winner.level for client, winner in winners.items()}
        return list(felt.values())


@pytest.fixture
def bench(kafka, tmp_path):
    with Session(Connection().overridden(kafka.environment())) as session:
        yield Bench(kafka, session, plan_of(write_catalog(tmp_path)))


@pytest.mark.parametrize("alone", [False, pytest.param(True, marks=pytest.mark.long)], ids=["together", "alone"])
def test_all_256_combinations_of_levels(alone, bench):
    """Brokers take shortcuts when all quotas are of one kind, which only a combination by itself reaches."""
    add_users(bench.kafka, [f"user-{alone}-{number}" for number in range(256)])
    rounds = {}
    for number, levels in enumerate(COMBINATIONS):
        clients = rounds.setdefault(number if alone else frozenset(levels & GLOBAL), {})
        clients[f"user-{alone}-{number}", f"client-{alone}-{number}"] = levels
    felt = [level for clients in rounds.values() for level in bench.compare(clients)]
    assert [felt.count(level) for level in (*LEVELS, None)] == [128, 64, 32, 16, 8, 4, 2, 1, 1]


def test_an_empty_client_id_meets_only_quotas_for_users(bench):
    combinations = [{2}, {5}, {8}, {2, 3}, {5, 6, 8}, {2, 5, 8}, {2, 6}, {3, 5}]
    add_users(bench.kafka, [f"empty-{number}" for number in range(len(combinations))])
    felt = [bench.compare({(f"empty-{number}", ""): levels}) for number, levels in enumerate(combinations)]
    assert felt == [[None], [None], [None], [3], [6], [None], [6], [3]]


def test_clients_share_the_bucket_that_explain_says(bench):
    add_users(bench.kafka, [f"{name}-{level}" for name in ("first", "second") for level in LEVELS])
    for level in LEVELS:
        user, client_id = f"first-{level}", f"shared-{level}"
        others = {"user": (f"second-{level}", client_id), "client_id": (user, f"other-{level}")}
        bench.set_levels({client: {level} for client in [(user, client_id), *others.values()]})
        bucket = resolve(bench.plan, quotas.read(bench.session), user, client_id)[PRODUCE].bucket
        assert level_felt(bench.kafka, user, client_id) == level
        for differing, client in others.items():
            with Probe(bench.kafka, client[0], PASSWORD, client[1]) as probe:
                assert (probe.produce("probed").throttle_seconds == 0) == (differing in bucket), (level, differing)


def test_a_batch_above_ten_seconds_of_quota_is_never_delivered(bench):
    kafka = bench.kafka
    add_users(kafka, ["stalled", "served"])
    with Probe(kafka, "served", PASSWORD, "writer") as probe:
        assert probe.produce("probed", 100_000).error == 0
    kafka.admin.set_quota(entity(user="stalled"), consumer_byte_rate=9_000)
    kafka.admin.set_quota(entity(user="served"), consumer_byte_rate=10_100)
    bench.set_levels({})
    with Probe(kafka, "served", PASSWORD, "reader") as probe:
        assert probe.fetch("probed").size > 100_000
    with Probe(kafka, "stalled", PASSWORD, "reader") as probe:
        replies = [probe.fetch("probed") for _ in range(3)]
    assert all(reply.error == 0 and reply.throttle_seconds and reply.size < 100 for reply in replies), replies


def test_the_rules_know_every_topic_setting_and_accept_its_default(kafka):
    kafka.admin.create_topic("any")
    admin = AdminClient(kafka.client_settings())
    [future] = admin.describe_configs([ConfigResource("topic", "any")]).values()
    defaults = {name: entry.value for name, entry in future.result().items()}
    assert set(defaults) - set(TOPIC_SETTINGS) == set()
    assert defaults["max.message.bytes"] == str(DEFAULT_MAX_MESSAGE_BYTES)
    for name, value in defaults.items():
        check_setting_value(name, value)


USERS, HOSTS = ("ann", "bob", "stranger"), ("127.0.0.1", "127.0.0.2")
TOPICS = ("pay", "pay.eu", "pay.eu.cards", "payroll", "Pay.eu", "shop")


def random_acls(pick):
    names = [(name, "LITERAL") for name in (*TOPICS, "*")] + [(name, "PREFIXED") for name in ("pay", "pay.", "s", "*")]
    return {Acl("User:bob", "READ", "TOPIC", "shop")} | {
        Acl(
            pick.choice(["User:ann", "User:ann", "User:bob", "User:*"]),
            pick.choice(["READ", "WRITE", "CREATE", "DELETE", "ALTER", "DESCRIBE", "ALTER_CONFIGS", "ALL"]),
            "TOPIC",
            *pick.choice(names),
            pick.choice(["ALLOW", "ALLOW", "ALLOW", "DENY"]),
            pick.choice(["*", "*", *HOSTS]),
        )
        for _ in range(25)
    }


def operations_in(rows, host):
    by_host = {row["host"]: set(row["operations"]) for row in rows}
    return by_host.get(host, by_host.get("*", set()))


def authorized_operations(admin, topic):
    """None if the user may not even see the topic."""
    [future] = admin.describe_topics(TopicCollection([topic]), include_authorized_operations=True).values()
    if refusal := future.exception():
        assert refusal.args[0].name() == "TOPIC_AUTHORIZATION_FAILED"
        return None
    return {operation.name.lower() for operation in future.result().authorized_operations}


def explained(project, *options):
    result = run_command(project, "explain", "--env", "dev", "--format", "json", *options)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 8))])
def test_access_is_what_the_authorizer_gives(seed, kafka, new_project):
    project = new_project(kafka).with_catalog()
    kafka.admin.create_acls(*random_acls(random.Random(seed)))
    add_users(kafka, USERS)
    admins = {user: AdminClient(kafka.client_settings(user, PASSWORD)) for user in USERS}
    outcomes = set()
    for topic in TOPICS:
        kafka.admin.create_topic(topic)
        access = explained(project, "--live", "--topic", topic)["access"]
        for user in USERS:
            own, everyones = ([row for row in access if row["principal"] == f"User:{who}"] for who in (user, "*"))
            expected = {host: operations_in(own or everyones, host) for host in HOSTS}
            visible = expected[HOSTS[0]] if "describe" in expected[HOSTS[0]] else None
            assert authorized_operations(admins[user], topic) == visible, (user, topic)
            for host in HOSTS:
                with Probe(kafka, user, PASSWORD, "access", host) as probe:
                    replies = {"write": probe.produce(topic), "read": probe.fetch(topic)}
                done = {operation for operation, reply in replies.items() if reply.error != 29}
                assert done == expected[host] & {"read", "write"}, (user, topic, host)
                outcomes.add(frozenset(done))
    assert len(outcomes) > 1


def test_live_answers_equal_the_catalogs_until_someone_changes_the_cluster(kafka, new_project):
    project = new_project(kafka).with_catalog()
    apply_catalog(project)
    for question in (["team-b/scoring"], ["--topic", "team-a.orders"]):
        offline, live = explained(project, *question), explained(project, *question, "--live")
        assert offline["access"]
        assert (live["quotas"], live["access"]) == (offline["quotas"], offline["access"])
    listing = ("quotas", "--env", "dev", "--format", "csv")
    assert run_command(project, *listing, "--live").stdout == run_command(project, *listing).stdout

    kafka.admin.set_quota(entity(user=DEFAULT), producer_byte_rate=5000)
    winner = explained(project, "team-b/scoring", "--live")["quotas"][PRODUCE]
    assert (winner["value"], winner["level"], winner["source"]) == (5000, 6, "foreign")
    assert [(each["level"], each["source"]) for each in winner["hides"]] == [(7, "tenant"), (8, "slow lane")]
    [row] = csv.DictReader(run_command(project, *listing, "--live", "foreign").stdout.splitlines())
    assert (row["entity"], row["value"]) == ("default-user", "5000")

    refused = run_command(project, "quotas", "--live", "--format", "json", env={"KAFKA_TENANCY_SASL_PASSWORD": "wrong"})
    assert (refused.status, list(json.loads(refused.stdout)["errors"])) == (1, ["dev", "prod"])
