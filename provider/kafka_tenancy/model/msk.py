"""Amazon MSK's names: a cluster's ARN, IAM roles, and the principals that brokers give to those."""

import re
from typing import Final, NamedTuple, Self

import msgspec

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.acls import user_of

MOST_USERS: Final = 1000
"""The SCRAM secrets of one cluster."""

_CLUSTER = re.compile(r"arn:(aws[a-z-]*):kafka:([a-z0-9-]+):(\d{12}):cluster/([\w-]{1,64})/([A-Za-z0-9-]+)", re.ASCII)
_ROLE = re.compile(r"arn:(aws[a-z-]*):iam::(\d{12}):role/(?:.+/)?([^/]+)")
_SESSION = re.compile(r"arn:(aws[a-z-]*):sts::(\d{12}):assumed-role/([^/]+)/[^/]+")
_IDENTITY = re.compile(r"arn:aws[a-z-]*:(iam|sts)::")
_LONGEST_SESSION = 64


class ClusterArn(NamedTuple):
    partition: str
    region: str
    account: str
    name: str
    uuid: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _CLUSTER.fullmatch(text)):
            raise TenancyError(
                f"aws_cluster_arn is '{text:.200}'. Give the whole ARN, like "
                "arn:aws:kafka:eu-west-1:111122223333:cluster/<name>/<uuid>."
            )
        return cls(*found.groups())

    def of(self, resource_type: str) -> str:
        """The cluster's own ARN, or the start of those of its topics, groups or transactional ids."""
        return f"arn:{self.partition}:kafka:{self.region}:{self.account}:{resource_type}/{self.name}/{self.uuid}"

    def role(self, written: str) -> str:
        """The ARN of a role that is written as one, or as a name in the cluster's account."""
        return written if written.startswith("arn:") else f"arn:{self.partition}:iam::{self.account}:role/{written}"


class IamRole(NamedTuple):
    """An IAM role without its path, which is no part of what makes it unique."""

    partition: str
    account: str
    name: str

    @classmethod
    def of(cls, user: str) -> Self | None:
        """From the ARN of a role, or of one of its sessions."""
        found = _ROLE.fullmatch(user) or _SESSION.fullmatch(user)
        return cls(*found.groups()) if found else None

    @property
    def key(self) -> str:
        """IAM takes names that differ only in case for one role."""
        return str(self).lower()

    def __str__(self) -> str:
        return f"arn:{self.partition}:iam::{self.account}:role/{self.name}"


class AssumedRole(msgspec.Struct, frozen=True, kw_only=True):
    """The role that a client assumes, under a session name that never changes."""

    arn: str
    session: str
    region: str

    @classmethod
    def of(cls, cluster: ClusterArn, role: str, client: str) -> Self:
        return cls(arn=cluster.role(role), session=client[:_LONGEST_SESSION], region=cluster.region)

    @property
    def user(self) -> str:
        """Who brokers take the client for, and so what its quota must name."""
        _, partition, _, _, account, path = self.arn.split(":")
        return f"arn:{partition}:sts::{account}:assumed-role/{path.rpartition('/')[2]}/{self.session}"


def is_iam_identity(user: str) -> bool:
    return bool(_IDENTITY.match(user))


def can_be_iam_client(user: str) -> bool:
    """Whether brokers could know an IAM client by this name: a role's session or an IAM user, but never a role."""
    return bool(_SESSION.fullmatch(user) or (is_iam_identity(user) and ":user/" in user))


class IamClients(msgspec.Struct, frozen=True, kw_only=True):
    """Tells the principals for which IAM decides, and Kafka's ACLs do not."""

    on_msk: bool = False
    tenants: bool = False
    """Whether that is how tenants' clients log in."""
    with_password: frozenset[str] = frozenset()
    """The principals of those that have a SCRAM login all the same."""

    def has(self, principal: str, is_tenants: bool) -> bool:
        if principal in self.with_password:
            return False
        return (self.tenants and is_tenants) or (self.on_msk and is_iam_identity(user_of(principal)))
