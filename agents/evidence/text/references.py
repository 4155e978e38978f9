"""A model's own list of sources. It says what `[1]` stands for, and then gives way to the runtime's."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field, replace

from agents.evidence.text.links import Link
from agents.evidence.text.markdown import CODE, Document, filled

_NAME = r"(?:(?:key |cited |verified )?sources(?: used| consulted| cited)?|references|citations|bibliography"
_NAME += "|quellen?|fuentes|(?:参考)?(?:来源|资料)|出典|参考(?:文献|資料)?)"
_HEADING = re.compile(rf"[^\w{CODE}]{{0,12}}(?:\d\. )?(?:{_NAME}|works cited|source)[\s*_:]*", re.IGNORECASE)
_ONE_LINE = re.compile(rf"[#*_ ]{{0,8}}{_NAME}[*_]*:", re.IGNORECASE)
_ENTRY = re.compile(
    r"[ >]{0,6}(?:[-*+•] +)?(?:\\?\[\^?(?P<cited>\d{1,3})\\?\](?!\()|(?P<item>\d{1,3})[.)] )?"
)
_SUBJECT_OF_A_LIST = re.compile(
    r"\b(?:is|are|was|be|becomes?|returns?|gives?|prints?|get|of|to|as|or|and|like|in|at|for|with|than"
    r"|index|list|array|input|output|element|item|option|step) $|[^.\s\]”\")] ?$(?<![\w%] )",
    re.IGNORECASE,
)
_ANNOTATED_WORDS = 14


@dataclass
class References:
    ranges: list[tuple[int, int]] = field(default_factory=list)
    """What to take out of the text."""
    listed: list[Link] = field(default_factory=list)
    cited: list[Link] = field(default_factory=list)
    """The links of the rest. `[1, 2]` gives two with one range; a number that leads nowhere has no URL."""
    hollow: list[int] = field(default_factory=list)
    """The end of each heading over a numbered list of sources that has no link."""


@dataclass(frozen=True)
class _Line:
    start: int
    end: int
    text: str
    links: list[Link]
    number: str
    bracketed: bool
    entry: bool


def references(document: Document) -> References:
    found, lines = References(), _lines(document)
    numbered = {line.number: line.links[0] for line in lines if line.number and line.links}
    by_number = any(link.form == "number" and not link.url for link in document.links)
    for index, line in enumerate(lines):
        if found.ranges and line.start < found.ranges[-1][1]:
            continue
        entries = [line] if line.links and (line.bracketed or _ONE_LINE.match(line.text)) else []
        if _HEADING.fullmatch(line.text):
            entries = _entries(lines, index + 1)
            if not any(entry.links for entry in entries):
                if entries and entries[0].number and entries[-1] is lines[-1]:
                    found.hollow.append(line.start + len(line.text.rstrip()))
                continue
        if not entries:
            continue
        if not by_number and any(_words(entry) > _ANNOTATED_WORDS for entry in entries):
            # A reading list with comments is part of the answer, and is checked as such.
            continue
        found.ranges.append((line.start, entries[-1].end))
        number = ""
        for position, entry in enumerate(entries, 1):
            number = entry.number or (number if entry.text.startswith("  ") else str(position))
            found.listed += entry.links
            if entry.links and (entry.number or number not in numbered):
                numbered[number] = entry.links[0]
    numbered |= {link.label.lstrip("^"): link for link in document.definitions}
    found.listed += document.definitions
    found.ranges += [(link.start, link.end) for link in document.definitions]
    body = filled(document.text, found.ranges, "\0")
    for link in document.links:
        if body[link.start] != "\0":
            found.cited += [link] if link.url else _resolved(link, numbered, document.text)
    return found


def _resolved(link: Link, numbered: dict[str, Link], text: str) -> list[Link]:
    numbers = [
        str(number)
        for first, last in re.findall(r"(\d+)(?: ?[–-] ?\^?(\d+))?", link.label)
        for number in range(int(first), min(int(last or first), int(first) + 20) + 1)
    ]
    if not any(number in numbered for number in numbers):
        # `[1]` may as well be a list or an index.
        before, after = text[max(0, link.start - 12) : link.start], text[link.end : link.end + 1]
        closes = after in ".,;[\n" or before.rstrip().endswith(".")
        if len(numbers) != 1 or numbers == ["0"] or not closes or _SUBJECT_OF_A_LIST.search(before):
            return []
    return [replace(link, url=numbered[n].url if n in numbered else "", label=n) for n in numbers]


def _lines(document: Document) -> list[_Line]:
    links = [link for link in document.links if link.url]
    starts, lines = [link.start for link in links], []
    for match in re.finditer(r".+", document.prose):
        if match[0].strip() and (marker := _ENTRY.match(match[0])):
            own = links[bisect_left(starts, match.start()) : bisect_left(starts, match.end())]
            number = marker["cited"] or marker["item"] or ""
            entry = bool(marker[0].strip(" >"))
            lines.append(_Line(*match.span(), match[0], own, number, bool(marker["cited"]), entry))
    return lines


def _entries(lines: list[_Line], first: int) -> list[_Line]:
    entries: list[_Line] = []
    for index in range(first, len(lines)):
        line = lines[index]
        adjoins = bool(entries) and line.start == entries[-1].end + 1
        continues = adjoins and (line.text.startswith("  ") or bool(line.links))
        another_list = bool(entries) and not adjoins and not line.links and not line.number
        if another_list or line.text.startswith(CODE) or re.match(r"\[\^?\w+\]: *\S+ *(\".*)?$", line.text):
            break
        if not (line.entry or continues or (line.links and _words(line) < 4)):
            break
        entries.append(line)
    return entries


def _words(line: _Line) -> int:
    ranges = [(link.start - line.start, link.end - line.start) for link in line.links]
    return len(re.findall(r"[^\W\d]+", filled(line.text, ranges, " ")))
