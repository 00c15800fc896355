"""`--format focus`, against the rules of FOCUS 1.2's columns, and read back as a bill."""

import csv
import io
import json
import re
from decimal import Decimal

import pytest

from support.charges import HEADER, Finance

NEVER_NULL = (
    *("BilledCost", "ContractedCost", "EffectiveCost", "ListCost", "BillingAccountId", "BillingCurrency"),
    *("BillingPeriodStart", "BillingPeriodEnd", "ChargePeriodStart", "ChargePeriodEnd", "ChargeCategory"),
    *("InvoiceIssuerName", "ProviderName", "PublisherName", "ServiceCategory", "ServiceName"),
)
MANDATORY = (*NEVER_NULL, "BillingAccountName", "ChargeClass", "ChargeDescription", "PricingQuantity", "PricingUnit")
BILL = HEADER + "dev,2026-11,1000.001,KWD\nprod,2026-Q4,-1.234,KWD\nprod,2027-01,0.0000,KWD\n"


@pytest.fixture
def finance(tmp_path, capsys):
    finance = Finance(tmp_path, capsys)
    finance.edit("environments/dev.yaml", "20 MB/s", "25 MB/s")
    return finance


@pytest.mark.parametrize("level", ["topic", "tenant", "cost-center", "unit"])
def test_rows_follow_the_specification_and_read_back_as_the_bill(finance, level):
    original = finance.json(bill=BILL)
    text = finance.run("--format", "focus", "--by", level, "--idle", "platform").out
    rows = list(csv.DictReader(io.StringIO(text)))
    assert set(MANDATORY) <= rows[0].keys()
    assert list(rows[0]) == sorted(rows[0]), "custom columns come last"
    for row in rows:
        assert all(row[name] for name in NEVER_NULL)
        assert all(re.fullmatch(r"-?\d+\.\d{3}", row[name]) for name in NEVER_NULL[:4])
        assert all(re.fullmatch(r"\d{4}-\d\d-01T00:00:00Z", row[name]) for name in NEVER_NULL[6:10])
        assert row["ChargeCategory"] == ("Credit" if row["BillingPeriodStart"].startswith("2026-10") else "Usage")
        assert bool(row["ResourceId"]) == bool(row["ResourceType"]) == bool(row["ResourceName"])
        assert int(row["PricingQuantity"]) > 0
        assert all(isinstance(value, str) for value in json.loads(row["Tags"]).values())
        assert sum(Decimal(row[name] or 0) for name in row if name.startswith("x_")) == Decimal(row["BilledCost"])
    assert finance.json(name="focus.csv", bill=text)["bills"] == original["bills"]


def test_a_tenant_can_be_found_by_its_tag(finance):
    text = finance.run("--format", "focus", "--by", "topic", bill=HEADER + "dev,2026-11,1000,USD\n").out
    assert ",dev/team-b/team-a.orders,team-a.orders,Topic," in text
    assert finance.json("--where", "tag:tenant=team-b", bill=text)["total"] == "300.00"


@pytest.mark.parametrize("amount", ["5", "$5"])
def test_it_needs_the_code_of_a_currency(finance, amount):
    assert "FOCUS needs a currency's code" in finance.refusal(
        "--format", "focus", bill=f"{HEADER}dev,2026-11,{amount}\n"
    )
