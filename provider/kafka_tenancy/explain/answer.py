"""Answers a question to `explain`: a client's quotas, its access, and notes on both."""

import datetime
from collections.abc import Iterator

import msgspec

from kafka_tenancy.catalog.tenant import TenantFile
from kafka_tenancy.errors import UsageError
from kafka_tenancy.explain.iam import IAM_CAVEAT, PolicyStatement, policy_statements
from kafka_tenancy.explain.limits import Quotas, Winner, hints, resolve
from kafka_tenancy.explain.permissions import Permission, Permissions
from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.model.names import covers
from kafka_tenancy.model.overrides import Override
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.quotas import ANY_OTHER
from kafka_tenancy.model.services import service_of
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.directory import grants_of
from kafka_tenancy.plan.iam import iam_clients


class Question(msgspec.Struct, frozen=True, kw_only=True):
    """The client and the topic that are asked about. None for a user or a client id means one that no quota names."""

    user: str | None = None
    client_id: str | None = None
    topic: str | None = None

    @property
    def has_client(self) -> bool:
        return self.user is not None or self.client_id is not None


class Answer(Question, frozen=True, kw_only=True):
    environment: str
    live: bool
    owner: str | None
    """The tenant that owns the topic."""
    labels: dict[str, str]
    """The topic's labels."""
    quotas: dict[str, Winner | None]
    access: list[Permission]
    """What Kafka's ACLs allow. Clients that log in with IAM are left out."""
    iam_access: list[PolicyStatement] = []
    overrides: list[Override] = []
    """The throttles and suspensions that bind the client. For a topic alone, all suspensions."""
    notes: list[str]


def about_application(plan: Plan, name: str, question: Question) -> Question:
    """The question, with a missing user or client id taken from the application `tenant/application`."""
    tenant_clients = {str(tenant_client): tenant_client for tenant_client in plan.directory.all_clients}
    if not (tenant_client := tenant_clients.get(name)):
        raise UsageError(f"There is no '{name}' in {plan.environment.name}. {nearest(name, tenant_clients)}")
    own_id = None if tenant_client.derives_client_ids else tenant_client.settings.client_id
    client_id = own_id if question.client_id is None else question.client_id
    return Question(user=question.user or tenant_client.settings.user, client_id=client_id, topic=question.topic)


def _about_topic(plan: Plan, owner: TenantFile, topic: str, principal: str | None) -> Iterator[str]:
    directory = plan.directory
    is_declared = topic in directory.topic_owners or topic in plan.topics
    if not is_declared and (creators := directory.creators(owner.name, topic)):
        yield f"It is not declared, and may be created by {', '.join(map(str, creators))}."
    for grant in grants_of(owner):
        is_asked_about = covers(grant.topic, topic) and principal in (None, *directory.principals(grant.grantee))
        if is_asked_about and (grant.reason or grant.until):
            verb = "could" if directory.has_ended(grant) else "may"
            until, reason = f" until {grant.until}" * bool(grant.until), f": {grant.reason}" * bool(grant.reason)
            yield f"{grant.grantee} {verb} {grant.access} it{until} ({grant.place}){reason.rstrip('.')}."


def _overrides(plan: Plan, question: Question) -> list[Override]:
    def binds(override: Override) -> bool:
        if not question.has_client:
            return override.action == "suspend"
        is_user = question.user in override.users if override.users else True
        return is_user and override.client_id in (None, question.client_id)

    return list(filter(binds, plan.context.overrides.in_force))


def _retired(plan: Plan, user: str | None) -> set[str]:
    records, overrides = plan.context.ledger or (), plan.context.overrides
    found = (each for record in records for each in overrides.retired_among(record.held).items())
    return {text for item, text in found if split_credential(item).user == user}


def answer(plan: Plan, question: Question, quotas: Quotas, permissions: Permissions, live: bool) -> Answer:
    directory, topic = plan.directory, question.topic
    client = (question.user or ANY_OTHER, ANY_OTHER if question.client_id is None else question.client_id)
    # Reversed, so that the first client with a user gives its principal.
    users = {tenant_client.settings.user: tenant_client.principal for tenant_client in reversed(directory.all_clients)}
    principal = users.get(question.user, f"User:{question.user}") if question.user else None
    overrides = _overrides(plan, question)
    now = datetime.datetime.now(datetime.UTC)
    notes = [*(f"Override: {each.text(now)}" for each in overrides), *hints(plan, *client)]
    notes += _retired(plan, question.user)
    owner = directory.owner_of(topic or "")
    if topic and not owner and topic not in plan.topics:
        notes.append(f"The catalog declares no topic '{topic}'. {nearest(topic, directory.topic_owners)}")
    if topic and owner:
        notes += _about_topic(plan, owner, topic, principal)
    if question.user and question.user not in users:
        notes.append(f"No application in the catalog logs in as '{question.user}'. {nearest(question.user, users)}")
    iam, of_tenants = iam_clients(plan), set(users.values())
    is_iam = bool(principal and iam.has(principal, principal in of_tenants))
    if is_iam or (iam.tenants and (topic or principal)):
        notes.append(IAM_CAVEAT)
    # A cluster that has only IAM may show no authorizer, and is not open for that.
    has_acls = bool(topic or principal) and not is_iam and not (iam.tenants and permissions.bindings is None)
    if has_acls and not (service := service_of(plan.environment.cluster)).acls:
        has_acls = False
        notes.append(f"{service.title} keeps access outside Kafka's ACLs, so it is not shown here.")
    if has_acls:
        notes += [*permissions.unmatched(principal, topic), permissions.caveat]
    if not live:
        notes.append("This is what the catalog says. --live adds what other repos and people put on the cluster.")
    access = permissions.on_topic(topic, principal) if topic else permissions.of_principal(principal or "")
    return Answer(
        **msgspec.structs.asdict(question),
        environment=plan.environment.name,
        live=live,
        owner=owner.name if owner else None,
        labels=plan.topics[topic].labels if topic in plan.topics else {},
        quotas=resolve(plan, quotas, *client) if question.has_client else {},
        access=[each for each in access if has_acls and not iam.has(each.principal, each.principal in of_tenants)],
        iam_access=policy_statements(plan, principal, topic) if topic or principal else [],
        overrides=overrides,
        notes=notes,
    )
