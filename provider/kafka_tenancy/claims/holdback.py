"""Takes the changes of refused ("stuck") tenants out of a request, so that the other tenants' can be applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from kafka_tenancy.claims.conflicts import conflicts
from kafka_tenancy.claims.neighbours import Neighbours
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.kinds import OF_ONE_TENANT, ON_CLUSTER, unit_of
from kafka_tenancy.kinds.acl import binding_of
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import FORMAT, Claimant, ClaimRequest, Record
from kafka_tenancy.model.objects import (
    Kind,
    ObjectKey,
    ObjectState,
    ObjectStates,
    kind_of,
    name_of,
    object_key,
    of_kind,
)

_NOT_OF_TOPICS = ON_CLUSTER.keys() - {Kind.TOPIC, Kind.SETTING}


def _binding(item: ObjectKey) -> Binding | None:
    return binding_of(item) if kind_of(item) == Kind.ACL else None


@dataclass(frozen=True)
class Holdback:
    """Works out from the refusals which objects stay as they are, and what is left of the request."""

    asked: ClaimRequest
    before: ObjectStates
    """What the stack wanted until now."""
    refusals: Sequence[Refusal]

    @cached_property
    def _whole(self) -> set[str]:
        """The tenants that stay as they were. One that is being renamed stays under its old name."""
        named = {each.tenant for each in self.refusals if each.whole_tenant}
        givers = (
            self.before[item].tenant
            for item, state in of_kind(self.asked.wanted, *OF_ONE_TENANT).items()
            if state.tenant in named and item in self.before
        )
        return named | {name for name in givers if object_key(Kind.TENANT, name) not in self.asked.wanted}

    @cached_property
    def _refused(self) -> set[ObjectKey]:
        units = {unit_of(each.item) for each in self.refusals if each.item and not each.whole_tenant}
        return {
            item
            for item, state in (self.before | self.asked.wanted).items()
            if (state.tenant in self._whole and not self._is_revocation(item)) or (units and unit_of(item) in units)
        }

    def _is_revocation(self, item: ObjectKey) -> bool:
        """Whether it takes a grant from an outsider, with none in its place. Even a stuck tenant may do that."""
        if item in self.asked.wanted or not (binding := _binding(item)) or binding.permission == "deny":
            return False
        tenant, holder = self.before[item].tenant, self.before.get(object_key(Kind.PRINCIPAL, binding.principal))
        return not (holder and holder.tenant == tenant) and (tenant, binding.principal) not in self._new_grantees

    @cached_property
    def _new_grantees(self) -> set[tuple[str, str]]:
        new = ((state, _binding(item)) for item, state in self.asked.wanted.items() if item not in self.before)
        return {(state.tenant, binding.principal) for state, binding in new if binding}

    def _replaced(self) -> Iterator[ObjectKey]:
        """What a refused new object may be meant to replace. A new topic replaces only topics and their ACLs."""
        new = {item: self.asked.wanted[item] for item in self._refused - self.before.keys()}
        with_topic = {state.tenant for state in of_kind(new, Kind.TOPIC).values()}
        with_more = {state.tenant for state in of_kind(new, *_NOT_OF_TOPICS).values()}
        # A connector that keeps its old config still needs its old access.
        connectors = of_kind(self.asked.wanted, Kind.CONNECTOR).items()
        with_more |= {own.tenant for item, own in connectors if item in self._refused and self.before.get(item) != own}
        dropped = {item: state for item, state in self.before.items() if item not in self.asked.wanted}
        topics = {item for item, state in of_kind(dropped, Kind.TOPIC).items() if state.tenant in with_topic}
        for item, state in dropped.items():
            binding = _binding(item)
            is_of_topic = (topic_key(binding.name) if binding else unit_of(item)) in topics
            if (is_of_topic or state.tenant in with_more) and not self._is_revocation(item):
                yield item

    @cached_property
    def frozen(self) -> set[ObjectKey]:
        """The objects that stay as they are, whether they exist or not."""
        return {*self._refused, *self._replaced(), *self._slow_lane()} if self.refusals else set()

    def _slow_lane(self) -> Iterator[ObjectKey]:
        """A slow lane that comes before a tenant's own quota would catch its clients."""
        if any(kind_of(item) == Kind.QUOTA for item in self._refused - self.before.keys()):
            for item, state in of_kind(self.asked.wanted, Kind.QUOTA).items():
                if split_quota(item)[0].is_default and self.before.get(item) != state:
                    yield item

    @cached_property
    def request(self) -> ClaimRequest:
        if not self.frozen:
            return self.asked
        wanted = {item: state for item, state in self.asked.wanted.items() if item not in self.frozen}
        # The tiered size that was asked for may be that of a topic which stays as it is.
        stuck = {self.asked.wanted.get(item, self.before.get(item, ObjectState())).tenant for item in self.frozen}
        return replace(
            self.asked,
            wanted=wanted | {item: self.before[item] for item in self.frozen & self.before.keys()},
            tiered={name: size for name, size in self.asked.tiered.items() if name not in stuck},
        )

    @cached_property
    def held_back(self) -> dict[ObjectKey, ObjectState | None]:
        """What was asked for in vain. None stands for a removal."""
        asked = self.asked.wanted
        return {item: asked.get(item) for item in self.frozen if asked.get(item) != self.before.get(item)}

    def covers(self, refusal: Refusal) -> bool:
        return refusal.tenant in self._whole or (not refusal.whole_tenant and refusal.item in self.frozen)

    def consequences(self) -> Iterator[Refusal]:
        """What other tenants ask for that makes sense only once a stuck tenant's change is applied."""
        if not self._whole:
            return
        yield from self._names_not_given_up()
        stuck = f"It waits for {min(self._whole)}, which is stuck."
        refused = {item: state for item, state in self.held_back.items() if state and state.tenant in self._whole}
        principals = {name_of(item) for item in of_kind(refused, Kind.PRINCIPAL) if item not in self.before}
        pools = {state.reservation.cost_center for state in refused.values() if state.reservation}
        sharers = {
            state.tenant
            for state in self.asked.wanted.values()
            if state.reservation and state.reservation.cost_center in pools
        }
        for item, state in of_kind(self.request.wanted, Kind.ACL, Kind.QUOTA).items():
            if (was := self.before.get(item)) == state or not state.tenant:
                continue
            if (binding := _binding(item)) and binding.principal in principals and binding.permission == "allow":
                yield Refusal(f"{item} is for a principal that is not applied yet. {stuck}", state.tenant, item, False)
            elif not binding and state.tenant in sharers and was and float(state.value) > float(was.value):
                yield Refusal(f"{item} is shared by a cost center. {stuck}", state.tenant, item, False)

    def _names_not_given_up(self) -> Iterator[Refusal]:
        """The rules judged the files as they are, in which a stuck tenant no longer has these names."""
        kept = {
            item: state
            for item, state in of_kind(self.before, *OF_ONE_TENANT).items()
            if state.tenant in self._whole and self.asked.wanted.get(item, ObjectState()).tenant != state.tenant
        }
        others = {item: state for item, state in self.asked.wanted.items() if state.tenant not in self._whole}
        holder = Record(format=FORMAT, claimant=Claimant(owner="", project="", stack=""), held=kept)
        for each in conflicts(self.before, Neighbours(replace(self.asked, wanted=others, capacity={}), [holder])):
            yield each._replace(message=f"{each.item} is still in use by a tenant that is stuck. Mend that one first.")
