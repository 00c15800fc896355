"""A preview as a pull request's comment."""

import html
import re

import msgspec
import pytest
from markdown_it import MarkdownIt

from kafka_tenancy.changes.impact import Impact
from kafka_tenancy.changes.impact.objects import Change
from kafka_tenancy.changes.preview import Preview, newly_stuck, status_of
from kafka_tenancy.changes.preview_text import preview_comment
from kafka_tenancy.cli.main import main
from kafka_tenancy.model.claims import Stuck
from support.impacts import impact_of, request_for


def preview_of(impact, stack="prod"):
    return Preview(**msgspec.structs.asdict(impact), stack=stack, status="changes")


@pytest.fixture(scope="module")
def large():
    """Over 2,000 changes, of which the last by name deletes a topic."""
    topics = {f"events-{number}": {} for number in range(10)}
    team = {"topics": topics, "applications": {"app": {"produces": list(topics)}}, "quota": {"produce": "1 MB/s"}}
    teams = {f"team{number}": team | {"cost_center": f"Coût {number}"} for number in range(100)}
    return impact_of(request_for({"zz": {"topics": {"old": {"deletable": True}}}}), request_for(teams | {"zz": {}}))


@pytest.mark.parametrize("stacks", [1, 12])
def test_a_large_plan_fits_with_its_deletion_first_and_says_what_it_left_out(large, stacks):
    assert len(large.changes) + len(large.access) > 2000
    comment = preview_comment([preview_of(large, f"prod.unit{number}") for number in range(stacks)])

    assert 60_000 < len(comment.encode()) <= 65_536
    parts = dict(part.split(" (", 1) for part in comment.split("\n### ")[1:])
    assert next(title for title in parts if title != "Stacks") == "Destructive changes"
    assert parts["Destructive changes"].count("`topic zz.old` | Deleted") == stacks
    for text in parts.values():
        shown = text.count("\n| ") - 1
        left_out = sum(map(int, re.findall(r"(\d+) more are left out", text)))
        assert shown > 0
        assert shown + left_out == int(text.partition(")")[0])
    assert comment.endswith("prints them all.\n")


@pytest.mark.parametrize(
    "text", ["a|b", "a\\|b", "`x` ``y``", "<img src=x>", "@everyone #1", "[a](b) **c**", " x ", "R&amp;D é", "\\"]
)
def test_a_users_text_stays_text(text):
    preview = Preview(stack="prod", status="changes", changes=[Change("shop", text, "Created", "", "last")])
    page = MarkdownIt().enable("table").render(preview_comment([preview]))
    cells = re.findall(r"<td>(.*)</td>", page)
    assert cells[1:] == [f"<code>{html.escape(text, quote=False)}</code>", "Created", "", "<code>last</code>"]


def test_a_line_break_cannot_end_a_row():
    preview = Preview(stack="prod", status="refused", errors=["a\n\n## Approved"])
    assert "| `a\\n\\n## Approved` |" in preview_comment([preview])


def test_saved_previews_are_told_as_one(tmp_path, capsys):
    for stack, status in (("dev", "no-changes"), ("prod", "refused")):
        (tmp_path / f"{stack}.json").write_bytes(
            msgspec.json.encode({"previews": [Preview(stack=stack, status=status)]})
        )

    assert main(["preview", "--saved", str(tmp_path)]) == 0
    assert capsys.readouterr().out == "Stack dev: Nothing changes.\nStack prod: This cannot be applied.\n"

    (tmp_path / "other.json").write_text("[]")
    assert main(["preview", "--saved", str(tmp_path)]) == 1
    assert "other.json is no saved preview" in capsys.readouterr().err
    assert main(["preview"]) == 2


@pytest.mark.parametrize(("is_new", "status"), [(True, "refused"), (False, "changes")])
def test_only_a_newly_stuck_tenant_refuses_a_change(is_new, status):
    impact = Impact(stuck=[Stuck(tenant="shop", message="a|b exists", place="tenants/shop.yaml:4", is_new=is_new)])
    assert status_of([], True, impact) == status
    comment = preview_comment([Preview(stack="prod", status=status, stuck=impact.stuck, errors=newly_stuck(impact))])
    assert comment.count("a\\|b exists") == 1
    assert ("### Errors" in comment, "stuck before this change" in comment) == (is_new, not is_new)


def test_a_saved_preview_that_cannot_be_read_is_named(tmp_path, capsys):
    (tmp_path / "prod.json").mkdir()
    assert main(["preview", "--saved", str(tmp_path)]) == 1
    assert "prod.json is no saved preview" in capsys.readouterr().err
