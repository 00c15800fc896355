"""Tenants from a template, as one component resource."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import pulumi
from pulumi import Output

from kafka_tenancy.catalog.loader import Catalog
from kafka_tenancy.claims.consent import consent_of_this_run
from kafka_tenancy.clients.declared_connectors import declared_connectors
from kafka_tenancy.clients.deliveries import with_deliveries
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.connection import Connection, Endpoint
from kafka_tenancy.model.findings import CatalogError, Finding
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.directory import grants_of
from kafka_tenancy.plan.rules import findings_of
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.plan.supplied import supplied_passwords
from kafka_tenancy.resources.claim import Claim
from kafka_tenancy.resources.cluster import Cluster
from kafka_tenancy.resources.inventory import inventory
from kafka_tenancy.resources.planning import stack_secret
from kafka_tenancy.resources.stack import compose, settings_outputs
from kafka_tenancy.resources.tenant import Tenant
from kafka_tenancy.resources.unit_catalog import UnitCatalog

_ABOUT_OTHERS = ("other-repo", "unknown-unit")
"""Warnings of what lies outside the catalog, which here is everything but the unit."""


def _known_connection(cluster: Cluster) -> Connection:
    """How clients log in decides which credentials there are, so it cannot wait for an output."""
    settings = cluster.public_settings
    if any(not isinstance(settings.get(key, ""), str) for key in ("security_protocol", "sasl_mechanism")):
        raise TenancyError("its Cluster's security_protocol or sasl_mechanism is an output. Give both as text")
    known = {key: value if isinstance(value, str) else "unknown" for key, value in settings.items()}
    return msgspec.convert(known, Connection).overridden(os.environ)


def _plan(catalog: Catalog, environment: str, cluster: Cluster) -> tuple[Plan, list[Finding]]:
    """The plan and its warnings. Raises CatalogError."""
    settings = msgspec.structs.replace(catalog.environment(environment), platform="elsewhere")
    plan = Plan(catalog, settings, PlanContext(_known_connection(cluster)))
    findings = [finding for finding in findings_of(plan) if finding.rule not in _ABOUT_OTHERS]
    for grant in (grant for tenant in plan.directory.tenants.values() for grant in grants_of(tenant)):
        is_unknown = plan.directory.is_foreign(grant.grantee) and grant.grantee not in catalog.unreadable
        if is_unknown and "/" not in grant.grantee:
            message = f"'{grant.grantee}' is no tenant of this unit. Name its application too, or a principal."
            findings.append(Finding.error(grant.place, "unknown-grantee", message))
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise CatalogError(errors)
    return plan, findings


class BusinessUnit(pulumi.ComponentResource):
    """Tenants with the defaults and guardrails of a template: what the stack `<env>.<unit>` of a catalog deploys.

    Outputs: the secret `applications` and `connect`, and the `Tenant` resources as `tenants`.

    :param template: Its name: from `templates/` in `folder`, or from an installed package.
    :param tenants: By name. Each has the keys of a tenant file, with plain values.
    :param parameters: The template's `unit_parameters`.
    :param name: The unit's. The resource's name unless set.
    :param environment: Its name. The stack's, up to a dot, unless set.
    :param environment_settings: The keys of an environment file. Read from `environments/` in `folder` unless set.
    :param folder: Has `templates/` and `environments/`, where they are needed.
    """

    tenants: dict[str, Tenant]
    applications: Output[dict[str, Any]]
    """Secret. Each application's settings, by `tenant/application`."""
    connect: Output[dict[str, Any]]
    """Secret. Each Connect cluster's settings, by `tenant/cluster`."""

    def __init__(
        self,
        resource_name: str,
        *,
        cluster: Cluster,
        template: str,
        tenants: Mapping[str, Mapping[str, Any]],
        parameters: Mapping[str, Any] | None = None,
        name: str | None = None,
        environment: str | None = None,
        environment_settings: Mapping[str, Any] | None = None,
        folder: str | os.PathLike[str] = ".",
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        scope = Scope(environment or Scope.of_stack(pulumi.get_stack()).environment, name or resource_name)
        label, arguments = f"BusinessUnit '{resource_name}'", UnitCatalog(Path(folder))
        claimant = cluster.claimant(f"BusinessUnit:{resource_name}")
        retain = bool(opts and opts.retain_on_delete)
        try:
            unit = {"template": template, "parameters": parameters}
            catalog = arguments.build(name or resource_name, unit, tenants, scope.environment, environment_settings)
            plan, warnings = _plan(catalog, scope.environment, cluster)
            stack = StackPlan(plan, scope)
            supplied, flaws = supplied_passwords(stack.tenants.values(), stack_secret)
            flaws = tuple(msgspec.structs.replace(flaw, place="") for flaw in flaws)
            request = msgspec.structs.replace(
                stack.request(claimant, consent_of_this_run()), retain_on_delete=retain, flaws=flaws
            )
            cluster.declarations.add(request)
        except CatalogError as error:
            raise pulumi.RunError("\n".join([f"{label} is refused:", *arguments.told(error.findings)])) from None
        except TenancyError as error:
            raise pulumi.RunError(f"{label}: {str(error).rstrip('.')}.") from None
        super().__init__("kafka-tenancy:index:BusinessUnit", resource_name, None, opts)
        for warning in arguments.told(warnings):
            pulumi.log.warn(warning, self)
        inner = pulumi.ResourceOptions(
            parent=self, depends_on=opts.depends_on if opts else None, retain_on_delete=retain or None
        )

        def reached_at(endpoint: Endpoint) -> Plan:
            return replace(plan, context=PlanContext(msgspec.convert(endpoint, Connection, from_attributes=True)))

        whole = cluster.client_endpoint.apply(reached_at)
        # A mirror's config and a secret have the cluster's address, which may be an output.
        is_deploying = any(each.url for each in declared_connectors(plan).values())
        plans = whole if is_deploying or plan.environment.secrets else Output.from_input(plan)
        claimed = plans.apply(lambda known: with_deliveries(request, known))
        for_store = supplied if plan.environment.secrets else None
        claim = Claim(f"BusinessUnit:{resource_name}", cluster, claimant.key, claimed, inner, for_store)
        self.tenants = compose(inventory(stack), claim, supplied, bool(opts and opts.protect), inner)
        passwords = (tenant.passwords for tenant in self.tenants.values())
        outputs = settings_outputs(stack, passwords, whole.apply(lambda known: known.client_endpoint))
        self.applications, self.connect = outputs["applications"], outputs["connect"]
        self.register_outputs({})
