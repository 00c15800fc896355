"""What the service, the brokers' release or their plug-ins would refuse or ignore."""

import re
from collections.abc import Iterator

from kafka.protocol import admin

from kafka_tenancy.claims import unsupported
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster.preflight.pending import PendingChange
from kafka_tenancy.kinds import WITH_VALUE
from kafka_tenancy.model.objects import Kind, ObjectStates, names_of_kind, object_key, of_kind
from kafka_tenancy.model.quotas import broker_limit_key
from kafka_tenancy.model.releases import SCRAM_LEVEL
from kafka_tenancy.model.services import APACHE, QUOTA_CALLBACK, STRIMZI_QUOTAS, STRIMZI_QUOTAS_ADVICE

_CALLS = {
    Kind.QUOTA: (
        (admin.DescribeClientQuotasRequest, admin.AlterClientQuotasRequest),
        "Set `quotas: false` under `cluster`, and set quotas in the service itself",
    ),
    Kind.ACL: (
        (admin.DescribeAclsRequest, admin.CreateAclsRequest, admin.DeleteAclsRequest),
        "Set `authorizer: false` under `cluster` to go without ACLs",
    ),
    Kind.CREDENTIAL: (
        (admin.DescribeUserScramCredentialsRequest, admin.AlterUserScramCredentialsRequest),
        "Set `password: {managed: false}` on its application, and create the user in the service itself",
    ),
}
_CREATE_POLICY, _ALTER_POLICY = "create.topic.policy.class.name", "alter.config.policy.class.name"
_CONFIGS = [kind for kind in WITH_VALUE if kind is not Kind.QUOTA]
"""The kinds that are written with IncrementalAlterConfigs."""


def unsupported_objects(change: PendingChange) -> Iterator[Refusal]:
    """Asks the service's table, so that resources which are used alone get what `check` gives a catalog."""
    for item, state in () if change.service is APACHE else change.changing.items():
        if problem := unsupported.problem(change.service, item, state):
            yield change.refusal(item, f"{item}: {problem}", whole_tenant=True)
    has_quotas = change.service.name == "strimzi" and of_kind(change.changing, Kind.QUOTA)
    if has_quotas and change.traits.settings.get(QUOTA_CALLBACK) == STRIMZI_QUOTAS:
        yield Refusal(STRIMZI_QUOTAS_ADVICE)


def missing_calls(change: PendingChange) -> Iterator[Refusal]:
    for kind, (requests, way_out) in _CALLS.items():
        if kind is Kind.CREDENTIAL and change.service.logins == "secrets-manager":
            continue
        if (items := of_kind(change.changing, kind)) and (calls := change.lacking(requests)):
            yield Refusal(f"This cluster does not offer {calls}, which {min(items)} needs. {way_out}.")


def credentials_too_early(change: PendingChange) -> Iterator[Refusal]:
    for item in of_kind(change.changing, Kind.CREDENTIAL):
        if (change.traits.metadata_level or SCRAM_LEVEL) < SCRAM_LEVEL:
            yield change.refusal(item, f"The controller would refuse {item} until metadata.version is 3.5. Raise it.")


def unknown_listeners(change: PendingChange) -> Iterator[Refusal]:
    """Kafka stores a limit for any listener name at all."""
    keys = set(names_of_kind(change.changing, Kind.BROKER_LIMIT)) - {broker_limit_key()}
    if keys and (listeners := re.findall(r"([^,\s]+)://", change.traits.settings.get("listeners") or "")):
        for key in sorted(keys - set(map(broker_limit_key, listeners))):
            yield change.refusal(
                object_key(Kind.BROKER_LIMIT, key),
                f"The brokers would accept {key} and ignore it, since they have no such listener. "
                f"Under `connections.listeners`, use one of: {', '.join(listeners)}.",
            )


def quota_plugin(change: PendingChange) -> Iterator[str]:
    if of_kind(change.changing, Kind.QUOTA) and (plugin := change.traits.settings.get(QUOTA_CALLBACK)):
        yield (
            f"The brokers set {QUOTA_CALLBACK} to {plugin}, which decides every limit and may ignore the quotas "
            "written here. Check that it applies Kafka's own quotas."
        )


def policies(change: PendingChange, live: ObjectStates) -> Iterator[str]:
    creates = of_kind(change.wanted, Kind.TOPIC).keys() - live.keys()
    removed = {item: state for item, state in change.held.items() if item not in change.wanted}
    alters = of_kind(change.changing | removed, *_CONFIGS)
    for key, items in ((_CREATE_POLICY, creates), (_ALTER_POLICY, alters)):
        if items and (plugin := change.traits.settings.get(key)):
            more = f" and {len(items) - 1} more" * (len(items) > 1)
            yield (
                f"The brokers set {key} to {plugin}, which may refuse {min(items)}{more}. "
                "A preview cannot ask it, so check this change against its rules."
            )
