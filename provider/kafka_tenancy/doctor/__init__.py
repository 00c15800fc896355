"""What a cluster, a login and this machine can and cannot do for a catalog. Nothing is written anywhere."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import TypeVar

from kafka_tenancy.cluster.session import Session
from kafka_tenancy.doctor import brokers, ledger, msk, permissions, software, surroundings
from kafka_tenancy.doctor.connecting import Connecting, Reached
from kafka_tenancy.doctor.context import DoctorContext
from kafka_tenancy.doctor.steps import Step, TimedWork, failed, skipped, warned
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.plan.desired import Plan, states_of

T = TypeVar("T")
_Checks = Mapping[str, Callable[[T], Step | list[Step]]]

_OF_CLUSTER: _Checks[DoctorContext] = {
    "version": software.version,
    "service": software.service,
    "calls": software.calls,
    permissions.PREVIEW: permissions.preview_and_apply,
    "authorizer": brokers.authorizer,
    "broker-count": brokers.count,
    "racks": brokers.racks,
    "follower-fetching": brokers.follower_fetching,
    "ledger": ledger.ledger,
    msk.NAME: msk.scram_secrets,
    "connect-workers": surroundings.connect_workers,
}
_OF_SURROUNDINGS: _Checks[Plan] = {
    "secret-store": surroundings.secret_store,
    "prometheus": surroundings.prometheus,
    "pulumi": surroundings.pulumi,
}
_CLUSTER_SECONDS, _SURROUNDINGS_SECONDS = 30, 12
_OPTIONAL = ("prometheus", "connect-workers")
"""A preview and an apply do without these, so a failure is a warning."""


def _start(checks: _Checks[T], subject: T, seconds: int) -> dict[str, TimedWork[Step | list[Step]]]:
    late = f"There was no answer in {seconds} seconds. Check the address, the route to it, and that its server is up."
    return {name: TimedWork(partial(check, subject), seconds, late) for name, check in checks.items()}


def _results(
    plan: Plan, tasks: Mapping[str, TimedWork[Step | list[Step]]], optional: Collection[str] = _OPTIONAL
) -> Iterator[Step]:
    for name, task in tasks.items():
        try:
            result = task.result()
        except Exception as error:  # An answer that no Apache Kafka gives must not hide the other steps.
            unforeseen = f"This step failed with {type(error).__name__}. Check it by hand, and report that as a bug."
            message = str(error) if isinstance(error, TenancyError) else unforeseen
            place = plan.environment.place({"prometheus": name, "secret-store": "secrets"}.get(name, "cluster"))
            result = (warned if name in optional else failed)(name, place, message)
        yield from [result] if isinstance(result, Step) else result


def _of_cluster(plan: Plan, reached: Reached | None) -> list[Step]:
    if not reached:
        return []
    specs = [*plan.platform.specs, *(spec for tenant in plan.tenants.values() for spec in tenant.specs)]
    try:
        session = Session(reached.connection)
    except TenancyError as error:
        return [failed("version", plan.environment.place("cluster"), str(error))]
    with session:
        context = DoctorContext(plan, states_of(specs), session, reached.advertised, reached.brokers)
        return list(_results(plan, _start(_OF_CLUSTER, context, _CLUSTER_SECONDS)))


def examine(plan: Plan, connection: Connection) -> list[Step]:
    """Every step, always in the same order. One that needs another that failed is skipped."""
    steps = [surroundings.catalog(plan)]
    around = _start(_OF_SURROUNDINGS, plan, _SURROUNDINGS_SECONDS)
    connecting = Connecting(plan.environment, connection)
    steps += connecting.steps()
    found = {step.name: step for step in _of_cluster(plan, connecting.reached)}
    for check in _OF_CLUSTER:
        for name in (check, permissions.APPLY) if check == permissions.PREVIEW else (check,):
            steps.append(found.get(name) or skipped(name))
    # A login that is only for previews has no use for the store.
    only_previews = any(step.name == permissions.APPLY and step.findings for step in steps)
    return [*steps, *_results(plan, around, [*_OPTIONAL, *["secret-store"] * only_previews])]
