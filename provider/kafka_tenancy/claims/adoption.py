"""Finds the objects and names in a request that exist already or were someone else's. Taking those needs `adopt`."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property, partial

from kafka_tenancy.claims.adoption_notes import AdoptionNotes
from kafka_tenancy.claims.cost_centers import shared_cost_centers
from kafka_tenancy.claims.interfaces import ClusterView
from kafka_tenancy.claims.live_owners import LastHolder, LiveOwners
from kafka_tenancy.claims.neighbours import Neighbours, holder_text
from kafka_tenancy.claims.ownership import Owner, Owners, Tenure, declared_by, in_namespace
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.kinds import NAMES, SHARED, definition_of, subject_of
from kafka_tenancy.kinds.acl import binding_of
from kafka_tenancy.kinds.definition import Sharing
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.names import CLIENT_ID, USER, Name
from kafka_tenancy.model.objects import (
    DEPLOYER,
    Kind,
    ObjectKey,
    ObjectState,
    ObjectStates,
    kind_of,
    name_of,
    names_of_kind,
    object_key,
    of_kind,
)

_ANONYMOUS = Name(USER, "ANONYMOUS")


@dataclass(frozen=True)
class Adoption:
    """Decides what in a request needs `adopt`. It runs once the request conflicts with no other claim."""

    record: Record
    """Our own, as it was before."""
    neighbours: Neighbours
    cluster: ClusterView

    @property
    def request(self) -> ClaimRequest:
        return self.neighbours.request

    @cached_property
    def live_topics(self) -> ObjectStates:
        """The wanted topics that exist, and those of their newly wanted settings that are set."""
        return self.cluster.live(of_kind(self._new, Kind.SETTING) | of_kind(self.request.wanted, Kind.TOPIC))

    @cached_property
    def live(self) -> ObjectStates:
        """The wanted topics, and the newly wanted other objects, that exist."""
        of_topics = of_kind(self._new, Kind.TOPIC, Kind.SETTING)
        others = {item: state for item, state in self._new.items() if item not in of_topics}
        return self.live_topics | self.cluster.live(others)

    @cached_property
    def _new(self) -> ObjectStates:
        """What the claim does not hold, and the names that it holds for another tenant."""
        held = self.record.held
        return {
            item: state
            for item, state in self.request.wanted.items()
            if item not in held or (held[item].tenant != state.tenant and kind_of(item) in NAMES)
        }

    @cached_property
    def _arriving(self) -> list[str]:
        return names_of_kind(self._new, Kind.TENANT)

    @cached_property
    def _live_owners(self) -> LiveOwners:
        return LiveOwners(self.record, self.neighbours.records, self._arriving, self.cluster)

    @property
    def topic_names(self) -> Set[str]:
        return self._live_owners.topic_names

    @property
    def sources(self) -> dict[ObjectKey, LastHolder]:
        return self._live_owners.sources

    @cached_property
    def _declared(self) -> Owners:
        return Owners(declared_by(of_kind(self.request.wanted, *NAMES).items(), None))

    @cached_property
    def _renames(self) -> set[tuple[str, str]]:
        """Old and new name of each tenant that leaves while a new one arrives with one of its names."""
        request = self.request
        staying = {*names_of_kind(request.wanted, Kind.TENANT), *request.elsewhere, *request.let_go}
        leaving, arriving = set(names_of_kind(self.record.held, Kind.TENANT)) - staying, set(self._arriving)
        moved = of_kind(self._new, *NAMES).items() if leaving else ()
        pairs = ((self.record.held[item].tenant, state.tenant) for item, state in moved if item in self.record.held)
        return {(old, new) for old, new in pairs if old in leaving and new in arriving}

    def _is_local(self, record: Record | None) -> bool:
        return record is self.record or bool(record and self.neighbours.reads_same_files(record))

    def _is_heir(self, tenant: str, record: Record | None, theirs: str, has_left: bool) -> bool:
        """Whether what that tenant of that record has, or has left, is this tenant's without asking."""
        if not self._is_local(record):
            return False
        if self.neighbours.is_alone:
            return not has_left or theirs in (tenant, "")
        return theirs == tenant or (theirs, tenant) in self._renames

    def _is_own(self, tenant: str, owner: Owner) -> bool:
        if self._is_heir(tenant, owner.record, owner.tenant, owner.tenure is Tenure.LEFT):
            return True
        evidence, wanted = ObjectKey(owner.evidence), self.request.wanted
        if owner.name.space == CLIENT_ID:
            # Within one catalog, `check` decides who shares a client id.
            return self._is_local(owner.record) or self._is_cost_center(tenant, owner)
        if owner.tenure is not Tenure.USED:
            return False
        if owner.name.space == USER:
            # A claim's grant to a tenant's own name, or one that a file makes to the tenant, is meant for it.
            is_approved = evidence in self.request.adopt and evidence not in wanted
            return bool(owner.record) and (is_approved or in_namespace(owner.name.text, tenant))
        if kind_of(evidence) is Kind.ACL:
            evidence = object_key(Kind.PRINCIPAL, binding_of(evidence).principal)
        # That topic or principal is judged by itself.
        return evidence in wanted and wanted[evidence].tenant == tenant

    def _is_cost_center(self, tenant: str, owner: Owner) -> bool:
        ours = self.request.wanted.get(object_key(Kind.TENANT, tenant))
        is_theirs = kind_of(ObjectKey(owner.evidence)) is Kind.TENANT
        return is_theirs and (not ours or not ours.reservation or ours.reservation.cost_center == owner.name.text)

    def _is_ours(self, item: ObjectKey, ours: ObjectState) -> bool:
        """Whether an object that exists is ours to have without `adopt`."""
        if not (source := self.sources.get(item)):
            return False
        kind, has_left = kind_of(item), bool(source.retained)
        if kind is not Kind.TOPIC:
            # What was let go of is foreign again, even to the stack that had it.
            return not has_left and (kind in SHARED or self.neighbours.passes_on(source.record, source.state, ours))
        if self._is_heir(ours.tenant, source.record, source.state.tenant, has_left):
            return True
        # A tenant that was renamed has left topics under the prefix that it still holds.
        owners, name = self._live_owners.owners("topic"), Name("topic", name_of(item))
        return has_left and self._is_local(source.record) and owners.holds(name, partial(self._is_own, ours.tenant))

    def _is_declared(self, item: ObjectKey, name: Name, tenant: str) -> bool:
        """Whether the name lies under another that the tenant asks for, and is judged with that one."""
        return self._declared.holds(name, lambda owner: owner.tenant == tenant and owner.evidence != item)

    def _rivals(self, item: ObjectKey, ours: ObjectState) -> list[Owner]:
        kind, name = kind_of(item), subject_of(item)
        if not name or definition_of(item).sharing is Sharing.PART or self._is_declared(item, name, ours.tenant):
            return []
        # A worker that is used alone writes nothing: its ACL is judged.
        if kind is Kind.GROUP and self.neighbours.is_alone and not of_kind(self.request.wanted, Kind.TENANT):
            return []
        # What names no tenant is the platform's, which may grant on anything but the data that another repo has left.
        is_platform = not ours.tenant and kind in SHARED
        if is_platform and not (self.neighbours.is_alone and name.space == "topic" and name.text):
            return []
        if kind is Kind.ACL and self._denies_own_application(item, ours.tenant):
            return []
        found = self._live_owners.owners(name.space).rivals(name, partial(self._is_own, ours.tenant))
        return [owner for owner in found if not is_platform or (owner.record and not self._is_local(owner.record))]

    def _bucket_rivals(self, item: ObjectKey, ours: ObjectState) -> list[Owner]:
        """For a key that a user's quota under a client id leaves out, its clients fall to that id's own quota."""
        if kind_of(item) is not Kind.QUOTA or not ours.tenant:
            return []
        user, client_id, _ = split_quota(item)[0]
        if not (isinstance(user, str) and isinstance(client_id, str)):
            return []
        name = Name(CLIENT_ID, client_id)
        found = self._live_owners.owners(CLIENT_ID).rivals(name, partial(self._is_own, ours.tenant))
        return [owner for owner in found if subject_of(ObjectKey(owner.evidence)) == name]

    def _denies_own_application(self, item: ObjectKey, tenant: str) -> bool:
        binding = binding_of(item)
        if binding.permission != "deny":
            return False
        if holder := self.request.wanted.get(principal := object_key(Kind.PRINCIPAL, binding.principal)):
            return holder.tenant == tenant
        return self.neighbours.is_alone and principal in self.sources and self._is_local(self.sources[principal].record)

    @cached_property
    def rivals(self) -> dict[ObjectKey, list[Owner]]:
        """For each newly wanted object, the others whose names it takes or reaches."""
        return {
            item: found
            for item, ours in self._new.items()
            if (found := self._rivals(item, ours) or self._bucket_rivals(item, ours))
        }

    def _reach_of_all(self, item: ObjectKey, ours: ObjectState) -> str | None:
        """Why an object affects others although the cluster shows none of them."""
        kind, name = kind_of(item), subject_of(item)
        if kind is Kind.PRINCIPAL and name == _ANONYMOUS:
            return "is every client that does not log in"
        if kind is not Kind.ACL or not (name and ours.tenant) or self._denies_own_application(item, ours.tenant):
            return None
        binding = binding_of(item)
        if binding.resource == "cluster" or not name.text:
            is_harmless = (binding.permission, binding.operation) == ("allow", "idempotent_write")
            return None if is_harmless else "is about the whole cluster"
        if binding.permission == "allow" or self.neighbours.is_alone or self._is_declared(item, name, ours.tenant):
            return None
        levels = self._live_owners.owners(name.space).covering(name)
        is_own = any(self._is_heir(ours.tenant, each.record, each.tenant, False) for level in levels for each in level)
        return None if is_own else f"shuts {binding.principal} out of names that are not the tenant's"

    @cached_property
    def foreign(self) -> dict[ObjectKey, str]:
        """What is wanted and is not ours, with what there is to know about it."""
        found = {}
        for item, ours in self._new.items():
            if kind_of(item) is not Kind.SETTING and item in self.live and not self._is_ours(item, ours):
                source = self.sources.get(item)
                verb = "was left by" if source and source.retained else "belongs to"
                found[item] = f"{verb} {holder_text(source.record, source.state.tenant)}" if source else "exists"
            elif item in self.rivals:
                found[item] = _rivals_text(item, self.rivals[item])
            elif reason := self._reach_of_all(item, ours):
                found[item] = reason
        return found

    def _deployers(self) -> Iterator[Refusal]:
        """A tenant cannot adopt the login that deploys it. A program's author may, and is warned."""
        recorded = self.record.held.get(DEPLOYER)
        users = {self.cluster.user, recorded and recorded.value}
        for item, ours in () if self.neighbours.is_alone else of_kind(self._new, Kind.PRINCIPAL).items():
            if (name := subject_of(item)) and name.text in users:
                yield Refusal(f"{item} is the platform's login. Give the application its own.", ours.tenant, item)

    def refusals(self) -> list[Refusal]:
        found = list(self._deployers())
        barred = {refusal.item for refusal in found}
        for item, reason in self.foreign.items():
            if item not in self.request.adopt and item not in barred:
                tenant, source = self.request.wanted[item].tenant, self.sources.get(item)
                is_local = self._is_local(source and source.record) or kind_of(item) is Kind.PRINCIPAL
                whose = f"{tenant}'s" if tenant and is_local else "this stack's"
                key = f"`adopt: true` on {tenant}" if tenant else "`platform: adopt`"
                key = "`adopt=True` on the resource" if self.neighbours.is_alone else key
                found.append(Refusal(f"{item} {reason}, and is not {whose}. To take it over, set {key}.", tenant, item))
        return found

    def adoption_notes(self) -> list[str]:
        """What comes with the request that Pulumi's own preview does not show."""
        notes = AdoptionNotes(self.request, self._new, self.foreign, self.rivals, self.live, self._live_owners)
        renames = [f"Tenant {old} becomes {new}, which takes over its names." for old, new in sorted(self._renames)]
        return [*notes.lines(), *renames, *shared_cost_centers(self.record.held, self.neighbours)]


def _rivals_text(item: ObjectKey, rivals: list[Owner]) -> str:
    first = rivals[0]
    holder = holder_text(first.record, first.tenant) if first.record else ""
    if first.name.space == "topic" and not holder:
        more = f" and {len(rivals) - 1} more topics" if rivals[1:] else ""
        return f"covers {first.name.text}{more}"
    if not first.evidence:
        return (
            f"is among {first.name}, which "
            + ("were left by " if first.tenure is Tenure.LEFT else "belong to ")
            + holder
        )
    if first.evidence == item:
        return f"{'was left by' if first.tenure is Tenure.LEFT else 'belongs to'} {holder}"
    if first.tenure is Tenure.USED and first.name.space != "topic":
        return f"names {first.name}, as does `{first.evidence}` " + (f"of {holder}" if holder else "on the cluster")
    return f"overlaps {first.evidence}, which {'was left by' if first.tenure is Tenure.LEFT else 'belongs to'} {holder}"
