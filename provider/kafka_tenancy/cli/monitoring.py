"""`kafka-tenancy monitoring`: the exporter's rules, alert rules and the dashboard."""

from pathlib import Path
from typing import Literal

from kafka_tenancy.catalog.loader import load_catalog
from kafka_tenancy.cli.offline import offline_plan
from kafka_tenancy.cli.options import Directory
from kafka_tenancy.costs.metrics.names import Exporter
from kafka_tenancy.costs.monitoring import FILES, Part, monitoring_file
from kafka_tenancy.costs.monitoring.reservation_rules import reservation_rules
from kafka_tenancy.errors import TenancyError, UsageError


def monitoring(
    part: Literal[Part, "reservations"] | None = None,
    /,
    *,
    output: Path | None = None,
    names: Exporter = "own",
    env: str | None = None,
    directory: Directory = Path(),
) -> None:
    """Print one of the files that set up monitoring, or write them into a folder.

    Parameters
    ----------
    part
        The JMX exporter's rules, Prometheus's alert rules, their tests for promtool, or the Grafana dashboard.
        reservations is the alert for five minutes of throttling at under 90% of a reservation of --env.
        The dashboard's cost shares need `chargeback --format prometheus` to be scraped.
    env
        The environment, for reservations.
    output
        The folder to write to. A file there that differs is never replaced.
    names
        The metrics' names: those of our exporter rules, or Amazon MSK's fixed ones. Other commands find out by
        themselves.
    """
    if part == "reservations":
        if output or not env:
            raise UsageError(
                "These rules follow the catalog. Run: kafka-tenancy monitoring reservations --env NAME > FILE"
            )
        print(reservation_rules(offline_plan(load_catalog(directory), env)), end="")
        return
    parts = [each for each in FILES if each != "exporter" or names == "own"]
    if part and part not in parts:
        raise UsageError(
            "MSK's exporter takes no rules. Turn on open monitoring, and scrape port 11001 of each broker."
        )
    if not output:
        if not part:
            raise UsageError(f"Name one of {', '.join(parts)}, or pass --output FOLDER for all of them.")
        print(monitoring_file(part, names), end="")
        return
    if part and output.suffix:
        raise UsageError(f"--output names a folder. For one file, run: kafka-tenancy monitoring {part} > {output}")
    files = {output / FILES[each]: monitoring_file(each, names).encode() for each in ([part] if part else parts)}
    try:
        if edited := [str(path) for path, content in files.items() if path.exists() and path.read_bytes() != content]:
            raise TenancyError(f"This would replace {', '.join(edited)}. Move that away, or choose another folder.")
        output.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
            print(f"Wrote {path}")
    except OSError as error:
        raise TenancyError(f"Cannot write {error.filename}: {error.strerror}. Choose another folder.") from None
