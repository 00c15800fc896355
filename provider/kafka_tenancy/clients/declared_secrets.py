"""The secrets that a stack delivers."""

from msgspec.structs import replace

from kafka_tenancy.kinds.credential import credential_key
from kafka_tenancy.model.claims import ClaimRequest
from kafka_tenancy.model.clients import Application, Worker
from kafka_tenancy.model.secrets import Secret
from kafka_tenancy.plan.desired import Plan


def with_secrets(request: ClaimRequest, plan: Plan) -> ClaimRequest:
    """The request, with a secret for each client of its tenants if the environment has a store."""
    if not (settings := plan.environment.secrets):
        return request
    secrets, store = {}, settings.location
    for name in plan.tenants.keys() - request.elsewhere:
        for client in plan.tenants[name].clients:
            own, path = client.settings, settings.path_of(plan.environment.name, name, client.name)
            login = credential_key(own.user, own.mechanism or "")
            secrets[store.address(path)] = Secret(
                client=str(client),
                store=store,
                path=path,
                credential=login if login in request.wanted else None,
                kms_key=settings.kms_key,
                endpoint=plan.client_endpoint,
                application=own if isinstance(own, Application) else None,
                worker=own if isinstance(own, Worker) else None,
            )
    return replace(request, secrets=secrets)
