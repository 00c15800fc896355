"""The stored format of `--activity`, and the answers that it gives."""

from datetime import timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from kafka_tenancy.activity.file import read_activity
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.acls import Binding

STORED = Path(__file__).parents[2] / "stored/activity-1/activity.json"


@pytest.mark.parametrize(
    ("binding", "verdict"),
    [
        ("allow User:web write topic shop.orders", "used"),
        ("allow User:web all topic prefixed shop. from 10.0.0.0/8", "used"),
        ("allow User:* write topic *", "used"),
        ("allow User:web write topic shop.orders from 10.0.0.2", "unused"),
        ("allow User:web read topic shop.orders", "unused"),
        # It kept trying, and was denied.
        ('allow "User:CN=hr, O=Acme" read topic shop.orders', "unknown"),
        ("allow User:batch read group batch-17", "unknown"),
        ("allow User:batch read group prefixed b", "unknown"),
        ("allow User:* read group *", "unknown"),
        ("allow User:batch read group other", "unused"),
        ("allow User:batch delete group batch-17", "unused"),
    ],
)
def test_first_format_gives_the_same_verdicts(binding, verdict):
    assert read_activity(STORED, "prod").verdict(Binding.parse(binding)) == verdict


def test_first_format_tells_of_logins_and_of_its_period():
    activity = read_activity(STORED, "prod")
    verdicts = [activity.login_verdict(f"User:{user}") for user in ("CN=hr, O=Acme", "batch", "old")]
    assert verdicts == ["used", "unknown", "unused"]
    assert activity.watched_for == timedelta(days=7)
    assert activity.coverage == "2026-03-01 00:00 to 2026-03-09 00:00 UTC, with 1 gap"


@pytest.mark.parametrize("change", [{"watched": ()}, {"denials_only": ("broker-2.log",)}])
def test_log_without_grants_shows_nobody_idle(change):
    activity = replace(read_activity(STORED, "prod"), **change)
    assert activity.verdict(Binding("User:old", "read", "topic", "a")) == "unknown"
    assert activity.login_verdict("User:old") == "unknown"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"[2026-03-01 00:00:00,000] INFO Principal = User:a", "is no activity file"),
        (STORED.read_bytes()[:-40], "is no activity file"),
        (STORED.read_bytes().replace(b':00Z"', b':00"'), "timezone"),
        (b'{"format": 2, "uses": 1}', "Upgrade kafka-tenancy"),
        (STORED.read_bytes().replace(b"prod", b"dev"), "activity of 'dev', not of 'prod'"),
    ],
)
def test_wrong_file_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(TenancyError, match=message):
        read_activity(tmp_path / "file", "prod")
