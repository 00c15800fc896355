"""Repos and their stacks on one cluster in memory, and the runs that take turns on it."""

import random
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import greenlet

from kafka_tenancy.claims.run import Run
from kafka_tenancy.errors import TenancyError
from support.claims_model import engine
from support.claims_model.catalogs import Catalog, request_of
from support.claims_model.engine import Stack, State
from support.claims_model.memory import Brokers, Killed, Log, MemoryCluster, MemoryLedger
from support.claims_model.promises import Watch


@dataclass(eq=False)
class Repo:
    project: str
    owner: str
    catalog: Catalog = field(default_factory=Catalog)
    commits: list[Catalog] = field(default_factory=list)


class Command(NamedTuple):
    stack: Stack
    verb: str = "up"
    refresh: bool = False
    adopt: bool = False
    consent: frozenset = frozenset()
    kill_at_step: int | None = None
    kill_after_ledger_write: int | None = None
    checkpoints: bool = True


class _Process:
    """One run. It gives way to the others before each call to the ledger or the cluster."""

    def __init__(self, world: "World", command: Command) -> None:
        self._world, self._command, self.stack = world, command, command.stack
        self._steps = self._writes = 0
        self.asleep, self.outcome, self.message = False, None, ""
        self.thread = greenlet.greenlet(self._main)

    @property
    def now(self) -> int:
        return self._world.now

    def happens(self, fault: str) -> bool:
        if happens := self._world.chance.random() < self._world.odds.get(fault, 0):
            self._world.counts[fault] += 1
        return happens

    def step(self) -> None:
        self.thread.parent.switch()
        self._steps += 1
        if self._steps == self._command.kill_at_step:
            raise Killed

    def wrote_ledger(self) -> None:
        self._writes += 1
        if self._writes == self._command.kill_after_ledger_write:
            raise Killed

    def _pause(self, _seconds: float) -> None:
        """A step takes far less time than a pause, so the others go on until they end or pause too."""
        self.asleep = True
        self.thread.parent.switch()
        self.asleep = False

    def _main(self) -> None:
        world, command, stack = self._world, self._command, self.stack
        cluster, before = MemoryCluster(world.brokers, self, world.watch), stack.state
        run = Run(MemoryLedger(world.log, self), cluster, lambda _: None, self._pause)
        request = world.request(command)
        world.watch.started(stack, request.wanted if command.verb == "up" else None)
        try:
            if command.verb == "destroy":
                engine.destroy(stack, run, world.chance)
            else:
                engine.up(stack, run, cluster, request, command.refresh)
        except Killed:
            self.outcome, stack.state = "killed", stack.state if command.checkpoints else before
            return
        except TenancyError as error:
            self.message = str(error)
        self.outcome = "failed" if self.message else "succeeded"
        stuck = {name for each in run.progress.stuck(request.claimant.key) for name in (each.tenant, "")}
        if command.verb == "up" and (not self.message or self.message.startswith("Everything else was applied")):
            world.watch.applied(
                stack, {item: each for item, each in request.wanted.items() if each.tenant not in stuck}
            )


class World:
    def __init__(self, seed: int, odds: dict[str, float] | None = None) -> None:
        """`odds` are of a `late` write and of a `lag` in a read."""
        self.chance, self.odds, self.now = random.Random(seed), odds or {}, 0
        self.counts, self.story = Counter(), []
        self.brokers = Brokers()
        self.watch = Watch(self.brokers)
        self.log = Log(lambda: self.watch.recorded(self.log.records))

    def edit(self, repo: Repo, catalog: Catalog) -> None:
        self.story.append(f"{repo.project} commits {catalog}")
        repo.commits.append(repo.catalog)
        repo.catalog = catalog
        self.watch.edited(repo)

    def request(self, command: Command):
        return request_of(command.stack.repo.catalog, command.stack.claimant, command.adopt, command.consent)

    def set_state(self, stack: Stack, state: State) -> None:
        stack.state = state

    def lose_ledger(self) -> None:
        self.log.records, self.log.outdated, self.log.late = {}, set(), []
        self.watch.ledger_lost()

    def land_late_writes(self, odds: float = 1) -> None:
        while self.log.late and self.chance.random() < odds:
            record = self.log.late.pop(self.chance.randrange(len(self.log.late)))
            self.story.append(f"  revision {record.revision} of {record.claimant.key} lands late")
            self.log.append(record)

    def run(self, *commands: Command) -> list[_Process]:
        """Runs them at the same time."""
        processes = [_Process(self, command) for command in commands]
        self.story += [f"{each.stack.claimant.key}: {each[1:]}" for each in commands]
        while alive := [each for each in processes if not each.thread.dead]:
            process = self.chance.choice([each for each in alive if not each.asleep] or alive)
            # In bursts, since a race needs one run to stand still while another takes several steps.
            for _ in range(self.chance.choice((1, 1, 3, 12))):
                self.now += 1
                self.land_late_writes(0.1)
                process.thread.switch()
                if process.thread.dead or process.asleep:
                    break
        for process in processes:
            self.counts[process.outcome] += 1
            self.story.append(f"  {process.stack.claimant.key} {process.outcome} {process.message!r}")
            process.stack.exports.append(process.stack.state)
        return processes
