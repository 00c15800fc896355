"""How an apply's reads and writes go round the throttles and suspensions that are on the brokers."""

import secrets
from collections.abc import Callable, Iterable, Mapping

from kafka_tenancy.claims.overrides import Overrides, Values, states_of
from kafka_tenancy.cluster import objects
from kafka_tenancy.cluster.connection.freshness import has_deferred_checks, read_back, unless_overtaken
from kafka_tenancy.cluster.ledger import DEFERRED, Ledger
from kafka_tenancy.cluster.objects import Snapshot
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.claims import FORMAT
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, ObjectStates, of_kind
from kafka_tenancy.model.overrides import Deferred

_KINDS = (Kind.QUOTA, Kind.ACL)


def put_values(session: Session, values: Values) -> None:
    """Writes go first, so that a client is never between two limits."""
    objects.write(session, states_of(values), {})
    objects.remove(session, {item: ObjectState(value="0") for item, value in values.items() if value is None})


def scrambled(credentials: Iterable[ObjectKey]) -> dict[ObjectKey, str]:
    """Passwords that nobody knows. A credential that was deleted instead would look like drift, and be restored."""
    return {item: secrets.token_urlsafe(32) for item in credentials}


class LiftedSnapshot(Snapshot):
    """The cluster as it would be without overrides, so that no refresh or preview takes one for drift."""

    def __init__(self, session: Session, ledger: Ledger) -> None:
        super().__init__(session)
        self._ledger = ledger
        self._lifted: dict[Kind, tuple[ObjectStates, ObjectStates]] = {}

    def listing(self, kind: Kind) -> ObjectStates:
        live = super().listing(kind)
        if kind not in _KINDS:
            return live
        if kind not in self._lifted or self._lifted[kind][0] is not live:
            # Read second, since an override is in the ledger before it is on the brokers.
            overrides, lifted = self._ledger.overrides(), live
            if overrides.entries:
                lifted = states_of(overrides.lifted({item: state.value for item, state in live.items()}, kind))
            self._lifted[kind] = live, lifted
        return self._lifted[kind][1]


def write(session: Session, ledger: Ledger, states: ObjectStates, passwords: Mapping[ObjectKey, str]) -> None:
    def act(free: ObjectStates, overrides: Overrides) -> None:
        known = {item: password for item, password in passwords.items() if item in free}
        objects.write(session, free, known | scrambled(known.keys() & overrides.retired_among(free)))

    _round_overrides(session, ledger, states, act, is_removal=False)


def remove(session: Session, ledger: Ledger, states: ObjectStates) -> None:
    _round_overrides(session, ledger, states, lambda free, _: objects.remove(session, free), is_removal=True)


def _differ(earlier: Overrides, later: Overrides) -> bool:
    return (earlier.entries, earlier.retired) != (later.entries, later.retired)


def _overtaken(states: ObjectStates, earlier: Overrides, later: Overrides) -> set[ObjectKey]:
    """Those of the objects that a command may have written between the two readings."""
    if not _differ(earlier, later):
        return set()
    displaced = {item for item in of_kind(states, *_KINDS) if earlier.displaces(item) or later.displaces(item)}
    return displaced.union(later.retired_among(states))


def _round_overrides(
    session: Session,
    ledger: Ledger,
    states: ObjectStates,
    act: Callable[[ObjectStates, Overrides], None],
    is_removal: bool,
) -> None:
    """Act on what no override decides, and note the rest for `resume`.

    A command writes the ledger and then the brokers. A merge writes the brokers and then reads the ledger again.
    So in a race, one of the two sees the other, however old the merge's first reading is. A reading waits until a
    broker has caught up, so a run that defers its read-backs starts from its last one, and defers the second too.
    """
    if not of_kind(states, *_KINDS, Kind.CREDENTIAL):
        act(states, Overrides())
        return

    def act_on(left: ObjectStates, seen: Overrides) -> None:
        displaced = set(filter(seen.displaces, of_kind(states, *_KINDS))) if seen.entries else set()
        for item in sorted(displaced):
            ledger.append(DEFERRED + item, Deferred(format=FORMAT, value=None if is_removal else states[item].value))
        decided = set(filter(seen.decides, displaced))
        with unless_overtaken(lambda: _overtaken(states, seen, ledger.overrides())):
            put_values(session, seen.due(decided))
            act({item: state for item, state in left.items() if item not in decided}, seen)
        read_back(lambda: read_again(decided, seen))

    def read_again(decided: set[ObjectKey], seen: Overrides) -> None:
        if _differ(seen, now := ledger.overrides()):
            act_on({item: states[item] for item in (*decided, *now.retired_among(states))}, now)

    act_on(states, ledger.last_overrides() if has_deferred_checks() else ledger.overrides())
