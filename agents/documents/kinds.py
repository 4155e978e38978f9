"""Tells a document from other files by its first bytes."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from typing import Literal

Kind = Literal["pdf", "zip", "compound", "csv", "text"]
"""Office's formats are zip archives. Its old formats, and locked files of the new ones, are compound files."""

HEAD_BYTES = 1024
_PDF = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*%PDF-")


def kind_of(path: str, head: bytes) -> Kind | None:
    """Give None for a file that is shown as it is. Only CSV, which has no signature, is known by its name."""
    # Readers accept a PDF that has a few stray bytes before its signature.
    if _PDF.match(head) or (path.lower().endswith(".pdf") and b"%PDF-" in head):
        return "pdf"
    if head.startswith(b"PK\x03\x04"):
        return "zip"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return "compound"
    if path.lower().endswith((".csv", ".tsv")):
        return "csv"
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)):
        return "text"
    return None
