"""Refuses quota metrics whose labels do not say which client they count."""

import re
from collections.abc import Collection

from kafka_tenancy.costs.metrics.errors import PrometheusError
from kafka_tenancy.costs.metrics.prometheus import Labels
from kafka_tenancy.costs.metrics.readings import Readings
from kafka_tenancy.costs.usage import Meter

NAMELESS = "no quota metric has a label for the user or the client id. Let no relabelling drop those"


def check_labels(readings: Readings, meter: Meter) -> None:
    """Raises if the meter's latest series do not say whose they are."""

    def labels(*dropped: str) -> list[Labels]:
        found = readings.source.at_end(f"count {readings.without(*dropped)} ({readings.rate(meter)})", readings.period)
        return [each for each, _ in found]

    if any(labels(*readings.client_labels)):
        check_series(readings, labels())
    nameless = readings.rate(meter, *(f'{label}=""' for label in readings.client_labels))
    if readings.source.at_end(f"count({nameless}) == count({readings.rate(meter)})", readings.period):
        raise PrometheusError(NAMELESS)


def check_series(readings: Readings, series: Collection[Labels]) -> None:
    """A series whose client is under an unknown label would count as the slow lane's."""
    unknown = set()
    for labels in series:
        user, client_id = readings.client(labels)
        for label in labels.keys() - set(readings.client_labels):
            is_user, is_id = re.search("(?i)user|principal", label), re.search("(?i)client", label)
            # Prometheus renames a label that the target has too.
            is_displaced = label.removeprefix("exported_") in readings.client_labels
            if not (user or client_id) or (is_user and not user) or (is_id and not client_id) or is_displaced:
                unknown.add(label)
    if unknown:
        raise PrometheusError(
            "the quota metrics name their clients with labels that are unknown. `kafka-tenancy usage` says which",
            f"The quota metrics have the label {', '.join(sorted(unknown))}, so whose traffic they count cannot be "
            f"read. A client is named by `user` and `{readings.names.client_labels[0]}`. Do not relabel those.",
        )
