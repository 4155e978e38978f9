"""A program that turns a document into pages of text. It runs apart from the bot, where it can be killed."""

import re
import textwrap
import time
import unicodedata
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from agents.documents.pages import Page
from agents.extraction.worker import Unreadable, serve

MAX_PAGES = 2000
MAX_CHARACTERS = 2_000_000
LINE_CHARACTERS = 4000
_CONTROL = re.compile("[\0-\x08\x0e-\x1f\x7f\u00ad\ufeff\ud800-\udfff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_DAMAGED = "it is damaged or incomplete. Ask for it to be saved again and sent anew."
TOO_COMPLEX = "it is too large or too complex to read. Ask for a part of it, or inspect it with a program."


def extract(body: bytes, job: dict[str, Any]) -> dict[str, Any]:
    """Give the document's `format`, its `pages`, and `notes` on what they lack."""
    notes: list[str] = []
    # What has been read by then is worth more than a worker that is killed.
    deadline = time.monotonic() + job["seconds"] * 2 / 3
    try:
        name, pages = _open(body, job["kind"], notes)
        kept = _within_limits(pages, deadline, notes)
    except Unreadable:
        raise
    except MemoryError:
        raise Unreadable(TOO_COMPLEX) from None
    except Exception as error:  # The parsers raise errors of every type on a broken file.
        raise Unreadable(_DAMAGED) from error
    if not any(page.text for page in kept):
        raise Unreadable(
            "it has no text. It is empty, or it is a scan or holds only pictures. Ask for a copy with text (OCR), "
            "or for its pages as PNG or JPEG pictures."
        )
    return {"format": name, "pages": [asdict(page) for page in kept], "notes": notes}


def _open(body: bytes, kind: str, notes: list[str]) -> tuple[str, Iterable[Page]]:
    """Each reader is imported when it is needed, since that takes longer than most documents do."""
    if kind == "pdf":
        from agents.documents.formats import pdf

        return "PDF", pdf.pages(body, notes)
    if kind in ("csv", "text"):
        from agents.documents.formats import delimited

        if kind == "text":
            return "text", delimited.text_pages(body, notes)
        return "CSV", delimited.pages(body, notes)

    from agents.documents.formats import office

    if kind == "compound":
        raise Unreadable(office.why_compound_is_unreadable(body))
    package = office.Package(body)
    if package.root_tag == "document":
        from agents.documents.formats import word

        return "Word", word.pages(package, notes)
    if package.root.get("conformance") == "strict":
        raise Unreadable("it was saved as Strict Open XML. Ask for it as an ordinary .xlsx or .pptx file.")
    if package.root_tag == "presentation":
        from agents.documents.formats import slides

        return "PowerPoint", slides.pages(body, package)
    if package.root_tag == "workbook":
        from agents.documents.formats import sheets

        return "Excel", sheets.pages(body, package, notes)
    raise Unreadable(office.OTHER_FORMAT)


def _within_limits(pages: Iterable[Page], deadline: float, notes: list[str]) -> list[Page]:
    kept: list[Page] = []
    room = MAX_CHARACTERS
    for page in pages:
        if kept and (len(kept) == MAX_PAGES or len(page.text) > room or time.monotonic() > deadline):
            notes.append(f"It is too long: nothing after page {len(kept)} can be read here. Say so.")
            break
        if len(page.text) > room:
            notes.append("It is too long: only the start of page 1 can be read here. Say so.")
            return [Page(_clean(page.text[:room]), page.sheet)]
        kept.append(Page(_clean(page.text), " ".join(_clean(page.sheet).split())))
        room -= len(page.text)
    return kept


def _clean(text: str) -> str:
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), _CONTROL.sub("", text))
    lines = []
    for line in unicodedata.normalize("NFC", text).splitlines():
        if len(line) > LINE_CHARACTERS:
            lines += textwrap.wrap(line, LINE_CHARACTERS, break_on_hyphens=False)
        elif line.strip():
            lines.append(line.rstrip())
    return "\n".join(lines)


if __name__ == "__main__":
    serve(extract)
