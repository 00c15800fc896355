"""Requests a merge request's reviewers on GitLab, and says whether they have approved."""

import functools
import os
from datetime import datetime
from typing import Any
from urllib.parse import quote

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.pipeline.approval.tally import Reviews, missing, needed
from kafka_tenancy.pipeline.gitlab import Api
from kafka_tenancy.pipeline.web import pages

_DEVELOPER = 30


class GitLab:
    def __init__(self) -> None:
        self._api = Api("APPROVAL_TOKEN", "Developer")
        self._get = functools.partial(self._api, "GET")
        self._path = f"{self._api.project}/merge_requests/{os.environ['CI_MERGE_REQUEST_IID']}"
        self._members = functools.cache(self._read_members)

    def _read_members(self, reviewer: str) -> set[int]:
        """A group's direct members only, since all of its parents' members inherit it."""
        name = quote(reviewer[1:], safe="")
        if "/" not in reviewer and (users := self._get(f"/users?username={name}")):
            return {users[0]["id"]}
        try:
            members = list(pages(self._get, f"/groups/{name}/members"))
        except TenancyError as error:
            fix = "Mend CODEOWNERS, or let the user of APPROVAL_TOKEN see that group"
            raise TenancyError(f"Cannot tell who {reviewer} is. {fix}. {error}") from None
        return {each["id"] for each in members if each["state"] == "active" and each["access_level"] >= _DEVELOPER}

    def _reviews(self, request: Any, excluded: set[int]) -> Reviews:
        """An approval names no commit and may outlive a push, so it must be later than the newest version."""
        newest = max(pages(self._get, f"{self._path}/versions"), key=lambda version: version["id"], default=None)
        if not newest or newest["head_commit_sha"] != request["sha"]:
            raise TenancyError("GitLab has not yet taken in the last push. Retry this job.")
        pushed = datetime.fromisoformat(newest["created_at"])
        since = {
            note["author"]["id"]
            for note in pages(self._get, f"{self._path}/notes")
            if note["system"]
            and note["body"] == "approved this merge request"
            and datetime.fromisoformat(note["created_at"]) > pushed
        }
        standing = {each["user"]["id"] for each in self._get(f"{self._path}/approvals")["approved_by"]}
        reviewers = pages(self._get, f"{self._path}/reviewers")
        objecting = {each["user"]["id"] for each in reviewers if each["state"] == "requested_changes"}
        return Reviews((standing & since) - excluded, objecting)

    def _request(self, request: Any, waiting: list[tuple[str, ...]], excluded: set[int]) -> None:
        """A group cannot be a reviewer, so its members take turns."""
        asked = [each["id"] for each in request["reviewers"]]
        for reviewers in waiting:
            people = sorted({person for each in reviewers for person in self._members(each)} - excluded)
            if people and not {*people} & {*asked}:
                asked.append(people[request["iid"] % len(people)])
        if len(asked) > len(request["reviewers"]) and not request["draft"]:
            self._api("PUT", self._path, reviewer_ids=asked)

    def check(self, branch: str, head: str) -> None:
        """Fails until all have approved. It compares with `branch`, since a target can change with no new pipeline."""
        request = self._get(self._path)
        if request["sha"] != head:
            raise TenancyError("This merge request has a newer commit. See that commit's pipeline.")
        approvers = needed("gitlab", branch, f"refs/merge-requests/{request['iid']}/head", head)
        # Any job of a merge request can use the token, and so approve as its user.
        excluded = {request["author"]["id"], self._get("/user")["id"]}
        if waiting := missing(approvers, self._reviews(request, excluded), self._members):
            self._request(request, waiting, excluded)
            names = ", ".join(" or ".join(each) for each in waiting)
            raise TenancyError(f"Waiting for {names}. Retry this job once they have approved this commit.")
