"""What the engine of this run was asked to do. Pulumi does not tell, so its command line is read."""

import functools
import itertools
import os
import re
from pathlib import Path

import psutil

COMPLETE_TARGETS = "KAFKA_TENANCY_COMPLETE_TARGETS"
_WITHOUT_CLAIM = re.compile(r"kafka:(Tenant|Quota|TopicNamespace|ACL|ConnectWorkerClientId)::")
_COMMANDS = {
    **dict.fromkeys(("up", "update", "preview", "pre", "watch"), "up"),
    **dict.fromkeys(("destroy", "down", "dn"), "destroy"),
    "refresh": "refresh",
}
_of_child: list[str] = []


def started_with(arguments: list[str]) -> None:
    """For an inline program, whose engine is no parent of its process."""
    _of_child[:] = ["pulumi", *arguments]
    _words.cache_clear()


def _of_parent() -> list[str]:
    engine = next((parent for parent in psutil.Process().parents() if Path(parent.name()).stem == "pulumi"), None)
    return engine.cmdline() if engine else []


@functools.cache
def _words() -> list[str]:
    arguments = _of_child or _of_parent()
    return [word for argument in arguments for word in re.split(r"(?<=^--target)=|(?<=^-t)=?(?=.)", argument)]


def _command() -> str | None:
    words = (word for before, word in itertools.pairwise(_words()) if before not in ("-C", "--cwd", "-s", "--stack"))
    return next((_COMMANDS[word] for word in words if word in _COMMANDS), None)


def _targets() -> list[str]:
    return [value for flag, value in itertools.pairwise(_words()) if flag in ("--target", "-t")]


def runs_program() -> bool:
    """Whether the program follows the refresh, and so brings the provider's current settings."""
    return _command() == "up"


def shows_debug_messages() -> bool:
    """Whether the engine was given `--debug`, or was not found."""
    return not _words() or any(re.fullmatch(r"--debug(=.*)?|-[a-z]*d[a-z]*", word) for word in _words())


def is_targeted() -> bool:
    return bool(_targets()) or any(word.startswith(("--target-replace", "--exclude")) for word in _words())


def complete_targets() -> list[str]:
    """The URNs under `--target`, if a variable vouches that nothing else changes, as our `up` does."""
    return _targets() if os.environ.get(COMPLETE_TARGETS) == "true" and runs_program() else []


def destroys_everything() -> bool:
    """Whether every copy of every claim goes. `--continue-on-error` would go on past a protected resource."""
    return _command() == "destroy" and not is_targeted() and "--continue-on-error" not in _words()


def claim_is_left_out() -> bool:
    """Whether `--target` would delete a resource and leave its claim, and so its objects, behind."""
    return bool(_targets()) and all(_WITHOUT_CLAIM.search(target) for target in _targets())
