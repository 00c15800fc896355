"""Names to the engine the resources that a targeted run leaves alone.

The engine would take them for deleted otherwise, since they depend on the claim. It keeps their old inputs whatever it
is sent, so each is one bare call to the resource monitor, at a fraction of the cost of a resource in the SDK.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pulumi
from pulumi import Output
from pulumi.runtime.proto.resource_pb2 import RegisterResourceRequest
from pulumi.runtime.settings import get_monitor, get_root_resource

from kafka_tenancy.resources.claim import Claim
from kafka_tenancy.resources.inventory import TYPE_PREFIX, PlannedResource, ResourceName
from kafka_tenancy.resources.registrations import MOST_UNANSWERED


def register_untargeted(
    resources: Mapping[ResourceName, PlannedResource], claim: Claim, after: Iterable[pulumi.Resource], protect: bool
) -> Output[dict[str, str]]:
    """Returns the passwords that the state has for the tenants among them."""
    monitor, root = get_monitor(), get_root_resource()
    assert monitor
    assert root

    def register(known: list[str]) -> dict[str, str]:
        parent, provider_urn, provider_id, claim_urn, *_ = known
        stem = claim_urn.removesuffix("Claim::catalog")
        unanswered: dict[ResourceName, Any] = {}
        passwords: dict[str, str] = {}

        def await_answer(address: ResourceName) -> None:
            outputs = unanswered.pop(address).result().object
            if address.type == "Tenant":
                passwords.update(outputs["passwords"])

        for address, resource in resources.items():
            for earlier in unanswered.keys() & resource.after:
                await_answer(earlier)
            if len(unanswered) == MOST_UNANSWERED:
                await_answer(next(iter(unanswered)))
            request = RegisterResourceRequest(
                type=TYPE_PREFIX + address.type,
                name=address.name,
                custom=True,
                parent=parent,
                provider=f"{provider_urn}::{provider_id}",
                dependencies=[claim_urn, *(f"{stem}{each}" for each in resource.after)],
                protect=protect,
                additionalSecretOutputs=["passwords"] if address.type == "Tenant" else [],
            )
            unanswered[address] = monitor.RegisterResource.future(request)
        for address in list(unanswered):
            await_answer(address)
        return passwords

    urns = (resource.urn for resource in (claim, *after))
    return Output.secret(Output.all(root.urn, claim.cluster.urn, claim.cluster.id, *urns).apply(register))
