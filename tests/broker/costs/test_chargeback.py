"""`--live`, from a real ledger and real quotas."""

import datetime
import os

import pytest

from kafka_tenancy.costs.periods import BillingPeriod
from support.commands import apply_catalog, run_command
from support.records import write_records
from support.values import entity


def test_tenants_of_another_repo_and_one_that_left_pay(kafka, new_project):
    first = new_project(kafka, "first").with_catalog()
    first.edit("environments/dev.yaml", "20 MB/s\n  consume: 20 MB/s", "40 MB/s\n  consume: 40 MB/s")
    second = new_project(kafka, "second").with_catalog(
        {
            "environments/dev.yaml": {"cluster": {"brokers": 1}, "platform": "elsewhere"},
            "tenants/search.yaml": {"cost_center": "OTHER", "quota": {"produce": "5 MB/s", "consume": "5 MB/s"}},
        }
    )
    began = datetime.datetime.now(datetime.UTC).date()
    apply_catalog(first)
    apply_catalog(second)
    (first.folder / "tenants/team-c.yaml").unlink()
    apply_catalog(first)
    kafka.admin.set_quotas({entity(client_id="BY-HAND"): {"producer_byte_rate": 2_000_000}})

    def tenants(start, end, *options):
        bill = first.write("bill.csv", f"BillingPeriodStart,BillingPeriodEnd,BilledCost\n{start},{end},8000\n")
        options = ("--bill", str(bill), "--env", "dev", "--live", "--idle", "platform", "--format", "json", *options)
        result = run_command(first, "chargeback", *options)
        assert result.status == 0, result.stderr
        return {row["cost_center"]: (row["amount"], row["days"]) for row in result.json()["tenants"]}

    ten_days = BillingPeriod(began, began + datetime.timedelta(days=10))
    assert tenants(*ten_days) == {
        "COSTCENTER-1": ("2000.00", 10),
        "COSTCENTER-2": ("1200.00", 10),
        "COSTCENTER-3": ("80.00", 1),
        "OTHER": ("1000.00", 10),
        "BY-HAND": ("200.00", 10),
        "(platform)": ("3520.00", None),
    }
    before_the_ledger = tenants(*BillingPeriod.months(2020, 1), "--foreign-quotas", "ignore")
    assert before_the_ledger.keys() == {"COSTCENTER-1", "COSTCENTER-2", "OTHER", "(platform)"}

    page = first.folder / "report.html"
    assert run_command(first, "report", "--env", "dev", "--live", "--output", str(page)).status == 0
    for row in (">client-id BY-HAND<", ">search</a><td>5 MB/s<", "<td>21 MB/s<"):
        assert row in page.read_text()


@pytest.mark.long
def test_bytes_on_disk_are_charged_to_the_last_owner_until_the_topic_goes(kafka, new_project):
    project = new_project(kafka, "disk").with_catalog()
    apply_catalog(project)
    counts = {"team-a.orders": 10, "team-b.scores": 30}
    write_records(kafka, {topic: [os.urandom(100_000) for _ in range(count)] for topic, count in counts.items()})
    project.edit("tenants/team-a.yaml", "    readers: [team-b/scoring]\n", "")
    (project.folder / "tenants/team-b.yaml").unlink()
    apply_catalog(project)
    next_year = datetime.date.today().year + 1
    bill = project.write("bill.csv", f"period,amount\n{next_year}-02,1000\n")

    def topics():
        options = ("--weights", "storage=1", "--storage", "disk", "--by", "topic", "--format", "json")
        result = run_command(project, "chargeback", "--bill", str(bill), "--env", "dev", "--live", *options)
        assert result.status == 0, result.stderr
        rows = result.json()["topics"]
        return {(row["cost_center"], row["topic"]): float(row["amount"]) for row in rows if float(row["amount"])}

    orders, scores = ("COSTCENTER-1", "team-a.orders"), ("COSTCENTER-2", "team-b.scores")
    assert topics() == pytest.approx({orders: 250, scores: 750}, abs=1)
    kafka.admin.delete_topics("team-b.scores")
    assert topics() == {orders: 1000}
