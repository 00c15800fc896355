"""The report's chapter on the slow lane."""

from collections.abc import Sequence

from kafka_tenancy.costs.report.books import Books
from kafka_tenancy.costs.report.figures import reading, resource, with_currency
from kafka_tenancy.costs.report.overview import Overview
from kafka_tenancy.costs.report.parts import Chapter, Headline, Panel
from kafka_tenancy.costs.report.tables import Cell, Figure, Row, Table
from kafka_tenancy.costs.usage import SlowClient, Traffic
from kafka_tenancy.model.dimensions import RATES
from kafka_tenancy.model.phrases import counted, some
from kafka_tenancy.model.quantities import format_rate
from kafka_tenancy.model.quotas import CONSUME, PRODUCE


def lane_limits(view: Overview) -> str:
    verbs = {PRODUCE: "write", CONSUME: "read"}
    limits = [f"{verb} {format_rate(view.lane_limits[key])}" for key, verb in verbs.items() if key in view.lane_limits]
    return f"Each client may {' and '.join(limits)} on each broker." if limits else "Its rates are not limited."


def _means(traffic: Traffic) -> list[Figure]:
    return [reading(name, rates.mean if (rates := getattr(traffic, name)) else None) for name in RATES]


def _size(traffic: Traffic) -> float:
    return float(sum(each.value or 0 for each in _means(traffic)))


def _row(view: Overview, client: SlowClient) -> Row:
    guess = client.probably
    owner = f"{some(guess.tenants)}: it {guess.reason}" if guess else "unknown"
    name = ", ".join(filter(None, [client.client_id, client.user and f"user {client.user}"])) or "(no name)"
    cells: list[Cell] = [name, *_means(client.traffic), owner]
    return Row(cells, [view.name, client.client_id, client.user, *(guess.tenants if guess else ())])


def _panel(view: Overview, books: Books | None) -> Panel:
    sentences = [lane_limits(view)]
    if view.lane_tenants:
        sentences.append(f"Tenants with no reservation: {some(view.lane_tenants)}.")
    splits = [each for period in books.periods for each in books.splits[period]] if books else []
    if books and (known := [each for each in splits if each.line.environment == view.name and each.knows_slow_lane]):
        sentences.append(
            f"It cost {with_currency(books.currency, known[0].cents.slow_lane)} in {known[0].line.period}."
        )
    if not (usage := view.usage):
        return Panel(view.name, " ".join(sentences), "Who is in it was not measured.", view.why_no_usage)
    rows = [_row(view, each) for each in sorted(usage.slow_clients, key=lambda each: -_size(each.traffic))]
    columns = ["Client", *map(resource, RATES), "Probably belongs to"]
    table = Table(f"Slow-lane clients in {view.name}", columns, rows, ["Total", *_means(usage.slow_lane), ""])
    sentences += [] if rows else ["No client was seen in it."]
    return Panel(view.name, " ".join(sentences), body=[table] if rows else [])


def lane_chapter(views: Sequence[Overview], books: Books | None) -> Chapter:
    busiest_first = sorted(views, key=lambda view: -_size(view.usage.slow_lane) if view.usage else 1)
    return Chapter(
        "slow-lane",
        "The slow lane",
        "Clients that no reservation covers, often because they do not name their cost center. "
        "Their cost cannot be charged to their owners until they do.",
        [_panel(view, books) for view in busiest_first],
    )


def lane_headline(views: Sequence[Overview]) -> Headline:
    if not (measured := {view.name: view.usage for view in views if view.usage}):
        return Headline("Slow lane", None, "Use was not measured")
    rate = reading("produce", sum(_size(usage.slow_lane) for usage in measured.values())).text
    clients = counted(sum(len(usage.slow_clients) for usage in measured.values()), "client")
    return Headline("Slow lane", rate, f"{clients} in {', '.join(measured)}")
