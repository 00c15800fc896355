"""Decides who must approve. All that sets the bar is read from the base branch, and a doubt goes to the platform."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from kafka_tenancy.catalog.loader import Catalog, load_catalog
from kafka_tenancy.changes.approvals.approver import PLATFORM, Approver, Need, Reason, Risk
from kafka_tenancy.changes.approvals.code_owners import PLACES, CodeOwners
from kafka_tenancy.changes.approvals.effects import environment_needs
from kafka_tenancy.changes.approvals.pull_request import (
    CATALOG,
    WORKFLOWS_RECORD,
    Files,
    PullRequest,
    read_pull_request,
    usual_base,
)
from kafka_tenancy.errors import TenancyError
from kafka_tenancy.plan.desired import Plan, PlanContext

_TENANT_FILE = re.compile(r"tenants/(?:\w[\w-]*/)?(\w[\w-]*)\.ya?ml", re.ASCII | re.I)
_ENVIRONMENT_KEYS: dict[Risk, tuple[str, ...]] = {
    "capacity": ("capacity", "hardware", "oversubscription", "units", "spread", "tenant_defaults"),
    "slow-lane": ("slow_lane", "operators", "quotas", "identity", "connections"),
    "adoption": ("platform", "principals"),
    "waiver": ("waive", "consent"),
}


def _host(pull: PullRequest) -> str:
    try:
        is_gitlab = json.loads(pull.before.get(pull.within + WORKFLOWS_RECORD) or "")["pipeline"]["ci"] == "gitlab"
    except (ValueError, LookupError, TypeError):
        is_gitlab = ".gitlab/CODEOWNERS" in pull.before
    return "gitlab" if is_gitlab else "github"


def _code_owners(files: Files, host: str) -> CodeOwners:
    content = next((files[place] for place in PLACES[host] if place in files), None)
    return CodeOwners((content or b"").decode("utf-8-sig", errors="replace"), host)


def _catalog_files(files: Files, within: str) -> dict[str, bytes | None]:
    own = {path.removeprefix(within): content for path, content in files.items() if path.startswith(within)}
    return {path: content for path, content in own.items() if path.partition("/")[0] in (*CATALOG, "Pulumi.yaml")}


def _acts_from_outside(path: str, pull: PullRequest, host: str) -> bool:
    """Whether a file elsewhere in a monorepo decides how the project is read, reviewed or deployed."""
    within = pull.within
    if path in PLACES[host]:
        old, new = _code_owners(pull.before, host), _code_owners(pull.after, host)
        ours = (each for each in pull.before if each not in PLACES[host] and _is_ours(each, within))
        return any(old.of(each) != new.of(each) for each in ours)
    is_attributes = PurePosixPath(path).name == ".gitattributes" and within.startswith(path[: -len(".gitattributes")])
    return is_attributes or within.startswith(f"{path}/") or _is_ours(path, within)


def _is_ours(path: str, within: str) -> bool:
    workflows = ".github/workflows/" + re.sub(r"[./]+", "-", within).lstrip("-")
    # A runner's disk may not tell upper from lower case.
    return path.lower().startswith((within.lower(), workflows.lower(), ".gitlab-ci.yml"))


def _file_needs(pull: PullRequest, host: str) -> Iterator[Need]:
    for path in pull.edited:
        is_inside = path.startswith(pull.within)
        if not (is_inside or _acts_from_outside(path, pull, host)):
            continue
        name = path.removeprefix(pull.within)
        if path in pull.clashes:
            yield Need(PLATFORM, "unknown", f"{name} has changed on the base branch too. Bring this branch up to date")
        if not (is_inside and (tenant := _TENANT_FILE.fullmatch(name))):
            yield Need(PLATFORM, "governance", f"{name} changes")
        elif path not in pull.before:
            yield Need(PLATFORM, "governance", f"{name} is a new file")
        else:
            yield Need(tenant[1], "own-change", f"{name} changes")
            if path not in pull.after:
                yield Need(PLATFORM, "destructive", f"{name} is deleted, moved or renamed")
    for files in (pull.before, pull.after) if pull.edited else ():
        for name, content in _catalog_files(files, pull.within).items():
            # Any file of the repo may be what a link points to.
            if content is None:
                yield Need(PLATFORM, "unknown", f"{name} is a link, a submodule or too large")


def _plain_files(files: Files, within: str) -> dict[str, bytes]:
    return {name: content for name, content in _catalog_files(files, within).items() if content is not None}


def _catalog(pull: PullRequest, files: dict[str, bytes]) -> Catalog:
    """Templates are code, so they are always the base branch's. Nothing of the pull request is written to disk."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "templates").mkdir()
        for name, content in _plain_files(pull.before, pull.within).items():
            if re.fullmatch(r"Pulumi\.yaml|templates/[^/]+", name):
                (folder / name).write_bytes(content)
        return load_catalog(folder, drafts=files)


def _returning_topics(pull: PullRequest, before: Plan, after: Plan) -> Iterator[Need]:
    """A retained topic that is declared again looks new, and yet its settings act on records."""
    environment = before.environment.name
    shared = {n: text for n, text in _plain_files(pull.before, pull.within).items() if not n.startswith("tenants/")}
    for name in before.tenants.keys() & after.tenants.keys():
        new = after.tenants[name].namespace.topics.keys() - before.topics.keys()
        file = before.tenants[name].file.document.file
        for text in pull.versions(pull.within + file) if new else ():
            catalog = _catalog(pull, shared | {file: text})
            topics = Plan(catalog, catalog.environment(environment)).topics
            for topic in new & topics.keys():
                if not topics[topic].deletable:
                    yield Need(PLATFORM, "adoption", f"topic {topic} was declared before, and may still have records")
            new -= topics.keys()


def _catalog_needs(pull: PullRequest, environments: Collection[str] | None) -> Iterator[Need]:
    if not _catalog_files(pull.before, pull.within):
        # As in a folder that the repo ignores, where git would show no edit.
        yield Need(PLATFORM, "governance", "the base branch does not have this catalog")
        return
    edited = {*_catalog_files(dict.fromkeys(pull.edited), pull.within)}
    if not edited:
        return
    before, after = (_catalog(pull, _plain_files(each, pull.within)) for each in (pull.before, pull.after))
    for finding in (*before.findings, *after.findings):
        if finding.severity == "error":
            yield Need(PLATFORM, "unknown", str(finding))
    for name in sorted(before.environments.keys() & after.environments.keys()):
        if environments is not None and name not in environments:
            continue
        old, new = before.environments[name], after.environments[name]
        for risk, keys in _ENVIRONMENT_KEYS.items():
            changed = (key for key in keys if getattr(old, key) != getattr(new, key))
            yield from (Need(PLATFORM, risk, f"{name}: {key} changes") for key in changed)
        was, now = (Plan(c, e, PlanContext(deployer=e.cluster.user)) for c, e in ((before, old), (after, new)))
        for need in (*environment_needs(was, now, edited), *_returning_topics(pull, was, now)):
            yield need._replace(detail=f"{name}: {need.detail}")


def decide(pull: PullRequest, environments: Collection[str] | None = None, host: str | None = None) -> list[Approver]:
    """The approvers, over all environments unless some are named. The platform is whoever owns Pulumi.yaml."""
    host = host or _host(pull)
    owners = _code_owners(pull.before, host)
    platform = owners.of(f"{pull.within}Pulumi.yaml")
    names = (name for name in _catalog_files(pull.before, pull.within))
    files = {found[1]: pull.within + name for name in sorted(names) if (found := _TENANT_FILE.fullmatch(name))}
    reasons: dict[str, set[Reason]] = defaultdict(set)
    for tenant, risk, detail in (*_file_needs(pull, host), *_catalog_needs(pull, environments)):
        reasons[tenant].add(Reason(risk, detail))
    teams = {tenant: owners.of(files[tenant]) if tenant in files else [] for tenant in reasons if tenant}
    for tenant, team in teams.items():
        if team in ([], platform):
            stand_in = Reason("governance", f"{tenant} has no team of its own in the base branch's CODEOWNERS")
            reasons[PLATFORM] |= {*reasons.pop(tenant), stand_in}
    teams[PLATFORM] = platform or [()]
    return sorted(
        Approver("tenant" if tenant else "platform", tenant, reviewers, sorted(why))
        for tenant, why in reasons.items()
        for reviewers in teams[tenant]
    )


def approvers_here(folder: Path, base: str | None, environment: str) -> list[Approver]:
    """The approvers of the files as they are in the folder. Only a `base` that was asked for must exist."""
    if base:
        return decide(read_pull_request(folder, base), [environment])
    problem = "no base branch was found. Name one with --base"
    try:
        if found := usual_base(folder):
            return decide(read_pull_request(folder, found), [environment])
    except TenancyError as error:
        # A shallow clone has no history to compare, and its preview is still of use.
        problem = str(error)
    return [Approver("platform", PLATFORM, (), [Reason("unknown", problem)])]
