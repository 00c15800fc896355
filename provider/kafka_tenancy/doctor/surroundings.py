"""What a run needs besides the brokers: the catalog, Pulumi, the secret store, Prometheus and Connect's workers."""

import os
import re
import shutil
import subprocess

from kafka_tenancy.changes.drift.connectors import addressed_clusters
from kafka_tenancy.clients.declared_connectors import allowed_urls
from kafka_tenancy.clients.stores import open_store
from kafka_tenancy.costs.metrics.labels import check_labels
from kafka_tenancy.costs.metrics.names import BROKER
from kafka_tenancy.costs.metrics.prometheus import Prometheus, address_of
from kafka_tenancy.costs.metrics.readings import Readings
from kafka_tenancy.costs.usage import METERS, Period
from kafka_tenancy.deployment.workers import Workers
from kafka_tenancy.doctor.context import DoctorContext
from kafka_tenancy.doctor.steps import Step, failed, skipped, warned
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.phrases import counted
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.rules import findings_of

OLDEST_PULUMI = (3, 125)
"""The oldest release that the tests have run on."""
_PATHS_TRIED = 5


def catalog(plan: Plan) -> Step:
    """The catalog's errors, which would stop an apply. `check` has the warnings."""
    errors = [finding for finding in findings_of(plan) if finding.severity == "error"]
    return Step("catalog", counted(len(plan.tenants), "tenant"), errors)


def pulumi(plan: Plan) -> Step:
    place, oldest = plan.environment.place(), ".".join(map(str, OLDEST_PULUMI))
    fix = f"Install Pulumi {oldest} or later."
    if not (program := shutil.which("pulumi")):
        sandbox = 'Or use the sandbox\'s: eval "$(kafka-tenancy sandbox env)".'
        return failed("pulumi", place, f"The Pulumi CLI is not on PATH, so nothing can be applied. {fix} {sandbox}")
    variables = os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"}
    try:
        said = subprocess.run(
            [program, "version"], env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        said = ""
    if not (found := re.match(r"v?((\d+)\.(\d+)\S*)", said)):
        return failed("pulumi", place, f"`{program} version` tells no version. {fix}")
    if (int(found[2]), int(found[3])) < OLDEST_PULUMI:
        return failed("pulumi", place, f"{program} is {found[1]}, older than any that was tested. {fix}", found[1])
    return Step("pulumi", found[1])


def secret_store(plan: Plan) -> Step:
    if not (secrets := plan.environment.secrets):
        return skipped("secret-store", "none is set")
    names = [(tenant, each.clients[0].name) for tenant, each in plan.tenants.items() if each.clients]
    store = open_store(secrets.location)
    paths = [secrets.path_of(plan.environment.name, *each) for each in names[:_PATHS_TRIED] or [("tenant", "app")]]
    confirmed = [store.probe(path) for path in paths]
    return Step("secret-store", confirmed[0])


def prometheus(plan: Plan) -> Step:
    environment, name = plan.environment, "prometheus"
    if not (url := address_of(environment)):
        return skipped(name, "none is set, and only measured use needs it")
    source = Prometheus(url, os.environ, environment.prometheus)
    period, place = Period.last("5m"), environment.place("prometheus")
    readings = Readings(source, period, environment.prometheus.labels)
    selector, advice = readings.selector, readings.names.advice

    def count(series: str) -> int:
        return int(sum(steps[0] for _, steps in source.at_end(f"count({series})", period) if steps))

    found, stated = count(selector(BROKER)), environment.cluster.brokers
    detail = f"{url}, with {counted(found, 'broker')}"
    if found != stated:
        fix = (
            "Set prometheus.labels to those of this cluster alone."
            if found > stated
            else f"Scrape each broker, and check prometheus.labels. {advice}"
        )
        message = f"Prometheus has {selector(BROKER)} for {counted(found, 'broker')}, and the cluster has {stated}."
        return warned(name, place, f"{message} {fix}", detail)
    for meter in METERS:
        check_labels(readings, meter)
    if lacking := readings.unmetered_brokers().get(period.steps - 1):
        return warned(
            name,
            place,
            f"Prometheus has no quota metrics of {counted(int(lacking), 'broker')}, so no use is measured. {advice}",
            detail,
        )
    return Step(name, detail)


def connect_workers(context: DoctorContext) -> Step:
    name, allowed = "connect-workers", allowed_urls(context.plan)
    clients = {url: client for url, client in addressed_clusters(context.plan) if url in allowed}
    if not clients:
        return skipped(name, "no Connect cluster has a `url`")
    workers = Workers(context.session.cluster_id)
    workers.allow(allowed)
    findings = [
        Finding.warning(
            clients[url].place("url"),
            name,
            f"The connectors of {clients[url]} cannot be deployed now. {view.problem}"
            + " Start the worker, or correct `url`." * (not view.is_lasting),
        )
        for url, view in workers.views(clients).items()
        if view.problem
    ]
    return Step(name, f"{len(clients) - len(findings)} of {len(clients)} answer", findings)
