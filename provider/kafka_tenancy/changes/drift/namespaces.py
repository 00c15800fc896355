"""Topics and settings in a tenant's namespace that its file does not have."""

from collections import defaultdict
from collections.abc import Iterator

from kafka_tenancy.changes.drift.context import DriftContext
from kafka_tenancy.kinds.setting import setting_key
from kafka_tenancy.kinds.topic import topic_key
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.names import covers, resource_of
from kafka_tenancy.model.phrases import counted
from kafka_tenancy.model.survey import THROTTLE_SETTINGS
from kafka_tenancy.model.topics import Topic
from kafka_tenancy.plan.desired import TenantPlan
from kafka_tenancy.plan.rules.budgets import budgets


def _self_made(tenant: TenantPlan) -> list[str]:
    """The names and patterns of the topics that its clients make themselves."""
    bindings = (binding for client in tenant.clients for binding in client.own_bindings)
    return [resource_of(each).pattern for each in bindings if each.resource == "topic" and each.operation == "create"]


def _budget_use(tenant: TenantPlan, topics: dict[str, Topic]) -> str:
    budget = tenant.namespace.budget
    used = (
        (len(topics), budget.topics, "topics"),
        (sum(topic.partitions for topic in topics.values()), budget.partitions, "partitions"),
    )
    return " and ".join(f"{count}{f' of {limit}' if limit else ''} {noun}" for count, limit, noun in used)


def undeclared_topics(context: DriftContext) -> Iterator[Finding]:
    by_tenant: dict[str | None, dict[str, Topic]] = defaultdict(dict)
    for name, live in context.survey.topics.items():
        by_tenant[context.topics.owner_of(name)][name] = Topic(partitions=live.partitions)
    retained = {item for record in context.ledger for entry in record.retained for item in entry.things}
    for owner, tenant in context.plan.tenants.items():
        topics, self_made = by_tenant[owner], _self_made(tenant)
        place, use = tenant.file.place("topics"), f"With it, {owner} has {_budget_use(tenant, topics)}"
        for name, topic in topics.items():
            item = topic_key(name)
            if item in context.accounted_for or any(covers(pattern, name) for pattern in self_made):
                continue
            start = f"{item}, of {counted(topic.partitions, 'partition')},"
            if item in retained:
                message = f"{start} left the catalog and is retained. {use}. Delete it, or declare it again."
                yield Finding.warning(place, "retained-topic", message)
            else:
                message = f"{start} is not declared. {use}. Delete it, or declare it with `adopt: true`."
                yield Finding.error(place, "undeclared-topic", message)
        for key, overrun in tenant.namespace.budget.overruns(topics).items():
            yield Finding.error(tenant.file.place("budget", key), "over-budget", f"on the cluster, {overrun}.")


def _with_created(context: DriftContext) -> dict[str, dict[str, Topic]]:
    """Each tenant's declared topics, and those that exist under its `creates` or were made by its framework."""
    plan = context.plan
    topics = {name: dict(tenant.namespace.topics) for name, tenant in plan.tenants.items()}
    for name, live in context.survey.topics.items():
        owner = context.topics.owner_of(name)
        if owner and name not in topics[owner] and plan.directory.creators(owner, name):
            factor = max(live.replication_factors)
            topics[owner][name] = Topic(partitions=live.partitions, replication_factor=factor, config=live.config)
    return topics


def created_topics(context: DriftContext) -> Iterator[Finding]:
    """Budgets, with the topics that clients have made. `check` knows neither their number nor their retention."""
    # `undeclared_topics` counts a tenant's own topics and partitions, whoever made them.
    for finding in budgets(context.plan, _with_created(context), skipped=("topics", "partitions")):
        message = f"with the topics that clients have created, {finding.message}"
        yield Finding.error(Place(finding.file, finding.line), "over-budget", message)


def undeclared_settings(context: DriftContext) -> Iterator[Finding]:
    """Topic settings that no file has. Pulumi leaves them alone, and one may be a short retention."""
    for tenant in context.plan.tenants.values():
        keys = {tenant.file.topic_name(key): key for key in tenant.file.topics}
        for name in tenant.namespace.topics.keys() & context.survey.topics.keys():
            for key, value in context.survey.topics[name].config.items():
                if key not in THROTTLE_SETTINGS and setting_key(name, key) not in context.accounted_for:
                    message = f"topic {name} has {key}={value}, which is not declared. Delete it, or declare it."
                    yield Finding.error(
                        tenant.file.place("topics", keys.get(name, name)), "undeclared-setting", message
                    )


RULES = (undeclared_topics, created_topics, undeclared_settings)
