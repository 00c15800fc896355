"""A real client floods a real broker, and the on-call stops it. With `-s`, it prints the figures of the docs."""

import os
import threading
import time
from contextlib import contextmanager

import pytest
from confluent_kafka import KafkaError, KafkaException, Producer

from kafka_tenancy.sandbox.traffic import PRODUCER_SETTINGS, RECORD_BYTES, SETTINGS, WINDOW_SECONDS
from support.commands import apply_catalog
from support.incidents import HR, SHOP, WHY, files, password, tenant
from support.waiting import eventually

pytestmark = pytest.mark.long
MB = 10**6


class Sender(threading.Thread):
    """Sends as fast as it may, or at `pace` bytes a second, and notes when each record was acknowledged."""

    def __init__(self, settings, topic, pace=None):
        super().__init__()
        self.producer, self.topic, self.pace = Producer(settings | SETTINGS | PRODUCER_SETTINGS), topic, pace
        self.acknowledged, self.stopped = [], threading.Event()

    def run(self):
        record = os.urandom(RECORD_BYTES)
        while not self.stopped.wait(RECORD_BYTES / self.pace if self.pace else 0):
            try:
                self.producer.produce(self.topic, record, on_delivery=self._note)
                self.producer.poll(0)
            except BufferError:
                self.producer.poll(0.05)
            except KafkaException as error:
                # A suspended client refuses its own records once it has heard of the denial.
                if error.args[0].code() != KafkaError.TOPIC_AUTHORIZATION_FAILED:
                    raise
                self.producer.poll(0.05)

    def _note(self, error, _):
        if not error:
            self.acknowledged.append(time.monotonic())

    def rate(self, start, seconds):
        return sum(start <= each < start + seconds for each in self.acknowledged) * RECORD_BYTES / seconds


@contextmanager
def sending(kafka, project, name, pace=None):
    user = f"{name}.web"
    sender = Sender(
        kafka.client_settings(user, password(project, user)) | {"client.id": "CC-1"}, f"{name}.orders", pace
    )
    sender.start()
    try:
        yield sender
    finally:
        sender.stopped.set()
        sender.join()
        # Left open, it would go on asking for its topic, and later tests would find it among their denials.
        sender.producer.purge()
        sender.producer.close()


def rates(*senders, after=0, windows=1):
    """Over whole windows of the broker's, since a greedy client moves in bursts a window apart."""
    start, seconds = time.monotonic() + after, windows * WINDOW_SECONDS
    time.sleep(after + seconds)
    return [round(each.rate(start, seconds) / MB, 2) for each in senders]


def timed(project, command, *arguments, until):
    """Seconds from the start of the command until the broker has changed."""
    start = time.monotonic()
    thread = threading.Thread(target=project.cli, args=(command, "shop/web", "--env", "dev", *arguments))
    thread.start()
    while not until() and time.monotonic() < start + 30:
        time.sleep(0.1)
    seconds = round(time.monotonic() - start, 1)
    thread.join()
    return seconds


def test_a_flood_falls_its_neighbour_recovers_a_merge_changes_neither_and_resume_brings_it_back(kafka, new_project):
    # One cost center, and so one bucket of 4 MB/s, which the flood empties.
    pooled = {SHOP: tenant("CC-1", "2 MB/s"), HR: tenant("CC-1", "2 MB/s")}
    project = new_project(kafka).with_catalog(files() | pooled)
    project.up()
    with sending(kafka, project, "shop") as flood, sending(kafka, project, "hr", 1.5 * MB) as neighbour:
        before = rates(flood, neighbour, after=WINDOW_SECONDS)
        quotas = kafka.admin.quotas()
        seconds = timed(project, "throttle", "--produce", "300kB/s", *WHY, until=lambda: kafka.admin.quotas() != quotas)
        throttled = rates(flood, neighbour, after=WINDOW_SECONDS + 4)
        project.edit(SHOP, "produce: 2 MB/s", "produce: 3 MB/s")
        project.up("--refresh")
        merged = rates(flood, neighbour)
        project.cli("resume", "shop/web", "--env", "dev")
        resumed = rates(flood, neighbour, after=4)
    print(f"\n{before=} {throttled=} {merged=} {resumed=} {seconds=}")
    for flooding, beside in (throttled, merged):
        assert flooding < 0.5
        assert beside > max(1.2, 1.2 * before[1])
    assert min(before[0], resumed[0]) > 2


def test_a_steep_throttle_on_a_busy_bucket_takes_seconds_and_does_not_stall_the_client(kafka, new_project):
    project = new_project(kafka).with_catalog(files("user") | {SHOP: tenant("CC-1", "500 MB/s")})
    apply_catalog(project)
    with sending(kafka, project, "shop", 20 * MB) as flood:
        eventually(lambda: flood.rate(time.monotonic() - 5, 5) > 5 * MB)
        before = round(flood.rate(time.monotonic() - 5, 5) / MB, 1)

        def now():
            return flood.rate(time.monotonic() - 1, 1) / MB

        falls = timed(project, "throttle", "--produce", "300kB/s", *WHY, until=lambda: now() < 1)
        # One window can fall between two bursts. A stall would last minutes.
        [throttled] = rates(flood, windows=3)
        returns = timed(project, "resume", until=lambda: now() > 5)
        stops = timed(project, "suspend", *WHY, until=lambda: not now())
    print(f"\n{before=} {throttled=} {falls=} {returns=} {stops=}")
    assert 0.1 < throttled < 0.6
    assert max(falls, returns, stops) < 20
