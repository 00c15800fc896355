"""One entry of a stack's `applications` or `connect` output, as the text that `config` prints."""

import json
from typing import Any

from kafka_tenancy.clients.applications import with_instance
from kafka_tenancy.clients.formats import librdkafka_text, properties_text, shell_text, variable_name
from kafka_tenancy.clients.frameworks import FORMS
from kafka_tenancy.clients.jaas import jaas_escaped
from kafka_tenancy.clients.kubernetes import (
    PASSWORD_KEY,
    application_secret_name,
    manifest_text,
    secret_manifest,
    worker_secret_name,
)
from kafka_tenancy.clients.references import PASSWORD, shell_reference, with_rack
from kafka_tenancy.clients.selection import Selection
from kafka_tenancy.clients.workers import debezium_environment, worker_environment
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.model.phrases import nearest

SETTINGS_FILE = "client.properties"


def selected_text(outputs: dict[str, Any], name: str, selection: Selection, local_rack: str | None) -> str:
    """The text that `config` prints. `local_rack`, this machine's, is only for librdkafka, which expands nothing."""
    applications, workers = outputs.get("applications") or {}, outputs.get("connect") or {}
    if name in applications:
        return _application_text(name, applications[name], selection, local_rack)
    if name in workers:
        return _worker_text(name, workers[name], selection)
    names = [*applications, *workers]
    raise TenancyError(
        f"This stack has no application or Connect cluster '{name}'. If it is new, run `pulumi up` first. "
        + (nearest(name, names) if names else "The stack has none at all.")
    )


def _application_text(name: str, entry: dict[str, Any], selection: Selection, local_rack: str | None) -> str:
    if selection.connector is not None or selection.format == "strimzi":
        raise UsageError(f"{name} is an application. --connector and --format strimzi are for Connect.")
    if selection.password:
        login = entry["librdkafka"]
        return _stored_password(name, login.get("sasl.password", login.get("sasl.oauthbearer.client.secret")))
    client = selection.client or "java"
    settings = entry[client]
    # A Secret is made on one machine and used on others.
    runs_here = client == "librdkafka" and selection.format != "secret"
    if rack := selection.rack or (local_rack if runs_here else None):
        settings = with_rack(settings, rack)
    if selection.instance is not None and "transactional.id" not in settings:
        raise UsageError(f"{name} has no transactional id of its own. Leave out --instance.")
    own_form = {} if selection.client else framework_file(entry, settings, selection.instance)
    if selection.instance is not None:
        settings = with_instance(settings, selection.instance)
    file_text = properties_text if client == "java" else librdkafka_text
    match selection.format:
        case "json":
            return _json_text(settings)
        case "env":
            return shell_text({variable_name("KAFKA_", key): value for key, value in settings.items()})
        case "secret":
            files = own_form | {SETTINGS_FILE: file_text(settings)}
            return manifest_text(secret_manifest(application_secret_name(name), files), selection.namespace)
        case None if own_form:
            return next(iter(own_form.values()))
        case _:
            return file_text(settings)


def framework_file(entry: dict[str, Any], settings: dict[str, str], instance: str | None) -> dict[str, str]:
    """The framework's settings file, as its text by its name. Empty for an application that has no framework."""
    if "framework" not in entry:
        return {}
    form = FORMS[entry["framework"]]
    instance = form.instance if instance is None else instance
    if instance is not None and "transactional.id" in settings:
        settings = with_instance(settings, instance)
    return {form.file_name: form.text(settings)}


def _worker_text(name: str, entry: dict[str, Any], selection: Selection) -> str:
    if selection.client == "librdkafka" or selection.instance is not None:
        raise UsageError(f"{name} is a Connect cluster. --client and --instance are for applications.")
    if selection.connector is not None:
        return _connector_text(name, entry["connectors"], selection.connector, selection)
    if selection.password:
        return _worker_password(name, entry)
    settings = with_rack(entry["settings"], selection.rack) if selection.rack else entry["settings"]
    match selection.format:
        case "json":
            return _json_text(settings)
        case "env":
            return shell_text(worker_environment(settings) | debezium_environment(settings))
        case "strimzi":
            return manifest_text(entry["strimzi"], selection.namespace)
        case "secret":
            if selection.rack:
                raise UsageError("A worker's Secret holds only its password. Leave out --rack.")
            entries = {PASSWORD_KEY: _worker_password(name, entry)}
            secret = secret_manifest(worker_secret_name(settings["group.id"]), entries)
            return manifest_text(secret, selection.namespace)
        case _:
            return properties_text(settings)


def _connector_text(name: str, configs: dict[str, dict[str, str]], wanted: str, selection: Selection) -> str:
    by_short_name = {full_name.rpartition(".")[2]: config for full_name, config in configs.items()}
    if not (config := configs.get(wanted) or by_short_name.get(wanted)):
        hint = nearest(wanted, by_short_name) if configs else "Declare it, then run `pulumi up`."
        raise TenancyError(f"{name} has no connector '{wanted}'. {hint}")
    if selection.rack:
        if "consumer.client.rack" not in config:
            raise UsageError("Only a mirror has a rack of its own. Give --rack for the worker instead.")
        config = with_rack(config, selection.rack)
    return properties_text(config) if selection.format == "properties" else _json_text(config)


def _worker_password(name: str, entry: dict[str, Any]) -> str:
    # The worker pastes it between the quotes of a JAAS line. A generated password needs no escapes.
    return jaas_escaped(_stored_password(name, entry.get("password")))


def _stored_password(name: str, password: str | None) -> str:
    if password is None or password == shell_reference(PASSWORD):
        raise TenancyError(
            f"This stack holds no password for {name}: it needs none, or its login is managed elsewhere. "
            f"In that case, set {PASSWORD} where it runs."
        )
    return password


def _json_text(settings: dict[str, str]) -> str:
    return json.dumps(settings, indent=2) + "\n"
