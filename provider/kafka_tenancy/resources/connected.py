"""The provider process: its one deployment, and how it reports to Pulumi."""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from pulumi.dynamic import ConfigureRequest, ResourceProvider
from pulumi.runtime.rpc import contains_unknowns

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.gc_tuning import collect_rarely
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.findings import Place
from kafka_tenancy.model.objects import ObjectKey
from kafka_tenancy.resources import engine

if TYPE_CHECKING:
    from kafka_tenancy.deployment.run import Deployment

Props = dict[str, Any]
CONFIG_NAMESPACE = "kafka-tenancy"

_lock = threading.Lock()
_deployments: "dict[Connection, Deployment | str]" = {}


def _report(line: str) -> None:
    # Pulumi shows a plugin's standard error among its diagnostics.
    print(line, file=sys.stderr, flush=True)


def _locate(connection: Connection, request: ClaimRequest, ledger: Mapping[str, Record]) -> Mapping[ObjectKey, Place]:
    from kafka_tenancy.resources.places import places_in_catalog

    return places_in_catalog(connection, request, ledger)


def _deployment_for(connection: Connection) -> "Deployment":
    # The Pulumi program imports this module too, and most programs never need a Kafka client.
    from kafka_tenancy.deployment.run import Deployment

    with _lock:
        if connection not in _deployments:
            try:
                deployment = _deployments[connection] = Deployment(connection, _report, partial(_locate, connection))
                deployment.progress.is_targeted = engine.is_targeted() and not engine.complete_targets()
            except TenancyError as error:
                # Remembered, so that a hundred resources do not each wait for a cluster that is not there.
                _deployments[connection] = str(error)
        if isinstance(outcome := _deployments[connection], str):
            raise TenancyError(outcome)
        return outcome


def is_known(props: Props) -> bool:
    return not contains_unknowns(props)


class Connected(ResourceProvider):
    """The base of our dynamic providers. It has no fields when stored, so Pulumi's state holds only its path."""

    serialize_as_secret_always = False

    def configure(self, req: ConfigureRequest) -> None:
        collect_rarely()
        fields = Connection.__struct_fields__
        self._settings = {name: value for name in fields if (value := req.config.get(f"{CONFIG_NAMESPACE}:{name}"))}

    def has_stale_settings(self, state: Props) -> bool:
        """A refresh gets the settings of the last run, such as a password that has changed since.

        Where the program follows with the current ones, a failure to connect can wait for that.
        """
        try:
            with self.deployment(state):
                return False
        except TenancyError:
            if engine.runs_program():
                return True
            raise

    @contextmanager
    def deployment(self, state: Props | None = None) -> Iterator["Deployment"]:
        """`state` pins the resource to the cluster that it was made on."""
        try:
            deployment = _deployment_for(msgspec.convert(self._settings, Connection).overridden(os.environ))
            if state:
                deployment.require_cluster(state["cluster_id"])
            yield deployment
        except TenancyError as error:
            # Pulumi prints whatever the traceback module makes of an exception.
            sys.tracebacklimit = 0
            raise TenancyError(str(error)) from None
