"""`in_use` and `use_unknown`, held to real clients on a real broker.

The docs' figures count a principal once for each change, and leave `User:*` out.
"""

import random
import subprocess
from collections import Counter
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from kafka_tenancy.cluster import use
from kafka_tenancy.cluster.connection.wire import Wire
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.deployment import run
from kafka_tenancy.sandbox.jvm import java_command
from support.authorizer_log import authorizer_logs
from support.commands import apply_catalog, run_command
from support.deployers import connection_to, scram_login, to_preview
from support.doctor import doctor
from support.java import JAVA_SOURCES
from support.records import write_records
from support.rehearsal import EDITS, IDLE, PASSWORD, Client, catalog, clients, lasting, working
from support.shared_kafka import Kafka
from support.values import Acl
from support.waiting import eventually

long = pytest.mark.long
EVERY_GROUP = Acl("User:reviewer", "DESCRIBE", "GROUP", "*")


def edit(project, *edits):
    for path, content in catalog(*edits).items():
        project.write(path, content)


def set_passwords(kafka, users):
    for user in users & kafka.admin.users().keys():
        kafka.admin.set_password(user, PASSWORD)


def preview(project, login, *arguments):
    result = run_command(project, "preview", "--stack=dev", "--format=json", *arguments, env=login)
    assert result.status == 0, result.output
    return result.json()["previews"][0]


def who(entries):
    return {each["principal"] for each in entries}


@pytest.fixture
def population():
    everyone = clients()
    yield everyone
    for client in everyone:
        client.close()


@pytest.fixture
def project(kafka, new_project, population):
    project = new_project(kafka).with_catalog(catalog())
    apply_catalog(project)
    set_passwords(kafka, {client.user for client in population})
    return project


@pytest.fixture
def login(kafka):
    return scram_login(kafka, "reviewer", to_preview("User:reviewer") | {EVERY_GROUP})


@pytest.mark.parametrize(
    ("seed", "changes"), [(0, 3), *(pytest.param(seed, 25, marks=long) for seed in range(1, 5))], ids=str
)
def test_every_client_that_a_change_cuts_off_was_named(
    kafka, project, population, login, tmp_path, capsys, seed, changes
):
    chance, edits, past, counts = random.Random(seed), [], [], Counter()
    folded, by_principal = tmp_path / "activity.json", {f"User:{each.user}": each for each in population}

    def run_clients():
        """Those that work with the password that they had, and those that work once they have the new one."""
        with authorizer_logs(kafka, tmp_path) as [log]:
            at_once = working(kafka, population)
            failed = [client for principal, client in by_principal.items() if principal not in at_once]
            set_passwords(kafka, {client.user for client in failed})
            later = working(kafka, failed) if failed else set()
        assert run_command(project, "activity", "--env=dev", f"--log={log}", f"--output={folded}").status == 0
        return at_once, at_once | later

    _, before = run_clients()
    assert before == by_principal.keys()
    for _ in range(changes):
        # Each change undoes some earlier edits too, or soon no client would be left.
        kept = [each for each in edits if chance.random() < 0.3]
        past += [each for undone in edits if undone not in kept for each in lasting(undone)]
        edits = kept + chance.sample(sorted(EDITS.keys() - set(edits)), chance.choice([1, 1, 2, 3]))
        edit(project, *past, *edits)
        alone, logged = (
            preview(project, login, "--stateless"),
            preview(project, login, "--stateless", f"--activity={folded}"),
        )
        for client in population:
            # One that is cut off could not leave its group, and would hold up its successor.
            client.close()
        apply_catalog(project)
        at_once, after = run_clients()

        denied = before - at_once
        assert denied <= who(alone["in_use"]) | who(alone["use_unknown"]), (edits, alone)
        assert denied <= who(logged["in_use"]), (edits, logged)
        assert IDLE.isdisjoint(who(logged["in_use"])), (edits, logged)
        counts.update(changes=1, harmful=bool(denied), denied=len(denied))
        for name, entries in (
            ("cluster", alone["in_use"]),
            ("unknown", alone["use_unknown"]),
            ("log", logged["in_use"]),
        ):
            named = who(entries) - {"User:*"} - (who(alone["in_use"]) if name == "unknown" else set())
            counts.update({name: len(named), f"{name}, not denied": len(named - denied)})
            counts.update({f"{name}, failing already": len((named & by_principal.keys()) - before)})
            counts.update(
                {
                    f"{name}, loses records": len(
                        {e["principal"] for e in entries if "retention" in e["loses"]} & named & at_once
                    )
                }
            )
        before = after

    assert counts["denied"]
    with capsys.disabled():
        print(f"\nseed {seed}: {dict(counts)}")


def test_a_change_that_takes_nothing_away_costs_no_call(project, login):
    def calls():
        with mock.patch.object(Wire, "send", autospec=True, side_effect=Wire.send) as send:
            told = preview(project, login, "--stateless")
        sent = Counter(type(call.args[2]).__name__ for call in send.call_args_list)
        return told, sent

    def extra_calls():
        told, sent = calls()
        with mock.patch.object(run, "with_evidence", lambda impact, *_: impact):
            return told, sent - calls()[1]

    edit(project, "wider groups", "prefix to its topic")
    assert "ListGroupsRequest" in extra_calls()[1]
    edit(project)
    project.write(
        "tenants/new.yaml", {"cost_center": "CC-9", "topics": {"t": {}}, "applications": {"a": {"consumes": ["t"]}}}
    )
    told, extra = extra_calls()
    assert (told["status"], told["in_use"], told["use_unknown"], extra) == ("changes", [], [], {})


@long
def test_both_previews_name_the_live_reader_and_a_denied_source_is_told(kafka, project, population, login):
    project.up()
    set_passwords(kafka, {client.user for client in population})
    assert len(working(kafka, population)) == len(population)
    edit(project, "revoke bi.live", "revoke bi.idle", "revoke shop.tailer", "revoke shop.spare", "rotate shop.mailer")

    full, stateless = preview(project, {}), preview(project, login, "--stateless")
    assert (full["in_use"], full["use_unknown"]) == (stateless["in_use"], stateless["use_unknown"])
    assert who(full["in_use"]) == {"User:bi.live", "User:shop.mailer"}
    assert who(full["use_unknown"]) == {"User:bi.idle", "User:shop.tailer", "User:shop.spare"}
    assert "shop.unused" not in str(full["use_unknown"])
    assert "stakes" not in full

    assert doctor(project, env=login).detail("preview-permissions") == "none is missing"
    kafka.admin.delete_acls(EVERY_GROUP)
    assert "needs DESCRIBE on group bi." in doctor(project, env=login).detail("preview-permissions")
    denied = preview(project, login, "--stateless")
    assert not denied["in_use"]
    reasons = {each["reason"] for each in denied["use_unknown"] if each["principal"] == "User:bi.live"}
    assert reasons == {"this login lacks DESCRIBE on group bi.live"}

    # Kafka answers such a login with an empty list, and no error.
    with Session(connection_to(kafka, scram_login(kafka, "nobody", set()))) as session:
        assert "may hide groups" in use.of_groups(session).gap
        assert "permission denied" in use.of_topics(session, ["shop.orders"]).unread["shop.orders"]


@long
def test_members_and_offsets_of_all_four_kinds_of_group_are_read(kafka, login, tmp_path):
    for topic in ("words", "counts"):
        kafka.admin.create_topic(topic, partitions=2)
    write_records(kafka, {"words": [b"red", b"green", b"red"]})
    scram_login(kafka, "app", {Acl("User:app", "ALL", kind, "*") for kind in ("TOPIC", "GROUP")}, PASSWORD)
    settings, jars = tmp_path / "client.properties", kafka.state.distribution.jars("streams")
    jaas = f'org.apache.kafka.common.security.scram.ScramLoginModule required username="app" password="{PASSWORD}";'
    common = f"security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config={jaas}\n"
    common += f"bootstrap.servers={kafka.bootstrap_servers}\n"
    settings.write_text(common + "application.id=streams\ngroup.protocol=streams\n")
    (tmp_path / "share.properties").write_text(common + "group.id=share\n")
    programs = [
        ("CountByValue.java", settings, tmp_path, "words", "counts"),
        ("ShareReader.java", tmp_path / "share.properties", "words"),
    ]
    kinds = {"classic", "consumer", "share", "streams"}
    with Session(connection_to(kafka, login)) as session:

        def on_words(is_read):
            groups = use.of_groups(session, kinds.__contains__)
            assert (groups.denied, groups.gap) == ([], None)
            return {name for name, group in groups.groups.items() if is_read(group)}

        with ExitStack() as running:
            for name, *arguments in programs:
                command = java_command(jars, tmp_path / f"{name}.log", JAVA_SOURCES / name, *arguments)
                running.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
            for role, group in (("member", "classic"), ("consumer-protocol", "consumer")):
                assert running.enter_context(closing(Client("app", role, "words", group))).works(kafka)

            def has_offsets(group):
                # A share group starts at the end, and has no offset until it has acknowledged a record.
                write_records(kafka, {"words": [b"blue"]})
                return "words" in group.offsets

            for is_read in (
                lambda group: any("words" in each.topics and each.host == "127.0.0.1" for each in group.members),
                has_offsets,
            ):
                eventually(lambda is_read=is_read: on_words(is_read), kinds.__eq__, seconds=45)
        eventually(
            lambda: on_words(lambda group: not group.members and "words" in group.offsets), kinds.__eq__, seconds=60
        )

        kafka.admin.create_topic("empty")
        kafka.admin.create_topic("three", partitions=2)
        write_records(kafka, {"three": [b"red", b"green", b"blue"]})
        topics = use.of_topics(session, ["three", "empty", "absent"])
    assert (topics.topics.keys(), topics.unread) == ({"three", "empty"}, {})
    assert (topics.topics["three"].records, topics.topics["empty"].was_written) == (3, False)
    assert datetime.now(UTC) - topics.topics["three"].newest < timedelta(minutes=5)


@long
@pytest.mark.parametrize(("is_open", "version"), [("true", "3.6.0"), ("false", None)])
def test_a_first_acl_shuts_others_out_only_on_an_open_cluster(tmp_path, new_project, is_open, version):
    properties = {"allow.everyone.if.no.acl.found": is_open}
    with Kafka(tmp_path, properties=properties, kafka_version=version) as kafka:
        kafka.admin.create_topic("shop.orders")
        write_records(kafka, {"shop.orders": [b"one"]})
        kafka.admin.set_password("stranger", PASSWORD)
        login = scram_login(kafka, "reviewer", set() if is_open == "true" else to_preview("User:reviewer"))
        shop = {"cost_center": "CC-1", "topics": {"orders": {"adopt": True, "partitions": 1}}}
        shop |= {"applications": {"web": {"produces": ["orders"]}}}
        project = new_project(kafka).with_catalog(
            {"tenants/shop.yaml": shop, "environments/dev.yaml": catalog()["environments/dev.yaml"]}
        )
        with closing(Client("stranger", "member", "shop.orders", "legacy")) as stranger:
            worked = stranger.works(kafka)
            told = preview(project, login, "--stateless")
            apply_catalog(project)
            assert (worked, stranger.works(kafka)) == (is_open == "true", False)
    assert [each["evidence"] for each in told["in_use"]] == [
        "group legacy has 1 member at 127.0.0.1, 1 record behind"
    ] * worked
    assert ("User:stranger" in who(told["use_unknown"]), bool(told["use_unknown"])) == (worked, worked)


@long
def test_kafka_2_8_gives_evidence_too_and_a_dead_leader_leaves_its_topic_unread(tmp_path):
    with Kafka(tmp_path, brokers=3, zookeeper="2.8.2") as kafka:
        kafka.admin.create_topic("spread", partitions=3, replication_factor=3)
        kafka.admin.create_topic("frail", partitions=3, replication_factor=1)
        write_records(kafka, {"spread": [bytes([index]) for index in range(30)]})
        scram_login(kafka, "app", {Acl("User:app", "READ", kind, "*") for kind in ("TOPIC", "GROUP")}, PASSWORD)
        login = scram_login(
            kafka, "reviewer", to_preview("User:reviewer") | {Acl("User:reviewer", "DESCRIBE", "GROUP", "a")}
        )
        for group in "ab":
            assert Client("app", "batch", "spread", group).works(kafka)
        with Session(connection_to(kafka, login)) as session:
            groups = use.of_groups(session)
            assert (groups.groups["a"].offsets, groups.denied, groups.gap) == ({"spread": {0: 0}}, ["b"], None)
            kafka.stop_broker(3)
            topics = use.of_topics(session, ["spread", "frail"])
    assert (topics.topics["spread"].records, topics.topics["spread"].newest) == (30, None)
    assert list(topics.unread) == ["frail"]
