"""`usage` and the tuning workflow on an hour of samples in a real Prometheus. No broker runs."""

import datetime
import json
import os
import subprocess

import pytest

from kafka_tenancy.claims.specs import QuotaSpec
from kafka_tenancy.cli.main import main
from kafka_tenancy.costs.metrics.measuring import measure_usage
from kafka_tenancy.costs.metrics.names import NAMES
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import Claimant, Record
from support.github import Pulls, run_step, tool_folder
from support.history import NAN, History, promtool
from support.plans import plan_of, write_catalog
from support.project import Project

MB = 1_000_000
ENVIRONMENT = """
cluster: {{brokers: 2, replication_factor: 2}}
slow_lane: {{produce: 1 MB/s, exceptions: [{{client_id: legacy, until: 2999-01-01}}]}}
operators: [{{client_id: backup}}]
prometheus: {{url: "{url}", labels: {{cluster: {cluster}}}}}
"""
TENANTS = {
    "shop": (
        "{quota: {produce: 10 MB/s, consume: 1 MB/s, request_percentage: 50}, "
        "applications: {checkout: {produces: [t]}}, topics: {t: {partitions: 2}}}"
    ),
    "late": "quota: {produce: 10 MB/s}",
    "big": "{cost_center: POOL, quota: {produce: 3 MB/s}}",
    "small": "{cost_center: POOL, quota: {produce: 1 MB/s}}",
}


@pytest.fixture(scope="module")
def hour():
    """Not a constant: `--last=1h` ends now, and tests are collected long before they run."""
    end = Period.last("1h").end
    # Off the times of a subquery's looks: Prometheus 2 counts one on the edge of two steps in both.
    return Period.last("1h", end - datetime.timedelta(seconds=end.second % 30 == 0))


@pytest.fixture(scope="module")
def url(hour, tmp_path_factory):
    history = History(hour)
    for instance in (1, 2):
        where = {"cluster": "main", "instance": instance}
        history.broker(busy=0.2 * instance, **where)
        history.client("Request", 10 * instance, clientId="CC-shop", **where)
        history.client("Produce", 1 * MB, clientId="POOL", **where)
    one, two = {"cluster": "main", "instance": 1}, {"cluster": "main", "instance": 2}
    history.client("Produce", 1 * MB, clientId="CC-shop", **one)
    busy = range(600, 900)
    history.client(
        "Produce", lambda t: (5 if t in busy else 1) * MB, lambda t: 80 if t in busy else NAN, clientId="CC-shop", **two
    )
    history.client("Produce", lambda t: 2 * MB if t > 3450 else None, clientId="CC-late", **one)
    for name in ("backup", "legacy", "theirs", "consumer-shop.checkout-1", "checkout-7f9c", "CC-shpo", "rdkafka"):
        history.client("Produce", 1000, clientId=name, **one)
    history.client("Produce", 1000, user="CN%3Dann%2CO%3DAcme", **one)

    # Broker 2 is not scraped in the first half, while the tenant sends more.
    for instance, up in ((1, lambda _: True), (2, lambda t: t > 1800)):
        history.broker(instance, busy=None, up=up, cluster="patchy")
    history.client(
        "Produce", lambda t: (1 if t > 1800 else 4) * MB, lambda _: None, clientId="CC-shop", cluster="patchy"
    )
    history.client("Produce", lambda t: 0 if t > 1800 else None, lambda _: None, 2, clientId="a", cluster="patchy")
    for instance in (1, 2):
        history.broker(instance, cluster="unmetered")
    for instance in (1, 2, 3):
        history.broker(instance, cluster="larger")
    with history.served(tmp_path_factory.mktemp("prometheus")) as address:
        yield address


def catalog(folder, url, cluster="main"):
    return write_catalog(folder, ENVIRONMENT.format(url=url, cluster=cluster), **TENANTS)


@pytest.fixture(autouse=True)
def _no_other_prometheus(monkeypatch):
    monkeypatch.delenv("KAFKA_TENANCY_PROMETHEUS_URL", raising=False)


def test_rates_add_up_over_brokers_and_request_time_does_not(url, hour, tmp_path):
    usage = measure_usage(plan_of(catalog(tmp_path, url)), hour)
    shop = usage.tenants["shop"]
    assert (shop.produce.mean, shop.produce.peak) == pytest.approx((2 * MB + 4 * MB / 12, 6 * MB))
    assert (shop.produce.bytes, shop.produce.throttled_seconds) == pytest.approx((8400 * MB, 300))
    assert (shop.produce.fullest, shop.request_percentage.mean, shop.consume) == (1, 20, None)
    assert usage.tenants["late"].produce.bytes == pytest.approx(2 * MB * 150)
    assert [usage.tenants[name].produce.mean for name in ("big", "small")] == [1.5 * MB, 0.5 * MB]
    assert (usage.coverage, usage.platform.produce.mean) == (1, 1000)
    assert usage.load.highest == pytest.approx(0.4)
    assert usage.gaps == [f"No consume data for shop, nor for any other client. {NAMES['own'].advice}"]


def test_p95_leaves_out_a_short_peak(url, hour, tmp_path):
    two_hours = Period.last("2h", hour.end)
    plan = plan_of(catalog(tmp_path, url))
    assert measure_usage(plan, two_hours).tenants["shop"].produce.p95 == 6 * MB
    assert measure_usage(plan, two_hours).coverage == 0.5


def test_the_slow_lane_with_whose_each_client_probably_is(url, hour, tmp_path):
    held = QuotaSpec(tenant="guest", limits={"client-id theirs": {"producer_byte_rate": 1}}).states()
    ledger = [Record(format=1, claimant=Claimant(owner="o", project="p", stack="prod"), held=held)]
    usage = measure_usage(plan_of(catalog(tmp_path, url), ledger=ledger), hour)
    assert usage.tenants["guest"].produce.mean == 1000
    assert {each.user or each.client_id: each.probably and each.probably.tenants for each in usage.slow_clients} == {
        "consumer-shop.checkout-1": ["shop"],
        "checkout-7f9c": ["shop"],
        "CC-shpo": ["shop"],
        "CN=ann,O=Acme": None,
        "legacy": None,
        "rdkafka": None,
    }
    assert usage.slow_lane.produce.mean == 6000


def test_time_in_which_a_broker_is_missing_is_left_out_and_told(url, hour, tmp_path):
    usage = measure_usage(plan_of(catalog(tmp_path, url, "patchy")), hour)
    produce = usage.tenants["shop"].produce
    assert (usage.coverage, produce.mean, produce.throttled_seconds, usage.load.highest) == (0.5, MB, None, None)
    for gap in ("Only 1 of 2 brokers reported in 6 of 12", "the throttling of produce", "how busy"):
        assert gap in " ".join(usage.gaps)


@pytest.mark.parametrize(
    ("cluster", "cause"),
    [("unmetered", "no quota metrics"), ("absent", 'cluster="absent"'), ("larger", "3 brokers report")],
)
def test_no_figures_are_given_for_what_was_not_measured(url, tmp_path, capsys, cluster, cause):
    assert main(["usage", "--env=prod", "--last=1h", "-C", str(catalog(tmp_path, url, cluster))]) == 1
    printed = capsys.readouterr()
    assert (printed.out, cause in printed.err) == ("", True)


def test_the_tables_and_a_proposal_that_writes_nothing(url, tmp_path, capsys):
    options = ["--env=prod", "--last=1h", "-C", str(catalog(tmp_path, url))]
    before = (tmp_path / "tenants/shop.yaml").read_text()
    assert (main(["usage", *options]), main(["tune", *options])) == (0, 0)
    printed = capsys.readouterr().out
    print(printed)
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    assert "shop consume 1 MB/s no data" in lines
    assert any(line.startswith("shop spread 2 1 throttled below its produce reservation") for line in lines)
    assert any(
        line.startswith("(any) CC-shpo") and line.endswith("shop: has a client id like 'CC-shop'") for line in lines
    )
    assert (tmp_path / "tenants/shop.yaml").read_text() == before


def test_a_wrong_path_is_told_in_prometheus_s_words(url, hour, tmp_path):
    with pytest.raises(TenancyError, match="HTTP 404: '404 page not found'"):
        measure_usage(plan_of(catalog(tmp_path, url)), hour, f"{url}/nothing")


@pytest.mark.parametrize("names", NAMES)
def test_the_alert_rules_pass_their_promtool_tests(tmp_path, names):
    assert main(["monitoring", "--output", str(tmp_path), "--names", names]) == 0
    subprocess.run([promtool(), "check", "rules", "alerts.yaml"], cwd=tmp_path, check=True)
    subprocess.run([promtool(), "test", "rules", "alert-tests.yaml"], cwd=tmp_path, check=True)
    if names == "own":
        (tmp_path / "lower.yaml").write_text(
            (tmp_path / "alert-tests.yaml").read_text().replace("clientId", "clientid")
        )
        subprocess.run([promtool(), "test", "rules", "lower.yaml"], cwd=tmp_path, check=True)
    else:
        assert "kafka_server_quota" not in "".join(file.read_text() for file in tmp_path.iterdir())


def test_the_workflow_keeps_one_pull_request(url, tmp_path):
    project = Project(tmp_path, {})
    project.remove("Pulumi.yaml")
    assert main(["init", str(project.folder)]) == 0
    for file in project.folder.glob("tenants/*.yaml"):
        file.unlink()
    catalog(project.folder, "http://127.0.0.1:1")
    project.edit("environments/dev.yaml", "produce: 20 MB/s", "produce: 30 MB/s")
    project.edit(".github/workflows/tune.yml", "--last 7d", "--last 1h")
    origin = str(tmp_path / "origin.git")

    def git(*arguments):
        return project.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments).stdout

    git("init", "--quiet", "--bare", origin)
    for arguments in ("init -b main", f"remote add origin {origin}", "add .", "commit -m Start"):
        git(*arguments.split())
    path = os.pathsep.join([project.environment["PATH"], str(tool_folder())])
    assert project.run("actionlint", ".github/workflows/tune.yml", env={"PATH": path}).output == ""

    def scheduled_run():
        context = {
            "matrix.environment": "prod",
            "vars.PROMETHEUS_URL": url,
            "secrets.TUNE_TOKEN || github.token": "test",
        }
        for step in ("Tune", "Propose"):
            run_step(project, "tune.yml", step, context)

    with Pulls() as github:
        project.environment |= {
            "GITHUB_API_URL": github.url,
            "GITHUB_REPOSITORY": "acme/infra",
            "GITHUB_REF_NAME": "main",
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
            "RUNNER_TEMP": str(tmp_path),
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
            "DO_NOT_TRACK": "1",
        }
        scheduled_run()
        git("reset", "--hard", "HEAD~1")
        project.edit("tenants/shop.yaml", "produce: 10 MB/s", "produce: 5 MB/s")
        project.edit("tenants/shop.yaml", "quota:", "spread: 1\nbudget: {produce: 6 MB/s}\nquota:")
        git("commit", "--all", "-m", "Set a budget")
        scheduled_run()
        [pull] = github.pulls
        assert (pull["head"], pull["base"], pull["state"]) == ("tune/prod", "main", "open")
        assert "| `shop` | produce | 5 MB/s | 6 MB/s |" in pull["body"]
        assert "      produce: 6 MB/s" in git("--git-dir", origin, "show", "tune/prod:tenants/shop.yaml")
        # The checkout now has the proposal, as if someone had made the same edit.
        scheduled_run()
        assert [each["state"] for each in github.pulls] == ["closed"], json.dumps(github.pulls)
