"""The Grafana dashboard."""

import json
from typing import Any, NamedTuple

from kafka_tenancy.costs.metrics.names import (
    BROKER,
    BYTE_RATE,
    NETWORK_IDLE,
    REQUEST_IDLE,
    REQUEST_TIME,
    THROTTLE_TIME,
    MetricNames,
)
from kafka_tenancy.costs.monitoring.translation import queries_for

_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_JOB = 'job=~"$job"'
_BILL = 'environment=~"$environment",period=~"$period"'
_SHARES = f"kafka_tenancy_charge_ratio{{{_BILL}}}"
_BUCKET = "by (user, clientId)"
_METER = "by (resource, user, clientId)"
_CLIENT = "{{user}} {{clientId}}"
_WIDTH, _HEIGHT = 8, 9


class _Panel(NamedTuple):
    title: str
    unit: str
    queries: dict[str, str]
    """PromQL queries, by legend."""
    kind: str = "timeseries"


def _rate(resource: str) -> dict[str, str]:
    return {_CLIENT: f'topk(20, sum {_BUCKET} ({BYTE_RATE}{{{_JOB},resource="{resource}"}}))'}


_ROWS = {
    "Use": [
        _Panel("Produce", "Bps", _rate("Produce")),
        _Panel("Consume", "Bps", _rate("Fetch")),
        _Panel(
            "Request time, on the busiest broker",
            "percent",
            {_CLIENT: f"topk(20, max {_BUCKET} ({REQUEST_TIME}{{{_JOB}}}))"},
        ),
    ],
    "Throttling": [
        _Panel(
            "Mean delay of a throttled request",
            "ms",
            {"{{resource}} " + _CLIENT: f"max {_METER} ({THROTTLE_TIME}{{{_JOB}}} > 0)"},
        ),
        _Panel(
            "Throttled buckets",
            "none",
            {"{{resource}}": f"sum by (resource) (max {_METER} ({THROTTLE_TIME}{{{_JOB}}} > bool 0))"},
        ),
        _Panel(
            "Brokers' threads in use",
            "percentunit",
            {
                "request {{instance}}": f"1 - min by (instance) (rate({REQUEST_IDLE}{{{_JOB}}}[$__rate_interval]))",
                "network {{instance}}": (
                    f"1 - min by (instance) (avg_over_time({NETWORK_IDLE}{{{_JOB}}}[$__rate_interval]))"
                ),
            },
        ),
    ],
    "Cost": [
        _Panel(
            "Share of the bill",
            "percentunit",
            {"{{environment}} {{cost_center}}": f"sum by (environment, cost_center) ({_SHARES})"},
            "bargauge",
        ),
        _Panel(
            "Charge by tenant",
            "locale",
            {"{{tenant}} ({{currency}})": f"sum by (tenant, currency) (kafka_tenancy_charge_amount{{{_BILL}}})"},
            "bargauge",
        ),
        _Panel(
            "Idle capacity and the slow lane",
            "locale",
            {"{{kind}} ({{currency}})": f"sum by (kind, currency) (kafka_tenancy_overhead_amount{{{_BILL}}})"},
            "bargauge",
        ),
    ],
}


def _variable(label: str, metric: str, several: bool) -> dict[str, Any]:
    # One period at a time, the latest first: shares of two bills do not add up.
    choice = {"multi": True, "includeAll": True, "allValue": ".*", "sort": 1} if several else {"sort": 2}
    query = f"label_values({metric}, {label})"
    return {"name": label, "type": "query", "datasource": _SOURCE, "query": query, "refresh": 2, **choice}


def _panel(panel: _Panel, x: int, y: int, names: MetricNames) -> dict[str, Any]:
    is_bars = panel.kind == "bargauge"
    return {
        "type": panel.kind,
        "title": panel.title,
        "datasource": _SOURCE,
        "gridPos": {"x": x, "y": y, "w": _WIDTH, "h": _HEIGHT},
        "fieldConfig": {
            "defaults": {"unit": panel.unit, "min": 0, "color": {"mode": "palette-classic"}},
            "overrides": [],
        },
        "options": {"orientation": "horizontal", "displayMode": "basic"} if is_bars else {"tooltip": {"mode": "multi"}},
        "targets": [
            {
                "refId": chr(ord("A") + index),
                "expr": queries_for(names, query),
                "legendFormat": queries_for(names, legend),
                "instant": is_bars,
                "range": not is_bars,
            }
            for index, (legend, query) in enumerate(panel.queries.items())
        ],
    }


def dashboard_json(names: MetricNames) -> str:
    panels: list[dict[str, Any]] = []
    for index, (title, row) in enumerate(_ROWS.items()):
        y = index * (_HEIGHT + 1)
        panels.append({"type": "row", "title": title, "collapsed": False, "gridPos": {"x": 0, "y": y, "w": 24, "h": 1}})
        panels += [_panel(panel, place * _WIDTH, y + 1, names) for place, panel in enumerate(row)]
    variables = [
        {"name": "datasource", "type": "datasource", "query": "prometheus"},
        _variable("job", queries_for(names, BROKER), several=True),
        _variable("environment", "kafka_tenancy_bill_amount", several=True),
        _variable("period", "kafka_tenancy_bill_amount", several=False),
    ]
    dashboard = {
        "uid": "kafka-tenancy",
        "title": "Kafka tenants",
        "tags": ["kafka"],
        "schemaVersion": 39,
        "time": {"from": "now-6h", "to": "now"},
        "refresh": "1m",
        "templating": {"list": variables},
        "panels": [{"id": number, **panel} for number, panel in enumerate(panels, start=1)],
    }
    return json.dumps(dashboard, indent=2) + "\n"
