"""`make benchmark` and `make benchmark-scale`. docs/performance.md has the method."""

import os
import tempfile
from pathlib import Path
from typing import Literal, get_args

from cyclopts import App

from benchmark import comparison, growth
from benchmark.comparison import Contender
from benchmark.meter import medians
from benchmark.peer import Peer
from benchmark.tables import markdown
from kafka_tenancy.sandbox.processes import terminable
from kafka_tenancy.sandbox.tools import PULUMI_VARIABLE

app = App(name="python -m benchmark")


@app.command
def compare(
    *,
    jikkou: Path | None = None,
    peer: Path | None = None,
    tofu: str = "tofu",
    pulumi: Path | None = None,
    only: tuple[Contender, ...] = (),
    tenants: int = 200,
    parallelism: tuple[int, ...] = (10, 50, 200),
    rounds: Literal[1, 3, 5] = 3,
) -> None:
    """Build the same objects with this product, with its peers and with two floors, each on a fresh broker.

    Parameters
    ----------
    jikkou
        Jikkou's program or start script.
    peer
        The binary of Mongey/terraform-provider-kafka.
    tofu
        The OpenTofu program.
    pulumi
        The Pulumi CLI, if not the sandbox's.
    only
        A contender to run. Repeat it for more. By default all, and of the peers those that are given.
    parallelism
        A setting of OpenTofu's to try. Repeat it for more.
    rounds
        How often the contenders take turns, since a machine's speed drifts. `plain` and `terraform` run only once.
    """
    for contender, path, option in (("jikkou", jikkou, "--jikkou"), ("terraform", peer, "--peer")):
        if (path or contender in only) and not (path and path.is_file()):
            raise SystemExit(f"error: there is no program for {contender}. Give its path with {option}.")
    if tenants < comparison.UNIT_COUNT:
        raise SystemExit(f"error: --tenants must be at least {comparison.UNIT_COUNT}, one for each unit.")
    _choose(pulumi)
    terraform = Peer(peer.resolve(), tofu, parallelism) if peer else None
    contenders, by_round = set(only or get_args(Contender)), []
    with terminable(), tempfile.TemporaryDirectory() as folder:
        for number in range(rounds):
            race = comparison.Race(Path(folder, str(number)), tenants, contenders)
            race.run(jikkou and jikkou.resolve(), terraform)
            by_round.append(race.results)
            contenders -= {"plain", "terraform"}
    results = medians(by_round)
    print(markdown(results, comparison.ratios(results), [each for one in by_round for each in comparison.ratios(one)]))


def _choose(pulumi: Path | None) -> None:
    if pulumi:
        os.environ[PULUMI_VARIABLE] = str(pulumi)


@app.command
def scale(*, tenants: int = 1000, units: int = 10, pulumi: Path | None = None) -> None:
    """Time the commands beside 50 foreign ACLs a tenant, and on a tenth of that. With --units 0 there is one stack."""
    _choose(pulumi)
    with terminable(), tempfile.TemporaryDirectory() as folder:
        results = growth.run(Path(folder), tenants, units)
    print(markdown(results, growth.ratios(results, tenants)))


app()
