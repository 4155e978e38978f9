"""A table where there is no table to be had: aligned code over its marks and links, or a list of records."""

import re
from collections.abc import Collection, Iterator, Sequence

from bot.render.aligned import WIDEST, aligned, fits_unwrapped
from bot.render.blocks import Code, Line, Prose, Row, Table
from bot.render.spans import Span, bold, joined, merged

SIGN = "(?)"
"""Stands in a cell for an "unverified" mark that has no room there, and is given under the table."""
LONGEST_ADDRESS = 24

_MARK = re.compile(r" ?\(unverified\b[^()]*\)")


def flattened(table: Table, linked: Collection[str]) -> Iterator[Prose | Code]:
    """`linked` holds the URLs that the rest of the text gives, which need not be given again."""
    header, *body = table.rows
    texts = [[_in_code(cell) for cell in row] for row in table.rows]
    marks_fit = fits_unwrapped(texts)
    if not marks_fit:
        texts = [[_MARK.sub(SIGN, text) for text in row] for row in texts]
    if code := aligned(texts, table.alignments):
        yield code
        if notes := [*(() if marks_fit else _marks(table)), *_links(table, linked)]:
            yield Prose(notes)
    elif not body or any(sum(len(span.text + span.url) for span in cell) > 2 * WIDEST for cell in header):
        yield Prose([Line(joined(row, " | ")) for row in table.rows])
    else:
        yield from _records(header, body)


def _in_code(cell: Sequence[Span]) -> str:
    return "".join(map(_without_markup, cell)).replace("\t", " ")


def _without_markup(span: Span) -> str:
    if span.text:
        # An old price that is struck out must not read as one that holds.
        return f"~~{span.text}~~" if "s" in span.styles else span.text
    address = re.sub(r"(?i)^https?://(?:www\.)?", "", span.url)
    return address if len(address) <= LONGEST_ADDRESS else address[: LONGEST_ADDRESS - 1] + "…"


def _name(cell: Sequence[Span]) -> str:
    """Return what a row's first cell or a column's header is called under the table."""
    return re.sub(r" ?\[\d+\]", "", _MARK.sub("", _in_code(cell))).strip()


def _marks(table: Table) -> Iterator[Line]:
    """Give each marked cell in full, after the names of its row and its column."""
    header = table.rows[0]
    for row in table.rows:
        for column, cell in enumerate(row):
            if not _MARK.search(text := _in_code(cell)):
                continue
            names = [_name(row[0]) if column else "", _name(header[column])] if row is not header else []
            place = ", ".join(filter(None, names))
            yield Line([Span(f"{SIGN} {place}: {text}" if place else f"{SIGN} {text}")])


def _links(table: Table, linked: Collection[str]) -> Iterator[Line]:
    """Code cannot hold a link. Each is given once, after the name of its row."""
    links: dict[str, tuple[str, Span]] = {}
    for row in table.rows:
        for column, cell in enumerate(row):
            name = _name(row[0]) if column and row is not table.rows[0] else ""
            for span in cell:
                if span.url and span.url not in linked:
                    links.setdefault(span.url, (name, Span(span.text, url=span.url)))
    entries = [[Span(f"{name}: "), link] if name else [link] for name, link in links.values()]
    if entries:
        yield Line(joined(entries, " · "))


def _records(header: Row, body: Sequence[Row]) -> Iterator[Prose]:
    """Give each row as its first cell in bold, over a list of the others."""
    # The first record names a column that has nothing in it, so that no header is lost.
    unused = [not any(column) for column in zip(*body, strict=True)]
    for row in body:
        title, *fields = (
            merged([*name, Span(": " if name else ""), *cell])
            if cell or (is_unused and row is body[0])
            else []
            for name, cell, is_unused in zip(header, [bold(row[0]), *row[1:]], unused, strict=True)
        )
        yield Prose([Line(title), *(Line(field, depth=1, marker="-") for field in fields if field)])
