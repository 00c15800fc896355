"""The denials that cut a user off. Brokers check each request, so they bind connections that are already open."""

from collections.abc import Collection
from typing import NamedTuple

from kafka_tenancy.model.acls import CLUSTER_NAME, EVERYONE, Binding, Resource
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.prefix_index import PrefixIndex, Span
from kafka_tenancy.model.survey import ALLOW_EVERYONE

_EVERYTHING: dict[Resource, str] = {"topic": "*", "group": "*", "transactional_id": "*", "cluster": CLUSTER_NAME}


class Denials(NamedTuple):
    bindings: set[Binding]
    notes: list[str]


def on_closed_cluster(principals: Collection[str]) -> Denials:
    found = {Binding(who, "all", *each, permission="deny") for who in principals for each in _EVERYTHING.items()}
    return Denials(found, [])


def on_open_cluster(principals: Collection[str], live: Collection[Binding], topics: Collection[str]) -> Denials:
    """A resource's first ACL would shut out everyone else, so only patterns that have one already are denied.

    Of those, the ones that allow it nothing are closed to it already.
    """
    whole = {each.resource for each in live if (each.name, each.pattern) == (_EVERYTHING.get(each.resource), "literal")}
    found = {each for each in on_closed_cluster(principals).bindings if each.resource in whole} | {
        Binding(who, "all", each.resource, each.name, each.pattern, permission="deny")
        for each in live
        if each.permission == "allow" and each.resource in _EVERYTHING.keys() - whole
        for who in principals
        if each.principal in (who, EVERYONE)
    }
    if whole == _EVERYTHING.keys():
        return Denials(found, [])
    closed = PrefixIndex(Span(each.name, each.pattern == "prefixed", None) for each in live if each.resource == "topic")
    bare = [] if "topic" in whole else sorted(name for name in topics if not closed.covering(name))
    left = some(["the cluster itself"] * ("cluster" not in whole) + bare)
    return Denials(
        found,
        [
            f"The brokers may have {ALLOW_EVERYONE}, where denying everything would lock out other clients. So it is "
            f"denied only what ACLs allow it now, and can still use what has none{f': {left}' * bool(left)}."
        ],
    )
