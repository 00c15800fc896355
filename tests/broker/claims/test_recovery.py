"""Half-written batches, a lost ledger, and more than Kafka takes at once."""

import re

import pytest
from confluent_kafka import Producer
from msgspec.structs import replace

from kafka_tenancy.claims.specs import AclSpec, NamespaceSpec, QuotaSpec
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.acls import Binding
from kafka_tenancy.model.claims import FORMAT, Record
from kafka_tenancy.model.topics import Topic
from support.claim_requests import claim_request, deployment_on
from support.deployers import apply, scram_login, to_apply
from support.journal import Journal
from support.values import Acl, entity

LEDGER = "_kafka_tenancy"
TEAM_B = "tenants/team-b.yaml"


@pytest.mark.long
def test_a_failed_item_in_a_batch_is_named_and_a_revert_undoes_the_rest(kafka, new_project):
    """The deployer may not create one of the topics, which no preview can know."""
    project = new_project(kafka).with_catalog()
    grants = to_apply("User:ci") | {Acl("User:ci", "CREATE", "TOPIC", "team-c.bad", permission="DENY")}
    project.environment |= scram_login(kafka, "ci", grants)
    project.up()
    before, original = kafka.admin.snapshot(), (project.folder / TEAM_B).read_text()

    project.edit(TEAM_B, "    retention: 1d\n", "    retention: 2d\n    config: {max.message.bytes: 5000}\n")
    project.edit(TEAM_B, "produce: 6 MB/s", "produce: 5 MB/s")
    project.edit("tenants/team-c.yaml", "topics:\n", "topics:\n  a:\n  bad:\n  z:\n")
    failed = project.up("--continue-on-error", fails=True)
    assert "tenant team-c: Could not create a topic (team-c.bad)" in failed.output
    assert "Traceback" not in failed.output
    assert kafka.admin.topics().keys() - before.topics.keys() == {"team-c.a", "team-c.z"}
    assert kafka.admin.quotas() != before.quotas

    project.write(TEAM_B, original)
    assert "Stuck already" in project.preview().output
    project.edit("tenants/team-c.yaml", "  a:\n  bad:\n  z:\n", "")
    project.up()
    after = kafka.admin.snapshot()
    assert after.topics.pop("team-c.a"), "what was made stays, as any topic does"
    assert after.topics.pop("team-c.z")
    assert after == before


@pytest.mark.long
def test_a_revert_repairs_what_a_run_wrote_without_recording_it(kafka, new_project):
    """As when a run without checkpoints is killed just before its end."""
    project = new_project(kafka).with_catalog()
    project.up()
    before, original = kafka.admin.snapshot(), (project.folder / TEAM_B).read_text()
    state = project.write("state.json", project.pulumi("stack", "export").stdout)

    project.write(TEAM_B, "cost_center: OTHER\nquota: {produce: 1 MB/s}\napplications: {scoring: {}}")
    project.up()
    project.pulumi("stack", "import", "--file", str(state))
    project.write(TEAM_B, original)
    project.up()

    assert kafka.admin.snapshot() == before


def test_a_deleted_ledger_is_restored_from_the_state(kafka, new_project):
    project = new_project(kafka).with_catalog()
    project.up()
    kafka.admin.delete_topics(LEDGER)
    journal = Journal(kafka)

    project.remove("tenants/team-c.yaml")
    project.up()

    written = journal.take()
    assert written.keys() == {"topic created", "setting changed", "acl deleted", "quota changed", "password deleted"}
    assert (written["topic created"], written["acl deleted"], written["password deleted"]) == (1, 3, 2)
    assert entity(client_id="COSTCENTER-3") not in kafka.admin.quotas()
    assert "team-c.clicks" in kafka.admin.topics()


@pytest.mark.long
def test_a_copied_repo_needs_consent_to_drop_what_the_original_holds(kafka, new_project):
    original = new_project(kafka).with_catalog()
    original.up()
    before = kafka.admin.snapshot()
    copy = new_project(kafka).with_catalog(
        {
            "environments/dev.yaml": (original.folder / "environments/dev.yaml").read_text(),
            "tenants/hr.yaml": "cost_center: X",
        }
    )
    copy.write("Pulumi.yaml", (original.folder / "Pulumi.yaml").read_text())

    refusal = copy.up(fails=True).output

    assert "the tenants team-a, team-b, team-c" in refusal
    assert "give kafka-tenancy:owner in Pulumi.yaml a new random value" in refusal
    assert kafka.admin.snapshot() == before
    [token] = set(re.findall(r"take-over-claim-\w{6}", refusal))
    copy.up(env={"KAFKA_TENANCY_CONSENT": token})
    assert kafka.admin.snapshot().users == {}, "in one run, as a lost state needs"


@pytest.mark.long
def test_destroy_from_a_state_that_is_behind_says_to_run_up(kafka, new_project):
    project = new_project(kafka).with_catalog()
    project.up()
    state = project.write("state.json", project.pulumi("stack", "export").stdout)
    project.write("tenants/hr.yaml", {"cost_center": "X", "applications": {"app": {}}})
    project.up()
    project.pulumi("stack", "import", "--file", str(state))

    assert "nothing was removed. Run `pulumi up`" in project.destroy(fails=True).output
    project.up()
    project.destroy()
    assert (kafka.admin.snapshot().users, kafka.admin.acls()) == ({}, set())


@pytest.mark.long
def test_a_new_owner_id_after_a_deleted_ledger_converges(kafka, new_project):
    project = new_project(kafka).with_catalog()
    project.up()
    before = kafka.admin.snapshot()
    kafka.admin.delete_topics(LEDGER)
    project.edit("Pulumi.yaml", "test-", "other-")

    project.up()

    assert project.up("--refresh").changes == []
    assert kafka.admin.snapshot() == before


def test_a_write_that_lands_late_is_passed_over_and_then_buried(kafka):
    first = apply(deployment_on(kafka), claim_request("infra", NamespaceSpec(prefix="shop.")))
    late = deployment_on(kafka).records()[key := first.request.claimant.key]
    second = apply(deployment_on(kafka), claim_request("infra", NamespaceSpec(prefix="store.")))

    deployment_on(kafka).ledger.put(key, late)

    reader = deployment_on(kafka)
    assert reader.records()[key].id == second.id
    assert not reader.is_at_rest(key), "compaction would keep the late one"
    apply(reader, second.request)
    assert deployment_on(kafka).is_at_rest(key)


@pytest.mark.parametrize(
    "value", [b"{", b'{"format": 1, "more": ' + b"[" * 100_000 + b"]" * 100_000 + b"}"], ids=["cut", "deep"]
)
def test_a_damaged_record_is_named(kafka, value):
    apply(deployment := deployment_on(kafka), claim_request("infra", NamespaceSpec(prefix="shop.")))
    producer = Producer(deployment.session.login.for_librdkafka)
    producer.produce(LEDGER, value, "claim/other/prod")
    producer.flush()

    with pytest.raises(TenancyError, match="record claim/other/prod is damaged"):
        deployment_on(kafka).records()


def test_a_ledger_that_would_forget_is_not_written_to(kafka):
    kafka.admin.create_topic(LEDGER)

    with pytest.raises(TenancyError, match="is not compacted, so claims would expire"):
        deployment_on(kafka).take(claim_request("infra", NamespaceSpec(prefix="shop.")))


def test_a_record_from_a_later_version_is_not_guessed_at(kafka):
    deployment_on(kafka).take(claim := claim_request("infra", NamespaceSpec(prefix="shop.")))
    Ledger(deployment_on(kafka).session).put("later/prod", Record(format=FORMAT + 1, claimant=claim.claimant))

    with pytest.raises(TenancyError, match=r"claim/later/prod has format 2.*Upgrade"):
        deployment_on(kafka).review(claim)


def test_a_copied_project_cannot_take_over_the_claim_of_its_original(kafka):
    deployment_on(kafka).take(original := claim_request("infra", NamespaceSpec(prefix="shop.")))
    copy = replace(original, claimant=replace(original.claimant, project="copy"), wanted={})

    with pytest.raises(TenancyError, match="in use by project infra, stack prod"):
        deployment_on(kafka).take(copy)


@pytest.mark.long
def test_more_than_ten_thousand_records_of_each_kind(kafka):
    settings = {
        **{f"{name}.ms": "600000" for name in ("retention", "segment", "flush", "delete.retention", "segment.jitter")},
        **{f"{name}.bytes": "2000000" for name in ("retention", "segment", "max.message", "index.interval")},
        **{f"{name}.ms": "7200000" for name in ("min.compaction.lag", "max.compaction.lag", "file.delete.delay")},
        **{f"message.timestamp.{name}.max.ms": "7200000" for name in ("before", "after")},
        "segment.index.bytes": "1024",
        "flush.messages": "1000",
        "min.insync.replicas": "1",
        "preallocate": "false",
        "cleanup.policy": "delete",
        "compression.type": "producer",
        "min.cleanable.dirty.ratio": "0.5",
        "message.timestamp.type": "CreateTime",
        "unclean.leader.election.enable": "false",
    }
    topics = {f"big.{number}": Topic(partitions=1, config=settings, deletable=True) for number in range(410)}
    namespace = NamespaceSpec(prefix="big.", topics=topics)
    bindings = (Binding(f"User:u{number}", "read", "topic", "big.0") for number in range(10_100))
    acl = AclSpec(bindings=dict.fromkeys(map(str, bindings), True))
    limits = dict.fromkeys(
        ("producer_byte_rate", "consumer_byte_rate", "request_percentage", "controller_mutation_rate"), 9.0
    )
    quota = QuotaSpec(limits={f"user u{number}": limits for number in range(2550)})
    wanted, deployment = claim_request("big", namespace, acl, quota), deployment_on(kafka)

    claim = deployment.take(wanted)

    full = kafka.admin.snapshot()
    assert sum(2 + len(topic.config) for name, topic in full.topics.items() if name != LEDGER) == 10_250
    assert (len(full.acls), sum(map(len, full.quotas.values()))) == (10_100, 10_200)

    deployment_on(kafka).drop(claim)

    empty = kafka.admin.snapshot()
    assert (list(empty.topics), empty.acls, empty.quotas) == ([LEDGER], set(), {})
