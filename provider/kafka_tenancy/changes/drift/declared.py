"""Declared objects that are missing or changed, and removed ones that remain. `pulumi up --refresh` mends these."""

from collections.abc import Iterator

from msgspec.structs import replace

from kafka_tenancy.changes.comparison import Comparison
from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.changes.drift.services import suspect
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.kinds.definition import Drift
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.objects import ObjectStates, kind_of, of_kind
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.plan.places import places_of


def _live(survey: Survey, states: ObjectStates) -> ObjectStates:
    """Those of the objects that the survey has, as it has them."""
    return {
        item: live
        for kind, definition in ON_CLUSTER.items()
        for item, state in of_kind(states, kind).items()
        if (live := definition.in_survey(survey, item, state))
    }


def differences(context: DriftContext) -> Iterator[Finding]:
    plan, wanted = context.plan, context.wanted
    held = {item: state for record in context.own_records for item, state in record.wanted.items()}
    if unseen := of_kind(wanted, *context.survey.unseen):
        wanted = {item: state for item, state in wanted.items() if item not in unseen}
    comparison = Comparison(wanted, held, _live(context.survey, wanted))
    tenants = {wanted[item].tenant for item in comparison.drifted} - {""}
    places = places_of((plan.tenants[name] for name in tenants), plan)
    for item in comparison.drifted:
        live = comparison.observed.get(item)
        drift = Drift(item, wanted[item], live, comparison.is_applied(item), context.origins.get(item))
        for message in ON_CLUSTER[kind_of(item)].drift_messages(drift, context.survey):
            place = places.get(item) or context.place_of([])
            yield Finding.error(place, "changed" if live else "missing", message + suspect(plan, drift))


def leftovers(context: DriftContext) -> Iterator[Finding]:
    """What has left the files and not yet the cluster, as the next `pulumi up` will settle it."""
    plan = context.plan
    others = [record for record in context.ledger if not context.is_of_catalog(record)]
    for record in context.own_records:
        pending = replace(
            record,
            held=record.held | context.wanted,
            leaving=frozenset(record.held.keys() - context.wanted.keys()),
            elsewhere=frozenset(),
            let_go=plan.released,
        )
        removals = Settlement(pending, others).removals
        for item in _live(context.survey, removals):
            message = f"{item} is no longer in the catalog. Run `pulumi up` on {record.claimant.stack} to remove it."
            yield Finding.error(context.place_of([removals[item].tenant]), "leftover", message)


RULES = (differences, leftovers)
