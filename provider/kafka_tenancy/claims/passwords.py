"""Decides whether each password is generated, supplied or adopted, and refuses the return of a retired one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from kafka_tenancy.claims.adoption import Adoption
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.model.claims import PriorClaim
from kafka_tenancy.model.objects import ADOPTED, Kind, ObjectKey, ObjectState, ObjectStates, of_kind
from kafka_tenancy.model.passwords import seed_mark

SUPPLIED = "supplied"


def is_derived(origin: str | None) -> bool:
    return origin not in (None, ADOPTED, SUPPLIED)


def _highest(rotations: Iterable[Mapping[str, int]]) -> dict[str, int]:
    highest: dict[str, int] = defaultdict(int)
    for user, rotation in (each for by_user in rotations for each in by_user.items()):
        highest[user] = max(highest[user], rotation)
    return highest


def _rotations(states: ObjectStates, source: str) -> dict[str, int]:
    credentials = of_kind(states, Kind.CREDENTIAL).items()
    found = ({split_credential(item).user: int(state.value)} for item, state in credentials if state.source == source)
    return dict(_highest(found))


@dataclass(frozen=True)
class Passwords:
    """Finds the origin of each wanted password, and the rotations that it must not go back to."""

    adoption: Adoption
    prior: PriorClaim | None

    @cached_property
    def _wanted(self) -> ObjectStates:
        return of_kind(self.adoption.request.wanted, Kind.CREDENTIAL)

    @cached_property
    def _seed_mark(self) -> str | None:
        cluster = self.adoption.cluster
        return seed_mark(cluster.password_seed, cluster.password_salt) if cluster.password_seed else None

    def _former_origin(self, item: ObjectKey, ours: ObjectState) -> str | None:
        """Where the live password came from, if it is still the one that is wanted."""
        source = self.adoption.sources.get(item)
        origin = source and source.state.value == ours.value and source.record.origins.get(item)
        if item in self.adoption.foreign:
            return origin if origin and origin == self._seed_mark else ADOPTED
        return origin if origin and source and not source.retained else None

    @cached_property
    def origins(self) -> dict[ObjectKey, str]:
        """Empty for a password that needs the seed, when there is none."""
        origins = {}
        for item, ours in self._wanted.items():
            former = self._former_origin(item, ours)
            if former == ADOPTED or ours.source == "previous":
                origins[item] = former or ADOPTED
            else:
                origins[item] = SUPPLIED if ours.source == "supplied" else self._seed_mark or ""
        return origins

    @cached_property
    def _retired_below(self) -> dict[str, int]:
        """The rotation below which each user's passwords are retired. Either the ledger or the state may be lost."""
        adoption, prior = self.adoption, self.prior
        records = [adoption.record, *adoption.neighbours.records]
        return _highest([*(record.rotations for record in records), prior.rotations if prior else {}])

    @cached_property
    def _reached(self) -> dict[str, int]:
        """Each user's highest rotation that was generated. During an overlap, the one before is not retired yet."""
        adoption = self.adoption
        held = [self.prior.request.wanted] if self.prior else []
        for record in (adoption.record, *adoption.neighbours.records):
            held += [record.held, *(entry.things for entry in record.retained)]
        return _highest([self._retired_below, *(_rotations(states, "generated") for states in held)])

    @cached_property
    def rotations(self) -> dict[str, int]:
        """What the record says from now on: by user, the rotation below which all is retired."""
        record = self.adoption.record
        had = _rotations(record.held, "generated")
        supplied = _rotations(self._wanted, "supplied").keys() & had.keys()
        now = (
            had
            | {user: had[user] + 1 for user in supplied}
            | _rotations(self._wanted, "generated")
            | _rotations(self._wanted, "previous")
        )
        ours = {*now, *record.rotations, *(self.prior.rotations if self.prior else ())}
        found = {user: max(now.get(user, 0), self._retired_below.get(user, 0)) for user in sorted(ours)}
        return {user: rotation for user, rotation in found.items() if rotation}

    def _problem(self, item: ObjectKey, ours: ObjectState) -> str | None:
        (user, mechanism), rotation, origin = split_credential(item), int(ours.value), self.origins[item]
        if ours.source == "previous" and not self._former_origin(item, ours):
            return (
                f"{user} has no password of rotation {rotation} under {mechanism} to keep. Kafka has one "
                f"password for each mechanism: raise rotation by 1 and set `mechanism: {mechanism}` with it."
            )
        lowest = (self._retired_below if ours.source == "previous" else self._reached).get(user, 0)
        if is_derived(origin) and rotation < lowest:
            return (
                f"The password of {user} at rotation {rotation} is retired, and passwords only go forward. "
                f"Set its `rotation` to {self._reached[user]} or higher"
                + (", and remove `keep_previous`." if ours.source == "previous" else ".")
            )
        is_unknown = origin == ADOPTED or (
            ours.source == "previous" and (origin == SUPPLIED or self._seed_mark not in (None, origin))
        )
        if is_unknown and item not in self.adoption.cluster.listing(Kind.CREDENTIAL):
            return (
                f"The {mechanism} credential of {user} is gone, and its password was not set here. "
                "Raise its `rotation` for a new one, and remove any `keep_previous`."
            )
        return None

    def refusals(self) -> Iterator[Refusal]:
        reseeded = []
        for item, ours in self._wanted.items():
            former = self._former_origin(item, ours)
            if message := self._problem(item, ours):
                yield Refusal(message, ours.tenant, item, whole_tenant=False)
            elif ours.source == "generated" and self._seed_mark not in (None, former) and is_derived(former):
                reseeded.append(split_credential(item).user)
        if reseeded:
            yield Refusal(
                f"The password seed is not the one that made the passwords of {', '.join(reseeded[:3])}"
                f"{' and others' if reseeded[3:] else ''}, so their clients would be locked out. Use the same seed "
                "and the same `cluster.rebuilt_from`, or raise their `rotation` to move them to this one."
            )
