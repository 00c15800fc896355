"""One real broker, whose JMX exporter first lower-cases labels and then has no rules, which gives MSK's names."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.metrics.names import BROKER, NAMES
from kafka_tenancy.costs.metrics.prometheus import Prometheus
from kafka_tenancy.costs.monitoring import FILES, monitoring_file
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.sandbox import Sandbox
from support import paced
from support.panels import has_data
from support.plans import plan_of
from support.waiting import eventually

pytestmark = pytest.mark.long
MB = 1_000_000
ODD_ID = 'steady "batch", x=1'
CATALOG = {
    "environments/prod.yaml": """
        cluster: {brokers: 1, replication_factor: 1}
        hardware: {network: 1 GB/s}
        slow_lane: {produce: 1 MB/s, consume: 1 MB/s}
        tenant_defaults: {request_percentage: 200}
        """,
    "tenants/shop.yaml": """
        cost_center: CC-1
        quota: {produce: 300 kB/s, consume: 2 MB/s}
        topics: {events: {partitions: 1}, other: {partitions: 1}}
        applications: {app: {produces: [events, other], consumes: [events]}}
        """,
}
EXPORTERS = {
    # Our rules in a file with other options.
    "own": monitoring_file("exporter").replace("lowercaseOutputName:", "lowercaseOutputLabelNames:"),
    # It reads fewer beans only so that a scrape takes less than its second.
    "msk": json.dumps({"includeObjectNames": yaml.safe_load(monitoring_file("exporter"))["includeObjectNames"]}),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory, new_project):
    with Sandbox(tmp_path_factory.mktemp("exporters"), prometheus=True) as sandbox:
        environment = {name.replace("prod", "dev"): text for name, text in CATALOG.items()}
        project = new_project(sandbox).with_catalog(environment)
        project.up()
        login = project.outputs()["applications"]["shop/app"]["librdkafka"]
        plan = plan_of(project.with_catalog(CATALOG).folder)
        prometheus, found = Prometheus(sandbox.prometheus_url, {}), {}
        for name, rules in EXPORTERS.items():
            # The exporter reads its file again once that has changed.
            Path(sandbox.state.monitoring.folder, FILES["exporter"]).write_text(rules)
            state = NAMES[name].selector(BROKER)
            eventually(lambda state=state: prometheus.at_end(state, Period.last("10s")))
            time.sleep(2)
            began = time.time()
            with ThreadPoolExecutor(3) as pool:
                sent = pool.submit(paced.produce, "shop.events", login, 0.5 * MB, 15)
                stray = pool.submit(paced.produce, "shop.other", login | {"client.id": ODD_ID}, 0.2 * MB, 15)
                pool.submit(paced.consume, "shop.events", login, 15)
            time.sleep(11)
            period = Period.last(f"{int(time.time() - began)}s")
            usage = measure_usage(plan, period, sandbox.prometheus_url)
            found[name] = SimpleNamespace(usage=usage, sent=sent.result(), stray=stray.result(), prometheus=prometheus)
        yield found


@pytest.mark.parametrize(("name", "label"), [("own", "clientid"), ("msk", "client_id")])
def test_traffic_is_the_tenants_and_not_the_slow_lanes(runs, name, label):
    run = runs[name]
    usage, shop = run.usage, run.usage.tenants["shop"]
    series = run.prometheus.over('{__name__=~"kafka_server_.*_byte_rate"}', usage.period)
    assert {key for labels, _ in series for key in labels if "client" in key} == {label}
    print(name, shop.produce.bytes / run.sent, usage.slow_lane.produce.bytes / run.stray, usage.coverage, usage.load)
    assert (shop.produce.bytes, usage.slow_lane.produce.bytes) == pytest.approx((run.sent, run.stray), rel=0.2)
    assert min(shop.produce.throttled_seconds, shop.consume.bytes, shop.request_percentage.mean) > 0
    assert ODD_ID in {each.client_id for each in usage.slow_clients}
    assert all(0 < share < 1 for share in (usage.load.request_threads, usage.load.network))
    # Kafka caps a network thread's idle share at 1, which a nearly idle broker can report throughout.
    assert 0 <= usage.load.network_threads < 0.95


@pytest.mark.parametrize("name", NAMES)
def test_the_dashboard_and_the_alert_name_the_client(runs, name):
    def over(query):
        query = query.replace("$job", "kafka").replace("$__rate_interval", "5s")
        return runs[name].prometheus.over(query, runs[name].usage.period)

    panels = json.loads(monitoring_file("dashboard", name))["panels"]
    for target in (each for panel in panels for each in panel.get("targets", ()) if each["range"]):
        found = [labels for labels, steps in over(target["expr"]) if has_data(target["expr"], steps)]
        legend = target["legendFormat"]
        legends = [re.sub(r"{{(\w+)}}", lambda match, each=each: each.get(match[1], ""), legend) for each in found]
        assert any("CC-1" in each if "client" in legend else each.strip() for each in legends), target
    throttled = yaml.safe_load(monitoring_file("alerts", name))["groups"][0]["rules"][0]["expr"]
    assert any({"CC-1", "Produce"} <= set(labels.values()) for labels, _ in over(throttled))
