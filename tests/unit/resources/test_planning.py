"""The plan that an inline program makes before its engine has told it the stack's settings."""

from unittest.mock import Mock

import pytest

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.resources import planning
from support.plans import write_catalog


@pytest.fixture
def stack(monkeypatch):
    """Stands for the SDK in stack `prod`, with the settings that a test puts in `settings`."""
    sdk = Mock(settings={}, get_stack=lambda: "prod", runtime=Mock(is_dry_run=lambda: False))
    sdk.Config = lambda _namespace: sdk.settings
    monkeypatch.setattr(planning, "pulumi", sdk)
    monkeypatch.setattr(planning, "_ahead", [])
    monkeypatch.setenv("KAFKA_TENANCY_BOOTSTRAP_SERVERS", "127.0.0.1:1")
    return sdk


def planned(catalog):
    """The plan that was made ahead, as a future, and the one that the program takes."""
    planning.plan_ahead(catalog, "prod")
    [ahead] = planning._ahead
    return ahead, planning.plan_stack(catalog, catalog.environment("prod")).plan


def test_it_serves_a_stack_with_no_settings(tmp_path, stack):
    ahead, taken = planned(load_catalog(write_catalog(tmp_path)))
    assert taken is ahead.result()


def test_the_next_stack_takes_the_same_plan(tmp_path, stack):
    catalog = load_catalog(write_catalog(tmp_path))
    assert planned(catalog)[1] is planned(catalog)[1]


def test_it_is_dropped_if_the_stack_has_a_login_of_its_own(tmp_path, stack):
    stack.settings["saslUsername"] = "robot"
    ahead, taken = planned(load_catalog(write_catalog(tmp_path)))
    assert [plan.context.connection.sasl_username for plan in (ahead.result(), taken)] == [None, "robot"]


def test_the_program_still_reports_what_the_rules_refuse(tmp_path, stack):
    with pytest.raises(TenancyError, match=r"shop\.yaml:\d+.*unheard"):
        planned(load_catalog(write_catalog(tmp_path, shop="applications: {app: {produces: [unheard]}}")))
