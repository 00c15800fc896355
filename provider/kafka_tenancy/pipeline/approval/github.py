"""Requests a pull request's reviewers on GitHub, and sets a status on its head commit."""

import functools
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.pipeline.approval.tally import Reviews, missing, needed
from kafka_tenancy.pipeline.web import call, pages
from kafka_tenancy.project.git import git

_LONGEST_DESCRIPTION = 140


def _merged_head(commit: str) -> str:
    """GitHub does not say whether a review's run reports the head or the trial merge, whose second parent that is."""
    with suppress(TenancyError):
        git(Path(), "fetch", "--quiet", "--no-tags", "origin", commit)
        return git(Path(), "rev-parse", "--verify", f"{commit}^2").decode().strip()
    return commit


class GitHub:
    def __init__(self) -> None:
        self._repo = f"/repos/{os.environ['GITHUB_REPOSITORY']}"
        self._members = functools.cache(self._read_members)

    def _send(self, method: str, path: str, body: object = None) -> Any:
        login = {"Authorization": f"Bearer {os.environ['GH_TOKEN']}"}
        return call(method, os.environ["GITHUB_API_URL"] + path, login, body)

    def _list(self, path: str) -> list[Any]:
        return list(pages(functools.partial(self._send, "GET"), path))

    def _read_members(self, reviewer: str) -> set[int]:
        name, _, team = reviewer[1:].partition("/")
        try:
            found = self._list(f"/orgs/{name}/teams/{team}/members") if team else [self._send("GET", f"/users/{name}")]
        except TenancyError as error:
            fix = "Mend CODEOWNERS, or set APPROVAL_APP_ID to an app that may read members"
            raise TenancyError(f"Cannot tell who {reviewer} is. {fix}. {error}") from None
        return {person["id"] for person in found}

    def _reviews(self, pull: Any) -> Reviews:
        # They come oldest first. A comment leaves a verdict standing, and a dismissal ends it.
        latest = {
            review["user"]["id"]: review
            for review in self._list(f"{self._repo}/pulls/{pull['number']}/reviews")
            if review["user"] and review["state"] not in ("COMMENTED", "PENDING")
        }
        latest.pop(pull["user"]["id"], None)
        approval = ("APPROVED", pull["head"]["sha"])
        return Reviews(
            {user for user, review in latest.items() if (review["state"], review["commit_id"]) == approval},
            {user for user, review in latest.items() if review["state"] == "CHANGES_REQUESTED"},
        )

    def _request(self, pull: Any, reviewer: str) -> None:
        name, _, team = reviewer[1:].lower().partition("/")
        users = [each["login"].lower() for each in (pull["user"], *pull["requested_reviewers"])]
        if (team in [each["slug"] for each in pull["requested_teams"]]) if team else name in users:
            return
        body = {"team_reviewers": [team]} if team else {"reviewers": [name]}
        try:
            self._send("POST", f"{self._repo}/pulls/{pull['number']}/requested_reviewers", body)
        except TenancyError as error:
            print(f"warning: {reviewer} was not asked. Give it access to this repo. {error}")

    def _waiting(self, pull: Any, branch: str) -> list[tuple[str, ...]]:
        approvers = needed("github", branch, f"refs/pull/{pull['number']}/head", pull["head"]["sha"])
        reviews = self._reviews(pull)
        waiting = missing(approvers, reviews, self._members)
        for reviewer in () if pull["draft"] else sorted({each for reviewers in waiting for each in reviewers}):
            # After an objection, it is the author's turn.
            if not self._members(reviewer) & reviews.objecting:
                self._request(pull, reviewer)
        return waiting

    def check(self, branch: str, head: str, context: str) -> None:
        """A status belongs to a commit, so every open pull request with that head must have its approvals."""

        def report(state: str, text: str) -> None:
            run = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
            body = {"state": state, "context": context, "description": text[:_LONGEST_DESCRIPTION], "target_url": run}
            self._send("POST", f"{self._repo}/statuses/{head}", body)

        listed = self._list(f"{self._repo}/pulls?{urlencode({'state': 'open', 'base': branch})}")
        if listed and head not in {pull["head"]["sha"] for pull in listed}:
            head = _merged_head(head)
        if not (pulls := [pull for pull in listed if pull["head"]["sha"] == head]):
            print(f"No open pull request into {branch} is at this commit.")
            return
        # First, so that a job that dies leaves no earlier success standing.
        report("pending", "Counting the approvals")
        try:
            waiting = dict.fromkeys(" or ".join(each) for pull in pulls for each in self._waiting(pull, branch))
        except TenancyError as error:
            report("error", str(error))
            raise
        if waiting:
            report("pending", f"Waiting for {', '.join(waiting)}")
        else:
            report("success", "Approved by all who must")
