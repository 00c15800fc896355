"""Storage as the bytes that are on the brokers' disks, each charged to its topic's owner or last owner."""

import datetime
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kafka_tenancy.claims.holders import RetainedTopic, retained_topics
from kafka_tenancy.costs.chargeback.history import (
    UNASSIGNED,
    Amounts,
    Payer,
    PayerReservation,
    Stretch,
    Timeline,
    day_of,
)
from kafka_tenancy.costs.chargeback.topics import topics_in
from kafka_tenancy.costs.periods import ALWAYS, DAY, BillingPeriod
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.objects import Kind, name_of, of_kind
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.sizes import format_size
from kafka_tenancy.model.topics import RESERVED_TOPICS, Topic
from kafka_tenancy.plan.storage import DEFAULT_RETENTION_SECONDS, tiered_size

ByTopic = Mapping[Payer, Mapping[str, int]]


class ByteDays(NamedTuple):
    """Each payer's byte-days in each topic."""

    local: ByTopic
    retained_tiered: ByTopic


class _Owner(NamedTuple):
    tenant: str
    cost_center: str | None = None
    """The cost center that left the topic behind, if it is retained."""
    since: datetime.date = ALWAYS.end
    """The first day on which it was retained all day."""


def _last_owner(topic: RetainedTopic) -> _Owner:
    return _Owner(topic.tenant, topic.cost_center, day_of(topic.since) + DAY)


def _spans(records: Sequence[Record]) -> Iterator[Span[_Owner]]:
    """A prefix owns the topics that applications made under it. What is held comes first, and so wins."""
    for record in records:
        for kind in (Kind.TOPIC, Kind.PREFIX):
            for item, state in of_kind(record.held, kind).items():
                yield Span(name_of(item), kind is Kind.PREFIX, _Owner(state.tenant))
    for topic in retained_topics(records):
        yield Span(topic.topic, False, _last_owner(topic))
    for entry in sorted((entry for each in records for entry in each.retained), key=lambda x: x.since, reverse=True):
        for item, state in of_kind(entry.things, Kind.PREFIX).items():
            yield Span(name_of(item), True, _Owner(state.tenant, entry.cost_center, day_of(entry.since) + DAY))


class Disk:
    """Today's size of each topic, all replicas together, with its owner in the ledger."""

    def __init__(self, sizes: Mapping[str, int], records: Sequence[Record], replicas: int) -> None:
        index, self._replicas = PrefixIndex(_spans(records)), replicas
        entries = sorted((entry for record in records for entry in record.retained), key=lambda entry: entry.since)
        self._retained = {
            name: topic for entry in entries for own in topics_in(entry.things).values() for name, topic in own.items()
        }
        self._owned: dict[_Owner, dict[str, int]] = defaultdict(dict)
        self._unowned: Counter[str] = Counter()
        for topic, size in sizes.items():
            if (owner := index.owner_of(topic)) and owner.tenant:
                self._owned[owner][topic] = size
            elif size and topic not in RESERVED_TOPICS:
                self._unowned[topic] = size

    @property
    def notes(self) -> Iterator[str]:
        yield "storage is what the brokers' disks hold now, which has no history: keep the output that you book."
        if self._unowned:
            names = some([topic for topic, _ in self._unowned.most_common()])
            yield f"{format_size(self._unowned.total())} are in topics of no tenant, and count for nobody: {names}."

    def byte_days(self, timeline: Timeline, period: BillingPeriod) -> ByteDays:
        """A tenant pays for the days on which it was there, and for a retained topic on all days since."""
        stretches: dict[str, list[Stretch[PayerReservation]]] = defaultdict(list)
        for stretch in sorted(timeline.reservations, key=lambda each: each.period):
            stretches[stretch.value.payer.tenant].append(stretch)
        found: dict[Payer, Counter[str]] = defaultdict(Counter)
        tiered: dict[Payer, Counter[str]] = defaultdict(Counter)
        for owner, sizes in self._owned.items():
            own, before = stretches[owner.tenant], period.within(BillingPeriod(ALWAYS.start, owner.since))
            days = [(each.value.payer, each.period.within(before).days) for each in own]
            last = _last_reservation(owner, own)
            days.append((last.payer, period.days - before.days))
            for payer, count in days:
                if count:
                    found[payer].update({topic: size * count for topic, size in sizes.items()})
            for name in sizes.keys() & self._retained.keys() if owner.since < period.end else ():
                if amount := self._left_in_tiers(self._retained[name], last.amounts, owner.since, period):
                    tiered[last.payer][name] = amount
        return ByteDays(dict(found), dict(tiered))

    def _left_in_tiers(self, topic: Topic, last: Amounts, since: datetime.date, period: BillingPeriod) -> int:
        """A retained topic's tiered byte-days. Brokers report none, so it counts as full until its retention passes."""
        copies = topic.partitions * (topic.replication_factor or self._replicas)
        rate = last.get("produce", 0) * copies / max(copies, last.get("partitions", 0), 1)
        milliseconds = topic.whole_number("retention.ms")
        seconds = DEFAULT_RETENTION_SECONDS if milliseconds is None else milliseconds / 1000
        left = (period.end - since).days
        kept = BillingPeriod(since, since + DAY * (left if seconds < 0 else min(left, math.ceil(seconds / 86_400))))
        return tiered_size(topic, rate) * kept.within(period).days


def _last_reservation(owner: _Owner, stretches: Sequence[Stretch[PayerReservation]]) -> PayerReservation:
    earlier = [each.value for each in stretches if each.period.start < owner.since]
    matching = [each for each in earlier if owner.cost_center in (None, each.payer.cost_center)]
    return matching[-1] if matching else PayerReservation(Payer(owner.cost_center or UNASSIGNED, "", owner.tenant), {})


def with_storage(amounts: Mapping[Payer, Amounts], stored: ByteDays) -> dict[Payer, Amounts]:
    """The amounts with local bytes in place of reserved ones. A tenant that has left has only what it stored."""
    return {
        payer: {
            **amounts.get(payer, {}),
            "storage": sum(stored.local.get(payer, {}).values()),
            "tiered": amounts.get(payer, {}).get("tiered", 0) + sum(stored.retained_tiered.get(payer, {}).values()),
        }
        for payer in {**amounts, **stored.local}
    }
