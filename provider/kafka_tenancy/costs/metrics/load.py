"""Reads how busy the busiest broker's threads and network are."""

from kafka_tenancy.costs.metrics.names import BROKER, NETWORK_BYTES, NETWORK_IDLE, REQUEST_IDLE
from kafka_tenancy.costs.metrics.prometheus import Steps
from kafka_tenancy.costs.metrics.readings import Readings, p95
from kafka_tenancy.costs.usage import Load


def _of_brokers(readings: Readings, query: str) -> str:
    """The query, limited to brokers. Controllers have threads too, which no quota protects."""
    return f"{query} and on (job, instance) {readings.selector(BROKER)}"


def _request_threads(readings: Readings) -> Steps:
    idle = _of_brokers(readings, f"rate({readings.selector(REQUEST_IDLE)}[{readings.step}])")
    return readings.one(f"clamp_min(1 - min({idle}) / {readings.names.idle_per_second}, 0)")


def _network_threads(readings: Readings) -> Steps:
    idle = _of_brokers(readings, f"avg_over_time({readings.selector(NETWORK_IDLE)}[{readings.step}])")
    return readings.one(f"clamp_min(1 - min({idle}), 0)")


def _network_bytes(readings: Readings) -> Steps:
    """Bytes a second on the busiest broker, in its busier direction."""

    def rate(way: str) -> str:
        counter = readings.selector(NETWORK_BYTES[way], 'topic=""')
        return f"sum by (job, instance) (rate({counter}[{readings.step}]))"

    into, out = (readings.one(f"max({rate(way)} + {rate('Replication' + way)})") for way in ("BytesIn", "BytesOut"))
    return {step: max(into[step], out[step]) for step in into.keys() & out.keys()}


def _level(steps: Steps, scale: float = 1) -> float | None:
    return max(p95(steps.values(), len(steps)), steps[max(steps)]) / scale if steps else None


def read_load(readings: Readings, bandwidth: int | None) -> Load:
    return Load(
        request_threads=_level(_request_threads(readings)),
        network_threads=_level(_network_threads(readings)),
        network=_level(_network_bytes(readings), bandwidth) if bandwidth else None,
    )
