"""The ways in which a query to Prometheus fails."""

from kafka_tenancy.errors import TenancyError


class PrometheusError(TenancyError):
    def __init__(self, brief: str, message: str | None = None) -> None:
        super().__init__(message or brief)
        self.brief = brief
        """A short reason that holds neither the address nor the answer, so it may be published."""


class QueryTooLargeError(PrometheusError):
    """The server refused a query for its size. The same query over a shorter time may pass."""
