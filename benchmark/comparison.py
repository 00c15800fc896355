"""Every contender on a fresh broker, and the ratios between them."""

import json
import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from benchmark import admin_floor
from benchmark.broker import Broker, fresh_broker
from benchmark.jikkou import JikkouProject
from benchmark.meter import FailedError, Results, median_of
from benchmark.peer import Peer, PeerProject
from benchmark.product import Project
from benchmark.tables import Ratio
from benchmark.workload import Objects, Workload
from kafka_tenancy.model.survey import Survey

Contender = Literal["one-stack", "unit-stacks", "plain", "floors", "jikkou", "terraform"]
"""`plain` and the Pulumi floor are run for each of the two layouts that is chosen with them."""

UNIT_COUNT = 10
ONE_STACK, UNITS = "One stack", "Ten unit stacks"
PLAIN, PULUMI_FLOOR = ", plain `pulumi up`", ", Pulumi floor"
ADMIN_FLOOR, JIKKOU, TERRAFORM = "Admin floor", "Jikkou", "Terraform provider, parallelism "
APPLY, PREVIEW, CHANGE, DRIFT = "first apply", "preview", "change one quota", "drift"
FULL_PREVIEW, UNCHANGED = "`pulumi preview --refresh` of a stack", "merge of no change, without cache"


class Race:
    def __init__(self, folder: Path, tenants: int, contenders: Collection[Contender]) -> None:
        self._folder, self._workload, self._contenders = folder, Workload(tenants), contenders
        self._built: dict[str, tuple[str, Survey]] = {}
        self.results: Results = {}

    def run(self, jikkou: Path | None, terraform: Peer | None) -> None:
        layouts = {ONE_STACK: ("one-stack", 0), UNITS: ("unit-stacks", UNIT_COUNT)}
        chosen = {name: units for name, (contender, units) in layouts.items() if contender in self._contenders}
        for name, units in chosen.items():
            self._ours(name, Workload(self._workload.tenants, units))
        for name, units in (chosen or {ONE_STACK: 0}).items() if "plain" in self._contenders else ():
            self._plainly(name + PLAIN, Workload(self._workload.tenants, units))
        if "floors" in self._contenders:
            self._admin_floor()
        if jikkou and "jikkou" in self._contenders:
            with self._lane(JIKKOU) as (broker, folder):
                self._peer(JIKKOU, broker, JikkouProject(broker, folder, self._workload, jikkou))
        if terraform and "terraform" in self._contenders:
            for parallelism in terraform.parallelism:
                self._terraform(terraform, parallelism)

    @contextmanager
    def _lane(self, name: str) -> Iterator[tuple[Broker, Path]]:
        short = re.sub(r"\W+", "-", name.lower()).strip("-")
        with fresh_broker(self._folder / f"broker-{short}") as broker:
            yield broker, self._folder / short

    def _require_same(self, broker: Broker, name: str, stage: str) -> None:
        contents = broker.contents()
        first, expected = self._built.setdefault(stage, (name, contents))
        if len(contents.topics) != 10 * self._workload.tenants:
            raise RuntimeError(f"After '{stage}', the cluster of {name} has {len(contents.topics)} topics.")
        if contents != expected:
            raise RuntimeError(f"After '{stage}', the cluster of {name} differs from that of {first}.")
        if stage == CHANGE and contents == self._built[APPLY][1]:
            raise RuntimeError(f"The quota that {name} changed did not reach the cluster.")

    def _ours(self, name: str, workload: Workload) -> None:
        with self._lane(name) as (broker, folder):
            project = Project(broker, folder, workload)
            self.results[name, APPLY] = project.apply()
            self._require_same(broker, name, APPLY)
            self.results[name, PREVIEW] = median_of(project.preview)
            self.results[name, DRIFT] = median_of(project.drift)
            self.results[name, FULL_PREVIEW] = median_of(project.preview_with_pulumi)
            self.results[name, UNCHANGED] = median_of(project.merge_without_cache)
            self.results[name, CHANGE] = median_of(project.change_quota)
            self._require_same(broker, name, CHANGE)
            if "floors" in self._contenders:
                idle = Project(broker, folder / "floor", workload, "import benchmark.idle_program\n")
                for stack in workload.stacks:
                    (idle.folder / f"{stack}.json").write_text(json.dumps(project.resources(stack)))
                self.results[name + PULUMI_FLOOR, APPLY] = idle.apply_every_stack()

    def _plainly(self, name: str, workload: Workload) -> None:
        with self._lane(name) as (broker, folder):
            self.results[name, APPLY] = Project(broker, folder, workload).apply_plainly()
            self._require_same(broker, name, APPLY)

    def _admin_floor(self) -> None:
        with self._lane(ADMIN_FLOOR) as (broker, folder):
            self._workload.write(folder)
            self.results[ADMIN_FLOOR, APPLY] = admin_floor.apply(broker, Objects.of(folder))
            self._require_same(broker, ADMIN_FLOOR, APPLY)

    def _peer(self, name: str, broker: Broker, project: JikkouProject | PeerProject) -> None:
        self.results[name, APPLY] = project.apply()
        self._require_same(broker, name, APPLY)
        self.results[name, PREVIEW] = median_of(project.preview)
        self.results[name, CHANGE] = median_of(project.change_quota)
        self._require_same(broker, name, CHANGE)

    def _terraform(self, peer: Peer, parallelism: int) -> None:
        name = f"{TERRAFORM}{parallelism}"
        try:
            with self._lane(name) as (broker, folder):
                self._peer(name, broker, PeerProject(broker, folder, self._workload, peer, parallelism))
        except FailedError as error:
            reason = re.search("Error: .*", str(error))
            print(f"{name} failed: {reason[0] if reason else error}\n")


def ratios(results: Results) -> Iterator[Ratio]:
    """Those whose contenders have run."""

    def seconds(name: str, step: str) -> float:
        return results[name, step].seconds if (name, step) in results else math.nan

    applies = (each.seconds for (name, step), each in results.items() if name.startswith(TERRAFORM) and step == APPLY)
    terraform = min(applies, default=math.nan)
    for name in (ONE_STACK, UNITS):
        apply, preview, change = (seconds(name, step) for step in (APPLY, PREVIEW, CHANGE))
        floors = seconds(ADMIN_FLOOR, APPLY) + seconds(name + PULUMI_FLOOR, APPLY)
        plain = seconds(name + PLAIN, APPLY)
        rows = [
            Ratio(f"{name}: Jikkou's first apply over ours", seconds(JIKKOU, APPLY) / apply, least=2),
            Ratio(f"{name}: first apply over the two floors added", apply / floors, most=1.5),
            Ratio(f"{name}: Jikkou's diff over our preview", seconds(JIKKOU, PREVIEW) / preview, least=3),
            Ratio(f"{name}: preview over `drift`", preview / seconds(name, DRIFT), most=1.5),
            Ratio(f"{name}: Jikkou's change of one quota over ours", seconds(JIKKOU, CHANGE) / change, least=1.5),
            Ratio(f"{name}: the Terraform provider's best first apply over a plain one", terraform / plain, least=1),
        ]
        yield from (row for row in rows if not math.isnan(row.value))
