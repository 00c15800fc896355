"""A Pulumi project, run as the workflows of `init` run it."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from benchmark.broker import Broker
from benchmark.meter import Measurement, Shell
from benchmark.workload import ENVIRONMENT, Workload, changed_rates
from kafka_tenancy.gc_tuning import go_collects_rarely
from kafka_tenancy.scaffold.files import scaffold_files

NO_CHECKPOINTS = {"PULUMI_SKIP_CHECKPOINTS": "true", "PULUMI_EXPERIMENTAL": "true"}
CLI = str(Path(sys.executable).with_name("kafka-tenancy"))
_CACHE = ".stacks-cache.json"
_PROGRAM = "import kafka_tenancy\n\nkafka_tenancy.deploy_catalog()\n"


def _pulumi(stack: str, arguments: str) -> list[str]:
    return ["pulumi", *arguments.split(), f"--stack={stack}", "--non-interactive"]


class Project:
    def __init__(self, broker: Broker, folder: Path, workload: Workload, program: str = _PROGRAM) -> None:
        self.workload, self.folder = workload, folder
        self._rates = changed_rates()
        workload.write(folder)
        (folder / "Pulumi.yaml").write_text(f"name: benchmark-{folder.name}\nruntime: python\n")
        (folder / "__main__.py").write_text(program)
        own = {"PULUMI_HOME": str(folder / ".pulumi"), "PYTHONPATH": str(Path(__file__).parents[1])}
        variables = broker.sandbox.environment() | own
        variables["PATH"] = os.pathsep.join([variables["PATH"], str(Path(CLI).parent)])
        self.shell = Shell(broker, folder, variables)
        for stack in workload.stacks:
            self._output(_pulumi(stack, "stack init"))

    def _output(self, command: list[str]) -> bytes:
        return subprocess.check_output(command, cwd=self.folder, env=self.shell.variables)

    def resources(self, stack: str) -> list[dict[str, Any]]:
        state = json.loads(self._output(_pulumi(stack, "stack export --show-secrets")))
        return list(state["deployment"]["resources"])

    def _run_step(self, workflow: str, name: str) -> Measurement:
        """The very script of a workflow's step. Its secrets are the sandbox's."""
        jobs = yaml.safe_load(scaffold_files("benchmark", "benchmark", None)[f".github/workflows/{workflow}"])["jobs"]
        [step] = [step for job in jobs.values() for step in job["steps"] if step.get("name") == name]
        constants = {key: value for key, value in step["env"].items() if not value.startswith("${{")}
        return self.shell.run(["bash", "-e", "-c", step["run"]], variables=constants | {"ENVIRONMENT": ENVIRONMENT})

    def apply(self) -> Measurement:
        return self._run_step("deploy.yml", "Up")

    def apply_every_stack(self) -> Measurement:
        """With the engine set as the workflow and `up` set it, so that its floor is no easier."""
        commands = (_pulumi(stack, "up --refresh --skip-preview --yes") for stack in self.workload.stacks)
        return self.shell.run(*commands, variables=NO_CHECKPOINTS | go_collects_rarely())

    def apply_plainly(self) -> Measurement:
        return self.shell.run(*(_pulumi(stack, "up --yes") for stack in self.workload.stacks))

    def preview(self) -> Measurement:
        result = self._run_step("pull-request.yml", "Preview")
        previews = json.loads((self.folder / f"previews/{ENVIRONMENT}.json").read_bytes())["previews"]
        if {each["stack"]: each["status"] for each in previews} != dict.fromkeys(self.workload.stacks, "no-changes"):
            raise RuntimeError(f"The preview of {self.folder.name} does not find every stack unchanged.")
        return result

    def preview_with_pulumi(self) -> Measurement:
        """Of the first stack."""
        return self.shell.run(_pulumi(self.workload.stacks[0], "preview --refresh --expect-no-changes"))

    def merge_without_cache(self) -> Measurement:
        """The workflow when nothing has changed, and it must read every stack's state to know that."""
        (self.folder / _CACHE).unlink(missing_ok=True)
        return self.apply()

    def change_quota(self) -> Measurement:
        """After `merge_without_cache`."""
        self.workload.write_tenant(self.folder, 0, megabytes=next(self._rates))
        # The merge before would have applied some other stack, whose new state is not in the cache yet.
        cache = json.loads((self.folder / _CACHE).read_bytes())
        for stack in self.workload.stacks[1:2]:
            del cache["verified_states"][stack]
        (self.folder / _CACHE).write_text(json.dumps(cache))
        return self.apply()

    def change_every_quota(self) -> Measurement:
        for number in range(self.workload.tenants):
            self.workload.write_tenant(self.folder, number, megabytes=5)
        return self.apply()

    def drift(self) -> Measurement:
        return self.shell.run([CLI, "drift", f"--env={ENVIRONMENT}"])
