"""A read that meets a broker which has just stopped is sent again."""

import pytest

from kafka_tenancy.cluster import topics, topology
from kafka_tenancy.cluster.failures import TransientError
from kafka_tenancy.cluster.session import Session
from support.deployers import connection_to


@pytest.mark.parametrize("read", [topics.names, Session.racks, topology.read])
def test_a_listing_outlasts_one_failed_request(kafka, monkeypatch, read):
    with Session(connection_to(kafka)) as session:
        expected, send, failed = read(session), session.wire.send, []

        def fail_first_metadata(call, request, *rest):
            if type(request).__name__.startswith("MetadataRequest") and not failed:
                failed.append(request)
                raise TransientError("The connection was refused.")
            return send(call, request, *rest)

        monkeypatch.setattr(session.wire, "send", fail_first_metadata)
        assert read(session) == expected
        assert failed
