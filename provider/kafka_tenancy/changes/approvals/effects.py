"""The approvals that follow from what two plans of one environment put on the cluster."""

from collections.abc import Iterator

from msgspec.structs import replace

from kafka_tenancy.catalog.shared import BudgetEntry
from kafka_tenancy.changes.approvals.approver import PLATFORM, Need, Risk
from kafka_tenancy.changes.approvals.keys import key_needs
from kafka_tenancy.claims.ownership import namespaces
from kafka_tenancy.kinds import definition_of
from kafka_tenancy.kinds.definition import Transition
from kafka_tenancy.kinds.setting import split_setting, topic_of
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.dimensions import format_amount
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.names import Name, covers, overlap, resource_of
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, kind_of
from kafka_tenancy.model.quotas import CONSUME, PRODUCE
from kafka_tenancy.plan.desired import Plan, TenantPlan
from kafka_tenancy.plan.rules import judge
from kafka_tenancy.plan.rules.budgets import amounts

_SETTINGS = (
    *("retention.ms", "retention.bytes", "cleanup.policy", "compression.", "max.message.bytes"),
    *("min.insync.replicas", "message.timestamp."),
)
"""The starts of the topic settings that a tenant may change. The first three are judged as a preview judges them."""
_FIRST_SETTINGS = (*_SETTINGS, "delete.retention.ms", "min.compaction.lag.ms", "max.compaction.lag.ms")
"""A topic that has no records yet may have these too."""
_OWN_WARNINGS = (
    *("unknown-principal", "other-repo", "too-few-partitions", "too-few-zones", "consumer-stall", "no-spare-replica"),
    *("tiny-rate", "repeated-prefix", "no-effect", "grant-ended", "empty-prefix", "no-group", "connect-topics"),
    "iam-access",
)
_RULE_RISKS: dict[str, Risk] = dict.fromkeys(
    ("budget", "unit-budget", "capacity", "unbounded-storage", "unlimited-rate"), "capacity"
)


def _findings(plan: Plan) -> dict[tuple[str, str, str], Finding]:
    """The plan's findings, waived ones too, since a waiver was approved for what it covered then."""
    result = judge(plan)
    return {(each.file, each.rule, each.message): each for each in (*result.findings, *result.waived)}


def _rules(before: Plan, after: Plan, edited: set[str]) -> Iterator[Need]:
    old, new = _findings(before), _findings(after)
    for key, each in (old | new).items():
        is_new = key not in old and (each.severity == "error" or each.rule not in _OWN_WARNINGS)
        # A tenant with an error is held back, so its file does not say what the cluster has.
        if is_new or (each.severity == "error" and each.file in edited):
            yield Need(PLATFORM, _RULE_RISKS.get(each.rule, "unknown"), str(each))


def _objects(before: TenantPlan, after: TenantPlan) -> Iterator[Need]:
    name, old, new = after.file.name, before.states, after.states
    for item in old.keys() | new.keys():
        was, now, kind = old.get(item), new.get(item), kind_of(item)
        if was == now or (kind is Kind.SETTING and topic_of(item) not in new):
            continue
        if not was and after.file.adopt:
            yield Need(PLATFORM, "adoption", f"{name} has adopt, and so takes over what it newly names")
        is_new = topic_of(item) not in old
        if kind is Kind.SETTING and not split_setting(item).key.startswith(_FIRST_SETTINGS if is_new else _SETTINGS):
            yield Need(PLATFORM, "unknown", f"{name} changes the {item}")
        if kind is Kind.TOPIC and was:
            yield from _topic(item, was, now)
        is_retained = kind is Kind.TOPIC and was and not (now or was.deletable)
        if not (is_new or is_retained):
            effects = definition_of(item).effects(Transition(item, was, now, False, False, None))
            yield from (Need(PLATFORM, "destructive", f"{e.subject}: {e.effect}") for e in effects if e.destructive)


def _topic(item: ObjectKey, was: ObjectState, now: ObjectState | None) -> Iterator[Need]:
    if not (now or was.deletable):
        yield Need(PLATFORM, "capacity", f"{item} stays on the cluster, outside the budget of {was.tenant}")
    if now and was.replication_factor != now.replication_factor:
        yield Need(PLATFORM, "capacity", f"{item} gets another replication factor")
    if now and (lost := sorted({*was.labels} - {*now.labels})):
        yield Need(PLATFORM, "governance", f"{item} loses the label {', '.join(lost)}")


def _limits(before: TenantPlan, after: TenantPlan) -> Iterator[Need]:
    name, old, new = after.file.name, before.file.quota, after.file.quota
    if old.by_key.keys() != new.by_key.keys() or bool(before.quota.limits) != bool(after.quota.limits):
        yield Need(PLATFORM, "slow-lane", f"{name} gains or loses a limit")
    for key in ("request_percentage", "controller_mutation_rate"):
        if (getattr(new, key) or 0) > (getattr(old, key) or 0):
            yield Need(PLATFORM, "capacity", f"{name} raises quota.{key}, which no budget covers")


def _unsplit(tenant: TenantPlan) -> int:
    """Counts the limits that each of the tenant's buckets has in full. Byte rates are split, and so do not count."""
    return sum(share.key not in (PRODUCE, CONSUME) for share in tenant.shares)


def _growth(before: Plan, after: Plan) -> Iterator[Need]:
    """Growth that no budget bounds. `check` holds tenants to their budgets, and a changed budget is the platform's."""
    old, new = amounts(before), amounts(after)
    for name in old.keys() & new.keys():
        file = before.tenants[name].file
        unit = before.environment.units.get(file.unit or "")
        budgets = (file.budget, unit.budget if unit else BudgetEntry())
        for key, amount in new[name].items():
            if any(getattr(budget, key) is not None for budget in budgets):
                continue
            # Each topic's storage is rounded by itself.
            slack = new[name]["partitions"] * after.environment.cluster.brokers if key == "storage" else 0
            if key == "applications":
                if _unsplit(after.tenants[name]) > _unsplit(before.tenants[name]):
                    effect = "one more bucket gets its whole request time or mutation rate"
                    yield Need(PLATFORM, "capacity", f"{name} has no budget for applications, and {effect}")
            elif amount > old[name][key] + slack:
                rise = f"from {format_amount(key, old[name][key])} to {format_amount(key, amount)}"
                yield Need(PLATFORM, "capacity", f"{name} has no budget for {key}, and goes {rise}")


def _held(plan: Plan) -> dict[str, set[Binding]]:
    """The ACLs by the tenant that gives them. They count even with no authorizer, since IAM follows them."""
    return plan.bindings_by_tenant | {PLATFORM: plan.platform_bindings}


def _logins(plan: Plan) -> dict[str, str]:
    return {client.principal: client.tenant.name for client in plan.directory.all_clients}


def _names(before: TenantPlan, after: TenantPlan, old: set[Binding], new: set[Binding]) -> Iterator[Need]:
    file, name = before.file, before.file.name
    own = {*namespaces(name), Name("topic", file.prefix, True), *map(resource_of, old)}
    own.update(Name("topic", file.topic_name(topic)) for topic in file.named_topics)
    for principal in after.tenant.principals.keys() - before.tenant.principals.keys():
        if not principal.startswith(f"User:{name}."):
            yield Need(PLATFORM, "adoption", f"{name} logs in as {principal}, which is not named after it")
    for binding in new - old:
        reach = resource_of(binding)
        if not any(each.space == reach.space and covers(each.pattern, reach.pattern) for each in own):
            yield Need(PLATFORM, "adoption", f"{name} uses {reach}, outside its own names")
        if binding.operation in ("all", "delete", "alter", "alter_configs"):
            for topic in map(after.file.topic_name, after.file.named_topics):
                if binding.covers("topic", topic):
                    yield Need(PLATFORM, "destructive", f"{binding.principal} may alter or delete topic {topic}")


def _data_owners(plan: Plan, binding: Binding) -> Iterator[tuple[str, list[str]]]:
    """The tenants whose topics a binding reaches, each with those topics' labels."""
    pattern = resource_of(binding).pattern
    for name, file in plan.directory.tenants.items() if binding.resource == "topic" else ():
        topics = [entry for short, entry in file.named_topics.items() if covers(pattern, file.topic_name(short))]
        if topics or overlap(pattern, f"{file.prefix}*"):
            yield name, sorted({f"{key}={value}" for topic in topics for key, value in topic.labels.items()})


def _access(before: Plan, after: Plan, old: dict[str, set[Binding]], new: dict[str, set[Binding]]) -> Iterator[Need]:
    was, now = _logins(before), _logins(after)
    for giver in old.keys() | new.keys():
        had, has = old.get(giver, set()), new.get(giver, set())
        # A binding that was there is new access too, once a tenant starts to log in as its principal.
        arrived = {each for each in has if now.get(each.principal) not in (None, was.get(each.principal))}
        allowed = (each for each in (has - had) | arrived if each.permission == "allow")
        for binding in (*allowed, *(each for each in had - has if each.permission == "deny")):
            is_implied = any(replace(binding, operation=each, permission="allow") in has for each in ("read", "write"))
            if binding.operation == "describe" and binding in has and is_implied:
                continue
            user = now.get(binding.principal)
            owners: dict[str, list[str]] = {giver: []} | dict(_data_owners(before, binding))
            for owner in owners.keys() - {user}:
                labels = f" ({', '.join(owners[owner])})" if owners[owner] else ""
                gain = f"{binding.principal} gains {binding.operation} on {resource_of(binding)}{labels}"
                yield Need(owner, "access", gain)


def environment_needs(before: Plan, after: Plan, edited: set[str]) -> Iterator[Need]:
    """`edited` has the paths of the files that differ."""
    old, new = before.directory.tenants, after.directory.tenants
    for name in old.keys() - new.keys():
        yield Need(PLATFORM, "destructive", f"tenant {name} leaves")
    for name in new.keys() - old.keys():
        yield Need(PLATFORM, "governance", f"tenant {name} is new")
    for name in old.keys() & new.keys():
        yield from key_needs(old[name], new[name])
        if new[name].release and new[name].document.file in edited:
            yield Need(PLATFORM, "adoption", f"{name} is released, so no budget or rule holds for it")
    had, has = _held(before), _held(after)
    only_tenants = all(path.startswith("tenants/") for path in edited)
    for name in before.tenants.keys() & after.tenants.keys():
        was, now = before.tenants[name], after.tenants[name]
        if was.specs != now.specs or had[name] != has[name] or was.file.document.file in edited:
            yield from _objects(was, now)
            yield from _limits(was, now)
            yield from _names(was, now, had[name], has[name])
        # The platform needs nobody's consent to change every tenant's limits, as when it adds a broker.
        if was.quota != now.quota and was.file.document.file not in edited and only_tenants:
            yield Need(name, "own-change", f"the limits of {name} change, since it shares them")
    yield from _growth(before, after)
    yield from _access(before, after, had, has)
    yield from _rules(before, after, edited)
