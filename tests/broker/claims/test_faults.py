"""Whatever interrupts a run, the next one completes it, loses no record and leaves foreign objects alone."""

import random
import time
from collections import Counter
from contextlib import contextmanager

import pytest

from support.lossy import WRITES, LossyProxy
from support.project import NO_CHECKPOINTS, kill_tree
from support.trial import Trial

long = pytest.mark.long


@contextmanager
def running_up(project, env=None):
    with project.start_up(env=env) as process:
        try:
            yield process
        finally:
            kill_tree(process)


def wait_for_first_write(process):
    assert any(":Claim catalog creating" in line for line in process.stdout), "the run ended before its claim"


@pytest.mark.parametrize(("seed", "kills"), [(3, 3), pytest.param(4, 100, marks=long)])
def test_a_killed_run_is_completed_by_the_next(kafka3, new_project, capsys, seed, kills):
    trial, chance, counts = Trial(kafka3, new_project(kafka3), seed), random.Random(seed), Counter()
    while counts["kills"] < kills:
        before, with_checkpoints = trial.actual(), counts["kills"] % 2 == 1
        with running_up(trial.project, None if with_checkpoints else NO_CHECKPOINTS) as process:
            # Most of a run is start-up, so most kills are aimed at the part that writes.
            if chance.random() < 0.1:
                time.sleep(chance.uniform(0, 2))
            else:
                wait_for_first_write(process)
                time.sleep(chance.uniform(0, 1))
            killed = process.poll() is None
        if killed:
            counts["kills"] += 1
            counts["with checkpoints"] += with_checkpoints
            counts["left the cluster half changed"] += trial.actual() not in (before, trial.expected)
            counts["left Pulumi's backend with an empty file"] += trial.project.delete_empty_attributes()
            trial.project.pulumi("cancel", "--yes")
            trial.project.up()
        trial.verify()
        if counts["kills"] % 20 == 0 or counts["kills"] == kills:
            trial.verify_logins()
            assert trial.project.preview("--refresh").changes == []
        files = trial.world.files()
        # Some edits, such as a move to a unit and back, leave Pulumi nothing to do.
        trial.world.tenants[0].quota = {"produce": 10**6 + counts.total() + chance.randrange(10**6)}
        trial.edit(5)
        assert trial.world.files() != files
    with capsys.disabled():
        print(f"\n{dict(counts)}")


@long
@pytest.mark.parametrize("victims", [["controller"], ["broker", "controller"] * 2], ids=["once", "often"])
def test_a_broker_or_the_controller_dies_in_mid_run(kafka3, new_project, capsys, victims):
    trial, chance, outcomes = Trial(kafka3, new_project(kafka3), 5), random.Random(5), Counter()
    for number, victim in enumerate(victims):
        controller = kafka3.admin.active_controller()
        others = [broker for broker in kafka3.broker_ids if broker != controller]
        with running_up(trial.project) as process:
            wait_for_first_write(process)
            time.sleep(chance.uniform(0, 0.5))
            kafka3.stop_broker(controller if victim == "controller" else chance.choice(others), kill=number < 2)
            print(process.communicate(timeout=280)[0] * bool(process.returncode))
        outcomes[f"{victim} stopped, and that run {'failed' if process.returncode else 'succeeded'}"] += 1
        kafka3.start_stopped_brokers()
        trial.project.up()
        trial.verify()
        trial.world.tenants[0].quota = {"produce": 10**6 + number}
        trial.edit(10)
    with capsys.disabled():
        print(f"\n{dict(outcomes)}")


@pytest.mark.parametrize("runs", [2, pytest.param(8, marks=long)])
def test_lost_responses_do_not_even_fail_the_run(kafka3, new_project, capsys, runs):
    trial, lost = Trial(kafka3, new_project(kafka3), 6), Counter()
    for _ in range(runs):
        seen = Counter()

        def first_and_third(write, seen=seen):
            seen[write] += 1
            return seen[write] in (1, 3)

        with LossyProxy(kafka3, first_and_third) as proxy:
            trial.project.up(env={"KAFKA_TENANCY_BOOTSTRAP_SERVERS": proxy.bootstrap_servers})
        lost.update(proxy.lost)
        trial.verify()
        trial.edit(25)
    assert lost.keys() >= (
        set(WRITES.values()) if runs > 2 else {"Produce", "CreateTopics", "CreateAcls", "DeleteAcls"}
    )
    with capsys.disabled():
        print(f"\n{lost.total()} responses lost in {runs} runs: {dict(lost)}")
