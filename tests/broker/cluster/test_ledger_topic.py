"""The ledger's topic where a service or a company restricts topics, and records that must fit its messages."""

import hashlib
import subprocess
import sys

import pytest
from msgspec.structs import replace

from kafka_tenancy.claims.history import PAGE_CHANGES, is_page
from kafka_tenancy.claims.specs import AclSpec
from kafka_tenancy.cluster import ledger_topic
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import FORMAT, Record
from kafka_tenancy.sandbox.jars import Distribution
from kafka_tenancy.sandbox.jvm import write_properties
from kafka_tenancy.sandbox.tools import java_home
from support.claim_requests import claim_request, deployment_on
from support.commands import apply_catalog, run_command
from support.deployers import LEDGER, SHOP, apply, connection_to, scram_login, to_apply, to_preview
from support.earlier_release import BEFORE_CONFINEMENT, package_at
from support.histories import random_history
from support.java import JAVA_SOURCES
from support.shared_kafka import Kafka
from support.values import Snapshot, Topic

long = pytest.mark.long
COMPACT = {"cleanup.policy": "compact"}
SMALL = 20_000
BEST = COMPACT | {
    "min.insync.replicas": "2",
    "unclean.leader.election.enable": "false",
    "compression.type": "producer",
    "max.message.bytes": "67108864",
    "segment.ms": "3600000",
}
UP_TO_8_MIB = {"max.message.bytes": "|8388608"}


def grants(count):
    """Names that compress badly."""
    names = (hashlib.sha256(bytes(number)).hexdigest()[:12] for number in range(count))
    return claim_request("infra", AclSpec(bindings={f"allow User:{name} read topic orders": True for name in names}))


def largest_accepted(kafka, most):
    low, high = 0, most
    deployment = deployment_on(kafka)
    while high - low > 1:
        try:
            deployment.verdict(grants(middle := (low + high) // 2))
            low = middle
        except TenancyError:
            high = middle
    assert 0 < low < most - 1
    return low


@pytest.mark.parametrize("compression", ["producer", pytest.param("uncompressed", marks=long)])
def test_a_record_fits_a_small_topic_or_is_refused_in_the_preview(kafka, compression):
    settings = {"max.message.bytes": str(SMALL), "compression.type": compression}
    kafka.admin.create_topic(LEDGER, 3, config=COMPACT | settings)
    reader = connection_to(kafka, scram_login(kafka, "reader", to_preview("User:reader")))
    before, count = kafka.admin.snapshot(), largest_accepted(kafka, 2000)

    refusal = r"Nothing was written.\n.* would need 2\d,\d{3} bytes, and its topic takes 20,000 .* Raise max\.message"
    with pytest.raises(TenancyError, match=refusal):
        Deployment(reader, print).review(replace(grants(count + 5), is_preview=True))
    with pytest.raises(TenancyError, match=refusal):
        deployment_on(kafka).take(grants(count + 5))
    assert (kafka.admin.snapshot(), deployment_on(kafka).records()) == (before, {})

    apply(deployment_on(kafka), grants(count - 2))
    assert len(kafka.admin.acls() - before.acls) == count - 2
    apply(deployment_on(kafka), grants(0))
    assert kafka.admin.acls() == before.acls, "what was let in can be taken out"

    with pytest.raises(TenancyError, match=r"too large for its topic\. Raise max\.message"):
        deployment_on(kafka).ledger.put("x", Record(format=FORMAT, claimant=SHOP.claimant, held=grants(3000).wanted))
    kafka.admin.set_topic_config(LEDGER, {"max.message.bytes": str(3 * SMALL)})
    apply(deployment_on(kafka), grants(count + 5))


@long
@pytest.mark.parametrize(
    ("settings", "refusal"),
    [
        ({"cleanup.policy": "compact,delete", "retention.ms": "-1", "retention.bytes": "-1"}, None),
        ({"cleanup.policy": "compact,delete"}, "is not only compacted, so claims would expire"),
        (COMPACT | {"compression.type": "gzip"}, None),
        (COMPACT | {"compression.type": "lz4"}, None),
        (COMPACT | {"compression.type": "snappy"}, "Set its compression.type to producer"),
    ],
)
def test_a_topic_that_an_operator_made(kafka, settings, refusal):
    kafka.admin.create_topic(LEDGER, config=settings)
    if refusal:
        with pytest.raises(TenancyError, match=refusal):
            deployment_on(kafka).review(SHOP)
    else:
        apply(deployment_on(kafka))
        assert deployment_on(kafka).records()[SHOP.claimant.key].held == SHOP.wanted
    assert kafka.admin.topics()[LEDGER].config == settings


@long
def test_a_login_that_may_not_create_the_topic_is_told_how_to_have_it_made(kafka):
    allowed = {acl for acl in to_preview("User:ci") | to_apply("User:ci") if acl.operation != "CREATE"}
    connection = connection_to(kafka, scram_login(kafka, "ci", allowed))

    with pytest.raises(TenancyError, match=r"CREATE on it.\nOr have an operator make it: `kafka-topics\.sh --create"):
        Deployment(connection, print).take(grants(1))
    kafka.admin.create_topic(LEDGER, config=COMPACT)
    apply(Deployment(connection, print), grants(1))


@long
def test_years_of_history_leave_the_record_and_both_releases_bill_them_as_before(kafka, new_project, tmp_path):
    kafka.admin.create_topic(LEDGER, config=COMPACT)
    project, earlier = new_project(kafka).with_catalog(), {"PYTHONPATH": str(package_at(BEFORE_CONFINEMENT, tmp_path))}
    where = project.run(sys.executable, "-c", "import kafka_tenancy; print(kafka_tenancy.__file__)", env=earlier)
    assert where.stdout.startswith(str(tmp_path))
    apply_catalog(project)
    ledger = deployment_on(kafka).ledger
    [(key, record)] = ledger.records().items()
    runs = list(random_history(1, 700, ["team-a", "team-b", "gone"]))
    history, capacities = ([each for run in runs for each in run[part]] for part in (0, 1))
    history.append(replace(history[-1], tenant="gone", at=record.history[0].at, reservation=None))
    aged = replace(record, history=history + record.history, capacity_history=capacities + record.capacity_history)
    ledger.put(key, replace(aged, revision=record.revision + 1))
    lines = [f"dev,{period},1000,USD" for period in ("2020-02", "2021-06", "2022-03")]
    bill = project.write("bill.csv", "\n".join(["environment,period,amount,currency", *lines]))

    def bills():
        command = ("chargeback", "--env", "dev", "--live", "--bill", str(bill), "--by", "tenant", "--format", "csv")
        return run_command(project, *command).stdout, project.cli(*command, env=earlier).stdout

    before = bills()
    project.edit("tenants/team-b.yaml", "retention: 1d", "retention: 2d")
    apply_catalog(project)

    records = ledger.records()
    assert len(records[key].history) < PAGE_CHANGES + 10 < len(history) / 5
    assert sum(map(is_page, records.values())) == len(records) - 1 > 5
    assert bills() == before
    assert all("gone" in each for each in before)

    # From here on a record must be small, and the earlier release must be able to go on with it.
    kafka.admin.set_topic_config(LEDGER, {"max.message.bytes": str(SMALL)})
    for options in ({"env": earlier}, {}):
        assert len(project.cli("claims", "list", "--env", "dev", "--format", "json", **options).json()["claims"]) == 1
    project.edit("tenants/team-b.yaml", "retention: 2d", "retention: 3d")
    project.up(env=earlier)
    project.write("tenants/gone.yaml", "{cost_center: CC-9, quota: {produce: 1 B/s, consume: 1 B/s}}")
    project.remove("tenants/team-c.yaml")
    project.up()
    assert bills() == before


@long
class TestUnderAPolicy:
    """The services' refusals are imitated, from their documentation."""

    @pytest.fixture(scope="class")
    @classmethod
    def shared(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("policy")
        jars, source = Distribution.choose(None).jars("broker") / "*", JAVA_SOURCES / "TopicRules.java"
        subprocess.run([java_home() / "bin/javac", "-proc:none", "-cp", jars, "-d", folder, source], check=True)
        properties = {"create.topic.policy.class.name": "TopicRules", "message.max.bytes": str(SMALL)}
        options = ["-cp", f"{jars}:{folder}", f"-Dtopic.rules={folder / 'rules'}"]
        with Kafka(folder / "kafka", brokers=3, properties=properties, java_options=options) as kafka:
            yield kafka, folder / "rules"

    @pytest.fixture
    def under(self, shared):
        def cluster(rules):
            write_properties(shared[1], rules)
            return shared[0].wiped()

        return cluster

    @pytest.mark.parametrize(
        ("service", "rules", "lacks", "limit"),
        [
            (None, {}, "", 2**26),
            ("msk-serverless", {"settings": "cleanup.*|compression.*|max.*"} | UP_TO_8_MIB, "min unclean seg", 2**23),
            ("msk-express", {"settings": "cleanup.*|compression.*|max.*", "replicas": "3"}, "min unclean seg", 2**26),
            ("confluent-cloud", {"settings": "(?!unclean|compression).*"} | UP_TO_8_MIB, "unclean comp", 2**23),
            ("redpanda", {"settings": "(?!unclean|min.insync).*"}, "min unclean", 2**26),
            ("warpstream", {}, "", 2**26),
            (None, {"settings": "cleanup.policy"}, "min unclean comp max seg", None),
            (None, {"min.insync.replicas": "2", "segment.ms": ""} | UP_TO_8_MIB, "seg", 2**23),
        ],
    )
    @pytest.mark.parametrize("is_named", [True, False])
    def test_it_gets_the_best_settings_that_are_allowed(self, under, is_named, service, rules, lacks, limit):
        kafka = under(rules)
        with Session(replace(connection_to(kafka), service=service if is_named else None)) as session:
            Ledger(session).put("key", record := Record(format=FORMAT, claimant=SHOP.claimant))
            assert Ledger(session).records() == {"key": record}

        best = BEST | {"max.message.bytes": str(limit)}
        config = {key: value for key, value in best.items() if not key.startswith(tuple(lacks.split()))}
        assert kafka.admin.topics()[LEDGER] == Topic(1, 3, config)

    def test_automq_is_asked_for_one_replica_and_left_to_set_its_own_minimum(self, under):
        kafka = under({"replicas": "1"})
        with Session(replace(connection_to(kafka), service="automq")) as session:
            ledger_topic.ensure(session)

        config = {key: value for key, value in BEST.items() if key != "min.insync.replicas"}
        assert kafka.admin.topics()[LEDGER] == Topic(1, 1, config)

    def test_a_stack_too_large_for_the_topic_that_it_would_get_is_refused(self, under):
        kafka = under({"max.message.bytes": ""})

        with pytest.raises(TenancyError, match=r"its topic takes 20,000 in one message\. .*kafka-topics\.sh"):
            deployment_on(kafka).review(grants(2000))
        assert kafka.admin.snapshot() == Snapshot()
        apply(deployment_on(kafka), grants(100))

    def test_a_policy_that_no_settings_meet_is_told_with_a_command_that_works(self, under):
        kafka = under({"retention.bytes": "1000000"})

        with pytest.raises(TenancyError, match=r"rule on retention\.bytes forbids.*have an operator make it") as error:
            deployment_on(kafka).review(SHOP)
        assert kafka.admin.snapshot() == Snapshot()

        _, *arguments = str(error.value).split("`")[1].split()
        kafka.run_tool("TopicCommand", *arguments, "--config", "retention.bytes=1000000")
        apply(deployment_on(kafka), grants(3))
        assert len(kafka.admin.acls()) == 3
