"""One run of a broker, the JMX exporter and Prometheus: traffic, `usage`, `tune`, `pulumi up`, and traffic again."""

import json
import math
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import psutil
import pytest

from kafka_tenancy.costs.metrics.prometheus import Prometheus
from kafka_tenancy.costs.monitoring import monitoring_file
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.sandbox import Sandbox
from support import paced
from support.commands import run_command
from support.panels import has_data
from support.waiting import eventually

MB = 1_000_000
BUSY_RATE = 1.35 * MB
ODD_ID = 'steady "batch", x=1'
CATALOG = {
    "environments/dev.yaml": """
        cluster: {brokers: 1, replication_factor: 1}
        capacity: {produce: 20 MB/s, consume: 20 MB/s}
        hardware: {network: 1 GB/s, utilization: 0.95}
        identity: user-and-client-id
        # With no request_percentage here, a stranger's request time is metered under its own client id.
        slow_lane: {produce: 300 kB/s, consume: 300 kB/s}
        tenant_defaults: {request_percentage: 200}
        """,
    "tenants/busy.yaml": """
        cost_center: CC-1
        quota:
          produce: 1 MB/s  # Agreed in spring.
        topics: {events: {retention: 1h}}
        applications: {app: {produces: [events]}}
        """,
    "tenants/steady.yaml": """
        cost_center: CC-2
        quota: {produce: 10 MB/s, consume: 2 MB/s}
        topics: {events: {retention: 1h}, other: {retention: 1h}}
        applications: {app: {produces: [events, other], consumes: [events]}}
        """,
    "tenants/silent.yaml": """
        cost_center: CC-3
        quota: {produce: 1 MB/s}
        topics: {events: {}}
        applications: {app: {produces: [events]}}
        """,
    "bill.csv": "environment,period,amount,currency\ndev,2026-11,1000.00,USD\n",
}


def report(project, command, since, *options):
    last = f"{int(time.time() - since)}s"
    result = run_command(project, command, "--env=dev", f"--last={last}", "--format=json", *options)
    assert result.status == 0, result.output
    return result.json()


@pytest.fixture(scope="module")
def run(tmp_path_factory, new_project):
    # By default a broker goes on showing a delay for a minute.
    properties = {"metrics.sample.window.ms": "2000"}
    with Sandbox(tmp_path_factory.mktemp("monitored"), prometheus=True, properties=properties) as sandbox:
        project = new_project(sandbox).with_catalog(CATALOG)
        project.up()
        logins = {name: each["librdkafka"] for name, each in project.outputs()["applications"].items()}
        busy, steady = logins["busy/app"], logins["steady/app"]
        began = time.time()
        with ThreadPoolExecutor(4) as pool:
            flows = {
                "busy": pool.submit(paced.produce, "busy.events", busy, BUSY_RATE, 20),
                "steady": pool.submit(paced.produce, "steady.events", steady, 0.8 * MB, 20),
                "read": pool.submit(paced.consume, "steady.events", steady, 21),
                "stray": pool.submit(paced.produce, "steady.other", steady | {"client.id": ODD_ID}, 0.2 * MB, 20),
            }
        # A broker's meter trails by its window.
        time.sleep(11)
        seen = SimpleNamespace(
            sandbox=sandbox, project=project, sent={name: each.result() for name, each in flows.items()}
        )
        seen.usage = report(project, "usage", began, "--live")
        seen.tuning = report(project, "tune", began, "--write")
        project.up()
        again = time.time()
        seen.sent_after = paced.produce("busy.events", busy, BUSY_RATE, 15)
        seen.usage_after = report(project, "usage", again)
        seen.tuning_after = report(project, "tune", began)
        seen.period = Period.last(f"{int(time.time() - began)}s")
        yield seen
        server = sandbox.state.monitoring.server
    assert server.process is None


def test_measured_bytes_are_within_a_tenth_of_those_sent(run):
    tenants = run.usage["tenants"]
    measured = {
        "busy": tenants["busy"]["produce"]["bytes"],
        "steady": tenants["steady"]["produce"]["bytes"],
        "read": tenants["steady"]["consume"]["bytes"],
        "stray": run.usage["slow_lane"]["produce"]["bytes"],
    }
    print({name: round(measured[name] / run.sent[name], 3) for name in measured})
    assert measured == pytest.approx(run.sent, rel=0.1)
    assert tenants["steady"]["produce"]["peak"] == pytest.approx(0.8 * MB, rel=0.15)


def test_a_tenant_that_sent_nothing_has_no_data_and_keeps_its_quota(run):
    assert run.usage["tenants"]["silent"]["produce"] is None
    assert any("No produce data for silent" in gap for gap in run.usage["gaps"])
    assert "silent" not in {each["tenant"] for each in run.tuning["proposals"]}


def test_the_slow_lane_s_clients_are_traced_to_their_tenant(run):
    found = {(each["user"], each["client_id"]): each["probably"] for each in run.usage["slow_clients"]}
    assert found["steady.app", None] == {"tenants": ["steady"], "reason": "logs in as its user"}
    assert found["steady.app", ODD_ID]["tenants"] == ["steady"]


def test_the_busiest_clients_are_named_as_throttle_takes_them(run):
    clients = run.usage["busiest_clients"]
    assert sorted(each["targets"] for each in clients) == [["busy/app"], ["steady/app"]]
    for each in clients:
        tenant = run.usage["tenants"][each["targets"][0].partition("/")[0]]
        assert each["traffic"]["produce"]["bytes"] == pytest.approx(tenant["produce"]["bytes"])
    moved = [sum(rate["bytes"] or 0 for rate in each["traffic"].values() if rate) for each in clients]
    assert moved == sorted(moved, reverse=True)


def test_the_load_of_the_broker_is_measured(run):
    load = dict(run.usage["load"])
    # Kafka caps a network thread's idle share at 1, which a nearly idle broker can report throughout.
    assert 0 <= load.pop("network_threads") < 0.95
    assert all(0 < share < 0.95 for share in load.values()), load


def test_a_throttled_tenant_is_no_longer_throttled_after_tune_and_up(run):
    before, after = (usage["tenants"]["busy"]["produce"] for usage in (run.usage, run.usage_after))
    assert before["throttled_seconds"] > 5
    assert run.usage["tenants"]["steady"]["produce"]["throttled_seconds"] == 0
    assert run.sent["busy"] < 0.95 * BUSY_RATE * 20
    assert re.search(r"produce: 1\.[4-9]\d* MB/s  # Agreed", (run.project.folder / "tenants/busy.yaml").read_text())
    assert after["throttled_seconds"] == 0
    assert after["peak"] > 1.15 * MB
    assert run.sent_after > 0.95 * BUSY_RATE * 15


def test_unused_quotas_are_lowered_and_bytes_then_stay(run):
    changes = {(each["tenant"], each["key"]): each["proposed"] for each in run.tuning["proposals"]}
    assert changes["steady", "produce"] == pytest.approx(1.2 * MB, rel=0.2)
    assert changes["steady", "request_percentage"] < 100
    assert run_command(run.project, "check").status == 0
    assert ("steady", "produce") not in {(each["tenant"], each["key"]) for each in run.tuning_after["proposals"]}


def test_every_query_of_the_dashboard_finds_data(run, tmp_path):
    bill = str(run.project.folder / "bill.csv")
    (tmp_path / "metrics").write_text(
        run_command(run.project, "chargeback", "--bill", bill, "--format=prometheus").stdout
    )

    class Metrics(SimpleHTTPRequestHandler):
        extensions_map = {"": "text/plain; version=0.0.4"}

    prometheus, dashboard = Prometheus(run.sandbox.prometheus_url, {}), json.loads(monitoring_file("dashboard"))
    with HTTPServer(("127.0.0.1", 0), partial(Metrics, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run.sandbox.state.monitoring.also_scrape(server.server_port)
        eventually(lambda: prometheus.at_end("kafka_tenancy_bill_amount", Period.last("10s")))
        values, now = {"$__rate_interval": "5s"}, Period.last("10s")
        for variable in dashboard["templating"]["list"][1:]:
            metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
            values[f"${variable['name']}"] = prometheus.at_end(metric, now)[0][0][label]
        answers = {}
        for panel in dashboard["panels"]:
            for target in panel.get("targets", ()):
                query = re.sub(r"\$\w+", lambda match: values[match[0]], target["expr"])
                found = prometheus.at_end(query, now) if target["instant"] else prometheus.over(query, run.period)
                assert any(has_data(query, steps) for _, steps in found), query
                assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) - {"clientid"} <= {
                    key for each, _ in found for key in each
                }
                answers[panel["title"]] = found
        server.shutdown()
    assert math.isclose(sum(steps[0] for _, steps in answers["Share of the bill"]), 1)


def test_the_alert_rules_see_the_real_metrics(run):
    pending = Prometheus(run.sandbox.prometheus_url, {}).over('ALERTS{alertname="KafkaClientThrottled"}', run.period)
    assert [labels["user"] for labels, _ in pending if labels["resource"] == "Produce"] == ["busy.app"]


def test_prometheus_and_the_exporter_listen_on_loopback_only(run):
    state = run.sandbox.state
    listening = {
        connection.laddr
        for server in (state.monitoring.server, state.brokers[1])
        for connection in server.process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert {state.monitoring.port, state.monitoring.exporter_ports[1]} <= {address.port for address in listening}
    assert {address.ip for address in listening} == {"127.0.0.1"}
