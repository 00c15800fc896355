"""The note and the merge request that GitLab's jobs keep up to date."""

import subprocess

import pytest
import yaml

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.pipeline.gitlab import comment, propose
from kafka_tenancy.scaffold.workflows import Pipeline
from support.git import commit, git
from support.gitlab import BOT, GitLab


@pytest.fixture
def gitlab(tmp_path, monkeypatch):
    with GitLab() as api:
        variables = {"CI_API_V4_URL": f"{api.url}/api/v4", "CI_PROJECT_ID": "1", "CI_MERGE_REQUEST_IID": "7"}
        variables |= {"CI_PROJECT_URL": str(tmp_path / "origin"), "CI_COMMIT_BRANCH": "main"}
        for name, value in (variables | dict.fromkeys(["COMMENT_TOKEN", "TUNE_TOKEN"], "test-only")).items():
            monkeypatch.setenv(name, value)
        yield api


def test_only_this_projects_own_note_is_renewed_however_many_there_are(gitlab, tmp_path):
    others = {n: {"id": n, "author": {"id": 2}, "body": "<!-- a -->\nquoted"} for n in range(1, 120)}
    others[120] = {"id": 120, "author": BOT, "body": "<!-- b -->\nanother project's"}
    gitlab.comments |= {number: dict(note) for number, note in others.items()}
    for text in ("first", "second"):
        (tmp_path / "comment.md").write_text(f"<!-- a -->\n{text}")
        comment(tmp_path / "comment.md")
    assert gitlab.comments == others | {121: {"id": 121, "author": BOT, "body": "<!-- a -->\nsecond"}}


@pytest.mark.parametrize(("token", "message"), [("", "Set the variable COMMENT_TOKEN"), ("expired", "failed: 401")])
def test_a_missing_or_wrong_token_is_named(gitlab, tmp_path, monkeypatch, token, message):
    monkeypatch.setenv("COMMENT_TOKEN", token)
    (tmp_path / "comment.md").write_text("text")
    with pytest.raises(TenancyError, match=message):
        comment(tmp_path / "comment.md")


def test_one_merge_request_follows_the_proposal(gitlab, tmp_path, monkeypatch):
    git(tmp_path, "init", "--bare", "origin.git")
    git(tmp_path, "init", "clone")
    file, text = tmp_path / "clone/kafka/tenants/shop.yaml", tmp_path / "tuning.md"
    file.parent.mkdir(parents=True)
    file.write_text("old")
    start = commit(tmp_path / "clone")
    monkeypatch.chdir(file.parents[1])
    for proposal in ("one", "two", "old"):
        git(file.parent, "reset", "--hard", start)
        file.write_text(proposal)
        text.write_text(proposal)
        propose(text, "tune/prod", "Tune")
        [request] = gitlab.requests.values()
        assert (request["description"], request["state"]) == (proposal, "closed" if proposal == "old" else "opened")
    assert (request["source_branch"], request["target_branch"]) == ("tune/prod", "main")
    assert git(tmp_path / "origin.git", "show", "tune/prod:kafka/tenants/shop.yaml") == "two"


@pytest.mark.parametrize(
    ("folder", "asked", "unlocked"),
    [
        ("", "acme/prod.retail", "acme/prod.retail"),
        ("", "production", ""),
        ("", "teams/kafka:prod", ""),
        ("teams/kafka", "teams/kafka:prod", "prod"),
        ("teams/kafka", "prod", ""),
    ],
)
def test_a_job_unlocks_only_a_stack_of_its_own_project_and_environment(folder, asked, unlocked):
    jobs = yaml.load(Pipeline(ci="gitlab", folder=folder).texts()["gitlab/jobs.yml"], yaml.BaseLoader)
    [step] = [step for step in jobs[".deploy"]["script"] if "pulumi cancel" in step]
    command = ["bash", "-e", "-c", f'pulumi() {{ printf %s "$3"; }}\n{step}']
    assert subprocess.check_output(command, env={"ENVIRONMENT": "prod", "KAFKA_UNLOCK": asked}, text=True) == unlocked
