"""What the cluster would not show, and what Strimzi's operators have done to the catalog's objects."""

from collections.abc import Iterator

from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.kinds.acl import binding_of
from kafka_tenancy.kinds.definition import Drift
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.objects import Kind, kind_of, of_kind, split_pair
from kafka_tenancy.model.phrases import counted
from kafka_tenancy.model.quotas import DEFAULT, Entity
from kafka_tenancy.model.services import (
    QUOTA_CALLBACK,
    STRIMZI_QUOTAS,
    STRIMZI_QUOTAS_ADVICE,
    named_or_detected_service,
)
from kafka_tenancy.plan import strimzi
from kafka_tenancy.plan.desired import Plan


def unseen(context: DriftContext) -> Iterator[Finding]:
    place = context.plan.environment.place("cluster")
    for kind, message in context.survey.unseen.items():
        if wanted := of_kind(context.wanted, kind):
            count = counted(len(wanted), "such object")
            yield Finding.error(
                place, "unchecked", f"{message} The catalog has {count}. Set `service`, or remove them."
            )
        else:
            yield Finding.warning(place, "unchecked", message)


def quota_plug_in(context: DriftContext) -> Iterator[Finding]:
    is_on = any(each.get(QUOTA_CALLBACK) == STRIMZI_QUOTAS for each in context.survey.brokers.values())
    if is_on and of_kind(context.wanted, Kind.QUOTA):
        yield Finding.error(context.plan.environment.place("cluster"), "foreign-quota", STRIMZI_QUOTAS_ADVICE)


def _is_of_user(drift: Drift) -> bool:
    """Whether the User Operator manages such an object. It leaves SHA-256, and quotas with a client id."""
    match kind_of(drift.item):
        case Kind.ACL:
            return binding_of(drift.item).principal.startswith("User:")
        case Kind.CREDENTIAL:
            return split_pair(drift.item)[1] == "SCRAM-SHA-512"
        case Kind.QUOTA:
            user, client_id, _ = split_quota(drift.item)[0]
            return isinstance(user, str) and client_id is None
    return False


def suspect(plan: Plan, drift: Drift) -> str:
    """A sentence on the operator that undoes such an object, if one does. Kafka does not record who it was."""
    if (
        not drift.is_applied
        or named_or_detected_service(plan.context.connection or plan.environment.cluster).name != "strimzi"
    ):
        return ""
    kind = kind_of(drift.item)
    if kind is Kind.QUOTA and split_quota(drift.item)[0] == Entity(user=DEFAULT):
        quotas = strimzi.default_user_quotas(plan)
        return f" Strimzi's Cluster Operator does this: first set Kafka.spec.kafka.quotas to '{quotas}'."
    if _is_of_user(drift):
        return (
            f" Strimzi's User Operator does this: first set its {strimzi.IGNORED_USERS} to "
            f"'{strimzi.ignored_users_pattern(plan)}', or if this user has a KafkaUser, put the same there."
        )
    if kind in (Kind.TOPIC, Kind.SETTING):
        return " Strimzi's Topic Operator does this if a KafkaTopic names the topic: first unmanage that one."
    return ""


RULES = (unseen, quota_plug_in)
