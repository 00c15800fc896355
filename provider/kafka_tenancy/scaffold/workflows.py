"""The jobs of a repo's CI. To add one, put its commands in ci/steps/, and call them from ci/github/ and ci/gitlab/."""

import hashlib
import json
import re
from typing import Annotated, Literal

import msgspec
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from kafka_tenancy.errors import TenancyError
from kafka_tenancy.scaffold.repository import PLAIN_PATH

Host = Literal["github", "gitlab"]
GITLAB_FILE = ".gitlab-ci.yml"
SAMPLE_ENVIRONMENTS = ("dev", "staging", "prod")
_Name = Annotated[str, msgspec.Meta(pattern=rf"\A{PLAIN_PATH.pattern}\Z")]


class Pipeline(msgspec.Struct, frozen=True, kw_only=True):
    """All that a repo's workflows are made from."""

    ci: Host = "github"
    folder: str = ""
    """The project's path from the root of the repo."""
    branch: _Name = "main"
    environments: Annotated[tuple[_Name, ...], msgspec.Meta(min_length=1)] = SAMPLE_ENVIRONMENTS
    """In the order in which they are deployed."""
    beside_others: bool = False
    """Whether the root has a .gitlab-ci.yml that is not this project's."""

    @property
    def within(self) -> str:
        return f"{self.folder}/" if self.folder else ""

    @property
    def prefix(self) -> str:
        """Keeps the names of workflows, environments and caches apart from those of the repo's other projects."""
        return re.sub(r"[./]+", "-", self.within).lstrip("-")

    def path_of(self, template: str) -> str:
        """Where a template's workflow goes, from the root of the repo."""
        if template == "gitlab/jobs.yml":
            return ".gitlab/kafka-tenancy.yml" if self.beside_others and not self.folder else self.within + GITLAB_FILE
        if template == "github/setup.yml":
            return f"{self.within}.github/actions/setup/action.yml"
        return f".github/workflows/{self.prefix}{template.removeprefix('github/')}"

    def texts(self) -> dict[str, str]:
        """Each workflow's text, by its template's name."""
        names = (name for name in _templates().list_templates() if name.startswith(f"{self.ci}/"))
        return {name: self._render(name) for name in names if name != "gitlab/trigger.yml"}

    def with_trigger(self, text: str) -> str:
        """The root's .gitlab-ci.yml, with a job at its end that starts this project's. No other line changes."""
        job, keys = f"{self.prefix}kafka-tenancy", _top_level(text)
        if job in keys:
            return text
        listed = keys["stages"].value if isinstance(keys.get("stages"), yaml.SequenceNode) else []
        stages = (each.value for each in listed if isinstance(each.value, str) and each.value not in (".pre", ".post"))
        trigger = self._render(
            "gitlab/trigger.yml", stage=next(stages, "test"), jobs_file=self.path_of("gitlab/jobs.yml")
        )
        result = f"{text.rstrip()}\n\n{trigger}".lstrip("\n")
        if _top_level(result).keys() != {*keys, job}:
            raise TenancyError(f"A job cannot be added to the end of {GITLAB_FILE}. Write that file as a plain map.")
        return result

    def _render(self, template: str, **values: str) -> str:
        # As long as the mark that it replaces, since a comment may be at GitHub's limit.
        mark = hashlib.sha256(self.folder.encode()).hexdigest()[:7] if self.folder else "tenancy"
        return (
            _templates()
            .get_template(template)
            .render(
                msgspec.structs.asdict(self) | values,
                within=self.within,
                prefix=self.prefix,
                marker=f"<!-- kafka-{mark} -->",
                paths=[f"{self.within}**", f".github/workflows/{self.prefix}*.yml"],
                title=lambda name: json.dumps(f"{name} ({self.folder})") if self.folder else name,
            )
        )


def _templates() -> Environment:
    # GitHub's expressions and the shell have braces of their own.
    templates = Environment(
        "<%", "%>", "<<", ">>", "<#", "#>",
        loader=PackageLoader("kafka_tenancy.scaffold", "ci"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )  # fmt: skip
    templates.filters["scalar"] = lambda name: name if yaml.safe_load(name) == name else json.dumps(name)
    return templates


def _top_level(text: str) -> dict[str, yaml.Node]:
    """The last document's keys, since one for inputs may come first. As nodes, since GitLab has its own tags."""
    try:
        last = [None, *yaml.compose_all(text, yaml.SafeLoader)][-1]
    except yaml.YAMLError as error:
        raise TenancyError(f"A job cannot be added to {GITLAB_FILE}: {error}\nWrite it as a plain YAML map.") from None
    return {str(key.value): value for key, value in last.value} if isinstance(last, yaml.MappingNode) else {}
