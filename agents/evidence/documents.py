"""Turns each citation of a document into a link to the pages that it names, which is then checked like any other."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

from agents.documents.pages import SCHEME, document_key, excerpts_of
from agents.evidence.text.documents import Citation, find_citations, may_cite, page_numbers
from agents.evidence.text.links import Link
from agents.evidence.text.markdown import Document
from agents.seam import Source, Turn

_NOT_READ = re.compile(
    r"n[o'’]t (?:\w+ ){0,3}(?:open|read)|\b(?:unable|unread\w*|locked|a scan|no text)\b", re.I
)
_DENIED = re.compile(r"n['’]t\b|\b(?:not|no|nothing|nowhere|nicht|kein\w*|pas)\b|ません|没有", re.I)
_SENTENCE_END = re.compile(r"[.!?] |\n|\(unverified")


async def link_documents(document: Document, turn: Turn) -> dict[str, list[Source]]:
    """Add the links to `document`, and give the text that was read for each, by its key."""
    if not may_cite(document.text):
        return {}
    readings = await _readings(document, turn)
    names = {reading.title for each in readings.values() for reading in each}
    found: dict[str, list[Source]] = {}
    current = next(iter(names)) if len(names) == 1 else ""
    citations = [one for one in find_citations(document, names) if one.is_explicit or readings]
    elsewhere = await _Elsewhere.load(turn) if citations else _Elsewhere("", "")
    has_links = any(not link.is_document for link in document.links if link.url)
    links = []
    for citation in citations:
        if not citation.name:
            # A page alone is of the document that was named last, unless it may be of a linked one.
            if not current or has_links:
                continue
            citation = replace(citation, name=current)
        read = readings.get(document_key(citation.name), [])
        current = read[-1].title if read else ""
        pages = _cited_pages(citation, read)
        sentence = _sentence_around(citation, document.text)
        if citation.is_explicit:
            if not pages and (elsewhere.has(citation.name) or _NOT_READ.search(sentence)):
                continue
        # A name alone is no source for what a program made of the file, or for what the file does not say.
        elif not pages or citation.name in elsewhere.commands or _DENIED.search(sentence):
            continue
        numbers = sorted(pages) if citation.sheet and pages else citation.pages
        key = SCHEME + _label(current or citation.name, numbers)
        if pages:
            found[key] = [replace(read[-1], key=key, url=key, text=text) for text in pages.values()]
        elif citation.sheet:
            key += f", sheet {citation.sheet}"
        links.append(
            Link(citation.start, citation.end, key, citation.words, "named" if citation.words else "bare")
        )
    # A citation takes the place of a `sandbox:` link that it covers.
    starts = {link.start: link for link in [*document.links, *links]}
    document.links = [starts[start] for start in sorted(starts)]
    return found


def joined_by_document(keys: Iterable[str]) -> list[str]:
    """Make one key of all that cite the same document. Other keys stay as they are."""
    pages: dict[str, set[int]] = {}
    for key in keys:
        name, place = key, ""
        if key.startswith(SCHEME):
            name, _, place = key.partition(", ")
        pages.setdefault(name, set()).update(page_numbers(place))
    return [_label(name, numbers) for name, numbers in pages.items()]


async def _readings(document: Document, turn: Turn) -> dict[str, list[Source]]:
    """Find what was read of the thread's files, and of any named file that has been deleted since."""
    named = [citation.name for citation in find_citations(document, ())]
    paths = [path for path in await turn.files.listing() if path.startswith("in/")][-500:]
    readings: dict[str, list[Source]] = {}
    for source in await turn.ledger.sources({document_key(path) for path in [*paths, *named[:500]] if path}):
        readings.setdefault(source.key, []).append(source)
    return readings


def _cited_pages(citation: Citation, readings: Sequence[Source]) -> dict[int, str]:
    """Give the text of each cited page, or nothing if one of them was not read."""
    texts: dict[int, str] = {}
    in_sheet = set()
    for excerpt in dict.fromkeys(excerpt for reading in readings for excerpt in excerpts_of(reading)):
        texts[excerpt.number] = texts.get(excerpt.number, "") + excerpt.text
        if excerpt.sheet and re.fullmatch(
            rf"{re.escape(excerpt.sheet)}(?: (?:row|cell|col).*)?", citation.sheet, re.I
        ):
            in_sheet.add(excerpt.number)
    numbers = set(citation.pages) or (in_sheet if citation.sheet else set(texts))
    return {number: texts[number] for number in sorted(numbers)} if numbers <= texts.keys() else {}


@dataclass(frozen=True)
class _Elsewhere:
    """The other ways in which a file may have been read."""

    commands: str
    """The commands, with the code and the files of each."""
    others: str
    """What tools returned, the ends of retrieved addresses, and the small text files that came with a message."""

    @classmethod
    async def load(cls, turn: Turn) -> Self:
        ledger = turn.ledger
        runs, sources = await ledger.runs(), await ledger.latest_sources()
        commands = [text for run in runs for text in [run.command, *run.files, *run.code.values()]]
        others = [output.text for output in await ledger.outputs()]
        others += [posixpath.basename(source.url) for source in sources if "//" in source.url]
        others += re.findall(r"\[end of (.*)\]", "\n".join(await ledger.given()))
        return cls("\n".join(commands), "\n".join(others))

    def has(self, name: str) -> bool:
        return name in self.commands or name in self.others


def _sentence_around(citation: Citation, text: str) -> str:
    before = text[max(0, citation.start - 200) : citation.start]
    after = text[citation.end : citation.end + 200]
    return _SENTENCE_END.split(before)[-1] + _SENTENCE_END.split(after)[0]


def _label(name: str, pages: Collection[int]) -> str:
    runs = [
        [page for _, page in run] for _, run in groupby(enumerate(sorted(pages)), lambda at: at[1] - at[0])
    ]
    listed = ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    one, many = ("slide", "slides") if re.search(r"\.pp[ts]\w?$", name, re.IGNORECASE) else ("p.", "pp.")
    return f"{name}, {many if len(pages) > 1 else one} {listed}" if pages else name
