"""The review of a cluster's racks, replicas and addresses, on plain values. No address here is dialled."""

import pytest

from kafka_tenancy.cli.screen import show
from kafka_tenancy.costs.network.racks import RACK_AWARE, SELECTOR, review
from kafka_tenancy.costs.text.network import review_screen
from kafka_tenancy.model.topology import Address, Broker, Topology, reach_of
from support.plans import plan_of, write_catalog

# Documentation ranges do not count as public. This one was the anycast prefix of 6to4, and is retired.
PUBLIC = "192.88.99.1"
INSIDE = "INSIDE://10.0.0.1:9092"


def broker(rack, listeners=INSIDE, host="10.0.0.1", selector=RACK_AWARE, between="inside"):
    settings = {SELECTOR: selector, "advertised.listeners": listeners, "inter.broker.listener.name": between}
    return Broker(rack, Address(host, 9092), {key: value for key, value in settings.items() if value})


@pytest.fixture
def reviewed(tmp_path):
    def of(brokers, replicas=None, environment=""):
        environment = plan_of(write_catalog(tmp_path, environment)).environment
        return review(environment, Topology(dict(enumerate(brokers, start=1)), replicas or {}))

    return of


def changes(found):
    return [(change.where, change.setting) for change in found.changes]


@pytest.mark.parametrize(
    ("reach", "hosts"),
    [
        ("public", [PUBLIC, "2600::1", "b-1-public.example.abc123.c1.kafka.us-east-1.amazonaws.com"]),
        ("private", ["10.1.2.3", "172.31.0.1", "192.168.1.1", "100.64.0.1", "127.0.0.1", "::1", "fd00::1"]),
        ("private", ["localhost", "ip-10-0-0-1.ec2.internal", "K.kafka.svc.cluster.LOCAL.", "k-0.brokers.kafka.svc"]),
        ("private", ["b-1.example.abc123.c1.kafka.us-east-1.amazonaws.com"]),
        # EC2's public name gives the private address to a client in the same VPC.
        ("unknown", ["ec2-192-0-2-1.compute-1.amazonaws.com", "kafka.example.com", "kafka-1", "internal.example.com"]),
    ],
)
def test_reach(reach, hosts):
    assert {host: reach_of(host) for host in hosts} == dict.fromkeys(hosts, reach)


def test_listeners_are_read_as_kafka_writes_them():
    listeners = broker("a", "inside://10.0.0.1:9092, V6://[fd00::1]:9093,SASL_SSL://k.example.com:1,ANY://:2").listeners
    assert {name: str(address) for name, address in listeners.items()} == {
        "INSIDE": "10.0.0.1:9092",
        "V6": "[fd00::1]:9093",
        "SASL_SSL": "k.example.com:1",
    }


def test_good_cluster_needs_nothing(reviewed):
    found = reviewed(map(broker, "abc"), {"full": [[1, 2, 3]], "pair": [[1, 2], [2, 3]]})
    assert (found.changes, found.notes, found.public_addresses) == ([], [], [])
    assert (found.partitions, found.partitions_in_every_rack) == (3, 1)


def test_each_broker_is_told_what_it_lacks(reviewed, capsys):
    found = reviewed([broker("a"), broker(None), broker("c", selector=None)], {"orders": [[1, 2, 3]]})

    assert changes(found) == [("broker 2", "broker.rack"), ("broker 3", SELECTOR)]
    show(review_screen(found))
    assert f"broker 3: {SELECTOR} = {RACK_AWARE}\n" in capsys.readouterr().out


@pytest.mark.parametrize(("racks", "wanted"), [("abC", "C, a, b"), ("aab", "a, b")])
def test_racks_that_differ_from_the_files_zones(reviewed, racks, wanted):
    [change] = reviewed(map(broker, racks)).changes
    assert (change.setting, change.now, change.wanted) == ("cluster.zones", "a, b, c", wanted)
    assert change.where.startswith("environments/prod.yaml:")


def test_broker_that_is_down_is_named_and_nothing_is_blamed_on_it(reviewed):
    found = reviewed(map(broker, "ab"), {"orders": [[1, 3], [1, 2, 3]]})
    assert found.changes == []
    assert found.notes == ["Only 2 of 3 brokers are up. The others were not checked."]


def test_replicas_that_share_a_rack_while_another_has_none(reviewed):
    found = reviewed(map(broker, "aabbcc"), {"fine": [[1, 3, 5], [1, 2, 3, 5]], "old": [[1, 3, 5], [1, 2, 3], [5, 6]]})

    assert changes(found) == [("topic old", "replicas")]
    assert found.changes[0].now == "2 of 3 partitions in too few racks: 1, 2"


@pytest.mark.parametrize(
    ("brokers", "note"),
    [
        ([*map(broker, "aabc")], "unequal numbers of brokers (a: 2, b: 1, c: 1)"),
        ([broker(rack, selector="com.example.Selector") for rack in "abc"], "is com.example.Selector"),
        ([broker(rack, host="kafka.example.com") for rack in "abc"], "where clients run: kafka.example.com"),
        ([broker(rack, f"{INSIDE},OUTSIDE://{PUBLIC}:9094") for rack in "abc"], "Listener OUTSIDE advertises a public"),
    ],
)
def test_what_may_be_meant_is_only_noted(reviewed, brokers, note):
    found = reviewed(brokers)
    assert (found.changes, found.public_addresses) == ([], [])
    assert [note in each for each in found.notes] == [True]


@pytest.mark.parametrize(
    ("options", "environment", "link"),
    [
        ({"host": PUBLIC, "listeners": INSIDE}, "", "clients"),
        ({}, "clients: {bootstrap_servers: 'kafka.example.com:9094'}", "clients"),
        ({"between": "OUTSIDE"}, "", "brokers"),
        ({"between": None, "listeners": f"PLAINTEXT://{PUBLIC}:9094"}, "", "brokers"),
    ],
)
def test_public_address_that_traffic_uses(reviewed, options, environment, link):
    exposed = broker("c", **{"listeners": f"{INSIDE},OUTSIDE://{PUBLIC}:9094"} | options)
    found = reviewed([broker("a"), broker("b"), exposed], environment=environment)

    assert (found.public_addresses, found.notes) == ([link], [])
    assert changes(found) == [("broker 3", "advertised.listeners")]
    assert found.changes[0].now.startswith(PUBLIC)
