"""Groups, prefixes, created topics, grants that end and labels, with real clients."""

from contextlib import closing

from confluent_kafka import Consumer, TopicPartition

from support import attempts
from support.commands import apply_catalog, drift, run_command
from support.earlier_release import BEFORE_CONFINEMENT, package_at
from support.records import write_records
from support.waiting import eventually

DENIED = "TOPIC_AUTHORIZATION_FAILED"
SHOP, HR = "tenants/shop.yaml", "tenants/hr.yaml"
FILES = {
    "environments/dev.yaml": {"cluster": {"brokers": 1}},
    SHOP: """
cost_center: CC-1
budget: {topics: 3}
quota: {consume: 5 MB/s}
topics:
  orders: {labels: {pii: "yes"}}
grants:
  - {topics: "pg.*", readers: [hr/app], reason: Payroll checks, until: 2999-06-30}
applications:
  web:
    groups: [shop.web, "jobs-*"]
    produces: ["pg.*"]
    consumes: [orders]
    creates: ["pg.*"]
""",
    HR: {"cost_center": "CC-2", "applications": {"app": {"consumes": ["shop.pg.*"]}}},
}
ALONE = """
from kafka_tenancy import *

cluster = Cluster("kafka")
TopicNamespace("shop", cluster=cluster, tenant="shop", prefix="shop.", topics={"orders": {"labels": {"pii": "yes"}}})
Tenant("shop", cluster=cluster, cost_center="CC-1", applications={"web": {"groups": ["jobs-*"]}})
web = "User:shop.web"
needs = roles.creator(web, ["shop.pg.*"]) + roles.group_member(web, ["jobs-*"])
ACL("web", cluster=cluster, tenant="shop", bindings=needs)
ACL("audit", cluster=cluster, tenant="shop", bindings=roles.reader("User:audit", ["shop.pg.*"]), until="2999-01-31")
"""


def logins(project):
    only_login = lambda settings: {key: value for key, value in settings.items() if key != "group.id"}  # noqa: E731
    return {name: only_login(each["librdkafka"]) for name, each in project.outputs()["applications"].items()}


def committed(login, group):
    with closing(Consumer(login | {"group.id": group})) as consumer:
        return consumer.committed([TopicPartition("shop.orders", 0)], timeout=30)[0].error


def rules(project):
    return [each["rule"] for each in drift(project)[1]]


def test_an_application_does_what_its_file_says_and_no_more(kafka, new_project):
    project = new_project(kafka).with_catalog(FILES)
    project.up()
    web, hr = (logins(project)[name] for name in ("shop/web", "hr/app"))

    assert [attempts.create(web, name) for name in ("shop.pg.staff", "shop.other", "hr.x")] == [None, DENIED, DENIED]
    assert [attempts.write(web, name) for name in ("shop.pg.staff", "shop.orders")] == [None, DENIED]
    assert [attempts.read(hr, name) for name in ("shop.pg.staff", "shop.orders")] == [None, DENIED]
    assert [committed(web, group) for group in ("shop.web", "jobs-7")] == [None, None]
    assert {attempts.join(web, group) for group in ("jobs", "hr.app")} == {"GROUP_AUTHORIZATION_FAILED"}
    assert rules(project) == []
    assert project.preview("--refresh").changes == []
    explained = run_command(project, "explain", "--env", "dev", "--topic", "shop.pg.staff", "--live").stdout
    assert "may be created by shop/web" in explained
    assert "hr/app may read it until 2999-06-30 (tenants/shop.yaml:8): Payroll checks." in explained
    assert "shop (pii=yes)" in run_command(project, "explain", "--env", "dev", "--topic", "shop.orders").stdout

    assert [attempts.create(web, f"shop.pg.{name}") for name in "ab"] == [None, None]
    assert rules(project) == ["over-budget"]
    project.edit(SHOP, "quota:", "waive: {over-budget: The load ends on Friday}\nquota:")
    assert drift(project) == (0, [])

    project.edit(SHOP, "2999", "2001")
    assert rules(project) == ["leftover"]
    project.up()
    assert attempts.read(hr, "shop.pg.staff") == DENIED


def test_drift_names_the_key_for_a_client_id_that_misses_its_quota(kafka, new_project):
    project = new_project(kafka).with_catalog(FILES)
    project.up()
    write_records(kafka, {"shop.orders": [b"x"]})
    settings = logins(project)["shop/web"] | {"group.id": "jobs-1", "client.id": "CC-1-0"}
    with closing(Consumer(settings)) as consumer:
        consumer.subscribe(["shop.orders"])
        eventually(lambda: (consumer.poll(0.2), consumer.assignment())[1])
        status, [finding] = drift(project)
        assert (status, finding["rule"], finding["file"]) == (3, "client-id", SHOP)
        assert "client id 'CC-1-0' from 127.0.0.1" in finding["message"]

        project.edit(SHOP, "  web:", "  web:\n    identity: user")
        apply_catalog(project)
        assert drift(project) == (0, [])


def test_the_first_release_works_beside_group_prefixes_and_labels(kafka, new_project, tmp_path):
    ours, theirs = new_project(kafka).with_catalog(FILES), new_project(kafka, "other")
    apply_catalog(ours)
    ours.edit(SHOP, "    consumes: [orders]\n", "")
    ours.edit(SHOP, '  orders: {labels: {pii: "yes"}}\n', "")
    apply_catalog(ours)
    tax = {"cost_center": "CC-3", "topics": {"returns": {}}}
    theirs.with_catalog({"environments/dev.yaml": FILES["environments/dev.yaml"], "tenants/tax.yaml": tax})
    theirs.environment["PYTHONPATH"] = str(package_at(BEFORE_CONFINEMENT, tmp_path))
    theirs.up()
    assert {"shop.orders", "tax.returns"} <= kafka.admin.snapshot().topics.keys()
    assert rules(ours) == ["retained-topic"]


def test_resources_that_are_used_alone_take_the_same(kafka, new_project):
    project = new_project(kafka).with_program(ALONE)
    project.up()
    held = lambda: {(each.principal, each.name, each.pattern) for each in kafka.admin.snapshot().acls}  # noqa: E731
    web = {("User:shop.web", "shop.pg.", "PREFIXED"), ("User:shop.web", "jobs-", "PREFIXED")}
    assert held() == {*web, ("User:audit", "shop.pg.", "PREFIXED")}

    project.edit("__main__.py", "2999", "2001")
    project.up()
    assert held() == web
