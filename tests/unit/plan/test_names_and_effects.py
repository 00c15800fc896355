"""Names as Kafka matches them, settings that it refuses, and keys that would change nothing."""

import pytest

from kafka_tenancy.plan.rules import findings_of, no_effect
from support.catalogs import all_findings, write_catalog
from support.plans import plan_of

PROD = "cluster: {brokers: 3, security_protocol: SASL_SSL, sasl_mechanism: SCRAM-SHA-512}\n"


def catalog(folder, shop="", prod=""):
    return write_catalog(
        folder, {"environments/prod.yaml": PROD + prod, "tenants/shop.yaml": f"cost_center: A\n{shop}"}
    )


def acl(principal="User:a", host="*", name="shop.a", pattern="literal"):
    keys = f"principal: '{principal}', host: '{host}', name: '{name}', pattern: {pattern}"
    return f"acls: [{{operations: [read], resource: topic, {keys}}}]"


def config(keys):
    return f"topics: {{a: {{config: {{{keys}}}}}}}"


@pytest.mark.parametrize(
    ("shop", "principal", "host"),
    [
        (acl(host="2001:DB8::07"), "User:a", "2001:db8:0:0:0:0:0:7"),
        (acl(host="[::1]"), "User:a", "0:0:0:0:0:0:0:1"),
        (acl(host="::ffff:10.0.0.7"), "User:a", "10.0.0.7"),
        (acl(host="::ffff:10.0.0.0/104"), "User:a", "10.0.0.0/8"),
        (acl(host="2001:db8::/32"), "User:a", "2001:db8::/32"),
        (acl(host="fe80::1%2"), "User:a", "fe80:0:0:0:0:0:0:1%2"),
        (acl("USER:a"), "User:a", "*"),
        (acl("User:CN=app, ou=Data Team"), "User:CN=app,OU=Data Team", "*"),
        (acl("User:cn=app,ou=data"), "User:cn=app,ou=data", "*"),
        (acl("User:CN=*.example.com"), "User:CN=*.example.com", "*"),
        (acl("User:dXNlcg=="), "User:dXNlcg==", "*"),
        (acl("User:zoë"), "User:zoë", "*"),
        ("topics: {a: {readers: ['user:CN=a; O=b']}}", "User:CN=a,O=b", "*"),
        ("topics: {a: {}}\napplications: {b: {principal: 'user:CN=a, O=b', produces: [a]}}", "User:CN=a,O=b", "*"),
    ],
)
def test_a_name_is_deployed_as_kafka_matches_it(tmp_path, shop, principal, host):
    plan = plan_of(catalog(tmp_path, shop))
    assert findings_of(plan) == []
    assert {(binding.principal, binding.host) for binding in plan.bindings} == {(principal, host)}


def test_a_quotas_user_is_spelt_likewise_and_its_address_is_kept(tmp_path):
    prod = "quotas: [{user: 'CN=a, O=b', produce: 1 MB/s}]\nconnections: {ips: {'2001:db8::7': 5}}"
    assert set(map(str, plan_of(catalog(tmp_path, prod=prod)).quotas)) == {"user CN=a,O=b", "ip 2001:db8::7"}


@pytest.mark.parametrize(
    ("shop", "says"),
    [
        *(
            (acl(host=host), "Give one IP address")
            for host in ("db", "0.0.0.0", "10.0.0.*", "10.0.0.0/33", "010.0.0.1")
        ),
        (acl(host="10.0.0.0/255.0.0.0"), "a range like 10.0.0.0/8"),
        (acl(host="fe80::1%eth0"), "link-local"),
        (acl("User:app-*"), "no patterns for principals"),
        (acl("User:CN=*,O=Acme"), "no patterns for principals"),
        (acl("User: a"), "starts or ends with a space"),
        (acl("User:User:a"), "Write User:a"),
        (acl("User:" + "a" * 40_000), "more than 32,767 bytes"),
        *(
            (acl(f"User:{name}"), "keytool")
            for name in ("/C=US/CN=a", "C = US, CN = a", "CN=a,O=Acme, Inc.", "CN=\\FF")
        ),
        (acl("User:serialNumber=7,CN=a"), "number and bytes"),
        (acl(name="*", pattern="prefixed"), "Drop pattern: prefixed"),
        (acl(name="shop.*", pattern="prefixed"), "name: 'shop.'"),
        (acl(name="shop.a, shop.b"), "no topic can be named"),
        ("topics: {a: {readers: ['User:a*']}}", "no patterns for principals"),
        ("topics: {a: {readers: [User:CN=app,OU=Data Team]}}", "quote the whole principal"),
        ("applications: {a: {principal: User:CN=app,OU=Data Team}}", "quote the whole principal"),
        ("applications: {a: {principal: 'User:zoë'}}", "only ASCII user names"),
        (config("segment.bytes: 2147483648"), "to 2147483647"),
        (config("retention.ms: -2"), "from -1"),
        (config("compression.gzip.level: 0"), "from 1 to 9, or -1"),
        (config("min.cleanable.dirty.ratio: 1.5"), "from 0 to 1"),
        (config('flush.ms: "5\\u00a0"'), "plain digits"),
        (config("min.compaction.lag.ms: 9, max.compaction.lag.ms: 8"), "is above max.compaction.lag.ms"),
        (config("remote.storage.enable: true, cleanup.policy: compact"), "cannot tier a compacted topic"),
        (config("remote.storage.enable: true, local.retention.ms: -1, retention.ms: 8"), "keeps more than"),
        (config("remote.storage.enable: true, local.retention.ms: 8, remote.copy.lag.ms: 9"), "before it is copied"),
        ("topics: {a-b: {enabled: false}}\napplications: {c: {produces: [a-b]}}", "has `enabled: false`"),
    ],
    ids=lambda text: text[-50:],
)
def test_what_kafka_would_refuse_or_never_match_is_an_error_with_its_fix(tmp_path, shop, says):
    errors = [finding for finding in all_findings(catalog(tmp_path, shop)) if finding.severity == "error"]
    assert [each.file for each in errors if says in each.message and each.line > 1], errors


@pytest.mark.parametrize(
    ("ips", "says"), [("'::1': 5, '0::1': 6", "gets a quota at"), ("10.0.0.0/8: 5", "no range"), ("fe80::1%a: 5", "%")]
)
def test_an_address_that_no_quota_can_have_is_an_error(tmp_path, ips, says):
    [finding] = all_findings(catalog(tmp_path, prod=f"connections: {{ips: {{{ips}}}}}"))
    assert says in finding.message


def test_the_settings_of_kafka_4_4_and_two_phase_commit_are_known(tmp_path):
    shop = config("remote.storage.enable: true, remote.copy.lag.ms: 5, max.decompressed.message.bytes: 9")
    shop += "\nacls: [{principal: 'User:a', operations: [two_phase_commit], resource: transactional_id, name: shop.a}]"
    assert all_findings(catalog(tmp_path, shop)) == []


def test_an_entry_that_is_not_enabled_is_deployed_as_if_it_were_not_written(tmp_path):
    off = "{enabled: false}"
    whole = "topics: {a: {}, b: {}}\napplications: {c: {produces: [b]}}\nconnect: {d: {}}\n"
    whole += f"environments: {{prod: {{topics: {{b: {off}}}, applications: {{c: {off}}}, connect: {{d: {off}}}}}}}"
    folder = catalog(tmp_path / "whole", whole)
    assert all_findings(folder) == []
    assert plan_of(folder).tenants["shop"].specs == plan_of(catalog(tmp_path, "topics: {a: {}}")).tenants["shop"].specs
    assert "shop.b" in plan_of(folder, "dev").topics


def without_effect(folder):
    plan = plan_of(folder)
    return [finding.message for rule in no_effect.RULES for finding in rule(plan)]


@pytest.mark.parametrize(
    ("shop", "prod", "says"),
    [
        ("topics: {a: {}}\nenvironments: {prod: {topics: {a: null}}}", "", "give it `enabled: false`"),
        ("applications: {a: {}}\nenvironments: {prod: {applications: {a: }}}", "", "give it `enabled: false`"),
        ("environments: {prod: null}", "", "give it `enabled: false`"),
        ("quota: {produce: 1 MB/s}\nenvironments: {prod: {quota: null}}", "", "Override its keys"),
        ("topics: {a: {retention: 7d, config: {cleanup.policy: compact}}}", "", "has no delete"),
        (config("cleanup.policy: delete, min.compaction.lag.ms: 5"), "", "has no compact"),
        (config("local.retention.ms: 5"), "", "remote.storage.enable"),
        (config("compression.type: lz4, compression.zstd.level: 5"), "", "compression.type is lz4"),
        (config("message.timestamp.type: LogAppendTime, message.timestamp.after.max.ms: 5"), "", "LogAppendTime"),
        ("applications: {a: {password: {managed: false, rotation: 1}}}", "", "`managed` is false"),
        ("applications: {a: {principal: 'User:CN=a', password: {secret: x}}}", "", "gets no password"),
        ("applications: {a: {group: shop.g}}", "", "consumes nothing"),
        ("floor: {produce: 1 MB/s}", "", "has no quota"),
        ("", "slow_lane: {exceptions: [{user: a, until: 2099-01-01}]}", "has no limits"),
        ("", "oversubscription: 2", "no capacity is known"),
    ],
)
def test_a_key_with_no_effect_gets_a_finding(tmp_path, shop, prod, says):
    [message] = without_effect(catalog(tmp_path, shop, prod))
    assert says in message


@pytest.mark.parametrize(
    "shop",
    [
        "environments: {prod: {topics: {a: null}}}",
        "topics: {a: {retention: forever, config: {cleanup.policy: compact}}}",
        "floor: {produce: 1 MB/s}\nenvironments: {dev: {quota: {produce: 2 MB/s}}}",
    ],
)
def test_a_key_that_has_an_effect_somewhere_gets_none(tmp_path, shop):
    assert without_effect(catalog(tmp_path, shop)) == []
