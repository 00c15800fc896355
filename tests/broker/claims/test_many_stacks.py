"""Separate projects, and the stacks of one project, on one cluster."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kafka_tenancy.claims.holders import in_force
from kafka_tenancy.claims.refusals import RefusedError
from kafka_tenancy.claims.specs import NamespaceSpec, TenantSpec
from support.claim_requests import claim_request, deployment_on
from support.journal import Journal
from support.records import can_log_in
from support.values import DEFAULT, Acl, entity

ENVIRONMENT = {
    "cluster": {"brokers": 1},
    "capacity": {"produce": "20 MB/s"},
    "slow_lane": {"produce": "1 MB/s"},
}


def tenant(cost_center, rate, **more):
    application = {"app": {"produces": ["events"]}}
    own = {"cost_center": cost_center, "quota": {"produce": rate}}
    return own | {"topics": {"events": {}}, "applications": application} | more


def repo(new_project, kafka, name, **tenants):
    files = {f"tenants/{key}.yaml": content for key, content in tenants.items()}
    return new_project(kafka, name).with_catalog({"environments/dev.yaml": ENVIRONMENT, **files})


def password(project, application, **options):
    return project.outputs(**options)["applications"][application]["librdkafka"]["sasl.password"]


def test_two_repos_share_a_cluster_and_hand_a_tenant_over(kafka, new_project):
    pay = tenant("CC-1", "15 MB/s", applications={"app": {"principal": "User:payments", "produces": ["events"]}})
    first = repo(new_project, kafka, "first", pay=pay, stays=tenant("CC-3", "1 MB/s"))
    first.up()
    grabbing = tenant("CC-1", "5 MB/s", prefix="pay.eu.", applications={"app": {"principal": "User:payments"}})
    second = repo(new_project, kafka, "second", shop=grabbing)

    refusal = second.preview(fails=True).output
    holder = "project first, stack dev, tenant pay"
    assert f"prefix pay.eu. overlaps prefix pay. of {holder}" in refusal
    assert f"principal User:payments is held by {holder}" in refusal
    assert f"the quota of client-id CC-1 is held by {holder}" in refusal
    assert "1 MB/s above the capacity of 20 MB/s" in refusal
    assert f"15 MB/s: {holder}" in refusal

    second.write("tenants/shop.yaml", tenant("CC-2", "4 MB/s", topics={"events": {"readers": ["pay/app"]}}))
    second.up()
    assert Acl("User:payments", "READ", "TOPIC", "shop.events") in kafka.admin.acls(), "found through the ledger"

    original, journal = password(first, "pay/app"), Journal(kafka)
    first.write("tenants/pay.yaml", pay | {"release": True})
    first.up()
    second.write("tenants/pay.yaml", pay)
    assert f"topic pay.events was left by {holder}, and is not this stack's" in second.preview(fails=True).output
    second.write("tenants/pay.yaml", pay | {"adopt": True})
    assert "None of them will change" in second.up().output
    assert journal.take().keys() <= {"password set"}
    assert password(second, "pay/app") == original
    assert can_log_in(kafka, "payments", original)

    first.destroy()
    assert kafka.admin.quotas().keys() == {
        entity(client_id=name) for name in ("CC-1", "CC-2", "kafka-tenancy", DEFAULT)
    }


@pytest.mark.long
def test_prod_is_split_by_unit_and_a_tenant_changes_unit(kafka, new_project):
    moving = tenant("CC-1", "15 MB/s")
    project = repo(new_project, kafka, "infra", **{"retail/shop": moving, "retail/web": tenant("CC-2", "5 MB/s")})
    project.up()
    before, original, journal = kafka.admin.snapshot(), password(project, "shop/app"), Journal(kafka)

    other_seed = project.preview(stack="dev.retail", env={"KAFKA_TENANCY_PASSWORD_SEED": "another"}, fails=True)
    assert "The password seed is not the one that made the passwords" in other_seed.output
    project.up(stack="dev.retail")
    project.up(stack="dev.platform")
    project.destroy()

    project.remove("tenants/retail/shop.yaml")
    project.write("tenants/payments/shop.yaml", moving)
    # The giver runs first, which is the order that could leave a gap.
    project.up(stack="dev.retail")
    project.up(stack="dev.payments")
    project.destroy(stack="dev.retail")

    assert journal.take() == {"password set": 3, "acl deleted": 1, "quota changed": 1, "password deleted": 1}
    assert kafka.admin.acls() == {acl for acl in before.acls if acl.principal != "User:web.app"}
    assert password(project, "shop/app", stack="dev.payments") == original
    assert can_log_in(kafka, "shop.app", original)


def test_of_two_runs_that_race_for_a_prefix_one_wins(kafka, new_project):
    racers = {
        name: repo(
            new_project,
            kafka,
            name,
            **{name: tenant(name, "1 MB/s", prefix="prize.", topics={name: {}}, applications={"app": {}})},
        )
        for name in ("left", "right")
    }

    with ThreadPoolExecutor() as pool:
        results = dict(zip(racers, pool.map(lambda project: project.up(fails=None), racers.values()), strict=True))

    [winner] = [name for name, result in results.items() if result.status == 0]
    [loser] = racers.keys() - {winner}
    assert f"project {winner}, stack dev, tenant {winner}" in results[loser].output
    assert loser not in repr(kafka.admin.snapshot())


@pytest.mark.parametrize("prize", ["prefix", "capacity"])
def test_claims_made_at_the_same_instant_never_both_win(kafka, prize):
    """Two `pulumi up` runs seldom meet within a millisecond. These do."""
    deployments = [deployment_on(kafka) for _ in range(3)]
    start, winners = threading.Barrier(3), []

    def race(round_number, racer):
        name = f"r{round_number}-{racer}"
        spec = NamespaceSpec(tenant=name, prefix=f"r{round_number}.")
        if prize == "capacity":
            spec = TenantSpec(tenant=name, cost_center="CC", produce=10)
        start.wait()
        try:
            return (
                deployments[racer]
                .take(claim_request(name, spec, capacity={"produce": 10 * (len(winners) + 1)}))
                .request.claimant.key
            )
        except RefusedError:
            return None

    for round_number in range(2):
        with ThreadPoolExecutor(3) as pool:
            won = list(filter(None, pool.map(race, [round_number] * 3, range(3))))
        assert len(won) <= 1
        winners += won

    assert winners
    assert list(in_force(deployments[0].records())) == winners, "those who lost hold nothing"
