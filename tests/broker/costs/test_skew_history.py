"""Skew on an hour of samples in a real Prometheus, and its alert under promtool. No broker runs."""

import subprocess

import pytest
import yaml

from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.monitoring.reservation_rules import reservation_rules
from kafka_tenancy.costs.usage import Period
from support.commands import run_command
from support.history import NAN, History, promtool
from support.plans import plan_of, write_catalog
from support.project import Project

MB = 1_000_000
SIX = "quota: {produce: 6 MB/s, consume: 6 MB/s}\n"


def test_usage_tells_throttling_below_a_reservation_from_throttling_above(tmp_path):
    history = History(Period.last("1h"))
    for broker in range(6):
        history.broker(broker)
        history.client("Fetch", (0.1 if broker else 1) * MB, NAN if broker else 50, broker, clientId="CC-hot")
        history.client("Produce", 1 * MB, 50, broker, clientId="CC-greedy")
        history.client("Produce", 0.5 * MB, 50, broker, clientId="CC-raised")
        # Even, and at its limit for one minute. The mean of that step is far below its reservation.
        burst, delay = lambda t: MB if 830 < t < 890 else 1000, lambda t: 50 if 830 < t < 950 else NAN
        history.client("Produce", burst, delay, broker, clientId="CC-burst")
    tenants = dict.fromkeys(["hot", "greedy", "raised", "burst"], SIX)
    project = Project(tmp_path, {})
    with history.served(tmp_path / "prometheus") as url:
        write_catalog(project.folder, f"cluster: {{brokers: 6}}\nprometheus: {{url: '{url}'}}", **tenants)
        usage = measure_usage(plan_of(project.folder), history.period).tenants
        shown, tuned = (run_command(project, each, "--env=prod", "--last=1h").stdout for each in ("usage", "tune"))
    skews = {name: (each.produce or each.consume).skew for name, each in usage.items()}
    assert {name: each.ratio for name, each in skews.items()} == pytest.approx(dict.fromkeys(tenants, 1) | {"hot": 4})
    times = {name: (each.below_seconds, each.above_seconds) for name, each in skews.items()}
    assert times == {
        "hot": pytest.approx((3600, 0), abs=30),
        "greedy": pytest.approx((0, 3600), abs=30),
        "raised": (0, 0),
        "burst": (0, pytest.approx(120, abs=30)),
    }
    print(shown, tuned)
    assert "Below its reservation" in shown
    assert "throttled below its consume reservation" in " ".join(tuned.split())


SPELLINGS = {
    "own": 'kafka_server_quota_{metric}{{resource="{resource}",clientId="{id}",{labels}}}',
    "lower case": 'kafka_server_quota_{metric}{{resource="{resource}",clientid="{id}",{labels}}}',
    "msk": 'kafka_server_{resource}_{metric}{{client_id="{id}",{labels}}}',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_alert_fires_only_for_throttling_below_a_reservation(tmp_path, spelling):
    reader = "topics: {t: {}}\napplications: {app: {consumes: [t], identity: user, principal: 'User:CN=a b'}}"
    tenants = dict.fromkeys(["hot", "greedy", "free", "brief"], SIX) | {"low": SIX + "spread: 1", "dn": SIX + reader}
    write_catalog(tmp_path, "prometheus: {labels: {cluster: main}}", **tenants)
    (tmp_path / "rules.yaml").write_text(reservation_rules(plan_of(tmp_path)))

    def series(client_id, rates, delay="50x20", resource="Produce", user="", cluster="main"):
        for broker, rate in enumerate(rates):
            labels = f'cluster="{cluster}",instance="{broker}",user="{user}"'
            values = {"byte_rate": f"{rate * MB:.0f}x20", "throttle_time": "NaN+0x20" if broker else delay}
            for metric in values:
                name = SPELLINGS[spelling].format(metric=metric, resource=resource, id=client_id, labels=labels)
                yield {"series": name, "values": values[metric]}

    def alert(tenant, **labels):
        return {
            "exp_labels": {"severity": "critical", "environment": "prod", "tenant": tenant, **labels},
            "exp_annotations": {
                "summary": f"{tenant} is throttled, and gets less than it reserved.",
                "description": "One broker has more than its part of the traffic. "
                "`kafka-tenancy tune` proposes a spread.",
            },
        }

    hot = [2, 0.4, 0.4]
    inputs = [
        *series("CC-hot", hot),
        *series("", hot, resource="Fetch", user="CN%3Da%20b"),
        *series("CC-greedy", [2, 2, 2]),
        *series("CC-low", [6, 0, 0]),
        *series("CC-free", hot, "NaN+0x20"),
        *series("CC-free", hot, cluster="other"),
        *series("CC-brief", hot, "NaN+0x7 50x12"),
        *series("slow-lane", hot),
    ]
    firing = [alert("hot", resource="Produce", clientId="CC-hot"), alert("dn", resource="Fetch", user="CN%3Da%20b")]
    checks = [
        {"alertname": "KafkaThrottledBelowReservation", "eval_time": time, "exp_alerts": alerts}
        for time, alerts in (("4m", []), ("10m", firing))
    ]
    test = {"interval": "1m", "input_series": inputs, "alert_rule_test": checks}
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [test]}))
    subprocess.run([promtool(), "check", "rules", "--lint-fatal", "rules.yaml"], cwd=tmp_path, check=True)
    subprocess.run([promtool(), "test", "rules", "test.yaml"], cwd=tmp_path, check=True)
