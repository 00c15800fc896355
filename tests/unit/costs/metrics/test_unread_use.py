"""Use that a real Prometheus has under another name than the tenant's: a dropped label, or an override's bucket."""

import datetime
import json

import pytest
from msgspec.structs import replace

from kafka_tenancy.claims.overrides import Overrides
from kafka_tenancy.cli.main import main
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.metrics.prometheus import URL
from kafka_tenancy.costs.text.usage import period_text
from kafka_tenancy.costs.tuning.drafts import tune
from kafka_tenancy.model.overrides import Override
from support.history import History
from support.plans import plan_of, write_catalog
from support.tuning import WEEK, usage_under

MB = 1_000_000
SHOP = "{quota: {produce: 10 MB/s}, applications: {web: {produces: [t]}}, topics: {t: {partitions: 1}}}"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    history = History.of_an_hour()
    for cluster in ("no-id", "no-user", "nameless", "moved", "capped"):
        history.broker(cluster=cluster)
    history.client("Produce", MB, user="shop.web", cluster="no-id")
    history.client("Produce", MB, clientId="CC-shop", cluster="no-user")
    history.client("Produce", MB, cluster="nameless")
    history.client("Produce", 1000, user="monitoring", cluster="nameless")
    # A throttle on an application puts a quota on its user, which takes its traffic out of the tenant's bucket.
    history.client("Produce", lambda t: MB if t < 600 else None, clientId="CC-shop", cluster="moved")
    history.client("Produce", lambda t: 4 * MB if t > 600 else None, lambda _: 90, user="shop.web", cluster="moved")
    history.client("Produce", 8 * MB, lambda _: 90, clientId="CC-shop", cluster="capped")
    history.client("Produce", MB, clientId="CC-quiet", cluster="capped")
    with history.served(tmp_path_factory.mktemp("prometheus")) as url:
        yield url, history.period


@pytest.fixture
def measured(served, tmp_path, monkeypatch):
    monkeypatch.delenv(URL, raising=False)

    def measured(cluster, identity="client-id", **context):
        environment = {
            "cluster": {"brokers": 1, "replication_factor": 1, "zones": ["a"]},
            "identity": identity,
            "slow_lane": {"produce": "100 kB/s"},
            "prometheus": {"url": served[0], "labels": {"cluster": cluster}},
        }
        others = {"quiet": "quota: {produce: 10 MB/s}"} if cluster == "capped" else {}
        plan = plan_of(write_catalog(tmp_path, json.dumps(environment), shop=SHOP, **others), **context)
        return plan, measure_usage(plan, served[1])

    return measured


@pytest.mark.parametrize(("cluster", "label"), [("no-id", "client id"), ("no-user", "user")])
def test_one_dropped_label_is_a_gap_in_usage_charges_and_the_report(measured, tmp_path, capsys, cluster, label):
    _, usage = measured(cluster, "user-and-client-id")
    gap = f"No quota metric has a {label}, so the traffic of shop"
    assert gap in usage.gaps[0]
    assert period_text("prod", usage).endswith("100% was measured, with gaps.")
    (tmp_path / "bill.csv").write_text(f"period,amount\n{usage.period.start:%Y-%m},100\n")
    common = ["-C", str(tmp_path), "--format=json"]
    for options in ("--basis=measured", "--slow-lane=platform"):
        assert main(["chargeback", *common, "--bill=bill.csv", options]) == 0
        assert gap in str(json.loads(capsys.readouterr().out)["notes"])
    hours = (datetime.datetime.now(datetime.UTC) - usage.period.start) // datetime.timedelta(hours=1) + 1
    assert main(["report", *common, f"--last={hours}h", f"--output={tmp_path / 'report.html'}"]) == 0
    assert gap in str(json.loads(capsys.readouterr().out)["gaps"])


def test_traffic_with_no_name_is_a_gap_though_an_operator_has_one(measured):
    assert "No quota metric has a client id" in measured("nameless")[1].gaps[0]


def test_a_throttle_that_has_ended_is_not_taken_for_idleness(measured, tmp_path):
    plan, usage = measured("moved")
    assert tune(tmp_path, plan, usage).files == {}
    assert "shop had a quota on its user shop.web" in usage.gaps[0]


@pytest.mark.parametrize(
    "target", [{"target": "shop", "tenant": "shop"}, {"target": "client-id CC-shop", "client_id": "CC-shop"}]
)
def test_a_throttle_in_force_earns_no_raise(measured, served, tmp_path, target):
    def tuned(**context):
        return [each.tenant for each in tune(tmp_path, *measured("capped", **context)).tuning.changes]

    start, end = served[1].start, served[1].end
    override = Override(format=1, action="throttle", by="ops", reason="flood", since=start, until=end, **target)
    assert tuned() == ["quiet", "shop"]
    assert tuned(overrides=Overrides({override.key: override})) == ["quiet"]


@pytest.mark.parametrize(("coverage", "shown"), [(0.996, "99%"), (0.29, "29%"), (1 - 1e-15, "100%")])
def test_coverage_is_never_rounded_up(tmp_path, coverage, shown):
    usage = usage_under(plan_of(write_catalog(tmp_path)), {})
    usage = replace(usage, measured_seconds=WEEK.seconds * coverage)
    assert period_text("prod", usage).endswith(f"of which {shown} was measured.")
