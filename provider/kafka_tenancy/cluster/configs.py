"""Reads and alters the configs of topics, groups and brokers, key by key so that other keys stay."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from kafka.protocol.admin import AlterConfigsRequest, DescribeConfigsRequest, IncrementalAlterConfigsRequest

from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.failures import Call, batches, failure, raise_any, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.topics import same_setting

Changes = Mapping[str, Mapping[str, str | None]]
"""By the resource's name. None removes a key."""

_SET, _DELETE = 0, 1
_BUILT_IN_DEFAULT = 5


class Level(NamedTuple):
    """A type of config resource, such as a topic or the default of all brokers."""

    noun: str
    needs_on: str
    resource_type: int
    source: int
    """How Kafka marks a value that was set here and not inherited."""

    @property
    def reading(self) -> Call:
        return Call(f"read {self.noun} settings", f"DESCRIBE_CONFIGS on {self.needs_on}")


TOPIC = Level("topic", "these topics", resource_type=2, source=1)
BROKER = Level("broker", "the cluster", resource_type=4, source=2)
"""Named by the broker's id."""
ALL_BROKERS = Level("broker", "the cluster", resource_type=4, source=3)
"""Named by the empty string."""


def _requests(session: Session, level: Level, names: Sequence[str]) -> Iterator[tuple[int | None, list[str]]]:
    """A broker's own settings go to that broker."""
    if level == BROKER:
        return ((int(name), [name]) for name in names)
    return ((None, batch) for batch in batches(names, session.wire.batch_size(250)))


def _check(call: Call, results: list[Any]) -> None:
    raise_any(
        [failure(call, each.error_code, each.error_message, each.resource_name) for each in results if each.error_code]
    )


def _describe_once(
    session: Session, level: Level, keys: Mapping[str, list[str] | None], broker: int | None
) -> list[Any]:
    call = level.reading
    request = DescribeConfigsRequest(resources=[(level.resource_type, name, wanted) for name, wanted in keys.items()])
    response = session.reads.send(call, request) if broker is None else session.wire.send(call, request, broker)
    results = list(response.results)
    _check(call, results)
    return results


_describe = retry_transient(_describe_once)


def read(session: Session, level: Level, keys: Mapping[str, list[str] | None]) -> dict[str, dict[str, str]]:
    """The settings that each resource has at this level, among its listed keys. None asks for all."""
    return {
        result.resource_name: {
            entry.name: entry.value for entry in result.configs if entry.config_source == level.source
        }
        for broker, names in _requests(session, level, list(keys))
        for result in _describe(session, level, {name: keys[name] for name in names}, broker)
    }


def entries(wire: Wire, broker: int, level: Level, name: str) -> list[Any]:
    """All of one resource's settings, with those that it inherits, as this broker has them. It is not retried."""
    request = DescribeConfigsRequest(resources=[(level.resource_type, name, None)])
    [result] = wire.send(level.reading, request, broker).results
    if result.error_code:
        raise failure(level.reading, result.error_code, result.error_message, name)
    return list(result.configs)


def without_defaults(found: list[Any]) -> dict[str, str | None]:
    return {entry.name: entry.value for entry in found if entry.config_source != _BUILT_IN_DEFAULT}


def in_force(session: Session, topic: str) -> dict[str, str | None]:
    """All of a topic's settings, with those that it inherits."""
    [result] = _describe(session, TOPIC, {topic: None}, None)
    return {entry.name: entry.value for entry in result.configs}


def _configured_on(session: Session, broker: int) -> dict[str, str | None]:
    [result] = _describe_once(session, BROKER, {str(broker): None}, broker)
    return without_defaults(result.configs)


@retry_transient
def configured_on(session: Session, broker: int) -> dict[str, str | None]:
    """All that a broker sets, in its file or since. It withholds the value of a key that it has no type for."""
    return _configured_on(session, broker)


@retry_transient
def configured_on_any(session: Session) -> dict[str, str | None]:
    """All that is set on some broker that is up and has caught up."""
    session.reads.expect_changes()
    return _configured_on(session, session.reads.broker())


@retry_transient
def _alter(session: Session, level: Level, changes: Changes, broker: int | None) -> None:
    call = Call(f"change {level.noun} settings", f"ALTER_CONFIGS on {level.needs_on}")
    if level == TOPIC and not session.wire.offers(IncrementalAlterConfigsRequest):
        # WarpStream has only the older call, which drops every key that it is not given.
        live = read(session, level, dict.fromkeys(changes))
        whole = [
            (level.resource_type, name, [each for each in {**live[name], **values}.items() if each[1] is not None])
            for name, values in changes.items()
        ]
        _check(call, session.wire.send(call, AlterConfigsRequest(resources=whole, validate_only=False)).responses)
        return
    resources = [
        (level.resource_type, name, [(key, _DELETE if value is None else _SET, value) for key, value in values.items()])
        for name, values in changes.items()
    ]
    request = IncrementalAlterConfigsRequest(resources=resources, validate_only=False)
    _check(call, session.wire.send(call, request, broker).responses)


def _agrees(wanted: str | None, live: str | None) -> bool:
    return wanted == live if wanted is None or live is None else same_setting(wanted, live)


def _outstanding(session: Session, level: Level, changes: Changes) -> Changes:
    live = read(session, level, {name: list(values) for name, values in changes.items() if values})
    return {
        name: differing
        for name, values in changes.items()
        if (differing := {key: value for key, value in values.items() if not _agrees(value, live[name].get(key))})
    }


def change(session: Session, level: Level, changes: Changes) -> None:
    """Writes only what differs. A broker's own settings are always written, since only it shows them and it may lag."""
    outstanding = changes if level == BROKER else _outstanding(session, level, changes)
    if not outstanding:
        return
    for broker, names in _requests(session, level, list(outstanding)):
        _alter(session, level, {name: outstanding[name] for name in names}, broker)
    session.reads.await_visible(
        lambda: (
            f"{', '.join(values)} of {level.noun} {name}"
            for name, values in _outstanding(session, level, outstanding).items()
        )
    )
