"""A PDF's pages, with what was typed into its forms, its comments and its links."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pypdf

from agents.documents.pages import Page
from agents.extraction.worker import Unreadable


def pages(body: bytes, notes: list[str]) -> Iterator[Page]:
    reader = pypdf.PdfReader(io.BytesIO(body))
    # A PDF that only forbids printing or copying has an empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("it is locked with a password. Ask for a copy without one.")
    damaged = 0
    for number, page in enumerate(reader.pages, start=1):
        try:
            text = page.extract_text()
        except MemoryError:
            raise
        except Exception:  # One damaged page should not cost the others.
            damaged += 1
            if damaged == len(reader.pages):
                raise
            notes.append(f"Page {number} is damaged, and was not read.")
            text = ""
        yield Page("\n".join([text, *dict.fromkeys(_annotations(page))]))


def _annotations(page: Any) -> Iterator[str]:
    annotations = page.annotations
    for reference in annotations if isinstance(annotations, list) else ():
        # A damaged annotation should not cost the text.
        with suppress(KeyError, TypeError, AttributeError):
            annotation = reference.get_object()
            if annotation["/Subtype"] == "/Link":
                yield f"Link: {annotation['/A']['/URI']}"
            elif annotation["/Subtype"] == "/Widget":
                field = annotation if "/T" in annotation else annotation["/Parent"]
                if isinstance(value := field["/V"], str) and value:
                    yield f"Form field {field.get('/TU') or field['/T']}: {value.removeprefix('/')}"
            elif comment := annotation["/Contents"]:
                yield f"Comment: {comment}"
