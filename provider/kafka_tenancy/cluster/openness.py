"""Whether the brokers may let everyone use a resource that has no ACL."""

from weakref import WeakKeyDictionary

from kafka_tenancy.cluster import configs
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.services import named_or_detected_service
from kafka_tenancy.model.survey import ALLOW_EVERYONE

_answers: WeakKeyDictionary[Session, bool] = WeakKeyDictionary()


def has_open_setting(session: Session) -> bool:
    """Brokers withhold its value, and MSK the setting too. It changes only with a restart, so a session asks once."""
    if session not in _answers:
        on_msk = named_or_detected_service(session.connection).is_msk
        _answers[session] = on_msk or ALLOW_EVERYONE in configs.configured_on_any(session)
    return _answers[session]
