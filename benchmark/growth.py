"""How time and memory grow from a tenth of the size to all of it."""

from collections.abc import Iterator
from pathlib import Path

from benchmark.broker import fresh_broker
from benchmark.meter import Results, median_of
from benchmark.product import CLI, Project
from benchmark.tables import Ratio
from benchmark.workload import Workload
from kafka_tenancy.cluster import acls
from kafka_tenancy.model.acls import Binding

FOREIGN_ACLS_A_TENANT = 50
APPLY, CHECK, DRIFT, CHANGE = "first apply", "check", "drift", "change one quota"
PREVIEW, FULL_PREVIEW, UNCHANGED = "stateless preview", "one stack's full preview", "merge of no change, without cache"
CHANGE_ALL = "change every quota"
MOST_MEGABYTES = 300


def _steps(folder: Path, tenants: int, units: int) -> Results:
    with fresh_broker(folder / f"broker-{tenants}") as broker:
        foreign = [
            Binding(f"User:legacy{number // 10}", "read", "topic", f"legacy.topic{number}")
            for number in range(tenants * FOREIGN_ACLS_A_TENANT)
        ]
        with broker.session() as session:
            acls.write(session, foreign)
        project = Project(broker, folder / str(tenants), Workload(tenants, units))
        run, unit = project.shell.run, project.workload.stacks[0]
        steps = {
            APPLY: project.apply(),
            CHECK: median_of(lambda: run([CLI, "check"])),
            DRIFT: median_of(project.drift),
            PREVIEW: median_of(project.preview),
            UNCHANGED: median_of(project.merge_without_cache),
            FULL_PREVIEW: median_of(lambda: run([CLI, "preview", f"--stack={unit}"])),
            CHANGE: median_of(project.change_quota),
            CHANGE_ALL: project.change_every_quota(),
        }
    return {(f"{tenants} tenants", step): result for step, result in steps.items()}


def run(folder: Path, tenants: int, units: int) -> Results:
    return _steps(folder, tenants // 10, units) | _steps(folder, tenants, units)


def ratios(results: Results, tenants: int) -> Iterator[Ratio]:
    few, many = f"{tenants // 10} tenants", f"{tenants} tenants"
    for step in (APPLY, CHECK, DRIFT, PREVIEW, UNCHANGED, FULL_PREVIEW, CHANGE, CHANGE_ALL):
        small, large = results[few, step], results[many, step]
        yield Ratio(f"Growth of the time of {step}", large.seconds / small.seconds, most=10)
        yield Ratio(f"Growth of the memory of {step}", large.python_memory / small.python_memory, most=10)
    largest = max(result.python_memory for result in results.values())
    yield Ratio("MB in the largest process of ours", largest / 1e6, most=MOST_MEGABYTES)
