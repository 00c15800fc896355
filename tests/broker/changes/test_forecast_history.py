"""The forecast of throttling, on a week of samples in a real Prometheus. No broker runs."""

import pytest

from kafka_tenancy.costs.metrics import names as metric_names
from kafka_tenancy.costs.metrics.prometheus import Prometheus
from kafka_tenancy.costs.usage import Period
from kafka_tenancy.model.quotas import CONSUME, DEFAULT, PRODUCE, REQUEST, Entity
from support.forecasts import forecast, seconds_in, sides_of
from support.history import NAN, History
from support.impacts import impact_of, request_for

pytestmark = pytest.mark.long
MB, HOUR, DAY = 1_000_000, 3600, 86_400
ODD_USER, ODD_ID = "CN=a b~*,O=x", 'batch "a.b" (*)'
LANE = Entity(client_id=DEFAULT)


def nightly(high, low=0):
    return lambda second: high if HOUR <= second % DAY < 2 * HOUR else low


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    history = History(Period.last("7d"), scrape_seconds=240)

    def rate(value, resource="Produce", instance=1, cluster="main", **labels):
        metric = metric_names.REQUEST_TIME if resource == "Request" else metric_names.BYTE_RATE
        history.add(metric, value, resource=resource, instance=instance, cluster=cluster, **labels)

    for instance in (1, 2):
        for cluster in ("main", "calm"):
            history.broker(instance, cluster=cluster)
        history.broker(instance, up=lambda t, i=instance: i == 1 or t > DAY, cluster="holed")
        rate(3 * MB, instance=instance, clientId="even")
    for cluster in ("main", "calm"):
        rate(nightly(6 * MB, 2 * MB), cluster=cluster, clientId="CC-1")
    rate(nightly(6 * MB), "Fetch", clientId="CC-1")
    rate(1000, "Fetch", clientId="quiet")
    rate(lambda t: 60 if t > 6 * DAY else None, "Request", clientId="CC-1")
    rate(nightly(2 * MB), clientId="stray")
    rate(2 * MB, user="CN%3Da%20b%7E%2A%2CO%3Dx", clientId=ODD_ID.replace('"', '\\"').replace("*", "\\*"))
    rate(3 * MB, user="pair", clientId="own")
    rate(nightly(3 * MB), user="pair")
    rate(nightly(3 * MB), instance=2, user="apart", clientId="own")
    rate(nightly(3 * MB), user="apart")
    for cluster in ("main", "holed"):
        rate(MB, cluster=cluster, clientId="held")
    held = {"resource": "Produce", "instance": 1, "cluster": "main", "clientId": "held"}
    history.add(metric_names.THROTTLE_TIME, lambda t: 50 if t < HOUR else NAN, **held)
    with history.served(tmp_path_factory.mktemp("week")) as address:
        yield address


def told(url, before, after, cluster="main"):
    return forecast(sides_of(before, after), url, 2, {"cluster": cluster}, seconds=60)


def lowered(url, name, limit, key=PRODUCE, was=100 * MB, **options):
    entity = Entity(client_id=name) if isinstance(name, str) else name
    return told(url, {entity: {key: was}}, {entity: {key: limit}}, **options)


@pytest.mark.parametrize(("key", "hours"), [(PRODUCE, 2), (CONSUME, 1.5)])
def test_a_nightly_peak_is_throttled_until_its_backlog_is_gone(url, key, hours):
    # The hour leaves 2 MB/s behind. Produce then has 2 MB/s to spare, and consume has 4.
    [entry], unknown = lowered(url, "CC-1", 4 * MB, key)
    assert seconds_in(entry.evidence) == pytest.approx(7 * hours * HOUR, rel=0.01)
    assert all(words in entry.evidence for words in ("about", "in 7 spells", "peak 6 MB/s"))
    assert (entry.principal, entry.source, unknown) == ("client-id CC-1", "prometheus", [])


def test_each_broker_counts_by_itself(url):
    assert lowered(url, "even", 4 * MB) == ([], [])
    assert "too near" in lowered(url, "even", 3.2 * MB).use_unknown[0].reason
    [entry] = lowered(url, "even", 2 * MB).in_use
    assert seconds_in(entry.evidence) == pytest.approx(7 * DAY, rel=0.01)
    assert "backlog would still be there" in entry.evidence


def test_an_idle_client_is_in_neither_list_if_the_week_is_whole(url):
    assert lowered(url, "idle", 1) == ([], [])


def test_gaps_leave_doubt_and_do_not_hide_what_was_seen(url):
    for name in ("idle", "held"):
        [entry] = lowered(url, name, 5 * MB, cluster="holed").use_unknown
        assert "lacks some or all brokers for 15% of the week" in entry.reason
    assert "lacks some" in lowered(url, "held", MB / 2, cluster="holed").in_use[0].evidence
    assert "no broker reported" in lowered(url, "held", 1, cluster="other").use_unknown[0].reason
    assert "no meters of request time for 86%" in lowered(url, "CC-1", 90, REQUEST, 200).use_unknown[0].reason
    assert "peak 60%" in lowered(url, "CC-1", 50, REQUEST, 200).in_use[0].evidence


def test_the_demand_of_a_throttled_client_is_not_known(url):
    assert "throttled already" in lowered(url, "held", 5 * MB).use_unknown[0].reason
    assert "at least" in lowered(url, "held", MB / 2).in_use[0].evidence


def test_names_that_kafka_encodes_are_found(url):
    assert [each.principal for each in lowered(url, Entity(ODD_USER, ODD_ID), MB).in_use] == [f"User:{ODD_USER}"]


@pytest.mark.parametrize(("user", "is_hit"), [("pair", True), ("apart", False)])
def test_buckets_that_merge_add_up_on_each_broker(url, user, is_hit):
    alone = {Entity(user): {PRODUCE: 5 * MB}}
    in_use, unknown = told(url, alone | {Entity(user, "own"): {PRODUCE: 5 * MB}}, alone)
    assert (["shared with more clients" in each.loses for each in in_use], unknown) == ([True] * is_hit, [])


def test_a_lower_slow_lane_names_its_clients_and_reads_no_others(url, monkeypatch):
    seen, ask = set(), Prometheus._ask

    def watched(*arguments):
        results = ask(*arguments)
        seen.update(each.metric.get("clientId") for each in results)
        return results

    monkeypatch.setattr(Prometheus, "_ask", watched)
    # So many that the query is too long for a URL.
    names = ["CC-1", "even", "held", *(f"tenant-{number}" for number in range(1000))]
    named = {Entity(client_id=name): {PRODUCE: 10 * MB} for name in names}
    in_use, unknown = told(url, named | {LANE: {PRODUCE: 5 * MB}}, named | {LANE: {PRODUCE: MB}})
    assert ([each.principal for each in in_use], unknown) == (["client-id stray"], [])
    assert seen == {None, "stray"}


def of_catalogs(url, before, after, cluster="main", **changed):
    lane = {"slow_lane": {"produce": "3 MB/s"}}
    impact = impact_of(request_for({"shop": before}, **lane), request_for({"shop": after}, **lane | changed))
    found = forecast(impact.stakes.quotas, url, 2, {"cluster": cluster}, seconds=60)
    return [[(each.principal, each.tenant) for each in entries if each.tenant] for entries in found]


def shop(*applications, rate="10 MB/s"):
    return {
        "quota": {"produce": rate},
        "topics": {"t": {}},
        "applications": {a: {"produces": ["t"]} for a in applications},
    }


def test_a_changed_client_id_or_a_quota_that_goes_leaves_running_clients_in_the_slow_lane(url):
    for after in (shop("a") | {"cost_center": "CC-2"}, shop("a") | {"quota": {}}):
        assert of_catalogs(url, shop("a"), after) == [[("client-id CC-1", "shop")], []]


def test_traffic_is_also_held_to_the_quota_of_its_new_client_id(url):
    after = shop("a", rate="4 MB/s") | {"cost_center": "CC-2"}
    assert of_catalogs(url, shop("a"), after, slow_lane={}) == [[("client-id CC-2", "shop")], []]


def test_a_bucket_that_splits_leaves_doubt_unless_all_of_it_fits(url):
    users = [("User:shop.a", "shop"), ("User:shop.b", "shop")]
    in_use, unknown = of_catalogs(url, shop("a", "b"), shop("a", "b"), identity="user")
    assert (in_use, sorted(unknown)) == ([], users)
    assert of_catalogs(url, shop("a"), shop("a", rate="5 MB/s"), identity="user") == [users[:1], []]
    # A client id that no tenant has may be any user's, and the one that was throttled may want any amount.
    roomy = shop("a", "b", rate="90 MB/s")
    assert sorted(of_catalogs(url, roomy, roomy, identity="user")[1]) == users
    assert of_catalogs(url, roomy, roomy, "calm", identity="user") == [[], []]
