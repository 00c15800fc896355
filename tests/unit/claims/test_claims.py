"""Who may claim what, and what becomes of what a claim lets go of."""

import datetime

import msgspec
import pytest

from kafka_tenancy.claims import records
from kafka_tenancy.claims.adoption import Adoption
from kafka_tenancy.claims.conflicts import conflicts
from kafka_tenancy.claims.neighbours import Neighbours
from kafka_tenancy.claims.settlement import Settlement
from kafka_tenancy.claims.specs import AclSpec, Credential, NamespaceSpec, QuotaSpec, TenantSpec
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.claims import FORMAT, Record
from kafka_tenancy.model.objects import Kind, ObjectState, of_kind
from kafka_tenancy.model.passwords import derive_password, seed_mark
from kafka_tenancy.model.topics import Topic
from kafka_tenancy.resources.declarations import Declarations
from support.claim_requests import claim_request
from support.still_cluster import StillCluster

NOW = datetime.datetime(2027, 1, 28, tzinfo=datetime.UTC)
GRANT = "allow User:a read topic pay.orders"


def namespace(prefix, tenant="pay", **topics):
    return NamespaceSpec(tenant=tenant, prefix=prefix, topics={prefix + name: each for name, each in topics.items()})


def tenant(name="pay", produce=0, **more):
    return TenantSpec(tenant=name, cost_center="CC-1", produce=produce, **more)


def quota(entity, tenant="", **limits):
    return QuotaSpec(tenant=tenant, limits={entity: limits})


def recorded(asked, before=None, origins=None):
    before = before or Record(format=FORMAT, claimant=asked.claimant)
    return records.committed(before, asked, "id", origins or {}, NOW)


def in_the_way(ours, *theirs, before=None):
    found = conflicts(before.wanted if before else {}, Neighbours(ours, [recorded(each) for each in theirs]))
    return [refusal.message for refusal in found]


@pytest.mark.parametrize(
    ("theirs", "ours", "message"),
    [
        (namespace("pay"), namespace("payments", "shop"), "prefix payments overlaps prefix pay of"),
        (namespace("pay.eu."), namespace("pay.", "shop"), "prefix pay. overlaps prefix pay.eu. of"),
        (namespace("pay."), namespace("pay."), "prefix pay. overlaps prefix pay. of"),
        (
            namespace("pay."),
            NamespaceSpec(tenant="shop", prefix="shop.", topics={"pay.x": Topic(partitions=1)}),
            "topic pay.x overlaps prefix pay. of",
        ),
        (namespace("a.", x=Topic(partitions=1)), namespace("a_", "shop", x=Topic(partitions=1)), "is the same as"),
        (tenant(), tenant(), "tenant pay is held by"),
        (tenant(groups=["g"]), tenant("shop", groups=["g"]), "group g is held by"),
        (
            tenant(transactional_prefixes=["pay"]),
            tenant("shop", transactional_prefixes=["pay.eu."]),
            "transactional-prefix pay.eu. overlaps",
        ),
        (
            quota("user a", "pay", producer_byte_rate=1),
            quota("user a", consumer_byte_rate=1),
            "quota of user a is held",
        ),
    ],
)
def test_what_another_project_holds_is_refused_with_its_holder(theirs, ours, message):
    [refusal] = in_the_way(claim_request("second", ours), claim_request("first", theirs))

    assert message in refusal
    assert "project first, stack prod, tenant pay" in refusal


def test_bindings_and_agreeing_cluster_wide_limits_are_shared():
    lane = quota("default-user", producer_byte_rate=5)
    theirs = claim_request("first", lane, AclSpec(tenant="pay", bindings={GRANT: True}))

    assert in_the_way(claim_request("second", lane, AclSpec(tenant="shop", bindings={GRANT: True})), theirs) == []
    [refusal] = in_the_way(claim_request("second", quota("default-user", producer_byte_rate=6)), theirs)
    assert "is 5 in project first, stack prod, cluster-wide limits, and 6 here" in refusal


@pytest.mark.parametrize(
    ("stack", "name", "refused"),
    [("prod.payments", "pay", False), ("prod.payments", "shop", True), ("dev", "pay", True)],
)
def test_only_the_same_tenant_passes_between_stacks_of_one_environment(stack, name, refused):
    ours = claim_request("infra", namespace("pay.", name), stack=stack)

    assert bool(in_the_way(ours, claim_request("infra", namespace("pay.")))) == refused


def test_a_claim_in_force_is_not_dislodged_by_a_stale_proposal():
    ours = claim_request("first", namespace("pay."))
    loser = claim_request("second", namespace("pay.", "shop"))
    proposal = records.proposed(Record(format=FORMAT, claimant=loser.claimant), loser)

    assert conflicts(ours.wanted, Neighbours(ours, [proposal])) == []
    assert conflicts({}, Neighbours(ours, [proposal])) != []


@pytest.mark.parametrize(("before", "now", "refused"), [(0, 4, False), (0, 5, True), (9, 8, False), (8, 9, True)])
def test_capacity_may_be_filled_and_an_overbooked_stack_may_shrink(before, now, refused):
    def ours(rate):
        return claim_request("second", tenant("shop", rate), capacity={"produce": 10})

    assert bool(in_the_way(ours(now), claim_request("first", tenant("pay", 6)), before=ours(before))) == refused


def test_a_repo_cannot_state_more_capacity_than_the_platform_did():
    platform = claim_request("platform")
    platform.wanted["policy capacity produce"] = ObjectState(value="10")

    [refusal] = in_the_way(claim_request("second", tenant("shop", 11), capacity={"produce": 99}), platform)

    assert "capacity of 10 B/s in project platform" in refusal


def test_a_tenant_in_two_claims_counts_once():
    both = [claim_request("infra", tenant("pay", 6), stack=stack) for stack in ("prod", "prod.payments")]

    assert in_the_way(claim_request("second", tenant("shop", 4), capacity={"produce": 10}), *both) == []


KEPT = Topic(partitions=1, config={"cleanup.policy": "compact"})
FULL = (
    tenant(credentials={"pay.app": {"SCRAM-SHA-512": Credential()}}),
    namespace("pay.", orders=KEPT, tmp=Topic(partitions=1, deletable=True)),
    AclSpec(tenant="pay", bindings={GRANT: True}),
)


def after_leaving(*others, **terms):
    record = recorded(claim_request("infra", **terms), recorded(claim_request("infra", *FULL)))
    return Settlement(record, [recorded(other) for other in others])


def test_a_tenant_that_leaves_loses_its_access_and_keeps_its_data():
    settlement = after_leaving()

    assert set(settlement.removals) == {f"acl {GRANT}", "credential pay.app SCRAM-SHA-512", "topic pay.tmp"}
    record = settlement.settled({"pay.orders"}, NOW)
    [retained] = record.retained
    assert (record.held, retained.cost_center) == ({}, "CC-1")
    assert set(retained.things) == {"prefix pay.", "topic pay.orders", "setting pay.orders cleanup.policy"}
    assert [(change.tenant, bool(change.reservation)) for change in record.history] == [("pay", True), ("pay", False)]
    assert Settlement(record, []).settled(set(), NOW).retained == [], "a deleted topic is forgotten"


def test_nothing_is_removed_that_another_claim_wants_or_that_is_let_go():
    sharing = claim_request("other", AclSpec(bindings={GRANT: True}))

    assert f"acl {GRANT}" not in after_leaving(sharing).removals
    assert after_leaving(let_go=frozenset(["pay"])).removals == {}


def test_a_tenant_is_kept_until_its_new_stack_has_it():
    terms = {"elsewhere": frozenset(["pay"])}

    assert after_leaving(**terms).due == {}
    arrived = after_leaving(claim_request("infra", *FULL[:2], stack="prod.payments"), **terms)
    assert set(arrived.removals) == {f"acl {GRANT}"}


def test_releasing_a_claim_deletes_no_topic():
    record = records.orphaned(recorded(claim_request("infra", *FULL)), remove=True)

    assert of_kind(Settlement(record, []).removals, Kind.TOPIC) == {}
    assert f"acl {GRANT}" in Settlement(record, []).removals


def admitted(asked, live, *others, own=None):
    own = own or Record(format=FORMAT, claimant=asked.claimant)
    found = {f"topic {name}": ObjectState(partitions=1, replication_factor=1) for name in live}
    return [each.message for each in Adoption(own, Neighbours(asked, others), StillCluster(found)).refusals()]


def test_a_retained_prefix_is_only_its_own_stacks_to_take_back():
    left = after_leaving().settled({"pay.orders"}, NOW)
    inside = claim_request("second", namespace("pay.eu.", "shop"))

    assert admitted(claim_request("infra", namespace("pay.", orders=KEPT)), ["pay.orders"], own=left) == []
    [refusal] = admitted(inside, ["pay.orders"], left)
    assert "overlaps prefix pay., which was left by project infra, stack prod, tenant pay" in refusal
    assert admitted(msgspec.structs.replace(inside, adopt=frozenset(inside.wanted)), ["pay.orders"], left) == []
    assert admitted(inside, [], left) == []


def test_a_prefix_over_foreign_topics_needs_adopt():
    [refusal] = admitted(claim_request("infra", namespace("pay")), ["payroll", "payments", "shop"])

    assert "prefix pay covers payments and 1 more topics" in refusal


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (quota("user a", producer_byte_rate=1), quota("user a", producer_byte_rate=2), "one declares quota user a"),
        (namespace("pay.", x=KEPT), namespace("pay.", x=KEPT), "one declares topic pay.x too"),
        (namespace("pay."), namespace("pay.eu.", "shop"), "'pay.eu.' of two lies inside 'pay.' of one"),
    ],
)
def test_two_resources_of_one_program_cannot_undo_each_other(first, second, message):
    def alone(name, spec):
        asked = claim_request("infra", spec)
        return msgspec.structs.replace(asked, claimant=msgspec.structs.replace(asked.claimant, resource=name))

    declarations = Declarations()
    declarations.add(alone("one", first))

    with pytest.raises(TenancyError, match=message):
        declarations.add(alone("two", second))


def test_derived_passwords_never_change():
    """Deployed clients hold these."""
    assert derive_password("seed", "cluster", "pay.app", 0) == "IsUP1Kjdx59kFguPI67BqrBpvKWJ6HPAPNvsMb1v0Wc"
    assert derive_password("seed", "cluster", "pay.app", 1) == "D-rb13ByUvLEYDloWbvJqKjeR8oLt_Bddr4e11zbfb8"
    assert seed_mark("seed", "cluster") == "seed b6e9d1"
