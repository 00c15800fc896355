"""Recognises roles in one principal's bindings, and the `acl_style` that spells them as the cluster has them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from kafka_tenancy.importing.access import Operations
from kafka_tenancy.importing.streams import StreamsApplication
from kafka_tenancy.model.acl_styles import AclStyle, on_created, spell_own, spell_use
from kafka_tenancy.model.acls import Binding, Operation, Resource
from kafka_tenancy.model.names import covers

Style = tuple[AclStyle, ...]
Use = Literal["read", "write"]

USES: tuple[Use, ...] = ("read", "write")
_DESCRIBED: tuple[Style, ...] = ((), ("describe",), ("kafka-acls",))
_WITH_CONFIGS: tuple[Style, ...] = ((), ("describe-configs",))
USE_STYLES = [first + second for second in _WITH_CONFIGS for first in _DESCRIBED]
"""The styles that differ in how they spell a use of topics, the plainest first."""
_CREATED_STYLES: tuple[Style, ...] = ((), ("all-on-created",), ("each-on-created",))
_GROUP_STYLES: tuple[Style, ...] = ((), ("describe-groups",), ("all-on-groups",))
_TRANSACTION_STYLES: tuple[Style, ...] = ((), ("describe-transactions",), ("all-on-transactions",))


@cache
def operations_of(resource: Resource, operation: Operation, style: Style, is_declared: bool = False) -> frozenset[str]:
    """The ACL operations that stand for one operation of a role in this style."""
    binding = Binding("", operation, resource, "")
    spelt = spell_use(binding, style, is_declared) if resource == "topic" else spell_own(binding, style)
    return frozenset(each.operation for each in spelt)


class TopicRoles(NamedTuple):
    reads: list[str]
    writes: list[str]
    creates: list[str]
    covered: int
    """How many bindings they account for."""


@dataclass
class OwnAccess:
    """The part of a principal's access that its own tenant can give through roles."""

    topics: Operations
    declared: set[str]
    """Those of the topics that the file declares and manages."""
    groups: Operations
    transactional_ids: Operations
    streams: StreamsApplication | None
    on_streams_topics: set[str]
    is_idempotent: bool
    may_create: bool
    _by_style: dict[Style, TopicRoles] = field(default_factory=dict)

    def topic_roles(self, style: Style) -> TopicRoles:
        style = use_words(style) + tuple(word for word in style if word.endswith("-on-created"))
        if style not in self._by_style:
            self._by_style[style] = self._topic_roles(style)
        return self._by_style[style]

    def _topic_roles(self, style: Style) -> TopicRoles:
        used: dict[Use, list[str]] = {"read": [], "write": []}
        covered: dict[str, set[str]] = {pattern: set() for pattern in self.topics}
        wide = set[str](on_created(style))
        creates = [pattern for pattern, live in self.topics.items() if self.may_create and wide and wide <= live]
        for (pattern, live), use in product(self.topics.items(), USES):
            needed = wide if pattern in creates else operations_of("topic", use, style, pattern in self.declared)
            if needed <= live:
                used[use].append(pattern)
                covered[pattern] |= needed
        for pattern, live in self.topics.items() if self.may_create and not wide else ():
            if "create" in live - covered[pattern]:
                is_seen = any(covers(each, pattern) for patterns in used.values() for each in patterns)
                if is_seen or "describe" in live:
                    creates.append(pattern)
                    covered[pattern] |= {"create"} if is_seen else {"create", "describe"}
        return TopicRoles(used["read"], used["write"], creates, sum(map(len, covered.values())))

    def joined(self, style: Style) -> list[str]:
        return [name for name, live in self.groups.items() if operations_of("group", "read", style) <= live]

    def transactions(self, style: Style) -> list[str]:
        needed = operations_of("transactional_id", "write", style)
        return [name for name, live in self.transactional_ids.items() if needed <= live]

    def _group_styles(self) -> list[Style]:
        """A Streams application is none without its own group."""
        scores = {
            style: (
                bool(self.streams and {self.streams.id, f"{self.streams.id}*"} & {*self.joined(style)}),
                len(self.joined(style)) * len(operations_of("group", "read", style)),
            )
            for style in _GROUP_STYLES
        }
        return [style for style, score in scores.items() if score == max(scores.values())]

    def _other_styles(self) -> Iterator[tuple[Style, tuple[int, int]]]:
        choices = _CREATED_STYLES
        if self.streams:
            fitting = (each for each in choices[1:] if set(on_created(each)) <= self.on_streams_topics)
            choices = (next(fitting, ()),)
        for wide, uses, ids in product(choices, USE_STYLES, _TRANSACTION_STYLES):
            roles, style = self.topic_roles(uses + wide), uses + wide + ids
            on_ids = len(self.transactions(style)) * len(operations_of("transactional_id", "write", style))
            yield style, (roles.covered + on_ids, -len(roles.creates))

    def best_styles(self) -> list[Style]:
        """The styles under which roles account for the most bindings, the shortest first."""
        scores = dict(self._other_styles())
        best = max(scores.values())
        fixed: Style = ("idempotent",) if self.is_idempotent else ()
        if self.streams and self.streams.topics == f"{self.streams.id}*":
            fixed += ("streams-prefix",)
        for_groups = self._group_styles()
        found = (style + groups + fixed for style, score in scores.items() if score == best for groups in for_groups)
        return sorted(found, key=len)


def grant_styles(use: Use, live: set[str], is_declared: bool) -> list[Style]:
    """The styles under which a grant accounts for the most of these operations. Empty if no grant fits."""
    fitting = {style: len(x) for style in USE_STYLES if (x := operations_of("topic", use, style, is_declared)) <= live}
    return [style for style, size in fitting.items() if size == max(fitting.values())]


def use_words(style: Style) -> Style:
    """The part of a style that bears on grants."""
    return tuple(word for word in style if word in ("describe", "kafka-acls", "describe-configs"))
