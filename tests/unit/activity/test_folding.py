"""`activity` on logs in every layout, damaged, imitated and endless."""

import gzip
import io
import json
import random
import sys
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

from kafka_tenancy.activity.file import read_activity
from kafka_tenancy.activity.folding import fold
from kafka_tenancy.activity.logs import MAX_LINE
from kafka_tenancy.activity.tally import Bounds, Tally
from kafka_tenancy.cli.main import main
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.activity import LoggedUse

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


def message(user="web", operation="WRITE", resource="Topic", name="orders", host="10.0.0.1", result="Allowed"):
    return (
        f"Principal = User:{user} is {result} operation = {operation} from host = {host} on resource = "
        f"{resource}:LITERAL:{name} for request = Produce with resourceRefCount = 1 based on rule DefaultAllow"
    )


def line(minutes=0, level=None, **check):
    level = level or ("INFO" if check.get("result") == "Denied" else "DEBUG")
    time = NOON + timedelta(minutes=minutes)
    return f"[{time:%Y-%m-%d %H:%M:%S},123] {level} {message(**check)} (kafka.authorizer.logger)\n"


def folded(*logs, **bounds):
    tally = Tally(Bounds(**bounds))
    for number, log in enumerate(logs):
        fold(tally, f"log-{number}", io.BytesIO(log if isinstance(log, bytes) else log.encode()), UTC)
    return tally.activity("prod")


def verdict(activity, binding):
    return activity.verdict(Binding.parse(f"allow {binding}"))


@pytest.mark.parametrize(
    "text",
    [
        line(),
        line().replace("\n", "\r\n"),
        line().rstrip(),
        line().replace("operation = WRITE", "Operation = Write").replace(" based on rule DefaultAllow", ""),
        f"2024-03-01T13:00:00,123+01:00 DEBUG {message()} (kafka.authorizer.logger) [data-plane-0]",
        f"2024-03-01 07:00:00 -0500 DEBUG [data-plane-0] logger:313 - {message()}",
        f"2024-03-02T00:00:00.123456789Z stdout F {line()}",
        f"<14>Mar  1 12:00:01 broker-1 kafka[7]: {line()}",
        f"kafka-1  | {line()}",
        f"2024-03-01T12:00:00Z {message()}",
        json.dumps({"log": line(), "stream": "stdout", "time": "2024-03-02T00:00:00.1Z"}),
        json.dumps({"instant": {"epochSecond": int(NOON.timestamp())}, "level": "DEBUG", "message": message()}),
        json.dumps({"timestamp": int(NOON.timestamp()) * 1000, "message": message()}),
        "pod " + json.dumps({"log": json.dumps({"@timestamp": "2024-03-01T12:00:00.1Z", "message": message()})}),
    ],
)
def test_layouts(text):
    activity = folded(text)
    assert activity.uses == (LoggedUse("User:web", "write", "topic", "orders", "10.0.0.1", True, 1, NOON, NOON),)
    assert (activity.lines, activity.unread, activity.cuts, activity.why_blind) == (1, 0, (), None)


@pytest.mark.parametrize("operation", ["DESCRIBE_CONFIGS", "DescribeConfigs"])
@pytest.mark.parametrize("name", ["CN=a b, OU=c is Allowed, O=d", "é: 日本", '{"message": "x"}', "a for request = b"])
def test_names_stay_as_they_are(name, operation):
    [use] = folded(
        line(user=name, name=name, operation=operation, resource="TransactionalId", host="0:0:0:0:0:0:0:1")
    ).uses
    assert use == LoggedUse(
        f"User:{name}", "describe_configs", "transactional_id", name, "0:0:0:0:0:0:0:1", True, 1, NOON, NOON
    )


def test_questions_about_access_are_no_use():
    probe = line(name="hardcode").replace("Count = 1", "Count = 0")
    probe += probe.replace("LITERAL:hardcode", "UNKNOWN:NONE")
    activity = folded(line(level="TRACE") + probe + line(user="other"))
    assert ([use.principal for use in activity.uses], activity.unread) == (["User:other"], 0)


@pytest.mark.parametrize("name", [message(user="idle"), f"x\n{line(user='idle')}y", f"x\n{line(user='idle').strip()}"])
def test_name_that_imitates_a_line_is_no_evidence(name):
    denied = line(user="mimic", resource="Group", name=name, result="Denied")
    activity = folded(denied + line(result="Denied"))
    assert [use.principal for use in activity.uses] == ["User:web"]
    assert not activity.grants_logged


def test_other_message_that_quotes_a_name_is_no_evidence():
    assert not folded(f"[2024-03-01 12:00:00,000] INFO Stabilized group {message()} (kafka.coordinator)").uses


@pytest.mark.parametrize("name", ["a\nb", "a for request = X with resourceRefCount = 1 b", "a" * 30_000, message()])
def test_use_of_an_unreadable_name_is_unknown(name):
    activity = folded(line(user="odd", operation="READ", resource="Group", name=name) + line())
    assert activity.verdict(Binding("User:odd", "read", "group", name)) == "unknown"
    assert verdict(activity, "User:web write topic orders") == "used"
    assert verdict(activity, "User:web read group x") == "unused"


def test_line_that_is_cut_anywhere_never_makes_its_grant_unused():
    whole, other = line(), line(user="other", name="x")
    for end in range(whole.index("User:"), len(whole)):
        for rest in ("\n", other):
            assert verdict(folded(other + whole[:end] + rest), "User:web write topic orders") != "unused", end
    for start in range(whole.index(" with ")):
        assert verdict(folded(whole[start:] + other), "User:web write topic orders") != "unused", start


def test_name_in_another_encoding_is_unknown():
    activity = folded(line(user="rené").encode("latin-1") + line().encode())
    assert activity.verdict(Binding("User:rené", "write", "topic", "orders")) == "unknown"


def test_other_lines_are_counted_and_cast_no_doubt():
    activity = folded(b"[2024-03-01 12:00:00,000] INFO Started\n\n\x00\xff\n" + line().encode())
    assert (activity.lines, activity.unread, activity.cuts) == (3, 2, ())


def test_watched_time_leaves_out_gaps_and_the_time_of_denials_alone():
    activity = folded(line(-500, result="Denied") + line(0) + line(50) + line(110), line(300) + line(310))
    assert activity.period.first == NOON - timedelta(minutes=500)
    assert activity.watched_for == timedelta(minutes=120)
    assert activity.coverage == "2024-03-01 12:00 to 2024-03-01 17:10 UTC, with 1 gap"


@pytest.mark.parametrize("quiet", ["", line(result="Denied")])
def test_one_broker_without_grants_shows_nobody_idle(quiet):
    activity = folded(line(), quiet)
    assert "log-1" in activity.why_blind
    assert verdict(activity, "User:old read topic orders") == "unknown"


def test_endless_names_of_one_client_cost_only_it_its_verdicts():
    groups = (line(user="cli", operation="READ", resource="Group", name=f"console-{n}") for n in range(50))
    denials = (line(user=f"u{n}", result="Denied") for n in range(50))
    activity = folded("".join([*denials, *groups, line()]), allowed=20, other_names=5, denied=5)
    assert (len(activity.uses), activity.denials_cut, activity.cuts[0].count) == (11, 45, 45)
    assert verdict(activity, "User:cli read group console-49") == "unknown"
    assert verdict(activity, "User:cli read group other") == "unused"
    assert verdict(activity, "User:web write topic orders") == "used"


def test_endless_hosts_become_any_host():
    activity = folded("".join(line(host=f"10.0.0.{n}") for n in range(50)), hosts=2)
    assert [(use.host, use.count) for use in activity.uses] == [("*", 48), ("10.0.0.0", 1), ("10.0.0.1", 1)]
    assert verdict(activity, "User:web write topic orders from 10.0.0.49") == "used"


@pytest.mark.parametrize("seed", range(20))
def test_no_bound_and_no_merge_makes_a_used_grant_unused(seed):
    pick = random.Random(seed)
    checks = [
        {"user": pick.choice("abcd"), "name": "".join(pick.choices("xy", k=4)), "host": f"10.0.0.{pick.randrange(4)}"}
        for _ in range(60)
    ]
    bounds = {key: pick.randint(1, 30 if key == "allowed" else 5) for key in ("allowed", "topics", "hosts", "cuts")}
    tally = Tally(Bounds(**bounds))
    for part in (checks[:30], checks[30:]):
        tally.merge(folded("".join(line(**each) for each in part), **bounds))
    activity = tally.activity("prod")
    assert sum(each.count for each in (*activity.uses, *activity.cuts)) == 60
    assert len(activity.uses) <= bounds["allowed"]
    for x in checks:
        assert verdict(activity, f"User:{x['user']} write topic {x['name']} from {x['host']}") != "unused"


def test_memory_stops_growing():
    def peak(count):
        tracemalloc.start()
        lines = (line(user=f"u{n}", name=f"{n}{'x' * 1000 * (n % 2)}").encode() for n in range(count))
        fold(Tally(Bounds(allowed=50, cuts=50)), "log", (x.replace(b"Default", b"D" * 1000) for x in lines), UTC)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(2000) < 1.5 * peak(200)


def run(*arguments):
    return main(["activity", "--env", "prod", *map(str, arguments)])


def test_files_and_a_pipe_give_one_file(tmp_path, capsys, monkeypatch):
    (plain := tmp_path / "a.log").write_text("x" * (MAX_LINE + 5) + line())
    (packed := tmp_path / "b").write_bytes(gzip.compress(line(1).encode()) + gzip.compress(line(2).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(gzip.compress(line(3).encode())))))
    assert run("--log", plain, packed, "--log", "-", "--log", plain, "--timezone", "Asia/Tokyo") == 0
    output = capsys.readouterr()
    [use] = json.loads(output.out)["uses"]
    assert (use["count"], use["first"], use["last"]) == (4, "2024-03-01T03:00:00Z", "2024-03-01T03:03:00Z")
    assert "Lines: 5, of which 1 could not be read." in output.err
    assert "Period: 2024-03-01 03:00 to 2024-03-01 03:03 UTC." in output.err
    assert "less than a week" in output.err


def test_merging_gives_what_one_run_would(tmp_path):
    logs = [line(0) + line(5, result="Denied") + "other\n", line(30) + line(200, user="b")]
    file = tmp_path / "activity.json"
    for number, text in enumerate(logs):
        (log := tmp_path / "log").write_text(text)
        assert run("--log", log, "-o", file, *["--merge", file] * number) == 0
    assert read_activity(file, "prod") == folded(*logs)


@pytest.mark.parametrize(
    ("content", "more", "status", "error"),
    [
        (None, [], 1, "Cannot read"),
        (gzip.compress(line().encode())[:-12], [], 1, "damaged gzip"),
        (b"\x28\xb5\x2f\xfd", [], 1, "packed with zstd"),
        (b"hello\n", [], 1, "None of the 1 lines"),
        (message().encode(), [], 1, "None of the 1 lines"),
        (b"", ["--timezone", "Mars"], 2, "no time zone"),
        (b"", ["--timezone", "../x"], 2, "no time zone"),
        (b"", ["--merge", "log"], 1, "no activity file"),
        (b"", ["--log", "out"], 2, "would be overwritten"),
    ],
)
def test_bad_input_leaves_the_output_alone(tmp_path, capsys, monkeypatch, content, more, status, error):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").write_text("old")
    if content is not None:
        (tmp_path / "log").write_bytes(content)
    assert run("--log", "log", "-o", "out", *more) == status
    assert error in capsys.readouterr().err
    assert (tmp_path / "out").read_text() == "old"
