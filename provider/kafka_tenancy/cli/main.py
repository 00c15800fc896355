"""The entry point: the list of commands, and exit statuses.

To add a command, write a function in a new file of `cli/` and name it in `COMMANDS`. Its parameters are the flags, and
`options.py` has the shared ones. It returns the exit status, or raises `TenancyError` for 1 and `UsageError` for 2. Its
logic and text go in the feature's own package, which needs a layer in `pyproject.toml`.
"""

import io
import os
import sys
from collections.abc import Collection

from cyclopts import App, CycloptsError

from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.gc_tuning import collect_rarely, skip_last_collection

# Named, not imported, so that a command loads only what it uses.
COMMANDS = {
    "demo": ("demo:demo", "See it all work on a throw-away cluster."),
    "init": ("init:init", "Create an infra repo, ready for `pulumi up`."),
    "unit": ("unit:app", "Set up a business unit from a template."),
    "tenant": ("tenant:app", "Add a tenant, or show one fully resolved."),
    "template": ("template:app", "List the templates that units can use."),
    "check": ("check:check", "Check the catalog, with no cluster."),
    "doctor": ("doctor:doctor", "Say what a cluster and a login can and cannot do for this catalog."),
    "preview": ("preview:preview", "Say what an apply would change, in the tenants' terms."),
    "stacks": ("stacks:stacks", "List an environment's stacks, in the order in which to apply them."),
    "up": ("up:up", "Apply the stacks of an environment that need it."),
    "explain": ("explain:explain", "Say why a client is throttled, or who can use a topic."),
    "audit": ("audit:audit", "Say who can do what on whose data, and what nobody uses."),
    "quotas": ("quotas:quotas", "List, search and export the quotas of every environment."),
    "config": ("config:config", "Print the settings of an application or a Connect worker."),
    "drift": ("drift:drift", "Compare a live cluster with the catalog."),
    "throttle": ("throttle:throttle", "Hold a noisy client to a rate, at once and for a time."),
    "suspend": ("suspend:suspend", "Cut a client off, at once and for a time."),
    "resume": ("resume:resume", "End a client's throttles and suspensions."),
    "import": ("importing:import_cluster", "Write tenant files from a running cluster."),
    "activity": ("activity:activity", "Fold authorizer logs into a file of who did what."),
    "claims": ("claims:app", "List and release the claims on a cluster, and list retained topics."),
    "chargeback": ("chargeback:chargeback", "Split bills over cost centers, to the cent."),
    "network": ("network:network", "Price the traffic between zones, and rank the savings."),
    "usage": ("usage:usage", "Show measured rates against quotas, and who is in the slow lane."),
    "tune": ("tune:tune", "Propose quotas from measured use."),
    "report": ("report:report", "Write costs, use, headroom and savings on one HTML page."),
    "monitoring": ("monitoring:monitoring", "Print exporter rules, alert rules and a Grafana dashboard."),
    "sandbox": ("sandbox:app", "Run a real local Kafka cluster."),
}


def build_app(described: Collection[str] = ()) -> App:
    """A command's docstring is its help if it is in `described`. Listing the others by summary imports none."""
    app = App(name="kafka-tenancy", help="Multi-tenant Apache Kafka as code.", result_action="return_value")
    for name, (target, summary) in COMMANDS.items():
        is_described = name in described and not target.endswith(":app")
        app.command(f"kafka_tenancy.cli.{target}", name=name, help=None if is_described else summary)
    return app


def main(arguments: list[str] | None = None) -> int:
    """Run one command. It returns its exit status, or nothing for 0."""
    collect_rarely()
    skip_last_collection()
    # A thread that reads the cluster beside other work would wait 5 ms for its turn after each call to its socket.
    sys.setswitchinterval(0.0005)
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] in (["-C"], ["--directory"]):
        # As with git and make, the folder may come before the command.
        end = arguments.index("--") if "--" in arguments else len(arguments)
        arguments = [*arguments[2:end], *arguments[:2], *arguments[end:]]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        status = int(build_app(arguments[:1])(arguments, exit_on_error=False) or 0)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # Its reader has gone, as `head` does. Python would flush again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except CycloptsError:
        return 2
    except TenancyError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
