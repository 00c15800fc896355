"""Writes many tenants' objects in a few large batches, and narrows a rejection down to the object that caused it."""

from collections import defaultdict
from collections.abc import Mapping

from kafka_tenancy.claims.interfaces import ClusterView
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds import ON_CLUSTER, unit_of
from kafka_tenancy.kinds.definition import Phase
from kafka_tenancy.model.objects import ObjectKey, ObjectStates, kind_of

_MOST_REJECTIONS = 25
"""More than this many are the cluster's fault or the login's, not a tenant's."""


class Batches:
    def __init__(self, cluster: ClusterView, passwords: Mapping[ObjectKey, str], holds_back: bool) -> None:
        self._cluster, self._passwords, self._holds_back = cluster, passwords, holds_back
        self._rejections = 0
        self._stopped: dict[str, str] = {}
        """The tenants whose access must not be written, with the reason."""
        self._lacks_quota = False
        self.rejected: list[Refusal] = []
        self.written: set[ObjectKey] = set()

    def write(self, states: ObjectStates) -> None:
        """Write phase by phase. A rejection raises without `holds_back`, or if the object is the platform's."""
        phases: dict[Phase, dict[ObjectKey, ObjectStates]] = defaultdict(lambda: defaultdict(dict))
        for item, state in states.items():
            phases[ON_CLUSTER[kind_of(item)].phase(item)][unit_of(item)][item] = state
        for phase, units in sorted(phases.items()):
            if phase == Phase.DEFAULT_LIMITS and self._lacks_quota:
                continue
            ready = []
            for unit in units.values():
                if phase in (Phase.GRANTS, Phase.LOGINS) and (
                    reason := self._stopped.get(next(iter(unit.values())).tenant)
                ):
                    self._set_aside(unit, reason)
                else:
                    ready.append(unit)
            self._write(ready, phase)

    def _write(self, units: list[ObjectStates], phase: Phase) -> None:
        states = {item: state for unit in units for item, state in unit.items()}
        passwords = {item: self._passwords[item] for item in states.keys() & self._passwords.keys()}
        if not states or not (reason := self._cluster.write(states, passwords)):
            self.written |= states.keys()
            return
        tenants = {state.tenant for state in states.values()}
        if not self._holds_back or tenants == {""} or self._rejections >= _MOST_REJECTIONS:
            raise TenancyError(reason)
        if len(units) > 1:
            self._write(units[: len(units) // 2], phase)
            self._write(units[len(units) // 2 :], phase)
            return
        self._rejections += 1
        self._lacks_quota |= phase == Phase.NAMED_LIMITS
        if phase in (Phase.NAMED_LIMITS, Phase.DENIALS):
            self._stopped |= dict.fromkeys(tenants, reason)
        self._set_aside(states, reason)

    def _set_aside(self, unit: ObjectStates, reason: str) -> None:
        item = max(unit)
        self.rejected.append(Refusal(reason, unit[item].tenant, item, whole_tenant=False, is_rejection=True))
