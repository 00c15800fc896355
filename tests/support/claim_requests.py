"""Drives the cluster layer as the provider does, for tests to which Pulumi would add only time."""

from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.model.claims import FORMAT, Claimant, ClaimRequest
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.plan.desired import states_of


def deployment_on(sandbox) -> Deployment:
    return Deployment(Connection().overridden(sandbox.environment()), print)


def claim_request(project: str, *specs, stack: str = "prod", **terms) -> ClaimRequest:
    claimant = Claimant(owner=f"{project}-id", project=project, stack=stack)
    return ClaimRequest(format=FORMAT, claimant=claimant, wanted=states_of(specs), **terms)
