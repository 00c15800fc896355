"""The resources in which a cluster's capacity is counted, such as rates and storage, and each tenant's use of them."""

from typing import Literal, get_args

from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, of_kind, pair, split_pair
from kafka_tenancy.model.quantities import format_rate
from kafka_tenancy.model.sizes import format_size

Dimension = Literal["produce", "consume", "request_percentage", "partitions", "storage"]

RATES = ("produce", "consume")
DIMENSIONS = get_args(Dimension)
_LABELS = {"request_percentage": "request time", "partitions": "partition replicas"}


def label_of(dimension: str) -> str:
    return _LABELS.get(dimension, dimension)


def format_amount(dimension: str, amount: float) -> str:
    if dimension in RATES:
        return format_rate(amount)
    if dimension == "storage":
        return format_size(amount)
    return f"{amount:,.10g}{'%' if dimension == 'request_percentage' else ''}"


def use_key(tenant: str, dimension: str) -> ObjectKey:
    """For the dimensions that a reservation leaves out."""
    return pair(Kind.USE, tenant, dimension)


def amounts(states: ObjectStates, dimension: str) -> dict[str, float]:
    """By tenant."""
    if dimension in RATES:
        tenants = of_kind(states, Kind.TENANT).values()
        return {state.tenant: getattr(state.reservation, dimension) for state in tenants}
    uses = of_kind(states, Kind.USE).items()
    return {state.tenant: float(state.value) for item, state in uses if split_pair(item)[1] == dimension}
