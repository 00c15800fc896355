"""Each role at its real work, with only its generated settings and ACLs. And all that it must not do."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from kafka_tenancy.sandbox.jvm import java_command
from support import attempts
from support.connectors import TenantWorker
from support.java import JAVA_SOURCES
from support.records import write_records
from support.waiting import eventually

CATALOG = {
    "environments/dev.yaml": """
        cluster: {brokers: 1}
        identity: user-and-client-id
        slow_lane: {produce: 1 MB/s, consume: 1 MB/s}
        """,
    "tenants/team-a.yaml": """
        cost_center: COSTCENTER-1
        quota: {produce: 10 MB/s, consume: 10 MB/s}
        topics:
          orders: {readers: [team-b/scoring, team-c/warehouse]}
          words: {}
          counts: {}
          feedback: {writers: [team-b/scoring]}
        applications:
          checkout: {produces: [orders]}
          counter: {streams: true, transactional: true, consumes: [words], produces: [counts]}
        """,
    "tenants/team-b.yaml": """
        cost_center: COSTCENTER-2
        quota: {produce: 6 MB/s, consume: 6 MB/s}
        topics:
          scores: {}
          ranks: {}
          prices: {}
        applications:
          scoring: {transactional: true, consumes: [team-a.orders], produces: [scores, team-a.feedback]}
          ranking: {consumes: [scores, ranks]}
          exporter: {mirrors: [prices]}
        """,
    "tenants/team-c.yaml": """
        cost_center: COSTCENTER-3
        quota: {produce: 4 MB/s, consume: 4 MB/s}
        topics:
          clicks: {readers: [team-b/ranking]}
          rejected: {}
          rates: {}
        connect:
          warehouse:
            exactly_once: true
            sinks:
              archive: {topics: [clicks], dead_letter_queue: rejected}
            sources:
              feed: {topics: [rates]}
            mirrors:
              copy: {topics: [team-a.orders]}
              # As if team-b were on another cluster, and had handed over its exporter's login.
              remote:
                topics: [team-b.prices]
                from: {bootstrap_servers: SANDBOX, security_protocol: SASL_PLAINTEXT, sasl_mechanism: SCRAM-SHA-512}
        """,
}
ORDERS = [b"order-1", b"order-2"]
GROUPS = {
    "team-a": ["team-a.checkout", "team-a.counter"],
    "team-b": ["team-b.scoring", "team-b.ranking"],
    "team-c": ["team-c.warehouse", "connect-team-c.warehouse.archive"],
}
TRANSACTIONAL_IDS = {
    "team-a": ["team-a.counter-0"],
    "team-b": ["team-b.scoring.0"],
    "team-c": ["connect-cluster-team-c.warehouse", "team-c.warehouse-team-c.warehouse.feed-0"],
}
NEW_TOPICS = {
    "team-a": ["team-a.new", "team-a.counter-new"],
    "team-b": ["team-b.new"],
    "team-c": ["team-c.new", "team-c.copy.new"],
}
QUIET = {"log_level": 0}


@pytest.fixture(scope="module")
def project(shared_kafka, new_project):
    project = new_project(shared_kafka.wiped()).with_catalog(CATALOG)
    project.edit("tenants/team-c.yaml", "SANDBOX", f"'{shared_kafka.bootstrap_servers}'")
    project.up()
    return project


@pytest.fixture(scope="module")
def outputs(project):
    return project.outputs()


@pytest.fixture(scope="module")
def applications(outputs):
    return {name: settings["librdkafka"] | QUIET for name, settings in outputs["applications"].items()}


@pytest.fixture(scope="module")
def orders(applications):
    """Written by the plain producer, with idempotence."""
    reports = []
    producer = Producer(applications["team-a/checkout"] | {"enable.idempotence": True})
    for value in ORDERS:
        producer.produce("team-a.orders", value, on_delivery=lambda error, _: reports.append(error))
    producer.flush(60)
    assert reports == [None, None]


def subscriber(settings, topic):
    consumer = Consumer({"auto.offset.reset": "earliest", "fetch.wait.max.ms": 50} | settings)
    consumer.subscribe([topic])
    return closing(consumer)


def take(consumer, count):
    messages = consumer.consume(count, timeout=90)
    assert [message.error() for message in messages] == [None] * count
    return messages


def committed_values(kafka, topic):
    """Gives those that are there so far, as the super user sees them."""
    settings = {"group.id": "test", "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}
    with closing(Consumer(kafka.client_settings() | settings | QUIET)) as consumer:
        consumer.assign([TopicPartition(topic, 0, 0)])
        values = []
        while (message := consumer.poll(30)) is not None and not message.error():
            values.append(message.value())
        return values


def await_values(kafka, topic, accept):
    eventually(kafka.admin.topics, lambda topics: topic in topics, seconds=90)
    return eventually(lambda: committed_values(kafka, topic), accept, seconds=90)


@pytest.mark.usefixtures("orders")
def test_team_b_reads_the_shared_topic_in_a_transaction(applications):
    scoring = applications["team-b/scoring"]
    producer = Producer(scoring)
    producer.init_transactions(60)
    with subscriber(scoring | {"enable.auto.commit": False}, "team-a.orders") as consumer:
        read = [message.value() for message in take(consumer, 2)]
        for finish, mark in ((producer.abort_transaction, b"aborted "), (producer.commit_transaction, b"scored ")):
            producer.begin_transaction()
            for value in read:
                producer.produce("team-b.scores", mark + value)
            producer.flush(60)
            position = consumer.position(consumer.assignment())
            producer.send_offsets_to_transaction(position, consumer.consumer_group_metadata(), 60)
            finish(60)
        assert [partition.offset for partition in consumer.committed(position, 60)] == [2]

    with subscriber(applications["team-b/ranking"], "team-b.scores") as consumer:
        assert [message.value() for message in take(consumer, 2)] == [b"scored order-1", b"scored order-2"]
        assert [partition.error for partition in consumer.commit(asynchronous=False)] == [None]


def test_java_consumer_reads_with_its_file_and_the_rack_of_where_it_runs(shared_kafka, project, tmp_path):
    settings, log = tmp_path / "client.properties", tmp_path / "consumer.log"
    project.cli("config", "team-b/ranking", "--stack", "dev", "--output", str(settings))
    write_records(shared_kafka, {"team-b.ranks": [b"first"]})
    kafka = shared_kafka.state.distribution
    options = [f"--bootstrap-server={shared_kafka.bootstrap_servers}", f"--consumer.config={settings}"]
    options += ["--topic=team-b.ranks", "--from-beginning", "--max-messages=1", "--timeout-ms=60000"]
    command = java_command(kafka.jars("broker"), log, kafka.tool_class("ConsoleConsumer"), *options)

    assert "first" in project.run(*command, env={"TENANCY_RACK": "zone-a"}).stdout.splitlines()
    for setting in ("client.id = COSTCENTER-2", "group.id = team-b.ranking", "client.rack = zone-a"):
        assert setting in log.read_text()


def test_streams_application_counts_exactly_once(shared_kafka, project, tmp_path):
    settings, log = tmp_path / "client.properties", tmp_path / "streams.log"
    project.cli("config", "team-a/counter", "--stack", "dev", "--output", str(settings))
    write_records(shared_kafka, {"team-a.words": [b"red", b"green", b"red"]})
    program = (JAVA_SOURCES / "CountByValue.java", settings, tmp_path, "team-a.words", "team-a.counts")
    command = java_command(shared_kafka.state.distribution.jars("streams"), log, *program)
    admin = AdminClient(shared_kafka.client_settings())

    def first_offset(topic):
        (answer,) = admin.list_offsets({TopicPartition(topic, 0): OffsetSpec.earliest()}).values()
        return answer.result().offset

    with subprocess.Popen(command, stdin=subprocess.PIPE) as application:
        await_values(shared_kafka, "team-a.counts", {b"red=2", b"green=1"}.issubset)
        internal = {name.rpartition("-")[2]: name for name in shared_kafka.admin.topics() if "counter-" in name}
        assert internal.keys() == {"repartition", "changelog"}
        # Streams hides a denied purge, and the topic would grow for ever.
        eventually(lambda: first_offset(internal["repartition"]))

    assert application.returncode == 0
    assert "processing.guarantee = exactly_once_v2" in log.read_text()
    assert "AuthorizationException" not in log.read_text()


@pytest.mark.usefixtures("orders")
class TestConnectors:
    @pytest.fixture(scope="class")
    @classmethod
    def files(cls, tmp_path_factory):
        return tmp_path_factory.mktemp("files")

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def worker(cls, shared_kafka, project, outputs, applications, files):
        (files / "feed").write_text("EUR\nCHF\n")
        (files / "archive").touch()
        write_records(shared_kafka, {"team-c.clicks": [b'"first"', b"{not JSON", b'"last"']})
        write_records(shared_kafka, {"team-b.prices": [b"9.99"]})
        worker = TenantWorker(
            shared_kafka,
            project,
            "team-c/warehouse",
            outputs["connect"]["team-c/warehouse"],
            TENANCY_MIRROR_USERNAME="team-b.exporter",
            TENANCY_MIRROR_PASSWORD=applications["team-b/exporter"]["sasl.password"],
        )
        try:
            worker.run(
                {
                    "copy": {},
                    "remote": {"refresh.topics.interval.seconds": "1"},
                    "archive": {"connector.class": "FileStreamSink", "file": str(files / "archive")},
                    "feed": {"connector.class": "FileStreamSource", "file": str(files / "feed")},
                }
            )
            yield worker
        finally:
            worker.process.server.stop(kill=True)

    def test_sink_writes_good_records_and_queues_the_bad_one(self, shared_kafka, files):
        eventually((files / "archive").read_text, "first\nlast\n".__eq__, seconds=90)
        assert await_values(shared_kafka, "team-c.rejected", bool) == [b"{not JSON"]

    def test_source_writes_in_transactions(self, shared_kafka):
        assert await_values(shared_kafka, "team-c.rates", lambda values: len(values) > 1) == [b'"EUR"', b'"CHF"']
        assert TRANSACTIONAL_IDS["team-c"][1] in {each.transactional_id for each in transactions(shared_kafka)}

    def test_mirror_copies_a_shared_topic_into_its_own_namespace(self, shared_kafka):
        assert await_values(shared_kafka, "team-c.copy.team-a.orders", lambda values: len(values) > 1) == ORDERS

    def test_mirror_with_another_login_follows_its_topic_as_it_grows(self, shared_kafka):
        copy = "team-c.remote.team-b.prices"
        assert await_values(shared_kafka, copy, bool) == [b"9.99"]
        shared_kafka.admin.client.create_partitions({"team-b.prices": 2})
        eventually(shared_kafka.admin.topics, lambda topics: topics[copy].partitions == 2, seconds=90)

    def test_stored_configs_hold_no_password(self, shared_kafka, outputs, applications):
        stored = str(committed_values(shared_kafka, "team-c.warehouse.connect-configs"))
        assert "MirrorSourceTask" in stored
        assert outputs["connect"]["team-c/warehouse"]["password"] not in stored
        assert applications["team-b/exporter"]["sasl.password"] not in stored

    def test_worker_was_denied_nothing(self, worker):
        assert worker.complaints() == []


def transactions(kafka):
    return [each for listed in kafka.admin.client.list_transactions().values() for each in listed]


class TestAcrossTenants:
    """Every login tries every other tenant's objects, those that its clients made at run time included."""

    @pytest.fixture(scope="class")
    @classmethod
    def logins(cls, shared_kafka, outputs, orders):
        write_records(shared_kafka, {"team-c.clicks": [b'"to be read"']})
        passwords = {name: both["librdkafka"]["sasl.password"] for name, both in outputs["applications"].items()}
        passwords |= {name: output["password"] for name, output in outputs["connect"].items()}
        return {
            name: shared_kafka.client_settings(name.replace("/", "."), password) | QUIET
            for name, password in passwords.items()
        }

    @pytest.fixture
    def topics(self, shared_kafka):
        by_owner = {}
        for name in shared_kafka.admin.topics():
            by_owner.setdefault(name.partition(".")[0], []).append(name)
        assert by_owner.keys() == {"team-a", "team-b", "team-c", "_kafka_tenancy"}
        return by_owner

    def not_denied(self, logins, attempt, names_by_owner, denial):
        tries = [
            (login, name)
            for login in logins
            for owner, names in names_by_owner.items()
            if not login.startswith(owner)
            for name in names
        ]
        with ThreadPoolExecutor(8) as pool:
            answers = pool.map(lambda pair: attempt(logins[pair[0]], pair[1]), tries)
        return {pair: answer or "allowed" for pair, answer in zip(tries, answers, strict=True) if answer != denial}

    def test_only_granted_reads_pass(self, logins, topics):
        assert self.not_denied(logins, attempts.read, topics, "TOPIC_AUTHORIZATION_FAILED") == {
            ("team-b/scoring", "team-a.orders"): "allowed",
            ("team-b/ranking", "team-c.clicks"): "allowed",
            ("team-c/warehouse", "team-a.orders"): "allowed",
        }

    def test_only_granted_writes_pass(self, logins, topics):
        assert self.not_denied(logins, attempts.write, topics, "TOPIC_AUTHORIZATION_FAILED") == {
            ("team-b/scoring", "team-a.feedback"): "allowed"
        }

    def test_no_topic_can_be_created(self, logins):
        assert self.not_denied(logins, attempts.create, NEW_TOPICS, "TOPIC_AUTHORIZATION_FAILED") == {}

    def test_no_group_can_be_joined(self, logins):
        assert self.not_denied(logins, attempts.join, GROUPS, "GROUP_AUTHORIZATION_FAILED") == {}

    def test_no_transaction_can_be_fenced(self, logins):
        assert (
            self.not_denied(logins, attempts.transact, TRANSACTIONAL_IDS, "TRANSACTIONAL_ID_AUTHORIZATION_FAILED") == {}
        )
