"""`throttle`, `suspend` and `resume` on a real broker, with merges in between."""

import itertools
from contextvars import Context
from datetime import UTC, datetime, timedelta
from functools import partial

import msgspec
import pytest

from kafka_tenancy.cluster import objects
from kafka_tenancy.cluster.connection.freshness import FreshReads
from kafka_tenancy.cluster.ledger import Ledger
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.incidents import enforcing
from kafka_tenancy.model.activity import Activity, LogPeriod
from support.commands import apply_catalog, catalog_run, drift, run_command
from support.deployers import scram_login, to_apply
from support.incidents import ENVIRONMENT, HR, IDENTITIES, PRODUCE, SHOP, attempt, files, on_call, password, tenant
from support.probe import Probe
from support.records import can_log_in
from support.shared_kafka import Kafka
from support.values import Acl, entity
from support.waiting import eventually

DENIED = 29
WEB = entity(user="shop.web")


@pytest.fixture(autouse=True)
def _no_draining(monkeypatch):
    monkeypatch.setattr(enforcing, "DRAIN_SECONDS", 0)


@pytest.fixture
def deployed(kafka, new_project):
    def create(identity="client-id", more=None, cluster=kafka):
        project = new_project(cluster).with_catalog(files(identity) | (more or {}))
        apply_catalog(project)
        return project

    return create


def of_web(kafka):
    """The limits on producing that name the noisy user."""
    quotas = kafka.admin.quotas().items()
    return {name: limits[PRODUCE] for name, limits in quotas if ("user", "shop.web") in name and PRODUCE in limits}


def findings(project):
    status, found = drift(project)
    return status, [(each["rule"], each["severity"]) for each in found]


@pytest.mark.parametrize(
    "identity", [pytest.param(each, marks=[pytest.mark.long] * (each != IDENTITIES[1])) for each in IDENTITIES]
)
def test_a_throttle_outlasts_a_merge_and_resume_gives_what_the_catalog_says_now(kafka, deployed, identity):
    project = deployed(identity)
    assert on_call(project, "throttle", "shop/web", "--produce", "1MB/s")["also_hit"] == []
    assert of_web(kafka) == {WEB: 1e6}
    assert findings(project) == (0, [("override", "warning")])
    explained = on_call(project, "explain", "shop/web", "--live")
    assert (explained["quotas"][PRODUCE]["source"], explained["overrides"][0]["by"]) == ("override", "on-call")

    project.write(SHOP, tenant("CC-1", "6 MB/s") | {"client_id": "renamed"})
    preview = run_command(project, "preview", "--stateless", "--env", "dev")
    assert "shop/web is throttled to 1 MB/s to produce by on-call" in " ".join(preview.stdout.split())
    assert "by hand" not in preview.stdout
    apply_catalog(project)
    assert of_web(kafka) == {WEB: 1e6}
    assert findings(project) == (0, [("override", "warning")])

    assert on_call(project, "resume", "shop/web")["overrides"] == []
    assert on_call(project, "explain", "shop/web", "--live")["quotas"][PRODUCE]["value"] == 6e6
    assert findings(project) == (0, [])


def test_a_suspension_stops_an_open_connection_and_a_retired_password_never_returns(kafka, deployed):
    project = deployed()
    leaked = password(project, "shop.web")
    with (
        Probe(kafka, "shop.web", leaked, "CC-1") as web,
        Probe(kafka, "hr.web", password(project, "hr.web"), "CC-2") as neighbour,
    ):
        assert eventually(lambda: not web.produce("shop.orders").error)
        on_call(project, "suspend", "shop/web", "--retire-password")
        assert (web.produce("shop.orders").error, web.fetch("shop.orders").error) == (DENIED, DENIED)
        assert neighbour.produce("hr.orders").error == 0
    assert findings(project) == (0, [("override", "warning")] * 2)

    project.write(SHOP, tenant("CC-1") | {"applications": {}})
    apply_catalog(project)
    assert "connections.max.reauth.ms" in str(on_call(project, "resume", "shop/web")["notes"])
    project.write(SHOP, tenant("CC-1"))
    apply_catalog(project)
    assert not can_log_in(kafka, "shop.web", leaked)

    project.write(SHOP, tenant("CC-1", password={"rotation": 1}))
    apply_catalog(project)
    with Probe(kafka, "shop.web", password(project, "shop.web", 1), "CC-1") as web:
        assert web.produce("shop.orders").error == 0
    assert findings(project) == (0, [])


@pytest.mark.long
@pytest.mark.parametrize("identity", IDENTITIES)
@pytest.mark.parametrize("target", [("shop/web",), ("shop",), ("--user", "shop.web"), ("--client-id", "CC-1")])
def test_the_broker_holds_the_client_to_it_and_spares_the_neighbour(kafka, deployed, identity, target):
    project = deployed(identity)
    before = kafka.admin.snapshot()
    on_call(project, "throttle", *target, "--produce", "20kB/s")
    for client_id in ("CC-1",) if "--client-id" in target else ("CC-2",):
        with Probe(kafka, "shop.web", password(project, "shop.web"), client_id) as web:
            assert web.produce("shop.orders", 400_000).throttle_seconds > 5
    with Probe(kafka, "hr.web", password(project, "hr.web"), "CC-2") as neighbour:
        assert neighbour.produce("hr.orders", 400_000).throttle_seconds == 0
    on_call(project, "resume", *target)
    assert kafka.admin.snapshot() == before


@pytest.mark.long
def test_overlapping_overrides_end_one_by_one_and_foreign_quotas_come_back(kafka, deployed):
    two = tenant("CC-1")
    two["applications"]["etl"] = {"produces": ["orders"]}
    project = deployed("user", {SHOP: two})
    kafka.admin.set_quotas({entity(user="bob"): {PRODUCE: 9e6}, entity(user="bob", client_id="x"): {PRODUCE: 7e6}})
    before = kafka.admin.snapshot()

    on_call(project, "throttle", "shop", "--produce", "2MB/s")
    on_call(project, "throttle", "shop/web", "--produce", "300kB/s")
    on_call(project, "throttle", "--user", "bob", "--produce", "1MB/s", "--for", "1ms", "--reason", "Brief")
    assert of_web(kafka) == {WEB: 3e5}
    assert entity(user="bob", client_id="x") not in kafka.admin.quotas()
    on_call(project, "resume", "shop/web")
    assert of_web(kafka) == {WEB: 1e6}
    assert [each["target"] for each in on_call(project, "resume", "--expired")["ended"]] == ["user bob"]
    assert of_web(kafka) == {WEB: 1e6}
    on_call(project, "resume", "shop")
    assert kafka.admin.snapshot() == before


@pytest.mark.long
@pytest.mark.parametrize("order", [1, -1])
def test_a_throttle_on_a_user_does_not_lift_one_on_its_client_id(kafka, deployed, order):
    def limit():
        return on_call(project, "explain", "shop/web", "--live")["quotas"][PRODUCE]["value"]

    project = deployed()
    before = kafka.admin.snapshot()
    for each in [("--client-id", "CC-1", "--produce", "20kB/s"), ("shop/web", "--produce", "1MB/s")][::order]:
        on_call(project, "throttle", *each)
    assert limit() == 2e4
    with Probe(kafka, "shop.web", password(project, "shop.web"), "CC-1") as web:
        assert web.produce("shop.orders", 400_000).throttle_seconds > 5
    assert findings(project)[0] == 0
    first, second = [("--client-id", "CC-1"), ("shop/web",)][::order]
    on_call(project, "resume", *first)
    assert limit() == (1e6 if order == 1 else 2e4)
    on_call(project, "resume", *second)
    assert kafka.admin.snapshot() == before


@pytest.mark.long
@pytest.mark.parametrize("command", [("suspend", "shop"), ("throttle", "shop", "--produce", "1MB/s")])
def test_a_tenant_cannot_add_a_login_that_its_override_does_not_bind(kafka, deployed, command):
    project = deployed("user")
    on_call(project, *command)
    two = tenant("CC-1")
    two["applications"]["copy"] = {"produces": ["orders"]}
    project.write(SHOP, two)
    preview = run_command(project, "preview", "--stateless", "--env", "dev")
    assert preview.status == 1
    assert "User:shop.copy would escape" in " ".join(preview.stdout.split())
    project.write(HR, tenant("CC-2", "6 MB/s"))
    with pytest.raises(TenancyError, match=r"User:shop\.copy would escape"):
        apply_catalog(project)
    assert "shop.copy" not in kafka.admin.users()
    assert kafka.admin.quotas()[entity(user="hr.web")][PRODUCE] == 6e6

    on_call(project, *command)
    apply_catalog(project)
    assert "shop.copy" in kafka.admin.users()
    assert findings(project) == (0, [("override", "warning")])


@pytest.mark.long
def test_a_log_does_not_clear_a_suspended_client(deployed, tmp_path):
    def unknown():
        [preview] = on_call(project, "preview", "--stateless", "--activity", str(log))["previews"]
        return {each["principal"] for each in preview["use_unknown"]}

    project, log, now = deployed(), tmp_path / "activity.json", datetime.now(UTC)
    log.write_bytes(
        msgspec.json.encode(Activity(environment="dev", watched=(LogPeriod(now - timedelta(days=8), now),)))
    )
    project.write(SHOP, tenant("CC-1", consumes=[]))
    assert unknown() == set()
    on_call(project, "suspend", "shop/web")
    assert unknown() == {"User:shop.web"}


@pytest.mark.long
def test_an_import_under_an_override_adopts_what_lies_beneath(kafka, new_project):
    project = new_project(kafka).with_catalog({ENVIRONMENT: {"cluster": {"brokers": 1}, "identity": "user"}})
    kafka.admin.create_topic("ads.views")
    kafka.admin.create_acls(Acl("User:ads", "WRITE", "TOPIC", "ads.views"))
    kafka.admin.set_quotas({entity(user="ads"): {PRODUCE: 9e6}})
    before = kafka.admin.acls()
    on_call(project, "throttle", "--user", "ads", "--produce", "123kB/s")
    on_call(project, "suspend", "--user", "ads")
    assert on_call(project, "import")["changes"] == []
    assert "9 MB/s" in (project.folder / "tenants/ads.yaml").read_text()
    apply_catalog(project)
    assert kafka.admin.quotas()[entity(user="ads")] == {PRODUCE: 123e3}
    [claim] = run_command(project, "claims", "list", "--env", "dev", "--format", "json").json()["claims"]
    assert run_command(project, "claims", "release", claim["claim"], "--env", "dev", "--yes").status == 0
    assert kafka.admin.quotas()[entity(user="ads")] == {PRODUCE: 123e3}
    assert kafka.admin.acls() != before
    on_call(project, "resume", "--user", "ads")
    assert (kafka.admin.quotas()[entity(user="ads")], kafka.admin.acls()) == ({PRODUCE: 9e6}, before)


@pytest.mark.long
@pytest.mark.parametrize("leaving", [{"applications": {}}, {"release": True}])
def test_an_application_that_leaves_stays_throttled_until_resume(kafka, deployed, leaving):
    project = deployed("user")
    on_call(project, "throttle", "shop/web", "--produce", "1MB/s")
    project.write(SHOP, tenant("CC-1", "6 MB/s"))
    apply_catalog(project)
    project.write(SHOP, tenant("CC-1", "6 MB/s") | leaving)
    apply_catalog(project)
    assert of_web(kafka) == {WEB: 1e6}
    on_call(project, "resume", "shop/web")
    assert of_web(kafka) == ({WEB: 6e6} if "release" in leaving else {})


@pytest.mark.long
def test_another_repo_can_throttle_and_import_and_the_report_tell_it_apart(kafka, deployed, new_project, tmp_path):
    project = deployed()
    other = new_project(kafka, "other").with_catalog({ENVIRONMENT: files(platform="elsewhere")[ENVIRONMENT]})
    kafka.admin.create_topic("ads.views")
    kafka.admin.create_acls(Acl("User:ads", "WRITE", "TOPIC", "ads.views"))
    on_call(other, "throttle", "shop/web", "--produce", "1MB/s")
    on_call(other, "throttle", "--user", "ads", "--produce", "123kB/s")
    on_call(other, "suspend", "--user", "ads")
    assert of_web(kafka) == {WEB: 1e6}

    imported = attempt(other, "import")
    written = (other.folder / "tenants/ads.yaml").read_text() + imported.stdout
    assert "deny" not in written
    assert "123" not in written
    assert "An override is not imported: user ads is suspended" in imported.stderr
    on_call(project, "report", "--live", "-o", str(tmp_path / "report.html"))
    assert "shop/web is throttled to 1 MB/s" in (tmp_path / "report.html").read_text()


@pytest.mark.long
def test_what_must_not_or_cannot_be_cut_off_is_refused(kafka, deployed):
    project = deployed()
    scram_login(kafka, "ci", to_apply("User:ci"))
    scram_login(kafka, "replica", {Acl("User:replica", "CLUSTER_ACTION", "CLUSTER", "kafka-cluster")})
    before, rate = kafka.admin.snapshot(), ("--produce", "1MB/s")
    for expected, *arguments in [
        ("is the deployer", "suspend", "--user", project.environment["KAFKA_TENANCY_SASL_USERNAME"]),
        ("deployer's ACLs", "throttle", "--user", "ci", *rate),
        ("deployer's client id", "throttle", "--client-id", "kafka-tenancy", *rate),
        ("as a broker", "suspend", "--user", "replica"),
        ("super user", "suspend", "--user", "broker", "--retire-password"),
        ("is everyone", "suspend", "--user", "*"),
        ("needs a principal", "suspend", "--user", "ANONYMOUS"),
        ("needs a principal", "suspend", "--client-id", "CC-1"),
        ("shop/web", "throttle", "shop/wbe", *rate),
        ("shop/web", "resume", "shop/wbe"),
        ("--for must be", "throttle", "shop", *rate, "--for", "forever", "--reason", "x"),
        ("reads as bits", "throttle", "shop", "--produce", "1Mbps"),
    ]:
        result = attempt(project, *arguments)
        assert (bool(result.status), expected in result.stderr) == (True, True), (arguments, result.output)
    assert kafka.admin.snapshot() == before


@pytest.mark.long
def test_on_a_cluster_that_allows_everyone_a_suspension_closes_nothing_to_others(deployed, tmp_path):
    with Kafka(tmp_path, properties={"allow.everyone.if.no.acl.found": "true"}) as kafka:
        project = deployed(cluster=kafka)
        kafka.admin.create_topic("open")
        assert "what has none: the cluster itself" in str(on_call(project, "suspend", "shop/web")["notes"])
        with Probe(kafka, "shop.web", password(project, "shop.web"), "CC-1") as web:
            assert web.produce("shop.orders").error == DENIED
        with Probe(kafka, "hr.web", password(project, "hr.web"), "CC-2") as neighbour:
            assert eventually(lambda: neighbour.produce("open").error == 0)


class Killed(BaseException):
    """Nothing catches it, and the commands have no clean-up, so it stops them as SIGKILL would."""


def interrupt(patch, step, action):
    """Calls `action` just before the write with this number, to the ledger or to the brokers."""
    steps = itertools.count()

    def counting(write):
        def call(first, second, *rest):
            if (second or any(rest)) and next(steps) == step:
                action()
            return write(first, second, *rest)

        return call

    for owner, name in ((Ledger, "append"), (objects, "write"), (objects, "remove")):
        patch.setattr(owner, name, counting(getattr(owner, name)))


def is_killed(project, step, *arguments):
    def kill():
        raise Killed

    with pytest.MonkeyPatch.context() as patch:
        interrupt(patch, step, kill)
        try:
            on_call(project, *arguments)
        except Killed:
            return True
    return False


@pytest.mark.long
@pytest.mark.parametrize(
    ("identity", "command"),
    [
        ("user", ("throttle", "shop/web", "--produce", "1MB/s")),
        ("user-and-client-id", ("throttle", "shop/web", "--produce", "1MB/s")),
        ("client-id", ("suspend", "shop/web")),
    ],
)
def test_a_command_that_is_killed_at_any_step_is_completed_by_the_next(kafka, deployed, identity, command):
    project = deployed(identity)
    before = kafka.admin.snapshot()
    on_call(project, *command)
    during, kills = kafka.admin.snapshot(), 0
    for step in itertools.count():
        on_call(project, *command)
        was_killed = is_killed(project, step, "resume", "shop/web")
        on_call(project, "resume", "--expired")
        assert kafka.admin.snapshot() == (before if step else during), step
        on_call(project, "resume", "shop/web")
        was_killed += is_killed(project, step, *command)
        on_call(project, "resume", "--expired")
        assert kafka.admin.snapshot() == (during if step else before), step
        if not was_killed:
            break
        kills += was_killed
    print(f"{kills} kills")
    assert kills >= 5


@pytest.mark.long
def test_a_retirement_that_is_killed_at_any_step_is_completed_by_the_next(kafka, deployed):
    project = deployed()
    for step in itertools.count(1):
        project.write(SHOP, tenant("CC-1", password={"rotation": step}))
        apply_catalog(project)
        assert can_log_in(kafka, "shop.web", leaked := password(project, "shop.web", step))
        was_killed = is_killed(project, step, "suspend", "shop/web", "--retire-password")
        on_call(project, "resume", "shop/web")
        assert not can_log_in(kafka, "shop.web", leaked), step
        if not was_killed:
            break
    print(f"{step - 1} kills")
    assert step > 4


@pytest.mark.long
@pytest.mark.parametrize("merge_is_inside", [False, True])
@pytest.mark.parametrize("command", [("throttle", "shop/web", "--produce", "1MB/s"), ("resume", "shop/web")])
def test_a_merge_and_a_command_may_each_come_between_any_two_steps_of_the_other(
    kafka, deployed, command, merge_is_inside
):
    project = deployed("user-and-client-id")
    runs = [lambda: apply_catalog(project), lambda: attempt(project, *command)]
    outer, inner = reversed(runs) if merge_is_inside else runs
    for step in itertools.count():
        if command[0] == "resume":
            on_call(project, "throttle", "shop/web", "--produce", "1MB/s")
        project.write(SHOP, tenant("CC-1", f"{step + 10} MB/s") | {"client_id": f"id-{step}"})
        ran = []
        with pytest.MonkeyPatch.context() as patch:
            interrupt(patch, step, lambda ran=ran: ran.append(inner()))
            outer()
        if not ran:
            break
        if command[0] == "throttle":
            assert of_web(kafka) == {WEB: 1e6}, step
            on_call(project, "resume", "shop/web")
        assert of_web(kafka) == {WEB: 2e5, entity(user="shop.web", client_id=f"id-{step}"): (step + 10) * 1e6}, step
    print(f"{step} interleavings")
    assert step >= 3


@pytest.mark.long
@pytest.mark.parametrize("command", [("throttle", "--produce", "1MB/s"), ("suspend", "--retire-password")])
def test_an_override_that_begins_during_a_first_claim_holds_at_its_end(kafka, new_project, command):
    began = 0
    for step in itertools.count():
        project = new_project(kafka.wiped()).with_catalog(files("user"))
        deployment, request = catalog_run(project)
        # In a context of its own, or the claim would defer the command's read-backs too.
        ran, run = [], partial(Context().run, attempt, project, command[0], "shop/web", *command[1:])
        with deployment.session, pytest.MonkeyPatch.context() as patch:
            interrupt(patch, step, lambda ran=ran, run=run: ran.append(run()))
            deployment.take(msgspec.structs.replace(request, resource_count=1))
            patch.undo()
            deployment.resource_created(request.claimant.key)
        if not ran:
            break
        if ran[0].status == 0:
            began += 1
            assert can_log_in(kafka, "shop.web", password(project, "shop.web")) == (command[0] == "throttle"), step
            assert command[0] == "suspend" or of_web(kafka) == {WEB: 1e6}, step
    assert began >= 3


@pytest.mark.long
def test_a_throttle_between_a_merges_write_and_its_read_back_does_not_fail_it(kafka, deployed, monkeypatch):
    project, read_back = deployed("user"), FreshReads._await_visible

    def throttle_first(*arguments):
        monkeypatch.setattr(FreshReads, "_await_visible", read_back)
        eventually(lambda: of_web(kafka) == {WEB: 9e6})
        Context().run(on_call, project, "throttle", "shop/web", "--produce", "1MB/s")
        read_back(*arguments)

    monkeypatch.setattr(FreshReads, "_await_visible", throttle_first)
    project.write(SHOP, tenant("CC-1", "9 MB/s"))
    apply_catalog(project)

    assert of_web(kafka) == {WEB: 1e6}
    on_call(project, "resume", "shop/web")
    assert of_web(kafka) == {WEB: 9e6}
