"""Builds the inputs of a tenant's Tenant and TopicNamespace resources from its file."""

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.claims.specs import NamespaceSpec, TenantSpec, credentials_of
from kafka_tenancy.model.clients import Application, Worker
from kafka_tenancy.model.quotas import CONSUME, PRODUCE, Limits
from kafka_tenancy.model.topics import Budget, Topic
from kafka_tenancy.plan.tenant_clients import TenantClient


def tenant_spec(file: TenantFile, clients: list[TenantClient], quota: Limits) -> TenantSpec:
    principals: dict[str, list[str]] = {}
    for client in clients:
        principals.setdefault(client.principal, []).append(client.name)
    # A Connect cluster's own group is held by its ConnectWorkerClientId.
    workers = {client.settings.group for client in clients if not isinstance(client.settings, Application)}
    bindings = [binding for client in clients for binding in client.own_bindings]
    groups = {(each.name, each.pattern) for each in bindings if each.resource == "group"}
    return TenantSpec(
        tenant=file.name,
        cost_center=file.cost_center,
        owner=file.owner,
        unit=file.unit,
        priority=file.priority,
        produce=int(quota.get(PRODUCE, 0)),
        consume=int(quota.get(CONSUME, 0)),
        credentials={
            client.settings.user: credentials_of(
                client.settings.mechanism,
                client.entry.password.rotation,
                bool(client.entry.password.secret),
                client.entry.password.keep_previous,
            )
            for client in clients
            if client.settings.mechanism
        },
        principals={principal: sorted(names) for principal, names in principals.items()},
        groups=sorted({name for name, pattern in groups if pattern == "literal"} - workers),
        group_prefixes=sorted(name for name, pattern in groups if pattern == "prefixed"),
        transactional_prefixes=sorted(
            {
                binding.name
                for binding in bindings
                if binding.resource == "transactional_id" and binding.pattern == "prefixed"
            }
        ),
        topic_prefixes=sorted(
            {
                binding.name
                for binding in bindings
                if binding.resource == "topic"
                and binding.pattern == "prefixed"
                and not binding.name.startswith(file.prefix)
            }
        ),
    )


def namespace_spec(file: TenantFile, clients: list[TenantClient], environment: Environment) -> NamespaceSpec:
    workers = (client.settings for client in clients if isinstance(client.settings, Worker))
    group_settings: dict[str, dict[str, str]] = {}
    for client in clients:
        if client.group_config:
            group_settings.setdefault(client.settings.group, {}).update(client.group_config)
    topics = {name: topic for worker in workers for name, topic in worker.topics_to_create.items()}
    for name, entry in file.topics.items():
        topics[file.topic_name(name)] = Topic(
            partitions=entry.partitions,
            replication_factor=entry.replication_factor or environment.cluster.replication_factor,
            config=dict(entry.settings),
            deletable=entry.deletable,
            labels=entry.labels,
        )
    return NamespaceSpec(
        tenant=file.name,
        prefix=file.prefix,
        budget=Budget(topics=file.budget.topics, partitions=file.budget.partitions),
        topics=topics,
        group_settings=group_settings,
        reassignment_rate=environment.cluster.reassignment_rate,
    )
