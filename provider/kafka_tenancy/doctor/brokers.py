"""The brokers against what the environment assumes: their number, their authorizer, their racks and their selector."""

from kafka_tenancy.cluster import acls, inspection, survey
from kafka_tenancy.cluster.failures import DeniedError, NoAuthorizerError
from kafka_tenancy.costs.network.racks import RACK_AWARE, SELECTOR
from kafka_tenancy.doctor.context import NO_SETTINGS, DoctorContext
from kafka_tenancy.doctor.steps import Step, failed, skipped, warned
from kafka_tenancy.model.findings import Finding
from kafka_tenancy.model.phrases import counted, some
from kafka_tenancy.model.survey import ALLOW_EVERYONE, AUTHORIZER, Survey
from kafka_tenancy.plan.iam import iam_clients

_STANDARD = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
_ON_ZOOKEEPER = "kafka.security.authorizer.AclAuthorizer"


def _named(brokers: list[int]) -> str:
    return f"broker{'s' * (len(brokers) > 1)} {some(list(map(str, sorted(brokers))))}"


def count(context: DoctorContext) -> Step:
    live, stated = len(context.advertised), context.environment.cluster.brokers
    detail = f"{live} up"
    # Only quotas are divided among the brokers, and a service without them may have any number.
    if live == stated or not (context.service.quota_keys and context.environment.cluster.quotas):
        return Step("broker-count", detail)
    message = (
        f"The cluster has {counted(live, 'broker')} up, and quotas are divided among {stated}, so tenants can get "
        f"{'more' if live > stated else 'less'} than they reserved. "
        + (f"Write `brokers: {live}`." if live > stated else f"Start the others, or write `brokers: {live}`.")
    )
    return failed("broker-count", context.environment.place("cluster", "brokers"), message, detail)


def _how_to_authorize(context: DoctorContext) -> str:
    if context.service.name == "strimzi":
        return "Set spec.kafka.authorization.type to simple in the Kafka resource."
    name = _STANDARD if context.brokers[context.broker].release else _ON_ZOOKEEPER
    return context.how_to_set(f"{AUTHORIZER}={name}")


def _how_to_close(context: DoctorContext) -> str:
    # MSK has no super user but its brokers.
    whom = "the deployer and every client" if context.service.is_msk else "every client that is no super user"
    return f"First give {whom} its ACLs. {context.how_to_set(f'{ALLOW_EVERYONE}=false')}"


def authorizer(context: DoctorContext) -> Step:
    name, place = "authorizer", context.environment.place("cluster", "authorizer")
    if iam_clients(context.plan).tenants or not context.service.acls:
        return Step(name, f"{'IAM policies' if context.service.is_msk else context.service.title}, not Kafka's ACLs")
    settings, is_wanted = context.settings, context.environment.cluster.authorizer
    without = [number for number, values in settings.items() if not values.get(AUTHORIZER)]
    try:
        bindings = frozenset(acls.read(context.session))
    except DeniedError:
        bindings = None
    except NoAuthorizerError:
        without = without or list(context.brokers)
        if not is_wanted:
            return Step(name, "none, as `authorizer: false` says, so tenants are not isolated")
    else:
        # A managed service may keep its authorizer out of the settings.
        without = without if len(without) < len(settings) else []
    if not is_wanted:
        message = "The cluster has an authorizer, and the tenants get no ACLs. Remove `authorizer: false`."
        return warned(name, place, message)
    if without:
        message = f"There is no authorizer on {_named(without)}, so any client may do anything."
        return failed(name, place, f"{message} {_how_to_authorize(context)} Or write `authorizer: false`.", "none")
    detail = (settings.get(context.broker, {}).get(AUTHORIZER) or "present").rpartition(".")[2]
    if context.uses_iam or not settings:
        why = "no ACL applies to an IAM login" if context.uses_iam else NO_SETTINGS
        return skipped(name, f"present, and whether it is open by default is unknown: {why}")
    # MSK allows everyone unless its configuration says otherwise.
    assumed: dict[str, str | None] = {ALLOW_EVERYONE: None} if context.service.is_msk else {}
    suspects = Survey({number: assumed | values for number, values in settings.items()}, acls=bindings)
    if opened := survey.open_brokers(context.session, suspects):
        message = (
            f"{ALLOW_EVERYONE} is set on {_named(list(opened))}, so any client may use whatever has no ACL, a tenant's "
            f"new topics too. {_how_to_close(context)} If it is false already, which Kafka does not show, a login "
            "that is no super user can tell."
        )
        return failed(name, place, message, f"{detail}, open by default")
    return Step(name, f"{detail}, which denies by default")


def racks(context: DoctorContext) -> Step:
    found = inspection.racks(context.session.wire, context.broker)
    zones, place = set(context.environment.cluster.zones), context.environment.place("cluster", "zones")
    live = sorted({rack for rack in found.values() if rack})
    detail, messages = some(live) or "none", []
    if not zones and len(live) < 2:
        return Step("racks", detail)
    if bare := [number for number, rack in found.items() if not rack]:
        fix = (
            "Set spec.kafka.rack.topologyKey in the Kafka resource."
            if context.service.name == "strimzi"
            else context.how_to_set("broker.rack")
        )
        messages.append(f"There is no rack on {_named(bare)}, so replicas are not spread over zones. {fix}")
    all_seen = not bare and len(found) >= context.environment.cluster.brokers
    if zones and (set(live) - zones or (all_seen and zones - set(live))):
        messages.append(
            f"The brokers' racks are {some(live)}, and `zones` has {some(sorted(zones))}. A client's rack must equal "
            f"a broker's exactly. Write `zones: [{', '.join(live)}]`, or correct broker.rack."
        )
    detail += ", and the file names no `zones`" * (not zones)
    return Step("racks", detail, [Finding.warning(place, "racks", message) for message in messages])


def follower_fetching(context: DoctorContext) -> Step:
    name = "follower-fetching"
    if context.service.replication_factor == 1 or context.service.name in ("redpanda", "warpstream"):
        return skipped(name, f"{context.service.title} has no {SELECTOR}")
    if not (settings := context.settings):
        return skipped(name, NO_SETTINGS)
    if not (without := [number for number, values in settings.items() if not values.get(SELECTOR)]):
        return Step(name, some(sorted({str(values[SELECTOR]).rpartition(".")[2] for values in settings.values()})))
    if len(set(context.environment.cluster.zones)) < 2:
        return Step(name, "off, which matters only with several `zones`")
    message = f"On {_named(without)}, consumers read from the leader, in whatever zone it is."
    fix = context.how_to_set(f"{SELECTOR}={RACK_AWARE}")
    return warned(name, context.environment.place("cluster", "zones"), f"{message} {fix}", "off")
