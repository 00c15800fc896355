"""A catalog stack's outputs: the settings of its applications and Connect clusters."""

from collections.abc import Iterable, Mapping
from typing import Any

from kafka_tenancy.clients.applications import application_settings
from kafka_tenancy.clients.declared_connectors import connectors_of
from kafka_tenancy.clients.strimzi import strimzi_fragment
from kafka_tenancy.clients.workers import worker_environment, worker_settings
from kafka_tenancy.model.clients import Application, Worker
from kafka_tenancy.model.connection import Endpoint
from kafka_tenancy.plan.tenant_clients import TenantClient


def application_outputs(
    clients: Iterable[TenantClient], endpoint: Endpoint, passwords: Mapping[str, str]
) -> dict[str, Any]:
    return {
        str(client): application_settings(client.settings, endpoint, passwords.get(client.settings.user))
        for client in clients
        if isinstance(client.settings, Application)
    }


def _worker_output(client: TenantClient, worker: Worker, endpoint: Endpoint, password: str | None) -> dict[str, Any]:
    settings = worker_settings(worker, endpoint)
    return {
        "settings": settings,
        "environment": worker_environment(settings),
        "strimzi": strimzi_fragment(worker, endpoint),
        "connectors": {each.config["name"]: each.config for each in connectors_of(client, endpoint).values()},
        "password": password,
    }


def connect_outputs(
    clients: Iterable[TenantClient], endpoint: Endpoint, passwords: Mapping[str, str]
) -> dict[str, Any]:
    return {
        str(client): _worker_output(client, client.settings, endpoint, passwords.get(client.settings.user))
        for client in clients
        if isinstance(client.settings, Worker)
    }
