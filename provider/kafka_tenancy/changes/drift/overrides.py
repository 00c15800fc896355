"""Throttles, suspensions and retired passwords. The other rules see the cluster as it would be without them."""

import datetime
from collections.abc import Iterator

from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.claims.overrides import displaces, survey_values, unbound_principals
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.phrases import some

_GRACE = datetime.timedelta(hours=1)
"""For the scheduled job to end one that has expired."""
_MEND = "Run `kafka-tenancy resume --expired`"


def overrides(context: DriftContext) -> Iterator[Finding]:
    """Unlike the other rules, this takes the survey as it was read, with the overrides in it."""
    current, now = context.plan.context.overrides, datetime.datetime.now(datetime.UTC)
    live = survey_values(context.survey) if current.entries else {}
    wrong = [item for item, value in current.due(current.displaced(live)).items() if live.get(item) != value]
    for override in current.entries.values():
        place, text = context.place_of([override.tenant]), override.text(now)
        if override.ending:
            yield Finding.error(place, "override", f"The `resume` of {override.target} is unfinished. {_MEND}.")
        elif items := [item for item in wrong if displaces(override, item)]:
            yield Finding.error(place, "override", f"{text} But {min(items)} is not as it says. {_MEND} to mend it.")
        elif unbound := unbound_principals(override, context.wanted):
            yield Finding.error(place, "override", f"{text} But it does not bind {some(unbound)}. Run it again.")
        elif override.has_expired(now - _GRACE):
            yield Finding.error(place, "override", f"{text} {_MEND}, and schedule that.")
        else:
            yield Finding.warning(place, "override", text)
    for item, text in current.retired_among(context.wanted).items():
        yield Finding.warning(context.place_of([context.wanted[item].tenant]), "override", text)
    for user in (user for user, entry in current.retired.items() if not entry.is_done):
        yield Finding.error(context.place_of([]), "override", f"The password of {user} is not retired yet. {_MEND}.")
