"""`audit --live` with a login that only reads, against what a broker decides and what real clients do."""

import json
import random
import time
from contextlib import closing, contextmanager

import pytest
from confluent_kafka import Consumer, Producer, TopicCollection
from confluent_kafka.admin import AdminClient

from support.authorizer_log import authorizer_logs
from support.commands import apply_catalog, run_command
from support.deployers import scram_login, to_preview
from support.probe import Probe
from support.shared_kafka import Kafka
from support.values import Acl

PASSWORD, DENIED = "audited", 29
DEV = "cluster: {bootstrap_servers: '127.0.0.1:1', brokers: 1, replication_factor: 1}\n"
SHOP = """\
cost_center: CC-1
topics:
  orders: {labels: {pii: "yes"}}
  old:
    readers:
      - shop/report
  spare: {}
grants:
  - {topics: "orders*", readers: [hr/payroll], reason: "=Payroll checks", until: 2999-06-30}
applications:
  web:
    produces:
      - orders
      - old
  report:
    consumes:
      - orders
      - old
"""
HR = """\
cost_center: CC-2
topics:
  staff: {labels: {pii: "yes"}, readers: ["User:shop.report"]}
applications:
  payroll: {produces: [staff]}
"""


def reader_of(kafka):
    return scram_login(kafka, "reader", to_preview("User:reader") | {Acl("User:reader", "DESCRIBE", "GROUP", "*")})


def audited(project, login, *options):
    result = run_command(project, "audit", "--env", "dev", "--live", "--format", "json", *options, env=login)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)


def rows_on(report, topic):
    rows = (row for row in report["access"] if (row["resource"], row["pattern"]) == ("topic", "literal"))
    return {row["principal"]: row for row in rows if row["name"] == topic and row["principal"] != "User:reader"}


def by_name(entries):
    return {each["name"]: each for each in entries}


def two_repos(kafka, new_project):
    hr = new_project(kafka, "people").with_catalog({"environments/dev.yaml": DEV, "tenants/hr.yaml": HR})
    shop = new_project(kafka).with_catalog({"environments/dev.yaml": DEV, "tenants/shop.yaml": SHOP})
    apply_catalog(shop)
    apply_catalog(hr)
    for user in ("shop.web", "shop.report", "legacy"):
        kafka.admin.set_password(user, PASSWORD)
    return shop


def write(kafka, topic, age=0, user="shop.web"):
    producer, errors = Producer(kafka.client_settings(user, PASSWORD)), []
    stamp = int((time.time() - age) * 1000)
    producer.produce(topic, b"x" * 1000, timestamp=stamp, on_delivery=lambda error, _: errors.append(error))
    producer.flush(30)
    assert errors == [None]


@contextmanager
def member(kafka, topic):
    settings = {"group.id": "shop.report", "auto.offset.reset": "earliest", "fetch.wait.max.ms": 100}
    with closing(Consumer(kafka.client_settings("shop.report", PASSWORD) | settings)) as consumer:
        consumer.subscribe([topic])
        assert consumer.poll(30).error() is None
        yield consumer


def test_each_access_has_its_grant_and_each_idle_topic_its_size(kafka, new_project):
    shop, login = two_repos(kafka, new_project), reader_of(kafka)
    kafka.admin.create_acls(
        Acl("User:legacy", "READ", "TOPIC", "*"), Acl("User:legacy", "READ", "TOPIC", "hr.", "PREFIXED", "DENY")
    )
    write(kafka, "shop.orders")
    write(kafka, "shop.old", age=3 * 86_400)
    with member(kafka, "shop.orders"):
        report = audited(shop, login, "--idle", "2d")
    orders, staff = rows_on(report, "shop.orders"), rows_on(report, "hr.staff")
    assert {who: [(each["origin"], each["place"]) for each in row["grants"]] for who, row in orders.items()} == {
        "User:hr.payroll": [("catalog", "tenants/shop.yaml:9")],
        "User:legacy": [("hand", None)],
        "User:shop.report": [("catalog", "tenants/shop.yaml:17")],
        "User:shop.web": [("catalog", "tenants/shop.yaml:13")],
    }
    [grant] = orders["User:hr.payroll"]["grants"]
    assert (grant["reason"], grant["until"]) == ("=Payroll checks", "2999-06-30")
    assert orders["User:hr.payroll"]["applications"] == ["hr/payroll"]
    theirs = staff["User:shop.report"]
    assert (theirs["owner"], theirs["cost_center"], theirs["labels"]) == ("hr", "CC-2", ["pii=yes"])
    assert [each["repo"] for each in theirs["grants"]] == ["project people, stack dev"]
    assert (staff["User:legacy"]["operations"], len(staff["User:legacy"]["denials"])) == (["describe"], 1)

    topics = by_name(report["topics"])
    assert {name: (each["verdict"], each["empty"], each["written"], each["read"]) for name, each in topics.items()} == {
        "shop.old": ("idle", False, False, None),
        "shop.spare": ("idle", True, False, None),
        "hr.staff": ("idle", True, False, None),
    }
    assert (1000 < topics["shop.old"]["bytes"] < 1200, topics["shop.old"]["cost_center"]) == (True, "CC-1")
    assert (topics["shop.old"]["retire"], topics["hr.staff"]["retire"]) == ("topic-catalog", "topic-repo")
    assert {each["verdict"] for each in (*report["grants"], *report["logins"])} == {"unknown"}
    logins = {each["principal"].removeprefix("User:") for each in report["logins"]}
    assert logins == {"shop.web", "hr.payroll", "legacy", "admin"}
    labelled = audited(shop, login, "--label", "pii=yes")
    assert {row["name"] for row in labelled["access"]} == {"shop.orders", "hr.staff"}


USERS, HOSTS = ("shop.web", "shop.report", "legacy", "stranger"), ("127.0.0.1", "127.0.0.2")
TOPICS = ("shop.orders", "shop.old", "shop.spare", "hr.staff", "shop.orders.eu", "shopping", "loose")


def random_acls(pick, count):
    literal, prefixed = (*TOPICS[:-1], *["*"] * (count > 10)), ("shop", "shop.o", "shop.orders.", "h", "*")
    names = [(name, "LITERAL") for name in literal] + [(name, "PREFIXED") for name in prefixed]
    return {
        Acl(
            f"User:{pick.choice([*USERS[:-1], '*'])}",
            pick.choice(["READ", "WRITE", "CREATE", "DELETE", "ALTER", "DESCRIBE", "ALTER_CONFIGS", "ALL"]),
            "TOPIC",
            *pick.choice(names),
            pick.choice(["ALLOW", "ALLOW", "ALLOW", "DENY"]),
            pick.choice(["*", "*", *HOSTS]),
        )
        for _ in range(count)
    }


def by_table(report, user, topic, host):
    """As docs/audit.md says to read it: the narrowest name, the principal's own rows, the narrowest host."""
    rows = [
        row
        for row in report["access"]
        if row["resource"] == "topic"
        and (topic.startswith(row["name"]) if row["pattern"] == "prefixed" else topic == row["name"])
    ]
    narrowest = max(((row["pattern"] == "literal", len(row["name"])) for row in rows), default=None)
    rows = [row for row in rows if (row["pattern"] == "literal", len(row["name"])) == narrowest]
    own, everyones = ([row for row in rows if row["principal"] == f"User:{who}"] for who in (user, "*"))
    by_host = {row["host"]: set(row["operations"]) for row in own or everyones}
    return by_host.get(host, by_host.get("*", set()))


def agreed_outcomes(kafka, report, topics):
    """What the probes could do, once the table has proved to say the same."""
    outcomes = set()
    for user in USERS:
        admin = AdminClient(kafka.client_settings(user, PASSWORD))
        for topic, future in admin.describe_topics(
            TopicCollection(list(topics)), include_authorized_operations=True
        ).items():
            expected = by_table(report, user, topic, HOSTS[0])
            found = (
                None if future.exception() else {each.name.lower() for each in future.result().authorized_operations}
            )
            assert found == (expected if "describe" in expected else None), (user, topic)
        for host in HOSTS:
            with Probe(kafka, user, PASSWORD, "audited", host) as probe:
                for topic in topics:
                    replies = {"write": probe.produce(topic), "read": probe.fetch(topic)}
                    done = {operation for operation, reply in replies.items() if reply.error != DENIED}
                    assert done == by_table(report, user, topic, host) & {"read", "write"}, (user, topic, host)
                    outcomes.add(frozenset(done))
    return outcomes


@pytest.mark.long
def test_the_table_is_what_the_broker_decides(kafka, new_project):
    shop = two_repos(kafka, new_project)
    kafka.admin.set_password("stranger", PASSWORD)
    # These come after the first audit, so its rows for prefixes must answer for them.
    later, outcomes = TOPICS[4:], set()
    for seed in range(8):
        acls = random_acls(random.Random(seed), 25) - kafka.admin.acls()
        kafka.admin.create_acls(*acls)
        # A random denial may reach any login but a super user's.
        report = audited(shop, {})
        for topic in later:
            kafka.admin.create_topic(topic)
        later = ()
        outcomes |= agreed_outcomes(kafka, report, TOPICS)
        kafka.admin.delete_acls(*acls)
    assert len(outcomes) == 4


@pytest.mark.long
def test_the_table_is_what_an_open_broker_decides(new_project, tmp_path):
    with Kafka(tmp_path, properties={"allow.everyone.if.no.acl.found": "true"}) as kafka:
        shop = two_repos(kafka, new_project)
        kafka.admin.set_password("stranger", PASSWORD)
        for topic in (*TOPICS[4:], "denied"):
            kafka.admin.create_topic(topic)
        kafka.admin.create_acls(Acl("User:legacy", "READ", "TOPIC", "denied", "LITERAL", "DENY"))
        kafka.admin.create_acls(*random_acls(random.Random(1), 6))
        report = audited(shop, {})
        assert [each["origin"] for each in rows_on(report, "loose")["User:*"]["grants"]] == ["default"]
        assert len(agreed_outcomes(kafka, report, (*TOPICS, "denied"))) > 2


@pytest.mark.long
def test_suspensions_ended_grants_and_removed_lines_show_as_what_they_are(kafka, new_project):
    shop, login = two_repos(kafka, new_project), reader_of(kafka)
    cut = run_command(shop, "suspend", "shop/web", "--env", "dev", "--for", "2h", "--reason", "Leak", "--by", "on-call")
    assert cut.status == 0, cut.output
    shop.edit("tenants/shop.yaml", "2999-06-30", "2020-06-30")
    shop.edit("tenants/shop.yaml", "    consumes:\n      - orders\n", "    consumes:\n")
    report = audited(shop, login)
    orders = rows_on(report, "shop.orders")
    [denial] = orders["User:shop.web"]["denials"]
    assert (orders["User:shop.web"]["operations"], denial["origin"]) == ([], "suspension")
    assert (denial["by"], denial["reason"]) == ("on-call", "Leak")
    assert [each["origin"] for each in orders["User:shop.report"]["grants"]] == ["removed"]
    assert [each["ended"] for each in orders["User:hr.payroll"]["grants"]] == [True]
    assert [each["on_cluster"] for each in report["ended"]] == [True]

    apply_catalog(shop)
    report = audited(shop, login)
    assert rows_on(report, "shop.orders").keys() == {"User:shop.web"}
    assert [each["on_cluster"] for each in report["ended"]] == [False]


@pytest.mark.long
def test_what_the_log_shows_unused_is_retired_by_the_steps(kafka, new_project, tmp_path):
    shop, login = two_repos(kafka, new_project), reader_of(kafka)
    write(kafka, "shop.old", age=3600)
    write(kafka, "shop.orders")
    with authorizer_logs(kafka, tmp_path) as logs, member(kafka, "shop.orders") as consumer:
        for _ in range(7):
            write(kafka, "shop.orders")
            consumer.poll(1)
            time.sleep(1)
        kafka.admin.topics()
    folded = str(tmp_path / "dev.json")
    assert run_command(shop, "activity", "--env", "dev", "--log", str(logs[0]), "--output", folded).status == 0
    report = audited(shop, login, "--activity", folded, "--idle", "5s")
    unused = {(each["principal"], each["name"]) for each in report["grants"] if each["verdict"] == "unused"}
    assert unused == {
        *(("User:shop.web", "shop.old"), ("User:shop.report", "shop.old"), ("User:shop.report", "hr.staff")),
        *(("User:hr.payroll", "shop.orders"), ("User:hr.payroll", "hr.staff")),
    }
    logins = {each["principal"] for each in report["logins"] if each["verdict"] == "unused"}
    assert logins == {"User:hr.payroll", "User:legacy"}
    assert any("super users" in note and "User:admin" in note for note in report["notes"])
    too_short = audited(shop, login, "--activity", folded)
    assert "unused" not in {each["verdict"] for kind in ("topics", "grants", "logins") for each in too_short[kind]}

    old = by_name(report["topics"])["shop.old"]
    assert (old["verdict"], "shop.orders" in by_name(report["topics"])) == ("unused", False)
    _, take_out, _, allow_deletion, remove = report["steps"][old["retire"]]
    assert ("lines that use or grant it" in take_out, "deletable: true" in allow_deletion) == (True, True)
    lines = [
        line for at, line in enumerate(SHOP.splitlines(True), 1) if f"tenants/shop.yaml:{at}" not in old["used_at"]
    ]
    shop.write("tenants/shop.yaml", "".join(lines).replace("    readers:\n", "    readers: []\n"))
    apply_catalog(shop, preview=True)
    assert rows_on(audited(shop, login), "shop.old") == {}
    kafka.admin.set_password("shop.web", PASSWORD)
    with Probe(kafka, "shop.web", PASSWORD, "audited") as probe:
        assert (probe.produce("shop.old").error, probe.produce("shop.orders").error) == (DENIED, 0)
    shop.edit("tenants/shop.yaml", "    readers: []\n", "    deletable: true\n")
    apply_catalog(shop, preview=True)
    assert by_name(audited(shop, login)["topics"])["shop.old"]["bytes"] == old["bytes"] > 0
    assert remove.startswith("Remove it from the file")
    shop.edit("tenants/shop.yaml", "  old:\n    deletable: true\n", "")
    apply_catalog(shop, preview=True)
    assert "shop.old" not in kafka.admin.topics()
    assert "shop.old" not in json.dumps(audited(shop, login))

    shop.edit("tenants/shop.yaml", "  spare: {}\n", "")
    apply_catalog(shop)
    spare = by_name(audited(shop, login)["topics"])["shop.spare"]
    assert (spare["retire"], spare["cost_center"]) == ("topic-retained", "CC-1")


@pytest.mark.long
def test_a_login_is_retired_by_the_steps(kafka, new_project):
    shop, login = two_repos(kafka, new_project), reader_of(kafka)
    assert run_command(shop, "suspend", "shop/web", "--env", "dev", "--for", "7d", "--reason", "Unused").status == 0
    shop.edit("tenants/shop.yaml", "  web:\n    produces:\n      - orders\n      - old\n", "")
    apply_catalog(shop, preview=True)
    resumed = run_command(shop, "resume", "shop/web", "--env", "dev")
    assert resumed.status == 0, resumed.output
    assert "shop.web" not in kafka.admin.users()
    assert [each for each in kafka.admin.acls() if each.principal == "User:shop.web"] == []
    assert "shop.web" not in json.dumps(audited(shop, login))


@pytest.mark.long
def test_a_login_that_may_not_describe_gets_unknown(kafka, new_project):
    shop, login = two_repos(kafka, new_project), scram_login(kafka, "reader", to_preview("User:reader"))
    kafka.admin.create_acls(Acl("User:reader", "DESCRIBE", "TOPIC", "hr.", "PREFIXED", "DENY"))
    write(kafka, "shop.orders")
    with member(kafka, "shop.orders"):
        report = audited(shop, login)
    topics = by_name(report["topics"])
    assert (topics["shop.orders"]["verdict"], topics["shop.orders"]["read"]) == ("unknown", None)
    assert (topics["hr.staff"]["verdict"], topics["hr.staff"]["bytes"]) == ("unknown", None)
    assert any("may not describe the groups shop.report" in note for note in report["notes"])


TENANTS = 1000


@pytest.mark.long
def test_a_thousand_tenants(kafka, new_project, capsys):
    files = {
        f"tenants/t{at}.yaml": {
            "cost_center": f"CC-{at}",
            "topics": {"events": {"readers": [f"t{(at + 1) % TENANTS}/in"]}},
            "applications": {
                "out": {"produces": ["events"], "password": {"managed": False}},
                "in": {"consumes": ["events", f"t{(at - 1) % TENANTS}.events"], "password": {"managed": False}},
            },
        }
        for at in range(TENANTS)
    }
    dev = {"cluster": {"bootstrap_servers": kafka.bootstrap_servers, "brokers": 1, "replication_factor": 1}}
    project = new_project(kafka).with_catalog(files | {"environments/dev.yaml": dev})
    apply_catalog(project)
    login = scram_login(kafka, "reader", to_preview("User:reader"))
    for options in ((), ("--live",)):
        start = time.monotonic()
        text = project.cli("audit", "--env", "dev", *options, env=login).stdout
        with capsys.disabled():
            print(f"audit {' '.join(options)}: {time.monotonic() - start:.1f} s, {len(text.splitlines())} lines")
        assert text.count("      readers at tenants/") == TENANTS
    assert text.count(": idle. Empty.") == TENANTS
