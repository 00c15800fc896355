import logging

from kafka_tenancy.cluster.connection.diagnosis import Diagnosis
from kafka_tenancy.model.connection import Connection

REFUSED_HANDSHAKE = (
    "FAIL [kafka-tenancy#producer-1] [thrd:sasl_ssl://127.0.0.1:9093/1]: sasl_ssl://127.0.0.1:9093/1: SASL OAUTHBEARER "
    "mechanism handshake failed: Broker: Request not valid in current SASL state: broker's supported mechanisms: "
)


def test_a_listener_that_has_taken_the_login_is_not_said_to_take_none():
    diagnosis = Diagnosis(Connection(security_protocol="SASL_SSL", sasl_mechanism="OAUTHBEARER"))
    diagnosis.handle(record := logging.makeLogRecord({"msg": REFUSED_HANDSHAKE}))
    assert "takes no SASL login" in diagnosis.refusal()

    diagnosis.connected()
    diagnosis.handle(record)

    assert diagnosis.refusal() is None
