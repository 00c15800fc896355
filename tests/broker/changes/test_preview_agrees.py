"""What a read-only preview passes applies, and what it refuses for the broker's sake the broker refuses."""

import subprocess
from collections import Counter

import pytest

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.sandbox.jars import Distribution
from kafka_tenancy.sandbox.tools import java_home
from support.commands import apply_catalog
from support.hostile_edits import Catalog
from support.java import JAVA_SOURCES
from support.previews import preview_catalog, read_only_login
from support.shared_kafka import Kafka

OWN_RULES = {"min-insync"}
"""These refuse a topic that Kafka would take."""


def is_own_rule(outcome):
    return any(finding.rule in OWN_RULES for finding in outcome.errors)


def try_edits(kafka, project, seed, count):
    catalog, login, counts, disagreements = Catalog(kafka, seed), read_only_login(kafka), Counter(), []
    apply_catalog(project.with_catalog(catalog.files))
    for number in range(count):
        edit = catalog.edit()
        outcome = preview_catalog(project.with_catalog(edit.files), login)
        if not (outcome.errors or outcome.refusals):
            try:
                apply_catalog(project)
            except TenancyError as error:
                pytest.fail(f"Edit {number} ({edit.kind}) passed the preview, and then: {error!s:.500}")
            catalog.files = edit.files
            counts["applied"] += 1
        elif not edit.broker_refuses or is_own_rule(outcome):
            counts["refused by our own rules"] += 1
        elif edit.broker_refuses():
            counts[f"refused by {'check' if outcome.errors else 'the preview'} and the broker"] += 1
        else:
            disagreements.append(f"{number}: {[*outcome.errors, *outcome.refusals][0].message:.300}")
    assert disagreements == [], "The broker would have taken these"
    declared = catalog.files["tenants/shop.yaml"]["topics"]
    assert {f"shop.{name}": set(topic.get("config", ())) for name, topic in declared.items()} == {
        name: set(topic.config) for name, topic in kafka.admin.topics().items() if name.startswith("shop.")
    }
    return counts


def test_preview_and_apply_agree_on_a_few_edits(kafka, new_project):
    assert len(try_edits(kafka, new_project(kafka), seed=0, count=25)) == 4


def with_tiering(version, folder):
    """The broker also gets defaults of its own, with which a topic's settings can conflict."""
    jars, source = Distribution(version).jars("broker") / "*", JAVA_SOURCES / "NoRemoteStorage.java"
    subprocess.run([java_home() / "bin/javac", "-proc:none", "-cp", jars, "-d", folder, source], check=True)
    properties = {
        "remote.log.storage.system.enable": "true",
        "remote.log.storage.manager.class.name": "NoRemoteStorage",
        "remote.log.metadata.manager.class.name": "NoRemoteStorage",
        "log.cleaner.max.compaction.lag.ms": "86400000",
        "log.local.retention.ms": "3600000",
    }
    return {"properties": properties, "java_options": ["-cp", f"{jars}:{folder}"]}


@pytest.mark.long
@pytest.mark.parametrize(
    ("seed", "version", "storage"),
    [
        (1, "4.3.1", "tiered"),
        (2, "3.6.0", "local"),
        (3, "4.4.0", "tiered"),
        (4, "4.4.0", "local"),
        (5, "3.6.0", "tiered"),
    ],
)
def test_preview_and_apply_agree_on_200_edits(seed, version, storage, tmp_path, new_project, capsys):
    options = with_tiering(version, tmp_path) if storage == "tiered" else {}
    with Kafka(tmp_path / "kafka", kafka_version=version, **options) as kafka:
        counts = try_edits(kafka, new_project(kafka), seed, 200)
    assert len(counts) == 4
    with capsys.disabled():
        print(f"\nKafka {version}, {storage}: {dict(sorted(counts.items()))}")
