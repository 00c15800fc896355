"""What a delivered secret holds: a client's login and its settings files."""

import json

from kafka_tenancy.clients.applications import application_settings
from kafka_tenancy.clients.formats import properties_text
from kafka_tenancy.clients.jaas import jaas_escaped
from kafka_tenancy.clients.kubernetes import PASSWORD_KEY
from kafka_tenancy.clients.outputs import SETTINGS_FILE, framework_file
from kafka_tenancy.clients.workers import worker_settings
from kafka_tenancy.model.secrets import Secret


def secret_values(secret: Secret, password: str | None) -> dict[str, str]:
    """Each key can name a file of a Kubernetes Secret, and has what `config --format secret` puts there.

    A worker's `password` is escaped for TENANCY_PASSWORD. Where the stack has no password, the settings refer to that.
    """
    if worker := secret.worker:
        user, files = worker.user, {"worker.properties": properties_text(worker_settings(worker, secret.endpoint))}
        # The worker pastes it between the quotes of a JAAS line.
        password = password and jaas_escaped(password)
    else:
        assert secret.application
        user, settings = secret.application.user, application_settings(secret.application, secret.endpoint, password)
        files = {
            SETTINGS_FILE: properties_text(settings["java"]),
            "librdkafka.json": json.dumps(settings["librdkafka"]),
            **framework_file(settings, settings["java"], None),
        }
    return {"username": user, **({PASSWORD_KEY: password} if password else {}), **files}
