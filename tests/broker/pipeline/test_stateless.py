"""`preview --stateless` and `stacks --changed`, held to what Pulumi itself says."""

import json
import random
import sys
from collections import Counter

import pytest

from support.commands import run_command
from support.journal import Journal
from support.project import CATALOG_PROGRAM
from support.trial import Trial
from support.values import Acl, entity

long = pytest.mark.long
NO_STATE = {"PATH": "", "PULUMI_BACKEND_URL": "", "PULUMI_CONFIG_PASSPHRASE": "", "KAFKA_TENANCY_PASSWORD_SEED": ""}
ONLY_ONE_SIDE = ("pulumi", "other_steps", "unseen")
UNITS = ["dev.payments", "dev.retail", "dev.platform"]
TWO_UNITS = {
    "environments/dev.yaml": {"cluster": {"brokers": 1, "replication_factor": 1}, "capacity": {"produce": "9 MB/s"}},
    "tenants/retail/shop.yaml": """
        cost_center: CC-1
        owner: shop@example.com
        quota: {produce: 2 MB/s}
        topics: {orders: {retention: 7d}}
        applications: {web: {produces: [orders]}}
    """,
    "tenants/lab.yaml": "{cost_center: CC-2, quota: {produce: 1 MB/s}, applications: {app: {}}}",
}


def previews(project, *arguments, env=None):
    result = run_command(project, "preview", "--format", "json", *arguments, env=env)
    assert result.stdout, result.stderr
    return result.status, result.json()["previews"]


def agreed_previews(project, *arguments, env=None):
    """The full previews, once the stateless ones are seen to say the same."""

    def shared(status, told):
        return status, [{key: value for key, value in each.items() if key not in ONLY_ONE_SIDE} for each in told]

    full = previews(project, *arguments, env=env)
    assert shared(*previews(project, "--stateless", *arguments, env=NO_STATE | (env or {}))) == shared(*full)
    return full[1]


def changed(project, env=None):
    cache = project.folder / "cache.json"
    result = run_command(project, "stacks", "--env=dev", "--changed", f"--cache={cache}", "--format=json", env=env)
    assert result.status == 0, result.stderr
    return result.json()["reasons"]


def change_by_hand(kafka, chance):
    admin, cluster = kafka.admin, kafka.admin.snapshot()
    topics = sorted(name for name in cluster.topics if name.startswith(("team", "prefix")))
    users = sorted(name for name, mechanisms in cluster.users.items() if mechanisms == {"SCRAM-SHA-512"})
    edits = [
        *([lambda: admin.set_topic_config(chance.choice(topics), {"retention.ms": "1000"})] * bool(topics)),
        *([lambda: admin.delete_topics(chance.choice(topics))] * bool(topics)),
        *([lambda: admin.delete_acls(chance.choice(sorted(cluster.acls)))] * bool(cluster.acls)),
        lambda: admin.set_quotas({chance.choice(sorted(cluster.quotas, key=str)): {"producer_byte_rate": 77}}),
        lambda: admin.delete_users(*[name for name in users if name.startswith("user")][:1]),
    ]
    chance.choice(edits)()


@pytest.mark.parametrize(
    ("seed", "steps", "stacks"),
    [(3, 2, ["dev"]), pytest.param(4, 16, ["dev"], marks=long), pytest.param(5, 8, UNITS, marks=long)],
    ids=["short", "one-stack", "unit-stacks"],
)
def test_after_any_edits_and_drift_the_two_previews_agree(kafka, new_project, capsys, seed, steps, stacks):
    trial, chance, seen = Trial(kafka, new_project(kafka), seed), random.Random(seed), Counter()
    project = trial.project
    for stack in stacks:
        project.pulumi("stack", "select", stack=stack)
    project.up(stack=stacks[-1])

    for step in range(steps):
        trial.edit(chance.choice([0, 1, 6]) if step else 12)
        if step % 2:
            change_by_hand(kafka, chance)
        told = agreed_previews(project, "--env", "dev", env={"KAFKA_TENANCY_CONSENT": ""})
        seen.update(each["status"] for each in told)
        listed = list(changed(project))
        assert listed == [each["stack"] for each in told if each["status"] != "no-changes"]
        for stack in listed if step + 1 < steps else ():
            # An emptied unit is refused, and stays part of the trial.
            project.up("--refresh", stack=stack, fails=None if stacks[1:] else False)

    assert seen["changes"] + seen["needs-consent"] > 0
    with capsys.disabled():
        print(f"\n{trial.world.edits.total()} edits, and previews that agree: {dict(seen)}")


def test_a_stateless_preview_loads_no_pulumi_and_writes_nothing(kafka, new_project):
    project = new_project(kafka).with_catalog(TWO_UNITS)
    [refused] = previews(project, "--stateless", "--env", "dev", env=NO_STATE)[1]
    assert "commit Pulumi.dev.yaml" in refused["errors"][0]

    project.write("Pulumi.dev.retail.yaml", "")
    project.write("Pulumi.dev.platform.yaml", "")
    project.write("Pulumi.dev.no-tenant-yet.yaml", "")
    project.with_program(CATALOG_PROGRAM + "print('more')\n")
    journal = Journal(kafka)
    probe = "import sys, kafka_tenancy.cli.main as cli; cli.main(sys.argv[1:]); assert 'pulumi' not in sys.modules"
    told = project.run(sys.executable, "-c", probe, "preview", "--stateless", "--env", "dev", env=NO_STATE).stdout
    assert journal.take() == {}
    assert [line.split(":")[0] for line in told.splitlines()[:2]] == ["Stack dev.retail", "Stack dev.platform"]
    assert "Only a preview without --stateless shows resources that the program adds" in told

    project.edit("tenants/lab.yaml", "app: {}", "app: {password: {secret: labPassword}}")
    [refused] = previews(project, "--stateless", "--stack", "dev.platform", env=NO_STATE)[1]
    assert "pulumi config set --secret labPassword" in refused["errors"][-1]
    project.write("Pulumi.dev.platform.yaml", {"config": {"infra:labPassword": {"secure": "v1:unreadable"}}})
    [accepted] = previews(project, "--stateless", "--stack", "dev.platform", env=NO_STATE)[1]
    assert (accepted["status"], accepted["unseen"][1]) == ("changes", "a new value of a supplied password")


@long
def test_the_previews_agree_on_workers_refusals_and_repairs_that_change_no_access(kafka, new_project):
    project = new_project(kafka).with_catalog()
    project.up()
    project.remove("Pulumi.dev.yaml")
    assert [each["status"] for each in previews(project, "--stateless", "--env", "dev")[1]] == ["no-changes"]

    granted = Acl("User:team-b.scoring", "READ", "TOPIC", "team-a.orders")
    kafka.admin.create_acls(granted._replace(pattern="PREFIXED"))
    kafka.admin.delete_acls(granted)
    [told] = agreed_previews(project, "--stack", "dev")
    assert (told["status"], told["access"]) == ("changes", [])

    project.edit("tenants/team-a.yaml", "COSTCENTER-1", "COSTCENTER-9")
    project.edit("tenants/team-a.yaml", "  warehouse:\n", "  warehouse:\n    password: {rotation: 1}\n")
    [told] = agreed_previews(project, "--stack", "dev")
    assert told["restarts"][0]["reasons"][:2] == ["password", "admin.client.id"]

    for old, new in (("partitions: 6", "partitions: 2"), ("priority: high", "priority: hihg")):
        project.edit("tenants/team-a.yaml", old, new)
        assert agreed_previews(project, "--stack", "dev")[0]["status"] == "refused"


def two_stacks(kafka, new_project):
    project = new_project(kafka).with_catalog(TWO_UNITS)
    for stack in ("dev.retail", "dev.platform"):
        project.up(stack=stack)
    return project


def test_only_the_stacks_that_an_apply_would_change_are_listed(kafka, new_project):
    project = two_stacks(kafka, new_project)
    assert changed(project) == {}
    assert json.loads((project.folder / "cache.json").read_text())["verified_states"].keys() == set(UNITS[1:])

    for file, old, new, reasons in [
        ("tenants/retail/shop.yaml", "2 MB/s", "3 MB/s", {"dev.retail": "its claim in the ledger changes"}),
        ("tenants/retail/shop.yaml", "shop@", "other@", {"dev.retail": "Tenant shop changes"}),
        ("tenants/lab.yaml", "app: {}", "app: {password: {secret: x}}", {"dev.platform": "its claim"}),
        ("environments/dev.yaml", "9 MB/s", "8 MB/s", {"dev.retail": "the capacity", "dev.platform": "its claim"}),
        (
            "environments/dev.yaml",
            "capacity:",
            "clients: {bootstrap_servers: 'kafka.example.com:9092'}\ncapacity:",
            dict.fromkeys(UNITS[1:], "its outputs change"),
        ),
        ("__main__.py", "catalog()", "catalog(protect=True)", {"dev.retail": "ACL shop", "dev.platform": "Quota lab"}),
        ("__main__.py", "catalog()", "catalog()\nimport more", dict.fromkeys(UNITS[1:], "its program does more")),
        ("tenants/lab.yaml", "1 MB/s", "fast", dict.fromkeys(UNITS[1:], "it cannot be told: The catalog has 1 error")),
    ]:
        project.edit(file, old, new)
        assert {stack: text[: len(reasons.get(stack, ""))] for stack, text in changed(project).items()} == reasons
        project.edit(file, new, old)

    assert list(changed(project, {"KAFKA_TENANCY_PASSWORD_SEED": "another seed, long enough"})) == UNITS[1:]
    kafka.admin.set_quotas({entity(client_id="CC-2"): {"producer_byte_rate": 5}})
    assert changed(project) == {"dev.platform": "quota client-id CC-2 producer_byte_rate has drifted"}


@long
def test_a_stack_is_listed_after_a_run_that_saved_no_state_and_while_its_password_is_supplied(kafka, new_project):
    project = two_stacks(kafka, new_project)
    project.stack = "dev.retail"
    project.write("before.json", json.dumps(project.state()))
    project.edit("tenants/retail/shop.yaml", "2 MB/s", "3 MB/s")
    project.up()
    assert changed(project) == {}
    # This is what a run without checkpoints leaves if it is killed at its very end.
    project.pulumi("stack", "import", "--file", "before.json")
    assert changed(project) == {"dev.retail": "its last run did not finish"}
    project.up("--refresh")
    assert changed(project) == {}

    password = project.environment["KAFKA_TENANCY_SASL_PASSWORD"]
    project.pulumi("config", "set", "--secret", "kafka-tenancy:saslPassword", password)
    assert changed(project) == {"dev.retail": "its connection changes"}
    project.up()
    assert changed(project, {"KAFKA_TENANCY_SASL_PASSWORD": ""}).keys() == {"dev.platform"}

    project.edit("tenants/retail/shop.yaml", "web: {", "web: {password: {secret: webPassword, rotation: 1}, ")
    project.pulumi("config", "set", "--secret", "webPassword", "supplied-by-the-team")
    project.up()
    assert changed(project) == {"dev.retail": "it has a supplied password"}


@long
def test_a_tenant_that_is_stuck_fails_only_the_preview_of_its_own_change(kafka, new_project):
    project = new_project(kafka).with_catalog(TWO_UNITS)
    project.up()
    kafka.admin.create_topic("shop.taken", 1)
    project.edit("tenants/retail/shop.yaml", "topics: {", "topics: {taken: {}, ")
    [told] = agreed_previews(project, "--stack", "dev")
    assert (told["status"], [each["is_new"] for each in told["stuck"]]) == ("refused", [True])
    assert told["errors"][0].startswith("tenants/retail/shop.yaml:5: tenant shop: topic shop.taken exists")

    project.up(fails=True)
    assert list(changed(project)) == ["dev"]
    project.edit("tenants/lab.yaml", "1 MB/s", "3 MB/s")
    [told] = agreed_previews(project, "--stack", "dev")
    assert (told["status"], told["errors"], told["rates"][0]["tenant"]) == ("changes", [], "lab")
    comment = run_command(project, "preview", "--stateless", "--stack", "dev", "--format", "markdown")
    assert comment.status == 0
    assert "### Tenants that were stuck before this change (1)" in comment.stdout
