"""The one lifecycle of the five resources. They add and alter; only their claim removes."""

import threading
import uuid
from typing import TYPE_CHECKING, Generic, TypeVar

import msgspec
from pulumi.dynamic import CheckResult, CreateResult, DiffResult, ReadResult, UpdateResult

from kafka_tenancy.changes.comparison import Comparison
from kafka_tenancy.claims.specs import AclSpec, NamespaceSpec, QuotaSpec, Spec, WorkerSpec
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.resources.connected import Connected, Props, is_known
from kafka_tenancy.resources.engine import claim_is_left_out

if TYPE_CHECKING:
    from kafka_tenancy.deployment.run import Deployment

S = TypeVar("S", bound=Spec)
CLAIM_KEY = "__claim"
SUPPLIED = "supplied_passwords"
URL = "url"
"""An input of a ConnectWorkerClientId that is used alone."""
_STUCK = "stuck"
_UNREAD = "__unread"
_checked = threading.Event()
"""Set once the program has begun to register resources. Before that, `diff` is called by a refresh."""


class Lifecycle(Connected, Generic[S]):
    spec_type: type[S]

    def spec(self, props: Props) -> S:
        # Not strict, because Pulumi hands every number over as a float.
        return msgspec.convert(props, self.spec_type, strict=False)

    def write(self, deployment: "Deployment", news: Props, olds: Props) -> Props:
        """Write what the claim has not written for this resource. Returns any further outputs."""
        deployment.apply(news[CLAIM_KEY], self.spec(news).states())
        return {}

    def _compared(self, deployment: "Deployment", props: Props) -> Comparison:
        states = self.spec(props).states()
        return Comparison(states, states, deployment.live(props[CLAIM_KEY], states))

    def differs(self, deployment: "Deployment", olds: Props, news: Props) -> bool:
        spec, key = self.spec(news), news[CLAIM_KEY]
        if self.spec(olds) != spec or _STUCK in olds or olds["cluster_id"] != deployment.session.cluster_id:
            return True
        if deployment.progress.has_unwritten(key, spec.states()):
            return True
        return (deployment.progress.was_interrupted(key) or _UNREAD in olds) and bool(
            self._compared(deployment, news).drifted
        )

    def check(self, _olds: Props, news: Props) -> CheckResult:
        _checked.set()
        return CheckResult(news, [])

    def diff(self, _id: str, _olds: Props, _news: Props) -> DiffResult:
        if not _checked.is_set():
            return DiffResult(changes=self.spec(_olds) != self.spec(_news))
        with self.deployment(_olds) as deployment:
            return DiffResult(changes=not is_known(_news) or self.differs(deployment, _olds, _news))

    def create(self, props: Props) -> CreateResult:
        outputs = self._apply(props, {})
        with self.deployment() as deployment:
            deployment.resource_created(props[CLAIM_KEY])
        return CreateResult(uuid.uuid4().hex, outputs)

    def update(self, _id: str, _olds: Props, _news: Props) -> UpdateResult:
        return UpdateResult(self._apply(_news, _olds))

    def _apply(self, news: Props, olds: Props) -> Props:
        spec, key = self.spec(news), news[CLAIM_KEY]
        states = spec.states()
        with self.deployment(olds) as deployment:
            record = deployment.claimed(key, states)
            outputs = news | self.write(deployment, news, olds) | {"cluster_id": deployment.session.cluster_id}
        if not deployment.progress.unapplied(key, states):
            return outputs
        # The state shows what is in force, so the next preview shows the change that is still to be made.
        outputs |= msgspec.to_builtins(spec.observed(record.wanted))
        return outputs | {_STUCK: True}

    def read(self, id_: str, props: Props) -> ReadResult:
        if self.has_stale_settings(props):
            return ReadResult(id_, props | {_UNREAD: True})
        props.pop(_UNREAD, None)
        with self.deployment(props) as deployment:
            comparison = self._compared(deployment, props)
        if not comparison.drifted:
            return ReadResult(id_, props)
        # As inputs too, so that a preview shows the live value beside the declared one.
        inputs = msgspec.to_builtins(self.spec(props).observed(comparison.observed))
        inputs |= {key: props[key] for key in (CLAIM_KEY, SUPPLIED) if key in props}
        return ReadResult(id_, props | inputs, inputs)

    def delete(self, _id: str, _props: Props) -> None:
        with self.deployment(_props):
            if claim_is_left_out():
                raise TenancyError(
                    "Only its claim removes a resource's objects, and --target leaves the claim out. "
                    "Target the Claim resource with --target-dependents, or run without --target."
                )


class AclLifecycle(Lifecycle[AclSpec]):
    spec_type = AclSpec


class QuotaLifecycle(Lifecycle[QuotaSpec]):
    spec_type = QuotaSpec


class NamespaceLifecycle(Lifecycle[NamespaceSpec]):
    spec_type = NamespaceSpec

    def write(self, deployment: "Deployment", news: Props, olds: Props) -> Props:
        spec = self.spec(news)
        deployment.apply(news[CLAIM_KEY], spec.states())
        deployment.reassign(news[CLAIM_KEY], spec.states(), spec.reassignment_rate)
        return {}


class WorkerLifecycle(Lifecycle[WorkerSpec]):
    """A worker writes nothing itself: the ledger holds its group id, and its claim writes its connectors."""

    spec_type = WorkerSpec

    def differs(self, deployment: "Deployment", olds: Props, news: Props) -> bool:
        return olds.get(URL) != news.get(URL) or super().differs(deployment, olds, news)

    def delete(self, _id: str, _props: Props) -> None:
        super().delete(_id, _props)
        # Pulumi deletes the claims together, and by then the workers may have lost the ACLs that a deletion takes.
        if url := _props.get(URL):
            with self.deployment(_props) as deployment:
                deployment.delete_connectors(_props[CLAIM_KEY], {url: self.spec(_props).tenant})
