"""Asks each source who uses what a preview takes away. Both kinds of preview end here."""

from collections.abc import Callable
from datetime import UTC, datetime

import msgspec

from kafka_tenancy.changes.preview import Preview
from kafka_tenancy.changes.rehearsal.entries import Entries, InUse, UseUnknown
from kafka_tenancy.changes.rehearsal.from_activity import ActivityEvidence
from kafka_tenancy.changes.rehearsal.from_cluster import ClusterEvidence
from kafka_tenancy.changes.rehearsal.losses import Losses
from kafka_tenancy.changes.rehearsal.quotas import unmeasured
from kafka_tenancy.changes.rehearsal.stakes import QuotaSides, Stakes
from kafka_tenancy.changes.rehearsal.withdrawal import Withdrawal
from kafka_tenancy.model.activity import Activity
from kafka_tenancy.model.phrases import some

QuotaSource = Callable[[Preview, QuotaSides], Entries]
"""Lists the clients that a lower quota or the slow lane hits, each as in use or as unknown."""


def _of_withdrawal(withdrawal: Withdrawal, activity: Activity | None) -> Entries:
    """A loss is in neither list only if a source that would have shown its use shows none."""
    losses, entries = Losses(withdrawal), Entries([], [])
    cluster = ClusterEvidence(losses)
    log = ActivityEvidence(losses, activity, datetime.now(UTC)) if activity else None
    logged = log.seen if log else {}
    for loss in {*losses.possible, *cluster.seen, *logged}:
        operations = losses.possible.get(loss) or {use.operation for use in logged.get(loss, ())} or {"read"}
        start = (loss.principal, withdrawal.tenants.get(loss.principal, ""), loss.told(operations))
        if loss in cluster.seen:
            entries.in_use.append(InUse(*start, "cluster", some(sorted(cluster.seen[loss]), 3)))
        if log and loss in logged:
            entries.in_use.append(InUse(*start, "activity", log.told(loss)))
        elif loss not in cluster.seen:
            doubts = [cluster.doubt(loss, operations)]
            doubts += [log.doubt(loss, operations, cluster.shared.get(loss, ()))] if log else []
            if all(doubts):
                entries.use_unknown.append(UseUnknown(*start, "; ".join(map(str, doubts))))
    return entries


def rehearsed(preview: Preview, of_quotas: QuotaSource | None = None, activity: Activity | None = None) -> Preview:
    """The preview with `in_use` and `use_unknown`, and without its stakes."""
    stakes = preview.stakes or Stakes()
    found = [Entries([], stakes.limits)]
    if stakes.withdrawal:
        found.append(_of_withdrawal(stakes.withdrawal, activity))
    if stakes.quotas:
        found.append((of_quotas or unmeasured)(preview, stakes.quotas))
    return msgspec.structs.replace(
        preview,
        stakes=msgspec.UNSET,
        in_use=sorted({entry for each in found for entry in each.in_use}),
        use_unknown=sorted({entry for each in found for entry in each.use_unknown}),
    )
