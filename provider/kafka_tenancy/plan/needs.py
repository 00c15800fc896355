"""The ACL bindings that an application or a Connect cluster needs for its roles."""

from typing import Literal

from kafka_tenancy.model import roles
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.clients import Application, Worker

Access = Literal["read", "write", "mirror"]
_ROLES = {"read": roles.reader, "write": roles.producer, "mirror": roles.mirror_source}


def topic_bindings(principal: str, access: Access, topic: str) -> list[Binding]:
    """The ACLs for one use of a topic or a prefix, which only its owner can allow."""
    return _ROLES[access](principal, [topic])


def application_bindings(principal: str, application: Application, groups: list[str]) -> list[Binding]:
    """The ACLs on an application's own groups and transactional ids, and on the topics that Streams makes."""
    bindings = roles.group_member(principal, groups)
    if application.streams:
        return bindings + roles.streams(principal, application.group, [], [], application.transactional)
    if application.transactional:
        return bindings + roles.transactional_producer(principal, [], application.transactional_prefix)
    return bindings


def own_worker_bindings(principal: str, worker: Worker) -> list[Binding]:
    """The ACLs on a Connect cluster's own names: its groups, its internal topics, and its mirrors' copies."""
    bindings = roles.connect_worker(principal, worker.group, worker.internal_topics.values(), worker.exactly_once)
    for name in worker.sinks:
        bindings += roles.sink(principal, name, [])
    for mirror in worker.mirrors.values():
        bindings += roles.mirror_target(principal, mirror.target_prefix)
    return bindings


def worker_bindings(principal: str, worker: Worker) -> list[Binding]:
    """All that a Connect cluster and its connectors need."""
    bindings = own_worker_bindings(principal, worker)
    for sink in worker.sinks.values():
        bindings += roles.reader(principal, sink.topics)
        if sink.dead_letter_queue:
            bindings += roles.dead_letter_queue(principal, sink.dead_letter_queue)
    for source in worker.sources.values():
        bindings += roles.source(principal, source.topics) + roles.creator(principal, source.creates)
    for mirror in worker.mirrors.values():
        if not mirror.origin:
            bindings += roles.mirror_source(principal, mirror.topics)
    return bindings
