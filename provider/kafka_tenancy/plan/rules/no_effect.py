"""Keys that are valid, and yet would change nothing. Only a file's own keys are reported, not a template's."""

from collections.abc import Iterator

from kafka_tenancy.catalog.document import KeyPath
from kafka_tenancy.catalog.templates.paths import value_at
from kafka_tenancy.catalog.tenant import SECTIONS, ApplicationEntry, PasswordEntry, TenantFile
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.setting_conflicts import why_ignored
from kafka_tenancy.plan.desired import Plan


def _no_effect(place: Place, key: str, reason: str, fix: str = "Remove it") -> Finding:
    return Finding.warning(place, "no-effect", f"'{key}' has no effect, since {reason}. {fix}.")


def _is_written(tenant: TenantFile, *path: str) -> bool:
    """Whether it stands in the tenant's own file. A template's default is not the tenant's to remove."""
    return tenant.document.line_in(tenant.environment, path) is not None


def _empty_blocks(block: object, path: KeyPath = ()) -> Iterator[KeyPath]:
    if isinstance(block, dict):
        yield from [] if block else [path]
        for key, value in block.items():
            yield from _empty_blocks(value, (*path, key))


def empty_overrides(plan: Plan) -> Iterator[Finding]:
    """Maps merge, so `null` in an override removes nothing. It may still add an entry."""
    here = plan.environment.name
    for tenant in plan.directory.tenants.values():
        document = tenant.document
        for path in _empty_blocks(document.data.get("environments", {}).get(here)):
            if path[:1] == ("parameters",) or not (
                path in document.lines or value_at(tenant.defaults, path) is not None
            ):
                continue
            if not path or (len(path) == 2 and path[0] in SECTIONS):
                fix = f"To leave it out of {here}, give it `enabled: false`"
            else:
                fix = "Override its keys one by one, or write them only under the environments that need them"
            key = str(path[-1]) if path else here
            yield _no_effect(document.place("environments", here, *path), key, "an empty override removes nothing", fix)


def settings(plan: Plan) -> Iterator[Finding]:
    for tenant in plan.directory.tenants.values():
        for name, entry in tenant.topics.items():
            for key in entry.settings if entry.config else ():
                path = ("topics", name, "config", key) if key in entry.config else ("topics", name, "retention")
                if (reason := why_ignored(key, entry.settings)) and _is_written(tenant, *path):
                    yield _no_effect(tenant.place(*path), path[-1], reason, "Remove it, or change that")


def client_keys(plan: Plan) -> Iterator[Finding]:
    for client in plan.directory.all_clients:
        entry, password = client.entry, client.entry.password
        path = ("applications" if isinstance(entry, ApplicationEntry) else "connect", client.name)
        if not password.managed or "=" in client.settings.user:
            reason = "a certificate's subject gets no password" if password.managed else "`managed` is false"
            for key in PasswordEntry.__struct_fields__:
                if key != "managed" and getattr(password, key) and _is_written(client.tenant, *path, "password", key):
                    yield _no_effect(client.place("password", key), key, reason)
        is_groupless = isinstance(entry, ApplicationEntry) and not (
            entry.consumes or entry.groups or entry.streams or entry.transactional
        )
        if is_groupless and entry.group and not entry.acls and _is_written(client.tenant, *path, "group"):
            yield _no_effect(client.place("group"), "group", f"{client} consumes nothing", "List what it `consumes`")


def grants(plan: Plan) -> Iterator[Finding]:
    for tenant in plan.directory.tenants.values():
        for index, grant in enumerate(tenant.grants):
            if not (grant.readers or grant.writers):
                yield _no_effect(tenant.place("grants", index), "topics", "it is granted to nobody", "Add `readers`")


def floors(plan: Plan) -> Iterator[Finding]:
    for tenant in plan.directory.tenants.values():
        if _is_written(tenant, "floor") and not tenant.quota.by_key:
            overrides = tenant.document.data.get("environments", {}).values()
            # A file that has a quota for any environment may well share one floor among all of them.
            if not any("quota" in override for override in overrides):
                yield _no_effect(tenant.place("floor"), "floor", f"{tenant.name} has no quota", "Give it one")


def environment(plan: Plan) -> Iterator[Finding]:
    file = plan.environment
    if file.acls and not file.cluster.authorizer:
        yield _no_effect(file.place("acls"), "acls", "`authorizer` is false")
    if file.slow_lane.exceptions and not file.slow_lane.by_key:
        yield _no_effect(file.place("slow_lane", "exceptions"), "exceptions", "the slow lane has no limits")
    if file.oversubscription != 1 and not file.admissible():
        fix = "Set `capacity` or `hardware`, or remove it"
        yield _no_effect(file.place("oversubscription"), "oversubscription", "no capacity is known", fix)


RULES = (empty_overrides, settings, client_keys, grants, floors, environment)
