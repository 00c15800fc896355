"""Groups a cluster's topics into tenants, by how their names start and by who writes them.

A topic with no prefix goes to the tenant of its writers, or to a new one named after them, or else to `unsorted`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.importing.access import PrincipalAccess
from kafka_tenancy.importing.depth import Stems
from kafka_tenancy.importing.principal_owners import SEPARATORS, Namespace, PrincipalOwners, first_word, most_common
from kafka_tenancy.importing.taken import Taken
from kafka_tenancy.importing.teams import Teams
from kafka_tenancy.model.acls import EVERYONE
from kafka_tenancy.model.prefix_index import PrefixIndex, Span, overlaps
from kafka_tenancy.model.topics import check_prefix, collision_form

UNSORTED = "unsorted"
_LONGEST_NAME = 80


def as_name(text: str, otherwise: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text)[:_LONGEST_NAME].strip("-_") or otherwise


class Names:
    """Hands out names that the catalog accepts, each once. Case does not count, as some file systems ignore it."""

    def __init__(self, used: Iterable[str] = ()) -> None:
        self._used = {name.lower() for name in used}

    def unique(self, name: str) -> str:
        choice, number = name, 1
        while choice.lower() in self._used:
            number += 1
            choice = f"{name}-{number}"
        self._used.add(choice.lower())
        return choice


def check_prefixes(stated: Collection[str], taken: Taken, teams: Teams) -> None:
    for prefix in stated:
        try:
            check_prefix(prefix)
        except ValueError as error:
            raise TenancyError(f"--prefix: {error}.") from None
        for span in (*taken.topics.touched_by(prefix, True), *teams.topics.touched_by(prefix, True)):
            raise TenancyError(f"--prefix {prefix} overlaps '{span.name}' of {span.owner}. Choose one outside it.")
    for outer, inner in overlaps(Span(prefix, True, None) for prefix in set(stated)):
        raise TenancyError(f"--prefix {inner.name} lies inside --prefix {outer.name}. Keep one of them.")


def _index(prefixes: Iterable[str]) -> PrefixIndex[str]:
    return PrefixIndex(Span(prefix, True, prefix) for prefix in prefixes)


def _key(prefix: str, topic: str, full_names: Collection[str]) -> str:
    """Its name after the prefix, unless that cuts a word in two or could be taken for a full name."""
    rest = topic.removeprefix(prefix)
    if prefix[-1] not in SEPARATORS:
        rest = rest[1:] if rest != topic and rest.startswith(tuple(SEPARATORS)) else topic
    return topic if not rest or rest in full_names or rest.startswith(prefix) else rest


class Sorter:
    """Sorts topics, and the names and prefixes that ACLs have, into namespaces."""

    def __init__(
        self,
        topics: Collection[str],
        access: Mapping[str, PrincipalAccess],
        apart: Collection[str],
        taken: Taken,
        teams: Teams,
    ) -> None:
        """`topics` are those to declare. `apart` are patterns that say nothing about teams."""
        self._access, self._taken, self._teams = access, taken, teams
        self._writers: dict[str, list[str]] = defaultdict(list)
        self._readers: dict[str, list[str]] = defaultdict(list)
        for each in (each for each in access.values() if not each.is_operator):
            for users, operations in ((self._writers, ("write", "create")), (self._readers, ("read",))):
                for pattern in (pattern for pattern in each.names("topic", *operations) if pattern not in apart):
                    users[pattern].append(each.principal)
        named = sorted(each for each in {*self._writers, *self._readers} if self._is_unclaimed(each))
        held = list(taken.topics.under(""))
        # No two topics or prefixes may differ only in points and underscores.
        self._forms = {collision_form(span.name): span.name for span in held if span.is_prefix}
        forms = {collision_form(name): name for name in (*topics, *(x.name for x in held if not x.is_prefix))}
        others = (x for x in named if not x.endswith("*") and forms.setdefault(collision_form(x), x) == x)
        self._declared = set(topics)
        self.names = sorted({*topics, *others})
        """The topics to declare, and those that only ACLs name or that are some tool's own."""
        self._full_names = {*self.names, *forms.values()}
        self._known = PrefixIndex(Span(name, False, None) for name in self.names)
        self._acl_prefixes = [each[:-1] for each in named if each.endswith("*")]
        self._stems = Stems(topics or self.names, self._writers)

    def _is_unclaimed(self, pattern: str) -> bool:
        touched = self._taken.topics.touched_by(pattern.removesuffix("*"), pattern.endswith("*"))
        return pattern not in (".", "..") and not any(touched)

    def _is_free(self, prefix: str, chosen: PrefixIndex[str], team: str | None = None) -> bool:
        with suppress(ValueError):
            check_prefix(prefix)
            is_theirs = any(span.owner != team for span in self._teams.topics.touched_by(prefix, True))
            is_used = any(chosen.touched_by(prefix, True)) or any(self._taken.topics.touched_by(prefix, True))
            return not (is_theirs or is_used) and self._forms.get(collision_form(prefix), prefix) == prefix
        return False

    def _cuts(self, name: str, separator: str) -> Iterator[str]:
        cuts = (name[: cut.end()] for cut in re.finditer(separator, name))
        return (cut for cut in cuts if cut.strip(SEPARATORS) and not self._stems.is_shared(cut))

    def _is_a_team(self, prefix: str, has_acl: bool, teams: Collection[str]) -> bool:
        """Whether a prefix with no declared topic is a team. One stray name is not, nor is `_shop-` beside `shop.`."""
        return (has_acl or len(list(self._known.under(prefix))) > 1) and prefix.strip(SEPARATORS).lower() not in teams

    def _prefixes(self, stated: Collection[str]) -> set[str]:
        """Dots are tried before hyphens, so `team-a.` and `team-b.` do not become `team-`."""
        prefixes = set(stated)
        self._forms |= {collision_form(prefix): prefix for prefix in stated}
        empty = [prefix for prefix in self._acl_prefixes if not any(self._known.under(prefix))]
        undeclared = [name for name in self.names if name not in self._declared]
        # A name with no topic must not move the cut of those that have one.
        for names in (sorted(self._declared), [*undeclared, *empty]):
            have_topics = {self._own_part(prefix).strip(SEPARATORS).lower() for prefix in prefixes}
            for separator in (r"\.", "[-_]"):
                chosen = _index(prefixes)
                for name in (name for name in names if not chosen.owner_of(name)):
                    cut = next((cut for cut in self._cuts(name, separator) if self._is_free(cut, chosen)), None)
                    if cut and (name in self._declared or self._is_a_team(cut, name in empty, have_topics)):
                        prefixes.add(self._forms.setdefault(collision_form(cut), cut))
        # An ACL on `shop` and not on `shop.` is a role only if the tenant's prefix is as wide.
        chosen = _index(prefixes)
        for prefix in (each for each in self._acl_prefixes if not chosen.owner_of(each, True)):
            narrower = {prefix + end for end in SEPARATORS} & prefixes.difference(stated)
            is_alone = all(x.name == prefix or x.name.startswith(tuple(narrower)) for x in self._known.under(prefix))
            if len(narrower) < 2 and is_alone and self._is_free(prefix, _index(prefixes - narrower)):
                prefixes = (prefixes - narrower) | {self._forms.setdefault(collision_form(prefix), prefix)}
        return prefixes

    def _own_part(self, prefix: str) -> str:
        """The prefix without the start that it shares with other teams."""
        cuts = [cut.end() for cut in re.finditer(r"\." if "." in prefix else "[-_]", prefix[:-1])]
        own = prefix[max((end for end in cuts if self._stems.is_shared(prefix[:end])), default=0) :]
        return own if len(own.strip(SEPARATORS)) > 1 else prefix

    def _named(self, prefixes: Collection[str], stated: Collection[str], names: Names) -> dict[str, str]:
        """The prefix of each tenant."""
        teams = self._teams.by_name
        found = {name: prefix for name, team in teams.items() if (prefix := team.stated_prefix)}
        guessed = sorted(set(prefixes).difference(found.values()))
        short = {prefix: as_name(prefix if stated else self._own_part(prefix), "tenant") for prefix in guessed}
        counts = Counter(name.lower() for name in short.values())
        for prefix, name in short.items():
            choice = name if counts[name.lower()] == 1 else as_name(prefix, "tenant")
            found[choice if choice in teams and choice not in found else names.unique(choice)] = prefix
        return found

    def _new_prefix(self, tenant: str, prefixes: Mapping[str, str]) -> str:
        chosen, choices = _index(prefixes.values()), [f"{start}{tenant}." for start in ("", "tenant.", "0.")]
        free = (each for each in choices if self._is_free(each, chosen, tenant))
        # A topic under it would change hands without a word.
        return next(
            (x for x in free if all(self._teams.topics.owner_of(y.name) for y in self._known.under(x))), choices[0]
        )

    def _namespaces(self, prefixes: Mapping[str, str], owners: Mapping[str, str]) -> list[Namespace]:
        keys: dict[str, dict[str, str]] = {tenant: {} for tenant in prefixes}
        used = set()
        for topic, tenant in sorted(owners.items()):
            key = _key(prefixes[tenant], topic, self._full_names)
            keys[tenant][topic] = topic if (tenant, key) in used else key
            used.add((tenant, key))
        return [Namespace(tenant, prefix, keys[tenant]) for tenant, prefix in prefixes.items()]

    def namespaces(self, stated: Collection[str]) -> list[Namespace]:
        """`stated` come from --prefix. The last has the topics that nothing ties to a tenant, and may be empty."""
        teams, names = self._teams, Names([*self._taken.tenants, *self._teams.by_name])
        of_teams = [prefix for team in teams.by_name.values() if (prefix := team.stated_prefix)]
        prefixes = self._named(self._prefixes([*stated, *of_teams]), stated, names)
        for team in (team for team in teams.by_name if team not in prefixes):
            prefixes[team] = self._new_prefix(team, prefixes)
        index = PrefixIndex(Span(prefix, True, tenant) for tenant, prefix in prefixes.items())
        owners = {}
        for topic in self.names:
            # `shop` and `shop_old` belong to `shop.` too.
            spellings = (*(topic + end for end in SEPARATORS), topic.replace("_", ".", 1))
            if tenant := teams.topics.owner_of(topic) or next(filter(None, map(index.owner_of, spellings)), None):
                owners[topic] = tenant
        principals = PrincipalOwners(self._namespaces(prefixes, owners), self._access, teams)
        added: dict[str, str] = {}
        for topic in (topic for topic in self.names if topic not in owners):
            writers = [each for each in self._writers.get(topic, ()) if each != EVERYONE]
            users = writers or ([] if topic in self._declared else self._readers.get(topic, []))
            guess = principals.as_writer if topic in self._declared else principals.of
            # Its prefix is no tenant's, because the file of teams has given away a part of it.
            cut = next(self._cuts(topic, r"\." if "." in topic else "[-_]"), None)
            word = cut and any(teams.topics.under(cut)) and as_name(self._own_part(cut), "")
            if not word and (tenant := most_common(guess(self._access[each]) for each in users)):
                owners[topic] = tenant
            elif word := word or most_common(as_name(first_word(each), "") for each in writers):
                if word not in added:
                    added[word] = tenant = word if word in teams.by_name else names.unique(word)
                    prefixes[tenant] = prefixes.get(tenant) or self._new_prefix(tenant, prefixes)
                owners[topic] = added[word]
        unsorted = names.unique(UNSORTED)
        prefixes[unsorted] = self._new_prefix(unsorted, prefixes)
        return self._namespaces(prefixes, dict.fromkeys(self.names, unsorted) | owners)
