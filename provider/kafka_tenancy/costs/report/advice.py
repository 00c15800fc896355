"""What would lower a tenant's charge, priced on the latest bill."""

from collections.abc import Iterator

from kafka_tenancy.costs.report.figures import quantity, resource
from kafka_tenancy.costs.report.overview import Overview
from kafka_tenancy.costs.report.working import Working
from kafka_tenancy.model.dimensions import RATES

_MEANS = dict.fromkeys(("storage", "tiered"), ", with a shorter retention")
_MEANS |= {"partitions": ", by deleting unused topics"}


def _levers(working: Working, view: Overview | None, tenant: str) -> Iterator[tuple[str, dict[tuple[str, bool], int]]]:
    bases = [(name, pool.is_measured) for pool in working.pools for name in pool.dimensions]
    for name in dict.fromkeys(name for name, _ in bases):
        what = resource(name).lower()
        own = {basis: working.own(tenant, basis[1])[name] for basis in bases if basis[0] == name}
        if name not in RATES:
            yield f"Cut {what} by a tenth{_MEANS.get(name, '')}", {key: each // 10 for key, each in own.items()}
            continue
        if view and tenant not in view.reserved:
            # It has left, or is a quota made by hand, so it has no file to change.
            continue
        if (name, True) in own:
            yield f"Cut {what} by a tenth, for example by compressing", {(name, True): own[name, True] // 10}
        if not (reserved := own.get((name, False))):
            continue
        if not (demand := view.demands.get((tenant, name)) if view else None):
            yield f"Lower quota.{name} by a tenth, if it is not needed", {(name, False): reserved // 10}
        elif demand.wanted < demand.current:
            current, wanted = (quantity(name, each).text for each in (demand.current, demand.wanted))
            days = sum(working.split.days.get(payer, 0) for payer in working.payers[tenant])
            less = max(0, reserved - round(demand.wanted * days))
            yield f"Lower quota.{name} from {current} to {wanted}: it {demand.reason}", {(name, False): less}


def savings(working: Working, view: Overview | None, tenant: str) -> Iterator[tuple[str, int]]:
    """Each change, with the cents that it alone would have saved. A quota in use is lowered only where `tune` would.

    With no measured demand, the change is a tenth less quota.
    """
    for change, less in _levers(working, view, tenant):
        # A cent is only rounding.
        if any(less.values()) and (cents := working.saving(tenant, less)) > 1:
            yield change, cents
