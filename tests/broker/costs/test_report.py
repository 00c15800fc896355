"""`report --live` of a thousand tenants, from a real ledger, in a real browser."""

import datetime
import itertools

import pytest

from kafka_tenancy.costs.periods import BillingPeriod
from support.browser import offline_browser
from support.commands import apply_catalog, run_command
from support.report_page import downloaded, number, open_tenant, rows, table, watched_page
from support.values import entity


@pytest.mark.long
def test_tenants_that_left_and_quotas_made_by_hand_have_their_sheets(kafka, new_project):
    quota = {"produce": "1 MB/s", "consume": "1 MB/s"}
    tenants = {f"tenants/u{n % 6}/t{n}.yaml": {"cost_center": f"CC-{n % 200}", "quota": quota} for n in range(1000)}
    project = new_project(kafka).with_catalog({"environments/dev.yaml": {"cluster": {"brokers": 1}}, **tenants})
    began = datetime.datetime.now(datetime.UTC).date()
    apply_catalog(project)
    (project.folder / "tenants/u1/t7.yaml").unlink()
    apply_catalog(project)
    kafka.admin.set_quotas({entity(client_id="BY HAND"): {"producer_byte_rate": 5_000_000}})
    days = [BillingPeriod.months(began.year, began.month, each).end for each in range(-23, 2)]
    lines = "".join(f"{start},{end},90000,EUR\n" for start, end in itertools.pairwise(days))
    bill = project.write("bill.csv", f"BillingPeriodStart,BillingPeriodEnd,BilledCost,BillingCurrency\n{lines}")
    options, file = ("--bill", str(bill), "--env", "dev", "--live"), project.folder / "report.html"
    assert run_command(project, "report", *options, "--output", str(file)).status == 0
    charges = run_command(project, "chargeback", *options, "--format", "json").json()["tenants"]
    latest = max(row["period"] for row in charges)

    with offline_browser() as browser, watched_page(browser) as page:
        page.goto(file.as_uri())
        found = {row["Tenant"]: row[f"{latest} (EUR)"] for row in downloaded(page, table(page, "By tenant"))}
        assert found == {row["tenant"]: row["amount"] for row in charges if row["period"] == latest}
        assert (len(found), sum(map(number, found.values()))) == (1001, 90000)
        open_tenant(page, "t7")
        assert f"CC-7 pays {found['t7']} EUR for 1 day" in page.inner_text(".sheet:target")
        assert "Lower quota" not in page.inner_text(".sheet:target")
        by_hand = 'client-id "BY HAND"'
        open_tenant(page, by_hand)
        assert rows(page, f"{by_hand} in dev")[0][1:3] == [found[by_hand], "5 MB/s"]
