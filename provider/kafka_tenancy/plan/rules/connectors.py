"""What a connector needs to be deployed, where it may be deployed, and who reaches its workers' topics."""

from collections.abc import Iterator

from kafka_tenancy.catalog.tenant import ConnectEntry
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.connector_config import has_reference, refused_keys
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.names import covers
from kafka_tenancy.model.worker_addresses import address_problem, login_suffix, plain_url
from kafka_tenancy.plan.desired import Plan


def addresses(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    allowed: dict[str, str] = {}
    for url, tenant in environment.connect_urls.items():
        place = environment.place("connect_urls", url)
        if problem := address_problem(url):
            yield Finding.error(place, "connector", problem)
        elif allowed.setdefault(plain_url(url), tenant) != tenant:
            yield Finding.error(place, "connector", f"{url} is given to two tenants. Remove one.")
    users: dict[str, str] = {}
    for client in plan.directory.all_clients:
        if not (isinstance(client.entry, ConnectEntry) and client.entry.url) or client.tenant.release:
            continue
        url, place, tenant = plain_url(client.entry.url), client.place("url"), client.tenant.name
        if problem := address_problem(url):
            yield Finding.error(place, "connector", problem)
        elif allowed.get(url) != tenant:
            yield Finding.error(
                place,
                "connector",
                f"{url} is not an address of {tenant} in {environment.name}, so the platform's login may not go "
                f"there. Ask for `{url}: {tenant}` under `connect_urls` in {environment.place().file}.",
            )
        elif (first := users.setdefault(url, str(client))) != str(client):
            yield Finding.error(place, "connector", f"{url} is the address of {first} too. Give each its own workers.")


def logins(plan: Plan) -> Iterator[Finding]:
    by_suffix: dict[str, str] = {}
    for url, tenant in plan.environment.connect_urls.items():
        if (first := by_suffix.setdefault(login_suffix(tenant), tenant)) != tenant:
            message = (
                f"the variables with the login for {first}'s workers end in {login_suffix(tenant)}, so {tenant}'s "
                "would get it too. Rename one of the tenants."
            )
            yield Finding.error(plan.environment.place("connect_urls", url), "connector", message)


def internal_topics(plan: Plan) -> Iterator[Finding]:
    for name, tenant in plan.directory.tenants.items():
        clients = plan.directory.clients[name]
        for client in clients:
            if not isinstance(client.settings, Worker):
                continue
            configs = client.settings.internal_topics["config"]
            named = [(grant.topic, grant.place) for grant in plan.directory.grants_in_force(tenant)]
            named += [(use.topic, use.place) for each in clients for use in each.uses]
            for pattern, place in named:
                if pattern.endswith("*") and covers(pattern, configs):
                    message = (
                        f"'{pattern}' covers {configs}, which holds the connectors that {client} runs. "
                        "Narrow it, or rename the Connect cluster."
                    )
                    yield Finding.warning(place, "connect-topics", message)


def configs(plan: Plan) -> Iterator[Finding]:
    for client in plan.directory.all_clients:
        for role, name, entry in client.connectors():
            for key, message in refused_keys(role, entry.config):
                yield Finding.error(client.place(role, name, "config", key), "connector", message)
            if has_reference(entry.connector_class or ""):
                yield Finding.error(client.place(role, name, "class"), "connector", "`class` is a reference. Name it.")
            has_url = isinstance(client.entry, ConnectEntry) and client.entry.url
            if has_url and role != "mirrors" and not entry.connector_class and (entry.config or entry.paused):
                message = f"'{name}' has `config` or `paused`, but without a `class` it is not deployed. Add one."
                yield Finding.error(client.place(role, name), "connector", message)


RULES = (addresses, logins, internal_topics, configs)
