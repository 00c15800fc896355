"""The new bindings that cannot work on these brokers, or that would shut someone out."""

from collections.abc import Callable, Collection, Iterator

from kafka_tenancy.claims import lockout
from kafka_tenancy.claims.refusals import Refusal
from kafka_tenancy.cluster.objects import Snapshot
from kafka_tenancy.cluster.openness import has_open_setting
from kafka_tenancy.cluster.preflight.pending import PendingChange
from kafka_tenancy.kinds.acl import bindings_in
from kafka_tenancy.model.acls import Binding, user_of
from kafka_tenancy.model.hosts import is_range
from kafka_tenancy.model.objects import Kind, ObjectStates, name_of, names_of_kind, of_kind
from kafka_tenancy.model.services import named_or_detected_service
from kafka_tenancy.model.subjects import is_lower_case_subject


def unworkable(change: PendingChange) -> Iterator[Refusal]:
    for item, binding in change.unusual_bindings.items():
        if problem := change.traits.refuses(binding) or change.traits.never_matches(binding):
            fix = "Give each address a binding of its own" if is_range(binding.host) else "Correct it, or remove it"
            # Without its denial, the rest of a tenant's access would be wider than declared.
            message = f"`{binding}` cannot work on {change.traits.name}: {problem}. {fix}."
            yield change.refusal(item, message, whole_tenant=binding.permission == "deny")


def lockouts(change: PendingChange, live_bindings: Callable[[], Collection[Binding]]) -> Iterator[Refusal]:
    """A deployer that cannot read one tenant's topic cannot refresh the stack, which holds up every tenant."""
    for item, state in of_kind(change.changing, Kind.ACL).items():
        if not (state.tenant and item.startswith("acl deny ") and item not in change.held):
            continue
        binding = Binding.parse(name_of(item))
        # Adopting a denial that is in force already shuts nobody out.
        is_new = lockout.denies_deployers(binding) and binding not in live_bindings()
        if is_new and lockout.is_administered_by_acl(live_bindings()):
            message = f"`{binding}` would shut the deployer out. Deny only read and write, or name the principals."
            yield change.refusal(item, message, whole_tenant=True)


def first_acls(
    change: PendingChange, added: Collection[Binding], live: ObjectStates, snapshot: Snapshot
) -> Iterator[str]:
    """Where the brokers allow everyone by default, a resource's first ACL shuts out all whom it does not name."""
    on_msk = named_or_detected_service(change.session.connection).is_msk
    if added and has_open_setting(change.session):
        before = bindings_in(snapshot.listing(Kind.ACL))
        yield from lockout.closed_topics(added, before, names_of_kind(live, Kind.TOPIC))
        names, has_logins = names_of_kind(change.wanted, Kind.TOPIC), bool(of_kind(change.wanted, Kind.CREDENTIAL))
        if on_msk:
            yield from lockout.msk_warnings(added, before, names, change.session.connection, has_logins)
        else:
            yield from lockout.closed_to_deployer(added, before, names, change.session.connection.user)


def lower_case_subjects(change: PendingChange) -> Iterator[str]:
    for principal in sorted({binding.principal for binding in change.unusual_bindings.values()}):
        if is_lower_case_subject(user_of(principal)) and change.traits.keeps_subjects:
            yield (
                f"No certificate would match {principal}: these brokers print a subject's keys in capitals, "
                "like CN=app. Write them so, unless this is a SASL user's name."
            )
