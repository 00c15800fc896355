"""Each operator's role makes the calls that its tool's source makes. The tools themselves are not run.

The authorizer logs no denial, and each role is denied a tenant's records. An exactly-once Kafka Streams application
under a query's application id stands in for ksqlDB.
"""

import subprocess
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from confluent_kafka import Consumer, Producer
from confluent_kafka import TopicPartition as Offset
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition, admin

from kafka_tenancy.sandbox.jvm import java_command
from support import attempts
from support.commands import apply_catalog, drift, run_command
from support.java import JAVA_SOURCES
from support.reader import Reader
from support.records import read_records, write_records
from support.values import entity
from support.waiting import eventually

ENVIRONMENT = "environments/dev.yaml"
FILES = {
    ENVIRONMENT: """
cluster: {brokers: 1}
identity: user
slow_lane: {produce: 1 MB/s, consume: 1 MB/s}
principals: {"User:console": platform-tools}
operators:
  - {user: console, role: console, consume: 5 MB/s, consumes: [shop.words]}
  - {user: lag, role: lag-exporter}
  - {user: registry, role: schema-registry}
  - {user: ksql, role: ksqldb, service_id: fraud_, consumes: [shop.words], creates: ["out-*"]}
  - {user: cruise, role: cruise-control}
""",
    "tenants/shop.yaml": """
cost_center: CC-1
topics: {orders: {partitions: 1}, words: {partitions: 1}}
applications: {web: {consumes: [orders]}}
""",
    "tenants/platform-tools.yaml": {"cost_center": "CC-2", "applications": {"console": {"principal": "User:console"}}},
}
USERS = ("console", "lag", "registry", "ksql", "cruise")
PASSWORD = "of-a-tool"
SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"
PREFERRED_LEADER = 0
ORDERS = TopicPartition("shop.orders", 0)


def python_settings(login):
    return {
        "bootstrap_servers": login["bootstrap.servers"],
        "security_protocol": login["security.protocol"],
        "sasl_mechanism": login["sasl.mechanism"],
        "sasl_plain_username": login["sasl.username"],
        "sasl_plain_password": login["sasl.password"],
    }


def first_value(login, topic, group=None):
    """Reads as a consumer that assigns itself the partition."""
    with closing(KafkaConsumer(**python_settings(login), group_id=group, enable_auto_commit=False)) as consumer:
        consumer.assign([TopicPartition(topic, 0)])
        consumer.seek_to_beginning()
        return next(iter(eventually(lambda: consumer.poll(200)).values()))[0].value


def create(login, topic):
    assert attempts.create(login, topic) is None
    client = AdminClient(login)
    eventually(lambda: topic in client.list_topics(timeout=30).topics)


def join(login, group, topic):
    with closing(Consumer(login | {"group.id": group, "enable.auto.commit": False})) as consumer:
        consumer.subscribe([topic])
        eventually(lambda: (consumer.poll(0.2), consumer.assignment())[1])


def commit(login, group):
    with closing(Consumer(login | {"group.id": group})) as consumer:
        return attempts._failure_of(lambda: consumer.commit(offsets=[Offset(*ORDERS, 3)], asynchronous=False))


def settings_of(login, kind, name):
    client = AdminClient(login)
    (answer,) = client.describe_configs([ConfigResource(kind, name)]).values()
    return answer.result()


def set_and_unset(login, kind, name, key, value):
    client = AdminClient(login)
    for operation, text in ((AlterConfigOpType.SET, value), (AlterConfigOpType.DELETE, None)):
        entry = ConfigEntry(key, text, incremental_operation=operation)
        (answer,) = client.incremental_alter_configs([ConfigResource(kind, name, incremental_configs=[entry])]).values()
        answer.result()


def lag_of_web(client):
    assert "shop.web" in {group["group_id"] for group in client.list_groups()}
    assert not client.describe_groups(["shop.web"])["shop.web"]["error"]
    committed = client.list_group_offsets("shop.web")["shop.web"][ORDERS].offset
    return client.list_partition_offsets({ORDERS: admin.OffsetSpec.LATEST})[ORDERS].offset - committed


class TestCalls:
    @pytest.fixture(scope="class")
    @classmethod
    def project(cls, shared_kafka, new_project):
        project = new_project(shared_kafka.wiped()).with_catalog(FILES)
        project.up()
        write_records(shared_kafka, {"shop.orders": [b"a", b"b", b"c"], "shop.words": [b"red", b"green", b"red"]})
        with closing(KafkaConsumer(**python_settings(shared_kafka.client_settings()), group_id="shop.web")) as web:
            web.assign([ORDERS])
            web.seek(ORDERS, 1)
            web.commit()
        return project

    @pytest.fixture(scope="class")
    @classmethod
    def logins(cls, shared_kafka, project):
        # One login is made as docs/tools.md says.
        file = project.write("lag-scram.properties", f"SCRAM-SHA-512=password={PASSWORD}\n")
        lag = ("--entity-type", "users", "--entity-name", "lag")
        shared_kafka.run_tool("ConfigCommand", "--alter", *lag, "--add-config-file", str(file))
        for user in USERS[2:]:
            shared_kafka.admin.set_password(user, PASSWORD)
        generated = project.outputs()["applications"]["platform-tools/console"]["librdkafka"]["sasl.password"]
        return {
            user: shared_kafka.client_settings(user, generated if user == "console" else PASSWORD) for user in USERS
        }

    @pytest.fixture
    def working_as(self, shared_kafka, logins):
        """Gives a tool's login and admin client, and then finds no new denial of that user in the broker's log."""

        @contextmanager
        def work(user):
            before = denials(shared_kafka, user)
            with closing(KafkaAdminClient(**python_settings(logins[user]))) as client:
                yield logins[user], client
            assert denials(shared_kafka, user) - before == set()

        return work

    def test_a_console_sees_everything_and_reads_what_it_consumes(self, working_as, shared_kafka):
        with working_as("console") as (login, client):
            assert {"shop.orders", "shop.words"} <= set(client.list_topics())
            assert lag_of_web(client) == 2
            assert "retention.ms" in settings_of(login, "topic", "shop.orders")
            assert "log.dirs" in settings_of(login, "broker", "1")
            assert "shop.orders" in str(client.describe_log_dirs())
            assert client.describe_metadata_quorum()
            reader = Reader(
                SimpleNamespace(client_settings=lambda: login, running_brokers=[1], address=shared_kafka.address)
            )
            assert "User:shop.web" in {each.principal for each in reader.acls()}
            assert reader.quotas()[entity(user="console")]["consumer_byte_rate"] == 5_000_000
            reader.close()
            assert first_value(login, "shop.words") == b"red"

    def test_a_lag_exporter_measures_lag(self, working_as):
        with working_as("lag") as (_, client):
            assert "shop.orders" in client.list_topics()
            assert lag_of_web(client) == 2

    def test_a_schema_registry_keeps_its_topic_and_elects_a_leader(self, working_as):
        with working_as("registry") as (login, client):
            create(login, "_schemas")
            assert eventually(client.list_topics) == ["_schemas"]
            assert "cleanup.policy" in settings_of(login, "topic", "_schemas")
            assert attempts.write(login, "_schemas") is None
            assert first_value(login, "_schemas", "schema-registry-node1-8081")
            join(login, "schema-registry", "_schemas")
            join(login, "karapace-autogenerated-0a1b2c", "_schemas")

    def test_ksqldb_writes_its_commands(self, working_as):
        commands = "_confluent-ksql-fraud__command_topic"
        with working_as("ksql") as (login, client):
            assert "default.replication.factor" in settings_of(login, "broker", "1")
            assert "cleanup.policy" in settings_of(login, "topic", "shop.words")
            for topic in (commands, "fraud_ksql_processing_log", "out-dropped"):
                create(login, topic)
            producer = Producer(login | {"transactional.id": "fraud_"})
            producer.init_transactions(60)
            producer.begin_transaction()
            producer.produce(commands, b"CREATE STREAM")
            producer.commit_transaction(60)
            assert first_value(login, commands) == b"CREATE STREAM"
            set_and_unset(login, "topic", commands, "retention.ms", "-1")
            assert attempts.write(login, "fraud_ksql_processing_log") is None
            client.delete_topics(["out-dropped"])

    @pytest.mark.long
    def test_ksqldb_runs_an_exactly_once_query(self, working_as, shared_kafka, tmp_path):
        with working_as("ksql") as (login, _):
            create(login, "out-counts")
            jaas = f'{SCRAM_MODULE} required username="ksql" password="{PASSWORD}";'
            settings = {key: login[key] for key in ("bootstrap.servers", "security.protocol", "sasl.mechanism")} | {
                "sasl.jaas.config": jaas,
                "application.id": "_confluent-ksql-fraud_query_CTAS_COUNTS_1",
                "processing.guarantee": "exactly_once_v2",
            }
            (file := tmp_path / "query.properties").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
            program = (JAVA_SOURCES / "CountByValue.java", file, tmp_path, "shop.words", "out-counts")
            command = java_command(shared_kafka.state.distribution.jars("streams"), tmp_path / "streams.log", *program)
            with subprocess.Popen(command, stdin=subprocess.PIPE) as query:
                eventually(lambda: b"red=2" in read_records(shared_kafka, ["out-counts"])["out-counts"])
            assert query.returncode == 0

    def test_cruise_control_moves_replicas_and_keeps_its_samples(self, working_as):
        with working_as("cruise") as (login, client):
            for topic in ("__CruiseControlMetrics", "__KafkaCruiseControlModelTrainingSamples", "__MaintenanceEvent"):
                create(login, topic)
                assert attempts.write(login, topic) is None
                assert first_value(login, topic)
                client.create_partitions({topic: 40})
            assert "min.insync.replicas" in settings_of(login, "topic", "shop.orders")
            assert "shop.orders" in str(client.describe_log_dirs())
            set_and_unset(login, "broker", "1", "leader.replication.throttled.rate", "1000000")
            set_and_unset(login, "topic", "shop.orders", "leader.replication.throttled.replicas", "0:1")
            assert not any(client.alter_partition_reassignments({ORDERS: [1]}).values())
            assert client.list_partition_reassignments() == {}
            client.elect_leaders(PREFERRED_LEADER, {"shop.orders": [0]})

    @pytest.mark.parametrize("user", USERS)
    def test_a_tool_is_denied_a_tenants_data(self, user, logins, shared_kafka):
        login = logins[user]
        tried = [attempts.read(login, "shop.orders"), attempts.write(login, "shop.orders")]
        assert [*tried, attempts.create(login, "shop.new")] == ["TOPIC_AUTHORIZATION_FAILED"] * 3
        # Who may not even describe a group never finds its coordinator, and a commit would wait for that.
        attempt = commit if user in ("console", "lag") else attempts.join
        assert attempt(login, "shop.web") == "GROUP_AUTHORIZATION_FAILED"
        assert denials(shared_kafka, user)

    def test_the_commands_know_the_roles(self, project, logins):
        assert drift(project) == (0, [])
        explained = run_command(project, "explain", "--env", "dev", "--user", "registry", "--live").stdout
        assert "topic _schemas: read, write, create" in explained
        assert "produce: unlimited" in explained
        project.edit(ENVIRONMENT, "5 MB/s, consumes: [shop.words]", "5 MB/s, consumes: [shop.words, shop.orders]")
        previewed = run_command(project, "preview", "--stateless", "--env", "dev").stdout
        assert [line for line in previewed.splitlines() if "User:console" in line and "gains" in line], previewed


def denials(sandbox, user):
    lines = sandbox.folder.log("broker-1").read_text().splitlines()
    return {line for line in lines if f"User:{user} is Denied" in line}


def test_roles_are_adopted_released_and_removed(kafka, new_project):
    project = new_project(kafka).with_catalog(FILES)
    apply_catalog(project)
    of_lag = lambda: {each for each in kafka.admin.acls() if each.principal == "User:lag"}  # noqa: E731
    granted = of_lag()
    assert len(granted) == 3

    project.edit(ENVIRONMENT, "identity:", "platform: release\nidentity:")
    apply_catalog(project)
    assert of_lag() == granted
    assert "foreign-acl" not in {each["rule"] for each in drift(project)[1]}

    project.edit(ENVIRONMENT, "platform: release", "platform: manage")
    refused = run_command(project, "preview", "--stateless", "--env", "dev")
    lines = (refused.stdout + refused.stderr).splitlines()
    assert [line for line in lines if "User:cruise alter cluster" in line and f"{ENVIRONMENT}:12" in line], lines

    project.edit(ENVIRONMENT, "platform: manage", "platform: adopt")
    apply_catalog(project)
    project.edit(ENVIRONMENT, "  - {user: lag, role: lag-exporter}\n", "")
    apply_catalog(project)
    assert of_lag() == set()
