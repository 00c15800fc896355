"""The job's commands. Run them in the project's folder."""

import sys
from pathlib import Path

from cyclopts import App

from kafka_tenancy.changes.approvals.decision import decide
from kafka_tenancy.changes.approvals.pull_request import read_pull_request
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.pipeline.approval.github import GitHub
from kafka_tenancy.pipeline.approval.gitlab import GitLab
from kafka_tenancy.text.documents import json_text

app = App()


@app.command
def github(branch: str, head: str, context: str) -> None:
    """Request the reviewers of the pull requests at this commit, and set the status named `context` on it."""
    GitHub().check(branch, head, context)


@app.command
def gitlab(branch: str, head: str) -> None:
    """Request this merge request's reviewers, and fail until they have approved this commit."""
    GitLab().check(branch, head)


@app.command(name="list")
def list_approvers(base: str, head: str) -> None:
    """Print who must approve merging one commit into another, as JSON."""
    print(json_text({"approvers": decide(read_pull_request(Path(), base, head))}))


if __name__ == "__main__":
    try:
        app()
    except TenancyError as error:
        sys.exit(f"error: {error}")
