"""The ACL bindings that a tenant's stack holds."""

from collections.abc import Iterable

from msgspec.structs import replace

from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.model.acl_styles import Styles, idempotent_write, on_created, spell_own, spell_use
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.plan.directory import Directory, Grant
from kafka_tenancy.plan.needs import Access, topic_bindings
from kafka_tenancy.plan.tenant_clients import TenantClient


def _spelt(bindings: list[Binding], styles: Styles, directory: Directory) -> list[Binding]:
    if not styles:
        return bindings
    declared = directory.managed_topics
    return [
        spelt
        for each in bindings
        for spelt in spell_use(each, styles, each.pattern == "literal" and each.name in declared)
    ]


def grant_bindings(grants: Iterable[Grant], directory: Directory) -> list[Binding]:
    bindings = []
    for grant in grants:
        for principal in directory.principals(grant.grantee):
            is_mirror = grant.access == "read" and directory.mirrors(principal, grant.topic)
            access: Access = "mirror" if is_mirror else grant.access
            bindings += _spelt(topic_bindings(principal, access, grant.topic), grant.acl_style, directory)
    return bindings


def client_bindings(client: TenantClient, directory: Directory) -> list[Binding]:
    """The ACLs of a client's roles that its own tenant can give, as its `acl_style` spells them."""
    # Only its owner gives access to a topic.
    own_uses = (use for use in client.uses if directory.owner_of(use.topic) is client.tenant)
    needs = [binding for use in own_uses for binding in client.needs_for(use)]
    if not (styles := client.acl_style):
        return client.own_bindings + needs
    bindings = [spelt for each in client.own_bindings for spelt in spell_own(each, styles)]
    bindings += _spelt(needs, styles, directory)
    if operations := on_created(styles):
        created = {replace(each, operation="all") for each in client.own_bindings if each.operation == "create"}
        bindings = [each for each in bindings if replace(each, operation="all") not in created]
        bindings += (replace(each, operation=operation) for each in created for operation in operations)
    return bindings + [idempotent_write(client.principal)] * ("idempotent" in styles)


def tenant_bindings(tenant: TenantFile, directory: Directory) -> set[Binding]:
    bindings = {binding for written in tenant.acls for binding in written.bindings()}
    bindings.update(grant_bindings(directory.grants_in_force(tenant), directory))
    for client in directory.clients[tenant.name]:
        bindings.update(client_bindings(client, directory))
        bindings.update(binding for written in client.entry.acls for binding in written.bindings(client.principal))
    return bindings
