"""Imports a cluster that is held in memory, and holds the files to what `import` promises."""

import yaml

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.drift import judge_drift
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.changes.drift.declared import differences
from kafka_tenancy.importing.files import catalog_text, tenant_files
from kafka_tenancy.importing.proposal import propose
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.kinds.quota import quota_key
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.objects import Kind, object_key, of_kind, pair
from kafka_tenancy.model.survey import AUTHORIZER, LiveTopic, Survey
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules import judge_catalog
from support.catalogs import write_catalog

PROD = {"cluster": {"brokers": 3, "replication_factor": 3}}
BROKERS = {broker: {AUTHORIZER: "org.apache.kafka.metadata.authorizer.StandardAuthorizer"} for broker in (1, 2, 3)}


def topic(config=None):
    return LiveTopic(1, frozenset([3]), config or {})


def survey(topics, acls=(), quotas=None, users=()):
    if isinstance(topics, str):
        topics = {name: topic() for name in topics.split()}
    credentials = frozenset((user, "SCRAM-SHA-512") for user in users)
    return Survey(BROKERS, topics, frozenset(acls), quotas or {}, credentials)


def allow(user, operations, resource, *names):
    """A star after a name makes a prefix."""
    return [
        Binding(f"User:{user}", operation, resource, *((name[:-1], "prefixed") if name[1:][-1:] == "*" else (name,)))
        for name in names
        for operation in operations.split()
    ]


def plan_of(folder, drafts=None):
    catalog = load_catalog(folder, tenants_required=False, drafts=drafts)
    return Plan(catalog, catalog.environment("prod"))


def imported(folder, live, prefixes=(), files=None, teams=None, activity=None, **environment):
    """Writes the files, as the command and then its user would."""
    write_catalog(folder, {"environments/prod.yaml": catalog_text(PROD | environment), **(files or {})})
    proposal = propose(
        plan_of(folder),
        live,
        prefixes,
        lambda tenants: plan_of(folder, tenant_files(tenants)),
        teams,
        activity=activity,
    )
    pasted = catalog_text(PROD | environment | proposal.remainder.environment)
    assert not any((folder / file).exists() for file in tenant_files(proposal.tenants))
    write_catalog(folder, {"environments/prod.yaml": pasted, **tenant_files(proposal.tenants)})
    plan = plan_of(folder)
    assert list(map(str, judge_catalog(plan.catalog, plan.catalog.environments).findings)) == []
    assert list(differences(DriftContext(plan, live))) == []
    assert {*of_kind(plan.states, *ON_CLUSTER), *(each.object for each in proposal.remainder.left_out)} == {
        *(object_key(Kind.TOPIC, name) for name in live.topics),
        *(pair(Kind.SETTING, name, key) for name in plan.topics for key in live.topics[name].config),
        *(object_key(Kind.ACL, str(binding)) for binding in live.acls),
        *(quota_key(entity, key) for entity, limits in live.quotas.items() for key in limits),
        *(pair(Kind.CREDENTIAL, *credential) for credential in live.credentials),
    }
    return proposal


def drift_in(folder, live):
    return list(map(str, judge_drift(DriftContext(plan_of(folder), live)).findings))


def raw_bindings(folder):
    """How many come from an entry of `acls`, in any file."""

    def count(block):
        if not isinstance(block, dict):
            return 0
        return sum(len(each["operations"]) for each in block.get("acls", ())) + sum(map(count, block.values()))

    files = [*folder.glob("tenants/*.yaml"), *folder.glob("environments/*.yaml")]
    return sum(count(yaml.load(path.read_bytes(), yaml.CSafeLoader)) for path in files)
