"""A document's pages, and how the ledger holds those that were read."""

import posixpath
import time
from collections.abc import Iterable
from dataclasses import dataclass

from agents.seam import Source

SCHEME = "document:"
_PAGE_BREAK = "\f"


@dataclass(frozen=True)
class Page:
    text: str
    sheet: str = ""
    """The name of the worksheet that it is a part of."""


@dataclass(frozen=True)
class Excerpt:
    """What a model was shown of one page. Page 0 is what it was told about the whole document."""

    number: int
    sheet: str
    text: str


def document_key(path: str) -> str:
    """A document is cited by its name, whatever its folder, and in any letter case."""
    return SCHEME + posixpath.basename(path).casefold().replace(" ", "_")


def to_source(path: str, excerpts: Iterable[Excerpt]) -> Source:
    """One reading is one entry, so that a long document does not push all else out of the ledger."""
    parts = (f"{one.number} {one.sheet}\n{one.text.replace(_PAGE_BREAK, ' ')}\n" for one in excerpts)
    key = document_key(path)
    return Source(key, key, posixpath.basename(path), _PAGE_BREAK.join(parts), time.time())


def excerpts_of(source: Source) -> list[Excerpt]:
    excerpts = []
    for part in source.text.split(_PAGE_BREAK):
        heading, _, text = part.partition("\n")
        number, _, sheet = heading.partition(" ")
        excerpts.append(Excerpt(int(number), sheet, text))
    return excerpts
