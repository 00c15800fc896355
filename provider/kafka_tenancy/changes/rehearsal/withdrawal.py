"""The access, topics and logins that a change takes away, with what the cluster shows of their use."""

from typing import NamedTuple

import msgspec

from kafka_tenancy.changes.projected import ProjectedState
from kafka_tenancy.kinds import definition_of
from kafka_tenancy.kinds.credential import split_credential
from kafka_tenancy.kinds.definition import Transition
from kafka_tenancy.kinds.setting import split_setting, topic_of
from kafka_tenancy.model.objects import Kind, ObjectKey, kind_of, name_of, names_of_kind, of_kind
from kafka_tenancy.model.use import GroupsUse, TopicsUse


class LostLogin(NamedTuple):
    loses: str
    keeps_another: bool
    """Whether a password of another mechanism goes on working."""


class Withdrawal(msgspec.Struct, frozen=True, kw_only=True):
    """What a change takes away. ACLs are text, since a cluster may hold some that `Binding` has no words for."""

    added: list[str] = []
    removed: list[str] = []
    topics: dict[str, str] = {}
    """The topics that are deleted or may lose records, each with what its users lose."""
    logins: dict[str, LostLogin] = {}
    """By principal."""
    acls: list[str] = []
    """All of the cluster's ACLs, before the change."""
    may_be_open: bool = False
    """Whether the brokers may let everyone use what has no ACL."""
    tenants: dict[str, str] = {}
    """The tenant of each principal that has a tenant or a password."""
    unlogged: dict[str, str] = {}
    """The principals whose silence in the authorizer's log says nothing, each with the reason."""
    groups_use: GroupsUse = GroupsUse()
    topics_use: TopicsUse = TopicsUse()

    @property
    def narrows(self) -> bool:
        """Whether it may take anything away on a cluster that denies by default."""
        has_denial = any(text.startswith("deny ") for text in self.added)
        return bool(self.topics or self.logins or has_denial) or any(text.startswith("allow ") for text in self.removed)


def _destructive_step(projected: ProjectedState, item: ObjectKey) -> str | None:
    step = Transition(item, projected.before.get(item), projected.after.get(item), False, False, None)
    return next((f"{e.before} to {e.after}" for e in definition_of(item).effects(step) if e.destructive), None)


def _topics(projected: ProjectedState) -> dict[str, str]:
    topics = {}
    for item in projected.changed:
        if kind_of(topic := topic_of(item)) is not Kind.TOPIC or topic not in projected.before:
            continue
        if topic not in projected.after:
            topics[name_of(topic)] = f"{topic}, which is deleted"
        elif item != topic and (step := _destructive_step(projected, item)):
            topics[name_of(topic)] = f"records of {topic}, whose {split_setting(item).key} goes from {step}"
    return topics


def _logins(projected: ProjectedState) -> dict[str, LostLogin]:
    changed = (item for item in projected.changed if kind_of(item) is Kind.CREDENTIAL)
    if not (lost := {item for item in changed if _destructive_step(projected, item)}):
        return {}
    had, has = (of_kind(side, Kind.CREDENTIAL).keys() for side in (projected.before, projected.after))
    ending, keeping, staying = ({split_credential(item).user for item in each} for each in (lost, had - lost, has))
    return {
        f"User:{user}": LostLogin("its present password" if user in staying else "its login", user in keeping)
        for user in sorted(ending)
    }


def withdrawal_of(projected: ProjectedState) -> Withdrawal:
    """The part that follows from the change itself, with no call to the cluster."""
    return Withdrawal(
        added=names_of_kind((item for item in projected.changed if item not in projected.before), Kind.ACL),
        removed=names_of_kind((item for item in projected.changed if item not in projected.after), Kind.ACL),
        topics=_topics(projected),
        logins=_logins(projected),
    )


def known_principals(projected: ProjectedState) -> dict[str, str]:
    users = {f"User:{split_credential(item).user}": "" for item in of_kind(projected.before, Kind.CREDENTIAL)}
    return users | {name_of(item): state.tenant for item, state in of_kind(projected.before, Kind.PRINCIPAL).items()}
