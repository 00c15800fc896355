"""One session on a cluster and one reading of its ledger, shared by an environment's stacks."""

from functools import cached_property, partial
from pathlib import Path

from kafka_tenancy.changes.comparison import Comparison
from kafka_tenancy.deployment.run import Deployment
from kafka_tenancy.model.claims import ClaimRequest, Record
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.objects import Kind, ObjectKey, of_kind
from kafka_tenancy.project.connection import from_folder
from kafka_tenancy.resources.places import places_in_catalog


class ClusterReading:
    """Connects at once. Use `deployment.session` in a `with`."""

    def __init__(self, folder: Path, connection: Connection) -> None:
        locate = partial(places_in_catalog, connection)
        self.deployment = Deployment(from_folder(folder, connection), lambda _note: None, locate)

    @cached_property
    def records(self) -> dict[str, Record]:
        return self.deployment.records()

    def is_recorded(self, request: ClaimRequest) -> bool:
        """Whether the ledger has this very request, with nothing left to do for it."""
        key = request.claimant.key
        if request.flaws or not (record := self.records.get(key)):
            return False
        asked = (request.claimant, request.wanted, request.elsewhere, request.let_go)
        is_same = (record.claimant, record.wanted, record.elsewhere, record.let_go) == asked
        return is_same and record.awaited <= request.wanted_elsewhere and self.deployment.is_at_rest(key)

    def drifted(self, claim: ClaimRequest | Record, *kinds: Kind) -> list[ObjectKey]:
        """The claim's objects of these kinds that a refresh would find missing or changed."""
        wanted = of_kind(claim.wanted, *kinds)
        return Comparison(wanted, wanted, self.deployment.live(claim.claimant.key, wanted)).drifted
