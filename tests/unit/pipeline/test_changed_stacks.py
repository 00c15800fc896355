"""`stacks --changed` on a cluster that cannot be reached. tests/broker/pipeline has the rest."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.pipeline import reading
from kafka_tenancy.pipeline.changed_stacks import changed_stacks
from kafka_tenancy.project.files import ProjectFiles
from kafka_tenancy.project.pulumi_cli import StackSummary
from support.plans import write_catalog


def test_it_is_waited_for_once_and_every_stack_is_listed(tmp_path, monkeypatch):
    folder, stacks = write_catalog(tmp_path), ["prod.platform", "prod.retail"]
    (folder / "Pulumi.yaml").write_text("name: infra\nruntime: python\n")
    (folder / "__main__.py").write_text("import kafka_tenancy\nkafka_tenancy.deploy_catalog()\n")
    (folder / "tenants/retail").mkdir()
    (folder / "tenants/retail/till.yaml").write_text("cost_center: CC-9\n")
    monkeypatch.setattr(reading, "ClusterReading", connect := Mock(side_effect=TenancyError("No broker answers.")))
    pulumi = Mock(project=ProjectFiles(folder), pool=ThreadPoolExecutor())
    pulumi.stacks.result.return_value = [StackSummary(name=name, resource_count=9) for name in stacks]

    updates = changed_stacks(pulumi, "prod", {}, with_options=True).updates

    reasons = {name: update.reason for name, update in updates.items()}
    assert reasons == dict.fromkeys(stacks, "it cannot be told: No broker answers.")
    assert connect.call_count == 1
