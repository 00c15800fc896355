"""The variables of a template's body: `parameters`, `tenant`, `unit` and `environment`."""

from collections.abc import Collection, Iterator
from typing import Any

from kafka_tenancy.catalog.document import Document, KeyPath
from kafka_tenancy.catalog.environment import Environment
from kafka_tenancy.catalog.templates.parameters import Parameters
from kafka_tenancy.catalog.templates.traced import traced
from kafka_tenancy.model.findings import CatalogError, Finding, Place
from kafka_tenancy.model.phrases import nearest
from kafka_tenancy.model.services import service_of
from kafka_tenancy.model.settings import TOPIC_SETTINGS

_TENANT_KEYS = ("cost_center", "owner")


def _traced(value: Any, document: Document, environment: str, key: str) -> Any:
    def place_at(path: KeyPath) -> Place | None:
        line = document.line_in(environment, path)
        return Place(document.file, line) if line else None

    return traced(value, place_at, (key,))


def parameters_in(declared: Parameters, document: Document, environment: str) -> dict[str, Any]:
    """The parameter values of a tenant's or a unit's file in one environment. Raises CatalogError."""
    values, problems = declared.resolve(document.data_in(environment).get("parameters"))
    if problems:
        places = {path: document.place_in(environment, ("parameters", *path)) for path, _ in problems}
        raise CatalogError(Finding.error(places[path], "parameter", message) for path, message in problems)
    return values


def unit_variable(name: str, declared: Parameters, document: Document, environment: str) -> dict[str, Any]:
    values = parameters_in(declared, document, environment)
    return {"name": name, "parameters": _traced(values, document, environment, "parameters")}


def unknown_environments(
    declared: Parameters, document: Document, environment: str, known: Collection[str]
) -> Iterator[Finding]:
    """Finds unknown names in parameters that list environments. A typo there would switch guardrails off."""
    for key, names in (document.data_in(environment).get("parameters") or {}).items():
        items = declared.schema.get("properties", {}).get(key, {}).get("items")
        if isinstance(items, dict) and items.get("format") == "environment":
            for name in {names} if isinstance(names, str) else set(names or ()):
                if name not in known:
                    message = f"there is no environment '{name}'. {nearest(name, known)}"
                    yield Finding.error(
                        document.place_in(environment, ("parameters", key)), "unknown-environment", message
                    )


def environment_variable(environment: Environment) -> dict[str, Any]:
    service = service_of(environment.cluster)
    return {
        "name": environment.name,
        "brokers": environment.cluster.brokers,
        "replication_factor": environment.replicas,
        "zones": environment.cluster.zones,
        "identity": environment.identity,
        "service": service.name,
        "refused_settings": [key for key in TOPIC_SETTINGS if not service.takes_setting(key)],
    }


class TenantVariables:
    """A tenant's template variables, computed once for all the environments that override none of them."""

    def __init__(self, name: str, declared: Parameters, document: Document) -> None:
        self._name, self._declared, self._document = name, declared, document
        self._known: dict[str | None, tuple[dict[str, Any], dict[str, Any]]] = {}

    def of(self, environment: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The plain parameters, and the variables `parameters` and `tenant`. Raises CatalogError."""
        document = self._document
        differs = any(("environments", environment, key) in document.lines for key in ("parameters", *_TENANT_KEYS))
        case = environment if differs else None
        if case not in self._known:
            values, own = parameters_in(self._declared, document, environment), document.data_in(environment)
            tenant = {key: _traced(own.get(key), document, environment, key) for key in _TENANT_KEYS}
            parameters = _traced(values, document, environment, "parameters")
            self._known[case] = values, {"parameters": parameters, "tenant": {"name": self._name} | tenant}
        return self._known[case]
