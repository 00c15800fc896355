"""`pulumi up` delivers each client's secret to its tenant, and to nobody else."""

import base64
import json
import re
import signal
import time
import zlib

import pytest
from confluent_kafka import Producer

from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.cluster.session import Session
from kafka_tenancy.model.connection import Connection
from support.commands import run_command
from support.probe import Probe
from support.project import NO_CHECKPOINTS
from support.records import can_log_in
from support.secret_stores import REGION, DeniedError, closed_address

ENVIRONMENT, SHOP, NEIGHBOUR = "environments/dev.yaml", "tenants/retail/shop.yaml", "tenants/europe/shop-eu.yaml"
WEB, ETL, THEIRS = "kafka/dev/shop/web", "kafka/dev/shop/etl", "kafka/dev/shop-eu/web"


def environment(store=None, **keys):
    return {"cluster": {"brokers": 1}} | ({"secrets": {"store": store.kind, **keys}} if store else {})


def tenant(center="CC-1", **passwords):
    applications = {name: {"password": password, "produces": ["orders"]} for name, password in passwords.items()}
    return {"cost_center": center, "topics": {"orders": {}}, "applications": applications}


def policy(project, *name):
    result = run_command(project, "config", *name, "--env", "dev", "--format", "secrets-policy")
    assert result.status == 0, result.stderr
    return result.stdout


@pytest.fixture
def project_with(kafka, new_project):
    """Its deployer has the printed policy, and no other."""

    def create(store, shop):
        files = {ENVIRONMENT: environment(store), SHOP: shop, NEIGHBOUR: tenant("CC-2", web={})}
        project = new_project(kafka).with_catalog(files)
        project.environment |= store.login(policy(project))
        return project

    return create


@pytest.fixture
def nowhere():
    with closed_address() as url:
        yield {"VAULT_ADDR": url, "AWS_ENDPOINT_URL": url}


def produces(secret):
    errors, producer = [], Producer(json.loads(secret["librdkafka.json"]) | {"message.timeout.ms": 10_000})
    producer.produce("shop.orders", b"1", on_delivery=lambda error, _: errors.append(error))
    producer.flush()
    return errors == [None]


def works(kafka, secret):
    return can_log_in(kafka, secret["username"], secret["password"])


def merge(project, env=None, fails=False):
    """The deploy workflow's command. Returns the options of each of its runs, and what it printed."""
    env = NO_CHECKPOINTS | (env or {})
    listed = project.cli("stacks", "--env", "dev", "--changed", "--options", "--format", "json", env=env).json()
    output = project.cli("up", "--env", "dev", "--yes", env=env, fails=fails).output
    return [[each.rpartition(":")[2] for each in options] for options in listed["options"].values()], output


def in_the_clear(project, kafka, *runs):
    """The state with its packed requests opened, the ledger, and all that these runs printed or logged."""
    state = json.dumps(project.state())
    packed = [zlib.decompress(base64.b64decode(each)).decode() for each in re.findall(r'"__wish": "([^"]+)"', state)]
    with Session(Connection().overridden(project.environment)) as session:
        ledger = repr(Ledger(session).records())
    assert WEB in ledger
    return "".join([state, *packed, ledger, *(run.output + json.dumps(run.events) for run in runs)])


def test_a_tenants_token_gives_working_settings_across_a_rotation_and_no_neighbours(kafka, store, project_with):
    project = project_with(store, tenant(web={}, etl={}) | {"connect": {"sinks": {}}})
    first, token = project.up(), store.login(policy(project, "shop"))

    before, worker = store.read(WEB, token), store.read("kafka/dev/shop/sinks", token)
    assert produces(before)
    assert works(kafka, worker)
    assert "group.id=" in worker["worker.properties"]
    assert store.read(THEIRS)["username"] == "shop-eu.web"
    with pytest.raises(DeniedError):
        store.read(THEIRS, token)

    project.write(SHOP, tenant(web={"rotation": 1}))
    second = project.up()

    after = store.read(WEB, token)
    assert produces(after)
    assert not works(kafka, before)
    assert store.paths() == {WEB, THEIRS}
    assert not re.search(f"{before['password']}|{after['password']}", in_the_clear(project, kafka, first, second))


@pytest.mark.long
def test_a_store_that_is_down_holds_up_no_revocation_and_the_next_merge_completes(kafka, store, project_with, nowhere):
    project = project_with(store, tenant(web={}, etl={}))
    assert "Could not reach" in project.up(env=nowhere, fails=True).output
    merge(project)
    web, etl = store.read(WEB), store.read(ETL)
    assert produces(web)
    assert merge(project)[0] == []

    project.write(SHOP, tenant(web={"rotation": 1}, new={}))
    _, output = merge(project, nowhere, fails=True)

    assert re.search(rf"Not written: .*{WEB}.*Could not reach", output)
    assert re.search(rf"Not deleted: .*{ETL}", output)
    assert "To be written to the secret store" in output
    assert [works(kafka, web), works(kafka, etl)] == [False, False]

    merge(project)
    assert produces(store.read(WEB))
    assert store.paths() == {WEB, THEIRS, "kafka/dev/shop/new"}
    assert merge(project)[0] == []

    assert "were not checked" in project.up(env=nowhere).output
    project.write(SHOP, tenant(web={"rotation": 2}, new={}))
    assert merge(project)[0] == [["catalog", "shop"]]
    assert produces(web := store.read(WEB))

    project.write(SHOP, tenant(web={"rotation": 2}))
    project.up(env=nowhere, fails=True)
    assert "Not deleted" in project.destroy(env=nowhere, fails=True).output
    assert not works(kafka, web)
    project.destroy()
    assert store.paths() == set()


@pytest.mark.long
def test_a_store_that_hangs_is_given_up_once(kafka, vault, project_with):
    project = project_with(vault, tenant(web={}, etl={}))
    project.up()
    etl = vault.read(ETL)
    project.write(SHOP, tenant(web={"rotation": 1}))
    vault.process.send_signal(signal.SIGSTOP)
    try:
        assert "ReadTimeout" in project.up(fails=True).output
    finally:
        vault.process.send_signal(signal.SIGCONT)
    assert not works(kafka, etl)


@pytest.mark.long
def test_previews_need_no_store_and_a_secret_changed_by_hand_is_repaired(vault, project_with, nowhere):
    def effects(*options):
        result = project.cli("preview", "--stack", "dev", "--format", "json", *options, env=nowhere, fails=None)
        assert "Vault" not in result.output
        return {
            each["subject"].rpartition("/")[2]: each["effect"]
            for each in result.json()["previews"][0]["changes"]
            if each["subject"].startswith("secret ")
        }

    project = project_with(vault, tenant(web={}, etl={}))
    project.up()
    assert project.preview(env=nowhere).changes == []
    vault.put(WEB, {"password": "by hand"})
    vault.purge(ETL)
    assert merge(project)[0] == [["catalog"]]
    assert produces(vault.read(WEB))
    assert produces(vault.read(ETL))

    project.write(SHOP, tenant(web={"rotation": 1}, new={}))
    expected = {
        "web": "Updated in the secret store",
        "new": "Written to the secret store",
        "etl": "Deleted from the secret store",
    }
    assert effects() == effects("--stateless") == expected


@pytest.mark.long
def test_a_supplied_password_follows_and_never_goes_back(kafka, vault, project_with, nowhere):
    def deploy(secret, **options):
        project.pulumi("config", "set", "--secret", "webPassword", secret)
        return project.up(**options)

    project = project_with(vault, tenant(web={"secret": "webPassword"}))
    runs = [deploy('first "value"')]
    assert produces(vault.read(WEB))
    runs.append(deploy("second-value"))
    assert vault.read(WEB)["password"] == "second-value"
    assert project.up().changes == []

    runs.append(deploy("third-value", env=nowhere, fails=True))
    assert not works(kafka, vault.read(WEB))
    merge(project)
    assert produces(vault.read(WEB))

    runs.append(deploy("second-value", fails=True))
    assert vault.read(WEB)["password"] == "third-value"
    assert not re.search("(second|third)-value", in_the_clear(project, kafka, *runs))


@pytest.mark.long
def test_a_targeted_run_delivers_only_the_passwords_that_it_sets(kafka, vault, project_with):
    project = project_with(vault, tenant(web={}))
    project.up()
    urns = {each["urn"].rpartition("kafka:")[2]: each["urn"] for each in project.state()["deployment"]["resources"]}
    before = vault.read(WEB), vault.read(THEIRS)
    project.write(SHOP, tenant(web={"rotation": 1}))
    project.write(NEIGHBOUR, tenant("CC-2", web={"rotation": 1}))

    project.up("--target", urns["Claim::catalog"], "--target", urns["Tenant::shop"])
    assert (vault.read(WEB) == before[0], vault.read(THEIRS) == before[1]) == (False, True)
    assert works(kafka, vault.read(WEB))
    assert works(kafka, vault.read(THEIRS))

    merge(project)
    assert not works(kafka, before[1])
    assert works(kafka, vault.read(THEIRS))


@pytest.mark.long
def test_secrets_follow_a_new_path_and_store_and_go_with_the_key(vault, moto, project_with, nowhere):
    project = project_with(vault, tenant(web={}))
    project.environment |= vault.admin | moto.admin
    project.up()
    project.write(ENVIRONMENT, environment(vault, path="teams/{tenant}/{environment}/kafka-{name}"))
    vault.put(taken := "teams/shop-eu/dev/kafka-web", {"theirs": "1"})

    assert re.search(f"{taken}. It was written by something else", project.up(fails=True).output)
    assert vault.paths() == {"teams/shop/dev/kafka-web", taken, THEIRS}

    project.write(ENVIRONMENT, environment(moto))
    project.up()
    assert (vault.paths(), vault.read(taken), moto.paths()) == ({taken}, {"theirs": "1"}, {WEB, THEIRS})

    project.write(ENVIRONMENT, environment(moto, region=REGION))
    project.up()
    assert moto.paths() == {WEB, THEIRS}

    project.write(ENVIRONMENT, environment())
    assert "forget-secrets" in project.up(env=nowhere, fails=True).output
    assert "no longer tracked" in project.up(env=nowhere | {"KAFKA_TENANCY_CONSENT": "forget-secrets"}).output
    assert project.up(env=nowhere).changes == []


@pytest.mark.long
def test_a_tenant_keeps_its_secrets_when_it_moves_to_another_stack_or_owner_id(kafka, vault, project_with):
    project = project_with(vault, tenant(web={}, etl={}))
    project.write("tenants/retail/till.yaml", {"cost_center": "CC-3"})
    for stack in ("dev.retail", "dev.europe"):
        project.up(stack=stack)
    project.remove(SHOP)
    project.write("tenants/europe/shop.yaml", tenant(web={"rotation": 1}))

    project.up(stack="dev.retail")
    assert produces(vault.read(WEB))
    project.up(stack="dev.europe")
    assert produces(vault.read(WEB))
    project.destroy(stack="dev.retail")
    assert vault.paths() == {WEB, THEIRS}

    project.edit("Pulumi.yaml", "test-", "renamed-")
    project.up(stack="dev.europe")
    assert produces(vault.read(WEB))
    assert project.up(stack="dev.europe").changes == []
    project.destroy(stack="dev.europe")
    assert vault.paths() == set()


@pytest.mark.long
def test_a_stuck_tenant_keeps_its_secrets_and_a_released_one_leaves_them(kafka, vault, project_with):
    project = project_with(vault, tenant(web={"rotation": 1}, etl={}))
    project.up()
    before = vault.read(WEB), vault.read(ETL)
    kafka.admin.create_topic("shop.taken")
    project.write(SHOP, tenant(web={"rotation": 2}, new={}) | {"topics": {"orders": {}, "taken": {}}})
    project.write(NEIGHBOUR, tenant("CC-2", web={"rotation": 1}))

    assert "not all of shop" in project.up(fails=True).output
    assert all(works(kafka, vault.read(path)) for path in vault.paths())
    assert (vault.read(WEB), vault.read(ETL)) == before

    project.write(SHOP, tenant(web={"rotation": 1}, etl={}) | {"release": True})
    project.up()
    project.destroy()
    assert (vault.paths(), vault.read(WEB)) == ({WEB, ETL}, before[0])


@pytest.mark.long
def test_a_lost_ledger_loses_no_secret(kafka, vault, project_with):
    project = project_with(vault, tenant(web={}))
    project.up()
    kafka.admin.delete_topics("_kafka_tenancy")
    project.write(SHOP, tenant(web={"rotation": 1}))
    project.up()
    assert produces(vault.read(WEB))
    project.destroy()
    assert vault.paths() == set()


@pytest.mark.long
def test_a_business_unit_delivers_its_secrets_and_takes_them_along(kafka, vault, new_project, nowhere):
    project = new_project(kafka).with_program("""
        from kafka_tenancy import BusinessUnit, Cluster

        cluster = Cluster("kafka")
        BusinessUnit(
            "retail",
            cluster=cluster,
            template="event-driven",
            environment_settings={"cluster": {"brokers": 1}, "secrets": {"store": "vault"}},
            tenants={"shop": {"cost_center": "CC-1", "parameters": {"services": {"web": {"publishes": ["orders"]}}}}},
        )
    """)
    project.environment |= vault.admin
    assert "Could not reach Vault" in project.up(env=nowhere, fails=True).output
    project.up()
    assert produces(vault.read(WEB))
    project.with_program("from kafka_tenancy import Cluster\n\nCluster('kafka')\n").up()
    assert vault.paths() == set()


@pytest.mark.long
def test_the_store_gets_a_new_password_just_after_the_broker(kafka, vault, project_with):
    def logs_in(password):
        try:
            with Probe(kafka, "shop.web", password, "probe"):
                return True
        except (AssertionError, OSError):
            return False

    project = project_with(vault, tenant(web={}))
    project.up()
    old = password = vault.read(WEB)["password"]
    project.write(SHOP, tenant(web={"rotation": 1}))
    with project.start_up() as run:
        while password == old:
            assert run.poll() is None
            asked = time.monotonic()
            if logs_in(old):
                worked = asked
            password = vault.read(WEB)["password"]
        gap = time.monotonic() - worked
        assert logs_in(password)
        run.communicate()
    print(f"The store had a password that did not work for at most {gap:.2f} s.")
    assert (run.returncode, gap < 3) == (0, True)
