"""The folded file's text, and what `activity` says about it."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from kafka_tenancy.model.activity import Activity

_SHOWN_CUTS = 5


def file_content(activity: Activity) -> bytes:
    """JSON with a line for each use, so that `grep` and `diff` work on it."""
    start = msgspec.json.encode(replace(activity, uses=())).removesuffix(b"]}")
    return b"%s\n%s\n]}\n" % (start, b",\n".join(map(msgspec.json.encode, activity.uses)))


def summary(activity: Activity) -> Iterator[str]:
    allowed, denied = (sum(use.count for use in activity.uses if use.allowed == each) for each in (True, False))
    principals = len({use.principal for use in activity.uses})
    yield f"Lines: {activity.lines:,}, of which {activity.unread:,} could not be read."
    yield f"Checks: {allowed:,} allowed and {denied:,} denied. Principals: {principals:,}."
    yield f"Period: {activity.period or 'none'}."
    if activity.why_blind:
        yield f"warning: Nobody can be shown to be idle: {activity.why_blind}."
    else:
        yield f"Allowed checks were logged from {activity.coverage}."
        if activity.short_period_warning:
            yield f"warning: {activity.short_period_warning}"
    if activity.cuts:
        yield "These uses were damaged or too many to keep, so grants that may cover them are never called unused:"
    for cut in sorted(activity.cuts, key=lambda cut: -cut.count)[:_SHOWN_CUTS]:
        yield f"  {cut.principal!r} {cut.operation} {cut.resource} {cut.prefix + '*'!r}: {cut.count:,}"
    if len(activity.cuts) > _SHOWN_CUTS:
        yield f"  and {len(activity.cuts) - _SHOWN_CUTS:,} more, under `cuts` in the file."
    if activity.denials_cut:
        yield f"Denials that were too many to keep: {activity.denials_cut:,}."
