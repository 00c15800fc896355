"""The change that is being checked, and what the checks have read of the brokers. Each read is made once."""

import re
from functools import cached_property

from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster import topics
from kafka_tenancy.cluster.brokers import traits
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.brokers import BrokerTraits
from kafka_tenancy.model.objects import Kind, ObjectKey, ObjectStates, name_of, of_kind
from kafka_tenancy.model.services import service_of

_USUAL_BINDING = re.compile(r"acl \w+ User:[^ =]+ (?!two_phase_commit)[^/]*")


class PendingChange:
    def __init__(self, session: Session, held: ObjectStates, wanted: ObjectStates) -> None:
        self.session, self.held, self.wanted = session, held, wanted
        self.changing = {item: state for item, state in wanted.items() if held.get(item) != state}
        self.service = service_of(session.connection)

    @cached_property
    def traits(self) -> BrokerTraits:
        return traits(self.session)

    @cached_property
    def topic_names(self) -> set[str]:
        return topics.names(self.session)

    @cached_property
    def unusual_bindings(self) -> dict[ObjectKey, Binding]:
        """The new bindings about which brokers may differ. Sifting their text first is many times faster."""
        new = (item for item in of_kind(self.changing, Kind.ACL) if item not in self.held)
        return {item: Binding.parse(name_of(item)) for item in new if not _USUAL_BINDING.fullmatch(item)}

    def lacking(self, requests: tuple[type, ...]) -> str:
        """The names of those of the calls that the cluster does not offer."""
        missing = (request for request in requests if not self.session.wire.offers(request))
        return " or ".join(request.__name__.removesuffix("Request") for request in missing)

    def refusal(self, item: ObjectKey, message: str, whole_tenant: bool = False) -> Refusal:
        return Refusal(message, (self.wanted.get(item) or self.held[item]).tenant, item, whole_tenant)
