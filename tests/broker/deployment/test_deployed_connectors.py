"""`pulumi up` deploys connectors to a real worker. The worker is read back with none of the product's code."""

import json
import threading
from base64 import b64encode

import pytest

from support.connectors import TenantWorker, await_states, changed_stacks, drift_findings, rest, states_on
from support.earlier_release import BEFORE_CONFINEMENT, package_at
from support.fronts import Front
from support.project import Project, kill_tree
from support.records import read_records
from support.waiting import eventually

FEED, ARCHIVE = "shop.etl.feed", "shop.etl.archive"
AS_TEXT = {"value.converter": "org.apache.kafka.connect.storage.StringConverter"}
SECRET = "hunter2-is-secret"


class Shop:
    """A tenant whose source copies a file to a topic, and whose sink copies that topic to another file."""

    def __init__(self, kafka, project, front, folder) -> None:
        self.kafka, self.project, self.front = kafka, project, front
        self.feed, self.archive = folder / "feed", folder / "archive"
        self.feed.write_text("one\n")
        self.archive.touch()
        self.source = {"topics": ["lines"], "class": "FileStreamSource", "config": {"file": str(self.feed), **AS_TEXT}}
        self.sink = {"topics": ["lines"], "class": "FileStreamSink", "config": {"file": str(self.archive), **AS_TEXT}}
        self.cluster = {"url": front.url, "sources": {"feed": self.source}, "sinks": {"archive": self.sink}}
        self.file = {"cost_center": "CC-1", "topics": {"lines": {}}, "connect": {"etl": self.cluster}}
        self.path = "tenants/shop.yaml"
        self.environment = {"cluster": {"brokers": 1}, "connect_urls": {front.url: "shop"}}
        self.other = {"cost_center": "CC-2", "topics": {"people": {}}}

    def save(self):
        files = {self.path: self.file, "tenants/hr.yaml": self.other, "environments/dev.yaml": self.environment}
        return self.project.with_catalog(files)

    def start_worker(self) -> None:
        output = self.project.outputs()["connect"]["shop/etl"]
        self.url = TenantWorker(self.kafka, self.project, "shop/etl", output, TENANCY_SECRET=SECRET).process.url
        self.front.open(self.url)

    def config(self, name: str) -> dict:
        return rest(self.url, "GET", f"/connectors/{name}/config")

    def names(self) -> set[str]:
        return set(rest(self.url, "GET", "/connectors"))

    def preview(self, *options: str, **settings) -> dict:
        result = self.save().cli("preview", "--stack", "dev", "--format", "json", *options, fails=None, **settings)
        assert SECRET not in result.output
        return result.json()["previews"][0]

    def stored(self) -> str:
        ledger = read_records(self.kafka, ["_kafka_tenancy"])["_kafka_tenancy"]
        return json.dumps(self.project.state()) + b"".join(ledger).decode()


@pytest.fixture
def shop(kafka, new_project, tmp_path):
    with Front() as front:
        yield Shop(kafka, new_project(kafka), front, tmp_path)
    for worker in kafka.workers:
        worker.server.stop(kill=True)


@pytest.fixture
def running(shop):
    shop.save().up()
    shop.start_worker()
    shop.project.up()
    await_states(shop.url, {FEED: "RUNNING", ARCHIVE: "RUNNING"})
    return shop


def effects(preview: dict) -> set[tuple[str, str]]:
    return {(each["subject"], each["effect"]) for each in preview["changes"] if "connector " in each["subject"]}


def test_up_creates_changes_pauses_and_deletes(shop):
    project = shop.save()
    assert "No Connect worker answers" in project.up().output
    shop.start_worker()
    assert "is not as declared" in changed_stacks(project)["dev"]

    project.up()
    eventually(shop.archive.read_text, lambda text: text == "one\n", seconds=60)

    rest(shop.url, "PUT", "/connectors/stranger/config", shop.config(FEED) | {"name": "stranger"})
    shop.source |= {"paused": True, "config": shop.source["config"] | {"batch.size": 7}}
    del shop.cluster["sinks"]
    assert effects(shop.preview("--stateless")) == {
        (f"connector {FEED}", "Connector paused"),
        (f"connector {FEED}: batch.size", "Setting changed"),
        (f"connector {ARCHIVE}", "Connector deleted. Its offsets stay, under this name"),
    }
    project.up()
    await_states(shop.url, {FEED: "PAUSED", "stranger": "RUNNING"})
    assert shop.config(FEED)["batch.size"] == "7"
    assert [rule for rule, _ in drift_findings(project)] == ["undeclared-connector"]


@pytest.mark.long
def test_nothing_changes_twice_and_a_hand_edit_is_found_and_undone(running):
    project = running.project
    running.front.requests.clear()
    assert (project.up().changes, changed_stacks(project), drift_findings(project)) == ([], {}, [])
    assert running.front.writes == []

    edited = running.config(FEED) | {"batch.size": "3", "my.credentials": SECRET}
    rest(running.url, "PUT", f"/connectors/{FEED}/config", edited)
    rest(running.url, "PUT", f"/connectors/{ARCHIVE}/pause")
    await_states(running.url, {FEED: "RUNNING", ARCHIVE: "PAUSED"})
    findings = drift_findings(project)
    assert [rule for rule, _ in findings] == ["changed", "changed"]
    assert "'my.credentials'" in str(findings)
    assert SECRET not in str(findings)
    full, stateless = running.preview(), running.preview("--stateless")
    assert (full["status"], len(full["changes"])) == ("changes", 3)
    assert (stateless["status"], stateless["changes"]) == ("changes", full["changes"])
    assert running.front.writes == []

    stack, *options = project.cli("stacks", "--env", "dev", "--changed", "--options").stdout.split()
    assert [each.rpartition(":")[2] for each in options] == ["catalog"]
    project.up(*options, stack=stack, env={"KAFKA_TENANCY_COMPLETE_TARGETS": "true"})
    assert (drift_findings(project), changed_stacks(project)) == ([], {})
    assert "my.credentials" not in running.config(FEED)


@pytest.mark.long
def test_a_connector_that_comes_back_has_its_offsets_and_destroy_deletes_it(running):
    eventually(running.archive.read_text, lambda text: text == "one\n", seconds=60)
    both = {role: running.cluster.pop(role) for role in ("sources", "sinks")}
    running.save().up()
    assert running.names() == set()

    running.feed.write_text("one\ntwo\n")
    running.cluster |= both
    running.save().up()
    assert eventually(running.archive.read_text, lambda text: "two" in text, seconds=60) == "one\ntwo\n"

    running.front.requests.clear()
    running.project.destroy()
    assert sorted(running.front.writes) == [("DELETE", f"/connectors/{name}") for name in (ARCHIVE, FEED)]
    assert running.names() == set()


@pytest.mark.long
def test_what_the_worker_refuses_stops_one_tenant_and_shows_no_secret(running):
    running.source["config"]["batch.size"] = "many"
    running.sink["config"]["tasks.max"] = "${env:TENANCY_SECRET}"
    running.cluster["sinks"]["other"] = {"topics": ["lines"], "class": "NoSuchSink"}
    # The name does not tell that this key is of type PASSWORD.
    literal = {"ssl.keystore.certificate.chain": SECRET}
    running.cluster["mirrors"] = {"copy": {"topics": ["lines"], "config": literal}}
    running.other["topics"]["more"] = {}
    errors = running.preview()["errors"]
    assert errors == running.preview("--stateless")["errors"]
    for part in ("batch.size: Invalid value many", "tasks.max: the worker", "no class NoSuchSink", "holds a secret"):
        assert [each for each in errors if part in each and each.startswith("tenants/shop.yaml:")], errors

    result = running.project.up(fails=True)
    assert "not all of shop" in result.output
    assert SECRET not in result.output + running.stored()
    assert "hr.more" in running.kafka.admin.topics()
    assert running.names() == {FEED, ARCHIVE}
    assert "batch.size" not in running.config(FEED)


@pytest.mark.long
def test_a_mirror_runs_and_a_failed_connector_is_drift(running):
    running.cluster["mirrors"] = {"copy": {"topics": ["lines"]}}
    running.cluster["sinks"]["later"] = running.sink | {"paused": True}
    running.sink["config"] = {"file": "/no/such/folder/${env:TENANCY_SECRET}"}
    running.save().up()
    eventually(running.kafka.admin.topics, lambda topics: "shop.copy.shop.lines" in topics, seconds=60)
    states = eventually(lambda: states_on(running.url), lambda found: "FAILED" in found[ARCHIVE])
    assert states["shop.etl.later"] == {"PAUSED"}
    [(rule, message)] = drift_findings(running.project)
    assert (rule, "task 0 with java.nio.file.NoSuchFileException" in message) == ("failed-connector", True)
    assert SECRET not in message


@pytest.mark.long
def test_an_existing_connector_needs_adopt_and_a_released_one_stays(shop):
    project = shop.save()
    project.up()
    shop.start_worker()
    by_hand = {"connector.class": "FileStreamSource", "topic": "shop.lines", "file": str(shop.feed)}
    rest(shop.url, "PUT", f"/connectors/{FEED}/config", by_hand)
    assert f"connector {FEED} exists, and is not this stack's" in project.up(fails=True).output
    assert (shop.config(FEED), shop.names()) == (by_hand | {"name": FEED}, {FEED, ARCHIVE})

    sources = shop.cluster.pop("sources")
    shop.save().up()
    assert FEED in shop.names()

    shop.cluster["sources"], shop.file["adopt"] = sources, True
    assert (f"connector {FEED}", "Connector taken over, with its offsets") in effects(shop.preview("--stateless"))
    project.up()
    assert shop.config(FEED).items() >= AS_TEXT.items()

    shop.front.requests.clear()
    shop.cluster["sinks"]["archive"] = {"topics": ["lines"]}
    shop.save().up()
    shop.file |= {"adopt": False, "release": True}
    shop.save().up()
    project.destroy()
    assert (shop.front.writes, shop.names()) == ([], {FEED, ARCHIVE})


@pytest.mark.long
def test_a_worker_that_hangs_holds_up_nothing_and_gets_its_changes_later(running):
    project = running.project
    running.front.hangs = True
    running.front.requests.clear()
    del running.cluster["sinks"]
    running.source["config"]["batch.size"] = 9
    running.other["topics"]["more"] = {}
    assert "timed out" in running.save().up().output
    assert len(running.front.requests) == 1
    assert "hr.more" in running.kafka.admin.topics()
    assert project.up().changes == []
    assert "wait for the worker" in changed_stacks(project)["dev"]
    assert [rule for rule, _ in drift_findings(project)] == ["unchecked"]

    running.front.hangs = False
    assert {rule for rule, _ in drift_findings(project)} >= {"changed", "leftover"}
    project.up()
    assert (running.names(), running.config(FEED)["batch.size"]) == ({FEED}, "9")
    assert changed_stacks(project) == {}

    running.front.hangs = True
    assert f"no longer tracked: {FEED}" in project.destroy().output
    assert project.cli("claims", "list", "--env", "dev", "--format", "json").json() == {"claims": []}


@pytest.mark.long
def test_the_login_goes_to_the_allowed_address_alone(running):
    project, front = running.project, running.front
    front.login = "Basic " + b64encode(f"deployer:{SECRET}".encode()).decode()
    login = {"KAFKA_TENANCY_CONNECT_USERNAME": "deployer", "KAFKA_TENANCY_CONNECT_PASSWORD": SECRET}
    running.source["config"]["batch.size"] = 9
    assert "HTTP 401" in running.preview("--stateless")["notes"][0]
    assert "HTTP 401" in project.up(fails=True).output
    with Front() as elsewhere:
        elsewhere.open(running.url)
        project.up(env=login | {"http_proxy": elsewhere.url, "no_proxy": "", "no_grpc_proxy": "127.0.0.1"})
        assert running.config(FEED)["batch.size"] == "9"
        front.redirect = elsewhere.url
        assert "No redirect is followed" in project.up(env=login).output
        running.cluster["url"] = elsewhere.url
        assert "is not an address of shop" in running.save().up(env=login, fails=True).output
        assert elsewhere.requests == []

    front.requests.clear()
    running.file["connect"], running.environment["connect_urls"] = {}, {}
    assert "no longer in `connect_urls`" in running.save().up(env=login).output
    assert front.requests == []
    assert SECRET not in running.stored()


@pytest.mark.long
def test_a_deletion_that_the_worker_does_not_let_in_fails_the_run(running):
    running.front.login = "Basic other"
    del running.cluster["sinks"]
    assert "was not deleted" in running.save().up(fails=True).output
    running.front.login = ""
    running.project.up()
    assert running.names() == {FEED}


@pytest.mark.long
@pytest.mark.parametrize("order", [("dev.office", "dev.retail"), ("dev.retail", "dev.office")])
def test_a_tenant_moves_to_another_stack_with_its_connectors_running(running, order):
    project = running.project
    project.remove(running.path)
    running.path = "tenants/retail/shop.yaml"
    project.write("tenants/office/hr.yaml", running.other)
    project.remove("tenants/hr.yaml")
    project.write(running.path, running.file)
    running.front.requests.clear()
    for stack in ("dev.office", "dev.platform"):
        project.up(stack=stack)
    # The unit's stack first holds it beside the whole environment's, and then passes it on to another unit's.
    project.up(stack="dev.retail")
    project.destroy(stack="dev")
    project.remove(running.path)
    project.write("tenants/retail/rest.yaml", {"cost_center": "CC-3"})
    del running.cluster["sinks"]
    project.write("tenants/office/shop.yaml", running.file)
    for stack in order:
        project.up(stack=stack)
    assert running.front.writes == [("DELETE", f"/connectors/{ARCHIVE}")]
    assert drift_findings(project) == []


@pytest.mark.long
def test_a_renamed_tenant_or_a_new_address_never_runs_a_connector_twice(running):
    project = running.project
    with Front() as moved:
        moved.open(running.url)
        running.cluster["url"], running.environment["connect_urls"] = moved.url, {moved.url: "shop"}
        running.save().up()
        assert moved.writes == []

        del running.cluster["sinks"]
        project.remove(running.path)
        running.path, running.environment["connect_urls"] = "tenants/store.yaml", {moved.url: "store"}
        running.file["prefix"] = "shop."
        running.cluster |= {"principal": "User:shop.etl", "group": "shop.etl"}
        running.save().up()
        assert [method for method, _ in moved.writes] == ["DELETE", "DELETE", "POST"]
        await_states(running.url, {"store.etl.feed": "RUNNING"})


@pytest.mark.long
def test_a_run_that_is_killed_as_it_creates_a_connector_is_completed(running):
    project, arrived, killed = running.project, threading.Event(), threading.Event()

    def hold(method, _path):
        if method == "POST":
            arrived.set()
            killed.wait(60)

    running.front.intercept = hold
    running.cluster["sources"]["second"] = running.source
    with running.save().start_up() as process:
        assert arrived.wait(120)
        kill_tree(process)
    killed.set()
    eventually(running.names, lambda names: "shop.etl.second" in names)
    project.pulumi("cancel", "--yes")
    project.delete_empty_attributes()
    assert "dev" in changed_stacks(project)

    del running.cluster["sources"]["second"]
    running.save().up()
    assert (running.names(), changed_stacks(project)) == ({FEED, ARCHIVE}, {})


@pytest.mark.long
def test_a_write_that_the_worker_rejects_fails_the_run_and_the_next_makes_it(running):
    running.front.intercept = lambda method, _: method == "POST" and (500, b'{"message": "disk full"}')
    running.cluster["sources"]["second"] = running.source
    assert "disk full" in running.save().up(fails=True).output
    running.front.intercept = lambda *_: None
    running.project.up()
    assert "shop.etl.second" in running.names()
    assert running.project.up().changes == []


@pytest.mark.long
def test_after_a_lost_ledger_the_state_vouches_for_the_connectors(running):
    running.kafka.admin.delete_topics("_kafka_tenancy")
    del running.cluster["sinks"]
    running.source["config"]["batch.size"] = 9
    running.save().up()
    assert (running.names(), running.config(FEED)["batch.size"]) == ({FEED}, "9")


@pytest.mark.long
def test_an_earlier_release_reads_a_ledger_that_has_connectors(shop, tmp_path):
    project = shop.save()
    project.up()
    earlier = {"PYTHONPATH": str(package_at(BEFORE_CONFINEMENT, tmp_path / "earlier"))}
    files = {"environments/dev.yaml": {"cluster": {"brokers": 1}}, "tenants/crm.yaml": {"cost_center": "CC-9"}}
    other = Project(tmp_path / "other", shop.kafka.environment() | earlier, "other").with_catalog(files)
    other.up()
    assert "connector shop.etl shop.etl.feed" in shop.stored()
    assert len(other.cli("claims", "list", "--env", "dev", "--format", "json").json()["claims"]) == 2


UNIT = """
import pulumi
from kafka_tenancy import BusinessUnit, Cluster

unit = BusinessUnit("retail", cluster=Cluster("kafka"), template="event-driven", tenants={{"shop": {tenant}}})
pulumi.export("connect", unit.connect)
"""


@pytest.mark.long
def test_a_business_unit_deploys_too(shop):
    shop.cluster["mirrors"] = {"copy": {"topics": ["lines"]}}
    project = shop.save().with_program(UNIT.format(tenant=shop.file))
    project.up()
    shop.start_worker()
    project.up()
    await_states(shop.url, dict.fromkeys((FEED, ARCHIVE, "shop.etl.copy"), "RUNNING"))
    assert project.up().changes == []


ALONE = """
import pulumi
from kafka_tenancy import ACL, Cluster, ConnectWorkerClientId, Tenant, TopicNamespace

kafka = Cluster("kafka")
etl = ConnectWorkerClientId("etl", cluster=kafka, group_id="shop.etl", client_id="CC-1", url={url!r}, sources={sources})
topics = etl.internal_topics.apply(lambda own: own | {{"lines": {{}}}})
TopicNamespace("shop", cluster=kafka, prefix="shop.", topics=topics)
ACL("etl", cluster=kafka, bindings=etl.bindings)
pulumi.export("properties", etl.properties)
"""


@pytest.mark.long
def test_the_resource_that_is_used_alone_deploys_too(shop, tmp_path):
    def program(**changes):
        feed = {"topics": ["shop.lines"], "connector_class": "FileStreamSource", "config": shop.source["config"]}
        return shop.project.with_program(ALONE.format(url=shop.front.url, sources={"feed": feed | changes}))

    program().up()
    shop.kafka.admin.set_password("shop.etl", "pass")
    (file := tmp_path / "worker.properties").write_text(shop.project.outputs()["properties"])
    url = shop.kafka.start_connect(file, {"TENANCY_PASSWORD": "pass"}).url
    shop.front.open(url)
    assert "connector feed: Connector created" in shop.project.preview().output
    shop.project.up()
    eventually(lambda: read_records(shop.kafka, ["shop.lines"])["shop.lines"] == [b"one"], seconds=60)
    assert shop.project.up().changes == []

    refused = program(config={"db.password": SECRET}).preview(fails=True).output
    assert ("holds a secret" in refused, SECRET in refused) == (True, False)
    program(paused=True).up()
    await_states(url, {"feed": "PAUSED"})
    shop.project.with_program("").up()
    assert rest(url, "GET", "/connectors") == []
