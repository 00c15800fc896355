"""`kafka-tenancy explain`: why a client is throttled, and who can use a topic."""

import json
import sys
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Parameter

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.live import connected
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.cli.options import Directory, EnvironmentName, ReportFormat
from kafka_tenancy.cli.screen import show
from kafka_tenancy.errors import UsageError
from kafka_tenancy.explain.answer import Question, about_application, answer
from kafka_tenancy.explain.answer_text import explanation_lines
from kafka_tenancy.explain.limits import Quotas
from kafka_tenancy.explain.permissions import Permissions
from kafka_tenancy.model.objects import Kind
from kafka_tenancy.model.principals import normal_principal, normal_user
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.text.sections import for_terminal


def _read_live(directory: Path, offline: Plan) -> tuple[Plan, Quotas, Permissions]:
    # A Kafka client takes a while to load.
    from kafka_tenancy.cluster import brokers, survey

    with connected(directory, offline) as (session, plan):
        found = survey.read_objects(session, ())
        for kind in sorted(found.unseen.keys() - {Kind.CREDENTIAL}):
            print(f"warning: {found.unseen[kind]} The answer takes it to have none.", file=sys.stderr)
        is_open = bool(survey.open_brokers(session, found))
        return plan, found.quotas, Permissions(plan.directory, found.acls, is_open, brokers.traits(session))


def explain(
    application: Annotated[str | None, Parameter(help="TENANT/NAME, for its user and client id.")] = None,
    /,
    *,
    env: EnvironmentName,
    user: Annotated[str | None, Parameter(help="A client's user. With no login, that is ANONYMOUS.")] = None,
    client_id: Annotated[str | None, Parameter(help="A client's client.id.")] = None,
    topic: Annotated[str | None, Parameter(help="A topic's full name, to see who can use it.")] = None,
    live: Annotated[bool, Parameter(negative="", help="Ask the cluster instead of the catalog.")] = False,
    directory: Directory = Path(),
    format: ReportFormat = "text",
) -> None:
    """Say which quotas a client gets and what it may access, or who can use a topic.

    A user or a client id that is left out stands for one that no quota names. With --topic, --user shows one principal.

    In JSON, `quotas` maps each of Kafka's keys to null, or to the quota that wins on each broker: `value`, `level` and
    `entity`; `source`, `place`, `catalog_value`, `tenants` and `cost_centers` from the catalog; the quotas that it
    `hides`; what clients in its `bucket` have in common; and the applications that it is `shared_with`. `source` is
    tenant, slow lane, exception, operator, environment, or foreign if the catalog lacks it. `access` has `principal`,
    `applications`, `resource`, `name`, `pattern`, `host`, `operations` and `bindings`.
    """
    question = Question(
        user=user and normal_user(normal_principal(user).removeprefix("User:")), client_id=client_id, topic=topic
    )
    if "" in (question.user, topic) or not (application or topic or question.has_client):
        raise UsageError("Name what to explain: TENANT/NAME, --user and --client-id, or --topic.")
    plan = offline_plan(load_catalog(directory, tenants_required=False), env)
    if application:
        question = about_application(plan, application, question)
    if live:
        plan, quotas, permissions = _read_live(directory, plan)
    else:
        bindings = plan.bindings if plan.environment.cluster.authorizer else None
        quotas, permissions = plan.quotas, Permissions(plan.directory, bindings)
    found = answer(plan, question, quotas, permissions, live)
    if format == "json":
        print(json.dumps(msgspec.to_builtins(found), indent=2))
    else:
        show(for_terminal(list(explanation_lines(found)), []))
