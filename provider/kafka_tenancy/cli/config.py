"""`kafka-tenancy config`: the settings of an application or a Connect worker."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from kafka_tenancy.cli.options import Directory
from kafka_tenancy.clients.outputs import selected_text
from kafka_tenancy.clients.references import RACK
from kafka_tenancy.clients.selection import ClientLibrary, Selection, SettingsFormat
from kafka_tenancy.errors import TenancyError, UsageError
from kafka_tenancy.project.pulumi_cli import stack_outputs


def config(
    name: Annotated[str | None, Parameter(name="TENANT/NAME")] = None,
    /,
    *,
    stack: Annotated[str | None, Parameter(name=["--stack", "-s"])] = None,
    env: str | None = None,
    directory: Directory = Path(),
    client: ClientLibrary | None = None,
    format: SettingsFormat | None = None,
    connector: str | None = None,
    rack: str | None = None,
    instance: str | None = None,
    namespace: str | None = None,
    password: Annotated[bool, Parameter(negative="")] = False,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
) -> None:
    """Print the settings of an application or a Connect worker, or what gives access to its secret.

    Parameters
    ----------
    name
        An application or a Connect cluster, like team-a/checkout. For --format secrets-policy a tenant, or
        nothing for the deployer's policy.
    stack
        Read this Pulumi stack: the settings as of the last `pulumi up`, with the password. They are in its secret
        outputs `applications` and `connect`, so this needs the Pulumi CLI and the right to decrypt, but no cluster.
    env
        Read only this environment's files. The settings then refer to TENANCY_PASSWORD. iam-policy also reads the
        cluster's ledger.
    client
        The application's Kafka library. java unless set. Without this and --format, an application that has a
        framework gets that framework's own form: Spring Boot's application.yaml, Flink SQL's kafka-options.sql or
        Spark's kafka-options.json. Without this, its Secret has that file beside client.properties.
    format
        properties unless set, or json for a connector. properties is for Java or `kcat -F`, json is one flat map,
        and env is shell exports like KAFKA_CLIENT_ID, or CONNECT_GROUP_ID for a worker. strimzi is a worker's
        KafkaConnect. secret is a Kubernetes Secret like shop-checkout-kafka with an application's settings, or
        one with a worker's password. With --env, external-secret fills that Secret from the secret store, and
        secrets-policy is the store's policy. iam-policy is what its role needs on MSK, one document a line.
    connector
        Print this connector's config instead of its worker's.
    rack
        A fixed rack, instead of TENANCY_RACK where the client runs.
    instance
        The end of the transactional id. Each running copy needs its own. 0 unless set, or random in
        Spring's own form.
    namespace
        The Kubernetes namespace of a manifest.
    password
        Print only the password, as a worker needs it in TENANCY_PASSWORD: escaped for a JAAS line.
    output
        Write to this file, which only you can read.
    """
    selection = Selection(
        client=client,
        format=format,
        connector=connector,
        rack=rack,
        instance=instance,
        namespace=namespace,
        password=password,
    )
    if (stack is None) == (env is None):
        raise UsageError("Give either --stack, for settings with the password, or --env, which reads only the files.")
    if name is None and format != "secrets-policy":
        raise UsageError("Name an application or a Connect cluster, like team-a/checkout.")
    if env is not None:
        # The catalog's code takes a while to load.
        from kafka_tenancy.cli.config_from_files import config_from_files

        text = config_from_files(directory, env, name, selection)
    elif selection.is_about_store:
        raise UsageError(f"--format {format} comes from the files. Give --env instead of --stack.")
    elif format == "iam-policy":
        from kafka_tenancy.clients.iam_policies import policies_text

        text = policies_text(stack_outputs(directory, stack or ""), name or "")
    else:
        assert stack is not None
        text = selected_text(stack_outputs(directory, stack), name or "", selection, os.environ.get(RACK))
    if output:
        _write_privately(output, text)
    else:
        print(text, end="\n" if password else "")


def _write_privately(path: Path, text: str) -> None:
    try:
        path.touch(mode=0o600)
        if path.is_file():
            # It may be older, and open to others.
            path.chmod(0o600)
        path.write_bytes(text.encode())
    except OSError as error:
        raise TenancyError(f"Cannot write {path}: {error.strerror}. Choose another --output.") from None
