"""The ways in which a query to Prometheus fails."""

from kafka_tenancy.errors import TenancyError


class PrometheusError(TenancyError):
    def __init__(self, brief: str, message: str | None = None) -> None:
        super().__init__(message or brief)
        self.brief = brief
        """Holds neither the address nor what was answered, so it may be published."""


class QueryTooLargeError(PrometheusError):
    """A shorter time may pass."""
