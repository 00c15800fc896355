"""Counts a pull request's reviews against those that it needs, on any host."""

from collections.abc import Callable, Set
from pathlib import Path
from typing import NamedTuple

from kafka_tenancy.changes.approvals.approver import Approver
from kafka_tenancy.changes.approvals.decision import decide
from kafka_tenancy.changes.approvals.pull_request import read_pull_request
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.model.phrases import visible
from kafka_tenancy.project.git import git


class Reviews(NamedTuple):
    """Who approves and who objects, by user id, since a name can pass to someone else."""

    approving: Set[int]
    """Only approvals of the head commit count, and never the author's."""
    objecting: Set[int]


def needed(host: str, branch: str, ref: str, head: str) -> list[Approver]:
    """The approvals that are needed. The base is fetched again, so that a rerun does not go by former owners."""
    base = f"refs/remotes/origin/{branch}"
    # This depth completes a shallow clone, and unlike --unshallow it takes a whole one too.
    git(Path(), "fetch", "--quiet", "--no-tags", "--depth=2147483647", "origin", f"+refs/heads/{branch}:{base}", ref)
    approvers = decide(read_pull_request(Path(), base, head), host=host)
    if not all(each.reviewers for each in approvers):
        raise TenancyError(f"CODEOWNERS on {branch} names no platform team. Give Pulumi.yaml to a @team or @user.")
    return approvers


def missing(approvers: list[Approver], reviews: Reviews, members: Callable[[str], Set[int]]) -> list[tuple[str, ...]]:
    """The reviewers of each approval that is still to come. It prints every approval's state and reasons."""
    waiting = []
    for each in approvers:
        people = {person for reviewer in each.reviewers for person in members(reviewer)}
        is_given = bool(people & reviews.approving) and not people & reviews.objecting
        print(f"{'Approved by' if is_given else 'Waiting for'} {' or '.join(each.reviewers)}")
        for reason in each.reasons:
            # A runner would take these marks in a tenant's text for its own commands.
            print(f"  {reason.risk}: {visible(reason.detail)}".replace("##[", "## ["))
        waiting += [each.reviewers] * (not is_given)
    return list(dict.fromkeys(waiting))
