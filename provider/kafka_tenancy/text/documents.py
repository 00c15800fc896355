"""Writes JSON, and YAML that readers of both YAML 1.1 and 1.2 take back unchanged."""

import math
import re
from typing import Any

import msgspec
import yaml

_LOOKS_LIKE_A_NUMBER = re.compile(r"[-+.]?\d[\w.+-]*(?<![dhms])")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indents lists, as people do."""
        super().increase_indent(flow, False)


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # PyYAML quotes what YAML 1.1 would retype. Editors read 1.2, where 1e3 and 089 are numbers too.
    is_plain = text.isprintable() and not _LOOKS_LIKE_A_NUMBER.fullmatch(text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')


def _represent_list(dumper: _Dumper, items: list[Any]) -> yaml.SequenceNode:
    is_short = all(isinstance(item, str) and " " not in item for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_short)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(list, _represent_list)


def yaml_text(data: dict[str, Any], width: float = math.inf) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=width)


def json_text(data: object) -> str:
    return msgspec.json.format(msgspec.json.encode(data)).decode()
