"""The files that a run of `import` leaves in the folder."""

import pytest

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.importing.run import ImportRun
from kafka_tenancy.plan.desired import PlanContext
from support.imports import PROD, allow, plan_of, survey

LIVE = survey("shop.orders", [*allow("web", "write", "topic", "shop.orders"), *allow("ops", "alter", "topic", "*")])


def run(folder):
    return ImportRun(folder, "prod", PlanContext(), PROD).write(LIVE, [], None, lambda _: {}, None)


def test_a_new_environment_gets_what_is_no_tenants(tmp_path):
    report = run(tmp_path)
    assert (report.written, report.environment) == (["environments/prod.yaml", "tenants/shop.yaml"], {})
    assert [entry.principal for entry in plan_of(tmp_path).environment.acls] == ["User:ops"]
    assert report.changes == []


def test_nothing_stays_if_one_file_cannot_be_written(tmp_path):
    (tmp_path / "tenants/shop.yaml").mkdir(parents=True)
    with pytest.raises(TenancyError, match="Nothing was written"):
        run(tmp_path)
    assert not (tmp_path / "environments/prod.yaml").exists()
