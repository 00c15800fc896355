"""`kafka-tenancy sandbox`: a local cluster that outlives the command."""

import json
import shlex
from pathlib import Path
from typing import Literal

from cyclopts import App

from kafka_tenancy.cli.options import ReportFormat

app = App(name="sandbox", help="Run a real local Kafka cluster.")

USE_IT = 'Point this shell at it with: eval "$(kafka-tenancy sandbox env)"'


@app.command
def up(*, brokers: Literal[1, 3] | None = None, kafka_version: str | None = None, prometheus: bool = False) -> None:
    """Start the cluster on free ports, and leave it running. If it runs already, start any broker that has stopped.

    Parameters
    ----------
    brokers
        One broker (the default), or three in the racks zone-a, zone-b and zone-c, with fetch from follower.
    kafka_version
        A release from 3.6.0 on. The default is KAFKA_TENANCY_KAFKA_VERSION, then the one in KAFKA_HOME, then 4.3.1.
    prometheus
        Also run a Prometheus that scrapes the brokers, for `usage` and `tune`.
    """
    from kafka_tenancy.sandbox import personal, tools
    from kafka_tenancy.sandbox.status import refuse_another_shape, summary

    with personal.locked(brokers=brokers or 1, kafka_version=kafka_version, prometheus=prometheus) as sandbox:
        tools.pulumi()  # Now, so that `env` has nothing to download.
        if sandbox.running_brokers:
            refuse_another_shape(sandbox, brokers, kafka_version, prometheus)
            sandbox.start_stopped_brokers()
            print(f"The sandbox is already running: {summary(sandbox)}.")
        else:
            sandbox.start()
            print(f"The sandbox is running: {summary(sandbox)}.")
    print(USE_IT)


@app.command
def env(*, format: ReportFormat = "text") -> None:
    """Print the shell exports that point `pulumi` and this tool at the cluster.

    They give its address, its super user `admin`, its password seed and any Prometheus, a Pulumi backend of its own
    with the passphrase `sandbox`, and the Python and the Pulumi CLI to use.
    """
    from kafka_tenancy.sandbox import personal

    variables = personal.current().environment()
    if format == "json":
        print(json.dumps(variables, indent=2))
        return
    for name, value in variables.items():
        print(f"export {name}={shlex.quote(value)}")


@app.command
def status(*, format: ReportFormat = "text") -> int:
    """Say what is running. The exit status is 1 if no broker is."""
    from kafka_tenancy.sandbox import personal
    from kafka_tenancy.sandbox.status import report, summary

    sandbox = personal.current()
    running = sandbox.running_brokers
    if format == "json":
        print(json.dumps(report(sandbox) if running else {"running": False}, indent=2))
    elif running:
        print(f"The sandbox is running: {summary(sandbox)}.")
        for broker in sorted(set(sandbox.broker_ids) - set(running)):
            print(f"Broker {broker} has stopped. `kafka-tenancy sandbox up` starts it again.")
        for worker in sandbox.workers:
            print(f"A Connect worker is at {worker.url}")
        print(f"Logs are in {sandbox.folder.logs}")
    else:
        print("The sandbox is not running.")
    return 0 if running else 1


@app.command
def connect(file: Path, /) -> None:
    """Start a Connect worker, and leave it running. It gets this shell's environment variables.

    Its REST API is on loopback, whatever the file says. It is Kafka 4.3.1's, or KAFKA_HOME's, with the FileStream
    connectors and MirrorMaker 2. For others, add `plugin.path`, and `plugin.discovery=hybrid_warn` if they have no
    service manifest.

    Parameters
    ----------
    file
        The worker's .properties file, from `kafka-tenancy config`.
    """
    from kafka_tenancy.sandbox import personal

    with personal.locked() as sandbox:
        worker = sandbox.start_connect(file)
    print(f"A Connect worker is at {worker.url}\nIts log is {worker.log}")


@app.command
def down() -> None:
    """Stop the cluster and its Connect workers, and delete its topics and Pulumi stacks. Logs stay until `up`."""
    from kafka_tenancy.sandbox import personal

    with personal.locked() as sandbox:
        was_running = sandbox.running_brokers or sandbox.workers
        sandbox.stop()
    print("The sandbox is stopped and its data deleted." if was_running else "The sandbox is not running.")
