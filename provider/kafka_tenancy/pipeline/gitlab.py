"""Keeps one note, or one merge request, up to date. GitLab's jobs run this module, where GitHub's have `gh`."""

import base64
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from cyclopts import App

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.pipeline.web import call, pages
from kafka_tenancy.project.git import git

app = App()


class Api:
    def __init__(self, variable: str, role: str) -> None:
        # The job's own token may write neither notes nor merge requests.
        self.token = os.environ.get(variable, "").strip()
        if not self.token:
            raise TenancyError(f"Set the variable {variable} to an access token with the scope api and role {role}.")
        self.project = f"/projects/{os.environ['CI_PROJECT_ID']}"

    def __call__(self, method: str, path: str, **body: object) -> Any:
        return call(method, os.environ["CI_API_V4_URL"] + path, {"PRIVATE-TOKEN": self.token}, body or None)


@app.command
def comment(file: Path) -> None:
    """Put the file in this merge request's note that has the same first line, or in a new one."""
    api, body = Api("COMMENT_TOKEN", "Reporter"), file.read_text(encoding="utf-8")
    notes = f"{api.project}/merge_requests/{os.environ['CI_MERGE_REQUEST_IID']}/notes"
    me, marker = api("GET", "/user")["id"], body.partition("\n")[0]
    for note in pages(partial(api, "GET"), f"{notes}?sort=asc"):
        if note["author"]["id"] == me and note["body"].startswith(marker):
            api("PUT", f"{notes}/{note['id']}", body=body)
            return
    api("POST", notes, body=body)


@app.command
def propose(file: Path, branch: str, title: str) -> None:
    """Keep the edits under tenants/ in one merge request, which the file describes. Without edits, close it."""
    api, description = Api("TUNE_TOKEN", "Developer"), file.read_text(encoding="utf-8")
    requests = f"{api.project}/merge_requests"
    found = api("GET", f"{requests}?{urlencode({'state': 'opened', 'source_branch': branch})}")
    # A fork may have a branch of the same name.
    ours = next((f"{requests}/{each['iid']}" for each in found if each["source_project_id"] == each["project_id"]), "")
    if not git(Path(), "diff", "--name-only", "--", "tenants"):
        if ours:
            api("PUT", ours, description=description, state_event="close")
        return
    me = api("GET", "/user")
    author = (f"user.name={me['name']}", f"user.email={me['email']}")
    git(Path(), "commit", "--message", title, "--", "tenants", config=author)
    # In a variable, so that no process list or error shows the token. The runner's own login may not push.
    login = base64.b64encode(f"oauth2:{api.token}".encode()).decode()
    header = {"COUNT": "1", "KEY_0": "http.extraHeader", "VALUE_0": f"Authorization: Basic {login}"}
    variables = {f"GIT_CONFIG_{key}": value for key, value in header.items()}
    git(
        Path(),
        "push",
        "--force",
        f"{os.environ['CI_PROJECT_URL']}.git",
        f"HEAD:refs/heads/{branch}",
        variables=variables,
    )
    if ours:
        api("PUT", ours, description=description)
    else:
        target = os.environ["CI_COMMIT_BRANCH"]
        api("POST", requests, title=title, description=description, source_branch=branch, target_branch=target)


if __name__ == "__main__":
    try:
        app()
    except TenancyError as error:
        sys.exit(f"error: {error}")
