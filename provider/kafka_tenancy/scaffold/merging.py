"""A three-way merge of lines. Unlike git's, it lets two changes be on neighbouring lines, as YAML's keys are."""

from difflib import SequenceMatcher
from typing import NamedTuple

CONFLICT = "<<<<<<< yours\n"


class _Edit(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]
    is_yours: bool


def three_way_merge(original: str, yours: str, new: str) -> str:
    """The text with both sides' changes. Lines that both changed stand twice, between git's conflict markers."""
    base = _lines(original)
    edits = sorted([*_edits(base, yours, is_yours=True), *_edits(base, new, is_yours=False)])
    result: list[str] = []
    done = 0
    while edits:
        group = [edits.pop(0)]
        start, end = group[0].start, group[0].end
        while edits and (edits[0].start < end or _is_ambiguous(group[-1], edits[0])):
            group.append(edits.pop(0))
            end = max(end, group[-1].end)
        mine, theirs = (_applied(base, start, end, [e for e in group if e.is_yours == side]) for side in (True, False))
        result += base[done:start]
        if len(group) == 1 or mine == theirs:
            result += mine if group[0].is_yours else theirs
        else:
            result += [CONFLICT, *mine, "=======\n", *theirs, ">>>>>>> kafka-tenancy\n"]
        done = end
    return "".join([*result, *base[done:]])


def _is_ambiguous(first: _Edit, second: _Edit) -> bool:
    """Lines that are added next to the other side's change may belong inside it, or to a key that it removes."""
    return first.end == second.start and any(each.is_yours and each.start == each.end for each in (first, second))


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _edits(base: list[str], text: str, is_yours: bool) -> list[_Edit]:
    lines = _lines(text)
    steps = SequenceMatcher(None, base, lines, autojunk=False).get_opcodes()
    return [_Edit(start, end, tuple(lines[a:b]), is_yours) for step, start, end, a, b in steps if step != "equal"]


def _applied(base: list[str], start: int, end: int, edits: list[_Edit]) -> list[str]:
    lines: list[str] = []
    for edit in edits:
        lines += [*base[start : edit.start], *edit.lines]
        start = edit.end
    return lines + base[start:end]
