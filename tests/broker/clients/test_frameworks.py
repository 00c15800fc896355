"""Spring, Flink, Spark, Kafka Streams and a share consumer, each on the settings that `config` prints.

The quota binds its writes, or the share consumer's reads in fetches of 50 kB, and the other direction has ten times
that. For each, the authorizer logs no denial, `drift` is clean, and a neighbour's topic is denied.
"""

import re
from datetime import datetime

import javaproperties
import pytest

from kafka_tenancy.clients.applications import application_settings
from kafka_tenancy.clients.jaas import jaas_escaped
from kafka_tenancy.clients.outputs import selected_text
from kafka_tenancy.clients.selection import Selection
from kafka_tenancy.model.clients import Application
from kafka_tenancy.model.connection import Endpoint
from support.commands import drift, run_command
from support.framework_jars import jars_of
from support.framework_runs import PARTITIONS, PATIENCE_SECONDS, Program, copying_rate, denials, feed, values_until
from support.group_settings import group_settings, set_by_hand
from support.shared_kafka import Kafka
from support.waiting import eventually

QUOTA, SLOW_LANE = 400_000, 40_000
SOURCE, TARGET, NEIGHBOURS, GROUP = "shop.in", "shop.out", "hr.staff", "shop.app"
WORDS = [f"word-{index}".encode() for index in range(9)]
BOOT_4, BOOT_3 = "spring-boot-4.2.0", "spring-boot-3.5.16"
long = pytest.mark.long


class Shop:
    """A tenant whose one application copies a topic. Its quota is tight in one direction, and ample in the other."""

    def __init__(self, kafka, project, folder):
        self.kafka, self.project, self.folder = kafka, project, folder
        self.since = datetime.now().strftime("%Y-%m-%d %H:%M:%S,%f")

    def deploy(self, application, identity="client-id", tight="produce", topics=()):
        stamped = {"partitions": PARTITIONS, "config": {"message.timestamp.type": "LogAppendTime"}}
        slow_lane = {"produce": SLOW_LANE, "consume": SLOW_LANE}
        shop = {
            "cost_center": "CC-1",
            "quota": {"produce": 10 * QUOTA, "consume": 10 * QUOTA, tight: QUOTA},
            "topics": {"in": {"partitions": PARTITIONS}, "out": stamped, **dict(topics)},
            "applications": {"app": {"consumes": ["in"], "produces": ["out"], **application}},
        }
        files = {
            "environments/dev.yaml": {"cluster": {"brokers": 1}, "identity": identity, "slow_lane": slow_lane},
            "tenants/shop.yaml": shop,
            "tenants/hr.yaml": {"cost_center": "CC-2", "topics": {"staff": {}}},
        }
        self.project.with_catalog(files).up()
        feed(self.kafka, SOURCE, WORDS)

    def config(self, file, *options):
        path = self.folder / file
        result = run_command(self.project, "config", "shop/app", "--stack", "dev", "--output", str(path), *options)
        assert result.status == 0, result.output
        return path

    def assert_has_its_rate_and_access(self, run):
        rate = copying_rate(self.kafka, run, SOURCE, TARGET, QUOTA)
        print(f"It copied at {rate / QUOTA:.0%} of its quota.")
        assert denials(self.kafka, self.since) == []
        assert drift(self.project) == (0, [])
        assert rate == pytest.approx(QUOTA, rel=0.2)

    def assert_is_denied_its_neighbours_topic(self, program, settings):
        with program.running(settings, NEIGHBOURS, TARGET) as run:
            eventually(lambda: "TopicAuthorizationException" in run.log, seconds=PATIENCE_SECONDS)
        assert ("User:shop.app", "DESCRIBE", f"Topic:LITERAL:{NEIGHBOURS}") in denials(self.kafka, self.since)


@pytest.fixture
def shop(kafka, new_project, tmp_path):
    yield Shop(kafka, new_project(kafka), tmp_path)
    for group in (GROUP, "shop.queue", "shop.counter"):
        if left := group_settings(kafka, group):
            set_by_hand(kafka, group, dict.fromkeys(left))


@pytest.mark.parametrize(
    ("boot", "identity", "group"),
    # A group keeps the members of an application that has just ended, so each case has its own.
    [
        (BOOT_4, "client-id", "shop.a"),
        pytest.param(BOOT_4, "user", "shop.b", marks=long),
        pytest.param(BOOT_3, "user-and-client-id", "shop.c", marks=long),
    ],
)
def test_spring_with_concurrent_listeners_retry_topics_and_transactions(shop, kafka, tmp_path, boot, identity, group):
    program = Program("SpringCopy", jars_of(boot), tmp_path)
    shop.deploy({"framework": "spring", "transactional": True, "group": group}, identity)
    settings = shop.config("application.yaml")
    with program.running(settings, SOURCE, TARGET) as run:
        assert values_until(kafka, run, TARGET, WORDS) == WORDS
        feed(kafka, SOURCE, [b"poison"])
        for topic in (f"{SOURCE}-retry", f"{SOURCE}-dlt"):
            assert values_until(kafka, run, topic, [b"poison"]) == [b"poison"]
        shop.assert_has_its_rate_and_access(run)
        for derived in ("client.id = CC-1-2", f"group.id = {group}-dlt", f"transactional.id = {group}."):
            assert derived in run.log
    shop.assert_is_denied_its_neighbours_topic(program, settings)


@long
@pytest.mark.parametrize("boot", [BOOT_4, BOOT_3])
def test_spring_takes_text_as_text_and_fills_in_what_is_meant_for_it(tmp_path, boot):
    program, file, found = Program("SpringSettings", jars_of(boot), tmp_path), tmp_path / "a.yaml", tmp_path / "found"
    odd = "a'\"\\${user.home}: #é"
    application = Application(
        user="shop.app", client_id=odd, group=odd, consumes=True, transactional=True, framework="spring"
    )
    endpoint = Endpoint(bootstrap_servers="127.0.0.1:1", security_protocol="SASL_SSL", sasl_mechanism="SCRAM-SHA-512")

    def as_spring_reads_it(password, env):
        outputs = {"applications": {"shop/app": application_settings(application, endpoint, password)}}
        file.write_text(selected_text(outputs, "shop/app", Selection(), None))
        with program.running(file, found, env=env) as run:
            assert run.process.wait(PATIENCE_SECONDS) == 0, run.log
        return javaproperties.loads(found.read_text())

    one = as_spring_reads_it(odd, {})
    other = as_spring_reads_it(None, {"TENANCY_PASSWORD": "given", "TENANCY_RACK": "zone-b"})
    assert (one["client.id"], one["group.id"], one["isolation.level"]) == (odd, odd, "read_committed")
    assert (one["security.protocol"], one["client.rack"], other["client.rack"]) == ("SASL_SSL", "", "zone-b")
    assert one["sasl.jaas.config"].endswith(f'password="{jaas_escaped(odd)}";')
    assert other["sasl.jaas.config"].endswith('password="given";')
    assert one["transactional.id"].startswith(f"{odd}.")
    assert one["transactional.id"] != other["transactional.id"]


@long
def test_flink_writes_exactly_once_through_a_restart_from_a_checkpoint(shop, kafka, tmp_path):
    program = Program("FlinkCopy", jars_of("flink-2.2.1"), tmp_path)
    shop.deploy({"framework": "flink", "transactional": True})
    settings = shop.config("client.properties", "--format", "properties")
    with program.running(settings, SOURCE, TARGET) as run:
        values_until(kafka, run, TARGET, WORDS)
        later = [b"before-1", b"before-2", b"before-3", b"crash", b"after-1", b"after-2", b"after-3"]
        feed(kafka, SOURCE, later)
        assert values_until(kafka, run, TARGET, WORDS + later) == sorted(WORDS + later)
        assert "switched from RUNNING to FAILED" in run.log
        assert re.search(r"Restoring job \w+ from Checkpoint", run.log)
        shop.assert_has_its_rate_and_access(run)
    shop.assert_is_denied_its_neighbours_topic(program, settings)


@long
def test_flink_sql_with_its_shaded_classes(shop, kafka, tmp_path):
    jars = jars_of("flink-sql-2.2.1")
    assert not list(jars.glob("kafka-clients*"))
    program = Program("FlinkSqlCopy", jars, tmp_path)
    shop.deploy({"framework": "flink", "transactional": True}, "user-and-client-id")
    settings = shop.config("kafka-options.sql")
    with program.running(settings, SOURCE, TARGET) as run:
        assert values_until(kafka, run, TARGET, WORDS) == WORDS
        assert f"transactional.id = {GROUP}.0-" in run.log
        shop.assert_has_its_rate_and_access(run)
    shop.assert_is_denied_its_neighbours_topic(program, settings)


@long
def test_spark_reads_and_writes(shop, kafka, tmp_path):
    program = Program("SparkCopy", jars_of("spark-4.3.0"), tmp_path)
    shop.deploy({"framework": "spark", "transactional": True})
    settings = shop.config("kafka-options.json")
    with program.running(settings, SOURCE, TARGET) as run:
        assert values_until(kafka, run, TARGET, WORDS) == WORDS
        assert f"group.id = {GROUP}-" in run.log
        shop.assert_has_its_rate_and_access(run)
    shop.assert_is_denied_its_neighbours_topic(program, settings)


@long
def test_streams_under_its_own_group_protocol(shop, kafka, tmp_path):
    program = Program("StreamsCopy", kafka.state.distribution.jars("streams"), tmp_path)
    application = {"streams": True, "transactional": True, "group": "shop.counter", "produces": ["out", "counts"]}
    application["group_protocol"] = "streams"
    shop.deploy(application | {"group_config": {"streams.initial.rebalance.delay.ms": 0}}, topics={"counts": {}})
    settings = shop.config("client.properties")
    with program.running(settings, SOURCE, TARGET) as run:
        values_until(kafka, run, "shop.counts", [b"w=9"])
        made = {name.rpartition("-")[2] for name in kafka.admin.topics() if name.startswith("shop.counter-")}
        assert made == {"repartition", "changelog"}
        assert "shop.counter" in kafka.run_tool("GroupsCommand", "--list", "--streams")
        shop.assert_has_its_rate_and_access(run)
        # The rate would count the records of a transaction that timed out, too.
        assert "being fenced" not in run.log
    shop.assert_is_denied_its_neighbours_topic(program, settings)


@long
def test_a_share_consumer_on_one_broker(shop, kafka, tmp_path):
    program = Program("ShareCopy", kafka.state.distribution.jars("streams"), tmp_path)
    application = {"group": "shop.queue", "group_protocol": "share"}
    shop.deploy(application | {"group_config": {"share.auto.offset.reset": "earliest"}}, tight="consume")
    settings = shop.config("client.properties")
    with program.running(settings, SOURCE, TARGET) as run:
        # These were there before it joined, so only the group's setting brings them.
        assert values_until(kafka, run, TARGET, WORDS) == WORDS
        shop.assert_has_its_rate_and_access(run)

    stray = tmp_path / "stray.properties"
    stray.write_text(settings.read_text().replace("client.id=CC-1", "client.id=worker"))
    with program.running(stray, SOURCE, TARGET):
        [finding] = eventually(lambda: drift(shop.project)[1], seconds=PATIENCE_SECONDS)
    assert finding["rule"] == "client-id"
    assert "group 'shop.queue' run with client id 'worker' from 127.0.0.1" in finding["message"]
    shop.assert_is_denied_its_neighbours_topic(program, settings)


@long
def test_a_share_groups_rejected_records_reach_its_dead_letter_topic(new_project, tmp_path):
    with Kafka(tmp_path / "kafka", kafka_version="4.4.0") as kafka:
        program = Program("ShareCopy", kafka.state.distribution.jars("streams"), tmp_path)
        shop, dead = Shop(kafka, new_project(kafka), tmp_path), "dlq.shop.failed"
        group_config = {
            "share.auto.offset.reset": "earliest",
            "errors.deadletterqueue.topic.name": dead,
            "errors.deadletterqueue.copy.record.enable": True,
        }
        failed = {"name": dead, "config": {"errors.deadletterqueue.group.enable": True}}
        shop.deploy({"group_config": group_config}, topics={"failed": failed})
        feed(kafka, SOURCE, [b"poison"])
        with program.running(shop.config("client.properties"), SOURCE, TARGET) as run:
            assert values_until(kafka, run, dead, [b"poison"]) == [b"poison"]
            assert drift(shop.project) == (0, [])
        assert denials(kafka) == []

        kafka.admin.set_broker_config({"errors.deadletterqueue.topic.name.prefix": "dead."})
        shop.project.edit("tenants/shop.yaml", "earliest", "latest")
        preview = run_command(shop.project, "preview", "--stack", "dev", "--stateless")
        assert "lies outside their errors.deadletterqueue.topic.name.prefix" in " ".join(preview.output.split())
