"""Passwords that the catalog takes from Pulumi's secrets."""

from collections.abc import Callable, Iterable

from kafka_tenancy.kinds.credential import credential_key
from kafka_tenancy.model.claims import Stuck
from kafka_tenancy.model.passwords import check_supplied
from kafka_tenancy.plan.desired import TenantPlan


def has_supplied_password(tenants: Iterable[TenantPlan]) -> bool:
    return any(each.settings.mechanism and each.entry.password.secret for tenant in tenants for each in tenant.clients)


def supplied_passwords(
    tenants: Iterable[TenantPlan], secret: Callable[[str], str | None]
) -> tuple[dict[str, str], tuple[Stuck, ...]]:
    """The passwords by user, and a flaw for each that is unusable. `secret` looks up a key of the catalog."""
    passwords, flaws = {}, []
    for client in (client for tenant in tenants for client in tenant.clients):
        if (mechanism := client.settings.mechanism) and (key := client.entry.password.secret):
            user, password = client.settings.user, secret(key) or ""
            try:
                check_supplied(user, password)
                passwords[user] = password
            except ValueError as error:
                flaws.append(
                    Stuck(
                        tenant=client.tenant.name,
                        message=f"password: {error}, with `pulumi config set --secret {key}`.",
                        item=credential_key(user, mechanism),
                        place=str(client.place("password", "secret")),
                    )
                )
    return passwords, tuple(flaws)
