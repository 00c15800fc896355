"""Reads a CODEOWNERS file as its host does."""

import re
from collections import defaultdict

PLACES = {
    "github": (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    "gitlab": ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"),
}
"""A host reads only the first of these that exists."""
_HANDLE = re.compile(r"@\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)
_SECTION = re.compile(r"(\^?)\[(.+?)\](?:\[\d+\])?(.*)")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _matcher(pattern: str, host: str) -> re.Pattern[str]:
    is_anchored = pattern.startswith("/") or (host == "github" and "/" in pattern.rstrip("/"))
    parts = re.findall(r"\*\*/|\*\*|\\?.", pattern.strip("/"))
    body = "".join(_WILDCARDS.get(part) or re.escape(part[-1]) for part in parts)
    # On GitHub a folder's name needs no slash after it, but `folder/*` stops at that folder's own files.
    may_be_folder = host == "github" and not pattern.endswith("/*")
    below = "/.*" if pattern.endswith("/") else "(?:/.*)?" * may_be_folder
    return re.compile("(?:.*/)?" * (not is_anchored) + body + below, re.S)


def _handles(text: str) -> tuple[str, ...]:
    """The @users and @teams of a line. Email addresses are left out, since no API says whose they are."""
    return tuple(word for word in text.partition("#")[0].split() if _HANDLE.fullmatch(word))


class CodeOwners:
    def __init__(self, text: str, host: str) -> None:
        self._sections: dict[str, list[tuple[re.Pattern[str], tuple[str, ...] | None]]] = defaultdict(list)
        section, default, is_optional = "", "", False
        for line in map(str.strip, re.split(r"[\r\n]", text)):
            if host == "gitlab" and (heading := _SECTION.fullmatch(line)):
                is_optional, section, default = bool(heading[1]), heading[2].lower(), heading[3]
            elif not is_optional and (rule := re.fullmatch(r"(?!#)((?:\\.|\S)+)(.*)", line)):
                if host == "gitlab" and line.startswith("!"):
                    self._sections[section].append((_matcher(rule[1][1:], host), None))
                else:
                    self._sections[section].append((_matcher(rule[1], host), _handles(rule[2] or default)))

    def of(self, path: str) -> list[tuple[str, ...]]:
        """The owners in the last line that matches, for each of GitLab's sections. GitHub has one."""
        matches = ([owners for rule, owners in rules if rule.fullmatch(path)] for rules in self._sections.values())
        return sorted({found[-1] for found in matches if found and found[-1] and None not in found})
