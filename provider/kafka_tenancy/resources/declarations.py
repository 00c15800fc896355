"""What one program has declared on a cluster. The ledger lets a stack's claims overlap, so that things can move."""

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds import WITH_VALUE, kinds_with
from kafka_tenancy.kinds.definition import Sharing
from kafka_tenancy.model.claims import ClaimRequest
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, kind_of, name_of, of_kind
from kafka_tenancy.model.prefix_index import Span, overlaps

_ONCE = kinds_with(Sharing.NAME, Sharing.PART, Sharing.PER_ENVIRONMENT)


class Declarations:
    def __init__(self) -> None:
        self._labels: set[str] = set()
        self._things: dict[ObjectKey, tuple[str, ObjectState]] = {}
        self._prefixes: list[Span[tuple[str, str]]] = []

    def add(self, request: ClaimRequest) -> None:
        """Raise if an earlier resource would undo this one's work on every run."""
        label = request.claimant.resource or "the catalog"
        if label in self._labels:
            raise TenancyError(f"{label} is declared twice on this cluster. Rename one")
        self._labels.add(label)
        for item, state in of_kind(request.wanted, *_ONCE, *WITH_VALUE).items():
            first, theirs = self._things.setdefault(item, (label, state))
            if first != label and (kind_of(item) in _ONCE or theirs.value != state.value):
                raise TenancyError(f"{first} declares {item} too. Keep it in one of them")
        if prefixes := of_kind(request.wanted, Kind.PREFIX):
            self._prefixes += [Span(name_of(item), True, (label, state.tenant)) for item, state in prefixes.items()]
            for outer, inner in overlaps(self._prefixes):
                if outer.owner != inner.owner and not (outer.owner[1] and outer.owner[1] == inner.owner[1]):
                    raise TenancyError(
                        f"the prefix '{inner.name}' of {inner.owner[0]} lies inside '{outer.name}' of "
                        f"{outer.owner[0]}. Choose one outside it, or give both the same tenant"
                    )
