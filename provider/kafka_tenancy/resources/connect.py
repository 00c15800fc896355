"""The ConnectWorkerClientId resource."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import msgspec
import pulumi
from pulumi import Input, Output

from kafka_tenancy import provider
from kafka_tenancy.claims.specs import WorkerSpec
from kafka_tenancy.clients.connectors import connector_settings
from kafka_tenancy.clients.declared_connectors import claiming
from kafka_tenancy.clients.formats import properties_text
from kafka_tenancy.clients.strimzi import strimzi_fragment
from kafka_tenancy.clients.workers import worker_environment, worker_settings
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import ClaimRequest
from kafka_tenancy.model.clients import Worker
from kafka_tenancy.model.connection import Endpoint
from kafka_tenancy.model.connector_config import ConnectorRole, refused_keys
from kafka_tenancy.model.connectors import CLASS, Connector, connector_key
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.model.topics import check_topic_name
from kafka_tenancy.model.worker_addresses import address_problem, plain_url
from kafka_tenancy.plan.needs import worker_bindings
from kafka_tenancy.resources.arguments import parsed
from kafka_tenancy.resources.claimed import ClaimedResource
from kafka_tenancy.resources.cluster import Cluster
from kafka_tenancy.resources.lifecycles import URL


class ConnectorArgs(TypedDict, total=False):
    topics: Input[Sequence[Input[str]]]
    """Full names."""
    dead_letter_queue: Input[str]
    """For a sink."""
    creates: Input[Sequence[Input[str]]]
    """For a source: those of its topics that it makes itself."""
    connector_class: Input[str]
    config: Input[Mapping[str, Input[str]]]
    """A secret must be a reference to a config provider."""
    paused: Input[bool]


class _Deployed(msgspec.Struct):
    connector_class: str | None = None
    config: dict[str, str | bool | int | float] = {}
    paused: bool = False


def _spec(values: Mapping[str, Any]) -> WorkerSpec:
    group = values["group"]
    worker = msgspec.convert({"user": group, "topic_prefix": f"{group}.connect-", **values}, Worker, strict=False)
    if not worker.client_id:
        raise ValueError("an empty client id matches no quota. Give the cost center's")
    for topic in worker.internal_topics.values():
        check_topic_name(topic)
    return WorkerSpec(tenant=values.get("tenant", ""), worker=worker)


def _url(values: Mapping[str, Any]) -> str:
    if (url := plain_url(values.get("url", ""))) and (problem := address_problem(url)):
        raise ValueError(problem)
    return url


def _connectors(values: Mapping[str, Any]) -> dict[ObjectKey, Connector]:
    spec, url, found = _spec(values), _url(values), {}
    # Only a mirror's config has the cluster's address.
    generated = connector_settings(spec.worker, Endpoint())
    roles: tuple[ConnectorRole, ...] = ("sinks", "sources")
    for role in roles:
        for name, entry in msgspec.convert(values.get(role, {}), dict[str, _Deployed]).items():
            own = {key: each if isinstance(each, str) else json.dumps(each) for key, each in entry.config.items()}
            if refused := [message for _, message in refused_keys(role, own)]:
                raise ValueError(f"connector {name}: {' '.join(refused)}")
            if url and not entry.connector_class and (own or entry.paused):
                raise ValueError(f"connector {name} is not deployed without a connector_class. Add one")
            found[connector_key(spec.worker.group, name)] = Connector(
                tenant=spec.tenant,
                config=generated[name] | ({CLASS: entry.connector_class} if entry.connector_class else {}) | own,
                url=url if entry.connector_class else "",
                paused=entry.paused,
            )
    return found


def _configs(values: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    return {each.config["name"]: each.config for each in _connectors(values).values()}


class ConnectWorkerClientId(ClaimedResource, module="kafka", name="ConnectWorkerClientId"):
    """One Connect cluster's group id, and settings with which all its tasks carry one client id.

    In every run but its first, it deploys its connectors after the program's other resources have changed, so that a
    new connector finds its ACLs. Its address needs no `connect_urls`.

    Outputs: the worker's settings as `settings`, `properties`, `environment` and `strimzi`, each connector's as
    `connectors`, `bindings` for an `ACL`, `internal_topics` for a `TopicNamespace`, and `cluster_id`.

    :param group_id: The workers' group. No other stack may use it.
    :param client_id: The cost center's.
    :param user: Who the workers log in as. The group id unless set.
    :param mechanism: Of that user's SCRAM credential. The cluster's unless set.
    :param topic_prefix: The start of its internal topics' names. `<group_id>.connect-` unless set.
    :param replication_factor: Of its internal topics.
    :param exactly_once: Sources write in transactions.
    :param sinks: By connector name, each a `ConnectorArgs`.
    :param sources: Likewise.
    :param tenant: Whose it is, for the ledger.
    :param url: The workers' REST address. With it, each connector that has a `connector_class` is deployed.
    :param adopt: Take over connectors that the workers have already.
    """

    _lifecycle = provider.ConnectWorkerClientId

    settings: Output[dict[str, str]]
    """For the workers. Secrets are references to variables."""
    properties: Output[str]
    """The settings as a .properties file."""
    environment: Output[dict[str, str]]
    """The settings as a container's variables."""
    strimzi: Output[dict[str, Any]]
    """The settings as a fragment of a KafkaConnect."""
    connectors: Output[dict[str, dict[str, str]]]
    """Each connector's settings."""
    bindings: Output[list[Binding]]
    """The access that it needs, for an `ACL`."""
    internal_topics: Output[dict[str, Any]]
    """The topics that it needs, for a `TopicNamespace`."""

    def __init__(
        self,
        resource_name: str,
        *,
        cluster: Cluster,
        group_id: Input[str],
        client_id: Input[str],
        user: Input[str] | None = None,
        mechanism: Input[str] | None = None,
        topic_prefix: Input[str] | None = None,
        replication_factor: Input[int] | None = None,
        exactly_once: Input[bool] | None = None,
        sinks: Input[Mapping[str, Input[ConnectorArgs]]] | None = None,
        sources: Input[Mapping[str, Input[ConnectorArgs]]] | None = None,
        tenant: Input[str] | None = None,
        url: Input[str] | None = None,
        adopt: bool = False,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        arguments = {
            "group": group_id,
            "client_id": client_id,
            "user": user,
            "mechanism": mechanism,
            "topic_prefix": topic_prefix,
            "replication_factor": replication_factor,
            "exactly_once": exactly_once,
            "sinks": sinks,
            "sources": sources,
            "tenant": tenant,
            "url": url,
            "adopt": adopt,
        }
        # Checked before it can reach the state, since it might have a password in it.
        inputs = (
            {URL: parsed(f"ConnectWorkerClientId '{resource_name}'", _url, {"url": url})} if url is not None else {}
        )
        worker: Output[Worker] = self._alone(resource_name, cluster, _spec, arguments, False, opts, **inputs).worker
        # Not inputs, so that another address of the same cluster changes no resource.
        both = Output.all(worker, cluster.client_endpoint)
        self.settings = both.apply(lambda values: worker_settings(*values))
        self.properties = self.settings.apply(properties_text)
        self.environment = self.settings.apply(worker_environment)
        self.strimzi = both.apply(lambda values: strimzi_fragment(*values))
        self.connectors = parsed(f"ConnectWorkerClientId '{resource_name}'", _configs, arguments)
        self.bindings = worker.apply(lambda known: worker_bindings(f"User:{known.user}", known))
        self.internal_topics = worker.apply(
            lambda known: {
                name: msgspec.to_builtins(topic) | {"name": name} for name, topic in known.topics_to_create.items()
            }
        )

    def _completed(self, request: ClaimRequest, arguments: Mapping[str, Any]) -> ClaimRequest:
        connectors, url = _connectors(arguments), _url(arguments)
        # A program's author speaks for the platform, and so allows the address by giving it.
        request = claiming(request, connectors, {url: arguments.get("tenant", "")} if url else {})
        return msgspec.structs.replace(request, adopt=frozenset(connectors)) if arguments.get("adopt") else request
