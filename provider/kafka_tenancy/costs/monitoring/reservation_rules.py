"""Prometheus rules that record each bucket's reservation, which no broker knows, and alert on throttling below it."""

from collections.abc import Callable, Iterator

from kafka_tenancy.costs.metrics.names import BYTE_RATE, NAMES, RESOURCES, THROTTLE_TIME, equal, user_label
from kafka_tenancy.costs.metrics.owners import ClientOwners
from kafka_tenancy.costs.usage import BYTE_METERS
from kafka_tenancy.model.quotas import CLIENT_KEYS
from kafka_tenancy.plan.capacity import reservations
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.text.documents import yaml_text

_RESERVED = "kafka_tenancy_reserved_byte_rate"
_BUCKET = "(user, clientId)"
_BELOW = 0.9
"""A broker reads a little less than the limit for a consumer that it holds to it."""


def _records(plan: Plan) -> Iterator[dict[str, object]]:
    owners, resources = ClientOwners(plan), {CLIENT_KEYS[meter]: RESOURCES[meter] for meter in BYTE_METERS}
    for (entity, key), rate in reservations(plan).items():
        labels = {
            "environment": plan.environment.name,
            "tenant": ", ".join(sorted(owners.parts(entity, key))),
            "resource": resources[key],
            "user": user_label(str(entity.user or "")),
            "clientId": entity.client_id,
        }
        present = {name: value for name, value in labels.items() if value}
        yield {"record": _RESERVED, "expr": f"vector({round(rate)})", "labels": present}


def _alert(plan: Plan, resource: str) -> dict[str, object]:
    def under_any_name(metric: str, reading: Callable[[str], str]) -> str:
        queries = []
        for names in NAMES.values():
            query = reading(names.selector(metric, *equal(plan.environment.prometheus.labels), resource=resource))
            for label in names.client_labels:
                query = f"""label_replace({query}, "clientId", "$1", "{label}", `"?(.+?)"?`)"""
            queries.append(query)
        return " or ".join(queries)

    # A broker shows a delay for up to a minute after the traffic that caused it.
    rate = under_any_name(BYTE_RATE, lambda selector: f"max_over_time({selector}[2m])")
    delayed = under_any_name(THROTTLE_TIME, lambda selector: f"{selector} > 0")
    reserved = f"{_RESERVED}{{{','.join(equal({'environment': plan.environment.name, 'resource': resource}))}}}"
    return {
        "alert": "KafkaThrottledBelowReservation",
        "expr": f"{_BELOW} * {reserved} > on {_BUCKET} group_left () sum by {_BUCKET} ({rate})"
        f" and on {_BUCKET} ({delayed})",
        "for": "5m",
        "labels": {"severity": "critical", "resource": resource},
        "annotations": {
            "summary": "{{ $labels.tenant }} is throttled, and gets less than it reserved.",
            "description": "One broker has more than its part of the traffic. `kafka-tenancy tune` proposes a spread.",
        },
    }


def reservation_rules(plan: Plan) -> str:
    name = plan.environment.name
    rules = [*_records(plan), *(_alert(plan, RESOURCES[meter]) for meter in BYTE_METERS)]
    header = f"# After a change of quotas, make this again: kafka-tenancy monitoring reservations --env {name}\n"
    return header + yaml_text({"groups": [{"name": f"kafka-tenancy-reservations-{name}", "rules": rules}]})
