"""Asks a broker for its release and its settings. Both calls are open to a login that may only read."""

from kafka_tenancy.cluster import configs
from kafka_tenancy.cluster.failures import Call, retry_transient
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.brokers import BrokerTraits
from kafka_tenancy.model.releases import release_of

_METADATA_VERSION = "metadata.version"


def _all_settings(session: Session, level: configs.Level, name: str, broker: int) -> dict[str, str | None]:
    return {entry.name: entry.value for entry in configs.entries(session.wire, broker, level, name)}


@retry_transient
def traits(session: Session) -> BrokerTraits:
    """The release and settings of a broker that has caught up. During a rolling upgrade, the others may differ."""
    session.reads.expect_changes()
    broker = session.reads.broker()
    answer = session.wire.api_versions(Call("ask what the cluster offers", "a login"), broker)
    highest = {feature.name: feature.max_version for feature in answer.supported_features or ()}
    in_force = {feature.name: feature.max_version_level for feature in answer.finalized_features or ()}
    return BrokerTraits(
        _all_settings(session, configs.BROKER, str(broker), broker),
        release_of(highest[_METADATA_VERSION]) if _METADATA_VERSION in highest else None,
        in_force.get(_METADATA_VERSION),
    )


@retry_transient
def topic_setting_names(session: Session, any_topic: str) -> set[str]:
    """Every topic setting that the brokers have, a vendor's own included. Only an existing topic lists them."""
    return set(_all_settings(session, configs.TOPIC, any_topic, session.reads.broker()))
