"""What a reading of the ledger costs. The broker tests have what it finds."""

import msgspec

from kafka_tenancy.cli.incident import terms_of
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.incidents.targets import Target
from kafka_tenancy.model.claims import FORMAT, Claimant, Record
from kafka_tenancy.model.overrides import Deferred


def test_overrides_are_read_as_of_one_moment(monkeypatch):
    override = terms_of("2h", "Why", "me").draft("throttle", Target(client_id="CC-1"), {"produce": 1})
    record = Record(format=FORMAT, claimant=Claimant(owner="one", project="infra", stack="prod"))
    deferred, item = Deferred(format=FORMAT, value="5"), "quota client-id CC-1 producer_byte_rate"
    log = {f"override/{override.key}": override, f"deferred/{item}": deferred, "claim/one/prod": record}
    ledger, reads = Ledger(session=None), []

    def catch_up():
        reads.append(None)
        for key, entry in log.items():
            ledger._fold(key, msgspec.json.encode(entry))

    monkeypatch.setattr(ledger, "_catch_up", catch_up)
    found = ledger.overrides()
    assert (found.in_force, found.deferred, found.records) == ([override], {item: deferred}, {"one/prod": record})
    assert len(reads) == 1
