"""A CSV file as a table that is the same however the file was exported."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest

from w3lib.encoding import html_to_unicode

from agents.documents.formats.columns import in_one_spelling
from agents.documents.formats.layout import cut_into_pages, table_row
from agents.documents.pages import Page
from agents.extraction.worker import Unreadable

MAX_CELLS = 500_000
_SEPARATORS = "\t;,|"
"""In a tie the first wins: `a;1,5` is more often two cells with a decimal comma than `a;1` and `5`."""
_NO_DATA = re.compile(r"\A```\w*\s*\n|\n```\s*\Z|\x1b\[[0-9;]*m")
"""The fence of a table that was copied from a chat, and a terminal's colours."""
_REPLACEMENT = "\ufffd"


def text_pages(body: bytes, notes: list[str]) -> Iterator[Page]:
    return map(Page, cut_into_pages(_decode(body, notes).splitlines()))


def pages(body: bytes, notes: list[str]) -> Iterator[Page]:
    text = _NO_DATA.sub("", _decode(body, notes))
    csv.field_size_limit(len(text) + 1)
    if declared := re.match(r'"?sep=(.)"?[,;]*(?:\r\n?|\n)', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda separator: _fit(text[:100_000], separator))
    rows, cells = [], 0
    for row in _rows(text, separator):
        rows.append(row)
        cells += len(row)
        if cells > MAX_CELLS:
            notes.append("It is too long to be read whole here. Say so, or work on it with a program.")
            break
    if text.count('"') % 2 and any("\n" in cell for row in rows[-1:] for cell in row):
        notes.append(
            f"A quotation mark in row {len(rows)} is never closed, so the later rows ran into one cell."
        )
    if len(rows) * max(map(len, rows), default=0) <= 4 * MAX_CELLS:
        columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)]
        rows = [list(row) for row in zip(*in_one_spelling(columns, notes), strict=True)]
    return map(Page, cut_into_pages(map(table_row, rows), repeat_header=True))


def _decode(body: bytes, notes: list[str]) -> str:
    """Read UTF-8, or what a byte order mark names, as is done for the text of a small attachment."""
    _, text = html_to_unicode("text/plain; charset=utf-8", body)
    if text.rstrip("\0").count("\0") > len(text) / 20 or re.search("[\1-\6]", text):
        raise Unreadable("it is not text in UTF-8. Ask for it to be saved as CSV UTF-8.")
    if _REPLACEMENT in text and _REPLACEMENT.encode() not in body:
        notes.append(
            f"It is not in UTF-8, so some characters show as {_REPLACEMENT}. Ask for it as CSV UTF-8."
        )
    if not text.strip():
        raise Unreadable("it is empty.")
    return text.replace("\0", "").rstrip("\x1a")


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    for row in csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True):
        if any(cells := [cell.strip() for cell in row]):
            yield cells


def _fit(sample: str, separator: str) -> int:
    """Count the rows that agree on a width above one. `csv.Sniffer` is misled by titles and decimal commas."""
    rows = list(islice(_rows(sample, separator), 200))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # A separator that only some rows hold is a part of their text.
    if 2 * widths.total() < len(rows) and len(rows[0]) == 1 and max(widths, default=0) < 3:
        return 1 if separator == ";" and not widths else 0
    return 2 * max(widths.values(), default=0)
