"""Schedules of the claim model, played on real Pulumi and Kafka beside it. After each run the two must agree.

These have no late writes, stale reads or rejections, and run one stack at a time.
"""

import json
import shutil
from contextlib import suppress

import pytest
from msgspec.structs import replace

from kafka_tenancy.claims.specs import TenantSpec
from kafka_tenancy.model.objects import Kind, names_of_kind, of_kind
from kafka_tenancy.plan.desired import states_of
from support.claims_model.schedules import Schedule
from support.claims_model.world import World
from support.lossy import LossyProxy
from support.project import NO_CHECKPOINTS, kill_tree

LEDGER = "_kafka_tenancy"


class MirroredWorld(World):
    def __init__(self, seed, kafka, new_project):
        super().__init__(seed)
        self._kafka, self._new_project, self._projects, self._exports = kafka, new_project, {}, {}

    def _project(self, repo):
        if repo not in self._projects:
            self._projects[repo] = self._new_project(self._kafka, repo.project).with_catalog({})
        return self._projects[repo]

    def _write_files(self, command):
        repo, project = command.stack.repo, self._project(command.stack.repo)
        config = {"kafka-tenancy:owner": repo.owner}
        project.write("Pulumi.yaml", {"name": repo.project, "runtime": "python", "config": config})
        lane = {"slow_lane": {"produce": "1 MB/s"}} if repo.catalog.slow_lane else {}
        platform = {"platform": "adopt"} if command.adopt else {}
        project.write("environments/prod.yaml", {"cluster": {"brokers": 1}} | lane | platform)
        shutil.rmtree(project.folder / "tenants", ignore_errors=True)
        for tenant in repo.catalog.tenants:
            project.write(f"tenants/{tenant.unit}/{tenant.name}.yaml", tenant.file() | {"adopt": command.adopt})
        # A real stack refuses to deploy a unit without tenants, so each has one that puts nothing on the cluster.
        for unit in "ab":
            project.write(f"tenants/{unit}/idle-{repo.project}-{unit}.yaml", {"cost_center": "CC-idle"})
        return project

    def request(self, command):
        request, part = super().request(command), command.stack.name.partition(".")[2]
        idle = [f"idle-{command.stack.repo.project}-{unit}" for unit in part or "ab"]
        return replace(
            request, wanted=request.wanted | states_of(TenantSpec(tenant=name, cost_center="CC-idle") for name in idle)
        )

    def lose_ledger(self):
        super().lose_ledger()
        if LEDGER in self._kafka.admin.topics():
            self._kafka.admin.delete_topics(LEDGER)

    def set_state(self, stack, state):
        super().set_state(stack, state)
        project = self._project(stack.repo)
        if exports := self._exports.get(stack):
            empty = exports[-1] | {"deployment": exports[-1]["deployment"] | {"resources": []}}
            wanted = next((real for model, real in zip(stack.exports, exports, strict=True) if model is state), empty)
            project.pulumi(
                "stack", "import", "--file", str(project.write("state.json", json.dumps(wanted))), stack=stack.name
            )

    def _really(self, project, command):
        consent = ",".join([project.environment["KAFKA_TENANCY_CONSENT"], *command.consent])
        env, writes, process = {"KAFKA_TENANCY_CONSENT": consent, **NO_CHECKPOINTS}, [], None

        def kills(write):
            writes.extend([write] * (write == "Produce"))
            if is_time := len(writes) == command.kill_after_ledger_write:
                kill_tree(process)
            return is_time

        with LossyProxy(self._kafka, kills) as proxy:
            env["KAFKA_TENANCY_BOOTSTRAP_SERVERS"] = proxy.bootstrap_servers
            flags = ["--refresh"] * (command.refresh and command.verb == "up")
            with project.start_up(*flags, stack=command.stack.name, env=env, verb=command.verb) as process:
                output = process.communicate(timeout=280)[0]
        if proxy.lost:
            with suppress(AssertionError):
                project.pulumi("cancel", "--yes", stack=command.stack.name)
        return "killed" if proxy.lost else "failed" if process.returncode else "succeeded", output

    def run(self, command):
        project = self._write_files(command)
        outcome, output = self._really(project, command)
        export = project.state(stack=command.stack.name)
        # A first run that was killed leaves no deployment.
        self._exports.setdefault(command.stack, []).append(export | {"deployment": export["deployment"] or {}})
        [modelled] = super().run(command)
        story = "\n".join([*self.story, output])
        assert outcome == modelled.outcome, story
        assert self._real_objects() == self._modelled_objects(), story
        return [modelled]

    def _real_objects(self):
        cluster = self._kafka.admin.snapshot()
        return (
            sorted(cluster.topics.keys() - {LEDGER}),
            sorted(f"allow {each.principal} {each.operation.lower()} topic {each.name}" for each in cluster.acls),
            sorted(f"{user} SCRAM-SHA-512" for user in cluster.users),
            sorted(limits["producer_byte_rate"] for limits in cluster.quotas.values()),
        )

    def _modelled_objects(self):
        objects = self.brokers.objects
        named = (sorted(names_of_kind(objects, kind)) for kind in (Kind.TOPIC, Kind.ACL, Kind.CREDENTIAL))
        return (*named, sorted(float(state.value) for state in of_kind(objects, Kind.QUOTA).values()))


@pytest.mark.long
@pytest.mark.parametrize("seed", [7, 12, 14, 28, 45, 50])
def test_real_runs_end_as_the_modelled_ones_do(kafka, new_project, capsys, seed):
    schedule = Schedule(seed, replayable=True, world=lambda seed: MirroredWorld(seed, kafka, new_project))

    counts = schedule.play()

    assert counts["succeeded"] >= 3
    with capsys.disabled():
        print(f"\n{dict(counts)}")
