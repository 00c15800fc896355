"""A statement of charges as tables, CSV, JSON or Prometheus metrics."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

from kafka_tenancy.costs.chargeback import Charge, Level, Split, Statement
from kafka_tenancy.costs.chargeback.allocation import Cents
from kafka_tenancy.costs.chargeback.history import Payer
from kafka_tenancy.text.sections import Section
from kafka_tenancy.text.spreadsheet import as_csv

FIELDS: dict[Level, tuple[str, ...]] = {
    "topic": ("topic", "tenant", "cost_center", "unit"),
    "tenant": ("tenant", "cost_center", "unit"),
    "cost-center": ("cost_center",),
    "unit": ("unit",),
}
TITLES = {"topic": "Topic", "tenant": "Tenant", "cost_center": "Cost center", "unit": "Business unit"}
NOBODY = "(none)"
UNKNOWN = "n/a"

Entry = dict[str, str | int | Decimal | None]


def _fields(level: Level, payer: Payer, topic: str) -> dict[str, str]:
    return {name: topic if name == "topic" else getattr(payer, name) for name in FIELDS[level]}


def names(level: Level, payer: Payer, topic: str = "") -> list[str]:
    return [value or NOBODY for value in _fields(level, payer, topic).values()]


def _share(cents: int, whole: int) -> str:
    return f"{cents / whole + 0:.1%}" if whole else UNKNOWN


def _parts(statement: Statement, cents: Cents, splits: Iterable[Split]) -> list[str]:
    """The cells for direct, idle and slow-lane cost. A part that is unknown for every bill is not shown as zero."""
    known = [(True, split.knows_idle, split.knows_slow_lane) for split in splits]
    columns = zip(cents, zip(*known, strict=True), strict=True)
    return [statement.currency.format(part) if any(column) else UNKNOWN for part, column in columns]


def _section(
    statement: Statement, title: str, level: Level, rows: Mapping[tuple[Payer, str], Cents], splits: list[Split]
) -> Section:
    whole, money = sum(split.line.cents for split in splits), statement.currency
    days = splits[0].days if level == "tenant" and len(splits) == 1 else None
    headings = ["Days"] * (days is not None) + ["Share", "Amount", "Direct", "Idle capacity", "Slow lane"]
    figures = [
        ([] if days is None else [str(days.get(payer, ""))])
        + [_share(cents.total, whole), money.format(cents.total), *_parts(statement, cents, splits)]
        for (payer, _), cents in rows.items()
    ]
    widths = [max(map(len, column)) for column in zip(headings, *figures, strict=True)]
    headings, *figures = ([cell.rjust(w) for cell, w in zip(row, widths, strict=True)] for row in (headings, *figures))
    return Section(
        f"{title}: {money.format(whole)} {money.name}".rstrip(),
        [TITLES[name] for name in FIELDS[level]] + headings,
        [names(level, *key) + row for key, row in zip(rows, figures, strict=True)],
    )


def charge_sections(statement: Statement, level: Level) -> list[Section]:
    sections = []
    totals: dict[tuple[Payer, str], Cents] = defaultdict(Cents)
    for line, group in itertools.groupby(statement.charges(level), lambda charge: charge.split.line):
        charges = list(group)
        rows = {(charge.payer, charge.topic): charge.cents for charge in charges}
        totals |= {key: totals[key].plus(cents) for key, cents in rows.items()}
        sections.append(_section(statement, f"{line.environment}, {line.period}", level, rows, [charges[0].split]))
    if len(sections) > 1:
        largest_first = dict(sorted(totals.items(), key=lambda each: (-each[1].total, each[0])))
        sections.append(_section(statement, "In all", level, largest_first, statement.splits))
    return sections


def _amounts(statement: Statement, split: Split, cents: Cents) -> Entry:
    money = statement.currency
    return {
        "environment": split.line.environment,
        "period": str(split.line.period),
        "amount": money.amount(cents.total),
        "currency": money.name or None,
        "direct": money.amount(cents.direct),
        "idle": money.amount(cents.idle) if split.knows_idle else None,
        "slow_lane": money.amount(cents.slow_lane) if split.knows_slow_lane else None,
    }


def charge_entry(statement: Statement, level: Level, charge: Charge) -> Entry:
    entry: Entry = {name: value or None for name, value in _fields(level, charge.payer, charge.topic).items()}
    entry |= _amounts(statement, charge.split, charge.cents)
    entry["share"] = None if charge.share is None else Decimal(f"{charge.share:.6f}")
    return entry | ({"days": charge.split.days.get(charge.payer)} if level == "tenant" else {})


def _entries(statement: Statement, level: Level) -> list[Entry]:
    return [charge_entry(statement, level, charge) for charge in statement.charges(level)]


def charges_csv(statement: Statement, level: Level) -> str:
    entries = _entries(statement, level)
    return as_csv(list(entries[0]), (entry.values() for entry in entries))


def charges_json(statement: Statement, with_topics: bool = False) -> str:
    """The charges by cost center, tenant and unit, as JSON. Amounts are strings, which no parser rounds."""
    policy, money = statement.policy, statement.currency
    report = {
        "currency": money.name or None,
        "total": money.amount(statement.total),
        "policy": {
            "basis": policy.basis,
            "measured_percent": float(policy.measured * 100),
            "weights": {name: float(weight) for name, weight in policy.shares.items()},
            "prices": {name: float(price) for name, price in policy.prices.items()},
            "storage": policy.storage,
            "idle": policy.idle,
            "slow_lane": policy.slow_lane,
        },
        "charges": _entries(statement, "cost-center"),
        "tenants": _entries(statement, "tenant"),
        "units": _entries(statement, "unit"),
        **({"topics": _entries(statement, "topic")} if with_topics else {}),
        "bills": [_amounts(statement, each, each.cents) | {"reservations": each.origin} for each in statement.splits],
        "notes": statement.notes,
    }
    return json.dumps(report, indent=2, default=str)


_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def _gauge(name: str, meaning: str, samples: Iterable[tuple[Mapping[str, str], object]]) -> Iterator[str]:
    yield f"# HELP kafka_tenancy_{name} {meaning}\n# TYPE kafka_tenancy_{name} gauge\n"
    for labels, value in samples:
        pairs = ",".join(f'{label}="{text.translate(_ESCAPES)}"' for label, text in labels.items())
        yield f"kafka_tenancy_{name}{{{pairs}}} {value}\n"


def charges_metrics(statement: Statement) -> str:
    """The charges as Prometheus gauges, by tenant only, since a query can sum them by any label."""
    money, splits = statement.currency, statement.splits

    def labels(split: Split, **more: str) -> dict[str, str]:
        return {"environment": split.line.environment, "period": str(split.line.period), **more, "currency": money.name}

    charges = [(labels(each.split, **each.payer._asdict()), each) for each in statement.charges("tenant")]
    overhead = (
        (labels(split, kind=kind), money.amount(getattr(split.cents, kind)))
        for split in splits
        for kind, is_known in (("idle", split.knows_idle), ("slow_lane", split.knows_slow_lane))
        if is_known
    )
    amounts = ((who, money.amount(each.cents.total)) for who, each in charges)
    ratios = ((who, each.share) for who, each in charges if each.share is not None)
    bills = ((labels(split), money.amount(split.line.cents)) for split in splits)
    return "".join(
        itertools.chain(
            _gauge("charge_amount", "What a tenant is charged for a period.", amounts),
            _gauge("charge_ratio", "A tenant's share of its environment's bill.", ratios),
            _gauge("bill_amount", "An environment's bill for a period.", bills),
            _gauge("overhead_amount", "The part of a bill that is for idle capacity or the slow lane.", overhead),
        )
    )
