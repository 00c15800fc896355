"""What `check`, the samples, the templates and `drift` make of each service."""

import re
from dataclasses import replace

import pytest
import yaml

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.drift import drift_of
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.cli.main import main
from kafka_tenancy.model.connection import Connection, Endpoint
from kafka_tenancy.model.objects import Kind, of_kind
from kafka_tenancy.model.quotas import CONSUME, DEFAULT, PRODUCE, Entity
from kafka_tenancy.model.services import QUOTA_CALLBACK, SERVICES, STRIMZI_QUOTAS, Service, detected_service
from kafka_tenancy.plan.rules import findings_of
from kafka_tenancy.plan.strimzi import ignored_users_pattern
from support.plans import plan_of, write_catalog
from support.rule_cases import LANE, ORDERS, RATES, WRITER, topic
from support.surveys import as_deployed

SCRAM = "clients: {security_protocol: SASL_SSL, sasl_mechanism: SCRAM-SHA-512}\n"


def on(service, more=""):
    return f"cluster: {{service: {service}, {more}}}\n"


def app(keys):
    return ORDERS + f"applications: {{app: {{consumes: [orders], {keys}}}}}\n"


def found(folder, rule):
    """The text of each finding's line, with its message."""
    findings = [each for each in findings_of(plan_of(folder)) if each.rule == rule]
    return [((folder / each.file).read_text().splitlines()[each.line - 1].strip(), each.message) for each in findings]


@pytest.mark.parametrize(
    ("prod", "shop", "line", "says"),
    [
        (on("redpanda") + "slow_lane: {request_percentage: 5}", RATES, "request_percentage", "no quota on"),
        (on("redpanda") + "tenant_defaults: {request_percentage: 5}", RATES, "request_percentage", "no quota on"),
        (on("redpanda") + "operators: [{user: a, request_percentage: 5}]", "", "request_percentage", "no quota on"),
        (on("redpanda") + "connections: {rate_per_ip: 5}", "", "rate_per_ip", "no quotas by ip"),
        (on("redpanda") + "connections: {rate_per_broker: 5}", "", "rate_per_broker", "connection limits"),
        (on("redpanda"), topic("config: {min.insync.replicas: 2}"), "min.insync.replicas", "Remove it"),
        (on("redpanda"), app("group_config: {consumer.session.timeout.ms: 50000}"), "consumer.session", "group_config"),
        (on("redpanda") + SCRAM, app("password: {rotation: 1, keep_previous: true}"), "keep_previous", "one password"),
        (on("automq"), ORDERS, "replication_factor: 3", "write 1"),
        (on("msk-express"), topic("replication_factor: 2"), "replication_factor: 2", "write 3"),
        (on("msk-express"), topic("config: {max.compaction.lag.ms: 1000}"), "max.compaction", "at least 604800000"),
        (on("msk-serverless"), topic("config: {segment.ms: 1000}"), "segment.ms", "It takes cleanup.policy, "),
        (on("msk-serverless"), topic("config: {max.message.bytes: 8388609}"), "max.message", "at most 8388608"),
        (on("warpstream"), RATES, "quota:", "`quotas: false`"),
        (on("warpstream") + "slow_lane: {mode: observe}", "", "slow_lane:", "`quotas: false`"),
        (on("aiven", "authorizer: true"), ORDERS + WRITER, "authorizer", "`authorizer: false`"),
        (on("google") + SCRAM, app("password: {rotation: 1}"), "password:", "managed: false"),
        (on("confluent-cloud"), app("principal: 'User:app'"), "principal", "like User:sa-abc123"),
        (on("strimzi") + "identity: user\nslow_lane: {request_percentage: 2.5}", "", "slow_lane", "Round it"),
    ],
)
def test_a_key_that_the_service_does_not_take_is_refused_once_at_its_line(tmp_path, prod, shop, line, says):
    [(text, message)] = found(write_catalog(tmp_path, prod, shop=shop), "service")
    assert text.startswith(line)
    assert says in message
    assert found(write_catalog(tmp_path, re.sub(r"service: [\w-]+,", "", prod), shop=shop), "service") == []


@pytest.mark.parametrize(
    ("servers", "service"),
    [
        ("b-1.shop.abc123.c2.kafka.eu-central-1.amazonaws.com:9096", "msk"),
        ("boot-abc.c1.kafka-serverless.us-east-1.amazonaws.com:9098", "msk-serverless"),
        ("a:1, SASL_SSL://PKC-1.us-east-1.aws.confluent.cloud.:9092", "confluent-cloud"),
        ("bootstrap.c.us-central1.managedkafka.p.cloud.goog:9092", "google"),
        ("main-kafka-bootstrap.kafka.svc.cluster.local:9092", "strimzi"),
        ("main-kafka-bootstrap:9092", "strimzi"),
        ("confluent.cloud.example.com:9092", None),
        ("[::1]:9092", None),
    ],
)
def test_host_names_give_a_service_away(servers, service):
    assert detected_service(Endpoint(bootstrap_servers=servers)) is SERVICES.get(service)


def test_a_service_that_is_only_given_away_warns_and_changes_no_object(tmp_path):
    write_catalog(tmp_path, shop=RATES + topic("config: {compression.type: zstd}"))
    cloud, plain = (
        plan_of(tmp_path, connection=Connection(bootstrap_servers=host)) for host in ("a.confluent.cloud", "a.example")
    )
    findings = findings_of(cloud)
    assert {(each.rule, each.severity) for each in findings} == {("unnamed-service", "warning")}
    assert [each.file for each in findings] == ["environments/prod.yaml", "tenants/shop.yaml", "tenants/shop.yaml"]
    assert cloud.states == plain.states


def test_without_quotas_rates_are_reserved_and_nothing_is_written(tmp_path):
    prod = on("warpstream", "quotas: false") + LANE + "capacity: {produce: 2 MB/s}"
    plan = plan_of(write_catalog(tmp_path, prod, shop=RATES + ORDERS + WRITER))
    assert of_kind(plan.states, Kind.QUOTA) == {}
    assert {each.rule for each in findings_of(plan)} == {"capacity", "no-effect"}


def test_observing_meters_only_what_the_service_has(tmp_path):
    plan = plan_of(write_catalog(tmp_path, on("redpanda") + "slow_lane: {mode: observe}"))
    assert (set(plan.quotas[Entity(client_id=DEFAULT)]), findings_of(plan)) == ({PRODUCE, CONSUME}, [])


@pytest.mark.parametrize("service", SERVICES)
def test_a_new_repo_passes_and_the_shipped_templates_ask_for_nothing_that_is_refused(tmp_path, service):
    assert main(["init", str(tmp_path), "--service", service]) == 0
    if service == "strimzi":
        # It warns until the user says that the operators are set.
        assert main(["check", "--strict", "-C", str(tmp_path)]) == 1
        for file in tmp_path.glob("environments/*.yaml"):
            file.write_text(file.read_text().replace("#waive", "waive").replace("#  'strimzi", "  'strimzi"))
    assert main(["check", "--strict", "-C", str(tmp_path)]) == 0
    parameters = {
        "event-driven": {"services": {"a": {"publishes": ["t"]}}},
        "streams": {"processors": {"a": {"inputs": ["t"], "tables": ["t"]}}},
        "analytics": {"jobs": {"a": {"writes": ["t"]}}},
    }
    for index, (name, values) in enumerate(parameters.items()):
        tenant = {"cost_center": name, "parameters": values, "applications": {"a": {"principal": f"User:sa-{index}"}}}
        for path, content in {f"units/{name}": {"template": name}, f"tenants/{name}/t{index}": tenant}.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / f"{path}.yaml").write_text(yaml.safe_dump(content))
    assert load_catalog(tmp_path).environment("prod").cluster.service == (None if service == "apache" else service)
    assert found(tmp_path, "service") == []
    has_minimum = "min.insync.replicas" in plan_of(tmp_path).topics["t0.t"].config
    assert has_minimum == (service not in ("redpanda", "automq", "msk-express", "msk-serverless"))


def test_strimzis_pattern_has_every_user_and_its_waiver_lapses_with_a_new_tenant(tmp_path):
    shop = topic("readers: ['User:CN=a.b,O=x y', 'User:*']") + WRITER
    pattern = ignored_users_pattern(plan_of(write_catalog(tmp_path, on("strimzi"), shop=shop)))
    users = ["shop.app", "shop.later", "CN=a.b,O=x y", "*", "CN=a-b,O=x y", "shopping.app", "shop"]
    assert [bool(re.fullmatch(pattern, user)) for user in users] == [True] * 4 + [False] * 3

    prod = on("strimzi") + yaml.safe_dump({"waive": {f"strimzi {pattern}": "It is set"}})
    assert found(write_catalog(tmp_path, prod, shop=shop), "strimzi") == []
    [(_, message)] = found(write_catalog(tmp_path, prod, web=ORDERS + WRITER), "strimzi")
    assert r"'(shop|web)\..+|" in message


def test_drift_finds_strimzis_quota_plug_in(tmp_path):
    plan = plan_of(write_catalog(tmp_path, "cluster: {brokers: 1, replication_factor: 1, zones: []}", shop=RATES))
    survey = as_deployed(plan)
    assert drift_of(DriftContext(plan, survey)) == []
    survey = replace(survey, brokers={1: survey.brokers[1] | {QUOTA_CALLBACK: STRIMZI_QUOTAS}})
    [finding] = drift_of(DriftContext(plan, survey))
    assert "Set Kafka.spec.kafka.quotas.type to kafka" in finding.message


def test_what_is_marked_unconfirmed_is_a_field():
    assert {field for each in SERVICES.values() for field in each.unconfirmed} <= set(Service.__struct_fields__)
