"""Sorts the buckets that a change tightens: throttled, in doubt, or with room to spare."""

import math
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from kafka_tenancy.changes.rehearsal.entries import Entries, InUse, UseUnknown
from kafka_tenancy.costs.forecast.backlog import Spell, merged, spells
from kafka_tenancy.costs.forecast.buckets import Bucket, Flow, QuotaChange
from kafka_tenancy.costs.forecast.meters import Meters
from kafka_tenancy.costs.metrics.errors import PrometheusError
from kafka_tenancy.costs.metrics.names import MetricClient
from kafka_tenancy.model.acls import EVERYONE
from kafka_tenancy.model.dates import moment_text
from kafka_tenancy.model.phrases import counted, some
from kafka_tenancy.model.quotas import ANY_OTHER, REQUEST, Entity, key_word, limit_text

_NEAR = 0.8
"""Scrapes miss some peaks, so one above this share of the limit does not clear a bucket."""
_HELD_BACK = "was throttled already, so its demand is higher than was measured"


def _amount(key: str, value: float) -> str:
    return limit_text(key, value if value == math.inf else float(f"{value:.3g}")) + "%" * (key == REQUEST)


def _length(seconds: float) -> str:
    if seconds < 120:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _clients(tags: MetricClient) -> str:
    return str(Entity(*(None if name in ("", ANY_OTHER) else name for name in tags)))


def _names(meters: Collection[MetricClient]) -> str:
    return some(sorted(_clients(meter) or "a client with no id" for meter in meters), 3)


def subject(change: QuotaChange, bucket: Bucket, old_limits: Collection[float]) -> tuple[str, str, str]:
    """The principal, its tenant and what it loses."""
    user, key, clients = bucket.tags.user, change.key, _clients(bucket.tags)
    principal = f"User:{user}" if user not in ("", ANY_OTHER) else clients or EVERYONE
    was, now = (limit_text(key, each) for each in (max(old_limits), bucket.limit))
    loss = f"goes from {was} to {now}" if max(old_limits) > bucket.limit else f"is {now}, and shared with more clients"
    where = f"as {clients}" if clients else "where no quota names it"
    return principal, change.tenant_of(bucket.tags), f"quota on each broker, {where}: {key_word(key)} {loss}"


class Replay(NamedTuple):
    peak: float
    spells: list[Spell]

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.spells)


def replay(meters: Meters, clients: Collection[MetricClient], limit: float) -> Replay:
    brokers = meters.by_broker(clients)
    peak = max((rate for rates in brokers for rate in rates.values()), default=0)
    return Replay(peak, merged(spell for rates in brokers for spell in spells(rates, limit)))


class Forecast:
    """The forecast for one quota key. Peaks are cheap and settle most buckets; only the rest have samples read."""

    def __init__(self, change: QuotaChange, meters: Meters) -> None:
        self._change, self._meters, self._asked = change, meters, change.meters()
        self._peaks = meters.peaks(self._asked)
        self._throttled = meters.throttled(self._asked) if self._peaks else set()
        self._flows: dict[Bucket, list[Flow]] = defaultdict(list)
        for meter in self._peaks:
            meters.source.seconds_left()
            for flow in change.flows(meter):
                if flow.move.after:
                    self._flows[flow.move.after].append(flow)

    def entries(self, gap: str | None) -> Entries:
        """`gap` says why the week is not whole. Throttling that was seen counts all the same."""
        try:
            gap = gap or self._meters.gap(self._asked)
        except PrometheusError as error:
            gap = error.brief
        entries, doubted = Entries([], []), dict(self._change.tightened) if gap else {}
        # The fullest first, since time may run out.
        for bucket in sorted(self._flows, key=lambda each: (-self._most(each) / each.limit, each)):
            if not (old := {flow.move.old_limit for flow in self._flows[bucket] if flow.move.is_tighter}):
                continue
            evidence, doubt = self._judge(bucket)
            if evidence:
                evidence += f"; {gap}" * bool(gap)
                entries.in_use.append(InUse(*subject(self._change, bucket, old), "prometheus", evidence))
            elif doubt:
                entries.use_unknown.append(UseUnknown(*subject(self._change, bucket, old), doubt))
            if evidence or doubt:
                doubted.pop(bucket, None)
        entries.use_unknown.extend(UseUnknown(*subject(self._change, *each), str(gap)) for each in doubted.items())
        return entries

    def _most(self, bucket: Bucket) -> float:
        return sum(self._peaks[meter] for meter in {flow.meter for flow in self._flows[bucket]})

    def _judge(self, bucket: Bucket) -> tuple[str | None, str | None]:
        """The evidence of throttling, or else the reason for doubt. Neither if the bucket has room."""
        flows, limit, key = self._flows[bucket], bucket.limit, self._change.key
        possible, certain = {flow.meter for flow in flows}, {flow.meter for flow in flows if flow.is_certain}
        # Not every exporter has the delay, and a reading at the old limit says the same.
        held = {flow.meter for flow in flows if self._peaks[flow.meter] >= flow.move.old_limit}
        held |= possible & self._throttled
        most, least = self._most(bucket), max((self._peaks[meter] for meter in certain), default=0)
        try:
            if sum(self._peaks[meter] for meter in certain) > limit:
                found = replay(self._meters, certain, limit)
                if found.spells:
                    return self._evidence(found, bool(held & certain), possible != certain), None
            if most > _NEAR * limit and len(possible) > 1:
                most = replay(self._meters, possible, limit).peak
        except PrometheusError as error:
            if least <= limit:
                return None, error.brief
            peak = _amount(key, least)
            return f"would have been throttled last week, at a peak of {peak}. How long is unknown: {error.brief}", None
        peak = f"peaked at {_amount(key, most)} on one broker"
        if most > _NEAR * limit and possible != certain:
            names = _names(possible - certain)
            return None, f"brokers do not tell how much of the traffic of {names} is in this bucket. All of it {peak}"
        if most > _NEAR * limit:
            return None, f"it {peak}, which is too near the limit for scrapes to tell"
        return None, f"{_names(held)} {_HELD_BACK}" if held else None

    def _evidence(self, found: Replay, was_held: bool, may_be_more: bool) -> str:
        now = self._meters.readings.period.end.timestamp()
        past = Replay(found.peak, [(start, min(end, now)) for start, end in found.spells])
        start, end = max(past.spells, key=lambda spell: spell[1] - spell[0])
        return (
            f"would have been throttled for {'at least' if was_held or may_be_more else 'about'} "
            f"{_length(past.seconds)} last week, in {counted(len(past.spells), 'spell')}, the longest "
            f"{_length(end - start)} from {moment_text(datetime.fromtimestamp(start, UTC))}; "
            f"peak {_amount(self._change.key, found.peak)} on one broker"
            + f"; it {_HELD_BACK}" * was_held
            + "; its backlog would still be there" * (found.spells[-1][1] > now)
        )
