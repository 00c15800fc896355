"""The files that set up monitoring: rules for the JMX exporter and for Prometheus, and a Grafana dashboard."""

from pathlib import Path
from typing import Literal

from kafka_tenancy.costs.metrics.names import NAMES, Exporter
from kafka_tenancy.costs.monitoring.translation import queries_for, tests_for

Part = Literal["exporter", "alerts", "alert-tests", "dashboard"]
FILES: dict[Part, str] = {
    "exporter": "jmx-exporter.yaml",
    "alerts": "alerts.yaml",
    "alert-tests": "alert-tests.yaml",
    "dashboard": "dashboard.json",
}


def monitoring_file(part: Part, exporter: Exporter = "own") -> str:
    names = NAMES[exporter]
    if part == "dashboard":
        from kafka_tenancy.costs.monitoring.dashboard import dashboard_json

        return dashboard_json(names)
    text = Path(__file__).with_name(FILES[part]).read_text(encoding="utf-8")
    if part == "exporter":
        return text
    text = text.replace(NAMES["own"].advice, names.advice)
    return queries_for(names, text) if part == "alerts" else tests_for(names, text)
