"""How a command reaches a cluster without Pulumi. The Kafka client is slow to load, so it loads only on use."""

import os
import sys
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.plan.desired import Plan, PlanContext

if TYPE_CHECKING:
    from kafka_tenancy.cluster.session import Session

_ADDRESS = "KAFKA_TENANCY_BOOTSTRAP_SERVERS"


def open_session(directory: Path, environment: Environment) -> "Session":
    """Logs in with the file's connection, overridden by the `KAFKA_TENANCY_*` variables. Use it in a `with`."""
    from kafka_tenancy.cluster.session import Session
    from kafka_tenancy.project.connection import from_folder

    return Session(from_folder(directory, environment.cluster.connection))


@contextmanager
def connected(directory: Path, offline: Plan) -> Iterator[tuple["Session", Plan]]:
    """A session, and the plan as `pulumi up` would make it, with the ledger in its context. No rule has judged it."""
    from kafka_tenancy.cluster.ledger import Ledger
    from kafka_tenancy.project.owner import last_deployer, project_owner

    environment = offline.environment
    with open_session(directory, environment) as session:
        stored = Ledger(session)
        ledger = list(stored.records().values())
        deployer = last_deployer(ledger, project_owner(directory), environment.name) or session.connection.user
        context = PlanContext(session.connection, deployer, ledger, overrides=stored.overrides())
        yield session, Plan(offline.catalog, environment, context)


def warn_of_shared_address(environments: Sized) -> None:
    if len(environments) > 1 and os.environ.get(_ADDRESS):
        print(f"warning: {_ADDRESS} points every environment at one cluster. Choose one with --env.", file=sys.stderr)
