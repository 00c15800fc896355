"""Other names, unreadable series, and the logins of Mimir and AWS, on a real Prometheus. No broker runs."""

import datetime
import json
import os

import pytest

from kafka_tenancy.catalog.metrics import PrometheusEntry
from kafka_tenancy.changes.preview import Preview
from kafka_tenancy.cli.main import main
from kafka_tenancy.costs.forecast import forecast_for
from kafka_tenancy.costs.metrics.login import HEADERS, TOKEN
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.metrics.prometheus import URL, Prometheus
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.doctor.surroundings import prometheus as doctor_step
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.quotas import PRODUCE, Entity
from support.forecasts import sides_of
from support.history import NAN, History
from support.plans import plan_of, write_catalog
from support.prometheus_proxy import KEY_ID, SECRET, SESSION, gateway

pytestmark = pytest.mark.long
MB = 1_000_000
SPELLINGS = {"own": "clientId", "lower": "clientid", "unknown": "client", "other": "app", "moved": "exported_clientId"}


@pytest.fixture(scope="module")
def hour():
    return Period.last("1h")


@pytest.fixture(scope="module")
def url(hour, tmp_path_factory):
    # It goes on for a while, since commands look back from now.
    history = History(Period(hour.start - datetime.timedelta(minutes=15), hour.end + datetime.timedelta(minutes=15)))

    def delay(t):
        return 40 if t > 3000 else NAN

    for instance in (1, 2):

        def client(cluster, rate=4 * MB, instance=instance, **labels):
            history.client("Produce", rate, delay, instance, cluster=cluster, **labels)

        for cluster in (*SPELLINGS, "switched", "dropped", "broken", "extra"):
            history.broker(instance, cluster=cluster)
        for cluster, label in SPELLINGS.items():
            client(cluster, **{label: "CC-shop"})
        client("switched", lambda t: 4 * MB if t < 2000 else None, clientId="CC-shop")
        client("switched", lambda t: 4 * MB if t > 2000 else None, clientid="CC-shop")
        client("dropped")
        client("broken", lambda t: NAN if 1600 < t < 1700 else 4 * MB, clientId="CC-shop")
        client("extra", clientId="CC-shop", team="shop")
        # The second broker has another rule set, which exports only its state.
        history.broker(instance, busy=0.1 if instance == 1 else None, cluster="half")
        for metric, value, labels in (
            ("kafka_server_KafkaServer_Value", 3, {"name": "BrokerState"}),
            ("kafka_server_KafkaServer_Value", 7, {"name": "yammer-metrics-count"}),
            (
                "kafka_server_KafkaRequestHandlerPool_Count",
                lambda t: t * 0.9e9,
                {"name": "RequestHandlerAvgIdlePercent"},
            ),
            ("kafka_network_SocketServer_Value", 0.9, {"name": "NetworkProcessorAvgIdlePercent"}),
            ("kafka_server_Produce_byte_rate", 4 * MB, {"client_id": "CC-shop"}),
            ("kafka_server_Produce_throttle_time", delay, {"client_id": "CC-shop"}),
        ):
            history.add(metric, value, instance=instance, cluster="msk", **labels)
    history.client("Produce", 4 * MB, clientId="CC-shop", cluster="half")
    with history.served(tmp_path_factory.mktemp("stacks")) as address:
        yield address


@pytest.fixture(autouse=True)
def _dummy_aws(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("AWS_", "KAFKA_TENANCY_PROMETHEUS"))]:
        monkeypatch.delenv(name)
    files = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"), str(tmp_path / "none"))
    login = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": SESSION}
    for name, value in (files | login | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)


def catalog(folder, url, cluster="own", **settings):
    prometheus = json.dumps({"url": url, "labels": {"cluster": cluster}, **settings})
    environment = f"cluster: {{brokers: 2, replication_factor: 2}}\nprometheus: {prometheus}"
    return write_catalog(folder, environment, shop="quota: {produce: 8 MB/s}")


def forecast(folder):
    shop = Entity(client_id="CC-shop")
    lower = sides_of({shop: {PRODUCE: 5 * MB}}, {shop: {PRODUCE: MB}})
    return forecast_for(folder, "prod")(Preview(stack="prod", status="changes"), lower)


def assert_every_reader_works(folder, capsys):
    def printed(*arguments):
        assert main([*arguments, "-C", str(folder), "--format=json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert printed("usage", "--env=prod", "--last=1h")["tenants"]["shop"]["produce"]["mean"] == pytest.approx(8 * MB)
    assert [each["proposed"] for each in printed("tune", "--env=prod", "--last=1h")["proposals"]] == [12 * MB]
    month = f"{datetime.datetime.now(datetime.UTC):%Y-%m}"
    (folder / "bill.csv").write_text(f"environment,period,amount,currency\nprod,{month},100.00,USD\n")
    assert "was measured for shop" not in str(
        printed("chargeback", f"--bill={folder / 'bill.csv'}", "--basis=measured")
    )
    assert "peak 4 MB/s on one broker" in forecast(folder).in_use[0].evidence
    assert not doctor_step(plan_of(folder)).findings


@pytest.mark.parametrize("cluster", ["own", "lower", "switched", "msk", "extra"])
def test_every_spelling_gives_the_same_figures(url, hour, tmp_path, capsys, cluster):
    expected, usage = (measure_usage(plan_of(catalog(tmp_path, url, each)), hour) for each in ("own", cluster))
    one, other = (each.tenants["shop"].produce for each in (expected, usage))
    assert (other.mean, other.throttled_seconds, other.fullest) == pytest.approx((8 * MB, one.throttled_seconds, 1))
    assert (usage.coverage, usage.gaps, usage.slow_clients, usage.load.highest) == (1, [], [], pytest.approx(0.1))
    assert_every_reader_works(tmp_path, capsys)


@pytest.mark.parametrize(
    ("cluster", "cause"),
    [
        ("unknown", "the label client,"),
        ("other", "the label app,"),
        ("moved", "the label exported_clientId,"),
        ("dropped", "no quota metric has a label"),
        ("half", "no quota metrics"),
    ],
)
def test_series_that_cannot_be_read_give_no_figures(url, tmp_path, capsys, cluster, cause):
    assert main(["usage", "--env=prod", "--last=1h", "-C", str(catalog(tmp_path, url, cluster))]) == 1
    printed = capsys.readouterr()
    assert (printed.out, cause in printed.err) == ("", True)
    if cluster == "half":
        assert "no quota metrics of 1 broker" in doctor_step(plan_of(tmp_path)).findings[0].message
    else:
        assert "label" in forecast(tmp_path).use_unknown[0].reason
        with pytest.raises(TenancyError, match=cause):
            doctor_step(plan_of(tmp_path))


def test_a_rate_that_is_no_number_is_a_gap_and_not_a_zero(url, hour, tmp_path):
    usage = measure_usage(plan_of(catalog(tmp_path, url, "broken")), hour)
    assert (usage.coverage, usage.tenants["shop"].produce.mean) == pytest.approx((11 / 12, 8 * MB))
    assert usage.gaps == ["A client's rate was not a number in 1 of 12 steps, which are left out."]


def test_behind_mimirs_header_and_a_gateways(url, hour, tmp_path, capsys, monkeypatch):
    with gateway(url, needs={"X-Scope-OrgID": "kafka", "X-Key": "a: b"}) as (front, _):
        monkeypatch.setenv(URL, front)
        monkeypatch.setenv(HEADERS, "X-Key: a: b\r\n\n")
        with pytest.raises(TenancyError, match=r"HTTP 401.*prometheus\.org_id"):
            measure_usage(plan_of(catalog(tmp_path, url)), hour)
        assert_every_reader_works(catalog(tmp_path, url, org_id="kafka"), capsys)
        monkeypatch.setenv(HEADERS, "X-Key: a: b\nx-scope-orgid: kafka")
        assert forecast(catalog(tmp_path, url, org_id="edited")).in_use


def test_behind_amazons_signing(url, hour, tmp_path, capsys, monkeypatch):
    with gateway(url, region="eu-west-1") as (front, seen):
        monkeypatch.setenv(URL, front)
        assert_every_reader_works(catalog(tmp_path, url, "msk", aws_region="eu-west-1"), capsys)
        long = f'count(kafka_server_Produce_byte_rate{{client_id!="é ~+*{"x" * 5000}"}})'
        assert Prometheus(front, {}, PrometheusEntry(aws_region="eu-west-1")).at_end(long, hour) == [({}, {0: 2})]
        assert {method for method, _ in seen} == {"GET", "POST"}


@pytest.mark.parametrize(
    ("region", "variables", "cause"),
    [
        (None, {}, r"HTTP 403.*prometheus\.aws_region"),
        ("us-east-1", {}, "HTTP 403.*is in us-east-1"),
        ("eu-west-1", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "HTTP 403.*aps:QueryMetrics"),
        ("eu-west-1", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "Log in to AWS"),
        ("eu-west-1", {TOKEN: "abc"}, "no other login"),
    ],
)
def test_a_signature_that_fails_says_why(url, hour, tmp_path, monkeypatch, region, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with gateway(url, region="eu-west-1") as (front, _), pytest.raises(TenancyError, match=cause):
        measure_usage(plan_of(catalog(tmp_path, front, **{"aws_region": region} if region else {})), hour)


def test_a_preview_sends_no_credential_to_an_address_that_only_the_file_names(url, tmp_path, monkeypatch):
    monkeypatch.setenv(HEADERS, "X-Key: secret")
    with gateway(url, region="eu-west-1") as (front, seen):
        assert URL in forecast(catalog(tmp_path, front, aws_region="eu-west-1")).use_unknown[0].reason
    assert {name.lower() for _, headers in seen for name in headers} == {
        "accept-encoding",
        "connection",
        "host",
        "user-agent",
    }
