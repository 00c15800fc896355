"""Recognises Kafka Streams applications, and the internal topics that they make themselves.

An application is a principal that may make, use and delete topics under the name of its group.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from kafka_tenancy.importing.access import PrincipalAccess
from kafka_tenancy.model.authorizer import Authorizer
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.survey import Survey

_INTERNAL = re.compile(r".+-.+-(changelog|repartition)|.+-subscription-(registration|response)(-\d+)?-topic", re.I)
_LEAST = {"create", "read", "write", "delete"}


class StreamsApplication(NamedTuple):
    id: str
    topics: str
    """The pattern of its internal topics: its id, with or without a hyphen, and a star."""


def internal_topics(survey: Survey) -> set[str]:
    """The topics that are named as Streams names them, unless their writers could not make them again."""
    names = [name for name in survey.topics if _INTERNAL.fullmatch(name)]
    allowed = [each for each in survey.acls or () if each.permission == "allow"] if names else []
    # Asked as one principal, since it does not matter who.
    anyone = Authorizer(replace(each, principal="") for each in allowed)
    on_cluster = {each.principal for each in allowed if each.resource == "cluster" and each.decides("create")}
    makers = {
        (each.name, each.pattern) for each in allowed if each.resource == "topic" and each.principal in on_cluster
    }

    def is_internal(name: str) -> bool:
        named = [each for each in anyone.covering("", "topic", name) if each.name != "*"]
        if any(each.decides("write") for each in named):
            return any(each.decides("create") or (each.name, each.pattern) in makers for each in named)
        # Streams sets this on each topic that it makes, and people rarely do.
        is_stamped = survey.topics[name].config.get("message.timestamp.type") == "CreateTime"
        return is_stamped or bool(re.search("-K(STREAM|TABLE)-", name))

    return set(filter(is_internal, names))


def _candidates(access: PrincipalAccess, ordinary: PrefixIndex[None]) -> Iterator[StreamsApplication]:
    groups = set(access.names("group", "read"))
    for pattern, operations in access.on("topic").items():
        if pattern.endswith("*") and ("all" in operations or operations >= _LEAST):
            prefix = pattern[:-1]
            name = prefix.removesuffix("-")
            # A team's prefix for all its topics and groups looks the same, but has other topics under it.
            under = [span.name for span in ordinary.under(prefix)]
            is_own_prefix = f"{name}*" in groups and name[-1:].isalnum() and not under
            if is_own_prefix or (name in groups and all(each.startswith(f"{name}-") for each in under)):
                yield StreamsApplication(name, pattern)


def streams_applications(access: Iterable[PrincipalAccess], topics: Iterable[str]) -> dict[str, StreamsApplication]:
    """Each principal's Streams application. `topics` are the cluster's, less the internal ones."""
    ordinary = PrefixIndex(Span(name, False, None) for name in topics)
    return {each.principal: found for each in access if (found := next(_candidates(each, ordinary), None))}
