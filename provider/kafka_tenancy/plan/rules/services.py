"""What the environment's Kafka service would refuse, ignore or undo."""

from collections.abc import Iterator

from kafka_tenancy.catalog.shared import Limits
from kafka_tenancy.claims.unsupported import factor_problem, lacks, problem, quota_problem
from kafka_tenancy.kinds.acl import binding_of
from kafka_tenancy.kinds.quota import split_quota
from kafka_tenancy.model.findings import Finding, Place
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectState, kind_of, name_of
from kafka_tenancy.model.quotas import CLIENT_KEYS, DEFAULT, REQUEST, Entity
from kafka_tenancy.model.services import APACHE, Service, detected_service, service_of
from kafka_tenancy.plan import strimzi
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.places import places_of

_Problems = Iterator[tuple[Place, str]]


def _quota_keys(plan: Plan, service: Service) -> _Problems:
    """One key becomes a limit on many entities, so it is looked for in the files."""
    environment = plan.environment
    lane = environment.slow_lane
    lists = {
        ("slow_lane", "exceptions"): lane.exceptions if lane.enforced else (),
        ("operators",): environment.operators or (),
        ("quotas",): environment.quotas,
    }
    blocks: dict[tuple[str | int, ...], Limits] = {("tenant_defaults",): environment.tenant_defaults}
    blocks |= {("slow_lane",): lane} if lane.enforced else {}
    blocks |= {(*path, index): each for path, entries in lists.items() for index, each in enumerate(entries)}
    for name, key in CLIENT_KEYS.items():
        if message := quota_problem(service, key):
            yield from ((environment.place(*path, name), message) for path, x in blocks.items() if key in x.by_key)
            files = (tenant.file for tenant in plan.tenants.values())
            yield from ((file.place("quota", name), message) for file in files if key in file.quota.by_key)


def _place(plan: Plan, service: Service, item: ObjectKey, state: ObjectState, usual: Place) -> Place | None:
    """The key that has to change. None where another finding stands for this object."""
    kind, tenant = kind_of(item), plan.tenants.get(state.tenant)
    clients = tenant.clients if tenant else []
    if kind is Kind.ACL and lacks(service, kind):
        return plan.environment.place("cluster", "authorizer")
    if kind is Kind.ACL:
        principal = binding_of(item).principal
        return next(
            (each.place("principal") for each in plan.directory.all_clients if each.principal == principal), usual
        )
    if kind is Kind.QUOTA and lacks(service, kind):
        return tenant.file.place("quota") if tenant else usual
    if kind is Kind.QUOTA and split_quota(item)[0].ip is None:
        return None
    if kind is Kind.TOPIC and tenant:
        own = (name for name, topic in tenant.file.topics.items() if topic.replication_factor)
        places = {tenant.file.topic_name(name): tenant.file.place("topics", name, "replication_factor") for name in own}
        return places.get(name_of(item))
    if kind is Kind.CREDENTIAL and state.source == "previous":
        return next((x.place("password", "keep_previous") for x in clients if x.place("password") == usual), usual)
    return usual


def _problems(plan: Plan, service: Service) -> _Problems:
    cluster = plan.environment.cluster
    if message := factor_problem(service, cluster.replication_factor):
        yield plan.environment.place("cluster", "replication_factor"), message
    if cluster.quotas and service.quota_keys:
        yield from _quota_keys(plan, service)
    states = plan.states
    found = {item: message for item, state in states.items() if (message := problem(service, item, state))}
    places = places_of((plan.tenants[name] for name in {states[item].tenant for item in found} - {""}), plan)
    for item, message in found.items():
        usual = places.get(item) or plan.environment.place("cluster")
        if place := _place(plan, service, item, states[item], usual):
            yield place, message


def unsupported(plan: Plan) -> Iterator[Finding]:
    if (service := service_of(plan.context.connection or plan.environment.cluster)) is not APACHE:
        yield from (Finding.error(place, "service", message) for place, message in _problems(plan, service))


def unnamed(plan: Plan) -> Iterator[Finding]:
    """Only warnings, so that a catalog which deploys without `service` goes on deploying."""
    connection = plan.context.connection or plan.environment.cluster
    shown, named = detected_service(connection) or detected_service(plan.client_endpoint), service_of(connection)
    if not shown or connection.service in (shown.name, "apache") or (shown.name == "msk" and named.is_msk):
        return
    message = f"this connection looks like {shown.title}. Set `service: {shown.name}`, or `apache` if it is not."
    key = "service" if connection.service else "bootstrap_servers"
    yield Finding.warning(plan.environment.place("cluster", key), "unnamed-service", message)
    if not connection.service:
        yield from (Finding.warning(place, "unnamed-service", message) for place, message in _problems(plan, shown))


def strimzi_operators(plan: Plan) -> Iterator[Finding]:
    """A waiver names the value, so the warning returns when the catalog needs another."""
    environment = plan.environment
    if service_of(plan.context.connection or environment.cluster).name != "strimzi":
        return
    if pattern := strimzi.ignored_users_pattern(plan):
        message = (
            "the User Operator deletes the logins, ACLs and quotas of users that have no KafkaUser. "
            f"Set its {strimzi.IGNORED_USERS} to '{pattern}'. Then waive `strimzi` with that value."
        )
        yield Finding.warning(environment.place("cluster", "service"), "strimzi", message)
    if quotas := strimzi.default_user_quotas(plan):
        [quota, *_] = (each for each in plan.platform_quotas if each.entity == Entity(user=DEFAULT))
        if quota.limits.get(REQUEST, 0) % 1:
            message = "Kafka.spec.kafka.quotas takes only a whole request_percentage for the default user. Round it."
            yield Finding.error(quota.place, "service", message)
        message = (
            "the Cluster Operator resets the default user's quota. "
            f"Set Kafka.spec.kafka.quotas to '{quotas}'. Then waive `strimzi` with that value."
        )
        yield Finding.warning(quota.place, "strimzi", message)


def without_quotas(plan: Plan) -> Iterator[Finding]:
    environment = plan.environment
    stated = {
        ("slow_lane",): environment.slow_lane.by_key,
        ("quotas",): environment.quotas,
        ("connections", "rate_per_ip"): environment.connections.rate_per_ip,
        ("connections", "ips"): environment.connections.ips,
    }
    for path, value in () if environment.cluster.quotas else stated.items():
        if value:
            message = f"`{path[-1]}` has no effect, since `quotas` is false under `cluster`. Remove it."
            yield Finding.warning(environment.place(*path), "no-effect", message)


RULES = (unsupported, unnamed, strimzi_operators, without_quotas)
