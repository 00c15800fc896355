"""A sample of the edits of tests/unit/claims/test_confinement_search.py, on a broker and with real clients."""

from collections import Counter

import pytest

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.claims.refusals import RefusedError
from kafka_tenancy.cluster import configs
from kafka_tenancy.model.findings import CatalogError
from kafka_tenancy.model.passwords import derive_password
from kafka_tenancy.plan.desired import Plan, PlanContext
from kafka_tenancy.plan.rules import enforce
from support import attempts
from support.claim_requests import deployment_on
from support.commands import apply_catalog
from support.confinement import GONE_FILE, HR_FILE, judged, populated
from support.harm import access
from support.paper_cluster import LOGIN
from support.records import can_log_in
from support.shared_cluster import BY_HAND, GONE, HR, OTHERS, Editor, named_in, repos

ETL = HR | {"applications": {"a": {"principal": "User:etl", "password": {"mechanism": "SCRAM-SHA-256"}}}}
DENIED = "TOPIC_AUTHORIZATION_FAILED"


class Scene:
    def __init__(self, kafka, new_project):
        self.kafka, (ours, theirs) = kafka, repos("client-id")
        self.project = new_project(kafka).with_catalog(ours | {HR_FILE: HR, GONE_FILE: GONE})
        apply_catalog(self.project)
        self.project.remove(GONE_FILE)
        apply_catalog(self.project)
        apply_catalog(new_project(kafka, "other").with_catalog(theirs))
        for name in BY_HAND.topics:
            kafka.admin.create_topic(name)
        for name in ("payroll", "shop.prices"):
            assert attempts.write(kafka.client_settings(), name) is None
        kafka.admin.create_acls(*BY_HAND.acls)
        kafka.admin.set_quotas(BY_HAND.quotas)
        for user, [mechanism] in BY_HAND.users.items():
            kafka.admin.set_password(user, "by-hand", mechanism)
        deployment = deployment_on(kafka)
        with deployment.session as session:
            self.cluster_id, self.settings = session.cluster_id, configs.configured_on_any(session)

    def is_applied(self, file):
        self.project.write(HR_FILE, file)
        self.refusal = ""
        catalog = load_catalog(self.project.folder)
        try:
            enforce(Plan(catalog, catalog.environment("dev"), PlanContext(LOGIN, "admin")))
            apply_catalog(self.project, preview=True)
        except (CatalogError, RefusedError) as error:
            self.refusal = str(error)
            return False
        return True

    def login(self, user, mechanism="SCRAM-SHA-512", rotation=0):
        seed = self.project.environment["KAFKA_TENANCY_PASSWORD_SEED"]
        password = derive_password(seed, self.cluster_id, user, rotation)
        return self.kafka.client_settings(user, password) | {"sasl.mechanism": mechanism}


def test_a_hand_made_user_is_reached_only_by_adoption(kafka, new_project):
    scene = Scene(kafka, new_project)
    before = kafka.admin.snapshot()

    assert not scene.is_applied(ETL)
    assert kafka.admin.snapshot() == before
    assert attempts.read(scene.login("hr.app"), "payroll") == DENIED

    assert scene.is_applied(ETL | {"adopt": True})
    assert attempts.read(scene.login("etl", "SCRAM-SHA-256"), "payroll") is None
    assert can_log_in(kafka, "etl", "by-hand")
    # The reason why the preview can only warn of super users.
    assert scene.settings["super.users"] is None


@pytest.mark.parametrize("count", [12, pytest.param(60, marks=pytest.mark.long)])
def test_the_broker_agrees_with_the_search(kafka, new_project, tmp_path, count):
    scene, (paper, files), editor = Scene(kafka, new_project), populated(tmp_path), Editor(count)
    outcomes, attempted, before = Counter(), 0, kafka.admin.snapshot()

    while outcomes.total() < count:
        file = editor.edited(HR)
        merged, _, secrets, _ = named_in(file)
        # A secret needs Pulumi, and an adoption would change whose the names are for the next edit.
        if secrets or "'adopt'" in repr(file):
            continue
        # Each edit is undone, and the rotation of the login that hr starts with cannot be.
        if "hr.app" in rotated_users(merged):
            continue
        verdict = paper.up(files | {HR_FILE: file})
        is_applied = scene.is_applied(file)
        is_unknown_to_search = "is retired" in scene.refusal or "these brokers give every" in scene.refusal
        if is_unknown_to_search and not (is_applied or verdict.is_refused):
            # The search keeps no history of passwords, and does not know that these brokers have only `User:` logins.
            assert kafka.admin.snapshot() == before
            assert not paper.up(files).is_refused
            continue
        assert is_applied != verdict.is_refused, (verdict.text or scene.refusal, file)
        after = kafka.admin.snapshot()
        if verdict.is_refused:
            assert after == before
            outcomes["refused"] += 1
            continue
        outcome, untold = judged(before, after, file, verdict.notes)
        assert untold == [], file
        outcomes[outcome] += 1
        attempted += try_real_clients(scene, merged, after, editor.random)
        assert scene.is_applied(HR), (scene.refusal, file)
        assert not paper.up(files).is_refused
        before = kafka.admin.snapshot()

    print(dict(outcomes), f"{attempted} requests of real clients")
    assert outcomes["refused"]
    assert outcomes["confined"]


def rotated_users(file):
    return {
        entry.get("principal", f"User:hr.{name}").partition(":")[2]
        for name, entry in file["applications"].items()
        if entry.get("password", {}).get("rotation")
    }


def try_real_clients(scene, file, snapshot, random):
    """One of hr's logins asks for others' data, and an owner for its own. Returns the number of requests."""
    assert attempts.read(scene.kafka.client_settings("etl", "by-hand"), "payroll") is None
    assert attempts.write(scene.login("shop.web"), "shop.orders") is None
    for name, entry in file["applications"].items():
        password, user = entry.get("password", {}), entry.get("principal", f"User:hr.{name}").partition(":")[2]
        if password.get("managed", True):
            login = scene.login(user, password.get("mechanism", "SCRAM-SHA-512"), password.get("rotation", 0))
            allowed = access(snapshot, user, OTHERS.resources)
            topic = random.choice(["shop.orders", "pay.orders", "gone.orders", "payroll", "legacy.events"])
            assert attempts.read(login, topic) == DENIED
            assert (attempts.read(login, "shop.prices") is None) == (("TOPIC", "shop.prices", "READ") in allowed)
            assert (
                attempts.join(login, random.choice(["shop.web", "billing", "nightly"])) == "GROUP_AUTHORIZATION_FAILED"
            )
            return 5
    return 2


ALONE = """
from kafka_tenancy import ACL, Binding, Cluster

ACL("grab", cluster=Cluster("kafka"), bindings=[Binding("User:x", "read", "topic", "hr.", "prefixed")], adopt=True)
"""


@pytest.mark.long
def test_an_acl_that_is_used_alone_cannot_reach_another_repo(kafka, new_project):
    apply_catalog(new_project(kafka).with_catalog({"environments/dev.yaml": {"cluster": {"brokers": 1}}, HR_FILE: HR}))
    before = kafka.admin.acls()

    output = new_project(kafka, "tools").with_program(ALONE).up(fails=True).output

    assert "reaches prefix hr. of project infra, stack dev, tenant hr" in output
    assert kafka.admin.acls() == before
