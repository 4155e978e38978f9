"""A table where there is no table to be had: aligned code, a line for each row, or a list of records."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from bot.render.blocks import Code, Line, Prose, Row, Table
from bot.render.spans import Span, bold, joined, merged, plain

WIDEST = 72
"""Columns of text. Past this a code block wraps in a thread's pane, and the alignment is gone."""


def flattened(table: Table) -> Iterator[Prose | Code]:
    header, *body = table.rows
    texts = [[plain(cell).replace("\t", " ") for cell in row] for row in table.rows]
    widths = [max(1, *map(cell_len, column)) for column in zip(*texts, strict=True)]
    # Combining marks have no width, so the header's length is bounded apart from it.
    narrow = sum(widths) + 3 * (len(widths) - 1) <= WIDEST and sum(map(len, texts[0])) <= WIDEST
    # Code cannot hold a link.
    if narrow and not any(span.url for row in table.rows for cell in row for span in cell):
        yield _aligned(texts, widths, table.alignments)
    elif not body or any(sum(len(span.text + span.url) for span in cell) > 2 * WIDEST for cell in header):
        yield Prose([Line(joined(row, " | ")) for row in table.rows])
    elif narrow:
        rows = (joined(filter(None, fields), " · ") for fields in _records(header, body))
        yield Prose([_item(row) for row in rows if row])
    else:
        for title, *fields in _records(header, body):
            yield Prose([Line(title), *(_item(field) for field in fields if field)])


def _aligned(texts: Sequence[Sequence[str]], widths: Sequence[int], alignments: Sequence[str]) -> Code:
    first, *lines = [" | ".join(map(_padded, row, widths, alignments)).rstrip() for row in texts]
    header = [first, "-+-".join("-" * width for width in widths)]
    return Code(lines, header=header) if any(lines) else Code(header)


def _padded(text: str, width: int, alignment: str) -> str:
    spare = width - cell_len(text)
    before = {"left": 0, "center": spare // 2, "right": spare}[alignment]
    return " " * before + text + " " * (spare - before)


def _records(header: Row, body: Sequence[Row]) -> Iterator[list[list[Span]]]:
    """Give each row as `column: cell` fields, the first in bold. Only the first row names its empty cells."""
    for number, row in enumerate(body):
        title, *fields = (
            merged([*name, Span(": " if name else ""), *cell]) if cell or number == 0 else []
            for name, cell in zip(header, row, strict=True)
        )
        yield [bold(title), *fields]


def _item(spans: Sequence[Span]) -> Line:
    return Line(spans, depth=1, marker="-")
