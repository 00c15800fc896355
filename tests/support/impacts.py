"""What a change of catalog would mean on a cluster that holds exactly the catalog before it."""

import datetime
import tempfile
from pathlib import Path

import yaml

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.impact import Impact
from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.claims import records
from kafka_tenancy.claims.consent import Risks
from kafka_tenancy.claims.neighbours import Neighbours
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.model.claims import FORMAT, Claimant, ClaimRequest, Record
from kafka_tenancy.model.objects import Kind, of_kind
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.rules import enforce
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan

NOW = datetime.datetime(2027, 1, 28, tzinfo=datetime.UTC)
CLUSTER = {"brokers": 1, "replication_factor": 1, "security_protocol": "SASL_SSL", "sasl_mechanism": "SCRAM-SHA-512"}


def request_for(tenants: dict, stack="prod", project="infra", **environment) -> ClaimRequest:
    """`tenants` are by their path under tenants/, without the suffix."""
    files = {f"tenants/{name}.yaml": {"cost_center": "CC-1"} | keys for name, keys in tenants.items()}
    files["environments/prod.yaml"] = {"cluster": CLUSTER} | environment
    with tempfile.TemporaryDirectory() as folder:
        for path, content in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(yaml.safe_dump(content))
        catalog = load_catalog(Path(folder))
    plan = Plan(catalog, catalog.environment("prod"), PlanContext(deployer="admin"))
    enforce(plan)
    return StackPlan(plan, Scope.of_stack(stack)).request(Claimant(owner=project, project=project, stack=stack))


def applied(request: ClaimRequest) -> Record:
    record = records.committed(Record(format=FORMAT, claimant=request.claimant), request, "id", {}, NOW)
    return Settlement(record, []).settled(set(), NOW)


def impact_of(before: ClaimRequest | None, after: ClaimRequest, others=(), by_hand=None, topics=()) -> Impact:
    """`by_hand` adds to the cluster, and takes away with None."""
    record = applied(before) if before else Record(format=FORMAT, claimant=after.claimant)
    neighbours = Neighbours(after, [applied(each) for each in others])
    made = {item: state for each in (record, *neighbours.records) for item, state in each.held.items()}
    live = {item: state for item, state in (of_kind(made, *ON_CLUSTER) | (by_hand or {})).items() if state}
    consents = Risks(record, neighbours, lambda: of_kind(live, Kind.QUOTA), lambda: set(topics)).consents()
    return Impact.of(ProjectedState(record, after, neighbours.records, live), consents, [])
