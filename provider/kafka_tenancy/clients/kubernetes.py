"""Kubernetes names, Secrets and manifests."""

import base64
import math
import re
from typing import Any

import yaml

PASSWORD_KEY = "password"


def kubernetes_name(text: str) -> str:
    """The text reduced to the characters that every kind of Kubernetes object allows in its name."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def application_secret_name(application: str) -> str:
    """The Secret that holds the settings of an application, which is named like team-a/checkout."""
    return f"{kubernetes_name(application)}-kafka"


def worker_secret_name(group: str) -> str:
    """The Secret that holds the password of the Connect cluster with this group id."""
    return f"{kubernetes_name(group)}-login"


def secret_manifest(name: str, entries: dict[str, str]) -> dict[str, object]:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name},
        "type": "Opaque",
        "data": {key: base64.b64encode(text.encode()).decode() for key, text in entries.items()},
    }


def manifest_text(manifest: dict[str, Any], namespace: str | None = None) -> str:
    if namespace:
        manifest = manifest | {"metadata": manifest["metadata"] | {"namespace": namespace}}
    return yaml.dump(manifest, Dumper=_ManifestDumper, sort_keys=False, width=math.inf)


class _ManifestDumper(yaml.SafeDumper):
    """Also quotes text that only Kubernetes would retype, such as `1e3` and `y`."""


def _represent_text(dumper: _ManifestDumper, text: str) -> yaml.ScalarNode:
    style = None if re.match(r"[A-Za-z].", text) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_ManifestDumper.add_representer(str, _represent_text)
