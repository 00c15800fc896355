"""The line of requirements.txt that installs this same code on a machine that has only the repo.

It names the installed commit of a git URL on GitHub, GitLab.com, Codeberg or Bitbucket that answers without a login,
and otherwise a wheel of the running code.
"""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from importlib.metadata import distribution, distributions

from kafka_tenancy.scaffold.wheel import DISTRIBUTION, build_wheel, dependencies

OWN_FOLDER = ".kafka-tenancy"
PUBLIC_HOSTS = ("https://github.com/", "https://gitlab.com/", "https://codeberg.org/", "https://bitbucket.org/")
"""That this machine reaches any other host says nothing of a runner."""
_HEADER = "# The copy of kafka-tenancy that made this repo."
_COMMENT = f"{_HEADER} `kafka-tenancy init . --upgrade` renews it."
_OUR_LINE = re.compile(r"kafka[-_]tenancy(?![\w-])|\S*kafka_tenancy-\S+\.whl|.*#egg=kafka[-_]tenancy(?![\w-])", re.I)
_EDITABLE = ("--editable", "-e ")
_PROBE_SECONDS = 20


def installed_extras() -> set[str]:
    """The extras whose packages are all here, since an installer does not record which were asked for."""
    return {
        extra
        for extra, requirements in dependencies().items()
        if extra and all(any(distributions(name=re.split(r"[^\w.-]", each)[0])) for each in requirements)
    }


def pinned(requirements: str, extras: Iterable[str]) -> tuple[str, dict[str, bytes]]:
    """requirements.txt with this code in the place of any earlier copy, and the wheel if it needs one."""
    lines = requirements.splitlines()
    # The first release named an editable install by its folder alone, under its comment.
    after_header = {lines[at + 1] for at, line in enumerate(lines[:-1]) if line.startswith(_HEADER)}
    ours = [line for line in lines if _OUR_LINE.match(line) or (line in after_header and line.startswith(_EDITABLE))]
    earlier = (name for line in ours for names in re.findall(r"\[([\w, -]+)\]", line) for name in names.split(","))
    wanted = sorted({*extras, *map(str.strip, earlier)} & dependencies().keys() - {""})
    suffix = f"[{','.join(wanted)}]" if wanted else ""
    files = {}
    # Never the name alone: a public index would answer with someone else's package, or none.
    if url := public_git_url(distribution(DISTRIBUTION).read_text("direct_url.json")):
        requirement = f"{DISTRIBUTION}{suffix} @ {url}"
    else:
        name, content = build_wheel()
        files[f"{OWN_FOLDER}/{name}"] = content
        requirement = f"./{OWN_FOLDER}/{name}{suffix}"
    others = [line for line in lines if line not in ours and not line.startswith(_HEADER)]
    return "\n".join([_COMMENT, requirement, *others, ""]), files


def public_git_url(direct_url: str | None) -> str | None:
    """The installed commit, if anybody can fetch it. `direct_url` is the installer's record of the origin."""
    origin = json.loads(direct_url or "{}")
    repository = origin.get("vcs_info", {})
    if repository.get("vcs") != "git" or not origin["url"].startswith(PUBLIC_HOSTS) or not _is_public(origin["url"]):
        return None
    url = f"git+{origin['url']}@{repository['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else url


def _is_public(url: str) -> bool:
    """Whether git can read the repo as a runner would, with none of this user's logins."""
    kept = {key: value for key, value in os.environ.items() if re.search("^PATH$|_proxy$|SSL|SYSTEMROOT", key, re.I)}
    with tempfile.TemporaryDirectory() as home:
        variables = kept | {"HOME": home, "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
        command = ["git", "ls-remote", url, "HEAD"]
        try:
            subprocess.run(command, cwd=home, env=variables, capture_output=True, timeout=_PROBE_SECONDS, check=True)
        except (OSError, subprocess.SubprocessError):
            return False
    return True
