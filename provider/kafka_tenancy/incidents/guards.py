"""What an override must not touch, and where it would do nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from kafka_tenancy.claims.unsupported import lacks
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.incidents.targets import Target, known_clients
from kafka_tenancy.model.acls import CLUSTER_NAME, EVERYONE
from kafka_tenancy.model.authorizer import is_allowed
from kafka_tenancy.model.connection import DEPLOYER_CLIENT_ID
from kafka_tenancy.model.objects import DEPLOYER, Kind
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.services import QUOTA_CALLBACK, STRIMZI_QUOTAS, STRIMZI_QUOTAS_ADVICE, service_of
from kafka_tenancy.model.survey import Survey
from kafka_tenancy.model.topics import LEDGER_TOPIC
from kafka_tenancy.plan.desired import Plan
from kafka_tenancy.plan.iam import iam_clients

ANONYMOUS = "ANONYMOUS"
SUPER_USERS = "super.users"


def refuse(reason: str) -> TenancyError:
    return TenancyError(f"Nothing was changed: {reason}")


@dataclass(frozen=True)
class Guards:
    """Refuses a target, by the catalog and by a survey of the cluster as it would be without overrides."""

    plan: Plan
    survey: Survey

    def broker_setting(self, key: str) -> list[str | None]:
        """The setting's value on each broker that sets it. A value that a broker withholds is None."""
        return [settings[key] for settings in self.survey.brokers.values() if key in settings]

    def require(self, kind: Kind, target: Target) -> None:
        """Raises unless objects of this kind bind the target's clients here."""
        plan, things = self.plan, "quotas" if kind is Kind.QUOTA else "ACLs"
        if lacks(service := service_of(plan.context.connection or plan.environment.cluster), kind):
            raise refuse(f"{service.title} takes no {things} over Kafka's protocol. Use its own tools.")
        if kind in self.survey.unseen:
            raise refuse(self.survey.unseen[kind])
        if kind is Kind.QUOTA and STRIMZI_QUOTAS in self.broker_setting(QUOTA_CALLBACK):
            raise refuse(STRIMZI_QUOTAS_ADVICE)
        if kind is Kind.ACL and self.survey.acls is None:
            raise refuse("`suspend` needs an authorizer, and this cluster has none. Use `throttle`.")
        with_iam = [
            each.name or each.user
            for each in target.clients
            if iam_clients(plan).has(each.principal, bool(each.declared))
        ]
        if with_iam and kind is Kind.ACL:
            raise refuse(f"ACLs do not bind MSK's IAM clients, such as {some(with_iam)}. Deny its role in IAM.")
        if with_iam and target.name:
            raise refuse(
                f"MSK's IAM clients, such as {some(with_iam)}, have a user for each session of their role. "
                "Give --client-id alone, or that session's ARN as --user."
            )

    def _is_allowed(self, user: str, operation: str, resource: str, name: str) -> bool:
        own = [each for each in self.survey.acls or () if each.principal == f"User:{user}"]
        hosts = {each.host for each in own}
        return any(is_allowed(own, f"User:{user}", operation, resource, name, host) for host in hosts)

    def _vital_roles(self, user: str) -> Iterator[str]:
        context = self.plan.context
        recorded = (record.held[DEPLOYER].value for record in context.ledger or () if DEPLOYER in record.held)
        login = context.connection
        own = login and (login.user or (None if login.uses_sasl or login.uses_tls else ANONYMOUS))
        if user in (own, self.plan.environment.cluster.user, *recorded):
            yield "is the deployer"
        if self._is_allowed(user, "cluster_action", "cluster", CLUSTER_NAME):
            yield "may act as a broker"
        alters = any(self._is_allowed(user, each, "cluster", CLUSTER_NAME) for each in ("alter", "alter_configs"))
        if alters and self._is_allowed(user, "write", "topic", LEDGER_TOPIC):
            yield "has a deployer's ACLs"

    def spare_vital(self, target: Target) -> None:
        if target.client_id == DEPLOYER_CLIENT_ID and not target.clients:
            raise refuse(f"{DEPLOYER_CLIENT_ID} is the deployer's client id. Add --user for a client that borrows it.")
        for user in target.users:
            if role := next(self._vital_roles(user), None):
                raise refuse(f"{user} {role}, and the cluster could not be run or mended without it.")

    def spare_super_users(self, target: Target, by_name_only: bool) -> None:
        """Most brokers withhold their list. A user that needs no ACL gives itself away, and may be a broker."""
        lists = self.broker_setting(SUPER_USERS)
        named = {each.strip() for text in lists for each in (text or "").split(";")}
        allowed = {each.principal for each in self.survey.acls or () if each.permission == "allow"}
        known = {each.principal for each in known_clients(self.plan)}
        for principal in sorted({each.principal for each in target.clients}):
            if principal in named:
                raise refuse(f"{principal} is a super user, and no ACL binds one. Use `throttle`.")
            has_access = principal in allowed or (EVERYONE in allowed and not by_name_only)
            if None in lists and principal not in known and not has_access:
                raise refuse(
                    f"no ACL allows {principal} anything, so it may be a super user such as a broker, and no ACL "
                    "binds one. Check the name, or use `throttle`."
                )
