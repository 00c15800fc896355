"""Real clients that go as fast as they can, under the quotas that `pulumi up` wrote.

All the clients of a class run at once, each in a bucket of its own, so that one measurement serves all its tests.
"""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from kafka_tenancy.sandbox.traffic import RECORD_BYTES, TrafficClient, fill, measure
from support.offsets import record_counter, settled_rate

MB = 1_000_000
SLOW_LANE = 1 * MB
DIRECTIONS = ("produce", "consume")


def near(rate):
    return pytest.approx(rate, rel=0.2)


def generated_settings(project):
    return {name: settings["librdkafka"] for name, settings in project.outputs()["applications"].items()}


def deployer(kafka):
    return {**kafka.client_settings(), "client.id": "kafka-tenancy"}


def unlabelled(settings):
    return {key: value for key, value in settings.items() if key != "client.id"}


def rates_of(flows):
    return dict(zip(flows, measure(list(flows.values())), strict=True))


@pytest.mark.long
class TestClientId:
    """The three-teams example, stack dev. Within `make test`, test_demo.py holds the same clients to the same rates."""

    @pytest.fixture(scope="class")
    @classmethod
    def rates(cls, shared_kafka, new_project):
        kafka = shared_kafka.wiped()
        project = new_project(kafka).with_catalog()
        # So that team-a has a topic to read that takes records without keys.
        project.edit("tenants/team-a.yaml", "consumes: [customers]", "consumes: [customers, orders]")
        project.up()
        settings = generated_settings(project)
        for topic in ("team-a.orders", "team-c.clicks"):
            fill(topic, deployer(kafka))
        return rates_of(
            {
                ("team-a", "produce"): TrafficClient("produce", "team-a.orders", settings["team-a/checkout"]),
                ("team-a", "consume"): TrafficClient("consume", "team-a.orders", settings["team-a/checkout"], 10 * MB),
                ("team-b", "produce"): TrafficClient("produce", "team-b.scores", settings["team-b/scoring"]),
                ("team-b", "consume"): TrafficClient("consume", "team-a.orders", settings["team-b/scoring"], 6 * MB),
                ("team-c", "produce"): TrafficClient("produce", "team-c.clicks", settings["team-c/tracker"]),
                ("team-c", "consume"): TrafficClient("consume", "team-c.clicks", settings["team-c/dashboards"], 4 * MB),
                ("unlabelled", "produce"): TrafficClient(
                    "produce", "team-a.orders", unlabelled(settings["team-a/checkout"])
                ),
                ("unlabelled", "consume"): TrafficClient(
                    "consume", "team-a.orders", unlabelled(settings["team-a/checkout"])
                ),
            }
        )

    @pytest.mark.parametrize("direction", DIRECTIONS)
    @pytest.mark.parametrize(("team", "declared"), [("team-a", 10 * MB), ("team-b", 6 * MB), ("team-c", 4 * MB)])
    def test_team_settles_at_its_quota(self, rates, team, declared, direction):
        assert rates[team, direction] == near(declared)

    @pytest.mark.parametrize("direction", DIRECTIONS)
    def test_unlabelled_client_settles_in_the_slow_lane(self, rates, direction):
        assert rates["unlabelled", direction] == near(SLOW_LANE)


def tenant(cost_center, rate, *applications):
    return {
        "cost_center": cost_center,
        **({"quota": dict.fromkeys(DIRECTIONS, rate)} if rate else {}),
        "topics": {name: {} for name in ("read", *applications)},
        "applications": {name: {"produces": [name], "consumes": ["read"]} for name in applications},
    }


GUARDED = {
    "environments/dev.yaml": {
        "cluster": {"brokers": 1},
        "identity": "user-and-client-id",
        "slow_lane": dict.fromkeys(DIRECTIONS, "1 MB/s"),
    },
    "tenants/rich.yaml": tenant("CC-RICH", "5 MB/s", "labelled"),
    # 3 MB/s for each, so that a client that reached its own quota would show.
    "tenants/sly.yaml": tenant("CC-SLY", "15 MB/s", "labelled", "unlabelled", "borrower", "empty", "rotator"),
    "tenants/poor.yaml": tenant("CC-POOR", None, "borrower", "empty"),
}
SHARES = {"rich/labelled": 5 * MB, "sly/labelled": 3 * MB}
CLIENT_IDS = {"unlabelled": "rdkafka", "borrower": "CC-RICH", "empty": ""}


def write_under_ever_new_ids(topic, settings, stop):
    """Each id sends a fifth of what Kafka lets a new bucket burst. Returns how many ids there were."""
    count = 0
    while not stop.is_set():
        count += 1
        fill(topic, {**settings, "client.id": f"rotated-{count}"}, 2 * SLOW_LANE)
    return count


class TestUserAndClientId:
    @pytest.fixture(scope="class")
    @classmethod
    def rates(cls, shared_kafka, new_project):
        kafka = shared_kafka.wiped()
        project = new_project(kafka).with_catalog(GUARDED)
        project.up()
        settings = generated_settings(project)
        for team in ("rich", "sly", "poor"):
            fill(f"{team}.read", deployer(kafka))
        rotator = settings.pop("sly/rotator")
        flows = {}
        for name, own in settings.items():
            team, application = name.split("/")
            sent = {**own, "client.id": CLIENT_IDS.get(application, own["client.id"])}
            flows[name, "produce"] = TrafficClient("produce", f"{team}.{application}", sent)
            flows[name, "consume"] = TrafficClient("consume", f"{team}.read", sent, SHARES.get(name, SLOW_LANE))
        for client_id in ("one", "other"):
            flows[client_id] = TrafficClient("consume", "sly.read", {**rotator, "client.id": client_id})

        stop = Event()
        with ThreadPoolExecutor() as pool:
            records = pool.submit(settled_rate, record_counter(kafka, "sly.rotator"))
            ids = pool.submit(write_under_ever_new_ids, "sly.rotator", rotator, stop)
            try:
                rates = rates_of(flows) | {"rotating": records.result() * RECORD_BYTES}
            finally:
                stop.set()
        assert ids.result() >= 8
        return rates

    @pytest.mark.parametrize("direction", DIRECTIONS)
    @pytest.mark.parametrize(("name", "share"), SHARES.items())
    def test_labelled_client_settles_at_its_share(self, rates, name, share, direction):
        assert rates[name, direction] == near(share)

    @pytest.mark.parametrize("direction", DIRECTIONS)
    @pytest.mark.parametrize("name", ["sly/unlabelled", "sly/borrower", "sly/empty", "poor/borrower", "poor/empty"])
    def test_any_other_id_stays_in_the_slow_lane(self, rates, name, direction):
        assert rates[name, direction] == near(SLOW_LANE)

    def test_producer_that_rotates_ids_stays_in_the_slow_lane(self, rates):
        assert rates["rotating"] == near(SLOW_LANE)

    def test_consumers_with_several_ids_share_one_slow_lane(self, rates):
        assert rates["one"] + rates["other"] == near(SLOW_LANE)


@pytest.mark.long
def test_slow_lane_of_prod_catches_neither_the_deployer_nor_a_labelled_client(kafka3, new_project):
    project = new_project(kafka3).with_catalog()
    project.stack = "prod"
    project.up()
    settings = generated_settings(project)
    fill("team-b.scores", kafka3.client_settings())

    labelled, slow, deployers = measure(
        [
            TrafficClient("produce", "team-c.clicks", settings["team-c/tracker"]),
            TrafficClient("produce", "team-b.scores", unlabelled(settings["team-b/scoring"])),
            TrafficClient("consume", "team-b.scores", deployer(kafka3), 10 * MB),
        ]
    )

    assert labelled == near(12 * MB)
    assert slow == near(3 * SLOW_LANE)
    assert deployers > 2 * 3 * SLOW_LANE
