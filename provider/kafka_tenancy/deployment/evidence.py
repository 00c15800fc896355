"""Gathers the cluster's evidence for a preview. A change that takes nothing away costs no call."""

from contextlib import suppress

from msgspec.structs import replace

from kafka_tenancy.changes.impact import Impact
from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.changes.rehearsal.losses import Losses
from kafka_tenancy.changes.rehearsal.stakes import Stakes
from kafka_tenancy.changes.rehearsal.withdrawal import Withdrawal, known_principals, withdrawal_of
from kafka_tenancy.claims.overrides import Overrides
from kafka_tenancy.cluster import survey, use
from kafka_tenancy.cluster.failures import ClusterError
from kafka_tenancy.cluster.live import LiveCluster
from kafka_tenancy.cluster.openness import has_open_setting
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.objects import Kind, names_of_kind
from kafka_tenancy.model.survey import ALLOW_EVERYONE, Survey


def _is_shown_closed(session: Session, acls: list[str]) -> bool:
    with suppress(ClusterError):
        suspect = Survey({session.reads.broker(): {ALLOW_EVERYONE: None}}, acls=frozenset(map(Binding.parse, acls)))
        return not survey.open_brokers(session, suspect)
    return False


def _withdrawal(session: Session, cluster: LiveCluster, projected: ProjectedState) -> Withdrawal | None:
    found = withdrawal_of(projected)
    may_be_open = False
    if found.added or found.topics:
        with suppress(ClusterError):
            may_be_open = has_open_setting(session)
    if not (found.narrows or may_be_open):
        return None
    acls = names_of_kind(projected.before, Kind.ACL)
    # The ACLs are listed already, unless this stack has none. Its login may then not be allowed to.
    with suppress(ClusterError):
        acls = names_of_kind(cluster.listing(Kind.ACL), Kind.ACL)
    found = replace(found, acls=acls, may_be_open=may_be_open, tenants=known_principals(projected))
    if may_be_open and Losses(found).possible and _is_shown_closed(session, acls):
        found = replace(found, may_be_open=False)
    if not (losses := Losses(found)).possible:
        return None
    groups, topics = use.of_groups(session, losses.may_involve), use.of_topics(session, losses.topics)
    return replace(found, groups_use=groups, topics_use=topics)


def with_evidence(
    impact: Impact, session: Session, cluster: LiveCluster, projected: ProjectedState, current: Overrides
) -> Impact:
    if withdrawal := _withdrawal(session, cluster, projected):
        suspended = (f"User:{user}" for each in current.in_force if each.action == "suspend" for user in each.users)
        reason = "it is suspended, so its silence says nothing"
        withdrawal = replace(withdrawal, unlogged=dict.fromkeys(suspended, reason))
    return replace(impact, stakes=replace(impact.stakes or Stakes(), withdrawal=withdrawal))
