"""A table on its way to Slack's table block.

The outbox stores a post as one string, so a table travels in it as a line of JSON. Rendered text has every
`<` escaped but those of links, so nothing that a model writes can pass for such a line.
"""

import json
import re

from bot.render.blocks import Row, Table
from bot.render.dialect import size
from bot.render.spans import Span

MOST_ROWS = 100
MOST_COLUMNS = 20
MOST_CHARACTERS = 9000
"""Slack takes 10,000 in a table, and about 12,000 in all of a message's blocks, of which 3,000 may be prose."""

PREFIX = "<table>"
LINE = re.compile(rf"^({PREFIX}.*)$", re.MULTILINE)


def encode(table: Table) -> list[str]:
    """Cut a table into pieces within Slack's limits, each with the header. Give none if a row is past them."""
    header, *body = table.rows
    room = MOST_CHARACTERS - _size(header)
    if len(header) > MOST_COLUMNS or max(map(_size, body), default=0) > room:
        return []
    pieces, used = [[header]], 0
    for row in body:
        if len(pieces[-1]) == MOST_ROWS or used + _size(row) > room:
            pieces.append([header])
            used = 0
        pieces[-1].append(row)
        used += _size(row)
    return [_line(Table(rows, table.alignments)) for rows in pieces]


def decode(line: str) -> Table | None:
    if not line.startswith(PREFIX):
        return None
    alignments, rows = json.loads(line.removeprefix(PREFIX))
    cells = [
        [[Span(text, frozenset(styles), code, url) for text, styles, code, url in cell] for cell in row]
        for row in rows
    ]
    return Table(cells, alignments)


def _line(table: Table) -> str:
    return PREFIX + json.dumps([table.alignments, table.rows], ensure_ascii=False, default=sorted)


def _size(row: Row) -> int:
    """A link with no label shows its URL, and an empty cell a space."""
    return sum(max(1, sum(size((span.text or span.url) + span.url) for span in cell)) for cell in row)
