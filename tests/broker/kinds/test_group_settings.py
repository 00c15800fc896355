"""`group_config` on real brokers, with logins that are no super users."""

import pytest

from kafka_tenancy.cluster import brokers
from kafka_tenancy.kinds.group_setting import GROUP_SETTINGS, out_of_bounds, refused_by_any_broker, too_new_for
from support.claim_requests import deployment_on
from support.deployers import scram_login, to_apply, to_preview
from support.earlier_release import BEFORE_CONFINEMENT, package_at
from support.group_settings import broker_takes, described, group_settings, set_by_hand
from support.shared_kafka import Kafka
from support.values import Acl

ENVIRONMENT = {"environments/dev.yaml": {"cluster": {"brokers": 1}}}
SHOP, GROUP = "tenants/shop.yaml", "shop.web"
TIMEOUT, RESET, LOCK = "consumer.session.timeout.ms", "share.auto.offset.reset", "share.record.lock.duration.ms"
VALUES = [
    *map(str, (-1, 0, 1, 2, 3, 10, 11, 99, 100, 999, 4000, 4001, 4999, 5000, 14999, 15000, 15001, 44999, 45000)),
    *("60000", "60001", str(2**31 - 1), str(2**31), "+50000", " 50000 ", "5e4", "", "true", "FALSE", "none"),
    *("earliest", "LATEST", "read_committed", "READ_COMMITTED", "by_duration"),
    *(f"by_duration:{span}" for span in ("", "P", "PT", "P1D", "pt1h", "P1DT2H3M4.5S", "P1W", "P1M", "-PT1H", "1h")),
]


def shop(settings, topics="orders: {}"):
    """The first setting is on line 7."""
    lines = "".join(f"\n      {key}: {value}" for key, value in settings.items()) or " {}"
    return (
        f"cost_center: CC-1\ntopics: {{{topics}}}\napplications:\n  web:\n    consumes: [orders]\n"
        f"    group_config:{lines}\n"
    )


@pytest.fixture
def kafka(kafka):
    """A wipe does not find the settings of groups."""
    yield kafka
    if left := group_settings(kafka, GROUP):
        set_by_hand(kafka, GROUP, dict.fromkeys(left))


def preview(project, login=None):
    result = project.cli("preview", "--stack", "dev", "--stateless", "--format", "json", env=login, fails=None)
    return result.json()["previews"][0]


def refused(project, login=None):
    [stuck] = preview(project, login)["stuck"]
    return f"{stuck['place']}: {stuck['message']}"


def drift(project, login=None):
    findings = project.cli("drift", "--env", "dev", "--format", "json", env=login, fails=None).json()["findings"]
    return [(each["rule"], each["line"]) for each in findings if "group-setting" in each["message"]]


def test_settings_are_written_repaired_and_removed_with_the_least_acls(kafka, new_project):
    reader = scram_login(kafka, "reader", to_preview("User:reader"))
    project = new_project(kafka).with_catalog({**ENVIRONMENT, SHOP: shop({TIMEOUT: 50000, RESET: "earliest"})})
    project.environment |= scram_login(
        kafka, "deployer", to_apply("User:deployer") | {Acl("User:deployer", "ALTER_CONFIGS", "GROUP", "*")}
    )
    assert refused(project, reader).startswith("tenants/shop.yaml:7: ")
    assert "DESCRIBE_CONFIGS on these groups" in refused(project, reader)
    kafka.admin.create_acls(Acl("User:reader", "DESCRIBE_CONFIGS", "GROUP", "*"))

    project.up()
    assert group_settings(kafka, GROUP) == {TIMEOUT: "50000", RESET: "earliest"}
    assert drift(project, reader) == []

    set_by_hand(kafka, GROUP, {TIMEOUT: "55000", RESET: None, LOCK: "20000"})
    assert drift(project, reader) == [("changed", 7), ("missing", 8)]
    assert "undoes a change made by hand" in str(preview(project, reader))
    assert project.up("--refresh").changes == [("update", "TopicNamespace", "shop")]
    assert group_settings(kafka, GROUP) == {TIMEOUT: "50000", RESET: "earliest", LOCK: "20000"}

    project.write(SHOP, shop({LOCK: 25000}))
    assert "exists, and is not this stack's. To take it over, set `adopt: true`" in refused(project, reader)
    project.write(SHOP, shop({TIMEOUT: 60001}))
    assert refused(project, reader) == (
        f"tenants/shop.yaml:7: The brokers would refuse the settings of group shop.web: {TIMEOUT} is 60001, and their "
        "group.consumer.max.session.timeout.ms is 60000. Make it at most that."
    )

    project.write(SHOP, shop({TIMEOUT: 60000}))
    assert [rule for rule, _ in sorted(drift(project, reader))] == ["changed", "leftover"]
    project.up()
    assert group_settings(kafka, GROUP) == {TIMEOUT: "60000", LOCK: "20000"}
    project.destroy()
    assert group_settings(kafka, GROUP) == {LOCK: "20000"}


@pytest.mark.long
def test_a_repo_on_an_earlier_release_works_beside_group_settings(kafka, new_project, tmp_path):
    ours = new_project(kafka).with_catalog({**ENVIRONMENT, SHOP: shop({TIMEOUT: 50000})})
    theirs = new_project(kafka, "ads").with_catalog({**ENVIRONMENT, "tenants/ads.yaml": {"cost_center": "CC-2"}})
    theirs.environment["PYTHONPATH"] = earlier = str(package_at(BEFORE_CONFINEMENT, tmp_path))
    where = "import kafka_tenancy; print(kafka_tenancy.__file__)"
    assert theirs.run(theirs.environment["PULUMI_PYTHON_CMD"], "-c", where).stdout.startswith(earlier)
    ours.up()
    theirs.up()
    theirs.cli("drift", "--env", "dev")

    # Released, the tenant leaves its settings on the cluster and its topic among the retained.
    ours.write(SHOP, "release: true\n" + shop({TIMEOUT: 50000}))
    ours.up()
    theirs.write("tenants/ads.yaml", {"cost_center": "CC-2", "topics": {"views": {}}})
    theirs.cli("preview", "--stack", "dev")
    assert "shop.orders" in theirs.cli("claims", "retained", "--env", "dev").stdout
    assert group_settings(kafka, GROUP) == {TIMEOUT: "50000"}


def assert_judged_as_by_the_broker(kafka):
    with deployment_on(kafka).session as session:
        traits = brokers.traits(session)
    ours = {key for key, setting in GROUP_SETTINGS.items() if traits.release and setting.is_in(traits.release)}
    assert ours == {each.name for each in described(kafka, GROUP)}
    for settings in ({key: value} for key in GROUP_SETTINGS for value in VALUES):
        problems = [*refused_by_any_broker(settings), *too_new_for(traits, settings), *out_of_bounds(traits, settings)]
        assert broker_takes(kafka, settings) != bool(problems), (settings, problems)


def test_each_value_is_judged_as_the_broker_judges_it(kafka):
    assert_judged_as_by_the_broker(kafka)


@pytest.mark.long
def test_each_value_is_judged_as_the_first_release_with_group_settings_judges_it(tmp_path):
    with Kafka(tmp_path, kafka_version="4.0.0") as kafka:
        assert_judged_as_by_the_broker(kafka)


@pytest.mark.long
def test_brokers_before_4_refuse_the_settings_and_nothing_else(tmp_path, new_project):
    with Kafka(tmp_path, kafka_version="3.6.0") as kafka:
        project = new_project(kafka).with_catalog({**ENVIRONMENT, SHOP: shop({})})
        project.up()
        project.write(SHOP, shop({TIMEOUT: 50000}, topics="orders: {}, returns: {}"))

        assert refused(project).startswith("tenants/shop.yaml:7: ")
        assert f"Kafka 3.6 has no {TIMEOUT}, which came with Kafka 4.0" in project.up("--refresh", fails=True).output
        assert "shop.returns" in kafka.admin.topics()
        assert drift(project) == [("missing", 7)]
