"""Which tenant each principal most likely belongs to.

It is the one that its name starts with, or else the one whose topics it writes, whose name its groups have, or whose
topics it reads.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kafka_tenancy.importing.access import PrincipalAccess
from kafka_tenancy.importing.teams import Teams
from kafka_tenancy.model.acls import user_of
from kafka_tenancy.model.prefix_index import PrefixIndex, Span

SEPARATORS = ".-_"
_ROLE_WORD = re.compile(r"^(svc|sa|srv|service|app|user|kafka)[._-](?=.)", re.I)


class Namespace(NamedTuple):
    tenant: str
    prefix: str
    keys: dict[str, str]
    """Each topic's key in the tenant's file, by its full name."""


def short_name(user: str) -> str:
    """The common name of a certificate subject. Any other user name is returned as it is."""
    common_name = re.search(r"(?:^|,)\s*CN=([^,]+)", user)
    return common_name[1] if common_name else user


def first_word(principal: str) -> str:
    """The part of its name that most likely says whose it is."""
    name = _ROLE_WORD.sub("", short_name(user_of(principal)))
    return re.split("/" if "/" in name else "[._@-]", name)[0]


def most_common(votes: Iterable[str | None]) -> str | None:
    counts = Counter(filter(None, votes))
    return max(sorted(counts), key=counts.__getitem__, default=None)


class PrincipalOwners:
    """Guesses a principal's tenant from its name or from its ACLs, unless the file of teams says."""

    def __init__(self, namespaces: Sequence[Namespace], access: Mapping[str, PrincipalAccess], teams: Teams) -> None:
        self._teams = teams
        self.topics = PrefixIndex(
            span
            for each in namespaces
            for span in (Span(each.prefix, True, each.tenant), *(Span(name, False, each.tenant) for name in each.keys))
        )
        self._stems = {each.tenant.lower(): each.tenant for each in reversed(namespaces)}
        self._stems |= {each.prefix.rstrip(SEPARATORS).lower(): each.tenant for each in reversed(namespaces)}
        self._names = PrefixIndex(
            Span(stem + end, bool(end), tenant) for stem, tenant in self._stems.items() for end in ("", *"._-/@")
        )
        # Names like `team/service` say who belongs together, even where no topic is named after the team.
        families: dict[str, list[str | None]] = defaultdict(list)
        for principal, each in access.items():
            if "/" in short_name(principal) and not each.is_operator:
                families[first_word(principal)].append(self._by_topics(each, "write"))
        self._families = {name: most_common(votes) for name, votes in families.items()}

    def by_name(self, name: str) -> str | None:
        return self._names.owner_of(name.lower()) or self._names.owner_of(_ROLE_WORD.sub("", name).lower())

    def own_part(self, name: str, tenant: str) -> str:
        """What is left of a user's name without that of its tenant."""
        spans = self._names.covering(name.lower())
        return name[len(spans[-1].name) :] if spans and spans[-1].owner == tenant else name

    def stated(self, principal: str) -> str | None:
        return self._teams.principals.owner_of(principal)

    def _by_topics(self, access: PrincipalAccess, operation: str) -> str | None:
        found = [
            spans
            for each in access.bindings
            if (each.resource, each.permission) == ("topic", "allow") and each.decides(operation)
            if (spans := self.topics.covering(each.name, each.pattern == "prefixed"))
        ]
        # A topic outside its tenant's prefix was itself placed by a guess.
        by_prefix = most_common(spans[0].owner for spans in found if spans[0].is_prefix)
        return by_prefix or most_common(spans[0].owner for spans in found)

    def as_writer(self, access: PrincipalAccess) -> str | None:
        """The principal's tenant, judged without what it reads, since teams read anyone's topics."""
        name = short_name(user_of(access.principal))
        return (
            self.stated(access.principal)
            or self.by_name(name)
            or self._families.get(first_word(access.principal) if "/" in name else "/")
            or self._by_topics(access, "write")
            or most_common(self.by_name(group.removesuffix("*")) for group in access.names("group", "read"))
        )

    def of(self, access: PrincipalAccess) -> str | None:
        return self.as_writer(access) or self._by_topics(access, "describe") or self._by_topics(access, "create")
