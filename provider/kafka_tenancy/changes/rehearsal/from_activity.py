"""Evidence from the authorizer's log: which principal did what, and would now be denied."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta

from kafka_tenancy.changes.rehearsal.losses import AccessCheck, Loss, Losses, one_topic
from kafka_tenancy.model.activity import Activity, LoggedUse
from kafka_tenancy.model.dates import moment_text
from kafka_tenancy.model.phrases import counted, some

_OLDEST = timedelta(days=7)


class ActivityEvidence:
    def __init__(self, losses: Losses, activity: Activity, now: datetime) -> None:
        self._losses, self._activity, self._now = losses, activity, now
        self.seen: dict[Loss, list[LoggedUse]] = defaultdict(list)
        logins = losses.withdrawal.logins
        for use in activity.uses:
            if use.allowed or use.principal in logins:
                for loss in losses.hitting(AccessCheck(use.principal, use.operation, use.resource, use.name, use.host)):
                    # A denied check shows only that the login works.
                    if use.allowed or not loss.scope:
                        self.seen[loss].append(use)

    def told(self, loss: Loss) -> str:
        uses = self.seen[loss]
        names = "" if one_topic(loss) else f" on {some(sorted({each.name for each in uses}), 3)}"
        operations = ", ".join(sorted({each.operation.replace("_", " ") for each in uses}))
        return (
            f"{counted(sum(each.count for each in uses), 'check')} of {operations}{names}, "
            f"from {some(sorted({each.host for each in uses}), 3)}, "
            f"the last at {moment_text(max(each.last for each in uses))}"
        )

    def _has(self, operation: str, resource: str, name: str) -> bool:
        return any(use.operation == operation for use in self._activity.allowed_on(resource, name))

    def _contradiction(self, loss: Loss, operations: set[str], groups: Collection[str]) -> str | None:
        """Use that the cluster shows and the log lacks: it began later, or a broker's log was left out."""
        if missing := sorted(name for name in groups if not self._has("read", "group", name)):
            return f"the log has no read of group {some(missing)}"
        topic = one_topic(loss) or ""
        use = self._losses.withdrawal.topics_use.topics.get(topic)
        is_written = "write" in operations and use and use.newest and use.newest > self._activity.watched[0].first
        return "the log has nobody's write to it" if is_written and not self._has("write", "topic", topic) else None

    def doubt(self, loss: Loss, operations: set[str], groups: Collection[str]) -> str | None:
        """Why the log's silence does not show this to be unused, if so. `groups` are in use, and may be its own."""
        activity = self._activity
        if reason := activity.why_blind or self._losses.withdrawal.unlogged.get(loss.principal):
            return reason
        if activity.short_period_warning:
            return f"the log has none of it, but covers less than a week ({activity.coverage})"
        if self._now - (end := activity.watched[-1].last) > _OLDEST:
            return f"the log ends on {end:%Y-%m-%d}, over {_OLDEST.days} days ago"
        if reason := self._contradiction(loss, operations, groups):
            return reason
        if loss.scope:
            return activity.doubt(loss.scope)
        verdict = activity.login_verdict(loss.principal)
        return {"used": "the log shows it at work", "unknown": "the log lacks checks that may be its own"}.get(verdict)
