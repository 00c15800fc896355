"""The stacks that `pulumi up --refresh` would change, or of which that cannot be told.

The ledger shows changed objects, tenants and reservations, stuck tenants and another password seed. The cluster, the
workers and the secret store show drift. The state shows a failed run, and changed inputs, `protect`, connection or
outputs. It is read last, with one `pulumi stack export` for each stack that is not listed by then.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from kafka_tenancy.background import in_background
from kafka_tenancy.catalog.layout import PLATFORM
from kafka_tenancy.catalog.loader import Catalog, load_catalog
from kafka_tenancy.clients.deliveries import with_deliveries
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.kinds import ON_CLUSTER
from kafka_tenancy.model.claims import Record, Stuck
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.objects import ADOPTED, ObjectKey
from kafka_tenancy.model.passwords import seed_mark
from kafka_tenancy.pipeline.pulumi_reads import PulumiReads
from kafka_tenancy.pipeline.state import ExpectedState, Update
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.flaws import warnings_and_flaws
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.plan.supplied import has_supplied_password
from kafka_tenancy.project.connection import STACK_SETTINGS, with_stack_settings
from kafka_tenancy.project.pulumi_cli import StackSummary, stack_settings
from kafka_tenancy.project.stacks import in_order

if TYPE_CHECKING:
    from kafka_tenancy.pipeline.reading import ClusterReading

T = TypeVar("T")
_NAMESPACE = "kafka-tenancy:"
_CLAIM_CHANGES = "its claim in the ledger changes, or is unfinished"
_Outcome = Update | Future[Update | None] | None


class Pending(NamedTuple):
    catalog: Catalog
    updates: dict[str, Update]
    """By stack, in the order in which to apply them."""


def changed_stacks(pulumi: PulumiReads, environment: str, verified: dict[str, str], with_options: bool) -> Pending:
    """The stacks to apply, each with the update that it needs.

    `verified` has a digest for each stack whose state was found unchanged, which saves reading it again. It is updated.
    Only `with_options` is a changed stack's state read, to find the smallest run that will do.
    """
    folder = pulumi.project.folder
    with pulumi.pool, ExitStack() as sessions:
        catalog = load_catalog(folder)
        catalog.environment(environment)
        summaries = {stack.name: stack for stack in pulumi.stacks.result()}
        names = in_order(catalog, environment, {name: bool(each.resource_count) for name, each in summaries.items()})
        if not catalog.tenant_documents and all(Scope.of_stack(name).part == PLATFORM for name in names):
            catalog = load_catalog(folder, tenants_required=False)
        judge = _Judge(pulumi, catalog, environment, sessions, verified, with_options)
        updates = judge.updates([summaries[name] for name in names])
    return Pending(catalog, {name: update for name in names if (update := updates[name])})


class _Judge:
    """Asks the files, the ledger and the cluster first, since each call of the Pulumi CLI is slow to start."""

    def __init__(
        self,
        pulumi: PulumiReads,
        catalog: Catalog,
        environment: str,
        sessions: ExitStack,
        verified: dict[str, str],
        with_options: bool,
    ) -> None:
        self._pulumi, self._project, self._pool = pulumi, pulumi.project, pulumi.pool
        self._catalog, self._environment = catalog, catalog.environment(environment)
        self._sessions, self._verified, self._with_options = sessions, verified, with_options
        # Stacks with the same login share a reading of the cluster and a plan.
        self._reading, self._plan = _once_each(self._read), _once_each(self._make_plan)
        self._drift_reads: list[Future[list[ObjectKey]]] = []

    def updates(self, stacks: list[StackSummary]) -> dict[str, Update | None]:
        if not (program := self._project.program):
            return {stack.name: Update("its program does more than call deploy_catalog()") for stack in stacks}
        connections = {stack.name: self._pool.submit(self._connection, stack.name) for stack in stacks}
        outcomes = {}
        for stack in stacks:
            try:
                outcomes[stack.name] = self._outcome(stack, connections[stack.name].result(), program.protect)
            except TenancyError as error:
                outcomes[stack.name] = _untold(error)
        # Even one that was not needed must end before its session does.
        wait(self._drift_reads)
        return {name: each.result() if isinstance(each, Future) else each for name, each in outcomes.items()}

    def _has_login_settings(self, stack: str) -> bool:
        settings = self._project.settings(stack)
        is_set = any(_NAMESPACE + key in settings for key in STACK_SETTINGS.values())
        return is_set or self._project.uses_esc(stack)

    def _connection(self, stack: str) -> Connection:
        """The connection as the stack's provider resource has it."""
        settings = stack_settings(self._project.folder, stack) if self._has_login_settings(stack) else {}
        return with_stack_settings(self._environment.cluster.connection, lambda key: settings.get(_NAMESPACE + key))

    def _read(self, stored: Connection) -> "tuple[ClusterReading, dict[str, Record]]":
        # The Kafka client takes a while to load, and a new stack needs none.
        from kafka_tenancy.pipeline.reading import ClusterReading

        reading = ClusterReading(self._project.folder, stored.overridden(os.environ))
        self._sessions.enter_context(reading.deployment.session)
        return reading, reading.records

    def _make_plan(self, stored: Connection) -> tuple[Plan, tuple[Stuck, ...]]:
        connection, (_, records) = stored.overridden(os.environ), self._reading(stored)
        plan = Plan(self._catalog, self._environment, PlanContext(connection, connection.user, list(records.values())))
        return plan, tuple(warnings_and_flaws(plan)[1])

    def _outcome(self, summary: StackSummary, stored: Connection, protect: bool) -> _Outcome:
        name = summary.name
        if not summary.resource_count or summary.update_in_progress:
            return Update(
                "its last run did not finish" if summary.update_in_progress else "nothing is deployed in it yet"
            )
        (reading, records), claimant = self._reading(stored), self._project.claimant(name)
        record = records.get(claimant.key)
        # Against what was last applied, which is what a refresh compares. So it can be read while the plan is made.
        drift = in_background(lambda: reading.drifted(record, *ON_CLUSTER) if record else [])
        self._drift_reads.append(drift)
        plan, flaws = self._plan(stored)
        stack = StackPlan(plan, Scope.of_stack(name), flaws)
        request = with_deliveries(stack.request(claimant), plan)
        if request.flaws or not (record and reading.deployment.is_at_rest(claimant.key)):
            return Update(_CLAIM_CHANGES)
        reason = None if reading.is_recorded(request) else _CLAIM_CHANGES
        if not reason and (work := reading.deployment.connector_work(request)):
            reason = work.reason
        if has_supplied_password(stack.tenants.values()):
            return Update(reason or "it has a supplied password")
        if _has_other_seed(record, reading):
            return Update(reason or "the password seed is not the one that made its passwords")
        reason = reason or reading.deployment.secrets_due(request, or_unknown=True)
        if reason and not self._with_options:
            return Update(reason)
        expected = ExpectedState(stack, request, record.id, stored, protect)
        # A digest of a stack's secrets would let them be guessed.
        is_cacheable = summary.last_update and not reason and not self._has_login_settings(name)
        digest = expected.digest(summary) if is_cacheable else None
        is_verified = digest and self._verified.get(name) == digest
        # Started before the wait for drift, so that the CLI works meanwhile.
        by_state = None if is_verified else self._pool.submit(self._by_state, name, expected, reason, digest)
        if drifted := drift.result():
            return Update(reason or f"{drifted[0]} has drifted")
        return by_state

    def _by_state(self, stack: str, expected: ExpectedState, reason: str | None, digest: str | None) -> Update | None:
        try:
            update = expected.update_from(self._pulumi.state(stack), reason)
        except TenancyError as error:
            return _untold(error)
        if digest and not update:
            self._verified[stack] = digest
        return update


def _once_each(make: Callable[[Connection], T]) -> Callable[[Connection], T]:
    """Remembers a failure too, so that ten stacks do not each wait for a cluster that is not there."""
    outcomes: dict[Connection, T | TenancyError] = {}

    def remembered(stored: Connection) -> T:
        if stored not in outcomes:
            try:
                outcomes[stored] = make(stored)
            except TenancyError as error:
                outcomes[stored] = error
        if isinstance(outcome := outcomes[stored], TenancyError):
            raise outcome
        return outcome

    return remembered


def _has_other_seed(record: Record, reading: "ClusterReading") -> bool:
    """Whether the passwords came from another seed. An apply refuses that, which is better heard now than later."""
    cluster = reading.deployment.cluster
    marks = set(record.origins.values()) - {ADOPTED, "supplied"}
    seed = cluster.password_seed
    return bool(seed and marks and seed_mark(seed, cluster.password_salt) not in marks)


def _untold(error: TenancyError) -> Update:
    return Update(f"it cannot be told: {' '.join(str(error).splitlines()[:2])}")
