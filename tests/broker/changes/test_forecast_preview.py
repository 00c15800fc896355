"""Both kinds of `preview` on a real broker, with an hour of samples in a real Prometheus."""

import pytest

from kafka_tenancy.costs.metrics.prometheus import URL
from kafka_tenancy.costs.usage import Period
from support.commands import run_command
from support.forecasts import seconds_in
from support.history import History

TENANT = "{{cost_center: {}, quota: {{produce: 10 MB/s}}}}"
CATALOG = {
    "environments/dev.yaml": "cluster: {brokers: 1, replication_factor: 1}",
    **{f"tenants/{name}.yaml": TENANT.format(name.upper()) for name in ("busy", "calm", "same")},
}


@pytest.mark.parametrize("way", [["--stateless"], pytest.param([], marks=pytest.mark.long)], ids=["stateless", "full"])
def test_a_preview_says_whom_a_lower_quota_would_have_throttled(kafka, new_project, tmp_path, way):
    project = new_project(kafka).with_catalog(CATALOG)
    project.up()
    for name in ("busy", "calm"):
        project.edit(f"tenants/{name}.yaml", "10 MB/s", "2 MB/s")
    history = History(Period.last("1h"))
    history.broker()
    for name in ("BUSY", "SAME"):
        history.client("Produce", lambda second: 4_000_000 * (600 <= second < 1200), clientId=name)
    history.client("Produce", 1000, clientId="CALM")

    def preview(url):
        result = run_command(project, "preview", "--stack=dev", "--format=json", *way, env={URL: url})
        assert result.status == 0, result.output
        return result.json()["previews"][0]

    with history.served(tmp_path) as url:
        told = preview(url)
    [busy], [calm] = told["in_use"], told["use_unknown"]
    assert (busy["principal"], busy["tenant"], busy["source"]) == ("client-id BUSY", "busy", "prometheus")
    assert seconds_in(busy["evidence"]) == 1200
    # An hour clears nobody.
    assert (calm["tenant"], "of the week" in calm["reason"]) == ("calm", True)
    down = preview(url)
    assert not down["in_use"]
    assert [each["principal"] for each in down["use_unknown"]] == ["client-id BUSY", "client-id CALM"]
