"""IAM policies against the bindings that they stand for, and the rules on roles and quotas."""

import json
import random
import re
import shutil

import pytest

from kafka_tenancy.cli.main import main
from kafka_tenancy.clients.iam_policies import applied_policies
from kafka_tenancy.clients.stack_outputs import application_outputs, connect_outputs
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.acls import OPERATIONS, Binding
from kafka_tenancy.model.authorizer import is_allowed
from kafka_tenancy.model.claims import FORMAT, Claimant, Record
from kafka_tenancy.model.iam_policies import documents_of, statements_of
from kafka_tenancy.model.msk import ClusterArn
from kafka_tenancy.model.objects import ObjectState
from kafka_tenancy.model.quotas import Entity
from kafka_tenancy.plan.desired import states_of
from kafka_tenancy.plan.iam import iam_outputs
from kafka_tenancy.plan.rules import findings_of
from support.catalogs import catalog_of, documented_files
from support.plans import plan_of, write_catalog
from support.project import EXAMPLE
from support.rule_cases import IAM, LANE, MSK, ORDERS, RATES, SESSION, WRITER, app
from support.secret_stores import running_moto

ARN = "arn:aws:kafka:eu-west-1:111122223333:cluster/main/0a1b2c3d-1"
ROLE = "arn:aws:iam::111122223333:role"
INFERRED = "cluster: {security_protocol: SASL_SSL, sasl_mechanism: AWS_MSK_IAM}\n"
# The MSK developer guide's "equivalent to Apache Kafka's ... ACL", by action.
EQUIVALENTS = {
    action: tuple(equivalent.split())
    for action, equivalent in {
        "DescribeCluster": "describe cluster",
        "AlterCluster": "alter cluster",
        "DescribeClusterDynamicConfiguration": "describe_configs cluster",
        "AlterClusterDynamicConfiguration": "alter_configs cluster",
        "CreateTopic": "create topic",
        "DescribeTopic": "describe topic",
        "AlterTopic": "alter topic",
        "DeleteTopic": "delete topic",
        "DescribeTopicDynamicConfiguration": "describe_configs topic",
        "AlterTopicDynamicConfiguration": "alter_configs topic",
        "ReadData": "read topic",
        "WriteData": "write topic",
        "DescribeGroup": "describe group",
        "AlterGroup": "read group",
        "DeleteGroup": "delete group",
        "DescribeTransactionalId": "describe transactional_id",
        "AlterTransactionalId": "write transactional_id",
    }.items()
}


def as_regex(pattern):
    """IAM's wildcards and variables. A variable that a request lacks could be anything here, to show a leak."""
    pieces = re.findall(r"\$\{[^}]*\}|.", pattern, re.S)
    meanings = {"*": ".*", "?": ".", "${*}": r"\*", "${?}": r"\?", "${$}": r"\$"}
    return "".join(meanings.get(piece, ".*" if piece.startswith("${") else re.escape(piece)) for piece in pieces)


def allows(policies, action, resource="cluster", name=""):
    arn = ARN if resource == "cluster" else f"{ARN.replace('cluster', resource.replace('_', '-'))}/{name}"
    effects = {
        statement["Effect"]
        for policy in policies
        for statement in policy["Statement"]
        if f"kafka-cluster:{action}" in statement["Action"]
        and any(re.fullmatch(as_regex(each), arn, re.S) for each in statement["Resource"])
    }
    return effects == {"Allow"}


def policies_of(bindings):
    return json.loads(json.dumps(list(documents_of(statements_of(bindings), ClusterArn.parse(ARN)))))


def output_of(plan, name):
    return iam_outputs(plan, plan.directory.all_clients)["iam"][name]


def rules_of(folder, prod, **tenants):
    return [(each.rule, each.severity) for each in findings_of(plan_of(write_catalog(folder, prod, **tenants)))]


NAMES = ["a", "ab", "abc", "b", "a?", "a*", "a*c", "a$", "a${*}", "a${aws:username}", "a/b", "a:b", 'a"é', "*"]


def random_binding(dice, hosts):
    resource = dice.choice(list(OPERATIONS))
    name = "kafka-cluster" if resource == "cluster" else dice.choice(NAMES)
    pattern = "literal" if resource == "cluster" else dice.choice(["literal", "prefixed"])
    operation, permission = dice.choice([*OPERATIONS[resource], "all"]), dice.choice(["allow", "allow", "deny"])
    return Binding("User:a", operation, resource, name, pattern, dice.choice(hosts), permission)


@pytest.mark.parametrize("hosts", [["*"], ["*", "*", "10.0.0.1"]])
def test_a_policy_decides_as_its_bindings_do_and_is_never_wider(hosts):
    dice, answers = random.Random(12), set()
    for _ in range(150):
        bindings = [random_binding(dice, hosts) for _ in range(dice.randint(1, 14))]
        policies = policies_of(bindings)
        assert allows(policies, "Connect")
        for action, (operation, resource) in EQUIVALENTS.items():
            for name in ["kafka-cluster"] if resource == "cluster" else [*NAMES, "ax", "c"]:
                by_iam = allows(policies, action, resource, name)
                for host in ("10.0.0.1", "10.0.0.2"):
                    by_acl = is_allowed(bindings, "User:a", operation, resource, name, host)
                    by_cluster = action == "CreateTopic" and is_allowed(
                        bindings, "User:a", "create", "cluster", "kafka-cluster", host
                    )
                    is_exact = hosts == ["*"] and not by_cluster
                    assert by_iam == by_acl if is_exact else by_iam <= (by_acl or by_cluster), (action, name, bindings)
                answers.add((action, by_iam))
    assert len(answers) == 2 * len(EQUIVALENTS)


def test_long_access_is_split_into_policies_that_iam_takes():
    topics = [f"shop.topic-{index}" for index in range(300)]
    denial = Binding("User:a", "read", "topic", "shop.topic-29", "prefixed", permission="deny")
    policies = policies_of([*(Binding("User:a", "read", "topic", name) for name in topics), denial])
    texts = [json.dumps(each, separators=(",", ":")) for each in policies]
    assert len(texts) == 4
    assert max(map(len, texts)) <= 6144
    assert policies[0]["Statement"][0]["Effect"] == "Deny"
    assert [name for name in topics if not allows(policies, "ReadData", "topic", name)] == [topics[29], *topics[290:]]
    odd = policies_of([Binding("User:a", "read", "group", name) for name in NAMES[:-1]])
    with running_moto() as moto:
        iam = moto.client("iam")
        for index, policy in enumerate([*policies, *odd]):
            iam.create_policy(PolicyName=f"p{index}", PolicyDocument=json.dumps(policy))
        assert len(iam.list_policies(Scope="Local")["Policies"]) == 5


def test_a_policy_has_its_roles_and_grants_and_nothing_of_a_neighbour(tmp_path):
    deny = "acls: [{principal: 'User:*', operations: [all], resource: topic, name: shop.pay, permission: deny}]\n"
    shop = "topics: {orders: {readers: [web/app]}, pay: {}}\n" + deny + WRITER
    web = app("consumes: [shop.orders], groups: ['web.g?${x}']")
    plan = plan_of(write_catalog(tmp_path, IAM, shop=shop, web=web))
    writer, reader = (output_of(plan, name)["policies"] for name in ("shop/app", "web/app"))
    assert allows(writer, "WriteData", "topic", "shop.orders")
    assert allows(reader, "ReadData", "topic", "shop.orders")
    assert [allows(each, "WriteDataIdempotently") for each in (writer, reader)] == [True, False]
    assert [allows(reader, "AlterGroup", "group", name) for name in ("web.g?${x}", "web.gg${x}", "web.g?")] == [1, 0, 0]
    assert "shop.pay" not in json.dumps([writer, reader])


def test_another_repos_grant_is_in_the_policy_for_a_topic_that_the_file_names(tmp_path):
    items = [f"acl allow User:shop.app read topic hr.{name}" for name in ("people", "pay")]
    claimant = Claimant(owner="hr", project="hr", stack="prod")
    record = Record(format=FORMAT, id="1", claimant=claimant, held=dict.fromkeys(items, ObjectState(tenant="hr")))
    plan = plan_of(write_catalog(tmp_path, IAM, shop=app("consumes: [hr.people]")), ledger=[record])
    policies = output_of(plan, "shop/app")["policies"]
    assert [allows(policies, "ReadData", "topic", name) for name in ("hr.people", "hr.pay")] == [True, False]


def test_settings_fix_the_session_that_the_quota_names(tmp_path):
    role = "iam_role: teams/shop.web, identity: user"
    shop = RATES + ORDERS + app(f"{role}, produces: [orders]") + "connect: {etl: {iam_role: shop.etl}}"
    prod = IAM.replace("{", "{bootstrap_servers: 'b:9098', ", 1)
    plan = plan_of(write_catalog(tmp_path, prod, shop=shop))
    assert Entity(user="arn:aws:sts::111122223333:assumed-role/shop.web/shop.app") in plan.quotas
    known = plan.directory.all_clients, plan.client_endpoint, {}
    assert application_outputs(*known)["shop/app"]["java"]["sasl.jaas.config"] == (
        f'software.amazon.msk.auth.iam.IAMLoginModule required awsRoleArn="{ROLE}/teams/shop.web" '
        'awsRoleSessionName="shop.app" awsStsRegion="eu-west-1";'
    )
    worker = connect_outputs(*known)["shop/etl"]["settings"]
    assert sum('awsRoleSessionName="shop.etl"' in value for value in worker.values()) == 4
    assert allows(output_of(plan, "shop/etl")["policies"], "AlterGroup", "group", "shop.etl")


def test_a_role_changes_nothing_without_iam(tmp_path):
    plans = [plan_of(write_catalog(tmp_path, shop=RATES + app(keys))) for keys in ("iam_role: anyones", "")]
    assert states_of(plans[0].tenants["shop"].specs) == states_of(plans[1].tenants["shop"].specs)
    assert iam_outputs(plans[0], plans[0].directory.all_clients) == {}


REFUSED = [("shared-principal", "error")]


@pytest.mark.parametrize(
    ("keys", "prod", "expected"),
    [
        ("iam_role: shop.web", "", []),
        (f"iam_role: '{ROLE}/teams/shop.web'", "", []),
        ("iam_role: web.app", "", REFUSED),
        ("iam_role: shop.x/web.app", "", REFUSED),
        ("iam_role: shopping", "", REFUSED),
        ("iam_role: 'arn:aws:iam::999999999999:role/shop.web'", "", REFUSED),
        (f"principal: '{SESSION}/web.app/shop.app'", "", REFUSED),
        ("iam_role: checkout", f"principals: {{'User:{ROLE}/checkout': shop}}", []),
        ("iam_role: shop.WEB", f"principals: {{'User:{ROLE}/shop.web': web}}", REFUSED),
        ("iam_role: shop.ci", f"operators: [{{user: '{SESSION[5:]}/shop.ci/deploy'}}]", REFUSED),
        ("iam_role: shop.a}, two: {iam_role: shop.a", "", [("iam-access", "warning")]),
    ],
)
def test_a_tenant_has_only_roles_that_are_named_after_it_or_assigned(keys, prod, expected, tmp_path):
    assert rules_of(tmp_path, IAM + prod, shop=app(keys), web="") == expected


@pytest.mark.parametrize(
    "role", ["'shop.*'", "'shop.${x}'", "'shop.a\" awsRoleArn=\"b'", '"shop.a\\n"', "shop.é", "''"]
)
def test_a_role_is_only_ever_a_name(role, tmp_path, capsys):
    assert main(["check", "-C", str(write_catalog(tmp_path, IAM, shop=app(f"iam_role: {role}")))]) == 1
    assert "iam_role" in capsys.readouterr().out


def test_what_is_only_inferred_gives_warnings(tmp_path):
    two = f"produces: [orders], consumes: [orders]}}, two: {{principal: '{SESSION}/anyones/s'"
    found = rules_of(tmp_path, INFERRED + LANE + "identity: user", shop=RATES + ORDERS + app(two))
    assert {severity for _, severity in found} == {"warning"}
    assert [rule for rule, _ in found if rule.startswith("iam")] == [
        "iam-access",
        "iam-quota",
        "iam-quota",
        "iam-access",
    ]
    plan = plan_of(tmp_path)
    assert iam_outputs(plan, plan.directory.all_clients) == {}


@pytest.mark.parametrize(
    ("prod", "shop", "expected"),
    [
        (f"cluster: {{aws_cluster_arn: '{ARN}'}}", "", ("msk", "error")),
        (f"cluster: {{{MSK}, aws_region: us-east-1}}", "", ("msk", "error")),
        (INFERRED, app("iam_role: shop.a"), ("msk", "error")),
        (IAM + f"quotas: [{{user: '{ROLE}/batch', produce: 1 MB/s}}]", "", ("iam-quota", "warning")),
        (IAM, f"topics: {{orders: {{readers: ['{SESSION}/bi/s']}}}}", ("iam-access", "warning")),
        (IAM, app(f"groups: {[f'shop.{index:0900}' for index in range(70)]}"), ("iam-access", "warning")),
    ],
    ids=range(6),
)
def test_check_names_what_msk_would_not_do(prod, shop, expected, tmp_path):
    assert expected in rules_of(tmp_path, prod, shop=shop)


def test_explain_tells_an_iam_clients_policy_and_no_acl(tmp_path, capsys):
    write_catalog(tmp_path, INFERRED, shop="topics: {orders: {readers: ['User:legacy']}}\n" + WRITER)

    def explained(*arguments):
        assert main(["explain", *arguments, "--env", "prod", "-C", str(tmp_path)]) == 0
        return capsys.readouterr().out

    answer = json.loads(explained("--topic", "shop.orders", "--format", "json"))
    assert [each["principal"] for each in answer["access"]] == ["User:legacy"]
    assert [each["application"] for each in answer["iam_access"]] == ["shop/app"]
    text = explained("shop/app")
    assert "shop/app, topic shop.orders: allow DescribeTopic, WriteData" in text
    assert "Access of" not in text


SERVERLESS = IAM.replace("service: msk", "service: msk-serverless, authorizer: false")
RELEASED = "{release: true, prefix: hr., topics: {pay: {readers: [shop]}}}"
READS_ORDERS = ORDERS + app("consumes: [orders]")


def record_of(plan, owner="infra", stack="prod"):
    held = states_of(spec for tenant in plan.tenants.values() for spec in tenant.specs)
    return Record(format=FORMAT, claimant=Claimant(owner=owner, project="infra", stack=stack), held=held)


def printed(folder, ledger):
    plan = plan_of(folder, ledger=ledger)
    text, _ = applied_policies(plan, plan.tenants["shop"].clients[0], "infra")
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("prod", [IAM, SERVERLESS], ids=["provisioned", "serverless"])
@pytest.mark.parametrize(
    ("shop", "access"),
    [
        ("prefix: hr.\n" + READS_ORDERS, ("ReadData", "topic", "hr.orders")),
        ("topics: {pay: {name: payroll}}\n" + app("consumes: [pay]"), ("ReadData", "topic", "payroll")),
        (ORDERS + app("consumes: [orders], group: hr.app"), ("AlterGroup", "group", "hr.app")),
        (
            ORDERS + app("produces: [orders], transactional_ids: ['hr.*']"),
            ("AlterTransactionalId", "transactional_id", "hr.1"),
        ),
    ],
)
def test_config_prints_a_grant_only_once_an_apply_has_accepted_it(prod, shop, access, tmp_path):
    before = record_of(plan_of(write_catalog(tmp_path, prod, shop=READS_ORDERS)))
    assert allows(printed(tmp_path, [before]), "ReadData", "topic", "shop.orders")
    edited = plan_of(write_catalog(tmp_path, prod, shop=shop))
    after = record_of(edited)

    assert not allows(printed(tmp_path, [before, record_of(edited, "other"), record_of(edited, stack="dev")]), *access)
    assert allows(printed(tmp_path, [after]), *access)
    outputs = iam_outputs(edited, edited.directory.all_clients, after.held.keys() - before.held.keys())
    assert not allows(outputs["iam"]["shop/app"]["policies"], *access)
    with pytest.raises(TenancyError, match="shop is not applied in prod"):
        printed(tmp_path, [])


@pytest.mark.parametrize(
    ("prod", "tenants"),
    [
        (
            IAM,
            {"shop": app("consumes: [hr.pay]"), "x": RELEASED},
        ),
        (SERVERLESS, {"shop": app("acls: [{operations: [read], resource: topic, name: hr.pay}]")}),
        (SERVERLESS, {"shop": "topics: {pay: {name: hr.pay, managed: false}}\n" + app("consumes: [pay]")}),
    ],
)
def test_a_grant_that_no_apply_would_judge_is_in_no_policy(prod, tenants, tmp_path):
    plan = plan_of(write_catalog(tmp_path, prod, **tenants))
    for policies in (output_of(plan, "shop/app")["policies"], printed(tmp_path, [record_of(plan)])):
        assert not allows(policies, "ReadData", "topic", "hr.pay")
    assert any("read topic hr.pay` is left out of the IAM policy" in each.message for each in findings_of(plan))

    given = "acls: [{principal: 'User:shop.app', operations: [read], resource: topic, name: hr.pay}]"
    plan = plan_of(write_catalog(tmp_path, prod + given, **tenants))
    assert allows(output_of(plan, "shop/app")["policies"], "ReadData", "topic", "hr.pay")


def test_a_principal_that_is_not_applied_brings_none_of_its_grants(tmp_path):
    hr = "topics: {pay: {readers: ['User:legacy']}}"
    before = record_of(plan_of(write_catalog(tmp_path, IAM, shop=READS_ORDERS, hr=hr)))
    edited = plan_of(write_catalog(tmp_path, IAM, shop=app("principal: 'User:legacy'"), hr=hr))
    after = record_of(edited)

    outputs = iam_outputs(edited, edited.directory.all_clients, after.held.keys() - before.held.keys())
    policies = outputs["iam"]["shop/app"]["policies"], printed(tmp_path, [before]), printed(tmp_path, [after])
    assert [allows(each, "ReadData", "topic", "hr.pay") for each in policies] == [False, False, True]


def test_a_cluster_without_acls_gives_each_role_the_same_policy(tmp_path):
    def outputs(environment):
        folder = tmp_path / str(len(environment))
        shutil.copytree(EXAMPLE / "tenants", folder / "tenants")
        shop = ORDERS + "applications: {app: {produces: [orders], transactional: true}}\nconnect: {etl: {}}"
        plan = plan_of(write_catalog(folder, environment, shop=shop))
        return iam_outputs(plan, plan.directory.all_clients)["iam"]

    assert outputs(SERVERLESS) == outputs(IAM) != {}


def test_config_prints_no_policy_without_an_arn_nor_for_a_broken_catalog(tmp_path, capsys):
    folder = str(write_catalog(tmp_path, INFERRED, shop=ORDERS + WRITER))
    assert main(["config", "shop/app", "--env", "prod", "--format", "iam-policy", "-C", folder]) == 1
    assert "aws_cluster_arn" in capsys.readouterr().err

    write_catalog(
        tmp_path, IAM, shop=app("acls: [{operations: [read], resource: topic, name: web.orders}]"), web=ORDERS
    )
    with pytest.raises(TenancyError, match="trespass"):
        printed(tmp_path, [record_of(plan_of(tmp_path))])


@pytest.mark.parametrize("with_scram", [True, False])
def test_the_pages_files_pass_the_rules(with_scram, tmp_path):
    files = documented_files("msk.md")
    if not with_scram:
        files["environments/prod.yaml"] = files["environments/prod.yaml"].partition("clients:")[0]
    catalog_of(tmp_path, files)
    assert [finding for finding in findings_of(plan_of(tmp_path)) if finding.rule != "unlimited-rate"] == []
