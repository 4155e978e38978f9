"""Neither platform has tables. A narrow one becomes aligned code, and a wide one a list of records."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from bot.render.blocks import Block, Code, Line, Prose
from bot.render.spans import Span, bold, merged, plain

WIDEST = 72
"""Columns of text. Past this a code block wraps in a thread's pane, and the alignment is gone."""

Row = Sequence[Sequence[Span]]


def table(rows: Sequence[Row], alignments: Sequence[str]) -> Iterator[Block]:
    rows = [[_without_breaks(cell) for cell in row] for row in rows]
    texts = [[plain(cell).replace("\t", " ") for cell in row] for row in rows]
    widths = [max(1, *map(cell_len, column)) for column in zip(*texts, strict=True)]
    # Combining marks have no width, so the header's length is bounded apart from it.
    if sum(widths) + 3 * (len(widths) - 1) > WIDEST or sum(map(len, texts[0])) > WIDEST:
        yield from _records(rows)
        return
    lines = [" | ".join(map(_padded, row, widths, alignments)).rstrip() for row in texts]
    header = [lines[0], "-+-".join("-" * width for width in widths)]
    yield Code(lines[1:], header=header) if any(lines[1:]) else Code(header)
    yield Prose([line for row in rows for line in _links(row)])


def _without_breaks(cell: Sequence[Span]) -> Sequence[Span]:
    """`<br>` is the only way to write a line break in a cell."""
    return [span if span.code else span._replace(text=re.sub(r"<br ?/?>", " ", span.text)) for span in cell]


def _padded(text: str, width: int, alignment: str) -> str:
    spare = width - cell_len(text)
    before = spare if alignment.endswith("right") else spare // 2 if alignment.endswith("center") else 0
    return " " * before + text + " " * (spare - before)


def _links(row: Row) -> Iterator[Line]:
    """Code cannot hold a link, so a row's links follow the table, after the row's first cell."""
    links = [piece for cell in row for span in cell if _worth_listing(span) for piece in (Span(", "), span)][
        1:
    ]
    if links:
        name = "" if any(span.url for span in row[0]) else plain(row[0])
        yield Line(merged([Span(name and f"{name}: "), *links]), depth=1, marker="-")


def _worth_listing(span: Span) -> bool:
    """A numbered citation is in the answer's list of sources."""
    return bool(span.url) and not re.fullmatch(r"\[\d+\]", span.text)


def _records(rows: Sequence[Row]) -> Iterator[Block]:
    header, *body = rows
    if not body or any(sum(len(span.text + span.url) for span in cell) > 2 * WIDEST for cell in header):
        yield Prose([Line(merged([s for cell in row for s in (Span(" | "), *cell)][1:])) for row in rows])
        return
    for number, row in enumerate(body):
        title, *fields = (
            merged([*name, Span(": " if name else ""), *cell]) if cell or not number else []
            for name, cell in zip(header, row, strict=True)
        )
        yield Prose([Line(bold(title)), *(Line(field, depth=1, marker="-") for field in fields if field)])
