"""Finds where a text cites a document by name and page, as in "(report.pdf, p. 3)" or "slide 2 of plan.pptx"."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from agents.evidence.text.links import WORKSPACE_URLS
from agents.evidence.text.markdown import CODE, Document, filled

_SUFFIX = r"\.(?:pdf|doc[xm]?|pp[ts][xm]?|xls[xm]?|[ct]sv)"
_LETTER = r"[^\W_\u3040-\u9fff]"
_ANY_NAME = rf"(?:(?<=[(（\[])[^\W_][\w.+-]{{0,80}}|{_LETTER}(?:{_LETTER}|[_.+-]){{0,80}}){_SUFFIX}"
"""Chinese and Japanese words run into a name with no space, so they are part of one only after a bracket."""
_NUMBER = r"\d{1,4}(?![.,]?\d|\s?%)"
_RANGE = rf"{_NUMBER}(?:(?: ?[–—-] ?| to ){_NUMBER})?"
_WORD = r"(?:pp?|pgs?|(?-i:S)|стр|págs?)\.?|pages?|slides?|seiten?|folien?|páginas?|diapositives?|слайд\w?|スライド"
_PAGES = (
    rf"(?<![a-z])(?:{_WORD})[ \u00a0]?{_RANGE}"
    # In "p. 3, 40 people" the second number is no page.
    rf"(?:(?:,? and |[,;] ?| & )(?:(?:{_WORD}) ?)?(?!\d{{4}}){_RANGE}(?= ?[).,;:\]|]|$| (?:and|of) )){{0,20}}"
    rf"|第? ?{_RANGE} ?(?:页|頁|ページ)"
)
_QUOTED = r"""["“'‘`*]{1,2}[^\n"”'’`*]{1,31}["”'’`*]{1,2}"""
_SHEET = rf"""(?:sheet|tab|blatt|feuille):? (?:{_QUOTED}|[^\n,;()\[\]|]{{1,31}}(?=[,;)\]]))"""
_ROWS = r"(?:, (?:rows?|cells?) [A-Z]{0,2}\d+(?:[–:-][A-Z]{0,2}\d+)?)?"
_PART = r"(?:section|clause|table|figure|fig\.|§) ?[\w.]{1,8}"
_PLACE = rf"(?:(?:(?:{_SHEET}|{_PART}), )?(?:{_PAGES})(?:, {_SHEET})?|{_SHEET}){_ROWS}"
_HINT = re.compile(rf"\w{_SUFFIX}\b|{_PAGES}", re.IGNORECASE)
_CLOSERS = {"(": ")", "[": "]", "（": "）", "【": "】"}
_FOLDER = r"(?:/workspace/|\./)?(?:in/|out/)?"
_FIGURE = re.compile(r"\d(?:[.,]\d|\d\d| ?%)|[$€£¥]\d")
_ATTRIBUTES = re.compile(r"(?:according to|\bper|source:|laut|selon)[ *_]*(?:the )?$", re.IGNORECASE)
_MOST_PAGES = 2000


@dataclass(frozen=True)
class Citation:
    start: int
    end: int
    name: str
    """Empty for a page alone, as in "(p. 3)"."""
    pages: tuple[int, ...]
    sheet: str
    is_explicit: bool
    """It gives the document as a source, and does not merely name it."""
    words: str
    """The label of a Markdown link to the file, if it says more than the name."""


def may_cite(text: str) -> bool:
    return bool(_HINT.search(text))


def find_citations(document: Document, names: Collection[str]) -> Iterator[Citation]:
    """`names` are those of the thread's files, which may have any ending, and spaces for their underscores."""
    spans = [(one.start, one.end) for one in document.listings]
    links = [link for link in document.links if not link.url.startswith(WORKSPACE_URLS)]
    spans += [(link.start, link.end) for link in links + document.definitions]
    text = filled(document.text, spans, "\n")
    for match in _pattern(names).finditer(text):
        start, end = match.span()
        if document.prose[max(start - 1, 0) : start + 1] == CODE * 2:
            continue
        name, label = (match["name"] or match["target"] or "").replace("\\", ""), match["label"] or ""
        place = match["before"] or match["after"] or match["bracketed"] or match["alone"] or ""
        if label:
            in_label = re.search(_PAGES, label, re.IGNORECASE)
            place = in_label[0] if in_label else (match["fragment"] or "").replace("=", " ")
        enclosed = not label and start > 0 and text[end : end + 1] == _CLOSERS.get(text[start - 1])
        if enclosed:
            start, end = start - 1, end + 1
        before = re.split(r"[.!?] |\n", text[max(0, start - 200) : start])[-1]
        is_explicit = bool(place or _ATTRIBUTES.search(before) or (enclosed and _FIGURE.search(before)))
        sheet = re.search(_SHEET, place + ")", re.IGNORECASE)
        pages = page_numbers(place.replace(sheet[0], "") if sheet else place)
        sheet_name = sheet[0].partition(" ")[2].strip("\"“”'‘’`* ") if sheet else ""
        yield Citation(start, end, name, pages, sheet_name, is_explicit, "" if name in label else label)


def _pattern(names: Collection[str]) -> re.Pattern[str]:
    """Match a Markdown link to a file, a name with its pages before or after it, or pages alone in brackets."""
    known = [
        re.sub(r"_|\\ ", r"(?:\\\\?_| )", re.escape(name)) for name in sorted(names, key=len, reverse=True)
    ]
    name = "|".join([*known, _ANY_NAME])
    return re.compile(
        rf"(?<!!)\[(?P<label>[^\[\]\n]{{1,200}})\]\((?:sandbox:|file://)?{_FOLDER}(?P<target>{name})"
        r"(?:#(?P<fragment>[^()\s]*))?\)"
        rf"|(?:(?P<before>{_PAGES})(?: of| in| von| de| du) (?:the )?)?"
        rf"(?<![a-z0-9À-ž./\\-])[`*_\"“]{{0,2}}{_FOLDER}(?P<name>{name})(?![a-z0-9]|\.[a-z])[`*_\"”]{{0,2}}"
        rf"(?:(?:[,:，、]? ?| [–—·-] |,? (?:on|at) |の)(?P<after>{_PLACE})| ?[(（](?P<bracketed>{_PLACE})[)）])?"
        rf"|(?<=[(\[（])(?:see )?(?P<alone>{_PAGES})(?=[)\]）])",
        re.IGNORECASE | re.MULTILINE,
    )


def page_numbers(place: str) -> tuple[int, ...]:
    pages = re.search(_PAGES, place, re.IGNORECASE)
    numbers: set[int] = set()
    for first, last in re.findall(r"(\d+)(?:(?: ?[–—-] ?| to )(\d+))?", pages[0] if pages else ""):
        numbers.update([int(first)], range(int(first), min(int(last or first), _MOST_PAGES) + 1))
    return tuple(sorted(numbers))
