"""Evidence from groups and offsets. Kafka names no member's principal, so that follows from the ACLs.

It is the one whose ACLs allow the group and the topic, and name the group most closely. A tie is unknown.
"""

from collections import defaultdict
from collections.abc import Iterator

from kafka_tenancy.changes.rehearsal.losses import AccessCheck, Loss, Losses, one_topic
from kafka_tenancy.model.acls import EVERYONE
from kafka_tenancy.model.dates import moment_text
from kafka_tenancy.model.phrases import counted, some
from kafka_tenancy.model.use import GroupUse

_NO_GROUP = "no group shows it, but a reader that assigns itself partitions needs none"


class ClusterEvidence:
    def __init__(self, losses: Losses) -> None:
        self._losses = losses
        self._groups, self._topics = losses.withdrawal.groups_use, losses.withdrawal.topics_use
        self.seen: dict[Loss, set[str]] = defaultdict(set)
        """What shows each loss to be in use. It is always a read."""
        self.shared: dict[Loss, set[str]] = defaultdict(set)
        """The groups in use that may be the loser's, or another's."""
        for name, group in self._groups.groups.items():
            for topic, host, principals in self._readers(name, group):
                for principal in principals:
                    checks = [AccessCheck(principal, "read", "group", name, host)]
                    checks += [AccessCheck(principal, "read", "topic", topic, host)] if topic else []
                    for loss in set().union(*map(losses.hitting, checks)):
                        # Offsets do not tell from which host they were committed.
                        if principals[1:] or (host == "*" and loss.scope and loss.scope.host != "*"):
                            self.shared[loss].add(name)
                        else:
                            self.seen[loss].add(self._told(name, group, one_topic(loss)))

    def _closeness(self, principal: str, group: str) -> int:
        """A grant of the very group says more than one of a prefix, and that more than one of every group."""
        own = (each for each in self._losses.before.covering(principal, "group", group) if each.principal != EVERYONE)
        grants = (each for each in own if each.permission == "allow" and each.decides("read"))
        return max((0 if e.name == "*" else len(e.name) + (e.pattern == "literal") for e in grants), default=-1)

    def _closest(self, group: str, topic: str | None, host: str) -> list[str]:
        before, reads = self._losses.before, [("group", group), *([("topic", topic)] if topic else [])]
        named = {EVERYONE}.union(*(before.named_on(*each) for each in reads))
        able = {
            principal: self._closeness(principal, group)
            for principal in sorted(named)
            if all(self._losses.was_allowed(AccessCheck(principal, "read", *each, host)) for each in reads)
        }
        # If no ACL explains the group, it is a super user's, or there is no authorizer.
        best = max(able.values(), default=None)
        return [EVERYONE] if able.get(EVERYONE) == best else [each for each in able if able[each] == best]

    def _readers(self, name: str, group: GroupUse) -> Iterator[tuple[str | None, str, list[str]]]:
        """Each topic and host of a group, with the principals that it may be."""
        live = {(topic, member.host) for member in group.members for topic in member.topics or [None]}
        for topic, host in live:
            yield topic, host, self._closest(name, topic, host)
        if resting := group.offsets.keys() - {topic for topic, _ in live}:
            # Offsets outlast a grant, and must not then be put down to a tool that may read everything.
            owners = self._closest(name, None, "*")
            yield from [(None, "*", owners)] * (not live)
            for topic in resting:
                yield topic, "*", [each for each in self._closest(name, topic, "*") if {each, EVERYONE} & set(owners)]

    def _told(self, name: str, group: GroupUse, topic: str | None) -> str:
        members = [each for each in group.members if not topic or topic in each.topics]
        text = f"group {name} has committed offsets, and no member" + " on it" * bool(group.members)
        if members:
            text = f"group {name} has {counted(len(members), 'member')} at {some(sorted({m.host for m in members}), 3)}"
        use = self._topics.topics.get(topic or "")
        lag = use.lag(group.offsets[topic]) if use and topic in group.offsets and topic else 0
        return text + f", {counted(lag, 'record')} behind" * bool(lag)

    def _of_reader(self, loss: Loss) -> str:
        if shared := self.shared.get(loss):
            return f"group {some(sorted(shared))} is in use, but the cluster does not tell by whom"
        own = [
            name
            for name in self._groups.denied
            if self._losses.was_allowed(AccessCheck(loss.principal, "read", "group", name))
        ]
        if own:
            return f"this login lacks DESCRIBE on group {some(own)}"
        if self._groups.gap:
            return self._groups.gap
        if not loss.scope:
            return "it is in no group, and Kafka does not list who is logged in"
        return _NO_GROUP if loss.scope.resource == "topic" else "no group of its has members or offsets now"

    def _of_writer(self, topic: str | None) -> str | None:
        if not topic:
            return "Kafka does not tell who writes"
        if not (use := self._topics.topics.get(topic)):
            return self._topics.unread[topic]
        if not use.was_written:
            return None
        holds = f"holds {counted(use.records, 'record')}" if use.records else "has had records"
        newest = f", the newest from {moment_text(use.newest)}" if use.newest else ""
        return f"the topic {holds}{newest}, and Kafka does not tell who wrote them"

    def doubt(self, loss: Loss, operations: set[str]) -> str | None:
        """Why the cluster cannot tell. None if the topic does not exist, or a writer's has never had a record."""
        if not loss.scope:
            is_one_of_two = self._losses.withdrawal.logins[loss.principal].keeps_another
            return "Kafka does not tell which of its passwords it uses" if is_one_of_two else self._of_reader(loss)
        topic = one_topic(loss)
        is_absent = topic and topic not in self._topics.topics and topic not in self._topics.unread
        if is_absent and (loss.principal == EVERYONE or "create" not in operations):
            return None
        reasons = [self._of_reader(loss)] if "read" in operations else []
        is_written = "write" in operations and loss.scope.resource == "topic" and not is_absent
        if is_written and (reason := self._of_writer(topic)):
            reasons.append(reason)
        if not reasons and not (is_written and operations <= {"write", "describe"}):
            reasons.append("the cluster does not show who uses this")
        return "; ".join(reasons) or None
