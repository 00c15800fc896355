"""What Amazon MSK would refuse of a change of logins, and the ACLs that would shut its deployer out. It only reads."""

from collections.abc import Iterator

from kafka_tenancy.claims import lockout
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster import acls, configs, users
from kafka_tenancy.cluster.msk_secrets import NO_KEYS, name_taken, secrets_of
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.kinds.acl import bindings_in
from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.model.msk import MOST_USERS
from kafka_tenancy.model.objects import Kind, ObjectStates, of_kind
from kafka_tenancy.model.services import service_of
from kafka_tenancy.model.survey import ALLOW_EVERYONE

_LONGEST_NAME = 512


def login_refusals(session: Session, held: ObjectStates, wanted: ObjectStates) -> Iterator[Refusal]:
    connection = session.connection
    if not users.in_secrets(connection):
        return
    if not (connection.aws_cluster_arn and connection.aws_kms_key):
        yield Refusal(NO_KEYS)
        return
    secrets = secrets_of(connection)
    items = {split_credential(item).user: item for item, state in wanted.items() if held.get(item) != state}
    problems = {
        user: f"The name of the secret of {user:.60} would pass {_LONGEST_NAME} characters. Shorten the user's."
        for user in items
        if len(secrets.name_of(user)) > _LONGEST_NAME
    }
    named = secrets.named_after(items.keys() - problems.keys())
    problems |= {user: name_taken(secret) for user, secret in named.items() if not secret.is_ours}
    # It stops only these logins, since a revocation needs no key.
    if items and (problem := secrets.key_problem()):
        problems |= dict.fromkeys(items, problem)
    # Removals come last in a run, so they make no room in it.
    new = items.keys() - {user for user, _ in users.read(session)} if items else set()
    if new and (count := len(secrets.associated_arns())) + len(new) > MOST_USERS:
        message = (
            f"The cluster has {count:,} SCRAM secrets, this adds {len(new):,}, and MSK takes {MOST_USERS:,}. "
            "Remove some in an earlier change, or use IAM or TLS."
        )
        problems |= dict.fromkeys(new, message)
    for user, message in sorted(problems.items()):
        yield Refusal(message, wanted[items[user]].tenant, items[user])


def binding_refusals(session: Session, held: ObjectStates, wanted: ObjectStates) -> Iterator[Refusal]:
    """Elsewhere this is a warning, since the deployer may be a super user. On MSK only brokers are."""
    user, added = session.connection.user, bindings_in(wanted.keys() - held.keys())
    if not (user and added and service_of(session.connection).is_msk):
        return
    if ALLOW_EVERYONE in configs.configured_on_any(session):
        topics = {each.name for each in added if each.resource == "topic"}
        yield from map(Refusal, lockout.closed_to_deployer(added, acls.read(session), topics, user, on_msk=True))


def warnings(session: Session, held: ObjectStates, wanted: ObjectStates) -> Iterator[str]:
    if users.in_secrets(session.connection) and of_kind(held, Kind.CREDENTIAL) != of_kind(wanted, Kind.CREDENTIAL):
        yield "MSK takes up to 10 minutes to bring a new, changed or removed login to the brokers."
