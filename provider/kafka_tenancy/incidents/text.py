"""What `throttle`, `suspend` and `resume` print."""

import datetime
from collections.abc import Iterator

from kafka_tenancy.explain.limits_text import KEY_NAMES
from kafka_tenancy.incidents.commands import Outcome
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.quantities import format_rate


def outcome_lines(outcome: Outcome, now: datetime.datetime) -> Iterator[str]:
    for override in outcome.started:
        yield override.text(now)
        for item, value in override.objects.items() if override.rates else ():
            entity, key = split_quota(item)
            yield f"  {entity}: {format_rate(float(value))} to {KEY_NAMES[key]} on each broker"
    yield from (f"Ended: {each.key}." for each in outcome.ended)
    yield from () if outcome.started or outcome.ended else ["There was no such override to end."]
    yield from (f"note: {note}" for note in outcome.notes)
    yield from (f"Still in force: {each.text(now)}" for each in outcome.overrides if each not in outcome.started)
