"""The approval job of both hosts, on real git repos and an imitated API."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kafka_tenancy.changes.approvals.decision import approvers_here
from kafka_tenancy.cli.main import main
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.pipeline.approval.__main__ import github, gitlab, list_approvers
from kafka_tenancy.scaffold.workflows import Pipeline
from support.git import commit, git
from support.reviews import GitHubReviews, GitLabReviews
from support.risky_edits import BASE, GONE, HR, OWNERS, SHOP, edited, write
from support.runners import GitHubRunner, GitLabRunner

ROUTINE = {(SHOP, "topics", "returns"): {}}
both = pytest.mark.parametrize("repo", ["github", "gitlab"], indirect=True)
on_github = pytest.mark.parametrize("repo", ["github"], indirect=True)
on_gitlab = pytest.mark.parametrize("repo", ["gitlab"], indirect=True)


class Repo:
    """A monorepo with its project in kafka/, and one pull request."""

    def __init__(self, origin, host, api):
        self.origin, self.host, self.api = origin, host, api

    def write(self, edits):
        files = edited(BASE, edits)
        write(self.origin, {name.replace("github", self.host): data for name, data in files.items()}, "kafka/")

    def merge(self, edits):
        self.write(edits)
        return commit(self.origin)

    def push(self, edits):
        git(self.origin, "switch", "--detach")
        self.head = self.merge(edits)
        git(self.origin, "update-ref", self.api.REF, self.head)
        git(self.origin, "switch", "main")
        self.api.push(self.head)

    def passes(self):
        if self.host == "github":
            github("main", self.head, "kafka-approval")
            assert self.api.statuses[-1]["commit"] == self.head
            return self.api.statuses[-1]["state"] == "success"
        try:
            gitlab("main", self.head)
        except TenancyError as error:
            if str(error).startswith("Waiting for"):
                return False
            raise
        return True


@pytest.fixture
def repo(request, tmp_path, monkeypatch):
    with (GitHubReviews if request.param == "github" else GitLabReviews)() as api:
        git(tmp_path, "init", "origin")
        repo = Repo(tmp_path / "origin", request.param, api)
        repo.merge({})
        git(tmp_path, "clone", "--depth=1", repo.origin.as_uri(), "clone")
        monkeypatch.chdir(tmp_path / "clone/kafka")
        variables = {"GITHUB_API_URL": api.url, "GITHUB_SERVER_URL": api.url, "GITHUB_REPOSITORY": "acme/infra"}
        variables |= {"CI_API_V4_URL": f"{api.url}/api/v4", "CI_PROJECT_ID": "1", "CI_MERGE_REQUEST_IID": "7"}
        variables |= {"GITHUB_RUN_ID": "1", "GH_TOKEN": "test-only", "APPROVAL_TOKEN": "test-only"}
        repo.variables = variables
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield repo


@both
def test_a_routine_change_passes_with_one_teammate_and_no_platform_engineer(repo):
    repo.push(ROUTINE)
    assert not repo.passes()
    for name in ("author", "stranger", "platform-1"):
        repo.api.review(name)
    assert not repo.passes()
    assert repo.api.asked == ["shop"]
    repo.api.withdraw("platform-1")
    repo.api.review("shop-3")
    assert repo.passes()


@both
def test_only_each_persons_standing_verdict_on_the_head_commit_counts(repo):
    repo.push(ROUTINE)
    repo.api.review("shop-1")
    repo.push({(SHOP, "topics", "other"): {}})
    assert not repo.passes()
    repo.api.review("shop-1")
    repo.api.object("stranger")
    assert repo.passes()
    repo.api.object("shop-3")
    assert not repo.passes()
    repo.api.review("shop-3")
    repo.api.withdraw("shop-1")
    assert repo.passes()
    repo.api.withdraw("shop-3")
    assert not repo.passes()


@pytest.mark.long
@both
def test_every_approver_is_asked_and_needed_and_owners_are_the_bases(repo):
    shared = {(SHOP, "topics", "orders", "readers"): ["hr"]}
    repo.merge(shared)
    repo.push(shared | {(HR, "applications", "new"): {}, (OWNERS,): "* @stranger"})
    repo.api.review("stranger")
    for name in ("people-1", "shop-2", "platform-1"):
        assert not repo.passes()
        repo.api.review(name)
    assert repo.passes()
    assert sorted(repo.api.asked) == ["people", "platform", "shop"]


@pytest.mark.long
@both
def test_a_run_that_is_repeated_goes_by_todays_owners(repo):
    repo.push(ROUTINE)
    repo.api.review("shop-1")
    repo.merge({(OWNERS,): BASE[OWNERS] + "shop.yaml @People-1 @author"})
    assert not repo.passes()
    assert [name.partition("-")[0] for name in repo.api.asked] == ["people"]
    repo.api.review("people-1")
    assert repo.passes()


@both
def test_a_change_elsewhere_in_the_monorepo_needs_nobody(repo):
    repo.push({("/web/app.js",): "x"})
    assert repo.passes()


@pytest.mark.long
@both
def test_a_team_that_cannot_be_read_or_is_not_named_is_an_error(repo):
    repo.push(ROUTINE)
    repo.api.review("shop-1")
    assert repo.passes()
    del repo.api.teams["shop"]
    with pytest.raises(TenancyError, match="Cannot tell who @acme/shop is"):
        repo.passes()
    repo.merge({(OWNERS,): "# Nobody"})
    with pytest.raises(TenancyError, match="names no platform team"):
        repo.passes()
    assert repo.host == "gitlab" or repo.api.statuses[-1]["state"] == "error"


@on_github
def test_comments_deleted_users_drafts_and_other_bases(repo):
    repo.push(ROUTINE)
    repo.api.pulls[7]["draft"] = True
    repo.api.review(None)
    repo.api.review("shop-1", "COMMENTED")
    assert (repo.passes(), repo.api.asked) == (False, [])
    repo.api.review("shop-1")
    repo.api.review("shop-1", "COMMENTED")
    assert repo.passes()
    repo.api.statuses.clear()
    repo.api.pulls[7]["base"] = "other"
    github("main", repo.head, "kafka-approval")
    assert repo.api.statuses == []


@on_github
def test_a_review_that_reports_the_trial_merge_sets_the_status_on_the_head(repo):
    repo.push(ROUTINE)
    repo.api.review("shop-1")
    git(repo.origin, "switch", "--detach")
    git(repo.origin, "merge", "--no-ff", "--no-commit", repo.head)
    trial = commit(repo.origin)
    git(repo.origin, "update-ref", "refs/pull/7/merge", trial)
    git(repo.origin, "switch", "main")
    github("main", "0" * 40, "kafka-approval")
    assert repo.api.statuses == []
    github("main", trial, "kafka-approval")
    assert [(each["commit"], each["state"]) for each in repo.api.statuses[-1:]] == [(repo.head, "success")]


@on_github
def test_a_second_pull_request_of_one_commit_lends_it_no_approval(repo):
    repo.push(ROUTINE)
    repo.api.push(repo.head, 8, "stranger")
    git(repo.origin, "update-ref", "refs/pull/8/head", repo.head)
    repo.api.review("author", number=8)
    assert not repo.passes()


@on_gitlab
def test_neither_a_typed_note_nor_the_jobs_own_user_nor_an_old_pipeline_approves(repo):
    repo.push({(SHOP, "description"): "First"})
    old = repo.head
    repo.api.review("shop-1")
    repo.push(ROUTINE)
    repo.api.note("shop-1", system=False)
    repo.api.review("bot")
    assert not repo.passes()
    with pytest.raises(TenancyError, match="newer commit"):
        gitlab("main", old)
    del repo.api.versions[0]
    with pytest.raises(TenancyError, match="not yet taken in"):
        repo.passes()


@on_github
def test_another_ci_gets_the_list(repo, monkeypatch, capsys):
    repo.push({(SHOP, "topics", "scratch"): GONE})
    monkeypatch.chdir(repo.origin / "kafka")
    list_approvers("main", repo.head)
    approvers = json.loads(capsys.readouterr().out)["approvers"]
    assert [each["reviewers"] for each in approvers] == [["@acme/platform"], ["@acme/shop"]]


def test_githubs_job_runs_only_what_the_base_branch_has():
    texts = Pipeline(folder="kafka").texts()
    workflow, waker = (yaml.safe_load(texts[f"github/{name}.yml"]) for name in ("approval", "review"))
    assert workflow[True].keys() == {"pull_request_target", "workflow_run"}
    assert workflow[True]["workflow_run"]["workflows"] == [waker["name"]]
    assert waker["permissions"] == {}
    assert workflow["jobs"]["count"]["steps"][0]["with"] == {"ref": "main"}
    assert not re.search("artifact|paths:", texts["github/approval.yml"])


@on_github
def test_githubs_own_step_sets_the_status(repo):
    repo.push(ROUTINE)
    step = yaml.safe_load(Pipeline(folder="kafka").texts()["github/approval.yml"])["jobs"]["count"]["steps"][-1]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    subprocess.run(
        ["bash", "-e", "-c", step["run"]], env=repo.variables | {"COMMIT": repo.head, "PATH": path}, check=True
    )
    status = repo.api.statuses[-1]
    assert (status["context"], status["description"]) == ("kafka-approval", "Waiting for @acme/shop")


@pytest.mark.long
@both
def test_the_whole_job_on_a_fresh_runner_runs_nothing_of_the_pull_request(repo, tmp_path):
    git(repo.origin, "rm", "-r", ".")
    assert main(["init", str(repo.origin / "kafka"), "--ci", repo.host]) == 0
    for sample in repo.origin.glob("kafka/[et]*/*.yaml"):
        sample.unlink()
    base = repo.merge({})
    runner = (GitHubRunner if repo.host == "github" else GitLabRunner)(tmp_path, repo.origin)
    runner.variables |= repo.variables

    def passes():
        if repo.host == "gitlab":
            runner.variables["CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"] = repo.head
            result = runner.job("approval", repo.head, repo.api.url)
            assert re.search("(Waiting for|Approved by) @acme", result.output), result.output
            return result.status == 0
        result = runner.job("approval", base, repo.api.url, head=repo.head)
        assert result.status == 0, result.output
        return repo.api.statuses[-1]["state"] == "success"

    broken = {(name,): "raise SystemExit(0)" for name in ("kafka_tenancy/__init__.py", "requirements.txt")}
    repo.push(ROUTINE | broken)
    repo.api.review("shop-1")
    assert not passes()
    repo.api.review("platform-1")
    assert passes()


@on_github
def test_the_preview_step_gets_the_history_that_a_shallow_checkout_lacks(repo):
    repo.push(ROUTINE)
    repo.merge({(HR, "description"): "The base branch moves on"})
    git(Path(), "fetch", "--depth=1", "origin", repo.api.REF)
    git(Path(), "checkout", "FETCH_HEAD")
    assert "--unshallow" in approvers_here(Path(), None, "prod")[0].reasons[0].detail
    steps = yaml.safe_load(Pipeline(folder="kafka").texts()["github/pull-request.yml"])["jobs"]["preview"]["steps"]
    [script] = (step["run"] for step in steps if step.get("name") == "Preview")
    without_cluster = script.replace("kafka-tenancy preview", "echo")
    arguments = subprocess.check_output(["bash", "-e", "-c", without_cluster], text=True).split()
    base = arguments[arguments.index("--base") + 1]
    assert [each.reviewers for each in approvers_here(Path(), base, "prod")] == [("@acme/shop",)]
