"""Results as Markdown."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchmark.meter import Measurement, Results


class Ratio(NamedTuple):
    name: str
    value: float
    least: float = 0
    most: float = math.inf

    @property
    def cells(self) -> list[str]:
        target = f"at least {self.least}" if self.least else f"at most {self.most}"
        return [self.name, f"{self.value:.2f}", target, "met" if self.least <= self.value <= self.most else "missed"]


def _cells(result: Measurement) -> list[str]:
    largest = sorted(result.memory.items(), key=lambda item: -item[1])[:2]
    memory = ", ".join(f"{name} {size / 1e6:,.0f}" for name, size in largest)
    counts = (result.requests, result.connections, result.most_open)
    return [f"{result.seconds:.1f}", memory, *(f"{count:,}" if count else "" for count in counts)]


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def markdown(results: Results, ratios: Iterable[Ratio], of_rounds: Sequence[Ratio] = ()) -> str:
    header = ["", "Step", "Seconds", "Peak MB", "Requests", "Connections", "Open at once"]
    measurements = _table(header, ([*key, *_cells(result)] for key, result in results.items()))
    rows = (
        [*each.cells, ", ".join(f"{one.value:.2f}" for one in of_rounds if one.name == each.name)] for each in ratios
    )
    return f"{measurements}\n\n{_table(['Ratio', 'Measured', 'Target', '', 'By round'], rows)}"
