"""What an audit could not see, and the ways to data that its table does not show."""

from collections.abc import Iterator

from kafka_tenancy.audit.access import CLUSTER, AccessTable
from kafka_tenancy.audit.evidence import Evidence
from kafka_tenancy.audit.inventory import Inventory, Observed
from kafka_tenancy.explain.iam import IAM_CAVEAT
from kafka_tenancy.model.activity import Activity
from kafka_tenancy.model.authorizer import is_allowed
from kafka_tenancy.model.names import Name
from kafka_tenancy.model.objects import Kind
from kafka_tenancy.model.phrases import counted, some
from kafka_tenancy.model.survey import ALLOW_EVERYONE
from kafka_tenancy.plan.iam import iam_clients

_ON_CLUSTER = {
    "alter": "change ACLs, and so give themselves any access",
    "cluster_action": "act as a broker, and so fetch any topic",
    "create": "create any topic",
}


def _beyond_acls(inventory: Inventory, activity: Activity, is_open: bool) -> list[str]:
    found = set()
    for use in (use for use in activity.uses if use.allowed and use.principal not in found):
        covering = inventory.index.covering(Name(use.resource, use.name))
        hosts = {each.host for each in covering} if use.host == "*" else {use.host}
        allowed = (is_allowed(covering, use.principal, use.operation, use.resource, use.name, host) for host in hosts)
        if (covering or not is_open) and not any(allowed):
            found.add(use.principal)
    return sorted(found)


def _on_acls(evidence: Evidence, table: AccessTable) -> Iterator[str]:
    inventory, is_open = evidence.inventory, table.permissions.open_by_default
    yield table.permissions.caveat
    if inventory.bindings is None:
        return
    if is_open:
        yield f"The brokers hide the value of {ALLOW_EVERYONE}, and were not shown to deny. The table takes it as true."
    rows = table.on(CLUSTER)
    for operation, power in _ON_CLUSTER.items():
        if holders := sorted({row.principal for row in rows if operation in row.operations}):
            yield f"These may {power}: {', '.join(holders)}."
    if evidence.activity and (beyond := _beyond_acls(inventory, evidence.activity, is_open)):
        yield (
            f"The log shows these doing what no ACL here allows, so they are super users, or had another ACL: "
            f"{', '.join(beyond)}."
        )
    yield from table.permissions.unmatched(None, None)


def _on_cluster(evidence: Evidence, observed: Observed) -> Iterator[str]:
    inventory = evidence.inventory
    yield from (each.text(evidence.now) for each in observed.suspensions)
    if inventory.bindings is not None and not inventory.acls_hidden:
        wanted = (each for each in inventory.plan.bindings if not inventory.is_iam(each.principal))
        if missing := sum(each not in inventory.bindings for each in wanted):
            yield f"The cluster lacks {counted(missing, 'ACL')} of the catalog's, which the table leaves out."
    if any(record.held and not inventory.is_ours(record) for record in inventory.records):
        yield "The reason and the end of another repo's grant are only in that repo."
    if unseen := observed.survey.unseen.get(Kind.CREDENTIAL):
        yield unseen
    yield "Kafka lists only the topics that this login may describe, and no logins but those of SCRAM."
    if observed.groups.denied:
        yield f"This login may not describe the groups {some(observed.groups.denied)}. Give it DESCRIBE on groups."
    if observed.groups.gap:
        yield f"Some groups may be missing: {observed.groups.gap}."


def notes_on(evidence: Evidence, table: AccessTable) -> Iterator[str]:
    inventory, activity = evidence.inventory, evidence.activity
    yield from [inventory.acls_hidden] if inventory.acls_hidden else _on_acls(evidence, table)
    if iam_clients(inventory.plan).on_msk:
        yield f"{IAM_CAVEAT} Rows for IAM show the policies that the catalog asks for."
    if inventory.observed:
        yield from _on_cluster(evidence, inventory.observed)
    else:
        yield (
            "This is what the catalog says. --live adds other repos, ACLs made by hand, suspensions, "
            "an open default, and the topics' sizes and last writes."
        )
    if activity:
        yield f"The log's allowed checks cover {activity.coverage}. {activity.short_period_warning or ''}".strip()
