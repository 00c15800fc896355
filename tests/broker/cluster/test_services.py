"""Each service's sample repo, and its refusals, on real brokers that imitate it."""

import json
import re

import pytest
import yaml

from kafka_tenancy.claims.specs import NamespaceSpec
from kafka_tenancy.cli.main import main
from kafka_tenancy.cluster import msk_secrets
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.services import SERVICES
from kafka_tenancy.model.topics import Topic
from support.claim_requests import claim_request
from support.commands import drift, run_command
from support.deployers import SHOP, apply, connection_to
from support.imitations import ACLS, HABITS, QUOTAS, SCRAM, TRANSACTIONS, Habits, Imitation, reconcile_as_strimzi
from support.msk import ARN, KEY, running_msk
from support.secret_stores import REGION, running_moto
from support.values import Acl, Snapshot, entity


@pytest.fixture
def msk():
    # `drift` runs in this process, which would keep the clients of an earlier imitation.
    msk_secrets._opened.cache_clear()
    with running_moto() as moto, running_msk(moto) as imitation:
        yield imitation.wiped()


@pytest.fixture
def sample(kafka3, new_project, tmp_path, request):
    def create(service, imitation):
        assert main(["init", str(tmp_path / "repo"), "--service", service]) == 0
        files = {
            str(path.relative_to(tmp_path / "repo")): path.read_text() for path in tmp_path.glob("repo/[et]*/*.yaml")
        }
        project = new_project(kafka3).with_catalog(files)
        project.stack = "prod"
        project.environment |= imitation.variables
        # The deployer logs in with the sandbox's SCRAM, and the clients as the sample says.
        text = files["environments/prod.yaml"]
        mechanism = re.search("sasl_mechanism: (.*)", text)[1]
        project.edit("environments/prod.yaml", "capacity:", f"clients: {{sasl_mechanism: {mechanism}}}\ncapacity:")
        if SERVICES[service].is_msk:
            project.environment |= request.getfixturevalue("msk").deployer
            for key, value in {"aws_region": REGION, "aws_cluster_arn": ARN, "aws_kms_key": KEY}.items():
                text = re.sub(f"{key}: .*", f"{key}: {value}", (project.folder / "environments/prod.yaml").read_text())
                project.write("environments/prod.yaml", text)
        return project

    return create


def orders(factor=None, **config):
    config = {key.replace("_", "."): value for key, value in config.items()}
    topic = Topic(partitions=1, replication_factor=factor, config=config)
    return claim_request("infra", NamespaceSpec(prefix="shop.", topics={"shop.orders": topic}))


def deployment(kafka, imitation, service):
    return Deployment(connection_to(kafka, imitation.variables | {"KAFKA_TENANCY_SERVICE": service}), print)


@pytest.mark.parametrize(
    "service",
    [pytest.param(name, marks=[pytest.mark.long] * (name != "redpanda")) for name in SERVICES if name != "apache"],
)
def test_a_services_sample_deploys_refreshes_and_has_no_drift(kafka3, sample, service):
    with Imitation(kafka3, HABITS[service]) as imitation:
        project = sample(service, imitation)
        project.up()
        project.edit("tenants/shop.yaml", "retention: 7d", "retention: 1d")
        kafka3.admin.set_topic_config("shop.orders", {"max.message.bytes": "2000000"})
        project.up()
        assert kafka3.admin.topics()["shop.orders"].config["max.message.bytes"] == "2000000", "another's key stays"
        kafka3.admin.set_topic_config("shop.orders", {"max.message.bytes": None})
        project.preview("--refresh", "--expect-no-changes")
        status, findings = drift(project)

    assert status == 0, findings
    assert {each["rule"] for each in findings} <= {"unchecked"}
    live = kafka3.admin.snapshot()
    assert live.topics["shop.orders"].config["retention.ms"] == "86400000"
    assert live.topics["shop.orders"].replication_factor == (1 if service == "automq" else 3)
    assert bool(live.acls) == (service not in ("aiven", "msk-serverless"))
    assert bool(live.quotas) == (service not in ("aiven", "msk-serverless", "warpstream", "confluent-cloud"))
    assert bool(live.quotas) != any("Quotas were not read" in each["message"] for each in findings)
    # Only the ledger's topic may find out by trying what a cluster's tier allows.
    assert [each for each in imitation.refused if not each.startswith("max.message.bytes")] == []


@pytest.mark.long
@pytest.mark.parametrize(
    ("service", "wanted", "message"),
    [
        ("redpanda", orders(min_insync_replicas="2"), "Redpanda does not let a topic set min.insync.replicas"),
        ("automq", orders(3), "every topic on AutoMQ has replication_factor 1"),
        ("msk-express", orders(2), "every topic on Amazon MSK Express has replication_factor 3"),
        ("msk-serverless", orders(max_message_bytes="9000000"), "max.message.bytes is at most 8388608"),
        ("confluent-cloud", orders(compression_type="zstd"), "does not let a topic set compression.type"),
        ("warpstream", SHOP, "WarpStream takes no quotas"),
        ("aiven", SHOP, "Aiven takes no ACLs"),
        ("google", SHOP, "takes no SCRAM users"),
    ],
)
def test_resources_used_alone_are_refused_before_any_write(kafka3, service, wanted, message):
    with Imitation(kafka3, HABITS[service]) as imitation:
        for step in ("review", "take"):
            with pytest.raises(TenancyError, match=f"(?s)Nothing was written.*{message}"):
                getattr(deployment(kafka3, imitation, service), step)(wanted)
    assert (kafka3.admin.snapshot(), imitation.refused) == (Snapshot(), [])


@pytest.mark.long
def test_serverless_keeps_the_cleanup_policy_that_a_topic_was_made_with(kafka3):
    with Imitation(kafka3, HABITS["msk-serverless"]) as imitation:
        apply(deployment(kafka3, imitation, "msk-serverless"), orders(cleanup_policy="compact"))
        for change in (orders(cleanup_policy="delete"), orders()):
            with pytest.raises(TenancyError, match=r"takes cleanup\.policy only when a topic is made"):
                deployment(kafka3, imitation, "msk-serverless").take(change)
    assert kafka3.admin.topics()["shop.orders"].config == {"cleanup.policy": "compact"}


@pytest.mark.long
def test_drift_names_strimzis_operators_and_its_advice_stops_them(kafka3, sample):
    with Imitation(kafka3, HABITS["strimzi"]) as imitation:
        project = sample("strimzi", imitation)
        project.up()
        reconcile_as_strimzi(kafka3.admin, None, {})
        status, findings = drift(project)
        assert status == 3
        assert all(re.search("Strimzi's (User|Cluster) Operator", each["message"]) for each in findings)
        advice = " ".join(each["message"] for each in findings)
        [pattern] = set(re.findall("STRIMZI_IGNORED_USERS_PATTERN to '(.*?)'", advice))
        [spec] = set(re.findall("Kafka.spec.kafka.quotas to '(.*?)'", advice))

        project.up("--refresh")
        fields = {key: value for key, value in yaml.safe_load(spec).items() if key != "type"}
        quotas = {re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", key): value for key, value in fields.items()}
        reconcile_as_strimzi(kafka3.admin, pattern, quotas)
        assert drift(project) == (0, [])


@pytest.mark.long
def test_retained_topics_are_listed_without_sizes_where_log_dirs_are_not_shown(kafka, new_project):
    with Imitation(kafka, HABITS["warpstream"]) as imitation:
        for wanted in (orders(), claim_request("infra", NamespaceSpec(prefix="shop."))):
            apply(deployment(kafka, imitation, "warpstream"), wanted)
        project = new_project(kafka).with_catalog()
        result = run_command(project, "claims", "retained", "--env", "dev", "--format", "json", env=imitation.variables)
    assert [(each["topic"], each["bytes"]) for each in result.json()["retained"]] == [("shop.orders", None)]


def imported(project):
    result = run_command(project, "import", "--env", "prod", "--format", "json")
    assert result.status == 0, result.output
    return json.loads(result.stdout), yaml.safe_load((project.folder / "environments/prod.yaml").read_text())["cluster"]


def test_import_and_drift_say_what_a_cluster_does_not_show(kafka, new_project):
    kafka.admin.create_topic("shop.orders")
    with Imitation(kafka, Habits(hides=ACLS + QUOTAS + SCRAM + TRANSACTIONS)) as imitation:
        project = new_project(kafka)
        project.stack, project.environment = "prod", project.environment | imitation.variables
        report, cluster = imported(project)
        status, findings = drift(project)
        assert (cluster["authorizer"], cluster["quotas"], "tenants/shop.yaml" in report["written"]) == (
            False,
            False,
            True,
        )
        calls = [message.split()[-1] for message in report["unseen"]]
        assert calls == ["DescribeAcls.", "DescribeClientQuotas.", "DescribeUserScramCredentials."]
        assert (status, {each["message"] for each in findings}) == (0, set(report["unseen"]))

        project.edit("environments/prod.yaml", "  quotas: false\n", "")
        project.edit("tenants/shop.yaml", "cost_center:", "quota: {produce: 1 MB/s}\ncost_center:")
        status, findings = drift(project)
    assert (status, [each["rule"] for each in findings if each["severity"] == "error"]) == (3, ["unchecked"])


@pytest.mark.long
@pytest.mark.parametrize("service", ["automq", "confluent-cloud", "redpanda", "warpstream", "aiven"])
def test_import_writes_the_service_and_a_catalog_that_it_takes(kafka3, new_project, service):
    habits = HABITS[service]
    factor = habits.forces_replicas or 3
    kafka3.admin.create_topic("shop.orders", replication_factor=factor, config=dict(habits.adds_settings))
    kafka3.admin.create_acls(Acl("User:sa-abc123", "WRITE", "TOPIC", "shop.orders"))
    kafka3.admin.set_quota(entity(client_id="shop"), producer_byte_rate=1e6)
    with Imitation(kafka3, habits) as imitation:
        project = new_project(kafka3)
        project.environment |= imitation.variables | {"KAFKA_TENANCY_SERVICE": service}
        report, cluster = imported(project)
    assert (cluster["service"], report["changes"]) == (service, [])
    assert ("User:sa-abc123" in (project.folder / "tenants/shop.yaml").read_text()) == (service != "aiven")
