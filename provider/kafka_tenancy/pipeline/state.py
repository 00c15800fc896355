"""What Pulumi's state holds once a catalog stack is applied, and how an exported state differs from that."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from kafka_tenancy.claims.specs import Spec
from kafka_tenancy.clients.stack_outputs import application_outputs, connect_outputs
from kafka_tenancy.model.claims import ClaimRequest
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.plan.iam import iam_outputs
from kafka_tenancy.plan.stack import StackPlan
from kafka_tenancy.resources.inventory import TYPE_PREFIX, inventory

Resource = dict[str, Any]
_STACK, _PROVIDER = "pulumi:pulumi:Stack", "pulumi:providers:pulumi-python"
_UNFINISHED = ("delete", "pendingReplacement", "initErrors", "taint")
_UNCONFIRMED = frozenset({"stuck", "__unread"})
"""Outputs by which a resource says that the cluster may not be as its other outputs have it."""
_MOST_TARGETS = 50
"""The engine walks the state once for each target, and a command line has a limit."""


class Update(NamedTuple):
    """Why a stack needs a `pulumi up`, and how little of one will do."""

    reason: str
    refresh: bool = True
    targets: tuple[str, ...] = ()
    """The URNs of all resources that change. Without any, the run is of the whole stack."""

    @property
    def options(self) -> list[str]:
        return [*(["--refresh"] if self.refresh else []), *(f"--target={urn}" for urn in self.targets)]


def _plain(value: Any) -> Any:
    """Unwrap the secrets of an export, which has each as JSON text."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "4dabf18193072939515e22adb298388d" in value and "plaintext" in value:
        return _plain(json.loads(value["plaintext"]))
    return {key: _plain(item) for key, item in value.items()}


@dataclass(frozen=True)
class ExpectedState:
    stack: StackPlan
    request: ClaimRequest
    claim_id: str
    """The id of the stack's claim, as the ledger has it."""
    connection: Connection
    """The file's connection, with the stack's settings. Variables never reach the state."""
    protect: bool

    @cached_property
    def _resources(self) -> dict[tuple[str, str], Spec]:
        return {(TYPE_PREFIX + kind, name): each.spec for (kind, name), each in inventory(self.stack).items()}

    def _outputs(self, passwords: Mapping[str, str]) -> dict[str, Any]:
        clients = [client for tenant in self.stack.tenants.values() for client in tenant.clients]
        known = clients, self.stack.plan.client_endpoint, passwords
        return {"applications": application_outputs(*known), "connect": connect_outputs(*known)} | iam_outputs(
            self.stack.plan, clients
        )

    def digest(self, version: object) -> str:
        """Stands for all that `update_from` compares, with one version of the state. No tenant's password goes in."""
        users = {user: user for tenant in self.stack.tenants.values() for user in tenant.tenant.credentials}
        resources, outputs = list(self._resources.items()), self._outputs(users)
        parts = version, self.claim_id, self.request.capacity, self.connection, self.protect, resources, outputs
        return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()

    def update_from(self, deployment: Mapping[str, Any], reason: str | None) -> Update | None:
        """What brings this export of the state up to date, on a cluster that has not drifted. None if nothing is due.

        `reason` is one that the ledger has given already.
        """
        listed: list[Resource] = deployment.get("resources") or []
        stored = {(each["type"], each["urn"].split("::", 3)[3]): each for each in listed}
        claim, provider = stored.pop((TYPE_PREFIX + "Claim", "catalog"), {}), stored.pop((_PROVIDER, "kafka"), {})
        is_unfinished = any(each.get(flag) for each in listed for flag in _UNFINISHED)
        if is_unfinished or deployment.get("pending_operations") or claim.get("id") != self.claim_id:
            return Update(reason or "its last run did not finish")
        if _capacity_in(claim) != self.request.capacity:
            reason = reason or "the capacity changes"
        if _settings_in(provider) != self.connection:
            return Update(reason or "its connection changes")
        roots = [stored.pop(key) for key in list(stored) if key[0] == _STACK]
        keys = sorted(stored.keys() | self._resources.keys())
        differing = [key for key in keys if not self._is_as_stored(self._resources.get(key), stored.get(key))]
        if differing and not reason:
            reason = f"{differing[0][0].removeprefix(TYPE_PREFIX)} {differing[0][1]} changes"
        if not (reason or self._has_outputs(roots, stored.values())):
            reason = "its outputs change"
        if not reason:
            return None
        # A resource that comes or goes changes what others depend on, which only a whole run records.
        if stored.keys() != self._resources.keys() or len(differing) > _MOST_TARGETS:
            return Update(reason, refresh=False)
        return Update(reason, refresh=False, targets=(claim["urn"], *(stored[key]["urn"] for key in differing)))

    def _has_outputs(self, roots: list[Resource], resources: Iterable[Resource]) -> bool:
        known = (_plain(each["outputs"].get("passwords")) or {} for each in resources)
        passwords = {user: text for by_user in known for user, text in by_user.items()}
        return [_plain(root.get("outputs")) for root in roots] == [self._outputs(passwords)]

    def _is_as_stored(self, spec: Spec | None, resource: Resource | None) -> bool:
        if not (spec and resource) or resource.get("protect", False) != self.protect:
            return False
        outputs = resource["outputs"]
        # Not strict, because Pulumi keeps every number as a float.
        return _UNCONFIRMED.isdisjoint(outputs) and msgspec.convert(outputs, type(spec), strict=False) == spec


def _capacity_in(claim: Resource) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(claim["outputs"]["__wish"]))).get("capacity", {})


def _settings_in(provider: Resource) -> Connection:
    inputs = _plain(provider.get("inputs", {}))
    return msgspec.convert({key.removeprefix("kafka-tenancy:"): value for key, value in inputs.items()}, Connection)
