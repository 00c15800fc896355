"""Asks a cluster, before anything is written, whether it can do what a change needs. Managed services differ."""

from collections.abc import Callable, Collection, Iterator

from kafka_tenancy.claims import lockout
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster import msk_checks
from kafka_tenancy.cluster.kind_calls import CALLS
from kafka_tenancy.cluster.objects import Snapshot
from kafka_tenancy.cluster.preflight import acls, service
from kafka_tenancy.cluster.preflight.pending import PendingChange
from kafka_tenancy.cluster.preflight.settings import SettingChecks
from kafka_tenancy.cluster.preflight.topics import TopicChecks
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import Moves
from kafka_tenancy.model.objects import ObjectStates, of_kind


class Preflight:
    """Runs the checks in order. They look only at new or changed objects, so an unchanged stack costs no call."""

    def __init__(self, session: Session, held: ObjectStates, wanted: ObjectStates) -> None:
        self._change = PendingChange(session, held, wanted)

    def service_refusals(self) -> Iterator[Refusal]:
        return service.unsupported_objects(self._change)

    def refusals(self, live_bindings: Callable[[], Collection[Binding]]) -> Iterator[Refusal]:
        change = self._change
        yield from service.missing_calls(change)
        yield from service.unknown_listeners(change)
        yield from acls.unworkable(change)
        yield from acls.lockouts(change, live_bindings)
        for kind, calls in CALLS.items():
            if calls.refusals and (held := of_kind(change.held, kind)) != (wanted := of_kind(change.wanted, kind)):
                yield from calls.refusals(change.session, held, wanted)
        yield from service.credentials_too_early(change)

    def topic_refusals(self, live: ObjectStates, brokers: int, moves: Callable[[], Moves | None]) -> Iterator[Refusal]:
        checks = TopicChecks(self._change)
        yield from checks.partitions_and_replicas(live, brokers, moves)
        yield from SettingChecks(self._change, live).refusals()
        yield from checks.deletions()

    def warnings(self, added: Collection[Binding], live: ObjectStates, snapshot: Snapshot) -> Iterator[str]:
        """`added` are the bindings that the cluster lacks, and `live` has the wanted topics that exist."""
        change = self._change
        yield from lockout.own_password(change.held, change.wanted, change.session.connection.user)
        yield from msk_checks.warnings(change.session, change.held, change.wanted)
        yield from acls.first_acls(change, added, live, snapshot)
        yield from service.quota_plugin(change)
        yield from service.policies(change, live)
        yield from SettingChecks(change, live).warnings()
        yield from TopicChecks(change).too_few_replicas(live)
        yield from acls.lower_case_subjects(change)
