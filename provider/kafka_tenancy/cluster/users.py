"""SCRAM credentials on the cluster: by Kafka's own calls, or on Amazon MSK as secrets."""

import functools
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import starmap
from urllib.parse import unquote

from confluent_kafka import KafkaError
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion
from kafka.protocol.admin import AlterUserScramCredentialsRequest, DescribeUserScramCredentialsRequest

from kafka_tenancy.background import in_background
from kafka_tenancy.cluster.failures import Call, ClusterError, batches, failure, raise_any, retry_transient
from kafka_tenancy.cluster.msk_secrets import MECHANISM, USER_TAG, MskSecrets, ScramSecret, secrets_of
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.kinds.credential import credential_key
from kafka_tenancy.model.connection import Connection
from kafka_tenancy.model.phrases import some
from kafka_tenancy.model.services import service_of

Credential = tuple[str, str]
"""A user and a mechanism."""

ITERATIONS = 8192
_CHANGE = Call("change a SCRAM credential", "ALTER on the cluster")


def in_secrets(connection: Connection) -> bool:
    return service_of(connection).logins == "secrets-manager"


def read(session: Session) -> set[Credential]:
    connection = session.connection
    if not in_secrets(connection):
        return _on_brokers(session)
    # Without both keys no login is managed, and a cluster that has only IAM needs no call to AWS.
    if not (connection.aws_cluster_arn and connection.aws_kms_key):
        return set()
    found = secrets_of(connection).associated()
    return {(user, MECHANISM) for user in {each.user for each in found if each.user} | _in_unread(session, found)}


def _unread_error(found: Sequence[ScramSecret]) -> ClusterError:
    return ClusterError(
        f"Could not tell which user is in the cluster's secret {some([each.name for each in found if not each.user])}. "
        f"Tag it with {USER_TAG}=<its user>, or allow this role secretsmanager:GetSecretValue and kms:Decrypt for it."
    )


def _in_unread(session: Session, found: Sequence[ScramSecret]) -> set[str]:
    """The users in others' secrets that this role may not read, as a preview's may not. Brokers may still show them."""
    if not (unread := sum(not each.user for each in found)):
        return set()
    with suppress(ClusterError):
        rest = {user for user, _ in _on_brokers(session)} - {each.user for each in found if each.user}
        # Brokers keep a removed user for some minutes.
        rest -= {user for user, secret in secrets_of(session.connection).named_after(rest).items() if secret.is_ours}
        if len(rest) >= unread:
            return rest
    raise _unread_error(found)


def _secrets_to_change(session: Session, users: Collection[str]) -> MskSecrets:
    """An adopted user's old password would stay in force, unless its secret is known."""
    secrets = secrets_of(session.connection)
    if _in_unread(session, found := secrets.others(secrets.associated_arns())).intersection(users):
        raise _unread_error(found)
    return secrets


@retry_transient
def _on_brokers(session: Session, among: Collection[Credential] = ()) -> set[Credential]:
    """The credentials of these users, or else of all. Kafka shows that a password is there, and not which."""
    # Two traps when this call is denied: librdkafka aborts the process, and a broker never answers `users=None`.
    call = Call("list SCRAM credentials", "DESCRIBE on the cluster")
    request = DescribeUserScramCredentialsRequest(users=[(user,) for user in {user for user, _ in among}])
    results = [
        each for each in session.reads.send(call, request).results if each.error_code != KafkaError.RESOURCE_NOT_FOUND
    ]
    raise_any([failure(call, each.error_code, each.error_message, each.user) for each in results if each.error_code])
    found = {
        (each.user, ScramMechanism(info.mechanism).name.replace("_", "-"))
        for each in results
        for info in each.credential_infos
    }
    if not among and (unsure := {each for each in found if "%" in each[0]}) and session.wire.on_zookeeper:
        # Before Kafka 3.6, a full listing gives names percent-encoded, as ZooKeeper has them. Asking by name is exact.
        return found - unsure | _on_brokers(session, unsure | {(unquote(user), kind) for user, kind in unsure})
    return found


@retry_transient
def _send(session: Session, upsertions: Sequence[object] = (), deletions: Sequence[object] = ()) -> None:
    # With ZooKeeper, only the controller serves this call.
    controller = session.metadata(_CHANGE, ()).controller_id
    request = AlterUserScramCredentialsRequest(upsertions=list(upsertions), deletions=list(deletions))
    results = session.wire.send(_CHANGE, request, controller if controller >= 0 else None).results
    failed = (each for each in results if each.error_code not in (0, KafkaError.RESOURCE_NOT_FOUND))
    raise_any([failure(_CHANGE, each.error_code, each.error_message, each.user) for each in failed])


def _requests(credentials: Collection[Credential]) -> Iterator[list[Credential]]:
    """A request may change each user once, even across mechanisms."""
    by_mechanism: dict[str, list[Credential]] = defaultdict(list)
    for credential in credentials:
        by_mechanism[credential[1]].append(credential)
    for of_mechanism in by_mechanism.values():
        yield from batches(of_mechanism, 500)


def _native(mechanism: str) -> ScramMechanism:
    return ScramMechanism[mechanism.replace("-", "_")]


@functools.cache
def _salted(credential: Credential, password: str) -> tuple[object, ...]:
    user, mechanism = credential
    made = UserScramCredentialUpsertion(user, _native(mechanism), password, ITERATIONS)
    return user, int(made.mechanism), ITERATIONS, made.salt, made.salted_password


def salt_ahead(session: Session, passwords: Mapping[Credential, str]) -> None:
    """Start on the slow part of a `write` that is likely to come. Nothing is sent."""
    if not in_secrets(session.connection):
        in_background(lambda: list(starmap(_salted, sorted(passwords.items()))))


def write(session: Session, passwords: Mapping[Credential, str]) -> None:
    """kafka-python sends this, since librdkafka salts passwords more slowly, and one after the other."""
    if in_secrets(session.connection):
        by_user = {user: password for (user, _), password in passwords.items()}
        _secrets_to_change(session, by_user).write(by_user)
        return

    # Last to first, so that this and `salt_ahead` do not work on the same ones until they meet.
    for batch in _requests(sorted(passwords, reverse=True)):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            upsertions = list(pool.map(_salted, batch, map(passwords.get, batch)))
        _send(session, upsertions=upsertions)
    if passwords:
        session.reads.await_visible(lambda: starmap(credential_key, passwords.keys() - _on_brokers(session, passwords)))


def remove(session: Session, credentials: Collection[Credential]) -> None:
    if in_secrets(session.connection):
        names = {user for user, mechanism in credentials if mechanism == MECHANISM}
        _secrets_to_change(session, names).remove(names)
        return
    for batch in _requests(credentials):
        _send(session, deletions=[(user, int(_native(mechanism))) for user, mechanism in batch])
    if credentials:
        session.reads.await_visible(lambda: starmap(credential_key, _on_brokers(session, credentials) & {*credentials}))
