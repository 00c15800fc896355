"""An environment's `prometheus` block."""

from kafka_tenancy.catalog.shared import Section


class PrometheusEntry(Section, frozen=True, kw_only=True):
    url: str | None = None
    labels: dict[str, str] = {}
    org_id: str | None = None
    aws_region: str | None = None
