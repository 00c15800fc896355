"""The result of `kafka-tenancy preview`, put together from Pulumi's steps, the program's findings and the impact."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec

from kafka_tenancy.changes.approvals.approver import Approver
from kafka_tenancy.changes.impact import Impact
from kafka_tenancy.changes.impact.access import AccessChange
from kafka_tenancy.changes.rehearsal.entries import InUse, UseUnknown
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.acls import EVERYONE, Binding
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.msk import IamClients

Status = Literal["refused", "needs-consent", "changes", "no-changes"]


class WorkerOutline(msgspec.Struct, frozen=True):
    """A Connect cluster's user and worker settings, compared to tell whether it must restart."""

    user: str
    settings: dict[str, str]


class Outline(msgspec.Struct, frozen=True, kw_only=True):
    """The findings and Connect workers that the Pulumi program reports to a preview."""

    findings: list[Finding] = []
    workers: dict[str, WorkerOutline] = {}
    iam: IamClients = IamClients()


class PulumiStep(msgspec.Struct, frozen=True, order=True):
    """One step of Pulumi's own preview, such as the update of a resource."""

    operation: str
    type: str
    name: str
    tenant: str | None = None
    """None for a resource that is not the catalog's."""


class Restart(msgspec.Struct, frozen=True):
    """A Connect cluster whose workers must restart after the apply, and why."""

    worker: str
    reasons: list[str]
    """The settings that change, and `password`."""


class Preview(Impact, frozen=True, kw_only=True):
    """One stack's preview, as `--format json` prints it."""

    stack: str
    status: Status
    errors: list[str] = []
    in_use: list[InUse] = []
    use_unknown: list[UseUnknown] = []
    findings: list[Finding] = []
    restarts: list[Restart] = []
    iam_access: list[AccessChange] = []
    """What the catalog now asks of IAM. The apply changes nobody's policy, so none of this is in `access`."""
    other_steps: list[PulumiStep] = []
    """The steps of Pulumi's that no other field accounts for."""
    pulumi: dict[str, int] = {}
    """Pulumi's own count of resources, by operation."""
    approvers: list[Approver] = []
    """For the whole environment, so each of its stacks has the same."""
    unseen: list[str] = []
    """What a preview without Pulumi's state cannot show."""


def with_iam_apart(preview: Preview, iam: IamClients) -> Preview:
    """Moves the access of IAM clients from `access` to `iam_access`. What everyone gets is in both."""
    by_acl = [change for change in preview.access if not iam.has(change.principal, bool(change.tenant))]
    by_iam = [
        each for each in preview.access if iam.has(each.principal, bool(each.tenant) or each.principal == EVERYONE)
    ]
    replace, stakes = msgspec.structs.replace, preview.stakes
    if iam.on_msk and stakes and (lost := stakes.withdrawal):
        named = (each.principal for each in map(Binding.parse, lost.acls))
        with_iam = (each for each in {*named, *lost.tenants} if iam.has(each, bool(lost.tenants.get(each))))
        unlogged = dict.fromkeys((EVERYONE, *with_iam), "IAM clients are not in the authorizer's log")
        stakes = replace(stakes, withdrawal=replace(lost, unlogged=lost.unlogged | unlogged))
    return replace(preview, access=by_acl, iam_access=by_iam, stakes=stakes)


def refused(stack: str, error: TenancyError, findings: Sequence[Finding] = ()) -> Preview:
    errors = list(dict.fromkeys(filter(None, map(str.strip, str(error).splitlines()))))
    return Preview(stack=stack, status="refused", errors=errors, findings=list(findings))


def restarts(running: Mapping[str, Any], outline: Outline, impact: Impact) -> list[Restart]:
    """The workers whose settings or password differ from `running`, which is the stack's output `connect`."""
    found = []
    for name in sorted(running.keys() & outline.workers.keys()):
        before, (user, after) = running[name]["settings"], msgspec.structs.astuple(outline.workers[name])
        keys = sorted(key for key in before | after if before.get(key) != after.get(key))
        if reasons := ["password"] * (user in impact.new_passwords) + keys:
            found.append(Restart(name, reasons))
    return found


def unexplained(steps: list[PulumiStep], impact: Impact) -> list[PulumiStep]:
    told = {each.tenant for rows in (impact.changes, impact.access, impact.rates) for each in rows}
    told.update(owner for change in impact.access for owner in change.owners)
    return sorted(step for step in steps if step.tenant not in told)


def newly_stuck(impact: Impact) -> list[str]:
    """The tenants that this change makes stuck, which refuse it. Older ones do not, so other teams can merge."""
    return list(dict.fromkeys(str(each) for each in impact.stuck if each.is_new))


def status_of(errors: list[str], has_changes: bool, impact: Impact) -> Status:
    if errors or newly_stuck(impact):
        return "refused"
    if not all(consent.given for consent in impact.consents):
        return "needs-consent"
    return "changes" if has_changes else "no-changes"
