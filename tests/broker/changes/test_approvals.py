"""`preview` says who must approve."""

import json

from support.commands import apply_catalog, run_command
from support.git import commit, git

SHOP = "cost_center: CC-1\nbudget: {topics: 2, partitions: 4}\ntopics: {orders: {retention: %s}, %s}\n"


def test_a_preview_names_the_team_alone_until_the_change_destroys(kafka, new_project):
    project = new_project(kafka)
    files = {
        "environments/dev.yaml": "cluster: {brokers: 1}\n",
        "tenants/shop.yaml": SHOP % ("7d", ""),
        "CODEOWNERS": "* @acme/platform\n/tenants/shop.yaml @acme/shop\n",
    }
    for name, text in files.items():
        (project.folder / name).parent.mkdir(exist_ok=True)
        (project.folder / name).write_text(text)
    apply_catalog(project)
    git(project.folder, "init")
    commit(project.folder)

    def preview(retention, *options):
        (project.folder / "tenants/shop.yaml").write_text(SHOP % (retention, "returns: {}"))
        result = run_command(project, "preview", "--stateless", "--env", "dev", *options)
        assert result.status == 0, result.output
        return result.stdout

    [routine] = json.loads(preview("7d", "--format", "json"))["previews"]
    assert [each["reviewers"] for each in routine["approvers"]] == [["@acme/shop"]]
    comment = preview("1d", "--format", "markdown", "--base", "main")
    assert "| platform | `@acme/platform` | destructive | `dev: topic shop.orders: retention.ms" in comment
    assert "| `shop` | `@acme/shop` | own-change |" in comment
