"""Registers a catalog's resources with the engine's resource monitor, and makes no object of the SDK for them.

That takes a fraction of the time and memory. It suits only a program that does nothing else, since nothing can then
transform these resources or depend on them. The state must come out as it does from `compose`.
"""

import functools
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc
from pulumi import Output
from pulumi.dynamic.dynamic import PROVIDER_KEY, serialize_provider
from pulumi.output import UNKNOWN
from pulumi.runtime import rpc
from pulumi.runtime.proto.resource_pb2 import SUCCESS, RegisterResourceRequest, RegisterResourceResponse
from pulumi.runtime.proto.resource_pb2_grpc import ResourceMonitorStub
from pulumi.runtime.settings import get_monitor, get_root_resource, handle_grpc_error, is_dry_run

from kafka_tenancy import provider
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.project.files import ProjectFiles
from kafka_tenancy.resources.claim import Claim
from kafka_tenancy.resources.claimed import catalog_inputs
from kafka_tenancy.resources.engine import complete_targets
from kafka_tenancy.resources.inventory import TYPE_PREFIX, PlannedResource, ResourceName
from kafka_tenancy.resources.lifecycles import CLAIM_KEY

MOST_UNANSWERED = 100
"""The engine holds each registration until it has answered, so a large stack sends only so many ahead."""
_NO_DEPENDENCIES = RegisterResourceRequest.PropertyDependencies()


def is_plain_program() -> bool:
    """Whether an engine runs a `__main__.py` that only calls `deploy_catalog()`, and not a test or script beside it."""
    script = getattr(sys.modules["__main__"], "__file__", None) or ""
    if Path(script).resolve() == Path("__main__.py").resolve() and isinstance(get_monitor(), ResourceMonitorStub):
        # Pulumi has accepted its own file, whatever we make of it.
        with suppress(CatalogError):
            return bool(ProjectFiles(Path()).program)
    return False


@functools.cache
def _pickled(resource_type: str) -> str:
    return str(serialize_provider(getattr(provider, resource_type)()))


class _Answers:
    """Waits for the engine's answers, and keeps of them only the tenants' passwords."""

    def __init__(self) -> None:
        self.awaited: dict[ResourceName, Any] = {}
        self.passwords: dict[str, str] = {}
        self.are_known = True

    def wait_for(self, address: ResourceName) -> None:
        try:
            answer: RegisterResourceResponse = self.awaited.pop(address).result()
        except grpc.RpcError as error:
            handle_grpc_error(error)
        if address.type != "Tenant":
            return
        if answer.result == SUCCESS and "passwords" in answer.object:
            self.passwords.update(answer.object.fields["passwords"].struct_value)
        elif answer.result != SUCCESS or answer.unknown or is_dry_run():
            self.are_known = False


def register_directly(
    resources: Mapping[ResourceName, PlannedResource], claim: Claim, supplied: Mapping[str, str], protect: bool
) -> Output[dict[str, str]]:
    """Returns the tenants' passwords by user, for `settings_outputs`. The program must export what it makes of them."""
    # The engine keeps the inputs of the others whatever it is sent, but takes them for deleted unless they are named.
    targets = {urn.rpartition(TYPE_PREFIX)[2] for urn in complete_targets()}

    async def register() -> Any:
        monitor, root = get_monitor(), get_root_resource()
        assert monitor
        assert root
        parent, claim_urn = await root.urn.future(), str(await claim.urn.future())
        reference = f"{await claim.cluster.urn.future()}::{await claim.cluster.id.future() or rpc.UNKNOWN}"
        stem, answers = claim_urn.removesuffix("Claim::catalog"), _Answers()
        for address, (spec, after) in resources.items():
            sent = None
            if not targets or str(address) in targets:
                own = {CLAIM_KEY: claim.key, PROVIDER_KEY: _pickled(address.type)}
                sent = await rpc.serialize_properties(catalog_inputs(spec, supplied) | own, {})
            for earlier in answers.awaited.keys() & after:
                answers.wait_for(earlier)
            if len(answers.awaited) == MOST_UNANSWERED:
                answers.wait_for(next(iter(answers.awaited)))
            request = RegisterResourceRequest(
                type=TYPE_PREFIX + address.type,
                name=address.name,
                custom=True,
                object=sent,
                parent=parent or "",
                provider=reference,
                dependencies=[claim_urn, *(f"{stem}{each}" for each in after)],
                # Without these, the engine takes each input to depend on all of the above.
                propertyDependencies=dict.fromkeys(sent or (), _NO_DEPENDENCIES),
                protect=protect or None,
                additionalSecretOutputs=["passwords"] if address.type == "Tenant" else [],
                supportsResultReporting=True,
            )
            answers.awaited[address] = monitor.RegisterResource.future(request)
        for address in list(answers.awaited):
            answers.wait_for(address)
        return answers.passwords if answers.are_known else UNKNOWN

    # Not awaited here: a program that is interrupted before its exports would leave the stack without outputs.
    return Output.from_input(register())
