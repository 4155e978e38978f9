"""The headings, bullets and clause numbers that Word computes, and does not store with the text."""

import re
from collections import defaultdict
from typing import Any

from agents.documents.formats.office import Package, attribute

_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


class Numbering:
    def __init__(self, package: Package) -> None:
        def by_id(kind: str, name: str, key: str) -> dict[str, Any]:
            parts = map(package.xml, package.related(package.main, kind))
            return {attribute(one, key): one for part in parts for one in part.iterfind(f"{{*}}{name}")}

        self._styles = by_id("styles", "style", "styleId")
        self._lists = by_id("numbering", "num", "numId")
        self._definitions = by_id("numbering", "abstractNum", "abstractNumId")
        self._counts = defaultdict[str, dict[int, int]](dict)
        self._begun: set[tuple[str, int]] = set()

    def label(self, paragraph: Any) -> str:
        """Give what stands before the paragraph. Call it once for each, in order."""
        style = self._styles.get(_value(paragraph, "pPr/pStyle"))
        heading = re.fullmatch(r"heading (\d)", _value(style, "name").lower())
        list_id = _value(paragraph, "pPr/numPr/numId") or _value(style, "pPr/numPr/numId")
        depth = _value(paragraph, "pPr/numPr/ilvl") or _value(style, "pPr/numPr/ilvl") or "0"
        parts = ["#" * int(heading[1]) if heading else "", self._next_number(list_id, int(depth))]
        return "".join(f"{part} " for part in parts if part)

    def _next_number(self, list_id: str, depth: int) -> str:
        definition_id = _value(self._lists.get(list_id), "abstractNumId")
        if (definition := self._definitions.get(definition_id)) is None:
            return ""
        levels = {int(attribute(level, "ilvl")): level for level in definition.iterfind("{*}lvl")}
        if _value(levels.get(depth), "numFmt") == "bullet":
            return "  " * min(depth, 8) + "-"

        def start(at: int) -> int:
            return int(_value(levels.get(at), "start") or 1)

        # Lists that share a definition count on from each other, unless one says where it starts.
        counts = self._counts[definition_id]
        counts[depth] = counts.get(depth, start(depth) - 1) + 1
        if (list_id, depth) not in self._begun:
            self._begun.add((list_id, depth))
            for override in self._lists[list_id].iterfind("{*}lvlOverride"):
                if attribute(override, "ilvl") == str(depth) and (first := _value(override, "startOverride")):
                    counts[depth] = int(first)
        for deeper in [at for at in counts if at > depth]:
            del counts[deeper]

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            return _spelt(counts.setdefault(at, start(at)), _value(levels.get(at), "numFmt"))

        return re.sub(r"%(\d)", number, _value(levels.get(depth), "lvlText"))


def _value(element: Any, path: str) -> str:
    if element is None:
        return ""
    return attribute(element.find("{*}" + path.replace("/", "/{*}")), "val")


def _spelt(number: int, style: str) -> str:
    if not 0 < number < 400 or not style.endswith(("Letter", "Roman")):
        return str(number)
    text = ""
    if style.endswith("Letter"):
        repeats, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (repeats + 1)
    else:
        for numeral, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += numeral * count
    return text.upper() if style.startswith("upper") else text
