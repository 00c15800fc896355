"""Amazon MSK, imitated: a real broker, moto's Secrets Manager, KMS and IAM, and MSK's own calls on loopback."""

import json
import os
from unittest import mock

import pytest
import yaml

from kafka_tenancy.cluster import msk_secrets
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.sandbox.traffic import TrafficClient, measure
from support.commands import apply_catalog, drift, run_command
from support.deployers import scram_login, to_apply
from support.msk import ACCOUNT, ARN, CLUSTER, KEY, PREFIX, TO_APPLY, running_msk
from support.records import can_log_in
from support.secret_stores import running_moto
from support.shared_kafka import Kafka
from support.values import Acl

ENVIRONMENT, SHOP, STACK = "environments/dev.yaml", "tenants/shop.yaml", "Pulumi.dev.yaml"
IAM_CLIENTS = {"bootstrap_servers": "127.0.0.1:9098", "security_protocol": "SASL_SSL", "sasl_mechanism": "AWS_MSK_IAM"}
SESSION = f"arn:aws:sts::{ACCOUNT}:assumed-role/shop.web/shop.web"


@pytest.fixture(scope="module")
def shared_msk():
    with running_moto() as moto, running_msk(moto) as msk:
        yield msk


@pytest.fixture
def msk(shared_msk):
    return shared_msk.wiped()


def shop(adopt=False, **passwords):
    applications = {name: {"password": password, "produces": ["orders"]} for name, password in passwords.items()}
    return {"cost_center": "CC-1", "adopt": adopt, "topics": {"orders": {}}, "applications": applications}


def environment(**cluster):
    return {"cluster": {"brokers": 1, **CLUSTER, **cluster}, "clients": {"sasl_mechanism": "SCRAM-SHA-512"}}


@pytest.fixture
def project(kafka, msk, new_project):
    made = new_project(kafka).with_catalog({ENVIRONMENT: environment(), SHOP: shop(web={}), STACK: ""})
    made.environment |= msk.deployer
    return made


def apply(project, tenant=None, login=None, preview=True):
    if tenant:
        project.write(SHOP, tenant)
    msk_secrets._opened.cache_clear()
    # `apply_catalog` takes its connection from variables alone.
    cluster = yaml.safe_load((project.folder / ENVIRONMENT).read_text())["cluster"]
    variables = {f"KAFKA_TENANCY_{key.upper()}": cluster[key] for key in CLUSTER if key in cluster} | (login or {})
    with mock.patch.dict(project.environment, variables), mock.patch.dict(os.environ, project.environment, clear=True):
        apply_catalog(project, preview)


def command(project, *arguments, login=None):
    msk_secrets._opened.cache_clear()
    return run_command(project, *arguments, "--env", "dev", env=login)


def previewed(project, login=None):
    return command(project, "preview", "--stateless", "--format", "json", login=login).json()["previews"][0]


def drifted(project, login=None):
    msk_secrets._opened.cache_clear()
    return [(each["rule"], each["message"]) for each in drift(project, env=login)[1]]


def test_a_login_is_a_secret_that_works_until_it_is_rotated_or_removed(kafka, msk, project):
    apply(project)
    assert kafka.admin.users() == {}
    msk.propagate(kafka)
    first = msk.value(f"{PREFIX}shop.web")["password"]
    assert can_log_in(kafka, "shop.web", first)
    assert msk.secrets.describe_secret(SecretId=f"{PREFIX}shop.web")["KmsKeyId"] == KEY
    assert drifted(project, msk.reader) == []

    apply(project, shop(web={"rotation": 1}))
    msk.propagate(kafka)
    second = msk.value(f"{PREFIX}shop.web")["password"]
    assert [can_log_in(kafka, "shop.web", each) for each in (first, second)] == [False, True]

    apply(project, shop())
    msk.propagate(kafka)
    assert not can_log_in(kafka, "shop.web", second)
    assert (msk.associated, msk.names()) == ([], set())


@pytest.mark.long
def test_a_retired_password_does_not_return_with_its_secret(kafka, msk, project):
    def works():
        msk.propagate(kafka)
        return can_log_in(kafka, "shop.web", leaked)

    apply(project)
    leaked = msk.value(f"{PREFIX}shop.web")["password"]
    assert works()
    result = command(project, "suspend", "shop/web", "--retire-password", "--for", "1h", "--reason", "Leaked")
    assert result.status == 0, result.output
    assert "up to 10 minutes" in result.stdout
    assert not works()
    assert command(project, "resume", "shop/web").status == 0
    apply(project, shop())
    assert msk.names() == set()
    apply(project, shop(web={}))
    assert msk.value(f"{PREFIX}shop.web")["password"] != leaked
    assert not works()


@pytest.mark.long
def test_pulumi_creates_restores_rotates_and_removes_logins(kafka, msk, project):
    def password(name):
        return project.outputs()["applications"][f"shop/{name}"]["librdkafka"]["sasl.password"]

    def logs_in(*logins):
        msk.propagate(kafka)
        return [can_log_in(kafka, *login) for login in logins]

    project.write(SHOP, shop(web={}, etl={"secret": "etlPassword"}))
    project.pulumi("config", "set", "--secret", "etlPassword", 'a "supplied" one')
    assert "up to 10 minutes" in project.preview(env=msk.reader).output
    assert msk.names() == set()
    project.up()
    first, etl = ("shop.web", password("web")), ("shop.etl", 'a "supplied" one')
    assert logs_in(first, etl) == [True, True]
    assert project.outputs().keys() == {"applications", "connect"}
    assert first[1] not in json.dumps(project.state())
    assert project.preview("--refresh", env=msk.reader).changes == []

    msk.associated.clear()
    msk.secrets.delete_secret(SecretId=f"{PREFIX}shop.etl")
    assert [rule for rule, _ in drifted(project, msk.reader)] == ["missing", "missing"]
    project.up("--refresh")
    assert logs_in(first, etl) == [True, True]

    project.write(SHOP, shop(web={"rotation": 1}))
    project.up()
    second = ("shop.web", password("web"))
    assert logs_in(first, second, etl) == [False, True, False]
    project.destroy()
    assert logs_in(second) == [False]
    assert msk.names() == set()


@pytest.mark.long
def test_anothers_secret_is_adopted_and_replaced_but_never_changed(kafka, msk, project):
    theirs = msk.add_by_hand("AmazonMSK_legacy", "shop.web", "by-hand")
    other = msk.add_by_hand("AmazonMSK_other", "other", "by-hand")
    # The preview's role cannot read the secrets, and the broker has fewer users than there are of those.
    assert "Tag it with kafka-tenancy:user" in str(previewed(project, msk.reader)["errors"])
    msk.propagate(kafka)
    assert "set `adopt: true`" in str(previewed(project, msk.reader)["errors"])
    with pytest.raises(TenancyError, match="set `adopt: true`"):
        apply(project)

    apply(project, shop(adopt=True, web={}))
    assert (msk.associated, msk.names()) == ([theirs, other], {"AmazonMSK_legacy", "AmazonMSK_other"})
    assert previewed(project, msk.reader)["status"] == "no-changes"

    blind = msk.login([each for each in TO_APPLY if each != "secretsmanager:GetSecretValue"])
    with pytest.raises(TenancyError, match="Could not tell which user"):
        apply(project, shop(adopt=True, web={"rotation": 1}), blind)
    msk.refused.add(f"{PREFIX}shop.web")
    with pytest.raises(TenancyError, match="MSK refused"):
        apply(project, preview=False)
    assert set(msk.associated) == {theirs, other}

    msk.refused.clear()
    apply(project, preview=False)
    msk.propagate(kafka)
    assert not can_log_in(kafka, "shop.web", "by-hand")
    assert can_log_in(kafka, "shop.web", msk.value(f"{PREFIX}shop.web")["password"])
    assert msk.value(theirs)["password"] == "by-hand"


@pytest.mark.long
def test_an_adopted_login_leaves_the_cluster_and_its_secret_stays(msk, project):
    theirs = msk.add_by_hand("AmazonMSK_legacy", "shop.web", "by-hand")
    msk.secrets.tag_resource(SecretId=theirs, Tags=[{"Key": "kafka-tenancy:user", "Value": "shop.web"}])
    assert "set `adopt: true`" in str(previewed(project, msk.reader)["errors"])
    apply(project, shop(adopt=True, web={}))
    apply(project, shop())
    assert (msk.associated, msk.value(theirs)["password"]) == ([], "by-hand")


@pytest.mark.long
@pytest.mark.parametrize("case", ["name", "disabled", "asymmetric", "absent", "full", "denied", "overlap"])
def test_what_msk_would_refuse_is_refused_before_any_write(kafka, msk, project, case):
    login = msk.deployer
    match case:
        case "name":
            msk.add_by_hand(f"{PREFIX}shop.web", "other", "by-hand", associate=False)
            says = "was not written by kafka-tenancy"
        case "disabled":
            msk.kms.disable_key(KeyId=msk.key)
            says = "has KeyState Disabled"
        case "asymmetric":
            key = msk.kms.create_key(KeySpec="RSA_2048", KeyUsage="ENCRYPT_DECRYPT")["KeyMetadata"]["Arn"]
            project.write(ENVIRONMENT, environment(aws_kms_key=key))
            says = "has KeySpec RSA_2048"
        case "absent":
            project.write(ENVIRONMENT, environment(aws_kms_key="alias/none"))
            says = "AWS refused kms:DescribeKey"
        case "full":
            start = f"arn:aws:secretsmanager:eu-west-1:{ACCOUNT}:secret:AmazonMSK_"
            msk.associated += [f"{start}{index}-AbCdEf" for index in range(1000)]
            says = "has 1,000 SCRAM secrets, this adds 1"
        case "denied":
            login, says = msk.login(TO_APPLY[1:]), "AWS refused kafka:ListScramSecrets .* Allow it"
        case _:
            project.write(SHOP, shop(web={"mechanism": "SCRAM-SHA-256"}))
            says = "SCRAM-SHA-512"
    before = msk.names(), kafka.admin.snapshot()
    with pytest.raises(TenancyError, match=says):
        apply(project, login=login)
    assert (msk.names(), kafka.admin.snapshot()) == before


@pytest.mark.long
def test_a_disabled_key_stops_a_new_login_and_no_revocation(kafka, msk, project):
    apply(project, shop(web={}, old={}))
    msk.kms.disable_key(KeyId=msk.key)
    project.write("tenants/hr.yaml", shop(app={}) | {"cost_center": "CC-2"})

    with pytest.raises(TenancyError, match="has KeyState Disabled"):
        apply(project, shop(web={}), preview=False)

    assert msk.names() == {f"{PREFIX}shop.web"}
    assert "User:shop.old" not in {each.principal for each in kafka.admin.snapshot().acls}


@pytest.mark.long
def test_many_logins_go_in_batches_whatever_their_names(kafka, msk, project):
    tenant = shop(**{f"app{index}": {} for index in range(24)})
    tenant["applications"]["odd"] = {"principal": "User:shop.a b/%~"}
    msk.throttled = 4
    apply(project, tenant)
    assert len(msk.associated) == 25
    assert msk.value(f"{PREFIX}shop.a=20b=2F=25=7E")["username"] == "shop.a b/%~"
    assert drifted(project) == []
    apply(project, shop())
    assert (msk.associated, msk.names()) == ([], set())
    apply(project, shop(app1={"rotation": 1}))
    assert [msk.value(arn)["username"] for arn in msk.associated] == ["shop.app1"]


@pytest.mark.long
def test_the_open_default_shuts_no_deployer_out(msk, new_project, tmp_path):
    with Kafka(tmp_path, properties={"allow.everyone.if.no.acl.found": "true"}) as kafka:
        project = new_project(kafka).with_catalog({ENVIRONMENT: environment(), SHOP: shop(web={}), STACK: ""})
        project.environment |= msk.deployer | scram_login(kafka, "deployer", set())
        with pytest.raises(TenancyError, match=r"first ACL on shop\.orders locks out the deployer, since MSK lets no"):
            apply(project)
        assert (kafka.admin.topics(), msk.names()) == ({}, set())

        grants = to_apply("User:deployer")
        kafka.admin.create_acls(*(each for each in grants if each.name == "*"))
        assert any("There is no ACL on the cluster" in note for note in previewed(project)["notes"])
        kafka.admin.create_acls(*grants)
        assert not any("ACL on" in note for note in previewed(project)["notes"])
        apply(project)
        [message] = [message for rule, message in drifted(project) if rule == "allow-everyone"]
        assert "Set it to false" in message


def with_iam(project):
    cluster = {"brokers": 1, "service": "msk", "aws_cluster_arn": ARN}
    lane = {"identity": "user", "slow_lane": {"produce": "500 kB/s"}}
    project.write(ENVIRONMENT, {"cluster": cluster, "clients": IAM_CLIENTS, **lane})
    web = {"iam_role": "teams/shop.web", "produces": ["orders"]}
    project.write(SHOP, shop() | {"quota": {"produce": "3 MB/s"}, "applications": {"web": web}})


@pytest.mark.long
def test_a_quota_reaches_the_roles_session_and_no_other(kafka, msk, project):
    with_iam(project)
    apply(project)
    other = SESSION.removesuffix("shop.web") + "i-0abc"
    for user in (SESSION, other):
        kafka.admin.set_password(user, "stands-for-iam")
    kafka.admin.create_acls(Acl(f"User:{other}", "WRITE", "TOPIC", "shop.orders"))
    flows = [
        TrafficClient("produce", "shop.orders", kafka.client_settings(user, "stands-for-iam"))
        for user in (SESSION, other)
    ]
    rates = measure(flows)
    print(rates)
    assert rates == [pytest.approx(3e6, rel=0.2), pytest.approx(5e5, rel=0.2)]


@pytest.mark.long
@pytest.mark.parametrize("authorizer", ["true", "false"])
def test_a_stuck_tenants_policy_has_nothing_that_was_refused(kafka, msk, project, authorizer):
    def policies():
        documents = project.outputs()["iam"]["shop/web"]["policies"]
        assert [command(project, "config", "shop/web", "--format", "iam-policy").json()] == documents
        return json.dumps(documents)

    with_iam(project)
    project.edit(ENVIRONMENT, "  brokers: 1", f"  brokers: 1\n  authorizer: {authorizer}")
    project.up()
    kafka.admin.create_topic("payroll")
    project.edit(SHOP, "  orders: {}", "  orders: {}\n  pay: {name: payroll}")
    project.edit(SHOP, "    - orders", "    - orders\n    - pay")
    assert "set `adopt: true`" in project.up(fails=True).output
    assert ("/shop.orders" in policies(), "/payroll" in policies()) == (True, False)
    project.edit(SHOP, "adopt: false", "adopt: true")
    project.up()
    assert "/payroll" in policies()


@pytest.mark.long
def test_no_command_takes_an_acl_for_an_iam_clients_access(kafka, msk, project):
    with_iam(project)
    project.preview()
    for preview in (
        previewed(project),
        project.cli("preview", "--stack", "dev", "--format", "json").json()["previews"][0],
    ):
        assert preview["access"] == []
        assert [(each["principal"], each["operations"]) for each in preview["iam_access"]] == [
            (f"User:{SESSION}", ["write"])
        ]
    project.up()
    entry = project.pulumi("stack", "output", "--json").json()["iam"]["shop/web"]
    assert (entry["role"], entry["session"]) == (f"arn:aws:iam::{ACCOUNT}:role/teams/shop.web", "shop.web")
    for source in (["--stack", "dev"], ["--env", "dev"]):
        assert [project.cli("config", "shop/web", *source, "--format", "iam-policy").json()] == entry["policies"]
    assert project.cli("stacks", "--env", "dev", "--changed").stdout.strip() == ""

    kafka.admin.create_topic("hr.pay")
    kafka.admin.create_acls(*(Acl(who, "READ", "TOPIC", "hr.pay") for who in (f"User:{SESSION}", "User:hr.app")))
    explained = command(project, "explain", "shop/web", "--live", "--format", "json").json()
    assert explained["access"] == []
    assert {each["name"] for each in explained["iam_access"]} == {"kafka-cluster", "shop.orders"}
    assert [rule for rule, _ in drifted(project)] == ["unchecked"]
    report = command(project, "import", "--format", "json").json()
    assert "2 bindings" in report["unseen"][0]
    assert "hr.app" not in "".join((project.folder / name).read_text() for name in report["written"])
    assert report["written"] == ["tenants/hr.yaml"]
    assert msk.names() == set()
