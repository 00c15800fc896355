"""The demo's report: its catalog and its clients' rates, with a made-up bill and production cluster."""

import datetime
from collections import defaultdict
from pathlib import Path

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.costs.bills import read_bills
from kafka_tenancy.costs.bills.files import bill_text
from kafka_tenancy.costs.bills.options import Reading
from kafka_tenancy.costs.chargeback import statement_of
from kafka_tenancy.costs.chargeback.policy import Policy
from kafka_tenancy.costs.chargeback.sources import Reservations
from kafka_tenancy.costs.report import Page
from kafka_tenancy.costs.report.overview import overview_of
from kafka_tenancy.costs.usage import MeasuredRate, Period, SlowClient, Traffic, Usage
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.sandbox.demo.outcome import ClientRate
from kafka_tenancy.sandbox.demo.project import CATALOG, STACK
from kafka_tenancy.sandbox.traffic import WINDOW_SECONDS

_EXAMPLE = Path(__file__).with_name("example")


def _usage(plan: Plan, rates: list[ClientRate], now: datetime.datetime) -> Usage:
    """The demo's rates as measured use. Each has one reading, which is thus its mean and its peak."""
    readings: dict[str, dict[str, MeasuredRate]] = defaultdict(dict)
    for rate in rates:
        readings[rate.client][rate.direction] = MeasuredRate(mean=rate.achieved, p95=rate.achieved, peak=rate.achieved)
    traffic = {name: Traffic(**each) for name, each in readings.items()}
    stranger = next(rate for rate in rates if rate.client not in plan.tenants)
    slow = traffic.pop(stranger.client)
    return Usage(
        period=Period(now - datetime.timedelta(seconds=WINDOW_SECONDS), now),
        measured_seconds=WINDOW_SECONDS,
        tenants=traffic,
        slow_lane=slow,
        slow_clients=[SlowClient(user=None, client_id=stranger.client_id, traffic=slow)],
        gaps=[f"The demo's clients measured these rates themselves, over {WINDOW_SECONDS} s at full speed."],
    )


def demo_page(rates: list[ClientRate]) -> Page:
    now = datetime.datetime.now(datetime.UTC)
    catalog = load_catalog(CATALOG, drafts={"environments/prod.yaml": (_EXAMPLE / "prod.yaml").read_bytes()})
    plans = {name: Plan(catalog, environment) for name, environment in catalog.environments.items()}
    bill = read_bills([("bill.csv", bill_text(_EXAMPLE / "bill.csv"))], Reading(environments=list(plans)))
    sources = {name: Reservations(plan) for name, plan in plans.items()}
    statement = statement_of(bill, sources, Policy(), lambda plan, period: None)
    views = [
        overview_of(plan, plan.quotas, _usage(plan, rates, now) if name == STACK else f"{name} is only an example.")
        for name, plan in plans.items()
    ]
    return Page(statement, views, now, "Kafka costs of three teams, from a made-up bill")
