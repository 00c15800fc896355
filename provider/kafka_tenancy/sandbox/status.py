"""Describes a running sandbox, in a sentence or for JSON."""

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.phrases import counted
from kafka_tenancy.sandbox.lifecycle import Sandbox


def refuse_another_shape(sandbox: Sandbox, brokers: int | None, version: str | None, prometheus: bool) -> None:
    lacks_prometheus = prometheus and not sandbox.prometheus_url
    if (
        lacks_prometheus
        or brokers not in (None, len(sandbox.broker_ids))
        or version not in (None, sandbox.kafka_version)
    ):
        raise TenancyError(
            f"The sandbox is already running, in another shape: {summary(sandbox)}. "
            "Run `kafka-tenancy sandbox down` first, which deletes its data."
        )


def summary(sandbox: Sandbox) -> str:
    brokers = counted(len(sandbox.broker_ids), "broker")
    prometheus = f", Prometheus at {sandbox.prometheus_url}" if sandbox.prometheus_url else ""
    return f"Kafka {sandbox.kafka_version}, {brokers} at {sandbox.bootstrap_servers}{prometheus}"


def report(sandbox: Sandbox) -> dict[str, object]:
    return {
        "running": True,
        "kafka_version": sandbox.kafka_version,
        "bootstrap_servers": sandbox.bootstrap_servers,
        "brokers": [
            {"id": broker, "pid": server.pid, "running": server.process is not None}
            for broker, server in sandbox.state.brokers.items()
        ],
        "connect_workers": [{"url": worker.url, "pid": worker.server.pid} for worker in sandbox.workers],
        "prometheus_url": sandbox.prometheus_url,
        "logs": str(sandbox.folder.logs),
    }
