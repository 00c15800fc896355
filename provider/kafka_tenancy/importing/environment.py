"""An environment file for a cluster that has none yet, and keys added to one that exists."""

from collections import Counter
from dataclasses import replace

import msgspec

from kafka_tenancy.catalog.document import merged
from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.validation import validator_of
from kafka_tenancy.importing.entries import Entry
from kafka_tenancy.importing.quotas import IDENTITY_LEVELS
from kafka_tenancy.model.connection import Endpoint
from kafka_tenancy.model.objects import Kind
from kafka_tenancy.model.services import APACHE, Service
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.plan.desired import Plan


def draft_environment(endpoint: Endpoint, survey: Survey, service: Service = APACHE) -> Entry:
    factors = Counter(factor for topic in survey.topics.values() for factor in topic.replication_factors)
    levels = Counter(entity.level for entity in survey.quotas if endpoint.security_protocol != "PLAINTEXT")
    cluster = {
        "service": None if service is APACHE else service.name,
        "bootstrap_servers": endpoint.bootstrap_servers,
        "security_protocol": endpoint.security_protocol,
        "sasl_mechanism": endpoint.sasl_mechanism if endpoint.uses_sasl else None,
        "brokers": len(survey.brokers),
        "replication_factor": min(len(survey.brokers), factors.most_common(1)[0][0]) if factors else None,
        "authorizer": False if survey.acls is None else None,
        "quotas": False if Kind.QUOTA in survey.unseen else None,
    }
    return {
        "cluster": {key: value for key, value in cluster.items() if value is not None},
        "identity": max(IDENTITY_LEVELS, key=lambda identity: levels[IDENTITY_LEVELS[identity]]),
    }


def with_keys(plan: Plan, keys: Entry) -> Plan:
    """The plan as it will be once these keys have been added to its environment's file."""
    if not keys:
        return plan
    document, typed = plan.environment.document, validator_of("environment").check(keys)[0]
    lists = {key: document.data.get(key, []) + value for key, value in typed.items() if isinstance(value, list)}
    data = merged(document.data, typed | lists) | {"name": plan.environment.name, "document": document}
    return replace(plan, environment=msgspec.convert(data, Environment))
