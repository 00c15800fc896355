"""The reads, checks and writes that `claims` needs of a cluster, on real brokers."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, suppress

from kafka_tenancy.changes.comparison import Comparison
from kafka_tenancy.claims.overrides import escapes
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.claims.unsupported import lacks
from kafka_tenancy.cluster import objects, overrides, topics
from kafka_tenancy.cluster.connection import freshness
from kafka_tenancy.cluster.failures import ClusterError, NoAuthorizerError, TransientError
from kafka_tenancy.cluster.ledger import OVERRIDE, Ledger
from kafka_tenancy.cluster.objects import LISTED_BY
from kafka_tenancy.cluster.overrides import LiftedSnapshot
from kafka_tenancy.cluster.preflight import Preflight, zookeeper
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.kinds.acl import bindings_in
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, of_kind
from kafka_tenancy.model.overrides import Override
from kafka_tenancy.model.services import service_of


class LiveCluster:
    """Implements `claims.interfaces.Cluster`."""

    def __init__(self, session: Session, ledger: Ledger) -> None:
        self._session, self._ledger = session, ledger
        self.snapshot = LiftedSnapshot(session, ledger)
        self.password_salt = [*session.connection.former_cluster_ids, session.cluster_id][0]
        self.user = session.connection.user
        self.password_seed = session.connection.password_seed

    def _brokers(self) -> int:
        # A broker that is down still takes replicas, and before Kafka 4.0 only the ledger's replicas show it.
        return max(self._session.registered_brokers(), self._ledger.replicas)

    def topic_names(self) -> set[str]:
        return topics.names(self._session)

    def existing_topics(self, names: Collection[str]) -> set[str]:
        return set(topics.describe(self._session, names))

    def _is_absent(self, kind: Kind) -> bool:
        service = service_of(self._session.connection)
        if kind is Kind.CREDENTIAL and service.logins == "secrets-manager":
            return False
        return lacks(service, kind) or (kind in LISTED_BY and not self._session.wire.offers(LISTED_BY[kind][1]))

    def listing(self, kind: Kind) -> ObjectStates:
        """Empty where the cluster has no such objects at all."""
        if self._is_absent(kind):
            return {}
        try:
            return self.snapshot.listing(kind)
        except NoAuthorizerError:
            return {}

    def prefetch(self, states: ObjectStates) -> None:
        # One topic that is denied must not stop the others, which are then read by name.
        with suppress(ClusterError):
            self.snapshot.prefetch(states)

    def live(self, states: ObjectStates) -> ObjectStates:
        # The preflight says what to do about a call that is not offered.
        unlisted = of_kind(states, *(kind for kind in Kind if of_kind(states, kind) and self._is_absent(kind)))
        return self.snapshot.live({item: state for item, state in states.items() if item not in unlisted})

    def drifted(self, states: ObjectStates) -> list[ObjectKey]:
        return Comparison(states, states, self.snapshot.live(states)).drifted

    def missing(self, states: ObjectStates) -> list[ObjectKey]:
        return objects.missing(self._session, states, LiftedSnapshot(self._session, self._ledger))

    def refusals(self, claim: str, held: ObjectStates, wanted: ObjectStates, live: ObjectStates) -> list[Refusal]:
        preflight = Preflight(self._session, held, wanted)
        if unsupported := list(preflight.service_refusals()):
            # The other checks may need the very calls that the service lacks.
            return unsupported
        of_topics = preflight.topic_refusals(live, self._brokers(), lambda: self._ledger.moves().get(claim))
        found = [*preflight.refusals(lambda: bindings_in(self.listing(Kind.ACL))), *of_topics]
        if arriving := {item: state for item, state in of_kind(wanted, Kind.PRINCIPAL).items() if item not in held}:
            found += escapes(self._ledger.entries(OVERRIDE, Override).values(), arriving)
        refused = {each.item for each in found}
        return found + [
            each for each in zookeeper.refusals(self._session, held, wanted, live) if each.item not in refused
        ]

    def warnings(
        self, held: ObjectStates, wanted: ObjectStates, live: ObjectStates, added: Collection[Binding]
    ) -> list[str]:
        return list(Preflight(self._session, held, wanted).warnings(added, live, self.snapshot))

    def write(self, states: ObjectStates, passwords: Mapping[ObjectKey, str]) -> str | None:
        try:
            overrides.write(self._session, self._ledger, states, passwords)
        except TransientError:
            raise
        except ClusterError as error:
            return str(error)
        return None

    def deferred_checks(self) -> AbstractContextManager[list[Callable[[], None]]]:
        return freshness.deferred_checks()

    def remove(self, states: ObjectStates) -> None:
        overrides.remove(self._session, self._ledger, states)
