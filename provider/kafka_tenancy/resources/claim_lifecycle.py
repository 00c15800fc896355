"""A claim changes by replacement: the new copy records what is wanted, and deleting the old one removes the rest."""

import base64
import hashlib
import zlib
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace
from pulumi.dynamic import CheckResult, CreateResult, DiffResult, ReadResult

from kafka_tenancy.claims.refusals import stuck_report
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds import declared_name
from kafka_tenancy.model.claims import FORMAT, ClaimRequest, PriorClaim
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, kind_of, of_kind
from kafka_tenancy.project import preview_channel
from kafka_tenancy.resources import engine
from kafka_tenancy.resources.connected import Connected, Props, is_known

if TYPE_CHECKING:
    from kafka_tenancy.deployment.run import Deployment

_COUNTED = {
    Kind.TENANT: "tenants",
    Kind.TOPIC: "topics",
    Kind.ACL: "ACLs",
    Kind.QUOTA: "quota values",
    Kind.CONNECTOR: "connectors",
}
_from_program: dict[str, ClaimRequest] = {}
"""This run's requests, by their stored text. A refresh calls `diff` too, with an old one and without `check`."""
SUPPLIED_FOR_STORE = "__supplied"
_supplied: dict[str, str] = {}
"""The supplied passwords that go to a secret store, by user. `check` takes them out of the inputs."""


def _packed(request: ClaimRequest) -> str:
    return base64.b64encode(zlib.compress(msgspec.json.encode(request, order="deterministic"))).decode()


def _unpacked(text: str) -> ClaimRequest:
    stored = msgspec.json.decode(zlib.decompress(base64.b64decode(text)))
    if stored["format"] > FORMAT:
        raise TenancyError("This stack's state was written by a newer kafka-tenancy. Upgrade it.")
    return msgspec.convert(stored, ClaimRequest)


def holds_of(request: ClaimRequest) -> str:
    """The one line that a preview shows of a claim. It changes exactly when the claim must be replaced."""
    lasting = replace(request.stored, adopt=frozenset(), consent=frozenset(), connect_urls={})
    digest = hashlib.sha256(msgspec.json.encode(lasting, order="deterministic")).hexdigest()[:16]
    counts = [f"{count} {noun}" for kind, noun in _COUNTED.items() if (count := len(of_kind(request.wanted, kind)))]
    return ", ".join([*counts, f"#{digest}"])


def claim_inputs(request: ClaimRequest) -> Props:
    """Pulumi hides keys that start with two underscores. `check` takes `__run` out, so no state has it."""
    of_this_run = replace(request, wanted={}, adopt=frozenset())
    return {"holds": holds_of(request), "__wish": _packed(request.stored), "__run": _packed(of_this_run)}


def _prior(claim_id: str, state: Props) -> PriorClaim:
    return PriorClaim(
        claim_id,
        _unpacked(state.get("__granted") or state["__wish"]),
        state.get("__origins", {}),
        int(state.get("__revision", 0)),
        {user: int(rotation) for user, rotation in state.get("__rotations", {}).items()},
    )


def _review(deployment: "Deployment", request: ClaimRequest) -> None:
    if preview_channel.is_awaited() and not request.claimant.resource:
        preview_channel.leave(deployment.impact(request))
    else:
        deployment.review(request)


def _withheld(asked: ObjectStates, granted: ObjectStates) -> list[ObjectKey]:
    """A name that stays with another tenant counts too."""
    names = (item for item, state in asked.items() if kind_of(item) is Kind.TENANT or declared_name(item, state))
    lost = (item for item in names if item not in granted or granted[item].tenant != asked[item].tenant)
    return sorted({*lost, *(of_kind(asked, Kind.ACL).keys() - granted.keys())})


class ClaimLifecycle(Connected):
    def check(self, _olds: Props, news: Props) -> CheckResult:
        is_ready, of_this_run = is_known(news), news.pop("__run", None)
        if (supplied := news.pop(SUPPLIED_FOR_STORE, None)) and is_ready:
            _supplied.update(supplied)
        if is_ready and of_this_run and news["__wish"] not in _from_program:
            stored = _unpacked(news["__wish"])
            _from_program[news["__wish"]] = replace(_unpacked(of_this_run), wanted=stored.wanted, adopt=stored.adopt)
        # With a state, the review waits for `diff`, which is told what that state is.
        if is_ready and not _olds:
            with self.deployment() as deployment:
                deployment.resume(request := _from_program[news["__wish"]], None)
                deployment.salt_ahead(request)
                _review(deployment, request)
        return CheckResult(news, [])

    def diff(self, _id: str, _olds: Props, _news: Props) -> DiffResult:
        if is_known(_news) and _news["__wish"] not in _from_program:
            return DiffResult(changes=False)
        with self.deployment(_olds) as deployment:
            prior = _prior(_id, _olds)
            request = _from_program[_news["__wish"]] if is_known(_news) else None
            is_rebuilt = _olds["cluster_id"] != deployment.session.cluster_id
            in_step = deployment.resume(request or prior.request, prior, is_rebuilt)
            if request:
                _review(deployment, request)
                # A connector that has drifted, or whose worker has come up since, is written by a new copy.
                if in_step and (work := deployment.connector_work(request)):
                    in_step = not work.due
            if (
                request
                and in_step
                and _olds["holds"] == _news["holds"]
                and not deployment.progress.stuck(request.claimant.key)
            ):
                deployment.delivery.supplied |= _supplied
                # Only the store shows that a supplied password is new. An old copy can fail the run at its end.
                if not deployment.secrets_due(request, or_unknown=bool(_supplied)):
                    return DiffResult(changes=False)
        return DiffResult(changes=True, replaces=["holds"], delete_before_replace=False)

    def create(self, props: Props) -> CreateResult:
        request = _from_program[props["__wish"]]
        with self.deployment() as deployment:
            deployment.delivery.supplied |= _supplied
            claim = deployment.take(request)
        outputs = props | {
            "cluster_id": deployment.session.cluster_id,
            "__origins": claim.origins,
            "__revision": claim.revision,
            "__rotations": claim.rotations,
        }
        if stuck := deployment.progress.stuck(key := request.claimant.key):
            outputs["__granted"] = _packed(claim.request)
            outputs["withheld"] = _withheld(request.wanted, claim.request.wanted)
        if failures := [each for each in (stuck and stuck_report(stuck), deployment.delivery.failure(key)) if each]:
            # Otherwise the old copy fails the run, after it has made the removals.
            outputs["failure"] = None if deployment.progress.has_old_copy(key) else "\n".join(failures)
        return CreateResult(claim.id, outputs)

    def read(self, id_: str, props: Props) -> ReadResult:
        # The id is never taken from the ledger: an old copy with the current id would remove everything.
        self.has_stale_settings(props)
        return ReadResult(id_, props)

    def delete(self, _id: str, _props: Props) -> None:
        with self.deployment(_props) as deployment:
            deployment.drop(_prior(_id, _props), engine.destroys_everything())
