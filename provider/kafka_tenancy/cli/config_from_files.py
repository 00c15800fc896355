"""`kafka-tenancy config --env`, apart so that `config --stack` does not wait for the catalog's code to load."""

import os
import sys
from dataclasses import replace
from pathlib import Path

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.live import connected
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.clients.from_files import client_named, text_from_files
from kafka_tenancy.clients.iam_policies import applied_policies, require_policy
from kafka_tenancy.clients.references import RACK
from kafka_tenancy.clients.selection import Selection
from kafka_tenancy.model.phrases import visible
from kafka_tenancy.project.owner import project_owner


def config_from_files(directory: Path, environment: str, name: str | None, selection: Selection) -> str:
    plan = offline_plan(load_catalog(directory, tenants_required=False), environment)
    connection = plan.environment.cluster.connection.overridden(os.environ)
    plan = replace(plan, context=replace(plan.context, connection=connection))
    if selection.format != "iam-policy":
        return text_from_files(plan, name, selection, os.environ.get(RACK))
    require_policy(plan, client_named(plan, name or ""))
    with connected(directory, plan) as (_, live):
        text, left_out = applied_policies(live, client_named(live, name or ""), project_owner(directory))
    for binding in left_out:
        print(visible(f"warning: `{binding}` is left out, since no apply has accepted it."), file=sys.stderr)
    return text
