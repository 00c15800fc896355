"""Where each ACL binding comes from: a line of the catalog, another repo, a suspension, or somebody's hand."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import msgspec
from msgspec.structs import replace

from kafka_tenancy.audit.inventory import Inventory
from kafka_tenancy.kinds.acl import bindings_in
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import Record
from kafka_tenancy.model.dates import moment_text
from kafka_tenancy.plan.access import client_bindings, grant_bindings
from kafka_tenancy.plan.directory import Directory, grants_of
from kafka_tenancy.plan.tenant_clients import TenantClient

_USES = {"read": "consumes", "write": "produces", "mirror": "mirrors"}
_OWN = {"group": "group", "transactional_id": "transactions", "topic": "own topics"}


class BindingOrigin(msgspec.Struct, frozen=True, kw_only=True):
    """Why one ACL binding is there."""

    acl: str = ""
    """Empty where the lack of an ACL gives the access."""
    origin: Literal["catalog", "removed", "repo", "suspension", "hand", "default"]
    role: str | None = None
    """The key or the role that asks for it, such as `readers` or `produces`."""
    place: str | None = None
    repo: str | None = None
    by: str | None = None
    """The tenant that gives it, or the person who suspended."""
    reason: str | None = None
    until: str | None = None
    ended: bool = False

    @property
    def where(self) -> str:
        return {
            "catalog": f"{self.role} at {self.place}",
            "removed": "no longer in the catalog, so the next apply removes it",
            "repo": f"{self.repo}" + f", for {self.by}" * bool(self.by),
            "suspension": f"suspended by {self.by}",
            "hand": "made by hand",
            "default": "no ACL guards it",
        }[self.origin]

    def __str__(self) -> str:
        until = f", {'ended on' if self.ended else 'until'} {self.until}" * bool(self.until)
        return self.where + until + f": {self.reason}" * bool(self.reason)


def _in_file(role: str, place: object, tenant: str | None) -> BindingOrigin:
    return BindingOrigin(origin="catalog", role=role, place=str(place), by=tenant)


def _of_client(client: TenantClient, directory: Directory) -> Iterator[tuple[Binding, BindingOrigin]]:
    tenant, own = client.tenant.name, set(client.own_bindings)
    uses = defaultdict(list)
    for use in client.uses:
        for binding in client.needs_for(use):
            uses[binding].append(use)
    for binding in client_bindings(client, directory):
        yield from ((binding, _in_file(_USES[use.access], use.place, tenant)) for use in uses.get(binding, ()))
        if binding in own:
            yield binding, _in_file(_OWN[binding.resource], client.place_of(binding), tenant)
        elif binding not in uses:
            yield binding, _in_file("acl_style", client.place("acl_style"), tenant)
    for index, written in enumerate(client.entry.acls):
        source = _in_file("acls", client.place("acls", index), tenant)
        yield from ((binding, source) for binding in written.bindings(client.principal))


def _of_catalog(inventory: Inventory) -> Iterator[tuple[Binding, BindingOrigin]]:
    environment, directory = inventory.plan.environment, inventory.plan.directory
    for index, written in enumerate(environment.acls):
        yield from ((each, _in_file("acls", environment.place("acls", index), None)) for each in written.bindings())
    for name, file in directory.tenants.items():
        for index, written in enumerate(file.acls):
            yield from ((each, _in_file("acls", file.place("acls", index), name)) for each in written.bindings())
        for grant in grants_of(file):
            source = _in_file("readers" if grant.access == "read" else "writers", grant.place, name)
            until = str(grant.until) if grant.until else None
            source = replace(source, reason=grant.reason, until=until, ended=directory.has_ended(grant))
            yield from ((each, source) for each in grant_bindings([grant], directory))
        for client in directory.clients[name]:
            yield from _of_client(client, directory)


class Sources:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._found: dict[str, list[BindingOrigin]] = {}

    @cached_property
    def declared(self) -> dict[str, list[BindingOrigin]]:
        """The catalog's lines that ask for each binding, by its text. Grants that have ended are here too."""
        found = defaultdict(list)
        for binding, source in dict.fromkeys(_of_catalog(self._inventory)):
            text = str(binding)
            found[text].append(replace(source, acl=text))
        return dict(found)

    @cached_property
    def _holders(self) -> dict[str, list[tuple[Record, str]]]:
        found = defaultdict(list)
        for record in self._inventory.records:
            for item, state in record.held.items():
                for binding in bindings_in([item]):
                    found[str(binding)].append((record, state.tenant))
        return found

    @cached_property
    def _suspensions(self) -> dict[str, list[BindingOrigin]]:
        found, observed = defaultdict(list), self._inventory.observed
        for each in observed.suspensions if observed else ():
            source = BindingOrigin(origin="suspension", by=each.by, reason=each.reason, until=moment_text(each.until))
            for text in map(str, bindings_in(each.objects)):
                found[text].append(replace(source, acl=text))
        return found

    def _is_released(self, source: BindingOrigin) -> bool:
        plan = self._inventory.plan
        return plan.directory.tenants[source.by].release if source.by else plan.environment.platform == "release"

    @property
    def recorded(self) -> set[Binding]:
        return set(map(Binding.parse, self._holders))

    def asking_for(self, acl: str) -> list[BindingOrigin]:
        """The lines and the claims that have a binding, whether or not it is on the cluster."""
        declared = self.declared.get(acl, [])
        found = [each for each in declared if not each.ended] or [*declared]
        for record, tenant in self._holders.get(acl, ()):
            if not self._inventory.is_ours(record):
                found.append(BindingOrigin(acl=acl, origin="repo", repo=str(record.claimant), by=tenant or None))
            elif not declared:
                found.append(BindingOrigin(acl=acl, origin="removed", by=tenant or None))
        return found

    def of(self, acl: str) -> list[BindingOrigin]:
        """The sources of a binding that is in force, given as text."""
        if acl not in self._found:
            is_claimed = acl in self._holders or acl in self._suspensions
            is_by_hand = not (is_claimed or any(map(self._is_released, self.declared.get(acl, ()))))
            by_hand = [BindingOrigin(acl=acl, origin="hand")] if self._inventory.observed and is_by_hand else []
            self._found[acl] = [*self.asking_for(acl), *self._suspensions.get(acl, ()), *by_hand]
        return self._found[acl]
