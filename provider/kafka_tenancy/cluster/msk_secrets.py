"""SCRAM logins on Amazon MSK: one Secrets Manager secret for each user, associated with the cluster."""

import functools
import json
import re
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Final, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from kafka_tenancy.clients.aws import aws_client
from kafka_tenancy.cluster.failures import ClusterError, TransientError, batches, raise_any, retry_transient
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.msk import ClusterArn

T = TypeVar("T")

MECHANISM: Final = "SCRAM-SHA-512"
CLUSTER_TAG: Final = "kafka-tenancy:cluster"
"""Marks a secret as one that we wrote for this cluster."""
USER_TAG: Final = "kafka-tenancy:user"
"""On someone else's secret, it tells the user name to a role that may not read the value."""
NO_KEYS: Final = (
    "MSK keeps SCRAM logins as secrets under your own KMS key. Set aws_cluster_arn and aws_kms_key under `cluster`."
)

_BATCH = 10
_THREADS = 8
_RECOVERY_DAYS = 7
_PASSING = ("ThrottlingException", "TooManyRequestsException")


class AwsError(ClusterError):
    """AWS refused a call."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class ScramSecret(NamedTuple):
    arn: str
    name: str
    is_ours: bool
    is_deleted: bool
    """Secrets Manager keeps it for some days, and lets nobody read it."""
    user: str | None
    """None if the secret is someone else's, and this role cannot tell."""


def _each(call: Callable[[str], T], names: Iterable[str]) -> list[T]:
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(call, names))


class MskSecrets:
    """Reads by name and ARN only, since Secrets Manager's listing may be five minutes behind."""

    def __init__(self, cluster_arn: str, key: str) -> None:
        self._arn, self._key, cluster = cluster_arn, key, ClusterArn.parse(cluster_arn)
        self.prefix = f"AmazonMSK_{cluster.name}_{cluster.uuid[:8]}_"
        self._clients = {name: aws_client(name, cluster.region) for name in ("kafka", "secretsmanager", "kms")}
        self._users: dict[tuple[str, object], str | None] = {}

    @retry_transient
    def _send(self, action: str, subject: str, arguments: Mapping[str, Any]) -> Any:
        service, _, operation = action.partition(":")
        client = self._clients[service]
        try:
            return getattr(client, re.sub(r"\B([A-Z])", r"_\1", operation).lower())(**arguments)
        except client.exceptions.ClientError as error:
            code, reason = (error.response["Error"].get(key, "").rstrip(".") for key in ("Code", "Message"))
            start = f"AWS refused {action} for {subject} ({reason or code})"
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            if code in _PASSING or status >= 500:
                raise TransientError(f"{start}. Run again.") from None
            is_denied = code == "AccessDeniedException" or status in (401, 403)
            fix = "Allow it to this role, as docs/msk.md lists" if is_denied else "Correct that, then run again"
            raise AwsError(f"{start}. {fix}.", code) from None

    def _call(self, action: str, subject: str, **arguments: Any) -> Any:
        from botocore.exceptions import BotoCoreError

        try:
            return self._send(action, subject, arguments)
        except BotoCoreError as error:
            # Transient, so that no tenant is blamed for it.
            raise TransientError(
                f"Could not call {action} for {subject}: {str(error).rstrip('.')}. "
                "Check this machine's AWS credentials and network, then run again."
            ) from None

    def name_of(self, user: str) -> str:
        """`=XX` stands for each byte that a secret's name cannot have."""
        return self.prefix + quote(user, safe="@+").replace("~", "%7E").replace("%", "=")

    def _user_inside(self, arn: str) -> str | None:
        with suppress(AwsError, KeyError, TypeError, ValueError):
            text = self._call("secretsmanager:GetSecretValue", arn, SecretId=arn)["SecretString"]
            return str(json.loads(text)["username"])
        return None

    def describe(self, name_or_arn: str) -> ScramSecret | None:
        try:
            found = self._call("secretsmanager:DescribeSecret", name_or_arn, SecretId=name_or_arn)
        except AwsError as error:
            if error.code == "ResourceNotFoundException":
                return None
            raise
        arn, name, tags = found["ARN"], found["Name"], {tag["Key"]: tag["Value"] for tag in found.get("Tags", ())}
        if name_or_arn not in (arn, name):
            return None
        is_ours, is_deleted = (
            name.startswith(self.prefix) and tags.get(CLUSTER_TAG) == self._arn,
            "DeletedDate" in found,
        )
        user = unquote(name.removeprefix(self.prefix).replace("=", "%")) if is_ours else tags.get(USER_TAG)
        if not (user or is_deleted):
            if (version := (arn, found.get("LastChangedDate"))) not in self._users:
                self._users[version] = self._user_inside(arn)
            user = self._users[version]
        return ScramSecret(arn, name, is_ours, is_deleted, user)

    def named_after(self, users: Collection[str]) -> dict[str, ScramSecret]:
        """The secrets that have the names which these users' would have, whoever wrote them."""
        found = zip(users, _each(self.describe, map(self.name_of, users)), strict=True)
        return {user: secret for user, secret in found if secret}

    def associated_arns(self) -> list[str]:
        arns: list[str] = []
        page: dict[str, str] = {}
        while True:
            answer = self._call("kafka:ListScramSecrets", self._arn, ClusterArn=self._arn, MaxResults=100, **page)
            arns += answer.get("SecretArnList", ())
            if not answer.get("NextToken"):
                return arns
            page = {"NextToken": answer["NextToken"]}

    def associated(self) -> list[ScramSecret]:
        """The cluster's secrets that MSK can read."""
        return [each for each in _each(self.describe, self.associated_arns()) if each and not each.is_deleted]

    def others(self, arns: Iterable[str]) -> list[ScramSecret]:
        """The given secrets whose names are not like ours."""
        unlike_ours = (arn for arn in arns if f":secret:{self.prefix}" not in arn)
        return [each for each in _each(self.describe, unlike_ours) if each and not each.is_deleted]

    def key_problem(self) -> str | None:
        try:
            key = self._call("kms:DescribeKey", self._key, KeyId=self._key)["KeyMetadata"]
        except AwsError as error:
            return str(error)
        needs = {"KeyManager": "CUSTOMER", "KeySpec": "SYMMETRIC_DEFAULT", "KeyState": "Enabled"}
        if unfit := [f"{field} {key.get(field)}" for field, value in needs.items() if key.get(field) != value]:
            return f"aws_kms_key {self._key} has {', '.join(unfit)}. MSK needs an enabled, symmetric key of your own."
        return None

    def _change(self, action: str, arns: Iterable[str]) -> None:
        for batch in batches(arns, _BATCH):
            answer = self._call(action, self._arn, ClusterArn=self._arn, SecretArnList=batch)
            # After a lost response, the repeated call may fail for what the first one did.
            if failed := answer.get("UnprocessedScramSecrets"):
                now, is_adding = self.associated_arns(), action == "kafka:BatchAssociateScramSecret"
                raise_any(
                    [
                        ClusterError(
                            f"MSK refused {action} for {each.get('SecretArn')} ({each.get('ErrorMessage')}). "
                            "Correct that, then run again."
                        )
                        for each in failed
                        if (each.get("SecretArn") in now) != is_adding
                    ]
                )

    def _associate(self, arns: Iterable[str]) -> None:
        self._change("kafka:BatchAssociateScramSecret", arns)

    def _disassociate(self, arns: Iterable[str]) -> None:
        self._change("kafka:BatchDisassociateScramSecret", arns)

    def _store(self, user: str, password: str, secret: ScramSecret | None) -> str:
        name = self.name_of(user)
        value = {
            "SecretString": json.dumps({"username": user, "password": password}),
            "KmsKeyId": self._key,
            "ClientRequestToken": str(uuid.uuid4()),
        }
        if not secret:
            tags = [{"Key": CLUSTER_TAG, "Value": self._arn}]
            return str(self._call("secretsmanager:CreateSecret", name, Name=name, Tags=tags, **value)["ARN"])
        if secret.is_deleted:
            self._call("secretsmanager:RestoreSecret", name, SecretId=secret.arn)
        self._call("secretsmanager:UpdateSecret", name, SecretId=secret.arn, **value)
        return secret.arn

    def write(self, passwords: Mapping[str, str]) -> None:
        """An adopted user's old secret is taken off the cluster, and is otherwise left as it is."""
        existing = self.named_after(passwords)
        raise_any([ClusterError(name_taken(each)) for each in existing.values() if not each.is_ours])
        stored = _each(lambda user: self._store(user, passwords[user], existing.get(user)), passwords)
        arns, before = dict(zip(passwords, stored, strict=True)), self.associated_arns()
        replaced = [each for each in self.others(before) if each.user in passwords]
        # First, since taking a secret off may take its user's credential off the brokers.
        self._disassociate(each.arn for each in replaced)
        try:
            self._associate(arn for arn in stored if arn not in before)
        except ClusterError:
            now = self.associated_arns()
            self._associate(each.arn for each in replaced if arns[each.user or ""] not in now)
            raise

    def remove(self, users: Collection[str]) -> None:
        arns, named = self.associated_arns(), self.named_after(users)
        own = [secret for user, secret in named.items() if secret.user == user]
        adopted = [each for each in self.others(arns) if each.user in users]
        self._disassociate(each.arn for each in (*own, *adopted) if each.arn in arns)
        _each(
            lambda arn: self._call(
                "secretsmanager:DeleteSecret", arn, SecretId=arn, RecoveryWindowInDays=_RECOVERY_DAYS
            ),
            [each.arn for each in own if each.is_ours and not each.is_deleted],
        )


def name_taken(secret: ScramSecret) -> str:
    return f"The secret {secret.name} was not written by kafka-tenancy for this cluster, and is left alone. Delete it."


_opened = functools.cache(MskSecrets)


def secrets_of(connection: Connection) -> MskSecrets:
    if not (connection.aws_cluster_arn and connection.aws_kms_key):
        raise ClusterError(NO_KEYS)
    return _opened(connection.aws_cluster_arn, connection.aws_kms_key)
