"""Rewrites PromQL and promtool's tests, which are written for our exporter rules, for the names that a cluster has."""

import re

from kafka_tenancy.costs.metrics.names import QUOTA_RESOURCES, REQUEST_IDLE, MetricNames

_SELECTOR = re.compile(r"\b(kafka_\w+)(?:\{([^}]*)\})?")
_RESOURCE = re.compile(r'resource="(\w+)"')


def _parts(selector: re.Match[str]) -> tuple[str, list[str], list[str]]:
    """The metric, the resources that it is selected for, and the other matchers."""
    metric, matchers = selector[1], selector[2] or ""
    resources = _RESOURCE.findall(matchers) or list(QUOTA_RESOURCES.get(metric, ()))
    return metric, resources, [_RESOURCE.sub("", matchers).replace(",,", ",").strip(",")]


def queries_for(names: MetricNames, text: str) -> str:
    def renamed(selector: re.Match[str]) -> str:
        metric, resources, matchers = _parts(selector)
        if metric not in names.renamed:
            return selector[0]
        if not resources:
            return names.selector(metric, *matchers)
        # Here the resource is a part of the name, and alerts and legends need it as a label.
        selectors = {each: names.selector(metric, *matchers, resource=each) for each in resources}
        labelled = (f'label_replace({each}, "resource", "{name}", "", "")' for name, each in selectors.items())
        return f"({' or '.join(labelled)})"

    if names.idle_per_second != 1:
        text = re.sub(rf"rate\({REQUEST_IDLE}[^)]*\)", rf"(\g<0> / {names.idle_per_second:g})", text)
    text = text.replace("{{clientId}}", "".join(f"{{{{{label}}}}}" for label in names.client_labels))
    return _SELECTOR.sub(renamed, re.sub(r"\bclientId(?=[,)])", ", ".join(names.client_labels), text))


def tests_for(names: MetricNames, text: str) -> str:
    def renamed(selector: re.Match[str]) -> str:
        metric, resources, matchers = _parts(selector)
        if metric not in names.renamed:
            return selector[0]
        # A series has a value where a selector has a pattern.
        return names.selector(metric, *matchers, resource="".join(resources)).replace('=~"(Broker)?', '="')

    def scaled(values: re.Match[str]) -> str:
        return f"{values[1]}{int(values[2]) * names.idle_per_second:.0f}"

    text = re.sub(rf"({REQUEST_IDLE}.*values: 0\+)(\d+)", scaled, text)
    return _SELECTOR.sub(renamed, re.sub(r"\bclientId\b", names.client_labels[0], text))
