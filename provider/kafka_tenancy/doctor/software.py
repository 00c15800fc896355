"""What the cluster runs: its version, the calls that it answers, and which service it is."""

from collections.abc import Iterator

from msgspec.structs import replace

from kafka_tenancy.cluster import acls
from kafka_tenancy.cluster.failures import ClusterError, TransientError
from kafka_tenancy.cluster.preflight import Preflight
from kafka_tenancy.doctor.context import DoctorContext
from kafka_tenancy.doctor.steps import Step, failed, warned
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.objects import Kind, of_kind
from kafka_tenancy.model.phrases import counted, some
from kafka_tenancy.model.releases import NEWEST
from kafka_tenancy.model.services import (
    QUOTA_CALLBACK,
    SERVICES,
    STRIMZI_QUOTAS,
    STRIMZI_QUOTAS_ADVICE,
    Service,
    detected_service,
    service_of,
)
from kafka_tenancy.model.survey import AUTHORIZER

_FOR_THE_LEDGER = ("CreateTopics", "DescribeConfigs", "ListOffsets", "Fetch", "Produce")
_FOR_LATER = {
    "CreatePartitions": "add partitions",
    "DeleteTopics": "delete a topic",
    "IncrementalAlterConfigs": "change a topic's settings",
    "AlterPartitionReassignments": "change a replication factor",
}


def version(context: DoctorContext) -> Step:
    releases = sorted({each.release for each in context.brokers.values() if each.release})
    if not releases:
        on_zookeeper = any("zookeeper.connect" in settings for settings in context.settings.values())
        return Step(
            "version", "Kafka on ZooKeeper, which tells no version" if on_zookeeper else "the brokers tell none"
        )
    place, detail = context.environment.place("cluster"), f"Kafka {' and '.join(map(str, releases))}"
    if releases[-1] > NEWEST:
        message = f"The brokers are newer than Kafka {NEWEST}, the newest that this version knows."
        return warned("version", place, f"{message} Upgrade kafka-tenancy.", f"Kafka after {NEWEST}")
    if releases[1:]:
        message = "The brokers run different releases, and a preview judges by one of them. Finish the upgrade first."
        return warned("version", place, message, detail)
    return Step("version", detail)


def _refusals(context: DoctorContext) -> Iterator[str]:
    """What a first apply would be told. What the login may not read is left to the steps on permissions."""
    session = context.session
    try:
        for refusal in Preflight(session, {}, context.wanted).refusals(lambda: acls.read(session)):
            if "permission denied" not in refusal.message:
                yield refusal.message
    except TransientError:
        raise
    except ClusterError:
        return


def calls(context: DoctorContext) -> Step:
    offered = frozenset.intersection(*(each.calls for each in context.brokers.values()))
    place = context.environment.place("cluster")
    errors = [
        f"This cluster does not offer {call}, which the ledger needs. Use a listener or a proxy that passes it on."
        for call in _FOR_THE_LEDGER
        if call not in offered
    ]
    findings = [Finding.error(place, "calls", message) for message in dict.fromkeys([*errors, *_refusals(context)])]
    lacking = [call for call in _FOR_LATER if call not in offered] if of_kind(context.wanted, Kind.TOPIC) else []
    findings += [
        Finding.warning(
            place, "calls", f"This cluster does not offer {call}, so an apply cannot {_FOR_LATER[call]}. Plan without."
        )
        # What the stated service is known to lack is no news.
        for call in lacking
        if call not in context.service.missing_calls
    ]
    plugins = sorted({name for settings in context.settings.values() if (name := settings.get(QUOTA_CALLBACK))})
    if STRIMZI_QUOTAS in plugins and of_kind(context.wanted, Kind.QUOTA):
        findings.append(Finding.error(place, "calls", STRIMZI_QUOTAS_ADVICE))
    elif plugins and of_kind(context.wanted, Kind.QUOTA):
        message = f"The brokers set {QUOTA_CALLBACK} to {some(plugins)}, which may ignore this catalog's quotas."
        findings.append(Finding.warning(place, "calls", f"{message} Check that it applies Kafka's own, or remove it."))
    detail = "all that this catalog needs" + f", but not {some(lacking)}" * bool(lacking)
    return Step("calls", f"{counted(len(offered), 'call')} offered" + f": {detail}" * (not findings), findings)


def _signs(context: DoctorContext) -> Iterator[tuple[Service, str]]:
    """Each service that the cluster shows itself to be, and by what."""
    connection = context.session.connection
    addresses = ",".join([connection.bootstrap_servers, *map(str, context.advertised.values())])
    if found := detected_service(replace(connection, bootstrap_servers=addresses)):
        yield found, "its addresses or its login"
    if context.session.cluster_id.startswith("redpanda."):
        yield SERVICES["redpanda"], "its cluster id"
    for settings in context.settings.values():
        if (settings.get(AUTHORIZER) or "").startswith("io.aiven."):
            yield SERVICES["aiven"], AUTHORIZER
        if settings.get(QUOTA_CALLBACK) == STRIMZI_QUOTAS:
            yield SERVICES["strimzi"], QUOTA_CALLBACK
        if settings.get("elasticstream.enable") == "true":
            yield SERVICES["automq"], "elasticstream.enable"


def service(context: DoctorContext) -> Step:
    stated, place = service_of(context.session.connection), context.environment.place("cluster", "service")
    shown = next(_signs(context), None)
    # Express has the host names of any other MSK, and all three take IAM.
    if shown and shown[0] != stated and not (shown[0].name == "msk" and stated.is_msk):
        message = f"This is {shown[0].title}, by {shown[1]}, and the catalog is checked against {stated.title}."
        fix = f"Set `service: {shown[0].name}` under `cluster`."
        return (failed if context.session.connection.service else warned)("service", place, f"{message} {fix}")
    contradictions = []
    if stated.name == "redpanda" and not context.session.cluster_id.startswith("redpanda."):
        contradictions.append("its cluster id does not start with `redpanda.`")
    if unexpected := sorted(stated.missing_calls & context.brokers[context.broker].calls):
        contradictions += [f"it offers {some(unexpected, 2)}"] * ("missing_calls" not in stated.unconfirmed)
    if stated.name == "automq" and context.settings and not shown:
        contradictions.append("its brokers do not set elasticstream.enable")
    if contradictions:
        message = f"This does not look like {stated.title}: {contradictions[0]}."
        return warned("service", place, f"{message} Correct `service`, or the address if this is the wrong cluster.")
    return Step("service", f"{stated.title}, and nothing shows otherwise")
