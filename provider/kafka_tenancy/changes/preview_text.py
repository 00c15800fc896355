"""A preview as tables, in the order in which a reviewer needs them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rich.console import Group

from kafka_tenancy.changes.approvals.approver import Approver, Reason
from kafka_tenancy.changes.impact.access import AccessChange
from kafka_tenancy.changes.impact.objects import Change
from kafka_tenancy.changes.impact.reservations import CapacityUse
from kafka_tenancy.changes.preview import Preview
from kafka_tenancy.changes.rehearsal.entries import InUse, UseUnknown
from kafka_tenancy.model.dimensions import format_amount, label_of
from kafka_tenancy.model.quantities import format_rate
from kafka_tenancy.plan.scope import Scope
from kafka_tenancy.text.sections import Cell, Quoted, Section, as_comment, code, for_terminal

# The pull-request workflow finds its own comment by the first line.
_HEADING = "<!-- kafka-tenancy -->\n## Kafka preview\n\n"
_WHOLE = "kafka-tenancy preview --stack STACK"
_VERDICTS = {
    "refused": "This cannot be applied.",
    "needs-consent": "This needs explicit consent before it can be applied.",
    "changes": "This can be applied.",
    "no-changes": "Nothing changes.",
}


def _tenant(name: str) -> Cell:
    return Quoted(name) if name else "platform"


def _changes(title: str, changes: Iterable[Change]) -> Section:
    rows = [[_tenant(c.tenant), Quoted(c.subject), c.effect, Quoted(c.before), Quoted(c.after)] for c in changes]
    return Section(title, ["Tenant", "Object", "Effect", "Before", "After"], rows)


def _owners(names: list[str]) -> Cell:
    return "every tenant" if names == ["*"] else Quoted(", ".join(names)) or "no tenant"


def _access(title: str, changes: Iterable[AccessChange]) -> Section:
    rows = [
        [
            Quoted(change.tenant) or "no tenant",
            Quoted(change.principal),
            f"{change.direction} {', '.join(change.operations).replace('_', ' ')}",
            Quoted(change.resource + (f" ({', '.join(change.labels)})" if change.labels else "")),
            _owners(change.owners),
        ]
        for change in changes
    ]
    return Section(title, ["Tenant", "Who", "Access", "On", "Which belongs to"], rows)


def _loss(entry: InUse | UseUnknown) -> list[Cell]:
    return [Quoted(entry.tenant) or "no tenant", Quoted(entry.principal), Quoted(entry.loses)]


def _rate(rate: int | None) -> str:
    return format_rate(rate) if rate else "none"


def _use(dimension: str, used: float, limit: float | None) -> str:
    of_limit = f" of {format_amount(dimension, limit)} ({used / limit:.0%})" if limit else ""
    return format_amount(dimension, used) + of_limit


def _capacity(use: CapacityUse) -> list[Cell]:
    name = use.dimension
    return [label_of(name), _use(name, use.before, use.limit_before), _use(name, use.after, use.limit_after)]


def _summary(preview: Preview) -> str:
    counts = {
        "destructive changes": sum(change.destructive for change in preview.changes),
        "changes of access between tenants": sum(change.crosses_tenants for change in preview.access),
        "clients that fall into the slow lane": len(preview.slow_lane),
    }
    for label, entries in (("use", preview.in_use), ("may use", preview.use_unknown)):
        counts |= {f"clients that {label} what they lose": len({each.principal for each in entries})} if entries else {}
    counts |= {"changes to attach in IAM": len(preview.iam_access)} if preview.iam_access else {}
    facts = [f"{label[0].upper()}{label[1:]}: {count}." for label, count in counts.items()]
    resources = ", ".join(f"{count} {operation}" for operation, count in sorted(preview.pulumi.items()))
    if stuck := {each.tenant for each in preview.stuck if not each.is_new}:
        facts.append(f"Tenants that stay stuck: {len(stuck)}.")
    has_changes = preview.status in ("changes", "needs-consent")
    facts += [f"Pulumi resources: {resources}."] * bool(resources)
    return " ".join([_VERDICTS[preview.status], *(facts * has_changes)])


def _unseen(previews: Sequence[Preview]) -> list[str]:
    """One sentence for all stacks, or none."""
    unseen = "; ".join(sorted({text for each in previews for text in each.unseen}))
    return [f"Only a preview without --stateless shows {unseen}."] if unseen else []


def _sections(preview: Preview) -> list[Section]:
    environment = Scope.of_stack(preview.stack).environment
    consents = [
        ["given" if each.given else "missing", Quoted(each.reason if each.given else each.refusal(environment))]
        for each in preview.consents
    ]
    warnings = [*(str(finding) for finding in preview.findings if finding.severity == "warning"), *preview.notes]
    return [
        Section("Errors", ["Cause"], [[Quoted(error)] for error in preview.errors]),
        Section(
            "In use, and taken away",
            ["Tenant", "Who", "Loses", "Evidence", "From"],
            [[*_loss(each), Quoted(each.evidence), each.source] for each in preview.in_use],
        ),
        _changes("Destructive changes", (change for change in preview.changes if change.destructive)),
        Section("Consent", ["State", "For"], consents),
        Section(
            "Taken away, and perhaps in use",
            ["Tenant", "Who", "Loses", "Why it is not known"],
            [[*_loss(each), Quoted(each.reason)] for each in preview.use_unknown],
        ),
        _access("Access between tenants", (change for change in preview.access if change.crosses_tenants)),
        _access("Changes to IAM policies, which take effect only once you attach them", preview.iam_access),
        Section(
            "Clients that fall into the slow lane",
            ["Tenant", "Clients", "Before, on each broker", "After"],
            [[Quoted(s.tenant) or "no tenant", Quoted(s.clients), s.before, s.after] for s in preview.slow_lane],
        ),
        Section(
            "Reserved rates",
            ["Tenant", "Direction", "Before", "After"],
            [[Quoted(r.tenant), r.direction, _rate(r.before), _rate(r.after)] for r in preview.rates],
        ),
        Section(
            "Capacity in use",
            ["Of the cluster", "Before", "After"],
            [
                _capacity(use)
                for use in preview.capacity
                if preview.status != "no-changes" and (use.before or use.after)
            ],
        ),
        Section(
            "Cost centers' shares of the reserved rates",
            ["Cost center", "Before", "After"],
            [[Quoted(share.cost_center), f"{share.before:.1%}", f"{share.after:.1%}"] for share in preview.shares],
        ),
        Section(
            "Connect workers to restart",
            ["Worker", "What changes"],
            [[Quoted(restart.worker), Quoted(", ".join(restart.reasons))] for restart in preview.restarts],
        ),
        Section(
            "Tenants that were stuck before this change",
            ["Tenant", "Where", "Cause"],
            [
                [Quoted(each.tenant), Quoted(each.place), Quoted(each.message)]
                for each in preview.stuck
                if not each.is_new
            ],
        ),
        Section("Warnings and notes", ["Message"], [[Quoted(warning)] for warning in warnings]),
        _changes("Other changes", (change for change in preview.changes if not change.destructive)),
        _access("Access within a tenant", (change for change in preview.access if not change.crosses_tenants)),
        Section(
            "Other Pulumi steps",
            ["Step", "Type", "Name"],
            [[step.operation, Quoted(step.type), Quoted(step.name)] for step in preview.other_steps],
        ),
    ]


def _joined(previews: Sequence[Preview]) -> list[Section]:
    """One table of each kind for all stacks, so that no stack's small change hides another's large one."""
    joined = []
    for kind in zip(*map(_sections, previews), strict=True):
        rows = [[Quoted(each.stack), *row] for each, part in zip(previews, kind, strict=True) for row in part.rows]
        joined.append(Section(kind[0].title, ["Stack", *kind[0].columns], rows) if previews[1:] else kind[0])
    joined.append(_approvers_section(approver for each in previews for approver in each.approvers))
    return [section for section in joined if section.rows]


def preview_screen(previews: Sequence[Preview]) -> Group:
    summaries = [f"Stack {each.stack}: {_summary(each)}" for each in previews]
    return for_terminal([*summaries, *_unseen(previews)], _joined(previews))


def preview_comment(previews: Sequence[Preview]) -> str:
    unseen = "".join(f"\n{sentence}\n" for sentence in _unseen(previews))
    if len(previews) == 1:
        opening = f"Stack {code(previews[0].stack)}: {_summary(previews[0])}"
        return as_comment(_HEADING + opening + "\n" + unseen, _joined(previews), _WHOLE)
    # A table, since that can be cut to size. The stacks in trouble come first.
    by_status = sorted(previews, key=lambda each: list(_VERDICTS).index(each.status))
    overview = Section("Stacks", ["Stack", "Outcome"], [[Quoted(each.stack), _summary(each)] for each in by_status])
    return as_comment(_HEADING.rstrip() + "\n" + unseen, [overview, *_joined(previews)], _WHOLE)


def _approvers_section(approvers: Iterable[Approver]) -> Section:
    """Each stack of an environment has the same approvers, so a reason is told once."""
    reasons: dict[tuple[str, tuple[str, ...]], set[Reason]] = defaultdict(set)
    for each in approvers:
        reasons[each.tenant, each.reviewers].update(each.reasons)
    # Everyone's first reason comes before anyone's second, since a comment may leave out the last rows.
    ranked = sorted((at, who, why) for who, own in reasons.items() for at, why in enumerate(sorted(own)))
    rows = [
        [Quoted(tenant) or "platform", Quoted(" or ".join(reviewers)) or "not named", why.risk, Quoted(why.detail)]
        for _, (tenant, reviewers), why in ranked
    ]
    return Section("Who must approve", ["For", "Reviewers", "Risk", "Why"], rows)
