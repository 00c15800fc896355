"""What the demo found, and how it is printed."""

import msgspec

from kafka_tenancy.sandbox.traffic import WARM_UP_SECONDS, WINDOW_SECONDS, Direction

_MB = 1_000_000
_TOLERANCE = 0.2


class ClientRate(msgspec.Struct, frozen=True):
    """One client's declared and achieved rate, in bytes per second."""

    client: str
    client_id: str
    direction: Direction
    declared: float
    achieved: float


class ReadAttempt(msgspec.Struct, frozen=True):
    application: str
    topic: str
    refusal: str | None


class ConnectTask(msgspec.Struct, frozen=True):
    connector: str
    client_id: str
    """The task's client id, as the broker lists it in the connector's group."""
    override_rejected: bool


class DemoOutcome(msgspec.Struct, frozen=True):
    kafka_version: str
    rates: list[ClientRate]
    reads: list[ReadAttempt]
    connect: ConnectTask


def outcome_json(outcome: DemoOutcome) -> str:
    return msgspec.json.format(msgspec.json.encode(outcome)).decode()


def outcome_text(outcome: DemoOutcome) -> str:
    task = outcome.connect
    lines = [
        f"Clients at full speed on Kafka {outcome.kafka_version}, "
        f"over {WINDOW_SECONDS} s after a warm-up of {WARM_UP_SECONDS} s",
        f"  {'Client':<12}{'Client id':<14}{'Direction':<10}{'Declared':>10}{'Achieved':>11}",
        *map(_rate_line, outcome.rates),
        *_caveat(outcome.rates),
        "",
        "Reads across tenants",
        *(f"  {read.application} reads {read.topic}: {_verdict(read)}" for read in outcome.reads),
        "",
        "Kafka Connect",
        f"  The broker sees the task of {task.connector} as client id {task.client_id}",
        f"  A connector that sets its own client id is {'rejected' if task.override_rejected else 'accepted'}",
    ]
    return "\n".join(lines)


def _rate_line(rate: ClientRate) -> str:
    figures = f"{rate.declared / _MB:>5.1f} MB/s{rate.achieved / _MB:>6.1f} MB/s"
    return f"  {rate.client:<12}{rate.client_id:<14}{rate.direction:<10}{figures}"


def _caveat(rates: list[ClientRate]) -> list[str]:
    if all(rate.achieved >= rate.declared * (1 - _TOLERANCE) for rate in rates):
        return []
    return ["  A quota is a ceiling. Some clients stayed well below theirs, as they do on a busy machine."]


def _verdict(read: ReadAttempt) -> str:
    return f"denied ({read.refusal})" if read.refusal else "allowed"
