"""Finds how deep topics' names must be cut to divide into teams, from the names and from who writes where.

A prefix ends at a name's first `.`, or else at its first `-` or `_`. It is cut deeper while it is a word for a domain,
an environment, a region or a visibility; or the company, which follows a domain or has 80% of the topics; or divided
among writers whose names start with its next word. The last two do not hold where writers work across its branches,
or are named after it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from kafka_tenancy.importing.principal_owners import first_word
from kafka_tenancy.model.prefix_index import PrefixIndex, Span

_DOMAINS = {"com", "org", "net", "io"}
_NO_TEAM = _DOMAINS | {
    *("prod", "production", "prd", "preprod", "dev", "development", "test", "staging", "stage", "stg", "qa", "uat"),
    *("public", "private", "internal", "team", "eu", "us", "emea", "apac"),
}
_TAIL = re.compile(r"([._-](v?\d+|avro|json|proto|protobuf|dlq|dlt|retry))+$", re.I)
_ANY = "[._-]"
_NEARLY_ALL = 0.8


def words(name: str) -> set[str]:
    return set(re.findall("[a-z0-9]+", name.lower()))


class _Votes(NamedTuple):
    """What the writers under a prefix say about it."""

    writers: int
    together: int
    """Writers that treat it as one team's: they write in several of its branches, or are named after it."""
    apart: int
    """Branches with a writer that is named after the branch, or that may write all of it."""
    families: int
    """Those of them with whose word a writer's name starts."""


class Stems:
    """Tells the starts of names that several teams share, like `com.acme.`, from those that are one team's."""

    def __init__(self, topics: Collection[str], writers: Mapping[str, Collection[str]]) -> None:
        """`writers` has the principals that write each name or pattern."""
        self._topics = PrefixIndex(Span(name, False, None) for name in topics)
        self._written = PrefixIndex(Span(name, False, None) for name in writers)
        self._writers = writers
        self._under = cache(lambda prefix: [span.name for span in self._topics.under(prefix)])
        self.is_shared = cache(self._is_shared)

    def _branches(self, prefix: str, separator: str) -> Counter[str]:
        """The next cuts, each with its number of topics. None if most names end with their next word."""
        rests = [_TAIL.sub("", name[len(prefix) :]) for name in self._under(prefix)]
        found = Counter(prefix + rest[: cut.end()] for rest in rests if (cut := re.search(separator, rest)))
        return found if found.total() * 3 >= len(rests) * 2 else Counter()

    def _votes(self, prefix: str, own: str, separator: str) -> _Votes:
        written: dict[str, set[str]] = defaultdict(set)
        for pattern in (span.name for span in self._written.under(prefix.rstrip("._-"))):
            if pattern.startswith(prefix) or pattern == f"{prefix[:-1]}*":
                for principal in self._writers[pattern]:
                    written[principal].add(pattern[len(prefix) :] or "*")
        together, apart, families = 0, set(), set()
        for principal, rests in written.items():
            branch, *others = {re.split(separator, rest)[0] for rest in rests}
            is_named, is_own_named = (bool(words(each)) and words(each) <= words(principal) for each in (branch, own))
            if others or branch == "*" or (is_own_named and not is_named):
                together += 1
            elif (is_named and not is_own_named) or any(rest[len(branch) :] in (".*", "-*", "_*") for rest in rests):
                apart.add(branch)
                families.update([branch] if words(first_word(principal)) == words(branch) else [])
        return _Votes(len(written), together, len(apart), len(families))

    def _has_nearly_all(self, prefix: str, separator: str) -> bool:
        """Of the cluster, or of the environment or the region with which it starts."""
        start = re.match(rf"(({'|'.join(_NO_TEAM)}){separator})*", prefix, re.I)
        return len(self._under(prefix)) >= _NEARLY_ALL * len(self._under(start[0] if start else ""))

    def _is_shared(self, prefix: str) -> bool:
        separator = r"\." if prefix.endswith(".") else _ANY
        *before, own = re.split(separator, prefix[:-1].lower())
        if own in _NO_TEAM:
            return bool(self._branches(prefix, _ANY))
        is_company = (before and before[-1] in _DOMAINS) or self._has_nearly_all(prefix, separator)
        for cut in dict.fromkeys((separator, _ANY)):
            branches = self._branches(prefix, cut)
            if len(branches) == 1 and cut == separator:
                return bool(before and before[-1] in _DOMAINS) or self.is_shared(next(iter(branches)))
            writers, together, apart, families = self._votes(prefix, own, cut) if branches else (0, 0, 0, 0)
            if not branches or (together > apart and together * 3 >= writers):
                continue
            have_several = branches.total() >= 2 * len(branches)
            # A team's services are named after its topics too, so beside other teams it takes more to divide it.
            is_divided = is_company or (have_several and families >= 2 and families * 3 >= len(branches) * 2)
            if is_divided and apart >= 2 and apart > together:
                return True
            # Hyphens also join the words of one name, so by themselves they say less than points.
            if is_company and cut == separator and (cut != _ANY or have_several):
                return True
        return False
