"""The lines of a preview that say what an adoption takes over. Pulumi itself shows only a new resource."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from kafka_tenancy.claims.live_owners import LiveOwners
from kafka_tenancy.claims.ownership import Owner, Owners, Tenure, in_namespace
from kafka_tenancy.kinds import WITH_VALUE, subject_of
from kafka_tenancy.kinds.acl import binding_of
from kafka_tenancy.kinds.setting import topic_of
from kafka_tenancy.model.claims import ClaimRequest
from kafka_tenancy.model.names import USER, Name
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, kind_of, name_of, of_kind
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.topics import same_setting


@dataclass(frozen=True)
class AdoptionNotes:
    """Words what `Adoption` has found. Its fields are that class's."""

    request: ClaimRequest
    new: ObjectStates
    foreign: Mapping[ObjectKey, str]
    rivals: Mapping[ObjectKey, list[Owner]]
    live: ObjectStates
    live_owners: LiveOwners

    def lines(self) -> Iterator[str]:
        if self.foreign:
            changes = list(self._changes())
            outcome = "These will change:" if changes else "None of them will change."
            yield f"Adopting {len(self.foreign)} existing objects. {outcome}"
            yield from changes
            yield from self._reach()
        yield from self._logins()

    def _difference(self, item: ObjectKey) -> str | None:
        ours, live = self.request.wanted[item], self.live.get(item)
        if kind_of(item) == Kind.TOPIC and live:
            before = (live.partitions, live.replication_factor)
            after = (ours.partitions, ours.replication_factor or live.replication_factor)
            return f"partitions and replicas {before} => {after}" if before != after else None
        if kind_of(item) in WITH_VALUE:
            unchanged = live and same_setting(ours.value, live.value)
            return None if unchanged else f"{live.value if live else 'unset'} => {ours.value}"
        return None

    def _changes(self) -> Iterator[str]:
        settings = [item for item in of_kind(self.new, Kind.SETTING) if topic_of(item) in self.foreign]
        for item in (*self.foreign, *settings):
            if change := self._difference(item):
                yield f"  {item}: {change}"
            if self.request.wanted[item].deletable and item in self.live:
                yield f"  {item}: can now be deleted with all of its records, by taking it out of the files"

    @cached_property
    def _taken(self) -> Owners:
        """The topics, groups and transactional ids that were someone else's."""
        names = [owner.name for owners in self.rivals.values() for owner in owners]
        names += (Name("topic", name_of(item)) for item in self.foreign if kind_of(item) is Kind.TOPIC)
        return Owners(Owner(name, Tenure.USED) for name in dict.fromkeys(names) if name.space != USER)

    def _reach(self) -> Iterator[str]:
        for item, reason in self.foreign.items():
            if kind_of(item) is Kind.PREFIX and item in self.rivals:
                topics = sorted(owner.name.text for owner in self.rivals[item] if not owner.name.is_prefix)
                yield f"  {item} takes in the topics {', '.join(topics)}" if topics else f"  {item} {reason}"
            elif item not in self.live:
                yield f"  {item} {reason}"
        for item in of_kind(self.new, Kind.ACL):
            if item not in self.live and (name := subject_of(item)):
                binding = binding_of(item)
                touched = sorted(str(each.name) for each in chain(*self._taken.covering(name), self._taken.under(name)))
                deletes = binding.permission == "allow" and binding.resource == "topic" and binding.decides("delete")
                if touched:
                    yield f"  New: `{binding}`, which {'can delete' if deletes else 'reaches'} {', '.join(touched)}"

    def _logins(self) -> Iterator[str]:
        """Whatever the cluster has for a login that is new to its tenant, adopted or not."""
        unknown = []
        for item, ours in of_kind(self.new, Kind.PRINCIPAL).items():
            name, source = subject_of(item), self.live_owners.sources.get(item)
            if not name or (source and item not in self.foreign):
                continue
            along: dict[Kind, list[str]] = defaultdict(list)
            for owner in chain(*self.live_owners.owners(USER).covering(name)):
                held = self.request.wanted.get(evidence := ObjectKey(owner.evidence))
                if owner.evidence and owner.tenure is not Tenure.HELD and not (held and held.tenant == ours.tenant):
                    along[kind_of(evidence)].append(evidence)
            if along:
                yield f"With {name_of(item)}, {ours.tenant} gets all that the cluster has for it:"
                yield from (f"  {each}" for each in chain(*along.values()))
            if not in_namespace(name.text, ours.tenant):
                unknown.append(f"{name_of(item)} ({ours.tenant})")
        if unknown:
            yield (
                f"These logins are not named after their tenants: {some(unknown)}. "
                "Kafka does not show its `super.users`, so check that none is among them."
            )
