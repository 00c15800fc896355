"""docs/runbook.md, run as it is written, on a broker with Prometheus and a busy client."""

import re
import shlex
import time

import pytest
import yaml

from support import paced
from support.catalogs import ROOT
from support.commands import apply_catalog
from support.incidents import ENVIRONMENT, HR, SHOP, files, password
from support.records import can_log_in
from support.shared_kafka import Kafka

SECTIONS = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", (ROOT / "docs/runbook.md").read_text(), re.S | re.M))


def follow(project, question):
    """What its commands print. An edit is merged at once, unless the section previews it."""
    printed = []
    for language, text in re.findall(r"```(\w+)\n(.*?)```", SECTIONS[question], re.S):
        if language == "sh":
            printed += [project.cli(*shlex.split(line)[1:]).stdout for line in text.splitlines()]
            continue
        shop = yaml.safe_load((project.folder / SHOP).read_text())
        shop["applications"]["web"] |= yaml.safe_load(text)["applications"]["web"]
        project.write(SHOP, shop)
        if "kafka-tenancy preview" not in SECTIONS[question]:
            apply_catalog(project)
    return [" ".join(each.split()) for each in printed]


@pytest.mark.long
def test_its_commands_answer_its_questions(tmp_path, new_project):
    flooding, slow, leaked, unused = SECTIONS
    catalog = files()
    with Kafka(tmp_path, prometheus=True) as kafka:
        project = new_project(kafka).with_catalog(
            {"environments/prod.yaml": catalog[ENVIRONMENT], SHOP: catalog[SHOP], HR: catalog[HR]}
        )
        project.stack = "prod"
        apply_catalog(project)
        first = password(project, "shop.web")
        paced.produce("shop.orders", kafka.client_settings("shop.web", first) | {"client.id": "CC-1"}, 3e6, 12)
        # A step of that period is 30 s, and must have a reading.
        time.sleep(10)

        usage, *_, resumed = follow(project, flooding)
        assert re.search(r"shop .*? [\d.]+ [kM]B/s", usage), usage
        assert re.search(r"busiest clients .* CC-1 [\d.]+ [kM]B/s .*shop/web", usage), usage
        assert "Ended: throttle shop/web. Still in force: user legacy-loader is throttled" in resumed

        web, loader = follow(project, slow)
        assert "produce: 8 MB/s" in web
        assert re.search(r"produce: 500 kB/s from level 3, user legacy-loader \(override.*Unknown batch job", loader)

        suspended, _ = follow(project, leaked)
        assert "`rotation` is 1 or higher" in suspended
        assert not can_log_in(kafka, "shop.web", first)
        assert can_log_in(kafka, "shop.web", password(project, "shop.web", 1))

        audit, preview = follow(project, unused)
        assert "hr.orders" in audit
        assert re.search(r"(?i)in use.*User:shop.web", preview), preview
