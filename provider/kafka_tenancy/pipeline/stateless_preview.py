"""A preview from the files, the ledger and the cluster alone: no Pulumi CLI, state, passphrase or seed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from kafka_tenancy.catalog.layout import PLATFORM
from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.changes.impact import Impact
from kafka_tenancy.changes.preview import (
    Outline,
    Preview,
    Restart,
    WorkerOutline,
    newly_stuck,
    refused,
    restarts,
    status_of,
    with_iam_apart,
)
from kafka_tenancy.claims.consent import consent_of_this_run
from kafka_tenancy.clients.deliveries import with_deliveries
from kafka_tenancy.clients.workers import worker_settings
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import ClaimRequest, Record, Stuck
from kafka_tenancy.model.dimensions import DIMENSIONS
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.objects import Kind, ObjectStates, capacity_policy, object_key, of_kind
from kafka_tenancy.pipeline.reading import ClusterReading
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.flaws import warnings_and_flaws
from kafka_tenancy.plan.iam import iam_clients
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.plan.supplied import has_supplied_password, supplied_passwords
from kafka_tenancy.project.files import ProjectFiles
from kafka_tenancy.project.owner import last_deployer
from kafka_tenancy.project.stacks import in_order

_ONLY_IN_STATE = "what only Pulumi's state holds, such as owners, budgets, and clients' and workers' other settings"


def preview_stack(folder: Path, stack: str) -> Preview:
    scope, project = Scope.of_stack(stack), ProjectFiles(folder)
    project.required_file()
    try:
        with _read(project, scope.environment, scope.part != PLATFORM) as previewer:
            return previewer.preview(stack)
    except TenancyError as error:
        return refused(stack, error)


def preview_environment(folder: Path, environment: str) -> list[Preview]:
    """One preview for each stack. A failure is a result too, so that a pull request's comment tells it."""
    try:
        project = ProjectFiles(folder)
        parts = {scope.part for scope in map(Scope.of_stack, project.stack_files) if scope.environment == environment}
        with _read(project, environment, parts != {PLATFORM}) as previewer:
            return [previewer.preview(stack) for stack in previewer.stacks()]
    except TenancyError as error:
        return [refused(environment, error)]


@contextmanager
def _read(project: ProjectFiles, name: str, tenants_required: bool) -> Iterator["_Previewer"]:
    catalog = load_catalog(project.folder, tenants_required)
    environment = catalog.environment(name)
    connection = environment.cluster.connection.overridden(os.environ)
    try:
        reading = ClusterReading(project.folder, connection)
    except TenancyError:
        # An error in the files is the pull request's own, and may be why there is no connection.
        warnings_and_flaws(Plan(catalog, environment, PlanContext(connection, connection.user)))
        raise
    with reading.deployment.session:
        ledger = list(reading.records.values())
        deployer = last_deployer(ledger, project.owner(), name) or connection.user
        yield _Previewer(project, reading, Plan(catalog, environment, PlanContext(connection, deployer, ledger)))


@dataclass(frozen=True)
class _Previewer:
    """All stacks of an environment share one plan and one reading of the cluster."""

    project: ProjectFiles
    reading: ClusterReading
    plan: Plan

    def stacks(self) -> list[str]:
        claimants = (record.claimant for record in self.reading.records.values() if record.held)
        deployed = (each.stack for each in claimants if each.owner == self.project.owner(each.stack))
        is_deployed = dict.fromkeys(self.project.stack_files, False) | dict.fromkeys(deployed, True)
        return in_order(self.plan.catalog, self.plan.environment.name, is_deployed)

    @cached_property
    def _verdict(self) -> tuple[list[Finding], list[Stuck]] | TenancyError:
        try:
            return warnings_and_flaws(self.plan)
        except TenancyError as error:
            return error

    def preview(self, name: str) -> Preview:
        if isinstance(self._verdict, TenancyError):
            return refused(name, self._verdict)
        warnings, flaws = self._verdict
        try:
            stack = StackPlan(self.plan, Scope.of_stack(name), tuple(flaws))
        except TenancyError as error:
            return refused(name, error)
        request = self._request(name, stack)
        try:
            impact = self.reading.deployment.impact(request)
        except TenancyError as error:
            return refused(name, error, warnings)
        record = self.reading.records.get(request.claimant.key)
        preview = Preview(
            **msgspec.structs.asdict(impact),
            stack=name,
            status=status_of([], self._has_changes(request, impact), impact),
            errors=newly_stuck(impact),
            findings=warnings,
            restarts=self._restarts(stack, record, impact) if record else [],
            unseen=list(self._unseen(stack)),
        )
        return with_iam_apart(preview, iam_clients(self.plan))

    def _request(self, name: str, stack: StackPlan) -> ClaimRequest:
        def secret(key: str) -> str | None:
            # A secret cannot be read here, but one that was never set shows.
            is_set = self.project.full_key(key) in self.project.settings(name) or self.project.uses_esc(name)
            return "unread" if is_set else None

        request = with_deliveries(stack.request(self.project.claimant(name), consent_of_this_run()), self.plan)
        flaws = request.flaws + supplied_passwords(stack.tenants.values(), secret)[1]
        # Sorted, as the provider gets it, so that both previews list things in one order.
        wanted, folder = dict(sorted(request.wanted.items())), str(self.project.folder)
        return msgspec.structs.replace(request, wanted=wanted, flaws=flaws, is_preview=True, folder=folder)

    def _has_changes(self, request: ClaimRequest, impact: Impact) -> bool:
        if impact.changes or not self.reading.is_recorded(request):
            return True
        # A unit's claim has the capacity too, which the ledger knows only from the platform's stack.
        policies = self._platform_policies
        stated = {name: int(policies[key].value) for name in DIMENSIONS if (key := capacity_policy(name)) in policies}
        if policies and stated != request.capacity:
            return True
        # A missing ACL that another one repeats changes nobody's access, and is restored all the same.
        return bool(self.reading.drifted(request, Kind.ACL))

    @cached_property
    def _platform_policies(self) -> ObjectStates:
        """The policies in the ledger's claim of the platform's stack. Empty if this project has no such stack."""
        environment = self.plan.environment
        stack = self.project.claimant(f"{environment.name}.{PLATFORM}")
        record = self.reading.records.get(stack.key) if environment.platform in ("manage", "adopt") else None
        return of_kind(record.wanted, Kind.POLICY) if record else {}

    def _restarts(self, stack: StackPlan, record: Record, impact: Impact) -> list[Restart]:
        """Of a running worker's settings, the ledger tells only the client id that its cost center gave it."""
        running, planned, endpoint = {}, {}, self.plan.client_endpoint
        for name, tenant in stack.tenants.items():
            held = record.wanted.get(object_key(Kind.TENANT, name)) if tenant.workers else None
            for cluster, spec in tenant.workers.items():
                worker, label = spec.worker, f"{name}/{cluster}"
                planned[label] = WorkerOutline(worker.user, worker_settings(worker, endpoint))
                if held and held.reservation and object_key(Kind.GROUP, worker.group) in record.held:
                    if not (tenant.file.client_id or tenant.file.connect[cluster].client_id):
                        worker = msgspec.structs.replace(worker, client_id=held.reservation.cost_center)
                    running[label] = {"settings": worker_settings(worker, endpoint)}
        return restarts(running, Outline(workers=planned), impact)

    def _unseen(self, stack: StackPlan) -> Iterator[str]:
        if not self.project.program:
            yield "resources that the program adds beside the catalog"
        if has_supplied_password(stack.tenants.values()):
            yield "a new value of a supplied password"
        yield _ONLY_IN_STATE
